"""Integer matrices (numpy arrays of Python integers) and their conversion to and from FLINT."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from flint import fmpz, fmpz_mat
from numpy.typing import NDArray

Integers = Any  # an ndarray of dtype object
# Below these sizes, converting costs more than FLINT saves.
FLINT_MIN_ORDER = 14
FLINT_MIN_BITS = 4096


def to_flint(matrix: Integers) -> fmpz_mat:
    """Convert a two-dimensional array."""
    return fmpz_mat(matrix.shape[0], matrix.shape[1], matrix.ravel().tolist())


def from_flint(matrix: fmpz_mat) -> Integers:
    """Convert a FLINT matrix."""
    shape = matrix.nrows(), matrix.ncols()
    return np.fromiter(map(int, matrix.entries()), object, shape[0] * shape[1]).reshape(shape)


def multiply_matrices(left: Integers, right: Integers) -> Integers:
    """Return the exact matrix product."""
    if min(*left.shape, right.shape[1]) < FLINT_MIN_ORDER and get_bit_length(left[:1]) < FLINT_MIN_BITS:
        return left.dot(right)
    if get_bit_length(left[:1]) < FLINT_MIN_BITS:
        return from_flint(to_flint(left) * to_flint(right))
    # Fixed-point numbers often end in thousands of zeros, which FLINT would multiply too.
    left_zeros, right_zeros = _count_trailing_zeros(left), _count_trailing_zeros(right)
    product = from_flint(to_flint(left >> left_zeros) * to_flint(right >> right_zeros))
    return product << left_zeros + right_zeros


def _count_trailing_zeros(values: Integers) -> int:
    union: int = np.bitwise_or.reduce(values, axis=None, initial=0)
    return max((union & -union).bit_length() - 1, 0)


def to_integer_array(values: Iterable[Any]) -> Integers:
    """Collect integers, or rows of them, with no conversion to machine integers."""
    return np.array(list(values), dtype=object)


def to_floats(values: Integers) -> NDArray[np.float64]:
    """Return the integers as floats, all divided by a power of two if that keeps their squares in range."""
    excess = get_bit_length(values) - 400
    return np.array(values >> excess if excess > 0 else values, dtype=np.float64)


def get_bit_length(values: Integers) -> int:
    """Return the bit length of the entry of largest magnitude."""
    return max(map(int.bit_length, values.ravel().tolist()), default=0)


def shift_left(value: Any, shift: int) -> Any:
    """Return ⌊value · 2^shift⌋ of an integer or an array, for a shift of either sign."""
    return value << shift if shift >= 0 else value >> -shift


def floor_divide(numerator: int, denominator: int) -> int:
    """Return numerator // denominator. Python's own division takes quadratic time."""
    if denominator.bit_length() < FLINT_MIN_BITS:
        return numerator // denominator
    return int(fmpz(numerator) // fmpz(denominator))


def floor_sqrt(value: int) -> int:
    """Return ⌊√value⌋."""
    return math.isqrt(value) if value.bit_length() < FLINT_MIN_BITS else int(fmpz(value).isqrt())


def compute_inverse_root(square: int, bits: int) -> int:
    """Return ⌊2^bits / √square⌋."""
    return floor_sqrt(floor_divide(1 << 2 * bits, square))


def ceil_sqrt(value: int) -> int:
    """Return ⌈√value⌉."""
    return floor_sqrt(value - 1) + 1 if value else 0
