"""Data with a chosen spectrum: spread, graded, clustered, tied, singular or zero."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from .build import (
    append_negated_rows,
    draw_integer_matrix,
    draw_rotation,
    make_column_means,
    make_contrasts,
    make_ordinary_data,
    plant_spectrum,
    to_fractions,
)
from .definition import DTYPE_SUFFIXES, FLOAT_DTYPES, VectorDefinition

LARGEST_VARIANCE = Fraction("2.7319")


def _make_geometric_spectrum(decades: int) -> list[Fraction]:
    """Five variances from TOP down to about 10^-decades times it."""
    return [LARGEST_VARIANCE * (1 - Fraction(k, 17)) / 10 ** (decades * k // 4) for k in range(5)]


def _make_close_pair_spectrum(decades: int) -> list[Fraction]:
    return [
        LARGEST_VARIANCE * (1 + Fraction(1, 10**decades)),
        LARGEST_VARIANCE,
        LARGEST_VARIANCE / 3,
        LARGEST_VARIANCE / 7,
        LARGEST_VARIANCE / 19,
    ]


# Name: the variances, their tags and their reason. The matrix family plants the same ones.
SPECTRA = {
    "arithmetic": ([LARGEST_VARIANCE * k / 6 for k in range(6, 0, -1)], "", "Evenly spaced variances"),
    "flat": (
        [LARGEST_VARIANCE * (1 - Fraction(k, 97)) for k in range(6)],
        "clustered",
        "Variances 1% apart, so power iteration needs thousands of steps",
    ),
    "dominant": (
        [LARGEST_VARIANCE * 10**5, *(LARGEST_VARIANCE / k for k in range(1, 5))],
        "dominant",
        "One variance 1e5 times the others",
    ),
    "geometric-1e-4": (_make_geometric_spectrum(4), "graded", "Variances that fall through four decades"),
    "pair-1e-3": (
        _make_close_pair_spectrum(3),
        "clustered",
        "The first two variances differ by one part in 1e3",
    ),
    "pair-1e-6": (
        _make_close_pair_spectrum(6),
        "clustered",
        "The first two variances differ by one part in 1e6",
    ),
}
# These are past what float32 can tell apart.
FLOAT64_SPECTRA = {
    "geometric-1e-8": (_make_geometric_spectrum(8), "graded", "Variances that fall through eight decades"),
    "geometric-1e-12": (_make_geometric_spectrum(12), "graded", "Variances that fall through twelve decades"),
    "pair-1e-10": (
        _make_close_pair_spectrum(10),
        "clustered",
        "The first two variances differ by one part in 1e10",
    ),
    "rounded-tie": (
        [LARGEST_VARIANCE * 2, LARGEST_VARIANCE, LARGEST_VARIANCE, LARGEST_VARIANCE, LARGEST_VARIANCE / 5],
        "clustered",
        "Three variances that only the rounding of the input separates",
    ),
    "close-tail": (
        [LARGEST_VARIANCE, LARGEST_VARIANCE / 2, *(Fraction(10**6 - k, 10**10) for k in range(3))],
        "clustered graded",
        "Three small variances, close together, under two large ones",
    ),
}


def define_vectors() -> Iterator[VectorDefinition]:
    yield from _define_planted_spectra()
    yield from _define_ties()
    yield from _define_singular_data()
    yield from _define_start_vectors_and_thresholds()


def _define_planted_spectra() -> Iterator[VectorDefinition]:
    for name, (variances, tags, reason) in (SPECTRA | FLOAT64_SPECTRA).items():
        table = plant_spectrum(name, 14, variances) + make_column_means("0.3", len(variances))
        for dtype in FLOAT_DTYPES if name in SPECTRA else ["float64"]:
            yield VectorDefinition(
                f"spectrum-{name}-{DTYPE_SUFFIXES[dtype]}", f"{reason}.", table, tags, dtype
            )
    for name in ("arithmetic", "flat", "geometric-1e-8"):
        variances, tags, reason = (SPECTRA | FLOAT64_SPECTRA)[name]
        tall = plant_spectrum(name, 64, variances) + make_column_means("0.3", len(variances))
        yield VectorDefinition(
            f"spectrum-{name}-tall", f"{reason}, with rows enough for a covariance solver.", tall, tags
        )
        wide = plant_spectrum(name, len(variances) + 1, variances, 13) + make_column_means("0.3", 13)
        yield VectorDefinition(
            f"spectrum-{name}-wide", f"{reason}, with columns enough for a solver of XXᵀ.", wide, tags
        )
        reason = f"{reason}, before standardising."
        yield VectorDefinition(
            f"spectrum-{name}-std", reason, plant_spectrum(name, 14, variances), tags, standardize=True
        )
    for dtype, decades in (("float64", (16, 20, 28)), ("float32", (7, 10))):
        for span in decades:
            reason = (
                f"Variances that fall through {span} decades, past ε: only an SVD of the data keeps the last."
            )
            name = f"spectrum-geometric-1e-{span}-{DTYPE_SUFFIXES[dtype]}"
            yield VectorDefinition(
                name, reason, plant_spectrum(name, 14, _make_geometric_spectrum(span)), "graded", dtype
            )


def _define_ties() -> Iterator[VectorDefinition]:
    for name, deviations, reason in (
        ("top", [7, 7, 3, 2, 1], "The first two variances are equal, so k = 1 has no single answer."),
        ("middle", [7, 5, 5, 5, 1], "Three equal variances between two simple ones."),
        ("bottom", [11, 7, 3, 3, 3], "Two components over noise that is equal in every direction."),
        ("pairs", [5, 5, 3, 3, 1, 1], "Three pairs, for which a general eigensolver gives oblique axes."),
        ("all", [3, 3, 3, 3], "Every variance is equal, so any orthonormal axes are right."),
        ("and-null", [5, 5, 3, 0, 0], "A tie above a null space of two dimensions."),
    ):
        m = len(deviations)
        table = (make_contrasts(8, m) * deviations) @ draw_rotation(name, m) + np.arange(1, m + 1)
        for dtype in FLOAT_DTYPES:
            yield VectorDefinition(f"tie-{name}-{DTYPE_SUFFIXES[dtype]}", reason, table, dtype=dtype)
    paired = append_negated_rows(
        np.kron(np.identity(2, dtype=object), [[3, 1], [1, 2], [0, 1]])
    ) @ draw_rotation("twins", 4)
    yield VectorDefinition(
        "tie-irrational", "Two double variances that are irrational, so no rounding shows the tie.", paired
    )
    shared = make_contrasts(8, 6)
    equal = (2 * shared[:, 1:] + shared[:, :1]) * [1, 3, 7, 2, 5] + [4, -2, 9, 1, 0]
    reason = "Every correlation is 1/5, so a fourfold tie appears only after standardising."
    yield VectorDefinition("tie-after-standardizing", reason, equal, "sign-tie", standardize=True)
    reason = "Uncorrelated columns in unlike units: the correlation matrix is the identity."
    yield VectorDefinition(
        "tie-uncorrelated-std", reason, make_contrasts(8, 4) * [1, 30, 7, 200], standardize=True
    )
    reason = "The corners of a simplex in nine dimensions: four equal variances in wide data."
    yield VectorDefinition("tie-wide-simplex", reason, draw_rotation("simplex", 9)[:5])


def _define_singular_data() -> Iterator[VectorDefinition]:
    for n, m, rank in ((9, 4, 1), (12, 6, 3), (50, 4, 3), (6, 11, 2)):
        name = f"rank-{rank}-{n}x{m}"
        table = (
            draw_integer_matrix(name, n, rank, 99)
            @ draw_integer_matrix(f"{name} axes", rank, m, 30)
            / Fraction(512)
        )
        reason = f"Exactly rank {rank}: a solver's other variances are rounding noise, of either sign."
        for dtype in FLOAT_DTYPES:
            yield VectorDefinition(
                f"{name}-{DTYPE_SUFFIXES[dtype]}", reason, table + np.arange(m), dtype=dtype
            )
        yield VectorDefinition(
            f"{name}-std", f"A singular correlation matrix, of rank {rank}.", table, standardize=True
        )
    base = make_ordinary_data("dependent columns", 11, 3)
    duplicate = base[:, [0, 1, 0, 2]]
    yield VectorDefinition(
        "duplicate-column", "The third column is a copy of the first.", duplicate, "sign-tie"
    )
    reason = "A column and its copy have a correlation of exactly 1."
    yield VectorDefinition("duplicate-column-std", reason, duplicate, "sign-tie", standardize=True)
    reason = "One column is the rounded sum of the others, so the last variance is near ε² and not zero."
    yield VectorDefinition("total-column", reason, np.column_stack([base, base.sum(axis=1)]), "graded")
    yield VectorDefinition(
        "duplicate-rows",
        "Twelve rows, of which three differ.",
        np.tile(make_ordinary_data("rows", 3, 5), (4, 1)),
    )
    groups = [[int(group == j) for j in range(4)] for group in (0, 1, 1, 2, 3, 1, 0, 3, 1, 3, 1)]
    yield VectorDefinition(
        "one-hot", "Indicator columns that sum to one, and are mostly zero.", groups, "sparse"
    )
    for name, position, value in (("zero", 0, "0"), ("inner", 2, "0.7"), ("large", 3, "123456.789")):
        reason = f"Column {position + 1} is always {value}, among columns that vary."
        table = np.insert(base, position, to_fractions([value]), axis=1)
        for dtype in FLOAT_DTYPES:
            yield VectorDefinition(
                f"constant-column-{name}-{DTYPE_SUFFIXES[dtype]}", reason, table, dtype=dtype
            )
    yield VectorDefinition(
        "zero-data", "Every entry is zero, so every share is 0/0.", np.zeros((5, 3), dtype=object)
    )
    same = np.tile(to_fractions(["0.1", "-7.3", "1000.7"]), (7, 1))
    for dtype in FLOAT_DTYPES:
        reason = "Seven equal rows, whose computed mean need not equal them."
        yield VectorDefinition(f"equal-rows-{DTYPE_SUFFIXES[dtype]}", reason, same, dtype=dtype)


def _define_start_vectors_and_thresholds() -> Iterator[VectorDefinition]:
    reason = "The first axis is orthogonal to (1, 1, 1, 1), which is itself the second axis."
    table = (make_contrasts(8, 4) * [7, 4, 2, 1]) @ np.insert(make_contrasts(4, 3).T, 1, 1, axis=0)
    yield VectorDefinition("start-orthogonal-to-ones", reason, table, "sign-tie start-vector")
    reason = "The column of largest variance is uncorrelated with the first component."
    table = make_contrasts(8, 4) @ np.array([[7, 0, 0, 0], [0, 5, 5, 6], [0, 1, -2, 0], [0, 1, 0, -1]])
    yield VectorDefinition("start-orthogonal-to-largest-column", reason, table, "start-vector")
    reason = (
        "Uncorrelated columns in no order of variance: there is nothing to rotate, and everything to sort."
    )
    yield VectorDefinition(
        "diagonal-unsorted", reason, make_contrasts(8, 5) * [3, 11, 1, 7, 5] + 2, "start-vector"
    )
    for name, deviations, reason in (
        ("on-90", [9, 3, 2, 2, 1, 1], "Two components explain exactly 90%."),
        ("under-90", ["2.9999", "0.8", "0.6"], "One component falls short of 90% by 6e-6."),
        ("over-90", ["3.0001", "0.8", "0.6"], "One component passes 90% by 6e-6."),
    ):
        table = (make_contrasts(8, len(deviations)) * to_fractions(deviations)) @ draw_rotation(
            name, len(deviations)
        )
        yield VectorDefinition(f"share-{name}", reason, table, "threshold")
