"""The option to analyse the correlation matrix."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from typing import ClassVar

from pca_conformance.cases.ordinary import BASE_SHAPES, make_ordinary_sample
from pca_conformance.clauses.invariance import register_agreement_clause
from pca_conformance.features.base import CasePlan, Feature, make_feature_case, register_feature
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case, EquivalentCase
from pca_conformance.model.sample import Sample


@register_feature
class Standardizing(Feature):
    name = "standardize"
    parameter_names = ("standardize", "standardise")
    preset_declaration: ClassVar = {"standardize": True}
    requires_varying_columns = has_own_sums = True
    equivalence_clause = "standardizing"

    def configure(self, plan: CasePlan) -> None:
        plan.sample = plan.sample.standardized

    def get_equivalent_sample(self, case: Case, source: Sample) -> Sample:
        return source.as_scaled_data

    def generate_cases(self, capabilities: Capabilities) -> Iterator[Case]:
        tall, options = make_ordinary_sample(*BASE_SHAPES["tall"]), (self.name,)
        plain = make_feature_case(capabilities, "ordinary-tall", tall, options)
        rescaled = Sample.from_array(tall.data * [1e-12, 3, 1e9, 1e-4])
        case = make_feature_case(capabilities, "own-units", rescaled, options)
        yield dataclasses.replace(case, equivalent=EquivalentCase("scale", plain))


register_agreement_clause(
    "standardizing",
    "standardised PCA(X) = PCA((X − μ)/σ)",
    "The candidate's own standardising, or its pipeline's scaler, equals doing it beforehand.",
    source="16.1.5",
    textbook=True,
)
