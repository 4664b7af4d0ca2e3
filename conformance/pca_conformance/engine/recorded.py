"""Evaluates the suite's clauses on the outputs of a fit that cannot be repeated."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from pca_conformance.clauses import CLAUSES
from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.clauses.evaluation import measure_clause
from pca_conformance.clauses.measurement import Measurement
from pca_conformance.engine.evaluator import Evaluator
from pca_conformance.execution.executor import CandidateInfo, RecordedExecutor
from pca_conformance.model.capabilities import Capabilities, Convention, get_mode
from pca_conformance.model.case import Case
from pca_conformance.model.checks import Check
from pca_conformance.model.declaration import DIVISORS, LOADINGS, Declaration
from pca_conformance.model.outputs import OUTPUTS
from pca_conformance.model.request import Response

# In order of priority: wrong scores or loadings cannot decide the divisor against correct variances.
_DECIDING_CLAUSES = ("variances", "singular-values", "golden-scores", "scores", "loadings")
_MIN_DECIDING_DIGITS = 3


@dataclass(frozen=True)
class RecordedEvaluation:
    context: EvaluationContext
    checks: dict[str, Check]

    def is_judged(self, output: str) -> bool:
        """Return whether a clause that reads `output` compared a number, with a budget that left a digit."""
        names = {output, OUTPUTS[output].judged_with}
        return any(
            check.outcome == "pass" and check.ratio is not None and names & CLAUSES[name].requires
            for name, check in self.checks.items()
        )


def _generate_conventions(case: Case, capabilities: Capabilities) -> Iterator[Convention]:
    """The default comes first. A scaler's divisor is n − 1 or n."""
    for scaler, divisor, loadings in product(
        DIVISORS[: 2 if case.sample.standardize else 1],
        DIVISORS,
        LOADINGS if "loadings" in capabilities.outputs else LOADINGS[:1],
    ):
        yield Convention(divisor, scaler, None, loadings)
        # The eigenvalues of a scatter matrix do not say what "variance 1" means.
        if divisor == "1" and capabilities.declaration.has_whitened_scores:
            yield from (Convention(divisor, scaler, whitening, loadings) for whitening in DIVISORS[:2])


def _rank_measurement(measurement: Measurement) -> float:
    """Return a sort key. A failure with few correct digits says nothing about the convention."""
    digits = measurement.digits or 0
    return -math.inf if not measurement.failed else -math.floor(digits) * (digits >= _MIN_DECIDING_DIGITS)


def _infer_convention(case: Case, response: Response, capabilities: Capabilities) -> Capabilities:
    ranked = []
    for convention in _generate_conventions(case, capabilities):
        candidate = dataclasses.replace(capabilities, conventions={get_mode(case): convention})
        context = EvaluationContext(case, response, candidate)
        measurements = [measure_clause(context, clause_id) for clause_id in _DECIDING_CLAUSES]
        # With many rows in float32, both n and n − 1 may pass here, and only the nearer one elsewhere.
        ratio = max((one.ratio or 0 for one in measurements if not one.failed), default=0)
        if ratio <= 1 and not any(one.failed for one in measurements):
            return candidate
        ranked.append((list(map(_rank_measurement, measurements)), max(ratio, 1), candidate))
    return min(ranked, key=lambda entry: entry[:2])[2]


def evaluate_recorded(case: Case, response: Response, declaration: Declaration) -> RecordedEvaluation:
    """Infer the conventions of `response`, evaluate every clause that applies, and diagnose the failures."""
    errors = {
        name: error
        for name, error in response.errors.items()
        if error.exception_type != "NotImplementedError"
    }
    capabilities = Capabilities(declaration, frozenset({*response.outputs, *errors}), frozenset())
    capabilities = _infer_convention(case, Response(response.outputs, errors), capabilities)
    executor = RecordedExecutor(CandidateInfo("recorded", "", declaration), response.outputs, errors)
    with Evaluator(executor, "recorded", capabilities=capabilities) as evaluator:
        checks = evaluator.evaluate(case).checks
        return RecordedEvaluation(evaluator.fit_case(case), checks)
