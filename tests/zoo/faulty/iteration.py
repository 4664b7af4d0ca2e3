"""Iterations that stop too soon, or start in the wrong place."""

import numpy as np

from tests.zoo.registry import faulty
from tests.zoo.sound import Eigen, Sound, sort_descending


def _jacobi(matrix, sweeps, negligible):
    matrix, vectors = matrix.copy(), np.eye(len(matrix))
    for _ in range(sweeps):
        for p, q in np.argwhere(np.triu(np.abs(matrix), 1) > negligible):
            angle = np.arctan2(2 * matrix[p, q], matrix[p, p] - matrix[q, q]) / 2
            turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
            matrix[:, [p, q]] = matrix[:, [p, q]] @ turn
            matrix[[p, q]] = turn.T @ matrix[[p, q]]
            vectors[:, [p, q]] = vectors[:, [p, q]] @ turn
    order = np.argsort(np.diag(matrix))
    return sort_descending(np.diag(matrix)[order], vectors[:, order])


class _Jacobi(Eigen):
    pca_conformance = {"max_columns": 30}  # noqa: RUF012


@faulty("scale", "absolute-threshold")
class JacobiAbsoluteTolerance(_Jacobi):
    def solve_eigenproblem(self, covariance):
        return _jacobi(covariance, 30, max(2e-16, 1e-16 * np.trace(covariance)))


@faulty("eigenpairs", "stopped-early")
class JacobiLooseTolerance(_Jacobi):
    def solve_eigenproblem(self, covariance):
        return _jacobi(covariance, 30, 1e-10 * np.trace(covariance))


@faulty("eigenpairs", "stopped-early")
class JacobiFourSweeps(_Jacobi):
    def solve_eigenproblem(self, covariance):
        return _jacobi(covariance, 4, 0)


class _Power(Eigen):
    """What so many steps of orthogonal iteration converge to."""

    steps = 100

    def solve_eigenproblem(self, covariance):
        basis = np.random.default_rng(0).normal(size=covariance.shape)
        for _ in range(self.steps):
            basis = np.linalg.qr(covariance @ basis)[0]
        return np.einsum("ik,ij,jk->k", basis, covariance, basis), basis.T


@faulty("eigenpairs", "stopped-early")
class HundredPowerSteps(_Power):
    pass


@faulty("eigenpairs", "stopped-early")
class WorseThanDeclared(_Power):
    pca_conformance = {"tolerance": 1e-6}  # noqa: RUF012
    steps = 20


@faulty("best-subspace", "wrong-order")
class StartsAtFirstColumn(Sound):
    """NIPALS cannot leave a start that is orthogonal to the first axis."""

    def decompose_data(self, centred):
        variances, axes = super().decompose_data(centred)
        order = np.argsort(axes[:, 0] == 0, kind="stable")
        return variances[order], axes[order]


@faulty("best-subspace", "wrong-order")
class StartsAtOnes(Sound):
    """Nor can power iteration, whose start here is (1, …, 1)."""

    def decompose_data(self, centred):
        variances, axes = super().decompose_data(centred)
        order = np.argsort(np.abs(axes.sum(axis=1)) < 1e-15, kind="stable")
        return variances[order], axes[order]


@faulty("best-subspace", "wrong-order")
class LanczosMissesRepeats(Sound):
    """A single Krylov sequence sees each eigenspace once."""

    def store_components(self, variances, axes):
        order = np.arange(len(variances))
        if self.choose_count(variances) < len(variances):
            order = np.argsort(np.r_[False, -np.diff(variances) < 1e-14 * variances[0]], kind="stable")
        super().store_components(variances[order], axes[order])


class _Randomized(Sound):
    def decompose_data(self, centred):
        variances, axes = super().decompose_data(centred)
        k = self.choose_count(variances)
        if self.is_large() and k < 0.8 * len(variances):
            sketch = centred @ np.random.default_rng(0).normal(size=(self.m, k + 10))
            for _ in range(2):
                sketch = centred @ (centred.T @ np.linalg.qr(sketch)[0])
            found, turned = super().decompose_data(np.linalg.qr(sketch)[0].T @ centred)
            variances[:k], axes[:k] = found[:k], turned[:k]
        return variances, axes


@faulty("least-error", "stopped-early")
class RandomizedAbove500Rows(_Randomized):
    def is_large(self):
        return self.n > 500


@faulty("eigenpairs", "stopped-early")
class RandomizedAbove500Columns(_Randomized):
    def is_large(self):
        return self.m > 500
