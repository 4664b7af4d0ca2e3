from __future__ import annotations

import itertools
import math

import numpy as np
from mpmath import iv, mpf

import pca_reference
from pca_conformance import declare
from pca_conformance.lessons.experiments import count_digits, draw_uniform, to_floats
from pca_conformance.lessons.model import (
    Lesson,
    LessonResults,
    Outputs,
    ResultTable,
    make_check_pair,
    run_sweep,
)
from pca_conformance.tables import read_table

# Li Hang, Statistical Learning Methods, 2nd edition, tables 16.2 and 16.3, as readers' notes quote them.
PRINTED_VARIANCES = ["2.17", "0.87", "0.57", "0.39"]
PRINTED_AXES = [["0.460", "0.476", "0.523", "0.537"], ["0.574", "0.486", "-0.476", "-0.456"]]


@declare(standardize=True)
def fit_rounded_matrix(X: np.ndarray, n_components: int) -> Outputs:
    table = np.corrcoef(X, rowvar=False).round(2)  # as it was printed
    variances, axes = np.linalg.eigh(table)
    return {"variances": variances[::-1][:n_components], "components": axes.T[::-1][:n_components]}


@declare(standardize=True)
def fit_unrounded_matrix(X: np.ndarray, n_components: int) -> Outputs:
    variances, axes = np.linalg.eigh(np.corrcoef(X, rowvar=False))
    return {"variances": variances[::-1][:n_components], "components": axes.T[::-1][:n_components]}


def solve_neighbours(R: np.ndarray, radius: float, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """Variances and axes on a grid of the matrices whose six correlations lie within `radius` of R's."""
    shifts = np.array(list(itertools.product(np.linspace(-radius, radius, steps), repeat=6)))
    above = np.zeros((len(shifts), 4, 4))
    above[(slice(None), *np.triu_indices(4, 1))] = shifts
    variances, columns = np.linalg.eigh(R + above + above.transpose(0, 2, 1))
    axes = columns.transpose(0, 2, 1)[:, ::-1]
    return variances[:, ::-1], axes * np.sign(axes[:, :, :1])


def bound_eigenpairs(R: np.ndarray, steps: int = 6) -> np.ndarray:
    """Bounds on the four variances and the first two axes, over all matrices that round to R.

    Between grid points h apart, a function of six variables exceeds its values there by at most
    6·h²/8·max|f″|. Along one correlation |λ″| ≤ 2/gap and |α″| ≤ 5/gap². No eigenvalue moves by more
    than 3 × 0.005 (Weyl), which bounds the gaps from below.
    """
    variances, axes = solve_neighbours(R, 0.005, steps)
    gaps = np.diff(np.linalg.eigvalsh(R))[::-1] - 2 * 0.015
    curvature = np.repeat([2 / gaps.min(), 5 / gaps[0] ** 2, 5 / gaps[:2].min() ** 2], 4)
    margin = 6 * (0.01 / (steps - 1)) ** 2 / 8 * curvature
    values = np.hstack([variances, axes[:, 0], axes[:, 1]])
    return np.column_stack([values.min(axis=0) - margin, values.max(axis=0) + margin])


def format_in_range(printed: str, low: float, high: float) -> str:
    half_unit = 0.5 * 10.0 ** -len(printed.partition(".")[2])
    return "yes" if low - half_unit <= float(printed) <= high + half_unit else "NO"


def bound_cross_residual(table: np.ndarray) -> list[mpf]:
    """v₄(Rv)₃ − v₃(Rv)₄ in interval arithmetic, for every R and v that round to the printed ones."""
    r = [[iv.mpf(entry) + iv.mpf(["-0.005", "0.005"]) for entry in row] for row in table]
    v = [iv.mpf(entry) + iv.mpf(["-0.0005", "0.0005"]) for entry in PRINTED_AXES[0]]
    third, fourth = (row[0] * v[0] + row[1] * v[1] for row in r[2:])
    value = v[3] * third - v[2] * fourth + r[2][3] * (v[3] ** 2 - v[2] ** 2)
    return [mpf(value.a), mpf(value.b)]


def format_interval(low: float, high: float) -> str:
    return f"{math.floor(low * 1e4) / 1e4:.4f} to {math.ceil(high * 1e4) / 1e4:.4f}"


def compute_results() -> LessonResults:
    table = read_table("sample:example-16.1")
    R, reference = table.floats(), pca_reference.pca_from_covariance(table.values)
    names = [f"λ{k}" for k in "₁₂₃₄"] + [f"α{k}, {name}" for k in "₁₂" for name in table.names]
    printed = [*PRINTED_VARIANCES, *PRINTED_AXES[0], *PRINTED_AXES[1]]
    proved = [*reference.variances, *reference.components[0], *reference.components[1]]
    rows = {
        name: [book, exact, format_interval(*bounds), format_in_range(book, *bounds)]
        for name, book, exact, bounds in zip(names, printed, proved, bound_eigenpairs(R), strict=True)
    }

    def measure_digits(decimals: int) -> dict[str, float]:
        variances, axes = solve_neighbours(R, 0.5 * 10.0**-decimals, 2)
        return {
            "variances": count_digits(variances - to_floats(reference.variances)),
            "first axis": count_digits(axes[:, 0] - to_floats(reference.components[0])),
            "fourth axis": count_digits(abs(axes[:, 3]) - abs(to_floats(reference.components[3]))),
        }

    marks = draw_uniform(50, 4) + draw_uniform(50, 1, seed=1)
    computed = [pca(marks, 1)["variances"][0] for pca in (fit_rounded_matrix, fit_unrounded_matrix)]
    exact = pca_reference.pca(marks, standardize=True).variances[0]
    return LessonResults(
        [
            ResultTable(
                "Fifty rows whose true correlations are known",
                ["plausible", "repaired", "proved"],
                {"λ₁": [*computed, exact]},
            ),
            ResultTable(
                "Example 16.1, and bounds over every correlation matrix that rounds to its table",
                ["printed", "proved for the table", "range", "printed in range"],
                rows,
            ),
            ResultTable(
                "Zero for any eigenvector v of R; here in intervals around the printed table and first axis",
                ["range"],
                {"v₄(Rv)₃ − v₃(Rv)₄": [format_interval(*bound_cross_residual(table.cells))]},
            ),
        ],
        run_sweep(
            "Example 16.1, at worst", "decimals in the table", range(2, 11), measure_digits, logarithmic=False
        ),
        make_check_pair("variances", fit_rounded_matrix, fit_unrounded_matrix, marks, standardize=True),
    )


LESSON = Lesson(
    introduction="""Example 16.1 of Li Hang's Statistical Learning Methods starts from the correlations of
    four school subjects, printed to two decimals. A solver will return sixteen digits for that table. How
    many of them say anything about the pupils? And can the lost decimals explain why the book's axes differ
    from the recomputed ones?""",
    plausible_code=[fit_rounded_matrix],
    reason="""Each correlation is known to ±0.005, so the true matrix differs from the table by some E with
    ‖E‖ ≤ 0.015. No eigenvalue moves by more than ‖E‖. An axis turns by up to about ‖E‖ divided by the gap
    to the nearest other eigenvalue, so the well separated first axis is firmer than the fourth.

    The printed variances lie inside their ranges. Some entries of the printed axes do not. The last table
    confirms it with no eigensolver: a quantity that vanishes for every eigenvector cannot be zero here. No
    matrix that rounds to the table has the printed first axis, so lost decimals are not the whole story.""",
    repair="""Round only what you print. Where a rounded table is all you have, report no more digits than
    its range supports. As a test vector the table is still exact: take 0.44 to mean 44/100, and every digit
    of the answer is determined.""",
    repaired_code=[fit_unrounded_matrix],
    clause="The suite compares variances with those of the very numbers that the code received.",
    compute_results=compute_results,
)
