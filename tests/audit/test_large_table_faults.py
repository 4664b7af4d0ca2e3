"""Faults that the leading-component proof must not accept, and correct results that it must not reject."""

import numpy as np
import pytest
import scipy.linalg
from sklearn.decomposition import PCA

from pca_conformance import audit, declare
from pca_conformance.engine import audit_input
from pca_conformance.engine.large_tables import evaluation
from pca_conformance.lessons.solvers import fit_svd
from tests.audit.test_large_tables import ROW_COUNT, fit_matrix, fit_with_scores, join_lines, make_table


@pytest.fixture(autouse=True)
def disable_exact_proof(monkeypatch):
    monkeypatch.setattr(audit_input, "MAX_EXACT_CELLS", 0)
    monkeypatch.setattr(audit_input, "MAX_FALLBACK_CELLS", 0)


def audit_candidate(X, candidate, **options):
    return audit(X, candidate, in_process=True, **options)


def make_table_with_constant_column():
    return np.column_stack([make_table(column_count=3), np.full(ROW_COUNT, 7.0)])


class ConstantColumnDroppingPCA(PCA):
    def inverse_transform(self, X):
        return super().inverse_transform(X) * (self.mean_ != 7)


def test_a_constant_column_that_is_restored_wrongly_fails():
    result = audit_candidate(
        make_table_with_constant_column(), ConstantColumnDroppingPCA(svd_solver="full"), k=2
    )
    assert result.checks["inverse"].failed


@pytest.mark.parametrize("candidate", [PCA(svd_solver="full"), fit_matrix], ids=["data", "matrix"])
def test_all_components_of_a_table_with_a_constant_column_are_right(candidate):
    assert audit_candidate(make_table_with_constant_column(), candidate).verdict == "right"


@pytest.mark.parametrize("output", ["mean", "loadings", None])
def test_a_column_in_tiny_units_hides_no_fault(output):
    def fit(X, n_components):
        result = fit_svd(X, n_components)
        loadings = result["components"] * np.sqrt(result["variances"])[:, None] / X.std(axis=0, ddof=1)
        result |= {"mean": X.mean(axis=0), "loadings": loadings}
        if len(X) == ROW_COUNT and output == "mean":
            result["mean"][-1] *= 1000
        if len(X) == ROW_COUNT and output == "loadings":
            result["loadings"][:, 0] *= -1
        return result

    result = audit_candidate(make_table(column_count=4) * [1, 1, 1, 1e-100], fit, k=2)
    assert result.verdict == ("wrong" if output else "right")
    assert [name for name, check in result.checks.items() if check.failed] == [output] * bool(output)


@pytest.mark.parametrize("method", ["leading", "exact"])
def test_one_zeroed_row_of_scores_among_many_fails(monkeypatch, method):
    monkeypatch.setattr(audit_input, "MAX_EXACT_CELLS", 150_000 if method == "exact" else 0)

    def fit(X, n_components):
        result = fit_with_scores(X.astype(np.float64), n_components)
        if len(X) == 50_000:
            result["scores"][1] = 0
        return {name: value.astype(X.dtype) for name, value in result.items()}

    X = make_table(50_000, 3, np.float32) + 30
    result = audit_candidate(X, fit, k=2)
    assert result.checks["scores"].failed
    assert result.proof.method == method
    assert "in one row" in result.checks["scores"].location
    assert audit_candidate(X, PCA(svd_solver="full"), k=2)


def test_a_failure_that_the_proof_cannot_confirm_makes_the_verdict_inconclusive(monkeypatch):
    def fit(X, n_components):
        return fit_svd(X, n_components) | {"mean": X.mean(axis=0) + 1e-6 * (len(X) == ROW_COUNT)}

    monkeypatch.setitem(evaluation._ERROR_BOUNDS, "mean", lambda *_: 1e-3)
    result = audit_candidate(make_table(), fit, k=2)
    assert result.verdict == "inconclusive"
    assert "cannot confirm the measured failure of mean" in join_lines(result)
    assert result.proof.undecided_clauses == ["mean"]


@pytest.mark.parametrize("factor", [1, -1])
def test_transform_of_a_model_without_axes_is_checked(factor):
    class ScoresOnlyPCA:
        def __init__(self, n_components):
            self.n_components = n_components

        def fit(self, X):
            self._model, self._row_count = PCA(self.n_components, svd_solver="full").fit(X), len(X)
            return self

        def transform(self, X):
            is_new = self._row_count == ROW_COUNT != len(X)
            return self._model.transform(X) * (factor if is_new else 1)

    result = audit_candidate(make_table(), ScoresOnlyPCA, k=2)
    assert result.checks["transform"].outcome == ("pass" if factor == 1 else "fail")


@pytest.mark.parametrize("factor", [1, -1])
def test_loadings_of_a_function_without_axes_are_checked(factor):
    def fit(X, n_components):
        scores = fit_with_scores(X, n_components)["scores"]
        loadings = np.corrcoef(scores.T, X.T)[:n_components, n_components:]
        loadings[:, 0] *= factor if len(X) == ROW_COUNT else 1
        return {"scores": scores, "loadings": loadings}

    result = audit_candidate(make_table(), fit, k=2)
    assert result.checks["loadings"].outcome == ("pass" if factor == 1 else "fail")


def test_outputs_of_a_model_with_more_components_are_named_as_unchecked():
    @declare(k="full")
    def fit(X, n_components):
        return fit_svd(X, min(X.shape)) | {"noise_variance": 5.0 * (len(X) == ROW_COUNT)}

    assert "noise-variance" in audit_candidate(make_table(), fit, k=2).proof.unchecked_clauses


def test_axes_that_the_proof_cannot_separate_get_no_digits():
    def fit(X, n_components):
        if len(X) != 512:
            return fit_svd(X, n_components)
        return {"variances": X.var(axis=0, ddof=1), "components": np.eye(3)[[0, 2, 1]]}

    result = audit_candidate(scipy.linalg.hadamard(512)[:, 1:4] * [1, 1.2e-11, 1e-11], fit)
    assert [component.axis_digits > 0 for component in result.components] == [True, False, False]
