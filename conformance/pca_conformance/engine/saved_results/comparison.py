"""Compares the cells of a series with their expected values, under one interpretation of all the files."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from pca_conformance.engine.saved_results.rotations import make_rotation
from pca_conformance.engine.saved_results.series import Series
from pca_conformance.engine.saved_results.spectrum import Convention, Expected, Spectrum

_MAX_RATIO = 1e16


@dataclass(frozen=True)
class Comparison:
    """The arrays have one element for each entry of `series`."""

    series: Series
    expected: np.ndarray
    limits: np.ndarray  # the error allowed; infinite where the cell is not judged
    scales: np.ndarray

    @cached_property
    def errors(self) -> np.ndarray:
        return np.asarray(np.abs(self.series.values - self.expected))

    @cached_property
    def residuals(self) -> np.ndarray:
        """The signed error over its limit."""
        ratios = np.nan_to_num((self.series.values - self.expected) / self.limits, nan=_MAX_RATIO)
        return np.where(np.isinf(self.limits) | (self.errors == 0), 0, ratios.clip(-_MAX_RATIO, _MAX_RATIO))

    @cached_property
    def is_wrong(self) -> np.ndarray:
        return np.asarray(np.abs(self.residuals) > 1)


@dataclass(frozen=True)
class Rotation:
    name: str
    matrix: np.ndarray  # k × k; the first k unrotated columns are multiplied by it
    series: tuple[Series, ...]  # the tables that it applies to
    is_identified: bool = True  # it maximises the named criterion


@dataclass(frozen=True, eq=False)
class Interpretation:
    """`basis` is block diagonal: a sign for each component, or an orthogonal block for equal variances."""

    series: Sequence[Series]
    spectrum: Spectrum
    convention: Convention
    basis: np.ndarray
    rotation: Rotation | None = None

    def get_indices(self, series: Series) -> tuple[np.ndarray, np.ndarray]:
        """Return the item and the component of each entry."""
        is_swapped = series.is_square and self.convention.is_transposed
        return (series.components, series.items) if is_swapped else (series.items, series.components)

    def is_rotated(self, series: Series) -> bool:
        return self.rotation is not None and series in self.rotation.series

    def _compute_matrix(self, series: Series) -> Expected:
        transform = self.rotation.matrix if self.rotation and self.is_rotated(series) else self.basis
        unrotated = self.spectrum.compute_matrix(series.output, self.convention)
        values, tolerances, scales = (part[:, : len(transform)] for part in unrotated)
        weights = np.abs(transform)
        is_free = np.isinf(tolerances)
        tolerances = np.where(is_free @ weights > 0, np.inf, np.where(is_free, 0, tolerances) @ weights)
        return Expected(values @ transform, tolerances, scales @ np.square(transform))

    def _compute_sums_of_squares(self, series: Series) -> Expected | None:
        """Return the variances or shares of a table of loadings, which a rotation redistributes."""
        tables = [one for one in self.series if one.is_matrix and one.output != "scores"]
        if series.basis == "loadings":
            source = next((one for one in tables if one.file == series.file), None)
        else:
            source = next((one for one in tables if self.is_rotated(one)), None)
        if source is None or series.output in ("deviations", "singular_values"):
            return None
        values, errors, _ = self._compute_matrix(source)
        sums = np.square(values).sum(axis=0)
        parts = np.array([sums, (errors * (2 * np.abs(values) + errors)).sum(axis=0), sums])
        if series.is_share:
            total = self.spectrum.compute_vector("variances", self.convention).values.sum()
            is_scaled = self.convention.loadings == "scaled-axes" and series.basis != "loadings"
            parts /= total if is_scaled else len(values)
        return Expected(*(np.cumsum(parts, axis=1) if series.output == "cumulative_ratios" else parts))

    def _compare_vector(self, series: Series, expected: Expected | None) -> Comparison:
        if expected is None or series.components.max() >= len(expected.values):
            return Comparison(series, series.values, np.full(len(series.values), np.inf), series.values)
        indices = series.items if series.output in ("mean", "contributions") else series.components
        factor = 100 if series.is_share and self.convention.is_percent and not series.is_fraction else 1
        values, tolerances, scales = (factor * part[indices] for part in expected)
        return Comparison(series, values, series.rounding_errors + tolerances, scales)

    def _compare_series(self, series: Series) -> Comparison:
        if series.is_matrix:
            indices = self.get_indices(series)
            values, tolerances, scales = (part[indices] for part in self._compute_matrix(series))
            limits = series.rounding_errors + tolerances
            # A blank stands for anything up to the least that is shown. A wrong cell does not lower that.
            shown = np.fmax(np.abs(series.values) + series.rounding_errors, np.abs(values))[~series.is_blank]
            return Comparison(series, values, limits + series.is_blank * shown.min(), scales)
        candidates: list[Expected | None] = []
        if series.basis in ("components", "either"):
            candidates.append(self.spectrum.compute_vector(series.output, self.convention))
        if series.basis != "components" and (
            (sums := self._compute_sums_of_squares(series)) or not candidates
        ):
            candidates.append(sums)
        return min(
            (self._compare_vector(series, one) for one in candidates), key=lambda one: one.is_wrong.sum()
        )

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return list(map(self._compare_series, self.series))

    @cached_property
    def residuals(self) -> np.ndarray:
        return np.concatenate([comparison.residuals for comparison in self.comparisons])

    @property
    def wrong_count(self) -> int:
        return int(np.count_nonzero(np.abs(self.residuals) > 1))

    @cached_property
    def loss(self) -> float:
        """Each wrong cell costs 1, and 1 for each digit lost, so that no single cell decides a convention."""
        sizes = np.abs(self.residuals)
        return float((1 + np.log10(sizes[sizes > 1])).sum())

    @cached_property
    def _free_pairs(self) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
        """The planes in which `basis`, and an orthogonal rotation, may rotate."""
        shown = [
            self.get_indices(one)[1].max()
            for one in self.series
            if one.is_matrix and not self.is_rotated(one)
        ]
        pairs = [
            pair
            for cluster in self.spectrum.clusters
            for pair in combinations(cluster, 2)
            if pair[0] <= max(shown, default=-1)
        ]
        return pairs, list(combinations(range(len(self.rotation.matrix) if self.rotation else 0), 2))

    @property
    def angle_count(self) -> int:
        return sum(map(len, self._free_pairs))

    def rotate_axes(self, angles: np.ndarray) -> Interpretation:
        """Return this interpretation with `basis` and `rotation` rotated by `angle_count` angles."""
        basis_pairs, rotation_pairs = self._free_pairs
        basis = self.basis @ make_rotation(len(self.basis), basis_pairs, angles[: len(basis_pairs)])
        rotation = self.rotation
        if rotation:
            increment = make_rotation(len(rotation.matrix), rotation_pairs, angles[len(basis_pairs) :])
            rotation = dataclasses.replace(rotation, matrix=rotation.matrix @ increment)
        return dataclasses.replace(self, basis=basis, rotation=rotation)
