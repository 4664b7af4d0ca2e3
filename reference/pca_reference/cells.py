"""The exact value of one number, in whatever type it comes."""

from __future__ import annotations

import reprlib
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from numbers import Rational
from typing import Any

import numpy as np

from pca_reference.limits import MAX_EXPONENT

MAX_MAGNITUDE = 10**MAX_EXPONENT
OUT_OF_RANGE = f"is over the limit of 1e±{MAX_EXPONENT}"


def to_exact_ratio(value: Any) -> tuple[int, int]:
    """Return numerator and denominator. The ValueError's text is a predicate for the value's location."""
    try:
        numerator, denominator = _convert_to_ratio(value)
    except (InvalidOperation, ValueError, OverflowError, ZeroDivisionError, AttributeError):
        raise ValueError(f"is {_format_value(value)}, not a finite real number") from None
    except _OutOfRangeError:
        raise ValueError(OUT_OF_RANGE) from None
    size = abs(numerator)
    if size and abs(size.bit_length() - denominator.bit_length()) > MAX_MAGNITUDE.bit_length():
        raise ValueError(OUT_OF_RANGE)
    return numerator, denominator


def parse_exact_argument(name: str, value: Any) -> Fraction:
    """Return the exact value of an argument, or raise a ValueError that names it."""
    try:
        return Fraction(*to_exact_ratio(value))
    except ValueError as error:
        raise ValueError(f"{name} {error}") from None


class _OutOfRangeError(Exception):
    """Raised before a power such as 1e999999999 is expanded."""


def _convert_to_ratio(value: Any) -> tuple[int, int]:
    if isinstance(value, str):
        if "/" in value:
            numerator, denominator = (Fraction(*_convert_to_ratio(part)) for part in value.split("/"))
            return (numerator / denominator).as_integer_ratio()
        value = Decimal(value)
    if isinstance(value, Decimal):
        if value and abs(value.adjusted()) > MAX_EXPONENT:
            raise _OutOfRangeError
    elif isinstance(value, np.bool_):
        return int(value), 1
    elif isinstance(value, np.timedelta64):  # numpy counts it among the integers, and NaT with it
        raise ValueError
    elif isinstance(value, Rational):
        return int(value.numerator), int(value.denominator)
    elif hasattr(value, "_mpf_"):
        if callable(value):  # a constant such as mp.pi has no exact value: it follows the caller's precision
            raise ValueError
        sign, mantissa, exponent, size = map(int, value._mpf_)
        if not mantissa and exponent:
            raise ValueError
        if abs(exponent + size) > MAX_MAGNITUDE.bit_length():
            raise _OutOfRangeError
        return (-mantissa if sign else mantissa) << max(exponent, 0), 1 << max(-exponent, 0)
    ratio: tuple[int, int] = value.as_integer_ratio()
    return ratio


def _format_value(value: Any) -> str:
    return str(value) if isinstance(value, np.number) else reprlib.repr(value)
