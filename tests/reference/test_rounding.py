"""Strings are rounded to nearest, exact ties go toward zero, and thresholds are compared exactly."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import scipy.linalg
from mpmath import mp

from pca_reference import pca, pca_from_covariance
from tests.reference.oracle import Oracle, to_mpf
from tests.reference.planted import METHODS, make_planted

OFFSETS = [Fraction(sign, 10**power) for power in (10, 45, 700) for sign in (1, -1)] + [0]
OFFSET_IDS = [f"{sign}1e-{power}" for power in (10, 45, 700) for sign in "+-"] + ["0"]


@pytest.mark.parametrize("offset", OFFSETS, ids=OFFSET_IDS)
@pytest.mark.parametrize("method", METHODS)
def test_a_variance_next_to_a_tie(offset, method):
    result = pca_from_covariance(make_planted([7, Fraction(5, 2) + offset, 1])[0], 1, method=method)
    assert result.rounded("variances") == ["7", "3" if offset > 0 else "2", "1"]
    assert result.rounded("total_variance", digits=2) == ("11" if offset > 0 else "10")


@pytest.mark.parametrize(("value", "expected"), [("2.5000000001", "3"), (0.45, "0.5"), ("0.45", "0.4")])
def test_a_single_variance(value, expected):
    assert pca_from_covariance([[value]]).rounded("variances", 0, digits=1) == expected


@pytest.mark.parametrize("offset", OFFSETS, ids=OFFSET_IDS)
def test_an_axis_entry_next_to_a_tie(offset):
    axis = np.array([1 + offset, 1, 1, 2, 3], dtype=object)  # its length is 4
    result = pca_from_covariance(np.outer(axis, axis), 1)
    assert result.rounded("components", 0, 0) == ("0.3" if offset > 0 else "0.2")
    assert result.rounded("components", 0, 4) == ("0.8" if offset < 0 else "0.7")


@pytest.mark.parametrize("offset", OFFSETS, ids=OFFSET_IDS)
@pytest.mark.parametrize("digits", [1, 20, 50])
def test_components_for_does_not_depend_on_digits(offset, digits):
    share = Fraction(7, 10) + offset
    result = pca_from_covariance(make_planted([share, 1 - share])[0], digits)
    assert result.components_for("0.7") == (2 if offset < 0 else 1)


@pytest.mark.parametrize("offset", OFFSETS, ids=OFFSET_IDS)
def test_irrational_variances_whose_sum_is_on_the_threshold(offset):
    matrix = scipy.linalg.block_diag([[40, 3], [3, 30]], [[20, 1], [1, 10]])
    assert pca_from_covariance(matrix, 5).components_for(Fraction(7, 10) + offset) == (3 if offset > 0 else 2)


def test_a_tie_in_an_axis_of_an_irrational_variance():
    """Entry i of axis k of this Toeplitz matrix is sin(ikπ/32) / 4, up to sign."""
    matrix = 2 * np.eye(31) + np.eye(31, k=1) + np.eye(31, k=-1)
    assert pca_from_covariance(matrix, 1).rounded("components", 0, 15) == "0.2"


def test_a_full_reconstruction_rounds_the_exact_input():
    rows = np.random.default_rng(0).integers(-400, 400, (60, 40)) / 4
    expected = [str(Decimal(entry).quantize(Decimal("0.1"), "ROUND_HALF_DOWN")) for entry in rows[0]]
    assert pca(rows, 2).reconstruct(40).rounded(0) == [text if float(text) else "0" for text in expected]


class ExpectedStrings:
    """Rounds 150-digit values. Inputs are so small that a value within 1e-100 of a tie is one."""

    def __init__(self, digits):
        self.digits = digits
        self.tie_count = 0

    def round_fixed(self, value, decade=0):
        exponent = decade - self.digits
        scaled = abs(value) / mp.mpf(10) ** exponent
        self.tie_count += abs(mp.frac(scaled) - 0.5) < 1e-100
        return int(mp.sign(value) * mp.floor(scaled + 0.5 - 1e-100)) * Fraction(10) ** exponent

    def round_significant(self, value):
        if abs(value) < 1e-100:
            return 0
        return self.round_fixed(value, int(mp.floor(mp.log10(abs(value)) + 1e-100)) + 1)

    def get_decade(self, square):
        return int(mp.floor(mp.log10(to_mpf(self.round_significant(square))) + 1e-100)) // 2


def parse_strings(strings):
    return np.frompyfunc(Fraction, 1, 1)(np.array(strings, dtype=object)).tolist()


def generate_structured_tables(count):
    random = np.random.default_rng(3)
    while count:
        block = random.integers(-2, 3, random.integers(1, 4, 2))
        mixer = [np.eye(2), scipy.linalg.hadamard(2), scipy.linalg.hadamard(4), [[3, 4], [-4, 3]], [[1]]][
            count % 5
        ]
        rows = np.kron(block, np.diag(random.integers(1, 3, len(mixer))) @ mixer)
        rows = np.vstack([rows, -rows, 0 * rows[:1]]) if count % 3 else rows
        if rows.shape[1] <= 8 and np.ptp(rows, axis=0).all():
            count -= 1
            yield rows / 4 + random.integers(0, 8, rows.shape[1]) / 8


@pytest.mark.parametrize("standardize", [False, True])
def test_every_field_of_tables_that_are_full_of_ties(standardize):
    tie_count = 0
    for index, rows in enumerate(generate_structured_tables(45)):
        expected = ExpectedStrings(digits=1 + index % 2)
        result = pca(rows, expected.digits, standardize)
        fixed, significant = (
            np.frompyfunc(expected.round_fixed, 2, 1),
            np.frompyfunc(expected.round_significant, 1, 1),
        )
        count, q = min(rows.shape), (result.rank + 1) // 2
        new_rows, new_scores = np.arange(rows.shape[1])[None] / 8, np.ones((1, q)) / 2
        with mp.workdps(150):
            oracle = Oracle(rows, standardize)
            variances, scores = np.array(oracle.variances), oracle.project(oracle.centred)
            loadings = np.array(
                [[oracle.get_loading(k, i) for i in range(rows.shape[1])] for k in range(count)]
            )
            score_decades = np.array(
                [expected.get_decade(value or variances[0]) for value in variances], object
            )
            column_decades = np.array([expected.get_decade(value**2) for value in oracle.deviations], object)
            pairs = [
                (result.rounded("variances"), significant(variances)),
                (result.rounded("ratios"), significant(variances / variances.sum())),
                (result.rounded("cumulative_ratios"), significant(variances.cumsum() / variances.sum())),
                (result.rounded("column_variances"), significant(oracle.deviations**2)),
                (result.rounded("covariance"), significant(oracle.covariance)),
                (result.rounded("mean"), fixed(oracle.mean, column_decades)),
                (result.rounded("components"), fixed(oracle.axes, 0)),
                (result.rounded("loadings"), fixed(loadings, 0)),
                (result.rounded("communalities", q), fixed((loadings[:q] ** 2).sum(axis=0), 0)),
                (result.rounded("scores"), fixed(scores, score_decades)),
                (
                    result.transform(new_rows).rounded(),
                    fixed(oracle.project(new_rows - oracle.mean), score_decades),
                ),
            ]
            for table, kept in [
                (result.reconstruct(q), scores[:, :q]),
                (result.reconstruct(q, new_scores), new_scores),
            ]:
                rebuilt = kept.dot(oracle.axes[:q]) * oracle.weights + oracle.mean
                pairs.append((table.rounded(), fixed(rebuilt, column_decades)))
        for actual, rounded in pairs:
            assert parse_strings(actual) == rounded.tolist(), rows
        tie_count += expected.tie_count
    assert tie_count > 200
