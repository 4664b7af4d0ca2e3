"""Methods and properties that only read a fitted model."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from pca_conformance.candidates.members import READING_NAME, Member, list_accessors
from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.clauses.measurement import Measurement
from pca_conformance.execution.fitting import FitSession
from pca_conformance.features.base import register_feature
from pca_conformance.features.dedicated import DedicatedFeature, dedicated_clause, select_first_failure
from pca_conformance.features.probing import Probe, get_subject
from pca_conformance.features.snapshots import (
    SNAPSHOT_BUDGET,
    Snapshot,
    capture_array,
    compare_snapshots,
    take_snapshot,
)
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case


def _call_member(session: FitSession, name: str, member: Member) -> Any:
    value, rows = getattr(get_subject(session), name), session.job.new_rows
    if member.takes_rows and rows is not None:
        return value(session.make_input(rows))
    return value() if member.is_method else value


@register_feature
class Accessors(DedicatedFeature):
    name = "accessors"

    def explore(self, probe: Probe) -> bool | None:
        return probe.interface.is_model or None

    def generate_cases(self, capabilities: Capabilities) -> Iterator[Case]:
        return self.generate_ordinary_cases(capabilities, ("small", "wide"))

    def observe(self, session: FitSession) -> None:
        model, outputs = get_subject(session), session.response.outputs
        state = take_snapshot(session, model)
        # The session has read each output once, and that may have changed the ones read before it.
        reread = {name: capture_array(session.reread_output, name) for name in outputs.keys() & state}
        history: list[tuple[str, Snapshot, Snapshot]] = [
            ("after reading the outputs", reread, {name: outputs[name] for name in sorted(reread)})
        ]
        for name, member in list_accessors(model).items():
            first, second = (capture_array(_call_member, session, name, member) for _ in range(2))
            previous, state = state, take_snapshot(session, model)
            # A method such as `reorder_components` returns no numbers, and is meant to change the model.
            if isinstance(first, np.ndarray) or READING_NAME.match(name):
                history.append((f"after {name}", state, previous))
                history.append(("at its second use", {name: second}, {name: first}))
        session.response.extras[self.name] = history


@dedicated_clause(
    "accessors",
    "reading a model leaves it unchanged",
    source="scikit-learn's estimator interface",
    budget=SNAPSHOT_BUDGET,
    cause="mutating-accessor",
)
def check_accessors(context: EvaluationContext) -> Measurement:
    """Each property, and each method whose name says that it reads, such as `get_…` or `score`, is used
    twice. It gives the same value, and the outputs and `transform` are the same afterwards."""
    history = context.response.extras[Accessors.name]
    return select_first_failure(
        compare_snapshots(context, after, before, event) for event, after, before in history
    )
