"""A parameter that seeds the solver's random numbers."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

from pca_conformance.cases.ordinary import make_noise_sample
from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.clauses.measurement import Measurement
from pca_conformance.features.base import register_feature
from pca_conformance.features.dedicated import DedicatedFeature, dedicated_clause
from pca_conformance.features.probing import Probe
from pca_conformance.features.snapshots import SNAPSHOT_BUDGET, compare_snapshots
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case
from pca_conformance.model.errors import NotEvaluableError
from pca_conformance.model.parameters import Parameter

_PARAMETER_NAMES = ("random_state", "seed", "random_seed", "rng")
_SEEDS = (0, 7)  # `if seed:` ignores the first


@register_feature
class Seed(DedicatedFeature):
    name = "seed"

    def explore(self, probe: Probe) -> Parameter | None:
        parameters = (one for one in probe.capabilities.parameters if one.name in _PARAMETER_NAMES)
        return next((one for one in parameters if not one.is_fixed or type(one.value) is int), None)

    def generate_cases(self, capabilities: Capabilities) -> Iterator[Case]:
        parameter: Parameter = capabilities.findings[self.name]
        seeds: list[dict[str, object]] = (
            [{}] if parameter.is_fixed else [{parameter.name: seed} for seed in _SEEDS]
        )
        # Repeating needs no accuracy, so the approximate solvers are run too.
        solvers = [
            {one.parameter: one.value}
            for one in capabilities.findings.get("solver_choice", ())
            if not one.is_exact
        ]
        declared_solvers: list[str | None] = [*capabilities.solvers] or [None]
        # Libraries turn to a randomised solver above 500 rows or columns.
        plans: list[tuple[tuple[int, int], dict[str, str], str | None]] = [
            (shape, {}, solver) for shape in ((60, 40), (520, 60)) for solver in declared_solvers
        ]
        plans += [((60, 40), setting, None) for setting in solvers if not parameter.is_fixed]
        for shape, setting, solver in plans:
            source, label = make_noise_sample(*shape), "noise-{}x{}".format(*shape)
            label += f"+solver-{solver}" if solver else ""
            for seed in seeds:
                yield self.make_case(
                    capabilities,
                    label,
                    source,
                    new_rows=source.data[:3],
                    parameters=seed | setting,
                    solver=solver,
                )


@dedicated_clause(
    "seed",
    "a fixed seed gives the same result again",
    source="scikit-learn's estimator interface",
    budget=SNAPSHOT_BUDGET,
    cause="ignored-seed",
    accepts_refusal=lambda case, error: True,  # it may take only a generator
    requires_correct_fit=False,  # an approximate solver must repeat too
)
def check_seed(context: EvaluationContext) -> Measurement:
    """Two fits with the same integer for `random_state`, `seed`, `random_seed` or `rng` give the same
    outputs, signs included. A declared tolerance does not apply."""
    second = context.fit_case(dataclasses.replace(context.case)).response
    if second.failure:
        raise NotEvaluableError(second.failure)
    first = {name: value for name, value in context.response.outputs.items() if name != "precision"}
    return compare_snapshots(context, second.outputs, first, "in a second fit")
