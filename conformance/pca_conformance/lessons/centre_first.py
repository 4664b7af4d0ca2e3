from __future__ import annotations

import numpy as np

import pca_reference
from pca_conformance.lessons.experiments import count_value_digits, draw_uniform
from pca_conformance.lessons.model import (
    Lesson,
    LessonResults,
    Outputs,
    ResultTable,
    make_check_pair,
    run_sweep,
)
from pca_conformance.lessons.solvers import fit_eigh


def fit_one_pass(X: np.ndarray, n_components: int) -> Outputs:
    n, mean = len(X), X.mean(axis=0)
    covariance = (X.T @ X - n * np.outer(mean, mean)) / (n - 1)
    variances, axes = np.linalg.eigh(covariance)
    return {"variances": variances[::-1][:n_components], "components": axes.T[::-1][:n_components]}


def make_data(mean: float) -> np.ndarray:
    return np.asarray(draw_uniform(100, 2) * [3, 1] + mean)


def measure_digits(mean: float) -> dict[str, float]:
    X = make_data(mean)
    proved = pca_reference.pca(X).variances
    return {
        name: min(map(count_value_digits, pca(X, 2)["variances"], proved))
        for name, pca in {"XᵀX first": fit_one_pass, "centred first": fit_eigh}.items()
    }


def compute_results() -> LessonResults:
    X = make_data(1e9)
    columns = fit_one_pass(X, 2)["variances"], fit_eigh(X, 2)["variances"], pca_reference.pca(X).variances
    return LessonResults(
        [
            ResultTable(
                "100 rows with a spread near 1 and a mean of 10⁹, as timestamps have",
                ["plausible", "repaired", "proved"],
                {name: [column[k] for column in columns] for k, name in enumerate(["λ₁", "λ₂"])},
            )
        ],
        run_sweep("the variances", "mean of the data", [10.0**power for power in range(11)], measure_digits),
        make_check_pair("variances", fit_one_pass, fit_eigh, X),
    )


LESSON = Lesson(
    introduction="""The scatter matrix equals XᵀX − nμμᵀ. That saves a pass over the data and a centred copy
    of them, and it is exactly true on paper.""",
    plausible_code=[fit_one_pass],
    reason="""Both terms have size nμ², and each is rounded to sixteen digits before the subtraction. What
    should remain has size nσ². The rounding errors remain too, and they are about ε(μ/σ)² of it, where
    ε ≈ 2·10⁻¹⁶. So each factor of ten in μ/σ costs two digits, and at 10⁸ none is left. In float32 that
    point comes near 3,000.""",
    repair="""Subtract the mean first. The difference of two nearby floats is exact, and an error d in the
    mean adds only d² to a variance. For a stream, centre each batch and merge the batches' moments.""",
    repaired_code=[fit_eigh],
    clause="The budget of a variance allows for one rounding of the data, which grows like μ, not like μ².",
    compute_results=compute_results,
)
