"""Where the rows of a table come from."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol, TypeVar, runtime_checkable

import numpy as np

from pca_reference.leading.products import Matrix, is_sparse

Result = TypeVar("Result")


@runtime_checkable
class PartitionedSource(Protocol):
    """A table that is read in partitions of whole rows, such as row groups or chunks on a cluster.

    It is read several times, and must give the same values each time.
    """

    @property
    def shape(self) -> tuple[int, int]: ...

    @property
    def dtype(self) -> np.dtype[Any]: ...

    def reduce_partitions(
        self, function: Callable[[Matrix, int], Result], merge: Callable[[Result, Result], Result]
    ) -> Result:
        """Call `function(partition, first_row_index)` on each non-empty partition, and merge in any order."""

    def transpose_table(self) -> PartitionedSource:
        """Return the source of the transposed table. It is asked for only if the table is wide."""


class ArraySource:
    """An array, a memory map or a sparse matrix, as a single partition."""

    def __init__(self, matrix: Matrix) -> None:
        if is_sparse(matrix):
            matrix = matrix.tocsr()
            if not matrix.has_canonical_format:
                matrix = matrix.copy()
                matrix.sum_duplicates()
        else:
            matrix = np.asarray(matrix)
        if matrix.ndim != 2:
            raise ValueError(f"X must be a table, not an array of shape {matrix.shape}")
        self.matrix = matrix
        self.shape: tuple[int, int] = matrix.shape
        self.dtype: np.dtype[Any] = matrix.dtype

    def reduce_partitions(
        self, function: Callable[[Matrix, int], Result], merge: Callable[[Result, Result], Result]
    ) -> Result:
        return function(self.matrix, 0)

    def transpose_table(self) -> ArraySource:
        return ArraySource(self.matrix.T)


def get_sparse_matrix(source: PartitionedSource) -> Matrix | None:
    """Return the CSR matrix behind `source`, or None if it is dense."""
    return source.matrix if isinstance(source, ArraySource) and is_sparse(source.matrix) else None
