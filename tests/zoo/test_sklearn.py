"""Wrong answers that scikit-learn 1.9 gives with no warning, each found by the default run."""

import functools

import pytest
import sklearn

from pca_conformance.engine.run import Run
from pca_conformance.engine.settings import Settings

pytestmark = pytest.mark.skipif(
    not sklearn.__version__.startswith("1.9."), reason="other releases have other faults"
)


@functools.cache
def start_run(spec):
    return Run(spec, Settings(in_process=True))


def evaluate_case(spec, case_id):
    run = start_run(spec)
    return run.execute_task(next(task for task in run.tasks if task.id == case_id)).checks


@pytest.mark.parametrize(
    ("spec", "case", "clause", "cause"),
    [
        ("sklearn", "four-points-stacked-plus-1e9", "variances", "covariance-before-centring"),
        ("sklearn", "count-from-10000-f32", "variances", "covariance-before-centring"),
        ("sklearn", "cycling-100000x2-f32", "variances", "covariance-before-centring"),
        ("sklearn", "mean-1e2-f32-tall", "variances", "covariance-before-centring"),
        ("sklearn:full", "cycling-100000x2-f32", "variances", "float32-sums"),
        ("sklearn:full", "mean-1e3-f32-100000x2+k1", "eigenpairs", "float32-sums"),
        ("sklearn", "strained-tiny+whiten", "whitening", "absolute-threshold"),
        ("sklearn", "ordinary-small+whiten", "covariance", "whitened-covariance"),
        ("sklearn:full", "scale-1e145-f64+k1", "precision", "overflow"),
        ("sklearn:incremental", "strained-long-sum+batches", "variances", "float32-sums"),
        ("sklearn", "mostly-zero+csr-duplicates", "shares", "sparse-path"),
        ("sklearn", "planted-2-tiny+auto-rank+n_components-mle", "auto-rank", "rank-rule"),
    ],
)
def test_is_found_with_its_cause(spec, case, clause, cause):
    checks = {check.clause: check for check in evaluate_case(spec, case)}
    assert checks[clause].failed
    assert checks[clause].cause.id == cause


def test_two_faults_on_one_input_are_told_apart():
    checks = evaluate_case("sklearn", "strained-tiny+whiten")
    assert {check.cause.id for check in checks if check.failed} == {
        "absolute-threshold",
        "whitened-covariance",
    }
