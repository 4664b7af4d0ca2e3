"""The symmetric eigenproblem behind an analysis, held exactly."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from pca_reference.exact import (
    Integers,
    ceil_sqrt,
    compute_inverse_root,
    get_bit_length,
    to_integer_array,
)
from pca_reference.limbs import Floats
from pca_reference.moments import compute_column_moments
from pca_reference.tables import Table


@dataclass(frozen=True)
class FixedPoint:
    """Integers within `error` of a real matrix, in the 2-norm, and the weight of their unit."""

    entries: Integers
    scale: Fraction
    error: int = 0

    @cached_property
    def size(self) -> int:
        """The bit length of the largest diagonal entry: no entry of a covariance is much longer."""
        return int.bit_length(max(self.entries.diagonal()))

    def truncate(self, bits: int) -> FixedPoint:
        excess = self.size - bits
        if excess <= 0:
            return self
        error = (self.error >> excess) + 1 + len(self.entries)
        return FixedPoint(self.entries >> excess, self.scale * (1 << excess), error)


@dataclass(frozen=True)
class Pencil:
    """The rational matrix diag(weights)⁻¹ · matrix. Its eigenvalues times `Problem.unit` are those of M."""

    matrix: Integers
    weights: Integers
    denominators: list[int]  # their product times the characteristic polynomial has integer coefficients
    eigenvalue_bound: int  # on the magnitude


class Data:
    """A table about its mean. In its columns' units, row x deviates from it by (count · x − sums) / count."""

    def __init__(self, table: Table, center: bool, divisor: Fraction, sums: Integers | None = None) -> None:
        self.table = table
        self.row_count = table.shape[0]
        self.center = center
        self.count = self.row_count if center else 1
        self.divisor = divisor
        self._sums = sums if center else np.zeros(table.shape[1], dtype=object)

    @property
    def sums(self) -> Integers:
        if self._sums is None:
            self._sums = self.table.get_integers(0, self.row_count).sum(axis=0)
        return self._sums

    @property
    def scatter_scale(self) -> Fraction:
        return self.table.common_unit[0] ** 2 / (self.count * self.divisor)

    def get_deviations(self, start: int, stop: int) -> Integers:
        """Return the deviations of these rows, in units of the table's common unit over `count`."""
        return (self.table.get_integers(start, stop) * self.count - self.sums) * self.table.common_unit[1]

    def get_mean(self, column: int) -> Fraction:
        return Fraction(self.sums[column], self.count) * self.table.units[column]


class Problem(ABC):
    """A symmetric matrix M of this order, whose positive eigenvalues are the variances.

    The raw covariance is `scale` times an integer matrix, the scatter.
    """

    order: int
    column_count: int
    scale: Fraction
    standardize: bool
    data: Data | None
    multiplicity = 1  # known to divide the multiplicity of every eigenvalue

    @property
    @abstractmethod
    def diagonal(self) -> Integers:
        """The scatter's diagonal."""

    @abstractmethod
    def get_scatter_row(self, column: int) -> Integers:
        """Return one row of the scatter."""

    @abstractmethod
    def get_matrix(self, bits: int) -> FixedPoint:
        """Return M / scale, to about this many bits."""

    def estimate_matrix(self, bits: int) -> Floats:
        """Return a multiple of M in floats, from about this many bits. Nothing is proved about it."""
        return np.asarray(self.get_matrix(bits).entries, dtype=np.float64)

    @abstractmethod
    def get_pencil(self) -> Pencil:
        """Return a rational matrix with the eigenvalues of M, also where M is a correlation matrix."""

    @abstractmethod
    def multiply_scatter(self, vector: Integers) -> Integers:
        """Return scatter · vector."""

    @property
    @abstractmethod
    def rank_matrix(self) -> Integers:
        """An integer matrix with the order and rank of M."""

    @property
    def unit(self) -> Fraction:
        """The variance that an eigenvalue 1 of the pencil stands for."""
        return Fraction(1) if self.standardize else self.scale

    @property
    def rank_limit(self) -> int:
        """An upper bound on the rank that costs nothing."""
        return self.order if self.data is None else min(self.order, self.data.row_count - self.data.center)

    @cached_property
    def means(self) -> list[Fraction]:
        return [Fraction(0) if self.data is None else self.data.get_mean(i) for i in range(self.column_count)]

    @cached_property
    def deviations(self) -> Integers:
        assert self.data is not None
        return self.data.get_deviations(0, self.data.row_count)

    def get_factor(self, bits: int) -> FixedPoint:
        """Return Z / √scale, where Z is the centred data, scaled so that ZᵀZ is the matrix analysed."""
        assert self.data is not None
        if not self.standardize:
            return FixedPoint(self.deviations, self.scale / self.data.count)
        # No deviation exceeds its column's norm, so each entry is off by less than 2.
        weights, shifts = _compute_inverse_roots(self.diagonal * self.data.count, bits)
        entries = self.deviations * weights >> shifts
        return FixedPoint(entries, Fraction(1, 1 << 2 * bits), 2 * ceil_sqrt(entries.size))


class CovarianceProblem(Problem):
    """M is the covariance or correlation matrix itself."""

    def __init__(
        self, scatter: Integers, scale: Fraction, standardize: bool, data: Data | None = None
    ) -> None:
        self.order = self.column_count = len(scatter)
        self.scale = scale
        self.standardize = standardize
        self.data = data
        self._scatter = scatter
        self._exact_matrix = FixedPoint(scatter, scale)

    @classmethod
    def from_data(cls, table: Table, center: bool, divisor: Fraction, standardize: bool) -> CovarianceProblem:
        sums, products = compute_column_moments(table)
        data = Data(table, center, divisor, sums)
        multiples = table.common_unit[1]
        scatter = (products * data.count - np.outer(data.sums, data.sums)) * np.outer(multiples, multiples)
        return cls(scatter, data.scatter_scale, standardize, data)

    @property
    def diagonal(self) -> Integers:
        return self._scatter.diagonal()

    def get_scatter_row(self, column: int) -> Integers:
        return self._scatter[column]

    def get_matrix(self, bits: int) -> FixedPoint:
        if not self.standardize:
            return self._exact_matrix.truncate(bits)
        # A correlation is below 2 in size, and both weights are within 2^−bits of their value, relatively:
        # with the last truncation, each entry is off by less than 5.
        weights, shifts = _compute_inverse_roots(self.diagonal, bits)
        entries = self._scatter * np.outer(weights, weights) >> np.add.outer(shifts, shifts + bits)
        return FixedPoint(entries, Fraction(1, 1 << bits), 5 * self.order)

    def get_pencil(self) -> Pencil:
        if self.standardize:
            return Pencil(self._scatter, self.diagonal, self.diagonal.tolist(), 2 * self.order)
        ones = np.ones(self.order, dtype=object)
        return Pencil(self._scatter, ones, [], self.order << get_bit_length(self._scatter))

    def multiply_scatter(self, vector: Integers) -> Integers:
        return self._scatter.dot(vector)

    @property
    def rank_matrix(self) -> Integers:
        return self._scatter


def _compute_inverse_roots(squares: Integers, bits: int) -> tuple[Integers, Integers]:
    """Return weights ⌊2^(bits + shift) / √square⌋, with shifts that make each weight at least 2^bits."""
    shifts = to_integer_array((square.bit_length() + 1) // 2 for square in squares)
    pairs = zip(squares, shifts, strict=True)
    weights = to_integer_array(compute_inverse_root(square, bits + shift) for square, shift in pairs)
    return weights, shifts
