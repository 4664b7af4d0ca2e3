"""The smallest inputs on which released libraries have gone wrong. Most can be checked by hand."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from .build import append_negated_rows, make_factor_recipe, make_recipe, to_fractions
from .definition import DTYPE_SUFFIXES, FLOAT_DTYPES, VectorDefinition

# Variances 6 and 2/3, along (1, 1) and (1, -1).
FOUR_POINTS = append_negated_rows([[2, 1], [1, 2]])


def define_vectors() -> Iterator[VectorDefinition]:
    yield from _define_four_points()
    reason = "Ten consecutive integers, whose squares float32 cannot hold. The variance is 55/6."
    yield VectorDefinition(
        "count-from-10000-f32", reason, [[10000 + i] for i in range(10)], "field large-mean", "float32"
    )
    for n in (100_000, 200_000):
        cycling = make_recipe((n, 2), cycle=[[2000, 0], [2002, 0], [2000, 1], [2002, 1]], exponents=[-1])
        reason = (
            "One column alternates 1000 and 1001, so a float32 running sum rounds the same way every time."
        )
        yield VectorDefinition(
            f"cycling-{n}x2-f32", reason, cycling, "field large-mean long-sum row-order", "float32"
        )
    reason = "Two components explain 94.1%, so a threshold of 95% needs three."
    yield VectorDefinition(
        "halving-axes", reason, append_negated_rows(np.diag([4, 2, 1, Fraction(1, 2)])), "field threshold"
    )
    reason = (
        "The first column is itself an axis, the weaker one, so an iteration that starts from it stays there."
    )
    yield VectorDefinition(
        "weak-axis-first", reason, append_negated_rows([[1, 0], [0, 3]]), "field start-vector"
    )
    reason = "The mean of three copies of 0.1 rounds, so a constant column seems to vary."
    yield VectorDefinition(
        "constant-tenth", reason, to_fractions([[1, "0.1"], [2, "0.1"], [3, "0.1"]]), "field"
    )
    for n, side in ((500, "The last shape before"), (501, "The first shape at which")):
        reason = f"{side} some libraries turn to a randomised solver. Column i has variance about 1/i."
        table = make_factor_recipe(
            "harmonic", n, 50, mean=0, variances=[Fraction(1, i) for i in range(1, 51)], mixed=False
        )
        yield VectorDefinition(f"harmonic-{n}x50", reason, table, "solver-switch" + " field" * (n > 500))


def _define_four_points() -> Iterator[VectorDefinition]:
    reason = "Variances 6 and 2/3 along the diagonals: the plain form of the other four-points vectors."
    yield VectorDefinition("four-points", reason, FOUR_POINTS, "sign-tie")
    reason = "Ten rows for each column invite forming XᵀX first, and a mean of 1e9 then cancels every digit."
    stacked = np.tile(FOUR_POINTS, (5, 1)) + 10**9
    yield VectorDefinition(
        "four-points-stacked-plus-1e9", reason, stacked, "field large-mean sign-tie solver-switch"
    )
    reason = "Half the entries are zero, which can select a sparse path that forms XᵀX before centring."
    padded = np.hstack([FOUR_POINTS + 10**8, 0 * FOUR_POINTS])
    yield VectorDefinition(
        "four-points-plus-1e8-zero-columns", reason, padded, "field large-mean sign-tie sparse"
    )
    reason = "Every singular value is below ε, where a floor meant for zeros spoils whitening."
    yield VectorDefinition("four-points-times-1e-20", reason, FOUR_POINTS / 10**20, "field scale sign-tie")
    for dtype in FLOAT_DTYPES:
        reason = "The covariances are below ε, so an absolute stopping test ends before the first rotation."
        tags = "field scale sign-tie"
        yield VectorDefinition(
            f"four-points-times-1e-8-{DTYPE_SUFFIXES[dtype]}", reason, FOUR_POINTS / 10**8, tags, dtype
        )
        reason = "A mean of 1e4 is enough to cancel every digit of XᵀX formed in float32."
        tags = "field large-mean sign-tie"
        yield VectorDefinition(
            f"four-points-plus-1e4-{DTYPE_SUFFIXES[dtype]}", reason, FOUR_POINTS + 10**4, tags, dtype
        )
