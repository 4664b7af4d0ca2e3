"""Sound solvers and a randomised one, judged on data whose variances fall slowly."""

import functools
from typing import NamedTuple

import numpy as np
import scipy.linalg
from scipy.sparse.linalg import svds
from sklearn.utils.extmath import randomized_svd

from pca_conformance.clauses import CLAUSES
from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.declaration import Declaration
from pca_conformance.model.request import Response
from pca_conformance.model.sample import Sample
from pca_vectors.budgets import THRESHOLD


def solve_by_eigh(X, k):
    values, vectors = scipy.linalg.eigh(X.T @ X)
    return values[::-1][:k], vectors.T[::-1][:k]


def solve_by_svd(X, k, driver):
    _, values, axes = scipy.linalg.svd(X, full_matrices=False, lapack_driver=driver)
    return values[:k] ** 2, axes[:k]


def solve_by_gram(X, k):
    values, vectors = solve_by_eigh(X.T, k)
    return values, vectors @ X / np.sqrt(values)[:, None]


def solve_by_arpack(X, k):
    _, values, axes = svds(X, k, tol=0, v0=np.ones(min(X.shape), X.dtype))
    return values[::-1] ** 2, axes[::-1]


def solve_by_sketch(X, k):
    _, values, axes = randomized_svd(X, k, random_state=0)
    return values**2, axes


SOUND_SOLVERS = {
    "eigh": solve_by_eigh,
    "gesdd": functools.partial(solve_by_svd, driver="gesdd"),
    "gesvd": functools.partial(solve_by_svd, driver="gesvd"),
    "gram": solve_by_gram,
    "arpack": solve_by_arpack,
}


def make_harmonic_sample(row_count, column_count, dtype):
    """Normal data with λᵢ = 1/i, in a random basis."""
    random = np.random.default_rng(0)
    rotation = np.linalg.qr(random.normal(size=(column_count, column_count)))[0]
    sources = random.normal(size=(row_count, column_count)) / np.sqrt(np.arange(1, column_count + 1))
    data = (sources @ rotation).astype(dtype)
    return Sample(lambda: data, data.shape, dtype, is_refined=True)


class SolverErrors(NamedTuple):
    worst_ratio: float  # of any clause
    residual: float  # the largest ‖Σâ − λ̂â‖, in units of ελ₁
    failing_line: float  # in the same units


def measure_solver(solve, sample, k):
    values, axes = solve(sample.data - sample.data.mean(axis=0), k)
    outputs = {"variances": values / (sample.shape[0] - 1), "components": axes}
    capabilities = Capabilities(Declaration(), frozenset(outputs), frozenset())
    context = EvaluationContext(capabilities.make_case("", sample, k), Response(outputs), capabilities)
    clauses = [clause for clause in CLAUSES.values() if clause.applies(context.case, capabilities)]
    ratios = {clause.id: clause.measure(context).ratio or 0 for clause in clauses}
    outputs, budgets = context.outputs, context.budgets
    residuals = outputs.covariance_products.hi - outputs.components * outputs.variances[:, None]
    unit = budgets.epsilon * budgets.largest_variance
    return SolverErrors(
        max(ratios.values()),
        np.linalg.norm(residuals, axis=1).max() / unit,
        THRESHOLD * budgets.variance / unit,
    )
