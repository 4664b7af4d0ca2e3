"""Upper bounds on the distances of a candidate's axes, or of its scores, from the proved subspaces."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pca_conformance.engine.large_tables.context import LargeContext
from pca_conformance.engine.large_tables.evaluation import NORMALIZATION_ERROR, bound_derivation_error
from pca_conformance.numerics.accuracy import compute_norms
from pca_reference.leading import Enclosure
from pca_reference.leading.enclosure import round_up
from pca_reference.leading.products import multiply_rows


def bound_proof_errors(
    context: LargeContext, clusters: Sequence[range], count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the proof's own error in each of the first `count` variances, and in each subspace."""
    reference = context.reference
    relative_error = NORMALIZATION_ERROR
    if "variances" not in context.capabilities.available:  # they are shares times the total
        relative_error += reference.total_error
    variance_errors = reference.variance_errors[:count] + relative_error * reference.variances[:count]
    variance_errors += bound_derivation_error(context) * reference.largest_variance
    return variance_errors, np.append(
        reference.proof.axis_bounds.bound_errors(clusters), np.full(count, np.inf)
    )


def list_unseparated(context: LargeContext, min_digits: float) -> list[int]:
    """List the indices of variances that the proof groups, but that may not agree to `min_digits`.

    Each may have an axis of its own, of which the distance from the group's subspace says nothing.
    """
    reference = context.reference
    errors, variances = reference.variance_errors, reference.variances
    groups = (cluster for cluster in reference.clusters if len(cluster) > 1)
    return [k for group in groups for k in group if 2 * errors[k] > 10.0**-min_digits * variances[k]]


def bound_direction_errors(context: LargeContext, clusters: Sequence[range]) -> np.ndarray | None:
    """Return None if the candidate has no axes, scores or loadings."""
    outputs, reference = context.outputs, context.reference
    bounds = reference.proof.axis_bounds
    if not clusters:
        return np.empty(0) if any(map(outputs.has, ("components", "scores", "loadings"))) else None
    if outputs.has("components"):
        return bounds.bound_distances(outputs.components, clusters)
    if outputs.has("scores"):
        return _bound_score_directions(context, clusters)
    if not outputs.has("loadings"):
        return None
    axes = outputs.loadings * reference.deviations
    distances = bounds.bound_distances(axes / compute_norms(axes)[:, None], clusters)
    return np.asarray(distances + 4 * reference.deviation_error + NORMALIZATION_ERROR)


def _bound_score_directions(context: LargeContext, clusters: Sequence[range]) -> np.ndarray:
    """Compare each score with the projection on a vector of its cluster. Any such vector gives a bound."""
    reference = context.reference
    labels = np.array([cluster.start for cluster in clusters for _ in cluster])
    products, axes = context.implied_axes[0][: len(labels)], reference.proof.axes[: len(labels)].midpoint
    count = len(products)
    weights = (products @ axes.hi.T) * (labels[:count, None] == labels) / reference.variances[: len(labels)]
    sizes, errors, _ = context.compare_scores(multiply_rows(Enclosure.from_floats(weights), axes.T))
    axis_errors = reference.proof.axis_bounds.bound_errors(clusters)[:count] * compute_norms(weights)
    errors = sizes + errors + axis_errors * np.sqrt(reference.largest_variance)
    variances = np.diag(context.outputs.score_covariance.hi)[:count] * (1 - 1 / reference.row_count)
    return np.asarray(round_up(errors / np.sqrt(variances)) + NORMALIZATION_ERROR)
