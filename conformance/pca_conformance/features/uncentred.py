"""`center=False`. The expected values are those of the rows X and −X together, whose mean is zero."""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from pca_conformance.cases.ordinary import make_ordinary_sample
from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.clauses.measurement import Measurement, compare, select_worst
from pca_conformance.features.base import register_feature
from pca_conformance.features.dedicated import (
    COMMON_OUTPUTS,
    STANDARD_BUDGETS,
    DedicatedFeature,
    dedicated_clause,
    generate_solver_variants,
    measure_standard_clauses,
    restate_fit,
    select_convention,
)
from pca_conformance.features.probing import Probe
from pca_conformance.model.capabilities import Capabilities, Convention
from pca_conformance.model.case import Case
from pca_conformance.model.declaration import get_divisor
from pca_conformance.model.outputs import VARIANCE_OUTPUTS
from pca_conformance.model.request import Request
from pca_conformance.model.sample import Sample

_PARAMETER_NAMES = {
    *(
        "center",
        "centre",
        "centering",
        "centring",
        "center_data",
        "centre_data",
        "mean_center",
        "zero_center",
    ),
    *("demean", "with_mean", "rescale_with_mean", "subtract_mean", "remove_mean"),
}
_VARIANCE_OUTPUTS = {"variances", "deviations", "ratios", "cumulative_ratios"}


class UncentredConvention(NamedTuple):
    parameter: str
    divisor: str
    is_about_mean: bool = False  # it reports the variances of its scores, as scikit-learn's TruncatedSVD does


@functools.lru_cache(maxsize=16)
def _mirror_sample(sample: Sample) -> Sample:
    data = sample.data if sample.data.dtype.kind == "f" else sample.data.astype(np.int64)
    repeats = None if sample.repeats is None else np.tile(sample.repeats, 2)
    mirrored = Sample.from_array(np.vstack([data, -data]), repeats=repeats)
    return dataclasses.replace(mirrored, is_refined=sample.is_refined, given_new_rows=sample.new_rows)


@register_feature
class Uncentred(DedicatedFeature):
    name = "uncentred"
    is_option = has_own_solver = requires_raw_data = True

    def explore(self, probe: Probe) -> UncentredConvention | None:
        capabilities, declared = probe.capabilities, probe.capabilities.declaration
        names = [one.name for one in probe.list_free_parameters() if one.value is True]
        name = next((name for name in names if name in _PARAMETER_NAMES), None)
        # Libraries disagree on what to divide uncentred columns or scores by.
        if not name or declared.always_standardizes or declared.has_whitened_scores:
            return None
        case = self.make_case(capabilities, "probe", probe.sample, parameters={name: False})
        context = probe.fit_case(case)
        divisors = dict.fromkeys([capabilities.get_convention(case).divisor, "n", "n-1"])
        choices = [UncentredConvention(name, divisor) for divisor in divisors]
        if context.has_valid_outputs and _VARIANCE_OUTPUTS & context.response.outputs.keys():
            for choice in choices:
                if not _measure_variances_about_mean(context, choice).failed:
                    return choice._replace(is_about_mean=True)
        return select_convention(choices, functools.partial(_restate_as_mirrored, context))

    def describe_conventions(self, capabilities: Capabilities) -> list[str]:
        convention = capabilities.findings[self.name]
        origin = " about the mean" * convention.is_about_mean
        return [f"divisor {convention.divisor}{origin} with {convention.parameter} = False (inferred)"]

    def generate_cases(self, capabilities: Capabilities) -> Iterator[Case]:
        setting, options = {capabilities.findings[self.name].parameter: False}, _list_companions(capabilities)
        cases = [
            *self.generate_ordinary_cases(capabilities, options=options, parameters=setting),
            # Uncentred wide data have one more component than centred data.
            self.make_case(capabilities, "all-wide", make_ordinary_sample(6, 9), k=None, parameters=setting),
            self.make_case(capabilities, "far", make_ordinary_sample(30, 4, offset=30.0), parameters=setting),
        ]
        for case in (*cases, *generate_solver_variants(capabilities, cases[1])):
            yield dataclasses.replace(case, is_combination=case.is_combination or len(case.options) > 1)

    def can_extend(self, capabilities: Capabilities, case: Case) -> bool:
        return {*case.options} <= {*_list_companions(capabilities)}

    def extend_case(self, capabilities: Capabilities, case: Case) -> Iterator[Case]:
        yield self.add_to_case(case, parameters={capabilities.findings[self.name].parameter: False})


def _list_companions(capabilities: Capabilities) -> list[str]:
    """Only a reported mean square says what whitening divides by."""
    convention = capabilities.findings[Uncentred.name]
    has_mean_squares = (
        "variances" in capabilities.outputs and convention.divisor != "1" and not convention.is_about_mean
    )
    return [
        "sparse",
        "frame",
        "batches",
        *["share", "weights"] * (not convention.is_about_mean),
        *["whiten"] * has_mean_squares,
    ]


def _restate_as_mirrored(context: EvaluationContext, convention: UncentredConvention) -> EvaluationContext:
    """With the divisor n, the mirrored rows have the mean squares of the given ones as their variances."""
    case, outputs = context.case, dict(context.response.outputs)
    row_count, mirrored = case.sample.shape[0], _mirror_sample(case.sample)
    ratio = get_divisor(convention.divisor, row_count) / row_count
    factors = {"variances": ratio, "deviations": math.sqrt(ratio), "singular_values": math.sqrt(2)}
    if case.request.whiten:
        factors |= dict.fromkeys(
            ("scores", "fit_scores", "new_scores", "single_scores"), 1 / math.sqrt(ratio)
        )
    for name in outputs.keys() & factors:
        outputs[name] = outputs[name] * np.float64(factors[name])
    for name in outputs.keys() & {"scores", "fit_scores"}:
        outputs[name] = np.vstack([outputs[name], -outputs[name]])
    k = case.request.k
    if k == case.sample.max_component_count:  # null components may follow
        k = min(max(k, context.outputs.component_count), mirrored.max_component_count)
    names = COMMON_OUTPUTS - _VARIANCE_OUTPUTS if convention.is_about_mean else COMMON_OUTPUTS
    restated = restate_fit(
        context,
        mirrored,
        Request(k, case.request.share, whiten=case.request.whiten, fit_transform=case.request.fit_transform),
        outputs,
        names if case.request.weights is None else names - {*VARIANCE_OUTPUTS},  # the divisor is not known
        conventions={(False, None): Convention("n")},
    )
    restated.outputs.variance_unit /= ratio  # so that a failure shows the candidate's own variances
    return restated


def _measure_variances_about_mean(context: EvaluationContext, convention: UncentredConvention) -> Measurement:
    mirrored, outputs, data = (
        _restate_as_mirrored(context, convention),
        context.outputs,
        context.case.sample.data,
    )
    reference, count = mirrored.reference, min(outputs.component_count, mirrored.reference.rank)
    centred = (data - data.mean(axis=0, dtype=float)) / reference.unit
    squares = np.square(centred @ reference.get_axes(count)[:count].T).sum(axis=0)
    total = np.square(centred).sum()
    budget = 2 * len(data) * reference.largest_variance * mirrored.budgets.axis(reference.gaps[:count])
    divisor = get_divisor(convention.divisor, len(data)) / reference.unit**2
    readers: dict[str, tuple[float, Callable[[np.ndarray], np.ndarray]]] = {
        "variances": (divisor, np.asarray),
        "deviations": (divisor, np.square),
        "ratios": (total, np.asarray),
        "cumulative_ratios": (total, functools.partial(np.diff, prepend=0)),
    }
    return select_worst(
        *(
            compare(
                read(outputs.get_raw(name)[:count]) * factor,
                squares,
                budget,
                total,
                f"entry {{0}} of {name}",
                unit=1 / factor,
            )
            for name, (factor, read) in readers.items()
            if outputs.is_offered(name)
        )
    )


@dedicated_clause(
    "uncentred",
    "center=False gives the SVD of X itself",
    source="this suite",
    budget=STANDARD_BUDGETS,
    cause="uncentred-path",
)
def check_uncentred(context: EvaluationContext) -> Measurement:
    """Every clause holds with zero for the mean, in `transform` and `inverse_transform` too. The variances
    are mean squares, with a divisor of their own, and the shares are taken of their total. A candidate may
    instead take both the variances and the total about the mean, as scikit-learn's `TruncatedSVD` does."""
    convention = context.capabilities.findings[Uncentred.name]
    measurement = measure_standard_clauses(_restate_as_mirrored(context, convention))
    if convention.is_about_mean and not measurement.failed:
        return select_worst(measurement, _measure_variances_about_mean(context, convention))
    return measurement
