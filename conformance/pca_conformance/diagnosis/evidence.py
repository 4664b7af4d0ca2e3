"""An evaluated case, and the counterfactuals that can be run on it."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.diagnosis.counterfactuals import Counterfactual
from pca_conformance.diagnosis.failure_groups import FailureGroup, get_worst_ratio
from pca_conformance.model.case import Case
from pca_conformance.model.checks import Check
from pca_conformance.model.errors import NotEvaluableError
from pca_conformance.model.outputs import VARIANCE_OUTPUTS

ClauseChecker = Callable[[EvaluationContext], dict[str, Check]]

# A narrow failure can turn into a narrow pass by luck, so a change must gain this factor to count.
_MIN_IMPROVEMENT = 10


class EvaluatedCase:
    """A case and its checks. Each counterfactual is fitted at most once."""

    def __init__(self, context: EvaluationContext, checks: dict[str, Check], checker: ClauseChecker) -> None:
        self.context, self.checks, self._checker = context, checks, checker
        self.failed = {name for name, check in checks.items() if check.failed}
        self._counterfactuals: dict[Counterfactual, EvaluatedCase | None] = {}

    def evaluate_case(self, case: Case | None) -> EvaluatedCase | None:
        """The same candidate on another case, if that is within its limits."""
        if (
            case is None
            or not self.context.can_fit_again
            or self.context.capabilities.get_exceeded_limit(case)
        ):
            return None
        try:
            _ = case.sample.reference
        except ValueError:  # the change made it invalid: a column constant, or a matrix indefinite
            return None
        context = self.context.fit_case(case)
        return EvaluatedCase(context, self._checker(context), self._checker)

    def correct_variance_factor(self) -> EvaluatedCase:
        """Return this case with the variances of every fit scaled so that the first is right."""
        fit_original = self.context.fit_case

        def correct_context(context: EvaluationContext) -> EvaluationContext:
            outputs = dict(context.response.outputs)
            with contextlib.suppress(NotEvaluableError, IndexError):
                factor = (
                    context.expected_variances[0] / context.outputs.variances[0]
                    if context.has_valid_outputs
                    else 1
                )
                for name in outputs.keys() & VARIANCE_OUTPUTS if 0 < factor < np.inf else ():
                    outputs[name] = outputs[name] * (factor if name == "variances" else np.sqrt(factor))
            response = dataclasses.replace(context.response, outputs=outputs)
            return EvaluationContext(
                context.case, response, context.capabilities, lambda case: correct_context(fit_original(case))
            )

        corrected = correct_context(self.context)
        corrected.can_fit_again = self.context.can_fit_again
        return EvaluatedCase(corrected, self._checker(corrected), self._checker)

    def evaluate_counterfactual(self, change: Counterfactual) -> EvaluatedCase | None:
        if self.context.case.sample.table:  # only a few of its rows are at hand
            return None
        if change not in self._counterfactuals:
            self._counterfactuals[change] = self.evaluate_case(change(self.context))
        return self._counterfactuals[change]


@dataclass(frozen=True)
class Evidence:
    """What a rule may ask about one failure group of one case."""

    evaluated: EvaluatedCase
    group: FailureGroup

    @property
    def context(self) -> EvaluationContext:
        return self.evaluated.context

    @property
    def failures(self) -> list[Check]:
        return self.group.list_failures(self.evaluated.checks)

    @property
    def digits(self) -> float:
        return self.group.get_min_digits(self.evaluated.checks)

    def get_ratio(self, *clauses: str) -> float:
        return get_worst_ratio(self.evaluated.checks, clauses)

    def fails(self, *clauses: str) -> bool:
        """Whether any of these clauses fails, as part of this group."""
        return not self.evaluated.failed.isdisjoint(self.group.clauses.intersection(clauses))

    def passes(self, *clauses: str) -> bool:
        return self.evaluated.failed.isdisjoint(clauses)

    def passes_after(self, change: Counterfactual) -> bool:
        changed = self.evaluated.evaluate_counterfactual(change)
        if changed is None:
            return False
        failing = [check.clause for check in self.failures]
        repeated = [changed.checks[name] for name in failing if name in changed.checks]
        if not repeated or not self.group.numeric:
            return not changed.failed
        return (
            not self.group.list_failures(changed.checks)
            and (
                any(check.outcome == "pass" for check in repeated)
                or not self.context.reference.largest_variance
            )
            and _MIN_IMPROVEMENT * get_worst_ratio(changed.checks, failing) <= self.get_ratio(*failing)
        )

    def apply_predicate(self, test: Predicate) -> object:
        try:
            return test(self)
        except (NotEvaluableError, np.linalg.LinAlgError):  # an output is missing, or not finite
            return False


# It returns a truth value, or a Cause that is more specific than that of its rule.
Predicate = Callable[[Evidence], object]
