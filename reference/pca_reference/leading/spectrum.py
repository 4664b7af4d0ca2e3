"""Combines a solver, the certificate and the Cholesky bound into the leading part of a spectrum."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pca_reference.leading import limits
from pca_reference.leading.certificate import Certificate, certify_pairs
from pca_reference.leading.cholesky import bound_remaining_eigenvalues, estimate_resolution
from pca_reference.leading.enclosure import Enclosure, Floats, round_up
from pca_reference.leading.operators import SymmetricOperator
from pca_reference.leading.solvers import Proposal, refine_pairs, solve_by_lanczos, solve_completely
from pca_reference.limits import UnprovedError

LANCZOS_FROM_ORDER = 1200
_LANCZOS_BLOCK_SIZE = 4
_EXTRA_PAIRS = 8  # the neighbours of pair k are proved too, where they are separated
_MIN_GAP = 256  # in resolutions of the Cholesky bound
_SHIFT_FRACTION = 1 / 64  # of the gap; a tight bound on the next eigenvalue gives a tight gap


@dataclass(frozen=True, eq=False)
class Spectrum:
    """At least k leading eigenvalues. `clusters` covers those that are separated from the remainder."""

    values: Enclosure
    vectors: Enclosure
    clusters: list[range]
    certificate: Certificate
    remainder_bound: float  # on every eigenvalue past the clusters; −∞ if there is none
    largest_proved: bool


def _find_boundaries(operator: SymmetricOperator, values: Floats) -> list[int]:
    """List the counts of pairs after which a gap is wide enough for the Cholesky bound."""
    is_wide = values[:-1] - values[1:] > _MIN_GAP * estimate_resolution(operator, values)[1:]
    return [0, *(np.flatnonzero(is_wide) + 1).tolist(), *[operator.order] * (len(values) == operator.order)]


def prove_proposal(operator: SymmetricOperator, proposal: Proposal, k: int, factorize: bool) -> Spectrum:
    """Prove the first `k` pairs of `proposal`. Without `factorize`, assume that it missed no eigenvalue.

    Raises
    ------
    UnprovedError
        If the proposal is not the leading part of the spectrum.
    """
    boundaries = _find_boundaries(operator, proposal.values)
    count = max(boundary for boundary in boundaries if boundary <= k + _EXTRA_PAIRS)
    if count < k:
        count = next((boundary for boundary in boundaries if boundary >= k), count)
    values, vectors = refine_pairs(operator, proposal, max(count, k))
    certificate = certify_pairs(operator, values, vectors)
    clusters = [cluster for cluster in certificate.clusters if cluster.stop <= count]
    if sum(map(len, clusters)) != count:
        raise UnprovedError(f"eigenvalues {count} and {count + 1} could not be separated")

    bound: float | None = -np.inf
    if count < operator.order:
        following = proposal.values[count]
        margin = estimate_resolution(operator, proposal.values)[count]
        if count >= k:
            margin = _SHIFT_FRACTION * (proposal.values[count - 1] - following)
        bound = float(following + margin)
        if factorize:
            deflation = np.sqrt(proposal.values[:count, None] - following) * proposal.vectors[:count]
            bound = bound_remaining_eigenvalues(operator, deflation, bound)
    if bound is None:
        raise UnprovedError(f"the {count} eigenvalues found could not be proved to be the largest")

    certificate.bound_gaps(clusters, bound)  # raises unless the clusters lie above the bound
    intervals = certificate.intervals
    if count < k:  # these lie between their intervals' lower ends and the bound on the remainder
        open_part = intervals[count:]
        radii = round_up(np.maximum(open_part.radius, (open_part.midpoint - bound).magnitude))
        intervals = Enclosure.concatenate([intervals[:count], Enclosure(open_part.hi, open_part.lo, radii)])
    largest_proved = factorize or count == operator.order
    return Spectrum(intervals, vectors, clusters, certificate, bound, largest_proved)


def _iterate_proposals(operator: SymmetricOperator, k: int) -> Iterator[Proposal]:
    """Yield proposals in order of cost."""
    can_solve_completely = operator.order <= limits.MAX_DENSE_ORDER
    count = k + _EXTRA_PAIRS + 1
    if not can_solve_completely or operator.order >= max(LANCZOS_FROM_ORDER, 16 * count):
        for block_size in (_LANCZOS_BLOCK_SIZE, count):
            proposal = solve_by_lanczos(operator, count, block_size)
            boundaries = _find_boundaries(operator, proposal.values)
            if boundaries[-1] < k and can_solve_completely:
                break
            if block_size == count or np.diff([*boundaries, count]).max() < block_size:
                yield proposal
    if can_solve_completely:
        yield solve_completely(operator)


def prove_spectrum(operator: SymmetricOperator, k: int, factorize: bool) -> Spectrum:
    """Prove the `k` leading eigenpairs of `operator`, with the cheapest solver whose proposal holds."""
    for proposal in _iterate_proposals(operator, k):
        try:
            return prove_proposal(operator, proposal, k, factorize)
        except UnprovedError as error:
            message = str(error)
    raise UnprovedError(message)
