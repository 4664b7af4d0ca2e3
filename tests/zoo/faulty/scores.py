"""Transform, inverse and whitening."""

import numpy as np

from tests.zoo.registry import faulty
from tests.zoo.sound import Sound, Whitening


@faulty("centred-scores", "uncentred-scores")
class ProjectsUncentred(Sound):
    def project_rows(self, X):
        return X @ self.components_.T


@faulty("transform", "own-mean")
class CentresNewRowsOnThemselves(Sound):
    def project_rows(self, X):
        return (X - self.compute_mean(X)) @ self.components_.T


@faulty("golden-scores", "wrong-output")
class ProjectsOnRowsWhenSquare(Sound):
    def project_rows(self, X):
        axes = self.components_
        return (X - self.mean_) @ (axes if len(axes) == self.m else axes.T)


@faulty("fit-transform", "score-signs")
class FitTransformKeepsOldSigns(Sound):
    """After github.com/NVIDIA/cuml/issues/2368: only one route applies the sign rule."""

    def fit_transform(self, X):
        scores = self.fit(X).transform(X)
        return scores * np.where(self.components_.sum(axis=1) < 0, -1, 1)


@faulty("fit-transform", "wrong-output")
class FitTransformGivesU(Sound):
    def fit_transform(self, X):
        scores = self.fit(X).transform(X)
        return scores / np.linalg.norm(scores, axis=0)


@faulty("answers", "wrong-shape")
class SqueezesOneRow(Sound):
    def transform(self, X):
        scores = super().transform(X)
        return scores[0] if len(scores) == 1 else scores


@faulty("transform", "wrong-output")
class CentresOneRowOnItself(Sound):
    def project_rows(self, X):
        return super().project_rows(X) * (len(X) > 1)


@faulty("scores", "large-input-path")
class LeavesLastBlockOfScores(Sound):
    def project_rows(self, X):
        scores = super().project_rows(X)
        if len(X) > 1000:
            scores[len(X) // 512 * 512 :] = 0
        return scores


@faulty("inverse", "wrong-output")
class InverseForgetsMean(Sound):
    def inverse_transform(self, Y):
        return Y @ self.components_


@faulty("inverse", "wrong-output")
class InverseSubtractsMean(Sound):
    def inverse_transform(self, Y):
        return Y @ self.components_ - self.mean_


@faulty("inverse", "whitening-path")
class InverseIgnoresWhitening(Whitening):
    """github.com/valentingol/torch_pca/pull/18"""

    def inverse_transform(self, Y):
        return Y @ self.components_ + self.mean_


@faulty("whitening", "whitening-path")
class WhitensByVariance(Whitening):
    def get_score_scale(self):
        return super().get_score_scale() ** 2


@faulty("whitening", "whitening-path")
class WhitensToUnitNorm(Whitening):
    def get_score_scale(self):
        return super().get_score_scale() * (np.sqrt(self.n - 1) if self.whiten else 1)


@faulty("whitening", "absolute-threshold")
class WhitensWithEpsilon(Whitening):
    def get_score_scale(self):
        return np.sqrt(self.explained_variance_ + 1e-12) if self.whiten else 1


@faulty("whitening", "absolute-threshold")
class WhitensWithFloor(Whitening):
    def get_score_scale(self):
        return np.maximum(super().get_score_scale(), np.finfo(float).eps)


@faulty("whitening", "whitening-path")
class IgnoresWhiten(Whitening):
    def get_score_scale(self):
        return 1


@faulty("transform", "whitening-path")
class WhitensNewRowsByThemselves(Whitening):
    def transform(self, X):
        scores = self.project_rows(self.read_input(X))
        return (
            scores / scores.std(axis=0, ddof=1) if self.whiten and len(scores) > 1 else super().transform(X)
        )


@faulty("fit-transform", "whitening-path")
class FitTransformWhitensWithN(Whitening):
    def fit_transform(self, X):
        return self.fit(X).transform(X) * (np.sqrt(self.n / (self.n - 1)) if self.whiten else 1)


@faulty("fit-transform", "whitening-path")
class FitTransformForgetsToWhiten(Whitening):
    def fit_transform(self, X):
        return self.fit(X).project_rows(self.read_input(X))


@faulty("uncorrelated-scores", "unknown")
def scores_without_singular_values(X, k):
    scores = Sound(k).fit(X).transform(X)
    return {"scores": scores / np.linalg.norm(scores, axis=0)}


@faulty("score-eigenpairs", "unknown")
def scores_of_sorted_rows(X, k):
    X = Sound().read_input(X)
    return {"scores": Sound(k).fit(X).transform(X[np.argsort(X[:, 0])])}


@faulty("solvers-agree", "mixed-divisors")
class SolversDisagree(Sound):
    pca_conformance = {"solvers": {"method": ["eigen", "svd"]}}  # noqa: RUF012

    def __init__(self, n_components=None, method="eigen"):
        self.n_components, self.method = n_components, method

    def project_rows(self, X):
        return super().project_rows(X) / (np.sqrt(self.n - 1) if self.method == "svd" else 1)


@faulty("transform", "wrong-output")
class ClipsNewRows(Sound):
    """To the range that was fitted."""

    def centre_rows(self, X):
        self.range = X.min(axis=0), X.max(axis=0)
        return super().centre_rows(X)

    def project_rows(self, X):
        return super().project_rows(X.clip(*self.range))


@faulty("transform", "wrong-output")
def unseen_rows_uncentred(X, k):
    """Any row that was not fitted is projected uncentred."""
    model = Sound(k).fit(X)
    fitted = {row.tobytes() for row in X}

    def transform(rows):
        seen = np.array([row.tobytes() in fitted for row in rows])[:, None]
        return model.transform(rows) + ~seen * (model.components_ @ model.mean_)

    return {"transform": transform, "variances": model.explained_variance_}


@faulty("whitening", "whitening-path")
class WhitensOnlyWithSeveralComponents(Whitening):
    def get_score_scale(self):
        return super().get_score_scale() if len(self.components_) > 1 else 1


@faulty("whitening", "whitening-path")
class WhitensLargeInputWithN(Whitening):
    def get_score_scale(self):
        return super().get_score_scale() * (np.sqrt(1 - 1 / self.n) if self.whiten and self.n > 500 else 1)


@faulty("centred-scores", "null-variance")
def scores_from_the_gram_matrix(X, k):
    """The null eigenvector of XXᵀ is constant, and the root of its eigenvalue is near √ε."""
    centred = X - X.mean(axis=0, dtype=float)
    if len(X) >= X.shape[1]:
        return {"scores": centred @ np.linalg.svd(centred, full_matrices=False)[2][:k].T}
    values, vectors = np.linalg.eigh(centred @ centred.T)
    return {"scores": (vectors * np.sqrt(values.clip(0)))[:, ::-1][:, :k]}
