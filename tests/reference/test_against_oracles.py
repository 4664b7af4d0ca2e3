"""Every field, by every route, against mpmath's own solvers at far higher precision."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mpmath import mp

from pca_reference import jacobi, long_columns, pca, svd
from pca_reference.balls import LimbVector
from pca_reference.certificate import certify_spectrum
from pca_reference.enclosure import Enclosure
from pca_reference.jacobi import jacobi_eigen
from pca_reference.solvers import propose_eigenpairs
from pca_reference.svd import jacobi_svd
from tests.reference.oracle import Oracle, to_mpf
from tests.reference.planted import METHODS, get_all_strings

DIGITS = 30


def make_tables():
    random = np.random.default_rng(1)
    whole = random.integers(-9, 10, (12, 6))
    return {
        "ordinary": random.normal(size=(9, 4)),
        "one column": random.normal(size=(5, 1)),
        "two rows": random.normal(size=(2, 3)),
        "wide": random.normal(size=(4, 7)),
        "wide with mixed units": random.normal(size=(3, 5)) * [1e-20, 1, 1e20, 3, 1e-5],
        "wide and repeated": np.hstack([np.eye(4), np.eye(4)[::-1]]),
        "wide and deficient": whole[:5, :2] @ whole[:2],
        "large mean": random.normal(size=(8, 3)) + 1e12,
        "tiny": random.normal(size=(6, 3)) * 1e-150,
        "huge": random.normal(size=(6, 3)) * 1e150,
        "columns from 1e-60 to 1e60": random.normal(size=(9, 5)) * np.logspace(-60, 60, 5),
        "deficient": whole[:, :2] @ whole[:2],
        "deficient up to rounding": random.normal(size=(8, 2)) @ random.normal(size=(2, 5)),
        "repeated": np.vstack([np.eye(5), -np.eye(5), np.ones((1, 5))]),
        "irrational ties": np.kron(np.eye(2), np.vstack([whole[:3, :3], -whole[:3, :3]])),
        "float32": random.normal(size=(7, 3)).astype(np.float32),
        "fractions": [[Fraction(int(cell), 3 + i) for cell in row[:3]] for i, row in enumerate(whole[:5])],
    }


def assert_within(actual, expected, scale):
    assert abs(actual - expected) <= scale * mp.mpf(10) ** -DIGITS / 100


def assert_matches(result, oracle):
    total = sum(oracle.variances)
    count, columns = oracle.axes.shape
    assert (len(result.variances), len(result.components)) == (count, count)
    assert result.rank == sum(value > 0 for value in oracle.variances)
    assert_within(result.total_variance, total, total)
    scores = oracle.project(oracle.centred)
    for k, variance in enumerate(oracle.variances):
        assert_within(result.variances[k], variance, variance)
        assert_within(result.ratios[k], variance / total, variance / total)
        assert_within(result.cumulative_ratios[k], sum(oracle.variances[: k + 1]) / total, 1)
        for row, expected in zip(result.scores, scores[:, k], strict=True):
            assert_within(row[k], expected if variance else 0, mp.sqrt(variance))
        for i in range(columns):
            assert_within(result.components[k][i], oracle.axes[k, i], 1)
            if oracle.deviations[i]:
                assert_within(result.loadings[k][i], oracle.get_loading(k, i), 1)
    rebuilt = np.outer(scores[:, 0], oracle.axes[0]) * oracle.weights + oracle.mean
    for i, deviation in enumerate(oracle.deviations):
        scale = deviation or abs(oracle.mean[i]) or 1
        assert_within(result.mean[i], oracle.mean[i], scale)
        assert_within(result.column_variances[i], deviation**2, deviation**2)
        assert_within(result.reconstruct(1)[-1][i], rebuilt[-1, i], scale)
        assert_within(result.covariance[0][i], oracle.covariance[0, i], abs(oracle.covariance[0, i]))
        if deviation:
            assert_within(result.communalities(1)[i], oracle.get_loading(0, i) ** 2, 1)
            assert_within(result.communalities(count)[i], 1, 1)


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("name", make_tables())
def test_every_route_matches_eigsy_and_gives_the_same_strings(name, standardize):
    rows = make_tables()[name]
    results = [pca(rows, DIGITS, standardize, method=method) for method in METHODS]
    with mp.workdps(400):
        oracle = Oracle(rows, standardize)
        for result in results:
            assert_matches(result, oracle)
    assert [result.method for result in results] == METHODS
    assert get_all_strings(results[0]) == get_all_strings(results[1]) == get_all_strings(results[2])


def assert_encloses(ball, expected):
    middle, radius = (mp.ldexp(part, ball.exponent) for part in (ball.midpoint, ball.radius))
    assert abs(middle - expected) <= radius + abs(expected) * mp.eps * 2**60 + mp.eps * 2**60


@pytest.mark.parametrize("noise", [0, 2**30])
@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize(
    "name",
    [
        "ordinary",
        "wide",
        "wide and repeated",
        "wide and deficient",
        "repeated",
        "deficient",
        "irrational ties",
    ],
)
def test_the_balls_enclose_the_true_values_with_no_guard_bits(name, standardize, noise):
    rows, bits = make_tables()[name], 70
    problem = pca(rows, standardize=standardize)._problem
    matrix = problem.get_matrix(bits)
    proposal = propose_eigenpairs(problem, matrix, bits, "refine")
    perturbation = np.random.default_rng(0).integers(-noise, noise + 1, proposal.vectors.shape).astype(object)
    spectrum = certify_spectrum(matrix, replace(proposal, vectors=proposal.vectors + perturbation))
    with mp.workdps(100):
        enclosure, oracle = Enclosure(problem, spectrum), Oracle(rows, standardize)
        for k, variance in enumerate(oracle.variances):
            assert_encloses(enclosure.variances[k], variance)
            for entry, expected in zip(enclosure.axes[k].to_balls(), oracle.axes[k], strict=True):
                assert_encloses(entry, expected)


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("name", ["ordinary", "wide", "wide with mixed units", "fractions"])
def test_the_fixed_point_matrix_is_within_its_stated_error(name, standardize):
    rows = make_tables()[name]
    problem = pca(rows, standardize=standardize)._problem
    with mp.workdps(200):
        oracle = Oracle(rows, standardize)
        Z = oracle.centred / oracle.weights / mp.sqrt(len(rows) - 1)
        matrix, factor = problem.get_matrix(20), problem.get_factor(20)
        M = Z.dot(Z.T) if len(Z) < len(Z.T) else Z.T.dot(Z)
        for fixed, expected in [
            (matrix, M / to_mpf(matrix.scale)),
            (factor, Z / mp.sqrt(to_mpf(factor.scale))),
        ]:
            assert np.linalg.norm((fixed.entries - expected).astype(float), 2) <= fixed.error + 1e-50


@pytest.mark.parametrize("name", ["ordinary", "wide"])
@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("options", [{"center": False}, {"divisor": "1/3"}, {"ddof": 0}])
def test_centring_and_divisors(name, standardize, options):
    result = pca(make_tables()[name], DIGITS, standardize, **options)
    with mp.workdps(100):
        assert_matches(result, Oracle(make_tables()[name], standardize, **options))


@settings(max_examples=120, derandomize=True, database=None, deadline=None)
@given(st.data(), st.integers(2, 6), st.integers(1, 6), st.booleans())
def test_small_integer_tables_which_are_full_of_ties(data, rows, columns, standardize):
    row = st.lists(st.integers(-1, 1), min_size=columns, max_size=columns)
    table = np.array(data.draw(st.lists(row, min_size=rows, max_size=rows).filter(lambda t: t[0] != t[1])))
    standardize = standardize and np.ptp(table, axis=0).all()
    result = pca(table, DIGITS, standardize)
    with mp.workdps(100):
        assert_matches(result, Oracle(table, standardize))


@pytest.mark.parametrize("name", ["ordinary", "wide", "deficient"])
@pytest.mark.parametrize("standardize", [False, True])
def test_rows_far_from_the_data_keep_every_decimal_place(name, standardize):
    rows = make_tables()[name]
    far = [[10**80 * (i - 1) + 1 for i in range(rows.shape[1])]]
    result = pca(rows, DIGITS, standardize)
    scores, rebuilt = result.transform(far)[0], result.reconstruct(2, [[10**70, -(10**60)]])[0]
    with mp.workdps(300):
        oracle = Oracle(rows, standardize)
        expected = oracle.project(np.array([to_mpf(cell) for cell in far[0]]) - oracle.mean)
        for k, variance in enumerate(oracle.variances):
            assert_within(scores[k], expected[k], mp.sqrt(variance or oracle.variances[0]))
        expected = (10**70 * oracle.axes[0] - 10**60 * oracle.axes[1]) * oracle.weights + oracle.mean
        for i, deviation in enumerate(oracle.deviations):
            assert_within(rebuilt[i], expected[i], deviation)


@pytest.mark.parametrize("standardize", [False, True])
def test_long_wide_data_satisfy_the_eigenproblem(standardize):
    rows = np.random.default_rng(2).normal(size=(7, 2100)) + 5
    result = pca(rows, DIGITS, standardize)
    with mp.workdps(80):
        centred = np.frompyfunc(to_mpf, 1, 1)(rows.astype(object))
        centred = centred - centred.sum(axis=0) / 7
        if standardize:
            centred = centred / np.frompyfunc(mp.sqrt, 1, 1)((centred * centred).sum(axis=0) / 6)
        axes = np.array(result.components[:])
        residuals = axes.dot(centred.T).dot(centred) / 6 - axes * np.array(result.variances)[:, None]
        assert_within(abs(residuals).max(), 0, 10 * result.variances[0])
        assert_within(abs(axes.dot(axes.T) - np.eye(7)).max(), 0, 100)


def make_sliced_tables():
    draw = np.random.default_rng(3)
    normal, counts = draw.normal(size=(5, 520)), draw.integers(0, 4, (5, 520)) + np.eye(5, 1, dtype=int) * 4
    return {
        "normal": normal,
        "float32": normal.astype(np.float32),
        "large mean": normal + 1e12,
        "mixed units": normal * np.logspace(-30, 30, 520),
        "nearly equal rows": np.vstack([normal[:4], normal[0] + 1e-12 * normal[4]]),
        "repeated rows": counts[[0, 1, 2, 0, 1]],
        "equal variances": np.tile(np.eye(5, dtype=int), 104),
    }


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("name", make_sliced_tables())
def test_sliced_wide_axes_enclose_those_from_long_integers(monkeypatch, name, standardize):
    rows = make_sliced_tables()[name]
    result = pca(rows, DIGITS, standardize)
    numbers, enclosure = result.components[::-1][::-1], result._prover.enclosure
    assert isinstance(enclosure.axes.compute_axis(0), LimbVector)
    monkeypatch.setattr(long_columns, "MIN_SLICED_WORK", rows.size + 1)
    precise = pca(rows, 200, standardize)
    assert (result._problem.diagonal == precise._problem.diagonal).all()
    assert result.rounded("variances") == precise.rounded("variances", digits=DIGITS)
    with mp.workdps(220):
        for k, expected in enumerate(np.array(precise.components[:])):
            entries, bits, error = enclosure.axes[k]
            assert abs(entries - expected * 2**bits).max() <= error
            assert abs(numbers[k] - expected).max() < mp.mpf(10) ** -(DIGITS + 2)


def test_the_teaching_solvers_stand_alone():
    with mp.workdps(60):
        matrix = mp.matrix(make_tables()["ordinary"].tolist())
        singular_values, right = jacobi_svd(matrix.T.tolist())
        values, vectors = jacobi_eigen((matrix.T * matrix).tolist())
        _, expected, expected_vectors = mp.svd_r(matrix)
        for roots, axes in [(singular_values, right), (map(mp.sqrt, values), vectors)]:
            for k, (root, axis) in enumerate(sorted(zip(roots, axes, strict=True), reverse=True)):
                assert abs(root - expected[k]) < 1e-57
                assert abs(abs(mp.fdot(axis, expected_vectors[k, :])) - 1) < 1e-57


@pytest.mark.parametrize(
    ("method", "taken"),
    [
        ("jacobi", "jacobi_eigen"),
        ("svd", "jacobi_svd"),
        ("refine", "solve_small"),
        ("auto", "solve_small"),
    ],
)
@pytest.mark.parametrize("name", ["ordinary", "wide"])
def test_a_method_needs_no_other_solver(monkeypatch, method, taken, name):
    expected = pca(make_tables()[name]).rounded("components")
    for solver in {"jacobi_eigen", "jacobi_svd", "solve_small"} - {taken}:
        monkeypatch.delattr(f"pca_reference.solvers.{solver}")
    assert pca(make_tables()[name], method=method).rounded("components") == expected


@pytest.mark.parametrize("method", ["jacobi", "svd"])
def test_preconditioning_leaves_about_three_sweeps(monkeypatch, method):
    rotations, compute_rotation = [], jacobi.compute_rotation
    for module in (jacobi, svd):
        monkeypatch.setattr(
            module, "compute_rotation", lambda *g: rotations.append(g) or compute_rotation(*g)
        )
    pca(np.random.default_rng(0).normal(size=(30, 12)), method=method)
    pair_count = 12 * 11 // 2
    assert pair_count < len(rotations) <= 3.5 * pair_count
