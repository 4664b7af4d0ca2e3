"""Searches for parameters that bring every residual within its tolerance."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

_DIFFERENCE_STEP = 1e-7
_MARGIN = 0.995  # the linear model aims inside the tolerance, so that its own error need not reach zero
_MAX_LINEARIZATIONS = 8
_MAX_LINEAR_STEPS = 60


def _measure_excess(residuals: np.ndarray) -> np.ndarray:
    return np.asarray(residuals - residuals.clip(-_MARGIN, _MARGIN))


def _solve_inequalities(jacobian: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """Minimise the squared excess of `residuals + jacobian @ step`, by Newton steps on the violated rows."""
    step = np.linalg.lstsq(jacobian, -residuals, rcond=1e-10)[0]
    for _ in range(_MAX_LINEAR_STEPS):
        current = residuals + jacobian @ step
        # If even the least squares exceed 1 on average, no step is feasible.
        if np.abs(current).max() < (1 + _MARGIN) / 2 or np.square(current).mean() > 1:
            break
        excess = _measure_excess(current)
        direction = np.linalg.lstsq(jacobian[excess != 0], -excess[excess != 0], rcond=1e-10)[0]
        lengths, change = 0.7 ** np.arange(30), jacobian @ direction
        losses = np.square(_measure_excess(current + np.outer(lengths, change))).sum(axis=1)
        if losses.min() > 0.999 * (excess @ excess):
            break
        step = step + lengths[np.argmin(losses)] * direction
    return np.asarray(step)


def find_feasible_point(compute_residuals: Callable[[np.ndarray], np.ndarray], count: int) -> np.ndarray:
    """Return `count` parameters, starting from 0, whose residuals lie in [−1, 1] or else exceed it least.

    The search is local, so the caller must check the residuals of the result.
    """
    point = np.zeros(count)
    residuals = compute_residuals(point)
    for _ in range(_MAX_LINEARIZATIONS if count and np.isfinite(residuals).all() else 0):
        if np.abs(residuals).max(initial=0) <= 1:
            break
        differences = [
            compute_residuals(point + step) - residuals for step in _DIFFERENCE_STEP * np.eye(count)
        ]
        jacobian = np.transpose(differences) / _DIFFERENCE_STEP
        if not np.isfinite(jacobian).all():
            break
        step = _solve_inequalities(jacobian, residuals)
        previous, residuals = residuals, compute_residuals(point + step)
        if not np.isfinite(residuals).all():
            break
        point = point + step
        if np.abs(residuals - previous).max() < 0.01 * np.abs(residuals).max():
            break
    return point
