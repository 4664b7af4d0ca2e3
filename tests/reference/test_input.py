"""What counts as the same input, and what is refused."""

from decimal import Decimal
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from mpmath import mp

from pca_reference import ScaledIntegers, pca, pca_from_covariance, tables
from tests.reference.planted import get_all_strings, to_fraction

EIGHTHS = np.array([[1, 20, -3], [4, -5, 6], [7, 8, 100], [0, 11, 12]])
FLOATS = EIGHTHS / 8
GOOD = [[1, 2], [3, 5], [4, 4]]


def convert_cells(convert):
    return [[convert(cell) for cell in row] for row in FLOATS.tolist()]


@pytest.mark.parametrize(
    "same",
    [
        FLOATS.tolist(),
        FLOATS.astype(np.float32),
        FLOATS.astype(np.longdouble),
        FLOATS.astype(str),
        np.asfortranarray(FLOATS),
        np.ma.array(FLOATS),
        list(FLOATS),
        tuple(map(tuple, FLOATS)),
        convert_cells(str),
        convert_cells(Decimal),
        convert_cells(Fraction),
        convert_cells(mp.mpf),
        convert_cells(lambda cell: f" {int(8 * cell)}/8"),
        mp.matrix(FLOATS.tolist()),
        pd.DataFrame(FLOATS),
        pd.DataFrame(FLOATS).astype({0: "float32", 1: "Float64", 2: str}),
        ScaledIntegers(EIGHTHS * 125, [-3, -3, -3]),
        ScaledIntegers(EIGHTHS.astype(object) * [125, 1250, 125 * 10**30], [-3, -4, -33]),
        ScaledIntegers(EIGHTHS * 125 * 10 ** np.arange(12).reshape(4, 3), -3 - np.arange(12).reshape(4, 3)),
    ],
)
def test_equal_values_give_equal_results_in_any_container(same):
    assert get_all_strings(pca(same, 20)) == get_all_strings(pca(FLOATS, 20))


def test_a_float_is_its_binary_value_and_text_its_decimal_value():
    assert pca([["0.1"], ["0.1"]], 20).rounded("mean") == ["0.100000000000000000000"]
    assert pca([[0.1], [0.1]], 20).rounded("mean") == ["0.100000000000000005551"]


@pytest.mark.parametrize("wrap", [list, lambda rows: pd.DataFrame(rows, columns=["time", "x"])])
def test_long_integers_beside_floats_are_not_rounded(wrap):
    assert pca(wrap([[2**60 + 1, 0.5], [2**60 + 3, 0.5]])).variances == (2, 0)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([[1.0, 2.0], [3.0, np.nan]], {}, "X, row 1, column 1 is nan"),
        (np.array([[1, 2], [-np.inf, 3]], dtype=np.float32), {}, "row 1, column 0 is -inf"),
        ([[1, 2], [np.inf, 3]], {}, "row 1, column 0 is inf"),
        ([[1, "NaN"], [2, 3]], {}, "row 0, column 1 is 'NaN'"),
        ([[1, mp.nan], [2, 3]], {}, "row 0, column 1"),
        ([[1, mp.inf], [2, 3]], {}, "row 0, column 1"),
        ([[1, 2], [None, 3]], {}, "row 1, column 0 is None"),
        ([[1, 2], [3, "1,5"]], {}, "row 1, column 1 is '1,5'"),
        ([[1, 2], [3, "1/0"]], {}, "row 1, column 1"),
        ([[1, 2], [3, "1/2/3"]], {}, "row 1, column 1"),
        ([[1, 2], [3, "1/1e999999999"]], {}, "row 1, column 1 is over the limit"),
        ([[1, 2], [3, [4]]], {}, "row 1, column 1"),
        (np.array(GOOD) * 1j, {}, "row 0, column 0 is 1j"),
        (np.array([[1, 2], [3, 4 + 1j]]), {}, "row 1, column 1"),
        ([[mp.pi], [0]], {}, "row 0, column 0"),
        (SimpleNamespace(columns=["a"]), {}, "pandas or Polars"),
        (np.ma.masked_equal(GOOD, 5), {}, "row 1, column 1 is masked"),
        (np.array(GOOD, dtype="datetime64[s]"), {}, "datetime64"),
        (scipy.sparse.eye(3), {}, "toarray"),
        (pd.DataFrame({"a": [1, 2], "b": ["x", "y"]}), {}, r"row 0, column 1 \('b'\) is 'x'"),
        (pd.DataFrame({"a": [1.0, 2.0], "b": pd.array([1, None])}), {}, r"row 1, column 1 \('b'\)"),
        ([[1, 2], [3]], {}, "row 1 has 1 entries; row 0 has 2"),
        ([], {}, "empty"),
        ([[], []], {}, "empty"),
        (np.zeros((0, 3)), {}, "empty"),
        (pd.DataFrame(), {}, "empty"),
        ([1, 2, 3], {}, "row 0 must be a list"),
        (["12", "34"], {}, "row 0 must be a list"),
        (np.zeros(3), {}, "rows and columns"),
        (np.zeros((2, 2, 2)), {}, "rows and columns"),
        ("data.csv", {}, "table of rows"),
        ({"a": [1, 2]}, {}, "table of rows"),
        (None, {}, "table of rows"),
        ([[1, 2]], {}, "too few rows"),
        (GOOD, {"ddof": 3}, "too few rows"),
        (GOOD, {"ddof": -1}, "ddof must not be negative"),
        (GOOD, {"ddof": None}, "ddof is None"),
        (GOOD, {"divisor": 0}, "divisor"),
        ([[1, 0.1], [2, 0.1], [3, 0.1]], {"standardize": True}, "column 1 is constant"),
        ([[1, 2, 7], [2, 1, 7]], {"standardize": True}, "column 2 is constant"),
        (GOOD, {"digits": 0}, "digits"),
        (GOOD, {"digits": 2.5}, "digits"),
        (GOOD, {"method": "qr"}, "method must be one of"),
        (GOOD, {"standardize": "no"}, "standardize must be True or False"),
        (ScaledIntegers(FLOATS, [0, 0, 0]), {}, "mantissas"),
        (ScaledIntegers(EIGHTHS, [0, 0]), {}, "exponents"),
    ],
)
def test_bad_data_are_refused_with_their_location(rows, options, message):
    with pytest.raises(ValueError, match=message):
        pca(rows, **options)


def make_nans(rows, columns):
    """Any attempt to read these cells would end in another message."""
    return np.broadcast_to(np.nan, (rows, columns))


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (make_nans(10**8, 100), {}),
        (make_nans(2, 10**7), {}),
        (make_nans(2001, 2001), {}),
        (make_nans(1000, 1000), {"digits": 1000}),
        (make_nans(500, 500), {"method": "jacobi"}),
        (make_nans(10**6, 50), {"method": "svd"}),
        ([["1e999999999"], [1]], {}),
        ([[mp.mpf("1e-999999999")], [1]], {}),
        ([[10**6000], [1]], {}),
        ([[Fraction(1, 10**1000 + k)] for k in range(100)], {}),
        (ScaledIntegers(EIGHTHS, [0, 0, 10**9]), {}),
    ],
)
def test_input_past_a_limit_is_refused(rows, options):
    with pytest.raises(ValueError, match="limit"):
        pca(rows, **options)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (GOOD, "must be square"),
        ([[1, 0.5], [0.4, 1]], "row 0, column 1 differs from row 1, column 0"),
        ([[1, 0.3], [0.3 + 1e-9, 1]], "not symmetric"),
        ([[1e30, 0, 0], [0, 1, 0.5], [0, 0.4, 1]], "row 1, column 2 differs"),
        ([[1, 0], [0, -1e-30]], "row 1, column 1 is negative"),
        ([[1, 2], [2, 1]], "row 0, column 1 is larger than its two variances allow"),
        ([[0, 1e-30], [1e-30, 1]], "row 0, column 1 is larger"),
        ([["1e-400", "1e400"], ["1e400", 1]], "row 0, column 1 is larger"),
        ([[1, 1 + 1e-9], [1 + 1e-9, 1]], "column 1 contradicts"),
        (np.float32([[1, 1.001], [1.001, 1]]), "not positive semidefinite"),
        ([[1e30, 0, 0], [0, 1, 1.1], [0, 1.1, 1]], "column 2 contradicts"),
        ([[1, 0.9, 0.9, 0], [0.9, 1, -0.9, 0], [0.9, -0.9, 1, 0], [0, 0, 0, 1]], "column 2 contradicts"),
        ([[300000, 300001], [300001, 300000]], "column 1 contradicts"),
        ([["1", "1.000001"], ["1.000001", "1"]], "column 1 contradicts"),
        ([[1000000, 1], [4, 1000000]], "not symmetric"),
        ([[1, np.nan], [np.nan, 1]], "S, row 0, column 1 is nan"),
    ],
)
def test_bad_matrices_are_refused_with_their_location(matrix, message):
    with pytest.raises(ValueError, match=message):
        pca_from_covariance(matrix)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("standardize", [False, True])
def test_a_singular_matrix_from_corrcoef_is_ordinary_input(dtype, standardize):
    matrix = np.corrcoef(np.random.default_rng(0).normal(size=(9, 4)), dtype=dtype)
    assert (matrix != matrix.T).any()
    result = pca_from_covariance(matrix.tolist(), 30, standardize)
    assert [note.split(":")[0] for note in result.adjustments] == ["symmetrised", "taken as zero"]
    assert result.clusters[-1] == range(result.rank, 9)
    assert result.cumulative_ratios[-1] == 1
    with mp.workdps(80):
        symmetric = (mp.matrix(matrix.tolist()) + mp.matrix(matrix.T.tolist())) / 2
        if standardize:
            weights = mp.diag([1 / mp.sqrt(symmetric[i, i]) for i in range(9)])
            symmetric = weights * symmetric * weights
        expected = [max(value, 0) for value in mp.eigsy(symmetric, eigvals_only=True)][::-1]
        assert all(
            abs(actual - value) <= value * 1e-32
            for actual, value in zip(result.variances, expected, strict=True)
        )
        axes = mp.matrix(result.components[:])
        assert mp.mnorm(axes * axes.T - mp.eye(9), 1) < 1e-30


def test_a_float32_matrix_is_still_ordinary_input_as_text():
    matrix = np.corrcoef(np.random.default_rng(0).normal(size=(9, 4)), dtype=np.float32)
    assert len(pca_from_covariance(matrix.astype(str)).adjustments) == 2


@pytest.mark.parametrize("dtype", ["<u8", ">u8"])
def test_unsigned_integers_do_not_wrap_in_either_byte_order(dtype):
    rows = np.array([[2**63 - 5], [2**63 + 5]] * 300, dtype=dtype)
    assert pca(rows, ddof=0).variances == (25,)


def test_categories_of_different_types_are_not_rounded():
    frame = pd.DataFrame({"a": [2**60, 2**60 + 1, 2**60 + 2], "b": [1.5, 2, 4]}).astype("category")
    assert pca(frame).column_variances[0] == 1


def test_the_callers_numpy_error_settings_do_not_matter():
    with np.errstate(all="raise"):
        assert pca(np.array([[1e-200, 1], [1e100, 2], [3, 5]])).rank == 2
        assert pca_from_covariance([[1e-300, 0], [0, 1e300]]).rank == 2
        assert pca_from_covariance([[1, 1e-310], [1e-310, 1]]).rank == 2


def test_a_returned_variance_lies_within_its_bounds():
    result = pca([[1, 2], [2, 7], [4, 4]])
    for variance, (low, high) in zip(result.variances, result.certificate.variance_bounds, strict=True):
        assert low <= variance <= high


def test_variances_further_apart_than_floats_reach():
    result = pca_from_covariance([["1e4000", "0.5"], ["0.5", "1e-4000"]], 5)
    assert result.rounded("variances") == ["1.0000e+4000", "7.5000e-4001"]


def test_changing_the_input_afterwards_changes_no_score():
    rows = FLOATS.copy()
    result = pca(rows)
    rows[:] = 0
    assert result.scores[:] == pca(FLOATS).scores[:]


def test_a_large_array_is_shared_and_a_change_is_detected(monkeypatch):
    monkeypatch.setattr(tables, "MAX_COPY_BYTES", 0)
    rows = np.arange(2000.0).reshape(-1, 1)
    result = pca(rows)
    rows[1500] += 1
    assert to_fraction(result.scores[7][0]) == Fraction("-992.5")
    with pytest.raises(ValueError, match="was changed"):
        result.scores[1500]


def test_a_fraction_may_be_longer_than_pythons_limit_on_integer_text():
    assert pca([[f"{'6' * 4400}/{'3' * 4400}"], [0]]).variances == (2,)


def test_the_bounds_contain_a_negative_eigenvalue_that_was_taken_as_zero():
    result = pca_from_covariance([[1, 1 + 2**-52, 0], [1 + 2**-52, 1, 0], [0, 0, 0]])
    assert result.variances[1:] == (0, 0)
    assert result.certificate.variance_bounds[1] == (0, 0)
    low, high = map(to_fraction, result.certificate.variance_bounds[2])
    assert (high, low <= -(2**-52) < low + Fraction(1, 10**50)) == (0, True)


def test_the_certificate_says_that_the_matrix_was_symmetrised():
    assert pca_from_covariance([[2, 1], [1, 2]]).certificate.adjustments == ()
    (note,) = pca_from_covariance([[2, 1], [1 + 2**-52, 2]]).certificate.adjustments
    assert note.startswith("symmetrised")
