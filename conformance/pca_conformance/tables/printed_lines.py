"""The lines of a printed result, each split into a label and numbers."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from pca_conformance.tables.grid import decode_text, infer_delimiter, read_text
from pca_conformance.tables.number_parsing import (
    NONFINITE,
    UnsavedFormula,
    infer_decimal_mark,
    is_missing,
    parse_number,
)
from pca_conformance.tables.options import Options

_WORD = re.compile(r'"[^"]*"|\[\d*,?\d*\](?!\S)|[^\s\[\]]+')  # R's "[1,]" is a word; numpy's brackets are not
_MARKED_NUMBER = re.compile(r"[*<\s]*(.*[.,]\d.*?)\s*(?:[*†‡ᵃᵇᶜ]*|[abc]|\([abc]\))")
_DECIMAL_COMMA_LINE = re.compile(r"\s*[-−]?\d*,\d+(?:[eE][-+]?\d+)?%?\s*")
_SCALE_FACTOR = re.compile(r"\s*1(?:\.0+)?e([-+]\d+)\s*\*\s*")  # MATLAB's, for the table below it
COLUMN_RANGE = re.compile(r"\s*Columns? (\d+)(?: (?:through|and|to) \d+)?:?\s*")


class Token(NamedTuple):
    """`start` and `stop` count characters in fixed-width text, and cells in a delimited file."""

    text: str
    start: int
    stop: int
    value: float | None = None  # None for text
    exponent: int = 0  # of its last digit
    digit_count: int = 0  # significant digits

    @property
    def is_integer(self) -> bool:
        return self.text.isdecimal()


@dataclass
class Line:
    number: int  # from 1
    text: str
    tokens: list[Token]
    is_fixed_width: bool
    label: str = ""
    cells: list[Token] = field(default_factory=list)  # the tokens after the label; none for a line of text

    @property
    def numbers(self) -> list[Token]:
        return [token for token in self.cells if token.value is not None]


def normalize_label(label: str) -> str:
    """R writes "Foreign language" as "Foreign.language", and SPSS as "Foreignlanguage"."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", label).casefold()))


def _split_file(path: Path, options: Options) -> list[Line]:
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        from pca_conformance.tables.workbooks import read_workbook

        grid = read_workbook(path, options)
    else:
        texts = decode_text(path, options).split("\n")
        if "\0" in texts[0]:
            raise ValueError("this is not text: save the result as CSV, text, xlsx or npy")
        # Labels and footnotes hold numbers between spaces, which must not outvote a clear delimiter.
        delimiter = infer_delimiter(text.replace(" ", "\xa0") for text in texts)
        delimiter = delimiter if delimiter in "\t;|" else infer_delimiter(texts)
        with_commas = [text for text in texts if "," in text and not re.search(r"[a-df-zA-DF-Z]", text)]
        is_one_column = with_commas and all(map(_DECIMAL_COMMA_LINE.fullmatch, with_commas))
        if delimiter == " " or (delimiter == "," and (is_one_column or not any("," in t for t in texts))):
            return [
                Line(number, text, [Token(w[0].strip('"'), *w.span()) for w in _WORD.finditer(text)], True)
                for number, text in enumerate(map(str.expandtabs, texts), 1)
            ]
        grid = read_text(path, replace(options, delimiter=None if texts[0].startswith("sep=") else delimiter))
    lines = []
    for number, row in zip(grid.lines, grid.rows, strict=True):
        if any(isinstance(cell, UnsavedFormula) for cell in row):
            raise ValueError(f"row {number} has a formula with no saved value: save it in a spreadsheet")
        cells = [cell if cell == cell.strip() else cell.strip() for cell in row]  # a StoredNumber stays one
        tokens = [Token(cell, index, index + 1) for index, cell in enumerate(cells) if cell]
        lines.append(Line(number, " ".join(token.text for token in tokens), tokens, False))
    return lines


def _parse_token(token: Token, mark: str, scale_exponent: int) -> Token:
    text = token.text
    if NONFINITE.fullmatch(text) and (text.lower() == "nan" or not is_missing(text)):
        return token._replace(value=math.nan)
    plain = parse_number(text, mark)
    if plain is None and (marked := _MARKED_NUMBER.fullmatch(text)):
        plain = parse_number(marked[1], mark)
    if plain is None:
        return token
    number = Decimal(plain)
    _, digits, exponent = number.as_tuple()
    value = 0.0 if "<" in text else float(f"{number:f}e{scale_exponent}" if scale_exponent else plain)
    # "<0.01" covers the same interval as a 0 that is rounded to a tenth, or a smaller one.
    exponent = number.adjusted() + 1 if "<" in text else int(exponent)
    return Token(text, token.start, token.stop, value, exponent + scale_exponent, len(digits) * bool(value))


def _count_label_tokens(line: Line, known_labels: Collection[str]) -> tuple[int, bool]:
    """Return the length of the label, and whether it is known. A known one may hold numbers, as "Item 1"."""
    tokens = line.tokens
    first = next((index for index, token in enumerate(tokens) if token.value is not None), len(tokens))
    for count in range(
        min(len(tokens), first + 8) if first else 0, max(first - 1, 0) * line.is_fixed_width, -1
    ):
        if normalize_label("".join(token.text for token in tokens[:count])) in known_labels:
            return count, True
    while first and is_missing(tokens[first - 1].text):
        first -= 1
    known = normalize_label("".join(token.text for token in tokens[:first])) in known_labels
    if line.is_fixed_width and not known:  # words may follow an integer of the label, as in "1. Chinese"
        for index, token in enumerate(tokens):
            if token.value is not None and token.exponent:
                break
            if token.value is None and not is_missing(token.text):
                first = max(first, index + 1)
    return first, known and first > 0


def _separate_label(line: Line, known_labels: Collection[str]) -> None:
    count, is_known = _count_label_tokens(line, known_labels)
    line.label, line.cells = " ".join(token.text for token in line.tokens[:count]), line.tokens[count:]
    words = [token for token in line.cells if token.value is None and not is_missing(token.text)]
    if line.is_fixed_width and line.numbers and not is_known:
        is_sentence = re.search(r"[:=<>]|^#", line.label) or (count > 3 and "  " not in line.text.strip())
        has_prose = any(not re.search(r"\d", word.text) for word in words)
        if has_prose or (is_sentence and len(line.cells) == 1) or COLUMN_RANGE.fullmatch(line.text):
            line.cells = []
    if not line.numbers:
        line.cells = []


def read_lines(path: Path, options: Options, known_labels: Collection[str]) -> Iterator[Line]:
    """Yield the lines that hold letters or digits. `known_labels` are in the form of `normalize_label`."""
    lines = [line for line in _split_file(path, options) if any(map(str.isalnum, line.text))]
    mark, ambiguous_cell = infer_decimal_mark((token.text for line in lines for token in line.tokens), False)
    # A result has fractions, so "2,170" among no other marks is not two thousand.
    mark = "," if ambiguous_cell else mark
    scale_exponent = 0
    for line in lines:
        if factor := _SCALE_FACTOR.fullmatch(line.text):
            scale_exponent = int(factor[1])
            continue
        if line.text.rstrip().endswith("="):
            scale_exponent = 0
        line.tokens = [_parse_token(token, mark, scale_exponent) for token in line.tokens]
        _separate_label(line, known_labels)
        yield line
