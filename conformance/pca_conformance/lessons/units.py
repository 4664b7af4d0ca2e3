from __future__ import annotations

from itertools import combinations

import numpy as np
from mpmath import sqrt

import pca_reference
from pca_conformance.lessons.experiments import count_value_digits, make_planted_data
from pca_conformance.lessons.model import (
    Lesson,
    LessonResults,
    Outputs,
    ResultTable,
    make_check_pair,
    run_sweep,
)
from pca_conformance.lessons.solvers import fit_eigh


def fit_jacobi(X: np.ndarray, n_components: int) -> Outputs:
    S = np.cov(X, rowvar=False)
    for _ in range(10):  # ample for a few variables: each sweep soon doubles the digits
        for p, q in combinations(range(len(S)), 2):
            difference = S[q, q] - S[p, p]
            angle = np.arctan2(2 * S[p, q] * np.copysign(1, difference), abs(difference)) / 2
            c, s = np.cos(angle), np.sin(angle)
            J = np.eye(len(S))
            J[np.ix_([p, q], [p, q])] = [[c, s], [-s, c]]
            S = J.T @ S @ J  # the smallest rotation that makes S[p, q] zero
    return {"variances": np.sort(np.diag(S))[::-1][:n_components]}


def make_data(decades: int) -> np.ndarray:
    """Five mildly correlated variables, in units that span this many factors of ten."""
    units = [2.0 ** round(decades * 3.32 * t) for t in (0.5, 0, 1, 0.25, 0.75)]
    return np.asarray(make_planted_data([3, 2, 1.5, 1.2, 1]) * np.array(units))


def measure_digits(spread: int) -> dict[str, float]:
    X = make_data(len(str(spread)) - 1)
    proved = pca_reference.pca(X).variances
    return {
        name: min(map(count_value_digits, pca(X, 5)["variances"], proved))
        for name, pca in {"eigh": fit_eigh, "Jacobi": fit_jacobi}.items()
    }


def compute_results() -> LessonResults:
    # Johnson and Wichern's two variables, then the first of them in a unit 1,000 times smaller.
    matrix, rescaled = [[1, 4], [4, 100]], [[10**6, 4000], [4000, 100]]
    results = [pca_reference.pca_from_covariance(S) for S in (matrix, rescaled)]
    results.append(pca_reference.pca_from_covariance(matrix, standardize=True))
    first = results[1]
    X = make_data(12)
    columns = fit_eigh(X, 5)["variances"], fit_jacobi(X, 5)["variances"], pca_reference.pca(X).variances
    return LessonResults(
        [
            ResultTable(
                "Variances 1 and 100 with covariance 4: three proved answers for the same things",
                ["x1 in metres", "x1 in millimetres", "standardised"],
                {
                    "share of λ₁": [result.ratios[0] for result in results],
                    **{f"α₁, x{i + 1}": [result.components[0][i] for result in results] for i in range(2)},
                },
            ),
            ResultTable(
                'Three things that are called the "loadings" of the first component, with x1 in millimetres',
                ["weight α", "scaled weight α√λ", "correlation α√λ/σ"],
                {
                    f"x{i + 1}": [weight, weight * sqrt(first.variances[0]), first.loadings[0][i]]
                    for i, weight in enumerate(first.components[0])
                },
            ),
            ResultTable(
                "Five variables whose units span twelve factors of ten",
                ["plausible", "repaired", "proved"],
                {f"λ{k}": values for k, *values in zip("₁₂₃₄₅", *columns, strict=True)},
            ),
        ],
        run_sweep(
            "the worst variance", "largest unit ÷ smallest", [10**p for p in range(0, 15, 2)], measure_digits
        ),
        make_check_pair("grade-relative", fit_eigh, fit_jacobi, X),
    )


LESSON = Lesson(
    introduction="""This PCA of the covariance matrix is sound. Give it columns in very different units, and
    it answers a question that you may not have meant, with small variances that may have no correct
    digit.""",
    plausible_code=[fit_eigh],
    reason="""Variance carries the square of a unit, so the column with the largest numbers takes the first
    component. Standardising removes the units. That is a different analysis: its axes are not rescaled
    covariance axes.

    Units also separate the three meanings of "loadings". The weights α have unit length. The scaled weights
    α√λ are in each variable's unit. The correlations α√λ/σ have no unit, and are what the book and this
    package mean. For standardised data the last two coincide.

    Last, `eigh` promises each eigenvalue only to about ελ₁, and its reflections mix large columns into small
    ones. Yet the entries of the matrix determine every eigenvalue to nearly full precision, as long as the
    correlation matrix is well conditioned.""",
    repair="""Standardise, unless the variables share a unit, and say which loadings you report. To keep the
    units and the small variances too, use Jacobi's method. Its rotations between a large and a small column
    are tiny, so each rounding error stays in proportion to the entry that it touches.""",
    repaired_code=[fit_jacobi],
    clause="Relative accuracy is more than most solvers promise, so it is a grade and not a requirement.",
    compute_results=compute_results,
)
