"""Rows of text cells. The rows of a text file stay unsplit, so a large file never has an object per cell."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, repeat
from typing import Any, overload

import numpy as np

SAMPLE_ROWS = 100  # the layout of a table is inferred from this many rows
SEPARATOR = "\x1f"  # ASCII's unit separator, which no cell contains


class Rows(Sequence[Sequence[str]]):
    """Rows that are stored as sequences of cells, and may differ in length."""

    separator = SEPARATOR

    def __init__(self, records: Sequence[Any]) -> None:
        self._records = records

    def __len__(self) -> int:
        return len(self._records)

    @overload
    def __getitem__(self, index: int) -> Sequence[str]: ...
    @overload
    def __getitem__(self, index: slice) -> list[Sequence[str]]: ...
    def __getitem__(self, index: int | slice) -> Sequence[str] | list[Sequence[str]]:
        if isinstance(index, slice):
            return list(map(self._split_record, self._records[index]))
        return self._split_record(self._records[index])

    def _split_record(self, record: Any) -> Sequence[str]:
        cells: Sequence[str] = record
        return cells

    def _join_records(self, records: Sequence[Any]) -> Iterable[str]:
        return map(SEPARATOR.join, records)

    def _replace_records(self, records: Sequence[Any]) -> Rows:
        return Rows(records)

    def select_rows(self, indices: Sequence[int]) -> Rows:
        """Return the rows at `indices`."""
        return self._replace_records(select_items(self._records, indices))

    @cached_property
    def head(self) -> list[Sequence[str]]:
        """The first `SAMPLE_ROWS` rows."""
        return self[:SAMPLE_ROWS]

    @cached_property
    def lengths(self) -> np.ndarray:
        """The number of cells in each row."""
        return np.fromiter(map(len, self._records), int, len(self))

    def get_column(self, column: int) -> list[str]:
        """Return one cell of each row, with an empty string where the row is too short."""
        return [row[column] if column < len(row) else "" for row in self._records]

    def contains_character(self, character: str) -> bool:
        """Return whether any cell contains `character`."""
        return character != self.separator and any(
            character in text for text in self._join_records(self._records)
        )

    def join_block(self, start: int, stop: int, width: int) -> str:
        """Return the rows from `start` to `stop`, each padded to `width` cells, joined by `separator`."""
        texts, paddings = self._join_records(self._records[start:stop]), width - self.lengths[start:stop]
        if paddings.any():
            texts = (
                text + self.separator * count for text, count in zip(texts, paddings.tolist(), strict=True)
            )
        return self.separator.join(texts)


class TextRows(Rows):
    """Rows that are stored as strings, in which every `separator` separates two cells."""

    def __init__(self, records: Sequence[str], separator: str) -> None:
        super().__init__(records)
        self.separator = separator

    def _split_record(self, record: str) -> list[str]:
        cells = record.split(self.separator)
        return [cell.lstrip(" ") for cell in cells] if " " in record else cells

    def _join_records(self, records: Sequence[str]) -> Iterable[str]:
        return records

    def _replace_records(self, records: Sequence[str]) -> Rows:
        return TextRows(records, self.separator)

    @cached_property
    def lengths(self) -> np.ndarray:
        separator_counts = map(str.count, self._records, repeat(self.separator))
        return np.asarray(np.fromiter(separator_counts, int, len(self)) + 1)

    def get_column(self, column: int) -> list[str]:
        separator, shortest = self.separator, int(self.lengths.min())
        records = self._records
        if column == 0 and shortest > 1:  # usually the labels
            return [record[: record.find(separator)].lstrip(" ") for record in records]
        if column >= shortest:
            records = [record + separator * column for record in records]
        elif shortest == self.lengths.max() and 2 * column > shortest:
            return [record.rsplit(separator, shortest - column)[1].lstrip(" ") for record in records]
        return [record.split(separator, column + 1)[column].lstrip(" ") for record in records]


class Column(Sequence[str]):
    """A column of `rows`, which is extracted only if more than its first cells are read."""

    def __init__(self, rows: Rows, index: int) -> None:
        self._rows, self._index = rows, index

    def __len__(self) -> int:
        return len(self._rows)

    @cached_property
    def _cells(self) -> list[str]:
        return self._rows.get_column(self._index)

    def _get_cell(self, row: Sequence[str]) -> str:
        return row[self._index] if self._index < len(row) else ""

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            is_in_head = (
                len(self) <= SAMPLE_ROWS or 0 <= (index.start or 0) < (index.stop or -1) <= SAMPLE_ROWS
            )
            return list(map(self._get_cell, self._rows.head[index])) if is_in_head else self._cells[index]
        return self._get_cell(self._rows.head[index] if 0 <= index < SAMPLE_ROWS else self._rows[index])

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self[part] for part in (slice(SAMPLE_ROWS), slice(SAMPLE_ROWS, None)))


def select_items(items: Sequence[Any], indices: Sequence[int]) -> Sequence[Any]:
    """Return the items at `indices`, by slicing if they are a range."""
    return items[indices.start : indices.stop] if isinstance(indices, range) else [items[i] for i in indices]
