"""Conversion of text cells to floats and to exact decimals, a block of rows at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from copy import copy
from fractions import Fraction
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING

import fastnumbers
import numpy as np

from pca_conformance.tables.number_parsing import find_unit_sign, is_missing, parse_number
from pca_conformance.tables.rows import Rows

if TYPE_CHECKING:
    from pca_reference import ScaledIntegers

_BLOCK_CELLS = 10_000  # small enough for the processor's cache
_NO_MANTISSA = -(2**63)


def _split_decimal(cell: str) -> tuple[int, int]:
    significand, _, power = cell.lower().partition("e")
    integer_part, _, fraction = significand.partition(".")
    return int(integer_part + fraction), int(power or 0) - len(fraction)


class DecimalCells:
    """The numbers in some columns of `rows`.

    Plain cells are converted in bulk. Any other cell, such as "$1,234", goes through `parse_number`.

    Attributes
    ----------
    floats : ndarray of shape (n, m)
        The nearest doubles, with NaN where a cell holds no number.
    is_invalid : ndarray of shape (n, m)
        Where a cell is neither a number nor a missing value.
    signed_columns : set of int
        Indices into `columns` at which some cell has a currency or percent sign.
    """

    def __init__(self, rows: Rows, columns: Sequence[int], mark: str) -> None:
        self._rows, self._columns, self._mark = rows, np.array(columns), mark
        self._width = max(int(rows.lengths.max()), max(columns) + 1)
        self.floats = np.empty((len(rows), len(columns)))
        self.is_invalid = np.zeros(self.floats.shape, bool)
        self.signed_columns: set[int] = set()
        is_missing_cell = cache(is_missing)
        for block, cells in self._split_blocks(b"."):
            floats = self.floats[block] = self._select_columns(fastnumbers.try_array(cells, on_fail=np.nan))
            for i, k, cell in self._list_cells(block, ~np.isfinite(floats), cells):
                number = None if is_missing_cell(cell) else parse_number(cell, mark)
                self.floats[i, k] = np.nan if number is None else float(number)
                self.is_invalid[i, k] = number is None and not is_missing_cell(cell)
                if number and find_unit_sign(cell):
                    self.signed_columns.add(k)

    def select_rows(self, indices: np.ndarray, rows: Rows) -> DecimalCells:
        """Return the numbers of the rows at `indices`, whose text is `rows`."""
        selected = copy(self)
        selected._rows = rows
        selected.floats, selected.is_invalid = self.floats[indices], self.is_invalid[indices]
        return selected

    def _split_blocks(self, point: bytes) -> Iterator[tuple[slice, list[bytes]]]:
        """Yield the cells of each block, with `point` for the decimal mark and "?" for what is not plain."""
        step, separator = max(_BLOCK_CELLS // self._width, 1), self._rows.separator.encode()
        for start in range(0, len(self._rows), step):
            text = self._rows.join_block(start, start + step, self._width).encode("ascii", "replace")
            if self._mark == ",":
                text = text.replace(b".", b"?")
            if self._mark.encode() not in (point, separator):
                text = text.replace(self._mark.encode(), point)
            yield slice(start, start + step), text.split(separator)

    def _select_columns(self, flat: np.ndarray) -> np.ndarray:
        return flat.reshape(-1, self._width).take(self._columns, axis=1)

    def _list_cells(
        self, block: slice, mask: np.ndarray, cells: list[bytes]
    ) -> Iterator[tuple[int, int, str]]:
        """Yield the row index, column index and original text of each cell of `block` where `mask` holds."""
        if mask.any():
            get_row = cache(self._rows.__getitem__)
            rows, columns = np.nonzero(mask)
            for i, k, j in zip(rows.tolist(), columns.tolist(), self._columns[columns].tolist(), strict=True):
                yield block.start + i, k, get_row(block.start + i)[j] if cells[i * self._width + j] else ""

    @cached_property
    def strings(self) -> np.ndarray:
        """The exact numbers as strings such as "-1.5e3". A missing value is its column's mean, a Fraction."""
        parse = np.frompyfunc(partial(parse_number, mark=self._mark), 1, 1)
        padded = [[*row, *[""] * (self._width - len(row))] for row in self._rows]
        cells: np.ndarray = parse(np.array(padded, dtype=object)[:, self._columns])
        is_absent = np.equal(cells, np.array(None))
        for k in np.flatnonzero(is_absent.any(axis=0)):
            present = cells[~is_absent[:, k], k]
            cells[is_absent[:, k], k] = sum(map(Fraction, present), Fraction()) / len(present)
        return cells

    def to_scaled_integers(self) -> ScaledIntegers:
        """Return the exact numbers in the form that the reference reads fastest. None may be missing."""
        from pca_reference import ScaledIntegers

        mantissas, exponents = np.empty(self.floats.shape, np.int64), np.empty(self.floats.shape, np.int64)
        for block, cells in self._split_blocks(b""):
            flat = fastnumbers.try_array(
                cells, dtype=np.int64, on_fail=_NO_MANTISSA, on_overflow=_NO_MANTISSA
            )
            integers = mantissas[block] = self._select_columns(flat)
            with np.errstate(all="ignore"):  # the quotient is a power of ten, to within two roundings
                powers = np.where(integers == 0, 0, np.rint(np.log10(self.floats[block] / integers)))
                exponents[block] = powers
            for i, k, cell in self._list_cells(block, (integers == _NO_MANTISSA) | ~(powers > -300), cells):
                if (number := parse_number(cell, self._mark)) is None:
                    raise ValueError(f"the exponent of {cell!r} is too large")
                mantissa, exponents[i, k] = _split_decimal(number)
                if abs(mantissa) >= 2**63 and mantissas.dtype != object:
                    mantissas = mantissas.astype(object)
                mantissas[i, k] = mantissa
        return ScaledIntegers(mantissas, exponents)
