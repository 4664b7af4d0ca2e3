"""Double-double arithmetic on arrays. Plain float64 products cannot judge float64 results to a few ε."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np


class Pair(NamedTuple):
    """The unevaluated sum hi + lo."""

    hi: Any
    lo: Any

    @property
    def T(self) -> Pair:
        return Pair(self.hi.T, self.lo.T)


def _get_parts(value: Any) -> tuple[Any, Any]:
    return value if isinstance(value, Pair) else (value, 0.0)


def _two_sum(a: Any, b: Any) -> Pair:
    total = a + b
    from_b = total - a
    # In place, since new arrays cost more than the arithmetic. It is (a − (total − from_b)) + (b − from_b).
    error = from_b - total
    error += a
    from_b -= b
    error -= from_b
    return Pair(total, error)


def subtract(a: Any, b: Any) -> Pair:
    (a_hi, a_lo), (b_hi, b_lo) = _get_parts(a), _get_parts(b)
    total, error = _two_sum(a_hi, -b_hi)
    if not isinstance(a, Pair) and not isinstance(b, Pair):
        return Pair(total, error)
    return _two_sum(total, error + (a_lo - b_lo))


def compute_difference(a: Any, b: Any) -> Any:
    """a − b, rounded once."""
    (a_hi, a_lo), (b_hi, b_lo) = _get_parts(a), _get_parts(b)
    return (a_hi - b_hi) + (a_lo - b_lo)


def _split_significand(a: Any) -> tuple[Any, Any]:
    spread = a * 134217729.0  # 2²⁷ + 1: Veltkamp's splitting
    head = spread - (spread - a)
    return head, a - head


def multiply(a: Any, b: Any) -> Pair:
    """Entry by entry (Dekker)."""
    (a_hi, a_lo), (b_hi, b_lo) = _get_parts(a), _get_parts(b)
    (a1, a2), (b1, b2) = _split_significand(a_hi), _split_significand(b_hi)
    result = a_hi * b_hi
    error = ((a1 * b1 - result) + a1 * b2 + a2 * b1) + a2 * b2
    return Pair(result, error + (a_hi * b_lo + a_lo * b_hi))


def divide(a: Any, count: float) -> Pair:
    quotient = _get_parts(a)[0] / count
    return Pair(quotient, compute_difference(a, multiply(quotient, count)) / count)


def _split_at_bits(a: Any, bits: int) -> tuple[Any, Any]:
    """A head on a grid of `bits` bits below the largest entry, and the rest."""
    hi, lo = _get_parts(a)
    largest = max(hi.max(initial=0), -hi.min(initial=0))
    pivot = np.ldexp(1.5, int(np.frexp(largest)[1]) + 52 - bits)
    head = hi + pivot
    head -= pivot
    rest = hi - head
    if isinstance(a, Pair):
        rest += lo
    return head, rest


def count_head_bits(term_count: int) -> int:
    return (53 - term_count.bit_length()) // 2


def matmul(a: Any, b: Any) -> Pair:
    """The matrix product, with an error some 2⁻¹⁷ to 2⁻²⁶ times that of `a @ b`, in norm.

    The heads are so short that BLAS multiplies them exactly, in any order (Ozaki's splitting).
    """
    b_hi = _get_parts(b)[0]
    bits = count_head_bits(len(b_hi))
    (a_head, a_rest), (b_head, b_rest) = _split_at_bits(a, bits), _split_at_bits(b, bits)
    return _two_sum(a_head @ b_head, a_head @ b_rest + a_rest @ b_hi)


def compute_gram(a: Any) -> Pair:
    """aᵀa, as accurate as `matmul` at half its cost."""
    head, rest = _split_at_bits(a, count_head_bits(len(_get_parts(a)[0])))
    exact = head.T @ head
    head += rest / 2
    cross = head.T @ rest
    return _two_sum(exact, cross + cross.T)


def compute_column_means(a: Any) -> Pair:
    rows = len(_get_parts(a)[0])
    head, rest = _split_at_bits(a, count_head_bits(rows))
    ones = np.ones(rows)
    return divide(_two_sum(ones @ head, ones @ rest), rows)


def from_array(array: np.ndarray) -> Pair:
    """Any float or integer array, without rounding."""
    hi = array.astype(np.float64)
    if array.dtype.kind == "f" or array.dtype.itemsize < 8:
        return Pair(hi, np.zeros_like(hi))
    low_bits = array % 2048
    return _two_sum((array - low_bits).astype(np.float64), low_bits.astype(np.float64))
