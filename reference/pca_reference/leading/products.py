"""Matrix products with rigorous error bounds, at the speed of BLAS. See Lemma 4 in `docs/proofs.md`.

Vectors are rows throughout, so the product of two factors A and B is ABᵀ. A matrix is a NumPy array or a
SciPy sparse matrix. SciPy is never imported here.
"""

from __future__ import annotations

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from pca_reference.leading.enclosure import (
    UNIT_ROUNDOFF,
    Enclosure,
    Floats,
    add_exactly,
    round_up,
)

Matrix = Any

_HEAD_BITS = 26  # a head is at most 2^26.5 grid steps long, so its inner products are at most 2^53
_CACHE_ENTRIES = 2**15


def is_sparse(matrix: Any) -> bool:
    """Tell whether `matrix` is a SciPy sparse matrix or array."""
    return hasattr(matrix, "tocsr") and hasattr(matrix, "nnz")


def iterate_slices(length: int, step: int) -> list[slice]:
    """Cover `range(length)` with consecutive slices of at most `step` indices."""
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def slice_for_cache(row_count: int, column_count: int) -> list[slice]:
    """Slice the rows of a matrix so that elementwise temporaries stay in the CPU cache."""
    return iterate_slices(row_count, max(1, _CACHE_ENTRIES // column_count))


def _dot_rows(left: Matrix, right: Matrix) -> Any:
    if is_sparse(left):
        return left.multiply(right) @ np.ones(left.shape[1])
    return np.einsum("ij,ij->i", left, right)


def _bound_row_norms(matrix: Matrix) -> Any:
    return round_up(np.sqrt(_dot_rows(matrix, matrix)))


def _round_rows(matrix: Matrix, norms: Floats) -> Matrix:
    """Round each row to a grid `_HEAD_BITS` bits below its norm."""
    pivots = np.ldexp(1.5, np.frexp(norms)[1] + (52 - _HEAD_BITS))
    if is_sparse(matrix):
        head = matrix.tocsr(copy=True)
        entries, pivots = head.data, np.repeat(pivots, np.diff(head.indptr))
        entries += pivots
        entries -= pivots
        return head
    head = matrix + pivots[:, None]
    head -= pivots[:, None]
    return head


@dataclass(frozen=True, eq=False)
class Factor:
    """Rows cut into a short head, whose products are exact, and a tail. An unsliced factor is all tail."""

    head: Matrix | None
    tail: Matrix
    norms: Floats  # at least ‖head‖ + ‖tail‖ + errors, by row
    tail_norms: Floats
    errors: Floats  # at least the distance from head + tail to the exact row
    term_count: int  # the most non-zero entries in a row

    @classmethod
    def from_parts(
        cls, hi: Matrix, lo: Matrix | None, relative_error: float = 0.0, absolute_errors: Any = 0.0
    ) -> Factor:
        """Prepare rows within `relative_error·‖hi‖ + absolute_errors` of `hi + lo`. `lo` enables slices."""
        norms = _bound_row_norms(hi)
        errors = relative_error * norms + absolute_errors
        if lo is None:
            head, tail, tail_norms = None, hi, norms
        else:
            head = _round_rows(hi, norms)
            tail = hi - head
            tail += lo
            tail_norms = _bound_row_norms(tail)
            errors = errors + UNIT_ROUNDOFF * tail_norms
            norms = norms + 2 * tail_norms
        term_count = int(np.diff(hi.tocsr().indptr).max()) if is_sparse(hi) else hi.shape[1]
        return cls(head, tail, round_up(norms + errors), tail_norms, round_up(errors), term_count)

    @classmethod
    def from_enclosure(cls, rows: Enclosure, sliced: bool) -> Factor:
        """Prepare enclosed rows."""
        errors = _bound_row_norms(rows.radius)
        if sliced:
            return cls.from_parts(rows.hi, rows.lo, 0.0, errors)
        return cls.from_parts(rows.hi, None, UNIT_ROUNDOFF, errors)

    def bound_slack(self, term_count: int) -> Any:
        """Bound each row's part in the error of an inner product with a vector of norm 1."""
        return round_up((term_count + 3) * UNIT_ROUNDOFF * self.tail_norms + self.errors)


def multiply_unnormalized(left: Factor, right: Factor) -> tuple[Any, Floats]:
    """Return the exact product of the heads and the rounded remainder. Only `left` may be sparse."""
    if left.head is None or right.head is None:
        assert left.head is right.head, "both factors must be sliced, or neither"
        return 0.0, left.tail @ right.tail.T
    remainder = left.head @ right.tail.T
    remainder += left.tail @ (right.head + right.tail).T
    return left.head @ right.head.T, remainder


def multiply_factors(left: Factor, right: Factor) -> Enclosure:
    """Enclose `left @ right.T`. Only `left` may be sparse."""
    radius = np.outer(left.bound_slack(left.term_count), right.norms)
    radius += np.outer(left.norms, right.bound_slack(left.term_count))
    return Enclosure.from_sum(*multiply_unnormalized(left, right), round_up(radius))


def multiply_rows(left: Enclosure, right: Enclosure, sliced: bool = True) -> Enclosure:
    """Enclose `left @ right.T`."""
    return multiply_factors(Factor.from_enclosure(left, sliced), Factor.from_enclosure(right, sliced))


def sum_entries(factor: Factor) -> Enclosure:
    """Enclose the sum of each row."""
    ones = np.ones(factor.tail.shape[1])
    radius = round_up(factor.bound_slack(factor.term_count) * np.sqrt(len(ones)))
    return Enclosure.from_sum(0.0 if factor.head is None else factor.head @ ones, factor.tail @ ones, radius)


def sum_squares(factor: Factor) -> Enclosure:
    """Enclose the squared norm of each row."""
    head, tail = factor.head, factor.tail
    radius = round_up(2 * factor.bound_slack(factor.term_count) * factor.norms)
    if head is None:
        return Enclosure.from_sum(0.0, _dot_rows(tail, tail), radius)
    return Enclosure.from_sum(_dot_rows(head, head), _dot_rows(2 * head + tail, tail), radius)


def sum_vector(vector: Enclosure) -> Enclosure:
    """Enclose the sum of a vector's entries."""
    return sum_entries(Factor.from_enclosure(vector[None], sliced=True))[0]


class GramSum:
    """A sum of products FFᵀ of dense factors. Sums merge with `+`, in any order.

    It equals `hi + (lo + loᵀ)/2`. By Cauchy–Schwarz, the blocks' bounds merge as sums of squares.
    """

    def __init__(self, factor: Factor) -> None:
        head, tail = factor.head, factor.tail
        self._hi = None if head is None else head @ head.T
        self._lo = tail @ tail.T if head is None else (2 * head + tail) @ tail.T
        self._squares = np.square([factor.norms, factor.tail_norms, factor.bound_slack(factor.term_count)])
        self._block_count = 1

    def __iadd__(self, other: GramSum) -> GramSum:
        if self._hi is not None and other._hi is not None:
            for rows in slice_for_cache(*self._hi.shape):
                self._hi[rows], error = add_exactly(self._hi[rows], other._hi[rows])
                self._lo[rows] += error
        self._lo += other._lo
        self._squares += other._squares
        self._block_count += other._block_count
        return self

    def __add__(self, other: GramSum) -> GramSum:
        total = copy.deepcopy(self)
        total += other
        return total

    def __len__(self) -> int:
        return len(self._lo)

    def _enclose(self, index: Any, radius: Floats) -> Enclosure:
        remainder = (self._lo[index] + self._lo.T[index]) / 2
        return Enclosure.from_sum(0.0 if self._hi is None else self._hi[index], remainder, round_up(radius))

    def _bound_norms_and_slack(self) -> tuple[Floats, Floats]:
        norms, tail_norms, slack = round_up(np.sqrt(self._squares))
        # An entry of `lo` is a sum of 2c terms: c remainders, and c errors of at most 2⁻⁵³ of `hi` each.
        count = self._block_count
        merging = (2 * count + 1) * UNIT_ROUNDOFF * (tail_norms + count * UNIT_ROUNDOFF * norms)
        return norms, slack + merging

    def enclose_rows(self, rows: slice) -> Enclosure:
        """Enclose some rows of the sum."""
        norms, slack = self._bound_norms_and_slack()
        return self._enclose(rows, np.outer(norms[rows], slack) + np.outer(slack[rows], norms))

    def enclose_diagonal(self) -> Enclosure:
        """Enclose the diagonal of the sum."""
        norms, slack = self._bound_norms_and_slack()
        return self._enclose(np.diag_indices(len(self)), 2 * norms * slack)
