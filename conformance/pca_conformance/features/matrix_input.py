"""A covariance matrix as input, for a candidate that also takes data. The golden vectors give its cases."""

from __future__ import annotations

from pca_conformance.clauses.invariance import register_agreement_clause
from pca_conformance.features.base import CasePlan, Feature, register_feature


@register_feature
class MatrixInput(Feature):
    name = "matrix"
    method = "fit_covariance"
    is_crossed = False

    def configure(self, plan: CasePlan) -> None:
        """`make_case` would turn a matrix into data, so the caller sets the sample and the request."""


register_agreement_clause(
    "matrix-input",
    "PCA of Σ = PCA of data with covariance Σ",
    "For a candidate that takes both data and a matrix.",
    source="16.2.1",
    textbook=True,
)
