"""Correct PCAs cut into small steps, so that a faulty one overrides one step and shows only its fault."""

import numpy as np
import pandas as pd
from scipy import sparse


def sort_descending(values, vectors):
    """From what `eigh` gives to variances and axes in rows, largest first."""
    return np.maximum(values[::-1], 0), vectors[:, ::-1].T


class Sound:
    """An SVD of the centred data, in float64."""

    whiten = standardize = False

    def __init__(self, n_components=None):
        self.n_components = n_components

    def fit(self, X):
        X = self.read_input(X)
        self.n, self.m = X.shape
        if self.n < 2 or self.m < 1:
            raise ValueError("too little data")
        self.mean_ = self.compute_mean(X)
        centred = self.centre_rows(X)
        self.scale = self.compute_deviations(centred) if self.standardize else np.ones(self.m)
        self.store_components(*self.decompose_data(centred / self.scale))
        return self

    def read_input(self, X):
        X = self.convert_input(X)
        if X.ndim != 2:
            raise ValueError("X is not a matrix")
        return self.validate_finite(X)

    def convert_input(self, X):
        return np.array(X, dtype=float, order="C")

    def validate_finite(self, X):
        if not np.isfinite(X).all():
            raise ValueError("X is not finite")
        return X

    def compute_mean(self, X):
        return X[0] + (X - X[0]).mean(axis=0)

    def centre_rows(self, X):
        return X - self.mean_

    def get_divisor(self):
        return self.n - 1

    def compute_deviations(self, centred):
        deviations = np.sqrt((centred**2).sum(axis=0) / self.get_divisor())
        if not deviations.all():
            raise ValueError("a column is constant")
        return deviations

    def decompose_data(self, centred):
        _, singular_values, axes = np.linalg.svd(centred, full_matrices=False)
        return singular_values**2 / self.get_divisor(), axes

    def store_components(self, variances, axes):
        self.spectrum = variances
        k = self.choose_count(variances)
        self.components_, self.explained_variance_ = axes[:k], variances[:k]
        self.explained_variance_ratio_ = self.compute_shares(variances, k)

    def choose_count(self, variances):
        k = len(variances) if self.n_components is None else self.n_components
        if not 1 <= k <= len(variances) or k != int(k):
            raise ValueError("n_components is out of range")
        return k

    def compute_shares(self, variances, k):
        if not variances.any():
            raise ValueError("the data do not vary")
        return variances[:k] / variances.sum()

    def get_score_scale(self):
        variances = self.explained_variance_
        return np.sqrt(np.where(variances > 0, variances, 1)) if self.whiten else 1

    def transform(self, X):
        X = self.read_input(X)
        if X.shape[1] != self.m:
            raise ValueError("X has another number of columns")
        return self.project_rows(X) / self.get_score_scale()

    def project_rows(self, X):
        return (X - self.mean_) / self.scale @ self.components_.T

    def inverse_transform(self, Y):
        return (Y * self.get_score_scale()) @ self.components_ * self.scale + self.mean_


class Eigen(Sound):
    """The eigenvectors of the covariance matrix."""

    def decompose_data(self, centred):
        variances, axes = self.solve_eigenproblem(self.form_covariance(centred))
        return variances[: self.n], axes[: self.n]

    def form_covariance(self, centred):
        return centred.T @ centred / self.get_divisor()

    def solve_eigenproblem(self, covariance):
        return sort_descending(*np.linalg.eigh(covariance))


class Whitening(Sound):
    def __init__(self, n_components=None, whiten=False):
        self.n_components, self.whiten = n_components, whiten


class Standardizing(Sound):
    def __init__(self, n_components=None, standardize=False):
        self.n_components, self.standardize = n_components, standardize


class Loadings(Standardizing):
    def decompose_data(self, centred):
        self.spread = np.sqrt((centred**2).sum(axis=0) / self.get_divisor())
        return super().decompose_data(centred)

    @property
    def loadings_(self):
        return self.compute_correlations()

    @property
    def communalities_(self):
        return (self.compute_correlations() ** 2).sum(axis=0)

    def compute_correlations(self):
        return np.sqrt(self.explained_variance_)[:, None] * self.components_ / self.spread


class Probabilistic(Whitening):
    """With the noise variance, covariance and precision of Tipping and Bishop's model."""

    @property
    def singular_values_(self):
        return np.sqrt(self.explained_variance_ * self.get_divisor())

    @property
    def noise_variance_(self):
        k = len(self.components_)
        return self.spectrum[k:].sum() / max(self.m - k, 1)

    def get_covariance(self):
        excess = self.explained_variance_ - self.noise_variance_
        return (self.components_.T * excess) @ self.components_ + self.noise_variance_ * np.eye(self.m)

    def get_precision(self):
        return np.linalg.inv(self.get_covariance())


class Choosing(Sound):
    """Takes a share of the variance in place of k."""

    def choose_count(self, variances):
        if self.n_components is not None and 0 < self.n_components < 1:
            return min(self.count_for_share(variances, self.n_components), len(variances))
        return super().choose_count(variances)

    def count_for_share(self, variances, share):
        return int(np.searchsorted(np.cumsum(variances) / variances.sum(), share)) + 1


class Weighted(Sound):
    """A weight counts its row that many times."""

    def __init__(self, n_components=None, standardize=False, whiten=False):
        self.n_components, self.standardize, self.whiten = n_components, standardize, whiten

    def fit(self, X, sample_weight=None):
        self.weights = np.ones(len(X)) if sample_weight is None else self.read_weights(sample_weight)
        return super().fit(X)

    def read_weights(self, weights):
        weights = np.array(weights, dtype=float)
        if not (np.isfinite(weights) & (weights >= 0)).all():
            raise ValueError("a weight is negative or not finite")
        return weights

    def compute_mean(self, X):
        return X[0] + np.average(X - X[0], axis=0, weights=self.weights)

    def get_divisor(self):
        return self.weights.sum() - 1

    def get_weights(self, centred):
        return centred * np.sqrt(self.weights)[:, None]

    def compute_deviations(self, centred):
        return super().compute_deviations(self.get_weights(centred))

    def decompose_data(self, centred):
        return super().decompose_data(self.get_weights(centred))


class Streaming(Eigen):
    """Merges each batch's moments by Chan, Golub and LeVeque's formula."""

    n = 0

    def fit(self, X):
        self.n = 0
        return self.partial_fit(X)

    def partial_fit(self, X):
        X = self.read_input(X)
        mean = self.compute_mean(X)
        scatter = (X - mean).T @ (X - mean)
        if self.n:
            step = mean - self.mean_
            self.scatter = self.scatter + scatter + self.compute_between_scatter(step, len(X))
            self.mean_ = self.mean_ + step * self.get_mean_step(len(X))
        else:
            self.mean_, self.scatter = mean, scatter
        self.n, self.m = self.n + len(X), X.shape[1]
        self.scale = np.ones(self.m)
        self.update_components()
        return self

    def compute_between_scatter(self, step, rows):
        return np.outer(step, step) * (self.n * rows / (self.n + rows))

    def get_mean_step(self, rows):
        return rows / (self.n + rows)

    def update_components(self):
        if self.n < 2:
            raise ValueError("too little data")
        variances, axes = self.solve_eigenproblem(self.scatter / self.get_divisor())
        self.store_components(variances[: self.n], axes[: self.n])


class Sparse(Whitening):
    def convert_input(self, X):
        self.was_sparse = sparse.issparse(X)
        return super().convert_input(self.make_dense(X) if self.was_sparse else X)

    def make_dense(self, X):
        return X.toarray()


class Labelled(Sound):
    """Matches a frame's columns by name, and gives its scores the frame's index."""

    def fit(self, X):
        if isinstance(X, pd.DataFrame):
            self.feature_names_in_ = np.array(X.columns, dtype=object)
        return super().fit(X)

    def transform(self, X):
        if not isinstance(X, pd.DataFrame):
            return super().transform(X)
        return self.label_scores(super().transform(self.align_columns(X)), X)

    def align_columns(self, frame):
        return frame[list(self.feature_names_in_)]

    def label_scores(self, scores, frame):
        return pd.DataFrame(scores, index=frame.index).add_prefix("PC")


class FromMatrix(Standardizing):
    def fit_covariance(self, matrix):
        matrix = self.read_input(matrix)
        self.m = len(matrix)
        if self.standardize:
            matrix = self.scale_to_correlation(matrix)
        self.spread = np.sqrt(np.diag(matrix))
        self.store_components(*sort_descending(*np.linalg.eigh(self.validate_finite(matrix))))
        return self

    def scale_to_correlation(self, matrix):
        deviations = np.sqrt(np.diag(matrix))
        return matrix / deviations / deviations[:, None]
