"""How much rounding error a correct PCA may show. `docs/budgets.md` explains each formula.

The vector files and the suite both take their budgets from here. The formulas use arithmetic operators
only, so they serve floats, numpy arrays and mpmath numbers alike.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

THRESHOLD = 50
EPSILON = {"float64": 2.0**-52, "float32": 2.0**-23}
MAX_WORST_CASE_COLUMNS = 32

Real = Any


@dataclass(frozen=True)
class Budgets:
    """The budgets of one problem. For a standardised one, describe R, with μᵢ/σᵢ as the mean."""

    row_count: int  # n; 0 when the input is a matrix
    column_count: int  # m
    epsilon: Real
    largest_variance: Real  # λ₁
    total_variance: Real  # T = tr Σ
    offset: Real  # ‖μ‖
    tolerance: Real = 0  # an approximate solver's declared relative error
    rounding: Real = field(default=0, kw_only=True)  # r: of operands and results, to a reduced format

    @cached_property
    def c(self) -> Real:
        """A plain float64 running sum of n terms, and the rounding of its operands."""
        return self.row_count * 2.0**-56 + 0 * self.epsilon + self.rounding

    @cached_property
    def u(self) -> Real:
        """One rounding of the input, or of its mean."""
        return self.epsilon + self.c

    @cached_property
    def h(self) -> Real:
        """A sum down a column."""
        return (self.row_count * self.epsilon**2) ** 0.5 + self.c

    @cached_property
    def g(self) -> Real:
        """Those sums and a backward stable solver."""
        return self.column_count * self.epsilon + self.h + self.tolerance / THRESHOLD

    @cached_property
    def f(self) -> Real:
        """Their effect on an eigenpair."""
        return self.g

    @cached_property
    def orthonormal(self) -> Real:
        return 10 * self.g

    @cached_property
    def variance(self) -> Real:
        """δ, the budget of any one eigenvalue."""
        return self._second_moment(self.largest_variance, self.f)

    @cached_property
    def normalized_variance(self) -> Real:
        """δ with g for f, for a variance that is divided by a sum of squares."""
        return self._second_moment(self.largest_variance, self.g)

    @cached_property
    def trace(self) -> Real:
        return self._second_moment(self.total_variance, self.g)

    @cached_property
    def share(self) -> Real:
        return self.normalized_variance / self.total_variance

    @cached_property
    def deviation(self) -> Real:
        """The budget of √λₖ at grade svd."""
        return self.g * self.largest_variance**0.5 + self.h * self.offset

    def _second_moment(self, size: Real, relative_error: Real) -> Real:
        return relative_error * size + self.u * self.offset * size**0.5 + (self.h * self.offset) ** 2

    def mean(self, mean: Real, deviation: Real) -> Real:
        return self.h * (abs(mean) + deviation)

    def residual(self, mean: Real, deviation: Real, axis_offset: Real, axis_spread: Real) -> Real:
        """Entry i of Σâ − λ̂â, from μᵢ, σᵢ, M = Σ|âⱼμⱼ| and S = Σ|âⱼ|σⱼ."""
        return (
            self.g * (self.largest_variance + (self.h * self.offset) ** 2)
            + self.u * (abs(mean) * axis_spread + deviation * axis_offset)
            + self.h**2 * abs(mean) * axis_offset
        )

    def axis(self, gap: Real) -> Real:
        """Distance of an axis from its eigenspace, whose eigenvalue lies `gap` from all others."""
        return self.g + self.variance / gap

    def scores(self, axis_offset: Real) -> Real:
        """Root mean square of y − âᵀ(x − μ), from M = Σ|âⱼμⱼ|."""
        return self.f * self.largest_variance**0.5 + self.g * axis_offset

    def golden_score(self, gap: Real, distance: Real) -> Real:
        """One score against the true one, for a row at `distance` from the mean."""
        return self.scores(self.offset) + self.axis(gap) * distance

    def loading(self, deviation: Real, variance: Real) -> Real:
        return self.normalized_variance / (deviation * variance**0.5)

    def contribution(self, deviation: Real) -> Real:
        return self.normalized_variance / deviation**2


@dataclass(frozen=True)
class ProbabilisticBudgets(Budgets):
    """For more than MAX_WORST_CASE_COLUMNS columns, where rounding errors cancel and mε is never met."""

    is_standardized: bool = False  # each deviation is then a sum down a column, which scales Σ

    @cached_property
    def _effective_order(self) -> float:
        return math.sqrt(MAX_WORST_CASE_COLUMNS * self.column_count)

    @cached_property
    def g(self) -> Real:
        return self._effective_order * self.epsilon + self.h + self.tolerance / THRESHOLD

    @cached_property
    def f(self) -> Real:
        depth = math.log2((self.row_count or self.column_count) * self.column_count)
        sums = self.h if self.is_standardized else self.c
        in_float64 = self._effective_order * EPSILON["float64"]  # like c, it is always acceptable
        return min(self.g, depth * self.epsilon + sums + in_float64 + self.tolerance / THRESHOLD)
