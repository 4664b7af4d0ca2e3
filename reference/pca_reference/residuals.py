"""The exact products behind the certificate. Large matrices of short integers go through BLAS, in limbs."""

from __future__ import annotations

import numpy as np
from flint import fmpz

from pca_reference.exact import FLINT_MIN_BITS, Integers, get_bit_length, multiply_matrices
from pca_reference.limbs import MAX_WIDTH, carry_limbs, join_limbs, scale_rows, split_fully, square_rows

LIMB_MIN_ORDER = 16
LIMB_MAX_MATRIX_BITS = 512
CHUNK_ENTRIES = 2**15  # limbs of the vectors that are multiplied at once
MIN_CHUNK_ROWS = 32


def measure_vectors(
    matrix: Integers, shift: int, values: Integers, vectors: Integers
) -> tuple[list[int], list[int]]:
    """For each row x of `vectors`, return an upper bound on ‖2^shift · x · matrix − value · x‖, and ‖x‖²."""
    if int(values[0]).bit_length() >= FLINT_MIN_BITS:
        return _measure_in_integers(matrix, shift, values, vectors, np.frompyfunc(fmpz, 1, 1)(vectors))
    if len(matrix) < LIMB_MIN_ORDER or (matrix_bits := get_bit_length(matrix)) > LIMB_MAX_MATRIX_BITS:
        return _measure_in_integers(matrix, shift, values, vectors, vectors)

    vector_bits = get_bit_length(vectors)
    # Limbs are at most 2^(width − 1), so a sum of this many products of two stays below 2^52.
    term_count = (len(matrix) + 1) * (vector_bits // 12 + 2)
    width = min(MAX_WIDTH, (54 - term_count.bit_length()) // 2)
    offset, remainder = divmod(shift, width)
    matrix_limbs = split_fully(matrix << remainder, matrix_bits + remainder, width)
    value_limbs = split_fully(values, max(get_bit_length(values), matrix_bits + shift), width)
    norms, squares = [], []
    chunk_rows = max(MIN_CHUNK_ROWS, CHUNK_ENTRIES * width // (len(matrix) * (vector_bits + 1)))
    for start in range(0, len(vectors), chunk_rows):
        X = split_fully(vectors[start : start + chunk_rows], vector_bits, width)
        residuals = scale_rows(X, -value_limbs[:, start : start + chunk_rows])
        for position, limb in enumerate(matrix_limbs[::-1], offset):
            stop = len(residuals) - position
            residuals[stop - len(X) : stop] += (X.reshape(-1, len(limb)) @ limb).reshape(X.shape)
        carry_limbs(residuals, width)
        # The triangle inequality over the limbs. Their sums of squares are exact.
        limb_norms = np.floor(np.sqrt(np.einsum("sij,sij->si", residuals, residuals)))
        norms.append(limb_norms + (limb_norms > 0))
        squares.append(square_rows(X))
    return join_limbs(np.hstack(norms), width).tolist(), join_limbs(np.hstack(squares), width).tolist()


def _measure_in_integers(
    matrix: Integers, shift: int, values: Integers, vectors: Integers, fast_vectors: Integers
) -> tuple[list[int], list[int]]:
    residuals = (multiply_matrices(vectors, matrix) << shift) - fast_vectors * values[:, None]
    squares = (fast_vectors * fast_vectors).sum(axis=1)
    return list(map(int, abs(residuals).sum(axis=1))), list(map(int, squares))  # the 1-norm is an upper bound
