"""Clauses on the scores of the rows that were fitted."""

from __future__ import annotations

import math

import numpy as np

from pca_conformance.clauses.context import EvaluationContext, get_range
from pca_conformance.clauses.matching import match_scores
from pca_conformance.clauses.measurement import UNINFORMATIVE, Measurement, compare
from pca_conformance.clauses.registry import clause
from pca_conformance.numerics import double_double as dd
from pca_conformance.numerics.accuracy import compute_norms
from pca_vectors.budgets import THRESHOLD

SCORE_BUDGET = "e = f√λ₁ + gM"
SINGLE_ROW_LOCATION = "largest error in one row"


def compare_root_mean_square(
    context: EvaluationContext, errors: np.ndarray, location: str, budget_factor: float = 1
) -> Measurement:
    count = errors.shape[1]
    size = compute_norms(errors, axis=0) / math.sqrt(len(errors))
    budget = budget_factor * context.score_budgets[:count]
    return compare(
        size,
        0.0,
        budget,
        np.sqrt(context.reference.largest_variance),
        location,
        unit=context.outputs.score_unit,
    )


@clause(
    "mean", "μ̂ᵢ = μᵢ", source="16.2.1", budget="h(|μᵢ| + σᵢ)", requires="mean", textbook=True, stage="fit"
)
def check_mean(context: EvaluationContext) -> Measurement:
    """The mean of each column, in the input's units."""
    reference = context.reference
    size = np.abs(reference.raw_mean) + reference.raw_deviations
    budget = context.budgets.mean(reference.raw_mean, reference.raw_deviations)
    actual = context.outputs.get_raw("mean").ravel()
    # A column far below the working precision's range may round to zero.
    floor = float(get_range(context.format).smallest_subnormal)
    return compare(actual, reference.raw_mean, budget + floor, size, "mean of column {0}")


@clause(
    "scores",
    "y = Aᵀ(x − μ)",
    source="16.1.2",
    budget=SCORE_BUDGET,
    requires="scores components",
    textbook=True,
    stage="scores",
)
def check_scores(context: EvaluationContext) -> Measurement:
    """The scores are the centred rows, projected on the candidate's own axes, sign included. The budget is
    for the root mean square. That of a single row is √n·f√λ₁ + gM."""
    actual = context.outputs.scores
    hi, lo = context.projections
    errors = dd.compute_difference(actual, dd.Pair(hi[:, : actual.shape[1]], lo[:, : actual.shape[1]]))
    return compare_projection_errors(context, errors, np.abs(errors).max(axis=0, initial=0))


def compare_projection_errors(
    context: EvaluationContext, errors: np.ndarray, largest_errors: np.ndarray
) -> Measurement:
    """Compare the root mean square of each column of `errors` and, unless that fails, its largest error."""
    overall = compare_root_mean_square(context, errors, "root mean square error of score {0}")
    row_count = max(len(errors), context.reference.row_count)
    budget = context.score_budgets + (math.sqrt(row_count) - 1) * context.budgets.scores(0.0)
    if overall.failed or not (largest_errors > THRESHOLD * budget).any():
        return overall
    scale = np.sqrt(context.reference.largest_variance)
    location = SINGLE_ROW_LOCATION + " of score {0}"
    return compare(largest_errors, 0.0, budget, scale, location, unit=context.outputs.score_unit)


@clause(
    "golden-scores",
    "ŷₖ = ±yₖ",
    source="Algorithm 16.1",
    budget="f√λ₁ + g‖μ‖ + (g + δ/gap)‖x − μ‖",
    requires="scores",
    textbook=True,
    stage="scores",
)
def check_golden_scores(context: EvaluationContext) -> Measurement:
    """The scores of up to 20 rows against the golden ones, on which the eigenvalue and SVD routes agree.
    Where eigenvalues repeat, the scores may be rotated within their subspace."""
    reference = context.reference
    return (
        match_scores(context, reference.score_rows, reference.scores)
        if len(reference.score_rows)
        else UNINFORMATIVE
    )


@clause(
    "score-eigenpairs",
    "XXᵀyₖ / (n − 1) = λₖyₖ, with X centred",
    source="Algorithm 16.1",
    budget="δ√λ₁ + λ₁e",
    requires="scores",
    excludes="components",
    textbook=True,
    stage="fit",
)
def check_score_eigenpairs(context: EvaluationContext) -> Measurement:
    """For a candidate without axes, this residual does the work of `eigenpairs`: it needs no gap."""
    actual, reference = context.outputs.scores, context.reference
    weights = dd.divide(dd.matmul(reference.centred.T, actual), reference.divisor)
    scaled_scores = dd.multiply(actual, context.expected_variances[: actual.shape[1]])
    residuals = compute_norms(
        dd.compute_difference(dd.matmul(reference.centred, weights), scaled_scores),
        axis=0,
    )
    return compare_score_residuals(context, residuals / math.sqrt(reference.divisor + 1))


def compare_score_residuals(context: EvaluationContext, residuals: np.ndarray) -> Measurement:
    reference = context.reference
    budget = (
        context.budgets.variance * np.sqrt(reference.largest_variance)
        + reference.largest_variance * context.score_budgets
    )
    return compare(
        residuals,
        0.0,
        budget,
        reference.largest_variance**1.5,
        "residual of score {0}",
    )


@clause(
    "centred-scores",
    "the mean of y is 0",
    source="property 1",
    budget=SCORE_BUDGET,
    requires="scores",
    textbook=True,
    stage="scores",
)
def check_centred_scores(context: EvaluationContext) -> Measurement:
    """A candidate whose scores are not centred can declare so."""
    outputs, scale = context.outputs, np.sqrt(context.reference.largest_variance)
    return compare(
        outputs.score_means, 0.0, context.score_budgets, scale, "mean of score {0}", unit=outputs.score_unit
    )


def get_covariance_budget(context: EvaluationContext) -> np.ndarray:
    errors = context.score_budgets
    cross_terms = np.outer(errors, np.sqrt(context.expected_variances[: len(errors)]) + errors / 2)
    return np.asarray(context.budgets.variance + cross_terms + cross_terms.T)


@clause(
    "uncorrelated-scores",
    "cov(y) = Λ",
    source="property 1",
    budget="entry (j, k): δ + eⱼ√λₖ + eₖ√λⱼ + eⱼeₖ",
    requires="scores",
    textbook=True,
    stage="scores",
)
def check_uncorrelated_scores(context: EvaluationContext) -> Measurement:
    """The scores are uncorrelated, and their variances are the golden ones."""
    outputs = context.outputs
    expected = np.diag(context.expected_variances[: outputs.scores.shape[1]])
    location = "covariance of scores {0} and {1}"
    return compare(
        outputs.score_covariance,
        expected,
        get_covariance_budget(context),
        context.reference.largest_variance,
        location,
        unit=outputs.variance_unit,
    )


@clause(
    "least-error",
    "‖X − YAᵀ‖² / (n − 1) = λₖ₊₁ + … + λₘ",
    source="Theorem 16.2; Eckart and Young",
    budget="δ with T for λ₁, plus kδ + Σeₖ²",
    requires="scores components",
    when=lambda case: not case.is_complete,
    textbook=True,
    stage="scores",
)
def check_least_error(context: EvaluationContext) -> Measurement:
    """Scores and axes rebuild the centred data as well as any k components can."""
    outputs, reference = context.outputs, context.reference
    count = outputs.scores.shape[1]
    # Rounding these products changes a sum of squares by far less than the budget.
    residuals = reference.centred.hi - outputs.scores @ outputs.components[:count]
    error = np.square(residuals.ravel()).sum() / reference.divisor
    budget = context.budgets.trace + count * context.budgets.variance + np.square(context.score_budgets).sum()
    least = math.fsum(reference.variances[count:])
    return compare(
        error,
        least,
        budget,
        reference.total_variance,
        "variance left unexplained",
        unit=outputs.variance_unit,
    )


@clause(
    "reconstruction",
    "‖X − X̂‖² / (n − 1) = λₖ₊₁ + … + λₘ",
    source="Theorem 16.2; Eckart and Young",
    budget="δ with T for λ₁, plus kδ + e² + 2e√(λₖ₊₁ + … + λₘ), with ‖μ‖ for M",
    requires="reconstruction",
    textbook=True,
    cause="wrong-output",
)
def check_reconstruction(context: EvaluationContext) -> Measurement:
    """The rows that are rebuilt from k components, with the mean added, are as near to the data as any k
    components allow. After standardising, they may be in either the input's units or standardised ones."""
    outputs, reference, budgets = context.outputs, context.reference, context.budgets
    rebuilt, count = outputs.get_raw("reconstruction"), outputs.component_count
    unit = reference.raw_deviations if reference.standardized else reference.unit
    residuals = [(context.case.sample.data - rebuilt) / unit]
    if (repeats := context.case.sample.repeats) is not None:
        residuals, rebuilt = [np.repeat(residuals[0], repeats, axis=0)], np.repeat(rebuilt, repeats, axis=0)
    if reference.standardized:
        residuals.append(dd.compute_difference(reference.centred, rebuilt / outputs.score_unit))
    errors = [np.square(residual).sum() / (reference.row_count - 1) for residual in residuals]
    least, rounding = math.fsum(reference.variances[count:]), budgets.scores(reference.offset)
    return compare(
        min(errors, key=lambda error: abs(error - least)),
        least,
        budgets.trace + count * budgets.variance + rounding * (rounding + 2 * math.sqrt(least)),
        reference.total_variance,
        "variance of the reconstruction's error",
        unit=outputs.variance_unit,
    )
