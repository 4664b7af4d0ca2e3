"""Turns any proposed eigenpairs into proved bounds. See Theorem 5 in `docs/proofs.md`.

Nothing here depends on how the pairs were found.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pca_reference.leading.enclosure import Enclosure, Floats, bound_norm, round_down, round_up
from pca_reference.leading.operators import SymmetricOperator
from pca_reference.leading.products import multiply_rows
from pca_reference.limits import UnprovedError

_SEPARATION = 4  # in residual norms; closer values share a cluster, as their axes would have no digit


@dataclass(frozen=True, eq=False)
class Certificate:
    """Disjoint descending intervals. Each holds at least as many eigenvalues as its cluster has pairs."""

    values: Enclosure  # the proposed θ, as exact numbers
    intervals: Enclosure  # for each pair, the interval of its cluster
    clusters: list[range]
    residual_norms: Floats  # bounds on ‖Mx − θx‖
    gram_defects: Floats  # bounds on |XXᵀ − I|, by entry

    def bound_gaps(self, clusters: Sequence[range], remainder_bound: float) -> Floats:
        """Bound from below the distance from each value of `clusters` to the eigenvalues of all others.

        `clusters` are unions of the certificate's own, from index 0 on. `remainder_bound` must bound the
        eigenvalues after them from above.
        """
        count = sum(map(len, clusters))
        if not count:
            return np.empty(0)
        starts = np.array([cluster.start for cluster in clusters for _ in cluster])
        stops = np.array([cluster.stop for cluster in clusters for _ in cluster])
        values = self.values[:count]
        above = np.where(starts > 0, (self.intervals[starts - 1] - values).lower, np.inf)
        below = np.where(stops < count, (values - self.intervals[np.minimum(stops, count - 1)]).lower, np.inf)
        if remainder_bound > -np.inf:
            if not (self.intervals[count - 1] - remainder_bound).lower > 0:
                raise UnprovedError(f"eigenvalue {count} is not separated from the bound {remainder_bound}")
            below = np.minimum(below, (values - remainder_bound).lower)
        gaps: Floats = np.minimum(above, below).clip(0)
        return gaps


def bound_gram_defects(vectors: Enclosure, sliced: bool) -> Floats:
    """Bound |XXᵀ − I| by entry."""
    defects: Floats = (multiply_rows(vectors, vectors, sliced) - np.eye(len(vectors))).magnitude
    return defects


def bound_basis_errors(clusters: Sequence[range], distances: Floats, gram_defects: Floats) -> Floats:
    """Bound ‖X − U‖ for each cluster, from its vectors' `distances` to the invariant subspace.

    U is an exact orthonormal basis of that subspace. The bound is infinite where the theorem does not apply.
    """
    if not clusters:
        return np.empty(0)
    starts = np.array([cluster.start for cluster in clusters])
    labels = np.repeat(np.arange(len(clusters)), [len(cluster) for cluster in clusters])
    row_sums = gram_defects[: len(labels), : len(labels)].sum(axis=1, where=labels[:, None] == labels)
    squares = round_up(np.add.reduceat(np.square(distances), starts))
    defects = round_up(np.maximum.reduceat(row_sums, starts) + squares)
    errors: Floats = np.where(defects < 1, round_up(np.sqrt(squares) + defects), np.inf)[labels]
    return errors


def _group_values(values: Enclosure, residual_norms: Floats) -> list[range]:
    """Any grouping is sound: `certify_pairs` checks that the intervals are disjoint."""
    steps = (values[:-1] - values[1:]).hi
    clusters: list[range] = []
    norms: list[float] = []
    for index, norm in enumerate(residual_norms.tolist()):
        start = index
        while clusters and steps[start - 1] <= _SEPARATION * (norms[-1] + norm):
            start, norm = clusters.pop().start, float(np.hypot(norms.pop(), norm))
        clusters.append(range(start, index + 1))
        norms.append(norm)
    return clusters


def certify_pairs(operator: SymmetricOperator, values: Enclosure, vectors: Enclosure) -> Certificate:
    """Enclose eigenvalues of `operator` near the descending `values`, whose `vectors` are rows.

    Raises
    ------
    UnprovedError
        If the vectors are far from orthonormal, or the intervals overlap.
    """
    values, vectors = values.midpoint, vectors.midpoint
    gram_defects = bound_gram_defects(vectors, operator.sliced)
    defect = round_up(gram_defects.sum(axis=1).max())
    if not defect < 0.5:
        raise UnprovedError(f"the proposed eigenvectors are not orthonormal: ‖XXᵀ − I‖ ≤ {defect:.3g}")
    residuals = operator.enclose_products(vectors) - vectors * values[:, None]
    computed_norms = bound_norm(residuals.magnitude, axis=1)
    longest = round_up(np.sqrt(1 + defect))
    residual_norms = round_up(computed_norms + operator.product_error * longest)

    clusters = _group_values(values, residual_norms)
    starts = np.array([cluster.start for cluster in clusters])
    sizes = np.array([len(cluster) for cluster in clusters])
    centers = ((values[starts] + values[starts + sizes - 1]) * 0.5).midpoint
    labels = np.repeat(np.arange(len(clusters)), sizes)
    half_widths = np.maximum.reduceat((values - centers[labels]).magnitude, starts)
    cluster_norms = np.sqrt(np.add.reduceat(np.square(computed_norms), starts))
    radii = (cluster_norms + half_widths * longest) / round_down(np.sqrt(1 - defect))
    intervals = Enclosure(centers.hi, centers.lo, round_up(radii + operator.product_error))
    if not (np.isfinite(intervals.radius).all() and ((intervals[:-1] - intervals[1:]).lower > 0).all()):
        raise UnprovedError("the intervals of the proposed eigenvalues are not disjoint")
    return Certificate(values, intervals[labels], clusters, residual_norms, gram_defects)
