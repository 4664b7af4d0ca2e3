"""Faults of `partial_fit` that need a particular use of it."""

import numpy as np

from tests.zoo.registry import faulty
from tests.zoo.sound import Sound, Streaming, Weighted


class Buffering(Weighted):
    """Keeps every batch, and fits them all when it is next used."""

    batches = pending = ()

    def __init__(self, n_components=None):
        self.n_components = n_components

    def fit(self, X, sample_weight=None):
        self.batches = self.pending = ()
        return self.partial_fit(X, sample_weight).update_model()

    def partial_fit(self, X, sample_weight=None):
        self.pending += ((self.keep_batch(X), self.get_batch_weights(X, sample_weight)),)
        return self

    def keep_batch(self, X):
        return self.read_input(X)

    def get_batch_weights(self, X, sample_weight):
        return np.ones(len(X)) if sample_weight is None else self.read_weights(sample_weight)

    def take_pending(self):
        return self.pending

    def update_model(self):
        if self.pending:
            self.batches, self.pending = self.batches + self.take_pending(), ()
            data, self.weights = map(np.concatenate, zip(*self.batches, strict=True))
            Sound.fit(self, data)
        return self

    def store_components(self, variances, axes):
        k = self.choose_count(variances)
        self.axes, self.variances = axes[:k], variances[:k]

    @property
    def mean_(self):
        return self.update_model().mean

    @mean_.setter
    def mean_(self, value):
        self.mean = value

    @property
    def components_(self):
        return self.update_model().axes

    @property
    def explained_variance_(self):
        return self.update_model().variances

    def transform(self, X):
        return Sound.transform(self.update_model(), X)


@faulty("variances", "batch-path", "reused-buffer")
class KeepsReferenceToBatch(Buffering):
    def keep_batch(self, X):
        return self.validate_finite(np.asarray(X, dtype=float))


@faulty("variances", "batch-path", "growing")
class KeepsOnlyLastPendingBatch(Buffering):
    def take_pending(self):
        return self.pending[-1:]


@faulty("scores", "batch-path", "transform-first")
class TransformIgnoresPendingBatches(Buffering):
    def transform(self, X):
        return (self.read_input(X) - self.mean) @ self.axes.T


@faulty("variances", "batch-path", "combined-")
class NormalizesWeightsOfEachBatch(Buffering):
    def get_batch_weights(self, X, sample_weight):
        weights = super().get_batch_weights(X, sample_weight)
        first = (*self.batches, *self.pending, (X, weights))[0][1]
        return weights * first.mean() / weights.mean()


@faulty("variances", "batch-path", "refused-batch")
class CountsRefusedBatch(Streaming):
    def partial_fit(self, X):
        if self.n and not np.isfinite(X).all():
            self.n += len(X)
        return super().partial_fit(X)


@faulty("variances", "batch-path", "integers-first")
class KeepsDtypeOfFirstBatch(Streaming):
    def partial_fit(self, X):
        self.dtype = self.dtype if self.n else X.dtype
        return super().partial_fit(self.validate_finite(X).astype(self.dtype))


@faulty("variances", "batch-path", "after-fit")
class FitLeavesCovarianceAsScatter(Streaming):
    def fit(self, X):
        self.scatter = super().fit(X).scatter / self.get_divisor()
        return self


@faulty("shares", "batch-path", "equal-axes")
class BatchSharesOfKept(Streaming):
    def fit(self, X):
        self.n = 0
        return Streaming.partial_fit(self, X)

    def partial_fit(self, X):
        variances = super().partial_fit(X).explained_variance_
        self.explained_variance_ratio_ = variances / variances.sum()
        return self


@faulty("default-count", "default-count-path", "few-rows-first")
class DefaultCountFromFirstBatch(Streaming):
    def choose_count(self, variances):
        if self.n == self.batch_row_count:
            self.count = super().choose_count(variances)
        return self.count

    def partial_fit(self, X):
        self.batch_row_count = len(X)
        return super().partial_fit(X)


@faulty("noise-variance", "batch-path", "truncated-")
class NoiseVarianceOfLastBatch(Streaming):
    def partial_fit(self, X):
        k = len(super().partial_fit(X).components_)
        discarded = self.spectrum[k:].sum() * len(X) / self.n
        self.noise_variance_ = discarded / max(self.m - k, 1)
        return self
