"""Round a ball to a decimal string, or raise Undecided if it is too wide for that.

Rounding is to nearest, and an exact tie goes toward zero. A `decade` e asks for digits down to
10^(e − digits), and None asks for significant digits. `find_exact` is called only for a very narrow ball that
contains a tie. It returns the exact value or its magnitude, or None if that is not known to be rational.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any

from mpmath import mpf

from pca_reference.balls import Ball, enclose_power_of_ten
from pca_reference.cells import parse_exact_argument
from pca_reference.exact import shift_left
from pca_reference.limits import Undecided, check_digits

ExactFinder = Callable[[], Fraction | None]
TIE_BITS = 40  # a narrower ball rarely contains a boundary by chance, so exact algebra is worth its cost
EXACT_GUARD_BITS = 64  # a rational number enclosed with these extra bits is always decided


@lru_cache(maxsize=1024)
def get_promised_bits(digits: int) -> int:
    """Return a number of bits whose last is worth less than 10^−digits / 100."""
    return math.ceil(digits * math.log2(10)) + 8


def to_string(value: Ball | None, digits: int, decade: int | None, find_exact: ExactFinder) -> str:
    """Return the correctly rounded string of the number that the ball encloses. None is 0/0."""
    if value is None:
        return "nan"
    if value.is_zero:
        return "0"
    if decade is None:
        count, exponent = _round_significant(value, digits, find_exact)
    else:
        exponent = decade - digits
        count = _round_magnitude(value, exponent, find_exact)
    if not count:
        return "0"
    return str(Decimal(f"{'-' if value.midpoint < 0 else ''}{Decimal(count)}e{exponent}")).lower()


def get_root_decade(square: Ball, digits: int, find_exact: ExactFinder) -> int:
    """Return ⌊E / 2⌋, where E is the decimal exponent of the square once it is rounded to `digits`."""
    return (_round_significant(square, digits, find_exact)[1] + digits - 1) // 2


def to_decimal(value: Any, digits: int) -> str:
    """Round one number, taken as exact, to significant digits by the rule of `PCAResult.rounded`.

    Parameters
    ----------
    value : int, float, str, Decimal, Fraction or mpf
        The number. A float means its binary value.
    digits : int
        The number of significant digits, from 1 to 10,000.

    Returns
    -------
    str
        The nearest decimal. An exact tie goes toward zero, and NaN gives "nan".

    Examples
    --------
    >>> to_decimal(0.45, 1), to_decimal("0.45", 1)
    ('0.5', '0.4')
    """
    digits = check_digits(digits)
    if value != value:
        return "nan"
    exponent = 0
    if isinstance(value, mpf) and value._mpf_[1] and not callable(value):
        # A variance can be far larger or smaller than any input may be, so its exponent is kept apart.
        sign, mantissa, exponent, _ = map(int, value._mpf_)
        exact = Fraction(-mantissa if sign else mantissa)
    else:
        exact = parse_exact_argument("value", value)
    ball = Ball.from_rational(exact, get_promised_bits(digits) + EXACT_GUARD_BITS) * Ball(1, 0, exponent)
    return to_string(ball, digits, None, lambda: exact * Fraction(2) ** exponent)


def _round_magnitude(value: Ball, exponent: int, find_exact: ExactFinder) -> int:
    """Return ⌈|value| / 10^exponent − 1/2⌉."""
    scaled = value * enclose_power_of_ten(-exponent, (value.midpoint.bit_length() | 63) + 64)
    magnitude, shift = abs(scaled.midpoint), scaled.exponent + 1
    count: int = -shift_left(-magnitude - scaled.radius, shift) >> 1  # ⌈x − 1/2⌉ = ⌊⌈2x⌉ / 2⌋
    if count == -shift_left(-magnitude + scaled.radius, shift) >> 1:
        return count
    exact = find_exact() if scaled.has_radius_below(-TIE_BITS) else None
    if exact is None:
        raise Undecided
    return math.ceil(abs(exact) / Fraction(10) ** exponent - Fraction(1, 2))


def _round_significant(value: Ball, digits: int, find_exact: ExactFinder) -> tuple[int, int]:
    """Return a count of `digits` digits and its power of ten."""
    lowest = abs(value.midpoint) - value.radius
    if lowest <= 0:
        raise Undecided
    # Start at or below the right exponent. A value at a power of ten rounds alike from either side.
    exponent = math.floor(math.log10(lowest) + value.exponent * math.log10(2) - 1e-6) - digits + 1
    while (count := _round_magnitude(value, exponent, find_exact)) > 10**digits:
        exponent += 1
    return (count // 10, exponent + 1) if count == 10**digits else (count, exponent)
