"""Order, pairing, and the solver's output misread."""

import numpy as np

from tests.zoo.registry import faulty
from tests.zoo.sound import Eigen, Sound


@faulty("order", "wrong-order")
class Ascending(Eigen):
    def solve_eigenproblem(self, covariance):
        variances, axes = super().solve_eigenproblem(covariance)
        return variances[::-1], axes[::-1]


@faulty("eigenpairs", "mispaired")
class SortsOnlyVariances(Eigen):
    def solve_eigenproblem(self, covariance):
        variances, axes = super().solve_eigenproblem(covariance)
        return variances, axes[::-1]


@faulty("order", "wrong-order")
class TrustsEigToSort(Eigen):
    def solve_eigenproblem(self, covariance):
        variances, axes = super().solve_eigenproblem(covariance)
        order = np.argsort(np.argsort(-np.linalg.eigvals(covariance).real))
        return variances[order], axes[order]


@faulty("order", "wrong-order")
class AscendingWhenTruncated(Sound):
    """ARPACK gives the largest k, but smallest first."""

    def store_components(self, variances, axes):
        k = self.choose_count(variances)
        order = np.arange(len(variances))
        if k < len(variances):
            order[:k] = order[:k][::-1]
        super().store_components(variances[order], axes[order])


@faulty("order", "wrong-order")
class SortsAsText(Sound):
    def decompose_data(self, centred):
        variances, axes = super().decompose_data(centred)
        order = np.argsort([str(variance) for variance in variances])[::-1]
        return variances[order], axes[order]


@faulty("order", "wrong-order")
class SortsByFloat32Keys(Eigen):
    def solve_eigenproblem(self, covariance):
        variances, axes = super().solve_eigenproblem(covariance)
        order = np.argsort((variances / (variances[0] or 1)).astype(np.float32), kind="stable")[::-1]
        return variances[order], axes[order]


@faulty("orthonormal", "general-eigensolver")
class LooksAxesUpByVariance(Eigen):
    """Equal variances find the same axis."""

    def solve_eigenproblem(self, covariance):
        variances, axes = super().solve_eigenproblem(covariance)
        return variances, axes[[list(variances).index(variance) for variance in variances]]


@faulty("decomposition", "transposed-axes")
class Transposed(Eigen):
    def solve_eigenproblem(self, covariance):
        variances, axes = super().solve_eigenproblem(covariance)
        return variances, axes.T


@faulty("eigenpairs", "transposed-axes")
class SortsRowsOfEigenvectors(Eigen):
    def solve_eigenproblem(self, covariance):
        values, vectors = np.linalg.eigh(covariance)
        return values[::-1], vectors[::-1].T


@faulty("orthonormal", "general-eigensolver")
class GeneralEigensolver(Eigen):
    def solve_eigenproblem(self, covariance):
        values, vectors = np.linalg.eig(covariance)
        order = np.argsort(-values.real)
        return values.real[order], vectors.real.T[order]


@faulty("orthonormal", "weak-axes")
class GramWithoutReorthogonalising(Sound):
    def decompose_data(self, centred):
        if self.n >= self.m:
            return super().decompose_data(centred)
        values, vectors = np.linalg.eigh(centred @ centred.T)
        axes = vectors.T[::-1] @ centred
        return values[::-1] / self.get_divisor(), axes / np.linalg.norm(axes, axis=1, keepdims=True)


@faulty("orthonormal", "axes-not-unit")
class UnnormalisedWhenWide(Sound):
    def decompose_data(self, centred):
        variances, axes = super().decompose_data(centred)
        return variances, axes * np.sqrt(variances * self.get_divisor())[:, None] if self.n < self.m else axes


@faulty("orthonormal", "unknown")
class AbsoluteAxes(Sound):
    def decompose_data(self, centred):
        variances, axes = super().decompose_data(centred)
        return variances, np.abs(axes)


@faulty("axes", "unknown")
class FlipsColumns(Sound):
    def decompose_data(self, centred):
        variances, axes = super().decompose_data(centred)
        return variances, axes * np.where(axes[0] < 0, -1, 1)


@faulty("orthonormal", "axes-not-unit")
class SignOfZero(Sound):
    def decompose_data(self, centred):
        variances, axes = super().decompose_data(centred)
        return variances, axes * np.sign(axes[:, :1])


@faulty("variances", "not-variances")
class SingularValuesAsVariances(Sound):
    def decompose_data(self, centred):
        variances, axes = super().decompose_data(centred)
        return np.sqrt(variances * self.get_divisor()), axes


@faulty("variances", "unknown")
class SquaresEigenvalues(Eigen):
    """Takes the SVD of the covariance matrix, and squares as if it were that of the data."""

    def solve_eigenproblem(self, covariance):
        variances, axes = super().solve_eigenproblem(covariance)
        return variances**2, axes


@faulty("best-subspace", "wrong-order")
class SkipsFirstAxis(Sound):
    def store_components(self, variances, axes):
        shift = -1 if self.choose_count(variances) < len(variances) else 0
        super().store_components(np.roll(variances, shift), np.roll(axes, shift, axis=0))


@faulty("decomposition", "unknown")
class ReadsEmptyTriangle(Eigen):
    def form_covariance(self, centred):
        return np.triu(super().form_covariance(centred))


@faulty("answers", "wrong-shape")
class GuessesOrientation(Sound):
    """Assumes that there are more observations than variables."""

    def fit(self, X):
        X = self.read_input(X)
        return super().fit(X.T if len(X) < X.shape[1] else X)


@faulty("eigenpairs", "mispaired")
class ClosedFormForTwoColumns(Eigen):
    """`arctan` for `arctan2`: the axes change places when the second column varies more."""

    def solve_eigenproblem(self, covariance):
        variances, axes = super().solve_eigenproblem(covariance)
        if self.m == 2 and covariance[0, 1]:
            angle = np.arctan(2 * covariance[0, 1] / (covariance[0, 0] - covariance[1, 1])) / 2
            axes = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        return variances, axes


@faulty("variances", "null-variance")
class NanFromNegativeEigenvalue(Eigen):
    def solve_eigenproblem(self, covariance):
        values, vectors = np.linalg.eigh(covariance)
        return np.sqrt(values[::-1]) ** 2, vectors.T[::-1]


@faulty("answers", "refusal")
class NeedsFullRank(Eigen):
    def solve_eigenproblem(self, covariance):
        np.linalg.cholesky(covariance)
        return super().solve_eigenproblem(covariance)


@faulty("answers", "refusal")
class FailsOnOneColumn(Eigen):
    def form_covariance(self, centred):
        return np.cov(centred, rowvar=False)


@faulty("answers", "dropped-components")
class OneComponentShort(Sound):
    def choose_count(self, variances):
        return max(min(super().choose_count(variances), self.m - 1), 1)


@faulty("answers", "wrong-shape")
class IgnoresK(Sound):
    def choose_count(self, variances):
        super().choose_count(variances)
        return len(variances)


@faulty("answers", "dropped-components")
class AtMost64Components(Sound):
    def choose_count(self, variances):
        return min(super().choose_count(variances), 64)


@faulty("variances", "unknown")
class LosesBlockOfColumns(Eigen):
    """Tall data are multiplied in blocks of 64 columns, and the blocks off the diagonal are forgotten."""

    def form_covariance(self, centred):
        block = np.arange(self.m) // 64
        return super().form_covariance(centred) * ((block[:, None] == block) | (self.n < self.m))


@faulty("eigenpairs", "transposed-axes")
class TransposedWhenSquare(Sound):
    def decompose_data(self, centred):
        variances, axes = super().decompose_data(centred)
        return variances, axes.T if self.n == self.m > 4 else axes
