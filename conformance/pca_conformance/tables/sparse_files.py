"""SciPy's sparse npz files."""

from __future__ import annotations

import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from pca_conformance.tables.options import Options
from pca_conformance.tables.table import Table, find_nonfinite_cell

_MAX_DENSE_CELLS = 10**7


class SparseTable(Table):
    """`array` is a CSR matrix. Only `cells`, which the exact reference reads, is dense."""

    array: Any

    @property
    def cells(self) -> np.ndarray:
        if self.array.shape[0] * self.array.shape[1] > _MAX_DENSE_CELLS:
            raise ValueError(
                f"{self.path}: the limit for analysing a sparse table is {_MAX_DENSE_CELLS:,} cells; "
                "`audit` takes larger ones"
            )
        return np.asarray(self.array.toarray())

    def describe(self) -> list[str]:
        size, *rest = super().describe()
        return [f"{size}, sparse, with {self.array.nnz:,} stored entries", *rest]


def read_sparse_npz(path: Path, options: Options) -> SparseTable:
    """Read a file of `scipy.sparse.save_npz`. It stays sparse."""
    try:
        import scipy.sparse
    except ImportError:
        raise ValueError("reading a sparse npz file needs SciPy: pip install scipy") from None
    try:
        matrix = scipy.sparse.csr_matrix(scipy.sparse.load_npz(path))
        matrix.check_format()
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise ValueError(
            f"this is not a file of scipy.sparse.save_npz ({error}); save a dense array as npy"
        ) from None
    if matrix.dtype.kind not in "biuf":
        raise ValueError(f"the matrix holds {matrix.dtype}, not real numbers")
    if options.kind == "matrix" or options.missing or options.labels not in (None, "none"):
        raise ValueError("--kind matrix, --missing and --labels do not apply to a sparse table")
    if options.skip or options.skip_footer:
        matrix = matrix[options.skip : max(matrix.shape[0] - (options.skip_footer or 0), 0)]
    if options.transpose:
        matrix = matrix.T.tocsr()
    names = [f"x{index + 1}" for index in range(matrix.shape[1])]
    used = options.select_columns(names, range(len(names)))
    if not used or not matrix.shape[0]:
        raise ValueError("no numbers are left to analyse")
    if used != list(range(len(names))):
        matrix = matrix[:, used]
    matrix.sum_duplicates()
    if cell := find_nonfinite_cell(matrix):
        raise ValueError(
            f"row {cell[0] + 1}, column {used[cell[1]] + 1}: {matrix[cell]} is not a finite number"
        )
    return SparseTable(path, "data", matrix, tuple(names[index] for index in used))
