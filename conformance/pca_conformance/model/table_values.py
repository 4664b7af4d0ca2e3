"""The expected values of an exact table that is too large to hold."""

from __future__ import annotations

import dataclasses
from functools import cached_property

import numpy as np

from pca_conformance.model.errors import ErrorCode, ErrorInfo, NotEvaluableError
from pca_conformance.model.exact_table import ExactTable
from pca_conformance.model.expected_values import ExpectedValues, select_score_rows
from pca_conformance.numerics import double_double as dd

_MAX_COVARIANCE_ORDER = 2000


class TableValues(ExpectedValues):
    """`centred` holds only the rows `table.held_indices`.

    They are whole blocks, and every block has the table's mean and a multiple of its covariance. So with
    `divisor` in place of n − 1, each clause on the scores holds for these rows alone.
    """

    def __init__(self, table: ExactTable, held_rows: np.ndarray) -> None:
        score_rows = select_score_rows(len(held_rows))
        scores = table.get_scores(table.held_indices[score_rows])
        self._table = table
        super().__init__(
            held_rows,
            False,
            False,
            dataclasses.replace(table.make_solution(), score_rows=score_rows, scores=scores),
        )
        self.row_count = table.shape[0]

    @cached_property
    def divisor(self) -> float:
        table = self._table
        return (self.row_count - 1) * table.sum_squared_weights(table.held_indices) / table.total_weight

    @cached_property
    def covariance(self) -> dd.Pair:
        if self.column_count > _MAX_COVARIANCE_ORDER:
            raise NotEvaluableError(ErrorInfo(ErrorCode.UNSUPPORTED, "the covariance matrix is too large"))
        return self.apply_covariance(np.eye(self.column_count))

    def apply_covariance(self, axes: np.ndarray) -> dd.Pair:
        """Σ = QᵀΛQ."""
        true_axes = self._table.axes
        coordinates = dd.matmul(axes, true_axes.T)
        return dd.matmul(dd.multiply(coordinates, self.variances[: len(true_axes)]), true_axes)
