"""The format's rounding rule, applied to every point of a ball at once."""

from __future__ import annotations

from decimal import Decimal
from math import floor

from flint import arb, fmpq, fmpz

MAX_MARGIN = fmpq(1, 10**9)


class Undecided(Exception):
    """The balls are too wide to settle a question, so the proof starts again with more bits."""


def is_greater(left: arb, right: arb | int) -> bool:
    if left > right:
        return True
    if left < right:
        return False
    raise Undecided


class Rounding:
    """Rounds a magnitude up past a fraction of 1/2 + margin/π, which no algebraic number equals."""

    def __init__(self, margin: fmpq) -> None:
        self._margin = margin
        self.met_tie = False  # whether a fraction that may exceed 1/2 was rounded down

    def _count_units(self, value: arb, exponent: int) -> fmpz:
        shifted = abs(value) / arb(10) ** exponent + 0.5
        units = (shifted - self._margin / arb.pi()).floor().unique_fmpz() if shifted.is_finite() else None
        if units is None:
            raise Undecided
        self.met_tie |= not shifted < units + 1
        return units

    def round_to_exponent(self, value: arb, exponent: int) -> str:
        """The value rounded to a multiple of 10^exponent."""
        units = self._count_units(value, exponent)
        if units == 0:
            return "0"
        return str(Decimal(f"{'' if is_greater(value, 0) else '-'}{units}e{exponent}")).lower()

    def round_significant(self, value: arb, digits: int) -> str:
        """A value that is positive, or exactly zero, rounded to significant digits."""
        if value.is_zero():
            return "0"
        if not (value.is_finite() and value > 0):
            raise Undecided
        decade = floor(float((value.lower().log() / arb(10).log()).mid()) - 0.01)
        exponent = decade - digits + 1  # a first guess that is never too high
        while self._count_units(value, exponent) >= 10**digits:
            exponent += 1
        return self.round_to_exponent(value, exponent)
