"""Rigorous arithmetic on Python integers: a number, or an array, with a bound on its error.

There is no global precision, so threads do not interact. A result is as accurate as its operands, and bits
far below the error bound are dropped.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from flint import fmpz_mat

from pca_reference.exact import (
    FLINT_MIN_BITS,
    Integers,
    floor_divide,
    floor_sqrt,
    from_flint,
    get_bit_length,
    shift_left,
    to_flint,
    to_integer_array,
)
from pca_reference.limbs import Floats, join_limbs, read_signed_fields
from pca_reference.limits import Undecided

RADIUS_BITS = 32
MAX_PYTHON_PRODUCTS = 4


class Ball:
    """The real numbers within radius · 2^exponent of midpoint · 2^exponent."""

    __slots__ = ("exponent", "midpoint", "radius")

    def __init__(self, midpoint: int, radius: int = 0, exponent: int = 0) -> None:
        excess = radius.bit_length() - RADIUS_BITS
        if excess > 0:
            midpoint, radius, exponent = midpoint >> excess, (radius >> excess) + 2, exponent + excess
        self.midpoint: int = midpoint
        self.radius: int = radius
        self.exponent: int = exponent

    @classmethod
    def from_rational(cls, value: Fraction | int, bits: int) -> Ball:
        """Enclose a rational number, with a relative radius of at most 2^−bits."""
        numerator, denominator = value.numerator, value.denominator
        if not numerator:
            return ZERO
        shift = bits + 2 + denominator.bit_length() - numerator.bit_length()
        return cls(floor_divide(shift_left(numerator, shift), denominator), 1, -shift)

    @property
    def is_zero(self) -> bool:
        """Whether the ball is exactly zero."""
        return not (self.midpoint or self.radius)

    def __neg__(self) -> Ball:
        return Ball(-self.midpoint, self.radius, self.exponent)

    def __add__(self, other: Ball) -> Ball:
        if self.is_zero or other.is_zero:
            return other if self.is_zero else self
        coarse, fine = (self, other) if self.exponent > other.exponent else (other, self)
        shift = coarse.exponent - fine.exponent
        return Ball(
            (coarse.midpoint << shift) + fine.midpoint, (coarse.radius << shift) + fine.radius, fine.exponent
        )

    def __sub__(self, other: Ball) -> Ball:
        return self + -other

    def __mul__(self, other: Ball) -> Ball:
        radius = abs(self.midpoint) * other.radius + (abs(other.midpoint) + other.radius) * self.radius
        return Ball(self.midpoint * other.midpoint, radius, self.exponent + other.exponent)

    def invert(self) -> Ball:
        """Enclose 1/x for a positive ball: |1/x − 1/m| ≤ r / (m(m − r))."""
        if self.midpoint <= self.radius:
            raise Undecided
        shift = 2 * self.midpoint.bit_length() + 2
        inverse = floor_divide(1 << shift, self.midpoint)
        radius = (inverse + 1) * self.radius // (self.midpoint - self.radius) + 2
        return Ball(inverse, radius, -shift - self.exponent)

    def sqrt(self) -> Ball:
        """Enclose √x for a positive ball: |√x − √m| ≤ r / √m."""
        if self.midpoint <= self.radius:
            raise Undecided
        shift = self.midpoint.bit_length() + 2
        shift += (self.exponent - shift) % 2
        root = floor_sqrt(self.midpoint << shift)
        return Ball(root, (self.radius << shift) // root + 2, (self.exponent - shift) // 2)

    def has_radius_below(self, exponent: int) -> bool:
        """Return whether the radius is below 2^exponent."""
        return not self.radius or self.radius.bit_length() + self.exponent <= exponent

    def get_bounds(self, bits: int) -> tuple[int, int]:
        """Return integers that enclose the ball times 2^bits."""
        shift = self.exponent + bits
        return shift_left(self.midpoint - self.radius, shift), -shift_left(
            -self.midpoint - self.radius, shift
        )


ZERO = Ball(0)


class FixedVector(NamedTuple):
    """No entry of the true vector is further than error / 2^bits from entries / 2^bits."""

    entries: Integers
    bits: int
    error: int

    @classmethod
    def from_balls(cls, balls: Sequence[Ball], precision: int) -> FixedVector:
        """Enclose the balls in fixed point, with `precision` bits for the largest of them."""
        sizes = ((abs(ball.midpoint) + ball.radius, ball.exponent) for ball in balls)
        bits = precision - max((size.bit_length() + exponent for size, exponent in sizes if size), default=0)
        error = max((shift_left(ball.radius, ball.exponent + bits) for ball in balls), default=0) + 2
        return cls(
            to_integer_array(shift_left(ball.midpoint, ball.exponent + bits) for ball in balls), bits, error
        )

    def to_balls(self) -> list[Ball]:
        """Return one ball for each entry."""
        return [Ball(entry, self.error, -self.bits) for entry in self.entries.tolist()]

    def to_fixed(self, count: int | None = None) -> FixedVector:
        """Return the vector, or its first `count` entries."""
        return self if count is None else FixedVector(self.entries[:count], self.bits, self.error)

    def negate(self) -> FixedVector:
        """Return the opposite vector."""
        return FixedVector(-self.entries, self.bits, self.error)

    def add_sparse(self, indices: list[int], addend: FixedVector) -> FixedVector:
        """Return the sum with a vector that has the addend's entries at `indices`, and zeros elsewhere."""
        entries, bits, error = self.rescale(addend.bits)
        entries[indices] += addend.entries
        return FixedVector(entries, bits, error + addend.error)

    def rescale(self, bits: int) -> FixedVector:
        """Return the same vector with `bits` fractional bits."""
        shift = bits - self.bits
        if shift >= 0:
            return FixedVector(self.entries << shift, bits, self.error << shift)
        return FixedVector(self.entries >> -shift, bits, (self.error >> -shift) + 2)

    def multiply(self, factor: Ball) -> FixedVector:
        """Return the vector times a number."""
        error = abs(self.entries).max() * factor.radius + self.error * (abs(factor.midpoint) + factor.radius)
        return FixedVector(self.entries * factor.midpoint, self.bits - factor.exponent, error)


class LimbVector(NamedTuple):
    """A FixedVector whose entries are still float64 limbs below 2^54, which have not been carried."""

    limbs: Floats
    width: int
    bits: int
    error: int

    def to_fixed(self, count: int | None = None) -> FixedVector:
        """Return the vector, or its first `count` entries, as integers."""
        return FixedVector(join_limbs(self.limbs[:, :count], self.width), self.bits, self.error)

    def negate(self) -> LimbVector:
        """Return the opposite vector."""
        return self._replace(limbs=-self.limbs)

    def add_sparse(self, indices: list[int], addend: FixedVector) -> LimbVector:
        """Return the sum with a vector that has the addend's entries at `indices`, and zeros elsewhere."""
        addend = addend.rescale(self.bits)
        sums = join_limbs(self.limbs[:, indices], self.width) + addend.entries
        count = max(len(self.limbs), get_bit_length(sums) // self.width + 1)
        limbs = np.pad(self.limbs, ((count - len(self.limbs), 0), (0, 0)))
        limbs[::-1, indices] = read_signed_fields(sums, np.arange(count) * self.width, np.array([self.width]))
        return LimbVector(limbs, self.width, self.bits, self.error + addend.error)


AnyVector = FixedVector | LimbVector


class FixedMatrix:
    """A matrix of fixed-point rows with one bound for the error of every entry."""

    def __init__(self, rows: Sequence[FixedVector], column_count: int, bits: int) -> None:
        rows = [row.rescale(bits) for row in rows]
        self.entries = to_integer_array(row.entries for row in rows).reshape(len(rows), column_count)
        self.bits = bits
        self.error = max((row.error for row in rows), default=0)
        self._product_count = 0

    @cached_property
    def _flint_entries(self) -> fmpz_mat:
        return to_flint(self.entries)

    @cached_property
    def _entry_bound(self) -> int:
        return int(abs(self.entries).max(initial=0)) + self.error

    def multiply_column(self, vector: FixedVector) -> FixedVector:
        """Return matrix · vector."""
        if not self._should_use_flint():
            return self._enclose_product(self.entries.dot(vector.entries), vector)
        return self._enclose_product(
            from_flint(self._flint_entries * to_flint(vector.entries[:, None])), vector
        )

    def multiply_row(self, vector: FixedVector) -> FixedVector:
        """Return vector · matrix."""
        if not self._should_use_flint():
            return self._enclose_product(vector.entries.dot(self.entries), vector)
        return self._enclose_product(from_flint(to_flint(vector.entries[None]) * self._flint_entries), vector)

    def _should_use_flint(self) -> bool:
        """Count one product. Converting the matrix costs as much as several products of short integers."""
        self._product_count += 1
        return self._product_count > MAX_PYTHON_PRODUCTS or self.bits >= FLINT_MIN_BITS

    def _enclose_product(self, product: Integers, vector: FixedVector) -> FixedVector:
        error = (
            abs(vector.entries).sum() * self.error + len(vector.entries) * vector.error * self._entry_bound
        )
        return FixedVector(product.ravel(), self.bits + vector.bits, error)


@lru_cache(maxsize=64)
def enclose_pi(bits: int) -> Ball:
    """Enclose π = 16 arctan(1/5) − 4 arctan(1/239), with a radius near bits / 2^bits."""
    total = radius = 0
    for weight, base in ((16, 5), (-4, 239)):
        power, divisor = (1 << bits) // base, 1
        while power:
            total += (weight if divisor % 4 == 1 else -weight) * (power // divisor)
            power, divisor = power // base**2, divisor + 2
        radius += abs(weight) * divisor  # each term, and the alternating tail, is off by less than 1
    return Ball(total, radius, -bits)


@lru_cache(maxsize=1024)
def enclose_power_of_ten(exponent: int, bits: int) -> Ball:
    """Enclose 10^exponent, with a relative radius near 2^−bits."""
    if abs(exponent) <= bits:
        return Ball.from_rational(Fraction(10) ** exponent, bits)
    root = enclose_power_of_ten(exponent // 2, bits + 4)
    return root * root * Ball(10 ** (exponent % 2))
