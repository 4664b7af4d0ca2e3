"""A fit with no number of components."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterator

from pca_conformance.cases.ordinary import BASE_SHAPES, make_ordinary_sample
from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.clauses.measurement import Measurement, report_violation
from pca_conformance.features.base import register_feature
from pca_conformance.features.dedicated import (
    STANDARD_BUDGETS,
    DedicatedFeature,
    dedicated_clause,
    generate_solver_variants,
    measure_standard_clauses,
    require_correct_plain_fit,
    restate_fit,
)
from pca_conformance.features.probing import Probe
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case
from pca_conformance.model.errors import ErrorInfo
from pca_conformance.model.parameters import Parameter

_SHARE_PARAMETER = re.compile("var|thresh|energy|ratio|share|percent|fraction|explained")


def _omit_count(case: Case) -> Case:
    return dataclasses.replace(case, request=dataclasses.replace(case.request, k=None))


def _get_fixed_count(parameter: Parameter) -> int | None:
    """A default of None, 0 or −1 stands for a count that depends on the data."""
    return parameter.value if type(parameter.value) is int and parameter.value > 0 else None


@register_feature
class DefaultCount(DedicatedFeature):
    name = "default_count"
    is_extended = True
    companions = ("standardize", "whiten", "weights", "sparse", "frame", "batches")

    def explore(self, probe: Probe) -> Parameter | None:
        count = next((one for one in probe.list_free_parameters("count") if not one.is_required), None)
        has_alternative = any(
            one.value is None and _SHARE_PARAMETER.search(one.name) for one in probe.list_free_parameters()
        )
        if count and has_alternative:  # it may require one of the two
            case = _omit_count(self.make_case(probe.capabilities, "probe", probe.sample))
            failure = probe.fit_case(case).response.failure
            return None if failure and failure.is_deliberate else count
        return count

    def generate_cases(self, capabilities: Capabilities) -> Iterator[Case]:
        parameter: Parameter = capabilities.findings[self.name]
        fixed_count = _get_fixed_count(parameter)
        cases = list(self.generate_ordinary_cases(capabilities, options=("whiten", "standardize", "batches")))
        cases += [variant for case in cases[1:3] for variant in generate_solver_variants(capabilities, case)]
        if "batches" in capabilities.options:  # the default must not depend on the size of one batch
            tall = make_ordinary_sample(*BASE_SHAPES["tall"])
            for label, sizes in (("few-rows-first", (2, 30, 38)), ("few-rows-last", (38, 30, 2))):
                case = self.make_case(capabilities, label, tall, ("batches",), batches=sizes)
                cases.append(dataclasses.replace(case, may_raise=True))
        narrow = capabilities.make_case("", make_ordinary_sample(9, 2, scale=3.0))
        if not (fixed_count or capabilities.get_exceeded_limit(narrow)):
            source = make_ordinary_sample(*BASE_SHAPES["small"])
            cases.append(self.make_case(capabilities, "refit", source, prefit_data=narrow.sample.data))
        for case in cases:
            if _can_omit_count(capabilities, case):  # a named rule need not apply to wide data
                yield dataclasses.replace(
                    _omit_count(case), may_raise=case.may_raise or isinstance(parameter.value, str)
                )

    def can_extend(self, capabilities: Capabilities, case: Case) -> bool:
        is_full = case.request.k == capabilities.get_max_component_count(case.sample)
        return is_full and _can_omit_count(capabilities, case) and super().can_extend(capabilities, case)

    def extend_case(self, capabilities: Capabilities, case: Case) -> Iterator[Case]:
        # The default may be a rule, or include a null component that cannot be whitened.
        may_raise = isinstance(capabilities.findings[self.name].value, str | float) or case.request.whiten
        may_raise |= case.may_raise or capabilities.declaration.has_whitened_scores
        yield dataclasses.replace(self.add_to_case(case, k=None), may_raise=may_raise)


def _can_omit_count(capabilities: Capabilities, case: Case) -> bool:
    """A fixed default must fit the data, and truncating between batches is approximate."""
    parameter: Parameter = capabilities.findings[DefaultCount.name]
    is_possible = (_get_fixed_count(parameter) or 0) <= capabilities.get_max_component_count(case.sample)
    return is_possible and not (case.request.batches and parameter.value is not None)


def _accepts_refusal(case: Case, error: ErrorInfo) -> bool:
    """The default solver must take the default count. Another, such as ARPACK, may need an explicit one."""
    return error.is_deliberate and bool(case.request.solver or case.request.parameters)


@dedicated_clause(
    "default-count",
    "the default number of components gives a PCA",
    source="this suite",
    budget=STANDARD_BUDGETS,
    cause="default-count-path",
    accepts_refusal=_accepts_refusal,
    requires_correct_fit=False,  # a count that differs between two fits needs no confirmation
)
def check_default_count(context: EvaluationContext) -> Measurement:
    """With no number of components, the fit passes every clause. An integer default is the number returned.
    Any other may stand for any number from 1 up, which neither an earlier fit of the same model nor a
    division into batches changes."""
    case, count = context.case, context.outputs.component_count
    if case.request.prefit_data is not None or case.request.batches:
        request = dataclasses.replace(case.request, prefit_data=None, batches=())
        fresh = context.fit_case(dataclasses.replace(case, request=request))
        if fresh.has_valid_outputs and (expected := fresh.outputs.component_count) != count:
            if not case.request.batches:
                return report_violation(
                    f"number of components after a refit: expected {expected}, actual {count}"
                )
            # `fit` and `partial_fit` may return different numbers of null components.
            if fresh.outputs.resolved_count != context.outputs.resolved_count:
                return report_violation(
                    f"number of components after batches: expected {expected}, actual {count}"
                )
    k = _get_fixed_count(context.capabilities.findings[DefaultCount.name]) or max(count, 1)
    request = dataclasses.replace(case.request, k=min(k, case.sample.max_component_count))
    measurement = measure_standard_clauses(restate_fit(context, request=request))
    if measurement.failed:
        require_correct_plain_fit(context)
    return measurement
