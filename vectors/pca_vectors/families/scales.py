"""Overall scale, and columns in unlike units."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from .build import make_ordinary_data, to_fractions
from .definition import DTYPE_SUFFIXES, VectorDefinition

# The outermost still have variances that the dtype can hold.
POWERS = {"float64": (-145, -60, -20, -8, -4, 4, 8, 20, 60, 145), "float32": (-14, -8, -4, 4, 8, 14)}


def define_vectors() -> Iterator[VectorDefinition]:
    for dtype, powers in POWERS.items():
        for power in powers:
            reason = f"Ordinary data times 1e{power}: the axes and shares must not change."
            table = make_ordinary_data("scale", 11, 4) * Fraction(10) ** power
            yield VectorDefinition(f"scale-1e{power}-{DTYPE_SUFFIXES[dtype]}", reason, table, "scale", dtype)
    for dtype, power in (("float64", -20), ("float64", -8), ("float64", 20), ("float32", -6)):
        name, scale = f"scale-1e{power}-{DTYPE_SUFFIXES[dtype]}", Fraction(10) ** power
        reason = f"Standard deviations near 1e{power}, which a scaler must neither floor nor pad."
        yield VectorDefinition(
            f"{name}-std", reason, make_ordinary_data(name, 11, 4) * scale, "scale", dtype, standardize=True
        )
        reason = f"A scale of 1e{power} at a shape that selects a covariance solver."
        yield VectorDefinition(
            f"{name}-tall", reason, make_ordinary_data(name, 32, 3) * scale, "scale", dtype
        )
    reason = "A scale of 1e-10 in wide data, where axes are found by dividing by singular values."
    yield VectorDefinition(
        "scale-1e-10-f64-wide", reason, make_ordinary_data("small and wide", 4, 9) / 10**10, "scale"
    )
    for dtype, size, mean in (("float64", 10**150, 10**5), ("float32", 10**17, 10**3)):
        reason = "The squares of the entries overflow, while those of the centred entries do not."
        table = make_ordinary_data("overflow", 32, 3, mean) * size
        yield VectorDefinition(
            f"scale-squares-overflow-{DTYPE_SUFFIXES[dtype]}", reason, table, "large-mean scale", dtype
        )
    for name, dtype, powers in (
        ("1e2", "float32", (0, 2, -2, 1)),
        ("1e3", "float64", (0, 3, -3, 1, -1)),
        ("1e8-rising", "float64", (-8, -4, 0, 4, 8)),
        ("1e8-falling", "float64", (8, 4, 0, -4, -8)),
        ("1e60", "float64", (20, -60, 60, 0, -20)),
    ):
        table = make_ordinary_data(f"units {name}", 13, len(powers)) * to_fractions(
            [f"1e{power}" for power in powers]
        )
        reason = f"Columns in units from 1e{min(powers)} to 1e{max(powers)}"
        name = f"units-{name}-{DTYPE_SUFFIXES[dtype]}"
        yield VectorDefinition(
            name, f"{reason}: the data fix even the least variance well.", table, "graded mixed-units", dtype
        )
        reason = f"{reason}, which standardising removes."
        yield VectorDefinition(f"{name}-std", reason, table, "mixed-units", dtype, standardize=True)
