"""Plant a spectrum and see it enclosed; corrupt an answer and see it refused."""

import ast
import random
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from mpmath import mp

import pca_reference
from pca_reference import UnprovedError, limits, pca, pca_from_covariance, prover, ties
from pca_reference.certificate import Proposal, certify_spectrum
from pca_reference.limits import Undecided
from pca_reference.problems import FixedPoint
from tests.reference.oracle import compute_pivoted_basis, to_mpf
from tests.reference.planted import METHODS, make_planted, make_rational_axes, to_fraction

TINY = Fraction(1, 10**40)
SPECTRA = {
    "simple": [7, 5, Fraction(1, 3), Fraction(1, 7)],
    "gaps of 1e-40": [2, 1 + 2 * TINY, 1 + TINY, 1, TINY],
    "a gap of 1e-200": [3, 1 + TINY**5, 1],
    "ties beside a gap of 1e-200": [1 + TINY**5, 1 + TINY**5, 1, 1],
    "ties": [4, 4, 4, Fraction(1, 3), Fraction(1, 3), 0, 0],
    "flat": [2, 2, 2],
    "almost zero": [1, TINY**6, 0],
    "graded": [Fraction(10) ** power for power in range(120, -121, -40)],
    "at the edge of float resolution": [1 + Fraction(k, 2**26) for k in range(9, 0, -1)] + [0],
}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", SPECTRA)
def test_a_planted_spectrum_is_enclosed(name, method):
    variances = SPECTRA[name]
    matrix, axes = make_planted(variances)
    result = pca_from_covariance(matrix, 25, method=method)

    assert result.rank == np.count_nonzero(variances)
    assert [len(cluster) for cluster in result.clusters] == [
        variances.count(v) for v in dict.fromkeys(variances)
    ]
    assert result.adjustments == ()
    for actual, expected in zip(result.variances, variances, strict=True):
        assert abs(to_fraction(actual) - expected) <= Fraction(expected) / 10**27
    for (low, high), expected in zip(result.certificate.variance_bounds, variances, strict=True):
        assert (
            to_fraction(low)
            <= expected
            <= to_fraction(high)
            <= to_fraction(low) + Fraction(expected) / 10**25
        )
    with mp.workdps(60):
        for cluster in result.clusters:
            span = np.frompyfunc(to_mpf, 1, 1)(axes[cluster])
            for k, expected in zip(
                cluster, compute_pivoted_basis(span.T.dot(span), len(cluster)), strict=True
            ):
                assert abs(expected - result.components[k]).max() < 1e-27


@pytest.mark.parametrize("standardize", [False, True])
def test_irrational_ties_are_told_from_near_ties(standardize):
    block = np.array([[3, 1, 1], [1, 2, 1], [1, 1, 5]], dtype=object)
    twice = np.kron(np.eye(2, dtype=object), block)
    assert pca_from_covariance(twice, 10, standardize).clusters == (range(2), range(2, 4), range(4, 6))
    twice[0, 0] += TINY**4
    assert len(pca_from_covariance(twice, 10, standardize).clusters) == 6


@pytest.mark.parametrize("seed", range(40))
def test_whatever_is_certified_from_a_rough_answer_is_true(seed):
    """Noise large enough that the bounds matter, on the matrix as well as on the answer."""
    draw, bits, variances = random.Random(seed), 60, [9000, 9000, 8000, 2000, 0, -500]
    matrix, axes = make_planted(variances, seed)

    def add_noise(values, size):
        return np.frompyfunc(lambda value: int(value) + draw.randint(-size, size), 1, 1)(values)

    noise = draw.choice([0, 2**20])
    upper = np.triu(add_noise(matrix * 2**30, noise))
    fixed = FixedPoint(upper + np.triu(upper, 1).T, Fraction(1, 2**30), 6 * (noise + 1))
    values = add_noise(np.array(variances, dtype=object) << 30, draw.choice([0, 2**25]))
    stretched = axes * (2**bits + draw.choice([0, 2**50]))
    spectrum = certify_spectrum(
        fixed, Proposal(values, 0, add_noise(stretched, draw.choice([0, 2**40])), bits)
    )

    assert [len(space.indices) for space in spectrum.spaces] == [2, 1, 1, 1, 1]
    for space in spectrum.spaces:
        assert abs(space.centre - variances[space.indices[0]] / spectrum.unit) <= space.radius
        true, proposed = axes[space.indices], spectrum.vectors[space.indices] * Fraction(1, 2**bits)
        with mp.workdps(50):
            left, _, right = mp.svd_r(mp.matrix([[to_mpf(x) for x in row] for row in proposed.dot(true.T)]))
            nearest = np.array((left * right).tolist()).dot(np.frompyfunc(to_mpf, 1, 1)(true))
            for actual, expected in zip(proposed, nearest, strict=True):
                assert (
                    mp.norm([to_mpf(x) - y for x, y in zip(actual, expected, strict=True)]) * 2**bits
                    <= space.error
                )


def wrong_value(proposal):
    proposal.values[1] += proposal.values[1] >> 90


def wrong_entry(proposal):
    proposal.vectors[2, 1] += 1 << proposal.bits - 90


def stretched_vector(proposal):
    proposal.vectors[0] += proposal.vectors[0] >> 90


def repeated_pair(proposal):
    proposal.values[0], proposal.vectors[0] = proposal.values[1], proposal.vectors[1]


def zero_vector(proposal):
    proposal.vectors[3] = 0


def swapped_values(proposal):
    proposal.values[:2] = proposal.values[1], proposal.values[0]


def transposed(proposal):
    return replace(proposal, vectors=proposal.vectors.T)


def missing_pair(proposal):
    return replace(proposal, values=proposal.values[1:], vectors=proposal.vectors[1:])


FAULTS = [wrong_value, wrong_entry, stretched_vector, repeated_pair, zero_vector, swapped_values, transposed]


def inject_fault(monkeypatch, fault, times):
    original, calls = prover.propose_eigenpairs, []

    def propose_eigenpairs(*arguments):
        calls.append(proposal := original(*arguments))
        return (fault(proposal) or proposal) if len(calls) <= times else proposal

    monkeypatch.setattr(prover, "propose_eigenpairs", propose_eigenpairs)
    monkeypatch.setattr(limits, "MAX_BITS", 1000)


@pytest.mark.parametrize("fault", [*FAULTS, missing_pair])
@pytest.mark.parametrize("shape", [(8, 4), (4, 8)])
def test_a_solver_that_stays_wrong_yields_no_digits(monkeypatch, fault, shape):
    inject_fault(monkeypatch, fault, times=99)
    with pytest.raises(UnprovedError, match="could not be proved"):
        pca(np.random.default_rng(0).normal(size=shape), 30, center=False).components[:]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_solver_that_errs_once_changes_no_digit(monkeypatch, fault):
    matrix, _ = make_planted(SPECTRA["simple"])
    expected = pca_from_covariance(matrix, 30)
    inject_fault(monkeypatch, fault, times=1)
    result = pca_from_covariance(matrix, 30)
    assert result.rounded("components") == expected.rounded("components")
    assert result.rounded("variances") == expected.rounded("variances")


def test_one_vector_cannot_stand_twice_in_a_cluster():
    identity = np.eye(2, dtype=object)
    proposal = Proposal(np.array([8, 8], dtype=object), 0, identity[[0, 0]] << 40, 40)
    with pytest.raises(Undecided):
        certify_spectrum(FixedPoint(identity * 8, Fraction(1)), proposal)


@pytest.mark.parametrize("module", ["certificate.py", "residuals.py"])
def test_the_certificate_imports_no_solver_code(module):
    tree = ast.parse((Path(pca_reference.__file__).parent / module).read_text(encoding="utf-8"))
    imported = {node.module.split(".")[-1] for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
    assert "exact" in imported
    assert not imported & {"solvers", "jacobi", "svd", "refine", "small", "doubling", "initial"}


@pytest.mark.parametrize("side", [1, -1])
def test_a_sign_and_a_pivot_next_to_the_boundary_are_decided(side):
    """A unit vector whose first entry is within 1e-90 of 1/(π√3), alone and in a cluster."""
    with mp.workdps(150):
        t = to_fraction(mp.tan(mp.asin(1 / (mp.pi * mp.sqrt(3))) / 2)) + Fraction(side, 10**90)
    axis = np.array([2 * t, t * t - 1, 0]) / (1 + t * t)
    for last in (0, 1):
        result = pca_from_covariance(np.outer(axis, axis) + np.diag([0, 0, last]), 5)
        assert len(result.clusters[0]) == 1 + last
        assert mp.sign(result.components[0][0]) == side


def test_a_gap_that_vanishes_modulo_the_prime_is_still_a_gap():
    assert len(pca_from_covariance(np.diag([2**900 + ties.PRIME, 2**900, 1]), 5).clusters) == 3
    matrix = np.kron(np.eye(2, dtype=object), np.array([[2, 1], [1, 1]], dtype=object) << 900)
    matrix[0, 0] += ties.PRIME
    assert len(pca_from_covariance(matrix, 5).clusters) == 4


def test_an_enclosure_covers_all_the_values_that_it_groups():
    values = np.array([1020, 1000, 980], dtype=object)
    proposal = Proposal(values, 0, np.eye(3, dtype=object) << 40, 40)
    (space,) = certify_spectrum(FixedPoint(np.diag(values), Fraction(1)), proposal).spaces
    assert all(abs(value - space.centre) <= space.radius for value in values)


def test_overlapping_enclosures_are_refused():
    identity = np.eye(4, dtype=object)
    values = np.array([1247, 1030, 1000, 970], dtype=object)
    with pytest.raises(Undecided):
        certify_spectrum(FixedPoint(np.diag(values), Fraction(1)), Proposal(values, 0, identity << 40, 40))


def test_a_small_variance_is_not_returned_before_its_own_digits_are_proved():
    actual = pca_from_covariance([[1, 3], [3, 9 + Fraction(1, 2**200 - 1)]], 30).variances[1]
    with mp.workdps(200):
        excess = 1 / mp.mpf(2**200 - 1)
        assert abs(actual / (5 + excess / 2 - mp.sqrt((5 + excess / 2) ** 2 - excess)) - 1) < 1e-32


def test_a_large_cluster_has_the_helmert_basis():
    order = 40
    result = pca_from_covariance(np.eye(order, dtype=object) + Fraction(1, 2), 20)
    assert result.clusters == (range(1), range(1, order))
    with mp.workdps(40):
        for k in range(1, order):
            rest = order - k
            expected = np.array([0] * (k - 1) + [rest] + [-1] * rest) / mp.sqrt(rest * (rest + 1))
            assert abs(expected - result.components[k]).max() < 1e-22


@pytest.mark.parametrize("digits", [1, 1200])
def test_the_fewest_and_many_digits(digits):
    matrix, _ = make_planted([Fraction(7, 3), 1, Fraction(2, 3)])
    assert pca_from_covariance(matrix, digits).rounded("variances", 2) == "0." + "6" * (digits - 1) + "7"


@pytest.mark.parametrize("kind", ["clustered", "graded", "singular"])
def test_refinement_reaches_its_precision_on_hard_blocks(kind):
    axes = make_rational_axes(40, 3).astype(float)
    variances = {
        "clustered": np.arange(40) // 8 + 1,
        "graded": np.logspace(0, -14, 40),
        "singular": np.arange(40) < 9,
    }
    matrix = axes * variances[kind] @ axes.T
    certificate = pca_from_covariance(matrix).certificate
    assert certificate.bits < 400
    assert max(certificate.subspace_errors) < 1e-52
