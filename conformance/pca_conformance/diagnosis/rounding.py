"""Predicates for faults of precision and range. Most need an experiment."""

from __future__ import annotations

import numpy as np

from pca_conformance.diagnosis import counterfactuals
from pca_conformance.diagnosis.evidence import Evidence
from pca_conformance.diagnosis.failure_groups import SUSPICIOUS_RATIO, get_worst_ratio
from pca_conformance.diagnosis.significand import count_significant_bits, list_inaccurate_outputs


def has_rounded_outputs(evidence: Evidence) -> bool:
    return any(
        values.size > 1
        and values.dtype == np.float64
        and np.abs(values).max() < 1e3
        and (np.round(values, 11) == values).all()
        and count_significant_bits(values) > 16
        for values in list_inaccurate_outputs(evidence, 1.5)
    )


def is_single_precision(evidence: Evidence) -> bool:
    if evidence.context.precision != "float64":
        return False
    if any(values.dtype == np.float32 for values in list_inaccurate_outputs(evidence, 3)):
        return True
    return 5 < evidence.digits < 10 and _ignores_low_bits(evidence)


def _ignores_low_bits(evidence: Evidence) -> bool:
    """The answer is the very same once the input is rounded to float32."""
    rounded = evidence.evaluated.evaluate_counterfactual(counterfactuals.round_to_float32)
    original, other = evidence.context.response.outputs, rounded.context.response.outputs if rounded else {}
    names = original.keys() & {"variances", "singular_values", "components"} or {"scores"}
    return all(name in original and np.array_equal(original[name], other.get(name, ())) for name in names)


def _requires_float32(evidence: Evidence) -> bool:
    context = evidence.context
    always = context.capabilities.declaration.get_working_precision("float64") == "float32"
    return context.precision == "float32" and (
        always or evidence.passes_after(counterfactuals.convert_to_float64)
    )


def is_overflow(evidence: Evidence) -> bool:
    if not evidence.passes_after(counterfactuals.rescale_into_range):
        return False
    return evidence.context.precision == "float64" or _requires_float32(evidence)


def is_absolute_threshold(evidence: Evidence) -> bool:
    return evidence.passes_after(counterfactuals.rescale_to_one) or evidence.passes_after(
        counterfactuals.scale_up
    )


def has_float32_sums(evidence: Evidence) -> bool:
    """It needs many rows and float32, and a running sum can err that much."""
    context = evidence.context
    if (
        context.precision != "float32"
        or not evidence.passes_after(counterfactuals.truncate_rows)
        or not _requires_float32(evidence)
    ):
        return False
    if evidence.passes_after(counterfactuals.centre_data):  # with a right mean, that is cancellation
        return (
            "mean" not in evidence.evaluated.checks
            or evidence.get_ratio("mean") > SUSPICIOUS_RATIO
            or evidence.passes_after(counterfactuals.use_column_major_layout)
        )
    # A subsample or a lost block also needs many rows, but errs by more.
    return (
        10** -evidence.digits < context.reference.row_count * context.budgets.epsilon / 4
        and evidence.passes("mean")
    )


def is_cancellation(evidence: Evidence) -> bool:
    """Centred data pass, the mean is right, and rounding its square can make an error this large."""
    if not (evidence.fails("shares", "least-k", "noise-variance", "loadings") or evidence.group.in_fit):
        return False
    if evidence.fails("orthonormal") and evidence.passes("variances"):
        return False
    if not evidence.passes("mean") or not evidence.passes_after(counterfactuals.centre_data):
        return False
    reference = evidence.context.reference
    error_bound = 100 * evidence.context.budgets.h * reference.offset**2 / reference.largest_variance
    digits = (evidence.evaluated.checks.get(name) for name in ("variances", "eigenpairs", "shares"))
    if not all(10**-check.digits <= error_bound for check in digits if check and check.digits is not None):
        return False
    # Cancellation grows smoothly with the mean, so it also shows at a moderate one. A threshold does not.
    reduced = (
        evidence.evaluated.evaluate_counterfactual(change) for change in counterfactuals.OFFSET_REDUCTIONS
    )
    return any(
        evaluated is None or get_worst_ratio(evaluated.checks, evidence.group.clauses) > SUSPICIOUS_RATIO
        for evaluated in reduced
    )
