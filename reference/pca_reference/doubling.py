"""Eigenpairs at very high precision, by Newton steps in long integers that double the number of correct bits.

If the rows of X are orthonormal and S = XAXᵀ is nearly diagonal, adding Sᵢⱼ / (Sᵢᵢ − Sⱼⱼ) times row j to
row i squares the error. Rows whose gaps are too small for that form a block, which is solved in the same way
at the lower precision that its own spread needs.
"""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from pca_reference.exact import (
    Integers,
    floor_divide,
    get_bit_length,
    multiply_matrices,
    shift_left,
    to_floats,
)
from pca_reference.initial import solve_in_floats
from pca_reference.progress import track_progress
from pca_reference.refine import refine_eigen, subtract_least_diagonal

# The cost of `refine_eigen` is quadratic in the bits, and cubic if small gaps nest many blocks.
MAX_LIMB_BITS = 5000
MAX_NESTED_LIMB_BITS = 1400
GUARD_BITS = 64
MAX_STEPS = 12  # three are usual


def solve_by_doubling(matrix: Integers, bits: int, noise: int) -> tuple[Integers, Integers]:
    """Return what `refine_eigen` does, starting from its solution at a precision where it is fast."""
    if bits <= MAX_NESTED_LIMB_BITS:
        return refine_eigen(matrix, bits, noise)
    shifted, shift = subtract_least_diagonal(matrix)
    size = get_bit_length(shifted)
    if size <= MAX_NESTED_LIMB_BITS or (size <= MAX_LIMB_BITS and _has_wide_gaps(shifted)):
        return refine_eigen(matrix, bits, noise)

    order, dropped = len(matrix), size // 2 - GUARD_BITS
    precision = size - dropped + GUARD_BITS
    _, X = solve_by_doubling(shifted >> dropped, precision, (noise >> dropped) + 2 * order)
    X, precision = X << dropped, precision + dropped
    for _ in track_progress(range(MAX_STEPS), "doubling"):
        X = orthonormalize(X, precision)
        S = transform_matrix(shifted, X, precision)
        ranking = np.argsort(S.diagonal())
        X, S = X[ranking], S[np.ix_(ranking, ranking)]
        X, is_converged = _correct_vectors(X, S, precision, noise)
        if is_converged:
            break
    return S.diagonal() + shift, shift_left(X, bits - precision)


def _has_wide_gaps(matrix: Integers) -> bool:
    return len(solve_in_floats(to_floats(matrix)).blocks) == len(matrix)


def _correct_vectors(X: Integers, S: Integers, bits: int, noise: int) -> tuple[Integers, bool]:
    """Apply one step, for S with an ascending diagonal. Also return whether it leaves no error."""
    order, magnitudes = len(S), abs(S)
    gaps = S.diagonal()[:, None] - S.diagonal()
    is_coupled = magnitudes << bits // 5 > abs(gaps)
    # A block extends to the last row that any of its rows is coupled to.
    reach = np.maximum.accumulate(((is_coupled & (magnitudes > noise)) * np.arange(order)).max(axis=1))
    cuts = [0, *(k + 1 for k in range(order) if reach[k] <= k)]
    blocks = [slice(start, stop) for start, stop in pairwise(cuts) if 1 < stop - start < order]
    is_corrected = ~is_coupled & (magnitudes > 2)
    for block in blocks:
        is_corrected[block, block] = False

    E = np.zeros_like(S)
    for i, j in np.argwhere(np.triu(is_corrected)):
        E[i, j] = floor_divide(S[i, j] << bits, gaps[i, j])
        E[j, i] = -E[i, j]
    X = X + _multiply_small(E, X, bits)
    for block in blocks:
        X[block] = multiply_matrices(solve_by_doubling(S[block, block], bits, noise)[1], X[block]) >> bits
    return X, not blocks and 2 * get_bit_length(E) <= bits + GUARD_BITS - 2 * order.bit_length()


def _multiply_small(small: Integers, X: Integers, bits: int) -> Integers:
    """Return small · X in fixed point, from only those bits of X that reach the result."""
    kept = min(bits, get_bit_length(small) + len(X).bit_length())
    return multiply_matrices(small, X >> bits - kept) >> kept


def orthonormalize(X: Integers, bits: int) -> Integers:
    """Make nearly orthonormal fixed-point rows orthonormal, by Newton–Schulz steps X ← X + (I − XXᵀ)X / 2."""
    identity = np.eye(len(X), dtype=object) << bits
    for _ in range(bits.bit_length()):
        defect = identity - (multiply_matrices(X, X.T) >> bits)
        X = X + _multiply_small(defect >> 1, X, bits)
        if 2 * get_bit_length(defect) <= bits:
            break
    return X


def transform_matrix(matrix: Integers, X: Integers, bits: int) -> Integers:
    """Return X · matrix · Xᵀ to about the nearest integer, for fixed-point X."""
    guard = min(bits, GUARD_BITS)
    transformed = multiply_matrices(multiply_matrices(X, matrix) >> bits - guard, X.T)
    return transformed + transformed.T >> bits + guard + 1
