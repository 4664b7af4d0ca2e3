"""One small fit, which shows what the suite understands of a candidate."""

from __future__ import annotations

from dataclasses import dataclass

from pca_conformance.cases.ordinary import make_probe_sample
from pca_conformance.discovery.corrections import suggest_corrections
from pca_conformance.engine.evaluator import Evaluator
from pca_conformance.model.checks import Check
from pca_conformance.numerics.accuracy import suppress_warnings

_SHAPE, _COUNT = (7, 4), 3


@dataclass
class ProbeResult:
    case: str
    checks: list[Check]
    advice: list[str]

    @property
    def failures(self) -> list[Check]:
        return [check for check in self.checks if check.failed]


def probe_candidate(evaluator: Evaluator) -> ProbeResult:
    """Evaluate one input with n, m and k all different, so that a transposition shows."""
    source = make_probe_sample(evaluator.capabilities.declaration, *_SHAPE)
    with suppress_warnings():
        case = next(iter(evaluator.failed_cases), None) or evaluator.capabilities.make_case(
            "probe", source, _COUNT
        )
        evaluation = evaluator.evaluate(case)
        result = ProbeResult(str(evaluation.summary), list(evaluation.checks.values()), [])
        if result.failures and not (context := evaluator.fit_case(case)).response.failure:
            result.advice = suggest_corrections(context)
    return result
