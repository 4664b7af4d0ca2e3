"""The symmetric matrix M whose eigenvalues are proved: Σ, R, or the Gram matrix of a wide table."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

import numpy as np

from pca_reference.leading.enclosure import UNIT_ROUNDOFF, Enclosure, Floats, bound_norm, round_up
from pca_reference.leading.products import (
    Factor,
    iterate_slices,
    multiply_factors,
    slice_for_cache,
    sum_entries,
    sum_vector,
)
from pca_reference.leading.table import CenteredTable, slice_into_blocks

_PANEL_ROWS = 512


class SymmetricOperator(Protocol):
    """Vectors are rows. All bounds are in the 2-norm."""

    order: int
    sliced: bool
    product_error: float  # the distance from M to the matrix whose products `enclose_products` encloses
    panel_error: float  # the distance from M to the symmetric matrix that the panels define

    def approximate_products(self, vectors: Floats) -> Floats:
        """Compute Mv for each row v, with no error bound."""

    def enclose_products(self, vectors: Enclosure) -> Enclosure:
        """Enclose Mv for each row v, apart from an error of norm `product_error·‖v‖`."""

    def compute_panel(self, columns: slice) -> Floats:
        """Return `M[columns.start:, columns]` as a new array. Only its lower triangle counts."""


class DenseOperator:
    """A stored matrix `hi + lo`. `enclose_rows` gives the exact one, a few rows at a time."""

    def __init__(self, order: int, enclose_rows: Callable[[slice], Enclosure], sliced: bool) -> None:
        self.order, self.sliced = order, sliced
        self.hi = np.empty((order, order))
        self.lo = np.empty((order, order)) if sliced else None
        radius_norms, lo_norms = [], []
        for rows in slice_for_cache(order, order):
            part = enclose_rows(rows)
            self.hi[rows] = part.hi
            if self.lo is not None:
                self.lo[rows] = part.lo
            radius_norms.append(bound_norm(part.radius))
            lo_norms.append(bound_norm(part.lo))
        float_error = round_up(bound_norm(radius_norms) + bound_norm(lo_norms))
        self.product_error = float(bound_norm(radius_norms) if sliced else float_error)
        self.panel_error = float(round_up(np.sqrt(2) * float_error))  # one triangle stands for both

    def approximate_products(self, vectors: Floats) -> Floats:
        return vectors @ self.hi

    def enclose_products(self, vectors: Enclosure) -> Enclosure:
        right = Factor.from_enclosure(vectors, self.sliced)
        parts = [
            multiply_factors(
                Factor.from_parts(self.hi[rows], None if self.lo is None else self.lo[rows]), right
            )
            for rows in iterate_slices(self.order, _PANEL_ROWS)
        ]
        return Enclosure.concatenate(parts).T

    def compute_panel(self, columns: slice) -> Floats:
        return self.hi[columns.start :, columns].copy()


def build_covariance_operator(table: CenteredTable) -> DenseOperator:
    """Build W(YᵀY − nmmᵀ)W/divisor for a tall dense table, and release the table's YᵀY."""
    gram, table.column_gram = table.column_gram, None
    assert gram is not None
    means, weights = table.centering.means, table.centering.weights
    sums = means * table.row_count
    reciprocal = Enclosure.from_floats(table.divisor).invert()

    def enclose_rows(rows: slice) -> Enclosure:
        scatter = gram.enclose_rows(rows) - sums[rows, None] * means
        return (
            scatter * reciprocal
            if weights is None
            else scatter * (weights[rows, None] * reciprocal) * weights
        )

    return DenseOperator(table.column_count, enclose_rows, table.sliced)


def build_gram_operator(table: CenteredTable) -> DenseOperator:
    """Build ZZᵀ/divisor for a wide dense table, by centring the rows and the columns of YW²Yᵀ."""
    gram, order = table.sum_row_gram(), table.row_count
    factors = (Factor.from_enclosure(gram.enclose_rows(rows), True) for rows in slice_for_cache(order, order))
    row_means = Enclosure.concatenate([sum_entries(factor) for factor in factors]) / order
    offsets = row_means - sum_vector(row_means) / (2 * order)
    reciprocal = Enclosure.from_floats(table.divisor).invert()

    def enclose_rows(rows: slice) -> Enclosure:
        return (gram.enclose_rows(rows) - offsets[rows, None] - offsets) * reciprocal

    return DenseOperator(order, enclose_rows, table.sliced)


class SparseOperator:
    """M = AAᵀ/divisor, where A is Zᵀ for a tall sparse table and Z for a wide one. M is never stored.

    For the solver and the panels, A is rounded to S − uvᵀ with S sparse.
    """

    product_error = 0.0
    _left: Floats
    _right: Floats

    def __init__(self, table: CenteredTable) -> None:
        import scipy.sparse

        self._table, self.sliced = table, table.sliced
        matrix, centering = table.sparse_matrix, table.centering
        assert matrix is not None
        weights = centering.apply_weights(Enclosure.from_floats(np.ones(table.column_count)))
        blocks = [centering.shift.shift_block(matrix[rows]).hi for rows in slice_into_blocks(matrix)]
        for block in blocks:
            block.data *= weights.hi[block.indices]
        weighted = scipy.sparse.vstack(blocks, format="csr")
        del blocks
        means, ones = centering.apply_weights(centering.means), np.ones(table.row_count)
        self._sparse = weighted if table.is_wide else weighted.T.tocsr()
        self._left, self._right = (ones, means.hi) if table.is_wide else (means.hi, ones)
        self.order = self._sparse.shape[0]
        self._cross = self._sparse @ self._right - self._left * (self._right @ self._right / 2)

        sparse_norm = round_up(np.linalg.norm(self._sparse.data))
        norm = sparse_norm + bound_norm(self._left) * bound_norm(self._right)
        entry_error = 3 * UNIT_ROUNDOFF + 2 * (weights.float_error / weights.lower).max()
        distance = entry_error * sparse_norm + bound_norm(means.float_error) * bound_norm(ones)
        rounding = np.sqrt(2) * (len(self._right) + 8) * UNIT_ROUNDOFF * norm**2
        self.panel_error = float(round_up((rounding + distance * (2 * norm + distance)) / table.divisor))

    def approximate_products(self, vectors: Floats) -> Floats:
        columns = np.ascontiguousarray(vectors.T)
        products: Floats = (self._sparse @ (self._sparse.T @ columns)).T
        products -= np.outer(vectors @ self._left, self._cross) + np.outer(vectors @ self._cross, self._left)
        return products / self._table.divisor

    def enclose_products(self, vectors: Enclosure) -> Enclosure:
        table = self._table
        return table.apply_gram(vectors) if table.is_wide else table.apply_covariance(vectors)

    def compute_panel(self, columns: slice) -> Floats:
        below = slice(columns.start, None)
        panel: Floats = (self._sparse[below] @ self._sparse[columns].T).toarray()
        panel -= np.outer(self._left[below], self._cross[columns])
        panel -= np.outer(self._cross[below], self._left[columns])
        panel /= self._table.divisor
        return panel
