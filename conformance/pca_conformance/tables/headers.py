"""Checks for a header that consists of numbers, or that has fewer names than the rows have cells."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from pca_conformance.tables.grid import Grid, count_cells
from pca_conformance.tables.number_parsing import is_number, parse_integers, parse_number
from pca_conformance.tables.options import Options
from pca_conformance.tables.rows import SAMPLE_ROWS

_MAX_HEADER_PROBABILITY = 5e-4
_MAX_COMPARED_COLUMNS = 40
_LEADING_DIGITS = re.compile(r"\W{0,2}[1-9][0-9]{0,2}")
_THOUSANDS_GROUP = re.compile(r"[0-9]{3}(\.[0-9]+)?\W?")


def _parse_row(row: Sequence[str], columns: Sequence[int]) -> list[float]:
    cells = [row[j] if j < len(row) else "" for j in columns]
    return [float(parse_number(cell, ".") or parse_number(cell, ",") or "nan") for cell in cells]


def _estimate_row_probability(first: np.ndarray, body: np.ndarray) -> float:
    """Return a rough probability that an observation differs from `body` as much as `first` does."""
    low, high = body.min(axis=0), body.max(axis=0)
    gaps = np.maximum(np.maximum(low - first, first - high), 0)
    closeness = np.median(np.where(high > low, (high - low) / (high - low + gaps), 1))
    probability = float(closeness ** min(len(body) - 1, 2 if len(first) < 3 else 3))

    steps, body_steps = np.diff(first), np.diff(body, axis=1)
    if len(first) > 2 and ((steps > 0).all() or (steps < 0).all()):
        has_same_order = np.sign(body_steps) == np.sign(steps)
        independent = 2 * ((has_same_order.sum(axis=0) + 1) / (len(body) + 2)).prod()
        probability *= min(max(independent, has_same_order.all(axis=1).mean()), 1)
        rows = np.vstack([first, body])
        for differences in (np.diff(rows, axis=1), np.diff(np.log(rows), axis=1)):
            is_regular = np.ptp(differences, axis=1) <= 0.01 * abs(differences[:, 0])
            if is_regular[0] and not is_regular[1:].any():
                probability *= 0.1 ** min(len(first) - 2, 3)
    if (first % 1 == 0).all() and first.all():
        probability *= max(((body % 1 == 0).all(axis=1).sum() + 0.1) / len(body), 0.02) ** 0.5
    return probability


def _differs_from_body(first_row: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    columns = [j for j, cell in enumerate(first_row[:_MAX_COMPARED_COLUMNS]) if is_number(cell)]
    first = np.array(_parse_row(first_row, columns))
    body = np.array([_parse_row(row, columns) for row in rows])
    body = body[np.isfinite(body).all(axis=1)]
    if len(set(first)) < max(len(first), 2) or len(body) < 2:
        return False
    if np.allclose(first[1:3], body[: len(first[1:3]), 0], rtol=1e-3, atol=0):  # a symmetric matrix
        return False
    with np.errstate(all="ignore"):
        return _estimate_row_probability(first, body) < _MAX_HEADER_PROBABILITY


def _is_regular_numbering(first_row: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """Return whether the row holds pandas' default names, years, or a progression above fractions."""
    names = parse_integers([cell for cell in first_row if is_number(cell)])
    steps = {b - a for a, b in pairwise(names or ())}
    if not names or len(steps) != 1 or min(steps) <= 0:
        return False
    values = parse_integers([cell for row in rows for cell in row if is_number(cell)])
    are_years = 1800 <= names[0] <= 2100 and not (values and 1800 <= values[0] <= 2100)
    return names[:2] == [0, 1] or are_years or (len(names) > 2 and values is None)


def has_numeric_header(grid: Grid, start: int, options: Options) -> bool:
    """Return whether the numbers of row `start` are names, which only an empty first cell makes certain.

    Raises
    ------
    ValueError
        If the row is unlikely to be an observation.
    """
    first_row, rows = grid.rows[start], grid.rows[start + 1 : start + SAMPLE_ROWS]
    if not rows:
        return False
    numbers = [cell.strip() for cell in first_row if is_number(cell)]
    if not first_row[0].strip() and all(row[0].strip() for row in rows):
        if parse_integers(numbers) == list(range(len(numbers))) or not any(is_number(r[0]) for r in rows):
            return True
        return _differs_from_body(first_row, rows)
    if _is_regular_numbering(first_row, rows) or (
        options.kind != "matrix" and _differs_from_body(first_row, rows)
    ):
        raise ValueError(
            f"{grid.locate_row(start)} ({', '.join(numbers[:2])}, …) may be a header of numbers or an "
            "observation: give --header or --no-header"
        )
    return False


def reject_second_header(body: Grid, values: np.ndarray) -> None:
    """Raise ValueError if the first row below the header, `values[0]`, may hold numeric names."""
    first, others = values[0, :_MAX_COMPARED_COLUMNS], values[1:SAMPLE_ROWS, :_MAX_COMPARED_COLUMNS]
    if len(first) < 3 or len(others) < 3 or len(set(np.sign(np.diff(first)))) > 1 or first[0] == first[1]:
        return
    with np.errstate(all="ignore"):
        if _estimate_row_probability(first, others) < _MAX_HEADER_PROBABILITY**2:
            raise ValueError(
                f"{body.locate_row(0)} ({first[0]:g}, {first[1]:g}, …) may be a second header of numbers: "
                f"give --skip {body.lines[0] - 1} --header if it is, or --header if it is an observation"
            )


def _has_split_thousands(rows: Sequence[Sequence[str]]) -> bool:
    """Return whether every row could have been split inside a number such as 1,234."""
    return all(
        any(
            _LEADING_DIGITS.fullmatch(left) and _THOUSANDS_GROUP.fullmatch(right)
            for left, right in pairwise(row)
        )
        for row in rows
    )


def _has_unnamed_row_labels(header: Sequence[str], body: Grid, options: Options) -> bool:
    """Return whether each row starts with a label that the header omits, as R's write.table does."""
    rows = body.rows.head
    labels = [row[0].strip() for row in rows]
    if options.labels == "1" or body.has_quoted_labels or set(labels) <= set(header):
        return True
    if body.delimiter in ", " and _has_split_thousands(rows):
        return False
    if integers := parse_integers(labels):
        return integers[0] <= 1 and integers == list(range(integers[0], integers[0] + len(rows)))
    return body.delimiter in "\t " and not any(map(is_number, labels))


def _build_long_row_error(body: Grid, row: int, name_count: int, advice: str) -> ValueError:
    return ValueError(
        f"{body.locate_row(row)} has more cells ({count_cells(body.rows[row])}) than the header has names "
        f"({name_count}): add the missing names, or quote cells that contain the delimiter, such as numbers "
        f"with thousands separators or decimal marks{advice}"
    )


def reject_long_rows(header: Sequence[str], names: Sequence[str], body: Grid, options: Options) -> None:
    """Raise ValueError if a row has numbers beyond the header, as after a split at a thousands separator.

    Parameters
    ----------
    header : sequence of str
        The header as it is in the file.
    names : sequence of str
        The header after alignment with the columns.
    body : Grid
        The rows below it.
    options : Options
        `labels="1"` confirms that the first column has no name.
    """
    if not body.delimiter or body.column_lines:
        return
    limit = len(header) - (header[0] == "#" and names[0] != "#")
    if len(names) == limit + 1 and not names[0] and names[-1]:
        if not _has_unnamed_row_labels(header, body, options):
            row = next(i for i, cells in enumerate(body.rows) if count_cells(cells) > limit)
            raise _build_long_row_error(body, row, limit, "; if the first cell is a label, give --labels 1")
        limit += 1
    elif body.delimiter == "," and _has_split_thousands(body.rows.head):
        limit = count_cells(header)  # a spreadsheet pads the header with empty cells
    for row in np.flatnonzero(body.rows.lengths > limit).tolist():
        if any(map(is_number, body.rows[row][limit:])):
            raise _build_long_row_error(body, row, limit, "")


def reject_short_header(grid: Grid, start: int) -> None:
    """Raise ValueError if the row above `start`, taken for a title, may be a header with too few names."""
    above, rows = grid.rows[start - 1], grid.rows[start : start + SAMPLE_ROWS]
    if grid.delimiter != "," or not all(above) or (len(above) == 1 and " " in above[0]):
        return
    has_only_integers = parse_integers([cell.lstrip("-") for row in rows for cell in row if is_number(cell)])
    if has_only_integers or _has_split_thousands(rows) or (len(above) > 1 and " " not in "".join(above)):
        raise ValueError(
            f"{grid.locate_row(start - 1)} has fewer names than the rows have cells: quote numbers that "
            "contain thousands separators; if commas are decimal marks, separate the cells by semicolons and "
            "give --delimiter semicolon; if it is a title, give --no-header"
        )
