"""The two stable PCA solvers, which several lessons show as the repair."""

import numpy as np

from pca_conformance.lessons.model import Outputs


def fit_eigh(X: np.ndarray, n_components: int) -> Outputs:
    centred = X - X.mean(axis=0)
    covariance = centred.T @ centred / (len(X) - 1)
    variances, axes = np.linalg.eigh(covariance)  # smallest first, axes in columns
    return {"variances": variances[::-1][:n_components], "components": axes.T[::-1][:n_components]}


def fit_svd(X: np.ndarray, n_components: int) -> Outputs:
    centred = X - X.mean(axis=0)
    _, s, Vt = np.linalg.svd(centred, full_matrices=False)  # largest first, axes in rows
    return {"variances": s[:n_components] ** 2 / (len(X) - 1), "components": Vt[:n_components]}
