"""The expected value of every output under a convention, with the error that floating point may add."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pca_conformance.model.declaration import get_divisor
from pca_conformance.model.expected_values import ExpectedValues
from pca_vectors.budgets import EPSILON, THRESHOLD, Budgets

SCORES = ("centred", "whitened", "unit-norm")


class Convention(NamedTuple):
    standardize: bool = False
    divisor: str = "n-1"
    scaler_divisor: str = "n-1"
    loadings: str = "correlations"
    scores: str = "centred"
    is_percent: bool = False
    is_transposed: bool = False  # a square table with no labels has a component in each row
    retained_count: int = 0  # the components that count toward `contributions`


class Expected(NamedTuple):
    values: np.ndarray
    tolerances: np.ndarray  # 50 budgets
    scales: np.ndarray  # what correct digits are counted against


@dataclass(frozen=True, eq=False)
class Spectrum:
    """A PCA with the divisor n − 1, in the data's units or in standard deviations."""

    reference: ExpectedValues
    variances: np.ndarray  # all m
    axes: np.ndarray  # m × K, for as many components as are needed
    deviations: np.ndarray
    epsilon: float
    min_digits: float
    is_centred: bool = True

    @classmethod
    def from_reference(
        cls, reference: ExpectedValues, count: int, precision: str, min_digits: float
    ) -> Spectrum:
        """The axes include the first `count`, and the rest of the last one's cluster."""
        columns, unit = reference.column_count, reference.unit
        variances = reference.get_leading_variances(columns) * unit * unit
        spectrum = cls(
            reference, variances, np.empty(0), reference.deviations * unit, EPSILON[precision], min_digits
        )
        count = max([count, *(cluster.stop for cluster in spectrum.clusters if cluster.start < count)])
        known = reference.get_axes(min(count, len(reference.variances))).T
        return dataclasses.replace(spectrum, axes=np.pad(known, [(0, 0), (0, count - known.shape[1])]))

    def replace_matrix(self, matrix: np.ndarray) -> Spectrum:
        """Return the PCA of another matrix, in floating point, for a hypothesis about a wrong result."""
        variances, axes = np.linalg.eigh(matrix)
        axes = axes[:, ::-1][:, : self.axes.shape[1]]
        axes = axes * np.where((axes * self.axes).sum(axis=0) < 0, -1, 1)
        deviations = np.sqrt(np.diag(matrix).clip(0))
        return dataclasses.replace(self, variances=variances[::-1].clip(0), axes=axes, deviations=deviations)

    @property
    def matrix(self) -> np.ndarray:
        return np.asarray(self.reference.covariance.hi * self.reference.unit * self.reference.unit)

    @property
    def mean(self) -> np.ndarray:
        return np.asarray(self.reference.mean * self.reference.unit)

    @cached_property
    def budgets(self) -> Budgets:
        rows, offset = self.reference.row_count, np.linalg.norm(self.mean)
        return Budgets(
            rows, len(self.variances), self.epsilon, self.variances[0], self.variances.sum(), offset
        )

    @cached_property
    def rank(self) -> int:
        """The number of variances that one rounding of each entry of the input could not remove."""
        size = np.square(np.abs(self.mean) + self.deviations).sum()
        return int(
            np.count_nonzero(self.variances > size * self.epsilon ** (1 if self.reference.matrix else 2))
        )

    @cached_property
    def clusters(self) -> list[range]:
        """Ranges of nonzero variances that agree to `min_digits`, and whose axes rounding may mix."""
        values, resolution = self.variances[: self.rank], 10.0**-self.min_digits
        limits = np.minimum(THRESHOLD * self.budgets.variance / resolution, values[:-1] * resolution)
        starts = np.flatnonzero(-np.diff(values) > limits) + 1
        return [range(*ends) for ends in pairwise([0, *starts.tolist(), self.rank]) if self.rank]

    @cached_property
    def _gaps(self) -> np.ndarray:
        """The distance of each cluster from the others. It is 0 for the free axes of a null space."""
        padded, gaps = np.concatenate([[np.inf], self.variances, [-np.inf]]), np.zeros(len(self.variances))
        last = [range(self.rank, self.rank + 1)] * (self.rank + 1 == len(gaps))
        for cluster in [*self.clusters, *last]:
            gaps[cluster] = min(-np.diff(padded)[[cluster.start, cluster.stop]])
        return gaps[: self.axes.shape[1]]

    @cached_property
    def _deviation_tolerances(self) -> np.ndarray:
        tolerance = THRESHOLD * self.budgets.variance
        return np.asarray(np.fmin(tolerance / np.sqrt(self.variances), np.sqrt(tolerance)))

    @cached_property
    def _scores(self) -> tuple[np.ndarray, np.ndarray]:
        rows = self.reference.centred.hi * self.reference.unit + (0 if self.is_centred else self.mean)
        tolerances = THRESHOLD * self.budgets.golden_score(self._gaps, np.linalg.norm(rows, axis=1)[:, None])
        null_size = np.sqrt(THRESHOLD * self.budgets.variance * len(rows))
        return rows @ self.axes, np.where(np.arange(len(self._gaps)) < self.rank, tolerances, null_size)

    def _get_divisor_ratio(self, divisor: str) -> float:
        rows = self.reference.row_count
        return 1.0 if self.reference.matrix else (rows - 1) / get_divisor(divisor, rows)

    def _get_units(self, convention: Convention) -> tuple[float, float]:
        """Return the factors of a squared score and of a variance."""
        scaler = 1 / self._get_divisor_ratio(convention.scaler_divisor) if convention.standardize else 1.0
        return scaler, scaler * self._get_divisor_ratio(convention.divisor)

    def compute_vector(self, output: str, convention: Convention) -> Expected:
        """Return an output that has a value for each component, or for each variable."""
        reference, budgets, variances = self.reference, self.budgets, self.variances
        if output == "mean":
            sizes = np.abs(reference.raw_mean) + reference.raw_deviations
            tolerances = THRESHOLD * budgets.mean(reference.raw_mean, reference.raw_deviations)
            return Expected(reference.raw_mean, tolerances, sizes)
        if output == "contributions":
            loadings = self.compute_matrix("loadings", convention._replace(loadings="correlations"))
            values, errors = (part[:, : convention.retained_count] for part in loadings[:2])
            tolerances = (errors * (2 * np.abs(values) + errors)).sum(axis=1)
            return Expected(np.square(values).sum(axis=1), tolerances, np.ones(len(values)))
        scales = np.where(np.arange(len(variances)) < self.rank, variances, variances[0])
        parts = np.array([variances, np.full(len(variances), THRESHOLD * budgets.variance), scales])
        score_unit, variance_unit = self._get_units(convention)
        if output in ("deviations", "singular_values"):
            unit = variance_unit if output == "deviations" else score_unit * (reference.row_count - 1)
            return Expected(
                *np.sqrt(unit) * np.array([variances**0.5, self._deviation_tolerances, scales**0.5])
            )
        if output == "cumulative_ratios":
            parts = np.cumsum(parts, axis=1)
        return Expected(*parts * (variance_unit if output == "variances" else 1 / budgets.total_variance))

    def compute_matrix(self, output: str, convention: Convention) -> Expected:
        """Return components, loadings or scores, with a column for each component."""
        count = self.axes.shape[1]
        roots, root_tolerances = np.sqrt(self.variances[:count]), self._deviation_tolerances[:count]
        is_null = np.arange(count) >= self.rank
        scales = np.where(is_null, np.sqrt(self.variances[0]), roots)
        score_unit, variance_unit = self._get_units(convention)
        if output == "scores":
            values, tolerances = self._scores
            if convention.scores == "centred":
                return Expected(
                    *(np.sqrt(score_unit) * part for part in (values, tolerances, scales + 0 * values))
                )
            ratio = self._get_divisor_ratio(convention.divisor if convention.scores == "whitened" else "1")
            factors = np.where(is_null, 0, 1 / (roots * np.sqrt(ratio)))
            tolerances = np.where(
                is_null, np.inf, (tolerances + np.abs(values) * root_tolerances / roots) * factors
            )
            return Expected(values * factors, tolerances, np.full(values.shape, ratio**-0.5))
        ones = np.ones_like(self.axes)
        tolerances = np.where(self._gaps > 0, THRESHOLD * self.budgets.axis(self._gaps), np.inf) * ones
        if output == "components" or convention.loadings == "axes":
            return Expected(self.axes, tolerances, ones)
        tolerances = tolerances.clip(max=2) * roots + root_tolerances
        if convention.loadings == "scaled-axes":
            return Expected(
                *(np.sqrt(variance_unit) * part for part in (self.axes * roots, tolerances, scales * ones))
            )
        deviations = self.deviations[:, None]
        values = np.where(deviations > 0, self.axes * roots / deviations, 0)
        return Expected(values, np.where(deviations > 0, tolerances / deviations, np.inf), ones)
