"""Turn lists, arrays and data frames into exact tables, naming the location of any invalid entry."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pca_reference.cells import MAX_MAGNITUDE, OUT_OF_RANGE, to_exact_ratio
from pca_reference.exact import to_integer_array
from pca_reference.limits import MAX_DENOMINATOR_DIGITS, MAX_EXPONENT, check_shape
from pca_reference.progress import track_progress
from pca_reference.tables import FloatTable, IntegerTable, Table


@dataclass(frozen=True)
class ScaledIntegers:
    """The table mantissas · 10^exponents: the fast way to pass exact decimals.

    Parameters
    ----------
    mantissas : array_like, shape (n, m)
        Machine or Python integers.
    exponents : array_like, shape (m,) or (n, m)
        One integer for each column, or one for each cell.
    """

    mantissas: Any
    exponents: Any


class Source:
    """A table as the caller passed it. Its shape is known, and can be refused, before its cells are read."""

    def __init__(self, name: str, values: Any) -> None:
        self.name = name
        self.names: tuple[Any, ...] | None = None
        self._exponents = None
        if isinstance(values, ScaledIntegers):
            self._exponents = np.asarray(values.exponents)
            values = values.mantissas
        if hasattr(values, "columns"):
            if not hasattr(values, "to_numpy"):  # numpy would round long integers that stand beside floats
                raise ValueError(f"{name} is a {type(values).__name__}; pass a pandas or Polars frame")
            self.names = tuple(values.columns)
            values = _get_frame_cells(values)
        if hasattr(values, "toarray"):
            raise ValueError(f"{name} is sparse; pass {name}.toarray()")
        self._cells = self._read_array(values) if hasattr(values, "__array__") else self._read_rows(values)
        self.shape = len(self._cells), len(self._cells[0])

    def describe_column(self, index: int) -> str:
        return f"column {index}" if self.names is None else f"column {index} ({self.names[index]!r})"

    def describe_cell(self, row: int, column: int) -> str:
        return f"{self.name}, row {row}, {self.describe_column(column)}"

    def _read_array(self, values: Any) -> Any:
        array = np.asarray(values)
        if array.ndim == 1 and array.dtype == object:
            return self._read_rows(array)
        if array.ndim != 2:
            raise ValueError(f"{self.name} must have rows and columns, but its shape is {array.shape}")
        check_shape(self.name, *array.shape)
        if hasattr(values, "_mask") and isinstance(values, np.ma.MaskedArray) and values.mask.any():
            raise ValueError(f"{self.describe_cell(*np.argwhere(values.mask)[0])} is masked")
        if array.dtype.kind == "c":
            row, column = divmod(int((array.imag != 0).argmax()), array.shape[1])
            raise ValueError(f"{self.describe_cell(row, column)} is {array[row, column]}, not a real number")
        if array.dtype.kind in "mMV":
            raise ValueError(f"{self.name} holds {array.dtype}, not numbers")
        return array

    def _read_rows(self, values: Any) -> list[Any]:
        if hasattr(values, "tolist"):
            values = values.tolist()
        if not _is_ordered(values):
            raise ValueError(f"{self.name} must be a table of rows, not {type(values).__name__}")
        rows = list(values)
        for index, row in enumerate(rows):
            if not _is_ordered(row):
                raise ValueError(f"{self.name}, row {index} must be a list, not {type(row).__name__}")
            rows[index] = row = list(row)
            if len(row) != len(rows[0]):
                raise ValueError(f"{self.name}, row {index} has {len(row)} entries; row 0 has {len(rows[0])}")
        check_shape(self.name, len(rows), len(rows[0]) if rows else 0)
        return rows

    def read(self) -> Table:
        cells = self._cells
        if self._exponents is not None:
            return self._read_scaled(self._exponents)
        if not isinstance(cells, np.ndarray) or cells.dtype == object:
            if set(map(type, chain.from_iterable(cells))) <= {float, np.float64}:
                cells = np.array(cells, dtype=np.float64)
            else:
                return self._read_cells()
        if cells.dtype.kind in "iub":
            numbers = cells.astype(np.int8) if cells.dtype.kind == "b" else cells
            return IntegerTable(numbers, [Fraction(1)] * self.shape[1])
        if cells.dtype.kind != "f" or cells.itemsize > 8:
            return self._read_cells()
        table = FloatTable(cells)
        if not table.finite:
            row, column = divmod(int(np.isfinite(cells).argmin()), self.shape[1])
            raise ValueError(
                f"{self.describe_cell(row, column)} is {cells[row, column]}, not a finite real number"
            )
        return table

    def _read_cells(self) -> Table:
        ratios = []
        try:
            for row in track_progress(self._cells, "reading"):
                for cell in row:
                    ratios.append(to_exact_ratio(cell))
        except ValueError as error:
            raise ValueError(f"{self.describe_cell(*divmod(len(ratios), self.shape[1]))} {error}") from None
        array, units = np.empty(self.shape, dtype=object), []
        self._check_denominators({denominator for _, denominator in ratios})
        for index in range(self.shape[1]):
            column = ratios[index :: self.shape[1]]
            common = math.lcm(*{denominator for _, denominator in column})
            array[:, index] = to_integer_array(
                numerator * (common // denominator) for numerator, denominator in column
            )
            units.append(Fraction(1, common))
        return IntegerTable(array, units)

    def _check_denominators(self, denominators: set[int]) -> None:
        for common in accumulate(denominators, math.lcm):
            if common.bit_length() * math.log10(2) > MAX_DENOMINATOR_DIGITS:
                raise ValueError(
                    f"the entries of {self.name} have a common denominator over the limit of "
                    f"{MAX_DENOMINATOR_DIGITS:,} digits"
                )

    def _read_scaled(self, exponents: NDArray[Any]) -> Table:
        cells = self._cells
        mantissas: Any = cells if isinstance(cells, np.ndarray) else np.array(cells, dtype=object)
        if mantissas.dtype.kind not in "iu":
            types = set(map(type, mantissas.flat))
            if not all(issubclass(item_type, (int, np.integer)) for item_type in types):
                raise ValueError(f"the mantissas of {self.name} must be integers")
            if types != {int}:
                mantissas = np.frompyfunc(int, 1, 1)(mantissas)
            if max(mantissas.max(), -mantissas.min()) > MAX_MAGNITUDE:
                raise ValueError(f"a mantissa of {self.name} {OUT_OF_RANGE}")
        if exponents.dtype.kind not in "iu" or exponents.shape not in (self.shape, self.shape[1:]):
            raise ValueError(f"the exponents of {self.name} must be integers, one for each column or cell")
        if max(int(exponents.max()), -int(exponents.min())) > MAX_EXPONENT:
            raise ValueError(f"an exponent of {self.name} {OUT_OF_RANGE}")
        if exponents.ndim == 2:
            lowest = exponents.min(axis=0)
            excess = exponents.astype(np.int64) - lowest.astype(np.int64)
            powers = to_integer_array(10**power for power in range(excess.max() + 1))
            mantissas, exponents = mantissas.astype(object) * powers[excess], lowest
        return IntegerTable(mantissas, [Fraction(10) ** exponent for exponent in exponents.tolist()])


def _is_ordered(value: Any) -> bool:
    is_scalar_array = getattr(value, "ndim", None) == 0
    return isinstance(value, Iterable) and not (
        is_scalar_array or isinstance(value, (str, bytes, Mapping, Set))
    )


def _get_frame_cells(frame: Any) -> NDArray[Any]:
    """The frame's cells. A common type for mixed columns is used only where it rounds nothing."""
    types = set(frame.dtypes)
    if (len(types) <= 1 and all(isinstance(item_type, np.dtype) for item_type in types)) or 0 in frame.shape:
        return np.asarray(frame.to_numpy())
    columns = [
        (frame.iloc[:, index] if hasattr(frame, "iloc") else frame[name])
        for index, name in enumerate(frame.columns)
    ]
    arrays = [np.asarray(column) for column in columns]
    if all(_fits_float64(array) for array in arrays):
        return np.column_stack(arrays).astype(np.float64, copy=False)
    cells = np.empty(frame.shape, dtype=object)
    for index, column in enumerate(columns):
        cells[:, index] = np.fromiter(column, object, len(cells))
    return cells


def _fits_float64(array: NDArray[Any]) -> bool:
    if array.dtype.kind in "iub":
        return bool(((array <= 2.0**52) & (array >= -(2.0**52))).all())
    return array.dtype.kind == "f" and array.itemsize <= 8
