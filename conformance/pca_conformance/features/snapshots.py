"""What can be seen of a fitted model at one time, for the features that compare two such states."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from pca_conformance.candidates.estimators import list_steps
from pca_conformance.clauses.context import EvaluationContext, get_rounding
from pca_conformance.clauses.measurement import Measurement, compare, report_violation, select_worst
from pca_conformance.execution.fitting import FitSession
from pca_conformance.model.errors import ErrorInfo, describe_exception
from pca_conformance.model.outputs import METHODS, OUTPUT_KEYS
from pca_conformance.numerics.arrays import convert_to_numpy
from pca_vectors.budgets import EPSILON, Budgets

Snapshot = Mapping[str, np.ndarray | ErrorInfo]

SNAPSHOT_BUDGET = "g times the largest entry of each output"


def capture_array(compute: Callable[..., Any], *arguments: Any) -> np.ndarray | ErrorInfo:
    """Return a copy of the result, or the error if there is no numeric one."""
    try:
        return convert_to_numpy(compute(*arguments)).astype(float)
    except Exception as error:
        return describe_exception(error)


def take_snapshot(session: FitSession, model: Any) -> Snapshot:
    """Read the outputs of `model`, which is the session's or a copy of it, and transform the new rows."""
    result = copy.copy(session.result)  # it knows the names of the outputs
    result.source = list_steps(model)[-1]
    result.overrides = (
        {} if result.source is model else {name: getattr(model, name, None) for name in METHODS}
    )

    def read_output(name: str) -> Any:
        value = result[name]
        return value() if callable(value) else value

    # A precision matrix magnifies the rounding differences between two memory layouts.
    names = (name for name in result if name in OUTPUT_KEYS and name != "precision")
    snapshot = {name: capture_array(read_output, name) for name in names}
    if session.job.new_rows is not None and "transform" in set(result):
        rows = session.job.new_rows
        snapshot["transform"] = capture_array(lambda: result["transform"](session.make_input(rows)))
        snapshot["inverse_transform"] = capture_array(
            lambda: result["inverse_transform"](result["transform"](session.make_input(rows)))
        )
    return snapshot


def compute_rounding_budget(context: EvaluationContext, precision: str | None = None) -> float:
    """Return g, without the reference or a declared tolerance."""
    row_count, column_count = context.case.sample.shape
    epsilon, rounding = EPSILON[precision or context.precision], get_rounding(context.format)
    return float(Budgets(row_count, column_count, epsilon, 1, 1, 0, rounding=rounding).g)


def compare_snapshots(
    context: EvaluationContext, actual: Snapshot, expected: Snapshot, event: str, precision: str | None = None
) -> Measurement:
    """Compare each finite array of `expected`. `event` is what happened in between, as in "after pickle"."""
    measurements, budget = [], compute_rounding_budget(context, precision)
    for name, before in expected.items():
        after = actual.get(name)
        if isinstance(before, ErrorInfo) or not before.size or not np.isfinite(before).all():
            continue
        if not isinstance(after, np.ndarray):
            return report_violation(f"{name} {event}: {after.message if after else 'missing'}")
        if after.shape != before.shape:
            return report_violation(f"{name} {event}: expected shape {before.shape}, actual {after.shape}")
        scale, location = float(np.abs(before).max()) or 1.0, f"entry {{0}} of {name} {event}"
        after, before = after.astype(float).ravel(), before.astype(float).ravel()
        measurements.append(compare(after, before, budget * scale, scale, location))
    return select_worst(*measurements)
