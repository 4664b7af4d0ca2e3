from __future__ import annotations

import numpy as np

import pca_reference
from pca_conformance import declare
from pca_conformance.lessons.experiments import count_value_digits, draw_uniform, load_exercise
from pca_conformance.lessons.model import (
    Lesson,
    LessonResults,
    Outputs,
    ResultTable,
    make_check_pair,
    run_sweep,
)


@declare(standardize=True, divisor="n-1", scaler_divisor="n-1")
def fit_mixed_divisors(X: np.ndarray, n_components: int) -> Outputs:
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    variances = np.linalg.eigvalsh(np.cov(Z, rowvar=False))[::-1][:n_components]
    return {"variances": variances, "ratios": variances / X.shape[1]}  # tr R = m


@declare(standardize=True, divisor="n-1", scaler_divisor="n-1")
def fit_one_divisor(X: np.ndarray, n_components: int) -> Outputs:
    Z = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)
    variances = np.linalg.eigvalsh(np.cov(Z, rowvar=False, ddof=1))[::-1][:n_components]
    return {"variances": variances, "ratios": variances / X.shape[1]}


def measure_digits(rows: int) -> dict[str, float]:
    X = draw_uniform(rows, 2) + draw_uniform(rows, 1, seed=1)
    proved = pca_reference.pca(X, standardize=True).variances[0]
    return {
        name: count_value_digits(pca(X, 1)["variances"][0], proved)
        for name, pca in {"n, then n − 1": fit_mixed_divisors, "n − 1 twice": fit_one_divisor}.items()
    }


def compute_results() -> LessonResults:
    X = load_exercise()
    reference = pca_reference.pca(X, standardize=True)
    results = [
        fit_mixed_divisors(X, 2),
        fit_one_divisor(X, 2),
        {"variances": reference.variances, "ratios": reference.ratios},
    ]
    return LessonResults(
        [
            ResultTable(
                "Exercise 16.1: six rows of two variables, standardised",
                ["plausible", "repaired", "proved"],
                {
                    "λ₁": [outputs["variances"][0] for outputs in results],
                    "trace": [sum(outputs["variances"]) for outputs in results],
                    "share of λ₁": [outputs["ratios"][0] for outputs in results],
                },
            )
        ],
        run_sweep("λ₁", "rows", [6, 10, 30, 100, 300, 1000, 3000, 10_000, 30_000, 100_000], measure_digits),
        make_check_pair("correlation-trace", fit_mixed_divisors, fit_one_divisor, X, standardize=True)
        + make_check_pair("shares", fit_mixed_divisors, fit_one_divisor, X, standardize=True),
    )


LESSON = Lesson(
    introduction="""Exercise 16.1 asks for the PCA of six standardised rows. A correlation matrix of two
    variables has ones on its diagonal, so its trace is 2, and no component can explain more than
    everything.""",
    plausible_code=[fit_mixed_divisors],
    reason="""NumPy's `std` divides by n, and its `cov` by n − 1. The matrix that results is the correlation
    matrix times n/(n − 1), and so is every variance. The axes are untouched. The error is 1/(n − 1): glaring
    with six rows, and small enough to slip under a test's tolerance with many.""",
    repair="""Name the divisor in both places. Either choice gives the same correlation matrix, as long as it
    is the same choice. Dividing each variance by the computed trace, and not by m, also protects the
    shares.""",
    repaired_code=[fit_one_divisor],
    clause="""This code declares the book's divisors, so `correlation-trace` holds it to a trace of m.
    Undeclared, a divisor is a convention, and so is the scaler's own: the suite infers each once and holds
    the code to that. Shares never have this freedom, because every divisor cancels in them.""",
    compute_results=compute_results,
)
