"""What a call changes, and what it leaves behind."""

import numpy as np

from tests.zoo.registry import faulty
from tests.zoo.sound import FromMatrix, Sound, Sparse, Streaming, Weighted, Whitening


def _is_own(X, dtype=float):
    return isinstance(X, np.ndarray) and X.dtype == dtype and X.flags.writeable


@faulty("input-unchanged", "overwrites-input")
class CentresInPlace(Sound):
    def fit(self, X):
        super().fit(X)
        if _is_own(X):
            X -= self.mean_
        return self


@faulty("input-unchanged", "overwrites-input")
class OverwritesFortranInput(Sound):
    """LAPACK's `overwrite_a` takes effect only on column-major input."""

    def fit(self, X):
        super().fit(X)
        if _is_own(X) and not X.flags.c_contiguous and X.flags.f_contiguous:
            X[:] = 0
        return self


@faulty("input-unchanged", "overwrites-input")
class RestoresInputInexactly(Sound):
    def fit(self, X):
        super().fit(X)
        if _is_own(X):
            X -= self.mean_
            X += self.mean_
        return self


@faulty("input-unchanged", "overwrites-input")
class TransformCentresInPlace(Sound):
    def transform(self, X):
        scores = super().transform(X)
        if _is_own(X):
            X -= self.mean_
        return scores


@faulty("input-unchanged", "overwrites-input")
class InverseScalesInPlace(Whitening):
    def inverse_transform(self, Y):
        Y *= self.get_score_scale()
        return Y @ self.components_ + self.mean_


@faulty("input-unchanged", "overwrites-input")
class NormalisesWeightsInPlace(Weighted):
    def read_weights(self, weights):
        copy = super().read_weights(weights)
        if _is_own(weights):
            weights /= weights.sum()
        return copy


@faulty("input-unchanged", "overwrites-input")
class OverwritesMatrix(FromMatrix):
    def fit_covariance(self, matrix):
        super().fit_covariance(matrix)
        if _is_own(matrix):
            matrix[np.triu_indices(len(matrix), 1)] = 0
        return self


@faulty("input-unchanged", "overwrites-input")
class OverwritesSparseInput(Sparse):
    def make_dense(self, X):
        dense = X.toarray()
        X.data *= 2
        return dense


@faulty("model-unchanged", "mutating-transform")
class TransformWhitensAxesInPlace(Whitening):
    """github.com/NVIDIA/cuml/issues/2830"""

    def transform(self, X):
        self.components_ /= np.reshape(self.get_score_scale(), (-1, 1))
        return self.project_rows(self.read_input(X))


@faulty("model-unchanged", "mutating-transform")
class TransformUpdatesMean(Sound):
    def transform(self, X):
        scores = super().transform(X)
        self.mean_ = self.compute_mean(self.read_input(X))
        return scores


@faulty("model-unchanged", "mutating-transform")
class TransformRefits(Sound):
    def transform(self, X):
        return Sound.transform(self.fit(X) if len(X) > len(self.components_) else self, X)


@faulty("model-unchanged", "mutating-transform")
class ReusesScoreBuffer(Sound):
    """The next call overwrites the scores that the caller holds."""

    buffer = np.empty(0)

    def transform(self, X):
        scores = super().transform(X)
        if self.buffer.shape != scores.shape:
            self.buffer = scores
        self.buffer[:] = scores
        return self.buffer


@faulty("refit", "stale-state")
class RefitKeepsMean(Sound):
    def compute_mean(self, X):
        return self.mean_ if np.shape(getattr(self, "mean_", 0)) == (self.m,) else super().compute_mean(X)


@faulty("refit", "stale-state")
class RefitAccumulates(Streaming):
    def fit(self, X):
        return self.partial_fit(X)


@faulty("refit", "stale-state")
class RefitKeepsWhiteningScale(Whitening):
    cached = None

    def get_score_scale(self):
        if self.cached is None:
            self.cached = super().get_score_scale()
        return self.cached


@faulty("refit", "stale-state")
class RefitKeepsWeights(Weighted):
    def fit(self, X, sample_weight=None):
        if sample_weight is None and len(getattr(self, "weights", ())) == len(X):
            sample_weight = self.weights
        return super().fit(X, sample_weight)


@faulty("refit", "stale-state")
class ModelsShareMean(Sound):
    """A class attribute, filled in place: fitting one model changes another."""

    means = {}  # noqa: RUF012

    def compute_mean(self, X):
        shared = self.means.setdefault(self.m, np.zeros(self.m))
        shared[:] = super().compute_mean(X)
        return shared


@faulty("refit", "stale-state")
class CachesByIdentity(Sound):
    last = None

    def convert_input(self, X):
        if type(self).last is None or type(self).last[0] is not X:
            type(self).last = X, super().convert_input(X)
        return type(self).last[1]


@faulty("refit", "stale-state")
class FitContinuesAfterBatches(Streaming):
    streaming = False

    def fit(self, X):
        self.n *= self.streaming
        return super().partial_fit(X)

    def partial_fit(self, X):
        self.streaming = True
        return super().partial_fit(X)
