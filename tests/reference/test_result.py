"""The result's methods, its strings, and its side effects."""

import gc
import io
import os
import subprocess
import sys
import tracemalloc
from fractions import Fraction

import flint
import numpy as np
import pandas as pd
import pytest
from mpmath import mp

from pca_reference import pca, pca_from_covariance, progress, to_decimal
from tests.reference.planted import get_all_strings, make_planted, to_fraction

B = [[2, 1], [-2, -1], [1, 2], [-1, -2]]  # variances 6 and 2/3


def test_a_case_with_a_closed_form():
    result = pca(B, 4)
    assert result.variances[0] == 6
    assert get_all_strings(result) == {
        "variances": ["6.000", "0.6667"],
        "ratios": ["0.9000", "0.1000"],
        "cumulative_ratios": ["0.9000", "1.000"],
        "total_variance": "6.667",
        "mean": ["0", "0"],
        "column_variances": ["3.333", "3.333"],
        "components": [["0.7071", "0.7071"], ["0.7071", "-0.7071"]],
        "loadings": [["0.9487", "0.9487"], ["0.3162", "-0.3162"]],
        "scores": [
            ["2.1213", "0.70711"],
            ["-2.1213", "-0.70711"],
            ["2.1213", "-0.70711"],
            ["-2.1213", "0.70711"],
        ],
        "covariance": [["3.333", "2.667"], ["2.667", "3.333"]],
        "one": ["0.9000", "0.9000"],
    }
    assert result.leading_scores(1).rounded() == [["2.1213"], ["-2.1213"], ["2.1213"], ["-2.1213"]]
    assert result.reconstruct(1).rounded(0) == ["1.5000", "1.5000"]
    assert result.reconstruct(2)[:] == [tuple(row) for row in B]
    assert result.reconstruct(0)[0] == result.mean
    assert result.rounded("variances", 1, digits=70) == "0." + "6" * 69 + "7"
    assert "variances 6.000, 0.6667" in repr(result)


@pytest.mark.parametrize(
    ("threshold", "count"),
    [
        (0.9, 1),
        (np.float32(0.9), 1),
        ("0.9", 1),
        (Fraction(9, 10), 1),
        ("0.9" + "0" * 80 + "1", 2),
        (1, 2),
        (1e-9, 1),
    ],
)
def test_a_share_on_the_threshold_reaches_it(threshold, count):
    assert pca(B).components_for(threshold) == count


def test_thresholds_at_the_edges():
    assert pca(B, digits=1).components_for("0.901") == 2
    assert pca_from_covariance(make_planted([1, Fraction(1, 10**300), 0])[0]).components_for(1) == 2
    assert pca_from_covariance(np.eye(10)).components_for(0.3) == 3
    for threshold in (0, 85, "most", np.nan):
        with pytest.raises(ValueError, match="threshold"):
            pca(B).components_for(threshold)


def test_what_is_zero_over_zero_is_nan():
    result = pca([[1, 5], [2, 5], [4, 5]], 3)
    assert result.rounded("loadings") == [["1.000", "nan"], ["0", "nan"]]
    assert mp.isnan(result.communalities(1)[1])
    constant = pca([[1, 5], [1, 5]], 3)
    assert (constant.rank, constant.variances, constant.components[:]) == (0, (0, 0), [(1, 0), (0, 1)])
    assert constant.rounded("ratios") == ["nan", "nan"]
    assert constant.transform([[2, 7]])[0] == (1, 2)
    with pytest.raises(ValueError, match="total variance is zero"):
        constant.components_for(0.5)


@pytest.mark.parametrize("shape", [(1, 1), (1, 3), (3, 5)])
def test_data_with_no_variance(shape):
    result = pca(np.full(shape, 7), ddof=0)
    assert result.components[:] == [tuple(row) for row in np.eye(*shape)]
    assert result.reconstruct(1)[0] == (7,) * shape[1]


@pytest.mark.parametrize(
    ("value", "digits", "text"),
    [
        ("2.5", 1, "2"),
        ("3.5", 1, "3"),
        ("-3.5", 1, "-3"),
        ("2.5" + "0" * 4000 + "1", 1, "3"),
        (0.45, 1, "0.5"),
        ("0.45", 1, "0.4"),
        ("9.5", 1, "9"),
        (mp.ldexp(1, -(10**9)), 3, "2.17e-301029996"),
        ("999.96", 4, "1000"),
        ("999.94", 4, "999.9"),
        ("0.001", 3, "0.00100"),
        ("99999", 2, "1.0e+5"),
        ("1.23e-9", 4, "1.230e-9"),
        (-0.0, 5, "0"),
        (mp.nan, 5, "nan"),
        (mp.mpf("-1.5e-9000"), 3, "-1.50e-9000"),
        (Fraction(1, 3), 5000, "0." + "3" * 5000),
    ],
    ids=lambda value: str(value)[:20],
)
def test_to_decimal(value, digits, text):
    assert to_decimal(value, digits) == text


def test_scales_at_a_power_of_ten():
    result = pca([[10**12 - 10], [10**12], [10**12 + 10]], 3)  # the variance is exactly 100
    assert result.rounded("scores") == [["-10.00"], ["0"], ["10.00"]]
    assert result.rounded("mean") == ["1000000000000.00"]


def test_data_frames_are_matched_by_name():
    frame = pd.DataFrame([[1, 7], [2, 3], [6, 4]], columns=["a", "b"])
    result = pca(frame)
    assert (result.names, pca(B).names) == (("a", "b"), None)
    assert result.transform(frame[["b", "a"]]).rounded() == result.rounded("scores")
    with pytest.raises(ValueError, match="no column 'b'"):
        result.transform(frame.rename(columns={"b": "c"}))


@pytest.mark.parametrize(
    ("invalid_call", "message"),
    [
        (lambda r: r.transform([[1, 2, 3]]), "3 columns"),
        (lambda r: r.transform([[1, np.nan]]), "rows, row 0, column 1"),
        (lambda r: r.communalities(3), "q must be"),
        (lambda r: r.communalities(-1), "q must be"),
        (lambda r: r.reconstruct(2, [[1]]), "scores has 1 columns"),
        (lambda r: r.reconstruct(1), "no rows"),
        (lambda r: r.rounded("axes"), "field must be one of"),
        (lambda r: r.rounded("communalities"), "q must be"),
        (lambda r: r.rounded("variances", digits=10**6), "digits"),
    ],
)
def test_an_invalid_call_names_its_argument(invalid_call, message):
    with pytest.raises(ValueError, match=message):
        invalid_call(pca_from_covariance([[2, 1], [1, 2]]))


@pytest.mark.parametrize("method", ["refine", "jacobi", "svd"])
def test_the_callers_settings_neither_matter_nor_change(monkeypatch, method):
    monkeypatch.setattr(flint.ctx, "prec", 17)
    with mp.workprec(10), np.errstate(all="raise"):
        result = pca(B, 50, method=method)
        variance, entry = result.variances[1], result.components[0][0]
        assert (mp.prec, flint.ctx.prec, gc.isenabled()) == (10, 17, True)
    assert abs(to_fraction(variance) - Fraction(2, 3)) < 1e-52
    assert abs(to_fraction(entry) ** 2 - Fraction(1, 2)) < 1e-52


def test_tall_data_and_one_row_of_scores_take_less_memory_than_the_input():
    rows = np.random.default_rng(0).normal(size=(900_000, 10))
    tracemalloc.start()
    result = pca(rows, 20)
    scores = result.scores[7]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows.nbytes / 4
    expected = np.array(result.components[:], dtype=float) @ (rows[7] - rows.mean(axis=0))
    assert np.allclose(np.array(scores, dtype=float), expected, rtol=0, atol=1e-13)


def test_a_null_axis_of_very_wide_data():
    rows = np.random.default_rng(0).normal(size=(3, 50_000))
    axis = np.array(pca(rows, 20).components[2], dtype=float)
    assert abs(axis @ axis - 1) < 1e-14
    assert abs((rows - rows.mean(axis=0)) @ axis).max() < 1e-13


def test_a_fresh_process_without_gmpy2_gives_the_same_strings_and_imports_little():
    code = (
        "import sys, mpmath, pca_reference as p;"
        f"r = p.pca({B}, method='jacobi');"
        "print(mpmath.libmp.BACKEND, {'pandas', 'tqdm'} & set(sys.modules), r.rounded('scores', 0, 0),"
        " p.to_decimal(r.components[0][0], 50))"
    )
    environment = os.environ | {"MPMATH_NOGMPY": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    output = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert output.split() == [
        "python",
        "set()",
        pca(B).rounded("scores", 0, 0),
        pca(B).rounded("components", 0, 0),
    ]


@pytest.mark.parametrize("terminal", [False, True])
def test_long_work_shows_progress_on_a_terminal_only(monkeypatch, terminal):
    expected, stream = pca(B).rounded("scores"), io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0)
    assert pca(B).rounded("scores") == expected
    assert "rows" in stream.getvalue() if terminal else not stream.getvalue()
