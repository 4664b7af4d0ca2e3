"""The definition of one vector: its input and options, without results."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..inputs import InputBlock, encode_recipe, encode_values

DTYPE_SUFFIXES = {"float64": "f64", "float32": "f32"}  # as ids spell them
FLOAT_DTYPES = tuple(DTYPE_SUFFIXES)


@dataclass(frozen=True)
class Recipe:
    shape: tuple[int, int]
    fields: dict[str, Any]


@dataclass(frozen=True)
class VectorDefinition:
    id: str
    reason: str
    values: Any  # a Recipe, or a table of exact numbers (pairs, if complex) that is rounded to the dtype
    tags: str = ""  # separated by spaces; those that follow from the input or the result are added later
    dtype: str = "float64"
    kind: str = "data"
    standardize: bool = False
    ddof: int | None = 1
    source: str = "Constructed for this corpus"
    published: dict[str, Any] | None = None

    def encode_input(self) -> InputBlock:
        if isinstance(self.values, Recipe):
            return encode_recipe(self.values.fields, self.values.shape, self.dtype)
        table = np.array(self.values, dtype=object)
        if self.dtype == "decimal":
            return encode_values(table.astype(str), self.kind)
        if self.dtype.startswith("complex"):
            table = table.astype(np.float64).view(np.complex128)[..., 0]
        elif self.dtype != "int64":
            table = table.astype(np.float64)
        return encode_values(table.astype(self.dtype), self.kind)
