"""Complex data and Hermitian matrices. An exact complex table is a pair (real part, imaginary part)."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import partial

import numpy as np

from .build import (
    ExactArray,
    draw_integer_matrix,
    make_column_means,
    make_contrasts,
    make_ordinary_data,
    to_fractions,
)
from .definition import VectorDefinition

ComplexTable = tuple[ExactArray, ExactArray]
SUFFIXES = {"complex128": "c128", "complex64": "c64"}


def _define_vector(
    name: str,
    reason: str,
    table: ComplexTable,
    tags: str = "",
    dtype: str = "complex128",
    *,
    kind: str = "data",
    standardize: bool = False,
    ddof: int = 1,
) -> VectorDefinition:
    pairs = np.stack([to_fractions(part) for part in table], axis=-1)
    return VectorDefinition(f"complex-{name}", reason, pairs, tags, dtype, kind, standardize, ddof)


def _multiply_tables(left: ComplexTable, right: ComplexTable) -> ComplexTable:
    return left[0] @ right[0] - left[1] @ right[1], left[0] @ right[1] + left[1] @ right[0]


def _scale_columns(table: ComplexTable, factors: ExactArray) -> ComplexTable:
    return table[0] * factors, table[1] * factors


def _draw_table(name: str, row_count: int, column_count: int, amplitude: int) -> ComplexTable:
    """Draw Gaussian integers whose parts lie within ±amplitude."""
    parts = draw_integer_matrix(f"complex {name}", row_count, 2 * column_count, amplitude)
    return parts[:, ::2], parts[:, 1::2]


def _draw_unitary(name: str, order: int) -> ComplexTable:
    """Draw a Householder reflection times a scalar near 1, with entries that complex64 holds exactly."""
    real, imaginary = _draw_table(name, 1, order, 2)
    real[real == 0] = 1
    outer = _multiply_tables((real.T, -imaginary.T), (real, imaginary))
    squared_norm = outer[0].trace()
    reflection = squared_norm * np.identity(order, dtype=object) - 2 * outer[0], -2 * outer[1]
    return _scale_columns(reflection, Fraction(1, 2 ** (squared_norm.bit_length() - 1)))


def _make_data(name: str, row_count: int, column_count: int, mean: int = 1) -> ComplexTable:
    """Make well-conditioned data with a complex covariance, whose means have parts near ±mean."""
    parts = make_ordinary_data(f"complex {name}", row_count, 2 * column_count, mean)
    return parts[:, ::2], parts[:, 1::2]


def _plant_deviations(name: str, deviations: list[int | Fraction]) -> ComplexTable:
    """Make 16 rows whose principal standard deviations are exactly proportional to these."""
    order = len(deviations)
    contrasts = make_contrasts(16, 2 * order)
    scores = _scale_columns((contrasts[:, :order], contrasts[:, order:]), to_fractions(deviations))
    real, imaginary = _multiply_tables(scores, _draw_unitary(name, order))
    return real + 1, imaginary - 2


def _compute_gram_matrix(table: ComplexTable) -> ComplexTable:
    return _multiply_tables((table[0].T, table[1].T), (table[0], -table[1]))


def define_vectors() -> Iterator[VectorDefinition]:
    yield from _define_ordinary_data()
    yield from _define_structured_data()
    yield from _define_matrices()


def _define_ordinary_data() -> Iterator[VectorDefinition]:
    for dtype, suffix in SUFFIXES.items():
        for n, m, tags, reason in (
            (9, 3, "", "Dense complex axes, which tell the axes from their conjugates and their transpose."),
            (40, 4, "solver-switch", "Ten rows for each column, which selects a covariance solver."),
            (4, 7, "", "Wide data, whose axes are recovered from the Gram matrix by a conjugate product."),
        ):
            yield _define_vector(f"{n}x{m}-{suffix}", reason, _make_data("ordinary", n, m), tags, dtype)
        power = 7 if dtype == "complex128" else 3
        reason = f"Both parts of each mean are near 1e{power} standard deviations."
        table = _make_data("mean", 32, 3, 10**power)
        yield _define_vector(f"mean-1e{power}-{suffix}", reason, table, "large-mean", dtype)
    reason = "One variable, whose variance is the mean squared modulus and not the mean square."
    yield _define_vector("7x1", reason, _make_data("one column", 7, 1))
    reason = "The divisor n, which makes each variance five sixths of the usual one."
    yield _define_vector("6x3-divisor-n", reason, _make_data("divisor", 6, 3), ddof=0)
    table = _scale_columns(_make_data("units", 11, 3), to_fractions([1, 40, "0.03"]))
    reason = "Each column is divided by one real standard deviation, common to its two parts."
    yield _define_vector("11x3-std", reason, table, "mixed-units", standardize=True)
    for power in (-20, 20):
        table = _scale_columns(_make_data("scale", 9, 3), Fraction(10) ** power)
        reason = f"Ordinary data times 1e{power}: the axes and shares must not change."
        yield _define_vector(f"scale-1e{power}", reason, table, "scale")


def _define_structured_data() -> Iterator[VectorDefinition]:
    reason = "The points ±1 and ±i times (1, 2i): the covariance has rank 1, and is zero without conjugation."
    circle = np.array([[1], [0], [-1], [0]], dtype=object), np.array([[0], [1], [0], [-1]], dtype=object)
    direction = to_fractions([[1, 0]]), to_fractions([[0, 2]])
    yield _define_vector("circular", reason, _multiply_tables(circle, direction))
    real, imaginary = _make_data("parts", 9, 3)
    yield _define_vector("real-valued", "A complex dtype whose imaginary parts are zero.", (real, 0 * real))
    reason = "The real parts are zero, so discarding the imaginary parts leaves nothing."
    yield _define_vector("imaginary-valued", reason, (0 * real, imaginary))
    reason = "Only the imaginary parts have a large mean, so both parts must be centred."
    yield _define_vector(
        "imaginary-mean", reason, (real, imaginary + make_column_means(10**5, 3)), "large-mean"
    )
    reason = "The first column is constant, so the first entry of an axis cannot fix its phase."
    constant = (
        np.insert(real, 0, to_fractions(["0.7"]), axis=1),
        np.insert(imaginary, 0, to_fractions(["-20.3"]), axis=1),
    )
    yield _define_vector("constant-column", reason, constant)
    reason = "Complex rank 2, while the real and the imaginary parts each have rank 4."
    table = _multiply_tables(_draw_table("scores", 10, 2, 30), _draw_table("axes", 2, 5, 9))
    yield _define_vector("rank-2", reason, _scale_columns(table, Fraction(1, 64)))
    for dtype, suffix in SUFFIXES.items():
        reason = "A double variance, for which a general eigensolver gives axes that are not orthogonal."
        yield _define_vector(f"tie-{suffix}", reason, _plant_deviations("tie", [7, 3, 3, 1]), dtype=dtype)
    reason = "Variances that fall through twelve decades."
    table = _plant_deviations("graded", [Fraction(1, 100**k) for k in range(4)])
    yield _define_vector("graded", reason, table, "graded")


def _define_matrices() -> Iterator[VectorDefinition]:
    define_matrix = partial(_define_vector, kind="matrix")
    reason = "Variances 3 and 1, along (1, -i) and (1, i). The real part alone has a double variance."
    yield define_matrix("matrix-order-2", reason, ([[2, 0], [0, 2]], [[0, 1], [-1, 0]]), "sign-tie")
    dense = _compute_gram_matrix(_make_data("matrix", 9, 4, 0))
    for dtype, suffix in SUFFIXES.items():
        reason = "A dense Hermitian matrix. Its transpose has the conjugate axes."
        yield define_matrix(f"matrix-dense-{suffix}", reason, dense, dtype=dtype)
    reason = "A dense Hermitian matrix, scaled to a unit diagonal."
    yield define_matrix("matrix-dense-std", reason, dense, standardize=True)
    reason = "Exactly singular, with a null space of two complex dimensions."
    yield define_matrix("matrix-rank-2", reason, _compute_gram_matrix(_draw_table("singular", 2, 4, 9)))
    shift = np.roll(np.identity(5, dtype=object), 1, axis=1)
    circulant = 5 * np.identity(5, dtype=object) + shift + shift.T, 2 * (shift - shift.T)
    reason = "A Hermitian circulant matrix, whose axes are the Fourier modes."
    yield define_matrix("matrix-circulant-5", reason, circulant, "classic sign-tie")
