from __future__ import annotations

import numpy as np
from mpmath import workdps

import pca_reference
from pca_conformance import declare
from pca_conformance.lessons.experiments import count_value_digits, make_planted_data, to_floats
from pca_conformance.lessons.model import Lesson, LessonResults, ResultTable, make_check_pair, run_sweep
from pca_conformance.lessons.solvers import fit_svd
from pca_conformance.tables import read_table


def count_within_share(variances: np.ndarray, share: float) -> int:
    cumulative = np.cumsum(variances) / np.sum(variances)
    return int(np.sum(cumulative <= share))


def count_to_reach_share(variances: np.ndarray, share: float) -> int:
    cumulative = np.cumsum(variances) / np.sum(variances)
    tolerance = 10 * len(variances) * np.finfo(variances.dtype).eps  # a tie within rounding has reached it
    return int(np.sum(cumulative < share - tolerance)) + 1


@declare(options="share")
class WithinSharePCA:
    """A PCA in scikit-learn's shape, where a fraction asks for a share."""

    choose = staticmethod(count_within_share)

    def __init__(self, n_components: float) -> None:
        self.n_components = n_components

    def fit(self, X: np.ndarray) -> WithinSharePCA:
        outputs, k = fit_svd(X, X.shape[1]), self.n_components
        k = self.choose(outputs["variances"], k) if k < 1 else int(k)
        self.components_, self.explained_variance_ = outputs["components"][:k], outputs["variances"][:k]
        return self


class ReachSharePCA(WithinSharePCA):
    choose = staticmethod(count_to_reach_share)


def measure_digits(lead: float) -> dict[str, float]:
    """Digits of the first share's lead over 0.9. With none, even its sign is unknown, and so is k."""
    curves = {}
    X = make_planted_data([3 * np.sqrt(1 + lead / 0.09), 0.8, 0.6])
    with workdps(50):
        proved = (10 * pca_reference.pca(X).ratios[0] - 9) / 10
    for dtype in ("float32", "float64"):
        variances = fit_svd(X.astype(dtype), 3)["variances"]
        curves[dtype] = count_value_digits(float(variances[0] / variances.sum()) - 0.9, proved)
    return curves


def tabulate_threshold_ties() -> ResultTable:
    """The same four points, turned and stretched in many ways by whole numbers, so that the tie is exact."""
    points = np.array([[3.0, 0], [-3, 0], [0, 1], [0, -1]])
    tables = [points @ [[a, b], [-b, a]] for a in range(1, 11) for b in range(1, 11)]
    spectra = [fit_svd(X, 2)["variances"] for X in tables]
    choices = [
        np.array([rule(s, 0.9) for s in spectra]) for rule in (count_within_share, count_to_reach_share)
    ]
    proved = [pca_reference.pca(X, digits=20).components_for("0.9") for X in tables]
    return ResultTable(
        f"{len(tables)} data sets whose first share is exactly 0.9: how many get each k for that threshold",
        ["plausible", "repaired", "proved"],
        {f"k = {k}": [*(np.sum(chosen == k) for chosen in choices), proved.count(k)] for k in range(2)},
    )


def compute_results() -> LessonResults:
    book = pca_reference.pca_from_covariance(read_table("sample:example-16.1").values)
    variances = to_floats(book.variances)
    drops = [book.variances[k] - book.variances[k + 1] for k in range(3)] + [""]
    return LessonResults(
        [
            ResultTable(
                "Example 16.1. The elbow is where the drops become small",
                ["variance", "drop to the next", "cumulative share"],
                {f"k = {k + 1}": [book.variances[k], drops[k], book.cumulative_ratios[k]] for k in range(4)},
            ),
            ResultTable(
                "Its k for the usual thresholds",
                ["plausible", "repaired", "proved"],
                {
                    f"{t:.0%}": [
                        count_within_share(variances, t),
                        count_to_reach_share(variances, t),
                        book.components_for(t),
                    ]
                    for t in (0.75, 0.8, 0.85)
                },
            ),
            tabulate_threshold_ties(),
        ],
        run_sweep(
            "a share's lead over the threshold", "lead", [10.0**p for p in range(-16, -1)], measure_digits
        ),
        make_check_pair(
            "least-k", WithinSharePCA, ReachSharePCA, make_planted_data([3, 2, 1.5, 1]), share=0.85
        ),
    )


LESSON = Lesson(
    introduction="""Keep enough components to explain 75%, 80% or 85% of the variance, say the textbooks; or
    stop at the elbow of the scree plot. This code counts the components up to the threshold.""",
    plausible_code=[count_within_share],
    reason="""The rule asks for the fewest components that reach the threshold. Counting those that stay
    within it stops one short, and explains less than was promised. It is right only when a share sits
    exactly on the threshold, and then the last bit decides.

    The rules themselves are customs. They disagree on Example 16.1, and the elbow is a matter of eye. A
    computed share is good to about ε, so a share closer than that to the threshold determines no k.""",
    repair="""Count the shares that fall short, and add one. Decide on purpose what a tie means. Report the
    share that was reached beside k, and prefer a k with a clear drop after it.""",
    repaired_code=[count_to_reach_share],
    clause="""The clause wants the least k that reaches the share. Where a share is within its budget of the
    threshold, either neighbour passes.""",
    compute_results=compute_results,
)
