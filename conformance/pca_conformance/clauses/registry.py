"""How a clause is declared."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass

from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.clauses.measurement import Measurement
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case
from pca_conformance.model.outputs import OUTPUTS

Measure = Callable[[EvaluationContext], Measurement]


@dataclass(frozen=True)
class Clause:
    id: str  # permanent
    formula: str
    source: str
    budget: str
    explanation: str
    measure: Measure
    requires: frozenset[str]
    excludes: frozenset[str]
    when: Callable[[Case], bool] | None
    textbook: bool  # it is part of the textbook profile
    stage: str  # of the computation; clauses of one stage are diagnosed together
    cause: str  # of any failure of it, if that needs no diagnosis

    def applies(self, case: Case, capabilities: Capabilities) -> bool:
        """This is decided before the candidate is called, so that a run's checks can be listed."""
        if case.only_check:
            return case.only_check.clause == self.id
        if not self.requires <= capabilities.available or self.excludes & capabilities.available:
            return False
        if case.sample.matrix and any(OUTPUTS[name].requires_rows for name in self.requires):
            return False
        return self.when is None or self.when(case)


CLAUSES: dict[str, Clause] = {}


def clause(
    clause_id: str,
    formula: str,
    *,
    source: str,
    budget: str = "none",
    requires: str = "",
    excludes: str = "",
    when: Callable[[Case], bool] | None = None,
    textbook: bool = False,
    stage: str = "",
    cause: str = "",
    explanation: str = "",
) -> Callable[[Measure], Measure]:
    """Register a measure, whose docstring is its specification. `requires` and `excludes` list outputs."""

    def register_measure(measure: Measure) -> Measure:
        text = explanation or inspect.getdoc(measure) or ""
        outputs = frozenset(requires.split()), frozenset(excludes.split())
        CLAUSES[clause_id] = Clause(
            clause_id, formula, source, budget, text, measure, *outputs, when, textbook, stage, cause
        )
        return measure

    return register_measure


def is_complete(case: Case) -> bool:
    return case.is_complete


def never_applies(case: Case) -> bool:
    """For a clause that judges only the cases which name it."""
    return False
