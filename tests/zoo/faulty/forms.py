"""Faults that need a less usual form of sparse or framed input, of weights, or of k."""

import numpy as np
import pandas as pd
from scipy import sparse

from tests.zoo.registry import faulty
from tests.zoo.sound import Labelled, Sound, Sparse, Weighted


@faulty("variances", "sparse-path", "mostly-zero+")
class OverwritesDuplicateEntries(Sparse):
    def make_dense(self, X):
        entries, dense = X.tocoo(), np.zeros(X.shape)
        dense[entries.row, entries.col] = entries.data
        return dense


@faulty("transform", "sparse-path", "mostly-zero+")
class CentresSparseRowsOnlyAfterSparseFit(Sparse):
    def fit(self, X):
        self.is_fitted_to_sparse = sparse.issparse(X)
        return super().fit(X)

    def project_rows(self, X):
        return super().project_rows(X + self.mean_ * (self.was_sparse and not self.is_fitted_to_sparse))


@faulty("variances", "sparse-path", "few-entries")
class VerySparseInputNotCentred(Sparse):
    def centre_rows(self, X):
        return X if self.was_sparse and np.count_nonzero(X) < 0.05 * X.size else super().centre_rows(X)


@faulty("variances", "sparse-path", "mostly-zero")
def fit_magnitudes_of_sparse_entries(X, n_components):
    X = abs(X.toarray()) if sparse.issparse(X) else X
    return {"variances": Sound(n_components).fit(X).explained_variance_}


@faulty("answers", "frame-path", "from-bool")
class DropsBooleanColumns(Sound):
    def convert_input(self, X):
        return super().convert_input(X.select_dtypes("number") if isinstance(X, pd.DataFrame) else X)


@faulty("eigenpairs", "frame-path", "from-bool")
class TakesIntegerLabelsAsPositions(Labelled):
    def convert_input(self, X):
        is_numbered = isinstance(X, pd.DataFrame) and X.columns.dtype.kind == "i"
        return super().convert_input(X[list(range(X.shape[1]))] if is_numbered else X)


@faulty("labels", "frame-path")
class AlignsColumnsByInversePermutation(Labelled):
    def align_columns(self, frame):
        return frame.iloc[:, [list(self.feature_names_in_).index(name) for name in frame.columns]]


@faulty("variances", "weights-path", "equal-weights")
class IgnoresEqualWeights(Weighted):
    def read_weights(self, weights):
        return super().read_weights(np.ones(len(weights)) if np.ptp(weights) == 0 else weights)


@faulty("variances", "weights-path", "tiny-weights")
class AddsEpsilonToSumOfWeights(Weighted):
    def get_divisor(self):
        return self.weights.sum() + 1e-16


@faulty("variances", "weights-path", "integer-weights")
class RootsOfIntegerWeightsTruncated(Weighted):
    def read_weights(self, weights):
        return np.asarray(weights)

    def get_weights(self, centred):
        return centred * np.sqrt(self.weights).astype(self.weights.dtype)[:, None]


@faulty("variances", "integer-path", "whole-bool")
class LogicalProductOfBooleans(Sound):
    def fit(self, X):
        if X.dtype != bool:
            return super().fit(X)
        super().fit(X)
        covariance = (X.T @ X - len(X) * np.outer(self.mean_, self.mean_)) / self.get_divisor()
        self.explained_variance_ = np.linalg.eigvalsh(covariance)[::-1][: len(self.components_)]
        return self


@faulty("answers", "wrong-shape", "ordinary-small+numpy-k")
class IgnoresNumpyCount(Sound):
    def choose_count(self, variances):
        return super().choose_count(variances) if isinstance(self.n_components, int) else len(variances)
