"""Scores scaled to variance 1."""

from __future__ import annotations

from typing import ClassVar

import numpy as np

from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.clauses.measurement import (
    Measurement,
    compare,
)
from pca_conformance.clauses.registry import clause
from pca_conformance.clauses.scores import get_covariance_budget
from pca_conformance.features.base import Feature, register_feature
from pca_vectors.budgets import THRESHOLD


@register_feature
class Whitening(Feature):
    name = "whiten"
    parameter_names = ("whiten",)
    preset_declaration: ClassVar = {"scores": "whitened"}
    validates_input = False
    strained_k = None
    cause = "whitening-path"

    def get_cause(self, stage: str) -> str:
        return "whitened-covariance" if stage == "model" else self.cause


@clause(
    "whitening",
    "cov(y / √λ) = I",
    source="property 1",
    budget="that of `uncorrelated-scores`, over √(λⱼλₖ)",
    requires="scores",
    when=lambda case: case.request.whiten,
    stage="scores",
)
def check_whitening(context: EvaluationContext) -> Measurement:
    """Whitened scores are uncorrelated and have variance 1, whatever the scale of the data."""
    outputs = context.outputs
    spreads = np.sqrt(context.expected_variances[: outputs.resolved_count])
    actual = outputs.score_covariance.hi / np.outer(*[outputs.whitening_deviations] * 2)
    budget = get_covariance_budget(context) / np.outer(spreads, spreads)
    location = "covariance of whitened scores {0} and {1}"
    return compare(actual, np.eye(len(actual)), budget, 1.0, location, only=THRESHOLD * budget < 1)
