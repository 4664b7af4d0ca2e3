"""Vectors of users' own numbers."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from pca_reference import ScaledIntegers
from pca_vectors import load_vector, make_vector, save_vectors
from pca_vectors.verify import verify_file

ROWS = [[1, 2], [3, 5], [4, 4]]
NORMAL = np.random.default_rng(0).normal(size=(30, 40))


class RoundingFrame:
    """A frame like Polars': its columns are exact, but it reaches numpy through one float type."""

    columns, dtypes, shape = ("a", "b"), ("Int64", "Float64"), (3, 2)

    def __getitem__(self, name):
        return {"a": [2**60 + 1, 2**60, 2**60 + 5], "b": [0.1, 0.5, 0.7]}[name]

    def to_numpy(self):
        return np.column_stack([self["a"], self["b"]])

    def __array__(self, dtype=None, copy=None):
        return self.to_numpy().astype(dtype)


def _save_and_reload(vector, directory):
    [path] = save_vectors([vector], directory)
    assert verify_file(path) == []
    return load_vector(path)


@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        (ROWS, "int64"),
        (np.array(ROWS, np.uint8), "int64"),
        (np.array(ROWS) > 2, "int64"),
        (np.array(ROWS, np.uint64) + np.uint64(2**63), "decimal"),
        (np.array(ROWS, np.float32) / 3, "float32"),
        (np.array(ROWS, np.float16) / 3, "float64"),
        (np.asfortranarray(ROWS).astype(">f8") / 3, "float64"),
        ([[1, 0.1], [2, -0.0], [4, 1e-300]], "float64"),
        ([[2**53 + 1, 0.1], [2**53, 0.5], [2**53 + 5, 1.0]], "decimal"),
        ([[".5", "1E3"], ["+2.", "1/8"], [Decimal("-0.10"), Fraction(3, 5)]], "decimal"),
        (pd.DataFrame(np.float32(ROWS) / 3), "float32"),
        (pd.DataFrame({"a": [2**60 + 1, 2**60, 2**60 + 5], "b": [0.1, 0.5, 0.7]}), "decimal"),
        (RoundingFrame(), "decimal"),
        (ScaledIntegers(ROWS, [0, -1]), "decimal"),
        (ScaledIntegers(np.array(ROWS) * 5, [0, -1]), "float64"),
        ([["1e2600", 1], [1, 0], [2, 3]], "decimal"),
    ],
)
def test_each_kind_of_number_is_stored_exactly(values, dtype, tmp_path):
    assert _save_and_reload(make_vector(values), tmp_path).dtype == dtype


def test_iterators_and_numpy_integers_are_accepted():
    rows = (iter(row) for row in ROWS)
    assert make_vector(rows, ddof=np.int64(1), digits=np.int64(50)).document == make_vector(ROWS).document


@pytest.mark.parametrize("digits", [1, 17, 5000])
def test_any_digits(digits, tmp_path):
    vector = _save_and_reload(make_vector(ROWS, digits=digits), tmp_path)
    assert len(Decimal(vector.expected.variances[0]).as_tuple().digits) == digits


def test_a_correlation_matrix_that_rounding_left_asymmetric_and_indefinite(tmp_path):
    matrix = np.corrcoef(NORMAL[:6, :3])
    matrix[0, 1] = np.nextafter(matrix[1, 0], 0)
    assert _save_and_reload(make_vector(matrix, kind="matrix"), tmp_path).expected.rank < 6


@pytest.mark.parametrize("values", [NORMAL, NORMAL.T])
def test_larger_standardised_data_with_every_axis(values, tmp_path):
    assert len(make_vector(values).expected.components) < 30
    assert (
        len(_save_and_reload(make_vector(values, standardize=True, axes=99), tmp_path).expected.components)
        == 30
    )


def test_the_stored_axes_never_split_a_cluster():
    assert len(make_vector(np.diag([5, 3, 3, 3, 1]), kind="matrix", axes=2).expected.components) == 4


def test_derived_tags_are_added():
    assert "degenerate" in make_vector([[1, 2], [1, 2]]).tags
    assert "extreme" in make_vector(np.float32(ROWS) * np.float32(1e-20)).tags
    assert make_vector(np.float64(ROWS) * 1e-20, tags=["mine"]).tags == ("mine",)


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([[1, 2], [3, float("nan")]], {}, "not a finite"),
        ([[1, 2], [3]], {}, "row 1|\\[1\\]"),
        ([["1/3", 2], [3, 4]], {}, "1/3.*exact decimal"),
        ([[1, 2], [1, 3]], {"standardize": True}, "constant"),
        (ROWS, {"id": "My Data"}, "id: must be lower-case"),
        (ROWS, {"id": "mine\n"}, "id: must be lower-case"),
        (ROWS, {"kind": "covariance"}, "kind must be"),
        (ROWS, {"tags": ["extreme"]}, "'extreme' is not true"),
        (ROWS, {"ddof": 0.5}, "ddof must be"),
        (ROWS, {"axes": 0}, "axes must be"),
        (ROWS, {"digits": 0}, "digits must be"),
        (np.broadcast_to(1.0, (10**7, 3)), {}, "limit of 20,000,000 cells"),
    ],
)
def test_bad_input(values, options, message):
    with pytest.raises(ValueError, match=message):
        make_vector(values, **options)
