"""The options of `read_table`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Kind = Literal["data", "matrix"]


@dataclass(frozen=True)
class Options:
    """How to read a file. None means: infer it, and raise ValueError if the file is ambiguous."""

    kind: Kind | None = None
    transpose: bool = False
    columns: Sequence[str] = ()
    exclude: Sequence[str] = ()
    labels: str | None = None  # a column, or "none"
    header: bool | None = None
    skip: int = 0
    skip_footer: int | None = None
    summary_rows: Literal["drop", "keep"] | None = None
    missing: Literal["drop-rows", "impute-mean"] | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8-sig"
    sheet: str | None = None

    def select_columns(self, names: Sequence[str], default_columns: Sequence[int]) -> list[int]:
        """Return the indices of `columns`, or else `default_columns`, without those of `exclude`."""
        requested = find_columns(self.columns, names) if self.columns else default_columns
        excluded = find_columns(self.exclude, names)
        return [column for column in dict.fromkeys(requested) if column not in excluded]


def find_columns(words: Sequence[str], names: Sequence[str]) -> list[int]:
    """Return the indices for names, numbers counted from 1, and ranges such as 2-5."""
    found: list[int] = []
    for word in words:
        span = re.fullmatch(r"([0-9]+)(?:-([0-9]+))?", word)
        if names.count(word) > 1:
            raise ValueError(f"several columns are named {word!r}: give the number of the one you mean")
        if word in names:
            found.append(names.index(word))
        elif span and 1 <= int(span[1]) <= int(span[2] or span[1]) <= len(names):
            found.extend(range(int(span[1]) - 1, int(span[2] or span[1])))
        else:
            raise ValueError(f"there is no column {word!r}; the columns are {format_list(names)}")
    return found


def format_list(names: Sequence[str]) -> str:
    """Join names with commas, omitting the middle of a long list."""
    return ", ".join(names if len(names) <= 12 else [*names[:10], "…", names[-1]])
