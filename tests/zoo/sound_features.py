"""Correct PCAs with one optional part of the interface each, cut into steps like those of `sound`."""

from typing import Literal

import numpy as np

from tests.zoo import sound


class RankEstimating(sound.Sound):
    """With "mle", it maximises the BIC approximation to the evidence of probabilistic PCA."""

    def choose_count(self, variances):
        if self.n_components != "mle":
            return super().choose_count(variances)
        return max(self.list_ranks(), key=lambda rank: self.compute_evidence(variances, rank))

    def list_ranks(self):
        return range(1, self.m)

    def compute_evidence(self, variances, rank):
        log_determinant = np.log(variances[:rank]).sum() + (self.m - rank) * np.log(variances[rank:].mean())
        parameter_count = self.m * rank - rank * (rank - 1) / 2
        return -self.n * log_determinant - parameter_count * np.log(self.n)


class Uncentred(sound.Sound):
    def __init__(self, n_components=None, center=True):
        self.n_components, self.center = n_components, center

    def compute_mean(self, X):
        self.data = X
        return super().compute_mean(X) * self.center


class ColumnWeighted(sound.Sound):
    """Analyses the columns times √w, after any standardising."""

    def __init__(self, n_components=None, standardize=False, column_weights=None):
        self.n_components, self.standardize, self.column_weights = n_components, standardize, column_weights

    def get_factors(self):
        return 1 if self.column_weights is None else np.sqrt(self.column_weights)

    def decompose_data(self, centred):
        return super().decompose_data(centred * self.get_factors())

    def project_rows(self, X):
        return (X - self.mean_) / self.scale * self.get_factors() @ self.components_.T

    def inverse_transform(self, Y):
        return Y @ self.components_ / self.get_factors() * self.scale + self.mean_


class TwoSolvers(sound.Eigen):
    def __init__(self, n_components=None, solver: Literal["svd", "eigen", "randomized"] = "svd"):
        self.n_components, self.solver = n_components, solver

    def decompose_data(self, centred):
        if self.solver == "eigen":
            return self.solve_by_eigenvalues(centred)
        variances, axes = sound.Sound.decompose_data(self, centred)
        return variances * (0.99 if self.solver == "randomized" else 1), axes

    def solve_by_eigenvalues(self, centred):
        return super().decompose_data(centred)


class Scaling(sound.Sound):
    """The suite does not know that `unit_variance` standardises."""

    def __init__(self, n_components=None, unit_variance=False, verbose=False):
        self.n_components, self.standardize, self.verbose = n_components, unit_variance, verbose

    def fit_transform(self, X):
        return self.fit(X).centre_rows(self.read_input(X)) / self.scale @ self.components_.T


class Scoring(sound.Probabilistic):
    def score_samples(self, X):
        centred = self.centre_rows(self.read_input(X))
        distances = (centred @ self.get_precision() * centred).sum(axis=1)
        return -(self.m * np.log(2 * np.pi) + self.compute_log_determinant() + distances) / 2

    def compute_log_determinant(self):
        return np.linalg.slogdet(self.get_covariance())[1]

    def score(self, X, y=None):
        return self.score_samples(X).mean()


class Monitoring(sound.Whitening):
    def hotelling_t2(self, X):
        return (self.project_rows(X) ** 2 / self.explained_variance_).sum(axis=1)

    def q_residuals(self, X):
        return ((X - self.inverse_transform(self.transform(X))) ** 2).sum(axis=1)


class Seeded(sound.Sound):
    """The signs of its axes are random, as those of an iteration from a random start are."""

    def __init__(self, n_components=None, random_state=None):
        self.n_components, self.random_state = n_components, random_state

    def make_generator(self):
        return np.random.default_rng(self.random_state)

    def decompose_data(self, centred):
        variances, axes = super().decompose_data(centred)
        return variances, axes * self.make_generator().choice([-1, 1], (len(axes), 1))


class Hermitian(sound.Whitening):
    def convert_input(self, X):
        return np.array(X, dtype=complex if np.iscomplexobj(X) else float)

    def project_rows(self, X):
        return (X - self.mean_) @ self.components_.conj().T


class Imputing(sound.Sound):
    """Alternates between a fit of rank k and filling in the missing entries from it."""

    pca_conformance = {"missing": "iterative"}  # noqa: RUF012
    max_iteration_count = 1000

    def fit_transform(self, X):
        filled, is_missing = self.convert_input(X), np.isnan(self.convert_input(X))
        if is_missing.any():
            filled = np.where(is_missing, np.nanmean(filled, axis=0), filled)
        for _ in range(self.max_iteration_count):
            scores = sound.Sound.fit(self, filled).project_rows(filled)
            previous, filled = filled, np.where(is_missing, self.inverse_transform(scores), filled)
            if np.abs(filled - previous).max() <= 1e-6 * filled.std():
                break
        return scores

    def fit(self, X):
        self.fit_transform(X)
        return self

    def transform(self, X):
        X = self.convert_input(X)
        scores = super().transform(np.where(np.isnan(X), self.mean_, X))
        for index in np.flatnonzero(np.isnan(X).any(axis=1)):
            scores[index] = self.project_incomplete_row(X[index] - self.mean_, ~np.isnan(X[index]))
        return scores

    def project_incomplete_row(self, centred, is_observed):
        return np.linalg.lstsq(self.components_.T[is_observed], centred[is_observed], rcond=None)[0]
