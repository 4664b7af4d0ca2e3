"""Arrays of double-double midpoints with rigorous radii.

Operands must be far from overflow, which the callers ensure by scaling. Underflow is covered by `TINY`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

UNIT_ROUNDOFF = 2.0**-53
TINY = 2.0**-400  # exceeds any sum of underflow errors, and its square is a normal number
DOUBLE_DOUBLE_ROUNDOFF = 16 * UNIT_ROUNDOFF**2
_INFLATION = 2.0**-20
_SUBNORMAL_ERROR = 2.0**-1072


def round_up(value: Any) -> Any:
    """Bound from above a non-negative expression whose evaluation took at most 2³² roundings."""
    return value * (1 + _INFLATION) + TINY


def round_down(value: Any) -> Any:
    """Bound such an expression from below, by a non-negative number."""
    return np.maximum(value * (1 - _INFLATION) - TINY, 0.0)


def bound_norm(values: Any, axis: int | None = None) -> Any:
    """Bound from above the 2-norms along `axis`, or the Frobenius norm."""
    return round_up(np.sqrt(np.square(values).sum(axis=axis)))


def add_exactly(left: Any, right: Any) -> tuple[Any, Any]:
    """Return the rounded sum and its exact error (Knuth's TwoSum). Sparse matrices work too."""
    total = left + right
    right_part = total - left
    return total, (left - (total - right_part)) + (right - right_part)


def _split_significand(value: Any) -> tuple[Any, Any]:
    scaled = value * (2.0**27 + 1)
    head = scaled - (scaled - value)
    return head, value - head


def multiply_exactly(left: Any, right: Any) -> tuple[Any, Any]:
    """Return the rounded product and its exact error (Dekker's TwoProduct)."""
    (left_head, left_tail), (right_head, right_tail) = _split_significand(left), _split_significand(right)
    product = left * right
    error = (left_head * right_head - product) + left_head * right_tail + left_tail * right_head
    return product, error + left_tail * right_tail


@dataclass(frozen=True, eq=False)
class Enclosure:
    """Each exact entry is within `radius` of the unevaluated sum `hi + lo`, and |lo| ≤ 2⁻⁵³|hi|.

    The three arrays have one shape. The operators broadcast, and take floats as exact on their right.
    """

    hi: Floats
    lo: Floats
    radius: Floats

    @classmethod
    def from_floats(cls, values: Any) -> Enclosure:
        """Enclose float64 values exactly."""
        hi = np.asarray(values, dtype=np.float64)
        zeros = np.broadcast_to(0.0, hi.shape)
        return cls(hi, zeros, zeros)

    @classmethod
    def from_sum(cls, first: Any, second: Any, radius: Any = 0.0) -> Enclosure:
        """Enclose `first + second ± radius`, whatever the magnitudes of the terms."""
        hi, lo = add_exactly(first, second)
        return cls(hi, lo, np.broadcast_to(radius, np.shape(hi)))

    @classmethod
    def concatenate(cls, parts: Sequence[Enclosure], axis: int = 0) -> Enclosure:
        """Join enclosures along `axis`."""
        fields = zip(*((part.hi, part.lo, part.radius) for part in parts), strict=True)
        return cls(*(np.concatenate(field, axis=axis) for field in fields))

    @property
    def T(self) -> Enclosure:
        return Enclosure(self.hi.T, self.lo.T, self.radius.T)

    @property
    def midpoint(self) -> Enclosure:
        """The number `hi + lo` itself, with radius 0."""
        return Enclosure(self.hi, self.lo, np.broadcast_to(0.0, np.shape(self.hi)))

    @property
    def float_error(self) -> Any:
        """An upper bound on the distance from `hi` to the exact value."""
        return np.nextafter(np.abs(self.lo) + self.radius, np.inf)

    @property
    def lower(self) -> Any:
        return np.nextafter(self.hi - self.float_error, -np.inf)

    @property
    def upper(self) -> Any:
        return np.nextafter(self.hi + self.float_error, np.inf)

    @property
    def magnitude(self) -> Any:
        """An upper bound on the absolute value, to about six digits."""
        return round_up(np.abs(self.hi) + self.radius)

    def __len__(self) -> int:
        return len(self.hi)

    def __getitem__(self, index: Any) -> Enclosure:
        return Enclosure(self.hi[index], self.lo[index], self.radius[index])

    def __neg__(self) -> Enclosure:
        return Enclosure(-self.hi, -self.lo, self.radius)

    def __add__(self, other: Any) -> Enclosure:
        other = _as_enclosure(other)
        total, error = add_exactly(self.hi, other.hi)
        rounding = DOUBLE_DOUBLE_ROUNDOFF * (np.abs(self.hi) + np.abs(other.hi))
        radius = round_up(self.radius + other.radius + rounding)
        return Enclosure.from_sum(total, error + (self.lo + other.lo), radius)

    def __sub__(self, other: Any) -> Enclosure:
        return self + -_as_enclosure(other)

    def __mul__(self, other: Any) -> Enclosure:
        other = _as_enclosure(other)
        product, error = multiply_exactly(self.hi, other.hi)
        size, other_size = np.abs(self.hi), np.abs(other.hi)
        radius = size * (other.radius + DOUBLE_DOUBLE_ROUNDOFF * other_size)
        radius = round_up(radius + self.radius * (other_size + other.radius))
        return Enclosure.from_sum(product, error + (self.hi * other.lo + self.lo * other.hi), radius)

    def __truediv__(self, other: Any) -> Enclosure:
        return self * _as_enclosure(other).invert()

    def invert(self) -> Enclosure:
        """Enclose 1/a for positive a, by |1/a − q| = |aq − 1|/a. The radius is infinite if a may be 0."""
        estimate = 1 / self.hi
        quotient = Enclosure.from_sum(estimate, -estimate * (self * estimate - 1.0).hi)
        with np.errstate(divide="ignore"):
            radius = round_up((self * quotient - 1.0).magnitude / np.maximum(self.lower, 0.0))
        return Enclosure(quotient.hi, quotient.lo, radius)

    def sqrt(self) -> Enclosure:
        """Enclose √a for a known to be non-negative, by |√a − q| ≤ min(d/q, √d) with d = |a − q²|."""
        estimate = Enclosure.from_floats(np.sqrt(np.maximum(self.hi, TINY)))
        correction = np.where(self.hi > TINY, (self - estimate * estimate).hi / (2 * estimate.hi), 0.0)
        root = Enclosure.from_sum(estimate.hi, correction)
        defect = (self - root * root).magnitude
        return Enclosure(root.hi, root.lo, round_up(np.minimum(defect / root.hi, np.sqrt(defect))))

    def set_to_zero(self, mask: Any) -> Enclosure:
        """Return a copy in which the entries of `mask`, which are known to be 0, are exactly that."""
        return Enclosure(*(np.where(mask, 0.0, field) for field in (self.hi, self.lo, self.radius)))

    def scale(self, exponents: Any) -> Enclosure:
        """Multiply by 2 to the power of `exponents`."""
        radius = np.nextafter(np.ldexp(self.radius, exponents) + _SUBNORMAL_ERROR, np.inf)
        return Enclosure.from_sum(np.ldexp(self.hi, exponents), np.ldexp(self.lo, exponents), radius)


def _as_enclosure(value: Any) -> Enclosure:
    return value if isinstance(value, Enclosure) else Enclosure.from_floats(value)
