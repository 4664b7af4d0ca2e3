"""The syntax of a value of the `attributes` declaration, such as `results.loadings.T[:k]`."""

from __future__ import annotations

import ast
import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass

_KEY = re.compile(r"""\.?[^\W\d]\w*|\[(-?\d+|'([^'\\]|\\.)*'|"([^"\\]|\\.)*")\]""")
_WHOLE_RESULT = "result"


@dataclass(frozen=True)
class AttributePath:
    """Where an output is in a result, and the steps, in order, that give it the documented form."""

    keys: tuple[str | int, ...] = ()  # attributes, methods, keys or indices; none for the result itself
    is_transposed: bool = False
    truncated_axis: int | None = None  # only the first k entries along it are read
    is_percent: bool = False

    def __str__(self) -> str:
        keys = "".join(
            f".{key}" if str(key).isidentifier() and key not in ("T", _WHOLE_RESULT) else f"[{key!r}]"
            for key in self.keys
        )
        truncation = {None: "", 0: "[:k]", 1: "[:, :k]"}[self.truncated_axis]
        suffix = ".T" * self.is_transposed + truncation + " / 100" * self.is_percent
        return (keys.removeprefix(".") or _WHOLE_RESULT) + suffix


@functools.cache
def parse_path(text: str) -> AttributePath:
    """Raise ValueError if `text` is not a path."""
    keys, position = [], 0
    while (key := _KEY.match(text, position)) and key[0] != ".T":
        keys.append(ast.literal_eval(key[0][1:-1]) if key[0][0] == "[" else key[0].removeprefix("."))
        position = key.end()
    suffix = re.fullmatch(r"(\.T)?(\[(:, ?)?:k\])?( ?/ ?100)?", text[position:])
    if not (keys and suffix):
        raise ValueError(f"{text!r} is not a path such as 'w_', '[1].T', 'results.PC' or 'vectors.T[:k]'")
    axis = int(bool(suffix[3])) if suffix[2] else None
    is_whole = text[:position] == _WHOLE_RESULT
    return AttributePath(() if is_whole else tuple(keys), bool(suffix[1]), axis, bool(suffix[4]))


def parse_output_paths(attributes: Mapping[str, str]) -> dict[str, AttributePath]:
    """Parse the declaration `attributes`, without the method that fits and the outputs that it disables."""
    return {key: parse_path(text) for key, text in attributes.items() if text and key != "fit"}
