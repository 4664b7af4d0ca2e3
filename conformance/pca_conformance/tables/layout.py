"""Location of the header and the body among titles, units and footnotes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import zip_longest

from pca_conformance.tables.grid import Grid, count_cells
from pca_conformance.tables.headers import has_numeric_header, reject_long_rows, reject_short_header
from pca_conformance.tables.number_parsing import NONFINITE, is_number
from pca_conformance.tables.options import Options
from pca_conformance.tables.rows import SAMPLE_ROWS, Column, Rows

_FOOTNOTE = re.compile(r"(?i)# |```|\*|(sources?|notes?|注|备注|(数据|资料)?来源)\s*[:：]")
_UNITS_LABEL = re.compile(r"(?i)\W*(units?|单位)?\W*|[(\[].*[)\]]")
_STARTS_LIKE_A_NUMBER = re.compile(r"[-+]?\.?\d")


@dataclass(frozen=True)
class Layout:
    """The header of a table, and its body by rows and by columns."""

    header: list[str] | None  # as wide as the body
    body: Grid
    column_count: int

    @cached_property
    def columns(self) -> list[Column]:
        """The body by columns."""
        return [Column(self.body.rows, j) for j in range(self.column_count)]

    def get_title(self, column: int) -> str:
        """Return the column's name in the header, or an empty string."""
        return self.header[column] if self.header else ""

    def select_rows(self, rows: Sequence[int]) -> Layout:
        """Return the layout with only these rows in its body."""
        return replace(self, body=self.body.select_rows(rows))

    def locate_column(self, column: int) -> str:
        """Return the column's position in the file, with its title."""
        title = self.get_title(column)
        return self.body.locate_column(column) + (f" ({title})" if title else "")

    def locate_cell(self, row: int, column: int) -> str:
        """Return the cell's position in the file."""
        return f"{self.body.locate_row(row)}, {self.locate_column(column)}"


def sanitize_text(cell: str) -> str:
    """Return the cell without line breaks and control characters, so that it is safe to print."""
    if not cell.isprintable():
        cell = "".join(c if c.isprintable() else " " for c in cell)
    return " ".join(cell.split())


def _get_filled_cells(row: Sequence[str]) -> list[str]:
    return [cell for cell in row if cell.strip()]


def _is_comment(row: Sequence[str]) -> bool:
    return row[0] == "#" or row[0].startswith("# ")


def _holds_values(row: Sequence[str]) -> bool:
    if not _is_comment(row) and any(map(is_number, row)):
        return True
    cells = _get_filled_cells(row)
    all_missing = len(cells) > 1 and all(NONFINITE.fullmatch(cell.strip()) for cell in cells[1:])
    return not _is_comment(row) and all_missing


def _find_first_value_row(rows: Sequence[Sequence[str]]) -> int:
    sample = rows[:SAMPLE_ROWS]
    valued = [_holds_values(row) for row in sample]
    if not any(valued):
        raise ValueError("no numbers were found" if rows else "the file is empty")
    # Details such as "Samples,10" may stand above the header. They start with a word and are narrower.
    for index, row in enumerate(sample[:-1]):
        width = len(_get_filled_cells(row))
        precedes_values = valued[index + 1] and not valued[index]
        if precedes_values and all(len(_get_filled_cells(above)) < width for above in sample[:index]):
            return index + 1
        if is_number(_get_filled_cells(row)[0]):
            break
    return valued.index(True)


def _align_header(row: Sequence[str], width: int) -> list[str]:
    """Return the header's names, padded so that each has the index of its column."""
    names = [sanitize_text(cell) for cell in row]
    if names[0] == "#" and len(names) == width + 1:
        del names[0]
    names[0] = names[0].removeprefix("# ")  # as numpy.savetxt writes it
    if len(names) == width - 1 >= 2:
        return ["", *names]  # R writes no name above its row names
    return names + [""] * (width - len(names))


def _find_header(grid: Grid, start: int) -> tuple[int | None, int]:
    """Return the index of the header, if any, and that of the first row of the body."""
    sample = grid.rows[start:]
    columns = enumerate(zip_longest(*sample, fillvalue=""))
    numeric = {j: None for j, cells in columns if any(map(is_number, cells))}  # an ordered set
    width = _infer_width(sample)

    @cache
    def get_numeric_column_names(row: int) -> list[str]:
        names = _align_header(grid.rows[row], width)
        return [names[j] for j in numeric if j < len(names)]

    def compute_score(row: int) -> tuple[int, bool, bool]:
        touches_values = grid.lines[start] - grid.lines[row] == start - row
        return len(set(get_numeric_column_names(row)) - {""}), not _is_comment(grid.rows[row]), touches_values

    def is_header(row: int) -> bool:
        named = [bool(name) for name in get_numeric_column_names(row)]
        names_most = 2 * sum(named) > len(named) or named == [False, True]
        return names_most and not _holds_values(grid.rows[row])

    header = max(filter(is_header, range(start)), key=compute_score, default=None)
    if header is None:
        return None, start
    # A row of units may follow the header. Any other row is invalid data, and is kept to be reported.
    for row in range(header + 1, start):
        units = [name for name in get_numeric_column_names(row) if name]
        others = [cell for j, cell in enumerate(_align_header(grid.rows[row], width)) if j not in numeric]
        labelled = not all(map(_UNITS_LABEL.fullmatch, others))
        if labelled or len(numeric) == 1 or not units or any(map(_STARTS_LIKE_A_NUMBER.match, units)):
            return header, row
    return header, start


def _infer_width(rows: Sequence[Sequence[str]]) -> int:
    """Return the most common row length; in a triangular matrix, the largest."""
    width_counts = Counter(map(count_cells, rows[:SAMPLE_ROWS]))
    return max(width_counts, key=lambda width: (width_counts[width], width))


def _find_body_end(grid: Grid, options: Options) -> int:
    if options.skip_footer is not None:
        return max(len(grid.rows) - options.skip_footer, 0)
    end = kept = len(grid.rows)
    while end > 1 and (_is_comment(grid.rows[end - 1]) or not _holds_values(grid.rows[end - 1])):
        end -= 1
        above, cells = map(_get_filled_cells, grid.rows[end - 1 : end + 1])
        is_separated = grid.lines[end] - grid.lines[end - 1] > 1 and len(cells) < len(above)
        if is_separated or _FOOTNOTE.match(" ".join(cells).strip()):
            kept = end
    return kept


def _split_header_and_body(
    grid: Grid, options: Options, check_numeric_header: bool
) -> tuple[Sequence[str] | None, Grid, int]:
    """Return the header if any, the body and the header's line number. Skipped rows get a note."""
    end = _find_body_end(grid, options)
    start = _find_first_value_row(grid.rows.head[:end])
    header, start = _find_header(grid.select_rows(range(min(end, start + SAMPLE_ROWS))), start)
    if options.header is False:
        header, start = None, start if header is None else header
    elif header is None and (
        options.header or (check_numeric_header and has_numeric_header(grid, start, options))
    ):
        header, start = start, start + 1
    elif header is None and start and not _is_comment(grid.rows[start - 1]):
        reject_short_header(grid, start)
    if start >= end:
        raise ValueError("there are no rows below the header")
    skipped_rows = [row for row in (*range(start), *range(end, len(grid.rows))) if row != header]
    for row in skipped_rows[:5]:
        grid.notes.append(
            f"Left out {grid.locate_row(row)}: {sanitize_text(' '.join(grid.rows[row]))[:60]!r}"
        )
    if len(skipped_rows) > 5:
        grid.notes.append(f"Left out {len(skipped_rows) - 5} more rows above or below the table.")
    body = grid.select_rows(range(start, end))
    return (None, body, 0) if header is None else (grid.rows[header], body, grid.lines[header])


def _transpose_table(grid: Grid, options: Options) -> Grid:
    """Transpose the table without its titles and footnotes. Its header becomes a column of labels."""
    header, body, line = _split_header_and_body(
        grid, Options(skip_footer=options.skip_footer), check_numeric_header=False
    )
    if header is not None:
        rows = [_align_header(header, _infer_width(body.rows.head)), *body.rows]
        reject_long_rows(header, rows[0], body, options)
        body = Grid(Rows(rows), [line, *body.lines], body.unit, body.delimiter, body.notes)
    return body.transpose_cells()


def find_layout(grid: Grid, options: Options) -> Layout:
    """Locate the header and the body of the table in `grid`."""
    if options.transpose:
        grid = _transpose_table(grid, options)
        options = Options(options.kind, header=options.header, skip_footer=0)
    header, body, _ = _split_header_and_body(grid, options, check_numeric_header=True)
    width = _infer_width(body.rows.head)
    names = None if header is None else _align_header(header, width)
    if header is not None and names is not None:
        reject_long_rows(header, names, body, options)
    column_count = max(int(body.rows.lengths.max()), len(names or ()))
    return Layout(names and names + [""] * (column_count - len(names)), body, column_count)
