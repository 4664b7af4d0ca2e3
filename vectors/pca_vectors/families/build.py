"""Building blocks for inputs. All use integers and fractions, so no platform can change a bit."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import isqrt
from typing import Any
from zlib import crc32

import numpy as np

from ..recipes import MODULUS, draw_integers
from .definition import Recipe

Exact = Any  # an int, a Fraction, or a string that Fraction reads
ExactArray = Any  # an ndarray of Python integers or Fractions

_BITS = 128
# Multiples of a case's mean, column by column: unequal, of both signs, and not round.
_OFFSETS = [Fraction(text) for text in ("1.0137", "-0.6271", "1.3719", "0.8443", "-1.1593")]


def to_fractions(values: Iterable[Any]) -> ExactArray:
    """A list or table of Fractions."""
    return np.frompyfunc(Fraction, 1, 1)(np.array(values, dtype=object))


def approximate_sqrt(value: Exact) -> Fraction:
    """A square root, to far more bits than any dtype keeps."""
    numerator, denominator = Fraction(value).as_integer_ratio()
    shift = max(0, _BITS + (denominator.bit_length() - numerator.bit_length()) // 2)
    return Fraction(isqrt((numerator << 2 * shift) // denominator), 1 << shift)


def derive_seed(name: str) -> int:
    """Derive a seed from a name, so that adding a vector changes no other."""
    return crc32(name.encode()) % (MODULUS - 1) + 1


def draw_integer_matrix(name: str, rows: int, columns: int, amplitude: int) -> ExactArray:
    """A table of Python integers within ±amplitude."""
    return draw_integers(derive_seed(name), rows * columns, amplitude).reshape(rows, columns).astype(object)


def make_column_means(mean: Exact, columns: int) -> ExactArray:
    return np.resize(to_fractions(_OFFSETS), columns) * Fraction(mean)


def _orthonormalize_rows(rows: ExactArray) -> ExactArray:
    """Gram–Schmidt in fixed point: integer rows of length 2^_BITS."""
    basis: list[ExactArray] = []
    for row in rows << _BITS:
        for earlier in basis:
            row = row - (earlier * (earlier @ row) >> 2 * _BITS)
        basis.append((row << _BITS) // isqrt(row @ row))
    return np.array(basis)


def _draw_axes(name: str, count: int, columns: int) -> ExactArray:
    return _orthonormalize_rows(draw_integer_matrix(f"axes of {name}", count, columns, 1000))


def plant_spectrum(
    name: str, rows: int, variances: Sequence[Exact], columns: int | None = None
) -> ExactArray:
    """Centred data with these variances (divisor n − 1) along dense axes, until it is rounded to a dtype."""
    drawn = draw_integer_matrix(name, len(variances) + 1, rows, 1000)
    drawn[0] = 1  # scores orthogonal to this row have mean zero
    lengths = np.array(
        [int(approximate_sqrt(Fraction(v) * (rows - 1)) * 2**_BITS) for v in variances], dtype=object
    )
    scores = _orthonormalize_rows(drawn)[1:].T * lengths
    return (
        scores @ _draw_axes(name, len(variances), columns or len(variances)) * Fraction(1, 2 ** (3 * _BITS))
    )


def plant_matrix_spectrum(name: str, variances: Sequence[Exact]) -> ExactArray:
    """A symmetric matrix with these eigenvalues along dense axes, until it is rounded to a dtype."""
    axes = _draw_axes(name, len(variances), len(variances))
    return (axes.T * to_fractions(variances)) @ axes * Fraction(1, 2 ** (2 * _BITS))


def make_separated_spectrum(count: int) -> list[Fraction]:
    """Well separated, not round, and within two decades up to ten components."""
    return [Fraction("3.71") * Fraction("0.61") ** k for k in range(count)]


def make_ordinary_data(name: str, rows: int, columns: int, mean: Exact = 1) -> ExactArray:
    """Well-conditioned data whose standard deviations are near 1, and whose means are near ±mean."""
    spectrum = make_separated_spectrum(min(rows - 1, columns))
    return plant_spectrum(name, rows, spectrum, columns) + make_column_means(mean, columns)


def round_entries(table: ExactArray, decimal_places: int) -> ExactArray:
    return np.frompyfunc(lambda cell: round(cell, decimal_places), 1, 1)(table)


def draw_rotation(name: str, order: int) -> ExactArray:
    """An orthogonal matrix times a scalar near 1, in so few bits that ties survive even in float32."""
    result = np.identity(order, dtype=object)
    for normal in draw_integer_matrix(name, 2, order, 2):
        normal[normal == 0] = 1
        result = result @ (normal @ normal * np.identity(order, dtype=object) - 2 * np.outer(normal, normal))
    return result * Fraction(1, 2 ** (isqrt(result[0] @ result[0]).bit_length() - 1))


def make_contrasts(rows: int, columns: int) -> ExactArray:
    """Orthogonal columns of ±1 with mean zero, from Sylvester's Hadamard matrix. `rows` is a power of two."""
    signs = [[(-1) ** (i & j).bit_count() for j in range(1, columns + 1)] for i in range(rows)]
    return np.array(signs, dtype=object)


def append_negated_rows(rows: Any) -> ExactArray:
    """Each row and then its negative, which makes the mean exactly zero."""
    return np.array([sign * row for row in to_fractions(rows) for sign in (1, -1)])


def make_recipe(
    shape: tuple[int, int],
    cycle: Iterable[Iterable[int]] = ((0,),),
    trend: Iterable[int] = (0,),
    exponents: Iterable[int] = (0,),
    noise: dict[str, Any] | None = None,
) -> Recipe:
    fields = {
        "cycle": [[str(entry) for entry in row] for row in cycle],
        "trend": [str(step) for step in trend],
    }
    return Recipe(shape, fields | ({"noise": noise} if noise else {}) | {"exponents": list(exponents)})


def make_noise(name: str, weights: Iterable[int], amplitude: int, mixed: bool) -> dict[str, Any]:
    return {
        "seed": derive_seed(name),
        "amplitude": amplitude,
        "weights": list(map(str, weights)),
        "mixed": mixed,
    }


def make_factor_recipe(
    name: str,
    rows: int,
    columns: int,
    mean: Exact = 1,
    drift: Exact = 0,
    variances: Sequence[Exact] | None = None,
    mixed: bool = True,
) -> Recipe:
    """Like `make_ordinary_data`, for large shapes: random factors with about these relative variances.

    Unmixed, each factor is one column. `drift` is how far the mean moves from the first row to the last.
    """
    amplitude = 127
    spread = Fraction(amplitude * (amplitude + 1), 3)  # the variance of one draw
    shares = to_fractions(variances or [Fraction(1, k * k) for k in range(1, min(rows, columns) + 1)])
    # Use nearly all 53 bits: sums and products of short numbers are exact, and would hide faults.
    bits = 52 - int(2 * (Fraction(mean) + Fraction(drift)) + 32).bit_length()
    unit = 2**bits / (spread * approximate_sqrt(sum(shares)) if mixed else approximate_sqrt(spread))
    steps = make_column_means(Fraction(drift) * 2**bits / rows, min(columns, len(_OFFSETS)) if drift else 1)
    return make_recipe(
        (rows, columns),
        cycle=[map(int, make_column_means(mean, min(columns, len(_OFFSETS))) * 2**bits)],
        trend=map(int, steps),
        exponents=[-bits],
        noise=make_noise(name, [int(unit * approximate_sqrt(share)) for share in shares], amplitude, mixed),
    )
