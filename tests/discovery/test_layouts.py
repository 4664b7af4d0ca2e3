"""Discovery finds each usual layout, and no layout excuses a fault."""

import numpy as np
import pytest

from pca_conformance import CandidateError, check, declare
from pca_conformance.cases.ordinary import make_ordinary_sample
from pca_conformance.discovery.search import discover_candidate
from pca_conformance.engine.evaluator import open_candidate
from pca_conformance.execution.in_process import InProcessExecutor
from pca_conformance.execution.survey import SurveyJob
from pca_conformance.exemplar import PCA
from pca_conformance.model.request import Job, Request
from tests.discovery import layouts
from tests.discovery.layouts import RIGHT, WRONG, decompose


def list_failures(evaluator):
    """Fit a shape and a k that discovery did not use."""
    case = evaluator.capabilities.make_case("unseen", make_ordinary_sample(11, 4), 2)
    checks = evaluator.evaluate(case).checks.values()
    assert any(check.failed or check.ratio is not None for check in checks)
    return [check for check in checks if check.failed]


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_pca_is_read_and_its_declaration_pins_it(name):
    subject, expected = RIGHT[name]
    with open_candidate(subject, in_process=True) as evaluator:
        assert evaluator.discovery.inferred == expected
        assert not list_failures(evaluator)
    with open_candidate(subject, evaluator.discovery.make_declaration(), in_process=True) as pinned:
        assert not pinned.discovery.inferred
        assert pinned.capabilities.outputs == evaluator.capabilities.outputs
        assert not list_failures(pinned)


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_pca_fails_with_its_cause(name):
    subject, cause = WRONG[name]
    with open_candidate(subject, in_process=True) as evaluator:
        causes = {check.cause.id for check in list_failures(evaluator)}
    assert causes
    assert cause is None or cause in causes


@pytest.mark.parametrize("name", ["textbook_svd", "by_threshold", "with_reconstruction", "CountInTransform"])
def test_a_found_reading_holds_for_a_whole_run(name):
    report = check(RIGHT[name][0], profile="textbook", in_process=True)
    assert report.conforms, report
    assert "(found)" in str(report)


@pytest.mark.parametrize("name", ["count_before_data", "CountInFit", "DataInConstructor", "CountInTransform"])
def test_the_snippet_runs(name, capsys):
    subject = RIGHT[name][0]
    with open_candidate(subject, in_process=True) as evaluator:
        case = evaluator.make_user_case(make_ordinary_sample(6, 3).data, k=2)
        snippet = evaluator.executor.make_snippet(case.request, True)
    exec(snippet, {"X": case.sample.data, name: subject})
    assert "[[" in capsys.readouterr().out


def documented(X, n_components):
    return {"components": decompose(X)[2].T[:n_components], "note": np.arange(2.0)}


@pytest.mark.parametrize("subject", [PCA, documented, lambda X, k: documented(X / X.std(axis=0), k)])
def test_a_documented_candidate_is_not_searched(subject):
    executor, jobs = InProcessExecutor(subject, {}), []
    discovery = discover_candidate(executor, lambda job: jobs.append(job) or executor.run_job(job, 1))
    assert not discovery.inferred
    assert not any(isinstance(job, SurveyJob) for job in jobs)


@pytest.mark.parametrize(
    ("name", "declared"),
    [
        ("standardizing", {"standardize": False}),
        ("textbook_svd", {"input": "data"}),
        ("observations_in_columns", {"observations": "rows"}),
        ("AxesInColumns", {"axes": "rows"}),
        ("singular_values_first", {"attributes": {"variances": "[0]"}}),
    ],
)
def test_a_declaration_is_never_overridden(name, declared):
    with open_candidate(RIGHT[name][0], declared, in_process=True) as evaluator:
        assert list_failures(evaluator)


def test_declared_axes_leave_the_rest_to_discovery():
    with open_candidate(layouts.FullLoadings, {"axes": "columns"}, in_process=True) as evaluator:
        assert "loadings scaled-axes (inferred)" in evaluator.summary.conventions
        assert {check.cause.id for check in list_failures(evaluator)} == {"uncentred-scores"}
    declared = {"axes": "columns", "scores": "uncentred"}
    with open_candidate(layouts.FullLoadings, declared, in_process=True) as evaluator:
        assert not list_failures(evaluator)


def test_every_axis_is_cut_to_the_count_that_the_candidate_chose():
    declared = {"attributes": {"components": "w_", "loadings": "loadings_[:, :k]"}, "axes": "columns"}
    executor, wide = InProcessExecutor(layouts.FullLoadings, declared), make_ordinary_sample(4, 6).data
    for count, expected in ((2, 2), (None, 6)):
        assert executor.run_job(Job(wide, Request(count)), 1).outputs["loadings"].shape == (expected, 6)


class Unusual:
    def __init__(self, size, route="broken"):
        self.size, self.route = size, route

    def estimate(self, labels, values, passes=0):
        assert (self.route, passes) == ("svd", 2)
        self._state = {"q": decompose(values)[2][:, : self.size]}


def test_attributes_arguments_and_parameters_replace_glue():
    declared = {
        "attributes": {"fit": "estimate", "components": "_state.q"},
        "arguments": {"data": "values", "k": "size"},
        "parameters": {"route": "svd", "passes": 2, "labels": 0},
    }
    with open_candidate(Unusual, declared, in_process=True) as evaluator:
        assert evaluator.discovery.inferred == {"axes": "columns"}
        assert not list_failures(evaluator)


def test_a_parameter_that_switches_an_option_on_becomes_a_convention():
    with open_candidate(PCA, {"parameters": {"whiten": True}}, in_process=True) as evaluator:
        assert evaluator.summary.declared["scores"] == "whitened"
        assert not list_failures(evaluator)


@pytest.mark.parametrize(
    ("candidate", "declared", "words"),
    [
        (PCA, {"attributes": {"components": "w_"}}, "there is no 'w_'"),
        (PCA, {"attributes": {"component": "w_"}}, "did you mean 'components'"),
        (PCA, {"attributes": {"components": "w_; import os"}}, "is not a path"),
        (PCA, {"attributes": {"fit": "train"}}, "has no such method"),
        (PCA, {"arguments": {"k": "size"}}, "has no such parameter"),
        (PCA, {"parameters": {"solvr": "svd"}}, "unexpected keyword argument 'solvr'"),
        ("numpy", {"parameters": {"solver": "svd"}}, "not to an adapter"),
    ],
)
def test_a_declaration_that_does_not_fit_is_refused(candidate, declared, words):
    with pytest.raises(ValueError, match=words):
        open_candidate(candidate, declared, in_process=True)


def test_two_inputs_that_both_match_are_ambiguous():
    def either(cov):
        return layouts.solve(cov if cov.shape[0] == cov.shape[1] else np.cov(cov))

    with pytest.raises(CandidateError) as raised:
        open_candidate(either, in_process=True)
    assert 'observations = "columns"' in str(raised.value)
    assert 'input = "covariance"' in str(raised.value)
    with open_candidate(declare(input="covariance")(either), in_process=True) as evaluator:
        assert not list_failures(evaluator)
