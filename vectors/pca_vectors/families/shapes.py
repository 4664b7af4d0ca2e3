"""Shapes: the smallest ones, and both sides of each boundary at which libraries change algorithm."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from .build import make_factor_recipe, make_ordinary_data, to_fractions
from .definition import DTYPE_SUFFIXES, FLOAT_DTYPES, VectorDefinition

# A boundary, and the shapes on each side of it.
SOLVER_BOUNDARIES = {
    "n = m, where solvers turn from XᵀX to XXᵀ": [(6, 7), (7, 7), (8, 7)],
    "n = 10m, from which the covariance is formed": [(39, 4), (40, 4)],
    "500 rows, past which a randomised solver may be chosen": [(500, 52), (501, 52)],
    "500 columns, past which a randomised solver may be chosen": [(16, 500), (16, 501)],
    "n = 1000m, past which rows may be subsampled": [(3000, 3), (3001, 3)],
}


def define_vectors() -> Iterator[VectorDefinition]:
    yield from _define_smallest_shapes()
    yield from _define_boundary_shapes()
    yield from _define_larger_shapes()


def _define_smallest_shapes() -> Iterator[VectorDefinition]:
    reason = "One row has no variance under the divisor n, and none defined under n - 1."
    yield VectorDefinition("shape-1x3", reason, to_fractions([["1.7", "-0.3", "4.1"]]), ddof=0)
    for n, m, reason in (
        (2, 1, "The least input that has a variance."),
        (9, 1, "One variable, whose covariance some libraries return as a scalar."),
        (2, 2, "Two points: one component, and a square table that hides a transposition."),
        (2, 5, "Two rows, for which the divisors n and n - 1 differ by a factor of two."),
        (3, 3, "Square, so centring leaves one variance at zero."),
        (5, 12, "Wide: libraries return 4, 5 or 12 components."),
    ):
        name = f"shape-{n}x{m}"
        for dtype in FLOAT_DTYPES:
            yield VectorDefinition(
                f"{name}-{DTYPE_SUFFIXES[dtype]}", reason, make_ordinary_data(name, n, m), dtype=dtype
            )
    for n, m, reason in (
        (9, 1, "One standardised variable has variance 1."),
        (2, 5, "With two rows, every correlation is 1 or -1."),
        (5, 12, "Four variances must sum to the twelve of the correlation matrix's trace."),
    ):
        yield VectorDefinition(
            f"shape-{n}x{m}-std", reason, make_ordinary_data(f"shape-{n}x{m}", n, m), standardize=True
        )


def _define_boundary_shapes() -> Iterator[VectorDefinition]:
    for boundary, shapes in SOLVER_BOUNDARIES.items():
        for n, m in shapes:
            name, reason = f"shape-{n}x{m}", f"Beside the line at {boundary}"
            for dtype, power in (("float64", 7), ("float32", 3)):
                unshifted, shifted = (
                    make_ordinary_data(boundary, n, m, mean)
                    if n * m < 200
                    else make_factor_recipe(boundary, n, m, mean)
                    for mean in (1, 10**power)
                )
                # Wide shapes are the largest to store, and 500 columns take the ordinary solver.
                if m != 500 or dtype == "float64":
                    yield VectorDefinition(
                        f"{name}-{DTYPE_SUFFIXES[dtype]}", f"{reason}.", unshifted, "solver-switch", dtype
                    )
                yield VectorDefinition(
                    f"{name}-mean-1e{power}-{DTYPE_SUFFIXES[dtype]}",
                    f"{reason}, with a mean that one of the two solvers may not survive.",
                    shifted,
                    "solver-switch large-mean",
                    dtype,
                )


def _define_larger_shapes() -> Iterator[VectorDefinition]:
    for n, m, reason in (
        (33, 17, "One row and one column more than a whole number of SIMD blocks."),
        (30, 30, "Square, and past order 25, where LAPACK turns to divide and conquer."),
        (24, 70, "Wide, with enough components for axes taken from XXᵀ to lose orthogonality."),
        (257, 9, "One row more than a batch of 256, which leaves a last batch with no variance."),
        (1025, 6, "One row more than a batch of 1,024."),
        (2000, 24, "A table of everyday size."),
    ):
        name = f"shape-{n}x{m}"
        for dtype in FLOAT_DTYPES:
            yield VectorDefinition(
                f"{name}-{DTYPE_SUFFIXES[dtype]}",
                reason,
                make_factor_recipe(name, n, m),
                "solver-switch",
                dtype,
            )
    for n, m in ((40, 4), (501, 12), (8, 520), (3001, 3)):
        reason = "Standardising at a shape that selects another solver."
        yield VectorDefinition(
            f"shape-{n}x{m}-std",
            reason,
            make_factor_recipe("std", n, m, mean=5),
            "solver-switch",
            standardize=True,
        )
    flat_variances = [1 - Fraction(k, 64) for k in range(40)]
    reason = "Forty variances that barely fall, the worst case for a randomised or truncated solver."
    table = make_factor_recipe("slow", 600, 40, variances=flat_variances, mixed=False)
    yield VectorDefinition("shape-600x40-flat", reason, table, "clustered solver-switch")
    for n, m, dtype, reason in (
        (20_000, 5, "float64", "Four times the rows that a subsampling library keeps."),
        (20_000, 5, "float32", "Enough float32 rows for a sum's error to show."),
        (65_537, 3, "float64", "More rows than a 16-bit counter holds."),
        (200_000, 3, "float64", "The longest sums in the corpus, in double precision."),
    ):
        name = f"shape-{n}x{m}-{DTYPE_SUFFIXES[dtype]}"
        yield VectorDefinition(name, reason, make_factor_recipe(name, n, m), "long-sum", dtype)
