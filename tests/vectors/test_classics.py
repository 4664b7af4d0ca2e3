"""Stored digits against closed forms."""

import pytest
from mpmath import MPContext

from tests.vectors.support import VECTORS

mp = MPContext()
mp.dps = 70


def _compute_equicorrelation_spectrum(order, correlation):
    return [1 + (order - 1) * mp.mpf(correlation)] + [1 - mp.mpf(correlation)] * (order - 1)


def _compute_second_difference_spectrum(order):
    return [2 - 2 * mp.cospi(mp.mpf(k) / (order + 1)) for k in range(1, order + 1)]


def _compute_lauchli_spectrum(bits):
    small = mp.mpf(4) ** -bits
    return [2 * value / 9 for value in (4 + small, small, small, small)]


SPECTRA = {
    "equicorrelation-positive": _compute_equicorrelation_spectrum(6, 3 / 8),
    "equicorrelation-negative": _compute_equicorrelation_spectrum(5, -3 / 16),
    "equicorrelation-singular": _compute_equicorrelation_spectrum(5, -1 / 4),
    "equicorrelation-near-one": _compute_equicorrelation_spectrum(4, 1 - 2**-20),
    "tie-after-standardizing": _compute_equicorrelation_spectrum(5, "0.2"),
    "toeplitz-tridiagonal-5": _compute_second_difference_spectrum(5),
    "toeplitz-tridiagonal-12": _compute_second_difference_spectrum(12),
    "circulant-8": [3 + 2 * mp.cospi(mp.mpf(k) / 4) for k in range(8)],
    "random-walk-9": [1 / (2 * mp.sinpi(mp.mpf(2 * k - 1) / 38)) ** 2 for k in range(1, 10)],
    "lauchli-10-f64": _compute_lauchli_spectrum(10),
    "lauchli-27-f64": _compute_lauchli_spectrum(27),
    "lauchli-13-f32": _compute_lauchli_spectrum(13),
    "exercise-16.1": [1 + 17 / mp.sqrt(320), 1 - 17 / mp.sqrt(320)],
    "johnson-wichern-three-variables": [3 + mp.sqrt(8), 2, 3 - mp.sqrt(8)],
    "matrix-gap-1e-40": [1 + mp.mpf("1e-40"), 1 - mp.mpf("1e-40"), mp.mpf("0.37")],
}


def _read_variances(name):
    return [mp.mpf(text) for text in VECTORS[name].expected.variances]


@pytest.mark.parametrize("name", SPECTRA)
def test_spectrum(name):
    for stored, expected in zip(_read_variances(name), sorted(SPECTRA[name], reverse=True), strict=True):
        assert abs(stored - expected) <= expected * 1e-49


@pytest.mark.parametrize("order", [5, 12])
def test_the_second_differences_axes_are_sines(order):
    for k, axis in enumerate(VECTORS[f"toeplitz-tridiagonal-{order}"].expected.components):
        sines = [mp.sinpi(mp.mpf((order - k) * i) / (order + 1)) for i in range(1, order + 1)]
        expected = mp.matrix(sines) / mp.norm(sines)
        assert min(mp.norm(mp.matrix(axis) - sign * expected, mp.inf) for sign in (1, -1)) < 1e-50


def test_pascals_eigenvalues_are_reciprocal():
    values = _read_variances("pascal-7")
    assert max(abs(a * b - 1) for a, b in zip(values, reversed(values), strict=True)) < 1e-48


@pytest.mark.parametrize(("name", "correlation"), [("half", 1 / 2), ("strong", 63 / 64)])
def test_the_autoregressive_determinant(name, correlation):
    assert (
        abs(mp.fprod(_read_variances(f"toeplitz-ar1-{name}")) / (1 - mp.mpf(correlation) ** 2) ** 7 - 1)
        < 1e-48
    )


def test_hilberts_determinant_up_to_the_rounding_of_its_entries():
    assert abs(mp.fprod(_read_variances("hilbert-4")) * 6048000 - 1) < 1e-11


def test_wilkinsons_top_pair_is_close_and_distinct():
    first, second, *_ = _read_variances("wilkinson-21")
    assert 1e-14 < first - second < 1e-13
    assert len(VECTORS["wilkinson-21"].expected.clusters) == 21
