"""Lists the functions and classes of a module that may be its PCA, from their names and code alone."""

from __future__ import annotations

import contextlib
import importlib
import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from pca_conformance.candidates import names
from pca_conformance.candidates.calling import is_estimator
from pca_conformance.candidates.parameters import list_code_names
from pca_conformance.candidates.source_code import list_used_objects


@dataclass(frozen=True)
class Subject:
    name: str  # its attribute path in the module
    is_named_pca: bool
    callees: frozenset[str] = frozenset()  # the other subjects that it uses


def find_documented_name(module: ModuleType) -> str | None:
    """Return `PCA` or `pca`, unless it is another package's, imported beside the module's own PCA."""
    offered = [
        name
        for name in names.DOCUMENTED_SUBJECTS
        if not isinstance(member := getattr(module, name, None), ModuleType | None)
        and (callable(member) or is_estimator(member))
    ]
    if own := [name for name in offered if _is_own(getattr(module, name), module)]:
        return min(own, key=lambda name: getattr(module, name).__module__ != module.__name__)
    members = _generate_members(module) if offered else ()
    alternatives = (member for name, member in members if _is_named_pca(name) or _calls_decomposition(member))
    # A factory such as `pca = make_pca()` is no alternative to what it returns.
    return offered[0] if offered and not any(map(_takes_arguments, alternatives)) else None


def list_subjects(module: ModuleType, is_script: bool) -> list[Subject]:
    """List the module's own candidates: `PCA` or `pca` first, then those named as a PCA, then the rest."""
    members = dict(_generate_members(module))
    if not any(map(_is_named_pca, members)) and _import_named_submodules(module):
        members = dict(_generate_members(module))
    found = {
        name: member
        for name, member in members.items()
        if _is_named_pca(name) or _calls_decomposition(member)
    }
    found = found or (members if is_script else {})  # a library's other functions are never called
    if documented := find_documented_name(module):
        found = {documented: getattr(module, documented)} | found
    found_names = {id(member): name for name, member in reversed(found.items())}  # the first of any aliases
    subjects = [
        Subject(
            name,
            _is_named_pca(name),
            frozenset(found_names.get(id(used), name) for used in list_used_objects(member)) - {name},
        )
        for name, member in found.items()
        if found_names[id(member)] == name
    ]
    return sorted(subjects, key=lambda subject: not subject.is_named_pca)


def _takes_arguments(member: Any) -> bool:
    return inspect.isclass(member) or bool(getattr(getattr(member, "__code__", None), "co_argcount", 1))


def _is_own(value: Any, module: ModuleType) -> bool:
    owner = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
    return isinstance(owner, str) and owner.partition(".")[0] == module.__name__.partition(".")[0]


def _is_named_pca(path: str) -> bool:
    return names.matches_name(names.PCA_SUBJECT, path.rpartition(".")[2])


def _calls_decomposition(member: Any) -> bool:
    used = list_code_names(inspect.unwrap(member))
    return any(names.matches_name(names.DECOMPOSITION, name) for name in used)


def _generate_members(module: ModuleType, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the public functions and classes that the package defines, then those of its submodules."""
    public = {
        name: value
        for name, value in vars(module).items()
        if name[0] != "_" and _is_own(value, module) and not names.matches_name(names.AUXILIARY_SUBJECT, name)
    }
    for name, value in public.items():
        if inspect.isclass(value) or (callable(value) and hasattr(value, "__name__")):
            yield prefix + name, value
    for name, value in public.items():
        if isinstance(value, ModuleType) and value.__name__ == f"{module.__name__}.{name}":
            yield from _generate_members(value, f"{prefix}{name}.")


def _import_named_submodules(package: ModuleType) -> bool:
    """Import the submodules whose files are named as a PCA. Return whether there are any."""
    paths = [
        file.relative_to(directory).with_suffix("").parts
        for directory in getattr(package, "__path__", ())
        for file in sorted(Path(directory).rglob("*.py"))
        if _is_named_pca(file.stem)
    ]
    for parts in paths:
        if not any(names.matches_name(names.AUXILIARY_SUBJECT, part) for part in parts):
            with contextlib.suppress(ImportError):  # it may need an optional dependency
                importlib.import_module(".".join([package.__name__, *parts]))
    return bool(paths)
