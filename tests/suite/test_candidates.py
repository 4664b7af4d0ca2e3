"""The shapes that a candidate may take, and what is said when it has none of them."""

import functools

import numpy as np
import pytest
from sklearn.decomposition import PCA as LibraryPCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pca_conformance import CandidateError, Declaration, check, declare
from pca_conformance.engine.evaluator import evaluate_once, open_candidate
from pca_conformance.exemplar import PCA

DATA = np.random.RandomState(1).standard_normal((15, 4)) * [4, 3, 2, 1] + 5


@declare(input="correlation", returns=["variances", "components"], axes="columns")
def from_correlations(R):
    values, vectors = np.linalg.eigh(R)
    return values[::-1], vectors[:, ::-1]


@declare(input="centred", observations="columns", returns="scores")
def scores_only(X, k):
    _, _, axes = np.linalg.svd(X.T / np.sqrt(X.shape[1] - 1), full_matrices=False)
    return axes[:k] @ X


def fit_svd(X, n_components, ddof=1):
    centred = X - X.mean(axis=0)
    _, s, axes = np.linalg.svd(centred, full_matrices=False)
    return {"variances": s[:n_components] ** 2 / (len(X) - ddof), "components": axes[:n_components]}


@pytest.mark.parametrize("student", [from_correlations, scores_only])
def test_the_books_two_functions_conform_with_one_line(student):
    report = check(student, in_process=True)
    assert report.conforms, report
    assert sum(row.passed for row in report.table) > 2000


def test_the_books_two_functions_can_fail():
    @declare(input="correlation", returns=["variances", "components"], axes="columns")
    def fit_unsorted(R):
        return np.linalg.eigh(R)

    @declare(input="centred", observations="columns", returns="scores")
    def fit_transposed(X, k):
        return np.linalg.svd(X.T)[2].T[:k] @ X

    assert evaluate_once(fit_unsorted, DATA)["order"].outcome == "fail"
    assert evaluate_once(fit_transposed, DATA)["golden-scores"].outcome == "fail"


@pytest.mark.parametrize(("spec", "in_process"), [("numpy", True), ("numpy:svd", False)])
def test_the_exemplar_conforms(spec, in_process):
    report = check(spec, in_process=in_process)
    assert report.conforms, report
    assert report.grades["svd"] is (spec == "numpy:svd")


@pytest.mark.parametrize(
    ("candidate", "declared"),
    [
        (PCA(2), {}),
        (PCA(2, whiten=True), {"scores": "whitened"}),
        (functools.partial(PCA, standardize=True), {"standardize": True}),
        (LibraryPCA(svd_solver="full").fit(DATA[:, :2]), {}),
        (make_pipeline(StandardScaler(), LibraryPCA(svd_solver="full")), {"standardize": True}),
    ],
)
def test_instances_partials_and_pipelines(candidate, declared):
    with open_candidate(candidate, in_process=True) as session:
        assert session.summary.declared == declared
    outcomes = {name: found.outcome for name, found in evaluate_once(candidate, DATA, k=2).items()}
    assert "fail" not in outcomes.values()
    assert {outcomes[name] for name in ("variances", "scores", "transform", "inverse")} == {"pass"}


def test_a_convention_is_inferred_and_a_declared_one_is_held():
    population = functools.partial(fit_svd, ddof=0)
    with open_candidate(population, in_process=True) as session:
        assert session.summary.conventions == ["divisor n (inferred)"]
    assert evaluate_once(population, DATA)["variances"].outcome == "pass"
    assert evaluate_once(declare(divisor="n-1")(population), DATA)["variances"].cause.id == "mixed-divisors"


def test_derived_outputs_are_marked():
    checks = evaluate_once(fit_svd, DATA)
    assert (checks["loadings"].derived, checks["variances"].derived) == (True, False)
    assert evaluate_once(scores_only, DATA)["variances"].derived
    assert evaluate_once(fit_svd, DATA, standardize=True)["correlation-trace"].derived


def test_precision_is_never_inferred_from_errors():
    def fit_in_float32(X, n_components):
        return fit_svd(X.astype(np.float32), n_components)

    assert evaluate_once(fit_in_float32, DATA)["variances"].cause.id == "single-precision"
    assert evaluate_once(declare(precision="float32")(fit_in_float32), DATA)["variances"].outcome == "pass"


def test_a_tolerance_is_the_error_that_still_conforms():
    def fit_inaccurately(X, n_components):
        result = fit_svd(X, n_components)
        return result | {"variances": result["variances"] * (1 + 1e-6)}

    assert evaluate_once(declare(tolerance=2e-6)(fit_inaccurately), DATA)["variances"].outcome == "pass"
    assert evaluate_once(declare(tolerance=5e-7)(fit_inaccurately), DATA)["variances"].outcome == "fail"


def test_a_grade_fails_only_when_required():
    graded = (DATA * [1, 1e-2, 1e-4, 1e-7]) @ np.linalg.qr(DATA[:4])[0]
    eigen = functools.partial(PCA, solver="eigen")
    assert evaluate_once(eigen, graded)["grade-svd"].outcome == "below-grade"
    assert evaluate_once(declare(grade="svd")(eigen), graded)["grade-svd"].outcome == "fail"


def test_limits_are_not_run_and_are_named():
    def fit_narrow_data(X, n_components):
        assert X.shape[1] <= 3
        return fit_svd(X, n_components)

    report = check(fit_narrow_data, profile="textbook", max_columns=3, in_process=True)
    assert report.conforms
    assert "cases: declared limit max_columns" in " ".join(repr(report).split())


@pytest.mark.parametrize(
    ("candidate", "advice"),
    [
        (lambda X, k: (X, X), '{"returns": ['),
        (lambda X, k: {"variance": [1.0]}, "did you mean 'variances'"),
        (lambda X, k: {"mean": X.mean(axis=0)}, "no components"),
        (lambda X, k, needed: None, "TypeError"),
        (42, "def pca(X, n_components)"),
        (dict, "def pca(X, n_components)"),
        ("json", "has no PCA or pca"),
        ("json:missing", "AttributeError"),
    ],
)
def test_what_cannot_be_understood_gets_advice(candidate, advice):
    with pytest.raises(CandidateError) as raised:
        open_candidate(candidate)
    assert advice in str(raised.value)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"divisr": "n"}, "did you mean 'divisor'"),
        ({"divisor": "n-2"}, "divisor must be one of"),
        ({"returns": ["axes"]}, "returns must be names from"),
        ({"wide": "no"}, "true or false"),
        ({"max_rows": -1}, "not negative"),
        ({"tolerance": float("nan")}, "not negative"),
        ({"tolerance": 1}, "below 1"),
        ({"solvers": ["a"]}, "one keyword"),
    ],
)
def test_a_bad_declaration_is_refused(keys, message):
    with pytest.raises(ValueError, match=message):
        Declaration().merge(keys)


def test_an_entry_point_is_found(project):
    project.write_library(name="site/their_library.py")
    project.write_file(
        "site/theirs-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: theirs\nVersion: 1\n"
    )
    points = "[pca_conformance.adapters]\nbrand-x = their_library:pca\n"
    project.write_file("site/theirs-1.dist-info/entry_points.txt", points)
    project.write_file("pytest.ini", "[pytest]\npythonpath = site\n")
    assert "CONFORMS: brand-x" in project.run_textbook(impl="brand-x").stdout


def test_a_failure_on_the_first_fit_is_reported_and_the_run_goes_on():
    def fit_except_9x5(X, n_components):
        assert X.shape != (9, 5)
        return fit_svd(X, n_components)

    report = check(fit_except_9x5, profile="textbook", in_process=True)
    assert "first-fit-9x5" in {failure.case for failure in report.new_failures}
    assert sum(row.passed for row in report.table) > 300


def test_a_required_grade_that_cannot_be_measured_is_an_error():
    with pytest.raises(CandidateError, match="grade svd is required"):
        check(from_correlations, grade="svd", in_process=True)
