"""Proves that no eigenvalue was missed. See Theorem 6 in `docs/proofs.md`."""

from __future__ import annotations

import numpy as np

from pca_reference.leading.enclosure import UNIT_ROUNDOFF, Floats, bound_norm, round_up
from pca_reference.leading.operators import SymmetricOperator
from pca_reference.leading.products import iterate_slices
from pca_reference.progress import track_progress

_PANEL_WIDTH = 384


def estimate_resolution(operator: SymmetricOperator, values: Floats) -> Floats:
    """Estimate how far above each of the descending `values` a provable bound on it has to lie."""
    sizes = np.abs(values)
    traces = operator.order * np.maximum(sizes, -values[-1]) + np.cumsum(sizes)
    resolutions: Floats = operator.panel_error + 8 * (operator.order + len(values)) * UNIT_ROUNDOFF * traces
    return resolutions


def bound_remaining_eigenvalues(operator: SymmetricOperator, deflation: Floats, shift: float) -> float | None:
    """Prove an upper bound near `shift` on eigenvalue p + 1, where `deflation` is any F of p rows.

    The function factors τI − M + FᵀF ≈ LLᵀ, with τ = `shift`, and bounds the residual E of that equation.
    Then M ⪯ (τ + ‖E‖)I + FᵀF. Neither LAPACK nor F is trusted. Only L's lower triangle is stored.

    Returns
    -------
    float or None
        The bound, or None if the factorisation breaks down.
    """
    order = operator.order
    panels = iterate_slices(order, _PANEL_WIDTH)
    factor_rows = [np.empty((rows.stop - rows.start, rows.start)) for rows in panels]
    residual_norms, matrix_norms, factor_norms = [], [], []
    for index, columns in enumerate(track_progress(panels, "factorising")):
        width = columns.stop - columns.start
        panel = operator.compute_panel(columns)
        matrix_norms.append(bound_norm(panel))
        panel = deflation[:, columns.start :].T @ deflation[:, columns] - panel
        panel[np.diag_indices(width)] += shift
        offsets = [slice(rows.start - columns.start, rows.stop - columns.start) for rows in panels[index:]]
        for rows, stored in zip(offsets, factor_rows[index:], strict=True):
            panel[rows] -= stored[:, : columns.start] @ factor_rows[index].T
        try:
            diagonal = np.linalg.cholesky(panel[:width])
            factor = np.vstack([diagonal, np.linalg.solve(diagonal, panel[width:].T).T])
        except np.linalg.LinAlgError:
            return None
        panel -= factor @ diagonal.T
        panel[:width] = np.tril(panel[:width])
        residual_norms.append(bound_norm(panel))
        factor_norms.append(bound_norm(factor))
        for rows, stored in zip(offsets[1:], factor_rows[index + 1 :], strict=True):
            stored[:, columns] = factor[rows]
        factor_rows[index] = np.empty(0)

    # An entry of E is one sum of at most order + p + 2 terms.
    sizes = bound_norm(factor_norms) ** 2 + bound_norm(deflation) ** 2
    sizes += np.sqrt(2) * bound_norm(matrix_norms) + abs(shift)
    rounding = (order + len(deflation) + 4) * UNIT_ROUNDOFF * sizes
    error = round_up(np.sqrt(2) * bound_norm(residual_norms) + rounding + operator.panel_error)
    bound = float(np.nextafter(shift + error, np.inf))
    return bound if np.isfinite(bound) else None
