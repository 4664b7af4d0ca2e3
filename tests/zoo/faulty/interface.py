"""Faults in the optional parts of the interface."""

import itertools

import numpy as np
from scipy import sparse

from tests.zoo import sound, sound_features
from tests.zoo.registry import faulty


@faulty("default-count", "default-count-path")
class RaisingOnDefaultCount(sound.Sound):
    def choose_count(self, variances):
        if self.n_components > len(variances):
            raise ValueError("n_components is out of range")
        return super().choose_count(variances)


@faulty("default-count", "default-count-path")
class DefaultCountIsColumnCount(sound.Sound):
    def choose_count(self, variances):
        if (self.n_components or self.m) > len(variances):
            raise ValueError("n_components is out of range")
        return super().choose_count(variances)


@faulty("default-count", "default-count-path")
class StoresDefaultCount(sound.Sound):
    def choose_count(self, variances):
        self.n_components = super().choose_count(variances)
        return self.n_components


@faulty("auto-rank", "rank-rule")
class RankOffByOne(sound_features.RankEstimating):
    def choose_count(self, variances):
        return super().choose_count(variances) + (self.n_components == "mle")


@faulty("auto-rank", "rank-rule")
class RankScanStopsEarly(sound_features.RankEstimating):
    def list_ranks(self):
        return range(1, self.m - 1)


@faulty("uncentred", "uncentred-path")
class UncentredSharesOfCentredTotal(sound_features.Uncentred):
    def compute_shares(self, variances, k):
        return variances[:k] / self.data.var(axis=0, ddof=1).sum()


@faulty("uncentred", "uncentred-path")
class UncentredTransformCentres(sound_features.Uncentred):
    def project_rows(self, X):
        return (X - self.data.mean(axis=0)) @ self.components_.T


@faulty("uncentred", "uncentred-path")
class SecondSolverAlwaysCentres(sound_features.Uncentred):
    def __init__(self, n_components=None, center=True, solver="svd"):
        self.n_components, self.center, self.solver = n_components, center, solver

    def decompose_data(self, centred):
        return super().decompose_data(centred - centred.mean(axis=0) * (self.solver == "eigen"))


@faulty("column-weights", "column-weights-path")
class InverseKeepsColumnWeights(sound_features.ColumnWeighted):
    inverse_transform = sound.Sound.inverse_transform


@faulty("column-weights", "column-weights-path")
class ScalerCancelsColumnWeights(sound_features.ColumnWeighted):
    def compute_deviations(self, centred):
        return super().compute_deviations(centred * self.get_factors())


@faulty("solver-choice", "solver-path")
class SolversWithDifferentDivisors(sound.Sound):
    """Only its code names the second solver."""

    def __init__(self, n_components=None, solver="svd"):
        self.n_components, self.solver = n_components, solver

    def get_divisor(self):
        return self.n if self.solver == "eigen" else self.n - 1


@faulty("solver-choice", "solver-path")
class SecondSolverTruncatesBeforeShares(sound_features.TwoSolvers):
    def solve_by_eigenvalues(self, centred):
        return [part[: self.n_components] for part in super().solve_by_eigenvalues(centred)]


@faulty("solver-choice", "solver-path")
class SecondSolverRaises(SolversWithDifferentDivisors):
    def get_divisor(self):
        return self.row_count - 1 if self.solver == "eigen" else self.n - 1


@faulty("flags", "flag-path")
class ScaledSharesOfUnscaledTotal(sound_features.Scaling):
    def centre_rows(self, X):
        self.total = X.var(axis=0, ddof=1).sum()
        return super().centre_rows(X)

    def compute_shares(self, variances, k):
        return variances[:k] / self.total


@faulty("flags", "flag-path")
class SolverFlagLeavesAscendingOrder(sound.Sound):
    def __init__(self, n_components=None, use_svd=True):
        self.n_components, self.use_svd = n_components, use_svd

    def decompose_data(self, centred):
        if self.use_svd:
            return super().decompose_data(centred)
        variances, axes = np.linalg.eigh(centred.T @ centred / self.get_divisor())
        return variances, axes.T


@faulty("flags", "flag-path")
class TransformIgnoresScalingFlag(sound_features.Scaling):
    def project_rows(self, X):
        return (X - self.mean_) @ self.components_.T


@faulty("flags", "flag-path")
class InverseIgnoresScalingFlag(sound_features.Scaling):
    def inverse_transform(self, Y):
        return Y @ self.components_ + self.mean_


@faulty("flags", "flag-path")
class VerboseNormalizesInPlace(sound_features.Scaling):
    def store_components(self, variances, axes):
        super().store_components(variances, axes)
        if self.verbose:
            self.explained_variance_ /= variances.sum()


@faulty("likelihood", "wrong-likelihood")
class LikelihoodWithWrongSign(sound_features.Scoring):
    def compute_log_determinant(self):
        return -super().compute_log_determinant()


@faulty("likelihood", "wrong-likelihood")
class DeterminantUnderflows(sound_features.Scoring):
    def compute_log_determinant(self):
        return np.log(np.linalg.det(self.get_covariance()))


@faulty("likelihood", "wrong-likelihood")
class ScoreIsTheSum(sound_features.Scoring):
    def score(self, X, y=None):
        return self.score_samples(X).sum()


@faulty("row-statistics", "wrong-row-statistic")
class TSquaredWhitensTwice(sound_features.Monitoring):
    def hotelling_t2(self, X):
        return (self.transform(X) ** 2 / self.explained_variance_).sum(axis=1)


@faulty("row-statistics", "wrong-row-statistic")
def fit_with_uncentred_residuals(X, n_components):
    model = sound.Sound(n_components).fit(X)
    residuals = X - model.transform(X) @ model.components_
    return {"components": model.components_, "spe": (residuals**2).sum(axis=1)}


@faulty("lengths", "wrong-length")
class SharesNotTruncated(sound.Sound):
    def compute_shares(self, variances, k):
        return super().compute_shares(variances, len(variances))


@faulty("lengths", "wrong-length")
class CountHoldsTheShare(sound.Choosing):
    def store_components(self, variances, axes):
        super().store_components(variances, axes)
        self.n_components_ = self.n_components


@faulty("accessors", "mutating-accessor")
class AccessorScalesAxesInPlace(sound.Sound):
    def get_scaled_axes(self):
        axes = self.components_
        axes *= np.sqrt(self.explained_variance_)[:, None]
        return axes


@faulty("accessors", "mutating-accessor")
class AccessorAccumulatesInPlace(sound.Sound):
    def store_components(self, variances, axes):
        super().store_components(variances, axes)
        self.spectrum = variances.copy()

    def cumulative_spectrum(self):
        return np.cumsum(self.spectrum, out=self.spectrum)


@faulty("copies", "lost-state")
class PicklePermutesAxes(sound.Sound):
    def __getstate__(self):
        return vars(self) | {"components_": self.components_.ravel("F").reshape(self.components_.shape)}


@faulty("copies", "lost-state")
class PickleDropsWhitening(sound.Whitening):
    def __getstate__(self):
        return {name: value for name, value in vars(self).items() if name != "whiten"}


@faulty("copies", "lost-state")
class UnpicklingRecurses(sound.Sound):
    def __init__(self, n_components=None):
        self.settings = {"n_components": n_components}

    def __getattr__(self, name):
        if name not in self.settings:
            raise AttributeError(name)
        return self.settings[name]


@faulty("seed", "ignored-seed")
class SeedZeroIsIgnored(sound_features.Seeded):
    entropy = itertools.count()

    def make_generator(self):
        return np.random.default_rng(self.random_state or next(self.entropy))


@faulty("answers", "sparse-path")
class RaisingOnSparseArrays(sound.Sound):
    def convert_input(self, X):
        return super().convert_input(X.toarray() if isinstance(X, sparse.spmatrix) else X)


@faulty("complex", "complex-path")
class InverseDropsImaginaryPart(sound_features.Hermitian):
    def inverse_transform(self, Y):
        return super().inverse_transform(Y).real


@faulty("complex", "complex-path")
class TransformWithoutConjugate(sound_features.Hermitian):
    project_rows = sound.Sound.project_rows


@faulty("complex", "complex-path")
class TotalVarianceWithoutModulus(sound_features.Hermitian):
    def decompose_data(self, centred):
        self.total = (centred**2).sum().real / self.get_divisor()
        return super().decompose_data(centred)

    def compute_shares(self, variances, k):
        return variances[:k] / self.total


@faulty("imputation", "imputation-path")
class TransformImputesTheMean(sound_features.Imputing):
    def project_incomplete_row(self, centred, is_observed):
        return self.components_[:, is_observed] @ centred[is_observed]


@faulty("imputation", "imputation-path")
class ImputationStopsEarly(sound_features.Imputing):
    max_iteration_count = 2
