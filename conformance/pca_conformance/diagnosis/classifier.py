"""From a failed check to its cause: find the simplest case with the same failure, and apply the rules."""

from __future__ import annotations

import math
import weakref
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.diagnosis import rules
from pca_conformance.diagnosis.causes import CAUSES
from pca_conformance.diagnosis.control_cases import ControlCase, list_control_cases
from pca_conformance.diagnosis.evidence import ClauseChecker, EvaluatedCase, Evidence
from pca_conformance.diagnosis.failure_groups import FIT, FailureGroup, get_failure_group, is_numeric
from pca_conformance.model.case import Case
from pca_conformance.model.checks import Cause, Check

# A failure with this many digits fewer than on ordinary data may have a second cause.
_SECOND_CAUSE_DIGITS = 3
_UNKNOWN = CAUSES["unknown"]


class _Diagnosis(NamedTuple):
    clause: str
    numeric: bool
    cause: Cause
    digits: float
    is_finite: bool


# For each candidate, what each control case showed. It holds no context, so it keeps no candidate alive.
_CONTROL_DIAGNOSES: weakref.WeakKeyDictionary[Any, dict[ControlCase, list[_Diagnosis]]] = (
    weakref.WeakKeyDictionary()
)


def _is_finite(group: FailureGroup, checks: dict[str, Check]) -> bool:
    return all(math.isfinite(check.ratio or 0) for check in group.list_failures(checks))


def diagnose(context: EvaluationContext, checks: dict[str, Check], checker: ClauseChecker) -> None:
    """Give each failed check its cause."""
    if failures := [check for check in checks.values() if check.failed]:
        classifier = FailureClassifier(
            EvaluatedCase(context, checks, checker),
            () if context.case.only_check else list_control_cases(context.case),
        )
        for check in failures:
            check.cause = classifier.get_cause(check)


class FailureClassifier:
    def __init__(
        self, evaluated: EvaluatedCase, controls: Sequence[ControlCase], is_control: bool = False
    ) -> None:
        self._evaluated, self._controls, self._is_control = evaluated, controls, is_control
        self._causes: dict[FailureGroup, Cause] = {}

    def get_cause(self, check: Check) -> Cause:
        evaluated = self._evaluated
        if plain := rules.get_evident_cause(check, evaluated.failed):
            return CAUSES[plain]
        equivalent = evaluated.context.case.equivalent
        if equivalent and check.clause == equivalent.clause and is_numeric(check):
            return self._get_disagreement_cause(check, equivalent.case)
        group = get_failure_group(check, evaluated.checks)
        if group not in self._causes:
            self._causes[group] = self._classify(group)
        cause = self._causes[group]
        return self._find_cause_beside_factor(check) or cause if cause.id == "wrong-factor" else cause

    @cached_property
    def _corrected(self) -> FailureClassifier:
        return FailureClassifier(self._evaluated.correct_variance_factor(), ())

    def _find_cause_beside_factor(self, check: Check) -> Cause | None:
        """A wrong factor leaves no correct digit, so it would absorb every other fault of the fit."""
        corrected = self._corrected._evaluated
        if check.clause not in corrected.failed or corrected.failed.isdisjoint(FIT):
            return None
        group = get_failure_group(corrected.checks[check.clause], corrected.checks)
        if group not in self._corrected._causes:
            self._corrected._causes[group] = self._corrected._classify(group)
        return self._corrected._causes[group]

    def _get_disagreement_cause(self, check: Check, equivalent: Case) -> Cause:
        """It is the fault of whichever of the two answers is wrong."""
        if own := self._find_numeric_failure(excluded=check):
            return self.get_cause(own)
        evaluated = self._evaluated.evaluate_case(equivalent)
        classifier = evaluated and FailureClassifier(evaluated, list_control_cases(equivalent))
        wrong = classifier and classifier._find_numeric_failure(excluded=check)
        return classifier.get_cause(wrong) if classifier and wrong else _UNKNOWN

    def _find_numeric_failure(self, excluded: Check) -> Check | None:
        checks = self._evaluated.checks.values()
        return next((one for one in checks if one.failed and is_numeric(one) and one is not excluded), None)

    def _classify(self, group: FailureGroup) -> Cause:
        known = self._find_control_diagnosis(group)
        # A fault that leaves ordinary data finite does not account for NaN.
        is_newly_infinite = known and known.is_finite and not _is_finite(group, self._evaluated.checks)
        if known and not is_newly_infinite:
            much_worse = group.get_min_digits(self._evaluated.checks) <= known.digits - _SECOND_CAUSE_DIGITS
            may_say_more = self._is_control and known.cause is _UNKNOWN
            if not (much_worse or may_say_more):
                return known.cause
        cause = rules.find_first_cause(Evidence(self._simplify(group), group), second=bool(known))
        return known.cause if known and cause is _UNKNOWN and not is_newly_infinite else cause

    def _find_control_diagnosis(self, group: FailureGroup) -> _Diagnosis | None:
        """The first diagnosis about any of its clauses; one with a name, if there is one."""
        found = (
            diagnosis
            for control in self._controls
            for diagnosis in self._diagnose_control(control)
            if diagnosis.clause in group.clauses and diagnosis.numeric == group.numeric
        )
        first = next(found, None)
        named = (one for one in chain([first], found) if one and one.cause is not _UNKNOWN)
        return next(named, first)

    def _simplify(self, group: FailureGroup) -> EvaluatedCase:
        """Remove whatever the failure does not depend on, so that a second fault cannot hide the first."""
        evaluated = self._evaluated
        for change in rules.SIMPLIFICATIONS:
            simpler = evaluated.evaluate_counterfactual(change)
            if simpler and group.list_failures(simpler.checks):
                evaluated = simpler
        return evaluated

    def _diagnose_control(self, control: ControlCase) -> list[_Diagnosis]:
        context = self._evaluated.context
        diagnoses = _CONTROL_DIAGNOSES.setdefault(context.fit_case, {})
        if control not in diagnoses:
            evaluated = self._evaluated.evaluate_case(control.make_case(context.capabilities))
            simpler_controls = self._controls[: self._controls.index(control)]
            diagnoses[control] = (
                FailureClassifier(evaluated, simpler_controls, is_control=True)._diagnose_failures()
                if evaluated
                else []
            )
        return diagnoses[control]

    def _diagnose_failures(self) -> list[_Diagnosis]:
        checks = self._evaluated.checks
        return [
            _Diagnosis(
                name,
                is_numeric(check),
                self.get_cause(check),
                get_failure_group(check, checks).get_min_digits(checks),
                _is_finite(get_failure_group(check, checks), checks),
            )
            for name, check in checks.items()
            if check.failed
        ]
