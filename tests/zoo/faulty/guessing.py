"""Treating some data as special, unasked."""

import numpy as np

from tests.zoo.registry import faulty
from tests.zoo.sound import Eigen, Sound


@faulty("variances", "unknown")
class ClipsOutliers(Sound):
    def decompose_data(self, centred):
        limit = 10 * centred.std(axis=0)
        return super().decompose_data(centred.clip(-limit, limit))


@faulty("variances", "unknown")
class TakesSymmetricDataForACovariance(Eigen):
    def centre_rows(self, X):
        self.given = X if self.m > 2 and np.array_equal(X, X.T) else None
        return super().centre_rows(X)

    def form_covariance(self, centred):
        return super().form_covariance(centred) if self.given is None else self.given
