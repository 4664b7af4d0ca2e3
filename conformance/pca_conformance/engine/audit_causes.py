"""Causes for an audit's failures where the suite's diagnosis, which fits many variations, has none."""

from __future__ import annotations

import contextlib

import numpy as np

from pca_conformance.diagnosis import CAUSES
from pca_conformance.diagnosis.rules import get_evident_cause
from pca_conformance.engine.audit_advice import Findings
from pca_conformance.engine.audit_fits import Assessment, AuditFitter
from pca_conformance.engine.large_tables.expected_values import read_dense_rows
from pca_conformance.model.checks import Check
from pca_conformance.model.sample import Sample

_TALL_EXCERPT, _WIDE_EXCERPT = (2000, 24), (24, 600)


def _evaluate_excerpt(fitter: AuditFitter) -> dict[str, Check]:
    """Diagnose the candidate on evenly spaced rows of the columns that vary most among them."""
    sample, evaluator = fitter.sample, fitter.evaluator
    row_count, column_count = _WIDE_EXCERPT if sample.shape[0] < sample.shape[1] else _TALL_EXCERPT
    row_count = max(2, min(row_count, sample.shape[0], 2**23 // sample.shape[1]))
    rows = read_dense_rows(sample.data, np.linspace(0, sample.shape[0] - 1, row_count, dtype=int))
    columns = np.sort(np.argsort(-rows.std(axis=0, dtype=np.float64))[:column_count])
    excerpt = Sample.from_array(np.ascontiguousarray(rows[:, columns]), standardize=sample.standardize)
    is_complete = fitter.count == sample.max_component_count
    k = None if is_complete else min(fitter.count, max(min(excerpt.shape) // 2, 1))
    with contextlib.suppress(ValueError):  # the excerpt may have a constant column
        _ = excerpt.reference
        return evaluator.evaluate(
            evaluator.capabilities.make_case("excerpt", excerpt, k, fitter.case.form)
        ).checks
    return {}


def _infer_from_trials(findings: Findings) -> str:
    working = {trial.id for trial in findings.trials if trial.is_right}
    if "centre" in working:
        return "covariance-before-centring"
    if "solver" in working and findings.error_source == "solver":
        return "stopped-early"
    return "unknown"


def assign_causes(fitter: AuditFitter, assessment: Assessment, findings: Findings) -> None:
    """Give each failed check a cause: an evident one, the one on an excerpt, or one that a trial showed."""
    failed = {name: check for name, check in assessment.checks.items() if check.failed}
    for check in failed.values():
        if not check.cause and (evident := get_evident_cause(check, failed)):
            check.cause = CAUSES[evident]
    unexplained = [check for check in failed.values() if not check.cause or check.cause.id == "unknown"]
    on_excerpt = _evaluate_excerpt(fitter) if unexplained and fitter.is_large else {}
    for check in unexplained:
        cause = on_excerpt[check.clause].cause if check.clause in on_excerpt else None
        check.cause = cause if cause and cause.id != "unknown" else CAUSES[_infer_from_trials(findings)]
