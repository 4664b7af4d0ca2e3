"""The numbers of a file, with their names."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pca_conformance.tables.options import Kind, format_list

if TYPE_CHECKING:
    import numpy as np

    from pca_conformance.tables.decimals import DecimalCells

_BLOCK_CELLS = 2**20
_MIN_SCALED_INTEGER_CELLS = 10_000  # from this size, the reference reads integers much faster than strings


def find_nonfinite_cell(array: Any) -> tuple[int, int] | None:
    """Return the index of the first NaN or infinity of an array or a CSR matrix, with no dense temporary."""
    import numpy as np

    if hasattr(array, "indptr"):
        for index in np.flatnonzero(~np.isfinite(array.data)):
            return int(np.searchsorted(array.indptr, index, "right")) - 1, int(array.indices[index])
        return None
    block_rows = max(_BLOCK_CELLS // array.shape[1], 1)
    for start in range(0, len(array), block_rows):
        is_finite = np.isfinite(array[start : start + block_rows])
        if not is_finite.all():
            row, column = np.argwhere(~is_finite)[0].tolist()
            return start + row, column
    return None


@dataclass(frozen=True, eq=False)
class Table:
    """The numbers of a file, as `read_table` returns them.

    Attributes
    ----------
    path : Path
        The file.
    kind : {"data", "matrix"}
        Whether it holds observations, or a covariance or correlation matrix.
    array : ndarray of shape (n, m)
        A binary file's own numbers, or the doubles nearest to `decimals`.
    names : tuple of str
        The name of each variable.
    labels : tuple of str or None
        The label of each observation, if the file has labels.
    notes : tuple of str
        What was left out, and how the rest was interpreted.
    decimals : DecimalCells or None
        The exact numbers of a text file or a workbook.
    """

    path: Path
    kind: Kind
    array: np.ndarray
    names: tuple[str, ...]
    labels: tuple[str, ...] | None = None
    notes: tuple[str, ...] = ()
    decimals: DecimalCells | None = None

    @property
    def cells(self) -> np.ndarray:
        """The exact numbers: `array`, or else strings such as "-1.5e3", which are slow for a large table."""
        return self.array if self.decimals is None else self.decimals.strings

    @cached_property
    def values(self) -> Any:
        """The exact numbers, for `pca` or `pca_from_covariance` as `kind` says."""
        is_imputed = self.decimals is not None and self.decimals.floats is not self.array
        if self.decimals is None or is_imputed or self.array.size < _MIN_SCALED_INTEGER_CELLS:
            return self.cells
        return self.decimals.to_scaled_integers()

    def floats(self, dtype: str | None = None) -> np.ndarray:
        """Return `array` as the input for a library, converted to `dtype` if that is given."""
        import numpy as np

        with np.errstate(over="ignore"):
            array = self.array.astype(dtype or self.array.dtype, copy=False)
        if (self.decimals or array is not self.array) and (cell := find_nonfinite_cell(array)):
            location = f"row {cell[0] + 1}, column {self.names[cell[1]]!r}"
            value = (self.cells if self.decimals else self.array)[cell]
            raise ValueError(f"{self.path}: {location}: {value} does not fit in {array.dtype}")
        return array

    def describe(self) -> list[str]:
        """Return lines that state what was read and what was left out."""
        rows, columns = self.array.shape
        size = f"{rows:,} row{'s' * (rows != 1)} of {columns:,} variable{'s' * (columns != 1)}"
        description = size if self.kind == "data" else f"a {rows} × {columns} matrix"
        return [f"{self.path.name}: {description}", f"Columns used: {format_list(self.names)}", *self.notes]
