"""`score_samples` and `score`: the log-likelihood of rows under probabilistic PCA."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from pca_conformance.cases.ordinary import make_noise_sample, make_ordinary_sample, make_random_sample
from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.clauses.fitted_model import list_model_covariances
from pca_conformance.clauses.measurement import Measurement, compare, report_violation, select_worst
from pca_conformance.execution.fitting import FitSession
from pca_conformance.features.base import register_feature
from pca_conformance.features.dedicated import DedicatedFeature, dedicated_clause, require_valid_outputs
from pca_conformance.features.probing import Probe, get_subject
from pca_conformance.features.snapshots import capture_array
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case
from pca_conformance.model.errors import ErrorInfo, NotEvaluableError
from pca_vectors.budgets import THRESHOLD

_METHODS = ("score_samples", "score")
_OTHER_MEANINGS = ("reconstruction", "residual", "anomal", "outlier", "distance", "explained")


@register_feature
class Likelihood(DedicatedFeature):
    name = "likelihood"
    is_option = is_extended = requires_raw_data = True
    companions = ("whiten", "share", "weights", "sparse", "frame", "batches")

    def explore(self, probe: Probe) -> dict[str, bool] | None:
        """Return whether each method that is a likelihood may be a sum over the rows."""
        capabilities, members = probe.capabilities, probe.interface.members
        offered = [name for name in _METHODS if name in members]
        # A density of standardised rows may or may not include the Jacobian.
        if (
            not offered
            or capabilities.declaration.always_standardizes
            or "components" not in capabilities.outputs
        ):
            return None
        context = probe.fit_case(self.make_case(capabilities, "probe", probe.sample, k=2))
        if not context.has_valid_outputs:
            return None
        methods: dict[str, bool] = {}
        for name in offered:
            docstring, value = members[name].docstring, context.response.extras[name]
            if isinstance(value, ErrorInfo) and value.is_deliberate:
                continue
            is_total = "total" in docstring or "sum " in docstring
            # Other libraries give these names to a reconstruction error or an anomaly score.
            is_implied = bool(methods) if name == "score" else _has_probabilistic_model(context, value)
            if (
                "likelihood" in docstring
                or (is_implied and not any(word in docstring for word in _OTHER_MEANINGS))
                or (isinstance(value, np.ndarray) and not _measure_method(context, name, is_total).failed)
            ):
                methods[name] = is_total
        return methods or None

    def generate_cases(self, capabilities: Capabilities) -> Iterator[Case]:
        yield from self.generate_ordinary_cases(capabilities, ("small", "wide"), ("whiten",), k=2)
        noise = make_noise_sample(40, 24)
        for label, source, k in (
            ("one-tall", make_ordinary_sample(70, 4), 1),
            ("all-small", make_ordinary_sample(12, 4), None),
            ("far", make_ordinary_sample(30, 4, offset=1e3), 3),
            ("determinant-underflow", noise.derive(lambda: noise.data * 2.0**-30), 3),
            ("product-underflow", noise.derive(lambda: noise.data * 2.0**-40), 20),
            ("product-overflow", noise.derive(lambda: noise.data * 2.0**40), 20),
            ("dense-330x300", make_random_sample(330, 300, "float64"), 5),
        ):
            yield self.make_case(capabilities, label, source, k=k)

    def observe(self, session: FitSession) -> None:
        assert session.job.new_rows is not None
        for name in _METHODS:
            if method := getattr(get_subject(session), name, None):
                session.response.extras[name] = capture_array(
                    method, session.make_input(session.job.new_rows)
                )

    def format_snippet(self, context: EvaluationContext) -> str:
        return "\n".join(f"print(model.{name}(X))" for name in context.capabilities.findings[self.name])


def _has_probabilistic_model(context: EvaluationContext, value: np.ndarray | ErrorInfo) -> bool:
    """Whether it has a noise variance or a covariance, and `value` is not a multiple of a residual."""
    if not context.capabilities.outputs & {"noise_variance", "covariance", "precision"}:
        return False
    rows, axes = context.reference.centre_rows(context.case.sample.new_rows).hi, context.outputs.components
    residuals = np.linalg.norm(rows - rows @ axes.T @ axes, axis=1)
    if isinstance(value, ErrorInfo) or value.shape != residuals.shape:
        return True
    return not any(
        np.allclose(ratios, ratios[0], atol=0) for ratios in (value / residuals, value / residuals**2)
    )


def _measure_method(context: EvaluationContext, name: str, may_be_total: bool) -> Measurement:
    reference, budgets = context.reference, context.budgets
    rows = reference.centre_rows(context.case.sample.new_rows).hi
    perturbation = budgets.variance + budgets.g * reference.largest_variance
    measurements = []
    for covariance in list_model_covariances(context):
        values, vectors = np.linalg.eigh(covariance)
        if values[0] <= THRESHOLD * perturbation:
            continue
        actual = context.response.extras[name]
        if isinstance(actual, ErrorInfo):
            raise NotEvaluableError(actual)
        logarithms = np.log(2 * math.pi * values * context.outputs.variance_unit)
        unit_ratio = context.outputs.score_unit**2 / context.outputs.variance_unit
        distances = unit_ratio * np.square(rows @ vectors) @ (1 / values)
        expected = -(logarithms.sum() + distances) / 2
        budget = (
            perturbation / values[0] * (len(values) + unit_ratio * np.square(rows).sum(axis=1) / values[0])
        )
        budget += budgets.g * np.abs(logarithms).sum()
        reductions: list[Any] = (
            [np.asarray] if name == "score_samples" else [np.mean, np.sum][: 1 + may_be_total]
        )
        for reduce in reductions:
            if actual.size != np.size(reduce(expected)):
                return report_violation(
                    f"{name}: expected shape {np.shape(reduce(expected))}, actual {actual.shape}"
                )
            location = "score_samples of new row {0}" if name == "score_samples" else "score of the new rows"
            scale = reduce(len(values) + distances)
            measurements.append(compare(actual.ravel(), reduce(expected), reduce(budget), scale, location))
    return min(measurements, key=lambda measurement: measurement.ratio or 0, default=Measurement())


@dedicated_clause(
    "likelihood",
    "log p(x) = −½(m log 2π + log det C + (x − μ)ᵀC⁻¹(x − μ))",
    source="Tipping and Bishop's probabilistic PCA",
    budget="(δ + gλ₁)(m/λₘᵢₙ(C) + ‖x − μ‖²/λₘᵢₙ(C)²) + gΣ|log 2πλᵢ(C)|",
    cause="wrong-likelihood",
    accepts_refusal=lambda case, error: error.is_deliberate,
)
def check_likelihood(context: EvaluationContext) -> Measurement:
    """`score_samples` gives this for each new row, with the C of `covariance`. `score` gives the mean, or the
    sum if its docstring says so. Neither is asked for where C is singular within the budget."""
    require_valid_outputs(context)
    methods = context.capabilities.findings[Likelihood.name]
    return select_worst(*(_measure_method(context, name, is_total) for name, is_total in methods.items()))
