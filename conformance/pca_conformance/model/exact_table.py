"""Data whose PCA is known exactly, at any size.

X = U·diag(s)·Q + μ. U is r columns, other than the first, of a Hadamard matrix of order p > r. It repeats
down the rows, with an integer weight w for each block of p rows. Q is r exactly orthonormal rows. So the
axes are the rows of Q, and λₖ = sₖ²·Σw²/(n − 1), with the sum over all rows. The first n mod p rows equal μ.
"""

from __future__ import annotations

import decimal
import math
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import accumulate, groupby, pairwise
from typing import Any

import numpy as np

from pca_conformance.model.expected_values import Solution, select_score_rows
from pca_conformance.numerics import double_double as dd
from pca_conformance.numerics.hadamard import make_hadamard_matrix, make_orthonormal_rows

_WEIGHTS = (3, -5, 7, 1, -4, 6, -2)  # of successive blocks
_MAX_HELD_ENTRIES = 2**22
_MAX_PARTITION_ENTRIES = 15_000_000
_GROUP_RANK, _GROUP_WIDTH, _DENSE_COLUMN_STEP = 3, 128, 2000


@dataclass(frozen=True)
class ExactTable:
    """A recipe that is small enough to send to any process, which can then generate any rows."""

    shape: tuple[int, int]
    dtype: str
    scales: tuple[int, ...]  # s, positive and in descending order
    offset: int = 0  # the size of each μᵢ
    exponent: int = 0  # the whole table is multiplied by this power of two

    def __post_init__(self) -> None:
        if self.block_size > self.shape[0] or len(self.scales) > self.shape[1]:
            raise ValueError(f"a table of shape {self.shape} cannot have rank {len(self.scales)}")

    def __reduce__(self) -> tuple[Any, ...]:
        """Leave the cached arrays out of a pickle."""
        return type(self), (self.shape, self.dtype, self.scales, self.offset, self.exponent)

    @property
    def block_size(self) -> int:
        return 1 << len(self.scales).bit_length()

    @property
    def byte_count(self) -> int:
        return math.prod(self.shape) * np.dtype(self.dtype).itemsize

    @property
    def partition_size(self) -> int:
        """A number of rows for each partition, which gives at least three of them."""
        return min(_MAX_PARTITION_ENTRIES // self.shape[1], self.shape[0] // 3)

    @property
    def needs_cluster(self) -> bool:
        """Whether it is large enough to repay the start of worker processes."""
        return math.prod(self.shape) > _MAX_PARTITION_ENTRIES

    @property
    def total_weight(self) -> int:
        """Σw² over all rows."""
        cycle_count, rest = divmod(self.shape[0] // self.block_size, len(_WEIGHTS))
        return self.block_size * sum(weight**2 for weight in _WEIGHTS * cycle_count + _WEIGHTS[:rest])

    @property
    def _fill(self) -> float:
        """The share of U's entries that are not zero."""
        return 1.0

    @cached_property
    def held_indices(self) -> np.ndarray:
        """The rows of a few whole blocks, from the first to the last."""
        (row_count, column_count), size = self.shape, self.block_size
        block_count = min(16, max(2, _MAX_HELD_ENTRIES // (size * column_count)))
        blocks = np.unique(np.linspace(0, row_count // size - 1, block_count).astype(np.int64))
        return np.asarray((row_count % size + size * blocks[:, None] + np.arange(size)).ravel())

    @cached_property
    def axes(self) -> np.ndarray:
        return make_orthonormal_rows(len(self.scales), self.shape[1], np.random.RandomState(self.shape[1]))

    @cached_property
    def mean(self) -> np.ndarray:
        factors = np.random.RandomState(self.shape[1]).choice([-1.5, -1, 0.5, 1, 2], self.shape[1])
        return np.asarray(np.ldexp(self.offset * factors, self.exponent))

    @cached_property
    def _unweighted_scores(self) -> np.ndarray:
        order = self.block_size
        columns = 1 + np.random.RandomState(order).permutation(order - 1)[: len(self.scales)]
        return np.asarray(np.ldexp(make_hadamard_matrix(order)[:, columns] * self.scales, self.exponent))

    @cached_property
    def _unweighted_block(self) -> np.ndarray:
        block = self._unweighted_scores @ self.axes
        # Every entry of X, and every partial sum of that product, is a multiple of `resolution`.
        set_bits = int(np.bitwise_or.reduce(np.abs(self.axes * 2.0**52).astype(np.int64), axis=None))
        fraction_bits = max(1, 53 - (set_bits & -set_bits).bit_length())
        resolution = 2.0 ** (self.exponent - fraction_bits)
        largest = max(_WEIGHTS) * np.abs(block).max() + np.abs(self.mean).max()
        largest_sum = sum(self.scales) * 2.0**fraction_bits
        if largest * float(np.finfo(self.dtype).eps) >= 2 * resolution or largest_sum >= 2**53:
            raise ValueError(f"scale {self.scales[0]} with offset {self.offset} is not exact in {self.dtype}")
        return np.asarray(block, dtype=self.dtype)

    def _locate_rows(self, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's weight, and its index within its block."""
        blocks, positions = np.divmod(indices - self.shape[0] % self.block_size, self.block_size)
        return np.where(blocks < 0, 0, np.take(_WEIGHTS, blocks % len(_WEIGHTS))), positions

    def sum_squared_weights(self, indices: np.ndarray) -> int:
        return int(np.square(self._locate_rows(indices)[0]).sum(dtype=np.int64))

    def get_scores(self, indices: np.ndarray) -> np.ndarray:
        weights, positions = self._locate_rows(indices)
        return np.asarray(self._unweighted_scores[positions] * weights[:, None])

    def make_rows(self, indices: np.ndarray) -> np.ndarray:
        """Return the rows with these indices, as a dense array."""
        weights, positions = self._locate_rows(indices)
        rows = self._unweighted_block[positions]
        rows *= weights[:, None].astype(self.dtype)
        rows += self.mean.astype(self.dtype)
        return np.asarray(rows)

    def make_array(self) -> Any:
        return self.make_rows(np.arange(self.shape[0]))

    def make_solution(self) -> Solution:
        row_count, rank = self.shape[0], len(self.scales)
        squares = np.square(np.array(self.scales, dtype=float))
        with decimal.localcontext(decimal.Context(prec=40)):
            factor = Decimal(4) ** self.exponent * self.total_weight * Decimal(self._fill) / (row_count - 1)
            variances = [str(factor * scale**2) for scale in self.scales]
            column_variances = [
                str(factor * (Decimal(hi) + Decimal(lo)))
                for hi, lo in zip(*dd.matmul(squares, np.square(self.axes)), strict=True)
            ]
        variances += ["0"] * (min(self.shape) - rank)
        sizes = [len(list(group)) for _, group in groupby(variances)]
        score_rows = select_score_rows(row_count)
        return Solution(
            variances,
            column_variances,
            [str(Decimal(value)) for value in self.mean],
            [range(*bounds) for bounds in pairwise(accumulate(sizes, initial=0))],
            score_rows,
            lambda _: self.axes,
            rank,
            self.get_scores(np.array(score_rows)),
        )


class SparseExactTable(ExactTable):
    """U and Q are block diagonal: each four rows of a block hold three components, in 128 columns.

    The rank is 3 times a power of two. Only a few columns have a mean, and most columns are zero.
    """

    @property
    def _group_count(self) -> int:
        return len(self.scales) // _GROUP_RANK

    @property
    def _fill(self) -> float:
        return 1 / self._group_count

    @property
    def byte_count(self) -> int:
        entries_per_row = _GROUP_WIDTH + self.shape[1] // _DENSE_COLUMN_STEP
        return self.shape[0] * entries_per_row * (np.dtype(self.dtype).itemsize + 4)

    @cached_property
    def axes(self) -> np.ndarray:
        random, axes = np.random.RandomState(self.shape[1]), np.zeros((len(self.scales), self.shape[1]))
        columns = random.permutation(self.shape[1])[: self._group_count * _GROUP_WIDTH]
        for group, indices in enumerate(columns.reshape(self._group_count, _GROUP_WIDTH)):
            axes[group :: self._group_count, indices] = make_orthonormal_rows(
                _GROUP_RANK, _GROUP_WIDTH, random
            )
        return axes

    @cached_property
    def mean(self) -> np.ndarray:
        has_mean = np.arange(self.shape[1]) % _DENSE_COLUMN_STEP == 0
        return np.asarray(np.ldexp(float(self.offset), self.exponent) * has_mean)

    @cached_property
    def _unweighted_scores(self) -> np.ndarray:
        signs = np.kron(make_hadamard_matrix(_GROUP_RANK + 1)[:, 1:], np.eye(self._group_count))
        return np.asarray(np.ldexp(signs * self.scales, self.exponent))

    def make_array(self) -> Any:
        from scipy.sparse import csr_matrix

        weights, positions = self._locate_rows(np.arange(self.shape[0]))
        rows = csr_matrix(self._unweighted_block)[positions]
        rows.data *= np.repeat(weights, np.diff(rows.indptr))
        return rows + csr_matrix(self.mean.astype(self.dtype))[np.zeros(self.shape[0], dtype=int)]
