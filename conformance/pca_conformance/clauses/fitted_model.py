"""Clauses on whatever else a fitted model offers."""

from __future__ import annotations

import math

import numpy as np

from pca_conformance.clauses.context import EvaluationContext, get_range
from pca_conformance.clauses.measurement import (
    UNINFORMATIVE,
    Measurement,
    compare,
    select_worst,
)
from pca_conformance.clauses.registry import clause
from pca_conformance.clauses.scores import SCORE_BUDGET, compare_root_mean_square
from pca_conformance.model.case import Case
from pca_conformance.model.outputs import MAX_MATRIX_ORDER
from pca_conformance.numerics import double_double as dd
from pca_conformance.numerics.accuracy import compute_norms
from pca_vectors.budgets import THRESHOLD

_PPCA = "Tipping and Bishop's probabilistic PCA"


def _has_unit_multiplicities(case: Case) -> bool:
    return case.sample.repeats is None


def _has_model_matrices(case: Case) -> bool:
    return not case.sample.standardize and case.sample.shape[1] <= MAX_MATRIX_ORDER


def compare_new_scores(context: EvaluationContext, name: str, location: str) -> Measurement:
    outputs, reference = context.outputs, context.reference
    actual = outputs.get_scores(name)
    centred = reference.centre_rows(context.case.sample.new_rows[: len(actual)])
    distances, scale = compute_norms(centred.hi)[:, None], np.sqrt(reference.largest_variance)
    budgets = context.new_row_budgets
    budget = budgets.scores(context.axis_offsets[: outputs.scores.shape[1]]) + budgets.g * distances
    if outputs.is_offered("components"):
        expected = dd.matmul(centred, outputs.components[: actual.shape[1]].T)
        return compare(actual, expected, budget, scale, location, unit=outputs.score_unit)
    if context.capabilities.declaration.scores == "uncentred":  # their mean cannot be known without the axes
        return UNINFORMATIVE
    # The fitted scores imply the axes, α = Xᵀy / (n − 1)λ, but dividing by λ magnifies their errors.
    count = outputs.resolved_count
    variances = context.expected_variances[:count]
    axes = context.compute_score_products(count).T / variances
    axis_budgets = (context.budgets.variance + scale * context.score_budgets[:count]) / variances
    budget = budget[:, :count] + axis_budgets * distances
    return compare(
        actual[:, :count],
        dd.matmul(centred, axes),
        budget,
        scale,
        location,
        unit=outputs.score_unit,
    )


@clause(
    "transform",
    "y = Aᵀ(x − μ) for new rows x",
    source="16.1.2",
    budget="e + g‖x − μ‖",
    requires="new_scores",
    stage="transform",
    textbook=True,
)
def check_transform(context: EvaluationContext) -> Measurement:
    """New rows use the mean, scale and axes of the fit. A row gets the same scores alone as in a batch.
    For a candidate without axes they are taken from its fitted scores, α = Xᵀy / (n − 1)λ. That turns a
    residual δ and a score error e into an error of (δ + e√λ₁)/λₖ in the axis, so the budget grows by that
    times ‖x − μ‖."""
    return select_worst(
        compare_new_scores(context, "new_scores", "score {1} of new row {0}"),
        compare_new_scores(context, "single_scores", "score {1} of a row given alone"),
    )


@clause(
    "fit-transform",
    "fit_transform(X) = transform(X)",
    source="scikit-learn's estimator interface",
    budget=f"2e, where {SCORE_BUDGET}",
    requires="fit_scores",
    when=lambda case: case.request.fit_transform,
    stage="transform",
)
def check_fit_transform(context: EvaluationContext) -> Measurement:
    """Both calls on one model give the same scores, sign included."""
    errors = context.outputs.get_scores("fit_scores") - context.outputs.get_scores("scores")
    return compare_root_mean_square(
        context, errors, "root mean square difference in score {0}", budget_factor=2
    )


@clause(
    "inverse",
    "x̂ = μ + Ay",
    source="16.1.2",
    budget="h(|μᵢ| + σᵢ) + g‖y‖",
    requires="restored components",
    stage="transform",
    textbook=True,
)
def check_inverse(context: EvaluationContext) -> Measurement:
    """`inverse_transform` undoes whitening, projection, scaling and centring. With `transform`, this makes
    the round trip exact for rows in the span of the axes."""
    outputs, reference = context.outputs, context.reference
    scores = outputs.get_scores("new_scores")
    if scores.shape[1] < outputs.component_count or not outputs.component_count:
        return UNINFORMATIVE
    actual = reference.centre_rows(outputs.get_raw("restored"))
    budgets = context.new_row_budgets
    budget = budgets.mean(reference.mean, reference.deviations) + budgets.g * compute_norms(scores)[:, None]
    budget = budget + float(get_range(context.format).smallest_subnormal) / reference.unit
    expected = dd.matmul(scores, outputs.components)
    location = "column {1} of restored row {0}, less the mean"
    return compare(
        actual, expected, budget, np.sqrt(reference.largest_variance), location, unit=reference.unit
    )


@clause(
    "singular-values",
    "sₖ² = (n − 1)λₖ",
    source="Algorithm 16.1",
    budget="δ",
    requires="singular_values",
    when=_has_unit_multiplicities,
)
def check_singular_values(context: EvaluationContext) -> Measurement:
    """They are those of the centred data, whatever the divisor of the variances."""
    outputs = context.outputs
    unit = outputs.score_unit * outputs.score_unit * (context.reference.row_count - 1)
    actual = outputs.get_squared("singular_values")
    return compare(
        actual,
        context.expected_variances,
        context.budgets.variance,
        context.reference.largest_variance,
        "square of singular value {0}",
        unit=unit,
    )


@clause(
    "noise-variance",
    "s² = the mean of the discarded λ",
    source=_PPCA,
    budget="δ + (δ with T for λ₁)/(m − k)",
    requires="noise_variance",
)
def check_noise_variance(context: EvaluationContext) -> Measurement:
    """It is 0 if none is discarded. For wide data the mean may be over m − k or over n − k values."""
    outputs, reference = context.outputs, context.reference
    actual = outputs.get_second_moment("noise_variance").item()
    discarded_sum = math.fsum(reference.variances[outputs.component_count :])
    counts = [
        max(total - outputs.component_count, 1)
        for total in (reference.column_count, context.case.sample.max_component_count)
    ]
    count = min(counts, key=lambda count: abs(actual - discarded_sum / count))
    budget = context.budgets.variance + context.budgets.trace / count
    return compare(
        actual,
        discarded_sum / count,
        budget,
        reference.largest_variance,
        "noise variance",
        unit=outputs.variance_unit,
    )


def list_model_covariances(context: EvaluationContext) -> list[np.ndarray]:
    """What the covariance of this model may mean."""
    outputs, reference = context.outputs, context.reference
    axes = outputs.components
    if outputs.is_offered("noise_variance"):
        noises = [outputs.get_second_moment("noise_variance").item()]
    else:
        noises = [
            0.0,
            math.fsum(reference.variances[outputs.component_count :])
            / max(reference.column_count - outputs.component_count, 1),
        ]
    models = [
        dd.matmul(axes.T * (outputs.variances - noise), axes).hi + noise * np.eye(reference.column_count)
        for noise in noises
    ]
    return models if len(models) == 1 else [*models, reference.covariance.hi]


@clause(
    "covariance",
    "C = A(Λ − s²I)Aᵀ + s²I",
    source=_PPCA,
    budget="δ + gλ₁",
    requires="covariance components",
    when=_has_model_matrices,
    stage="model",
)
def check_covariance(context: EvaluationContext) -> Measurement:
    """The model's covariance, which is Σ when all components are kept. Whitening does not change it.
    A candidate without a noise variance may also give AΛAᵀ or Σ."""
    outputs, largest_variance = context.outputs, context.reference.largest_variance
    actual = outputs.get_second_moment("covariance")
    expected = min(list_model_covariances(context), key=lambda model: np.abs(actual - model).max())
    budget = context.budgets.variance + context.budgets.g * largest_variance
    return compare(actual, expected, budget, largest_variance, "entry ({0}, {1})", unit=outputs.variance_unit)


@clause(
    "precision",
    "P = C⁻¹",
    source=_PPCA,
    budget="(δ + gλ₁)/λₘᵢₙ(C)²",
    requires="precision components",
    when=_has_model_matrices,
    stage="model",
)
def check_precision(context: EvaluationContext) -> Measurement:
    """The inverse of the model's covariance. It is not asked for where that is singular within the budget."""
    outputs, reference = context.outputs, context.reference
    perturbation = context.budgets.variance + context.budgets.g * reference.largest_variance
    models = [model for model in list_model_covariances(context) if np.isfinite(model).all()]
    spectra = [(np.linalg.eigvalsh(model)[0], model) for model in models]
    regular = [(least, model) for least, model in spectra if least > THRESHOLD * perturbation]
    if not regular or context.is_extreme:
        return UNINFORMATIVE
    actual, identity = outputs.get_second_moment("precision", power=-1), np.eye(reference.column_count)
    measurements = []
    for least, model in regular:
        expected = np.linalg.inv(model)
        expected += expected @ dd.compute_difference(identity, dd.matmul(model, expected))
        unit = 1 / outputs.variance_unit
        measurements.append(
            compare(actual, expected, perturbation / least**2, 1 / least, "entry ({0}, {1})", unit=unit)
        )
    return min(measurements, key=lambda measurement: measurement.ratio or 0)
