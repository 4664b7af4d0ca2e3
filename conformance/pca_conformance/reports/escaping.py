"""Text for a terminal or a spreadsheet. Names and messages from users must not control either."""

from __future__ import annotations

import codecs
import csv
import io
import re
from collections.abc import Iterable, Sequence

from anyascii import anyascii

# Control characters, bidirectional overrides and lone surrogates.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_SYMBOL_NAMES = str.maketrans(
    {
        "λ": "lambda",
        "μ": "mu",
        "σ": "sigma",
        "α": "alpha",
        "Σ": "Sigma",
        "Λ": "Lambda",
        "√": "sqrt ",
        "\u0302": "^",
    }
)


def make_printable(text: str) -> str:
    return _CONTROL.sub("�", text)


def _transliterate_error(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return anyascii(error.object[error.start : error.end].translate(_SYMBOL_NAMES)), error.end


codecs.register_error("transliterate", _transliterate_error)


def make_encodable(text: str, encoding: str) -> str:
    """Spell in ASCII whatever `encoding` lacks."""
    return text.encode(encoding, "transliterate").decode(encoding)


def escape_formula(text: str) -> str:
    """Prefix an apostrophe to text such as =A1, which a spreadsheet would run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def format_csv(rows: Iterable[Sequence[str]], delimiter: str = ",") -> str:
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows(rows)
    text = file.getvalue()
    return text if text.isascii() else f"\ufeff{text}"  # Excel needs the byte order mark
