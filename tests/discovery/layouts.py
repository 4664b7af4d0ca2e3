"""PCAs in the shapes that people write. Each right one is listed with what must be inferred for it."""

from collections import namedtuple
from dataclasses import dataclass

import numpy as np
import pandas as pd

RIGHT, WRONG = {}, {}


def right(**inferred):
    def record(subject):
        RIGHT[subject.__name__] = subject, inferred
        return subject

    return record


def wrong(cause):
    def record(subject):
        WRONG[subject.__name__] = subject, cause
        return subject

    return record


def solve(C):
    w, V = np.linalg.eigh(C)
    return w[::-1].clip(0), V[:, ::-1]


def decompose(X):
    """Return the centred rows, every eigenvalue, and every axis as a column."""
    return X - X.mean(axis=0), *solve(np.cov(X.T))


@right(returns=["scores"])
def bare_scores(X, k):
    Z, _, V = decompose(X)
    return Z @ V[:, :k]


@right(returns=["variances", "components"], axes="columns")
def values_and_vectors(data):
    _, a, b = decompose(data)
    return a, b


@right(returns=["singular_values", "components"])
def singular_values_first(X, rank):
    _, s, Vt = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    return s[:rank], Vt[:rank]


@right(returns=["scores", "singular_values", "components"], scores="unit-norm")
def svd_triple(A, k=6):
    U, s, Vt = np.linalg.svd(A - A.mean(axis=0), full_matrices=False)
    return U[:, :k], s[:k], Vt[:k]


@right(attributes={"scores": "[0]", "variances": "[1]", "components": "[2][:, :k]"}, axes="columns")
def every_axis_beside_k_scores(X, num_dims):
    Z, w, V = decompose(X)
    return Z @ V[:, :num_dims], w, V


@right(returns=["scores", "ratios"])
def count_before_data(n_dims, samples):
    Z, w, V = decompose(samples)
    return Z @ V[:, :n_dims], w[:n_dims] / w.sum()


@right(attributes={"scores": "[0]", "ratios": "[1] / 100"})
def percentages(X, *, dim=2):
    Z, w, V = decompose(X)
    return Z @ V[:, :dim], 100 * w[:dim] / w.sum()


@right(returns=["scores", "reconstruction"])
def with_reconstruction(dataMat, topNfeat=9999999):
    Z, _, V = decompose(dataMat)
    lowDDataMat = Z @ V[:, :topNfeat]
    return lowDDataMat, lowDDataMat @ V[:, :topNfeat].T + dataMat.mean(axis=0)


@right(returns=["components", "mean", "_", "_"], axes="columns")
def with_intermediate_results(X, k):
    return decompose(X)[2][:, :k], X.mean(axis=0), X.std(axis=0), np.cov(X.T)


@right(returns=["scores"], observations="columns")
def observations_in_columns(X, k):
    Z, _, V = decompose(X.T)
    return V[:, :k].T @ Z.T


@right(returns=["scores"], observations="columns", input="centred")
def textbook_svd(X, k):
    """Algorithm 16.1. X is m × n, and each row has zero mean."""
    _, _, Vt = np.linalg.svd(X.T / np.sqrt(X.shape[1] - 1))
    return Vt[:k] @ X


@right(returns=["variances", "components"], axes="columns", input="covariance")
def from_matrix(M):
    return solve(M)


@right(returns=["ratios", "loadings"], axes="columns", input="correlation")
def from_correlations(R, k):
    w, V = solve(R)
    return w[:k] / len(R), V[:, :k] * np.sqrt(w[:k])


@right(returns=["scores"], standardize=True)
def standardizing(X, k):
    Z, _, V = decompose(X / X.std(axis=0))
    return Z @ V[:, :k]


@right(returns=["scores"])
def by_threshold(X, threshold=0.85):
    Z, w, V = decompose(X)
    return Z @ V[:, : np.searchsorted(w.cumsum() / w.sum(), threshold) + 1]


@right(returns=["variances"], arguments={"k": ""})
def second_parameter_is_no_count(X, patience=100):
    return decompose(X)[1]


@right(attributes={"components": "W", "scores": "Y.T", "cumulative_ratios": "['cum. share']"}, axes="columns")
def own_keys(X, k):
    Z, w, V = decompose(X)
    return {"Y": (Z @ V[:, :k]).T, "W": V[:, :k], "cum. share": (w / w.sum()).cumsum(), "k": k}


@right(attributes={"scores": "components"})
def components_are_scores(X, k):
    Z, w, V = decompose(X)
    return {"components": Z @ V[:, :k], "eigenvalues": w}


@right(attributes={"components": "eigenvectors"}, axes="columns")
def named_tuple(X, k):
    _, w, V = decompose(X)
    return namedtuple("Result", "eigenvalues eigenvectors")(w[:k], V[:, :k])


@dataclass
class Basis:
    directions: np.ndarray
    centre: np.ndarray

    def project(self, rows):
        return (rows - self.centre) @ self.directions.T


@right(attributes={"mean": "centre", "components": "directions", "transform": "project"})
def returning_a_model(X, k):
    return Basis(decompose(X)[2].T[:k], X.mean(axis=0))


@right(axes="columns")
class AxesInColumns:
    def __init__(self, n_components):
        self.n_components = n_components

    def fit(self, X):
        self.mean, self.components = X.mean(axis=0), decompose(X)[2][:, : self.n_components]

    def transform(self, X):
        return (X - self.mean) @ self.components


@right(attributes={"components": "eigenvectors[:, :k]"}, axes="columns")
class CountInTransform:
    def fit(self, X):
        self.mu, (_, self.eigenvalues, self.eigenvectors) = X.mean(axis=0), decompose(X)

    def transform(self, X, k=2):
        return (X - self.mu) @ self.eigenvectors[:, :k]


@right(
    attributes={"components": "W", "transform": "project", "inverse_transform": "reconstruct"}, axes="columns"
)
class CountInFit:
    def train(self, data, d=None):
        self.mu, self.W = data.mean(axis=0), decompose(data)[2][:, :d]

    def project(self, data):
        return (data - self.mu) @ self.W

    def reconstruct(self, Z):
        return Z @ self.W.T + self.mu


@right(attributes={"components": "eofs", "scores": "pcs", "ratios": "varianceFraction"})
class DataInConstructor:
    def __init__(self, dataset, ddof=1):
        self._Z, self._w, self._V = decompose(dataset)

    def eofs(self, neofs=None):
        return self._V.T[:neofs]

    def pcs(self, scaling=0, npcs=None):
        return self._Z @ self._V[:, :npcs]

    def varianceFraction(self, neigs=None):
        return self._w[:neigs] / self._w.sum()

    def plot_scores(self):
        raise SystemExit("discovery must call only accessors")


@right(attributes={"scores": "transform"})
class StoresItsData:
    def __init__(self, X, k):
        self.X, self.k = X, k

    def fit(self):
        self._Z, _, self._V = decompose(self.X)

    def transform(self):
        return self._Z @ self._V[:, : self.k]


@right(attributes={"scores": "fit_transform.PC", "ratios": "fit_transform.variance_ratio"})
class ReturnsResults:
    def __init__(self, n_components=0.95):
        self.n_components = n_components

    def fit_transform(self, X):
        Z, w, V = decompose(X)
        return {"PC": Z @ V[:, : self.n_components], "variance_ratio": w / w.sum()}


@right(returns=["scores"], arguments={"data": "veri", "k": "boyut"})
def unknown_names_in_either_order(boyut, veri):
    return bare_scores(veri, boyut)


@right(returns=["scores"])
def threshold_in_percent(X, percentage=95):
    return by_threshold(X, percentage / 100)


@right(returns=["scores"])
def threshold_of_any_name(X, seuil=0.9):
    return by_threshold(X, seuil)


@right(returns=["scores"])
def takes_a_data_frame(df, k):
    return bare_scores(df.to_numpy(), k)


@right(returns=["variances"])
def takes_lists(rows):
    if not rows:
        raise ValueError(f"expected rows, actual {len(rows)}")
    return _eigenvalues(rows).tolist()


_eigenvalues = np.vectorize(lambda X: decompose(X)[1], signature="(n,m)->(m)")


@right(
    attributes={"components": "base", "mean": "media", "inverse_transform": "voltar", "transform": "aplicar"},
    axes="columns",
)
class Portuguese:
    def ajustar(self, dados, q):
        self.media, self.base = dados.mean(axis=0), decompose(dados)[2][:, :q]

    def centrar(self, dados):
        return dados - self.media

    def aplicar(self, dados):
        return self.centrar(dados) @ self.base

    def voltar(self, z):
        return z @ self.base.T + self.media

    def desenhar(self, dados):
        raise SystemExit(input())


@wrong("uncentred-scores")
class PortugueseWithoutCentring(Portuguese):
    def aplicar(self, dados):
        return dados @ self.base


@wrong("shares-of-kept")
class PortugueseWithWrongShares(Portuguese):
    def ajustar(self, dados, q):
        super().ajustar(dados, q)
        self.peso = (kept := decompose(dados)[1][:q]) / kept.sum()


@right(attributes={"scores": "[0]", "variances": "[1].eigenvalue", "ratios": "[1]['share of variance']"})
def with_labels_and_a_summary_table(X, y, k):
    Z, w, V = decompose(X)
    return Z @ V[:, :k], pd.DataFrame({"eigenvalue": w, "share of variance": w / w.sum()})


@right(attributes={"reconstruction": "reconstruct"})
class ReconstructsFromData:
    def __init__(self, k):
        self.k = k

    def fit(self, X):
        self.mean, self._W = X.mean(axis=0), decompose(X)[2][:, : self.k]

    def transform(self, X):
        return (X - self.mean) @ self._W

    def reconstruct(self, X):
        return self.transform(X) @ self._W.T + self.mean


@wrong("wrong-output")
class ReconstructsWithoutMean(ReconstructsFromData):
    def reconstruct(self, X):
        return self.transform(X) @ self._W.T


@wrong("not-centred")
def forgets_to_centre(X, k):
    """Centre the data, and project them."""
    _, s, Vt = np.linalg.svd(X, full_matrices=False)
    return s[:k] ** 2 / (len(X) - 1), Vt[:k]


@wrong("not-centred")
def svd_would_also_decompose_a_matrix(X):
    _, s, Vt = np.linalg.svd(X, full_matrices=False)
    return s, Vt


@wrong("not-centred")
def forgets_to_centre_columns(X, k):
    U, s, _ = np.linalg.svd(X, full_matrices=False)
    return U[:, :k].T @ X, U[:, :k], s[:k] ** 2 / (X.shape[1] - 1)


@wrong(None)
def centres_rows(X, k):
    U, s, _ = np.linalg.svd(X - X.mean(axis=1, keepdims=True), full_matrices=False)
    return U[:, :k] * s[:k]


@wrong(None)
def subtracts_the_grand_mean(X_centred, k):
    Z = X_centred - X_centred.mean()
    return Z @ np.linalg.svd(Z)[2][:k].T


@wrong("wrong-shape")
def contradicts_its_layout(X):
    """X has the shape (n_samples, n_features)."""
    return solve(np.cov(X))


@wrong("standardizes")
def divides_silently(X, k):
    """The PCA of the covariance matrix."""
    Z, w, V = decompose(X / X.std(axis=0))
    return Z @ V[:, :k], w


@wrong("wrong-order")
def unsorted(X):
    return np.linalg.eigh(np.cov(X.T))


@wrong("transposed-axes")
def takes_rows(X, k):
    _, w, V = decompose(X)
    return w[:k], V[:k]


@wrong("uncentred-scores")
def projects_raw_rows(X, k):
    V = decompose(X)[2][:, :k]
    return X @ V, V


@wrong("not-variances")
def misnames_singular_values(X, k):
    _, eigenvalues, Vt = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    return Vt[:k], eigenvalues[:k]


@wrong("shares-of-kept")
def shares_of_kept(X, k):
    Z, w, V = decompose(X)
    return Z @ V[:, :k], w[:k] / w[:k].sum()


@wrong(None)
def omits_singular_values_from_scores(X, k):
    U, _, Vt = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    return U[:, :k], Vt[:k]


@wrong(None)
def second_copy_is_wrong(X, k):
    Z, _, V = decompose(X)
    return Z @ V[:, :k], 2 * Z @ V[:, :k]


@wrong("wrong-shape")
def ignores_count(X, k):
    return decompose(X)[1:]


@wrong("wrong-output")
def reconstructs_without_mean(X, k):
    Z, _, V = decompose(X)
    return Z @ V[:, :k], Z @ V[:, :k] @ V[:, :k].T


@wrong("uncentred-scores")
class ProjectsRawRows:
    def __init__(self, n_components):
        self.n_components = n_components

    def fit(self, X):
        self.components_ = decompose(X)[2].T[: self.n_components]

    def project(self, X):
        return X @ self.components_.T


@wrong("uncentred-scores")
class FullLoadings:
    """As mlxtend's, whose loadings have a column for every component."""

    def __init__(self, n_components=None):
        self.n_components = n_components

    def fit(self, X):
        _, self.e_vals_, self.e_vecs_ = decompose(X)
        self.w_, self.loadings_ = self.e_vecs_[:, : self.n_components], self.e_vecs_ * np.sqrt(self.e_vals_)

    def transform(self, X):
        return X @ self.w_
