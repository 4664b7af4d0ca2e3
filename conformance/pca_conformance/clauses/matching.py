"""Comparing axes and scores up to sign, and up to the basis of a repeated eigenspace."""

from __future__ import annotations

import numpy as np

from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.clauses.measurement import Measurement, compare
from pca_conformance.numerics import double_double as dd
from pca_conformance.numerics.accuracy import compute_norms


def _list_complete_clusters(context: EvaluationContext, count: int) -> list[range]:
    """The clusters of non-zero variances that end within the first `count` components."""
    return [
        cluster
        for cluster in context.reference.clusters
        if cluster.stop <= min(count, context.reference.rank)
    ]


def match_axes(context: EvaluationContext, others: np.ndarray, budget_factor: float = 1) -> Measurement:
    """The distance of each axis from the span of the `others` with the same variance."""
    clusters = _list_complete_clusters(context, len(others))
    labels = np.array([cluster.start for cluster in clusters for _ in cluster])
    axes, others = context.outputs.components[: len(labels)], others[: len(labels)]
    count = len(axes)
    weights = dd.matmul(axes, others.T).hi * (labels[:count, None] == labels)
    distances = compute_norms(axes - weights @ others)
    budget = budget_factor * context.budgets.axis(context.reference.gaps[:count])
    return compare(distances, 0.0, budget, 1.0, "distance of axis {0} from its eigenspace")


def match_scores(
    context: EvaluationContext, rows: np.ndarray, others: np.ndarray, budget_factor: float = 1
) -> Measurement:
    """The scores of `rows` against `others`, after the best change of sign or basis in each cluster."""
    scores, reference = context.outputs.scores[rows], context.reference
    clusters = _list_complete_clusters(context, min(scores.shape[1], others.shape[1]))
    count = clusters[-1].stop if clusters else 0
    scores, others = scores[:, :count], others[:, :count]
    aligned = others * np.where((scores * others).sum(axis=0) < 0, -1, 1)
    for cluster in clusters:
        if len(cluster) > 1 and np.isfinite(overlap := others[:, cluster].T @ scores[:, cluster]).all():
            aligned[:, cluster] = _align_by_rotation(others[:, cluster], overlap, scores[:, cluster])
    distances = compute_norms(reference.centred.hi[rows])[:, None]
    budget = budget_factor * context.budgets.golden_score(reference.gaps[:count], distances)
    budget = np.where(np.isnan(budget), np.inf, budget)
    location = "score {1} of sampled row {0}"
    return compare(
        scores,
        aligned,
        budget,
        np.sqrt(reference.largest_variance),
        location,
        unit=context.outputs.score_unit,
    )


def _align_by_rotation(block: np.ndarray, overlap: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Orthogonal Procrustes. The overlap squares the block's condition, so weak directions are left free."""
    left, singular_values, right = np.linalg.svd(overlap)
    rotated = block @ (left @ right)
    if singular_values[-1] > 1e-2 * singular_values[0]:
        return np.asarray(rotated)
    # With ill-conditioned rows, compare what no rotation changes instead: the rows' lengths.
    lengths = compute_norms(target)[:, None]
    return np.asarray(np.where(lengths > 0, target / lengths * compute_norms(block)[:, None], rotated))
