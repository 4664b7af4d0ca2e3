"""The `input` block of a vector: from values to exact text and a checksum, and back."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from decimal import Context, Decimal, Inexact
from fractions import Fraction
from numbers import Integral
from typing import Any

import numpy as np

from .recipes import expand_recipe
from .schema import check_recipe

InputBlock = dict[str, Any]

_BYTE_LAYOUTS = {"float64": "<f8", "float32": "<f4", "int64": "<i8", "complex128": "<c16", "complex64": "<c8"}


def encode_recipe(recipe: Mapping[str, Any], shape: tuple[int, int], dtype: str) -> InputBlock:
    """Build the block of a recipe, with the checksum of its expansion."""
    block = {"kind": "data", "dtype": dtype, "shape": list(shape), "sha256": "", "recipe": dict(recipe)}
    check_recipe(block)
    return block | {"sha256": _compute_checksum(_parse_values(block))}


def encode_values(values: Any, kind: str) -> InputBlock:
    """Build the block of a valid table. Binary input keeps its dtype; other input is decimal."""
    table = _infer_typed_array(values)
    dtype = "decimal" if table.dtype == object else table.dtype.name
    shape = list(table.shape)
    return {
        "kind": kind,
        "dtype": dtype,
        "shape": shape,
        "sha256": _compute_checksum(table),
        "rows": _format_rows(table),
    }


def expand_input(block: InputBlock) -> InputBlock:
    """Return the same input with explicit rows instead of a recipe."""
    other_fields = {field: value for field, value in block.items() if field != "recipe"}
    return other_fields | {"rows": _format_rows(decode_values(block))}


def decode_values(block: InputBlock) -> np.ndarray:
    """Return the input in its dtype, or as strings if it is decimal, after checking its checksum."""
    values = _parse_values(block)
    if _compute_checksum(values) != block["sha256"]:
        field = "recipe" if "recipe" in block else "rows"
        raise ValueError(f"input.{field}: the values do not match input.sha256")
    return values


def get_precision(block: InputBlock) -> str:
    """Return the real floating-point type for which the input's budgets are computed."""
    return "float32" if block["dtype"] in ("float32", "complex64") else "float64"


def square_modulus(entry: str | list[str]) -> Fraction:
    """Return the exact |entry|² of a stored real number or [real, imaginary] pair."""
    parts = [entry] if isinstance(entry, str) else entry
    return sum((Fraction(Decimal(part)) ** 2 for part in parts), Fraction(0))


def _parse_values(block: InputBlock) -> np.ndarray:
    dtype = block["dtype"]
    if "recipe" in block:
        with np.errstate(over="ignore"):
            values = expand_recipe(block["recipe"], *block["shape"]).astype(dtype)
        if not np.isfinite(values).all():
            raise ValueError(f"input.recipe: an entry is not a {dtype}")
        return values
    if dtype == "decimal":
        return np.array(block["rows"], dtype=object)
    try:
        parsed = _parse_rows(block["rows"], dtype)
    except (ValueError, OverflowError):
        raise ValueError(f"input.rows: an entry is not an {dtype}") from None
    with np.errstate(over="ignore"):
        values = parsed.astype(dtype)
    if not (np.isfinite(values).all() and np.array_equal(values, parsed)):
        raise ValueError(f"input.rows: an entry is not a {dtype}")
    return values


def _parse_rows(rows: list[list[Any]], dtype: str) -> np.ndarray:
    """Parse into the 64-bit dtype of the same kind. It is explicit, since `int` can mean int32 on Windows."""
    if dtype == "int64":
        return np.array([list(map(int, row)) for row in rows], dtype=np.int64)
    if dtype.startswith("complex"):
        return np.array([[complex(*map(float, pair)) for pair in row] for row in rows], dtype=np.complex128)
    return np.array([list(map(float, row)) for row in rows], dtype=np.float64)


def _compute_checksum(values: np.ndarray) -> str:
    if values.dtype == object:
        return hashlib.sha256(",".join(values.flat).encode()).hexdigest()
    return hashlib.sha256(values.astype(_BYTE_LAYOUTS[values.dtype.name]).tobytes()).hexdigest()


def _format_rows(values: np.ndarray) -> list[list[Any]]:
    if values.dtype.kind == "c":
        return [[[str(cell.real), str(cell.imag)] for cell in row] for row in values.tolist()]
    return [[str(cell) for cell in row] for row in values.tolist()]


def _infer_typed_array(values: Any) -> np.ndarray:
    if isinstance(values, np.ndarray) and values.dtype.name in _BYTE_LAYOUTS:
        return np.asarray(values)
    if {str(dtype).lower() for dtype in getattr(values, "dtypes", ())} == {"float32"}:
        return np.asarray(values, dtype=np.float32)
    cells = _read_cells(values)
    if all(isinstance(cell, Integral) and -(2**63) <= int(cell) < 2**63 for cell in cells.flat):
        return cells.astype(np.int64)
    if all(_is_double(cell) for cell in cells.flat):
        return cells.astype(np.float64)
    rows = [[_format_decimal(cell, i, j) for j, cell in enumerate(row)] for i, row in enumerate(cells)]
    return np.array(rows, dtype=object)


def _read_cells(values: Any) -> np.ndarray:
    """The entries as objects, which keeps an integer exact beside a float."""
    if isinstance(values, np.ndarray | list | tuple) or hasattr(values, "iloc"):
        cells = np.asarray(values.astype(object) if hasattr(values, "astype") else values, dtype=object)
        if cells.ndim == 2:
            return cells
    # Converting other tables to numpy may round, so read them as the reference does.
    from pca_reference.reading import Source

    table = Source("values", values).read()
    fractions = table.get_integers(0, table.shape[0]) * np.array(table.units)
    return np.asarray(np.frompyfunc(_simplify_fraction, 1, 1)(fractions))


def _simplify_fraction(value: Fraction) -> int | float | Fraction:
    if value.denominator == 1:
        return value.numerator
    return float(value) if abs(value) < 2**53 and float(value) == value else value


def _is_double(cell: Any) -> bool:
    if isinstance(cell, Integral):
        return abs(int(cell)) <= 2**53
    return isinstance(cell, float | np.float32 | np.float16)


def _format_decimal(cell: Any, row: int, column: int) -> str:
    if isinstance(cell, Decimal) or (isinstance(cell, str) and "/" not in cell):
        return str(Decimal(cell)).lower()
    from pca_reference.cells import to_exact_ratio

    numerator, denominator = to_exact_ratio(cell)
    context = Context(prec=numerator.bit_length() + denominator.bit_length(), traps=[Inexact])
    try:
        return str(context.divide(numerator, denominator)).lower()
    except Inexact:
        raise ValueError(f"[{row}][{column}] is {cell}, but a vector needs an exact decimal form") from None
