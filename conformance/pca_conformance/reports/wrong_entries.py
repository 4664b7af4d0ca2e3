"""For a failed check, the entry of a returned output that shows it, with its expected value.

Most clauses judge a residual or a normalised quantity. A snippet can print only what the candidate returns.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pca_conformance.clauses import CLAUSES
from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.model.checks import Check
from pca_conformance.model.outputs import OUTPUTS, VARIANCE_OUTPUTS
from pca_conformance.numerics import double_double as dd
from pca_conformance.numerics.accuracy import compute_norms
from pca_vectors.budgets import THRESHOLD

GRAM_MATRIX = "product of axes"  # it stands for an output in a WrongEntry


class WrongEntry(NamedTuple):
    output: str
    position: tuple[int, ...]  # in the suite's orientation of the output
    expected: float


def find_wrong_entries(context: EvaluationContext, check: Check) -> list[WrongEntry]:
    """List the worst entry of each returned output that `check` reads and that is wrong."""
    if check.expected is None or context.case.only_check or not context.has_valid_outputs:
        return []
    if check.clause == "orthonormal":
        return [WrongEntry(GRAM_MATRIX, check.index, check.expected)]
    required = CLAUSES[check.clause].requires
    required |= {name for name, output in OUTPUTS.items() if output.judged_with in required}
    returned = [name for name in OUTPUTS if context.outputs.has(name)]
    names = [name for name in returned if name in required]
    for name in names:
        if _is_compared_directly(context, check, name):
            return [WrongEntry(name, check.index, check.expected)]
    # If those outputs are right, or derived, then the fault is in the ones that they are computed from.
    for group in names, [name for name in returned if name in (*VARIANCE_OUTPUTS, "components", "scores")]:
        if entries := list(filter(None, (_find_worst_entry(context, check, name) for name in group))):
            return entries
    return []


def _get_output(context: EvaluationContext, name: str) -> np.ndarray:
    value = context.outputs.get_raw(name)
    return value.ravel() if len(OUTPUTS[name].shape) == 1 else value


def _is_compared_directly(context: EvaluationContext, check: Check, name: str) -> bool:
    value = _get_output(context, name)
    if name in _INDIRECT_OUTPUTS or len(check.index) != value.ndim or check.actual is None:
        return False
    is_inside = all(index < size for index, size in zip(check.index, value.shape, strict=True))
    return is_inside and bool(np.isclose(value[check.index], check.actual, 1e-14, 0, equal_nan=True))


def _find_worst_entry(context: EvaluationContext, check: Check, name: str) -> WrongEntry | None:
    if name not in _COMPUTE_EXPECTED:
        return None
    expected = _COMPUTE_EXPECTED[name](context, check)
    actual = _get_output(context, name)[tuple(map(slice, expected.shape))]
    is_known = np.isfinite(expected)
    if actual.shape != expected.shape or not is_known.any():
        return None
    errors = np.where(is_known, np.nan_to_num(np.abs(actual - expected), nan=np.inf), 0)
    index = tuple(map(int, np.unravel_index(errors.argmax(), errors.shape)))
    is_wrong = errors[index] > THRESHOLD * context.budgets.g * np.abs(expected[is_known]).max()
    return WrongEntry(name, index, float(expected[index])) if is_wrong else None


def _compute_variances(context: EvaluationContext, check: Check) -> np.ndarray:
    return np.asarray(context.expected_variances * context.outputs.variance_unit)


def _compute_singular_values(context: EvaluationContext, check: Check) -> np.ndarray:
    squares = context.expected_variances * (context.reference.row_count - 1)
    return np.asarray(np.sqrt(squares) * context.outputs.score_unit)


def _compute_axes(context: EvaluationContext, check: Check) -> np.ndarray:
    """Return the valid axes that are nearest to the candidate's; NaN where the reference has none."""
    outputs, reference = context.outputs, context.reference
    if outputs.has("components"):
        actual = outputs.components
    elif outputs.has("scores"):
        actual = outputs.scores.T @ reference.centred.hi
    else:
        actual = np.full((outputs.component_count, reference.column_count), np.nan)
    expected = np.full(actual.shape, np.nan)
    for cluster in reference.clusters:
        if cluster.stop <= len(reference.axes) and cluster.start < len(actual):
            rows = slice(cluster.start, cluster.stop)
            basis = reference.axes[rows]
            projections = actual[rows] @ basis.T @ basis
            norms = compute_norms(projections)[:, None]
            expected[rows] = np.where(norms > 0, projections / norms, basis[: len(norms)])
    return expected


def _compute_scores(context: EvaluationContext, check: Check, rows: np.ndarray) -> np.ndarray:
    outputs = context.outputs
    uses_own_axes = check.clause in ("scores", "transform", "fit-transform") and outputs.has("components")
    axes = outputs.components if uses_own_axes else _compute_axes(context, check)
    return outputs.denormalize_scores(dd.matmul(context.reference.centre_rows(rows), axes.T).hi, axes)


def _compute_restored(context: EvaluationContext, check: Check) -> np.ndarray:
    outputs, reference = context.outputs, context.reference
    unit = reference.raw_deviations if reference.standardized else reference.unit
    return np.asarray(reference.raw_mean + outputs.get_scores("new_scores") @ outputs.components * unit)


_COMPUTE_EXPECTED: dict[str, Callable[[EvaluationContext, Check], np.ndarray]] = {
    "variances": _compute_variances,
    "deviations": lambda context, check: np.sqrt(_compute_variances(context, check)),
    "singular_values": _compute_singular_values,
    "components": _compute_axes,
    "scores": lambda context, check: _compute_scores(context, check, context.case.sample.data),
    "fit_scores": lambda context, check: _compute_scores(context, check, context.case.sample.data),
    "new_scores": lambda context, check: _compute_scores(context, check, context.case.sample.new_rows),
    "single_scores": lambda context, check: _compute_scores(context, check, context.case.sample.new_rows[:1]),
    "restored": _compute_restored,
}
# No clause compares these as they are returned, so a match with the value in a check would be a coincidence.
_INDIRECT_OUTPUTS = ("components", "scores", "restored")
