"""The float64 solution from which `refine.py` starts, and how fast its corrections will converge."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pca_reference.exact import Integers
from pca_reference.limbs import Floats

FLOAT_BITS = 52
MIN_GAIN = 26  # bits for each step: eigenvalues with smaller gaps share a block
GRADED_SPREADS = range(20, 256)  # bits between the largest and the smallest diagonal entry


class InitialSolution(NamedTuple):
    values: Floats
    vectors: Floats  # as rows
    blocks: list[range]  # of rows, smallest block first
    gain: float  # correct bits in a correction
    spread: int = 0  # bits between the extreme eigenvalues, if each is resolved at its own scale


def solve_in_floats(matrix: Floats) -> InitialSolution:
    """Return the eigenpairs, with one block for each run of values that are close relative to the norm."""
    values, vectors = np.linalg.eigh(matrix)
    ascending = values.tolist()
    norm = max(-ascending[0], ascending[-1])
    min_gap = norm * 2.0 ** (MIN_GAIN - FLOAT_BITS)
    gaps = {k: high - low for k, (low, high) in enumerate(pairwise(ascending), 1) if high - low > min_gap}
    blocks = sorted((range(*ends) for ends in pairwise([0, *gaps, len(values)])), key=len)
    gain = FLOAT_BITS + math.log2(min(gaps.values(), default=norm) / norm)
    return InitialSolution(values, vectors.T, blocks, gain)


def solve_graded(matrix: Integers, scale_bits: int) -> InitialSolution | None:
    """Return eigenpairs that are accurate at their own scales, if the matrix is graded and LAPACK finds them.

    Columns in very different units give such a matrix. The values are divided by 2^scale_bits.
    """
    smallest, size = min(matrix.diagonal()), max(matrix.diagonal()).bit_length()
    if smallest <= 0 or size - smallest.bit_length() not in GRADED_SPREADS:
        return None
    ranking, dropped = np.argsort(-matrix.diagonal()), max(0, size - 900)
    with np.errstate(all="ignore"), suppress(np.linalg.LinAlgError, OverflowError):
        floats = np.ldexp((matrix >> dropped if dropped else matrix).astype(float), dropped - scale_bits)
        for sorted_vectors in _generate_graded_vectors(floats[np.ix_(ranking, ranking)]):
            vectors = sorted_vectors[:, np.argsort(ranking)]
            values, gain = _measure_relative_gain(floats, vectors)
            if (
                gain >= MIN_GAIN + 4
                and (spread := math.frexp(values.max() / values.min())[1]) in GRADED_SPREADS
            ):
                return InitialSolution(
                    values, vectors, [range(k, k + 1) for k in range(len(values))], gain, spread
                )
    return None


def _generate_graded_vectors(matrix: Floats) -> Iterator[Floats]:
    """Yield candidates. Neither routine guarantees relative accuracy, and they fail on different gradings."""
    yield np.linalg.svd(np.linalg.cholesky(matrix))[0].T
    yield np.linalg.eig(matrix)[1].T.real


def _measure_relative_gain(matrix: Floats, vectors: Floats) -> tuple[Floats, float]:
    """Return the Rayleigh quotients, and the least number of bits to which a pair of vectors is decoupled."""
    projected = vectors @ matrix @ vectors.T
    values, scales = projected.diagonal(), np.sqrt(vectors**2 @ matrix.diagonal())
    larger = np.maximum.outer(scales, scales) ** 2
    errors = (abs(projected) + abs(vectors @ vectors.T) * larger) / np.outer(
        scales, scales
    ) + 2.0**-FLOAT_BITS
    ratios = errors * larger / abs(values[:, None] - values)
    np.fill_diagonal(ratios, 0)
    return values, float(-np.log2(ratios.max()))
