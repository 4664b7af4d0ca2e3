"""Audits through the leading-component proof."""

import functools
import json
import pickle
import tempfile
from pathlib import Path

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
from sklearn.decomposition import PCA

from pca_conformance import audit, declare, exemplar
from pca_conformance.engine import audit_input
from pca_conformance.engine.large_tables import sample
from pca_conformance.execution.subprocess_executor import SubprocessExecutor
from pca_conformance.lessons.centre_first import fit_one_pass
from pca_conformance.lessons.solvers import fit_eigh, fit_svd
from pca_conformance.tables.mapped import MappedArray, SharedTable
from pca_reference.leading import prove_leading
from pca_vectors.budgets import THRESHOLD

ROW_COUNT = 333  # no probe has this many rows, so a fault that depends on it shows only on the table


def make_table(row_count=ROW_COUNT, column_count=12, dtype=np.float64):
    generator = np.random.default_rng(0)
    rotation = np.linalg.qr(generator.standard_normal((column_count, column_count)))[0]
    scales = np.arange(1, column_count + 1) ** -0.5
    return (generator.standard_normal((row_count, column_count)) * scales @ rotation).astype(dtype)


def audit_in_process(X, candidate, **options):
    return audit(X, candidate, in_process=True, **options)


def join_lines(result):
    return " ".join(str(result).split())


def fit_with_scores(X, n_components):
    result = fit_svd(X, n_components)
    return result | {"scores": (X - X.mean(axis=0)) @ result["components"].T}


def fit_scores_only(X, n_components):
    return {"scores": fit_with_scores(X, n_components)["scores"]}


@pytest.fixture
def audit_as_large(monkeypatch):
    def run_audit(X, candidate, **options):
        with monkeypatch.context() as patch:
            patch.setattr(audit_input, "MAX_EXACT_CELLS", 0)
            patch.setattr(audit_input, "MAX_FALLBACK_CELLS", 0)
            return audit_in_process(X, candidate, **options)

    return run_audit


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(ROW_COUNT, 12), (14, 40)], ids=["tall", "wide"])
@pytest.mark.parametrize("candidate", [PCA(svd_solver="full"), fit_scores_only], ids=["model", "scores"])
def test_digits_are_close_lower_bounds_on_those_of_the_exact_proof(audit_as_large, candidate, shape, dtype):
    X = make_table(*shape, dtype) + 2
    exact, large = audit_in_process(X, candidate, k=5), audit_as_large(X, candidate, k=5)
    assert (exact.proof.method, large.proof.method) == ("exact", "leading")
    assert exact.verdict == large.verdict == "right"
    pairs = [
        (check.digits, exact.checks[name].digits) for name, check in large.checks.items() if check.digits
    ]
    for actual, expected in zip(large.components, exact.components, strict=True):
        pairs += [
            (actual.variance_digits, expected.variance_digits),
            (actual.axis_digits, expected.axis_digits),
        ]
    assert len(pairs) > 10
    for actual, expected in pairs:  # past 14.5 digits, the exact audit's own float64 arithmetic shows
        assert min(expected, 9 if dtype == np.float32 else 14) - 0.5 < actual
        assert actual <= expected + 0.01 or expected > 14.5


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("factor", "outcome"), [(0.99, "pass"), (1.01, "fail")])
def test_an_error_just_past_the_budget_is_rejected(audit_as_large, dtype, factor, outcome):
    X = (scipy.linalg.hadamard(512)[:, 1:4] * [4, 2, 1]).astype(dtype)
    exact = np.array([16.0, 4, 1]) * 512 / 511

    def make_candidate(error):
        def fit(data, n_components):
            values = (
                exact + np.array([0, error, 0])
                if len(data) == 512
                else fit_svd(data, n_components)["variances"]
            )
            return {"variances": values}

        return fit

    budget = exact[0] * 10 ** -audit_as_large(X, make_candidate(0)).checks["variances"].allowed_digits
    result = audit_as_large(X, make_candidate(factor * THRESHOLD * budget))
    assert result.checks["variances"].outcome == outcome
    assert result.checks["variances"].digits <= -np.log10(factor * THRESHOLD * budget / exact[0])


@pytest.mark.parametrize("outputs", [("components", "scores"), ("scores",)])
def test_one_wrong_score_in_an_unsampled_row_is_found(audit_as_large, outputs):
    def fit(X, n_components):
        result = fit_with_scores(X, n_components)
        if len(X) == ROW_COUNT:
            result["scores"][1, 2] += 1e-6
        return {name: result[name] for name in outputs}

    result = audit_as_large(make_table(), fit, k=3)
    assert result.checks["golden-scores"].outcome == "pass"
    assert result.checks["scores" if "components" in outputs else "score-eigenpairs"].failed


def test_a_skipped_component_is_found(audit_as_large):
    def fit(X, n_components):
        if len(X) != ROW_COUNT:
            return fit_svd(X, n_components)
        return {name: np.delete(value, 2, axis=0) for name, value in fit_svd(X, n_components + 1).items()}

    result = audit_as_large(make_table(), fit, k=3)
    assert (result.checks["eigenpairs"].outcome, result.checks["variances"].outcome) == ("pass", "fail")


def test_outputs_that_are_not_finite_fail(audit_as_large):
    def fit(X, n_components):
        scale = np.nan if len(X) == ROW_COUNT else 1
        return {name: value * scale for name, value in fit_with_scores(X, n_components).items()}

    result = audit_as_large(make_table(), fit, k=3)
    assert (result.verdict, result.digits) == ("wrong", 0)
    json.dumps(result.to_json(), allow_nan=False)


def test_the_proof_is_sharpened_where_it_limits_the_verdict(audit_as_large):
    X = make_table(dtype=np.float32)
    assert 8 < audit_as_large(X, exemplar.PCA).digits < 12
    assert audit_as_large(X, exemplar.PCA, min_digits=13)
    assert audit_as_large(X * np.logspace(0, -7, 12, dtype=np.float32), exemplar.PCA)


def test_a_variance_below_the_resolution_is_named(audit_as_large):
    X = make_table()
    result = audit_as_large(np.column_stack([X, X[:, 0]]), fit_svd)
    assert result
    assert "Counted as zero: the variance of y13" in join_lines(result)


def test_the_variance_of_a_column_in_small_units_is_not_taken_for_zero(audit_as_large, monkeypatch):
    def fit(X, n_components):
        variances = fit_svd(X, n_components)["variances"]
        return {"variances": np.where(variances < 1e-20 * variances[0], 0, variances)}

    X = make_table(column_count=3) * [1e12, 1e11, 1e-2]
    assert "the proof cannot confirm 3 correct digits in y3" in join_lines(audit_as_large(X, fit))
    monkeypatch.setattr(audit_input, "MAX_EXACT_CELLS", 0)
    result = audit_in_process(X, fit)
    assert (result.proof.method, result.verdict) == ("exact", "inconclusive")
    assert audit_in_process(X, fit_svd)


@pytest.mark.parametrize("density", [0, 0.2])
def test_a_sparse_table_needs_no_k(density):
    result = audit_in_process(
        scipy.sparse.random(60, 8, density, random_state=0), PCA(svd_solver="covariance_eigh")
    )
    assert result
    assert len(result.components) == 7


@declare(input="covariance", returns="variances")
def fit_matrix(S, n_components):
    return np.linalg.eigvalsh(S)[::-1][:n_components]


@declare(k="full")
def fit_all(X, n_components):
    return fit_with_scores(X, min(X.shape))


@declare(input="centred")
def fit_centred(X, n_components):
    return {"variances": np.linalg.svd(X, compute_uv=False)[:n_components] ** 2 / (len(X) - 1)}


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("candidate", [fit_matrix, fit_all, fit_centred, exemplar.PCA])
def test_the_input_is_converted_as_for_a_small_table(audit_as_large, candidate, standardize):
    X = np.rint(1000 * make_table() + 500).astype(np.int32)
    exact, large = (
        run(X, candidate, k=2, standardize=standardize) for run in (audit_in_process, audit_as_large)
    )
    assert large.digits > 13
    assert large.notes == exact.notes
    assert [one.proved for one in large.components] == pytest.approx([one.proved for one in exact.components])


def test_solver_error_is_told_from_rounding():
    result = audit_in_process(
        make_table(3000, 256, np.float32), PCA(svd_solver="randomized", random_state=0), k=64
    )
    assert not result
    assert result.error_source == "solver"
    assert [(trial.id, trial.is_right) for trial in result.trials] == [("float64", False), ("solver", True)]
    assert "svd_solver='full'" in result.advice[0]
    assert "Use float64" not in join_lines(result)


def test_rounding_gets_the_advice_that_worked(audit_as_large):
    X = make_table(dtype=np.float32)
    result = audit_as_large(X, PCA(svd_solver="full"), min_digits=8)
    assert (result.verdict, result.error_source) == ("inconclusive", "rounding")
    assert "Use float64" in result.advice[0]
    assert audit_as_large(X.astype(np.float64), PCA(svd_solver="full"), min_digits=8)


def test_advice_that_would_give_digits_but_not_a_right_verdict_is_withheld(audit_as_large):
    X = make_table(dtype=np.float32) + 10_000
    result = audit_as_large(X, PCA(svd_solver="covariance_eigh"), k=3)
    assert [(trial.id, trial.is_right) for trial in result.trials] == [("centre", True), ("float64", False)]
    assert result.trials[1].digits > 3
    assert not audit_as_large(X.astype(np.float64), PCA(svd_solver="covariance_eigh"), k=3)


def test_a_failure_gets_its_cause(audit_as_large):
    result = audit_as_large(make_table() + 1e7, fit_one_pass, k=3)
    assert [cause.id for cause in result.causes] == ["covariance-before-centring"]
    assert "Subtract from each column" in result.advice[0]


def test_a_partial_proof_is_stated(monkeypatch):
    X = scipy.sparse.random(400, 60, 0.1, "csc", random_state=np.random.default_rng(0))
    assert "no larger eigenvalue exists" in join_lines(audit_in_process(X, PCA(), k=3))
    monkeypatch.setattr(sample, "prove_leading", functools.partial(prove_leading, max_cholesky_order=59))
    result = audit_in_process(X, PCA(), k=3)
    assert result.to_json()["proof"]["largest_proved"] is False
    assert "Not proved at this size: that these eigenvalues are the largest" in join_lines(result)
    assert "which is not proved" in result.to_json()["verdict_line"]


def test_a_library_without_sparse_input_is_not_given_a_dense_copy():
    result = audit_in_process(scipy.sparse.identity(30, format="csr"), fit_svd, k=2)
    assert result.verdict == "inconclusive"
    assert "no option sparse" in join_lines(result)


def test_the_worker_maps_the_file_and_cannot_change_it(tmp_path, monkeypatch):
    def fit_in_place(X, n_components):
        X -= X.mean(axis=0)
        return fit_eigh(X, n_components)

    X, job_sizes, run_job = make_table(30_000), [], SubprocessExecutor.run_job
    np.save(tmp_path / "table.npy", X)
    (temporary_directory := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary_directory))

    def record_job(executor, job, timeout):
        job_sizes.append(len(pickle.dumps(job)))
        return run_job(executor, job, timeout)

    monkeypatch.setattr(SubprocessExecutor, "run_job", record_job)
    result = audit(np.load(tmp_path / "table.npy", mmap_mode="r+"), fit_in_place, k=2)
    assert [name for name, check in result.checks.items() if check.failed] == ["input-unchanged"]
    assert result.digits > 12
    assert max(job_sizes) < X.nbytes / 10
    assert (np.load(tmp_path / "table.npy") == X).all()
    assert not list(temporary_directory.iterdir())


def test_a_map_is_shared_only_if_its_file_holds_it(tmp_path):
    path, X = tmp_path / "table.npy", make_table()
    np.save(path, X)
    mapped = np.load(path, mmap_mode="r")
    assert Path(SharedTable(mapped[5:].T).location.parts[0].path) == path
    private = np.load(path, mmap_mode="c")
    private[-1] = 0
    for view in (mapped[5:].T, mapped[:, ::2], private, X):
        shared = SharedTable(view)
        assert (shared.location.parts[0].map_array() == view).all()
    np.save(tmp_path / "other.npy", X + 1)
    (tmp_path / "other.npy").replace(path)
    assert MappedArray.locate_array(mapped) is None


@pytest.mark.parametrize(
    ("shape", "k", "message"),
    [((10_001, 10_001), 5, "10,000 in a dense table"), ((5000, 20_000), None, "k at that size is 1,250")],
)
def test_a_limit_is_refused_before_anything_is_read_or_loaded(shape, k, message):
    with pytest.raises(ValueError, match=message):
        audit(np.broadcast_to(np.nan, shape), "no_such_library", k=k)


def test_one_proof_ranks_several_implementations(audit_as_large, monkeypatch):
    calls = []
    monkeypatch.setattr(
        sample, "prove_leading", lambda *args, **kwargs: calls.append(1) or prove_leading(*args, **kwargs)
    )
    ranking = audit_as_large(make_table() + 1e7, [fit_one_pass, fit_svd], k=3)
    assert len(calls) == 1
    assert [(one.candidate.spec, one.meets_min_digits) for one in ranking] == [
        ("fit_svd", True),
        ("fit_one_pass", False),
    ]
    assert not ranking
    assert "Right to 3 digits: fit_svd." in join_lines(ranking)
