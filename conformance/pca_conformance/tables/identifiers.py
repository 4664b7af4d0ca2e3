"""Detection of columns that number or date the rows instead of measuring them."""

from __future__ import annotations

from datetime import datetime

import numpy as np

_DATE_FORMATS = {8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_CALENDAR_CYCLES = {(1, 4), (1, 7), (1, 12), (0, 23), (1, 24), (1, 52)}
_DATE_SAMPLE_SIZE = 100


def is_year(value: float) -> bool:
    """Return whether a number is in the range of years that tables record."""
    return 1700 <= value <= 2100


def is_date(text: str, formats: dict[int, str] = _DATE_FORMATS) -> bool:
    """Return whether a string of digits is a date such as 20240131, with or without a time."""
    try:
        return is_year(datetime.strptime(text, formats[len(text)]).year)
    except (KeyError, ValueError):
        return False


def _are_dates(values: np.ndarray, formats: dict[int, str]) -> bool:
    width = next(iter(formats))
    return all(is_date(f"{value:0{width}.0f}", formats) for value in values[:_DATE_SAMPLE_SIZE])


def _describe_calendar(values: np.ndarray, is_integer: bool, is_ordered: bool) -> str | None:
    low, high = values.min(), values.max()
    is_recent = is_integer and low >= 1900 and high <= 2050 and len(values) > 4
    if is_year(low) and is_year(high) and high - low >= 1 and (is_recent or (is_ordered and len(values) > 3)):
        return "years"
    other_formats = [{6: "%Y%m"}, {8: "%d%m%Y"}, {8: "%m%d%Y"}]
    if is_integer and low > 10**5 and any(_are_dates(values, formats) for formats in other_formats):
        return "dates"
    return None


def describe_identifier(values: np.ndarray, is_first: bool, is_beside_fractions: bool) -> str | None:
    """Return what a column appears to hold, or None if it appears to be a measurement.

    Parameters
    ----------
    values : ndarray of shape (n,)
        The column, without missing values.
    is_first : bool
        Whether it is the leftmost numeric column, where less evidence is required.
    is_beside_fractions : bool
        Whether other columns hold fractions. A pattern is less surprising in a table of small integers.
    """
    n = len(values)
    if n < 3:
        return None
    is_integer = bool((values == np.rint(values)).all()) and abs(values).max() < 2**53
    low, high, steps = values.min(), values.max(), np.diff(values)
    is_sorted = bool((steps >= 0).all() or (steps <= 0).all())
    restarts = np.flatnonzero(steps < 0) + 1
    is_cyclic = len(restarts) > 0 and bool(
        (values[restarts] == low).all() and (values[restarts - 1] == high).all()
    )
    if low == high or low < 0:
        return None
    if calendar := _describe_calendar(values, is_integer, is_sorted or (is_cyclic and n > 5)):
        return calendar
    if not is_integer:
        return None

    is_narrow = high - low < 0.05 * low  # a measurement rarely varies so little
    if abs(steps[0]) == 1 and (steps == steps[0]).all():
        is_typical = low >= 100 or (is_first and values[0] <= 1 and steps[0] > 0)
        min_count = 3 if is_typical else 5 if is_beside_fractions else 6 if low <= 1 else 10
        return "consecutive numbers" if n >= min_count else None
    if is_narrow and low >= 1000 and is_sorted and n > 4:
        return "serial numbers or time stamps"
    if (
        is_cyclic
        and n > (7 if is_beside_fractions else 11)
        and (low, high) in _CALENDAR_CYCLES
        and (steps <= 1).all()
    ):
        return "quarters, months or another calendar cycle"
    if high - low >= 2 * n and not (is_first and is_narrow):
        return None

    counts = np.unique(values, return_counts=True)[1]
    is_unique, has_no_gaps = len(counts) == n, len(counts) == high - low + 1
    if is_unique and has_no_gaps and n >= (5 if low >= 1000 or (is_first and low >= 100) else 10):
        return "consecutive numbers in another order"
    if is_unique and is_first and n > 4 and ((is_narrow and low >= 10**4) or (low >= 100 and n > 19)):
        return "serial numbers"
    is_numbering = is_first and (low <= 1 or low % 100 <= 1)
    if is_numbering and (steps > 0).all() and (n > 4 if low >= 100 else n > 9 and high < 1.5 * n):
        return "serial numbers"
    is_balanced = (
        counts.min() == counts.max() and len(counts) > 2 and (n > 7 or low >= 100 or is_beside_fractions)
    )
    if (
        is_numbering
        and has_no_gaps
        and (is_sorted or (is_cyclic and low > 0))
        and (is_balanced or (len(counts) > 9 and is_beside_fractions))
    ):
        return "the numbers of groups of rows"
    if has_no_gaps and low > 100 and low % (100 if is_first else 1000) == 1 and len(counts) > 2:
        return "serial numbers"
    return None
