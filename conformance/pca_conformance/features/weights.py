"""A weight for each row. The expected values are those of the data with each row repeated."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from pca_conformance.cases.ordinary import BASE_SHAPES, make_long_sum_sample, make_ordinary_sample
from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.clauses.invariance import register_agreement_clause
from pca_conformance.features.base import CasePlan, Feature, make_feature_case, register_feature
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case
from pca_conformance.model.request import Request
from pca_conformance.model.sample import Sample


@register_feature
class RowWeights(Feature):
    name = "weights"
    parameter_names = ("sample_weight", "weights")
    is_fit_parameter = requires_raw_data = describes_rows = True
    divisor_names = ("n-1", "n", "1", "reliability", "rows-1", "mean-weight")
    equivalence_clause = "row-weights"
    cause = "weights-path"

    def make_prefit_argument(self, row_count: int) -> Any:
        return 1.0 + np.arange(row_count) % 3

    def compute_divisors(self, request: Request, multiplicities: Any) -> Mapping[str, float]:
        """In units of one repetition of a row."""
        total, row_count = int(multiplicities.sum()), len(multiplicities)
        unit_weight = total / request.weights.sum()
        return {
            "n-1": total - unit_weight,
            "n": total,
            "1": unit_weight,
            "reliability": total - float(multiplicities @ multiplicities) / total,
            "rows-1": total * (row_count - 1) / row_count,
            "mean-weight": total / row_count,
        }

    def configure(self, plan: CasePlan) -> None:
        data = plan.sample.data
        repeats = plan.fields.pop("repeats", 1 + np.arange(len(data)) * 5 % 7 % 4)
        plan.fields["weights"] = repeats / plan.fields.pop("denominator", 1)
        plan.sample = dataclasses.replace(plan.sample.copy_with_data(data), repeats=repeats)

    def get_equivalent_sample(self, case: Case, source: Sample) -> Sample:
        assert case.sample.repeats is not None
        rows = np.repeat(source.data, case.sample.repeats, axis=0)
        return Sample.from_array(rows, standardize=source.standardize)

    def remove_from(self, context: EvaluationContext) -> Case | None:
        case, original = super().remove_from(context), context.case
        return case and dataclasses.replace(
            case, sample=self.get_equivalent_sample(original, original.sample)
        )

    def generate_cases(self, capabilities: Capabilities) -> Iterator[Case]:
        tall, with_zeros = make_ordinary_sample(*BASE_SHAPES["tall"]), np.arange(70) * 3 % 5
        inputs = [
            ("zero-weights", tall, with_zeros, 1),
            ("fractional-weights", tall, with_zeros + 1, 4),
            ("unequal-weights", make_ordinary_sample(12, 4), 4 ** (np.arange(12) % 5), 1),
            ("equal-weights", tall, np.full(70, 3), 1),
            ("huge-weights", tall, with_zeros + 1, 2.0**-40),
            ("zero-weights-wide", make_ordinary_sample(10, 12), with_zeros[:10], 1),
        ]
        convention = capabilities.get_convention(make_feature_case(capabilities, "", tall, (self.name,)))
        if "n-1" not in (
            convention.divisor,
            convention.scaler_divisor if capabilities.declaration.standardize else "",
        ):
            inputs.append(("tiny-weights", tall, with_zeros + 1, 2.0**60))  # their sum is far below 1
        for name, source, repeats, denominator in inputs:
            (case,) = self.generate_compared_cases(
                capabilities, name, source, repeats=repeats, denominator=denominator
            )
            yield dataclasses.replace(case, may_raise=True)
        # Larger weights would count as more rows, and so widen the budgets.
        long = make_long_sum_sample()
        ones = np.ones(long.shape[0], int)
        yield make_feature_case(capabilities, "strained-long-sum", long, (self.name,), 1, repeats=ones)
        case = make_feature_case(capabilities, "integer-weights", tall, (self.name,), repeats=with_zeros + 1)
        request = dataclasses.replace(case.request, weights=case.request.weights.astype(np.int64))
        yield dataclasses.replace(case, request=request, may_raise=True)


register_agreement_clause(
    "row-weights",
    "weight w = the row repeated w times",
    "The mean is weighted too. The divisor for weights is a convention of its own.",
    source="this suite",
)
