"""Products with a table that has a few long columns: the transpose of wide data."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pca_reference.balls import AnyVector, FixedVector, LimbVector
from pca_reference.exact import Integers, get_bit_length, multiply_matrices
from pca_reference.limbs import EXACT_BITS, Floats, read_signed_fields
from pca_reference.moments import (
    BLOCK_ROWS,
    MAX_SLICED_BITS,
    MIN_SLICED_WORK,
    SliceAccumulator,
    compute_column_moments,
)
from pca_reference.progress import track_progress
from pca_reference.tables import SLICE_BITS, Table

MIN_PRODUCT_ROWS = 128  # with fewer, BLAS spends more on copying the slices than skipped zeros save


class IntegerColumns:
    """The products in long integers, for a table that is too small, or its entries too long, for slices."""

    def __init__(self, table: Table) -> None:
        self._table = table

    def get_row(self, index: int) -> Integers:
        return self._table.get_integers(index, index + 1)[0]

    def compute_gram(self, max_error: int) -> Integers:
        """Return tableᵀ · table, within `max_error` in the 2-norm. It is exact if `max_error` is 0."""
        return compute_column_moments(self._table)[1]

    def combine(self, weights: Integers, shift: int) -> list[AnyVector]:
        """For each row w of weights, enclose table · w / 2^shift, with an error of at most 1."""
        products = multiply_matrices(weights, self._table.get_integers(0, self._table.shape[0]).T) >> shift
        return [FixedVector(entries, 0, 1) for entries in products]


class SliceBlock(NamedTuple):
    """Rows whose integers are Σ slices[:, s] · 2^(SLICE_BITS · positions[s]). The positions descend."""

    positions: list[int]
    slices: Floats  # indexed by row, slice and column; integers of at most 2^SLICE_BITS


class SlicedColumns:
    """The methods of `IntegerColumns` through BLAS. Each block but the last has BLOCK_ROWS rows."""

    def __init__(self, blocks: list[SliceBlock]) -> None:
        self.blocks = blocks
        self._row_count = sum(len(block.slices) for block in blocks)
        self._column_count = blocks[0].slices.shape[2]
        self._positions = sorted({p for block in blocks for p in block.positions}, reverse=True)
        self._max_row_sum = max(int(np.einsum("isj->i", abs(block.slices)).max()) for block in blocks)

    def get_row(self, index: int) -> Integers:
        positions, slices = self.blocks[index // BLOCK_ROWS]
        shifts = np.array(positions, dtype=object)[:, None] * SLICE_BITS
        return (slices[index % BLOCK_ROWS].astype(np.int64).astype(object) << shifts).sum(axis=0)

    def compute_gram(self, max_error: int) -> Integers:
        # The products below position t sum to at most factor · 2^(SLICE_BITS · (t + 1)) in the 2-norm.
        factor = 2 * len(self._positions) * self._row_count * self._column_count
        min_position = (max_error.bit_length() - 1 - factor.bit_length()) // SLICE_BITS - 1
        products = SliceAccumulator((self._column_count, self._column_count))
        for positions, slices in track_progress(self.blocks, "moments"):
            products.add_products(list(zip(positions, slices.swapaxes(0, 1), strict=True)), min_position)
        return products.get_total()

    def combine(self, weights: Integers, shift: int) -> list[AnyVector]:
        # Each slice has its own shifted copy of the weights, so one matrix product adds all terms of a limb.
        # Limbs are at most 2^(width − 1), which keeps every partial sum within 2^53.
        width = EXACT_BITS + 1 - max(self._max_row_sum.bit_length(), 2)
        # The last limb has a fraction. Its sum is rounded, by less than `guard` bits.
        guard = (len(self._positions) * self._column_count + 2).bit_length()
        last_starts = shift - guard - np.array(self._positions) * SLICE_BITS
        limb_counts = np.maximum((get_bit_length(weights) - last_starts) // width + 1, 1)
        limb_count = int(limb_counts[0])
        stops = last_starts + width * np.arange(limb_count, 0, -1)[:, None]
        widths = np.array([width] * (limb_count - 1) + [EXACT_BITS])[:, None]
        limbs = np.moveaxis(read_signed_fields(weights, stops - widths, widths), 2, 1)
        limbs[-1] *= 2.0 ** (width - EXACT_BITS)

        total = np.empty((limb_count * len(weights), self._row_count))
        step = -(-MIN_PRODUCT_ROWS // len(weights))
        for start, (positions, slices) in zip(range(0, total.shape[1], BLOCK_ROWS), self.blocks, strict=True):
            indices = list(map(self._positions.index, positions))
            for first in range(0, limb_count, step):
                # The leading limbs of the low slices' weights are zero.
                count = np.count_nonzero(limb_counts[indices] > limb_count - first - step)
                output = total[
                    first * len(weights) : (first + step) * len(weights), start : start + BLOCK_ROWS
                ]
                selected = limbs[first : first + step, :, indices[:count]].reshape(len(output), -1)
                np.matmul(selected, slices[:, :count].reshape(len(slices), -1).T, out=output)
        np.rint(total[-len(weights) :], out=total[-len(weights) :])
        return [LimbVector(total[k :: len(weights)], width, guard, 1 << guard) for k in range(len(weights))]


LongColumns = IntegerColumns | SlicedColumns


def read_long_columns(table: Table) -> LongColumns:
    """Return the table in the form whose products are faster."""
    row_count, column_count = table.shape
    if row_count * column_count < MIN_SLICED_WORK or table.bit_length > MAX_SLICED_BITS:
        return IntegerColumns(table)
    blocks = []
    for start in range(0, row_count, BLOCK_ROWS):
        parts = dict(table.generate_slices(start, start + BLOCK_ROWS)) or {0: np.zeros(1)}
        positions = sorted(parts, reverse=True)
        slices = np.empty((min(BLOCK_ROWS, row_count - start), len(parts), column_count))
        for index, position in enumerate(positions):
            slices[:, index] = parts[position]
        blocks.append(SliceBlock(positions, slices))
    return SlicedColumns(blocks)
