from __future__ import annotations

import numpy as np

import pca_reference
from pca_conformance.lessons.experiments import (
    align_sign,
    count_axis_digits,
    count_digits,
    count_orthogonality_digits,
    make_planted_data,
    to_floats,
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
from pca_conformance.lessons.solvers import fit_eigh


def fit_eig(X: np.ndarray, n_components: int) -> Outputs:
    variances, axes = np.linalg.eig(np.cov(X, rowvar=False))
    order = np.argsort(-variances.real)[:n_components]
    return {"variances": variances.real[order], "components": axes.real.T[order]}


def make_projector(axes: np.ndarray) -> np.ndarray:
    projector: np.ndarray = axes.T @ axes  # the same for every orthonormal basis of the subspace
    return projector


def make_data(gap: float) -> np.ndarray:
    """Three leading variances, each `gap` above the next, and two well below them."""
    return make_planted_data([1 + gap, 1 + gap / 2, 1, 0.5, 0.3])


def measure_digits(gap: float) -> dict[str, float]:
    X = make_data(gap)
    proved, axes = to_floats(pca_reference.pca(X).components)[:3], fit_eigh(X, 3)["components"]
    return {
        "eig: orthogonality": count_orthogonality_digits(fit_eig(X, 3)["components"]),
        "eigh: single axes": min(map(count_axis_digits, axes, proved)),
        "eigh: their subspace": count_digits(make_projector(axes) - make_projector(proved)),
        "eigh: orthogonality": count_orthogonality_digits(axes),
    }


def compute_results() -> LessonResults:
    X = make_data(0)
    reference = pca_reference.pca(X)
    results = [pca(X, 3)["components"] for pca in (fit_eig, fit_eigh)]
    first = reference.components[0]
    return LessonResults(
        [
            ResultTable(
                "Five variables whose three largest variances differ only by rounding",
                ["plausible", "repaired", "proved"],
                {
                    "largest |αⱼᵀαₖ|, j ≠ k": [*(abs(np.triu(A @ A.T, 1)).max() for A in results), 0],
                    "first entry of α₁": [*(align_sign(A[0], first)[0] for A in results), first[0]],
                    "first entry of the projector": [
                        *(make_projector(A)[0, 0] for A in results),
                        sum(reference.components[k][0] ** 2 for k in range(3)),
                    ],
                },
            )
        ],
        run_sweep(
            "the three leading axes",
            "gap between variances",
            [10.0**-p for p in range(16, 0, -1)],
            measure_digits,
        ),
        [
            *make_check_pair("orthonormal", fit_eig, fit_eigh, X),
            ClauseCheck("eigenpairs", "repaired", fit_eigh, X),
        ],
    )


LESSON = Lesson(
    introduction="""Balanced designs and symmetric shapes have equal variances in several directions. This
    code hands their covariance matrix to the eigensolver with the most obvious name.""",
    plausible_code=[fit_eig],
    reason="""When eigenvalues are equal, every direction in their subspace is an axis. When they are a gap
    apart, a rounding error turns the axes within that subspace by about ε/gap. No float64 solver avoids it.
    The subspace itself stays put, as it is far from the other eigenvalues.

    The general solver `eig` does not know that the matrix is symmetric. It finds each eigenvector by
    itself, so they wander separately and are no longer perpendicular; they can even come out complex. The
    symmetric solver `eigh` builds them from orthogonal transformations, so they wander together.""",
    repair="""Use `eigh` or the SVD. Where variances are close, compare and interpret their subspace and never
    a single axis, and do not choose a k that splits them.""",
    repaired_code=[fit_eigh, make_projector],
    clause="""`orthonormal` catches the skewed axes. The basis of the subspace is a convention: `eigenpairs`
    asks only that Σα = λα, so it passes axes that are far from the reference's own.""",
    compute_results=compute_results,
)
