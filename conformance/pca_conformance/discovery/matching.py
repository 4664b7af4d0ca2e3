"""How near an array is to each output of a PCA. This only identifies outputs; the clauses judge them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from pca_conformance.model.sample import Sample

# A distance is 0 for a match, and at most 1. A small error is still a match, which a clause then fails.
_MATCH_ERROR = 0.01
_FAULT_DISTANCE = 0.4  # of the right values in another order, or of those of uncentred data
PARALLEL_DISTANCE = 0.7  # of the right directions with other lengths
UNRELATED = 1.0


class _Decomposition:
    """The outputs for one matrix, under every divisor. The first axis of each counts the components."""

    def __init__(self, rows: np.ndarray | None, matrix: np.ndarray, is_standardized: bool) -> None:
        values, vectors = np.linalg.eigh(matrix)
        self.rows, self.matrix = rows, matrix
        self.variances, self.axes = values[::-1].clip(0), vectors.T[::-1]
        self._degrees = 1 if rows is None else len(rows) - 1
        self.factors = [1.0] if rows is None else [1, self._degrees / len(rows), self._degrees]
        self.scales = [factor**-0.5 for factor in self.factors] if is_standardized else [1.0]

    def generate_forms(self, output: str) -> Iterator[np.ndarray]:
        deviations, shares = np.sqrt(self.variances), self.variances / self.variances.sum()
        correlations = self.axes * deviations[:, None] / np.sqrt(np.diag(self.matrix))
        yield from {
            "components": [self.axes],
            "loadings": [self.axes, correlations],
            "ratios": [shares],
            "cumulative_ratios": [shares.cumsum()],
        }.get(output, [])
        for scale in self.scales:
            roots = [deviations * scale * factor**0.5 for factor in self.factors]
            if output in ("variances", "deviations"):
                yield from (root ** (1 + (output == "variances")) for root in roots)
            elif output == "loadings":  # not with the divisor 1, which gives the scores of transposed data
                yield from (self.axes * root[:, None] for root in roots[:2])
            elif self.rows is not None and output == "singular_values":
                yield roots[-1]
            elif self.rows is not None and output == "scores":
                yield self.axes @ self.rows.T * scale
        if self.rows is not None and output == "unit_scores":
            yield self.axes @ self.rows.T / deviations[:, None] / self._degrees**0.5


def _measure_rows(value: np.ndarray, expected: np.ndarray) -> float:
    """Compare components, with either sign, in their order and in any order."""
    if value.ndim == 1:
        errors = np.abs(value[:, None] - expected)
    else:
        errors = np.minimum(*(np.linalg.norm(value[:, None] - sign * expected, axis=2) for sign in (1, -1)))
    size = np.linalg.norm(expected[: len(value)])
    distance = _grade_error(np.linalg.norm(np.diag(errors)) / size)
    if np.linalg.norm(errors.min(axis=1)) < _MATCH_ERROR * np.linalg.norm(value):
        return min(distance, _FAULT_DISTANCE)
    if value.ndim == 2:
        lengths = np.outer(np.linalg.norm(value, axis=1), np.linalg.norm(expected, axis=1))
        if (np.abs(value @ expected.T / lengths).max(axis=1) > 1 - _MATCH_ERROR**2).all():
            return min(distance, PARALLEL_DISTANCE)
    return distance


def _grade_error(error: np.floating) -> float:
    return 0.0 if error < _MATCH_ERROR else float(np.fmin(UNRELATED, 0.2 + 4 * error))


def _measure_array(value: np.ndarray, expected: np.ndarray, size: np.floating | None = None) -> float:
    if value.shape != expected.shape:
        return UNRELATED
    return _grade_error(np.linalg.norm(value - expected) / (size or np.linalg.norm(expected)))


class Matcher:
    """The approximate outputs for one input, with `count` components."""

    def __init__(self, sample: Sample, count: int, standardize: bool) -> None:
        self._data = data = sample.data.astype(float)
        self.row_count, self.column_count = 0 if sample.matrix else len(data), data.shape[1]
        self.count, self._standardize = count, standardize
        self._covariance = data if sample.matrix else np.cov(data.T).reshape(self.column_count, -1)
        self._deviations = np.sqrt(np.diag(self._covariance))
        self._scale = scale = self._deviations if standardize else np.ones(self.column_count)
        rows = None if sample.matrix else (data - data.mean(axis=0)) / scale
        self._right = _Decomposition(rows, self._covariance / np.outer(scale, scale), standardize)

    @cached_property
    def _faulty(self) -> list[_Decomposition]:
        """The commonest faults, whose outputs still show which way round the candidate takes its data."""
        if not self.row_count:
            return []
        rows = self._data / self._scale
        matrices = (rows.T @ rows / (self.row_count - 1), self._right.matrix)
        return [_Decomposition(rows, matrix, self._standardize) for matrix in matrices]

    def measure_distance(self, output: str, value: np.ndarray) -> float:
        """Return the distance of `value`, whose first axis counts the components if the output has any."""
        if expected := self._list_whole_forms(output):
            size = np.linalg.norm(self._deviations) if output == "mean" else None
            return min(_measure_array(value, one, size) for one in expected)
        value, distance = value[: self.column_count], UNRELATED
        for expected_rows in self._right.generate_forms(output):
            distance = min(distance, _measure_rows(value, expected_rows))
        for decomposition in self._faulty if distance > _FAULT_DISTANCE else ():
            for expected_rows in decomposition.generate_forms(output):
                distance = min(distance, _FAULT_DISTANCE + _measure_rows(value, expected_rows))
        return distance

    def _list_whole_forms(self, output: str) -> list[np.ndarray]:
        right, axes = self._right, self._right.axes[: self.count]
        if output == "contributions":
            return [right.variances[: self.count] @ axes**2 / np.diag(right.matrix)]
        if output == "reconstruction" and right.rows is not None:
            return [right.rows @ axes.T @ axes * self._scale + self._data.mean(axis=0)]
        return [self._data.mean(axis=0)] * (output == "mean")

    def is_intermediate(self, value: np.ndarray) -> bool:
        """Whether `value` is a right by-product, such as the covariance matrix or the columns' deviations."""
        right, deviations = self._right, self._deviations
        forms = [np.ones(self.column_count), self._covariance / np.outer(deviations, deviations), self._data]
        for factor in right.factors:
            forms += [deviations * factor**0.5, deviations**2 * factor, self._covariance * factor]
            forms += [right.matrix * factor, right.matrix / factor]
            forms += [variances.cumsum()[: len(value)] for variances in right.generate_forms("variances")]
        if right.rows is not None:
            axes = right.axes[: self.count]
            forms += [right.rows * self._scale, *(right.rows * scale for scale in right.scales)]
            forms += [right.rows @ axes.T @ axes * scale for scale in right.scales if self._standardize]
        return any(not _measure_array(view, form) for form in forms for view in (value, value.T))
