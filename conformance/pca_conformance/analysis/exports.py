"""The files that `analyze` writes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from pca_conformance.analysis.result import Analysis
from pca_conformance.reports.escaping import escape_formula, format_csv
from pca_conformance.tables.number_parsing import parse_number

_DELIMITERS = {".csv": ",", ".tsv": "\t"}


def get_delimiter(path: Path) -> str:
    """Return the delimiter that the suffix of `path` stands for."""
    if path.suffix.lower() not in _DELIMITERS:
        raise ValueError(f"{path}: a table is written to a .csv or .tsv file")
    return _DELIMITERS[path.suffix.lower()]


def _format_file(
    path: Path, title: str, labels: Sequence[str], rows: Iterable[Sequence[str]], count: int
) -> str:
    cells = (label if parse_number(label, ".") == label else escape_formula(label) for label in labels)
    body = ([cell, *row] for cell, row in zip(cells, rows, strict=True))
    return format_csv(chain([[title, *(f"y{k + 1}" for k in range(count))]], body), get_delimiter(path))


def format_scores(analysis: Analysis, path: Path) -> str:
    """Return the content of a score file, with one row for each observation."""
    count, title = analysis.exported_count, "id" if analysis.table.labels else "row"
    return _format_file(path, title, analysis.row_labels, analysis.format_scores(count), count)


def format_loadings(analysis: Analysis, path: Path) -> str:
    """Return the content of a loading file, with one row for each variable."""
    columns = [analysis.result.rounded("loadings", k) for k in range(analysis.exported_count)]
    return _format_file(path, "variable", analysis.table.names, zip(*columns, strict=True), len(columns))
