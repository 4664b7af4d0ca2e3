"""Balls around everything that follows from one certified spectrum. None stands for 0/0."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from itertools import accumulate

from pca_reference.axes import Axes
from pca_reference.balls import ZERO, Ball, FixedMatrix, FixedVector
from pca_reference.certificate import Eigenspace, Spectrum
from pca_reference.problems import Problem

Balls = Sequence[Ball | None]
GUARD_BITS = 32


class Enclosure:
    """The fields of a result as balls, at one working precision."""

    def __init__(self, problem: Problem, spectrum: Spectrum) -> None:
        self.problem = problem
        self.spectrum = spectrum
        self.positive = [space for space in spectrum.spaces if space.centre > space.radius]
        self.negative = [space for space in spectrum.spaces if space.centre < -space.radius]
        self._unit = self.enclose_rational(spectrum.unit)
        self.variances = [self.enclose_eigenvalue(space) for space in self.positive for _ in space.indices]
        self.rank = len(self.variances)
        self.variances += [ZERO] * (problem.order - self.rank)
        self.axes = Axes(problem, spectrum, self.positive, self.variances)
        self._leading_axes: dict[int, FixedMatrix] = {}

    def enclose_rational(self, value: Fraction | int) -> Ball:
        """Enclose an exact number at the working precision."""
        return Ball.from_rational(value, self.spectrum.bits + GUARD_BITS)

    def enclose_eigenvalue(self, space: Eigenspace) -> Ball:
        """Enclose the eigenvalues of one eigenspace."""
        return Ball(space.centre, space.radius) * self._unit

    @cached_property
    def total(self) -> Ball:
        """The sum of the variances."""
        return sum(self.variances, ZERO)

    @cached_property
    def shares(self) -> Balls:
        """Each variance over the total."""
        if not self.rank:
            return [None] * len(self.variances)
        inverse = self.total.invert()
        return [value * inverse for value in self.variances]

    @cached_property
    def cumulative_shares(self) -> Balls:
        """The running sum of the shares."""
        return list(accumulate(filter(None, self.shares))) or self.shares

    @cached_property
    def _deviations(self) -> list[Ball]:
        scale = self.enclose_rational(self.problem.scale)
        return [(scale * Ball(entry)).sqrt() if entry else ZERO for entry in self.problem.diagonal]

    @cached_property
    def _inverse_deviations(self) -> list[Ball]:
        return [value if value.is_zero else value.invert() for value in self._deviations]

    def enclose_loadings(self, k: int) -> Balls:
        """Enclose the correlations of component k with the columns."""
        if k < self.rank:
            covariances = self.axes[k].multiply(self.variances[k].sqrt()).to_balls()
        else:
            covariances = [ZERO] * self.problem.column_count
        if self.problem.standardize:
            return covariances
        pairs = zip(covariances, self._inverse_deviations, strict=True)
        return [None if inverse.is_zero else value * inverse for value, inverse in pairs]

    def enclose_communalities(self, count: int) -> Balls:
        """Enclose each column's sum of its first `count` squared loadings."""
        totals = [ZERO if entry else None for entry in self.problem.diagonal]
        for k in range(min(count, self.rank)):
            pairs = zip(totals, self.enclose_loadings(k), strict=True)
            totals = [
                None if total is None or value is None else total + value * value for total, value in pairs
            ]
        return totals

    def project(self, deviations: list[Ball], count: int) -> list[Ball]:
        """Enclose the first `count` scores of one row, given its deviations from the mean."""
        if self.problem.standardize:
            deviations = list(map(Ball.__mul__, deviations, self._inverse_deviations))
        return self._get_leading_axes(count).multiply_column(self._to_vector(deviations)).to_balls()

    def restore(self, scores: list[Ball]) -> list[Ball]:
        """Enclose the deviations from the mean that these leading scores stand for."""
        deviations = self._get_leading_axes(len(scores)).multiply_row(self._to_vector(scores)).to_balls()
        return (
            list(map(Ball.__mul__, deviations, self._deviations)) if self.problem.standardize else deviations
        )

    def _to_vector(self, balls: list[Ball]) -> FixedVector:
        return FixedVector.from_balls(balls, self.spectrum.bits + GUARD_BITS)

    def _get_leading_axes(self, count: int) -> FixedMatrix:
        if count not in self._leading_axes:
            axes = [self.axes[k] for k in range(count)]
            self._leading_axes[count] = FixedMatrix(axes, self.problem.column_count, self.spectrum.bits)
        return self._leading_axes[count]
