"""Clauses on invalid input. An error always passes; these judge a candidate that answers."""

from __future__ import annotations

import dataclasses

import numpy as np

from pca_conformance.clauses import scores, spectrum
from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.clauses.measurement import Measurement, report_violation, select_worst
from pca_conformance.clauses.normalized_outputs import count_components
from pca_conformance.clauses.registry import clause, never_applies
from pca_conformance.model.case import Case
from pca_conformance.model.errors import ErrorCode, ErrorInfo, NotEvaluableError

_RESULTS = ("variances", "deviations", "singular_values", "ratios", "components", "scores")
_MEASURES = {
    "variances": spectrum.check_variances,
    "ratios": spectrum.check_shares,
    "components": spectrum.check_orthonormal,
    "scores": scores.check_uncorrelated_scores,
}


def _get_results(context: EvaluationContext) -> dict[str, np.ndarray]:
    return {name: context.response.outputs[name] for name in _RESULTS if name in context.response.outputs}


def _get_model_outputs(context: EvaluationContext) -> dict[str, np.ndarray]:
    """Where a user looks first: one bad row of scores does not excuse plausible variances and axes."""
    results = _get_results(context)
    return {name: value for name, value in results.items() if name != "scores"} or results


def _has_non_finite(outputs: dict[str, np.ndarray]) -> bool:
    return any(not np.isfinite(value).all() for value in outputs.values())


def has_finite_new_scores(context: EvaluationContext) -> bool:
    """Whether each of the invalid new rows got finite scores."""
    invalid_input, given = context.case.invalid_input, context.response.outputs.get("new_scores")
    assert invalid_input
    assert invalid_input.new_rows is not None
    return (
        given is not None
        and given.shape[:1] == invalid_input.new_rows.shape[:1]
        and bool(np.isfinite(given).all())
    )


def _check_against_valid_sample(context: EvaluationContext, outputs: dict[str, np.ndarray]) -> Measurement:
    """Judge the outputs as an answer to the nearest valid problem."""
    invalid_input, case = context.case.invalid_input, context.case
    assert invalid_input
    assert invalid_input.valid_sample
    count = min(
        count_components(outputs), context.capabilities.get_max_component_count(invalid_input.valid_sample)
    )
    if not count:
        return report_violation(None)
    valid = Case(case.id, invalid_input.valid_sample, dataclasses.replace(case.request, k=count))
    baseline = context.fit_case(valid)
    capabilities = dataclasses.replace(context.capabilities, outputs=frozenset(outputs))
    request = dataclasses.replace(
        case.request, k=min(count_components(outputs), invalid_input.valid_sample.max_component_count)
    )
    response = dataclasses.replace(context.response, outputs=outputs)
    given = EvaluationContext(
        dataclasses.replace(valid, request=request), response, capabilities, context.fit_case
    )
    measures = [measure for name, measure in _MEASURES.items() if name in capabilities.available]
    if not baseline.has_valid_outputs or any(measure(baseline).failed for measure in measures):
        raise NotEvaluableError(
            ErrorInfo(ErrorCode.BLOCKED, "its answer to the nearest valid input is wrong too")
        )
    if error := given.outputs.shape_error:
        return report_violation(error.message, error.code)
    return select_worst(report_violation(None), *(measure(given) for measure in measures))


@clause(
    "non-finite-input",
    "NaN or ∞ gives an error, NaN, or the declared treatment",
    source="this suite",
    budget="that of `variances`, for a declared treatment",
    when=never_applies,
    cause="unchecked-input",
)
def check_non_finite_input(context: EvaluationContext) -> Measurement:
    """Finite results are wrong unless the candidate declares `missing` and they are right for that
    treatment. A row with NaN that is given to `transform` gets an error or scores that are not finite."""
    invalid_input = context.case.invalid_input
    assert invalid_input
    if invalid_input.new_rows is not None:
        return report_violation(
            "transform gave finite scores for a row with NaN" if has_finite_new_scores(context) else None
        )
    if _has_non_finite(_get_model_outputs(context)) or not count_components(_get_model_outputs(context)):
        return report_violation(None)
    if invalid_input.valid_sample is None:
        return report_violation("it gave finite results, and declares no treatment of missing values")
    return _check_against_valid_sample(context, _get_model_outputs(context))


@clause(
    "impossible-k",
    "k outside 1 … min(n, m) gives an error, or only right components",
    source="this suite",
    budget="those of `variances`, `shares`, `orthonormal` and `uncorrelated-scores`",
    when=never_applies,
    cause="unchecked-input",
)
def check_impossible_k(context: EvaluationContext) -> Measurement:
    """Returning the components that exist is a fair answer. Padding them with invented ones is not.
    A component counts if every output has it, and if its axis and scores are not all zero or NaN."""
    by_component = {
        name: np.atleast_1d(value.T if name == "scores" else value)
        for name, value in _get_results(context).items()
    }
    count = min(map(len, by_component.values()), default=0)
    for name in by_component.keys() & {"components", "scores"}:
        while count and not np.nan_to_num(by_component[name][count - 1]).any():
            count -= 1
    kept = {
        name: value[:count].T if name == "scores" else value[:count] for name, value in by_component.items()
    }
    return _check_against_valid_sample(context, kept)


@clause(
    "degenerate-shapes",
    "one row, or no data, gives an error or no variance",
    source="this suite",
    when=never_applies,
    cause="unchecked-input",
)
def check_degenerate_shapes(context: EvaluationContext) -> Measurement:
    """Such input has no variance to report, so variances and scores are zero, NaN or absent."""
    for name, value in _get_results(context).items():
        uncentred = name == "scores" and context.capabilities.declaration.scores != "centred"
        if (
            name not in ("components", "ratios")
            and not uncentred
            and np.any(np.isfinite(value) & (np.abs(value) > 1e-5))
        ):
            return report_violation(
                f"{name}: expected zero, NaN or none, actual {value.ravel()[:3].tolist()}"
            )
    return report_violation(None)


@clause(
    "constant-column",
    "standardising a constant column gives an error, or leaves it out",
    source="16.1.5",
    budget="that of `variances`",
    when=never_applies,
    cause="constant-column",
)
def check_constant_column(context: EvaluationContext) -> Measurement:
    """Its correlations are 0/0. The variances must be those of the other columns, and finite; rounding
    noise must not be scaled up into a variable."""
    results = _get_results(context)
    if _has_non_finite(results):
        return report_violation("finite input gave results that are not finite")
    others = context.case.sample.shape[1] - 1
    kept = {name: value[..., :others] for name, value in results.items() if name != "components"}
    return _check_against_valid_sample(context, kept)
