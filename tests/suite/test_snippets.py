"""A snippet prints the output that fails, beside its expected value."""

import re

import numpy as np
import pytest

from pca_conformance.cases.ordinary import make_ordinary_sample
from pca_conformance.engine.evaluator import open_candidate

DATA = make_ordinary_sample(12, 4).data
LIBRARY = """
import numpy as np

class Model:
    def __init__(self, n_components):
        self.n_components = n_components
    def fit(self, X):
        self.mean_ = X.mean(axis=0)
        _, s, axes = np.linalg.svd(X - self.mean_, full_matrices=False)
        self.components_ = axes[: self.n_components]
        self.explained_variance_ = s[: self.n_components] ** 2 / (len(X) - 1)
        self.singular_values_ = s[: self.n_components]
        rest = s[self.n_components :]
        self.noise_variance_ = np.square(rest).sum() / max(len(rest), 1) / (len(X) - 1)
        return self
    def transform(self, X):
        return (X - self.mean_) @ self.components_.T
    def inverse_transform(self, Y):
        return Y @ self.components_ + self.mean_
    def get_covariance(self):
        signal = self.components_.T * (self.explained_variance_ - self.noise_variance_) @ self.components_
        return signal + self.noise_variance_ * np.eye(len(signal))

def compute_mapping(X, n_components):
    model = Model(n_components).fit(X)
    return {"evals": model.explained_variance_, "components": model.components_, "scores": model.transform(X)}

def compute_tuple(X, n_components):
    model = Model(n_components).fit(X.T)
    return model.components_.T, model.transform(X.T).T

def compute_undeclared(X, k):
    model = Model(k).fit(X)
    return model.explained_variance_, model.components_.T

class Undeclared:
    def fit(self, X):
        self.model = Model(min(X.shape)).fit(X)
        self.eigenvectors = self.model.components_.T
    def get_eigenvalues(self):
        return self.model.explained_variance_
    def project(self, X, k):
        return self.model.transform(X)[:, :k]

compute_tuple.pca_conformance = dict(returns=["components", "scores"], axes="columns", observations="columns")
"""
AXES = "axes[: self.n_components]"
SCORES = "(X - self.mean_) @ self.components_.T"


@pytest.fixture
def load_library(tmp_path, monkeypatch, request):
    """Return a function that imports `LIBRARY`, with one replacement, under a module name of its own."""
    monkeypatch.syspath_prepend(tmp_path)

    def load_candidate(old="", new=""):
        assert old in LIBRARY
        name = re.sub(r"\W", "_", request.node.name)
        (tmp_path / f"{name}.py").write_text(LIBRARY.replace(old, new, 1), encoding="utf-8")
        return __import__(name)

    return load_candidate


def make_snippet(candidate):
    with open_candidate(candidate, in_process=True) as evaluator:
        return evaluator.evaluate(evaluator.make_user_case(DATA, k=3)).summary.snippet


def run_snippet(snippet, capsys):
    """Return the expected and the actual value of each output that it prints."""
    exec(snippet, {})
    rows = re.findall(r"^(.*): expected (\S+), actual (\S+)$", capsys.readouterr().out, re.M)
    return {name: (float(expected), float(actual)) for name, expected, actual in rows}


@pytest.mark.parametrize(
    ("subject", "old", "new", "output"),
    [
        ("Model", "** 2 / (len(X) - 1)", "** 2 / 7", "variances"),
        ("Model", "_ = s[: self.n_components]\n", "_ = s[: self.n_components] * 1.5\n", "singular_values"),
        ("Model", AXES, "axes[1 : self.n_components + 1]", "components"),
        ("Model", SCORES, "X @ self.components_.T + 1", "scores"),
        ("Model", SCORES, "(X - X.mean(axis=0)) @ self.components_.T", "new_scores"),
        ("Model", "Y @ self.components_ + self.mean_", "Y @ self.components_", "restored"),
        ("Model", "return signal", "return 2 * signal", "covariance"),
        ("compute_mapping", "** 2 / (len(X) - 1)", "** 2 / 7", "variances"),
        ("compute_mapping", SCORES, f"1.5 * {SCORES}", "scores"),
        (
            "compute_undeclared",
            "** 2 / (len(X) - 1)",
            "** 2 / (len(X) - 1) * (1 + (len(X) == 12))",
            "variances",
        ),
        ("compute_undeclared", AXES, f"{AXES} * (1 + (len(X) == 12))", "components"),
        ("Undeclared", "** 2 / (len(X) - 1)", "** 2 / (len(X) - 1) * (1 + (len(X) == 12))", "variances"),
        ("Undeclared", AXES, f"{AXES} * (1 + (len(X) == 12))", "components"),
        ("Undeclared", SCORES, f"{SCORES} * (1 + (len(X) == 12))", "scores"),
        ("compute_tuple", AXES, "axes[1 : self.n_components + 1]", "components"),
        ("compute_tuple", SCORES, f"1.5 * {SCORES}", "scores"),
    ],
    ids=lambda value: value if value.isidentifier() else "",
)
def test_the_snippet_shows_the_wrong_output_until_it_is_repaired(
    load_library, capsys, subject, old, new, output
):
    library = load_library(old, new)
    snippet = make_snippet(getattr(library, subject))
    assert "pca_conformance" not in snippet
    expected, actual = run_snippet(snippet, capsys)[output]
    assert abs(actual - expected) > 0.01 * abs(expected)
    exec(LIBRARY, vars(library))
    expected, actual = run_snippet(snippet, capsys)[output]
    sign = np.sign(actual * expected) if output == "components" else 1
    assert sign * actual == pytest.approx(expected, rel=1e-12)


def test_outputs_that_pass_are_not_printed(load_library, capsys):
    library = load_library("return signal", "return 2 * signal")
    assert list(run_snippet(make_snippet(library.Model), capsys)) == ["covariance"]


def test_axes_that_are_not_orthogonal_show_their_product(load_library, capsys):
    library = load_library(AXES, "axes[[0, 0, 1, 2][: self.n_components]]")
    assert run_snippet(make_snippet(library.Model), capsys)["product of axes"] == (0, pytest.approx(1))


def test_an_output_that_raises_is_read(load_library):
    library = load_library("return signal", "return 1 // int(len(self.mean_) != 4) * signal")
    with pytest.raises(ZeroDivisionError):
        exec(make_snippet(library.Model), {})
