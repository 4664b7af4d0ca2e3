"""Correct streaming PCAs in styles that the cases of `partial_fit` could mistake for faults."""

import numpy as np
import pytest

from pca_conformance.engine.run import Run
from pca_conformance.engine.settings import Settings
from tests.zoo.sound import Streaming


class KeepsTenMoreDirections(Streaming):
    def fit(self, X):
        self.n = 0
        return Streaming.partial_fit(self, X)

    def partial_fit(self, X):
        if self.n:
            values, vectors = np.linalg.eigh(self.scatter)
            values[: -len(self.components_) - 10] = 0
            self.scatter = vectors * values @ vectors.T
        return super().partial_fit(X)


class HasPublicHelpers(Streaming):
    def accumulate_covariance(self, X):
        return self.partial_fit(X)

    def remove_last_component(self):
        self.n_components = len(self.components_) - 1


class FailsLateOnNan(Streaming):
    """It does not refuse NaN, so it promises nothing about its state afterwards."""

    def partial_fit(self, X):
        if self.n and np.isnan(X).any():
            self.n += len(X)
            np.linalg.svd(X)
        return super().partial_fit(X)


class TakesColumns(Streaming):
    pca_conformance = {"observations": "columns"}  # noqa: RUF012

    def convert_input(self, X):
        return super().convert_input(X.T)

    def transform(self, X):
        return super().transform(X).T

    def inverse_transform(self, Y):
        return super().inverse_transform(Y.T).T


@pytest.mark.parametrize("pca", [KeepsTenMoreDirections, HasPublicHelpers, FailsLateOnNan, TakesColumns])
def test_batches_and_refits_pass(pca):
    with Run(pca, Settings(in_process=True)) as run:
        for task in run.tasks:
            is_selected = task.case and (
                task.case.request.batches or task.id.startswith("ordinary-small+refit")
            )
            if is_selected and task.case.sample.shape[0] < 1000:
                run.execute_task(task)
    report = run.make_report()
    assert not report.new_failures
    assert "partial-fit" in {check.clause for check in report.checks if check.outcome == "pass"}
