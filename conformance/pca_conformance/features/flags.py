"""Boolean parameters of unknown meaning, and the list of the parameters that no case sets."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pca_conformance.cases.ordinary import BASE_SHAPES, make_ordinary_sample
from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.clauses.measurement import Measurement, compare, report_violation, select_worst
from pca_conformance.execution.fitting import FitSession
from pca_conformance.features.base import register_feature
from pca_conformance.features.dedicated import (
    COMMON_OUTPUTS,
    DedicatedFeature,
    dedicated_clause,
    make_skip_error,
    measure_standard_clauses,
    restate_fit,
)
from pca_conformance.features.probing import Probe
from pca_conformance.features.snapshots import capture_array, compare_snapshots, compute_rounding_budget
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case
from pca_conformance.model.errors import ErrorInfo, NotEvaluableError

# Each pattern is searched in a parameter's name.
_NEVER_FLIPPED = re.compile(
    "plot|show|display|draw|save|write|export|dump|download|cache|file|interactive|debug"  # side effects
    "|gpu|cuda|device|parallel|distributed"  # other hardware or processes
    "|rowvar|transpose|precomputed|^is_|^assume_|cent(e?re?|er)d$"  # a statement about the input
    "|approx|random|stochastic|fast|iterat|half|16"  # fewer digits
    "|trend|diff|smooth|lag$"  # the rows are a time series
)
_KEEPS_RESULT = re.compile("^(verbose|quiet|silent|progress|copy|copy_x|in_?place|check_\\w+|overwrite\\w*)$")
_SELECTS_SOLVER = re.compile("^(use_)?(svd|eig|eigh|eigen|gram|dual)$")
_MAY_OVERWRITE = re.compile("copy|place|overwrite|destr|memory|safe|preserve|keep")
_SCALES = re.compile("scal|std|standard|normali[sz]|unit_var|cor(r|$)|whiten|sphere|bias")
_MAY_OMIT_OUTPUTS = re.compile("^(compute|calc|calculate|store|keep|return)_")


class FoundFlags(NamedTuple):
    flipped_values: dict[str, bool]
    solver_names: set[str]  # these choose between exact solvers

    def keeps_result(self, name: str) -> bool:
        return bool(_KEEPS_RESULT.match(name.lower())) or name.lower() in self.solver_names


@register_feature
class Flags(DedicatedFeature):
    name = "flags"

    def explore(self, probe: Probe) -> FoundFlags | None:
        claimed = {getattr(finding, "parameter", None) for finding in probe.capabilities.findings.values()}
        values = {
            one.name: not one.value
            for one in probe.list_free_parameters()
            if isinstance(one.value, bool) and one.name not in claimed
            if not _NEVER_FLIPPED.search(one.name.lower())
        }
        # Without both decompositions in the code, `use_svd=False` may select an iteration.
        names = probe.interface.code_names
        has_both = "svd" in names and bool(names & {"eig", "eigh"})
        solver_names = {name for name in map(str.lower, values) if has_both and _SELECTS_SOLVER.match(name)}
        return FoundFlags(values, solver_names) if values else None

    def generate_cases(self, capabilities: Capabilities) -> Iterator[Case]:
        for name, value in capabilities.findings[self.name].flipped_values.items():
            setting = {name: value}
            yield from self.generate_ordinary_cases(
                capabilities, ("tall", "wide"), (), k=2, parameters=setting
            )
            small = make_ordinary_sample(*BASE_SHAPES["small"])
            is_combined = "fit_scores" in capabilities.outputs
            yield self.make_case(
                capabilities, "all-small", small, k=None, parameters=setting, fit_transform=is_combined
            )

    def can_extend(self, capabilities: Capabilities, case: Case) -> bool:
        return case.form != "read-only"  # a flag such as `copy` may allow the fit to overwrite its input

    def extend_case(self, capabilities: Capabilities, case: Case) -> Iterator[Case]:
        flags = capabilities.findings[self.name]
        for name, value in flags.flipped_values.items():
            if flags.keeps_result(name):
                yield self.add_to_case(case, parameters={name: value})

    def observe(self, session: FitSession) -> None:
        if (restored := session.response.outputs.get("restored")) is not None:
            session.response.extras[self.name] = capture_array(
                lambda: session.convert_output("new_scores", session.transform(session.make_input(restored)))
            )

    def list_not_judged(self, capabilities: Capabilities, cases: list[Case]) -> list[str]:
        # A repeated seed says nothing of the solver that it is tried with.
        settings = [case.request.parameters for case in cases]
        tried_names = {name for setting in settings for name in setting}
        tried_values = {item for setting in settings if len(setting) == 1 for item in setting.items()}
        listed = []
        for one in capabilities.parameters:
            values = [
                value for value in one.choices if value != one.value and (one.name, value) not in tried_values
            ]
            if values and one.role != "option":
                listed.append(f"parameter {one.name} = {'/'.join(values)}")
            elif one.role == "other" and one.name not in tried_names:
                listed.append(f"parameter {one.name}")
        return listed


def _accepts_refusal(case: Case, error: ErrorInfo) -> bool:
    (name,) = case.request.parameters
    is_bug = error.is_programming_error or _KEEPS_RESULT.match(name.lower())
    return error.is_deliberate or not is_bug or bool(_MAY_OMIT_OUTPUTS.match(name))


@dedicated_clause(
    "flags",
    "with a boolean parameter flipped, the model agrees with itself",
    source="scikit-learn's estimator interface",
    budget="g for float32, times the largest score",
    cause="flag-path",
    accepts_refusal=_accepts_refusal,
)
def check_flags(context: EvaluationContext) -> Measurement:
    """The fitted scores are those of `transform`, a row gets the same scores alone, and with all components
    `transform` undoes `inverse_transform`. The model and the input stay unchanged. With a flag that scales,
    such as `with_std`, the outputs are finite, the scores uncorrelated, and all the shares sum to 1. One that
    cannot change the result, such as `copy`, `verbose` or `use_svd`, is held to every clause."""
    (name,), response = map(str.lower, context.case.request.parameters), context.response
    observations, declaration = response.observations, context.capabilities.declaration
    if _MAY_OVERWRITE.search(name):
        declaration = declaration.merge({"overwrites_input": True})
    if context.capabilities.findings[Flags.name].keeps_result(name):
        return measure_standard_clauses(restate_fit(context, declaration=declaration))
    for output in sorted(response.errors.keys() & COMMON_OUTPUTS):
        raise NotEvaluableError(response.errors[output])
    if context.outputs.shape_error:
        raise make_skip_error(f"parameter {name} changes the form of the outputs")
    for output in sorted(response.outputs.keys() & COMMON_OUTPUTS):
        if not np.isfinite(context.outputs.get_raw(output)).all():
            if not _SCALES.search(name):  # such as a logarithm, of data that are negative
                raise make_skip_error(f"parameter {name} does not apply to these data")
            return report_violation(f"{output}: expected finite values")
    changed_input = None if declaration.overwrites_input else observations.get("changed_input")
    measurements = [report_violation(observations.get("changed_model") or changed_input)]
    measurements += _compare_entry_points(context)
    if _SCALES.search(name) and "scores" in response.outputs:
        measurements.append(_measure_correlations(context))
    if _SCALES.search(name) and "ratios" in response.outputs and context.case.is_complete:
        total, budget = context.outputs.get_raw("ratios").sum(), _compute_budget(context)
        measurements.append(compare(total, 1.0, budget, 1.0, "sum of the shares"))
    return select_worst(*measurements)


def _compare_entry_points(context: EvaluationContext) -> Iterator[Measurement]:
    outputs, case = context.response.outputs, context.case
    pairs = {"by fit_transform": (outputs.get("fit_scores"), outputs.get("scores"))}
    if (new_scores := outputs.get("new_scores")) is not None:  # the first new row is the first of the data
        pairs["of a row given alone"] = outputs.get("single_scores"), new_scores[:1]
        pairs["of a fitted row given again"] = new_scores[:1], outputs.get("scores", new_scores)[:1]
        if context.outputs.component_count == case.sample.shape[1] < case.sample.shape[0]:
            pairs["after inverse_transform"] = context.response.extras.get(Flags.name), new_scores
    for event, (actual, expected) in pairs.items():
        if isinstance(actual, np.ndarray) and expected is not None:
            # Null components of wide data are noise. The flag may also lower the precision.
            count = context.outputs.resolved_count
            yield compare_snapshots(
                context, {"scores": actual[:, :count]}, {"scores": expected[:, :count]}, event, "float32"
            )


def _compute_budget(context: EvaluationContext) -> float:
    return compute_rounding_budget(context, "float32") + context.capabilities.declaration.tolerance


def _measure_correlations(context: EvaluationContext) -> Measurement:
    scores = context.outputs.get_raw("scores")[:, : context.outputs.resolved_count]
    # Uncentred components are orthogonal about zero, and uncentred scores about their mean.
    measurements = []
    for shifted in (scores, scores - scores.mean(axis=0)):
        products = shifted.T @ shifted
        scale, location = products.max(initial=0), "product of scores {0} and {1}"
        budget = _compute_budget(context)
        measurements.append(compare(products, np.diag(np.diag(products)), budget * scale, scale, location))
    return min(measurements, key=lambda measurement: measurement.ratio or 0)
