"""Data with more columns than rows. M is ZZᵀ, which has the positive eigenvalues of ZᵀZ."""

from __future__ import annotations

from collections import Counter
from fractions import Fraction
from functools import cached_property

import numpy as np
from flint import fmpz

from pca_reference.balls import AnyVector
from pca_reference.costs import check_exact_cost, estimate_product_seconds
from pca_reference.exact import Integers, ceil_sqrt, multiply_matrices
from pca_reference.limbs import Floats
from pca_reference.long_columns import IntegerColumns, LongColumns, SlicedColumns, read_long_columns
from pca_reference.moments import MAX_SLICED_BITS
from pca_reference.problems import Data, FixedPoint, Pencil, Problem
from pca_reference.standardizing import DeviationBlock
from pca_reference.tables import IntegerTable, Table

FACTOR_GUARD_BITS = 8  # beyond those of the standardised factor's error


class WideFactor:
    """An integer matrix F within `error` of Z / √scale, in the 2-norm.

    F is HX, where X is the transpose of the table in `columns`. H is nI − 11ᵀ if X has yet to be centred, and
    otherwise I. It is applied on the short side, so the long side is only ever touched by BLAS.
    `gram` is within `gram_error` of FFᵀ. That must be 0 if `center` is true.
    """

    def __init__(
        self, columns: LongColumns, center: bool, scale: Fraction, error: int = 0, gram_error: int = 0
    ) -> None:
        self.scale = scale
        self.error = error
        self.gram_error = gram_error
        self._center = center
        self._columns = columns
        self.gram = self._center_rows(self._center_rows(columns.compute_gram(gram_error)).T)
        # The largest absolute row sum and the trace both bound the largest eigenvalue.
        bound = min(abs(self.gram).sum(axis=1).max(), self.gram.trace() + (len(self.gram) - 1) * gram_error)
        self.norm = ceil_sqrt(bound + gram_error)  # at least ‖F‖

    def _center_rows(self, values: Integers) -> Integers:
        return values * len(values) - values.sum(axis=0) if self._center else values

    def get_column(self, index: int) -> Integers:
        return self._center_rows(self._columns.get_row(index))

    def combine_rows(self, weights: Integers, shift: int) -> list[AnyVector]:
        """Enclose the rows of weights · F / 2^shift."""
        return self._columns.combine(self._center_rows(weights.T).T, shift)


class WideProblem(Problem):
    data: Data

    def __init__(self, data: Data, standardize: bool) -> None:
        self.order, self.column_count = data.table.shape
        self.data = data
        self.standardize = standardize
        self.scale = data.scatter_scale
        self._standardized_factors: dict[int, WideFactor] = {}

    @cached_property
    def diagonal(self) -> Integers:
        if not self._deviation_blocks:
            return (self.deviations * self.deviations).sum(axis=0) // self.data.count
        return np.concatenate([block.squares for block in self._deviation_blocks]) // self.data.count

    def get_scatter_row(self, column: int) -> Integers:
        return self.deviations[:, column].dot(self.deviations) // self.data.count

    @cached_property
    def _transpose(self) -> Table:
        return self.data.table.transpose()

    @cached_property
    def _columns(self) -> LongColumns:
        return read_long_columns(self._transpose)

    @cached_property
    def _deviation_blocks(self) -> list[DeviationBlock]:
        """The deviations of all variables, or an empty list if the data are not sliced."""
        blocks = self._columns.blocks if isinstance(self._columns, SlicedColumns) else []
        return [DeviationBlock(block, self.data.center) for block in blocks]

    @cached_property
    def _raw_factor(self) -> WideFactor:
        scale = (self._transpose.units[0] / self.data.count) ** 2 / self.data.divisor
        return WideFactor(self._columns, self.data.center, scale)

    def get_wide_factor(self, bits: int) -> WideFactor:
        if not self.standardize:
            return self._raw_factor
        if bits not in self._standardized_factors:
            self._standardized_factors = {bits: self._make_standardized_factor(bits)}
        return self._standardized_factors[bits]

    def _make_standardized_factor(self, bits: int) -> WideFactor:
        error = 2 * ceil_sqrt(self.order * self.column_count)  # each entry is off by less than 2
        bits += FACTOR_GUARD_BITS
        columns: LongColumns
        if self._deviation_blocks and bits <= MAX_SLICED_BITS:
            columns = SlicedColumns([block.standardize(bits) for block in self._deviation_blocks])
        else:
            columns = IntegerColumns(
                IntegerTable(self.get_factor(bits).entries.T, [Fraction(1)] * self.order)
            )
        return WideFactor(columns, False, Fraction(1, 1 << 2 * bits), error, error << bits)

    def get_matrix(self, bits: int) -> FixedPoint:
        factor = self.get_wide_factor(bits)
        error = (2 * factor.norm + factor.error) * factor.error + factor.gram_error
        return FixedPoint(factor.gram, factor.scale, error).truncate(bits)

    def estimate_matrix(self, bits: int) -> Floats:
        if not self.standardize or not self._deviation_blocks:
            return super().estimate_matrix(bits)
        parts = (block.estimate_standardized() for block in self._deviation_blocks)
        return np.asarray(sum(part.T @ part for part in parts))

    def get_pencil(self) -> Pencil:
        weights = np.full(self.order, self.data.count, dtype=object)
        if not self.standardize:
            return Pencil(
                self._raw_factor.gram, weights, [], self._raw_factor.gram.trace() // self.data.count
            )
        # By the Cauchy–Binet formula, a minor divides by at most `order` different columns' variances.
        counts = Counter(self.diagonal.tolist())
        denominators = [entry ** min(count, self.order) for entry, count in counts.items()]
        common = fmpz(1)
        for entry in counts:
            common = common.lcm(entry)
            seconds = estimate_product_seconds(self.order, self.column_count, common.bit_length())
            check_exact_cost("the exact Gram matrix of the standardised rows", seconds, self.order)
        gram = multiply_matrices(self.deviations * (int(common) // self.diagonal), self.deviations.T)
        return Pencil(gram, weights * int(common), denominators, self.column_count)

    def multiply_scatter(self, vector: Integers) -> Integers:
        return self.deviations.dot(vector).dot(self.deviations) // self.data.count

    @property
    def rank_matrix(self) -> Integers:
        return self._raw_factor.gram
