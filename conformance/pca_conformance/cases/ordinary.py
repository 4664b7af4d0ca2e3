"""Ordinary data for the cases that the suite makes itself."""

from __future__ import annotations

import dataclasses
import functools
import math

import numpy as np

from pca_conformance.model.declaration import Declaration
from pca_conformance.model.sample import Sample
from pca_conformance.numerics.hadamard import make_orthonormal_rows

# One shape on each side of the lines n = m and n = 10m, where libraries change solver.
BASE_SHAPES = {
    "small": (12, 4, "float64"),
    "tall": (70, 4, "float64"),
    "wide": (6, 9, "float64"),
    "single": (15, 4, "float32"),
}


def make_integer_data(rows: int, columns: int) -> np.ndarray:
    """Correlated columns with falling variances and modest means, the same on every platform."""
    random = np.random.RandomState(1000 * rows + columns)  # its stream is frozen
    sources = random.randint(-9, 10, (rows, columns), np.int64) * (columns - np.arange(columns)) ** 2
    mixing = random.randint(-2, 3, (columns, columns)) + 3 * np.eye(columns, dtype=np.int64)
    return (sources @ mixing + random.randint(-9, 10, columns) * 3 * columns**2).astype(np.int64)


@functools.cache
def make_ordinary_sample(
    rows: int, columns: int, dtype: str = "float64", scale: float = 1.0, offset: float = 0.0
) -> Sample:
    """Deviations near `scale`, and means near `offset` times that. No entry is a short binary number."""
    data = make_integer_data(rows, columns) / (7.3 * columns**2)
    return Sample.from_array(((data + offset * (1 + np.arange(columns) / 7)) * scale).astype(dtype))


def make_random_data(rows: int, columns: int, dtype: str, seed: int = 0, offset: float = 0) -> np.ndarray:
    """Dense data whose variances fall as 1/i, the same on every platform.

    The mean drifts down the rows and the last row is an outlier, so a lost or repeated row shows.
    """
    random, rank = np.random.RandomState([rows, columns, seed]), min(rows, columns)
    sources = random.randint(-999, 1000, (rows, rank), np.int32).astype(float)
    sources[:, 0] += np.arange(rows) * 1000 // rows
    sources[-1] *= 1 + math.isqrt(rows // (16 * rank))
    scales = np.array([math.isqrt(2**24 // (index + 1)) for index in range(rank)])
    data = sources @ (make_orthonormal_rows(rank, columns, random) * scales[:, None])  # it does not round
    data += random.randint(-(2**21), 2**21, columns, np.int32) // math.isqrt(columns)
    data /= 7300 if dtype.startswith("int") else 730_000
    return np.asarray((data + offset if offset else data).astype(dtype))


@functools.cache
def make_random_sample(rows: int, columns: int, dtype: str, seed: int = 0, offset: float = 0) -> Sample:
    load = functools.partial(make_random_data, rows, columns, dtype, seed, offset)
    return Sample(load, (rows, columns), dtype, is_refined=True)


def make_probe_sample(declared: Declaration, rows: int, columns: int) -> Sample:
    """Return ordinary data as near to that shape as the declared limits allow, and at least as tall."""
    margin, columns = (
        min(4, rows - columns),
        int(min(max(columns, declared.min_columns), declared.max_columns)),
    )
    rows = int(min(max(rows, columns + margin, declared.min_rows), declared.max_rows))
    return make_ordinary_sample(rows, columns, "float64" if "float64" in declared.dtypes else "float32")


@functools.cache
def make_noise_sample(rows: int, columns: int) -> Sample:
    """Independent entries, whose variances fall slowly."""
    return Sample.from_array(np.random.RandomState(0).randint(-99, 100, (rows, columns)) / 8)


@functools.cache
def make_long_sum_sample() -> Sample:
    """A float32 running sum of these rows rounds the same way every time."""
    cycle = np.array([[1025, 0], [1027.875, 0.5], [1025, 0.5], [1027.875, 0.5]], np.float32)
    return dataclasses.replace(Sample.from_array(np.tile(cycle, (40_000, 1))), is_refined=True)
