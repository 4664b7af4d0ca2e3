"""Exact tables: every entry is an integer times its column's unit."""

from __future__ import annotations

import math
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pca_reference.exact import Integers, get_bit_length, to_integer_array
from pca_reference.limbs import Floats

SLICE_BITS = 20
MAX_COPY_BYTES = 2**26
CHECKSUM_ROWS = 512
FLOAT_PRECISIONS = {2: 11, 4: 24, 8: 53}  # significant bits, by item size


class Table(ABC):
    shape: tuple[int, int]
    units: list[Fraction]
    bit_length: int  # at least that of every integer

    @abstractmethod
    def get_integers(self, start: int, stop: int) -> Integers:
        """Return the integers of these rows."""

    @abstractmethod
    def generate_slices(self, start: int, stop: int) -> Iterator[tuple[int, NDArray[Any]]]:
        """Yield pairs (p, floats up to 2^SLICE_BITS). The integers are Σ floats · 2^(SLICE_BITS·p)."""

    @abstractmethod
    def transpose(self) -> Table:
        """Return the transpose, with the common unit for every column."""

    @cached_property
    def common_unit(self) -> tuple[Fraction, Integers]:
        """One unit for all columns, and each column's own as a multiple of it."""
        numerator = math.gcd(*(unit.numerator for unit in self.units))
        denominator = math.lcm(*(unit.denominator for unit in self.units))
        multiples = (unit.numerator // numerator * (denominator // unit.denominator) for unit in self.units)
        return Fraction(numerator, denominator), to_integer_array(multiples)


class Snapshot:
    """An array as it was when passed. Results are lazy, so the caller may change it before they are read."""

    def __init__(self, array: NDArray[Any]) -> None:
        is_shared = array.nbytes > MAX_COPY_BYTES and array.dtype != object
        self._array = array if is_shared else array.copy()
        self._checksums = [
            self._compute_checksum(row) for row in range(0, len(array), CHECKSUM_ROWS) if is_shared
        ]

    def _compute_checksum(self, start: int) -> int:
        return zlib.crc32(self._array[start : start + CHECKSUM_ROWS].tobytes(order="A"))

    def get_rows(self, start: int, stop: int) -> NDArray[Any]:
        first = start // CHECKSUM_ROWS
        for block, checksum in enumerate(self._checksums[first : -(-stop // CHECKSUM_ROWS)], first):
            if self._compute_checksum(block * CHECKSUM_ROWS) != checksum:
                raise ValueError(
                    f"the array was changed near row {block * CHECKSUM_ROWS} after it was analysed; "
                    f"one of more than {MAX_COPY_BYTES >> 20} MB is not copied, so pass a copy"
                )
        return self._array[start:stop]


class IntegerTable(Table):
    """Machine integers or Python integers."""

    def __init__(self, array: NDArray[Any], units: list[Fraction]) -> None:
        self.shape = array.shape[0], array.shape[1]
        self.units = units
        self.bit_length = get_bit_length(array) if array.dtype == object else 8 * array.itemsize
        self._snapshot = Snapshot(array)

    def get_integers(self, start: int, stop: int) -> Integers:
        return self._snapshot.get_rows(start, stop).astype(object)

    def transpose(self) -> Table:
        unit, multiples = self.common_unit
        rows = self.shape[0]
        same_units = (multiples == 1).all()
        array = self._snapshot.get_rows(0, rows) if same_units else self.get_integers(0, rows) * multiples
        return IntegerTable(array.T, [unit] * rows)

    def generate_slices(self, start: int, stop: int) -> Iterator[tuple[int, NDArray[Any]]]:
        remainder: Any = self._snapshot.get_rows(start, stop)
        if remainder.dtype.kind == "u" and remainder.itemsize == 8:  # of either byte order
            remainder = remainder.astype(object)
        position = 0
        while True:
            try:
                word, is_last = remainder.astype(np.int64), True
            except OverflowError:
                word, is_last = (remainder & (1 << 3 * SLICE_BITS) - 1).astype(np.int64), False
            count = -(-max(int(word.max()), -int(word.min()), 1).bit_length() // SLICE_BITS)
            for index in range(count):
                part = word >> index * SLICE_BITS
                # Two's complement: only the highest slice carries the sign.
                yield position + index, (part & (1 << SLICE_BITS) - 1 if index < count - 1 else part) * 1.0
            if is_last:
                return
            remainder = remainder >> 3 * SLICE_BITS
            position += 3


class FloatTable(Table):
    """Finite binary floats. A column's unit is the last place of its smallest entry that is not zero."""

    def __init__(self, array: NDArray[Any], has_common_unit: bool = False) -> None:
        self.shape = array.shape[0], array.shape[1]
        self._snapshot = Snapshot(array)
        self.precision = FLOAT_PRECISIONS[array.itemsize]
        step = max(1, 2**16 // self.shape[1])
        smallest, largest = _get_magnitude_range(array[:step])
        for start in range(step, len(array), step):
            block_smallest, block_largest = _get_magnitude_range(array[start : start + step])
            smallest, largest = np.minimum(smallest, block_smallest), np.maximum(largest, block_largest)
        overall_largest = largest.max()
        self.finite = math.isfinite(overall_largest)
        # A column of zeros borrows its unit, so that it does not lengthen the others' integers.
        smallest[largest == 0] = overall_largest
        if has_common_unit:
            smallest[:] = smallest.min()
        self._unit_exponents = np.frexp(smallest)[1] - self.precision
        self._magnitude_range = smallest, largest

    @cached_property
    def bit_length(self) -> int:  # type: ignore[override]
        return int((np.frexp(np.maximum(*self._magnitude_range))[1] - self._unit_exponents).max())

    @cached_property
    def units(self) -> list[Fraction]:  # type: ignore[override]
        exponents = self._unit_exponents.tolist()
        powers = {exponent: _get_power_of_two(exponent) for exponent in set(exponents)}
        return [powers[exponent] for exponent in exponents]

    @cached_property
    def common_unit(self) -> tuple[Fraction, Integers]:
        lowest = int(self._unit_exponents.min())
        return _get_power_of_two(lowest), 1 << (self._unit_exponents - lowest).astype(object)

    def get_integers(self, start: int, stop: int) -> Integers:
        fractions, exponents = np.frexp(self._snapshot.get_rows(start, stop).astype(np.float64))
        mantissas = (fractions * 2.0**self.precision).astype(np.int64).astype(object)
        return mantissas << np.maximum(exponents - self.precision - self._unit_exponents, 0).astype(object)

    def transpose(self) -> Table:
        return FloatTable(self._snapshot.get_rows(0, self.shape[0]).T, has_common_unit=True)

    def generate_slices(self, start: int, stop: int) -> Iterator[tuple[int, NDArray[Any]]]:
        remainder = self._snapshot.get_rows(start, stop).astype(np.float64)
        for position in reversed(range(-(-self.bit_length // SLICE_BITS))):
            # Each step only removes leading bits, so it is exact. What underflows truncates to zero anyway.
            exponents = self._unit_exponents + position * SLICE_BITS
            with np.errstate(under="ignore"):
                part = _scale_columns(remainder, -exponents)
                if not np.trunc(part, out=part).any():
                    continue
                if position:
                    remainder -= _scale_columns(part, exponents)
            yield position, part


def _get_magnitude_range(array: NDArray[Any]) -> tuple[Floats, Floats]:
    """Return each column's smallest magnitude other than zero, and its largest."""
    magnitudes = np.abs(array)
    largest = magnitudes.max(axis=0)
    magnitudes[magnitudes == 0] = np.inf
    return magnitudes.min(axis=0), largest


def _scale_columns(array: Floats, exponents: NDArray[np.intc]) -> Floats:
    """Return `np.ldexp(array, exponents)`. A product is several times faster, where the powers are floats."""
    return array * np.ldexp(1.0, exponents) if abs(exponents).max() < 1023 else np.ldexp(array, exponents)


def _get_power_of_two(exponent: int) -> Fraction:
    return Fraction(1 << max(exponent, 0), 1 << max(-exponent, 0))
