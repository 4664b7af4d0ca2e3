"""Faults that need an unusual layout, or two conditions at once."""

import numpy as np
from numpy.lib.stride_tricks import as_strided
from sklearn.base import BaseEstimator

from tests.zoo.registry import faulty
from tests.zoo.sound import Sound, Whitening


def _has_padded_rows(X):
    return X.strides[1] == X.itemsize and X.strides[0] > X.shape[1] * X.itemsize


@faulty("layout", "layout-path", "ordinary-small")
class IgnoresRowStride(Sound):
    def convert_input(self, X):
        if _has_padded_rows(X):
            X = as_strided(X, strides=(X.shape[1] * X.itemsize, X.itemsize))
        return super().convert_input(X)


@faulty("layout", "layout-path", "ordinary-small")
class IgnoresLeadingDimension(Sound):
    def convert_input(self, X):
        if _has_padded_rows(X.T):
            X = as_strided(X, strides=(X.itemsize, len(X) * X.itemsize))
        return super().convert_input(X)


@faulty("layout", "layout-path", "ordinary-small")
class IgnoresOffsetOfView(Sound):
    def convert_input(self, X):
        if X.flags.c_contiguous and isinstance(X.base, np.ndarray):
            X = X.base.ravel()[: X.size].reshape(X.shape)
        return super().convert_input(X)


@faulty("variances", "layout-path", "pairwise-wide")
class WideFortranReadAsRowMajor(Sound):
    def fit(self, X):
        is_misread = X.flags.f_contiguous and len(X) < X.shape[1]
        return super().fit(X.ravel(order="K").reshape(X.shape) if is_misread else X)


@faulty("transform", "integer-path", "pairwise-long+int64")
class CastsNewRowsToFittedDtype(Sound):
    def fit(self, X):
        self.dtype = X.dtype
        return super().fit(X)

    def transform(self, X):
        return super().transform(X.astype(self.dtype))


@faulty("transform", None, "pairwise-")
class ReusesScoresForSameShape(Sound):
    def fit(self, X):
        super().fit(X)
        self.fitted_scores = super().transform(X)
        return self

    def transform(self, X):
        return self.fitted_scores.copy() if len(X) == self.n > 4 else super().transform(X)


@faulty("eigenpairs", "stale-state", "pairwise-")
class SkipsRefitWithSameMoments(Sound):
    moments = None

    def fit(self, X):
        moments = np.sort(self.read_input(X), axis=0).tobytes()
        if moments != self.moments:
            self.moments = moments
            super().fit(X)
        return self


@faulty("variances", "stale-state", "pairwise-")
class SkipsRefitWithSameEndRows(Sound):
    fingerprint = None

    def fit(self, X):
        fingerprint = X.shape, self.read_input(X)[[0, -1]].tobytes()
        if fingerprint != self.fingerprint:
            self.fingerprint = fingerprint
            super().fit(X)
        return self


@faulty("answers", "stale-state", "ordinary-small+refit")
class SkipsRefitForAnotherCount(Sound, BaseEstimator):
    fitted_data = None

    def fit(self, X):
        if not np.array_equal(X, self.fitted_data):
            self.fitted_data = np.array(X)
            super().fit(X)
        return self


@faulty("variances", "layout-path", "dense-530x110")
class LargeFortranReadAsRowMajor(Sound):
    def fit(self, X):
        is_misread = X.flags.f_contiguous and len(X) > 500 and X.shape[1] > 100
        return super().fit(X.ravel(order="K").reshape(X.shape) if is_misread else X)


@faulty("whitening", "whitening-path", "pairwise-")
class OneComponentNotWhitened(Whitening):
    def get_score_scale(self):
        return super().get_score_scale() if len(self.components_) > 1 else 1
