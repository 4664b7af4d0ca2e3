"""Conversion of text cells to a table of exact numbers, or to an error that names the cell."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from pca_conformance.tables.cell_errors import build_cell_error, validate_cells
from pca_conformance.tables.decimals import DecimalCells
from pca_conformance.tables.headers import reject_second_header
from pca_conformance.tables.layout import Layout, sanitize_text
from pca_conformance.tables.matrices import (
    get_matrix_notes,
    is_matrix,
    mirror_triangle,
    reject_nonsquare_matrix,
)
from pca_conformance.tables.missing import find_complete_rows, impute_means
from pca_conformance.tables.number_parsing import infer_decimal_mark, is_missing, parse_integers, parse_number
from pca_conformance.tables.options import Options, format_list
from pca_conformance.tables.roles import Roles, assign_roles, reject_identifiers
from pca_conformance.tables.rows import Rows
from pca_conformance.tables.summary_policy import select_summary_rows
from pca_conformance.tables.table import Table


def _resolve_decimal_mark(layout: Layout, used: Sequence[int], options: Options) -> str:
    if options.decimal:
        return options.decimal
    rows, points_may_group = layout.body.rows, layout.body.delimiter in (";", "")
    if not any(map(rows.contains_character, ",." if points_may_group else ",")):
        return "."
    mark, ambiguous_cell = infer_decimal_mark(
        (row[j] for row in rows for j in used if j < len(row)), points_may_group
    )
    if ambiguous_cell:
        column = next(j for j in used if ambiguous_cell in layout.columns[j])
        row = list(layout.columns[column]).index(ambiguous_cell)
        raise ValueError(
            f"{layout.locate_cell(row, column)}: {ambiguous_cell!r} may be "
            f"{parse_number(ambiguous_cell, '.')} or {parse_number(ambiguous_cell, ',')}: "
            "name the decimal mark with --decimal . or --decimal ,"
        )
    return mark


def _match_rows_to_columns(layout: Layout, roles: Roles, variables: Sequence[int]) -> list[int] | None:
    """Return the row index of each variable, if the rows are named as the columns are."""
    if max(len(layout.body.rows), len(variables)) > 10 * min(len(layout.body.rows), len(variables)) + 100:
        return None
    labels, names = _get_row_labels(layout, roles) or (), [layout.get_title(j) for j in variables]
    shared, all_named = set(labels) & set(names), len(set(labels)) == len(labels)
    if not all_named or parse_integers(labels) or len(shared) < max(2, min(len(labels), len(names))):
        return None
    if len(labels) != len(names):
        raise ValueError(
            "the rows are named as the columns are, as in a matrix, except for "
            f"{format_list([name for name in (*labels, *names) if name not in shared])}: leave rows out with "
            "--skip-footer and columns with --exclude, or give --kind data if the rows are observations"
        )
    return [labels.index(name) for name in names]


def _extract_matrix(
    layout: Layout, roles: Roles, used: Sequence[int], mark: str, options: Options
) -> np.ndarray | None:
    """Return the submatrix of the `used` variables, or None if the table holds data."""
    rows = len(layout.body.rows)
    variables = roles.variables if rows == len(roles.variables) and {*used} <= {*roles.variables} else used
    order = None if options.kind == "data" else _match_rows_to_columns(layout, roles, variables)
    reject_nonsquare_matrix(rows, len(variables), options)
    if options.kind == "data" or rows != len(variables):
        return None
    ordered_rows = [layout.body.rows[i] for i in order or range(rows)]
    texts = [[row[j] if j < len(row) else "" for row in ordered_rows] for j in variables]
    cells = np.array([[parse_number(cell, mark) for cell in column] for column in texts], dtype=object).T
    blank = np.array([list(map(is_missing, column)) for column in texts]).T
    full = mirror_triangle(cells, blank) if blank.any() else cells
    if full is None or None in full.flat:
        if not (order or options.kind or (full is not None and blank.any())):
            return None
        # It is a matrix, so an invalid cell matters even in an excluded column. Typos are reported first.
        unread = np.equal(cells, np.array(None))
        column = variables[int((unread & ~blank if (unread & ~blank).any() else unread).any(axis=0).argmax())]
        raise build_cell_error(layout, column, mark, is_matrix=True)
    kept = [variables.index(j) for j in used]
    return full[np.ix_(kept, kept)] if is_matrix(full.astype(float), bool(order), options) else None


def _get_row_labels(layout: Layout, roles: Roles, used: Sequence[int] = ()) -> tuple[str, ...] | None:
    if roles.labels is None or roles.labels in used:
        return None
    labels = tuple(layout.columns[roles.labels])
    text = "".join(labels)
    return labels if text.isprintable() and " " not in text else tuple(map(sanitize_text, labels))


def _describe_columns(roles: Roles, used: Sequence[int], mark: str) -> list[str]:
    identifiers = sorted({*roles.identifiers} - {*used, roles.labels})
    unused = sorted({*roles.unused, *roles.variables} - {*used, *identifiers})
    groups = {"Columns left out as identifiers or dates": identifiers, "Columns not used": unused}
    return [
        *["Read with decimal commas."] * (mark == ","),
        *(
            f"{title}: {format_list([roles.names[j] for j in group])}"
            for title, group in groups.items()
            if group
        ),
    ]


def build_table(path: Path, layout: Layout, options: Options) -> Table:
    """Convert the cells of `layout` to a table of data or a matrix."""
    roles = assign_roles(layout, options)
    used = options.select_columns(roles.names, roles.variables)
    if not used:
        raise ValueError("no numeric column is left to analyse")
    mark = _resolve_decimal_mark(layout, used, options)
    names = tuple(roles.names[j] for j in used)
    notes = [*layout.body.notes, *_describe_columns(roles, used, mark)]

    matrix = _extract_matrix(layout, roles, used, mark, options)
    if matrix is not None:
        labels = _get_row_labels(layout, roles, used)
        if labels and not layout.header and len(labels) == len(roles.variables):
            names = tuple(labels[roles.variables.index(j)] for j in used)
        decimals = DecimalCells(Rows(matrix.tolist()), range(len(matrix)), ".")
        return Table(
            path, "matrix", decimals.floats, names, None, (*notes, *get_matrix_notes(options)), decimals
        )

    decimals = DecimalCells(layout.body.rows, used, mark)
    values = decimals.floats
    if summary_rows := select_summary_rows(layout, roles, values, options):
        # A label such as "25%" changes its column's role, so the roles are assigned again.
        layout = layout.select_rows(np.delete(np.arange(len(values)), summary_rows).tolist())
        return build_table(path, layout, replace(options, summary_rows="keep", kind="data"))
    has_missing = validate_cells(layout, used, decimals, mark, options)
    reject_identifiers(layout, used, values, options)
    if layout.header and options.header is None and not options.transpose:
        reject_second_header(layout.body, values)
    if has_missing and options.missing == "drop-rows":
        kept = find_complete_rows(values, layout.body.locate_row, notes)
        layout = layout.select_rows(kept.tolist())
        decimals = decimals.select_rows(kept, layout.body.rows)
        values = decimals.floats
    elif has_missing:
        values = impute_means(values, names, notes)
    if roles.labels is not None and roles.labels not in used:
        notes.append(f"Row labels: {roles.names[roles.labels]}")
    labels = _get_row_labels(layout, roles, used)
    return Table(path, "data", values, names, labels, tuple(notes), decimals)
