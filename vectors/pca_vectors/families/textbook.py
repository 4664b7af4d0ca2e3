"""Ordinary small problems. Whatever fails here is wrong in its mathematics, not in its rounding."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from .build import (
    make_ordinary_data,
    make_separated_spectrum,
    plant_matrix_spectrum,
    round_entries,
    to_fractions,
)
from .definition import VectorDefinition

UNITS = to_fractions(["1", "2.5", "0.8", "4", "1.6", "3", "1.2", "2"])


def define_vectors() -> Iterator[VectorDefinition]:
    # Each seed index keeps every variance below 3/4 of the one before, raw and standardised.
    for n, m, seed_index, reason in (
        (4, 2, 9, "So few rows that the divisors n and n - 1 differ by a third."),
        (5, 3, 5, "Three variables, the fewest that are sure to tell the axes from their transpose."),
        (7, 4, 3, "An odd number of rows, and fewer than twice the columns."),
        (8, 3, 9, "Three variables with unlike means and spreads."),
        (10, 5, 35, "Enough components for every k between one and all to differ."),
        (12, 4, 11, "A table of the size set as an exercise."),
        (15, 6, 24, "Six variables, so a solver's own order of eigenvalues is unlikely to be sorted."),
        (20, 8, 92, "Eight variables with dense axes."),
        (30, 3, 0, "Ten rows for each variable."),
    ):
        name = f"ordinary-{n}x{m}"
        table = round_entries(make_ordinary_data(f"{name} {seed_index}", n, m, mean=3) * UNITS[:m], 2)
        yield VectorDefinition(name, reason, table, "textbook")
        if m > 2:
            reason = f"The correlation PCA of {name}, whose columns have unequal variances."
            yield VectorDefinition(f"{name}-std", reason, table, "textbook", standardize=True)
    table = round_entries(make_ordinary_data("divisor", 6, 3, mean=2), 1)
    reason = "Six rows with the divisor n, which makes each variance five sixths of the usual one."
    yield VectorDefinition("ordinary-6x3-divisor-n", reason, table, "textbook", ddof=0)
    reason = "Standardised with the divisor n: the variances are the usual ones, and the scores are not."
    yield VectorDefinition("ordinary-6x3-divisor-n-std", reason, table, "textbook", standardize=True, ddof=0)
    for m, seed_index in ((3, 10), (4, 1), (5, 65), (7, 6)):
        name = f"ordinary-matrix-{m}"
        matrix = plant_matrix_spectrum(f"{name} {seed_index}", make_separated_spectrum(m))
        matrix = round_entries(matrix * np.outer(UNITS[:m], UNITS[:m]), 2)
        reason = f"A covariance matrix of order {m} with entries of both signs, as a book would print it."
        yield VectorDefinition(name, reason, matrix, "textbook", kind="matrix")
        reason = f"The matrix of {name}, which must first be turned into correlations."
        yield VectorDefinition(f"{name}-std", reason, matrix, "textbook", kind="matrix", standardize=True)
