"""Faults on one data path: a type, a layout, sparse input, batches, weights or labels."""

import numpy as np
import pandas as pd
from scipy import sparse

from tests.zoo.registry import faulty
from tests.zoo.sound import Eigen, Labelled, Sound, Sparse, Streaming, Weighted


class _Typed(Eigen):
    def convert_input(self, X):
        self.dtype = np.asarray(X).dtype
        return super().convert_input(X)


@faulty("integer-input", "integer-path")
class CentresInIntegers(_Typed):
    def centre_rows(self, X):
        return np.trunc(X - self.mean_) if self.dtype.kind in "iu" else X - self.mean_


@faulty("integer-input", "integer-path")
class IntegerScores(_Typed):
    def project_rows(self, X):
        return np.trunc(super().project_rows(X)) if self.dtype.kind in "iu" else super().project_rows(X)


@faulty("integer-input", "integer-path")
class SumsInInputType(_Typed):
    def compute_mean(self, X):
        if self.dtype.kind in "iu":
            return X.astype(self.dtype).sum(axis=0, dtype=self.dtype) / self.n
        return super().compute_mean(X)


@faulty("integer-input", "integer-path")
class UnsignedShiftWraps(Sound):
    """Subtracts the first row for accuracy, before converting."""

    def fit(self, X):
        X = np.asarray(X)
        super().fit(X - X[0])
        self.mean_ = self.mean_ + X[0]
        return self


@faulty("variances", "integer-path")
class IntegersThroughFloat32(Sound):
    def convert_input(self, X):
        X = np.asarray(X)
        return super().convert_input(X.astype(np.float32) if X.dtype.kind in "iu" else X)


@faulty("orthonormal", "reduced-precision")
class Float32ThroughFloat16(_Typed):
    def decompose_data(self, centred):
        variances, axes = super().decompose_data(centred)
        return variances, axes.astype(np.float16).astype(float) if self.dtype == np.float32 else axes


@faulty("layout", "layout-path")
class AssumesRowMajor(Sound):
    def convert_input(self, X):
        X = np.asarray(X, dtype=float)
        return X.ravel(order="A").reshape(X.shape)


@faulty("layout", "layout-path")
class IgnoresNegativeStrides(Sound):
    def convert_input(self, X):
        X = np.asarray(X)
        return super().convert_input(X[tuple(slice(None, None, -1 if step < 0 else 1) for step in X.strides)])


@faulty("answers", "layout-path")
class NeedsWritableInput(Sound):
    """As a Cython memoryview without `const` does."""

    def convert_input(self, X):
        if not np.asarray(X).flags.writeable:
            raise ValueError("buffer source array is read-only")
        return super().convert_input(X)


@faulty("repeated-rows", "wrong-factor")
class DropsRepeatedRows(Sound):
    def fit(self, X):
        return super().fit(np.unique(self.read_input(X), axis=0))


@faulty("mean", "wrong-mean")
class DropsZeroRows(Sound):
    def fit(self, X):
        X = self.read_input(X)
        return super().fit(X[X.any(axis=1)])


@faulty("sparse-input", "sparse-path")
class SparseNotCentred(Sparse):
    def compute_mean(self, X):
        return super().compute_mean(X) * (not self.was_sparse)


@faulty("sparse-input", "sparse-path")
class SparseMeanOfStoredEntries(Sparse):
    def compute_mean(self, X):
        return (
            X.sum(axis=0) / np.maximum((X != 0).sum(axis=0), 1)
            if self.was_sparse
            else super().compute_mean(X)
        )


@faulty("sparse-input", "sparse-path")
class SparseTransformNotCentred(Sparse):
    def project_rows(self, X):
        return X @ self.components_.T if self.was_sparse else super().project_rows(X)


@faulty("sparse-input", "sparse-path")
class SparseDivisorN(Sparse):
    def get_divisor(self):
        return self.n - (not self.was_sparse)


@faulty("sparse-input", "covariance-before-centring")
class SparseOnePass(Sparse):
    def decompose_data(self, centred):
        if not self.was_sparse:
            return super().decompose_data(centred)
        X = centred + self.mean_
        variances, axes = Eigen().solve_eigenproblem(X.T @ X - self.n * np.outer(self.mean_, self.mean_))
        return variances[: self.n] / self.get_divisor(), axes[: self.n]


@faulty("sparse-input", "sparse-path")
class SparseSkipsEmptyRows(Sparse):
    def fit(self, X):
        return super().fit(X.tocsr()[np.diff(X.tocsr().indptr) > 0] if sparse.issparse(X) else X)


@faulty("sparse-input", "sparse-path")
class CscReadAsCsr(Sparse):
    def make_dense(self, X):
        return X.toarray().T.reshape(X.shape) if X.format == "csc" else X.toarray()


@faulty("whitening", "sparse-path")
class SparseNeverWhitened(Sparse):
    def get_score_scale(self):
        return 1 if self.was_sparse else super().get_score_scale()


@faulty("partial-fit", "batch-path")
class BatchesWithoutBetweenTerm(Streaming):
    def compute_between_scatter(self, step, rows):
        return 0


@faulty("partial-fit", "batch-path")
class BatchesWeighEqually(Streaming):
    batches = 1

    def get_mean_step(self, rows):
        self.batches += 1
        return 1 / self.batches


@faulty("partial-fit", "batch-path")
class KeepsOnlyLastBatch(Streaming):
    def partial_fit(self, X):
        self.n = 0
        return super().partial_fit(X)


@faulty("partial-fit", "batch-path")
class SkipsOneRowBatch(Streaming):
    def partial_fit(self, X):
        return self if self.n and len(X) == 1 else super().partial_fit(X)


@faulty("variances", "batch-path")
class BatchCountsOverflow(Streaming):
    """github.com/scikit-learn/scikit-learn/issues/17693: the product of two counts, in 32 bits."""

    def compute_between_scatter(self, step, rows):
        return np.outer(step, step) * (float(np.int32(self.n) * np.int32(rows)) / (self.n + rows))


@faulty("partial-fit", "covariance-before-centring")
class BatchesMergeRawMoments(Streaming):
    def compute_between_scatter(self, step, rows):
        old, new = self.mean_, self.mean_ + step
        both = old + step * self.get_mean_step(rows)
        return (
            self.n * np.outer(old, old) + rows * np.outer(new, new) - (self.n + rows) * np.outer(both, both)
        )


@faulty("row-weights", "weights-path")
class UnweightedMean(Weighted):
    def compute_mean(self, X):
        return Sound.compute_mean(self, X)


@faulty("row-weights", "weights-path")
class WeightsSquared(Weighted):
    def get_weights(self, centred):
        return centred * self.weights[:, None]


@faulty("row-weights", "weights-path")
class WeightsInverted(Weighted):
    """After github.com/statsmodels/statsmodels/issues/10256."""

    def read_weights(self, weights):
        weights = super().read_weights(weights)
        return np.divide(1, weights, out=weights, where=weights > 0)


@faulty("row-weights", "weights-path")
class WeightsIgnored(Weighted):
    def read_weights(self, weights):
        return np.ones_like(super().read_weights(weights))


@faulty("row-weights", "weights-path")
class WeightsTruncated(Weighted):
    def read_weights(self, weights):
        return np.ceil(super().read_weights(weights))


@faulty("row-weights", "weights-path")
class ZeroWeightTakenAsOne(Weighted):
    def read_weights(self, weights):
        weights = super().read_weights(weights)
        return np.where(weights > 0, weights, 1)


@faulty("row-weights", "weights-path")
class WeightedDivisorCountsRows(Weighted):
    def get_divisor(self):
        return self.n - 1


@faulty("variances", "weights-path")
class UnweightedDeviations(Weighted):
    def compute_deviations(self, centred):
        return Sound.compute_deviations(self, centred) * np.sqrt(self.get_divisor() / (self.n - 1))


@faulty("variances", "weights-path")
class FitTransformDropsWeights(Weighted):
    def fit_transform(self, X, sample_weight=None):
        return self.fit(X).transform(X)


@faulty("fit-transform", "weights-path")
class FitTransformWeighsScores(Weighted):
    def fit_transform(self, X, sample_weight=None):
        return self.get_weights(self.fit(X, sample_weight).transform(X))


@faulty("labels", "frame-path")
class ColumnsByPosition(Labelled):
    def align_columns(self, frame):
        return frame


@faulty("data-frame", "frame-path")
class ColumnsSortedByName(Labelled):
    def align_columns(self, frame):
        return frame[sorted(frame.columns)]


@faulty("labels", "frame-path")
class LosesIndex(Labelled):
    def label_scores(self, scores, frame):
        return super().label_scores(scores, frame).reset_index(drop=True)


@faulty("labels", "frame-path")
class SortsIndexOnly(Labelled):
    def label_scores(self, scores, frame):
        return super().label_scores(scores, frame.sort_index())


@faulty("missing-column", "unchecked-input")
class FillsMissingColumn(Labelled):
    def align_columns(self, frame):
        return frame.reindex(columns=self.feature_names_in_, fill_value=0)


@faulty("data-frame", "frame-path")
class FrameDivisorN(Labelled):
    def fit(self, X):
        self.ddof = not isinstance(X, pd.DataFrame)
        return super().fit(X)

    def get_divisor(self):
        return self.n - self.ddof


@faulty("read-only", "layout-path")
class CentresOnlyWhatItMayWrite(Sound):
    """Centres a work array in place, and swallows the error if the input was read-only."""

    def fit(self, X):
        self.writable = np.asarray(X).flags.writeable
        return super().fit(X)

    def centre_rows(self, X):
        return super().centre_rows(X) if self.writable else X


@faulty("variances", "batch-path")
class SolvesOnlyAfterFirstBatch(Streaming):
    solved = False

    def update_components(self):
        if not self.solved:
            super().update_components()
        self.solved = True

    def fit(self, X):
        self.solved = False
        return super().fit(X)


@faulty("variances", "weights-path")
class TinyWeightsDropped(Weighted):
    """Weights under a hundredth of the largest are taken for zero."""

    def read_weights(self, weights):
        weights = super().read_weights(weights)
        return np.where(weights < 0.01 * weights.max(), 0, weights)


@faulty("variances", "weights-path")
class WeightsOverTheLeast(Weighted):
    def read_weights(self, weights):
        weights = super().read_weights(weights)
        return weights / weights.min() if weights.min() else weights


@faulty("scores", "batch-path")
class ProjectionFrozenBetweenBatches(Streaming):
    projection = None

    def fit(self, X):
        self.projection = None
        return super().fit(X)

    def project_rows(self, X):
        if self.projection is None:
            self.projection = self.components_.T.copy()
        return (X - self.mean_) @ self.projection
