"""A share of the variance, in place of a number of components."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Iterator
from itertools import product

from pca_conformance.cases.data_kinds import make_kind_sample
from pca_conformance.cases.ordinary import BASE_SHAPES, make_ordinary_sample
from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.clauses.measurement import (
    UNINFORMATIVE,
    Measurement,
    compare,
    select_worst,
)
from pca_conformance.clauses.normalized_outputs import count_components
from pca_conformance.clauses.registry import clause
from pca_conformance.features.base import CasePlan, Feature, make_feature_case, register_feature
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case, EquivalentCase
from pca_conformance.model.request import Response
from pca_conformance.model.sample import Sample


@register_feature
class Share(Feature):
    name = "share"
    is_refitted = validates_input = False
    code_names = ("cumsum", "cumulative_sum", "accumulate")

    def detect(self, fit: Callable[..., Response]) -> bool:
        # A count that is merely rounded would not depend on the share.
        responses = [fit(share=share) for share in (0.05, 0.9, 0.99999)]
        return len({count_components(response.outputs) for response in responses if not response.failure}) > 1

    def configure(self, plan: CasePlan) -> None:
        plan.fields.setdefault("share", 0.93)

    def generate_cases(self, capabilities: Capabilities) -> Iterator[Case]:
        tall, options = make_ordinary_sample(*BASE_SHAPES["tall"]), (self.name,)
        dominated = Sample.from_array(make_ordinary_sample(70, 4, scale=2.0).data * [99, 1, 1, 1])
        prefit_data = capabilities.make_case("", dominated).sample.data
        fresh = make_feature_case(capabilities, "ordinary-tall", tall, options, share=0.97)
        refit = make_feature_case(capabilities, "refit", tall, options, share=0.97, prefit_data=prefit_data)
        yield dataclasses.replace(refit, equivalent=EquivalentCase("refit", fresh))
        for share in (0.001, 0.9995):
            yield make_feature_case(
                capabilities, f"reach-{share}", make_ordinary_sample(40, 20), options, share=share
            )
        # The computed sum of all the shares may be below this one.
        for kind, dtype in product(("", "low-rank", "equal-columns"), ("float64", "float32")):
            source = make_kind_sample(kind, 40, 16, dtype, 0)
            name = f"reach-all-{kind or 'ordinary'}-{dtype}"
            yield make_feature_case(capabilities, name, source, options, share=1 - 2.0**-53)


@clause(
    "least-k",
    "k is the least with η₁ + … + ηₖ ≥ threshold",
    source="Definition 16.2",
    budget="kδ/T",
    when=lambda case: case.request.share is not None,
    textbook=True,
)
def check_least_k(context: EvaluationContext) -> Measurement:
    """The components kept reach the threshold, and one fewer would not. Within the budget of a tie,
    either count is right."""
    threshold, count, reference = (
        context.case.request.share,
        context.outputs.component_count,
        context.reference,
    )
    if threshold is None or not reference.total_variance:
        return UNINFORMATIVE
    kept, one_fewer = (
        math.fsum(reference.variances[: max(k, 0)]) / reference.total_variance for k in (count, count - 1)
    )
    budget = max(count, 1) * context.budgets.share
    return select_worst(
        compare(min(kept, threshold), threshold, budget, 1.0, f"share of the {count} kept, which is too few"),
        compare(
            max(one_fewer, threshold),
            threshold,
            budget,
            1.0,
            f"share of {count - 1}, though {count} were kept",
        ),
    )
