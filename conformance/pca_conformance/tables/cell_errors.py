"""Errors that name the cell which is not a number, and the option that resolves it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pca_conformance.tables.decimals import DecimalCells
from pca_conformance.tables.layout import Layout
from pca_conformance.tables.missing import MISSING_ADVICE
from pca_conformance.tables.number_parsing import (
    UnsavedFormula,
    find_unit_sign,
    is_missing,
    is_number,
    parse_number,
)
from pca_conformance.tables.options import Options
from pca_conformance.tables.roles import format_column_option


def build_cell_error(layout: Layout, column: int, mark: str, is_matrix: bool = False) -> ValueError:
    """Return the error for a column that holds an invalid cell or, failing that, a missing value."""
    cells = list(layout.columns[column])
    filled = [row for row, cell in enumerate(cells) if cell.strip()]
    exclude_advice = f"leave the column out with --exclude {format_column_option(layout, column)}"
    if formulas := [row for row in filled if isinstance(cells[row], UnsavedFormula)]:
        return ValueError(
            f"{layout.locate_cell(formulas[0], column)}: the formula {cells[formulas[0]][:40]!r} has no "
            "saved value: open the workbook in a spreadsheet program, recalculate it and save it"
        )
    if not filled:
        return ValueError(f"{layout.locate_column(column)} is empty: {exclude_advice}")
    if not layout.get_title(column) and 2 * len(filled) < len(cells):
        location = layout.locate_cell(filled[0], column)
        return ValueError(f"{location}: {cells[filled[0]]!r} stands outside the table's columns")
    unparsed = [row for row, cell in enumerate(cells) if parse_number(cell, mark) is None]
    row = next((row for row in unparsed if not is_missing(cells[row])), unparsed[0])
    cell = cells[row].strip()
    problem = f"{cell[:40]!r} is not a finite number" if cell else "the value is missing"
    if is_number(cell):
        problem = f"{cell!r} does not fit the decimal mark {mark!r} of the other cells"
    advice = f"correct it, or {exclude_advice}"
    if row == 0 and layout.header is None:
        advice += f", or give --header if the row holds names, or --skip {layout.body.lines[0]} if a title"
    elif row == 0 and not any(map(is_number, layout.body.rows[0])):
        advice += f", or give --skip {layout.body.lines[0] - 1} if this row is the header"
    elif row == len(cells) - 1:
        advice += ", or the row with --skip-footer 1"
    if is_missing(cell) and not is_matrix:
        advice += f", or {MISSING_ADVICE}"
    return ValueError(f"{layout.locate_cell(row, column)}: {problem}: {advice}")


def _reject_mixed_units(layout: Layout, column: int) -> None:
    cells = {row: cell for row, cell in enumerate(layout.columns[column]) if not is_missing(cell)}
    first = next(iter(cells.values()))
    for row, cell in cells.items():
        if find_unit_sign(cell) != find_unit_sign(first):
            raise ValueError(f"{layout.locate_cell(row, column)}: {cell!r} and {first!r} differ in unit")


def validate_cells(
    layout: Layout, used: Sequence[int], decimals: DecimalCells, mark: str, options: Options
) -> bool:
    """Return whether the `used` columns have missing values, which `options.missing` must then allow.

    Raises
    ------
    ValueError
        If a cell is invalid, or a missing value is not allowed.
    """
    is_absent = np.isnan(decimals.floats)
    has_missing = bool(is_absent.any())
    if has_missing:
        for is_rejected in (decimals.is_invalid.any(axis=0), is_absent.any(axis=0) & (not options.missing)):
            if is_rejected.any():
                raise build_cell_error(layout, used[int(is_rejected.argmax())], mark)
        if is_absent.all(axis=0).any():
            column = used[int(is_absent.all(axis=0).argmax())]
            raise ValueError(f"{layout.locate_column(column)} has no values: leave it out with --exclude")
        is_short = layout.body.rows.lengths <= max(used)
        if is_short.any():
            raise ValueError(
                f"{layout.body.locate_row(int(is_short.argmax()))} has too few cells, so it is unknown which "
                "value is missing: add its delimiters, or delete it"
            )
    for k in sorted(decimals.signed_columns):
        _reject_mixed_units(layout, used[k])
    return has_missing
