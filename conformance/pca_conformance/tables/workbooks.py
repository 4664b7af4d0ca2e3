"""Reading of an xlsx sheet as a grid of text."""

from __future__ import annotations

import warnings
import zipfile
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl

from pca_conformance.tables.grid import Grid, build_grid, split_single_cells
from pca_conformance.tables.number_parsing import StoredNumber, UnsavedFormula, is_number
from pca_conformance.tables.options import Options, format_list
from pca_conformance.tables.rows import SAMPLE_ROWS


def _format_cell(cell: Any) -> str:
    value = cell.value
    if cell.data_type == "f":
        return UnsavedFormula(value if isinstance(value, str) else "=")
    if isinstance(value, int | float) and not isinstance(value, bool):
        return StoredNumber(repr(value))  # what was typed: 0.1, not the nearest double
    return "" if value is None else str(value)


def _read_rows(sheet: Any, skip: int, limit: int | None = None) -> list[list[str]]:
    sheet.reset_dimensions()  # some programs record a wrong size
    return [list(map(_format_cell, row)) for row in islice(sheet.iter_rows(), skip, limit and skip + limit)]


def _insert_saved_values(rows: list[list[str]], sheet: Any, skip: int) -> None:
    """Replace the formulas in `rows` by the results that `sheet`, opened with data_only, has for them."""
    sheet.reset_dimensions()
    formulas = [
        (row, j, cell)
        for row, cells in zip(rows, islice(sheet.iter_rows(), skip, None), strict=True)
        for j, cell in enumerate(cells)
        if isinstance(row[j], UnsavedFormula)
    ]
    if len(formulas) > 1 and all(cell.value == 0 for *_, cell in formulas):
        return  # XlsxWriter saves 0 for every formula
    for row, j, cell in formulas:
        if cell.value is not None or cell.data_type == "str":
            row[j] = _format_cell(cell)


def _choose_sheet(sheets: Sequence[Any], options: Options) -> Any:
    titles = [sheet.title for sheet in sheets]
    if options.sheet in titles:
        return sheets[titles.index(options.sheet)]
    if options.sheet is not None:
        if options.sheet.isdecimal() and 1 <= int(options.sheet) <= len(sheets):
            return sheets[int(options.sheet) - 1]
        raise ValueError(f"there is no sheet {options.sheet!r}; the sheets are {format_list(titles)}")
    with_tables = [
        sheet
        for sheet in sheets
        if sheet.sheet_state == "visible"
        and sum(any(map(is_number, row)) for row in _read_rows(sheet, options.skip, SAMPLE_ROWS)) > 1
    ]
    if len(with_tables) > 1:
        found = format_list([repr(sheet.title) for sheet in with_tables])
        raise ValueError(f"the sheets {found} all hold numbers: choose one with --sheet")
    return (with_tables or sheets)[0]


def read_workbook(path: Path, options: Options) -> Grid:
    """Read the sheet that `options.sheet` names, or else the only one that holds numbers."""
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # openpyxl warns of styles and extensions, which are not read
        try:
            book = openpyxl.load_workbook(file, read_only=True)
            sheet = _choose_sheet(book.worksheets, options)
            rows = _read_rows(sheet, options.skip)
            if any(isinstance(cell, UnsavedFormula) for row in rows for cell in row):
                saved_book = openpyxl.load_workbook(file, read_only=True, data_only=True)
                _insert_saved_values(rows, saved_book[sheet.title], options.skip)
        except (zipfile.BadZipFile, KeyError, IndexError, SyntaxError) as error:
            raise ValueError(f"this is not a readable xlsx workbook ({error})") from None
    width = max(map(len, rows), default=0)
    grid = build_grid(enumerate((row + [""] * (width - len(row)) for row in rows), options.skip + 1), "row")
    if len(book.worksheets) > 1:
        grid.notes.append(f"Read from the sheet {sheet.title!r}.")
    return split_single_cells(grid, options)
