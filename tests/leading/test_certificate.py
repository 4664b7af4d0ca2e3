"""Planted errors are rejected, and what is not proved is not claimed."""

import tracemalloc

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse

from pca_reference import UnprovedError
from pca_reference.leading import Enclosure, check_limits, cholesky, limits, prove_leading, spectrum
from pca_reference.leading.certificate import bound_basis_errors, certify_pairs
from pca_reference.leading.operators import DenseOperator
from pca_reference.leading.solvers import Proposal
from tests.leading.agreement import SplitSource

AXES = scipy.linalg.hadamard(64) / 8
VALUES = np.arange(64.0, 0, -1)


def build_operator(values=VALUES, sliced=True):
    """The matrix is exact in float64, so its eigenpairs are `values` and `AXES`."""
    matrix = AXES.T * values @ AXES
    return DenseOperator(64, lambda rows: Enclosure.from_floats(matrix[rows]), sliced)


def build_table(deviations, row_count):
    """With ddof=0, the variances are exactly the squares of `deviations`."""
    return scipy.linalg.hadamard(row_count)[:, 1 : len(deviations) + 1] * np.asarray(deviations, dtype=float)


@pytest.mark.parametrize("error", [1e-15, 1e-9, 1e-3])
def test_a_planted_error_in_a_value_lies_just_inside_its_radius(error):
    values = Enclosure.from_sum(VALUES[:3], [0, error, 0])
    certificate = certify_pairs(build_operator(), values, Enclosure.from_floats(AXES[:3]))
    assert error <= certificate.intervals.radius[1] < 1.001 * error


@pytest.mark.parametrize("angle", [1e-14, 1e-8, 1e-3])
def test_a_planted_error_in_an_axis_lies_just_inside_its_bound(angle):
    vectors = Enclosure.from_sum(AXES[:3], np.outer([0, 0, angle], AXES[3]))
    certificate = certify_pairs(build_operator(), Enclosure.from_floats(VALUES[:3]), vectors)
    distances = certificate.residual_norms / certificate.bound_gaps(certificate.clusters, VALUES[3])
    assert (
        angle
        <= bound_basis_errors(certificate.clusters, distances, certificate.gram_defects)[2]
        < 1.01 * angle
    )


@pytest.mark.parametrize("sign", [-1, 1])
def test_a_claim_just_past_the_bound_is_refuted(sign):
    result = prove_leading(build_table([4, 3, 2, 1], 2048).astype(np.float32) + 100, 2, ddof=0)
    exact = np.ldexp([16.0, 9.0], -2 * result.unit_exponent)
    radii = result.variances.radius[:2]
    lower, upper = result.bound_variance_errors(exact + sign * radii * [0.99, 1.01])
    assert lower[0] == 0 < lower[1]
    assert (upper >= radii * [0.99, 1.01]).all()


def test_close_axes_are_determined_as_a_subspace():
    result = prove_leading(build_table([2, 1 + 2.0**-20, 1, 0.5], 1024).astype(np.float32), 3)
    separate, joined = result.clusters[:3], [range(1), range(1, 3)]
    assert result.axis_bounds.bound_errors(joined)[1] < 1e-10 < 1e-7 < result.axis_errors[1]
    claimed = np.array([[1, 0, 0, 1e-6], [0, 0.6, 0.8, 0], [0, 0.8, -0.6, 1e-4]])
    for clusters, expected in ((separate, [1e-6, 0.8, 0.8]), (joined, [1e-6, 0, 1e-4])):
        excess = result.axis_bounds.bound_distances(claimed, clusters) - expected
        assert (excess >= 0).all()
        assert (excess < 2 * result.axis_bounds.bound_errors(clusters) + 1e-5 * np.array(expected)).all()


@pytest.mark.parametrize("panel_width", [10, 64])
def test_cholesky_rejects_a_shift_just_below_the_next_eigenvalue(monkeypatch, panel_width):
    monkeypatch.setattr(cholesky, "_PANEL_WIDTH", panel_width)
    operator, deflation = build_operator(), 8 * AXES[:3]
    assert cholesky.bound_remaining_eigenvalues(operator, deflation, VALUES[3] - 1e-11) is None
    assert (
        0 < cholesky.bound_remaining_eigenvalues(operator, deflation, VALUES[3] + 1e-11) - VALUES[3] < 1e-10
    )


def test_a_wrong_cholesky_factor_is_not_trusted(monkeypatch):
    factorize = np.linalg.cholesky
    monkeypatch.setattr(np.linalg, "cholesky", lambda matrix: factorize(matrix + np.eye(len(matrix))))
    assert cholesky.bound_remaining_eigenvalues(build_operator(), 8 * AXES[:3], VALUES[3] - 0.5) >= VALUES[3]


@pytest.mark.parametrize("skipped", [0, 2])
def test_a_skipped_eigenvalue_is_rejected_or_not_vouched_for(skipped):
    proposal = Proposal(np.delete(VALUES[:9], skipped), np.delete(AXES[:9], skipped, axis=0))
    with pytest.raises(UnprovedError, match="could not be proved to be the largest"):
        spectrum.prove_proposal(build_operator(), proposal, 3, factorize=True)
    partial = spectrum.prove_proposal(build_operator(), proposal, 3, factorize=False)
    assert not partial.largest_proved
    assert (partial.values.lower[:3] <= VALUES[:3]).all()


def test_a_duplicated_pair_is_rejected():
    indices = [0, 0, 1, 2]
    with pytest.raises(UnprovedError, match="not orthonormal"):
        spectrum.prove_proposal(
            build_operator(sliced=False), Proposal(VALUES[indices], AXES[indices]), 3, True
        )


@pytest.fixture
def without_complete_solver(monkeypatch):
    monkeypatch.setattr(limits, "MAX_DENSE_ORDER", 10)


@pytest.mark.usefixtures("without_complete_solver")
def test_lanczos_finds_every_copy_of_a_repeated_eigenvalue():
    X = scipy.sparse.csr_array(build_table([3] * 7 + list(np.linspace(2, 1, 249)), 512))
    result = prove_leading(X, 8, ddof=0, max_cholesky_order=0)
    assert result.clusters[:2] == [range(7), range(7, 8)]
    assert not result.largest_proved


@pytest.mark.usefixtures("without_complete_solver")
@pytest.mark.parametrize("rest", [0, 1])
def test_a_cluster_that_continues_past_k_has_values_but_no_axes(rest):
    result = prove_leading(scipy.sparse.csr_array(build_table([3, 2] + [rest] * 126, 256)), 4, ddof=0)
    variances = result.variances.scale(2 * result.unit_exponent)
    assert (np.abs(variances.hi - [9, 4, rest, rest]) <= variances.float_error).all()
    assert variances.radius.max() < 1e-9
    assert result.largest_proved
    assert np.isfinite(result.axis_errors).tolist() == [True, True, False, False]


def test_a_sparse_table_is_never_made_dense():
    generator = np.random.default_rng(0)
    X = scipy.sparse.random(40_000, 600, 0.002, "csr", random_state=generator)
    tracemalloc.start()
    try:
        assert prove_leading(X, 2).largest_proved
        assert tracemalloc.get_traced_memory()[1] < 8 * X.shape[0] * X.shape[1] / 3
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("shape", [(3000, 5), (5, 3000)])
@pytest.mark.parametrize("convert", [np.asarray, scipy.sparse.coo_array, lambda X: SplitSource(X, 3)])
def test_an_entry_that_is_not_finite_is_located(shape, convert):
    X = np.ones(shape)
    X[-1, -2] = np.nan
    with pytest.raises(ValueError, match=f"row {shape[0] - 1}, column {shape[1] - 2}: nan"):
        prove_leading(convert(X), 1)


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([1.0, 2.0], {}, "must be a table"),
        ([[1.0, 2.0]], {}, "too few rows"),
        ([[1j], [2]], {}, "real floats or integers"),
        ([[1, 2], [3, 2]], {"standardize": True}, "column 1 is constant"),
        ([[1, 2], [3, 2]], {"ddof": 2}, "ddof must be 0 or 1"),
        (np.broadcast_to(np.nan, (10_001, 10_001)), {}, "is 10,000 in a dense table"),
    ],
)
def test_bad_input_is_refused(X, options, message):
    with pytest.raises(ValueError, match=message):
        prove_leading(X, 1, **options)


def test_limits_admit_the_documented_sizes_and_name_the_largest_k():
    check_limits((1_000_000, 768), 768)
    check_limits((5_000, 20_000), 50)
    check_limits((100_000, 20_000), 50, sparse=True)
    with pytest.raises(ValueError, match="limit for k at that size is 1,250"):
        check_limits((5_000, 20_000), 5_000)
