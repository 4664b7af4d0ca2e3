"""Normalisation of numbers written with decimal commas, separators, currency signs and the like."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal

_MISSING_MARKERS = r"NA|NaN|nan|NAN|N/A|n/a|#N/A|null|NULL|None|<NA>|\?"
_MISSING_VALUE = re.compile(rf"{_MISSING_MARKERS}|[-–—.]?")
NONFINITE = re.compile(rf"{_MISSING_MARKERS}|[-+]?(?i:inf|infinity)|#[A-Z/0]+[!?]?")
_UNIT_SIGN = re.compile(r"[$€£¥₹%]")
_EXPONENT = r"(?:[eE][-+]?[0-9]{1,4})?"
_NUMERIC_LINE = re.compile(r"(?m)^[^\w\n]*\d[^\na-df-zA-DF-Z]*$")  # necessary for a number, and quick to test
_INTEGER = re.compile(r"\s*[0-9]{1,30}(?:\.0)?\s*")
_MAX_VOTES = 200


class StoredNumber(str):
    """A number that a workbook stored as a number. No decimal mark applies to it."""


class UnsavedFormula(str):
    """A workbook's formula that was never calculated. It counts as a number, but has no value."""


def _build_plain_pattern(mark: str) -> str:
    return rf"[-+]?(?:[0-9]+(?:[{mark}][0-9]*)?|[{mark}][0-9]+){_EXPONENT}"


_PLAIN = {mark: re.compile(_build_plain_pattern(mark)) for mark in (".", ",", ".,")}
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9][0-9]{{0,2}}([{other} '’])[0-9]{{3}}(?:\1[0-9]{{3}})*(?:[{mark}][0-9]+)?")
    for mark, other in (".,", ",.")
}


def parse_number(cell: str, mark: str) -> str | None:
    """Return the cell in plain form, such as "-1234.5", or None if it is no number under `mark`."""
    if isinstance(cell, StoredNumber):
        return str(cell)
    if _PLAIN[mark].fullmatch(cell):
        return cell.replace(",", ".")
    if not cell.isascii():
        # Full-width digits and no-break spaces are folded. Superscripts are not: 10² is not 102.
        folded = (c if unicodedata.category(c) == "No" else unicodedata.normalize("NFKC", c) for c in cell)
        cell = "".join(folded).replace("−", "-").replace("–", "-")
    percent = cell.strip().endswith("%")
    if "%" in cell and not percent:
        return None
    text = cell.strip()
    if sign := _UNIT_SIGN.search(text):
        before, after = text[: sign.start()].strip(), text[sign.end() :].strip()
        if before not in ("", "-", "(") and after not in ("", ")"):
            return None
        text = before + after
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    elif text.endswith("-"):
        text = "-" + text[:-1]
    if grouped := _GROUPED[mark].fullmatch(text):
        text = text.replace(grouped[1], "")
    if not _PLAIN[mark].fullmatch(text):
        return None
    text = text.replace(",", ".")
    if percent:
        negative, digits, exponent = Decimal(text).as_tuple()
        return str(Decimal((negative, digits, int(exponent) - 2)))
    return text


def is_number(cell: str) -> bool:
    """Return whether the cell is a number under either decimal mark."""
    if isinstance(cell, UnsavedFormula) or _PLAIN[".,"].fullmatch(cell):
        return True
    return bool(_NUMERIC_LINE.search(cell) and (parse_number(cell, ".") or parse_number(cell, ",")))


def is_missing(cell: str) -> bool:
    """Return whether the cell is empty or marks a missing value. An infinity or an error does not."""
    return bool(_MISSING_VALUE.fullmatch(cell.strip()))


def contains_number(cells: Iterable[str]) -> bool:
    """Return whether any cell is a number. One search rules out most columns of text."""
    cells = list(cells)
    may_contain = _NUMERIC_LINE.search("\n".join(cells)) or UnsavedFormula in set(map(type, cells))
    return bool(may_contain) and any(map(is_number, cells))


def find_unit_sign(cell: str) -> str:
    """Return the currency or percent sign in a cell, if any."""
    sign = _UNIT_SIGN.search(cell)
    return sign[0] if sign else ""


def parse_integers(cells: Sequence[str]) -> list[int] | None:
    """Return the cells as integers, if every one is written as an integer."""
    if all(map(_INTEGER.fullmatch, cells)):
        return [int(cell.partition(".")[0]) for cell in cells]
    return None


def infer_decimal_mark(cells: Iterable[str], points_may_group: bool) -> tuple[str, str | None]:
    """Return the mark that most cells require and, if none requires either, an ambiguous cell."""
    votes: Counter[str] = Counter()
    ambiguous_cell = None
    for cell in cells:
        if isinstance(cell, StoredNumber) or ("," not in cell and "." not in cell):
            continue
        point, comma = parse_number(cell, "."), parse_number(cell, ",")
        if point and comma:
            if "," in cell or points_may_group:
                ambiguous_cell = ambiguous_cell or cell
        elif point or comma:
            votes["." if point else ","] += 1
            if votes.total() == _MAX_VOTES:
                break
    return (votes.most_common(1)[0][0], None) if votes else (".", ambiguous_cell)
