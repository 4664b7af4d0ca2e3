"""Proposes leading eigenpairs. Nothing here is trusted: a poor proposal only widens the proved bounds."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pca_reference.leading.enclosure import UNIT_ROUNDOFF, Enclosure, Floats
from pca_reference.leading.operators import SymmetricOperator
from pca_reference.leading.products import iterate_slices, multiply_rows

_MAX_RESTARTS = 200
_MAX_GRADIENT_STEPS = 16
_MIN_CORRECTED_GAP = 1000  # in residual norms; across a smaller gap a Newton step is unreliable


@dataclass(frozen=True, eq=False)
class Proposal:
    """Approximate eigenvalues in descending order, and their vectors as rows."""

    values: Floats
    vectors: Floats


def solve_completely(operator: SymmetricOperator) -> Proposal:
    """Find every eigenpair with LAPACK."""
    matrix = np.zeros((operator.order, operator.order))
    for columns in iterate_slices(operator.order, 512):
        matrix[columns.start :, columns] = operator.compute_panel(columns)
    values, vectors = np.linalg.eigh(matrix)
    return Proposal(values[::-1], np.ascontiguousarray(vectors.T[::-1]))


def _orthonormalize(block: Floats, basis: Floats, generator: np.random.Generator) -> Floats:
    # The noise supplies new directions when the Krylov space is exhausted.
    noise = 1e-20 * (np.abs(block).max() or 1.0)
    block = block + noise * generator.uniform(-1, 1, block.shape)
    for _ in range(4):
        lengths = np.linalg.norm(block, axis=1)
        block = block - (block @ basis.T) @ basis
        orthonormal, triangle = np.linalg.qr(block.T)
        block = orthonormal.T
        if np.linalg.svd(triangle, compute_uv=False)[-1] > 0.5 * lengths.max():
            break
    return block


def solve_by_lanczos(operator: SymmetricOperator, count: int, block_size: int) -> Proposal:
    """Find the `count` largest pairs by block Lanczos with thick restarts.

    It finds at most `block_size` copies of a repeated eigenvalue reliably.
    """
    generator = np.random.default_rng(0)
    kept_count = count + max(count // 2, 2 * block_size)
    capacity = min(2 * kept_count + 8 * block_size, operator.order - block_size)
    basis, images = np.empty((2, capacity, operator.order))
    block = _orthonormalize(generator.uniform(-1, 1, (block_size, operator.order)), basis[:0], generator)
    tolerance = 2e-15 if operator.sliced else 1e-11
    size, best_residual = 0, np.inf
    for _ in range(_MAX_RESTARTS):
        while size + block_size <= capacity:
            added = slice(size, size + block_size)
            basis[added], images[added] = block, operator.approximate_products(block)
            size += block_size
            block = _orthonormalize(images[added], basis[:size], generator)
        values, rotation = np.linalg.eigh(basis[:size] @ images[:size].T)
        values, rotation = values[::-1][:count], np.ascontiguousarray(rotation.T[::-1][:kept_count])
        basis[:kept_count], images[:kept_count] = rotation @ basis[:size], rotation @ images[:size]
        size = kept_count
        residual = np.linalg.norm(images[:count] - values[:, None] * basis[:count], axis=1).max()
        scale = np.abs(values).max()
        has_stagnated = best_residual / 2 < residual < 1e-13 * scale
        if residual <= tolerance * scale or has_stagnated:
            break
        best_residual = min(best_residual, residual)
    return Proposal(values, basis[:count].copy())


def _solve_outside(operator: SymmetricOperator, basis: Floats, values: Floats, residuals: Floats) -> Floats:
    """Solve (θ − M)d = r in the orthogonal complement of `basis`, by conjugate gradients."""
    residuals = residuals - (residuals @ basis.T) @ basis
    solutions, directions = np.zeros_like(residuals), residuals
    squares = np.square(residuals).sum(axis=1)
    target = 1e-6 * squares.max()
    for _ in range(_MAX_GRADIENT_STEPS):
        if squares.max() <= target:
            break
        images = values[:, None] * directions - operator.approximate_products(directions)
        images -= (images @ basis.T) @ basis
        curvatures = (directions * images).sum(axis=1)
        is_definite = curvatures > 1e-9 * abs(values[0]) * np.square(directions).sum(axis=1)
        steps = np.where(is_definite, squares / curvatures, 0.0)[:, None]
        solutions += steps * directions
        residuals = residuals - steps * images
        previous, squares = squares, np.square(residuals).sum(axis=1)
        directions = residuals + np.where(is_definite, squares / previous, 0.0)[:, None] * directions
    return solutions


def refine_pairs(operator: SymmetricOperator, proposal: Proposal, count: int) -> tuple[Enclosure, Enclosure]:
    """Return the first `count` values and vectors, after a Newton step if products are sliced."""
    values = Enclosure.from_floats(proposal.values[:count])
    vectors = Enclosure.from_floats(proposal.vectors[:count])
    if not operator.sliced:
        return values, vectors
    residuals = (operator.enclose_products(vectors) - vectors * values[:, None]).hi
    overlaps = residuals @ proposal.vectors.T
    differences = values.hi[:, None] - proposal.values
    noise = max(np.linalg.norm(residuals, axis=1).max(), UNIT_ROUNDOFF * np.abs(proposal.values).max())
    is_close = np.abs(differences) <= _MIN_CORRECTED_GAP * noise
    coefficients = overlaps / np.where(is_close, np.inf, differences)
    defects = (multiply_rows(vectors, vectors) - np.eye(count)).hi
    coefficients[:, :count] -= np.where(is_close[:, :count], defects / 2, 0.0)
    corrections = coefficients @ proposal.vectors
    if len(proposal.values) < operator.order:
        corrections += _solve_outside(operator, proposal.vectors, values.hi, residuals)
    values = Enclosure.from_sum(values.hi, np.diagonal(overlaps))
    ranking = np.lexsort((-values.lo, -values.hi))
    return values[ranking], Enclosure.from_sum(vectors.hi, corrections)[ranking]
