"""Cases of realistic size, and on both sides of the block sizes that implementations choose."""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pca_conformance.cases.data_kinds import make_kind_sample
from pca_conformance.cases.ordinary import make_random_sample
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case
from pca_conformance.model.exact_table import ExactTable
from pca_conformance.model.sample import Sample

DTYPE_SUFFIXES = {"float64": "f64", "float32": "f32"}
_MAX_FULL_COLUMNS = 500  # for a candidate that takes a matrix, or returns every component
_WIDEST_SHAPE = (12, 5003)


class SizedInput(NamedTuple):
    family: str
    sample: Sample
    k: int | None


# A multiple of a block size leaves no last block, and one more leaves a last block of one row.
_ROW_COUNTS = (
    *(2**exponent + step for exponent in (7, 8, 9, 10) for step in (-1, 0, 1)),
    *(2048, 2049, 4096, 4097, 8192, 10_000, 10_001, 65_536),
)
_COLUMN_COUNTS = tuple(2**exponent + step for exponent in (4, 5, 6, 7) for step in (-1, 0, 1))

# Rows, columns, and each k in float64 and in float32. Libraries change solver at n = m, at n = 10m, at 500 or
# 1,000 rows or columns, and at a million entries. None is every component.
_RANDOM_SIZES: tuple[tuple[int, int, tuple[int | None, ...], tuple[int | None, ...]], ...] = (
    (100, 100, (None, 10), (None, 50)),
    (1000, 100, (None, 20), (None, 2)),
    (96, 256, (None,), (32,)),
    (270, 257, (None,), (128,)),
    (33, 512, (None,), (2,)),
    (1000, 400, (1, 300), (1, 300)),
    (520, 513, (5,), (64,)),
    (20, 1024, (2,), ()),
    (40, 1025, (None,), (10,)),
    (8200, 128, (), (32,)),
)
_THOROUGH_SIZES = (
    (3000, 256, (64, None), (64, None)),
    (1100, 1030, (2, None), (2, 600)),
    (4000, 1024, (64,), (64,)),
    (300, 4097, (20,), (None,)),
    (100_000, 128, (32,), (32,)),
)


def make_harmonic_scales(rank: int, largest: int) -> tuple[int, ...]:
    """Return distinct integers whose squares fall about as 1/i, which is too slowly for a sketch."""
    return tuple(math.isqrt(largest**2 // (index + 1)) + rank - index for index in range(rank))


# A large mean costs a float64 budget few of its digits, so those tables have one, and very small units too.
_EXACT_TABLES = (
    (ExactTable((8200, 128), "float64", make_harmonic_scales(128, 2**20), 2**36, -45), 8),
    (ExactTable((1024, 96), "float32", make_harmonic_scales(96, 2**10), 2**10), 16),
    (ExactTable((128, 600), "float64", make_harmonic_scales(127, 2**20), 2**38), 64),
)
# Ties, a deficient rank, or variances down to 10⁻¹⁶ of the largest.
_DEGENERATE_TABLES = (
    ("tied", ExactTable((260, 120), "float64", tuple(2**20 // (1 + i // 12) for i in range(120)), 2**18), 30),
    ("tied", ExactTable((600, 80), "float32", tuple(999 // (1 + i // 8) for i in range(80)), 500), 24),
    ("low-rank", ExactTable((300, 130), "float64", make_harmonic_scales(40, 2**20), 2**18), 64),
    (
        "graded",
        ExactTable((512, 81), "float64", tuple(5**12 * 4**i // 5**i for i in range(81))),
        None,
    ),
)


@functools.cache
def list_sized_inputs(thorough: bool) -> list[SizedInput]:
    shapes: list[tuple[int, int, int | None]] = [(rows, 5, (None, 2)[rows % 2]) for rows in _ROW_COUNTS]
    shapes += [(columns + 29, columns, None) for columns in _COLUMN_COUNTS]
    sizes = [(rows, columns, (k,), (k,)) for rows, columns, k in shapes]
    inputs = []
    for rows, columns, double_counts, single_counts in (*sizes, *_RANDOM_SIZES, *_THOROUGH_SIZES * thorough):
        single = make_random_sample(rows, columns, "float32")
        double = single.widened
        inputs += [SizedInput("dense", double, k) for k in double_counts]
        inputs += [SizedInput("dense", single, k) for k in single_counts]
    inputs.append(SizedInput("dense-far", make_random_sample(1100, 104, "float32", offset=1500), 12))
    inputs.append(SizedInput("dense-weak-tail", make_kind_sample("weak-tail", 200, 100, "float64", 0), 10))
    inputs += [SizedInput("exact", Sample.from_table(table), k) for table, k in _EXACT_TABLES]
    inputs += [
        SizedInput(f"exact-{name}", Sample.from_table(table), k) for name, table, k in _DEGENERATE_TABLES
    ]
    # Smaller fits come first, since they predict the time of larger ones.
    return sorted(inputs, key=lambda one: np.prod(one.sample.shape) * one.sample.shape[1])


def format_case_id(family: str, sample: Sample, k: int | None) -> str:
    rows, columns = sample.shape
    return f"{family}-{rows}x{columns}-{DTYPE_SUFFIXES[sample.dtype]}" + f"+k{k}" * bool(k)


def generate_sized_cases(capabilities: Capabilities, thorough: bool) -> Iterator[Case]:
    declared = capabilities.declaration
    is_converted = declared.input != "data" or declared.always_standardizes
    has_returned_all: set[Sample] = set()
    for family, sample, k in list_sized_inputs(thorough):
        rows, columns = sample.shape
        if is_converted and family.startswith("exact-"):  # the conversion would destroy the structure
            continue
        if declared.takes_matrix_only and rows <= columns:
            continue
        if declared.takes_matrix_only or declared.k == "full":
            if columns > _MAX_FULL_COLUMNS or sample in has_returned_all:
                continue
            has_returned_all |= {sample} if declared.k == "full" else set()
        uses_fit_transform = "fit_scores" in capabilities.outputs and (rows + (k or 0)) % 2 == 1
        yield capabilities.make_case(
            format_case_id(family, sample, k), sample, k, fit_transform=uses_fit_transform
        )
    if not (is_converted or declared.k == "full"):
        # It is optional, since a PCA that forms Σ needs many seconds for so many columns.
        sample = make_random_sample(*_WIDEST_SHAPE, "float64")
        case = capabilities.make_case(format_case_id("dense", sample, 3), sample, 3)
        yield dataclasses.replace(case, is_optional=True)
