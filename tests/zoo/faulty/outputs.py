"""Shares, loadings, the choice of k, and the probabilistic model."""

import numpy as np

from tests.zoo.registry import faulty
from tests.zoo.sound import Choosing, Loadings, Probabilistic, Sound


@faulty("shares", "shares-of-kept")
class SharesOfKept(Sound):
    def compute_shares(self, variances, k):
        return super().compute_shares(variances[:k], k)


@faulty("shares", "wrong-output")
class SharesOfSingularValues(Sound):
    def compute_shares(self, variances, k):
        return super().compute_shares(np.sqrt(variances), k)


@faulty("shares", "wrong-output")
class SharesInPerCent(Sound):
    def compute_shares(self, variances, k):
        return 100 * super().compute_shares(variances, k)


@faulty("shares", "mixed-divisors")
class TotalWithOtherDivisor(Sound):
    def compute_shares(self, variances, k):
        return super().compute_shares(variances, k) * (self.n / (self.n - 1) if k < len(variances) else 1)


@faulty("shares", "shares-of-kept")
def cumulative_ratios_of_kept(X, k):
    model = Sound(k).fit(X)
    variances = model.explained_variance_
    return {"variances": variances, "cumulative_ratios": np.cumsum(variances) / variances.sum()}


@faulty("variances", "mixed-divisors")
def deviations_with_other_divisor(X, k):
    variances = Sound(k).fit(X).explained_variance_
    return {"variances": variances, "deviations": np.sqrt(variances * (len(X) - 1) / len(X))}


@faulty("least-k", "threshold-rule")
class OneShortOfShare(Choosing):
    def count_for_share(self, variances, share):
        return max(super().count_for_share(variances, share) - 1, 1)


@faulty("least-k", "threshold-rule")
class OnePastShare(Choosing):
    def count_for_share(self, variances, share):
        return super().count_for_share(variances, share) + 1


@faulty("least-k", "threshold-rule")
class AtLeastTwoForShare(Choosing):
    def count_for_share(self, variances, share):
        return max(super().count_for_share(variances, share), 2)


@faulty("least-k", "threshold-rule")
class RoundsCumulativeShare(Choosing):
    def count_for_share(self, variances, share):
        return int(np.searchsorted((np.cumsum(variances) / variances.sum()).round(4), share)) + 1


@faulty("least-k", "threshold-rule")
class ShareInFloat32(Choosing):
    def count_for_share(self, variances, share):
        return super().count_for_share(variances, float(np.float32(share)))


@faulty("least-k", "threshold-rule")
class ShareOfSingularValues(Choosing):
    def count_for_share(self, variances, share):
        return super().count_for_share(np.sqrt(variances), share)


@faulty("loadings", "wrong-output")
class LoadingsWithoutRoot(Loadings):
    @property
    def loadings_(self):
        return self.compute_correlations() * np.sqrt(self.explained_variance_)[:, None]


@faulty("weighted-loadings", "wrong-output")
class LoadingsOverVariance(Loadings):
    @property
    def loadings_(self):
        return self.compute_correlations() / self.spread


@faulty("weighted-loadings", "mixed-divisors")
class LoadingsWithMixedDivisors(Loadings):
    def compute_correlations(self):
        return super().compute_correlations() * np.sqrt(self.n / (self.n - 1))


@faulty("loadings", "wrong-output")
class LoadingsWithOwnSigns(Loadings):
    @property
    def loadings_(self):
        loadings = self.compute_correlations()
        return loadings * np.where(loadings.sum(axis=1, keepdims=True) < 0, -1, 1)


@faulty("loadings", "scaler")
class LoadingsOverRawDeviations(Loadings):
    def compute_correlations(self):
        return super().compute_correlations() / self.scale


@faulty("contributions", "wrong-output")
class CommunalitiesOfAll(Loadings):
    @property
    def communalities_(self):
        return np.ones(self.m)


@faulty("contributions", "wrong-output")
class CommunalitiesUnsquared(Loadings):
    @property
    def communalities_(self):
        return np.abs(self.compute_correlations()).sum(axis=0)


@faulty("singular-values", "mixed-divisors")
class SingularValuesOfScaledData(Probabilistic):
    @property
    def singular_values_(self):
        return np.sqrt(self.explained_variance_ * self.n)


@faulty("noise-variance", "wrong-output")
class NoiseIsSum(Probabilistic):
    """github.com/scikit-learn/scikit-learn/issues/8541"""

    @property
    def noise_variance_(self):
        return self.spectrum[len(self.components_) :].sum()


@faulty("noise-variance", "wrong-output")
class NoiseOverAllColumns(Probabilistic):
    @property
    def noise_variance_(self):
        return self.spectrum[len(self.components_) :].sum() / self.m


@faulty("covariance", "wrong-output")
class CovarianceCountsNoiseTwice(Probabilistic):
    def get_covariance(self):
        return super().get_covariance() + self.noise_variance_ * self.components_.T @ self.components_


@faulty("covariance", "whitened-covariance")
class CovarianceRescaledWhenWhitening(Probabilistic):
    def get_covariance(self):
        axes = self.components_.T * self.get_score_scale()
        excess = self.explained_variance_ - self.noise_variance_
        return (axes * excess) @ axes.T + self.noise_variance_ * np.eye(self.m)


@faulty("precision", "wrong-output")
class PrecisionWithoutNoise(Probabilistic):
    def get_precision(self):
        return (self.components_.T / self.explained_variance_) @ self.components_


@faulty("least-k", "threshold-rule")
class HighShareKeepsAll(Choosing):
    def count_for_share(self, variances, share):
        return len(variances) if share > 0.999 else super().count_for_share(variances, share)


@faulty("least-k", "threshold-rule")
class ShareAmongFirstTen(Choosing):
    """Only so many components are ever looked at."""

    def count_for_share(self, variances, share):
        return super().count_for_share(variances[:10], share)


@faulty("reconstruction", "wrong-output")
def reconstruction_without_mean(X, k):
    model = Sound(k).fit(X)
    scores = model.transform(X)
    return {"scores": scores, "reconstruction": scores @ model.components_}
