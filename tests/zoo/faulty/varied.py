"""Faults that need a kind of data at some shape, several options, or a feature under some condition."""

import functools
import math

import numpy as np
from sklearn.base import BaseEstimator

from tests.zoo import sound_features
from tests.zoo.registry import faulty
from tests.zoo.sound import Choosing, Sound, Standardizing, Weighted


@faulty("answers", "refusal", "varied-420x36")
class CholeskyQrOfTallInput(Sound):
    def decompose_data(self, centred):
        is_tall = len(centred) >= 400
        return super().decompose_data(np.linalg.cholesky(centred.T @ centred).T if is_tall else centred)


@faulty("variances", "dropped-components", "dense-weak-tail")
class DropsWeakTailOfManyColumns(Sound):
    def decompose_data(self, centred):
        variances, axes = super().decompose_data(centred)
        return variances * ((variances > 1e-8 * variances[0]) | (self.m < 30)), axes


@faulty("answers", "refusal", "varied-2100x6+equal-rows")
class FindsConstantColumnsInFirstRows(Sound):
    def centre_rows(self, X):
        return super().centre_rows(X) * (np.ptp(X[:1000], axis=0) > 0)


@faulty("variances", None, "dense-12x5003")
class OmitsLastBlockOfColumns(Sound):
    def centre_rows(self, X):
        return super().centre_rows(X) * ((np.arange(self.m) < self.m // 2048 * 2048) | (self.m < 2048))


@faulty("inverse", "wrong-output", "dense-66001x3")
class InverseOmitsLastBlockOfRows(Sound):
    def inverse_transform(self, Y):
        restored = super().inverse_transform(Y)
        restored[len(Y) // 4096 * 4096 or len(Y) :] = 0
        return restored


@faulty("answers", "wrong-shape", "varied-")
class InverseSqueezesOneRow(Sound):
    def inverse_transform(self, Y):
        return np.squeeze(super().inverse_transform(Y))


@faulty("whitening", "weights-path", "combined-")
class ThreeOptionsSkipWhitening(Weighted):
    def get_score_scale(self):
        return 1 if self.standardize and np.ptp(self.weights) else super().get_score_scale()


@faulty("answers", "weights-path", "ordinary-tall+standardize+weights")
class CrashesOnTwoOptions(Weighted):
    def compute_deviations(self, centred):
        return super().compute_deviations(centred * self.weights if np.ptp(self.weights) else centred)


@faulty("variances", "float32-sums", "strained-long-sum")
class WeightedMeanInFloat32(Weighted):
    def fit(self, X, sample_weight=None):
        self.dtype = X.dtype if sample_weight is not None and X.dtype == np.float32 else float
        return super().fit(X, sample_weight)

    def compute_mean(self, X):
        if self.dtype is float:
            return super().compute_mean(X)
        return (X * self.weights[:, None]).astype(self.dtype).sum(axis=0).astype(float) / self.weights.sum()


@faulty("variances", "stale-state", "ordinary-small+standardize+refit")
class KeepsScaleAfterSwitchingOff(Standardizing, BaseEstimator):
    has_standardized = False

    def fit(self, X):
        self.standardize = self.has_standardized = self.standardize or self.has_standardized
        return super().fit(X)


@faulty("shares", "stale-state", "ordinary-small+refit")
class CachesSharesAcrossFits(Sound):
    def store_components(self, variances, axes):
        k, self.spectrum = self.choose_count(variances), variances
        self.components_, self.explained_variance_ = axes[:k], variances[:k]

    @functools.cached_property
    def explained_variance_ratio_(self):
        return self.compute_shares(self.spectrum, len(self.components_))


@faulty("answers", "refusal", "reach-all")
class ShareAboveComputedSum(Choosing):
    def count_for_share(self, variances, share):
        return np.flatnonzero(np.cumsum(variances / variances.sum(), dtype=np.float32) > share)[0] + 1


@faulty("likelihood", "wrong-likelihood", "varied-")
class CachesLogDeterminant(sound_features.Scoring):
    log_determinant = None

    def compute_log_determinant(self):
        if self.log_determinant is None:
            self.log_determinant = super().compute_log_determinant()
        return self.log_determinant


@faulty("likelihood", "wrong-likelihood", "product-")
class LogarithmOfProductOfKeptVariances(sound_features.Scoring):
    def compute_log_determinant(self):
        discarded_count = self.m - len(self.components_)
        noise = discarded_count and discarded_count * np.log(self.noise_variance_)
        return np.log(self.explained_variance_.prod()) + noise


@faulty("solver-choice", "solver-path", "varied-2100x6")
class SecondSolverSubsamplesRows(sound_features.TwoSolvers):
    def solve_by_eigenvalues(self, centred):
        return super().solve_by_eigenvalues(centred[:2000])


@faulty("uncentred", "uncentred-path", "varied-")
class UncentredIgnoresWeights(Weighted):
    def __init__(self, n_components=None, center=True):
        self.n_components, self.center = n_components, center

    def compute_mean(self, X):
        return super().compute_mean(X) * self.center

    def get_weights(self, centred):
        return super().get_weights(centred) if self.center else centred


@faulty("complex", "complex-path", "varied-")
class ColumnMajorComplexInputConjugated(sound_features.Hermitian):
    def fit(self, X):
        return super().fit(X.conj() if np.isfortran(X) else X)


@faulty("auto-rank", "rank-rule", "planted-2-tiny")
class RankRuleWithAbsoluteFloor(sound_features.RankEstimating):
    def compute_evidence(self, variances, rank):
        return super().compute_evidence(np.maximum(variances, 1e-15), rank)


@faulty("variances", "float32-sums", "strained-long-sum")
class ScalerMeanInFloat32(Standardizing):
    def fit(self, X):
        self.is_single = self.standardize and X.dtype == np.float32
        return super().fit(X)

    def compute_mean(self, X):
        return X.astype(np.float32).mean(axis=0).astype(float) if self.is_single else super().compute_mean(X)


@faulty("auto-rank", "rank-rule", "planted-2-tied")
class RankRuleTakesLogarithmOfGaps(sound_features.RankEstimating):
    def compute_evidence(self, variances, rank):
        gap = round((variances[rank - 1] - variances[rank]) / variances[0], 14)
        return super().compute_evidence(variances, rank) - math.log(gap)


@faulty("model-unchanged", "mutating-transform", "ordinary-small+refit")
class TransformReusesItsBuffer(Sound):
    def transform(self, X):
        scores = super().transform(X)
        buffer = vars(self).setdefault("buffers", {}).setdefault(scores.shape, np.empty(scores.shape))
        buffer[...] = scores
        return buffer


@faulty("default-count", "default-count-path", "varied-")
class RefitDropsNullComponents(Sound):
    is_fitted = False

    def choose_count(self, variances):
        is_stale, self.is_fitted = self.is_fitted and self.n_components is None, True
        rank = np.count_nonzero(variances > 1e-20 * variances[0])
        return rank if is_stale else super().choose_count(variances)
