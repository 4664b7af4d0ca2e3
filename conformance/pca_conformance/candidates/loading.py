"""Turn a SPEC, or a user's object, into an adapter. This runs where the candidate runs."""

from __future__ import annotations

import contextlib
import functools
import importlib
import inspect
import sys
from collections.abc import Mapping
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from pca_conformance.candidates.adapter import Adapter, SubjectAdapter
from pca_conformance.candidates.calling import is_estimator
from pca_conformance.candidates.estimators import EstimatorAdapter
from pca_conformance.candidates.functions import FunctionAdapter
from pca_conformance.candidates.scripts import Script, import_script
from pca_conformance.candidates.specs import Spec
from pca_conformance.candidates.subjects import Subject, find_documented_name, list_subjects
from pca_conformance.model.declaration import ATTRIBUTE, Declaration
from pca_conformance.model.errors import CandidateError

WRAPPER_ADVICE = """\
Wrap it in a function like this one, and pass that to --impl:

    def pca(X, n_components):  # X has one observation in each row
        result = ...           # call your library
        return {               # give any of these
            "components": ...,  # n_components × columns
            "variances": ...,   # largest first
            "scores": ...,      # rows × n_components
        }"""


class LoadedSource:
    """An imported SPEC, or a user's object. It builds an adapter for each reading that discovery tries.

    Parameters
    ----------
    source : Spec or object
        The candidate.
    declared : Mapping
        The configuration, which overrides what the candidate says of itself.
    """

    def __init__(self, source: Any, declared: Mapping[str, Any]) -> None:
        self.script: Script | None = None
        self._declared, self._root = declared, self._load_spec(source) if isinstance(source, Spec) else source
        self._subjects: list[Subject] | None = None
        self.default_name = ""  # the attribute of a module that is tried first
        self.is_named = True  # by the user, or by the module's `PCA` or `pca`
        if isinstance(self._root, ModuleType):
            documented = find_documented_name(self._root)
            self.is_named = bool(documented) and self._can_build(documented or "")
            self.default_name = (self.is_named and documented) or self._find_default_name(documented)

    def _load_spec(self, spec: Spec) -> Any:
        if spec.kind == "exec":
            from pca_conformance.candidates.external import ExternalAdapter

            return ExternalAdapter(spec.target)
        if spec.kind == "bundled":
            return importlib.import_module(spec.target).make_adapter(spec.name)
        is_file = spec.kind == "file"
        directory = Path(spec.target).parent if is_file else Path.cwd()
        if sys.path[:1] != [str(directory)]:
            sys.path.insert(0, str(directory))
        path = Path(spec.target) if is_file else directory / f"{spec.target}.py"
        is_package = (directory / spec.target / "__init__.py").is_file()
        if is_file or (path.is_file() and not is_package and spec.target not in sys.modules):
            # A file called numpy.py or random.py must not replace the module of that name.
            name = f"_candidate_{path.stem}" if path.stem in sys.modules else path.stem
            self.script = import_script(path, name, spec.name.partition(".")[0])
        module = self.script.module if self.script else importlib.import_module(spec.target)
        return attrgetter(spec.name)(module) if spec.name else module

    def _find_default_name(self, documented: str | None) -> str:
        if name := next((subject.name for subject in self.list_subjects()), documented):
            return name
        name = self._root.__name__.removeprefix("_candidate_")
        message = (
            f"module {name} has no PCA or pca, and no other function or class that takes the data and k; "
            f"name the class or function as {name}:NAME"
        )
        raise CandidateError("\n".join([message, *(self.script.errors if self.script else ())]))

    def _can_build(self, name: str) -> bool:
        with contextlib.suppress(CandidateError):
            return not getattr(self.build_adapter(name, {}), "missing_parameters", None)
        return False

    def list_subjects(self) -> list[Subject]:
        """List what may be the PCA and can be called. A candidate that is no module is its only subject."""
        if not isinstance(self._root, ModuleType):
            return [Subject("", is_named_pca=True)]
        if self._subjects is None:
            self._subjects = self._remove_uncallable(list_subjects(self._root, self.script is not None))
        return self._subjects

    def _remove_uncallable(self, subjects: list[Subject]) -> list[Subject]:
        """The helpers of a PCA that cannot be called do not replace it."""
        uncallable = [subject for subject in subjects if not self._can_build(subject.name)]
        helpers = {name for subject in uncallable if subject.is_named_pca for name in subject.callees}
        return [
            one for one in subjects if one not in uncallable and (one.is_named_pca or one.name not in helpers)
        ]

    def _get_subject(self, name: str) -> Any:
        return attrgetter(name)(self._root) if name else self._root

    def is_adapter(self, name: str) -> bool:
        return isinstance(self._get_subject(name), Adapter)

    def get_declared_keys(self, name: str) -> dict[str, Any]:
        """Return what the user declared of a subject, on it or in the configuration."""
        subject = self._get_subject(name)
        attached = getattr(subject, ATTRIBUTE, getattr(getattr(subject, "func", None), ATTRIBUTE, {}))
        return {key.replace("-", "_"): value for key, value in {**attached, **self._declared}.items()}

    def build_adapter(self, name: str, inferred: Mapping[str, Any]) -> Adapter:
        """Return the adapter of the subject `name`, with the `inferred` declarations added."""
        subject = self._get_subject(name)
        if inspect.isclass(subject) and issubclass(subject, Adapter):
            subject = subject()
        if isinstance(subject, Adapter):
            if keys := self._declared.keys() & {"attributes", "arguments", "parameters"}:
                raise CandidateError(f"{min(keys)} applies to a function or a class, not to an adapter")
            subject.declaration = subject.declaration.merge(self._declared)
            return subject
        adapter = _wrap_subject(subject, Declaration().merge(self.get_declared_keys(name)).merge(inferred))
        for key, parameter in adapter.declaration.arguments.items():
            if parameter and not any(parameter in binding.parameters for binding in adapter.bindings):
                raise CandidateError(
                    f"arguments.{key} is {parameter!r}, but {adapter.name} has no such parameter"
                )
        return adapter


def _wrap_subject(subject: Any, declaration: Declaration) -> SubjectAdapter:
    unwrapped = subject.func if isinstance(subject, functools.partial) else subject
    if is_estimator(unwrapped):
        return EstimatorAdapter(subject, declaration)
    if callable(subject) and not inspect.isclass(unwrapped):
        return FunctionAdapter(subject, declaration)
    if inspect.isclass(unwrapped) and unwrapped.__module__ != "builtins":
        adapter = EstimatorAdapter(subject, declaration)
        if "X" not in adapter.missing_parameters:
            return adapter
    raise CandidateError(f"{subject!r} is neither a function nor a class with fit(X). {WRAPPER_ADVICE}")
