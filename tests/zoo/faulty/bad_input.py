"""Plausible numbers from input that has no PCA."""

import numpy as np
import pandas as pd

from tests.zoo.registry import faulty
from tests.zoo.sound import Labelled, Sound, Sparse


@faulty("non-finite-input", "unchecked-input")
class NanAsZero(Sound):
    def validate_finite(self, X):
        return super().validate_finite(np.where(np.isnan(X), 0, X))


@faulty("non-finite-input", "unchecked-input")
class NanRowsDropped(Sound):
    def validate_finite(self, X):
        return super().validate_finite(X[~np.isnan(X).any(axis=1)])


@faulty("non-finite-input", "unchecked-input")
class NanRowsStayInMean(Sound):
    pca_conformance = {"missing": "drop-rows"}  # noqa: RUF012

    def fit(self, X):
        self.given = X = self.convert_input(X)
        return super().fit(X[~np.isnan(X).any(axis=1)])

    def compute_mean(self, X):
        return np.nanmean(self.given, axis=0)


@faulty("non-finite-input", "unchecked-input")
class InfinityAsZero(Sound):
    def validate_finite(self, X):
        return super().validate_finite(np.where(np.isinf(X), 0, X))


@faulty("non-finite-input", "unchecked-input")
class TransformTakesNanAsMean(Sound):
    def transform(self, X):
        X = self.convert_input(X)
        return super().transform(np.where(np.isnan(X), self.mean_, X))


@faulty("impossible-k", "unchecked-input")
class RepeatsAxesForLargeK(Sound):
    def store_components(self, variances, axes):
        order = np.arange(max(self.n_components or 0, len(variances))) % len(variances)
        super().store_components(variances[order], axes[order])


@faulty("degenerate-shapes", "unchecked-input")
class OneRowHasVariance(Sound):
    def fit(self, X):
        X = self.read_input(X)
        return super().fit(np.vstack([X, 0 * X]) if len(X) == 1 else X)


@faulty("non-finite-input", "unchecked-input")
class FrameSkipsNan(Labelled):
    """pandas' `mean` and `sum` skip NaN."""

    def convert_input(self, X):
        return super().convert_input(X.fillna(X.mean()) if isinstance(X, pd.DataFrame) else X)


@faulty("non-finite-input", "unchecked-input")
class SparseNanAsZero(Sparse):
    def make_dense(self, X):
        return np.where(np.isnan(X.toarray()), 0, X.toarray())


@faulty("impossible-k", "unchecked-input")
def negative_k_skips_the_work(X, k):
    model = Sound().fit(X)
    variances = np.ones(len(model.components_))
    variances[: max(k, 0)] = model.explained_variance_[: max(k, 0)]
    return {"variances": variances[:k]}


@faulty("constant-column", "constant-column")
def corrcoef_of_constant_column(X, k, standardize=False):
    """`corrcoef` takes the rounding error of a constant column's mean for a variable."""
    matrix = np.atleast_2d(np.corrcoef(X.T) if standardize else np.cov(X.T))
    return {"variances": np.linalg.eigvalsh(matrix)[::-1][:k]}
