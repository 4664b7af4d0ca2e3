"""The real embedding of a complex problem: index i becomes 2i (real part) and 2i + 1 (imaginary part)."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

import numpy as np

from pca_reference.matrices import read_covariance
from pca_reference.problems import CovarianceProblem, Data, Problem
from pca_reference.reading import Source
from pca_reference.tables import IntegerTable, Table
from pca_reference.wide import WideProblem


class ComplexSource:
    """A complex table as the caller gave it, split into its real and imaginary parts."""

    def __init__(self, name: str, given: Any) -> None:
        if isinstance(given, np.ndarray) and given.ndim == 2 and given.dtype != object:
            real = given.real
            imaginary = given.imag if given.dtype.kind == "c" else np.broadcast_to(0, given.shape)
        else:
            real, imaginary = _split_cells(name, given)
        self.name = name
        self.is_single_precision = getattr(real, "dtype", None) == np.float32
        self._parts = (
            Source(f"the real part of {name}", real),
            Source(f"the imaginary part of {name}", imaginary),
        )
        self.shape = self._parts[0].shape

    def read_table(self) -> Table:
        """Read the n × 2m table whose columns are alternately real and imaginary parts."""
        tables = [part.read() for part in self._parts]
        entries = _interleave_columns(*(table.get_integers(0, self.shape[0]) for table in tables))
        units = [unit for pair in zip(*(table.units for table in tables), strict=True) for unit in pair]
        return IntegerTable(entries, units)

    def read_fractions(self) -> Any:
        """Read the same table as an array of fractions."""
        table = self.read_table()
        return table.get_integers(0, self.shape[0]) * np.array(table.units)


def _split_cells(name: str, given: Any) -> tuple[Any, Any]:
    if hasattr(given, "iloc"):  # a common dtype for a frame's columns could round them
        given = given.astype(object)
    cells = np.asarray(given.tolist() if hasattr(given, "tolist") else given, dtype=object)
    if cells.shape[2:] == (2,):
        return cells[..., 0], cells[..., 1]
    if cells.ndim != 2:
        raise ValueError(
            f"{name} must be a dense table with rows of equal length, but its shape is {cells.shape}"
        )

    def split_cell(cell: Any) -> tuple[Any, Any]:
        if isinstance(cell, tuple | list) and len(cell) == 2:
            return cell[0], cell[1]
        return getattr(cell, "real", cell), getattr(cell, "imag", 0)

    real, imaginary = np.frompyfunc(split_cell, 1, 2)(cells)
    return real, imaginary


def _interleave_columns(even: Any, odd: Any) -> Any:
    return np.stack([even, odd], axis=-1).reshape(len(even), -1)


def _append_rotated_rows(rows: Any) -> Any:
    """Follow each interleaved row z by the row iz."""
    rotated = _interleave_columns(-rows[:, 1::2], rows[:, ::2])
    return np.stack([rows, rotated], axis=1).reshape(2 * len(rows), -1)


def embed_data(source: ComplexSource, center: bool, divisor: Fraction, standardize: bool) -> Problem:
    """Build the uncentred real problem of the rows z − μ and i(z − μ). Its covariance embeds Σ."""
    data = Data(source.read_table(), center, divisor)
    row_count, column_count = data.table.shape
    unit = data.table.common_unit[0] / data.count
    table = IntegerTable(_append_rotated_rows(data.get_deviations(0, row_count)), [unit] * column_count)
    problem: Problem
    if column_count > 2 * row_count:
        problem = WideProblem(Data(table, False, divisor), standardize)
    else:
        problem = CovarianceProblem.from_data(table, False, divisor, standardize)
    # The rows are centred already, so the mean affects only `mean`, `transform` and `reconstruct`.
    problem.means = [data.get_mean(column) for column in range(column_count)]
    problem.multiplicity = 2
    return problem


def embed_matrix(source: ComplexSource, standardize: bool) -> tuple[Problem, tuple[str, ...]]:
    """Build the real problem of a Hermitian matrix, with the notes on its repair."""
    # Rows 2i and 2i + 1 of the embedding are z and iz, where z is the conjugate of row i.
    conjugate = source.read_fractions() * np.tile([1, -1], source.shape[1])
    embedded = _append_rotated_rows(conjugate)
    if source.is_single_precision:  # the dtype sets the tolerance
        embedded = embedded.astype(np.float32)
    try:
        scatter, scale, notes = read_covariance(Source("its real embedding", embedded))
    except ValueError as error:
        raise ValueError(
            f"{source.name} is not Hermitian and positive semidefinite: {error}. "
            f"Index i of {source.name} is index 2i or 2i + 1 of the embedding"
        ) from None
    problem = CovarianceProblem(scatter, scale, standardize)
    problem.multiplicity = 2
    return problem, ("symmetrised: the mean of the matrix and its conjugate transpose was used",) * len(notes)
