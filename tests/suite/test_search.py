import numpy as np

from pca_conformance.engine.evaluator import open_candidate
from pca_conformance.engine.search import Search, SearchConfig
from pca_conformance.exemplar import PCA
from pca_conformance.reports.known_failures import Baseline

CONFIG = SearchConfig("search", "float64", standardize=False, textbook=False, example_count=40, seed=0)


def fit_one_pass(X, n_components):
    mean = X.mean(axis=0)
    values = np.linalg.eigvalsh((X.T @ X - len(X) * np.outer(mean, mean)) / (len(X) - 1))
    return {"variances": values[::-1][:n_components]}


def run_search(candidate, document=None):
    with open_candidate(candidate, in_process=True) as evaluator:
        return Search(evaluator, CONFIG, Baseline("default", document)).run()


def test_a_failure_shrinks_to_a_small_matrix():
    checks, cases = run_search(fit_one_pass)
    found = next(check for check in checks if check.clause == "variances" and check.failed)
    assert cases[found.case].row_count * cases[found.case].column_count <= 6
    assert "np.array([[" in cases[found.case].snippet


def test_what_is_found_does_not_depend_on_what_is_known():
    found = {(check.clause, check.cause.id) for check in run_search(fit_one_pass)[0] if check.cause}
    assert found
    entries = {cause: {"clauses": [clause], "profiles": {"default": {}}} for clause, cause in found}
    checks, _ = run_search(fit_one_pass, {"causes": entries, "borderline": {"default": {}}})
    assert {(check.clause, check.cause.id) for check in checks if check.cause} == found


def test_constants_in_a_users_module_do_not_change_the_search(tmp_path, monkeypatch):
    before = run_search(PCA)
    (tmp_path / "full_of_constants.py").write_text(f"VALUES = {[*range(101, 900), 0.37, 1e5]}")
    monkeypatch.syspath_prepend(tmp_path)
    __import__("full_of_constants")
    assert run_search(PCA) == before
