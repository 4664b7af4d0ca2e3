"""The kinds of data that make a PCA take another branch or lose digits, at any shape and in any dtype."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pca_conformance.cases.ordinary import make_random_data, make_random_sample
from pca_conformance.model.sample import Sample


class DataKind(NamedTuple):
    # From random data with deviations near 1, and from how many decades the dtype can spare.
    transform: Callable[[np.ndarray, int], np.ndarray]
    is_whole: bool = False  # its entries are integers from 0 to 255
    has_constant_column: bool = False
    has_constant_start: bool = False  # its first rows are all equal


def _make_indicators(data: np.ndarray) -> np.ndarray:
    """Balanced categories, whose variances are tied. No row or column is all zero."""
    rows, columns = np.indices(data.shape)
    return np.asarray((rows - columns) % min(data.shape) == 0, float)


def _make_low_rank(data: np.ndarray) -> np.ndarray:
    """Integers of rank 2 after centring, with no constant column."""
    rows, columns = np.arange(len(data))[:, None], np.arange(data.shape[1])
    scores = np.round(4 * data[:, :2]).clip(-9, 9) + rows % [2, 3]
    axes = np.array([columns % 5 + 1, columns * 3 % 7 - 3])
    return np.asarray(scores @ axes + 100 + columns % 11)


def _make_counts(data: np.ndarray) -> np.ndarray:
    """Mostly zeros, and up to the largest uint8. A row may be all zero, and no column is."""
    counts = np.round(150 * (data - np.quantile(data, 0.7, axis=0))).clip(0, 254)
    counts[: data.shape[1]] += _make_indicators(data)[: data.shape[1]]
    return np.asarray(counts)


def _replace_column(data: np.ndarray, index: int, values: np.ndarray | float) -> np.ndarray:
    data[:, index] = values
    return data


def _repeat_first_row(data: np.ndarray) -> np.ndarray:
    """The first rows, or the first block, show no variance."""
    data[: len(data) * 2 // 3] = data[0]
    return data


def _compute_powers(data: np.ndarray, decades: int) -> np.ndarray:
    """One power of two for each column, rising over twice that many decades."""
    return np.asarray(2.0 ** np.round(np.linspace(-3.3, 3.3, data.shape[1]) * decades))


def _compute_offsets(data: np.ndarray, decades: int) -> np.ndarray:
    return np.asarray(10**decades * np.resize([1, -2, 3], data.shape[1]) / 3)


DATA_KINDS = {
    "constant-column": DataKind(lambda X, _: _replace_column(X, 1, 0.1), has_constant_column=True),
    "equal-columns": DataKind(lambda X, _: _replace_column(X, -2, X[:, 0])),
    "low-rank": DataKind(lambda X, _: _make_low_rank(X), is_whole=True),
    "weak-tail": DataKind(lambda X, decades: _make_low_rank(X) - 100 + X * 10 ** (0.5 - decades / 2)),
    "indicators": DataKind(lambda X, _: _make_indicators(X), is_whole=True),
    "near-ties": DataKind(lambda X, decades: _make_indicators(X) + X / 10**decades),
    "counts": DataKind(lambda X, _: _make_counts(X), is_whole=True),
    "equal-rows": DataKind(lambda X, _: _repeat_first_row(X), has_constant_start=True),
    "nearly-centred": DataKind(lambda X, decades: X - X.mean(axis=0) + 10.0 ** -(decades + 1)),
    "far": DataKind(lambda X, decades: X + _compute_offsets(X, decades)),
    "units": DataKind(lambda X, decades: X * _compute_powers(X, decades // 2)),
    "tiny": DataKind(lambda X, decades: X / 1000.0**decades),
    "huge": DataKind(lambda X, decades: X * 1000.0**decades),
}


@functools.cache
def make_kind_sample(kind: str, rows: int, columns: int, dtype: str, seed: int) -> Sample:
    """Return data of a key of DATA_KINDS, or ordinary random data for ""."""
    if not kind:
        return make_random_sample(rows, columns, dtype, seed)

    def load_data() -> np.ndarray:
        data = make_random_data(rows, columns, "float64", seed)
        # Without the noise, wide data may have a column that no axis reaches.
        data = data / data.std() + np.random.RandomState(seed).standard_normal(data.shape) / 10
        return DATA_KINDS[kind].transform(data, 2 if dtype == "float32" else 8).astype(dtype)

    has_constant_column = DATA_KINDS[kind].has_constant_column
    return Sample(load_data, (rows, columns), dtype, has_constant_column=has_constant_column, is_refined=True)
