"""FILE and the options that settle its ambiguities, for every command that reads a table."""

from __future__ import annotations

import argparse
import csv
from dataclasses import fields

from pca_conformance.tables.options import Options
from pca_conformance.tables.reading import read_table
from pca_conformance.tables.table import Table

_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def _parse_names(text: str) -> list[str]:
    return [name.strip() for name in next(csv.reader([text], skipinitialspace=True))]


def _parse_delimiter(text: str) -> str:
    character = _DELIMITERS.get(text, text)
    if len(character) != 1:
        raise argparse.ArgumentTypeError("give one character, or tab or space")
    return character


def parse_count(text: str) -> int:
    """An argparse type for 0, 1, 2, ..."""
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def add_table_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", help="a CSV, TSV, xlsx, npy, npz or Parquet file, or sample:NAME"
    )
    add = parser.add_argument_group("reading FILE").add_argument
    add("--transpose", action="store_true", help="each column of the file is an observation")
    add("--kind", choices=["data", "matrix"], help="observations, or a covariance or correlation matrix")
    lists = {"type": _parse_names, "action": "extend", "metavar": "A,B"}
    add("--columns", **lists, help="use only these: names, numbers from 1, or ranges like 2-5")  # type: ignore[arg-type]
    add("--exclude", **lists, help="leave these columns out")  # type: ignore[arg-type]
    add("--labels", metavar="COLUMN", help="the column that names or numbers the rows, or 'none'")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first row holds names")
    add("--skip", type=parse_count, metavar="N", help="leave out the first N lines")
    add("--skip-footer", type=parse_count, metavar="N", help="leave out the last N rows")
    add("--summary-rows", choices=["drop", "keep"], help="what to do with rows of totals, means and the like")
    add("--missing", choices=["drop-rows", "impute-mean"], help="for missing values (default: an error)")
    add(
        "--delimiter",
        type=_parse_delimiter,
        metavar="CHAR",
        help="what separates cells: a character, tab, space",
    )
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    add("--encoding", metavar="NAME", help="of a text file, such as gbk, cp1252 or utf-16 (default: UTF-8)")
    add("--sheet", metavar="NAME", help="the sheet of a workbook, by name or number")


def read_table_file(arguments: argparse.Namespace) -> Table:
    given = {field.name: getattr(arguments, field.name) for field in fields(Options)}
    return read_table(arguments.file, **{name: value for name, value in given.items() if value is not None})
