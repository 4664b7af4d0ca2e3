"""A verdict vouches only for what was checked, and a fault of the harness is never the candidate's."""

import json
import os
import time

import array_api_strict
import numpy as np
import pytest
import scipy.sparse

from pca_conformance import CandidateError, check
from pca_conformance.engine.evaluator import Evaluator, open_candidate
from pca_conformance.execution.executor import CandidateInfo, RecordedExecutor
from pca_conformance.exemplar import PCA
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.declaration import Declaration

DATA = np.random.RandomState(0).standard_normal((14, 3))


def fit_correct(X, n_components):
    X = np.asarray_chkfinite(X, dtype=float)
    _, s, axes = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    return {"components": axes[:n_components], "variances": s[:n_components] ** 2 / (len(X) - 1)}


def check_textbook(candidate, **options):
    return check(candidate, **{"profile": "textbook", "in_process": True} | options)


def list_failed(evaluator, case):
    return [one for one in evaluator.evaluate(case).checks.values() if one.failed]


def test_cases_skipped_for_time_give_no_verdict_and_the_setting_that_runs_them(project):
    project.write_library(
        extra="import time; time.sleep(5e-9 * X.shape[1] ** 3)",
        after="result['variances'] *= 1 + (X.shape[1] > 400)",
    )
    arguments = ("pca_conformance", "run", "--impl=mylib", "-k", "noise-28x501 or smith", "--json=r.json")
    skipped = project.run_module(*arguments, "--time-limit=1")
    report = project.read_json("r.json")
    assert (skipped.returncode, report["verdict"]) == (5, "incomplete")
    assert f"time_limit = {report['required_time_limit']:.0f}" in report["verdict_line"]
    assert project.run_module(*arguments, f"--time-limit={report['required_time_limit']}").returncode == 1


def test_the_verdict_line_carries_limits_and_tolerance(tmp_path):
    report = check_textbook(fit_correct, max_rows=5, max_columns=2, tolerance=1e-6, json=tmp_path / "r.json")
    document = json.loads((tmp_path / "r.json").read_text())
    assert "tolerance of 1e-06, within its limits (max_rows = 5, max_columns = 2)" in document["verdict_line"]
    assert " ".join(repr(report).split()).endswith(document["verdict_line"])
    assert (document["limits"], document["tolerance"]) == ({"max_rows": 5, "max_columns": 2}, 1e-6)


@pytest.mark.parametrize("name", ["explained_variance", "eigenvalues", "Eigenvalues_", "eigvals"])
def test_a_usual_spelling_is_judged_and_an_unknown_one_is_listed(name):
    def pca(X, n_components):
        result = fit_correct(X, n_components)
        return {"components": result["components"], name: -result["variances"], "leverage": X[:, 0]}

    report = check_textbook(pca)
    assert "variances" in {failure.clause for failure in report.new_failures}
    assert report.candidate.not_judged == ["leverage"]


def test_an_output_that_no_planned_clause_reads_is_listed():
    class WithNoise(PCA):
        noise_variance_ = -1.0

    assert {"noise_variance", "option whiten"} <= set(check_textbook(WithNoise).candidate.not_judged)


class SparseEstimator:
    def __init__(self, n_components):
        self.n_components = n_components

    def fit(self, X):
        self._is_sparse = scipy.sparse.issparse(X)
        self._result = fit_correct(X.toarray() if self._is_sparse else X, self.n_components)
        self.components_ = self._result["components"]


def test_a_property_that_raises_is_a_failure():
    class RaisingProperty(SparseEstimator):
        @property
        def explained_variance_(self):
            return self._misspelt

    assert "variances: AttributeError" in check_textbook(RaisingProperty).new_failures[0].message


def test_an_output_that_raises_after_a_sparse_fit_is_a_failure(tmp_path):
    class RaisingAfterSparseFit(SparseEstimator):
        @property
        def explained_variance_(self):
            if self._is_sparse:
                raise TypeError("not set")
            return self._result["variances"]

    failures = check(RaisingAfterSparseFit, in_process=True).new_failures
    assert {(one.cause.id, one.message) for one in failures} == {
        ("sparse-path", "variances: TypeError: not set")
    }


def test_the_textbook_profile_judges_transform_and_its_inverse():
    class OwnMean(PCA):
        def transform(self, X):
            return super().transform(X - np.mean(X, axis=0) + self.mean_)

    class InverseWithoutMean(PCA):
        def inverse_transform(self, scores):
            return super().inverse_transform(scores) - self.mean_

    assert "own-mean" in {failure.cause.id for failure in check_textbook(OwnMean).new_failures}
    assert {failure.clause for failure in check_textbook(InverseWithoutMean).new_failures} == {"inverse"}


class DLPackOnly:
    def __init__(self, array):
        self._array = np.array(array)

    def __dlpack__(self, **keywords):
        return self._array.__dlpack__(**keywords)

    def __dlpack_device__(self):
        return self._array.__dlpack_device__()


def move_to_other_device(array):
    return array_api_strict.asarray(array, device=array_api_strict.Device("device1"))


@pytest.mark.parametrize("convert", [DLPackOnly, move_to_other_device, lambda x: [*map(DLPackOnly, x)]])
def test_arrays_of_other_libraries_are_read(convert):
    report = check_textbook(lambda X, k: {name: convert(value) for name, value in fit_correct(X, k).items()})
    assert report.conforms, report


def test_an_output_that_cannot_be_converted_names_its_type():
    class ReturnsDict(PCA):
        def fit_transform(self, X):
            return {"scores": self.fit(X).transform(X)}

    with pytest.raises(CandidateError, match=r"fit_transform: output not understood: .* type dict"):
        check_textbook(ReturnsDict)
    report = check_textbook(
        lambda X, k: fit_correct(X, k) | ({"variances": object()} if len(X) == 10 else {})
    )
    assert (report.verdict, report.exit_status) == ("incomplete", 4)
    assert "type object" in " ".join(repr(report).split())


def test_a_warmup_counts_against_start_limit_also_after_a_restart():
    process_ids = set()

    def pca(X, n_components):
        if os.getpid() not in process_ids:
            process_ids.add(os.getpid())
            time.sleep(1.2)
        if len(X) == 13:
            time.sleep(1000)
        return fit_correct(X, n_components)

    with open_candidate(pca, {"time_limit": 0.8}) as evaluator:
        assert not evaluator.failed_cases
        assert [one.outcome for one in list_failed(evaluator, evaluator.make_user_case(DATA[:13]))] == [
            "timed-out"
        ]
        assert not list_failed(evaluator, evaluator.make_user_case(DATA))


def test_recorded_results_are_judged_with_no_candidate():
    outputs = fit_correct(DATA, 2)
    outputs["components"] = outputs["components"][::-1]
    executor = RecordedExecutor(CandidateInfo("saved", "", Declaration()), outputs)
    evaluator = Evaluator(
        executor, "saved", capabilities=Capabilities(Declaration(), frozenset(outputs), frozenset())
    )
    checks = evaluator.evaluate(evaluator.make_user_case(DATA, 2)).checks
    assert (checks["variances"].outcome, checks["eigenpairs"].outcome) == ("pass", "fail")


def test_a_name_cannot_become_code_in_a_snippet():
    def pca(X, n_components):
        return {"variances": -fit_correct(X, n_components)["variances"]}

    pca.__name__ = "pca\nraise SystemExit"
    report = check_textbook(pca)
    assert "SystemExit" not in report.cases[report.findings[0].example.case].snippet
