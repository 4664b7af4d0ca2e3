"""Where the rows lie: far from the origin, in time order, or with one apart from the rest."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from .build import (
    draw_integer_matrix,
    make_column_means,
    make_factor_recipe,
    make_noise,
    make_ordinary_data,
    make_recipe,
)
from .definition import DTYPE_SUFFIXES, FLOAT_DTYPES, VectorDefinition

# Means, as powers of ten times the standard deviation.
POWERS = {"float64": (2, 3, 4, 5, 6, 7, 8, 10, 12), "float32": (1, 2, 3, 4, 5, 6, 7)}


def define_vectors() -> Iterator[VectorDefinition]:
    yield from _define_large_means()
    yield from _define_timestamps()
    yield from _define_outliers()
    yield from _define_row_orders()


def _define_large_means() -> Iterator[VectorDefinition]:
    for dtype, powers in POWERS.items():
        for power in powers:
            reason = (
                f"Means of 1e{power} standard deviations: XᵀX formed before centring loses {2 * power} digits"
            )
            name = f"mean-1e{power}-{DTYPE_SUFFIXES[dtype]}"
            yield VectorDefinition(
                name, f"{reason}.", make_ordinary_data("mean", 10, 3, 10**power), "large-mean", dtype
            )
            tall = make_ordinary_data("mean", 36, 3, 10**power)
            yield VectorDefinition(
                f"{name}-tall", f"{reason}, at a shape that invites it.", tall, "large-mean", dtype
            )
    for dtype, power in (("float64", 4), ("float64", 6), ("float64", 9), ("float32", 2), ("float32", 3)):
        name = f"mean-1e{power}-{DTYPE_SUFFIXES[dtype]}"
        reason = f"Means of 1e{power}, which also spoil a scaler that takes E[x²] - E[x]²."
        yield VectorDefinition(
            f"{name}-std",
            reason,
            make_ordinary_data(name, 32, 3, 10**power),
            "large-mean",
            dtype,
            standardize=True,
        )
        reason = f"Means of 1e{power} in wide data, where XXᵀ may be formed before centring."
        yield VectorDefinition(
            f"{name}-wide", reason, make_ordinary_data(name, 4, 9, 10**power), "large-mean", dtype
        )
    for n, dtype, power in ((50_000, "float64", 6), (50_000, "float32", 2), (100_000, "float32", 3)):
        name = f"mean-1e{power}-{DTYPE_SUFFIXES[dtype]}-{n}x2"
        reason = "A large mean over many rows, so that the sum for the mean outgrows each term."
        yield VectorDefinition(
            name, reason, make_factor_recipe(name, n, 2, 10**power), "large-mean long-sum", dtype
        )
    reason = "The mean is zero but for rounding, so nothing shows whether centring happened."
    yield VectorDefinition("mean-zero", reason, make_ordinary_data("centred", 10, 4, 0))
    reason = "Means of 1e-6 standard deviations, which a test for centred input takes for zero."
    yield VectorDefinition("mean-1e-6", reason, make_ordinary_data("nearly centred", 10, 4, "1e-6"))
    for dtype, mean in (("float64", 10**8), ("float32", 10**3)):
        reason = "One column alone has a large mean, which must not excuse errors in the others."
        table = make_ordinary_data("one mean", 44, 4) + np.array([0, 0, mean, 0])
        yield VectorDefinition(f"mean-one-column-{DTYPE_SUFFIXES[dtype]}", reason, table, "large-mean", dtype)


def _define_timestamps() -> Iterator[VectorDefinition]:
    readings = make_ordinary_data("readings", 48, 3, 20)
    for unit, start, step in (("seconds", 1_700_000_000, 1), ("milliseconds", 1_700_000_000_000, 250)):
        table = np.column_stack([[start + step * i for i in range(48)], readings])
        reason = f"Unix time in {unit}, left in beside three readings"
        tags = "dominant large-mean mixed-units row-order"
        yield VectorDefinition(f"timestamp-{unit}", f"{reason}.", table, tags)
        yield VectorDefinition(
            f"timestamp-{unit}-std", f"{reason}, standardised.", table, tags, standardize=True
        )
    reason = "Map coordinates within one street: degrees that vary in the fourth decimal."
    coordinates = make_ordinary_data("street", 30, 2, 0) / 10**4 + np.array(
        [Fraction("48.8584"), Fraction("2.2945")]
    )
    yield VectorDefinition("coordinates", reason, coordinates, "large-mean scale")


def _define_outliers() -> Iterator[VectorDefinition]:
    for dtype, distance in (("float64", 10**6), ("float32", 10**3)):
        for position, row in (("first", 0), ("last", -1)):
            table = make_ordinary_data("outlier", 33, 3)
            table[row] += make_column_means(distance, 3)
            reason = f"The {position} row lies {distance:,} standard deviations from the rest."
            yield VectorDefinition(
                f"outlier-{position}-{DTYPE_SUFFIXES[dtype]}", reason, table, "dominant outlier", dtype
            )
    mask = draw_integer_matrix("sparse mask", 40, 6, 2) == 0
    for dtype in FLOAT_DTYPES:
        reason = "Most of the entries are zero, and centring must not skip them."
        yield VectorDefinition(
            f"mostly-zero-{DTYPE_SUFFIXES[dtype]}",
            reason,
            make_ordinary_data("sparse", 40, 6, 3) * mask,
            "sparse",
            dtype,
        )


def _define_row_orders() -> Iterator[VectorDefinition]:
    table = make_ordinary_data("sorted", 45, 4)
    reason = "Rows sorted by the first column, so that batches have different means."
    yield VectorDefinition("rows-sorted", reason, sorted(table.tolist()), "row-order")
    reason = "Two groups far apart, one after the other: most of the variance lies between batches."
    yield VectorDefinition(
        "rows-two-groups", reason, np.vstack([table[:25], table[25:] + make_column_means(30, 4)]), "row-order"
    )
    for dtype in FLOAT_DTYPES:
        reason = "The mean drifts by ten standard deviations, so the first rows are unlike the whole."
        drifting = make_factor_recipe("drift", 12_000, 3, drift=10)
        yield VectorDefinition(
            f"rows-drifting-{DTYPE_SUFFIXES[dtype]}", reason, drifting, "long-sum row-order", dtype
        )
        reason = "A pattern of period four under noise: every second or fourth row is unlike the whole."
        pattern = draw_integer_matrix("period", 4, 3, 10**9) * 1009
        periodic = make_recipe(
            (8000, 3), pattern, exponents=[-38], noise=make_noise("period", [10**8 + 7], 1000, False)
        )
        yield VectorDefinition(
            f"rows-periodic-{DTYPE_SUFFIXES[dtype]}", reason, periodic, "long-sum row-order", dtype
        )
    reason = (
        "Means near zero, and the same few squares added 100,000 times: only the sum of squares can drift."
    )
    cycle = [[11184811, 3050403], [-11184811, -3050403], [2396745, -5991863], [-2396745, 5991863]]
    cycling = make_recipe((100_000, 2), cycle, exponents=[-23])
    yield VectorDefinition("rows-cycling-centred-f32", reason, cycling, "long-sum row-order", "float32")
