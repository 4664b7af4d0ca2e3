"""The correct digits of each requested component, for an audit."""

from __future__ import annotations

import contextlib
from itertools import pairwise
from typing import Any

import numpy as np

from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.engine.large_tables.components import (
    bound_direction_errors,
    bound_proof_errors,
    list_unseparated,
)
from pca_conformance.engine.large_tables.context import LargeContext
from pca_conformance.model.errors import NotEvaluableError
from pca_conformance.numerics.accuracy import compute_norms, count_correct_digits
from pca_conformance.reports.audit import ComponentAccuracy


def measure_components(context: EvaluationContext, count: int, min_digits: float) -> list[ComponentAccuracy]:
    """Variances that agree to `min_digits` form a cluster, which is judged by its common subspace.

    On a large table, the proof's own error is added to each error, so the digits are lower bounds.
    """
    reference, budgets, unit = context.reference, context.budgets, context.outputs.variance_unit
    spectrum = reference.get_leading_variances(reference.column_count + 1)
    stop = min(reference.rank, len(reference.axes)) if isinstance(context, LargeContext) else reference.rank
    starts = [k for k in range(1, stop) if spectrum[k] < spectrum[k - 1] * (1 - 10.0**-min_digits)]
    clusters = [range(*ends) for ends in pairwise([0, *starts, stop]) if ends[0] < min(count, ends[1])]
    axes = reference.get_axes(clusters[-1].stop if clusters else 0)
    # A variance is zero to the input's own precision if rounding each entry once could remove it.
    sizes = np.abs(reference.mean) + reference.deviations
    floors = (budgets.epsilon * np.abs(axes) @ sizes) ** 2
    if reference.matrix:
        floors = budgets.epsilon * (np.abs(axes) @ sizes) ** 2
    floors = np.append(floors, np.zeros(count))
    actual_variances = _read_variances(context, count)
    if isinstance(context, LargeContext):
        distances = bound_direction_errors(context, clusters)
        variance_bounds, axis_bounds = bound_proof_errors(context, clusters, count)
        undetermined = context.reference.list_undetermined(count)
        unseparated = list_unseparated(context, min_digits)
    else:
        distances = _measure_distances(context, axes, clusters)
        variance_bounds = axis_bounds = np.zeros(count)
        undetermined, unseparated = [], []
    gaps = {k: _get_gap(spectrum, cluster) for cluster in clusters for k in cluster}
    components = []
    for k in range(count):
        is_zero = bool(k >= reference.rank or spectrum[k] <= floors[k]) and k not in undetermined
        scale = (reference.largest_variance if is_zero else spectrum[k] or variance_bounds[k]) or 1
        component = ComponentAccuracy(k + 1, None, float(spectrum[k] * unit), is_zero)
        component.proof_digits = count_correct_digits(variance_bounds[k], scale)
        if actual_variances is not None:
            component.variance = float(actual_variances[k] * unit)
            error = abs(actual_variances[k] - spectrum[k]) + variance_bounds[k]
            component.variance_digits = count_correct_digits(error, scale - variance_bounds[k])
            component.variance_allowed = count_correct_digits(budgets.variance, scale)
        if not is_zero and distances is not None:
            component.axis_digits = count_correct_digits(distances[k] if k < len(distances) else np.inf, 1)
            component.axis_allowed = count_correct_digits(budgets.axis(gaps[k]), 1) if k in gaps else 0.0
            component.proof_digits = min(component.proof_digits, count_correct_digits(axis_bounds[k], 1))
            if k in unseparated:
                component.axis_digits = component.proof_digits = 0.0
        components.append(component)
    return components


def _get_gap(spectrum: np.ndarray, cluster: range) -> Any:
    above = spectrum[cluster.start - 1] - spectrum[cluster.start] if cluster.start else np.inf
    below = (
        spectrum[cluster.stop - 1] - spectrum[cluster.stop] if cluster.stop < len(spectrum) - 1 else np.inf
    )
    return min(above, below)


def _measure_distances(
    context: EvaluationContext, axes: np.ndarray, clusters: list[range]
) -> np.ndarray | None:
    actual, spaces = _read_directions(context, axes)
    if actual is None:
        return None
    return np.array(
        [
            np.linalg.norm(actual[k] - spaces[cluster] @ actual[k] @ spaces[cluster])
            for cluster in clusters
            for k in cluster
            if k < len(actual)
        ]
    )


def _read_variances(context: EvaluationContext, count: int) -> np.ndarray | None:
    """A component that was omitted counts as one of zero variance."""
    outputs, total = context.outputs, context.reference.total_variance
    with contextlib.suppress(NotEvaluableError):
        if "variances" in context.capabilities.available:
            values = outputs.variances
        elif outputs.has("ratios"):
            values = outputs.get_raw("ratios") * total
        else:
            values = np.diff(outputs.get_raw("cumulative_ratios"), prepend=0) * total
        return np.append(values, np.zeros(count))[:count]
    return None


def _read_directions(context: EvaluationContext, axes: np.ndarray) -> tuple[np.ndarray | None, np.ndarray]:
    """Return the candidate's axes and the proved ones or, if it has none, scores or loadings as unit rows."""
    outputs, reference = context.outputs, context.reference
    if outputs.has("components"):
        return outputs.components, axes
    if outputs.has("scores"):
        actual, expected = outputs.scores.T, axes @ reference.centred.hi.T
    elif outputs.has("loadings"):
        actual, expected = outputs.loadings * reference.deviations, axes
    else:
        return None, axes
    return actual / compute_norms(actual)[:, None], expected / compute_norms(expected)[:, None]
