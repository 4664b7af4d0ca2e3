"""Exact sums and sums of products of a table's columns, at the speed of floating-point BLAS.

Each integer is cut into slices so short that their products, and every partial sum of those, are integers
below 2⁵³. A float64 matrix product of slices then makes no rounding error, in whatever order it adds.
"""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pca_reference.exact import Integers, multiply_matrices
from pca_reference.progress import track_progress
from pca_reference.tables import SLICE_BITS, Table

Slices = list[tuple[int, NDArray[Any]]]
BLOCK_ROWS = 2048  # at most 2^(53 − 2·SLICE_BITS)
TERMS_IN_INT64 = 2**61 // (BLOCK_ROWS << 2 * SLICE_BITS)
MIN_SLICED_WORK = 2000  # rows × columns²; below it Python's integers are faster
MAX_SLICED_BITS = 1200  # the number of products of slices grows with the square of this


class SliceAccumulator:
    """A sum of arrays of integer-valued floats, each at a slice position."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._total = np.zeros(shape, dtype=object)
        self._pending: dict[int, Any] = defaultdict(int)
        self._terms = 0

    def add(self, position: int, floats: NDArray[Any]) -> None:
        if self._terms == TERMS_IN_INT64:
            self.get_total()
        self._pending[position] += floats.astype(np.int64)
        self._terms += 1

    def add_products(self, slices: Slices, min_position: int = 0) -> None:
        """Add the Gram matrix of one block of rows, without the products below `min_position`."""
        for index, (position, part) in enumerate(slices):
            if 2 * position >= min_position:
                self.add(2 * position, part.T @ part)
            for other_position, other in slices[:index]:
                if position + other_position >= min_position:
                    cross = part.T @ other
                    self.add(position + other_position, cross + cross.T)

    def get_total(self) -> Integers:
        for position, part in self._pending.items():
            self._total += part.astype(object) << position * SLICE_BITS
        self._pending.clear()
        self._terms = 0
        return self._total


def compute_column_moments(table: Table) -> tuple[Integers, Integers]:
    """Return Σ x and Σ x xᵀ over the rows x of the table's integers."""
    row_count, column_count = table.shape
    if row_count * column_count**2 < MIN_SLICED_WORK or table.bit_length > MAX_SLICED_BITS:
        total, gram = 0, 0
        for start in track_progress(range(0, row_count, BLOCK_ROWS), "moments"):
            data = table.get_integers(start, start + BLOCK_ROWS)
            total, gram = total + data.sum(axis=0), gram + multiply_matrices(data.T, data)
        return total, gram
    sums, products = SliceAccumulator((column_count,)), SliceAccumulator((column_count, column_count))
    ones = np.ones(BLOCK_ROWS)
    for start in track_progress(range(0, row_count, BLOCK_ROWS), "moments"):
        slices = list(table.generate_slices(start, start + BLOCK_ROWS))
        for position, part in slices:
            sums.add(position, ones[: len(part)] @ part)
        products.add_products(slices)
    return sums.get_total(), products.get_total()
