"""Whatever a candidate returns, the suite gives a verdict and does not raise."""

import numpy as np
import pytest

from pca_conformance.engine.evaluator import open_candidate
from pca_conformance.engine.run import Run
from pca_conformance.engine.settings import Settings
from tests.zoo.sound import Probabilistic, Sound

CORRUPTIONS = {
    "nan": lambda value: value * np.nan,
    "infinite": lambda value: value + np.inf,
    "zero": lambda value: value * 0,
    "negative": lambda value: -np.abs(value) - 1,
    "huge": lambda value: value + 1e300,
    "complex": lambda value: value + 1j,
    "empty": lambda value: np.atleast_1d(value)[:0],
    "scalar": lambda value: 7.0,
    "cube": lambda value: np.ones((2, 2, 2)),
    "text": lambda value: "no",
}
WHOLE = ("components", "variances", "deviations", "singular_values", "ratios", "cumulative_ratios")
WHOLE += ("mean", "scores", "loadings", "contributions", "noise_variance", "covariance", "precision")
WHOLE += ("transform", "inverse_transform")
ALONE = ("components", "variances", "ratios", "scores", "loadings")


def compute_outputs(X, k):
    model = Probabilistic(k).fit(X)
    variances, ratios = model.explained_variance_, model.explained_variance_ratio_
    loadings = np.sqrt(variances)[:, None] * model.components_ / X.std(axis=0, ddof=1)
    values = (
        model.components_,
        variances,
        np.sqrt(variances),
        model.singular_values_,
        ratios,
        ratios.cumsum(),
    )
    values += (model.mean_, model.transform(X), loadings, (loadings**2).sum(axis=0), model.noise_variance_)
    values += (model.get_covariance(), model.get_precision(), model.transform, model.inverse_transform)
    return dict(zip(WHOLE, values, strict=True))


def make_corrupted_pca(name, corrupt, kept):
    def pca(X, k):
        answer = {key: value for key, value in compute_outputs(X, k).items() if key in kept}
        right = answer[name]
        if len(X) == 11:  # the first fits are left alone, so that the candidate is understood
            answer[name] = (lambda rows: corrupt(right(rows))) if callable(right) else corrupt(right)
        return answer

    return pca


@pytest.mark.parametrize("corruption", CORRUPTIONS)
def test_one_corrupted_output_fails(corruption):
    X = np.random.default_rng(0).normal(size=(11, 4)) * [4, 3, 2, 1] + 50
    for name, kept in [*((name, WHOLE) for name in WHOLE), *((name, [name]) for name in ALONE)]:
        with open_candidate(
            make_corrupted_pca(name, CORRUPTIONS[corruption], kept), in_process=True
        ) as evaluator:
            checks = evaluator.evaluate(evaluator.make_user_case(X, 2)).checks.values()
        assert any(check.failed and check.cause for check in checks), (name, kept)


@pytest.mark.parametrize("corruption", CORRUPTIONS)
def test_nonsense_for_invalid_input_gets_a_verdict(corruption):
    def pca(X, k):
        try:
            model = Sound(k).fit(X)
        except ValueError:
            nonsense = CORRUPTIONS[corruption](np.ones((3, 4)))
            return dict.fromkeys(("components", "variances", "scores"), nonsense)
        return {
            "components": model.components_,
            "variances": model.explained_variance_,
            "scores": model.transform(X),
        }

    run = Run(pca, Settings(in_process=True))
    tasks = [task for task in run.tasks if task.case and task.case.invalid_input]
    assert {check.outcome for task in tasks for check in run.execute_task(task).checks} <= {"pass", "fail"}
