"""Expected values from LAPACK and one correction step, for the suite's own random data.

They hold only float64's digits, which is all that a clause needs, at a small part of the reference's cost.
With orthonormal vectors V and the residual R = GV − VΘ, each eigenvalue of G lies within ‖R‖ of its θ
(Kahan). If the θ are much farther apart than that, each Rayleigh quotient is within ‖R‖²/gap of its
eigenvalue (Kato and Temple). Otherwise the result is rejected.
"""

from __future__ import annotations

import dataclasses
import math

import numpy as np

from pca_conformance.model.expected_values import ExpectedValues, Solution, select_score_rows
from pca_conformance.numerics import double_double as dd

_MIN_GAP = 2.0**12  # in units of ‖R‖
_MAX_EXPONENT = 300  # squares of the data neither overflow nor underflow


class NotIsolatedError(ArithmeticError):
    """The residual does not separate every eigenvalue from the others, and from zero."""


class RefinedValues(ExpectedValues):
    """Raises NotIsolatedError unless the data have full rank and distinct variances."""

    def __init__(self, data: np.ndarray, matrix: bool, standardize: bool) -> None:
        moments = _compute_moments(data, matrix)
        super().__init__(data, matrix, standardize, moments)
        if matrix or self.column_count < self.row_count:
            variances, vectors = _solve_symmetric(self.covariance, self.column_count)
            axes = vectors.T
        else:  # centred rows have rank n − 1
            gram = dd.divide(dd.compute_gram(self.centred.T), self.divisor)
            variances, vectors = _solve_symmetric(gram, self.row_count - 1)
            axes = dd.matmul(vectors.T, self.centred).hi
        axes = axes / np.linalg.norm(axes, axis=1, keepdims=True)
        self.rank, self.largest_variance = len(variances), variances[0]
        self.variances = np.pad(variances, (0, min(data.shape) - self.rank))
        self.clusters = [range(index, index + 1) for index in range(len(self.variances))]
        self._solution = dataclasses.replace(moments, get_axes=lambda _: axes, axis_count=self.rank)


def _compute_moments(data: np.ndarray, matrix: bool) -> Solution:
    """Return the means and column variances, with the total variance in place of the eigenvalues."""
    if matrix:
        mean, variances = None, np.diag(data).astype(float)
    else:
        shifted = np.array(data, dtype=float, order="F")  # numpy sums contiguous columns pairwise
        origin = shifted.mean(axis=0)
        shifted -= origin
        remainder = shifted.mean(axis=0)
        shifted -= remainder
        mean = [*map(repr, (origin + remainder).tolist())]
        variances = np.square(shifted, out=shifted).sum(axis=0) / (len(data) - 1)
    if not ((variances > 4.0**-_MAX_EXPONENT) & (variances < 4.0**_MAX_EXPONENT)).all():
        raise NotIsolatedError
    score_rows = [] if matrix else select_score_rows(len(data))
    total = [repr(math.fsum(variances))]
    return Solution(total, [*map(repr, variances.tolist())], mean, [], score_rows, lambda _: [], 0, None)


def _solve_symmetric(matrix: dd.Pair, rank: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the leading `rank` eigenvalues, and their eigenvectors in columns."""
    values, vectors = np.linalg.eigh(matrix.hi)
    values, vectors = values[::-1], np.ascontiguousarray(vectors[:, ::-1])
    residuals = dd.compute_difference(dd.matmul(matrix, vectors), dd.multiply(vectors, values))
    if not (-np.diff(values[:rank], append=0) > _MIN_GAP * np.linalg.norm(residuals)).all():
        raise NotIsolatedError
    projected, differences = vectors.T @ residuals, values - values[:, None]
    np.fill_diagonal(differences, np.inf)
    return (values + np.diag(projected))[:rank], (vectors + vectors @ (projected / differences))[:, :rank]
