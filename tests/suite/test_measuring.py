"""The suite's own arithmetic adds no error that matters."""

from fractions import Fraction

import numpy as np
import pytest

from pca_conformance.clauses.measurement import compare
from pca_conformance.engine.evaluator import evaluate_once
from pca_conformance.model.sample import Sample
from pca_conformance.numerics import double_double as dd
from pca_reference import pca

RANDOM = np.random.RandomState(3)


def to_fractions(value):
    convert = np.vectorize(Fraction, otypes=[object])
    return convert(value.hi) + convert(value.lo) if isinstance(value, dd.Pair) else convert(value)


@pytest.mark.parametrize("inner", [1, 7, 3000])
def test_products_are_far_more_accurate_than_float64(inner):
    a, b = RANDOM.standard_normal((3, inner)) + 1, RANDOM.standard_normal((inner, 2)) * 1e9
    error = np.abs(to_fractions(dd.matmul(a, b)) - to_fractions(a) @ to_fractions(b)).max()
    assert error < 2.0**-68 * inner * 1e9


def test_large_integers_are_exact():
    numbers = np.array([[2**62 + 1, -(2**63), 2**63 - 1]])
    assert to_fractions(dd.from_array(numbers)).tolist() == numbers.tolist()


def test_centring_is_exact_under_a_huge_mean():
    data = RANDOM.standard_normal((30, 3)) + 1e13
    reference = Sample.from_array(data).reference
    exact = to_fractions(data) - to_fractions(data).sum(axis=0) / 30
    assert np.abs(to_fractions(reference.centred) * Fraction(reference.unit) - exact).max() < 1e-22


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("scale", [1e-150, 1, 1e150])
@pytest.mark.parametrize("shape", [(2, 1), (5, 3), (4, 7), (200, 5)])
def test_the_rounded_true_answer_uses_under_one_budget(shape, scale, standardize):
    def fit_reference(X, n_components, standardize=False):
        result = pca(X, digits=25, standardize=standardize)
        return {
            "variances": np.array(list(result.variances), dtype=float)[:n_components],
            "components": np.array([list(axis) for axis in result.components], dtype=float)[:n_components],
            "scores": np.array([list(row) for row in result.scores], dtype=float)[:, :n_components],
            "mean": np.array(list(result.mean), dtype=float),
        }

    checks = evaluate_once(
        fit_reference, (RANDOM.standard_normal(shape) + 3) * scale, standardize=standardize
    )
    assert checks["eigenpairs"].outcome == checks["scores"].outcome == "pass"
    assert max(check.ratio or 0 for check in checks.values()) < 1


@pytest.mark.parametrize(
    ("actual", "budget", "scale", "failed", "informative"),
    [
        (50.0, 1.0, 100.0, False, True),
        (50.001, 1.0, 100.0, True, True),
        (1.0, 2.0, 100.0, False, False),
        (101.0, 2.0, 100.0, True, True),
        (0.0, 0.0, 1.0, False, True),
        (1e-300, 0.0, 1.0, True, True),
        (np.nan, np.inf, 1.0, True, True),
    ],
)
def test_the_threshold(actual, budget, scale, failed, informative):
    with np.errstate(all="ignore"):
        measured = compare(np.array([actual]), 0.0, budget, scale, "entry {0}")
    assert (measured.failed, measured.informative) == (failed, informative)


def test_the_worst_entry_is_reported_in_the_candidates_units():
    actual, budget = np.array([[1.0, 2.5], [3.0, 4.1]]), np.array([1.0, 1e-3])
    measured = compare(actual, np.array([[1.0, 2.0], [3.0, 4.0]]), budget, 5.0, "({0}, {1})", unit=10.0)
    assert (measured.location, measured.actual, measured.expected, measured.ratio) == (
        "(1, 2)",
        25.0,
        20.0,
        500.0,
    )
    assert measured.digits == pytest.approx(1.0)
