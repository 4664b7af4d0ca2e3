"""Covariance matrices given directly, for population PCA."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import partial

import numpy as np

from .build import (
    draw_integer_matrix,
    draw_rotation,
    make_separated_spectrum,
    plant_matrix_spectrum,
    to_fractions,
)
from .definition import DTYPE_SUFFIXES, FLOAT_DTYPES, VectorDefinition
from .spectra import FLOAT64_SPECTRA, SPECTRA

define_matrix_vector = partial(VectorDefinition, kind="matrix")


def define_vectors() -> Iterator[VectorDefinition]:
    for name, (variances, tags, reason) in (SPECTRA | FLOAT64_SPECTRA).items():
        yield define_matrix_vector(
            f"matrix-{name}", f"{reason}.", plant_matrix_spectrum(name, variances), tags
        )
    for name in ("arithmetic", "geometric-1e-4"):
        variances, tags, reason = SPECTRA[name]
        yield define_matrix_vector(
            f"matrix-{name}-f32", f"{reason}.", plant_matrix_spectrum(name, variances), tags, "float32"
        )
    yield from _define_structured_matrices()
    yield from _define_scaled_matrices()


def _define_structured_matrices() -> Iterator[VectorDefinition]:
    yield define_matrix_vector(
        "matrix-order-1", "A single variance, with nothing to rotate.", to_fractions([["2.37"]])
    )
    yield define_matrix_vector("matrix-zero", "No variance at all.", np.zeros((3, 3), dtype=object))
    yield define_matrix_vector(
        "matrix-identity", "Any orthonormal axes are right.", np.identity(4, dtype=object)
    )
    reason = "Already diagonal, in no order, and with one variable that never varies."
    yield define_matrix_vector(
        "matrix-diagonal", reason, np.diag(to_fractions(["0.3", "4.1", "0", "1.7", "2.9"])), "start-vector"
    )
    rotation = draw_rotation("matrix tie", 5)
    tied = (rotation.T * [9, 4, 4, 4, 1]) @ rotation
    for dtype in FLOAT_DTYPES:
        yield define_matrix_vector(
            f"matrix-tie-{DTYPE_SUFFIXES[dtype]}", "A triple eigenvalue, with dense axes.", tied, dtype=dtype
        )
    factor = draw_integer_matrix("matrix rank", 2, 5, 40)
    singular = factor.T @ factor / Fraction(256)
    yield define_matrix_vector(
        "matrix-rank-2", "Exactly singular, so a Cholesky factorisation breaks down.", singular
    )
    yield define_matrix_vector(
        "matrix-rank-2-std", "Its correlation matrix is singular too.", singular, standardize=True
    )
    reason = "Rank 2 until it was rounded, which left eigenvalues near ±ε. The negative ones count as zero."
    yield define_matrix_vector(
        "matrix-rounded-singular", reason, plant_matrix_spectrum("rounded", ["2.7", "0.9", 0, 0, 0]), "graded"
    )
    reason = "Two eigenvalues 2e-40 apart, which float64 sees as equal and 50 digits must not."
    gap = [["1", "1e-40", "0"], ["1e-40", "1", "0"], ["0", "0", "0.37"]]
    yield define_matrix_vector("matrix-gap-1e-40", reason, gap, "clustered sign-tie", "decimal")
    reason = "Two equal diagonal entries make the denominator of the Jacobi angle zero."
    yield define_matrix_vector(
        "matrix-equal-diagonal",
        reason,
        to_fractions([["1.3", "-0.7"], ["-0.7", "1.3"]]),
        "sign-tie start-vector",
    )


def _define_scaled_matrices() -> Iterator[VectorDefinition]:
    base = plant_matrix_spectrum("matrix scale", make_separated_spectrum(4))
    for power in (-40, -16, 16, 40):
        reason = f"An ordinary matrix times 1e{power}, which no absolute tolerance suits."
        yield define_matrix_vector(f"matrix-times-1e{power}", reason, base * Fraction(10) ** power, "scale")
    for span, powers in ((3, [0, 3, -3, 1]), (60, [20, -60, 60, -20])):
        units = to_fractions([f"1e{power}" for power in powers])
        graded = base * np.outer(units, units)
        reason = f"Standard deviations from 1e-{span} to 1e{span}"
        yield define_matrix_vector(f"matrix-units-1e{span}", f"{reason}.", graded, "graded mixed-units")
        reason = f"{reason}, which standardising removes."
        yield define_matrix_vector(
            f"matrix-units-1e{span}-std", reason, graded, "mixed-units", standardize=True
        )
