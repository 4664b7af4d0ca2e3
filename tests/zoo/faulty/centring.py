"""The mean and the divisor."""

import numpy as np

from tests.zoo.registry import faulty
from tests.zoo.sound import Eigen, Sound


@faulty("centred-scores", "not-centred")
class NeverCentres(Sound):
    def compute_mean(self, X):
        return np.zeros(self.m)


@faulty("decomposition", "not-centred")
class FitsUncentred(Sound):
    def centre_rows(self, X):
        return X


@faulty("mean", "wrong-mean")
class GrandMean(Sound):
    def compute_mean(self, X):
        return np.full(self.m, X.mean())


@faulty("rotation", "unknown")
class CentresRows(Sound):
    def centre_rows(self, X):
        return X - X.mean(axis=1, keepdims=True)


@faulty("mean", "wrong-mean")
class CentresOnMedian(Sound):
    def compute_mean(self, X):
        return np.median(X, axis=0)


@faulty("mean", "wrong-mean")
class MeanOverNMinusOne(Sound):
    def compute_mean(self, X):
        return X.sum(axis=0) / (self.n - 1)


@faulty("mean", "absolute-threshold")
class SkipsSmallMean(Sound):
    """Takes the data as centred if `allclose` says so."""

    def compute_mean(self, X):
        mean = super().compute_mean(X)
        return 0 * mean if np.allclose(mean, 0) else mean


@faulty("mean", "large-input-path")
class MeanOfChunkMeans(Sound):
    def compute_mean(self, X):
        return np.mean([X[start : start + 1024].mean(axis=0) for start in range(0, self.n, 1024)], axis=0)


@faulty("variances", "mixed-divisors")
class DivisorNWhenWide(Sound):
    def get_divisor(self):
        return self.n if self.n < self.m else self.n - 1


@faulty("variances", "mixed-divisors")
class DivisorNWhenTruncated(Sound):
    def get_divisor(self):
        return self.n if (self.n_components or self.m) < min(self.n, self.m) else self.n - 1


@faulty("variances", "mixed-divisors")
class DivisorNWhenLarge(Sound):
    def get_divisor(self):
        return self.n if self.n > 500 else self.n - 1


@faulty("variances", "wrong-factor")
class DivisorFromColumns(Sound):
    def get_divisor(self):
        return max(self.m - 1, 1)


@faulty("variances", "wrong-factor")
class DivisorFromLongerSide(Sound):
    def get_divisor(self):
        return max(self.n, self.m) - 1


@faulty("variances", "large-input-path")
class DropsLastChunk(Eigen):
    def form_covariance(self, centred):
        return super().form_covariance(centred[: self.n // 1024 * 1024] if self.n > 1024 else centred)


@faulty("variances", "large-input-path")
class Subsamples(Eigen):
    def form_covariance(self, centred):
        rows = np.random.default_rng(0).permutation(self.n)[: 1000 * self.m]
        return centred[rows].T @ centred[rows] / (len(rows) - 1)


@faulty("row-order", "unknown")
class CentresOnFirstRow(Sound):
    """Shifts by the first row for accuracy, and forgets the correction."""

    def centre_rows(self, X):
        return X - X[0]


@faulty("column-order", "unknown")
class LeavesOutLastColumn(Eigen):
    def form_covariance(self, centred):
        covariance = super().form_covariance(centred)
        covariance[-1, :-1] = covariance[:-1, -1] = 0
        return covariance
