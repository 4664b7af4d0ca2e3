"""The Newton iteration of `refine.py` for a small matrix with wide gaps, in few numpy calls.

Each step appends one digit of about 40 bits to every eigenvector x and eigenvalue λ. Products of two digits
overflow int64, but the leading terms of the residual x(A − λI) cancel, so their sum is known modulo 2⁶⁴. The
later terms need only float64.
"""

from __future__ import annotations

import math
from operator import sub

import numpy as np

from pca_reference.exact import Integers, get_bit_length, shift_left
from pca_reference.initial import FLOAT_BITS
from pca_reference.limbs import Floats

MAX_ORDER = 16
MAX_BITS = 400
MIN_WIDTH = 32  # so that two digits span an int64
MAX_WIDTH = 44


def solve_small(matrix: Integers, shift: int, bits: int) -> tuple[Integers, Integers] | None:
    """Return what `refine_eigen` does for matrix · 2^shift, or None if it is too large or has small gaps."""
    order, stride = len(matrix), len(matrix) + 1
    if not 1 < order <= MAX_ORDER or bits > MAX_BITS or not 0 < get_bit_length(matrix) <= MAX_BITS:
        return None
    values, columns = np.linalg.eigh(matrix.astype(float))
    ascending, V = values.tolist(), columns.T
    size = math.frexp(max(-ascending[0], ascending[-1]))[1]
    gap = min(map(sub, ascending[1:], ascending))
    width = min(FLOAT_BITS - 3 + math.frexp(gap)[1] - size, MAX_WIDTH)
    if not gap or width < MIN_WIDTH:
        return None
    count, base = max(2, -(-(size + shift) // width)), 2.0**width
    values *= 2.0**-size

    # x[i, a] is digit a of vector i, followed by that of its value. M[i, −1 − b] is digit b of A − λᵢI, with
    # digit b of vector i as a last column, so that x·M also gives the squared norm.
    x_rows = np.zeros((order, 1, (count + 2) * stride), np.int64)  # its first digit stays zero
    M_rows = np.zeros((order, (count + 1) * stride, stride), np.int64)
    x = x_rows.reshape(order, -1, stride)[:, 1:]
    M = M_rows.reshape(order, -1, stride, stride)[:, ::-1]
    diagonals, last_columns = np.einsum("ibjj->ibj", M)[:, :, :order], M[:, :, :order, order]
    for position in range(-(-size // width)):
        digit = shift_left(matrix, (position + 1) * width - size)
        M[:, position, :order, :order] = (digit & (1 << width) - 1 if position else digit).astype(np.int64)

    def add_digit(position: int, floats: Floats) -> None:
        digit = np.rint(floats).astype(np.int64)
        x[:, position] += digit
        diagonals[:, position] -= digit[:, order:]
        last_columns[:, position] = x[:, position, :order]

    step = np.concatenate([V, values[:, None]], axis=1) * base
    add_digit(0, step)
    add_digit(1, (step - x[:, 0]) * base)
    # The correction of pair i is its residual, followed by its excess squared norm, times inverses[i].
    gaps = values[:, None] - values
    gaps.flat[::stride] = np.inf
    inverses = np.zeros((order, stride, stride))
    np.matmul(columns / gaps[:, None], V, out=inverses[:, :order, :order])
    inverses[:, :order, order], inverses[:, order, :order] = V, V / -2
    for k in range(1, count):
        # Level j sums the products of digits a and b with a + b = j. Levels below k − 2 vanish modulo 2⁶⁴.
        current, previous = x_rows[:, :, stride : (k + 3) * stride], x_rows[:, :, : (k + 2) * stride]
        leading = (current + (previous << width))[:, :, : k * stride] @ M_rows[:, -k * stride :]
        trailing = (previous + current / base) @ M_rows[:, -(k + 2) * stride :].astype(float)
        add_digit(k, ((leading + trailing / base) @ inverses)[:, 0])

    total, *lower_digits = x[:, :count].swapaxes(0, 1).astype(object)
    for digit in lower_digits:
        total = (total << width) + digit
    return total[:, order] >> count * width - size - shift, shift_left(total[:, :order], bits - count * width)
