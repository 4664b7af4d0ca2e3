"""Fitting by `partial_fit`, one batch of rows at a time."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from pca_conformance.cases.ordinary import BASE_SHAPES, make_ordinary_sample, make_random_sample
from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.clauses.invariance import register_agreement_clause
from pca_conformance.execution.fitting import FIT_HOOKS, FitSession
from pca_conformance.features.base import CasePlan, Feature, make_feature_case, register_feature
from pca_conformance.features.dedicated import evaluate_standard_clauses, restate_fit
from pca_conformance.features.probing import Probe
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case
from pca_conformance.model.options import FitCall
from pca_conformance.model.outputs import VARIANCE_OUTPUTS
from pca_conformance.model.request import Request
from pca_conformance.model.sample import Sample
from pca_conformance.numerics.hadamard import make_hadamard_matrix, make_orthonormal_rows

_BATCH_SIZES = {
    "one-batch": (600,),
    "growing": (5, 16, 64, 515),
    "shrinking": (512, 64, 19, 5),
    "first-row-alone": (1, 299, 300),
    "few-rows-each": (300, 1, 2, 3, 4, 1, 289),
    "130-parts": (84, *[4] * 129),
}
_USAGE_SIZES = (20, 25, 25)
_TRUNCATED_INPUTS = ((400, 4, 2), (200, 12, 5), (420, 36, 10))  # rows, columns and k; the probe is harder

# By `Request.batch_usage`: what is special about the first call, and when the model is not used in between.
_FIRST_CALLS: dict[str, dict[str, Any]] = {
    "after-fit": {"method": "fit"},
    "integers-first": {"dtype": "int64"},
}
_UNINTERRUPTED = ("uninterrupted", "reused-buffer")  # a lazy model then has several batches pending


class BatchConvention(NamedTuple):
    continues_fit: bool  # otherwise `partial_fit` starts afresh after `fit`, or refuses
    is_exact: bool  # with fewer than all components; otherwise it truncates between batches


@register_feature
class Batches(Feature):
    name = "batches"
    method = "partial_fit"
    requires_raw_data = requires_tall_data = describes_rows = has_own_sums = True
    is_refitted = False
    conflicts = ("share",)
    equivalence_clause = "partial-fit"
    cause = "batch-path"

    def generate_fit_calls(self, request: Request) -> Iterator[FitCall]:
        usage, row_count = request.batch_usage, sum(request.batches)
        for start, stop in pairwise(accumulate(request.batches, initial=0)):
            call = FitCall(self.method, slice(start, stop), bool(start) and usage not in _UNINTERRUPTED)
            if usage == "refused-batch" and start:
                yield call._replace(dtype="float64", has_nan=True)
            if usage == "reused-buffer":
                yield call._replace(dtype="float64", is_overwritten=stop < row_count)
            else:
                yield call if start else call._replace(**_FIRST_CALLS.get(usage, {}))

    def configure(self, plan: CasePlan) -> None:
        row_count = plan.sample.shape[0]
        first = max(row_count // 4, plan.sample.max_component_count + 1)
        plan.fields.setdefault("batches", (first, row_count - 2 * first - 1, first + 1))
        if not plan.fields.pop("is_truncated", False):
            plan.k = None  # truncating between batches is approximate by design

    def _make_case(self, capabilities: Capabilities, label: str, source: Sample, **fields: Any) -> Case:
        return make_feature_case(
            capabilities, label, source, (self.name,), is_truncated="k" in fields, **fields
        )

    def _make_usage_case(self, capabilities: Capabilities, usage: str) -> Case:
        data = make_ordinary_sample(*BASE_SHAPES["tall"], scale=9.0).data.copy()
        data[: _USAGE_SIZES[0]] = data[: _USAGE_SIZES[0]].round()
        case = self._make_case(
            capabilities, usage, Sample.from_array(data), batches=_USAGE_SIZES, batch_usage=usage
        )
        return dataclasses.replace(case, may_raise=usage != "reused-buffer")

    def explore(self, probe: Probe) -> BatchConvention | None:
        """Without parameters it is an adapter, which makes the calls itself and knows no `batch_usage`."""
        capabilities = probe.capabilities
        if self.name not in capabilities.options or not capabilities.parameters:
            return None
        continued = probe.fit_case(self._make_usage_case(capabilities, "after-fit"))
        later_rows = continued.case.sample.copy_with_data(continued.case.sample.data[_USAGE_SIZES[0] :])
        source = make_random_sample(840, 72, "float64")
        truncated = self._make_case(capabilities, "probe", source, k=1, batches=(80,) * 10 + (40,))
        may_be_exact = not (capabilities.declaration.tolerance or capabilities.get_exceeded_limit(truncated))
        return BatchConvention(
            not (continued.response.failure or _has_eigenpairs_of(continued, later_rows)),
            may_be_exact and _has_eigenpairs_of(probe.fit_case(truncated), truncated.sample),
        )

    def describe_conventions(self, capabilities: Capabilities) -> list[str]:
        convention = capabilities.findings[self.name]
        return ["partial_fit continues fit (inferred)"] * convention.continues_fit + [
            "partial_fit does not truncate (inferred)"
        ] * convention.is_exact

    def generate_cases(self, capabilities: Capabilities) -> Iterator[Case]:
        data = make_ordinary_sample(*BASE_SHAPES["tall"]).data
        drifting = Sample.from_array(data[np.argsort(data[:, 0], kind="stable")])
        yield from self.generate_compared_cases(capabilities, "drifting", drifting, batches=(7,) * 10)
        # The product of these two counts does not fit in 32 bits.
        yield self._make_case(capabilities, "long", make_ordinary_sample(94_000, 2), batches=(47_000, 47_000))
        (case,) = self.generate_compared_cases(capabilities, "last-row-alone", drifting, batches=(40, 29, 1))
        yield dataclasses.replace(case, may_raise=True)
        # A library may require as many rows in each batch as there are components.
        source = make_random_sample(600, 4, "float64")
        for label, sizes in _BATCH_SIZES.items():
            case = self._make_case(capabilities, label, source, batches=sizes)
            yield (case := dataclasses.replace(case, may_raise=min(sizes) <= source.shape[1]))
            if len(sizes) > 1:
                request = dataclasses.replace(case.request, batch_usage="uninterrupted")
                yield dataclasses.replace(case, id=f"{case.id}+uninterrupted", request=request)
        yield self._make_case(capabilities, "transform-first", drifting, transforms_first=True)
        for k in () if capabilities.declaration.always_standardizes else (1, 2):
            fields: dict[str, Any] = {"k": k, "batches": (16, 32, 16), "batch_usage": "equal-axes"}
            yield self._make_case(capabilities, f"equal-axes+k{k}", _make_blocks(), **fields)
        if convention := capabilities.findings.get(self.name):
            yield from self._generate_usage_cases(capabilities, convention)

    def _generate_usage_cases(
        self, capabilities: Capabilities, convention: BatchConvention
    ) -> Iterator[Case]:
        declared, usages = capabilities.declaration, ["after-fit"] * convention.continues_fit
        if declared.array in (None, "numpy"):
            usages += ["reused-buffer", *["refused-batch"] * (not declared.missing)]
            usages += ["integers-first"] * ("integer" in declared.dtypes and not declared.integer_precision)
        yield from (self._make_usage_case(capabilities, usage) for usage in usages)
        for rows, columns, k in _TRUNCATED_INPUTS * convention.is_exact:
            source = make_random_sample(rows, columns, "float64")
            yield self._make_case(capabilities, f"truncated-{rows}x{columns}+k{k}", source, k=k)


def _has_eigenpairs_of(context: EvaluationContext, sample: Sample) -> bool:
    """Whether the fit gave the axes and variances of `sample`."""
    if context.response.failure:
        return False
    restated = restate_fit(context, sample, names=("components", *VARIANCE_OUTPUTS))
    return not any(check.failed for check in evaluate_standard_clauses(restated))


def _make_blocks() -> Sample:
    """Blocks of 16 rows with the same axes, whose means differ along the first. Truncating loses nothing."""
    scores = make_hadamard_matrix(16)[:, [1, 2, 4, 8, 15]] * [9, 6, 4, 2, 1]
    blocks = [scores * weight + [shift, 0, 0, 0, 0] for weight, shift in ((2, 0), (1, 7), (3, -4), (1, 15))]
    axes = make_orthonormal_rows(5, 5, np.random.RandomState(0))
    return Sample.from_array(np.vstack(blocks) @ axes + np.arange(5))


def _omit_noise_model(session: FitSession) -> None:
    """These outputs come from the discarded variances, which a model that truncates has only in part."""
    if session.job.request.batch_usage == "equal-axes":
        for name in ("noise_variance", "covariance", "precision"):
            session.response.outputs.pop(name, None)
            session.response.errors.pop(name, None)


FIT_HOOKS.append(_omit_noise_model)
register_agreement_clause(
    "partial-fit",
    "batches give the answer of one fit",
    "Truncating between batches is approximate by design. So fewer than all components are asked for only if "
    "the batches have the same axes, or if the candidate is exact on a harder input. The model may be used "
    "between batches, the caller may overwrite a batch afterwards, and a refused batch leaves no trace. "
    "After `fit`, it either continues or starts afresh.",
    "scikit-learn's estimator interface",
)
