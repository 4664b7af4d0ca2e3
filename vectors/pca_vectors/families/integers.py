"""Integer input. Each table is stored as int64, and says which narrower type it also fits."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from .build import ExactArray, draw_integer_matrix, make_noise, make_ordinary_data, make_recipe
from .definition import VectorDefinition

define_integer_vector = partial(VectorDefinition, dtype="int64")


def _make_integer_data(name: str, rows: int, columns: int, center: int, amplitude: int) -> ExactArray:
    """Correlated integers that come within `reach` of `middle`, and no further."""
    table = make_ordinary_data(name, rows, columns, 0)
    return table * amplitude // abs(table).max() + center


def define_vectors() -> Iterator[VectorDefinition]:
    for name, center, amplitude, reason in (
        ("digits", 5, 4, "Single digits, whose means and centred values are not integers"),
        ("int8", 0, 127, "Values that fit int8, while their differences and products do not"),
        ("uint8", 128, 127, "Values that fit uint8, where subtracting the mean wraps round"),
        ("int16", 0, 32_000, "Values that fit int16, with sums of products past int32"),
        ("int32", 0, 2 * 10**9, "Values that fit int32 and not float32, with sums of products near 2^63"),
        ("1e12", 0, 10**12, "Values whose squares overflow int64"),
    ):
        yield define_integer_vector(
            f"integer-{name}", f"{reason}.", _make_integer_data(name, 13, 4, center, amplitude)
        )
        tall = _make_integer_data(name, 35, 3, center, amplitude)
        yield define_integer_vector(
            f"integer-{name}-tall", f"{reason}, at a shape that selects a covariance solver.", tall
        )
    reason = "Standardising integers in place would truncate nearly all of them to zero."
    yield define_integer_vector(
        "integer-std", reason, _make_integer_data("std", 13, 4, 60, 40), standardize=True
    )
    yield define_integer_vector(
        "integer-wide", "Wide bytes, as a few small images give.", _make_integer_data("wide", 5, 12, 128, 127)
    )
    flags = abs(draw_integer_matrix("flags", 21, 5, 1))
    yield define_integer_vector("integer-flags", "Zeros and ones, whose means all truncate to zero.", flags)
    for power in (2, 4, 7, 9):
        reason = f"A spread of 50 about 1e{power}: exact in int64, and at risk once squared or narrowed."
        yield define_integer_vector(
            f"integer-mean-1e{power}", reason, _make_integer_data("mean", 35, 3, 10**power, 50), "large-mean"
        )
    reason = "Nanosecond times: past 2^53, so float64 rounds them, and their sum overflows int64."
    times = _make_integer_data("nanoseconds", 12, 3, 17 * 10**17, 10**13)
    yield define_integer_vector("integer-nanoseconds", reason, times, "large-mean")
    reason = "So many bytes that a column's sum passes 2^24, and its sum of squares 2^31."
    pixels = make_recipe((100_000, 3), [[180, 150, 128]], noise=make_noise("bytes", [2, 1, 1], 4, True))
    yield define_integer_vector("integer-uint8-100000x3", reason, pixels, "long-sum")
