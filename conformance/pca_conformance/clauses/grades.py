"""Accuracy beyond conformance. A missed grade is a failure only if the candidate requires that grade."""

from __future__ import annotations

import numpy as np

from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.clauses.measurement import UNINFORMATIVE, Measurement, compare
from pca_conformance.clauses.registry import clause
from pca_conformance.model.case import Case

_MAX_RELATIVE_COLUMNS = 100


def _is_plain(case: Case) -> bool:
    return not (case.sample.matrix or case.options or case.equivalent or case.sample.standardize)


@clause(
    "grade-svd",
    "√λ̂ₖ = √λₖ",
    source="LAPACK Users' Guide, error bounds for the SVD",
    budget="g√λ₁ + h‖μ‖",
    requires="variances",
    when=lambda case: _is_plain(case) and case.is_complete,
    stage="grade",
)
def check_grade_svd(context: EvaluationContext) -> Measurement:
    """Small variances keep the digits that an SVD of the data gives, and that forming Σ loses."""
    if context.is_extreme:
        return UNINFORMATIVE
    variances, scale = context.outputs.variances, np.sqrt(context.reference.largest_variance)
    actual, unit = np.sign(variances) * np.sqrt(np.abs(variances)), np.sqrt(context.outputs.variance_unit)
    return compare(
        actual,
        np.sqrt(context.expected_variances),
        context.budgets.deviation,
        scale,
        "√variance {0}",
        unit=unit,
    )


@clause(
    "grade-relative",
    "λ̂ₖ / λₖ = 1",
    source="Demmel and Veselić, Jacobi's method is more accurate than QR",
    budget="gλₖ/λₘᵢₙ(R)",
    requires="variances",
    when=lambda case: _is_plain(case) and case.is_complete and case.sample.shape[1] <= _MAX_RELATIVE_COLUMNS,
    stage="grade",
)
def check_grade_relative(context: EvaluationContext) -> Measurement:
    """Every variance keeps its own leading digits when columns differ only in their units. It is measured
    on data of full rank whose means are no larger than their deviations."""
    reference = context.reference
    smallest_variance = reference.variances[-1] * reference.unit * reference.unit
    in_range = min(reference.variances[-1], smallest_variance) > np.sqrt(np.finfo(context.precision).tiny)
    if (
        reference.rank < reference.column_count
        or context.is_extreme
        or not in_range
        or (np.abs(reference.mean) > reference.deviations).any()
    ):
        return UNINFORMATIVE
    standardized = reference.centred.hi / reference.deviations
    least = np.linalg.eigvalsh(standardized.T @ standardized / (reference.row_count - 1))[0]
    actual, expected = np.zeros(reference.column_count), reference.variances
    actual[: context.outputs.component_count] = context.outputs.variances
    budget = context.budgets.g * expected / max(least, context.budgets.epsilon)
    return compare(actual, expected, budget, expected, "variance {0}", unit=context.outputs.variance_unit)
