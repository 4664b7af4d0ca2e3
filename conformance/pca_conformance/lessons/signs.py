from __future__ import annotations

from itertools import permutations

import numpy as np

import pca_reference
from pca_conformance.lessons.experiments import count_axis_digits, count_digits, load_exercise, to_floats
from pca_conformance.lessons.model import ClauseCheck, Lesson, LessonResults, Outputs, ResultTable, run_sweep
from pca_conformance.lessons.solvers import fit_svd


def make_largest_entry_positive(axis: np.ndarray) -> np.ndarray:
    return axis if axis[np.argmax(np.abs(axis))] > 0 else -axis


def is_close_after_sign_rule(actual: np.ndarray, expected: np.ndarray) -> bool:
    return np.allclose(make_largest_entry_positive(actual), make_largest_entry_positive(expected))


def is_close_up_to_sign(actual: np.ndarray, expected: np.ndarray) -> bool:
    return np.allclose(actual * np.sign(actual @ expected), expected)


def fit_negated_axes(X: np.ndarray, n_components: int) -> Outputs:
    return {"components": -fit_svd(X, n_components)["components"]}


def make_data(tilt: float = 0) -> np.ndarray:
    X = load_exercise()
    return np.asarray((X - X.mean(axis=0)) / X.std(axis=0, ddof=1) * [1 + tilt, 1])


def compute_second_axes(X: np.ndarray) -> list[np.ndarray]:
    """One for each order of the rows, on which the true axes do not depend."""
    return [fit_svd(X[list(order)], 2)["components"][1] for order in permutations(range(len(X)))]


def measure_digits(tilt: float) -> dict[str, float]:
    X = make_data(tilt)
    proved = to_floats(pca_reference.pca(X).components[1])
    axes = compute_second_axes(X)
    return {
        "after the sign rule": count_digits(
            [make_largest_entry_positive(axis) - make_largest_entry_positive(proved) for axis in axes]
        ),
        "up to sign": min(count_axis_digits(axis, proved) for axis in axes),
    }


def compute_results() -> LessonResults:
    proved = pca_reference.pca(load_exercise(), standardize=True).components[1]
    axes = compute_second_axes(make_data())
    normalized_axes = sorted(map(make_largest_entry_positive, axes), key=lambda axis: axis[0])
    false_alarm_counts = [
        np.sum([not same(axis, to_floats(proved)) for axis in axes])
        for same in (is_close_after_sign_rule, is_close_up_to_sign)
    ]
    return LessonResults(
        [
            ResultTable(
                "The second axis of Exercise 16.1, standardised, after the sign rule",
                ["one order of the rows", "another order", "proved"],
                {f"x{i + 1}": [normalized_axes[0][i], normalized_axes[-1][i], proved[i]] for i in range(2)},
            ),
            ResultTable(
                f"Correct answers that the comparison rejects, over all {len(axes)} orders of the rows",
                ["plausible", "repaired"],
                {"false alarms": false_alarm_counts},
            ),
        ],
        run_sweep(
            "the second axis, in the worst order of the rows",
            "stretch of x1 that breaks the tie",
            [10.0**power for power in range(-18, -9)],
            measure_digits,
        ),
        [
            ClauseCheck("axes", "the SVD's axes", fit_svd, make_data()),
            ClauseCheck("axes", "their negatives", fit_negated_axes, make_data()),
        ],
    )


LESSON = Lesson(
    introduction="""If α is a principal axis, so is −α. To compare an answer with a stored one, it is tempting
    to settle the sign by a rule: make the largest entry positive.""",
    plausible_code=[make_largest_entry_positive, is_close_after_sign_rule],
    reason="""Two standardised variables always have the axes (1, 1)/√2 and (1, −1)/√2. In the second, both
    entries are the largest, so the last bit decides which one the rule makes positive. Reordering the rows
    is enough to change that bit.

    No cleverer rule escapes. Turn an axis smoothly through half a circle, and it becomes its own negative:
    somewhere on the way, any rule must jump. The reference puts its jump at 1/(π√m), a transcendental
    number that no exact result can equal.""",
    repair="""Use a sign rule for display only. To compare, first turn each axis toward the one it is compared
    with. Whenever you flip an axis, flip its scores and loadings too.""",
    repaired_code=[is_close_up_to_sign],
    clause="A sign is a convention. The clause measures the distance from the true line, so both signs pass.",
    compute_results=compute_results,
)
