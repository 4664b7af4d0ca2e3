"""Clauses that fail together for one reason. A group is diagnosed once, for all of its clauses."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from pca_conformance import features  # noqa: F401 - it registers clauses
from pca_conformance.clauses.registry import CLAUSES
from pca_conformance.model.checks import Check

# Correct PCAs stay near or below this error ÷ budget, so more hints at a fault that is not yet a failure.
SUSPICIOUS_RATIO = 5


def get_stage(stage: str) -> frozenset[str]:
    return frozenset(clause.id for clause in CLAUSES.values() if clause.stage == stage)


# The clauses of MODEL use the candidate's own variances and axes, so a wrong fit does not fail them.
FIT, SCORES, LOADINGS, NEW_ROWS, MODEL = map(get_stage, ("fit", "scores", "loadings", "transform", "model"))


@dataclass(frozen=True)
class FailureGroup:
    clauses: frozenset[str]
    numeric: bool = True  # False for a refusal or a malformed answer

    def list_failures(self, checks: Mapping[str, Check]) -> list[Check]:
        return [
            check
            for name, check in checks.items()
            if name in self.clauses and check.failed and is_numeric(check) == self.numeric
        ]

    def get_min_digits(self, checks: Mapping[str, Check]) -> float:
        """The fewest correct digits among its failures."""
        return min((check.digits or 0.0 for check in self.list_failures(checks)), default=0.0)

    @property
    def in_fit(self) -> bool:
        return self.clauses >= FIT


def is_numeric(check: Check) -> bool:
    return check.ratio is not None


def get_worst_ratio(checks: Mapping[str, Check], clauses: Iterable[str]) -> float:
    return max((checks[name].ratio or 0.0 for name in clauses if name in checks), default=0.0)


def get_failure_group(check: Check, checks: Mapping[str, Check]) -> FailureGroup:
    """Return the group of the earliest stage that is wrong enough to explain this failure."""
    name = check.clause
    if not is_numeric(check):
        return FailureGroup(frozenset({name}), numeric=False)
    if name in MODEL:
        return FailureGroup(MODEL)
    # Without axes, the scores are all that can be seen of the fit.
    fit = FIT if "orthonormal" in checks else FIT | SCORES
    for stage in (fit, SCORES) if name in NEW_ROWS else (fit,):
        if name in stage or any(checks[other].failed for other in stage & checks.keys()):
            return FailureGroup(stage)
        if SUSPICIOUS_RATIO < get_worst_ratio(checks, stage) > get_worst_ratio(checks, [name]) / 1000:
            return FailureGroup(stage | {name})
    if check.derived:  # the suite computed it from the fit
        return FailureGroup(fit | {name})
    return FailureGroup(next((group for group in (SCORES, LOADINGS) if name in group), frozenset({name})))
