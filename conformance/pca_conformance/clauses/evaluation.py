"""From a fitted case to the outcome of each clause."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable

import numpy as np

from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.clauses.measurement import UNINFORMATIVE, Measurement
from pca_conformance.clauses.registry import CLAUSES, Clause
from pca_conformance.model.checks import Check
from pca_conformance.model.errors import ErrorCode, ErrorInfo, NotEvaluableError
from pca_conformance.model.outputs import OUTPUTS

_UNRESOLVABLE = "the working precision cannot resolve the deviations that standardising divides by"
_OUTCOMES = {
    ErrorCode.RAISED: "refused",
    ErrorCode.NOT_UNDERSTOOD: "refused",
    ErrorCode.CRASHED: "crashed",
    ErrorCode.OUT_OF_MEMORY: "crashed",
    ErrorCode.TIMED_OUT: "timed-out",
    ErrorCode.BLOCKED: "blocked",
}


def make_error_check(clause_id: str, case_id: str, error: ErrorInfo) -> Check:
    check = Check(clause_id, case_id, _OUTCOMES.get(error.code, "unsupported"), message=error.message)
    check.error_code, check.exception_type = error.code, error.exception_type
    return check


def evaluate_clauses(context: EvaluationContext, clauses: Iterable[Clause]) -> dict[str, Check]:
    """The first clause is `answers`, or one on invalid input. If it does not pass, the rest are blocked."""
    gate, *others = clauses
    checks = {gate.id: _evaluate_clause(context, gate)}
    for clause in others:
        if checks[gate.id].outcome == "pass":
            checks[clause.id] = _evaluate_clause(context, clause)
        else:
            checks[clause.id] = Check(clause.id, context.case.id, "blocked", message="no answer to judge")
    return checks


def measure_clause(context: EvaluationContext, clause_id: str) -> Measurement:
    """Measure one clause. The result is uninformative if the clause does not apply or is not evaluable."""
    clause = CLAUSES[clause_id]
    with contextlib.suppress(NotEvaluableError):
        if context.has_valid_outputs and clause.applies(context.case, context.capabilities):
            return clause.measure(context)
    return UNINFORMATIVE


def _list_new_row_errors(context: EvaluationContext) -> list[ErrorInfo]:
    errors = context.response.errors
    return [error for name, error in errors.items() if OUTPUTS[name].shape.startswith(("r", "1k"))]


def _evaluate_clause(context: EvaluationContext, clause: Clause) -> Check:
    case, failure = context.case, context.response.failure
    check = Check(clause.id, case.id, "uninformative")
    try:
        if failure and not case.dedicated_check:  # such a clause decides what a refusal means
            raise NotEvaluableError(failure)
        measured = clause.measure(context)
    except NotEvaluableError as unavailable:
        check = make_error_check(clause.id, case.id, unavailable.error)
        refuses_dtype = bool(case.sample.new_row_dtype) and unavailable.error in _list_new_row_errors(context)
        is_allowed = case.invalid_input or refuses_dtype or context.refuses_combination(unavailable.error)
        if check.outcome == "refused" and (is_allowed or context.may_raise):
            check.outcome = "pass" if case.invalid_input and failure else "declined"
        return check
    except np.linalg.LinAlgError:  # only outputs far from any PCA can cause it
        check.outcome, check.ratio, check.message = "fail", np.inf, "the outputs are not finite"
        check.error_code = ErrorCode.NOT_FINITE
        return check
    if not case.only_check and context.is_unresolvable and measured.ratio is not None:
        check.message = _UNRESOLVABLE
        return check
    if measured.failed:
        required_grade = f"grade-{context.capabilities.declaration.grade}"
        check.outcome = "below-grade" if clause.stage == "grade" and clause.id != required_grade else "fail"
    elif measured.informative:
        check.outcome = "pass"
    check.ratio, check.digits, check.allowed_digits = measured.ratio, measured.digits, measured.allowed_digits
    check.location, check.actual, check.expected = measured.location, measured.actual, measured.expected
    check.message, check.error_code = measured.message, measured.error_code
    check.index = measured.index if check.failed else ()
    check.derived = not clause.requires <= context.capabilities.reported or (
        clause.id == "correlation-trace" and case.sample.prestandardized and not case.sample.matrix
    )
    return check
