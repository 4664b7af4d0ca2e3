"""A file's input as exact integers, read one cell at a time, and checked against its checksum."""

from __future__ import annotations

import hashlib
import json
import struct
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from math import lcm, ldexp
from operator import mul
from typing import Any

from flint import fmpz_mat

PACKING = {"float64": "d", "float32": "f", "int64": "q", "complex128": "d", "complex64": "f"}


def read_exact_input(block: dict[str, Any]) -> tuple[fmpz_mat, int]:
    """Return the input times its common denominator, and that denominator. A complex entry is two columns."""
    n = block["shape"][0]
    field = "input.recipe" if "recipe" in block else "input.rows"
    try:
        cells, packed = _decode_cells(block)
        ratios = [cell.as_integer_ratio() for cell in cells]
    except (ValueError, OverflowError, struct.error):
        raise ValueError(f"{field}: an entry is not a {block['dtype']}") from None
    if hashlib.sha256(packed).hexdigest() != block["sha256"]:
        raise ValueError(f"{field}: the values do not match input.sha256")
    common = lcm(*{denominator for _, denominator in ratios})
    entries = [numerator * (common // denominator) for numerator, denominator in ratios]
    return fmpz_mat(n, len(entries) // n, entries), common


def check_printed_figures(document: dict[str, Any]) -> None:
    """Figures copied from a book cannot be proved, so they have a checksum, as inputs do."""
    if published := document.get("published"):
        text = json.dumps(published["printed"], separators=(",", ":"), sort_keys=True)
        if hashlib.sha256(text.encode()).hexdigest() != published["sha256"]:
            raise ValueError("published.printed: the figures do not match published.sha256")


def _decode_cells(block: dict[str, Any]) -> tuple[list[Any], bytes]:
    """The values, row by row, and the bytes that the checksum covers."""
    dtype = block["dtype"]
    explicit_cells = [cell for row in block["rows"] for cell in row] if "rows" in block else []
    if dtype.startswith("complex"):
        explicit_cells = [part for pair in explicit_cells for part in pair]
    if dtype == "decimal":
        return [Decimal(cell) for cell in explicit_cells], ",".join(explicit_cells).encode()
    parse = int if dtype == "int64" else float
    cells = [parse(cell) for cell in explicit_cells or _expand_recipe(block["recipe"], *block["shape"])]
    layout = struct.Struct(f"<{len(cells)}{PACKING[dtype]}")
    packed = layout.pack(*cells)
    narrowed = list(layout.unpack(packed))
    if explicit_cells and narrowed != cells:  # only a recipe's values are rounded to the dtype
        raise ValueError
    return narrowed, packed


def _expand_recipe(recipe: dict[str, Any], n: int, m: int) -> Iterator[float]:
    def repeat_per_column(entries: list[Any]) -> list[int]:
        return [int(entries[j % len(entries)]) for j in range(m)]

    cycle = [repeat_per_column(row) for row in recipe["cycle"]]
    trend, exponents = repeat_per_column(recipe["trend"]), repeat_per_column(recipe["exponents"])
    noise = _generate_noise(recipe["noise"], m) if "noise" in recipe else None
    for i in range(n):
        for j, extra in enumerate(next(noise) if noise else [0] * m):
            yield ldexp(cycle[i % len(cycle)][j] + i * trend[j] + extra, exponents[j])


def _generate_noise(noise: dict[str, Any], m: int) -> Iterator[list[int]]:
    stream = _generate_integers(noise["seed"], noise["amplitude"])
    weights = [int(weight) for weight in noise["weights"]]
    while not noise["mixed"]:
        yield [next(stream) * weights[j % len(weights)] for j in range(m)]
    mixing = [[weight * draw for draw in islice(stream, m)] for weight in weights]
    columns = list(zip(*mixing, strict=True))
    while True:
        factors = list(islice(stream, len(weights)))
        yield [sum(map(mul, factors, column)) for column in columns]


def _generate_integers(state: int, amplitude: int) -> Iterator[int]:
    while True:
        state = state * 48271 % 2147483647
        yield state % (2 * amplitude + 1) - amplitude
