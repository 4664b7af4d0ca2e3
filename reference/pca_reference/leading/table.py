"""Passes over a table in blocks, and its centred and standardised form Z, which is never stored."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from pca_reference.leading.enclosure import UNIT_ROUNDOFF, Enclosure, Floats, bound_norm, round_up
from pca_reference.leading.products import (
    Factor,
    GramSum,
    Matrix,
    is_sparse,
    iterate_slices,
    multiply_factors,
    multiply_rows,
    multiply_unnormalized,
    sum_entries,
    sum_squares,
)
from pca_reference.leading.shifting import ColumnRanges, ColumnShift
from pca_reference.leading.sources import PartitionedSource, get_sparse_matrix
from pca_reference.progress import track_progress

# A function of a block, its rows and its columns. Values that it returns under one key are added.
BlockFunction = Callable[[Matrix, slice, slice], dict[Any, Any]]

_BLOCK_LENGTHS = 1024, 8192  # longer blocks are faster and have wider error bounds
_BLOCK_ENTRIES = 2**18
_SPARSE_BLOCK_ENTRIES = 2**20
_BATCH_ENTRIES = 2**21
_MAX_EXPONENT_SPREAD = 128  # the variance of a narrower column is too near `TINY` in the common unit


def slice_into_blocks(partition: Matrix) -> list[slice]:
    """Slice the rows of a partition into blocks of bounded memory."""
    row_count, column_count = partition.shape
    if not is_sparse(partition):
        return iterate_slices(row_count, int(np.clip(_BLOCK_ENTRIES // column_count, *_BLOCK_LENGTHS)))
    work = partition.indptr + 32 * np.arange(row_count + 1)  # a row also costs a row of each product
    starts = np.unique(np.searchsorted(work, np.arange(0, work[-1], _SPARSE_BLOCK_ENTRIES), "right") - 1)
    return [slice(*ends) for ends in itertools.pairwise([*starts.tolist(), row_count])]


def _reduce_partition(function: BlockFunction, transposed: bool, partition: Matrix, start: int) -> Any:
    totals: dict[Any, Any] = {}
    for local in track_progress(slice_into_blocks(partition), "reading the table"):
        block, along = partition[local], slice(start + local.start, start + local.stop)
        across = slice(0, partition.shape[1])
        with np.errstate(all="ignore"):
            values = function(block.T, across, along) if transposed else function(block, along, across)
            while values:
                key, value = values.popitem()
                if key in totals:
                    totals[key] += value
                else:
                    totals[key] = value
                del value  # it may be a matrix of order min(n, m)
    return totals


def _merge_totals(left: dict[Any, Any], right: dict[Any, Any]) -> dict[Any, Any]:
    with np.errstate(all="ignore"):
        return left | {key: left[key] + value if key in left else value for key, value in right.items()}


def _iterate_parts(totals: dict[Any, Any], name: str) -> Iterator[Any]:
    return (totals[key] for key in sorted(key for key in totals if key[0] == name))


def _join_parts(totals: dict[Any, Any], name: str) -> Enclosure:
    return Enclosure.concatenate(list(_iterate_parts(totals, name)))


def _find_ranges(block: Matrix, rows: slice, columns: slice) -> dict[Any, Any]:
    return {("ranges", columns.start): ColumnRanges.from_block(block, rows.start, columns.start)}


def _sum_moments(shift: ColumnShift, with_gram: bool, block: Matrix, _: slice, columns: slice) -> Any:
    factor = shift.shift_block(block, columns).factor_columns()
    second_moments = GramSum(factor) if with_gram else sum_squares(factor)
    return {("first", columns.start): sum_entries(factor), ("second", columns.start): second_moments}


def _sum_row_gram(
    shift: ColumnShift, weights: Enclosure | None, block: Matrix, _: slice, columns: slice
) -> Any:
    shifted = shift.shift_block(block, columns)
    if weights is not None:
        shifted = shifted.multiply_columns(weights[columns])
    return {"gram": GramSum(shifted.factor_rows())}


def _project_block(shift: ColumnShift, axes: Enclosure, block: Matrix, rows: slice, columns: slice) -> Any:
    left = shift.shift_block(block, columns).factor_rows()
    right = Factor.from_enclosure(axes[:, columns], shift.sliced)
    return {("product", rows.start): multiply_factors(left, right)}


def _combine_block(shift: ColumnShift, vectors: Enclosure, block: Matrix, rows: slice, columns: slice) -> Any:
    left = shift.shift_block(block, columns).factor_columns()
    right = Factor.from_enclosure(vectors[:, rows], shift.sliced)
    return {("product", columns.start): multiply_factors(left, right)}


def _undo_shift(shift: ColumnShift, means: Enclosure, variances: Enclosure) -> tuple[Enclosure, Enclosure]:
    """Enclose the means and deviations in the input's units, where the floor `TINY` of `+` is too coarse."""
    remainder = means.scale(shift.exponents)
    radius = np.where(shift.is_constant & (means.hi == 0), 0.0, remainder.float_error)
    deviations = variances.sqrt().scale(shift.exponents).set_to_zero(shift.is_constant)
    return Enclosure.from_sum(shift.origins, remainder.hi, radius), deviations


@dataclass(frozen=True, eq=False)
class Centering:
    """Z = (Y − 1mᵀ)W for the shifted table Y, its column means m and a diagonal W."""

    shift: ColumnShift
    means: Enclosure
    weights: Enclosure | None  # 1/σ of Y's columns if standardised; None stands for W = I

    def apply_weights(self, vectors: Enclosure) -> Enclosure:
        """Enclose Wv for each row v of `vectors`."""
        return vectors if self.weights is None else vectors * self.weights

    def center_rows(self, rows: Matrix) -> Enclosure:
        """Enclose a few dense rows, which need not be the table's, in the form of Z."""
        return self.apply_weights(self.shift.shift_new_rows(rows) - self.means)

    def iterate_projections(
        self, matrix: Matrix, axes: Enclosure, sliced: bool
    ) -> Iterator[tuple[slice, Any, Floats, Floats]]:
        """Yield Za for blocks of the rows of `matrix` and each row a of `axes`, in bounded memory.

        Each item holds the rows, two terms whose sum is the product, and a bound on the 2-norm of each
        column's error. The bound allows for two more roundings of the second term.
        """
        shift, axes = replace(self.shift, sliced=sliced), self.apply_weights(axes)
        right, offsets = Factor.from_enclosure(axes, sliced), multiply_rows(axes, self.means[None])[:, 0]
        offset_errors = offsets.float_error + 3 * UNIT_ROUNDOFF * offsets.magnitude
        step = max(len(axes), _BLOCK_ENTRIES // matrix.shape[1])
        for rows in slice_into_blocks(matrix) if is_sparse(matrix) else iterate_slices(len(matrix), step):
            left = shift.shift_block(matrix[rows]).factor_rows()
            exact, remainder = multiply_unnormalized(left, right)
            remainder -= offsets.hi
            errors = bound_norm(left.bound_slack(left.term_count + 3)) * right.norms
            errors += bound_norm(left.norms) * right.bound_slack(left.term_count + 3)
            yield rows, exact, remainder, round_up(errors + offset_errors * np.sqrt(len(remainder)))


class CenteredTable:
    """The column moments of a source, from two or three passes, and products with Z, at one pass each."""

    def __init__(
        self,
        source: PartitionedSource,
        divisor: float,
        standardize: bool,
        sliced: bool,
        with_gram: bool = True,
    ) -> None:
        self.row_count, self.column_count = source.shape
        self.divisor, self.sliced = divisor, sliced
        self.sparse_matrix = get_sparse_matrix(source)
        self.is_wide = self.column_count > self.row_count
        self._transposed = self.is_wide and self.sparse_matrix is None
        self._source = source.transpose_table() if self._transposed else source

        ranges = ColumnRanges.concatenate(list(_iterate_parts(self.reduce_blocks(_find_ranges), "ranges")))
        shift = ColumnShift.from_ranges(ranges, self.row_count, standardize, sliced)
        if standardize and shift.is_constant.any():
            column = shift.is_constant.argmax()
            raise ValueError(f"X, column {column} is constant, so it cannot be standardised")

        with_gram = with_gram and not self.is_wide and self.sparse_matrix is None
        moments = self.reduce_blocks(partial(_sum_moments, shift, with_gram))
        self.column_gram: GramSum | None = moments["second", 0] if with_gram else None
        means, self.shifted_variances = self._center_moments(moments, with_gram)
        self.centering = Centering(
            shift, means, self.shifted_variances.sqrt().invert() if standardize else None
        )

        own_shift = ColumnShift.from_ranges(ranges, self.row_count, True, sliced)
        if (shift.exponents - own_shift.exponents)[~shift.is_constant].max(initial=0) > _MAX_EXPONENT_SPREAD:
            moments = self.reduce_blocks(partial(_sum_moments, own_shift, False))
            self.mean, self.deviations = _undo_shift(own_shift, *self._center_moments(moments, False))
        else:
            self.mean, self.deviations = _undo_shift(shift, means, self.shifted_variances)

    def _center_moments(self, moments: dict[Any, Any], with_gram: bool) -> tuple[Enclosure, Enclosure]:
        """Enclose the means and the variances of the shifted columns."""
        squares = moments["second", 0].enclose_diagonal() if with_gram else _join_parts(moments, "second")
        sums = _join_parts(moments, "first")
        means = sums / self.row_count
        return means, (squares - sums * means) / self.divisor

    def reduce_blocks(self, function: BlockFunction) -> dict[Any, Any]:
        """Apply `function` to every block, where the partitions are, and add the results by key."""
        reduce_partition = partial(_reduce_partition, function, self._transposed)
        totals: dict[Any, Any] = self._source.reduce_partitions(reduce_partition, _merge_totals)
        return totals

    def sum_row_gram(self) -> GramSum:
        """Sum YW²Yᵀ over a wide dense table."""
        function = partial(_sum_row_gram, self.centering.shift, self.centering.weights)
        gram: GramSum = self.reduce_blocks(function)["gram"]
        return gram

    def project_rows(self, axes: Enclosure) -> Enclosure:
        """Enclose Za for each row a of `axes`."""
        axes = self.centering.apply_weights(axes)
        totals = self.reduce_blocks(partial(_project_block, self.centering.shift, axes))
        return _join_parts(totals, "product").T - multiply_rows(axes, self.centering.means[None])

    def combine_rows(self, vectors: Enclosure) -> Enclosure:
        """Enclose Zᵀv for each row v of `vectors`."""
        totals = self.reduce_blocks(partial(_combine_block, self.centering.shift, vectors))
        sums = sum_entries(Factor.from_enclosure(vectors, sliced=True))
        centered = _join_parts(totals, "product").T - sums[:, None] * self.centering.means
        return self.centering.apply_weights(centered)

    def apply_covariance(self, axes: Enclosure) -> Enclosure:
        """Enclose ZᵀZa/divisor for each row a of `axes`."""
        parts = [self.combine_rows(self.project_rows(axes[rows])) for rows in self.slice_vectors(len(axes))]
        return Enclosure.concatenate(parts) / self.divisor

    def apply_gram(self, vectors: Enclosure) -> Enclosure:
        """Enclose ZZᵀv/divisor for each row v of `vectors`."""
        batches = self.slice_vectors(len(vectors))
        parts = [self.project_rows(self.combine_rows(vectors[rows])) for rows in batches]
        return Enclosure.concatenate(parts) / self.divisor

    def slice_vectors(self, count: int) -> list[slice]:
        """Slice `count` vectors into batches whose products with Z take bounded memory."""
        return iterate_slices(count, max(1, _BATCH_ENTRIES // max(self.row_count, self.column_count)))
