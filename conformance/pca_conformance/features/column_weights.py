"""A weight for each column. The expected values are those of the data with the columns rescaled."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from pca_conformance.cases.ordinary import BASE_SHAPES, make_ordinary_sample
from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.clauses.measurement import Measurement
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
from pca_conformance.model.capabilities import Capabilities, get_mode
from pca_conformance.model.case import Case
from pca_conformance.model.sample import Sample


class WeightConvention(NamedTuple):
    exponent: float  # a column is multiplied by its weight to this power
    normalizer: str  # the weights are first divided by their "mean" or "sum", or by nothing
    axis_exponent: int  # an axis times the factors to this power is a unit axis of the rescaled data


_CONVENTIONS = [WeightConvention(*values) for values in product((0.5, 1.0), ("", "mean", "sum"), (0, 1, -1))]


def _make_weights(sample: Sample) -> np.ndarray:
    return np.roll(np.linspace(0.25, 2.75, sample.shape[1]), 1)


@register_feature
class ColumnWeights(DedicatedFeature):
    name = "column_weights"
    parameter_names = (
        *("column_weights", "column_weight", "col_weights", "col_weight", "col_w"),
        *("feature_weights", "feature_weight", "variable_weights", "variable_weight"),
    )
    is_fit_parameter = None
    is_option = is_extended = requires_raw_data = True
    companions = ("whiten", "share", "weights", "sparse", "frame")

    def _make_weighted_case(
        self, capabilities: Capabilities, label: str, source: Sample, *options: str, **fields: Any
    ) -> Case:
        return self.make_case(
            capabilities, label, source, options, column_weights=_make_weights(source), **fields
        )

    def explore(self, probe: Probe) -> WeightConvention | None:
        if self.name not in probe.capabilities.options:
            return None
        context = probe.fit_case(self._make_weighted_case(probe.capabilities, "probe", probe.sample))
        if not context.has_valid_outputs:
            return _CONVENTIONS[0]
        return select_convention(_CONVENTIONS, functools.partial(_restate_as_rescaled, context))

    def describe_conventions(self, capabilities: Capabilities) -> list[str]:
        convention = capabilities.findings[self.name]
        weight = f"(w/{convention.normalizer}(w))" if convention.normalizer else "w"
        factor = f"√{weight}" if convention.exponent == 0.5 else weight
        axes = {0: "", 1: f" and axes over {factor}", -1: f" and axes times {factor}"}[
            convention.axis_exponent
        ]
        return [f"columns times {factor}{axes} (inferred)"]

    def generate_cases(self, capabilities: Capabilities) -> Iterator[Case]:
        for label, shape in BASE_SHAPES.items():
            is_combined = label == "tall" and "fit_scores" in capabilities.outputs
            case = self._make_weighted_case(
                capabilities, f"ordinary-{label}", make_ordinary_sample(*shape), fit_transform=is_combined
            )
            yield case
            if label == "tall":
                yield from generate_solver_variants(capabilities, case)
        for option in sorted(capabilities.options & {"standardize", "whiten"}):
            source = make_ordinary_sample(*BASE_SHAPES["small"])
            yield self._make_weighted_case(capabilities, "ordinary-small", source, option)

    def can_extend(self, capabilities: Capabilities, case: Case) -> bool:
        """Standardised rows would lose the mean, on which the budgets depend."""
        is_rescalable = case.sample.dtype.startswith("float") and not case.sample.standardize
        return is_rescalable and case.request.prefit_data is None and super().can_extend(capabilities, case)

    def extend_case(self, capabilities: Capabilities, case: Case) -> Iterator[Case]:
        yield self.add_to_case(case, column_weights=_make_weights(case.sample))


def _restate_as_rescaled(context: EvaluationContext, convention: WeightConvention) -> EvaluationContext:
    case, outputs, reference = context.case, dict(context.response.outputs), context.reference
    weights = case.request.column_weights
    factors = (
        weights / {"": 1, "mean": weights.mean(), "sum": weights.sum()}[convention.normalizer]
    ) ** convention.exponent

    def rescale_rows(rows: np.ndarray) -> np.ndarray:
        if reference.standardized:
            rows = reference.centre_rows(rows).hi * context.outputs.score_unit
        return np.asarray(rows * factors)

    if not context.outputs.shape_error:
        if "components" in outputs:
            outputs["components"] = outputs["components"] * factors**convention.axis_exponent
        if "restored" in outputs:
            outputs["restored"] = rescale_rows(outputs["restored"])
    sample, request = case.sample, case.request
    rescaled = Sample.from_array(rescale_rows(sample.data).astype(sample.dtype), repeats=sample.repeats)
    return restate_fit(
        context,
        dataclasses.replace(
            rescaled, is_refined=sample.is_refined, given_new_rows=rescale_rows(sample.new_rows)
        ),
        dataclasses.replace(request, standardize=False, column_weights=None, features=()),
        outputs,
        COMMON_OUTPUTS,
        conventions={(False, get_mode(case)[1]): context.capabilities.get_convention(case)},
    )


@dedicated_clause(
    "column-weights",
    "weight w = the column multiplied by √w, or by w",
    source="this suite",
    budget=STANDARD_BUDGETS,
    cause="column-weights-path",
)
def check_column_weights(context: EvaluationContext) -> Measurement:
    """Every clause holds for the rescaled data. Weights apply after standardising, and to new rows too;
    `inverse_transform` undoes them. The power of w, whether the weights are divided by their mean or sum,
    and whether the axes are rescaled too are conventions."""
    convention = context.capabilities.findings[ColumnWeights.name]
    return measure_standard_clauses(_restate_as_rescaled(context, convention))
