"""The counts that a model states, and the lengths of its outputs."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from pca_conformance.candidates.estimators import list_steps
from pca_conformance.cases.ordinary import make_ordinary_sample
from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.clauses.measurement import Measurement, report_violation
from pca_conformance.execution.fitting import FitSession
from pca_conformance.features.base import register_feature
from pca_conformance.features.dedicated import DedicatedFeature, dedicated_clause, require_valid_outputs
from pca_conformance.features.probing import Probe, get_subject
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case
from pca_conformance.numerics.arrays import convert_to_numpy

# Each attribute, with the symbol of its value.
_COUNTS = {
    "n_components_": "k",
    "n_features_in_": "m",
    "n_features_": "m",
    "n_samples_": "n",
    "n_samples_seen_": "n",
}
_VECTORS = ("explained_variance_", "explained_variance_ratio_", "singular_values_")
_NAMES_METHOD = "get_feature_names_out"


@register_feature
class Lengths(DedicatedFeature):
    name = "lengths"
    is_extended = True

    def explore(self, probe: Probe) -> bool | None:
        return probe.interface.is_model or None

    def generate_cases(self, capabilities: Capabilities) -> Iterator[Case]:
        yield from self.generate_ordinary_cases(capabilities, ("tall", "wide"), ("share", "batches"), k=2)
        yield self.make_case(capabilities, "all-wide", make_ordinary_sample(6, 9), k=None)
        other = capabilities.make_case("", make_ordinary_sample(17, 6))
        if not capabilities.get_exceeded_limit(other):
            yield self.make_case(
                capabilities, "refit", make_ordinary_sample(12, 4), prefit_data=other.sample.data
            )

    def observe(self, session: FitSession) -> None:
        model, extras = list_steps(get_subject(session))[-1], session.response.extras
        for name in (*_COUNTS, *_VECTORS):
            with contextlib.suppress(Exception):  # it need not have them
                value = convert_to_numpy(getattr(model, name))
                extras[name] = value.item() if name in _COUNTS else value.size
        with contextlib.suppress(Exception):
            extras[_NAMES_METHOD] = len(getattr(model, _NAMES_METHOD)())

    def format_snippet(self, context: EvaluationContext) -> str:
        return f"print(model.{_NAMES_METHOD}())" * (_NAMES_METHOD in context.response.extras)


@dedicated_clause(
    "lengths",
    "a model's counts and lengths agree",
    source="scikit-learn's estimator interface",
    cause="wrong-length",
)
def check_lengths(context: EvaluationContext) -> Measurement:
    """`explained_variance_`, `explained_variance_ratio_` and `singular_values_` have one length.
    `n_components_` and `get_feature_names_out()` count the components returned, `n_features_in_` the columns,
    and `n_samples_` or `n_samples_seen_` the rows, unless they are weighted."""
    require_valid_outputs(context)
    extras, sample = context.response.extras, context.case.sample
    sizes = {"k": context.outputs.component_count, "m": sample.shape[1]}
    sizes |= {} if sample.matrix or sample.repeats is not None else {"n": sample.shape[0]}
    for name, symbol in (_COUNTS | {_NAMES_METHOD: "k"}).items():
        if name in extras and symbol in sizes and extras[name] != sizes[symbol]:
            return report_violation(f"{name}: expected {sizes[symbol]}, actual {extras[name]}")
    lengths = {name: extras[name] for name in _VECTORS if name in extras}
    listed = ", ".join(f"{length} for {name}" for name, length in lengths.items())
    return report_violation(f"expected one length, actual {listed}" if len({*lengths.values()}) > 1 else None)
