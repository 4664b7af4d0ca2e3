"""The tables that statistical software or a paper printed. `docs/saved-results.md` has the rules."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pca_conformance.tables.number_parsing import is_missing
from pca_conformance.tables.options import Options
from pca_conformance.tables.printed_lines import COLUMN_RANGE, Line, Token, normalize_label, read_lines

_HEADING = re.compile(r'(?i)"[^"]*"|% of \w+|cumulative %|\b(?:pc|component|factor|dim) \d+\b(?! \d)|\S+')
_MISTYPED = re.compile(r"[-−+]?\d*[.,]\d*[^\W\d]\d*")  # a decimal number with one letter in it
_R_VECTOR_INDEX = re.compile(r"\[\d+\]")


class Cell(NamedTuple):
    """`line` and `column` count from 1. In fixed-width text, `column` counts the columns of numbers."""

    text: str
    value: float | None  # None for a blank
    exponent: int | None  # of its last digit; None for a blank or a binary number
    digit_count: int
    line: int
    column: int


@dataclass(frozen=True)
class PrintedTable:
    """A label is empty where the file has none."""

    title: str
    row_labels: list[str]
    column_labels: list[str]
    rows: list[list[Cell]]
    is_fixed_width: bool = False

    def transpose_cells(self) -> PrintedTable:
        columns = list(map(list, zip(*self.rows, strict=True)))
        return replace(self, row_labels=self.column_labels, column_labels=self.row_labels, rows=columns)


def _is_index(tokens: Sequence[Token]) -> bool:
    """Return whether the tokens count from 0 or 1, perhaps more than once."""
    if not tokens or not all(token.is_integer for token in tokens):
        return False
    numbers = [int(token.text) for token in tokens]
    return numbers[0] <= 1 and all(b == a + 1 or b == numbers[0] < a for a, b in pairwise(numbers))


def _has_fractions(line: Line) -> bool:
    return any(not token.is_integer for token in line.numbers)


def _clear_headers(lines: Sequence[Line], known_labels: Collection[str]) -> None:
    """Turn into text the lines whose numbers name components or variables, or belong to a title."""
    for index, line in enumerate(lines):
        previous, following = lines[max(index - 1, 0) : index], lines[index + 1 : index + 2]
        is_first = not any(other.cells for other in previous)
        if not line.cells or (line.label and normalize_label(line.label) in known_labels):
            continue
        if len(line.numbers) == 1 and line.label and not _has_fractions(line):  # such as "Table 3"
            is_text = all(len(other.cells) != 1 for other in [*previous, *following])
            is_text |= is_first and line.label.lower() in ("component", "factor", "table")
        elif len(line.numbers) == 1:
            is_text = is_first and _is_index(line.numbers)
            is_text &= any(other.label or len(other.cells) > 1 for other in following)
        else:
            are_names = all(normalize_label(token.text) in known_labels for token in line.numbers)
            is_text = is_first and (are_names or _is_index(line.numbers))
            is_text &= any(map(_has_fractions, lines[index + 1 : index + 4]))
        if is_text:
            line.cells = []


def _group_lines(
    lines: Sequence[Line], known_labels: Collection[str]
) -> Iterator[tuple[list[Line], list[Line]]]:
    """Yield the lines of text above each table, and its rows."""
    heading: list[Line] = []
    body: list[Line] = []
    for line, following in zip_longest(lines, lines[1:]):
        words = (
            "" if line.cells else "".join(token.text for token in line.tokens if not is_missing(token.text))
        )
        next_label = following.label if following and following.cells else ""
        # All the loadings of a variable may be suppressed.
        is_blank_row = normalize_label(words) in known_labels and bool(
            next_label or (body and body[-1].label)
        )
        is_subheading = (
            not line.cells
            and body
            and (len(line.tokens) == 1 or (line.is_fixed_width and "  " not in line.text.rstrip()))
            and normalize_label(next_label) in known_labels
            and normalize_label(body[-1].label) in known_labels
            and all(row.label != next_label for row in body)
        )
        is_blank_row |= len(line.tokens) > 1 and all(is_missing(token.text) for token in line.tokens[1:])
        last = line.tokens[-1].text if line.tokens else ""
        if not line.cells and body and len(line.tokens) == len(body[-1].tokens) and _MISTYPED.fullmatch(last):
            raise ValueError(f"line {line.number}: {last!r} is not a number")
        if line.cells or is_blank_row:
            body.append(line)
        elif not is_subheading:
            if body:
                yield heading, body
                heading, body = [], []
            heading.append(line)
    if body:
        yield heading, body


def _move_numeric_labels(body: Sequence[Line], known_labels: Collection[str]) -> None:
    """Make the first numbers of the rows their labels, if they count the rows or are known."""
    rows = [line for line in body if line.cells and normalize_label(line.label) not in known_labels]
    if not all(normalize_label(line.cells[0].text) in known_labels for line in rows):
        rows = [line for line in rows if line.cells[0].is_integer]
        if not _is_index([line.cells[0] for line in rows]):
            return
    with_values = [line for line in rows if any(not token.is_integer for token in line.numbers[1:])]
    if 2 * len(rows) > len(body) and with_values:
        for line in rows:
            line.label, line.cells = f"{line.label} {line.cells[0].text}".strip(), line.cells[1:]


def _find_column_spans(body: Sequence[Line]) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for start, stop in sorted({(token.start, token.stop) for line in body for token in line.numbers}):
        if spans and start < spans[-1][1]:
            spans[-1] = spans[-1][0], max(stop, spans[-1][1])
        else:
            spans.append((start, stop))
    return spans


def _align_cells(body: Sequence[Line]) -> tuple[list[tuple[int, int]], list[dict[int, Token]]]:
    """Return the span of each column, and the tokens of each row by column index."""
    spans = _find_column_spans(body)
    pairs = [
        [
            (index, token)
            for token in line.cells
            for index, (start, stop) in enumerate(spans)
            if token.start < stop and start < token.stop
        ]
        for line in body
    ]
    rows = list(map(dict, pairs))
    if not body[0].is_fixed_width:
        return spans, rows
    longest, lengths = max((line.cells for line in body), key=len), [len(line.cells) for line in body]
    # A blank has a position only if each column is aligned, on either side or on the decimal mark.
    is_aligned = list(map(len, rows)) == list(map(len, pairs)) and any("  " in line.text for line in body)
    for index in range(len(spans)) if is_aligned else ():
        column = [row[index] for row in rows if index in row]
        is_aligned &= max(token.start for token in column) < min(token.stop for token in column)
    is_rectangular = len(set(lengths) - {0}) == 1
    # Rows of the same length may have blanks too, unless the gaps after their labels are all equal.
    gaps = {
        line.cells[0].start - line.tokens[-len(line.cells) - 1].stop
        for line in body
        if line.label and line.cells
    }
    if is_aligned and (not is_rectangular or max(gaps, default=0) - min(gaps, default=0) > 1):
        return spans, rows
    if is_rectangular or (all(line.label.isdecimal() for line in body) and lengths == sorted(lengths)[::-1]):
        return [token[1:3] for token in longest], [dict(enumerate(line.cells)) for line in body]
    raise ValueError(
        f"line {body[lengths.index(min(lengths))].number}: the rows differ in length and are not aligned, so "
        "the columns of the blanks are unknown: separate the cells by commas or tabs"
    )


def _label_columns(header: Line, spans: Sequence[tuple[int, int]], has_row_labels: bool) -> list[str]:
    tokens = header.tokens
    if not header.is_fixed_width:
        # R's write.table puts no cell above the row names.
        shift = has_row_labels and len(tokens) == len(spans) and tokens[-1].stop == spans[-1][0]
        by_index = {token.start + shift: token.text for token in tokens}
        return [by_index.get(start, "") for start, _ in spans]
    for pattern in (_HEADING, re.compile(r"\S+(?: \S+)*")):
        tokens = [Token(word[0].strip('"'), *word.span()) for word in pattern.finditer(header.text)]
        corner_count = len(tokens) - len(spans)
        is_corner = corner_count == 1 and has_row_labels and tokens[0].start < spans[0][0] - 1
        if not corner_count or is_corner:
            return [token.text for token in tokens[corner_count:]]
    labels = [""] * len(spans)
    for word in _HEADING.finditer(header.text):
        overlaps = [min(stop, word.end()) - max(start, word.start()) for start, stop in spans]
        if max(overlaps) > -3:
            index = overlaps.index(max(overlaps))
            labels[index] = f"{labels[index]} {word[0]}".strip()
    return labels if all(labels) else [""] * len(spans)


def _make_cell(token: Token | None, line: int, column: int) -> Cell:
    if token is None or (token.value is None and is_missing(token.text)):
        return Cell("", None, None, 0, line, column)
    if token.value is None:
        raise ValueError(f"line {line}, column {column}: {token.text!r} is not a number")
    exponent = token.exponent if math.isfinite(token.value) else None
    return Cell(str(token.text), token.value, exponent, token.digit_count, line, column)


def _build_table(heading: Sequence[Line], body: Sequence[Line]) -> PrintedTable:
    title, is_fixed_width = " ".join(line.text.strip() for line in heading), body[0].is_fixed_width
    if all(_R_VECTOR_INDEX.fullmatch(line.label) for line in body):
        cells = [_make_cell(token, line.number, j + 1) for line in body for j, token in enumerate(line.cells)]
        return PrintedTable(title, [""], [""] * len(cells), [cells], True)
    spans, tokens = _align_cells(body)
    numbers = range(1, len(spans) + 1) if is_fixed_width else [stop for _, stop in spans]
    rows = [
        [_make_cell(row.get(index), line.number, number) for index, number in enumerate(numbers)]
        for line, row in zip(body, tokens, strict=True)
    ]
    row_labels, labels = [line.label for line in body], [""] * len(spans)
    headers = [line for line in heading if not re.search(r"[:=]\s*$|^[$#]", line.text)]
    if headers and headers[-1] is heading[-1] and not COLUMN_RANGE.fullmatch(heading[-1].text):
        labels = _label_columns(heading[-1], spans, any(row_labels))
        if not is_fixed_width and len(headers) > 1 and any(labels):  # a heading may span two lines
            above = _label_columns(headers[-2], spans, False)
            labels = [label or other for label, other in zip(labels, above, strict=True)]
    return PrintedTable(title, row_labels, labels, rows, is_fixed_width)


def _is_continuation(previous: PrintedTable, table: PrintedTable, heading: Sequence[Line]) -> bool:
    """Return whether `table` holds further columns of `previous`, which was too wide for the page."""
    if len(heading) != 1 or previous.row_labels != table.row_labels:
        return False
    if column_range := COLUMN_RANGE.fullmatch(heading[0].text):
        return int(column_range[1]) == len(previous.column_labels) + 1
    labels = [*previous.column_labels, *table.column_labels]
    return table.is_fixed_width and all(labels) and len(set(labels)) == len(labels)


def _append_columns(table: PrintedTable, further: PrintedTable) -> PrintedTable:
    offset = len(table.column_labels)
    rows = [
        row + [cell._replace(column=cell.column + offset) for cell in added]
        for row, added in zip(table.rows, further.rows, strict=True)
    ]
    return replace(table, column_labels=table.column_labels + further.column_labels, rows=rows)


def _read_array(path: Path) -> PrintedTable:
    array = np.load(path, allow_pickle=False)
    if array.dtype.kind not in "fiu" or array.ndim > 2 or not array.size:
        raise ValueError(f"expected a real vector or matrix, actual {array.dtype} of shape {array.shape}")
    rows = [
        [Cell(repr(value), value, None, 0, i + 1, j + 1) for j, value in enumerate(row)]
        for i, row in enumerate(np.atleast_2d(array).astype(float).tolist())
    ]
    return PrintedTable("", [""] * len(rows), [""] * len(rows[0]), rows)


def read_printed_tables(path: Path, options: Options, labels: Iterable[str]) -> list[PrintedTable]:
    """Read every table of numbers in a file.

    Parameters
    ----------
    path : Path
        A delimited or fixed-width text file, an xlsx workbook or an npy file.
    options : Options
        Only its `encoding` and `sheet` should be set.
    labels : iterable of str
        The names of the variables and observations, which may label rows or columns.

    Returns
    -------
    list of PrintedTable
        In the order of the file. The parts of a table that was wrapped are joined.
    """
    if path.suffix.lower() == ".npy":
        return [_read_array(path)]
    known_labels = set(map(normalize_label, labels)) - {""}
    lines = list(read_lines(path, options, known_labels))
    _clear_headers(lines, known_labels)
    tables: list[PrintedTable] = []
    for heading, body in _group_lines(lines, known_labels):
        _move_numeric_labels(body, known_labels)
        if not any(line.numbers for line in body):
            continue
        table = _build_table(heading, body)
        if tables and _is_continuation(tables[-1], table, heading):
            tables[-1] = _append_columns(tables[-1], table)
        else:
            tables.append(table)
    if not tables:
        raise ValueError("no numbers were found")
    return tables
