"""Clauses on loadings and on each variable's contribution.

They divide by σᵢ or √λₖ, so an entry is judged only where its budget leaves something to judge.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.clauses.measurement import UNINFORMATIVE, Measurement, compare, select_worst
from pca_conformance.clauses.registry import clause
from pca_vectors.budgets import THRESHOLD


def _compare_informative(actual: Any, expected: Any, budget: np.ndarray, location: str) -> Measurement:
    return compare(actual, expected, budget, 1.0, location, only=THRESHOLD * budget < 1)


@clause(
    "loadings",
    "ρ(yₖ, xᵢ) = √λₖ αᵢₖ / √σᵢᵢ",
    source="property 3",
    budget="δ/(σᵢ√λₖ), where λₖ > 50δ",
    requires="loadings",
    textbook=True,
    stage="loadings",
)
def check_loadings(context: EvaluationContext) -> Measurement:
    """A loading is the correlation of a score with a variable. Loadings given as α or α√λ are converted
    first. For a candidate without loadings they are derived from its axes and variances."""
    outputs, reference = context.outputs, context.reference
    actual, variances = (
        outputs.loadings[: outputs.resolved_count],
        context.expected_variances[: outputs.resolved_count, None],
    )
    budget = context.budgets.loading(reference.deviations, variances)
    if outputs.is_offered("components"):
        covariances = outputs.covariance_products.hi[: outputs.resolved_count]
    elif outputs.is_offered("scores"):
        covariances = context.compute_score_products(outputs.resolved_count)
        budget = budget + context.score_budgets[: outputs.resolved_count, None] / np.sqrt(variances)
    else:  # the loadings themselves imply the axes, with errors that Σ magnifies by λ₁/λₖ
        covariances = reference.apply_covariance(actual * reference.deviations / np.sqrt(variances)).hi
        budget = budget * reference.largest_variance / variances
    correlations = covariances / (reference.deviations * np.sqrt(variances))
    return _compare_informative(actual, correlations, budget, "loading of variable {1} on component {0}")


@clause(
    "contributions",
    "Σₖ ρ²(yₖ, xᵢ) = νᵢ, which is 1 over all components",
    source="(16.22), Definition 16.3",
    budget="δ/σᵢ²; over the first q, times 1 + λ_q/gap",
    requires="loadings",
    textbook=True,
    stage="loadings",
)
def check_contributions(context: EvaluationContext) -> Measurement:
    """Squared loadings add up to the share of each variable that the components explain. A candidate's own
    `contributions` are held to the same value. Components that are only rounding noise may be omitted."""
    outputs, reference = context.outputs, context.reference
    count, budget = outputs.resolved_count, context.budgets.contribution(reference.deviations)
    next_variance = reference.get_leading_variances(count + 1)[-1]
    if next_variance <= THRESHOLD * context.budgets.variance:
        expected, budget = np.ones(reference.column_count), budget + next_variance / reference.deviations**2
    elif 0 < count <= len(reference.axes):
        expected = reference.variances[:count] @ reference.axes[:count] ** 2 / reference.deviations**2
        budget = budget * (
            1 + reference.variances[count - 1] / (reference.variances[count - 1] - next_variance)
        )
    else:
        return UNINFORMATIVE
    summed = np.square(outputs.loadings).sum(axis=0)
    measurements = [_compare_informative(summed, expected, budget, "sum of squared loadings of variable {0}")]
    if outputs.is_offered("contributions"):
        reported = outputs.get_raw("contributions").ravel()
        measurements.append(_compare_informative(reported, expected, budget, "contribution to variable {0}"))
    return select_worst(*measurements)


@clause(
    "weighted-loadings",
    "Σᵢ σᵢᵢ ρ²(yₖ, xᵢ) = λₖ",
    source="property 4",
    budget="2δ",
    requires="loadings",
    textbook=True,
    stage="loadings",
)
def check_weighted_loadings(context: EvaluationContext) -> Measurement:
    """Squared loadings, weighted by the variables' variances, add up to the component's variance.
    A variable whose own variance is within the budget of zero counts as no more than that variance."""
    outputs, reference = context.outputs, context.reference
    squares = np.square(outputs.loadings[: outputs.resolved_count])
    is_negligible = reference.deviations**2 <= THRESHOLD * context.budgets.variance
    sums = (np.where(is_negligible, np.fmin(squares, 1), squares) * reference.deviations**2).sum(axis=1)
    budget = 2 * context.budgets.variance + np.square(reference.deviations[is_negligible]).sum()
    location = "weighted sum for component {0}"
    return compare(
        sums,
        context.expected_variances[: outputs.resolved_count],
        budget,
        reference.largest_variance,
        location,
        unit=outputs.variance_unit,
    )
