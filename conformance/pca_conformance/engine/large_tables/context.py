"""A candidate's outputs on a large table. Its scores stay in their file, and are read in blocks."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.clauses.normalized_outputs import NormalizedOutputs
from pca_conformance.engine.large_tables.expected_values import LeadingValues, RowView
from pca_conformance.numerics import double_double as dd
from pca_conformance.numerics.accuracy import compute_norms
from pca_reference.leading import Enclosure
from pca_reference.leading.enclosure import UNIT_ROUNDOFF
from pca_reference.leading.products import iterate_slices

SCORE_BLOCK_ROWS = 4096
_MAX_SLICED_AXIS_COUNT = 96  # with more, slices dominate the cost, and are used only if the budget needs them


class ScoreErrors(NamedTuple):
    """The differences ŷ − Za, summarised for each score."""

    root_mean_squares: np.ndarray
    bounds: np.ndarray  # on the errors of `root_mean_squares`
    maxima: np.ndarray  # the errors of these are at most √n times `bounds`


class StreamedOutputs(NormalizedOutputs):
    _reference: LeadingValues

    @cached_property
    def enclosed_products(self) -> Enclosure:
        return self._reference.proof.apply_covariance(self.components)

    @cached_property
    def covariance_products(self) -> dd.Pair:
        return dd.Pair(self.enclosed_products.hi, self.enclosed_products.lo)

    @cached_property
    def rayleigh_quotients(self) -> np.ndarray:
        return np.asarray((self.covariance_products.hi * self.components).sum(axis=1))

    @cached_property
    def _raw_score_means(self) -> Any:
        return self._outputs["scores"].mean(axis=0, dtype=np.float64)

    def read_scores(self, rows: Any) -> np.ndarray:
        """Return some rows of the scores, in normal form."""
        if not self.has("scores") or not self.component_count:
            return np.asarray(self.get_scores("scores")[rows])  # raises the output's error, if any
        block = self._outputs["scores"][rows]
        if self._capabilities.declaration.scores == "uncentred" and not self.has("components"):
            return np.asarray((block - self._raw_score_means) / self.score_unit)
        view = copy.copy(self)
        view._outputs = self._outputs | {"scores": block}
        return view.get_scores("scores")

    @cached_property
    def scores(self) -> Any:
        return RowView((self._reference.row_count, self.read_scores(slice(1)).shape[1]), self.read_scores)

    def iterate_score_blocks(self) -> Iterator[np.ndarray]:
        return map(self.read_scores, iterate_slices(self._reference.row_count, SCORE_BLOCK_ROWS))

    @cached_property
    def score_means(self) -> dd.Pair:
        total = dd.Pair(0.0, 0.0)
        for block in self.iterate_score_blocks():
            total = dd.subtract(total, dd.matmul(-np.ones(len(block)), block))
        return dd.divide(total, self._reference.row_count)

    @cached_property
    def score_covariance(self) -> dd.Pair:
        total = dd.Pair(0.0, 0.0)
        for block in self.iterate_score_blocks():
            centred = block - self.score_means.hi
            total = dd.subtract(total, dd.matmul(-centred.T, centred))
        return dd.divide(total, self._reference.row_count - 1)


class LargeContext(EvaluationContext):
    @property
    def reference(self) -> LeadingValues:
        reference = self.case.sample.reference
        assert isinstance(reference, LeadingValues)
        return reference

    @cached_property
    def outputs(self) -> StreamedOutputs:
        return StreamedOutputs(self.case, self.response, self.capabilities, self.budgets.variance)

    def compare_scores(self, axes: Enclosure) -> ScoreErrors:
        """Compare each score ŷ with Za, for the row a of `axes` that has the same index."""
        reference = self.reference
        unsliced_error = 2 * reference.column_count * UNIT_ROUNDOFF * math.sqrt(reference.total_variance)
        needs_slices = unsliced_error > self.budgets.scores(0.0)
        sliced = reference.table.sliced and (needs_slices or len(axes) <= _MAX_SLICED_AXIS_COUNT)
        squares, maxima = np.zeros((2, len(axes))), np.zeros(len(axes))
        projections = reference.table.centering.iterate_projections(reference.data, axes, sliced)
        for rows, exact, remainder, bounds in projections:
            errors = self.outputs.read_scores(rows)[:, : len(axes)]
            remainder -= errors - exact if sliced else errors
            squares += np.einsum("ij,ij->j", remainder, remainder), np.square(bounds)
            maxima = np.maximum(maxima, np.abs(remainder, out=remainder).max(axis=0))
        sizes, bounds = np.sqrt(squares / reference.row_count)
        return ScoreErrors(sizes, bounds, maxima)

    @cached_property
    def projection_errors(self) -> ScoreErrors:
        """The result of `compare_scores` for the candidate's own axes."""
        return self.compare_scores(
            Enclosure.from_floats(self.outputs.components[: self.outputs.scores.shape[1]])
        )

    def compute_score_products(self, count: int) -> np.ndarray:
        return self.implied_axes[0][:count]

    def _read_score_columns(self, columns: slice) -> Enclosure:
        blocks = [block[:, columns].copy() for block in self.outputs.iterate_score_blocks()]
        return Enclosure.from_floats(np.concatenate(blocks).T)

    @cached_property
    def implied_axes(self) -> tuple[np.ndarray, np.ndarray]:
        """Zᵀŷ/(n − 1), which is λα, and the root mean square of ZZᵀŷ/(n − 1) − λŷ, for each score ŷ."""
        table, count = self.reference.table, self.outputs.scores.shape[1]
        products, residuals = np.empty((count, table.column_count)), np.empty(count)
        for columns in table.slice_vectors(count):
            scores = self._read_score_columns(columns)
            combined = table.combine_rows(scores) / table.divisor
            differences = table.project_rows(combined) - scores * self.expected_variances[columns, None]
            products[columns] = combined.hi
            residuals[columns] = compute_norms(differences.hi) / math.sqrt(table.row_count)
        return products, residuals
