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


def fit_float32_sum(X: np.ndarray, n_components: int) -> Outputs:
    mean = X.mean(axis=0)  # float32 in, so the running sum is float32 too
    s = np.linalg.svd(X - mean, compute_uv=False)
    return {"mean": mean, "variances": s[:n_components] ** 2 / (len(X) - 1)}


def fit_float64_sum(X: np.ndarray, n_components: int) -> Outputs:
    mean = X.mean(axis=0, dtype=np.float64).astype(X.dtype)
    s = np.linalg.svd(X - mean, compute_uv=False)
    return {"mean": mean, "variances": s[:n_components] ** 2 / (len(X) - 1)}


def make_data(rows: int) -> np.ndarray:
    return np.asarray(draw_uniform(rows, 2) * [2, 1] + [1013, 20], dtype=np.float32)


def measure_digits(rows: int) -> dict[str, float]:
    X = make_data(rows)
    proved = pca_reference.pca(X, digits=20).variances[0]
    return {
        name: count_value_digits(pca(X, 1)["variances"][0], proved)
        for name, pca in {"float32 sum": fit_float32_sum, "float64 sum": fit_float64_sum}.items()
    }


def compute_results() -> LessonResults:
    X = make_data(500_000)
    plausible, repaired = fit_float32_sum(X, 1), fit_float64_sum(X, 1)
    reference = pca_reference.pca(X, digits=20)
    return LessonResults(
        [
            ResultTable(
                "500,000 float32 readings of air pressure, near 1013, and temperature, near 20",
                ["plausible", "repaired", "proved"],
                {
                    "mean pressure": [plausible["mean"][0], repaired["mean"][0], reference.mean[0]],
                    "λ₁": [plausible["variances"][0], repaired["variances"][0], reference.variances[0]],
                },
            )
        ],
        run_sweep(
            "λ₁",
            "rows",
            [step * 10**power for power in range(2, 6) for step in (1, 3)] + [10**6],
            measure_digits,
        ),
        make_check_pair("variances", fit_float32_sum, fit_float64_sum, X),
    )


LESSON = Lesson(
    introduction="""This code centres first and uses the SVD, as it should. Given float32 data, it works in
    float32, whose seven digits ought to be plenty.""",
    plausible_code=[fit_float32_sum],
    reason="""Down the columns of a row-major array, NumPy adds one row at a time to a running total. Once
    the total passes 2²⁸, neighbouring float32 numbers are 32 apart, so every reading near 1013 is added as
    1024. These errors all lean one way, and do not average out. The mean is then wrong by some d, the
    centred data are not centred, and d² appears as variance. More data make the answer worse.""",
    repair="""Keep the data in float32 and the running sums in float64. Pairwise summation works as well, but
    NumPy uses it only along the axis that is contiguous in memory.""",
    repaired_code=[fit_float64_sum],
    clause="The budget allows for a float32 sum whose error grows like √n, as unbiased rounding errors do.",
    compute_results=compute_results,
)
