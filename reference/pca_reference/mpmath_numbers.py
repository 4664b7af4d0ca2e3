"""Turn enclosures into mpmath numbers, or raise Undecided if they are too wide for the digits promised."""

from __future__ import annotations

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import repeat, starmap
from typing import Any

import numpy as np
from mpmath import mpc, mpf
from mpmath.libmp import BACKEND, MPZ, fnan, from_man_exp
from numpy.typing import NDArray

from pca_reference.balls import AnyVector, Ball, FixedVector, LimbVector
from pca_reference.exact import Integers, shift_left, to_integer_array
from pca_reference.limbs import LITTLE, WORD_BITS, round_to_words
from pca_reference.limits import Undecided
from pca_reference.rounding import get_promised_bits

RawNumber = tuple[int, Any, int, int]  # mpmath's sign, odd mantissa, exponent and bit count
MIN_PACKED_ENTRIES = 500


class ProvedReal(mpf):  # type: ignore[misc]
    """An `mpf` that keeps every bit when it is pickled or copied. mpmath 1.4 would round it to `mp.prec`."""

    __slots__ = ()

    def __reduce__(self) -> tuple[Any, ...]:
        sign, mantissa, exponent, bit_count = self._mpf_
        return _restore_real, (sign, hex(mantissa), exponent, bit_count)  # hex needs no gmpy2 to load


class ProvedComplex(mpc):  # type: ignore[misc]
    """The same for an `mpc` and its two parts."""

    __slots__ = ()

    @property
    def real(self) -> mpf:
        return make_real(self._mpc_[0])

    @property
    def imag(self) -> mpf:
        return make_real(self._mpc_[1])

    def __reduce__(self) -> tuple[Any, ...]:
        return make_complex, (self.real, self.imag)


def _restore_real(sign: int, mantissa: str, exponent: int, bit_count: int) -> mpf:
    return make_real((sign, MPZ(int(mantissa, 16)), exponent, bit_count))


def make_real(raw: RawNumber) -> mpf:
    """Wrap one raw number, with no rounding."""
    number = object.__new__(ProvedReal)
    number._mpf_ = raw
    return number


def make_complex(real: mpf, imaginary: mpf) -> mpc:
    """Combine two parts, with no rounding."""
    number = object.__new__(ProvedComplex)
    number._mpc_ = real._mpf_, imaginary._mpf_
    return number


def make_reals(raw_numbers: Iterable[RawNumber], count: int) -> tuple[mpf, ...]:
    """Wrap `count` raw numbers, with no function call for each."""
    with _pause_collector():
        return _wrap_numbers(raw_numbers, count)


def _wrap_numbers(raw_numbers: Iterable[RawNumber], count: int) -> tuple[mpf, ...]:
    numbers = tuple(starmap(object.__new__, repeat((ProvedReal,), count)))
    for number, raw in zip(numbers, raw_numbers, strict=True):
        number._mpf_ = raw
    return numbers


@contextmanager
def _pause_collector() -> Iterator[None]:
    """No number is in a reference cycle, and collecting while they accumulate would treble the time."""
    was_enabled = gc.isenabled()
    try:
        if was_enabled:
            gc.disable()
        yield
    finally:
        if was_enabled:
            gc.enable()


def convert_ball(value: Ball | None, digits: int, decade: int | None) -> mpf:
    """Return the midpoint without its guard bits, so that a result such as 6 or 0 is exactly that."""
    if value is None:
        return make_real(fnan)
    if decade is None:
        bits = get_promised_bits(digits)
        if abs(value.midpoint) < value.radius << bits + 3:
            raise Undecided
        return make_real(from_man_exp(value.midpoint, value.exponent, bits, "n"))
    bits = get_promised_bits(digits - decade)
    if not value.has_radius_below(-bits - 2):
        raise Undecided
    return make_real(from_man_exp(shift_left(value.midpoint, value.exponent + bits + 1) + 1 >> 1, -bits))


def convert_balls(
    balls: Iterable[Ball | None], digits: int, decades: Iterable[int | None]
) -> tuple[mpf, ...]:
    """Apply `convert_ball` to each ball and its decade."""
    return tuple(map(convert_ball, balls, repeat(digits), decades))


def convert_vectors(vectors: Sequence[AnyVector], digits: int) -> list[tuple[mpf, ...]]:
    """Apply `convert_ball` with decade 0 to whole vectors, without the cost of a ball for each entry."""
    bits = get_promised_bits(digits)
    if any(vector.error.bit_length() > vector.bits - bits - 2 for vector in vectors):
        raise Undecided
    with _pause_collector():
        return [_convert_vector(vector, bits) for vector in vectors]


def _convert_vector(vector: AnyVector, bits: int) -> tuple[mpf, ...]:
    if isinstance(vector, LimbVector) and (count := vector.limbs.shape[1]) >= MIN_PACKED_ENTRIES:
        return _wrap_numbers(_normalize_limbs(vector, bits), count)
    fixed = vector.to_fixed()
    return _wrap_numbers(_normalize_integers(fixed, bits), len(fixed.entries))


def _normalize_integers(vector: FixedVector, bits: int) -> Iterable[RawNumber]:
    """Round each entry to `bits` fractional bits."""
    excess = vector.bits - bits
    half = 1 << excess - 1
    return map(from_man_exp, [entry + half >> excess for entry in vector.entries.tolist()], repeat(-bits))


def _normalize_limbs(vector: LimbVector, bits: int) -> Iterable[RawNumber]:
    """Return what `_normalize_integers` does for entries below 2, with the arithmetic done in numpy."""
    signed_words = round_to_words(vector.limbs, vector.width, vector.bits - bits, bits + 1)
    sign_masks, lowest_bits = signed_words[-1] >> 63, signed_words[0] & -signed_words[0]
    zero_counts = np.frexp(lowest_bits)[1] - 1
    # mpmath's mantissas are odd. The opposite of an odd x is ~x | 1, which needs no carry.
    signed_words ^= sign_masks
    words, shifts = signed_words.view(np.uint64), zero_counts.astype(np.uint64)
    overflow = words[1:] << np.uint64(WORD_BITS) - shifts
    words >>= shifts
    words[:-1] |= overflow
    words[0] |= np.uint64(1)

    # A float has the bit count of the two leading words, unless it is 0 or may have been rounded up to 2^k.
    leading = signed_words[-1].astype(np.float64)
    if len(words) > 1:
        leading += (words[-2] >> np.uint64(1)).view(np.int64) * 2.0 ** (1 - WORD_BITS)
    fractions, leading_bit_counts = np.frexp(leading)

    mantissas = _read_mantissas(words)
    exponents = _get_exponents(bits).take(zero_counts).tolist()
    bit_counts = (leading_bit_counts + WORD_BITS * (len(words) - 1)).tolist()
    if irregular := np.flatnonzero((lowest_bits == 0) | (fractions <= 0.5)).tolist():
        entries = vector._replace(limbs=vector.limbs[:, irregular]).to_fixed()
        for i, raw in zip(irregular, _normalize_integers(entries, bits), strict=True):
            _, mantissas[i], exponents[i], bit_counts[i] = raw
    return zip((sign_masks != 0).tobytes(), mantissas, exponents, bit_counts, strict=True)


@lru_cache(maxsize=16)
def _get_exponents(bits: int) -> Integers:
    """Return the exponent for each count of trailing zeros, as integer objects that all numbers share."""
    return to_integer_array(range(-bits, WORD_BITS - bits))


def _read_mantissas(words: NDArray[np.uint64]) -> list[Any]:
    """Return the integer of each column of words, least significant first, in mpmath's integer type."""
    rows = np.stack(list(words), axis=1).astype("<u8", copy=False)
    if BACKEND == "gmpy":
        import gmpy2

        # The last byte keeps trailing zeros from being dropped.
        packed = gmpy2.from_binary(b"".join((b"\x01\x01", rows.data, b"\x01")))
        mantissas: list[Any] = gmpy2.unpack(packed, WORD_BITS * len(words))
        mantissas.pop()
        return mantissas
    return list(
        map(MPZ, map(int.from_bytes, rows.view(f"V{8 * len(words)}").ravel().tolist(), repeat(LITTLE)))
    )
