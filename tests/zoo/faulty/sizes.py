"""Faults that need a realistic size, or a count on one side of a block size."""

import numpy as np

from tests.zoo.registry import faulty
from tests.zoo.sound import Eigen, Sound, Streaming


@faulty("variances", "unknown", "dense-100x100")
class WrongAtOrdinarySizes(Sound):
    def store_components(self, variances, axes):
        super().store_components(variances, axes)
        if self.n > 28 and self.m > 70:
            self.explained_variance_ = 0 * self.explained_variance_


@faulty("variances", None, "dense-256x5")
class ChunkCountedTwice(Eigen):
    """The tail slice X[-0:] is the whole array."""

    def form_covariance(self, centred):
        tail_size = self.n % 256
        return super().form_covariance(np.vstack([centred[: self.n - tail_size], centred[-tail_size:]]))


@faulty("variances", "large-input-path", "dense-4097x5-f32")
class SkipsBlockOfOneRow(Eigen):
    def form_covariance(self, centred):
        return super().form_covariance(centred[:-1] if self.n % 4096 == 1 else centred)


@faulty("eigenpairs", None, "dense-158x129")
class LastTileNotMirrored(Eigen):
    """Only whole tiles of 128 columns are copied to the triangle that `eigh` reads."""

    def form_covariance(self, centred):
        covariance = super().form_covariance(centred)
        if self.m > 128:
            covariance[self.m // 128 * 128 :, :128] = 0
        return covariance


@faulty("eigenpairs", None, "dense-270x257")
class AxisIndexInOneByte(Eigen):
    def store_components(self, variances, axes):
        super().store_components(variances, axes[np.arange(len(axes)).astype(np.uint8)])


@faulty("eigenpairs", "stopped-early", "dense-520x513-f32")
class RandomizedInFloat32(Sound):
    """With scikit-learn's oversampling and number of iterations."""

    def fit(self, X):
        self.is_float32 = X.dtype == np.float32
        return super().fit(X)

    def decompose_data(self, centred):
        variances, axes = super().decompose_data(centred)
        k = self.choose_count(variances)
        if self.is_float32 and min(centred.shape) > 100:
            sketch = centred @ np.random.default_rng(0).normal(size=(self.m, k + 10))
            for _ in range(7):
                sketch = centred @ (centred.T @ np.linalg.qr(sketch)[0])
            approximate_variances, approximate_axes = super().decompose_data(
                np.linalg.qr(sketch)[0].T @ centred
            )
            variances[:k], axes[:k] = approximate_variances[:k], approximate_axes[:k]
        return variances, axes


@faulty("variances", "single-precision", "exact-8200x128")
class StoresMillionEntriesInFloat32(Eigen):
    def convert_input(self, X):
        return super().convert_input(X.astype(np.float32) if X.size > 2**20 else X)


@faulty("variances", "covariance-before-centring", "exact-128x600")
class UncentredMomentsWhenLarge(Eigen):
    def form_covariance(self, centred):
        if min(centred.shape) < 100:
            return super().form_covariance(centred)
        X = centred + self.mean_
        return (X.T @ X - self.n * np.outer(self.mean_, self.mean_)) / self.get_divisor()


@faulty("variances", "covariance-before-centring", "dense-far")
class UncentredFloat32MomentsWhenLarge(Eigen):
    def fit(self, X):
        self.original = X
        return super().fit(X)

    def form_covariance(self, centred):
        X = self.original
        if X.dtype != np.float32 or X.size < 100_000 or self.m < 100:
            return super().form_covariance(centred)
        return (X.T @ X - self.n * np.outer(self.mean_, self.mean_)) / self.get_divisor()


@faulty("variances", "wrong-order", "exact-tied")
class LosesTiesWhenLarge(Sound):
    """A Krylov space from one vector holds one axis of each eigenspace."""

    def decompose_data(self, centred):
        variances, axes = super().decompose_data(centred)
        if min(centred.shape) > 70:
            is_repeat = np.diff(variances, prepend=np.inf) > -1e-12 * variances[0]
            order = np.argsort(is_repeat, kind="stable")
            return variances[order], axes[order]
        return variances, axes


@faulty("variances", "batch-path", "few-rows-each")
class IgnoresSmallBatches(Streaming):
    def partial_fit(self, X):
        return self if self.n and 1 < len(X) < X.shape[1] else super().partial_fit(X)
