"""The data that Hypothesis draws. Smaller numbers in a `DataParameters` always mean a simpler input."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pca_conformance.model.sample import Sample

_ROWS = (2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 16, 20, 31, 40, 64, 150)
_COLUMNS = (1, 2, 3, 4, 5, 6, 9, 13)
_OFFSETS = {"float64": (0, 1, 1e2, 1e4, 1e6, 1e8, 1e10, 1e12), "float32": (0, 1, 3, 10, 1e2, 1e3, 1e4, 1e5)}
_SCALES = {"float64": (0, -3, 3, -8, 8, -20, 20, -35), "float32": (0, -1, 1, -2, 2, -3, 3, -4)}

# Standard deviations along the axes, from each axis's index i = 0 … r − 1.
_SPECTRA: tuple[Callable[[np.ndarray], np.ndarray], ...] = (
    lambda i: 0.6**i,
    lambda i: 1 - i / len(i),
    lambda i: 0.5 ** (i // 2),  # repeated in pairs
    lambda i: 1.0 + 0 * i,  # flat
    lambda i: np.where(i < (len(i) + 1) // 2, 0.7**i, 0),  # rank-deficient
    lambda i: 1 - 1e-7 * i,  # clustered
    lambda i: np.where(i, 1e-4, 1),  # one dominant
    lambda i: 1e-9 ** (i / max(len(i) - 1, 1)),  # variances down past ε
)


class DataParameters(NamedTuple):
    rows: int
    columns: int
    spectrum: int
    offset: int
    scale: int
    mixed_units: int
    is_fractional: int  # 0 rounds the data to whole numbers, which read well in a report
    omitted_count: int  # how many components fewer than all are asked for
    option: int
    seed: int


# The number of bits in each field.
BIT_WIDTHS = DataParameters(4, 3, 3, 3, 3, 1, 2, 2, 2, 6)
TEXTBOOK_BIT_WIDTHS = DataParameters(3, 2, 1, 1, 0, 0, 2, 2, 0, 6)


@functools.lru_cache(maxsize=512)  # every candidate of a batch starts its search with the same inputs
def make_sample(parameters: DataParameters, dtype: str, standardize: bool, textbook: bool) -> Sample:
    rows, columns = _ROWS[parameters.rows + 5 * textbook], _COLUMNS[parameters.columns + textbook]
    rank = min(rows - 1, columns)
    random = np.random.RandomState(parameters.seed)
    sources = random.standard_normal((rows, rank))
    scores = np.linalg.qr(sources - sources.mean(axis=0))[0] * np.sqrt(rows - 1)
    axes = np.linalg.qr(random.standard_normal((columns, rank)))[0]
    data = (scores * _SPECTRA[parameters.spectrum](np.arange(rank, dtype=float))) @ axes.T
    mean = _OFFSETS[dtype][parameters.offset] * np.array([1.0, -2, 1, 3])[np.arange(columns) % 4]
    data = data + mean if parameters.is_fractional else np.round(10 * data) + 10 * mean
    if parameters.mixed_units:
        data = data * 10.0 ** (np.arange(columns) * 2 % 5 - 2)
    return Sample.from_array(
        (data * 10.0 ** _SCALES[dtype][parameters.scale]).astype(dtype), standardize=standardize
    )
