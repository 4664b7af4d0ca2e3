"""Standardise the variables of wide data in slices, with no long integer for each entry."""

from __future__ import annotations

import numpy as np

from pca_reference.exact import Integers, compute_inverse_root, get_bit_length, to_integer_array
from pca_reference.limbs import Floats, carry_limbs, join_limbs, scale_rows, split_fully, square_rows
from pca_reference.long_columns import SliceBlock
from pca_reference.tables import SLICE_BITS

CHUNK_ENTRIES = 2**16  # limbs that are carried at once, so that they stay in the cache
GUARD_LIMBS = 2  # below the unit of a product; the lower ones sum to less than 2⁻¹⁵


class DeviationBlock:
    """The deviations d of a block of variables, one in each row, as carried limbs of SLICE_BITS bits.

    `squares` holds each variable's Σd².
    """

    def __init__(self, block: SliceBlock, center: bool) -> None:
        positions, slices = block
        row_count, _, column_count = slices.shape
        limbs = np.zeros((positions[0] - positions[-1] + 2, row_count, column_count))
        for position, part in zip(positions, slices.swapaxes(0, 1), strict=True):
            limb = limbs[positions[-1] - position - 1]
            limb[:] = part * column_count - part.sum(axis=1)[:, None] if center else part
        carry_limbs(limbs, SLICE_BITS)
        self._limbs = limbs if limbs[0].any() else limbs[1:]
        self._squares = join_limbs(square_rows(self._limbs), SLICE_BITS)
        self.squares: Integers = self._squares << 2 * SLICE_BITS * positions[-1]

    def estimate_standardized(self) -> Floats:
        """Return d / √Σd² in floats."""
        sizes = np.array([square.bit_length() // 2 for square in self._squares])
        exponents = np.arange(len(self._limbs))[::-1, None] * SLICE_BITS - sizes
        rows = np.einsum("sij,si->ij", self._limbs, np.ldexp(1.0, np.clip(exponents, -200, SLICE_BITS)))
        return np.asarray(rows / np.linalg.norm(rows, axis=1)[:, None])

    def standardize(self, bits: int) -> SliceBlock:
        """Return 2^bits · d / √Σd², with an error below 2 in each entry."""
        _, row_count, column_count = self._limbs.shape
        fraction_count = max(len(self._limbs), GUARD_LIMBS)  # |d| is below 2^(SLICE_BITS · fraction_count)
        root_bits = bits + fraction_count * SLICE_BITS
        roots = to_integer_array(compute_inverse_root(square, root_bits) for square in self._squares)
        root_limbs = split_fully(roots, get_bit_length(roots), SLICE_BITS)
        slice_count = (bits + 1) // SLICE_BITS + 1  # the carried limbs above these are zero
        slices = np.empty((row_count, slice_count, column_count))
        step = max(1, CHUNK_ENTRIES // (slice_count * column_count))
        for start in range(0, row_count, step):
            rows = slice(start, start + step)
            product = scale_rows(self._limbs[:, rows], root_limbs[:, rows])
            stop = len(product) - fraction_count
            slices[rows] = carry_limbs(product[: stop + GUARD_LIMBS], SLICE_BITS)[
                stop - slice_count : stop
            ].swapaxes(0, 1)
        return SliceBlock(list(reversed(range(slice_count))), slices)
