"""A short PCA in numpy that conforms. Copy it freely; each comment marks a common fault."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike


class PCA:
    """`n_components` is a count, or a share of the variance between 0 and 1."""

    def __init__(
        self, n_components: float, *, solver: str = "svd", standardize: bool = False, whiten: bool = False
    ) -> None:
        if solver not in ("svd", "eigen"):
            raise ValueError(f"solver must be 'svd' or 'eigen', not {solver!r}")
        self.n_components, self.solver = n_components, solver
        self.standardize, self.whiten = standardize, whiten

    def fit(self, X: ArrayLike) -> PCA:
        X = _validate_array(X)
        n, m = X.shape
        if n < 2 or m < 1:
            raise ValueError("PCA needs at least two rows and one column")
        # Centre before multiplying, and twice: the second pass removes the first mean's rounding error.
        mean = X.mean(axis=0)
        centred = X - mean
        drift = centred.mean(axis=0)
        centred -= drift
        self.mean_ = mean + drift
        self.scale_ = np.ones(m)
        if self.standardize:
            # Compare the data, not a computed deviation, which rounding keeps from being zero.
            if (X[0] == X).all(axis=0).any():
                raise ValueError("a constant column cannot be standardised")
            peaks = np.abs(centred).max(axis=0)
            self.scale_ = peaks * np.sqrt(((centred / peaks) ** 2).sum(axis=0) / (n - 1))
            centred /= self.scale_
        # Work near 1, so that squares neither overflow nor underflow.
        peak = np.abs(centred).max() or 1.0
        centred /= peak
        if self.solver == "svd":
            _, singular_values, axes = np.linalg.svd(centred, full_matrices=False)  # the rows of Vᵀ
            variances = singular_values**2 / (n - 1)
        else:
            values, vectors = np.linalg.eigh(centred.T @ centred / (n - 1))  # ascending, axes in columns
            variances, axes = np.maximum(values[::-1], 0)[:n], vectors.T[::-1][:n]
        ratios = variances / (variances.sum() or 1.0)  # of all the variance, not of the part that is kept
        k = self._count_components(ratios)
        with np.errstate(over="raise"):
            self.explained_variance_ = variances[:k] * peak * peak
        self.components_, self.explained_variance_ratio_ = axes[:k], ratios[:k]
        self._score_scale = np.sqrt(variances[:k]) * peak if self.whiten else np.ones(k)
        if not self._score_scale.all():
            raise ValueError("a component with no variance cannot be whitened")
        return self

    def _count_components(self, ratios: np.ndarray) -> int:
        if 0 < self.n_components < 1:
            return min(int(np.searchsorted(np.cumsum(ratios), self.n_components)) + 1, len(ratios))
        if self.n_components not in range(1, len(ratios) + 1):
            raise ValueError(f"n_components must be from 1 to {len(ratios)}, or a share below 1")
        return int(self.n_components)

    def transform(self, X: ArrayLike) -> np.ndarray:
        return np.asarray(
            (_validate_array(X) - self.mean_) / self.scale_ @ self.components_.T / self._score_scale
        )

    def inverse_transform(self, scores: ArrayLike) -> np.ndarray:
        return np.asarray(
            (_validate_array(scores) * self._score_scale) @ self.components_ * self.scale_ + self.mean_
        )


def _validate_array(X: ArrayLike) -> np.ndarray:
    X = np.asarray(X, dtype=np.float64)  # long float32 sums lose digits, and integer products overflow
    if X.ndim != 2 or not np.isfinite(X).all():
        raise ValueError("the input must be a table of finite numbers")
    return X
