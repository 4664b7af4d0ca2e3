"""Every input within the limits gets an answer or a refusal, after work in proportion to its size."""

from fractions import Fraction

import numpy as np
import pytest
from mpmath import mp

from pca_reference import UnprovedError, pca, pca_from_covariance, prover
from tests.reference.hard_inputs import draw_hard_input
from tests.reference.oracle import to_mpf
from tests.reference.planted import METHODS, make_planted, to_fraction


@pytest.fixture
def precisions(monkeypatch):
    """The working precision of each solver call, which measures work without a clock."""
    recorded, propose_eigenpairs = [], prover.propose_eigenpairs

    def record_precision(problem, matrix, bits, method):
        recorded.append(bits)
        return propose_eigenpairs(problem, matrix, bits, method)

    monkeypatch.setattr(prover, "propose_eigenpairs", record_precision)
    return recorded


def make_bidiagonal(order, entry):
    return [[{0: "1", 1: entry}.get(j - i, "0") for j in range(order)] for i in range(order)]


def make_duplicated_blocks(row_count, column_count):
    """Centred data whose variances are all irrational and exactly double."""
    block = np.random.default_rng(0).normal(size=(row_count // 4, column_count // 2))
    return np.kron(np.eye(2), np.vstack([block, -block]))


def test_variances_sixty_thousand_decades_apart():
    """The determinant of the table is 1, so the product of the variances is 5^−6."""
    result = pca(make_bidiagonal(6, "1e5000"), 5, center=False)
    assert result.rounded("variances") == ["2.0000e+9999"] * 5 + ["2.0000e-50001"]
    assert len(result.clusters) == 6


def test_standardised_data_with_sixty_irrational_ties(precisions):
    result = pca(make_duplicated_blocks(320, 120), standardize=True)
    assert result.clusters == tuple(range(k, k + 2) for k in range(0, 120, 2))
    assert len(precisions) == 1


def test_ties_that_the_truncation_of_long_fractions_splits(precisions):
    matrix, _ = make_planted([2] * 20 + [1] * 20)
    result = pca_from_covariance(matrix + Fraction(1, 7**30) * np.eye(40, dtype=object))
    with mp.workdps(60):
        assert abs(mp.fdot(result.components[0], result.components[1])) < 1e-50
    assert (result.clusters, len(precisions)) == ((range(20), range(20, 40)), 1)


def test_a_spread_past_the_precision_limit_is_refused_without_solving(precisions):
    with pytest.raises(UnprovedError, match="limit for order 30"):
        pca_from_covariance(np.diag([10**5000] * 15 + [Fraction(1, 10**5000)] * 15))
    assert precisions == []


def test_exact_algebra_out_of_proportion_is_refused(precisions):
    with pytest.raises(UnprovedError, match="exact Gram matrix"):
        pca(make_duplicated_blocks(48, 3000), 5, standardize=True)
    assert len(precisions) == 1


@pytest.mark.parametrize("seed", range(60))
def test_hard_inputs_need_precision_in_proportion_to_their_size(seed, precisions):
    rows, options = draw_hard_input(seed, max_size=7, max_exponent=150)
    result = pca(rows, **options, method=METHODS[seed % 3])
    variances, axes = result.variances, np.array(result.components[:])
    assert len(result.rounded("components")) == len(result.rounded("variances"))

    entry_bits = max(entry.numerator.bit_length() + entry.denominator.bit_length() for entry in rows.flat)
    assert sum(precisions) <= 8 * len(variances) * (entry_bits + 100)
    centred = rows - rows.mean(axis=0) * options["center"]
    covariance = centred.T.dot(centred) / len(rows)
    with mp.workdps(80):
        covariance = np.frompyfunc(to_mpf, 1, 1)(covariance)
        if options["standardize"]:
            deviations = np.frompyfunc(mp.sqrt, 1, 1)(covariance.diagonal())
            covariance = covariance / np.outer(deviations, deviations)
        tolerance = mp.mpf(10) ** -options["digits"]
        assert (
            abs(axes.dot(covariance) - axes * np.array(variances)[:, None]).max() <= tolerance * variances[0]
        )
        assert abs(axes.dot(axes.T) - np.eye(len(axes))).max() <= tolerance


@pytest.mark.parametrize("digits", [50, 2000])
@pytest.mark.parametrize("decades", [0, 12, 60, 400])
@pytest.mark.parametrize("order", [6, 20])
def test_a_graded_matrix_is_solved_at_the_first_precision(order, decades, digits, precisions):
    random = np.random.default_rng(order)
    factor = random.integers(-99, 100, (2 * order, order)).astype(object)
    factor = factor * [10 ** int(power) for power in random.permutation(np.linspace(0, decades / 2, order))]
    result = pca_from_covariance(factor.T.dot(factor), digits)
    assert abs(sum(map(to_fraction, result.variances)) / (factor * factor).sum() - 1) < Fraction(
        1, 10**digits
    )
    assert len(result.components[:]) == order
    assert len(precisions) == 1
