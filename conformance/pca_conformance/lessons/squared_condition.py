from __future__ import annotations

import numpy as np

import pca_reference
from pca_conformance.lessons.experiments import count_value_digits, make_planted_data
from pca_conformance.lessons.model import Lesson, LessonResults, ResultTable, make_check_pair, run_sweep
from pca_conformance.lessons.solvers import fit_eigh, fit_svd


def make_data(condition: float) -> np.ndarray:
    return make_planted_data([1, 0.7, 1.5 / condition, 1 / condition])


def measure_digits(condition: float) -> dict[str, float]:
    X = make_data(condition)
    proved = pca_reference.pca(X).variances[3]
    return {
        name: count_value_digits(pca(X, 4)["variances"][3], proved)
        for name, pca in {"eigh of the covariance": fit_eigh, "SVD of the data": fit_svd}.items()
    }


def compute_results() -> LessonResults:
    X = make_data(1e10)
    columns = fit_eigh(X, 4)["variances"], fit_svd(X, 4)["variances"], pca_reference.pca(X).variances
    return LessonResults(
        [
            ResultTable(
                "Four variables that nearly lie in a plane: the condition number is 10¹⁰",
                ["plausible", "repaired", "proved"],
                {f"λ{k}": values for k, *values in zip("₁₂₃₄", *columns, strict=True)},
            )
        ],
        run_sweep(
            "the least variance", "condition number of X", [10.0**p for p in range(1, 15)], measure_digits
        ),
        make_check_pair("variances", fit_eigh, fit_svd, X)[:1]
        + make_check_pair("grade-svd", fit_eigh, fit_svd, X),
    )


LESSON = Lesson(
    introduction="""Theorem 16.1 says to take the eigenvalues of the covariance matrix, and Algorithm 16.1
    says to take the SVD of the centred data. On paper they agree. In floating point they agree only on the
    large variances.""",
    plausible_code=[fit_eigh],
    reason="""Let κ = √(λ₁/λₘ) be the condition number of the centred data. Merely storing the covariance
    matrix moves each eigenvalue by about ελ₁, which is εκ² of the least one. No eigensolver can undo that,
    and the result may even be negative. The SVD moves each singular value by about ε times the largest,
    which is εκ of the least. One route loses two digits for each factor of ten in κ, the other one.""",
    repair="""Take the SVD of the centred data when small components matter: for whitening, Mahalanobis
    distances, or finding near-dependencies. For the leading components alone, the covariance is sound, and
    faster on tall data.""",
    repaired_code=[fit_svd],
    clause="""The covariance route is a choice and not a fault, so it passes `variances`. The grade
    `grade-svd` tells the two apart. It is reported for every candidate, and can be required.""",
    compute_results=compute_results,
)
