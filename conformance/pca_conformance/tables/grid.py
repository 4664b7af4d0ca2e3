"""Rows of text cells with their positions in the file, and the reading of delimited text."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, repeat, zip_longest
from pathlib import Path

import numpy as np

from pca_conformance.tables.number_parsing import is_number
from pca_conformance.tables.options import Options
from pca_conformance.tables.rows import SAMPLE_ROWS, SEPARATOR, Rows, TextRows, select_items

_DELIMITERS = "\t;|,， "  # in order of priority: a comma or a space may also occur inside a number
_WHITESPACE = "".join(filter(str.isspace, map(chr, range(0x3001))))


@dataclass(frozen=True)
class Grid:
    """The nonempty rows of a file."""

    rows: Rows
    lines: Sequence[int]  # the line number of each row, from 1
    unit: str  # what the file calls a row
    delimiter: str = ""
    notes: list[str] = field(default_factory=list)
    column_lines: Sequence[int] = ()  # after transposition, the line number of each column
    has_quoted_labels: bool = False

    def locate_row(self, row: int) -> str:
        """Return the row's position in the file, such as "line 7"."""
        return f"{'column' if self.column_lines else self.unit} {self.lines[row]}"

    def locate_column(self, column: int) -> str:
        """Return the column's position in the file."""
        return f"{self.unit} {self.column_lines[column]}" if self.column_lines else f"column {column + 1}"

    def select_rows(self, rows: Sequence[int]) -> Grid:
        """Return the grid with only the rows at these indices."""
        return replace(self, rows=self.rows.select_rows(rows), lines=select_items(self.lines, rows))

    def transpose_cells(self) -> Grid:
        """Return the transposed grid, whose positions still refer to the file."""
        columns = zip_longest(*self.rows, fillvalue="")
        grid = build_grid(enumerate(columns, 1), self.unit)
        return replace(grid, delimiter=self.delimiter, notes=self.notes, column_lines=self.lines)


def count_cells(row: Sequence[str]) -> int:
    """Return the length of a row without its trailing empty cells."""
    return next((j for j in range(len(row), 0, -1) if row[j - 1].strip()), 0)


def build_grid(numbered: Iterable[tuple[int, Sequence[str]]], unit: str) -> Grid:
    """Build a grid from (line number, cells) pairs, without the empty rows."""
    filled = [(line, row) for line, row in numbered if any(map(str.strip, row))]
    return Grid(Rows([row for _, row in filled]), [line for line, _ in filled], unit)


def _split_lines(lines: Iterable[str], delimiter: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    if delimiter == " ":
        lines = (line.expandtabs().strip() for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    start = 1
    try:
        for row in reader:
            yield start, row
            start = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {start}: {error}; check its quotation marks, or give --delimiter") from None


def _build_text_grid(text: str, delimiter: str) -> Grid:
    """Build a grid from the text of a file. The csv module is used only if splitting would not do."""
    unquoted, separator = _remove_redundant_quotes(text, delimiter), delimiter
    is_padded = delimiter == " " and (text[:1] == " " or any(s in text for s in ("  ", "\t", " \n", "\n ")))
    if unquoted is None or is_padded or not delimiter.isascii():
        split_lines = _split_lines((f"{line}\n" for line in text.split("\n")), delimiter, strict=True)
        joined = {number: SEPARATOR.join(row) for number, row in split_lines}
        records, separator = list(joined.values()), SEPARATOR
        numbers: Sequence[int] = list(joined)
    else:
        records = unquoted.split("\n")
        numbers = range(1, len(records) + 1)
    grid, blanks = Grid(TextRows(records, separator), numbers, "line", delimiter), separator + _WHITESPACE
    filled = np.flatnonzero(
        np.fromiter(map(len, map(str.lstrip, records, repeat(blanks))), int, len(records))
    )
    is_contiguous = len(filled) > 0 and filled[-1] - filled[0] < len(filled)
    return grid.select_rows(range(filled[0], filled[-1] + 1) if is_contiguous else filled.tolist())


def _remove_redundant_quotes(text: str, delimiter: str) -> str | None:
    """Return the text without quotation marks, or None unless those only enclose cells of ordinary text."""
    if '"' not in text:
        return text
    parts, ends = text.split('"'), (delimiter, "\n")
    quoted, outside = "".join(parts[1::2]), ["\n" + parts[0], *parts[2:-1:2], parts[-1] + "\n"]
    are_cells = all(map(str.endswith, outside[:-1], repeat(ends))) and all(
        map(str.startswith, outside[1:], repeat(ends))
    )
    return "".join(parts) if len(parts) % 2 and are_cells and not any(end in quoted for end in ends) else None


def infer_delimiter(lines: Iterable[str]) -> str:
    """Return the delimiter that splits most lines and leaves the most digits inside numbers."""
    sample = [line[:500] for line in islice(filter(str.strip, lines), SAMPLE_ROWS)]
    sample = [line for line in sample if re.search(r"\d", line) and not line.startswith("# ")]

    def compute_score(delimiter: str) -> int:
        rows = [row for line in sample for _, row in _split_lines([line], delimiter, strict=False)]
        if 2 * sum(len(row) > 1 for row in rows) < len(rows):
            return -1
        numbers = "".join(cell for row in rows for cell in row if is_number(cell))
        return sum(map(str.isdigit, numbers))

    scores = {
        delimiter: compute_score(delimiter)
        for delimiter in _DELIMITERS
        if delimiter in "".join(sample).replace("\t", "\t ")
    }
    best = max(scores, key=scores.__getitem__, default=",")
    return best if scores.get(best, 0) > 0 else ","


def split_single_cells(grid: Grid, options: Options) -> Grid:
    """Split rows that each hold a whole record in one cell, as when a spreadsheet opened a CSV unsplit."""
    if not grid.rows or any(count_cells(row) != 1 for row in grid.rows.head[1:] or grid.rows.head):
        return grid
    records = grid.rows.get_column(0)
    delimiter = options.delimiter or infer_delimiter(records)
    sample = [row for _, row in _split_lines(records[:SAMPLE_ROWS], delimiter, strict=False)]
    if 2 * sum(len(row) > 1 and any(map(is_number, row)) for row in sample) < len(sample):
        return grid
    if 2 * sum(map(is_number, records[:SAMPLE_ROWS])) >= len(sample):  # "170,65" is also one number
        if is_number(records[0]) or len(sample[0]) != len(sample[-1]) or delimiter != ",":
            return grid
        if options.decimal is None:
            raise ValueError(
                f"every {grid.unit} is one quoted cell, and {records[1]!r} may be one number or several: "
                "give --decimal , for one or --decimal . for several"
            )
        if options.decimal == ",":
            return grid
    if any(count_cells(row) != 1 or "\n" in row[0] for row in islice(grid.rows, 1, None)):
        return grid
    header_cells = grid.rows[0][: count_cells(grid.rows[0])]  # the header may be unquoted
    records[0] = delimiter.join(header_cells).replace("\n", " ")
    split = _build_text_grid("\n".join(records), delimiter)
    notes = [*grid.notes, f"Every {grid.unit} was one cell, and was split at {delimiter!r}."]
    return Grid(split.rows, [grid.lines[line - 1] for line in split.lines], grid.unit, delimiter, notes)


def decode_text(path: Path, options: Options) -> str:
    """Return the text of a file, with Unix line endings."""
    try:
        text = path.read_bytes().decode(options.encoding).removeprefix("\ufeff").replace(SEPARATOR, " ")
    except UnicodeError:
        encoding = options.encoding.removesuffix("-sig")
        raise ValueError(
            f"this is not {encoding} text: name its encoding, as in --encoding gbk, cp1252 or utf-16"
        ) from None
    except LookupError:
        raise ValueError(f"--encoding {options.encoding} is not a known encoding") from None
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_text(path: Path, options: Options) -> Grid:
    """Read a delimited text file."""
    text = decode_text(path, options)
    if options.skip:  # the lines are emptied, so that the others keep their numbers
        text = "\n" * min(options.skip, len(text)) + "".join(text.split("\n", options.skip)[options.skip :])
    delimiter = options.delimiter
    if declared := re.match(r'"?sep=(.)"?(?=\n)', text):  # Excel's own convention
        text, delimiter = text[declared.end() :], delimiter or declared[1]
    delimiter = delimiter or infer_delimiter(line[0] for line in re.finditer(".+", text))
    grid = _build_text_grid(text, delimiter)
    has_quoted_labels = 2 * text.count('\n"', 0, 10**6) > text.count("\n", 0, 10**6)
    return split_single_cells(replace(grid, has_quoted_labels=has_quoted_labels), options)
