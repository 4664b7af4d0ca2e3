"""Long fixed-point numbers as stacks of short float64 limbs, which BLAS multiplies without rounding.

A stack `limbs` of some width w stands for Σ limbs[s] · 2^(−w·s). Limbs are integers of either sign.
"""

from __future__ import annotations

from itertools import repeat
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pca_reference.exact import Integers

Floats = NDArray[np.float64]
Limbs = Floats | NDArray[np.int64]
MAX_WIDTH = 24  # `split` reads a limb from four bytes
WORD_BITS = 64
EXACT_BITS = 53  # every integer up to this power of two is a float64
MAX_LIMB_BITS = 56  # before carrying
MAX_PYTHON_LIMBS = 200  # up to this many, Python's integers join limbs faster
CARRY_LIMBS = 2  # at least 53 − width bits above a sum of products
LITTLE: Literal["little"] = "little"


def split_limbs(values: Integers, count: int, width: int) -> Floats:
    """Split integers below 2^(count·width − 2) into limbs of at most 2^(width − 1), the last worth 1."""
    half, size = 1 << width - 1, count * width // 8 + 5
    bias = half * ((1 << count * width) // ((1 << width) - 1))  # half, in every limb
    raw = b"".join(map(int.to_bytes, (values + bias).flat, repeat(size), repeat(LITTLE)))
    windows = np.ndarray((size - 3, values.size), "<u4", raw, strides=(1, size))
    starts = np.arange(count - 1, -1, -1) * width
    limbs = windows[starts >> 3] >> (starts & 7).astype(np.uint32)[:, None] & (1 << width) - 1
    return np.asarray(limbs - float(half)).reshape(count, *values.shape)


def split_fully(values: Integers, bit_length: int, width: int) -> Floats:
    """Split integers of at most this bit length into as many limbs as they need."""
    return split_limbs(values, (bit_length + 1) // width + 1, width)


def read_signed_fields(values: Integers, starts: NDArray[np.int_], widths: NDArray[np.int_]) -> Floats:
    """Return round(value / 2^start) − 2^width · round(value / 2^(start + width)), with halves rounded up.

    These are limbs of at most 2^(width − 1) at any bit offsets, for widths up to 53. The result has the axes
    of `starts`, then those of `values`.
    """
    padding = max(0, 1 - int(starts.min()))
    starts = starts + padding - 1  # the bit below a field rounds it
    size = int(starts.max()) // 8 + 8
    shifted = values << padding & (1 << 8 * size) - 1
    raw = b"".join(map(int.to_bytes, shifted.flat, repeat(size), repeat(LITTLE)))
    fields = np.ndarray((size - 7, values.size), "<i8", raw, strides=(1, size))[starts >> 3]
    fields <<= (WORD_BITS - 1 - widths - (starts & 7))[..., None]
    fields >>= (WORD_BITS - 1 - widths)[..., None]
    return np.asarray(fields + 1 >> 1, dtype=np.float64).reshape(*starts.shape, *values.shape)


def join_limbs(limbs: Limbs, width: int) -> Integers:
    """Return the integers that limbs of at most 2^MAX_LIMB_BITS represent, when the last is worth 1."""
    if limbs.size <= MAX_PYTHON_LIMBS:
        total, *lower_limbs = limbs.astype(np.int64).astype(object)
        for limb in lower_limbs:
            total = (total << width) + limb
        return total
    words = round_to_words(
        limbs.reshape(len(limbs), -1), width, 0, (len(limbs) - 1) * width + MAX_LIMB_BITS + 1
    )
    words[-1] ^= -1 << WORD_BITS - 1  # a bias that makes the total positive
    raw = words.T.astype("<i8", order="C").view(f"V{8 * len(words)}").ravel().tolist()
    values = np.fromiter(map(int.from_bytes, raw, repeat(LITTLE)), "O", len(raw))
    values -= 1 << WORD_BITS * len(words) - 1
    return values.reshape(limbs.shape[1:])


def carry_limbs(limbs: Floats, width: int) -> Floats:
    """Shorten, in place, every limb but the first to at most 2^(width − 1)."""
    base = 2.0**width
    for position in range(len(limbs) - 1, 0, -1):
        excess = np.rint(limbs[position] / base)
        limbs[position] -= excess * base
        limbs[position - 1] += excess
    return limbs


def round_to_words(limbs: Limbs, width: int, shift: int, bit_length: int) -> NDArray[np.int64]:
    """Round integers / 2^shift, which have at most `bit_length` bits, with halves rounded up.

    Each result is a column of 64-bit words in two's complement, least significant first.
    """
    digits = list(limbs[::-1].astype(np.int64))
    if shift:
        position, offset = divmod(shift - 1, width)
        digits += [np.zeros_like(digits[0]) for _ in range(position + 1 - len(digits))]
        digits[position] += 1 << offset
    words = np.empty((bit_length // WORD_BITS + 1, limbs.shape[1]), np.int64)
    carried, position = digits[0], 0
    for index, word in enumerate(words):
        start = shift + index * WORD_BITS
        while position < min(start // width, len(digits) - 1):
            position += 1
            carried >>= width
            carried += digits[position]
        np.right_shift(carried, min(start - position * width, WORD_BITS - 1), out=word)
        # The higher digits need no carry, as the sum is taken modulo 2⁶⁴.
        for higher in range(position + 1, min(-(-(start + WORD_BITS) // width), len(digits))):
            word += digits[higher] << higher * width - start
    return words


def scale_rows(X: Floats, factors: Floats) -> Floats:
    """Multiply row k of X by factor k: a convolution of limbs, as a product with a Toeplitz matrix."""
    count, row_count, column_count = X.shape
    padded = np.zeros((row_count, len(factors) + count + CARRY_LIMBS))  # a negative index reads a zero
    padded[:, CARRY_LIMBS : CARRY_LIMBS + len(factors)] = factors.T
    toeplitz = padded.take(np.arange(padded.shape[1] - 1)[:, None] - np.arange(count), axis=1)
    scaled = np.empty((toeplitz.shape[1], row_count, column_count))
    np.matmul(toeplitz, X.swapaxes(0, 1), out=scaled.swapaxes(0, 1))
    return scaled


def square_rows(X: Floats) -> NDArray[np.int64]:
    """Return the limbs of each row's sum of squares, before carrying."""
    count, row_count, _ = X.shape
    products = (X.swapaxes(0, 1) @ X.transpose(1, 2, 0)).astype(np.int64)
    squares = np.zeros((2 * count - 1, row_count), np.int64)
    for position in range(count):
        squares[position : position + count] += products[:, position].T
    return squares
