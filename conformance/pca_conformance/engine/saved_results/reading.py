"""Reads the files that `--result` names."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pca_conformance.engine.saved_results.extraction import extract_series
from pca_conformance.engine.saved_results.series import Series
from pca_conformance.model.errors import format_suggestion
from pca_conformance.model.outputs import OUTPUT_KEYS, OUTPUTS
from pca_conformance.tables import Table
from pca_conformance.tables.options import Options
from pca_conformance.tables.printed import PrintedTable, read_printed_tables

SAVED_OUTPUTS = tuple(name for name in OUTPUT_KEYS if OUTPUTS[name].shape not in ("mm", "1"))
_WORKBOOK_SHEET = re.compile(r"(?i)(.*\.xls[xm]):(.+)")


@dataclass(frozen=True)
class ResultFile:
    output: str
    name: str
    path: Path
    sheet: str | None

    @classmethod
    def from_argument(cls, argument: str) -> ResultFile:
        """Parse OUTPUT=FILE, where FILE may be BOOK.xlsx:SHEET."""
        output, _, name = argument.partition("=")
        if not name:
            raise ValueError(f"--result must be OUTPUT=FILE, as in loadings=table.csv, not {argument!r}")
        if output not in SAVED_OUTPUTS:
            keys = [key for key in SAVED_OUTPUTS if output in OUTPUTS[key].spellings.split()]
            hint = format_suggestion(keys[0] if keys else output, SAVED_OUTPUTS)
            raise ValueError(f"--result takes {', '.join(SAVED_OUTPUTS)}, not {output!r}{hint}")
        path, sheet = workbook.groups() if (workbook := _WORKBOOK_SHEET.fullmatch(name)) else (name, None)
        Path(path).stat()  # a typo is caught before a large table is read
        return cls(output, name, Path(path), sheet)


@dataclass(frozen=True)
class SavedResults:
    series: list[Series]
    layouts: list[str]  # a phrase for each file
    unread: list[str]  # the numbers that are in no series
    retained_count: int | None


def _list_unread(name: str, tables: Sequence[PrintedTable], series: Sequence[Series]) -> Iterator[str]:
    used = {
        (entry.cell.line, entry.cell.column) for one in series if one.file == name for entry in one.entries
    }
    for table in tables:
        cells = [cell for row in table.rows for cell in row if cell.value is not None]
        if unread := [cell for cell in cells if (cell.line, cell.column) not in used]:
            first, last = min(cell.line for cell in unread), max(cell.line for cell in unread)
            lines = f"line {first}" if first == last else f"lines {first} to {last}"
            yield f"{name}: {len(unread):,} of the {len(cells):,} numbers of a table, in {lines}"


def read_result_files(files: Sequence[ResultFile], data: Table, encoding: str, k: int | None) -> SavedResults:
    """Read the outputs of `files`, as results for `data`. Components past `k` are left out."""
    if k is not None and not 1 <= k <= min(data.array.shape):
        raise ValueError(f"k must be from 1 to {min(data.array.shape)}, not {k}")
    series: dict[tuple[object, ...], Series] = {}  # one file may be given for two outputs
    layouts, tables = [], {}
    for file in files:
        try:
            if data.kind == "matrix" and OUTPUTS[file.output].requires_rows:
                raise ValueError(f"{file.output} requires observations, and {data.path.name} is a matrix")
            labels = [*data.names, *(data.labels or () if file.output == "scores" else ())]
            tables[file.name] = read_printed_tables(
                file.path, Options(encoding=encoding, sheet=file.sheet), labels
            )
            found, notes = extract_series(file.name, tables[file.name], file.output, data, k)
            if not found:
                raise ValueError(f"no {file.output} were found")
        except ValueError as error:
            raise ValueError(f"{file.name}: {error}".replace("--sheet", f"{file.name}:SHEET")) from None
        for one in found:
            if data.kind == "data" or not OUTPUTS[one.output].requires_rows:
                series.setdefault((file.name, one.output, one.entries[0].cell), one)
        layouts += [f"{file.name}: {note}" for note in dict.fromkeys(notes)]
    every = list(series.values())
    unread = [text for name in tables for text in _list_unread(name, tables[name], every)]
    return SavedResults(every, layouts, unread, k)
