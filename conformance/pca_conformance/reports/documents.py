"""What the codecs of the versioned JSON formats share."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import cattrs
from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn, override

Decoded = TypeVar("Decoded")
Document = dict[str, Any]


@dataclass(frozen=True)
class FileFormat:
    name: str
    migrations: tuple[Callable[[Document], Document], ...] = ()  # from version 1 to 2, from 2 to 3, …

    @property
    def header(self) -> Document:
        return {"format": self.name, "version": len(self.migrations) + 1}

    def read_file(self, path: str | Path, decode: Callable[[Document], Decoded]) -> Decoded:
        """Read a file of this or any earlier version. Raise ValueError if it is anything else."""
        try:
            document = json.loads(Path(path).read_bytes())
        except ValueError as error:
            raise ValueError(f"{path}: not valid JSON ({error})") from None
        if not isinstance(document, dict) or document.get("format") != self.name:
            raise ValueError(f"{path}: not a {self.name} file")
        version, latest = document.get("version"), self.header["version"]
        if not isinstance(version, int) or not 1 <= version <= latest:
            raise ValueError(
                f"{path}: format version {version!r}, but this release reads up to version {latest}"
            )
        try:
            for migrate in self.migrations[version - 1 :]:
                document = migrate(document)
            return decode(document)
        except cattrs.BaseValidationError as error:
            reason = "; ".join(cattrs.transform_error(error)[:3])
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            reason = f"{type(error).__name__}: {error}"
        raise ValueError(f"{path}: the file is damaged ({reason})")


def make_converter() -> cattrs.Converter:
    converter = cattrs.Converter()
    # JSON has no infinity or NaN; `float` reads these strings back.
    converter.register_unstructure_hook(
        float, lambda value: value if math.isfinite(value) else repr(float(value))
    )
    return converter


def register_keys(
    converter: cattrs.Converter, kind: type, keys: Mapping[str, Any], omit_defaults: bool = False
) -> None:
    """Store the named fields of a dataclass under other keys, so that renaming a field changes no format."""
    overrides: dict[str, Any] = {
        name: override(rename=key) if isinstance(key, str) else key for name, key in keys.items()
    }
    converter.register_structure_hook(kind, make_dict_structure_fn(kind, converter, **overrides))
    overrides["_cattrs_omit_if_default"] = omit_defaults
    converter.register_unstructure_hook(kind, make_dict_unstructure_fn(kind, converter, **overrides))
