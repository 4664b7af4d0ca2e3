"""The role of each column: a variable, the row labels, or unused."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from pca_conformance.tables.identifiers import describe_identifier, is_date, is_year
from pca_conformance.tables.layout import Layout
from pca_conformance.tables.number_parsing import NONFINITE, contains_number, is_number, parse_integers
from pca_conformance.tables.options import Options, find_columns
from pca_conformance.tables.rows import SAMPLE_ROWS

IDENTIFIER_NAME = re.compile(r"(?i:(.*[ _.-])?id|id[_.].*|unnamed: \d+|rownames)|.*[a-z](ID|Id)|.*[序编学]号")
_COUNTER = re.compile(r"(?i)#|no\.?|nr\.?|number|index|idx|row|obs\.?|observation|case|sample|样本")
_YEAR = re.compile(r"(?i)year|年份?|年度")
_CENSORED_NUMBER = re.compile(r"[<>≤≥~≈]=?\s*-?[\d.,]+|-?\d{1,3}/\d{1,3}|-?[\d.,]+\s*±\s*[\d.,]+")
_NUMBER_WITH_UNIT = re.compile(r"[-+]?[\d.,]+\s*([^\d\s.,]{1,8})")
_ZERO_PADDED = re.compile(r"0[0-9]+")


@dataclass(frozen=True)
class Roles:
    """Column indices by role. `names` covers every column, with x1, x2, ... for unnamed variables."""

    names: list[str]
    variables: list[int]
    labels: int | None
    unused: list[int]
    identifiers: list[int]  # numeric columns that number or date the rows


def _is_text(cells: Sequence[str]) -> bool:
    """Return whether no cell is a number. One number makes the column numeric, and its other cells errors."""
    if is_number(cells[0]):
        return False
    words = set(map(str.strip, cells)) - {""}
    if contains_number(cells) or all(map(NONFINITE.fullmatch, words)):
        return False
    if all(map(_CENSORED_NUMBER.fullmatch, words)):
        return False
    if not all(map(_NUMBER_WITH_UNIT.fullmatch, words)):
        return True
    units = {_NUMBER_WITH_UNIT.sub(r"\1", word) for word in words}
    return len(units) > 1 or units == {"年"}


def _holds_for_most(cells: Sequence[str], predicate: Callable[[int], bool]) -> bool:
    """Return whether most cells are integers that satisfy `predicate`. A summary row may hold anything."""
    integers = [parse_integers([cell]) for cell in cells[:SAMPLE_ROWS]]
    return 3 * sum(bool(value and predicate(value[0])) for value in integers) >= 2 * len(integers)


def _is_row_number(layout: Layout, column: int, is_leftmost: bool) -> bool:
    title, cells = layout.get_title(column), layout.columns[column]
    if IDENTIFIER_NAME.fullmatch(title):
        return _holds_for_most(cells, lambda value: True)
    is_unnamed = layout.header is not None and not title
    values = parse_integers(cells) if is_unnamed or _COUNTER.fullmatch(title) else None
    if values is None:
        return False
    if is_unnamed and is_leftmost:
        return len(set(values)) == len(values)
    return values[0] <= 1 and values == list(range(values[0], values[0] + len(values)))


def _is_calendar(layout: Layout, column: int) -> bool:
    cells = layout.columns[column]
    if _YEAR.fullmatch(layout.get_title(column)):
        return _holds_for_most(cells, is_year)
    starts_with_date = len(cells) > 2 and any(is_date(cell.strip()) for cell in cells[:2])
    return starts_with_date and _holds_for_most(cells, lambda value: is_date(str(value)))


def assign_roles(layout: Layout, options: Options) -> Roles:
    """Classify the columns. An identifier is left out only where that is certain."""
    indices = range(len(layout.columns))
    titles = [layout.get_title(j) for j in indices]
    present = [j for j in indices if titles[j] or any(map(str.strip, layout.columns[j]))]
    text = [j for j in present if _is_text(layout.columns[j])]
    numeric = sorted(set(present) - set(text))
    row_numbers: list[int] = []
    calendar: list[int] = []
    if options.labels != "none":
        row_numbers = [j for j in numeric if _is_row_number(layout, j, j == present[0])]
        calendar = [j for j in numeric if _is_calendar(layout, j)]
        if set(calendar) == set(numeric):
            calendar = []
    if options.labels is None:
        labels = next(iter(text[:1] if text[:1] == present[:1] else row_numbers + text + calendar), None)
    else:
        labels = None if options.labels == "none" else find_columns([options.labels], titles)[0]
    identifiers = sorted({*row_numbers, *calendar})
    variables = [j for j in numeric if j not in identifiers and j != labels]
    default_names = {j: f"x{rank}" for rank, j in enumerate(variables, 1)}
    names = [titles[j] or default_names.get(j) or layout.body.locate_column(j) for j in indices]
    return Roles(names, variables, labels, sorted(set(present) - {*variables, labels}), identifiers)


def format_column_option(layout: Layout, *columns: int) -> str:
    """Return the value that selects these columns in a command-line option."""
    titles = layout.header or []

    def format_column(column: int) -> str:
        title = layout.get_title(column)
        is_usable = title and "," not in title and not title.startswith("-") and titles.count(title) == 1
        return title if is_usable else str(column + 1)

    return shlex.quote(",".join(map(format_column, columns)))


def _describe_by_text(layout: Layout, column: int, is_first: bool, is_integer: bool) -> str | None:
    title = layout.get_title(column)
    if layout.header is not None and not title:
        return "has no name"
    if is_first and IDENTIFIER_NAME.fullmatch(title):
        return "is named as an identifier"
    cells = layout.columns[column][:10] if is_integer else []
    if any(map(_ZERO_PADDED.fullmatch, cells)) and parse_integers(cells):
        return "holds codes with leading zeros"
    return None


def reject_identifiers(layout: Layout, used: Sequence[int], values: np.ndarray, options: Options) -> None:
    """Raise ValueError if a column of `used`, whose numbers are `values`, may number or date the rows."""
    if options.labels == "none" or options.columns or len(used) < 2:
        return
    head = values[:SAMPLE_ROWS]
    is_integer = ~(head % 1 > 0).any(axis=0)
    is_candidate = is_integer | ~((head < 1700) | (head > 2100)).any(axis=0)  # or decimal years
    if len(values) > SAMPLE_ROWS:  # most columns of a large table are ruled out by their first rows
        steps, ordered = np.diff(head, axis=0), np.sort(head, axis=0)
        is_sequence = ((steps == 0) | (steps == 1)).mean(axis=0) > 0.7
        is_sequence[0] = True
        is_candidate &= is_sequence | (ordered[0] >= 1000) | (np.diff(ordered, axis=0) > 0).all(axis=0)
    is_candidate |= [bool(_YEAR.fullmatch(layout.get_title(j))) for j in used]
    patterns = {}
    for k in np.flatnonzero(is_candidate).tolist():
        column = values[:, k]
        is_first = k == 0 and options.labels is None
        if pattern := describe_identifier(column[~np.isnan(column)], is_first, not is_integer.all()):
            patterns[used[k]] = pattern
        elif _YEAR.fullmatch(layout.get_title(used[k])) and is_integer[k]:
            patterns[used[k]] = "years"
    # A pattern that most columns share is a property of the data, as in a table of ranks.
    if len(patterns) == len(used) or (len(patterns) > 2 and 2 * len(patterns) > len(used)):
        counts_rows = patterns.get(used[0]) == "consecutive numbers" and values[0, 0] <= 1
        patterns = {used[0]: patterns[used[0]]} if counts_rows else {}
    reasons = {j: f"appears to hold {pattern}" for j, pattern in patterns.items()}
    reasons |= {
        j: reason
        for k, j in enumerate(used)
        if (reason := _describe_by_text(layout, j, k == 0, is_integer[k]))
    }
    if not reasons:
        return
    columns = sorted(reasons)
    clauses = [f"{layout.locate_column(j)} {reasons[j]}" for j in columns[:3]]
    option = "--labels" if columns == [used[0]] and options.labels is None else "--exclude"
    raise ValueError(
        f"{'; '.join(clauses)}. An identifier or a date is not a variable: give {option} "
        f"{format_column_option(layout, *columns)} to leave it out, or --labels none to analyse it"
    )
