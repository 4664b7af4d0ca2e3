"""From a path to a `Table`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from pca_conformance.samples import get_sample_path
from pca_conformance.tables.options import Options
from pca_conformance.tables.table import Table

_UNSUPPORTED_SUFFIXES = {".xls", ".xlsb", ".ods", ".numbers", ".pkl", ".mat", ".rds", ".json", ".gz"}


def read_table(path: str | os.PathLike[str], **options: Any) -> Table:
    """Read a table of observations, or a covariance or correlation matrix.

    Parameters
    ----------
    path : str or path-like
        A delimited text, xlsx, npy, sparse npz or Parquet file, or "sample:NAME".
    **options
        The fields of `Options`, which are the command-line options with underscores.

    Returns
    -------
    Table
        The exact numbers, with their names and with notes on what was left out.

    Raises
    ------
    ValueError
        If the file is invalid or ambiguous. The message names the cell and the option that resolves it.
    """
    from pca_conformance.tables import arrays, assembly, grid, layout

    name = os.fspath(path)
    file = get_sample_path(name.removeprefix("sample:")) if name.startswith("sample:") else Path(name)
    settings = Options(**options)
    if settings.missing not in (None, "drop-rows", "impute-mean"):
        raise ValueError(f"missing must be 'drop-rows' or 'impute-mean', not {settings.missing!r}")
    suffix = file.suffix.lower()
    try:
        if suffix in _UNSUPPORTED_SUFFIXES:
            raise ValueError(f"{suffix} files are not read: save the table as CSV, xlsx or npy")
        if suffix == ".npy":
            return arrays.read_npy(file, settings)
        if suffix == ".npz":
            from pca_conformance.tables.sparse_files import read_sparse_npz

            return read_sparse_npz(file, settings)
        if suffix in (".parquet", ".pq"):
            from pca_conformance.tables.parquet import read_parquet

            return read_parquet(file, settings)
        if suffix in (".xlsx", ".xlsm"):
            from pca_conformance.tables.workbooks import read_workbook

            cells = read_workbook(file, settings)
        else:
            cells = grid.read_text(file, settings)
        return assembly.build_table(file, layout.find_layout(cells, settings), settings)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
