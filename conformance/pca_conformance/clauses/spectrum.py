"""Clauses on the variances and the axes."""

from __future__ import annotations

import math

import numpy as np

from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.clauses.matching import match_axes
from pca_conformance.clauses.measurement import (
    UNINFORMATIVE,
    Measurement,
    compare,
    report_violation,
    select_worst,
)
from pca_conformance.clauses.registry import clause, is_complete
from pca_conformance.model.errors import ErrorCode, NotEvaluableError
from pca_conformance.numerics import double_double as dd
from pca_conformance.numerics.accuracy import compute_norms
from pca_vectors.budgets import MAX_WORST_CASE_COLUMNS

_MAX_DECOMPOSITION_COLUMNS = 1000


@clause("answers", "valid input gets real outputs of the right shapes", source="this suite", textbook=True)
def check_answers(context: EvaluationContext) -> Measurement:
    """The fit ends in time, with no error or crash, and returns k components. It may leave out components
    whose variance is zero within the budget, or return all m when asked for min(n, m). If this clause
    fails, no other is judged on the case."""
    error = context.outputs.shape_error
    if error and error.code is ErrorCode.HARNESS_ERROR:
        raise NotEvaluableError(error)
    return report_violation(error.message, error.code) if error else report_violation(None)


@clause(
    "variances",
    "λ̂ₖ = λₖ",
    source="Theorem 16.1",
    budget="δ",
    requires="variances",
    textbook=True,
    stage="fit",
)
def check_variances(context: EvaluationContext) -> Measurement:
    """Each variance is the golden eigenvalue of the same rank, and so is the square of each deviation."""
    outputs, budget, largest_variance = (
        context.outputs,
        context.budgets.variance,
        context.reference.largest_variance,
    )
    reported = {"variance {0}": outputs.variances}
    if outputs.is_offered("variances") and outputs.is_offered("deviations"):
        reported["square of deviation {0}"] = outputs.get_squared("deviations")
    return select_worst(
        *(
            compare(
                actual,
                context.expected_variances,
                budget,
                largest_variance,
                location,
                unit=outputs.variance_unit,
            )
            for location, actual in reported.items()
        )
    )


@clause(
    "order",
    "λ̂₁ ≥ λ̂₂ ≥ … ≥ 0",
    source="Theorem 16.1",
    budget="δ",
    requires="variances",
    textbook=True,
    stage="fit",
)
def check_order(context: EvaluationContext) -> Measurement:
    """No variance exceeds the one before it, or falls below zero, by more than rounding error."""
    values = context.outputs.variances
    ceilings = np.concatenate([values[:1], values[:-1]])
    nearest = np.maximum(np.minimum(values, ceilings), 0)
    location = "variance {0}, against its nearest allowed value"
    return compare(
        values,
        nearest,
        context.budgets.variance,
        context.reference.largest_variance,
        location,
        unit=context.outputs.variance_unit,
    )


@clause(
    "orthonormal",
    "AᵀA = I",
    source="Corollary 16.1",
    budget="10g",
    requires="components",
    textbook=True,
    stage="fit",
)
def check_orthonormal(context: EvaluationContext) -> Measurement:
    """The axes have unit length and are orthogonal, those of zero variance too."""
    axes = context.outputs.components
    gram = dd.compute_gram(axes.T)
    return compare(gram, np.eye(len(axes)), context.budgets.orthonormal, 1.0, "axis {0} · axis {1}")


@clause(
    "eigenpairs",
    "Σαₖ = λₖαₖ",
    source="Theorem 16.1",
    budget="entry i: g(λ₁ + (h‖μ‖)²) + u(|μᵢ|S + σᵢM) + h²|μᵢ|M; δ for the norm",
    requires="components",
    textbook=True,
    stage="fit",
)
def check_eigenpairs(context: EvaluationContext) -> Measurement:
    """The residual of each axis with its own variance. It needs no gap, so it judges near-ties too, and
    each column has its own budget, so a timestamp does not hide its neighbours. The norm is judged for
    standardised data, and beside the entries above 32 columns."""
    outputs, reference = context.outputs, context.reference
    scaled_axes = dd.multiply(outputs.components, outputs.variances[:, None])
    by_norm = UNINFORMATIVE
    if reference.standardized or reference.column_count > MAX_WORST_CASE_COLUMNS:
        by_norm = compare(
            compute_norms(dd.compute_difference(outputs.covariance_products, scaled_axes)),
            0.0,
            context.budgets.variance,
            reference.largest_variance,
            "‖Rα − λα‖ for axis {0}" if reference.standardized else "‖Σα − λα‖ for axis {0}",
            unit=outputs.variance_unit,
        )
    if reference.standardized:
        return by_norm
    spreads = np.abs(outputs.components) @ reference.deviations
    budget = context.budgets.residual(
        reference.mean, reference.deviations, context.axis_offsets[:, None], spreads[:, None]
    )
    location = "entry {1} of λα against Σα, for axis {0}"
    by_entry = compare(
        scaled_axes,
        outputs.covariance_products,
        budget,
        reference.largest_variance,
        location,
        unit=outputs.variance_unit,
    )
    return select_worst(by_entry, by_norm)


@clause(
    "axes",
    "α̂ₖ lies in the eigenspace of λₖ",
    source="Theorem 16.1",
    budget="g + δ/gap",
    requires="components",
    textbook=True,
    stage="fit",
)
def check_axes(context: EvaluationContext) -> Measurement:
    """Each axis against the golden ones. Sign is free, and so is the basis where eigenvalues repeat."""
    return match_axes(context, context.reference.axes)


@clause(
    "decomposition",
    "Σ = AΛAᵀ",
    source="(16.13), (16.14)",
    budget="δ + gλ₁",
    requires="components",
    when=lambda case: case.is_complete and case.sample.shape[1] <= _MAX_DECOMPOSITION_COLUMNS,
    textbook=True,
    stage="fit",
)
def check_decomposition(context: EvaluationContext) -> Measurement:
    """With all components, axes and variances rebuild the covariance or correlation matrix."""
    outputs, reference = context.outputs, context.reference
    reconstructed = dd.matmul(dd.multiply(outputs.components.T, outputs.variances), outputs.components)
    omitted_variance = reference.get_leading_variances(outputs.component_count + 1)[-1]
    budget = context.budgets.variance + context.budgets.g * reference.largest_variance + omitted_variance
    return compare(
        reconstructed,
        reference.covariance,
        budget,
        reference.largest_variance,
        "entry ({0}, {1})",
        unit=outputs.variance_unit,
    )


def _compare_sum(context: EvaluationContext, values: np.ndarray, total: float, location: str) -> Measurement:
    """Null components may be omitted."""
    expected_sum = total - math.fsum(context.reference.variances[len(values) :])
    actual = math.fsum(values) if np.isfinite(values).all() else np.nan
    return compare(
        actual,
        expected_sum,
        context.budgets.trace,
        context.reference.total_variance,
        location,
        unit=context.outputs.variance_unit,
    )


@clause(
    "trace",
    "tr Σ_y = tr Σ",
    source="property 2, (16.19)",
    budget="δ, with T for λ₁",
    requires="variances",
    when=is_complete,
    textbook=True,
    stage="fit",
)
def check_trace(context: EvaluationContext) -> Measurement:
    """The variances add up to the total variance of the variables."""
    return _compare_sum(
        context, context.outputs.variances, context.reference.total_variance, "sum of the variances"
    )


@clause(
    "correlation-trace",
    "Σλₖ = tr R = m",
    source="16.1.5, (16.49)",
    budget="δ, with T for λ₁",
    requires="variances",
    when=lambda case: case.is_complete and case.sample.is_correlation,
    textbook=True,
    stage="fit",
)
def check_correlation_trace(context: EvaluationContext) -> Measurement:
    """Each standardised variable has variance 1. A scaler with a divisor of its own is a convention, and
    is allowed for first. It is derived where the suite does the standardising."""
    columns = context.reference.column_count / context.reference.unit**2
    return _compare_sum(context, context.outputs.variances, columns, "sum of the variances")


@clause(
    "best-subspace",
    "tr BᵀΣB = λ₁ + … + λ_q for the first q axes B",
    source="Theorems 16.2 and 16.3",
    budget="qδ",
    requires="components",
    textbook=True,
    stage="fit",
)
def check_best_subspace(context: EvaluationContext) -> Measurement:
    """For each q, the first q axes hold the most variance that any q can. With all m axes, the last q
    also hold the least."""
    excess = context.outputs.rayleigh_quotients - context.expected_variances
    budget = context.budgets.variance * np.arange(1, len(excess) + 1)
    ends = {"first": 1, "last": -1} if len(excess) == context.reference.column_count else {"first": 1}
    measurements = []
    for end, step in ends.items():
        best = np.cumsum(context.expected_variances[::step])
        captured = dd.subtract(best, -np.cumsum(excess[::step]))
        location = f"variance held by the {end} {{0}} axes"
        measurements.append(
            compare(
                captured,
                best,
                budget,
                context.reference.total_variance,
                location,
                unit=context.outputs.variance_unit,
            )
        )
    return select_worst(*measurements)


@clause(
    "shares",
    "ηₖ = λₖ / Σλ",
    source="Definition 16.2",
    budget="δ/T; kδ/T for a cumulative share",
    requires="ratios",
    textbook=True,
)
def check_shares(context: EvaluationContext) -> Measurement:
    """A share is taken of all the variance, also when fewer components are kept."""
    outputs, reference = context.outputs, context.reference
    if not reference.total_variance:
        return UNINFORMATIVE
    expected, budget, scale = (
        context.expected_variances / reference.total_variance,
        context.budgets.share,
        reference.largest_variance / reference.total_variance,
    )
    measurements = []
    if outputs.is_offered("ratios"):
        measurements.append(compare(outputs.get_raw("ratios"), expected, budget, scale, "share {0}"))
    if outputs.is_offered("cumulative_ratios"):
        budgets = budget * np.arange(1, outputs.component_count + 1)
        actual = outputs.get_raw("cumulative_ratios")
        measurements.append(compare(actual, np.cumsum(expected), budgets, scale, "cumulative share {0}"))
    return select_worst(*measurements)
