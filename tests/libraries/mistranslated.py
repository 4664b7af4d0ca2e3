"""Correct PCAs behind adapters that each get one or two conventions wrong."""

import numpy as np

from pca_conformance import Adapter, Declaration, declare


def make_adapter(name):
    """Discovery would infer some of these layouts for a function, but an adapter is read as it is."""
    function = globals()[name]

    class Mistranslating(Adapter):
        declaration = Declaration(**getattr(function, "pca_conformance", {}))

        def fit(self, data, request):
            return function(data, request.k)

    return Mistranslating


def right(X, n_components):
    centred = X - X.mean(axis=0)
    _, s, axes = np.linalg.svd(centred, full_matrices=False)
    axes, variances = axes[:n_components], s**2 / (len(X) - 1)
    return {
        "components": axes,
        "variances": variances[:n_components],
        "ratios": (variances / variances.sum())[:n_components],
        "scores": centred @ axes.T,
    }


def _changing(**changes):
    def pca(X, n_components):
        return {name: changes.get(name, np.array)(value) for name, value in right(X, n_components).items()}

    return pca


def _by_columns(matrix):
    return matrix.ravel(order="F").reshape(matrix.shape)


axes_in_columns = _changing(components=np.transpose)
scores_in_columns = _changing(scores=np.transpose)
written_by_columns = _changing(components=_by_columns, scores=_by_columns)
deviations = _changing(variances=np.sqrt)
singular_values = _changing(variances=lambda variances: np.sqrt(6 * variances))  # of the probe's 7 rows
percentages = _changing(ratios=lambda ratios: 100 * ratios)
unit_scores = _changing(scores=lambda scores: scores / np.linalg.norm(scores, axis=0))
ascending = _changing(components=np.flipud, variances=np.flip, ratios=np.flip, scores=np.fliplr)
two_at_once = _changing(components=np.transpose, ratios=lambda ratios: 100 * ratios)
wrong_divisor = declare(divisor="n")(_changing())
just_wrong = _changing(variances=lambda variances: variances + 0.5)


def read_by_columns(X, n_components):
    return right(X.ravel().reshape(X.shape, order="F"), n_components)


def observations_in_columns(X, n_components):
    return right(X.T, n_components)


def single(X, n_components):
    return right(X.astype(np.float32), n_components)


def standardizing(X, n_components):
    return right(X / X.std(axis=0), n_components)
