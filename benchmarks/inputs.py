"""Fresh random inputs, as float64 arrays."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
RANDOM = np.random.default_rng()


def draw_data(row_count: int, column_count: int) -> Floats:
    """Return standard normal data."""
    return RANDOM.standard_normal((row_count, column_count))


def draw_covariance(order: int) -> Floats:
    """Return the sample covariance of twice as many rows as columns."""
    return _symmetrize(np.cov(draw_data(2 * order, order), rowvar=False))


def draw_clustered(order: int) -> Floats:
    """Return a matrix with ten eigenvalues, each repeated, then split near 1e-16 by rounding."""
    axes = np.linalg.qr(draw_data(order, order))[0]
    return _symmetrize(axes * (1 + np.arange(order) * 10 // order) @ axes.T)


def draw_graded(order: int) -> Floats:
    """Return a covariance whose variables' variances are spread over 30 decades."""
    deviations = np.logspace(0, -15, order)
    return draw_covariance(order) * np.outer(deviations, deviations)


def _symmetrize(matrix: Floats) -> Floats:
    return (matrix + matrix.T) / 2
