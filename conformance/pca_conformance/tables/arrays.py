"""NumPy's own files."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from numpy.lib.format import open_memmap
from numpy.lib.recfunctions import structured_to_unstructured

from pca_conformance.tables.matrices import get_matrix_notes, is_matrix, reject_nonsquare_matrix
from pca_conformance.tables.missing import MISSING_ADVICE, find_complete_rows, impute_means
from pca_conformance.tables.options import Options, find_columns
from pca_conformance.tables.table import Table, find_nonfinite_cell


def _load_array(path: Path) -> tuple[np.ndarray, tuple[str, ...] | None]:
    try:
        array: np.ndarray = open_memmap(path, mode="r")
    except (ValueError, EOFError) as error:
        raise ValueError(f"this is not an npy file of numbers ({error})") from None
    names = array.dtype.names
    if names:
        array = structured_to_unstructured(array)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"the array holds {array.dtype}, not real numbers")
    if array.ndim not in (1, 2) or array.size == 0:
        raise ValueError(f"the array has shape {array.shape}, which is no table")
    dtype = np.uint8 if array.dtype.kind == "b" else array.dtype.newbyteorder("=")
    return (array[:, None] if array.ndim == 1 else array).astype(dtype, copy=False), names


def read_npy(path: Path, options: Options) -> Table:
    """Memory-map an npy file. `Table.array` is a read-only view of it, unless columns are selected."""
    return build_array_table(path, *_load_array(path), options)


def build_array_table(
    path: Path, array: np.ndarray, fields: tuple[str, ...] | None, options: Options
) -> Table:
    """Apply `options` to a binary file's numbers, whose columns are named `fields` or else numbered."""
    array = array[options.skip : max(len(array) - (options.skip_footer or 0), 0)]
    if options.transpose:
        array, fields = array.T, None
    names = fields or [f"x{j + 1}" for j in range(array.shape[1])]
    label = find_columns([options.labels], names)[0] if options.labels not in (None, "none") else None
    used = options.select_columns(names, [j for j in range(len(names)) if j != label])
    if not used or not len(array):
        raise ValueError("no numbers are left to analyse")
    selected = array if used == list(range(len(names))) else array[:, used]
    used_names = tuple(names[j] for j in used)
    reject_nonsquare_matrix(len(array), len(names), options)
    notes: list[str] = []
    if cell := find_nonfinite_cell(selected):
        has_infinity = options.missing and np.isinf(selected).any()
        if options.missing is None or options.kind == "matrix" or has_infinity:
            row, k = np.argwhere(np.isinf(selected))[0] if has_infinity else cell
            advice = f": {MISSING_ADVICE}" if np.isnan(selected[row, k]) and options.kind != "matrix" else ""
            raise ValueError(
                f"row {row + 1}, column {used[k] + 1}: {selected[row, k]} is not a finite number{advice}"
            )
    elif array.shape[0] == array.shape[1] and is_matrix(array.astype(float), False, options):
        return Table(
            path, "matrix", array[np.ix_(used, used)], used_names, notes=(*get_matrix_notes(options),)
        )
    kept: slice | np.ndarray = slice(None)
    if cell and options.missing == "drop-rows":
        kept = find_complete_rows(selected, lambda row: f"row {row + 1}", notes)
        selected = selected[kept]
    elif cell:
        selected = impute_means(selected, used_names, notes)
    labels = None if label is None else tuple(f"{value:g}" for value in array[kept, label])
    return Table(path, "data", selected, used_names, labels, tuple(notes))
