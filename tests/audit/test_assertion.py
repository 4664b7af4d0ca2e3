"""`pca_conformance.testing.assert_pca_correct`."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA, IncrementalPCA, TruncatedSVD
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from pca_conformance.testing import assert_pca_correct

RANDOM = np.random.RandomState(0)
DATA = RANDOM.randn(40, 5) @ RANDOM.randn(5, 5) + [1, -2, 3, 0, 5]
FRAME = pd.DataFrame(DATA, columns=list("ebadc"))


def fit_svd(X, k=None, ddof=1):
    centred = X - X.mean(axis=0)
    _, singular_values, axes = np.linalg.svd(centred, full_matrices=False)
    variances = singular_values**2 / (len(X) - ddof)
    return {
        "components": axes[:k],
        "variances": variances[:k],
        "ratios": variances[:k] / variances.sum(),
        "singular_values": singular_values[:k],
        "scores": centred @ axes[:k].T,
        "mean": X.mean(axis=0),
    }


def get_failure(X, *arguments, **keywords):
    with pytest.raises(AssertionError) as raised:
        assert_pca_correct(X, *arguments, **keywords)
    return str(raised.value)


MODELS = {
    "default": PCA,
    "truncated": lambda: PCA(2),
    "share": lambda: PCA(0.9),
    "whitened": lambda: PCA(3, whiten=True),
    "overwriting": lambda: PCA(3, copy=False),
    "incremental": lambda: IncrementalPCA(5, batch_size=10),
    "scaled": lambda: make_pipeline(StandardScaler(), PCA(3)),
    "scaled-whitened": lambda: make_pipeline(StandardScaler(), PCA(3, whiten=True)),
    "scaled-only": lambda: make_pipeline(StandardScaler(with_mean=False), PCA(3)),
    "centred-only": lambda: make_pipeline(StandardScaler(with_std=False), PCA(3)),
    "other-scaler": lambda: make_pipeline(MinMaxScaler(), PCA(3)),
    "long": lambda: make_pipeline(SimpleImputer(), StandardScaler(), PCA(2), LinearRegression()),
    "frames": lambda: make_pipeline(StandardScaler(), PCA(2)).set_output(transform="pandas"),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("X", [DATA.astype("float32"), FRAME], ids=["float32", "frame"])
@pytest.mark.parametrize("name", MODELS)
def test_a_fitted_model_passes_only_for_its_own_data(name, X):
    model = MODELS[name]().fit(X.copy(), DATA[:, 0])
    assert_pca_correct(X, model)
    assert "correct digits" in get_failure(X[1:], model)


@pytest.mark.parametrize(
    ("X", "ddof"),
    [(DATA, 0), (DATA[:3], 1), ((10 * DATA).astype(int), 1), (np.tile(DATA, 2), 0), (DATA * 1e-100, 1)],
)
def test_each_output_passes_alone_and_fails_when_perturbed(X, ddof):
    outputs = fit_svd(X, ddof=ddof)
    assert_pca_correct(X.tolist(), outputs)
    for name in outputs.keys() - {"mean"}:
        assert_pca_correct(X, **{name: outputs[name]})
        perturbed = outputs[name].copy()
        perturbed.flat[0] *= 1 + 1e-8
        assert re.search(rf"  .*{name}.*: [5-9]\.\d correct digits", get_failure(X, **{name: perturbed}))


def test_signs_and_repeated_eigenvalues_are_free():
    X = np.vstack([np.diag([3.0, 1, 1]), -np.diag([3.0, 1, 1])])
    axes = np.array([[-1, 0, 0], [0, 0.6, 0.8], [0, 0.8, -0.6]])
    assert_pca_correct(X, components=axes, variances=[3.6, 0.4, 0.4], scores=X @ axes.T)
    assert_pca_correct(X, components=axes[:2])
    assert "score-signs" in get_failure(X, components=axes, scores=X @ axes.T * [1, -1, 1])


@pytest.mark.parametrize("scaler_ddof", [0, 1])
def test_standardized_outputs_and_loadings(scaler_ddof):
    outputs = fit_svd(DATA / DATA.std(axis=0, ddof=scaler_ddof), 3)
    del outputs["mean"]
    for loadings in (outputs["components"], outputs["components"] * np.sqrt(outputs["variances"])[:, None]):
        assert_pca_correct(DATA, standardize=True, loadings=loadings, **outputs)
    assert "standardize=True" in get_failure(DATA, **outputs)


def test_labelled_outputs_are_matched_by_name():
    axes = pd.DataFrame(fit_svd(DATA, 2)["components"], columns=FRAME.columns).sort_index(axis=1)
    assert_pca_correct(FRAME, components=axes, mean=FRAME.mean().sort_index())
    assert_pca_correct(FRAME, components=axes.T)
    get_failure(FRAME, components=axes.to_numpy())


OUTPUTS = fit_svd(DATA)
AXES, VARIANCES = OUTPUTS["components"], OUTPUTS["variances"]


@pytest.mark.parametrize(
    ("cause", "outputs"),
    [
        ("transposed-axes", {"components": AXES.T, "variances": VARIANCES}),
        ("wrong-order", {"components": AXES[::-1], "variances": VARIANCES[::-1]}),
        ("mispaired", {"components": AXES[[1, 0, 2, 3, 4]], "variances": VARIANCES}),
        ("not-variances", {"variances": OUTPUTS["singular_values"]}),
        ("wrong-factor", {"variances": 2 * VARIANCES}),
        ("axes-not-unit", {"components": 2 * AXES, "variances": VARIANCES}),
        ("shares-of-kept", {"components": AXES[:2], "ratios": VARIANCES[:2] / VARIANCES[:2].sum()}),
        ("uncentred-scores", {"components": AXES, "scores": DATA @ AXES.T}),
        ("rounded-outputs", {"variances": VARIANCES.round(4)}),
        ("single-precision", {"variances": VARIANCES.astype("float32")}),
        ("wrong-shape", {"components": AXES[:2].T}),
        ("not-centred", {"components": np.linalg.svd(DATA)[2][:2]}),
    ],
)
def test_the_message_names_the_cause(cause, outputs):
    assert f"cause {cause}:" in get_failure(DATA, **outputs)


def test_no_cause_that_needs_another_fit_is_named():
    axes = np.linalg.qr(AXES.T + 1e-5 * np.random.RandomState(1).randn(5, 5))[0].T
    shifted = DATA + 1e7
    cancelled = np.linalg.eigvalsh(shifted.T @ shifted / 40 - np.outer(*[shifted.mean(axis=0)] * 2))[::-1]
    for X, outputs in [
        (DATA, {"components": axes, "variances": VARIANCES}),
        (shifted, {"variances": cancelled}),
        (DATA * 1e-9, {"variances": VARIANCES * [1, 1, 1.1, 1, 1] * 1e-18}),
    ]:
        assert re.findall(r"cause ([\w-]+):", get_failure(X, **outputs)) == ["unknown"]


def test_a_wrong_or_raising_transform_fails():
    class OwnMean(PCA):
        def transform(self, X):
            return (X - X.mean(axis=0)) @ self.components_.T

    class Raising(PCA):
        def transform(self, X):
            raise RuntimeError("no backend")

    assert "own-mean" in get_failure(DATA, OwnMean(2).fit(DATA))
    assert "RuntimeError: no backend" in get_failure(DATA, Raising(2).fit(DATA))
    get_failure(DATA, TruncatedSVD(2, random_state=0).fit(DATA))


@pytest.mark.parametrize(
    ("error", "message", "keywords"),
    [
        (TypeError, "nothing to judge", {}),
        (TypeError, "did you mean 'components'", {"component": AXES}),
        (TypeError, "not None", {"components": None}),
        (TypeError, "not understood", {"components": "abc"}),
        (ValueError, "nothing to judge", {"model": PCA()}),
        (ValueError, "nothing to judge", {"model": object()}),
        (ValueError, "is it fitted", {"model": make_pipeline(StandardScaler(), PCA())}),
        (ValueError, "nothing to judge", {"mean": OUTPUTS["mean"]}),
        (AssertionError, "number of components", {"variances": []}),
        (AssertionError, "0.0 correct digits", {"variances": [np.nan]}),
        (AssertionError, "covariance: not judged", {"variances": VARIANCES, "covariance": np.eye(5)}),
        (AssertionError, "variance 5", {"components": AXES[:2], "variances": VARIANCES * [1, 1, 1, 1, 2]}),
    ],
)
def test_nothing_passes_unjudged(error, message, keywords):
    with pytest.raises(error, match=message):
        assert_pca_correct(DATA, **keywords)


def test_a_component_with_no_correct_digit_fails_within_its_budget():
    X = (np.random.RandomState(2).randn(200, 4) * [1e4, 10, 0.1, 0.05] + [5e4, 40, 1.7, 0.3]).astype(
        "float32"
    )
    variances = fit_svd(X)["variances"]
    assert_pca_correct(X, variances=variances)
    assert "no correct digits in y2, y3, y4" in get_failure(X, variances=variances * [1, 0, 0, 0])
