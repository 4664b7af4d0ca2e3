"""Faults that can be recognised from the wrong variances."""

from __future__ import annotations

import math

import numpy as np

from pca_conformance.diagnosis.counterfactuals import use_ordinary_data
from pca_conformance.diagnosis.evidence import Evidence
from pca_conformance.diagnosis.patterns import get_noise_floor, is_explained_by
from pca_conformance.model.errors import ErrorCode
from pca_conformance.model.outputs import VARIANCE_OUTPUTS

_PER_COMPONENT = ("components", "loadings", "scores", "variances", "deviations", "singular_values")


def _has_spectrum_of(evidence: Evidence, data: np.ndarray) -> bool:
    """With any divisor, since the fault has also misled its inference."""
    context, outputs, rows = evidence.context, evidence.context.outputs, evidence.context.reference.row_count
    squares = np.append(np.linalg.svd(data, compute_uv=False) ** 2, np.zeros(outputs.component_count))[
        : outputs.component_count
    ]
    actual, scatter = (
        outputs.variances * outputs.variance_unit,
        context.expected_variances * np.square(outputs.score_unit) * (rows - 1),
    )
    divisors = (rows - 1, rows, 1)
    return any(
        all(is_explained_by(actual, squares / one, scatter / other) for other in divisors) for one in divisors
    )


def is_not_centred(evidence: Evidence) -> bool:
    """The variances or, without them, the axes or the scores are those of the SVD of the uncentred data."""
    reference, outputs = evidence.context.reference, evidence.context.outputs
    if reference.matrix or not evidence.group.in_fit:
        return False
    data = (reference.centred.hi + reference.mean) * outputs.score_unit
    if any(map(outputs.is_offered, VARIANCE_OUTPUTS)):
        return evidence.fails("variances") and _has_spectrum_of(evidence, data)
    count = min(outputs.resolved_count, len(reference.axes))
    uncentred_axes, axes = np.linalg.svd(data, full_matrices=False)[2][:count], reference.axes[:count]
    if outputs.has("components"):
        return is_explained_by(*map(np.abs, (outputs.components[:count], uncentred_axes, axes)))
    return is_explained_by(
        *map(np.abs, (outputs.get_raw("scores")[:, :count], data @ uncentred_axes.T, data @ axes.T))
    )


def is_standardized(evidence: Evidence) -> bool:
    reference = evidence.context.reference
    if (
        reference.matrix
        or reference.standardized
        or not evidence.fails("variances")
        or not reference.deviations.all()
    ):
        return False
    scaled = reference.centred.hi / reference.deviations
    return _has_spectrum_of(evidence, scaled) or _has_spectrum_of(
        evidence, scaled / math.sqrt(1 - 1 / reference.row_count)
    )


def has_roots_of_variances(evidence: Evidence) -> bool:
    context = evidence.context
    if not evidence.fails("variances"):
        return False
    actual, expected = (
        values * context.outputs.variance_unit
        for values in (context.outputs.variances, context.expected_variances)
    )
    roots, rows = (
        np.sqrt(context.expected_variances) * context.reference.unit,
        max(context.reference.row_count, 2),
    )
    return any(is_explained_by(actual, roots * (rows - 1) ** power, expected) for power in (0, 0.5, -0.5))


def _find_common_factor(actual: np.ndarray, expected: np.ndarray) -> float | None:
    factor = actual[0] / expected[0]
    return (
        factor
        if factor > 0 and is_explained_by(actual, factor * expected[: len(actual)], expected[: len(actual)])
        else None
    )


def _find_variance_factor(evidence: Evidence) -> float | None:
    """None too if the divisor was inferred from an answer that no divisor fits."""
    if not evidence.fails("variances"):
        return None
    factor = _find_common_factor(evidence.context.outputs.variances, evidence.context.expected_variances)
    first = evidence.evaluated.evaluate_counterfactual(use_ordinary_data) if factor else None
    if first and "variances" in first.failed:
        return (
            _find_common_factor(first.context.outputs.variances, first.context.expected_variances) and factor
        )
    return factor


def _is_ratio_of_divisors(ratio: float | None, rows: int) -> bool:
    """With under four rows the ratios are round numbers, which any fault can give."""
    if ratio is None or rows < 4:
        return False
    factors = [base**power for base in (rows / (rows - 1), rows - 1, rows) for power in (1, -1, 0.5, -0.5)]
    return any(abs(ratio - factor) < 1e-3 * min(factor, abs(factor - 1)) for factor in factors)


def has_mixed_divisors(evidence: Evidence) -> bool:
    context, rows = evidence.context, evidence.context.reference.row_count
    if evidence.fails("variances") and not evidence.passes("trace", "eigenpairs", "golden-scores"):
        return _is_ratio_of_divisors(_find_variance_factor(evidence), rows)
    if evidence.fails("uncorrelated-scores"):
        spread = np.diag(context.outputs.score_covariance.hi)
        return _is_ratio_of_divisors(_find_common_factor(spread, context.expected_variances), rows)
    # One output alone disagrees with the others.
    ratios = [
        check.actual / check.expected if check.actual and check.expected else None
        for check in evidence.failures
    ]
    return evidence.passes("eigenpairs", "mean") and all(
        _is_ratio_of_divisors(ratio, rows) for ratio in ratios
    )


def is_wrong_factor(evidence: Evidence) -> bool:
    context = evidence.context
    resolved = context.expected_variances[: context.outputs.resolved_count]
    return (resolved < 0.9 * context.reference.largest_variance).any() and _find_variance_factor(
        evidence
    ) is not None


def is_ridge(evidence: Evidence) -> bool:
    context = evidence.context
    if not evidence.fails("variances", "trace") or context.outputs.component_count < 3:
        return False
    added = context.outputs.variances - context.expected_variances
    return bool(
        context.expected_variances[-1] < context.reference.largest_variance / 2
        and np.ptp(added) < 0.02 * added.min()
    )


def has_zeroed_variances(evidence: Evidence) -> bool:
    """The leading variances are right, and the rest are exactly 0."""
    if not evidence.fails("variances"):
        return False
    actual = evidence.context.outputs.variances
    return bool(
        actual[0] > 0
        and (
            np.abs(actual - evidence.context.expected_variances)[actual != 0]
            <= get_noise_floor(evidence.context)
        ).all()
    )


def has_too_few_components(evidence: Evidence) -> bool:
    outputs = evidence.context.outputs
    error = outputs.shape_error
    return (
        error is not None
        and error.code is ErrorCode.WRONG_COUNT
        and outputs.component_count < (evidence.context.case.request.k or 0)
    )


def is_null_variance(evidence: Evidence) -> bool:
    """Only what belongs to null components, or to constant columns, is not finite."""
    context = evidence.context
    resolved_count, outputs = context.outputs.resolved_count, context.response.outputs
    if (
        resolved_count == context.outputs.component_count
        or context.is_extreme
        or np.isfinite(evidence.get_ratio(*evidence.group.clauses))
    ):
        return False
    arrays = [
        outputs[name].T if name == "scores" else outputs[name] for name in _PER_COMPONENT if name in outputs
    ]
    if all(np.isfinite(array).all() for array in arrays):
        return False
    if (
        np.abs(context.outputs.variances - context.expected_variances)[:resolved_count]
        > get_noise_floor(context)
    ).any():
        return False
    has_constant_loadings = "loadings" in outputs and not context.reference.deviations.all()
    return has_constant_loadings or all(np.isfinite(array[:resolved_count]).all() for array in arrays)
