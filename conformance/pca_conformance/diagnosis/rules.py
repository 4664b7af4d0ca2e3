"""Which evidence names which cause. In each table the first row that holds wins."""

from __future__ import annotations

import functools
from collections.abc import Collection

from pca_conformance.clauses.registry import CLAUSES
from pca_conformance.diagnosis import counterfactuals, rounding, wrong_axes, wrong_outputs, wrong_variances
from pca_conformance.diagnosis.causes import CAUSES
from pca_conformance.diagnosis.evidence import Evidence, Predicate
from pca_conformance.diagnosis.failure_groups import MODEL, NEW_ROWS
from pca_conformance.diagnosis.significand import find_reduced_precision
from pca_conformance.features.base import FEATURES, Feature
from pca_conformance.model.checks import Cause, Check
from pca_conformance.model.errors import ErrorCode

Rules = tuple[tuple[str, Predicate], ...]

# The form of the input is removed first, then the options from the last to the first.
_FEATURES = sorted(
    (one for one in reversed(FEATURES.values()) if one.cause), key=lambda one: not one.input_forms
)
# Each is kept if the failure persists after it.
SIMPLIFICATIONS = (
    counterfactuals.remove_history,
    counterfactuals.use_row_major_layout,
    *(feature.remove_from for feature in _FEATURES),
    counterfactuals.convert_integers,
    counterfactuals.truncate_rows,
    counterfactuals.rescale_to_one,
    counterfactuals.centre_data,
)


def _passes_after(change: counterfactuals.Counterfactual) -> Predicate:
    return lambda evidence: evidence.passes_after(change)


def _has_code(*codes: ErrorCode) -> Predicate:
    return lambda evidence: any(check.error_code in codes for check in evidence.failures)


def _list_feature_rules(feature: Feature) -> Rules:
    passes_without = _passes_after(feature.remove_from)
    return (
        (
            feature.get_cause("model"),
            lambda evidence: evidence.group.clauses == MODEL and passes_without(evidence),
        ),
        (feature.cause, passes_without),
    )


_INTEGERS = ("integer-path", _passes_after(counterfactuals.convert_integers))
# These keep the data. Any change of the data would also end their likeness to those of an earlier fit.
_CONDITIONS: Rules = (
    ("stale-state", _passes_after(counterfactuals.remove_history)),
    ("layout-path", _passes_after(counterfactuals.use_row_major_layout)),
)
_PATHS: Rules = tuple(rule for feature in _FEATURES for rule in _list_feature_rules(feature))

_NO_ANSWER: Rules = (
    ("general-eigensolver", _has_code(ErrorCode.COMPLEX_OUTPUT)),
    *((feature.cause, _has_code(*feature.error_codes)) for feature in _FEATURES),
    *_CONDITIONS,
    _INTEGERS,
    *_PATHS,
    ("overflow", rounding.is_overflow),
    ("absolute-threshold", _passes_after(counterfactuals.rescale_to_one)),
    ("refusal", lambda evidence: evidence.failures[0].outcome == "refused"),
    ("dropped-components", wrong_variances.has_too_few_components),
    ("wrong-shape", lambda evidence: evidence.failures[0].outcome == "fail"),
)

# Faults that affect only some inputs, and so may stand beside a milder one that ordinary data show.
_SECOND: Rules = (
    ("null-variance", wrong_variances.is_null_variance),
    ("float32-sums", rounding.has_float32_sums),
    ("covariance-before-centring", rounding.is_cancellation),
    ("wrong-order", wrong_axes.is_wrong_order),
    ("overflow", rounding.is_overflow),
)

_WRONG_NUMBER: Rules = (
    *_CONDITIONS,
    _INTEGERS,
    # Exact patterns that a change of units or of origin might also clear.
    ("rounded-outputs", rounding.has_rounded_outputs),
    ("single-precision", rounding.is_single_precision),
    ("reduced-precision", functools.partial(find_reduced_precision, is_output=True)),
    ("ridge", wrong_variances.is_ridge),
    # What the fault needs. Experiments go before the other patterns, which noise can imitate.
    *_SECOND,
    ("absolute-threshold", rounding.is_absolute_threshold),
    ("reduced-precision", functools.partial(find_reduced_precision, is_output=False)),
    *_PATHS,
    # The data that were analysed.
    ("not-centred", wrong_variances.is_not_centred),
    (
        "large-input-path",
        lambda evidence: evidence.fails("mean") and evidence.passes_after(counterfactuals.truncate_rows),
    ),
    ("wrong-mean", lambda evidence: evidence.fails("mean")),
    ("standardizes", wrong_variances.is_standardized),
    # The variances.
    ("shares-of-kept", wrong_outputs.has_shares_of_kept),
    ("mixed-divisors", wrong_variances.has_mixed_divisors),
    ("not-variances", wrong_variances.has_roots_of_variances),
    ("dropped-components", wrong_variances.has_zeroed_variances),
    # The axes.
    ("mispaired", wrong_axes.is_mispaired),
    ("transposed-axes", wrong_axes.has_transposed_axes),
    ("axes-not-unit", wrong_axes.has_non_unit_axes),
    ("general-eigensolver", wrong_axes.is_general_eigensolver),
    ("weak-axes", wrong_axes.has_weak_axes),
    ("zeroed-entries", wrong_axes.has_zeroed_entries),
    ("stopped-early", wrong_axes.is_stopped_early),
    # Outputs that are computed from a correct fit.
    ("uncentred-scores", wrong_outputs.has_uncentred_scores),
    ("null-variance", wrong_outputs.has_noisy_null_scores),
    ("own-mean", wrong_outputs.is_own_mean),
    ("score-signs", wrong_outputs.has_flipped_scores),
    ("threshold-rule", lambda evidence: evidence.fails("least-k") and not evidence.group.in_fit),
    # Only where the fault lies. These changes also round anew, so they come last.
    ("large-input-path", _passes_after(counterfactuals.truncate_rows)),
    ("scaler", _passes_after(counterfactuals.prestandardize)),
    ("matrix-path", _passes_after(counterfactuals.use_data_input)),
    ("wrong-factor", wrong_variances.is_wrong_factor),
    ("wrong-output", wrong_outputs.is_wrong_output),
)


def get_evident_cause(check: Check, failed: Collection[str]) -> str | None:
    """The cause of a failure that needs no experiment. `failed` holds all that failed on its case."""
    if check.outcome == "timed-out":
        return "hang"
    if check.outcome == "crashed":
        return "out-of-memory" if check.error_code is ErrorCode.OUT_OF_MEMORY else "crash"
    if check.clause.startswith("grade-") and check.outcome == "fail" and "variances" not in failed:
        return "below-grade"
    if check.clause in NEW_ROWS and "model-unchanged" in failed:
        return "mutating-transform"
    return CLAUSES[check.clause].cause or None


def find_first_cause(evidence: Evidence, second: bool) -> Cause:
    """With `second`, only a cause that could stand beside one that is known already."""
    if evidence.group.numeric and not evidence.context.outputs.component_count:
        return CAUSES["unknown"]
    table = _NO_ANSWER if not evidence.group.numeric else _SECOND if second else _WRONG_NUMBER
    for cause, test in table:
        if result := evidence.apply_predicate(test):
            return result if isinstance(result, Cause) else CAUSES[cause]
    return CAUSES["unknown"]
