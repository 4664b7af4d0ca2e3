"""A safe range is stated only where bisection confirms it."""

import numpy as np
import pytest

from pca_conformance.cases.ordinary import make_ordinary_sample
from pca_conformance.diagnosis import CAUSES
from pca_conformance.engine import safe_ranges
from pca_conformance.engine.evaluator import open_candidate
from pca_conformance.model.sample import Sample
from pca_conformance.reports.model import Report
from pca_conformance.reports.phrases import format_safe_ranges


def make_candidate(compute_covariance):
    def pca(X, n_components):
        values = np.linalg.eigvalsh(compute_covariance(X))
        return {"variances": values[::-1][:n_components]}

    return pca


def centre_last(X):
    mean = X.mean(axis=0)
    return (X.T @ X - len(X) * np.outer(mean, mean)) / (len(X) - 1)


def find_ranges(compute_covariance, *samples):
    with open_candidate(make_candidate(compute_covariance), in_process=True) as evaluator:
        cases = {
            str(index): evaluator.capabilities.make_case(str(index), sample)
            for index, sample in enumerate(samples)
        }
        evaluations = {name: evaluator.evaluate(case) for name, case in cases.items()}
        checks = [check for evaluation in evaluations.values() for check in evaluation.checks.values()]
        for check in checks:  # the diagnosis is not under test
            check.cause = CAUSES["unknown"] if check.failed else None
        summaries = {name: evaluation.summary for name, evaluation in evaluations.items()}
        report = Report(
            evaluator.summary, "default", "0", {check.clause: "" for check in checks}, checks, summaries
        )
        assert report.findings
        return safe_ranges.SafeRangeFinder(evaluator, report, lambda name, _: cases[name]).find_ranges()


# The error is about ε·offset², so 6 digits end near 1e5 in float64, and 3 digits near 1e2 in float32.
@pytest.mark.parametrize(
    ("dtype", "offset", "digits", "low", "high"),
    [("float64", 1e9, 6, 1e4, 1e5), ("float32", 1e4, 3, 10, 100)],
)
def test_cancellation_has_a_largest_safe_offset(dtype, offset, digits, low, high):
    sample = make_ordinary_sample(30, 3, dtype, offset=offset)
    (safe_range,) = find_ranges(centre_last, sample)
    assert (safe_range.parameter, safe_range.bound, safe_range.precision) == ("offset", "max", dtype)
    assert safe_range.digits == digits
    assert low <= safe_range.limit <= high
    assert find_ranges(centre_last, sample) == [safe_range]


def test_a_failure_on_constant_data_does_not_contradict_a_range_of_offsets():
    sample, constant = make_ordinary_sample(30, 3, offset=1e9), Sample.from_array(np.full((7, 2), 0.1))

    def add_error(X):
        return centre_last(X) + (len(X) == 7)

    assert find_ranges(add_error, sample, constant) == find_ranges(centre_last, sample) != []
    assert find_ranges(add_error, constant) == []


def test_an_absolute_threshold_has_a_least_safe_scale():
    def round_covariance(X):
        covariance = np.cov(X.T)
        return covariance * (covariance.max() > 2e-40)

    ranges = find_ranges(round_covariance, make_ordinary_sample(30, 3, scale=1e-30))
    assert format_safe_ranges(ranges) == ["float64: 6 digits for deviations down to 3e-20"]


def test_subsampling_has_a_largest_safe_row_count():
    ranges = find_ranges(lambda X: np.cov(X[:500].T), make_ordinary_sample(4000, 2))
    assert format_safe_ranges(ranges) == ["float64: 6 digits for up to 300 rows"]


def test_the_range_holds_for_the_input_with_the_most_rows():
    def lose_digits(X):
        return np.cov(X.T) * (1.5 if abs(X.mean()) * len(X) > 1e6 else 1)

    short, tall = make_ordinary_sample(20, 2, offset=1e5), make_ordinary_sample(2000, 2, offset=1e7)
    limits = [
        {(safe_range.limit, safe_range.row_count) for safe_range in find_ranges(lose_digits, *samples)}
        for samples in ([short], [short, tall])
    ]
    assert limits == [{(1e4, 20)}, {(300, 2000)}]


def test_a_failure_on_ordinary_data_has_no_range():
    samples = make_ordinary_sample(14, 3), make_ordinary_sample(14, 3, offset=1e6)
    assert find_ranges(lambda X: np.cov(X.T) * (1.5 if len(X) == 14 else 1), *samples) == []


def test_a_failure_that_does_not_grow_with_a_parameter_has_no_range():
    sample = make_ordinary_sample(256, 3, offset=1e4)
    assert find_ranges(lambda X: np.cov(X.T) * (1.5 if len(X) == 256 else 1), sample) == []


def test_no_range_is_stated_once_the_fits_are_spent(monkeypatch):
    monkeypatch.setattr(safe_ranges, "MAX_FIT_COUNT", 3)
    assert find_ranges(centre_last, make_ordinary_sample(30, 3, offset=1e9)) == []
