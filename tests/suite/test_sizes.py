"""The expected values of large cases against the reference, and the budgets at those sizes."""

import pickle
from fractions import Fraction

import numpy as np
import pytest

from pca_conformance.cases.ordinary import make_random_data
from pca_conformance.model.exact_table import ExactTable
from pca_conformance.model.refined_values import NotIsolatedError, RefinedValues
from pca_conformance.model.sample import Sample
from pca_conformance.numerics.hadamard import make_orthonormal_rows
from pca_vectors.budgets import THRESHOLD
from tests.suite.solvers import SOUND_SOLVERS, make_harmonic_sample, measure_solver, solve_by_sketch

EPSILON = 2.0**-52


def assert_same_values(actual, proved, tolerance=4 * EPSILON):
    assert (actual.rank, list(actual.clusters)) == (proved.rank, list(proved.clusters))
    scale = actual.unit / proved.unit
    np.testing.assert_allclose(actual.variances * scale**2, proved.variances, rtol=100 * tolerance, atol=0)
    np.testing.assert_allclose(actual.largest_variance * scale**2, proved.largest_variance, rtol=tolerance)
    np.testing.assert_allclose(actual.raw_deviations, proved.raw_deviations, rtol=tolerance)
    mean_errors = np.abs(actual.raw_mean - proved.raw_mean)
    assert (mean_errors <= tolerance * (np.abs(proved.raw_mean) + proved.raw_deviations)).all()
    for cluster in (cluster for cluster in proved.clusters if cluster.stop <= len(proved.axes)):
        first, second = actual.axes[cluster], proved.axes[cluster]
        distance = np.abs(first.T @ first - second.T @ second).max()
        assert distance < tolerance * (1 + proved.largest_variance / proved.gaps[cluster.start])
        np.testing.assert_allclose(
            np.linalg.norm(actual.scores[:, cluster], axis=1) * scale,
            np.linalg.norm(proved.scores[:, cluster], axis=1),
            atol=1e-12,
        )


@pytest.mark.parametrize("column_count", [5, 16, 37, 300])
def test_rows_are_exactly_orthonormal(column_count):
    rows = make_orthonormal_rows(5, column_count, np.random.RandomState(0))
    exact = np.vectorize(Fraction, otypes=[object])(rows)
    assert (exact @ exact.T == np.eye(5, dtype=int)).all()
    assert np.count_nonzero(rows) > rows.size / 3


@pytest.mark.parametrize(
    "table",
    [
        ExactTable((75, 20), "float32", (90, 41, 40, 7, 1), 1000),
        ExactTable((19, 37), "float64", (2**30, 5, 5, 5, 3, 2, 2, 1), 2**34, -45),
    ],
)
def test_an_exact_table_has_the_proved_values(table):
    sample = Sample.from_table(table)
    assert sample.data.dtype == table.dtype
    assert_same_values(sample.reference, Sample.from_array(sample.data).reference)


def test_any_process_can_generate_any_rows():
    table = ExactTable((5000, 300), "float32", tuple(range(200, 0, -1)), 8)
    expected, message = table.make_array()[4000:4100], pickle.dumps(table)
    assert len(message) < 1000
    np.testing.assert_array_equal(pickle.loads(message).make_rows(np.arange(4000, 4100)), expected)


@pytest.mark.parametrize(("dtype", "scale"), [("float32", 2**22 + 1), ("float64", 2**52 + 1)])
def test_a_table_that_would_round_is_refused(dtype, scale):
    with pytest.raises(ValueError, match="is not exact"):
        ExactTable((64, 32), dtype, (scale, 1)).make_array()


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize(
    ("shape", "dtype", "offset"),
    [((90, 30), "float64", 0), ((25, 60), "float32", 0), ((30, 30), "int64", 0), ((900, 5), "float64", 1e9)],
)
def test_refined_values_are_the_proved_ones(shape, dtype, offset, standardize):
    data = make_random_data(*shape, dtype, offset=offset)
    proved = Sample.from_array(data, standardize=standardize).reference
    assert_same_values(RefinedValues(data, False, standardize), proved)


@pytest.mark.parametrize("scales", [(9, 7, 7, 2), (9, 7, 2)])
def test_ties_and_zeros_go_to_the_reference(scales):
    sample = Sample.from_table(ExactTable((128, 4), "float64", scales))
    with pytest.raises(NotIsolatedError):
        RefinedValues(sample.data, False, False)
    assert_same_values(sample.copy_with_data(sample.data).reference, sample.reference)


@pytest.mark.parametrize(("shape", "dtype"), [((3000, 256), "float32"), ((600, 256), "float64")])
def test_a_sketch_fails_where_sound_solvers_pass(shape, dtype):
    sample = make_harmonic_sample(*shape, dtype)
    solvers = [solve for name, solve in SOUND_SOLVERS.items() if name != "gram" or shape[0] < 1000]
    sound = [measure_solver(solve, sample, 64) for solve in solvers]
    sketch = measure_solver(solve_by_sketch, sample, 64)
    assert max(one.worst_ratio for one in sound) < THRESHOLD / 10
    assert sketch.worst_ratio > 2 * THRESHOLD
    if dtype == "float32":
        assert sketch.failing_line < 300 * 5.4 < sketch.residual  # sound solvers reach about 5.4ελ₁
