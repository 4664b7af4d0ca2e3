"""The failing case with one thing changed; None where there is nothing to change."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pca_conformance.cases.ordinary import make_ordinary_sample
from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.features.base import FEATURES, CasePlan
from pca_conformance.model.case import Case
from pca_conformance.model.options import INPUT_FORMS

Counterfactual = Callable[[EvaluationContext], Case | None]

LARGE_ROW_COUNT = 1000
_MAX_CONFIRMED_ENTRIES = (
    20_000  # a changed input needs new expected values, which are slow to prove past this
)


def modify_case(
    context: EvaluationContext, data: np.ndarray | None = None, form: str | None = None, **request_fields: Any
) -> Case:
    case = context.case
    sample = case.sample if data is None else case.sample.copy_with_data(data)
    request = dataclasses.replace(case.request, **request_fields)
    return dataclasses.replace(
        case, sample=sample, request=request, form=case.form if form is None else form, equivalent=None
    )


def centre_data(context: EvaluationContext) -> Case | None:
    data, reference = context.case.sample.data, context.reference
    if reference.offset <= 3 * np.sqrt(reference.largest_variance):
        return None
    origin = reference.raw_mean.astype(data.dtype) if data.dtype.kind == "f" else data.min(axis=0)
    return modify_case(context, data - origin) if origin.any() else None


def _make_offset_reduction(factor: float) -> Counterfactual:
    def reduce_offset(context: EvaluationContext) -> Case | None:
        data, reference = context.case.sample.data, context.reference
        offset = (
            factor * (2**12 if context.precision == "float64" else 2**9) * np.sqrt(reference.largest_variance)
        )
        if (
            data.dtype.kind != "f"
            or data.size > _MAX_CONFIRMED_ENTRIES
            or not 0 < 4 * offset < reference.offset
        ):
            return None
        centred = data - reference.raw_mean
        return modify_case(
            context, (centred + reference.raw_mean * (offset / reference.offset)).astype(data.dtype)
        )

    return reduce_offset


# Two, since a rounding error may be small by chance. Irrational factors leave no product exact.
OFFSET_REDUCTIONS = (_make_offset_reduction(math.e / 2), _make_offset_reduction(math.pi / 2))


def rotate_data(context: EvaluationContext) -> Case | None:
    """By a reflection that mixes all the columns. The variances stay, and no entry of an axis is small."""
    sample = context.case.sample
    if (
        sample.matrix
        or sample.is_correlation
        or sample.data.dtype.kind != "f"
        or sample.data.size > _MAX_CONFIRMED_ENTRIES
    ):
        return None
    normal = np.sqrt(np.arange(2.0, sample.shape[1] + 2))
    rotated = sample.data - np.outer(sample.data @ normal, normal) * (2 / (normal @ normal))
    return modify_case(context, rotated.astype(sample.dtype))


def reduce_to_rank_one(context: EvaluationContext) -> Case | None:
    """Every iteration finds the first axis of such data at once."""
    sample = context.case.sample
    if sample.matrix or sample.data.dtype.kind != "f" or sample.data.size > _MAX_CONFIRMED_ENTRIES:
        return None
    scores, axis = np.cos(np.arange(1.0, sample.shape[0] + 1)), np.sqrt(np.arange(2.0, sample.shape[1] + 2))
    return modify_case(context, np.outer(scores, axis).astype(sample.dtype), k=1, share=None, whiten=False)


def _rescale(context: EvaluationContext, target: int) -> Case | None:
    """By a power of two, which changes no rounding."""
    data, reference = context.case.sample.data, context.reference
    sizes = reference.raw_deviations if reference.standardized else np.array(reference.unit)
    shifts = target + 1 - np.frexp(sizes)[1]
    if data.dtype.kind != "f" or not shifts.any():
        return None
    shifts = np.broadcast_to(shifts, reference.column_count)
    scaled = np.ldexp(data, shifts + shifts[:, None] if reference.matrix else shifts)
    return modify_case(context, scaled) if np.isfinite(scaled).all() else None


def _get_scale_exponent(context: EvaluationContext) -> float:
    """The binary exponent of the data's size; when standardised, of the column that is farthest from 1."""
    reference = context.reference
    exponents = np.log2(reference.raw_deviations if reference.standardized else [reference.unit])
    return float(exponents[np.abs(exponents).argmax()])


def rescale_to_one(context: EvaluationContext) -> Case | None:
    return _rescale(context, 0) if abs(_get_scale_exponent(context)) > 6 else None


def scale_up(context: EvaluationContext) -> Case | None:
    return _rescale(context, 40 if context.precision == "float64" else 14)


def rescale_into_range(context: EvaluationContext) -> Case | None:
    """Still huge or tiny, but no longer so much that a fourth power leaves the working precision's range."""
    size, limit = _get_scale_exponent(context), 100 if context.precision == "float64" else 24
    if abs(size) < np.finfo(context.precision).maxexp / 4 - 4:
        return None
    return _rescale(context, limit if size > 0 else -limit)


def convert_to_float64(context: EvaluationContext) -> Case | None:
    sample = context.case.sample
    if sample.data.dtype != np.float32:
        return None
    case = modify_case(context, sample.data.astype(np.float64))
    # The values are the same, so a golden vector still holds their expected values.
    return dataclasses.replace(case, sample=dataclasses.replace(case.sample, vector=sample.vector))


def convert_integers(context: EvaluationContext) -> Case | None:
    data = context.case.sample.data
    return None if data.dtype.kind == "f" else modify_case(context, data.astype(np.float64))


def round_to_float32(context: EvaluationContext) -> Case | None:
    data = context.case.sample.data
    rounded = data.astype(np.float32).astype(np.float64)
    if context.precision != "float64" or not np.isfinite(rounded).all() or (rounded == data).all():
        return None
    return modify_case(context, rounded)


def truncate_rows(context: EvaluationContext) -> Case | None:
    sample = context.case.sample
    rows, columns = sample.shape
    kept = max(200, 12 * columns)  # still tall, so that the solver stays the same
    if rows < max(LARGE_ROW_COUNT, 2 * kept):
        return None
    plan = CasePlan(sample.copy_with_data(sample.data[:kept]), context.case.request.k, {})
    for feature in map(FEATURES.__getitem__, context.case.options):
        if feature.describes_rows:
            feature.configure(plan)
    return dataclasses.replace(modify_case(context, **plan.fields), sample=plan.sample)


def request_all_components(context: EvaluationContext) -> Case | None:
    most = context.capabilities.get_max_component_count(context.case.sample)
    return modify_case(context, k=most) if (context.case.request.k or most) < most else None


def use_ordinary_data(context: EvaluationContext) -> Case | None:
    """Like the one on which the divisor was inferred."""
    source = make_ordinary_sample(9, 5, "float32" if context.case.sample.dtype == "float32" else "float64")
    return context.capabilities.make_case(
        "probe", source.standardized if context.case.sample.standardize else source, 3
    )


def use_row_major_layout(context: EvaluationContext) -> Case | None:
    return modify_case(context, form="") if INPUT_FORMS[context.case.form].layouts else None


def use_column_major_layout(context: EvaluationContext) -> Case | None:
    """numpy then adds each column in pairs. That repairs a running sum, and no cancellation."""
    return None if context.case.form else modify_case(context, form="fortran")


def remove_history(context: EvaluationContext) -> Case | None:
    if context.case.request.prefit_data is None and context.case.interleaved_fit_data is None:
        return None
    return dataclasses.replace(modify_case(context, prefit_data=None), interleaved_fit_data=None)


def use_data_input(context: EvaluationContext) -> Case | None:
    if not context.case.request.matrix or context.capabilities.declaration.takes_matrix_only:
        return None
    return dataclasses.replace(modify_case(context, matrix=False), sample=context.case.sample.as_data)


def prestandardize(context: EvaluationContext) -> Case | None:
    sample = context.case.sample
    if not sample.standardize or sample.repeats is not None:
        return None
    scaled = sample.as_matrix if sample.matrix else sample.as_scaled_data
    if not context.case.request.standardize:  # it always standardises
        return modify_case(context, scaled.data)
    return dataclasses.replace(modify_case(context, standardize=False), sample=scaled)
