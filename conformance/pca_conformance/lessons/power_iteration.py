from __future__ import annotations

import numpy as np

import pca_reference
from pca_conformance.lessons.experiments import (
    align_sign,
    count_axis_digits,
    count_orthogonality_digits,
    make_planted_data,
)
from pca_conformance.lessons.model import (
    ClauseCheck,
    Lesson,
    LessonResults,
    Outputs,
    ResultTable,
    make_check_pair,
    run_sweep,
)
from pca_conformance.lessons.solvers import fit_eigh, fit_svd


def fit_power_iteration(X: np.ndarray, n_components: int) -> Outputs:
    S, axes, variances = np.cov(X, rowvar=False), [], []
    for _ in range(n_components):
        v = np.ones(len(S))
        for _ in range(100):
            v = S @ v / np.linalg.norm(S @ v)
        axes.append(v)
        variances.append(v @ S @ v)
        S = S - variances[-1] * np.outer(v, v)  # deflate
    return {"variances": np.array(variances), "components": np.array(axes)}


def fit_nipals(X: np.ndarray, n_components: int) -> Outputs:
    E, axes, variances = X - X.mean(axis=0), [], []
    for _ in range(n_components):
        t = E[:, 0]
        for _ in range(100):
            v = E.T @ t / np.linalg.norm(E.T @ t)
            t = E @ v
        axes.append(v)
        variances.append(t @ t / (len(X) - 1))
        E = E - np.outer(t, v)  # deflate
    return {"variances": np.array(variances), "components": np.array(axes)}


def make_data(gap: float) -> np.ndarray:
    return make_planted_data([1, np.sqrt(1 - gap), 0.2, 0.1])


def measure_digits(gap: float) -> dict[str, float]:
    X = make_data(gap)
    proved = pca_reference.pca(X).components[0]
    solvers = {"power": fit_power_iteration, "NIPALS": fit_nipals, "eigh": fit_eigh, "SVD": fit_svd}
    curves = {name: count_axis_digits(pca(X, 1)["components"][0], proved) for name, pca in solvers.items()}
    return curves | {"power: α₁ ⊥ α₂": count_orthogonality_digits(fit_power_iteration(X, 2)["components"])}


def compute_results() -> LessonResults:
    X = make_data(0.02)
    reference = pca_reference.pca(X)
    first = reference.components[0]
    results = [pca(X, 2) for pca in (fit_power_iteration, fit_nipals, fit_svd)]
    axes = [outputs["components"] for outputs in results]
    scores = [(X - X.mean(axis=0)) @ A.T for A in axes]
    return LessonResults(
        [
            ResultTable(
                "100 steps, with λ₂ two per cent below λ₁",
                ["power", "NIPALS", "SVD", "proved"],
                {
                    "λ₁": [*(outputs["variances"][0] for outputs in results), reference.variances[0]],
                    "first entry of α₁": [*(align_sign(A[0], first)[0] for A in axes), first[0]],
                    "|α₁ᵀα₂|": [*(abs(A[0] @ A[1]) for A in axes), 0],
                    "|correlation of y₁ and y₂|": [*(abs(np.corrcoef(y.T)[0, 1]) for y in scores), 0],
                },
            )
        ],
        run_sweep(
            "the first axis after 100 steps",
            "gap, 1 − λ₂/λ₁",
            [0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 0.8],
            measure_digits,
        ),
        [
            ClauseCheck("orthonormal", "power", fit_power_iteration, X),
            ClauseCheck("eigenpairs", "NIPALS", fit_nipals, X),
            *make_check_pair("eigenpairs", fit_power_iteration, fit_svd, X),
        ],
    )


LESSON = Lesson(
    introduction="""Multiply a vector by the covariance matrix again and again, and it turns toward the first
    axis. Subtract that component, and repeat for the next. NIPALS does the same without forming the matrix. A
    hundred steps sounds like plenty.""",
    plausible_code=[fit_power_iteration, fit_nipals],
    reason="""Each step shrinks the unwanted second axis by λ₂/λ₁, so d digits take about 2.3·d/gap steps. The
    variance is wrong only by the square of the axis's error, so it looks settled long before the axis is. A
    start that is perpendicular to the first axis may never find it at all.

    Deflating by an unfinished axis leaves part of the true one behind. The power method's next axis is then
    not perpendicular to the first. NIPALS projects the data, which keeps its axes perpendicular; its scores
    come out correlated instead.""",
    repair="""Use `eigh` or the SVD, whose work hardly depends on the gaps. If the matrix is too large for
    them, use a Lanczos or block method, stop on the residual ‖Σα − λα‖ and not on a count of steps, and
    declare that tolerance to the suite.""",
    repaired_code=[fit_svd],
    clause="The residual Σα − λα measures how far from finished an iteration is, whatever the gap.",
    compute_results=compute_results,
)
