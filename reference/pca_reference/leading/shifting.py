"""Moves each column near zero and scales it by a power of two, so that a large mean costs no digits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pca_reference.leading.enclosure import (
    DOUBLE_DOUBLE_ROUNDOFF,
    UNIT_ROUNDOFF,
    Enclosure,
    Floats,
    add_exactly,
    multiply_exactly,
    round_up,
)
from pca_reference.leading.products import Factor, Matrix, is_sparse, slice_for_cache

_MAX_EXPONENT = 1000
_LOW_BITS_MODULUS = 2**11  # a 64-bit integer less its remainder by this is a float64


def _has_long_integers(block: Matrix) -> bool:
    return bool(block.dtype.kind in "iu" and block.dtype.itemsize == 8)


@dataclass(frozen=True, eq=False)
class ColumnRanges:
    """The exact extremes of each column, its approximate sum and its stored entries. They merge with `+`."""

    minima: Any
    maxima: Any
    sums: Floats
    stored_counts: Any

    @classmethod
    def from_block(cls, block: Matrix, first_row: int, first_column: int) -> ColumnRanges:
        """Summarise a block, and refuse entries that are not finite."""
        if is_sparse(block):
            by_columns = block.tocsc()
            minima, maxima = (part.toarray().ravel() for part in (by_columns.min(0), by_columns.max(0)))
            sums, counts = np.ones(block.shape[0]) @ block, np.diff(by_columns.indptr).astype(np.int64)
        else:
            minima, maxima = block.min(axis=0), block.max(axis=0)
            sums, counts = block.sum(axis=0, dtype=np.float64), np.full(block.shape[1], len(block))
        if not (finite := np.isfinite(minima) & np.isfinite(maxima)).all():
            column = int(finite.argmin())
            values = block[:, [column]].toarray().ravel() if is_sparse(block) else block[:, column]
            row = int(np.isfinite(values).argmin())
            raise ValueError(
                f"X, row {first_row + row}, column {first_column + column}: {values[row]} is not finite"
            )
        return cls(minima, maxima, sums, counts)

    @classmethod
    def concatenate(cls, parts: Sequence[ColumnRanges]) -> ColumnRanges:
        """Join the ranges of consecutive blocks of columns."""
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def __add__(self, other: ColumnRanges) -> ColumnRanges:
        return ColumnRanges(
            np.minimum(self.minima, other.minima),
            np.maximum(self.maxima, other.maxima),
            self.sums + other.sums,
            self.stored_counts + other.stored_counts,
        )


@dataclass(frozen=True, eq=False)
class ShiftedBlock:
    """Entries within `relative_error·|hi|` of `hi + lo`. Without `lo`, products are not sliced."""

    hi: Matrix
    lo: Matrix | None
    relative_error: float

    def factor_rows(self) -> Factor:
        """Prepare the block's rows for products."""
        return Factor.from_parts(self.hi, self.lo, self.relative_error)

    def factor_columns(self) -> Factor:
        """Prepare the block's columns for products."""
        return Factor.from_parts(self.hi.T, None if self.lo is None else self.lo.T, self.relative_error)

    def multiply_columns(self, weights: Enclosure) -> ShiftedBlock:
        """Multiply the columns of a dense block by positive `weights`."""
        error = self.relative_error + (weights.radius / weights.lower).max()
        error += self.relative_error * error
        if self.lo is None:
            return ShiftedBlock(self.hi * weights.hi, None, round_up(error + 2 * UNIT_ROUNDOFF))
        hi, lo = np.empty_like(self.hi), np.empty_like(self.hi)
        for rows in slice_for_cache(*hi.shape):
            hi[rows], lo[rows] = multiply_exactly(self.hi[rows], weights.hi)
            lo[rows] += self.hi[rows] * weights.lo + self.lo[rows] * weights.hi
        return ShiftedBlock(hi, lo, round_up(error + DOUBLE_DOUBLE_ROUNDOFF))


@dataclass(frozen=True, eq=False)
class ColumnShift:
    """The map y = (x − origin)·2^−exponent, for each column. Any origin is sound."""

    origins: Floats
    exponents: Any
    is_constant: Any
    sliced: bool

    @classmethod
    def from_ranges(
        cls, ranges: ColumnRanges, row_count: int, standardize: bool, sliced: bool
    ) -> ColumnShift:
        """Choose origins near the means, and exponents that bring the ranges near 1."""
        is_constant = ranges.minima == ranges.maxima
        minima, maxima = ranges.minima.astype(np.float64), ranges.maxima.astype(np.float64)
        origins = np.clip(np.nan_to_num(ranges.sums / row_count), minima, maxima)
        # The squared mean of a column that is at least half zeros is at most its variance.
        origins[2 * ranges.stored_counts <= row_count] = 0.0
        widths = np.nan_to_num(maxima - minima)
        if ranges.minima.dtype.kind != "f":
            origins, widths = np.rint(origins), np.maximum(widths, 1.0)
        if not standardize:
            widths = np.full_like(widths, widths.max())
        exponents = np.frexp(widths)[1].clip(-_MAX_EXPONENT, _MAX_EXPONENT)
        return cls(origins, exponents, is_constant, sliced)

    def shift_block(self, block: Matrix, columns: slice = slice(None)) -> ShiftedBlock:
        """Map a block that holds `columns` of some of the table's own rows. A sparse block stays sparse."""
        is_long_integer = _has_long_integers(block)
        # A constant column is exactly 0, and scaling it could overflow.
        is_zero = self.is_constant[columns] & (not is_long_integer)
        scales = np.where(is_zero, 0.0, np.ldexp(1.0, -self.exponents[columns]))
        offsets = -self.origins[columns] * scales
        if is_sparse(block):
            offsets = _repeat_sparse_row(offsets, block)
        if is_long_integer:
            return self._shift_long_integers(block, scales, offsets)
        if not self.sliced:
            shifted = _scale_columns(block, scales)
            shifted += offsets
            return ShiftedBlock(shifted, None, UNIT_ROUNDOFF)
        if is_sparse(block):
            return ShiftedBlock(*add_exactly(_scale_columns(block, scales), offsets), 0.0)
        hi, lo = np.empty(block.shape), np.empty(block.shape)
        for rows in slice_for_cache(*block.shape):
            hi[rows], lo[rows] = add_exactly(block[rows] * scales, offsets)
        return ShiftedBlock(hi, lo, 0.0)

    def shift_new_rows(self, rows: Matrix) -> Enclosure:
        """Map any dense rows. Unlike the table's own, they may differ from a constant column's value."""
        shift = self
        if not _has_long_integers(rows):
            constants = np.where(self.is_constant, self.origins, 0.0)
            rows = rows - constants  # one rounding in the constant columns, and none in the others
            shift = replace(
                self, origins=self.origins - constants, is_constant=np.zeros(len(constants), bool)
            )
        shifted = shift.shift_block(rows)
        radius = (shifted.relative_error + UNIT_ROUNDOFF * self.is_constant) * np.abs(shifted.hi)
        return Enclosure.from_sum(shifted.hi, 0.0 if shifted.lo is None else shifted.lo, radius)

    def _shift_long_integers(self, block: Matrix, scales: Floats, offsets: Matrix) -> ShiftedBlock:
        low_bits = block.copy()
        entries = low_bits.data if is_sparse(block) else low_bits
        entries %= _LOW_BITS_MODULUS
        hi, first_error = add_exactly(_scale_columns(block - low_bits, scales), offsets)
        hi, second_error = add_exactly(hi, _scale_columns(low_bits, scales))
        hi, lo = add_exactly(hi, first_error + second_error)  # the errors are small scaled integers
        return ShiftedBlock(hi, lo, 0.0) if self.sliced else ShiftedBlock(hi, None, UNIT_ROUNDOFF)


def _scale_columns(block: Matrix, scales: Floats) -> Matrix:
    if is_sparse(block):
        return type(block)((block.data * scales[block.indices], block.indices, block.indptr), block.shape)
    return block * scales


def _repeat_sparse_row(row: Floats, template: Matrix) -> Matrix:
    indices, row_count = np.flatnonzero(row), template.shape[0]
    pointers = np.arange(row_count + 1) * len(indices)
    parts = np.tile(row[indices], row_count), np.tile(indices, row_count), pointers
    return type(template)(parts, template.shape)
