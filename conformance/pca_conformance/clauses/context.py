"""One case, the candidate's response to it, and the budgets: all that a clause may look at."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from pca_conformance.clauses.normalized_outputs import NormalizedOutputs
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case
from pca_conformance.model.declaration import REDUCED_FORMAT_BITS
from pca_conformance.model.errors import ErrorCode, ErrorInfo, NotEvaluableError
from pca_conformance.model.expected_values import ExpectedValues
from pca_conformance.model.options import OPTIONS
from pca_conformance.model.request import Response
from pca_conformance.model.sample import Sample
from pca_conformance.numerics import double_double as dd
from pca_vectors.budgets import EPSILON, MAX_WORST_CASE_COLUMNS, THRESHOLD, Budgets, ProbabilisticBudgets


def get_rounding(precision: str) -> float:
    """Return r: a quarter of the largest relative error of a rounding to a reduced format, or else 0."""
    return 2.0 ** -(REDUCED_FORMAT_BITS[precision] + 2) if precision in REDUCED_FORMAT_BITS else 0.0


def make_budgets(reference: ExpectedValues, precision: str, tolerance: float = 0.0) -> Budgets:
    rounding = get_rounding(precision)
    problem = (
        reference.row_count,
        reference.column_count,
        EPSILON["float32" if rounding else precision],
        reference.largest_variance,
        reference.total_variance,
        reference.offset,
        tolerance,
    )
    if reference.column_count > MAX_WORST_CASE_COLUMNS:
        return ProbabilisticBudgets(*problem, reference.standardized, rounding=rounding)
    return Budgets(*problem, rounding=rounding)


def get_range(precision: str) -> np.finfo[Any]:
    """TF32 and bfloat16 have the exponents of float32."""
    return np.finfo("float32" if precision in ("tf32", "bfloat16") else precision)


def is_extreme(sample: Sample, precision: str) -> bool:
    """Whether squares of the data come near either end of that precision's range."""
    limits, reference = get_range(precision), sample.reference
    spread = reference.raw_deviations.min() if reference.standardized else reference.raw_deviations.max()
    if precision == "float16":  # the margins below would leave nothing of its range
        variance = max(reference.raw_deviations.max() ** 2, reference.standardized)
        largest = max(variance * sample.data.size, np.abs(sample.data, dtype=float).max())
        return bool(0 < spread**2 < limits.tiny or largest > float(limits.max) / 2)
    size = (np.abs(reference.raw_mean) + reference.raw_deviations).max() * np.sqrt(sample.data.size)
    return bool(0 < spread < np.sqrt(limits.tiny / limits.eps) or size > np.sqrt(limits.max) / 64)


def may_round_to_constant(sample: Sample, precision: str) -> bool:
    """Whether rounding to that precision may remove all the variance of data that have some."""
    reference, bits = sample.reference, REDUCED_FORMAT_BITS.get(precision) or np.finfo(precision).nmant + 1
    is_lost = reference.raw_deviations <= 2.0 ** (1 - bits) * np.abs(reference.raw_mean)
    return bool(reference.largest_variance and is_lost.all())


def _block_fit(case: Case) -> EvaluationContext:
    raise NotEvaluableError(ErrorInfo(ErrorCode.BLOCKED, "there is no candidate to fit again"))


class EvaluationContext:
    def __init__(
        self,
        case: Case,
        response: Response,
        capabilities: Capabilities,
        fit_case: Callable[[Case], EvaluationContext] = _block_fit,
    ) -> None:
        self.case, self.response, self.capabilities, self.fit_case = case, response, capabilities, fit_case
        self.can_fit_again = fit_case is not _block_fit
        self.precision = capabilities.declaration.get_working_precision(case.sample.dtype)
        self.format = capabilities.declaration.get_working_format(case.sample.dtype)

    @property
    def reference(self) -> ExpectedValues:
        return self.case.sample.reference

    @cached_property
    def budgets(self) -> Budgets:
        return make_budgets(self.reference, self.format, self.capabilities.declaration.tolerance)

    @cached_property
    def new_row_budgets(self) -> Budgets:
        """New rows of another dtype may be handled in the lower of the two precisions."""
        declaration, dtype = self.capabilities.declaration, self.case.sample.new_row_dtype
        if dtype and declaration.get_working_precision(dtype) == "float32":
            budgets = make_budgets(
                self.reference, declaration.get_working_format(dtype), declaration.tolerance
            )
            return max(budgets, self.budgets, key=lambda one: one.u)
        return self.budgets

    @cached_property
    def outputs(self) -> NormalizedOutputs:
        return NormalizedOutputs(self.case, self.response, self.capabilities, self.budgets.variance)

    @property
    def has_valid_outputs(self) -> bool:
        return not self.response.failure and not self.outputs.shape_error

    @cached_property
    def equivalent_context(self) -> EvaluationContext:
        assert self.case.equivalent
        equivalent = self.fit_case(self.case.equivalent.case)
        if not equivalent.has_valid_outputs:
            raise NotEvaluableError(
                ErrorInfo(ErrorCode.BLOCKED, f"no answer to {equivalent.case.id} to compare with")
            )
        return equivalent

    @cached_property
    def expected_variances(self) -> np.ndarray:
        """The expected variances of the components that were returned."""
        return self.reference.get_leading_variances(self.outputs.component_count)

    @cached_property
    def axis_offsets(self) -> np.ndarray:
        """M = Σ|âᵢμᵢ| for each axis; its upper bound ‖μ‖ if there are no axes."""
        if not self.outputs.has("components"):
            return np.full(self.outputs.component_count, self.reference.offset)
        return np.asarray(np.abs(self.outputs.components) @ np.abs(self.reference.mean))

    @cached_property
    def score_budgets(self) -> np.ndarray:
        return np.asarray(self.budgets.scores(self.axis_offsets[: self.outputs.scores.shape[1]]))

    @cached_property
    def projections(self) -> dd.Pair:
        """âᵀ(x − μ) for each row and axis."""
        centred, axes = self.reference.centred, self.outputs.components.T
        if self.precision == "float32" and self.case.sample.is_refined:  # float64 has digits to spare
            return dd.Pair(product := centred.hi @ axes, np.broadcast_to(0.0, product.shape))
        return dd.matmul(centred, axes)

    def compute_score_products(self, count: int) -> np.ndarray:
        """Xᵀŷ/(n − 1) with X centred, which is λα, as a row for each of the first `count` scores."""
        reference = self.reference
        return np.asarray(
            dd.matmul(self.outputs.scores[:, :count].T, reference.centred).hi / reference.divisor
        )

    @cached_property
    def is_unresolvable(self) -> bool:
        """Standardising divides by deviations that this precision cannot tell from zero."""
        return (
            self.reference.standardized
            and THRESHOLD * self.budgets.variance >= self.reference.largest_variance
        )

    @cached_property
    def is_extreme(self) -> bool:
        return is_extreme(self.case.sample, self.format)

    def refuses_combination(self, error: ErrorInfo) -> bool:
        """Whether `error` is a fair response to options that are used together.

        Python code that mishandles two of its own parameters has crashed. An operation that fails on another
        form of input, or in a program whose code is not visible, may be a refusal.
        """
        has_form = any(OPTIONS[name].input_forms for name in self.case.options)
        is_crash = error.is_programming_error or (
            error.exception_type == "ValueError" and not error.is_deliberate
        )
        return self.case.is_combination and (has_form or not (is_crash and self.capabilities.parameters))

    @cached_property
    def may_raise(self) -> bool:
        if self.case.dedicated_check and self.case.dedicated_check.plain_sample:
            return self.case.may_raise
        reference = self.reference
        if self.case.may_raise or not reference.largest_variance or self.is_extreme or self.is_unresolvable:
            return True
        whitened = self.outputs.whitened
        least = reference.get_leading_variances(self.case.request.k or 1)[-1]
        return bool(whitened and least <= THRESHOLD * self.budgets.variance)
