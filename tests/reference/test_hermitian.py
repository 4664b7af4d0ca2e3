"""Complex PCA, against mpmath's Hermitian eigensolver, numpy and closed forms."""

import pickle

import numpy as np
import pandas as pd
import pytest
from mpmath import MPContext

from pca_reference import complex_pca, complex_pca_from_covariance, pca

mp = MPContext()
mp.dps = 70


def draw_complex(row_count, column_count, seed=0):
    return np.random.default_rng(seed).normal(size=(row_count, column_count, 2)) @ [1, 1j] + (3 - 2j)


def to_matrix(rows):
    return mp.matrix([[mp.make_mpc(entry._mpc_) for entry in row] for row in rows])


def assert_close(actual, expected):
    assert max(abs(entry) for entry in actual - expected) < 1e-48


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("shape", [(7, 3), (3, 5), (4, 1)])
def test_every_field_agrees_with_a_hermitian_eigensolver(shape, standardize):
    (n, m), X = shape, draw_complex(*shape)
    result = complex_pca(X, standardize=standardize)
    rows, ones = mp.matrix(X.tolist()), mp.ones(n, 1)
    mean = ones.T * rows / n
    Z = rows - ones * mean
    deviations = [mp.norm(Z[:, i]) / mp.sqrt(n - 1) for i in range(m)]
    inverse_scale = mp.diag([1 / deviation for deviation in deviations])
    Z = Z * inverse_scale if standardize else Z
    covariance = Z.T * Z.conjugate() / (n - 1)
    variances = mp.matrix(sorted(mp.eighe(covariance, eigvals_only=True), reverse=True)[: min(shape)])
    total, axes, count = sum(variances), to_matrix(result.components), min(shape)

    assert result.rank == min(n - 1, m)
    assert_close(mp.matrix(result.rounded("variances")), variances)
    assert_close(mp.matrix(result.rounded("ratios")), variances / total)
    assert abs(mp.mpf(result.rounded("total_variance")) / total - 1) < 1e-49
    assert abs(mp.mpf(result.rounded("cumulative_ratios", 0)) - variances[0] / total) < 1e-49
    assert_close(to_matrix([result.mean]), mean)
    assert_close(to_matrix(result.covariance), covariance)
    assert_close(covariance * axes.T, axes.T * mp.diag(variances))
    assert_close(axes * axes.H, mp.eye(count))
    assert_close(to_matrix(result.scores), Z * axes.H)
    assert_close(to_matrix(result.transform(X)), Z * axes.H)
    assert_close(to_matrix(result.leading_scores(1)), Z * axes.H[:, 0])
    assert_close(to_matrix(result.reconstruct(count)), rows)
    assert_close(to_matrix(result.reconstruct(count, result.scores)), rows)
    loadings = mp.sqrt(variances[0]) * axes[0, :] * (1 if standardize else inverse_scale)
    assert_close(to_matrix(result.loadings[:1]), loadings)
    assert_close(mp.matrix(result.rounded("communalities", 1)), mp.matrix([abs(x) ** 2 for x in loadings]))
    for axis in result.components:
        pivot = next(entry for entry in axis if abs(entry) > 1 / (np.pi * np.sqrt(2 * m)))
        assert pivot.real > 0
        assert pivot.imag == 0


@pytest.mark.parametrize("shape", [(300, 20), (20, 30)])
def test_standardised_axes_are_proved_at_a_moderate_precision(shape, monkeypatch):
    """Rounding the correlations splits each double eigenvalue by noise, which must not be resolved."""
    monkeypatch.setattr("pca_reference.limits.MAX_BITS", 2000)
    X = np.random.default_rng(0).normal(size=(*shape, 2)) @ [1, 1j]
    axes = np.array(complex_pca(X, standardize=True).rounded("components"), float) @ [1, 1j]
    Vh = np.linalg.svd((X - X.mean(axis=0)) / X.std(axis=0))[2]
    assert np.allclose(abs(axes[:10] @ Vh[:10].conj().T), np.identity(10))


def test_the_conventions_are_numpys():
    X = draw_complex(60, 20)
    result = complex_pca(X, digits=20)
    Vh = np.linalg.svd(X - X.mean(axis=0))[2]
    assert np.allclose(np.array(result.covariance[:], complex), np.cov(X, rowvar=False))
    assert np.allclose(abs(np.array(result.components[:], complex) @ Vh.conj().T), np.identity(20))


@pytest.mark.parametrize("options", [{}, {"center": False}, {"ddof": 0}, {"divisor": "1/3"}])
def test_real_input_gives_the_real_result(options):
    X = [["1.5", 2, 7], [3, 4, 1], [3, 5, 2], [9, 0, 0]]
    actual, expected = complex_pca(X, **options), pca(X, **options)
    for field in ("variances", "ratios", "cumulative_ratios", "total_variance", "column_variances"):
        assert actual.rounded(field) == expected.rounded(field)
        assert getattr(actual, field) == getattr(expected, field)
    assert actual.rounded("mean") == [[text, "0"] for text in expected.rounded("mean")]


def test_ties_gaps_and_thresholds_are_exact():
    tied = complex_pca_from_covariance([[2, 1j, 0], [-1j, 2, 0], [0, 0, 3]], digits=3)
    assert tied.clusters == (range(2), range(2, 3))
    assert tied.rounded("components", 0) == [["0.707", "0"], ["0", "-0.707"], ["0", "0"]]
    assert tied.rounded("components", 1, 2) == ["1.000", "0"]
    assert [tied.components_for(share) for share in ("3/7", "0.43", "6/7", "0.86", 1)] == [1, 2, 2, 3, 3]
    close = complex_pca_from_covariance([[1, (0, "1e-200")], [(0, "-1e-200"), 1]], digits=3)
    assert close.clusters == (range(1), range(1, 2))


def test_every_method_container_and_copy_gives_the_same_strings():
    X = draw_complex(4, 2)
    result = complex_pca(X)
    pairs = np.stack([X.real, X.imag], axis=-1)
    others = [complex_pca(X, method=method) for method in ("jacobi", "svd")]
    others += [complex_pca(given) for given in (X.tolist(), pairs, pairs.tolist(), pd.DataFrame(X))]
    for other in [*others, pickle.loads(pickle.dumps(result))]:
        assert [other.rounded(field) for field in ("ratios", "scores")] == [
            result.rounded(field) for field in ("ratios", "scores")
        ]


def test_a_frame_keeps_long_integers_beside_complex_columns():
    frame = pd.DataFrame({"time": [2**60, 2**60 + 1, 2**60 + 2], "signal": [1j, 0, -1j]})
    assert complex_pca(frame, digits=2).rounded("column_variances") == ["1.0", "1.0"]


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_a_matrix_is_repaired_within_its_own_rounding(dtype):
    S = np.array([[1, 1j], [-1j, 1]], dtype)
    S[0, 1] *= 1 + np.finfo(dtype).eps
    result = complex_pca_from_covariance(S)
    assert result.rank == 1
    assert [note.split(":")[0] for note in result.adjustments] == ["symmetrised", "taken as zero"]


@pytest.mark.parametrize(
    ("function", "values", "options", "message"),
    [
        (complex_pca, [[1, 2], [3, complex(1, np.nan)]], {}, "imaginary part of X, row 1, column 1"),
        (complex_pca, [[1, 2], ["1+2j", 3]], {}, "real part of X, row 1, column 0"),
        (complex_pca, np.ma.masked_equal([[1j, 2], [3, 4]], 3), {}, "row 1, column 0 is masked"),
        (complex_pca, [[1j, 2], [3]], {}, "rows of equal length"),
        (complex_pca, np.zeros((3, 2), "datetime64[ns]"), {}, "not numbers"),
        (complex_pca, [[]], {}, "empty"),
        (complex_pca, [[1j, 2]], {}, "too few rows"),
        (complex_pca, [[1, 2j], [1j, 2j]], {"standardize": True}, "column 1 is constant"),
        (complex_pca, np.broadcast_to(1j, (1001, 1001)), {}, "real embedding of X is 2,002"),
        (complex_pca_from_covariance, [[2, 1j], [1j, 2]], {}, "not Hermitian"),
        (complex_pca_from_covariance, [[2 + 1j]], {}, "not Hermitian"),
        (complex_pca_from_covariance, [[1, 1.2j], [-1.2j, 1]], {}, "positive semidefinite"),
        (complex_pca_from_covariance, [[1, 1j]], {}, "square"),
    ],
)
def test_invalid_input_is_refused(function, values, options, message):
    with pytest.raises(ValueError, match=message):
        function(values, **options)
