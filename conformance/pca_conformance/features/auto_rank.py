"""A rule, such as "mle", in place of the number of components."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Iterator

import numpy as np

from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.clauses.measurement import Measurement, report_violation
from pca_conformance.features.base import register_feature
from pca_conformance.features.dedicated import (
    STANDARD_BUDGETS,
    DedicatedFeature,
    dedicated_clause,
    generate_solver_variants,
    measure_standard_clauses,
    restate_fit,
)
from pca_conformance.features.probing import Probe
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case
from pca_conformance.model.errors import ErrorInfo
from pca_conformance.model.sample import Sample

# These estimate the rank of a signal in isotropic noise. Others, such as "kaiser", only cut the spectrum.
_RANK_ESTIMATORS = frozenset({"mle", "minka", "bic", "mdl", "gavish-donoho", "gavish_donoho"})


@functools.cache
def make_planted_sample(
    rank: int, dtype: str = "float64", scale: float = 1.0, shape: tuple[int, int] = (200, 10)
) -> Sample:
    """Signal deviations from 40 to 20, over noise deviations within 20% of 1, all times `scale`."""
    random, (row_count, column_count) = np.random.RandomState(rank), shape
    draws = random.standard_normal((row_count, column_count))
    scores = np.linalg.qr(draws - draws.mean(axis=0))[0] * np.sqrt(row_count - 1)
    axes = np.linalg.qr(random.standard_normal((column_count, column_count)))[0]
    # Minka's rule takes noise variances that are much closer together than those of a sample for a signal.
    spread = 0.08 if column_count <= 10 else 0.2
    deviations = [*np.linspace(40, 20, rank), *np.linspace(1 + spread, 1 - spread, column_count - rank)]
    return Sample.from_array(((scores * deviations @ axes + np.arange(column_count)) * scale).astype(dtype))


def _make_tied_sample() -> Sample:
    """The noise variances are exactly equal, and Minka's rule takes the logarithm of their differences."""
    axes = np.diag([40.0, 20, 1, 1, 1])
    return Sample.from_array(np.vstack([axes, -axes] * 3))


def _is_rejected(failure: ErrorInfo | None) -> bool:
    """Code that only mentions a rule fails on it as on any other string."""
    return bool(failure and (failure.is_deliberate or failure.exception_type in ("TypeError", "ValueError")))


@register_feature
class AutomaticRank(DedicatedFeature):
    name = "auto_rank"
    is_option = requires_raw_data = True

    def explore(self, probe: Probe) -> list[dict[str, str]] | None:
        settings = []
        for parameter in probe.capabilities.parameters:
            if parameter.role == "count":
                for rule in parameter.choices or sorted(parameter.mentioned_values & _RANK_ESTIMATORS):
                    case = self._make_rule_case(
                        probe.capabilities, "probe", probe.sample, {parameter.name: rule}
                    )
                    if parameter.choices or not _is_rejected(probe.fit_case(case).response.failure):
                        settings.append({parameter.name: rule})
        return settings or None

    def _make_rule_case(
        self, capabilities: Capabilities, label: str, source: Sample, setting: dict[str, str]
    ) -> Case:
        case = self.make_case(capabilities, label, source, parameters=setting)
        return dataclasses.replace(case, request=dataclasses.replace(case.request, k=None))

    def generate_cases(self, capabilities: Capabilities) -> Iterator[Case]:
        yield capabilities.make_case("planted-3", make_planted_sample(3), 3)  # reports what blocks the others
        for setting in capabilities.findings[self.name]:
            sources = {
                "planted-1": make_planted_sample(1),
                "planted-3-small": make_planted_sample(3, scale=1e-3),
                "planted-4-large": make_planted_sample(4, scale=1e3),
                "planted-2-single": make_planted_sample(2, "float32"),
                "planted-2-tiny": make_planted_sample(2, scale=1e-9),
                "planted-12-of-60": make_planted_sample(12, shape=(520, 60)),
                "planted-2-tied": _make_tied_sample(),
            }
            if "mle" in setting.values():  # a rule that takes the median variance as noise cannot find it
                sources["planted-9"] = make_planted_sample(9)
            cases = [self._make_rule_case(capabilities, *item, setting) for item in sources.items()]
            yield from cases
            yield from generate_solver_variants(capabilities, cases[1])


@dedicated_clause(
    "auto-rank",
    "an automatic choice of k recovers a planted rank",
    source="this suite",
    budget=STANDARD_BUDGETS,
    cause="rank-rule",
    accepts_refusal=lambda case, error: error.is_deliberate,
)
def check_auto_rank(context: EvaluationContext) -> Measurement:
    """The signal's deviations are at least 16 times those of the noise, which is isotropic. `mle`, `minka`,
    `bic`, `mdl` and `gavish-donoho` keep exactly the signal, unless the data are standardised or have tied
    variances. Whatever any rule keeps passes every clause."""
    case, count, variances = context.case, context.outputs.component_count, context.reference.variances
    rule, *_ = case.request.parameters.values()
    rank = int(np.argmax(variances[:-1] / variances[1:])) + 1
    has_ties = len(context.reference.clusters) < len(variances)
    if rule in _RANK_ESTIMATORS and not (case.sample.standardize or has_ties) and count != rank:
        return report_violation(f"number of components chosen by {rule!r}: expected {rank}, actual {count}")
    return measure_standard_clauses(
        restate_fit(context, request=dataclasses.replace(case.request, k=count or 1))
    )
