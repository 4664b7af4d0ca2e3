"""Rows of proved numbers, computed when they are read."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, overload

from mpmath import mpf

from pca_reference.fields import Field
from pca_reference.limits import check_digits
from pca_reference.progress import track_progress

Row = tuple[mpf, ...]
MAX_CACHED_ROWS = 4096


class Rows(Sequence[Row]):
    """A read-only sequence of tuples of mpmath numbers."""

    def __init__(self, field: Field) -> None:
        self._field = field
        self._indices = range(field.row_count)
        self._cache: dict[int, Row] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Rows, (self._field,)

    def __len__(self) -> int:
        return len(self._indices)

    @overload
    def __getitem__(self, index: int) -> Row: ...

    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...

    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        if isinstance(index, slice):
            indices, cached = self._indices[index], self._cache.copy()
            computed = self._field.generate_rows([row for row in indices if row not in cached])
            return [
                cached[row] if row in cached else self._store_row(row, next(computed))
                for row in track_progress(indices, "rows")
            ]
        index = self._normalize_index(index)
        if (numbers := self._cache.get(index)) is None:
            numbers = self._store_row(index, next(self._field.generate_rows([index])))
        return numbers

    def _store_row(self, index: int, numbers: Row) -> Row:
        if len(self._cache) >= MAX_CACHED_ROWS:
            self._cache.clear()
        self._cache[index] = numbers
        return numbers

    def _normalize_index(self, index: int) -> int:
        try:
            return self._indices[index]
        except IndexError:
            raise IndexError(f"row {index} is out of range for {len(self)} rows") from None

    def __repr__(self) -> str:
        return f"<{len(self)} rows of mpmath numbers, each computed when it is read>"

    def rounded(self, row: int | None = None, column: int | None = None, *, digits: int | None = None) -> Any:
        """Return all rows, one row or one entry as correctly rounded decimal strings.

        Parameters
        ----------
        row, column : int, optional
            Select one row, or one entry of it.
        digits : int, optional
            The default is the result's own.

        Returns
        -------
        str, list of str, or list of list of str
        """
        digits = self._field.prover.digits if digits is None else check_digits(digits)
        if row is None:
            return [
                self._field.compute_strings(index, digits) for index in track_progress(self._indices, "rows")
            ]
        strings = self._field.compute_strings(self._normalize_index(row), digits, column)
        return strings if column is None else strings[0]
