"""Matrices that are exactly orthogonal in binary floating point."""

from __future__ import annotations

import numpy as np


def make_hadamard_matrix(order: int) -> np.ndarray:
    """Return Sylvester's matrix, whose entry (i, j) is (−1)^popcount(i & j). `order` is a power of two."""
    matrix = np.ones((1, 1))
    while len(matrix) < order:
        matrix = np.block([[matrix, matrix], [matrix, -matrix]])
    return matrix


def make_orthonormal_rows(row_count: int, column_count: int, random: np.random.RandomState) -> np.ndarray:
    """Return dense rows of a product of permuted, signed block-diagonal matrices of H₁₆/4 (or H₄/2).

    Every entry is a short binary fraction, so no operation rounds.
    """
    order = 16 if column_count >= 16 else 4
    block = make_hadamard_matrix(order) / order**0.5
    mixed_count = column_count - column_count % order
    columns, reach = np.eye(column_count, row_count), 1
    while reach < 4 * column_count:
        columns = columns[random.permutation(column_count)] * random.choice([-1.0, 1.0], (column_count, 1))
        blocks = columns[:mixed_count].reshape(-1, order, row_count)
        blocks[...] = block @ blocks
        reach *= order
    return columns.T
