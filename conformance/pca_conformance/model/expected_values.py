"""The expected values for the exact bits that a candidate receives, in the form that clauses use.

Normal form: the divisor is n − 1, and a power of two is taken out so that λ₁ is near 1 and nothing
overflows. Standardised data are in standard deviations.
"""

from __future__ import annotations

import copy
import decimal
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, cached_property
from typing import Any

import numpy as np

from pca_conformance.numerics import double_double as dd
from pca_conformance.numerics.double_double import Pair
from pca_vectors import Vector

DIGITS = 20
_SCORE_ROWS = 20
_MAX_AXIS_ENTRIES = 5000
_MIN_ROW_MAJOR_COLUMNS = 32  # numpy is slow along shorter rows
_CONTEXT = decimal.Context(prec=40)


def select_score_rows(row_count: int) -> list[int]:
    """Return the indices of the rows whose scores are compared with the true ones."""
    return sorted({*np.linspace(0, row_count - 1, _SCORE_ROWS).astype(int).tolist()})


@dataclass(frozen=True)
class Solution:
    """Proved values, from a golden vector, an exact construction, or fresh from the reference."""

    variances: Sequence[str | Decimal]
    column_variances: Sequence[str | Decimal]
    mean: Sequence[str | Decimal] | None
    clusters: Sequence[range]
    score_rows: Sequence[int]
    get_axes: Callable[[int], Any]  # at least this many of the leading axes, if that many are known
    axis_count: int  # how many the clauses compare
    scores: Any  # None if they are to be projected from the axes
    ddof: int = 1

    @classmethod
    def from_vector(cls, vector: Vector) -> Solution:
        stored = vector.expected
        return cls(
            stored.variances,
            stored.column_variances,
            stored.mean,
            stored.clusters,
            stored.score_rows,
            lambda _: stored.components,
            len(stored.components),
            stored.scores,
            1 if vector.ddof is None else vector.ddof,
        )

    @classmethod
    def from_data(cls, data: np.ndarray, matrix: bool, standardize: bool) -> Solution:
        from pca_reference import pca, pca_from_covariance

        result = (pca_from_covariance if matrix else pca)(data, digits=DIGITS, standardize=standardize)
        rows = [] if matrix else select_score_rows(len(data))
        limit = min(result.rank, max(2, _MAX_AXIS_ENTRIES // data.shape[1]))
        count = max((cluster.stop for cluster in result.clusters if cluster.stop <= limit), default=0)

        def convert_axes(stop: int) -> np.ndarray:
            """A sample lives as long as the run, so a copy of the rows takes their mpmath numbers."""
            return np.array(copy.copy(result.components)[:stop], dtype=float)

        return cls(
            _convert_to_decimals(result.variances),
            _convert_to_decimals(result.column_variances),
            None if matrix else _convert_to_decimals(result.mean),
            result.clusters,
            rows,
            cache(convert_axes),
            count,
            None,
        )


class ExpectedValues:
    def __init__(self, data: np.ndarray, matrix: bool, standardize: bool, solution: Solution) -> None:
        self._data, self._solution = data, solution
        self.matrix, self.standardized = matrix, standardize
        self.row_count, self.column_count = 0 if matrix else len(data), data.shape[1]
        self.clusters = solution.clusters
        self.score_rows = np.array(solution.score_rows, dtype=int)
        with decimal.localcontext(_CONTEXT):
            self._normalize(solution)
        self.largest_variance = self.variances[0]
        self.total_variance = np.float64(math.fsum(self.deviations**2))
        self.offset = np.linalg.norm(self.mean)
        self.rank = int(np.count_nonzero(self.variances))

    def _normalize(self, solution: Solution) -> None:
        to_sample = (
            Decimal(1) if self.matrix else Decimal(self.row_count - solution.ddof) / (self.row_count - 1)
        )
        variances = [Decimal(value) for value in solution.variances]
        spreads = [(Decimal(value) * to_sample).sqrt() for value in solution.column_variances]
        mean = [Decimal(value) for value in solution.mean or "0" * self.column_count]
        self.raw_deviations = np.array(spreads, dtype=float)
        self.raw_mean = np.array(mean, dtype=float)
        if self.standardized:
            self.unit, self._exponents = 1.0, np.frexp(self.raw_deviations)[1]
            divisors = spreads
            powers = [Decimal(2) ** int(exponent) for exponent in self._exponents]
            self._rescale = _round_to_pair(
                [power / spread for power, spread in zip(powers, spreads, strict=True)]
            )
            self._score_factor = float(1 / to_sample.sqrt())
        else:
            size = float(variances[0].sqrt()) or np.abs(self.raw_mean).max()
            self._exponents = np.array(math.frexp(size)[1] - 1 if size else 0)
            self.unit = math.ldexp(1.0, int(self._exponents))
            divisors = [Decimal(self.unit)] * self.column_count
            variances = [value * to_sample / divisors[0] ** 2 for value in variances]
            self._score_factor = 1 / self.unit
        self.variances = np.array(variances, dtype=float)
        self.deviations = np.array([s / d for s, d in zip(spreads, divisors, strict=True)], dtype=float)
        self.mean = np.array([mu / d for mu, d in zip(mean, divisors, strict=True)], dtype=float)

    @property
    def divisor(self) -> float:
        """Turns a sum of squares over the rows of `centred` into a variance."""
        return self.row_count - 1

    def get_leading_variances(self, count: int) -> np.ndarray:
        """The first variances; those past min(n, m) are zero."""
        return np.concatenate([self.variances[:count], np.zeros(max(0, count - len(self.variances)))])

    @cached_property
    def axes(self) -> np.ndarray:
        """Golden axes of the leading components, one in each row."""
        return self.get_axes(self._solution.axis_count)

    def get_axes(self, count: int) -> np.ndarray:
        return np.array(self._solution.get_axes(count), dtype=float).reshape(-1, self.column_count)

    @cached_property
    def scores(self) -> np.ndarray:
        """Golden scores of `score_rows`."""
        if self._solution.scores is None:
            return np.asarray(
                dd.matmul(Pair(*(part[self.score_rows] for part in self.centred)), self.axes.T).hi
            )
        return np.asarray(np.array(self._solution.scores, dtype=float, ndmin=2) * self._score_factor)

    @cached_property
    def gaps(self) -> np.ndarray:
        """For each variance, the distance from its cluster to the nearest other."""
        padded = np.concatenate([[np.inf], self.variances, [-np.inf]])
        gaps = np.empty(len(self.variances))
        for cluster in self.clusters:
            value = self.variances[cluster.start]
            gaps[cluster.start : cluster.stop] = min(
                padded[cluster.start] - value, value - padded[cluster.stop + 1]
            )
        return gaps

    def _subtract_rounded_mean(self, rows: np.ndarray) -> Pair:
        if self.column_count < _MIN_ROW_MAJOR_COLUMNS:
            rows = np.asfortranarray(rows)
        exponents = -self._exponents
        if rows.dtype.kind == "f":
            scaled = np.ldexp(rows, exponents, dtype=float)
        else:
            scaled = Pair(*(np.ldexp(part, exponents) for part in dd.from_array(rows)))
        return dd.subtract(scaled, np.ldexp(self.raw_mean, exponents))

    @cached_property
    def _centring(self) -> tuple[Pair, Pair]:
        """What the true mean exceeds its float by, and the centred data."""
        shifted = self._subtract_rounded_mean(self._data)
        remainder = dd.compute_column_means(shifted)
        return remainder, self._remove_mean_remainder(shifted, remainder)

    def _remove_mean_remainder(self, shifted: Pair, remainder: Pair) -> Pair:
        centred = dd.subtract(shifted, remainder)
        return dd.multiply(centred, self._rescale) if self.standardized else centred

    def centre_rows(self, rows: np.ndarray) -> Pair:
        """Any rows in the input's units, in normal form."""
        return self._remove_mean_remainder(self._subtract_rounded_mean(rows), self._centring[0])

    @property
    def centred(self) -> Pair:
        return self._centring[1]

    @cached_property
    def covariance(self) -> Pair:
        if not self.matrix:
            return dd.divide(dd.compute_gram(self.centred), self.divisor)
        exponents = np.broadcast_to(self._exponents, self.column_count)
        half = np.ldexp(self._data.astype(float), -exponents - exponents[:, None] - 1)
        symmetric = dd.subtract(half, -half.T)
        if not self.standardized:
            return symmetric
        return dd.multiply(dd.multiply(symmetric, self._rescale).T, self._rescale)

    def apply_covariance(self, axes: np.ndarray) -> Pair:
        """Σα for each row α. Wide data never form Σ."""
        if self.matrix or self.column_count <= len(self._data):
            return dd.matmul(axes, self.covariance)
        scores = dd.matmul(axes, self.centred.T)
        return dd.divide(dd.matmul(scores, self.centred), self.divisor)


def _round_to_pair(values: Sequence[Decimal]) -> Pair:
    hi = np.array(values, dtype=float)
    return Pair(hi, np.array([value - Decimal(h) for value, h in zip(values, hi, strict=True)], dtype=float))


def _convert_to_decimals(values: Iterable[Any]) -> list[Decimal]:
    """Round mpmath numbers to the digits of `_CONTEXT`."""
    with decimal.localcontext(_CONTEXT):
        parts = (value._mpf_ for value in values)
        return [
            (-1) ** sign * int(mantissa) * Decimal(2) ** int(exponent)
            for sign, mantissa, exponent, _ in parts
        ]
