"""The lessons' data, the same to the bit on every machine, and measures of correct digits."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np

from pca_conformance.numerics.accuracy import count_correct_digits
from pca_conformance.tables import read_table


def load_exercise() -> np.ndarray:
    """Return the six rows of Exercise 16.1."""
    return read_table("sample:exercise-16.1").floats()


def draw_uniform(rows: int, columns: int, seed: int = 0) -> np.ndarray:
    """Return numbers between -1 and 1 from RandomState, whose stream never changes."""
    return np.random.RandomState(seed).uniform(-1, 1, (rows, columns))


def make_planted_data(deviations: Sequence[float]) -> np.ndarray:
    """Return 32 centred rows whose components have these deviations (divisor n), along rotated axes.

    The scores are columns of a Hadamard matrix, and the axes a product of reflections. All of it is
    rational, and rounded once at the end.
    """
    m = len(deviations)
    hadamard = reduce(np.kron, [np.array([[1, 1], [1, -1]])] * 5)
    X = hadamard[:, [1, 2, 4, 8, 16, 7, 11, 13][:m]] * np.array([Fraction(d) for d in deviations])
    for normal in np.random.RandomState(0).randint(-20, 21, (m, m)).astype(object):
        X = X - 2 * np.outer(X @ normal, normal) / (normal @ normal)
    return np.asarray(X, dtype=float)


def to_floats(proved: Any) -> np.ndarray:
    """Round a vector or matrix of the reference to float64."""
    return np.array(list(proved), dtype=float)


def count_digits(error: Any) -> float:
    """Return the correct digits that a relative error leaves, from 0 to 16."""
    return count_correct_digits(float(np.max(np.abs(error))), 1)


def count_value_digits(actual: Any, proved: Any) -> float:
    """Return the correct significant digits of one number."""
    return count_digits((proved - float(actual)) / proved)


def count_axis_digits(actual: Any, proved: Any) -> float:
    """Return the correct decimals of one axis, up to sign."""
    return max(count_digits(actual - to_floats(proved)), count_digits(actual + to_floats(proved)))


def count_orthogonality_digits(axes: np.ndarray) -> float:
    """Return the decimals to which the rows of `axes` are orthonormal."""
    return count_digits(axes @ axes.T - np.eye(len(axes)))


def align_sign(actual: np.ndarray, proved: Any) -> np.ndarray:
    """Return the axis with the sign that the reference chose."""
    return actual if actual @ to_floats(proved) >= 0 else -actual
