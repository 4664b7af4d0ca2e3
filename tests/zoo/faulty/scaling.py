"""Standardising, and matrix input."""

import numpy as np

from pca_conformance import declare
from tests.zoo.registry import faulty
from tests.zoo.sound import FromMatrix, Sound, Standardizing, sort_descending


@faulty("correlation-trace", "scaler")
class ScalesByVariance(Standardizing):
    def compute_deviations(self, centred):
        return super().compute_deviations(centred) ** 2


@faulty("correlation-trace", "scaler")
class ScalesByRootMeanSquare(Standardizing):
    def compute_deviations(self, centred):
        return super().compute_deviations(centred + self.mean_)


@faulty("standardizing", "scaler")
class ScalesByRange(Standardizing):
    def compute_deviations(self, centred):
        super().compute_deviations(centred)
        return np.ptp(centred, axis=0)


@faulty("correlation-trace", "absolute-threshold")
class ScalesWithEpsilon(Standardizing):
    def compute_deviations(self, centred):
        return centred.std(axis=0, ddof=1) + 1e-12


@faulty("correlation-trace", "absolute-threshold")
class LeavesSmallColumnsUnscaled(Standardizing):
    def compute_deviations(self, centred):
        deviations = centred.std(axis=0, ddof=1)
        return np.where(deviations < 1e-8, 1, deviations)


@faulty("constant-column", "constant-column")
class ScalesRoundingNoise(Standardizing):
    """The mean of a constant column is inexact, and the difference is scaled up to a variance of 1."""

    def compute_mean(self, X):
        return X.mean(axis=0)


@faulty("correlation-trace", "scaler")
class IgnoresStandardize(Standardizing):
    def compute_deviations(self, centred):
        return np.ones(self.m)


@faulty("scores", "scaler")
class TransformForgetsScale(Standardizing):
    def project_rows(self, X):
        return (X - self.mean_) @ self.components_.T


@faulty("inverse", "scaler")
class InverseForgetsScale(Standardizing):
    def inverse_transform(self, Y):
        return Y @ self.components_ + self.mean_


@faulty("inverse", "scaler")
class InverseScalesMean(Standardizing):
    def inverse_transform(self, Y):
        return (Y @ self.components_ + self.mean_) * self.scale


@faulty("variances", "standardizes")
class SecretlyStandardizes(Sound):
    def decompose_data(self, centred):
        deviations = centred.std(axis=0, ddof=1)
        return super().decompose_data(centred / np.where(deviations > 0, deviations, 1))


@faulty("whitening", "whitening-path")
class StandardizingCancelsWhitening(Sound):
    def __init__(self, n_components=None, standardize=False, whiten=False):
        self.n_components, self.standardize, self.whiten = n_components, standardize, whiten

    def get_score_scale(self):
        return 1 if self.standardize else super().get_score_scale()


@faulty("matrix-input", "matrix-path")
class MatrixTakenAsData(FromMatrix):
    def fit_covariance(self, matrix):
        return self.fit(matrix)


@faulty("correlation-trace", "scaler")
class MatrixNeverStandardized(FromMatrix):
    def scale_to_correlation(self, matrix):
        return matrix


@faulty("correlation-trace", "scaler")
class CorrelationWithoutRoots(FromMatrix):
    def scale_to_correlation(self, matrix):
        return matrix / np.outer(np.diag(matrix), np.diag(matrix))


@faulty("eigenpairs", "transposed-axes")
@declare(input="correlation", returns=["variances", "components"])
def axes_in_columns_of_correlations(R):
    variances, axes = sort_descending(*np.linalg.eigh(R))
    return variances, axes.T


@faulty("variances", "unknown")
@declare(input="correlation", returns=["variances", "components"])
def rounds_correlations(R):
    return sort_descending(*np.linalg.eigh(np.round(R, 2)))


@faulty("variances", "integer-path")
class IntegerDeviations(Standardizing):
    def convert_input(self, X):
        self.whole = np.asarray(X).dtype.kind in "iu"
        return super().convert_input(X)

    def compute_deviations(self, centred):
        return (
            np.ceil(super().compute_deviations(centred))
            if self.whole
            else super().compute_deviations(centred)
        )
