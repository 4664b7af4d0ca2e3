"""An input, and the other inputs that can be made from it for candidates that take something else."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from pca_conformance.model.declaration import Declaration
from pca_conformance.model.exact_table import ExactTable
from pca_conformance.model.expected_values import DIGITS, ExpectedValues, Solution
from pca_conformance.model.refined_values import NotIsolatedError, RefinedValues
from pca_conformance.model.table_values import TableValues
from pca_vectors import Vector


class ConstantColumnError(ValueError):
    """The input has a constant column, and the candidate always standardises."""


@dataclass(frozen=True, eq=False)
class Sample:
    """The array and its expected values are computed on first use, for each derived sample too."""

    load: Callable[[], np.ndarray]
    shape: tuple[int, ...]
    dtype: str
    matrix: bool = False
    standardize: bool = False
    prestandardized: bool = False  # the suite has standardised it for the candidate
    has_constant_column: bool = False
    rank: int | None = None  # if known beforehand
    repeats: np.ndarray | None = None  # how many times each row counts
    vector: Vector | None = None  # holds the expected values of exactly these bits
    is_refined: bool = False  # its expected values may come from `RefinedValues`
    new_row_dtype: str = ""  # of the rows for `transform`, if it is not `dtype`
    new_row_count: int = 4
    given_new_rows: np.ndarray | None = None  # in place of those that it would make
    table: ExactTable | None = None  # if set, the candidate gets this, and `data` has only its held rows
    # A shortcut to the expected values. `dataclasses.replace` drops it, as they may then differ.
    _load_reference: Callable[[], ExpectedValues] | None = field(default=None, init=False, repr=False)

    @classmethod
    def from_array(
        cls,
        data: np.ndarray,
        *,
        matrix: bool = False,
        standardize: bool = False,
        repeats: np.ndarray | None = None,
    ) -> Sample:
        if data.ndim != 2 or not data.size:
            has_constant = False
        else:
            has_constant = bool((np.diag(data) == 0).any() if matrix else (data == data[0]).all(axis=0).any())
        return cls(
            lambda: data, data.shape, data.dtype.name, matrix, standardize, False, has_constant, None, repeats
        )

    @classmethod
    def from_vector(cls, vector: Vector) -> Sample:
        usable = vector.exact_in_binary and vector.digits >= DIGITS
        return cls(
            vector.array,
            tuple(vector.shape),
            "float64" if vector.dtype == "decimal" else vector.dtype,
            matrix=vector.kind == "matrix",
            standardize=vector.standardize,
            has_constant_column=any(value == "0" for value in vector.expected.column_variances),
            rank=vector.expected.rank,
            vector=vector if usable else None,
        )

    @classmethod
    def from_table(cls, table: ExactTable) -> Sample:
        sample = cls(table.make_array, table.shape, table.dtype, rank=len(table.scales), is_refined=True)
        return sample._set_reference(lambda: ExpectedValues(sample.data, False, False, table.make_solution()))

    @classmethod
    def from_large_table(cls, table: ExactTable) -> Sample:
        load = functools.partial(table.make_rows, table.held_indices)
        sample = cls(load, table.shape, table.dtype, rank=len(table.scales), table=table)
        return sample._set_reference(lambda: TableValues(table, sample.data))

    def _set_reference(self, load_reference: Callable[[], ExpectedValues]) -> Sample:
        object.__setattr__(self, "_load_reference", load_reference)
        return self

    def copy_with_same_values(self, **changes: Any) -> Sample:
        """Return a sample that shares the expected values of this one, which `changes` must not affect."""
        sample = dataclasses.replace(self, load=lambda: self.data.astype(sample.dtype, copy=False), **changes)
        return sample._set_reference(lambda: self.reference)

    def copy_with_data(self, data: np.ndarray) -> Sample:
        """Return a sample of other values, which is treated as this one is."""
        other = Sample.from_array(data, matrix=self.matrix)
        fields = {name: getattr(other, name) for name in ("load", "shape", "dtype", "has_constant_column")}
        return dataclasses.replace(self, rank=None, vector=None, **fields)

    @cached_property
    def widened(self) -> Sample:
        """The same values in float64."""
        return self.copy_with_same_values(dtype="float64")

    @cached_property
    def data(self) -> np.ndarray:
        return self.load()

    @cached_property
    def reference(self) -> ExpectedValues:
        if self._load_reference:
            return self._load_reference()
        data = self.data if self.repeats is None else np.repeat(self.data, self.repeats, axis=0)
        if self.is_refined:
            with contextlib.suppress(NotIsolatedError):
                return RefinedValues(data, self.matrix, self.standardize)
        if self.vector:
            solution = Solution.from_vector(self.vector)
        else:
            solution = Solution.from_data(data, self.matrix, self.standardize)
        return ExpectedValues(data, self.matrix, self.standardize, solution)

    @cached_property
    def new_rows(self) -> np.ndarray:
        """Rows for `transform`: the first of the data, and others whose mean is far from the data's."""
        if self.given_new_rows is not None:
            return self.given_new_rows
        reference, dtype = self.reference, np.dtype(self.new_row_dtype or self.dtype)
        factors = np.arange(1, self.new_row_count)[:, None]
        pattern = factors * np.arange(3, reference.column_count + 3) * 7 % 11 / 4 - 0.625
        rows = reference.raw_mean + pattern * reference.raw_deviations
        if dtype.kind == "f":
            rows = rows.clip(-np.finfo(dtype).max, np.finfo(dtype).max)
        else:
            rows = np.where(pattern > 0, self.data.max(axis=0), self.data.min(axis=0))
        return np.vstack([self.data[:1].astype(dtype), rows.astype(dtype)])

    @property
    def held_row_count(self) -> int:
        """The number of rows whose scores are judged."""
        return len(self.table.held_indices) if self.table else self.shape[0]

    @property
    def max_component_count(self) -> int:
        """The number of components that can be asked for."""
        return min(self.shape)

    @property
    def is_correlation(self) -> bool:
        return self.standardize or self.prestandardized

    @property
    def _float_type(self) -> str:
        return "float32" if self.dtype == "float32" else "float64"

    def derive(self, make_array: Callable[[], np.ndarray], **changes: Any) -> Sample:
        dtype = str(changes.pop("dtype", self._float_type))
        return dataclasses.replace(
            self,
            load=lambda: make_array().astype(dtype),
            dtype=dtype,
            vector=None,
            **changes,
        )

    @cached_property
    def standardized(self) -> Sample:
        """The same input, to be analysed through its correlations."""
        return self if self.standardize else dataclasses.replace(self, standardize=True, vector=None)

    @cached_property
    def centred(self) -> Sample:
        def make_array() -> np.ndarray:
            reference = self.reference
            return np.asarray(
                reference.centred.hi * (reference.raw_deviations if self.standardize else reference.unit)
            )

        return self.derive(make_array)

    @cached_property
    def as_scaled_data(self) -> Sample:
        return self.derive(
            lambda: self.standardized.reference.centred.hi, standardize=False, prestandardized=True
        )

    @cached_property
    def as_matrix(self) -> Sample:
        """The matrix that is analysed, rounded."""
        if self.matrix and not self.standardize:
            return self

        def make_array() -> np.ndarray:
            matrix = self.reference.covariance.hi * self.reference.unit * self.reference.unit
            return np.asarray(np.triu(matrix) + np.triu(matrix, 1).T)

        columns = self.shape[1]
        return self.derive(
            make_array,
            shape=(columns, columns),
            matrix=True,
            standardize=False,
            prestandardized=self.is_correlation,
        )

    @cached_property
    def as_data(self) -> Sample:
        """Rows whose covariance is this matrix, up to rounding, and whose mean is not zero."""
        columns = self.shape[1]
        rows = 2 * columns + 3

        def make_array() -> np.ndarray:
            spread = np.sqrt(np.diag(self.data).astype(float))
            safe = np.where(spread > 0, spread, 1)
            values, vectors = np.linalg.eigh(self.data / safe / safe[:, None])
            # Cosines of whole frequencies are orthogonal to each other and to the constant.
            angles = np.outer(np.arange(rows) + 0.5, np.arange(1, columns + 1)) * np.pi / rows
            white = np.cos(angles) * np.sqrt(2 * (rows - 1) / rows)
            return np.asarray((white * np.sqrt(values.clip(0)) @ vectors.T + 0.5) * spread)

        return self.derive(make_array, shape=(rows, columns), matrix=False)

    def convert_for(self, declaration: Declaration, options: frozenset[str]) -> Sample:
        """Return the form of this input that such a candidate takes."""
        if declaration.always_standardizes and self.has_constant_column:
            raise ConstantColumnError("the candidate standardises, and the input has a constant column")
        sample = self.standardized if declaration.always_standardizes else self
        if declaration.takes_matrix_only:
            if declaration.standardize or (sample.matrix and "standardize" in options):
                return sample if sample.matrix else self.as_matrix.standardized
            return sample.as_matrix
        if sample.matrix:
            sample = sample.as_data
        if sample.standardize and not (declaration.standardize or "standardize" in options):
            return sample.as_scaled_data
        return sample if declaration.input == "data" else sample.centred
