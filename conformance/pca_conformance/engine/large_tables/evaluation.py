"""The suite's clauses on a large table, with the proof's own error added to that of each check."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Sequence

import numpy as np

from pca_conformance.clauses import Clause
from pca_conformance.clauses.evaluation import evaluate_clauses
from pca_conformance.clauses.measurement import Measurement
from pca_conformance.clauses.scores import (
    SINGLE_ROW_LOCATION,
    compare_projection_errors,
    compare_score_residuals,
)
from pca_conformance.engine.large_tables.context import SCORE_BLOCK_ROWS, LargeContext
from pca_conformance.engine.large_tables.expected_values import read_dense_rows, refuse_whole_table
from pca_conformance.model.checks import Check
from pca_conformance.numerics.accuracy import compute_norms, count_correct_digits
from pca_conformance.numerics.double_double import count_head_bits
from pca_reference.leading.enclosure import UNIT_ROUNDOFF, round_up
from pca_vectors.budgets import THRESHOLD

_UNDECIDED = "the error is too near the failing line for the proof to decide"
NORMALIZATION_ERROR = 6 * UNIT_ROUNDOFF  # relative; from converting an output to normal form

# With axes, these follow from `scores` and `eigenpairs`, and would cost further passes over the table.
_IMPLIED_BY_AXES = ("centred-scores", "uncorrelated-scores", "least-error")


def _check_scores(context: LargeContext) -> Measurement:
    errors = context.projection_errors
    return compare_projection_errors(context, errors.root_mean_squares[None], errors.maxima)


_STREAMED_MEASURES: dict[str, Callable[..., Measurement]] = {
    "scores": _check_scores,
    "score-eigenpairs": lambda context: compare_score_residuals(context, context.implied_axes[1]),
}


def _bound_product_error(term_count: int) -> float:
    """The error of `double_double.matmul`, rounded to float64, relative to the norms of its operands."""
    head_bits = count_head_bits(term_count)
    return UNIT_ROUNDOFF * (2 + (term_count + 3) * math.sqrt(term_count) * 2.0 ** (2 - head_bits))


def _bound_residual_error(context: LargeContext) -> float:
    radii = compute_norms(context.outputs.enclosed_products.radius)
    error = np.fmax.reduce(radii, initial=0) / context.reference.largest_variance
    return float(error) + NORMALIZATION_ERROR


def bound_derivation_error(context: LargeContext) -> float:
    """Bound the error, relative to λ₁, of variances that were derived from axes or scores."""
    if "variances" in context.capabilities.reported or "variances" not in context.capabilities.available:
        return 0.0
    if context.outputs.has("scores") and not context.outputs.whitened:
        return _bound_product_error(SCORE_BLOCK_ROWS) + NORMALIZATION_ERROR
    return _bound_residual_error(context) + UNIT_ROUNDOFF * (int(context.reference.column_count) + 2)


def _bound_variance_error(context: LargeContext, _: Check | None = None) -> float:
    reference = context.reference
    errors = reference.variance_errors[: context.outputs.component_count]
    error = float(errors.max(initial=0) / reference.largest_variance)
    return error + NORMALIZATION_ERROR + bound_derivation_error(context)


def _bound_share_error(context: LargeContext, _: Check) -> float:
    term_count = context.outputs.component_count if context.outputs.has("cumulative_ratios") else 1
    return term_count * (_bound_variance_error(context) + context.reference.total_error)


def _bound_noise_error(context: LargeContext, _: Check) -> float:
    reference, count = context.reference, context.outputs.component_count
    error = reference.variance_errors[:count].sum() + reference.total_variance * (
        reference.total_error + (len(reference.variance_errors) + 4) * UNIT_ROUNDOFF
    )
    term_count = max(len(reference.variances) - count, 1)
    return float(error / term_count / reference.largest_variance) + NORMALIZATION_ERROR


def _bound_mean_error(context: LargeContext, _: Check) -> float:
    reference = context.reference
    sizes = np.abs(reference.raw_mean) + reference.raw_deviations
    return float((reference.proof.mean.float_error / sizes)[sizes > 0].max(initial=0))


def _bound_axis_error(context: LargeContext, check: Check) -> float:
    """The worst entry's budget, times the largest ratio of an axis's error to its budget."""
    reference = context.reference
    count = min(len(reference.axes), context.outputs.component_count, reference.rank)
    cluster_size = max((len(cluster) for cluster in reference.clusters if cluster.start < count), default=1)
    rounding = UNIT_ROUNDOFF * (cluster_size + 3) * math.sqrt(cluster_size)
    errors = reference.proof.axis_errors[:count] + rounding + _bound_product_error(reference.column_count)
    ratios = errors / context.budgets.axis(reference.gaps[:count])
    return float(ratios.max(initial=0) * 10 ** -(check.allowed_digits or 0))


def _bound_row_error(context: LargeContext, rows: np.ndarray, term_count: int | None = None) -> float:
    reference = context.reference
    centred = reference.enclose_rows(rows)
    rounding = _bound_product_error(term_count or reference.column_count) + NORMALIZATION_ERROR
    errors = compute_norms(centred.radius) + rounding * compute_norms(centred.hi)
    return float(errors.max() / math.sqrt(reference.largest_variance))


def _bound_golden_score_error(context: LargeContext, check: Check) -> float:
    rows = read_dense_rows(context.reference.data, context.reference.score_rows)
    return _bound_axis_error(context, check) + _bound_row_error(context, rows)


def _bound_inverse_error(context: LargeContext, _: Check) -> float:
    outputs = context.outputs
    return 2 * _bound_row_error(context, outputs.get_raw("restored"), outputs.component_count)


def _bound_projection_error(context: LargeContext, check: Check) -> float:
    reference = context.reference
    error = np.fmax.reduce(context.projection_errors.bounds, initial=0) / math.sqrt(
        reference.largest_variance
    )
    factor = math.sqrt(reference.row_count) if check.location.startswith(SINGLE_ROW_LOCATION) else 1
    return factor * (float(error) + NORMALIZATION_ERROR)


def _bound_loading_error(context: LargeContext, check: Check) -> float:
    """A loading's budget is δ/(σ√λ), and the errors of Σâ, λ and σ are divided in the same way."""
    reference = context.reference
    errors = _bound_residual_error(context) + _bound_variance_error(context) + 2 * reference.deviation_error
    return float(
        errors * reference.largest_variance / context.budgets.variance * 10 ** -(check.allowed_digits or 0)
    )


# For each clause, a bound on the error of its measurement, relative to its scale.
_ERROR_BOUNDS: dict[str, Callable[[LargeContext, Check], float]] = {
    "mean": _bound_mean_error,
    "variances": _bound_variance_error,
    "singular-values": _bound_variance_error,
    "shares": _bound_share_error,
    "noise-variance": _bound_noise_error,
    "eigenpairs": lambda context, _: _bound_residual_error(context) + bound_derivation_error(context),
    "axes": _bound_axis_error,
    "orthonormal": lambda context, _: _bound_product_error(context.reference.column_count),
    "golden-scores": _bound_golden_score_error,
    "scores": _bound_projection_error,
    "loadings": lambda context, check: (
        _bound_loading_error(context, check) if context.outputs.has("components") else math.nan
    ),
    "transform": lambda context, _: (
        _bound_row_error(context, context.case.sample.new_rows)
        if context.outputs.has("components")
        else math.nan
    ),
    "inverse": _bound_inverse_error,
}


def _apply_proof_error(context: LargeContext, check: Check) -> None:
    """Lower the digits by the proof's error, and withdraw an outcome that this error could reverse."""
    assert check.ratio is not None
    error = _ERROR_BOUNDS[check.clause](context, check) if check.clause in _ERROR_BOUNDS else math.nan
    if math.isfinite(error) and check.digits is not None:
        check.digits = count_correct_digits(round_up(10**-check.digits + error), 1)
        margin = error * 10 ** (check.allowed_digits or 0)
    else:  # no digits are claimed; every other budget is derived from δ ≥ fλ₁
        check.digits = None
        margin = 4 * _bound_variance_error(context) / context.budgets.f
    if abs(check.ratio - THRESHOLD) <= margin and math.isfinite(check.ratio):
        check.outcome, check.message = "uninformative", _UNDECIDED


def evaluate_large_clauses(context: LargeContext, clauses: Sequence[Clause]) -> dict[str, Check]:
    """Evaluate `clauses`. The digits of each check are a lower bound, or None."""
    has_axes = "components" in context.capabilities.available
    adapted = [
        dataclasses.replace(
            clause,
            measure=refuse_whole_table
            if clause.stage == "grade"
            else _STREAMED_MEASURES.get(clause.id, clause.measure),
        )
        for clause in clauses
        if not (has_axes and clause.id in _IMPLIED_BY_AXES)
    ]
    checks = evaluate_clauses(context, adapted)
    for check in checks.values():
        if check.ratio is not None and context.reference.largest_variance:
            _apply_proof_error(context, check)
    return checks
