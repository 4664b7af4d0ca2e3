"""The last step of detection: each feature may make a few small fits of its own."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pca_conformance.candidates.members import Member, list_members
from pca_conformance.cases.ordinary import make_probe_sample
from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.execution.fitting import FIT_HOOKS, FitSession
from pca_conformance.features.base import FEATURES
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case
from pca_conformance.model.parameters import Parameter
from pca_conformance.model.request import Job, Response
from pca_conformance.model.sample import Sample

_INSPECTION = "inspection"


@dataclass(frozen=True)
class Interface:
    is_model: bool = False
    members: Mapping[str, Member] = field(default_factory=dict)
    code_names: frozenset[str] = frozenset()  # as in Adapter


def get_subject(session: FitSession) -> Any:
    """Return the fitted model, or what the function returned."""
    model = session.result["model"]
    return session.result.source if model is None else model


def _inspect_result(session: FitSession) -> None:
    if _INSPECTION in session.job.request.features:
        session.response.extras[_INSPECTION] = Interface(
            session.result["model"] is not None,
            list_members(get_subject(session)),
            session.adapter.code_names,
        )


FIT_HOOKS.append(_inspect_result)


class Probe:
    """What `Feature.explore` may use. The candidate's outputs and conventions are known."""

    def __init__(self, capabilities: Capabilities, run_job: Callable[[Job], Response]) -> None:
        self.capabilities, self._run_job = capabilities, run_job

    @cached_property
    def sample(self) -> Sample:
        """Ordinary data within the declared limits."""
        return make_probe_sample(self.capabilities.declaration, 12, 4)

    @cached_property
    def interface(self) -> Interface:
        case = self.capabilities.make_case(_INSPECTION, self.sample, 3, features=(_INSPECTION,))
        interface: Interface = self.fit_case(case).response.extras.get(_INSPECTION, Interface())
        return interface

    def fit_case(self, case: Case) -> EvaluationContext:
        return EvaluationContext(case, self._run_job(case.make_job()), self.capabilities)

    def list_free_parameters(self, role: str = "other") -> list[Parameter]:
        """List the parameters that the user has not set."""
        return [one for one in self.capabilities.parameters if one.role == role and not one.is_fixed]


def explore_features(
    capabilities: Capabilities, parameters: tuple[Parameter, ...], run_job: Callable[[Job], Response]
) -> Capabilities:
    """Return `capabilities` with the parameters, and with what `Feature.explore` finds."""
    declared = capabilities.declaration
    probe = Probe(dataclasses.replace(capabilities, parameters=parameters), run_job)
    for name, feature in FEATURES.items():
        is_excluded = name in declared.without or (feature.requires_raw_data and declared.input != "data")
        if not is_excluded and (finding := feature.explore(probe)) is not None:
            known = probe.capabilities
            options = known.options | {name} if feature.is_option else known.options
            probe.capabilities = dataclasses.replace(
                known, options=options, findings=known.findings | {name: finding}
            )
    return probe.capabilities
