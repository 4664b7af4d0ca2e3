"""A large input, which stays in its file, and the inputs that are derived from it block by block."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pca_conformance.engine.large_tables.expected_values import LeadingValues, read_dense_rows
from pca_conformance.model.sample import Sample
from pca_conformance.tables.mapped import SharedTable, iterate_row_blocks, map_blocks
from pca_reference.leading import (
    PartitionedSource,
    enclose_column_moments,
    prove_leading,
    prove_leading_from_covariance,
)
from pca_reference.leading.products import is_sparse


def convert_table(data: Any, dtype: Any, origins: Any = 0.0, divisors: Any = 1.0) -> Any:
    """Return (data − origins)/divisors as `dtype`, in a temporary file. Sparse data are only divided."""
    if is_sparse(data):
        values = data.data / np.broadcast_to(divisors, data.shape[1])[data.indices]
        return type(data)((values.astype(dtype), data.indices, data.indptr), data.shape)
    blocks = iterate_row_blocks(data)
    if np.any(origins) or np.any(divisors != 1):
        blocks = ((block.astype(np.float64) - origins) / divisors for block in blocks)
    return map_blocks(blocks, data.shape, dtype)


@dataclass(frozen=True, eq=False)
class LargeSample(Sample):
    """`data` is an array, which may be memory-mapped, or a CSR matrix."""

    component_count: int = 1  # to prove
    sliced: bool | None = None  # as for `prove_leading`
    source: PartitionedSource | None = None  # the same table, where the proof should read it

    @cached_property
    def reference(self) -> LeadingValues:
        k, standardize = self.component_count, self.standardize
        if self.matrix:
            proof = prove_leading_from_covariance(self.data, k, standardize=standardize)
        else:
            proof = prove_leading(self.source or self.data, k, standardize=standardize, sliced=self.sliced)
        return LeadingValues(self.data, self.matrix, standardize, proof)

    @cached_property
    def shared_table(self) -> SharedTable:
        return SharedTable(self.data)

    @cached_property
    def with_sliced_proof(self) -> LargeSample:
        """The same input, proved to about six more digits."""
        sample = dataclasses.replace(self, load=lambda: self.data, sliced=True)
        vars(sample)["new_rows"] = None if self.matrix else self.new_rows  # those that the candidate received
        return sample

    @cached_property
    def with_exact_proof(self) -> Sample:
        return Sample.from_array(np.asarray(self.data), standardize=self.standardize)

    @cached_property
    def new_rows(self) -> np.ndarray:
        """Rows for `transform`. Those of a sparse table are its own, so that they are sparse too."""
        if not is_sparse(self.data):
            return super().new_rows
        return read_dense_rows(
            self.data, np.linspace(0, self.shape[0] - 1, min(4, self.shape[0] - 1), dtype=int)
        )

    def derive(self, make_array: Callable[[], np.ndarray], **changes: Any) -> Sample:
        dtype = str(changes.pop("dtype", self._float_type))
        return dataclasses.replace(
            self, load=lambda: make_array().astype(dtype, copy=False), dtype=dtype, source=None, **changes
        )

    @cached_property
    def standardized(self) -> Sample:
        return (
            self if self.standardize else dataclasses.replace(self, load=lambda: self.data, standardize=True)
        )

    def _centre_table(self, divide: bool) -> Any:
        mean, deviations = enclose_column_moments(self.source or self.data, standardize=divide)
        return convert_table(self.data, self._float_type, mean.hi, deviations.hi if divide else 1.0)

    @cached_property
    def centred(self) -> Sample:
        return self.derive(lambda: self._centre_table(divide=False))

    @cached_property
    def as_scaled_data(self) -> Sample:
        return self.derive(lambda: self._centre_table(divide=True), standardize=False, prestandardized=True)
