"""Features that have cases of their own, each judged by the feature's one clause.

That clause may restate the fit as a plain PCA, and apply the standard clauses to it. It fails only if the
same case without the feature passes, which confirms its cause.
"""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

import numpy as np

from pca_conformance.cases.ordinary import BASE_SHAPES, make_ordinary_sample
from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.clauses.evaluation import evaluate_clauses
from pca_conformance.clauses.measurement import Measurement, select_worst
from pca_conformance.clauses.normalized_outputs import count_components
from pca_conformance.clauses.registry import CLAUSES, Measure, clause, never_applies
from pca_conformance.execution.fitting import FIT_HOOKS, FitSession
from pca_conformance.features.base import FEATURES, Feature, make_feature_case
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case, DedicatedCheck
from pca_conformance.model.checks import Check
from pca_conformance.model.errors import ErrorCode, ErrorInfo, NotEvaluableError
from pca_conformance.model.outputs import OUTPUTS
from pca_conformance.model.request import Request
from pca_conformance.model.sample import Sample

STANDARD_BUDGETS = "those of the clauses that it applies"
# What libraries define alike under any feature. They differ on the mean, the loadings and the noise.
COMMON_OUTPUTS = frozenset({"components", "variances", "deviations", "singular_values", "ratios"}) | {
    *("cumulative_ratios", "scores", "fit_scores", "new_scores", "single_scores", "restored")
}
_REFUSAL_CODES = (ErrorCode.RAISED, ErrorCode.NOT_UNDERSTOOD)

Choice = TypeVar("Choice")


class DedicatedFeature(Feature):
    """Its name, with hyphens for underscores, is the id of its clause."""

    is_crossed = False
    is_extended = False  # it is added to standard cases of each kind of data, size and history
    has_own_solver = False  # it may select other code for the whole fit, so it is added to all of those
    companions: tuple[str, ...] | None = None  # the options that those cases may use; None is any

    @property
    def clause_id(self) -> str:
        return self.name.replace("_", "-")

    def is_offered(self, capabilities: Capabilities) -> bool:
        return self.name in capabilities.findings

    def observe(self, session: FitSession) -> None:
        """Make further calls on the fitted model, and store their results in `session.response.extras`."""

    def make_case(
        self,
        capabilities: Capabilities,
        label: str,
        source: Sample,
        options: tuple[str, ...] = (),
        k: int | None = 3,
        new_rows: np.ndarray | None = None,
        **fields: Any,
    ) -> Case:
        """Make a case that uses this feature and `options`. `fields` are those of its request."""
        return self.add_to_case(
            make_feature_case(capabilities, label, source, options, k, **fields), new_rows
        )

    def add_to_case(self, case: Case, new_rows: np.ndarray | None = None, **fields: Any) -> Case:
        """Return a standard case with this feature, and with `fields` changed in its request."""
        request = dataclasses.replace(case.request, features=(self.name,), **fields)
        settings = (f"{name}-{value}" for name, value in request.parameters.items())
        return dataclasses.replace(
            case,
            id="+".join([case.id, self.clause_id, *settings]),
            request=request,
            dedicated_check=DedicatedCheck(self.clause_id, new_rows),
        )

    def can_extend(self, capabilities: Capabilities, case: Case) -> bool:
        return self.is_extended and (self.companions is None or {*case.options} <= {*self.companions})

    def extend_case(self, capabilities: Capabilities, case: Case) -> Iterator[Case]:
        """Yield a standard case that `can_extend` accepts, with each setting of this feature."""
        yield self.add_to_case(case)

    def generate_ordinary_cases(
        self,
        capabilities: Capabilities,
        shapes: Iterable[str] = BASE_SHAPES,
        options: Iterable[str] = ("whiten", "standardize"),
        k: int | None = 3,
        **fields: Any,
    ) -> Iterator[Case]:
        """Yield a case for each of `shapes`, and a tall one for each of `options` that is offered."""
        plans = [(shape, ()) for shape in shapes] + [
            ("tall", (option,)) for option in options if option in capabilities.options
        ]
        for shape, used in plans:
            source = make_ordinary_sample(*BASE_SHAPES[shape])
            is_combined = shape in ("tall", "wide") and "fit_scores" in capabilities.outputs
            is_combined &= not any(FEATURES[option].method for option in used)
            yield self.make_case(
                capabilities, f"ordinary-{shape}", source, used, k, fit_transform=is_combined, **fields
            )


def _list_exact_settings(capabilities: Capabilities) -> list[tuple[str, str]]:
    return [
        (one.parameter, one.value) for one in capabilities.findings.get("solver_choice", ()) if one.is_exact
    ]


def generate_solver_variants(capabilities: Capabilities, case: Case) -> Iterator[Case]:
    """Yield `case` with each declared or exact solver, since each has its own code for a feature."""
    request = case.request
    requests = {f"solver-{name}": dataclasses.replace(request, solver=name) for name in capabilities.solvers}
    for name, value in _list_exact_settings(capabilities):
        requests[f"{name}-{value}"] = dataclasses.replace(
            request, parameters={**request.parameters, name: value}
        )
    for label, variant in requests.items():
        yield dataclasses.replace(case, id=f"{case.id}+{label}", request=variant, is_combination=True)


def _observe_features(session: FitSession) -> None:
    for name in session.job.request.features:
        if isinstance(feature := FEATURES.get(name), DedicatedFeature):
            feature.observe(session)


FIT_HOOKS.append(_observe_features)


def dedicated_clause(
    clause_id: str,
    formula: str,
    *,
    source: str,
    cause: str,
    budget: str = "none",
    accepts_refusal: Callable[[Case, ErrorInfo], bool] = lambda case, error: False,
    requires_correct_fit: bool = True,
) -> Callable[[Measure], Measure]:
    """Register the clause of a `DedicatedFeature`.

    A refusal that `accepts_refusal` allows is reported as not tried. With `requires_correct_fit`, a failure
    is blocked if the case fails without the feature too.
    """

    def register_measure(measure: Measure) -> Measure:
        @functools.wraps(measure)
        def measure_and_confirm(context: EvaluationContext) -> Measurement:
            try:
                if context.response.failure:
                    raise NotEvaluableError(context.response.failure)
                measurement = measure(context)
            except NotEvaluableError as unavailable:
                error = unavailable.error
                if error.code in _REFUSAL_CODES:
                    if accepts_refusal(context.case, error):
                        raise make_skip_error(f"it refuses {_describe_usage(context.case)}") from None
                    require_correct_plain_fit(context)
                raise
            if measurement.failed and requires_correct_fit:
                require_correct_plain_fit(context)
            return measurement

        register = clause(clause_id, formula, source=source, budget=budget, when=never_applies, cause=cause)
        return register(measure_and_confirm)

    return register_measure


def make_skip_error(reason: str) -> NotEvaluableError:
    return NotEvaluableError(ErrorInfo(ErrorCode.UNSUPPORTED, reason))


def _describe_usage(case: Case) -> str:
    settings = [f"{name} = {value!r}" for name, value in case.request.parameters.items()]
    return " and ".join(settings or case.request.features)


def require_correct_plain_fit(context: EvaluationContext) -> None:
    case, request = context.case, context.case.request
    assert case.dedicated_check
    sample = case.dedicated_check.plain_sample or case.sample
    k = request.k
    if k is None and request.share is None:  # ask for the number that it chose
        max_count = context.capabilities.get_max_component_count(sample)
        k = min(count_components(context.response.outputs) or max_count, max_count)
    if k and request.prefit_data is not None:
        k = min(k, *request.prefit_data.shape)
    solvers = [] if "solver_choice" in request.features else _list_exact_settings(context.capabilities)
    parameters = dict(item for item in request.parameters.items() if item in solvers)
    request = dataclasses.replace(request, k=k, parameters=parameters, features=(), column_weights=None)
    checks = evaluate_standard_clauses(context.fit_case(Case(case.id, sample, request, case.form)))
    if any(check.failed or check.outcome == "declined" for check in checks):
        raise NotEvaluableError(
            ErrorInfo(ErrorCode.BLOCKED, "the same fit without this feature is wrong too")
        )


def require_valid_outputs(context: EvaluationContext) -> None:
    """Leave a malformed fit to the clause `answers`, which meets it in the standard cases."""
    if not context.has_valid_outputs:
        raise NotEvaluableError(ErrorInfo(ErrorCode.BLOCKED, "no answer to judge"))


def restate_fit(
    context: EvaluationContext,
    sample: Sample | None = None,
    request: Request | None = None,
    outputs: Mapping[str, np.ndarray] | None = None,
    names: Iterable[str] = OUTPUTS,
    **changes: Any,
) -> EvaluationContext:
    """Return the response as one to a standard case.

    Parameters
    ----------
    context : EvaluationContext
        Of the dedicated case.
    sample, request, outputs : optional
        They replace those of `context`.
    names : iterable of str
        The outputs to keep.
    **changes
        Fields of `Capabilities`.
    """
    case, response, kept = context.case, context.response, frozenset(names)
    response = dataclasses.replace(
        response,
        outputs={name: value for name, value in (outputs or response.outputs).items() if name in kept},
        errors={name: error for name, error in response.errors.items() if name in kept},
    )
    capabilities = dataclasses.replace(
        context.capabilities, outputs=context.capabilities.outputs & kept, **changes
    )
    standard = Case(case.id, sample or case.sample, request or case.request, case.form)
    return EvaluationContext(standard, response, capabilities, context.fit_case)


def evaluate_standard_clauses(context: EvaluationContext) -> list[Check]:
    clauses = (one for one in CLAUSES.values() if one.applies(context.case, context.capabilities))
    return list(evaluate_clauses(context, (one for one in clauses if one.stage != "grade")).values())


def measure_standard_clauses(context: EvaluationContext) -> Measurement:
    return select_first_failure(_generate_standard_measurements(context))


def _generate_standard_measurements(context: EvaluationContext) -> Iterator[Measurement]:
    for check in evaluate_standard_clauses(context):
        if check.outcome == "refused" and check.error_code:
            errors = (error for error in context.response.errors.values() if error.message == check.message)
            raise NotEvaluableError(next(errors, ErrorInfo(check.error_code, check.message)))
        yield Measurement(
            check.failed,
            check.failed or check.outcome == "pass",
            check.ratio,
            check.digits,
            check.allowed_digits,
            check.location and f"{check.location} ({check.clause})",
            check.actual,
            check.expected,
            check.message,
            check.error_code,
        )


def select_first_failure(measurements: Iterable[Measurement]) -> Measurement:
    """Return the first failure, since later ones may follow from it, or else the worst pass."""
    passes = []
    for measurement in measurements:
        if measurement.failed:
            return measurement
        passes.append(measurement)
    return select_worst(*passes)


def select_convention(choices: Iterable[Choice], restate: Callable[[Choice], EvaluationContext]) -> Choice:
    """Return the first choice that passes the standard clauses, or else the one that fails the fewest."""
    failure_counts = {}
    for choice in choices:
        checks = evaluate_standard_clauses(restate(choice))
        failure_counts[choice] = sum(check.failed or check.outcome == "blocked" for check in checks)
        if not failure_counts[choice]:
            break
    return min(failure_counts, key=failure_counts.__getitem__)
