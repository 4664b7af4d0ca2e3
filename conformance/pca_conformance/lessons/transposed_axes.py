from __future__ import annotations

import numpy as np

import pca_reference
from pca_conformance.lessons.experiments import align_sign, count_axis_digits, draw_uniform, load_exercise
from pca_conformance.lessons.model import (
    ClauseCheck,
    Lesson,
    LessonResults,
    Outputs,
    ResultTable,
    make_check_pair,
    run_sweep,
)
from pca_conformance.lessons.solvers import fit_svd


def fit_svd_columns(X: np.ndarray, n_components: int) -> Outputs:
    _, s, V = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    axes = [V[:, k] for k in range(n_components)]  # "the axes are the columns of V"
    return {"variances": s[:n_components] ** 2 / (len(X) - 1), "components": np.array(axes)}


def make_data(variables: int) -> np.ndarray:
    """Exercise 16.1, with more variables beside its two."""
    return np.hstack([load_exercise(), np.round(5 + 4 * draw_uniform(6, 3))])[:, :variables]


def measure_digits(variables: int) -> dict[str, float]:
    X = make_data(variables)
    proved = pca_reference.pca(X).components[0]
    return {
        name: count_axis_digits(pca(X, 1)["components"][0], proved)
        for name, pca in {"columns of Vᵀ": fit_svd_columns, "rows of Vᵀ": fit_svd}.items()
    }


def tabulate_first_axis(caption: str, X: np.ndarray) -> ResultTable:
    proved = pca_reference.pca(X).components[0]
    plausible, repaired = (
        align_sign(pca(X, 1)["components"][0], proved) for pca in (fit_svd_columns, fit_svd)
    )
    rows = {f"x{i + 1}": [plausible[i], repaired[i], proved[i]] for i in range(len(repaired))}
    return ResultTable(caption, ["plausible", "repaired", "proved"], rows)


def compute_results() -> LessonResults:
    return LessonResults(
        [
            tabulate_first_axis("The first axis of Exercise 16.1", make_data(2)),
            tabulate_first_axis("The same with a third variable", make_data(3)),
        ],
        run_sweep("the first axis", "variables", range(2, 6), measure_digits, logarithmic=False),
        [
            ClauseCheck("orthonormal", "plausible", fit_svd_columns, make_data(3)),
            *make_check_pair("eigenpairs", fit_svd_columns, fit_svd, make_data(3)),
        ],
    )


LESSON = Lesson(
    introduction="""The book factors the centred data as UΣVᵀ and takes the columns of V as the axes. This
    code follows it word for word, and reproduces the answer to Exercise 16.1.""",
    plausible_code=[fit_svd_columns],
    reason="""NumPy's third result is Vᵀ, whose rows are the axes. A 2 × 2 orthogonal matrix is either a
    rotation or a reflection, and a reflection has the rows (c, s) and (s, −c): it is its own transpose.
    Whenever the solver's signs make V a reflection, the mistake changes nothing. With three variables that
    takes a coincidence.""",
    repair="""Call the result `Vt` and take its rows. Test with at least three variables, with no symmetry
    between them, and with k < m, so that a transposed result has the wrong shape or the wrong numbers.""",
    repaired_code=[fit_svd],
    clause="""The transpose of an orthogonal matrix is orthogonal, and the variances are right, so the easy
    checks pass. It takes Σα = λα to tie each axis to the data.""",
    compute_results=compute_results,
)
