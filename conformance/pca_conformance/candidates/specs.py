"""What `--impl=SPEC` names. Nothing of the candidate is imported here, so a typo is caught at once."""

from __future__ import annotations

import importlib
import importlib.metadata
import importlib.util
import pkgutil
import re
import sys
from dataclasses import dataclass
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Literal

from pca_conformance.model.errors import CandidateError, format_suggestion

ADAPTERS_PACKAGE = "pca_conformance.adapters"  # also the group of entry points
_FILE_SPEC = re.compile(r"(?P<path>.*\.(py|ipynb))(:(?P<name>.*))?", re.DOTALL)


@dataclass(frozen=True)
class Spec:
    text: str
    kind: Literal["bundled", "exec", "file", "module"]
    target: str
    name: str  # an attribute, or a bundled adapter's variant; may be empty


def list_bundled_adapters() -> list[str]:
    modules = pkgutil.iter_modules([str(Path(__file__).parents[1] / "adapters")])
    return sorted(module.name.replace("_", "-") for module in modules if not module.name.startswith("_"))


def resolve_spec(text: str) -> Spec:
    target, _, name = text.partition(":")
    if target == "exec":
        if not name.strip():
            raise CandidateError("exec: needs a command, as in --impl='exec:node worker.js'")
        return Spec(text, "exec", name, "")
    if target in list_bundled_adapters():
        return _resolve_bundled(text, target, name)
    if match := _FILE_SPEC.fullmatch(text):
        file = Path(match["path"]).expanduser()
        if not file.is_file():
            raise CandidateError(f"cannot load {text!r}: there is no file {file}")
        return Spec(text, "file", str(file.resolve()), match["name"] or "")
    installed = {point.name: point for point in importlib.metadata.entry_points(group=ADAPTERS_PACKAGE)}
    if text in installed:
        return Spec(text, "module", installed[text].module, installed[text].attr or "")
    package = target.partition(".")[0]
    if not package.isidentifier() or not _is_importable(package):
        hint = format_suggestion(
            target, [*list_bundled_adapters(), *installed, *(p.stem for p in Path().glob("*.py"))]
        )
        raise CandidateError(f"cannot load {text!r}: no bundled adapter or module has that name{hint}")
    return Spec(text, "module", target, name)


def _resolve_bundled(text: str, target: str, variant: str) -> Spec:
    module = f"{ADAPTERS_PACKAGE}.{target.replace('-', '_')}"
    variants = importlib.import_module(module).VARIANTS
    if variant and variant not in variants:
        known = ", ".join([target, *(f"{target}:{name}" for name in variants)])
        raise CandidateError(f"cannot load {text!r}: that adapter's names are {known}")
    return Spec(text, "bundled", module, variant)


def _is_importable(package: str) -> bool:
    return bool(
        package in sys.modules
        or PathFinder.find_spec(package, [str(Path.cwd())])
        or importlib.util.find_spec(package)
    )
