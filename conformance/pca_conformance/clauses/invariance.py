"""Clauses that compare two answers which must agree. Every other clause judges each of them too."""

from __future__ import annotations

import numpy as np

from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.clauses.matching import match_axes, match_scores
from pca_conformance.clauses.measurement import UNINFORMATIVE, Measurement, compare, select_worst
from pca_conformance.clauses.registry import clause


def check_agreement(context: EvaluationContext) -> Measurement:
    """The outputs are those of the equivalent case, once rows, columns and units are matched."""
    relation, equivalent = context.case.equivalent, context.equivalent_context
    assert relation
    outputs, other, reference = context.outputs, equivalent.outputs, context.reference
    if not reference.total_variance:
        return UNINFORMATIVE
    variance_scale, count = (
        reference.total_variance / equivalent.reference.total_variance,
        min(outputs.component_count, other.component_count),
    )
    measurements = []
    if "variances" in context.capabilities.available:
        actual, expected = outputs.variances[:count], other.variances[:count] * variance_scale
        budget = 2 * context.budgets.variance
        measurements.append(
            compare(
                actual,
                expected,
                budget,
                reference.largest_variance,
                "variance {0}",
                unit=outputs.variance_unit,
            )
        )
    if outputs.has("ratios") and other.has("ratios"):
        actual, expected = outputs.get_raw("ratios")[:count], other.get_raw("ratios")[:count]
        measurements.append(
            compare(
                actual,
                expected,
                2 * context.budgets.share,
                reference.largest_variance / reference.total_variance,
                "share {0}",
            )
        )
    if outputs.has("components") and other.has("components"):
        axes = other.components if relation.rotation is None else other.components @ relation.rotation
        measurements.append(match_axes(context, axes, budget_factor=2))
    if outputs.has("scores") and other.has("scores") and len(rows := reference.score_rows):
        score_scale = np.sqrt(
            variance_scale * (1 - 1 / reference.row_count) / (1 - 1 / equivalent.reference.row_count)
        )
        scores = other.scores[rows if relation.rows is None else relation.rows[rows]] * score_scale
        measurements.append(match_scores(context, rows, scores, budget_factor=2))
    return select_worst(*measurements)


def register_agreement_clause(
    name: str,
    formula: str,
    explanation: str,
    source: str = "follows from Theorem 16.1",
    textbook: bool = False,
) -> None:
    clause(
        name,
        formula,
        source=source,
        budget="twice those of `variances`, `shares`, `axes` and `golden-scores`",
        when=lambda case: case.equivalent is not None and case.equivalent.clause == name,
        textbook=textbook,
        explanation=explanation,
    )(check_agreement)


_INTERFACE = "this suite"

register_agreement_clause(
    "solvers-agree",
    "eigenvalue route = SVD route, up to sign",
    "For a candidate that declares several solvers, each agrees with the first.",
    source="Algorithm 16.1",
    textbook=True,
)
register_agreement_clause(
    "shift", "PCA(X + c) = PCA(X)", "Adding a constant to a column changes only its mean."
)
register_agreement_clause(
    "scale",
    "PCA(cX) = c · PCA(X)",
    "A change of unit scales the scores and leaves the axes alone. When standardised, each column may have "
    "its own unit.",
)
register_agreement_clause(
    "rotation", "PCA(XQ) has axes QᵀA", "Rotating the variables rotates the axes, and nothing else."
)
register_agreement_clause(
    "row-order", "PCA(PX) = P · PCA(X)", "Reordering rows reorders the scores, and nothing else."
)
register_agreement_clause(
    "column-order", "PCA(XP) has axes PᵀA", "Reordering columns reorders each axis, and nothing else."
)
register_agreement_clause(
    "repeated-rows",
    "PCA([X; X]) = PCA(X), but for the divisor",
    "Repeating every row keeps the axes and shares, also where it moves the data across a solver's line.",
)
register_agreement_clause(
    "layout",
    "memory layout changes nothing",
    "Column-major, strided and reversed arrays, and slices of larger ones, give the answer of a row-major "
    "one. An array in the other byte order does too, or gets an error.",
    _INTERFACE,
)
register_agreement_clause(
    "read-only", "read-only input changes nothing", "A read-only array is accepted.", _INTERFACE
)
register_agreement_clause(
    "integer-input",
    "integers give the answer of equal floats",
    "Narrow and unsigned integers neither overflow nor truncate.",
    _INTERFACE,
)
register_agreement_clause(
    "refit",
    "a refit equals a fresh fit",
    "Nothing is left of an earlier fit, even of one to the same array with other values, and fitting another "
    "model does not touch this one.",
    "scikit-learn's estimator interface",
)
