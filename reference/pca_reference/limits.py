"""The limits on input, checked before any work starts, and the error for what cannot be proved."""

from __future__ import annotations

from numbers import Integral

MAX_DIGITS = 10_000
MAX_ORDER = 2_000  # min(row count, column count)
MAX_CELLS = 10**9
MAX_COLUMNS = 10**6
MAX_AXIS_DIGITS = 4 * 10**8  # order² × digits
MAX_EXPONENT = 5_000  # of ten, in an entry
MAX_DENOMINATOR_DIGITS = 30_000  # of the common denominator of a table
MAX_ROTATION_WORK = 10**8  # rows × order² for the two mpmath routes
MAX_BITS = 2**19  # the working precision at which a proof is abandoned

METHODS = ("auto", "jacobi", "svd", "refine")


class UnprovedError(ArithmeticError):
    """The requested digits could not be proved, so none are returned."""


class Undecided(Exception):
    """The enclosures are too wide to decide a query. Caught inside the package: precision then rises."""


def check_integer(name: str, value: object, minimum: int, maximum: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not minimum <= int(value) <= maximum:
        raise ValueError(f"{name} must be an integer from {minimum} to {maximum:,}, not {value!r}")
    return int(value)


def check_boolean(name: str, value: object) -> bool:
    if value not in (True, False):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def check_digits(digits: object) -> int:
    return check_integer("digits", digits, 1, MAX_DIGITS)


def check_shape(name: str, row_count: int, column_count: int) -> None:
    if row_count == 0 or column_count == 0:
        raise ValueError(f"{name} is empty: it has {row_count} rows and {column_count} columns")
    if row_count * column_count > MAX_CELLS or column_count > MAX_COLUMNS:
        raise ValueError(
            f"{name} is {row_count:,} × {column_count:,}; "
            f"the limit is {MAX_CELLS:,} cells and {MAX_COLUMNS:,} columns"
        )


def check_problem_size(name: str, row_count: int, column_count: int, digits: int, method: str) -> None:
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
    order = min(row_count, column_count)
    size = f"{name} is {row_count:,} × {column_count:,}"
    if order > MAX_ORDER:
        raise ValueError(f"{size}; the limit for the smaller of the two is {MAX_ORDER:,}")
    if order**2 * digits > MAX_AXIS_DIGITS:
        raise ValueError(f"{size}; the limit for digits at that size is {MAX_AXIS_DIGITS // order**2:,}")
    length = {"jacobi": order, "svd": max(row_count, column_count)}.get(method, 0)
    if length * order**2 > MAX_ROTATION_WORK:
        raise ValueError(f"{size}, over the limit of method={method!r}; use method='auto'")
