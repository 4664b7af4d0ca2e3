"""Decide what a solver's proposal proves, in exact arithmetic. `docs/proofs.md` has the theorems."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pca_reference.exact import Integers, floor_divide, multiply_matrices
from pca_reference.limits import Undecided
from pca_reference.problems import FixedPoint
from pca_reference.residuals import measure_vectors


@dataclass(frozen=True)
class Proposal:
    """Claimed eigenvalues, values / 2^value_bits, and eigenvectors, the rows of vectors / 2^bits."""

    values: Integers
    value_bits: int
    vectors: Integers
    bits: int


class Eigenspace(NamedTuple):
    """Exactly len(indices) eigenvalues lie within `radius` of `centre`, in the spectrum's unit.

    Their invariant subspace has an orthonormal basis within error / 2^bits of the proposed vectors.
    """

    indices: range
    centre: int
    radius: int
    error: int


@dataclass(frozen=True)
class Spectrum:
    """Disjoint enclosures of all the eigenvalues, largest first, and the vectors in the same order."""

    spaces: list[Eigenspace]
    unit: Fraction
    vectors: Integers
    bits: int


def certify_spectrum(matrix: FixedPoint, proposal: Proposal) -> Spectrum:
    """Enclose every eigenvalue and invariant subspace, or raise Undecided."""
    order, bits = len(matrix.entries), proposal.bits
    if proposal.values.shape != (order,) or proposal.vectors.shape != (order, order):
        raise Undecided
    ranking = np.argsort(-proposal.values, kind="stable")
    values, vectors = proposal.values[ranking], proposal.vectors[ranking]

    norms, squares = measure_vectors(matrix.entries, proposal.value_bits, values, vectors)
    norms = [(norm >> bits) + 1 for norm in norms]
    matrix_error = matrix.error << proposal.value_bits

    values = values.tolist()
    groups = _group_values(values, [norm + matrix_error for norm in norms])
    centres, bounds, defects = [], [], []
    for group in groups:
        defects.append(_bound_orthonormality_defect(vectors, squares, group, bits))
        centres.append(values[group[len(group) // 2]])
        spread = values[group[0]] - values[group[-1]]
        # ‖(M − centre)X‖, since ‖X‖ ≤ 2.
        bounds.append(sum(norms[group.start : group.stop]) + 2 * (spread + matrix_error))
    radii = [2 * bound for bound in bounds]  # Theorem 1, since no singular value of X is below 1/2

    gaps: list[list[int]] = [[] for _ in groups]  # from each centre to the neighbouring intervals
    for upper, lower in pairwise(range(len(groups))):
        distance = centres[upper] - centres[lower]
        if distance <= radii[upper] + radii[lower]:
            raise Undecided
        gaps[upper].append(distance - radii[lower])
        gaps[lower].append(distance - radii[upper])

    spaces = []
    for index, group in enumerate(groups):
        sine = floor_divide(bounds[index] << bits, min(gaps[index])) + 1 if gaps[index] else 0  # Theorem 2
        spaces.append(Eigenspace(group, centres[index], radii[index], 2 * sine + defects[index]))  # Theorem 3
    return Spectrum(spaces, matrix.scale / (1 << proposal.value_bits), vectors, bits)


def _group_values(values: list[int], errors: list[int]) -> list[range]:
    """Group values that their errors cannot distinguish. Any grouping is sound; a poor one is refused."""
    cuts = [k for k in range(1, len(values)) if values[k - 1] - values[k] > 16 * (errors[k - 1] + errors[k])]
    return [range(start, stop) for start, stop in pairwise([0, *cuts, len(values)])]


def _bound_orthonormality_defect(vectors: Integers, squares: list[int], group: range, bits: int) -> int:
    """Bound 2^bits · ‖XᵀX − I‖ for the vectors X of one group. The norm must not exceed 1/2."""
    if len(group) == 1:
        norm: int = abs(squares[group.start] - (1 << 2 * bits))
    else:
        X = vectors[group.start : group.stop]
        excess = multiply_matrices(X, X.T) - (np.eye(len(group), dtype=object) << 2 * bits)
        norm = abs(excess).sum(axis=1).max()
    defect = (norm >> bits) + 1
    if defect > 1 << bits - 1:
        raise Undecided
    return defect
