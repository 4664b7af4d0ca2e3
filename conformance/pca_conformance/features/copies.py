"""A fitted model after `pickle`, `copy.deepcopy` and `copy.copy`."""

from __future__ import annotations

import contextlib
import copy
import inspect
import io
import pickle
from collections.abc import Iterator
from typing import Any

from pca_conformance.cases.ordinary import make_random_sample
from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.clauses.measurement import Measurement, report_violation
from pca_conformance.execution.fitting import FitSession
from pca_conformance.features.base import register_feature
from pca_conformance.features.dedicated import (
    DedicatedFeature,
    dedicated_clause,
    make_skip_error,
    select_first_failure,
)
from pca_conformance.features.probing import Probe, get_subject
from pca_conformance.features.snapshots import SNAPSHOT_BUDGET, compare_snapshots, take_snapshot
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case
from pca_conformance.model.errors import describe_exception

_LOAD_ERROR = "load_error"


class _Pickler(pickle.Pickler):
    """Keeps classes and functions by reference, since pickle cannot name a local one."""

    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream)
        self.definitions: list[Any] = []

    def persistent_id(self, value: Any) -> int | None:
        if not (inspect.isclass(value) or inspect.isfunction(value)):
            return None
        self.definitions.append(value)
        return len(self.definitions) - 1


class _Unpickler(pickle.Unpickler):
    def __init__(self, stream: io.BytesIO, definitions: list[Any]) -> None:
        super().__init__(stream)
        self._definitions = definitions

    def persistent_load(self, index: int) -> Any:
        return self._definitions[index]


def _make_copies(session: FitSession, model: Any) -> dict[str, Any]:
    """A model may refuse to be saved or copied. What it has saved must load."""
    copies, stream = {}, io.BytesIO()
    with contextlib.suppress(Exception):
        (pickler := _Pickler(stream)).dump(model)
        try:
            copies["pickle"] = _Unpickler(io.BytesIO(stream.getvalue()), pickler.definitions).load()
        except Exception as error:
            session.response.extras[_LOAD_ERROR] = f"pickle.loads: {describe_exception(error).message}"
    for function in (copy.deepcopy, copy.copy):
        with contextlib.suppress(Exception):
            copies[function.__name__] = function(model)
    return copies


@register_feature
class Copies(DedicatedFeature):
    name = "copies"

    def explore(self, probe: Probe) -> bool | None:
        return probe.interface.is_model or None

    def generate_cases(self, capabilities: Capabilities) -> Iterator[Case]:
        options = ("whiten", "standardize", "batches", "share", "weights", "sparse", "frame")
        yield from self.generate_ordinary_cases(capabilities, options=options)
        yield self.make_case(capabilities, "dense-530x110", make_random_sample(530, 110, "float64"), k=100)

    def observe(self, session: FitSession) -> None:
        model, job = get_subject(session), session.job
        original = take_snapshot(session, model)
        copies = _make_copies(session, model)
        history = [(f"after {name}", take_snapshot(session, one), original) for name, one in copies.items()]
        copies.pop("copy", None)  # it shares its arrays by design
        method = "partial_fit" if job.request.batches else "fit"

        def fit_other_data(one: Any) -> None:
            with contextlib.suppress(Exception):  # the snapshot shows what it leaves
                getattr(one, method)(session.make_input(2 * job.data[::-1, ::-1]))

        for one in copies.values():
            fit_other_data(one)
        if copies:
            history.append(
                (f"of the original, after {method} of a copy", take_snapshot(session, model), original)
            )
        if job.request.batches:
            fit_other_data(model)
            continued = take_snapshot(session, model)
            history += [
                (f"after {name} and {method}", take_snapshot(session, one), continued)
                for name, one in copies.items()
            ]
        session.response.extras[self.name] = history

    def format_snippet(self, context: EvaluationContext) -> str:
        return (
            "import copy, pickle\n"
            "for other in (pickle.loads(pickle.dumps(model)), copy.deepcopy(model), copy.copy(model)):\n"
            "    print(vars(other))"
        )


@dedicated_clause(
    "copies",
    "a pickled or copied model is the same model",
    source="scikit-learn's estimator interface",
    budget=SNAPSHOT_BUDGET,
    cause="lost-state",
)
def check_copies(context: EvaluationContext) -> Measurement:
    """The outputs and `transform` are the same after `pickle`, `copy.deepcopy` and `copy.copy`. Fitting a
    deep copy leaves the original alone, and `partial_fit` continues from it alike. A model may refuse to be
    pickled, but a pickle that it writes must load."""
    extras = context.response.extras
    if _LOAD_ERROR in extras:
        return report_violation(extras[_LOAD_ERROR])
    if not extras[Copies.name]:
        raise make_skip_error("the model cannot be pickled or copied")
    return select_first_failure(
        compare_snapshots(context, after, before, event) for event, after, before in extras[Copies.name]
    )
