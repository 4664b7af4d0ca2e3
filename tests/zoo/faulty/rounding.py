"""Cancellation, lost precision, and constants that assume a scale."""

import numpy as np

from tests.zoo.registry import faulty
from tests.zoo.sound import Eigen, Sound, Standardizing


class _Raw(Eigen):
    def centre_rows(self, X):
        self.raw = X
        return super().centre_rows(X)

    def one_pass(self):
        return (self.raw.T @ self.raw - self.n * np.outer(self.mean_, self.mean_)) / self.get_divisor()


@faulty("shift", "covariance-before-centring")
class OnePass(_Raw):
    def form_covariance(self, centred):
        return self.one_pass()


@faulty("variances", "covariance-before-centring")
class OnePassWhenTall(_Raw):
    def form_covariance(self, centred):
        return self.one_pass() if self.n >= 10 * self.m else super().form_covariance(centred)


@faulty("variances", "covariance-before-centring")
class OnePassWhenVeryTall(_Raw):
    def form_covariance(self, centred):
        return self.one_pass() if self.n > 1000 * self.m else super().form_covariance(centred)


@faulty("variances", "covariance-before-centring")
class OnePassWhenWide(_Raw):
    def form_covariance(self, centred):
        return self.one_pass() if self.n < self.m else super().form_covariance(centred)


@faulty("variances", "covariance-before-centring")
class CentresOneFactor(_Raw):
    """Xᵀ(X − μ) is the scatter matrix only in exact arithmetic."""

    def form_covariance(self, centred):
        return self.raw.T @ centred / self.get_divisor()


@faulty("correlation-trace", "covariance-before-centring")
class OnePassDeviations(Standardizing):
    def compute_deviations(self, centred):
        X = centred + self.mean_
        super().compute_deviations(centred)
        return np.sqrt(np.abs((X**2).sum(axis=0) - self.n * self.mean_**2) / self.get_divisor())


@faulty("shares", "covariance-before-centring")
class OnePassTotal(_Raw):
    def compute_shares(self, variances, k):
        return super().compute_shares(variances, k) * variances.sum() / np.trace(self.one_pass())


@faulty("variances", "float32-sums")
class Float32RunningMean(Sound):
    def convert_input(self, X):
        self.single = getattr(X, "dtype", None) == np.float32
        return super().convert_input(X)

    def compute_mean(self, X):
        if self.single:
            return np.cumsum(X, axis=0, dtype=np.float32)[-1].astype(float) / self.n
        return super().compute_mean(X)


@faulty("variances", "single-precision")
class SecretlyFloat32(Sound):
    def convert_input(self, X):
        return np.array(X, dtype=np.float32).astype(float)


@faulty("mean", "single-precision")
class Float32Mean(Sound):
    def compute_mean(self, X):
        return super().compute_mean(X).astype(np.float32).astype(float)


@faulty("orthonormal", "single-precision")
class Float32Axes(Sound):
    def decompose_data(self, centred):
        variances, axes = super().decompose_data(centred)
        return variances, axes.astype(np.float32).astype(float)


@faulty("scores", "single-precision")
class Float32Scores(Sound):
    def transform(self, X):
        return super().transform(X).astype(np.float32)


@faulty("variances", "single-precision")
class Float32WhenLarge(Eigen):
    def form_covariance(self, centred):
        return super().form_covariance(centred.astype(np.float32) if centred.size > 10_000 else centred)


@faulty("trace", "wrong-factor")
class Float32Reciprocal(Eigen):
    """As in C's `1.0f / (n - 1)`."""

    def get_divisor(self):
        return 1 / float(np.float32(1 / (self.n - 1)))


@faulty("trace", "wrong-factor")
class VariancesOffBy1e11(Sound):
    def decompose_data(self, centred):
        variances, axes = super().decompose_data(centred)
        return variances * (1 + 1e-11), axes


@faulty("eigenpairs", "stopped-early")
class AxesTurnedBy1e11(Sound):
    def decompose_data(self, centred):
        variances, axes = super().decompose_data(centred)
        if len(axes) > 1:
            axes[:2] = np.array([[1, 1e-11], [-1e-11, 1]]) @ axes[:2]
        return variances, axes


@faulty("orthonormal", "rounded-outputs")
class RoundsAxes(Sound):
    def decompose_data(self, centred):
        variances, axes = super().decompose_data(centred)
        return variances, axes.round(10)


@faulty("trace", "ridge")
class AbsoluteRidge(Eigen):
    def form_covariance(self, centred):
        return super().form_covariance(centred) + 1e-12 * np.eye(self.m)


@faulty("trace", "ridge")
class RelativeRidge(Eigen):
    def form_covariance(self, centred):
        covariance = super().form_covariance(centred)
        return covariance + 1e-10 * np.trace(covariance) / self.m * np.eye(self.m)


@faulty("scale", "absolute-threshold")
class AbsoluteCutOff(Sound):
    def store_components(self, variances, axes):
        super().store_components(variances, axes)
        self.explained_variance_ = np.where(self.explained_variance_ < 1e-15, 0, self.explained_variance_)


@faulty("variances", "dropped-components")
class RelativeCutOff(Sound):
    def decompose_data(self, centred):
        variances, axes = super().decompose_data(centred)
        return np.where(variances < 1e-10 * variances[0], 0, variances), axes


@faulty("shares", "absolute-threshold")
class EpsilonInShares(Sound):
    def compute_shares(self, variances, k):
        return variances[:k] / (variances.sum() + 1e-12)


@faulty("grade-svd", "below-grade")
class CovarianceRouteAtGradeSvd(Eigen):
    pca_conformance = {"grade": "svd"}  # noqa: RUF012


@faulty("grade-relative", "below-grade")
class CovarianceRouteAtGradeRelative(Eigen):
    pca_conformance = {"grade": "relative"}  # noqa: RUF012


@faulty("variances", "overflow")
class FourthPowersOverflow(Eigen):
    """Normalises by the Frobenius norm of the covariance matrix."""

    def solve_eigenproblem(self, covariance):
        size = np.sqrt((covariance**2).sum()) if covariance.any() else 1
        variances, axes = super().solve_eigenproblem(np.nan_to_num(covariance / size))
        return variances * size, axes


@faulty("variances", "covariance-before-centring")
class OnePassForOneComponent(_Raw):
    def form_covariance(self, centred):
        return self.one_pass() if self.n_components == 1 else super().form_covariance(centred)


@faulty("scores", "wrong-output")
class ScoresOffBy1e11(Sound):
    def project_rows(self, X):
        return super().project_rows(X) * (1 + 1e-11)


@faulty("mean", "wrong-mean")
class MeanOffBy1e11(Sound):
    def compute_mean(self, X):
        return super().compute_mean(X) * (1 + 1e-11)


@faulty("variances", "unknown")
class LastVarianceOffBy1e11(Sound):
    def decompose_data(self, centred):
        variances, axes = super().decompose_data(centred)
        variances[-1] *= 1 + 1e-11
        return variances, axes
