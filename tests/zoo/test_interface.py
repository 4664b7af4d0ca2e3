"""Libraries differ legitimately in each feature. Each PCA here is run on the cases of the features alone."""

import functools
import json
import re

import numpy as np
import pytest
from sklearn import decomposition

from pca_conformance import check
from pca_conformance.engine.run import Run
from pca_conformance.engine.settings import Settings
from tests.zoo import sound, sound_features
from tests.zoo.registry import load_faulty_pcas


def run_feature_cases(pca, clause=None, **declared):
    with Run(pca, Settings(in_process=True, declared=declared)) as run:
        for task in run.tasks:
            if task.case and task.case.dedicated_check and clause in (None, *task.clauses):
                run.execute_task(task)
    return run.make_report()


class TwoByDefault(sound.Sound):
    def __init__(self, n_components=2):
        self.n_components = n_components


class UncentredWithOwnDivisor(sound_features.Uncentred):
    def get_divisor(self):
        return self.n - self.center


class UncentredWithOptions(UncentredWithOwnDivisor):
    def __init__(self, n_components=None, center=True, whiten=False, solver="svd"):
        self.n_components, self.center, self.whiten = n_components, center, whiten
        assert solver in ("svd", "eigen")


class UncentredLikeTruncatedSvd(sound_features.Uncentred):
    def store_components(self, variances, axes):
        super().store_components(variances, axes)
        self.explained_variance_ = (self.data @ self.components_.T).var(axis=0, ddof=int(self.center))
        self.explained_variance_ratio_ = (
            self.explained_variance_ / self.data.var(axis=0, ddof=int(self.center)).sum()
        )


class WeightsMultiplyColumns(sound_features.ColumnWeighted):
    def get_factors(self):
        return 1 if self.column_weights is None else self.column_weights / np.mean(self.column_weights)


def fit_with_column_metric(X, k, col_w=None):
    """The axes are orthonormal in the metric of the weights."""
    factors = 1 if col_w is None else np.sqrt(col_w)
    model = sound.Sound(k).fit(X * factors)
    return {"components": model.components_ / factors, "scores": model.transform(X * factors)}


class FallsBackToApproximation(sound.Sound):
    """Its code mentions 'full', which is no solver."""

    def __init__(self, n_components=None, method="svd"):
        self.n_components, self.method = n_components, method

    def decompose_data(self, centred):
        variances, axes = super().decompose_data(centred)
        return variances * (
            1 if self.method in ("svd", "eigh") else 0.99 if self.method == "power" else 0.9
        ), axes


class ManyFlags(sound.Sound):
    def __init__(self, n_components=None, copy=True, ascending=False, unit_rows=False, plot=False):
        self.n_components, self.copy, self.ascending, self.unit_rows = (
            n_components,
            copy,
            ascending,
            unit_rows,
        )
        assert not plot

    def convert_input(self, X):
        X = np.array(X, dtype=float) if self.copy else np.asarray(X, dtype=float)
        return X / np.linalg.norm(X, axis=1, keepdims=True) if self.unit_rows else X

    def centre_rows(self, X):
        X -= self.mean_
        return X

    def decompose_data(self, centred):
        return [
            part[: self.n - 1][:: -1 if self.ascending else 1] for part in super().decompose_data(centred)
        ]

    def choose_count(self, variances):
        return min(self.n_components or self.m, len(variances))


class ScoresByReconstruction(sound.Probabilistic):
    def score_samples(self, X):
        return -((X - self.inverse_transform(self.transform(X))) ** 2).sum(axis=1)

    def score(self, X):
        return self.score_samples(X).mean()


class FittedStatistics(sound.Standardizing):
    def fit(self, X):
        scores = super().fit(X).transform(X)
        self.t2_ = (scores**2 / self.explained_variance_).sum(axis=1)
        self.spe_ = (((X - self.inverse_transform(scores)) / self.scale) ** 2).sum(axis=1)
        self.hotellings_t2_ = np.cumsum(scores**2 / self.explained_variance_, axis=1)
        return self


class CountsWeights(sound.Weighted):
    @property
    def n_samples_(self):
        return self.weights.sum()


def define_local_class():
    class Local(sound.Whitening):
        def __init__(self, n_components=None):
            self.n_components, self.callback = n_components, lambda: None

    return Local


class ConjugateAxes(sound_features.Hermitian):
    def decompose_data(self, centred):
        variances, axes = super().decompose_data(centred)
        return variances, axes.conj()

    def project_rows(self, X):
        return (X - self.mean_) @ self.components_.T

    def inverse_transform(self, Y):
        return Y * self.get_score_scale() @ self.components_.conj() + self.mean_


def fit_complex_scores(X, k, standardize=False):
    centred = X.astype(np.result_type(X, float)) - X.mean(axis=0, dtype=np.result_type(X, float))
    centred /= centred.std(axis=0) if standardize else 1
    return {"scores": centred @ np.linalg.svd(centred, full_matrices=False)[2][:k].conj().T}


class ImputesOnlyInFit(sound_features.Imputing):
    transform = sound.Sound.transform


class DiscardsImaginaryPart(sound.Sound):
    def project_rows(self, X):
        return (X - self.mean_) @ self.components_.conj().T


class KeepsAnyDtype(sound.Sound):
    def convert_input(self, X):
        return np.array(X) * 1.0


class DropsImaginaryPartOfAxes(KeepsAnyDtype):
    def decompose_data(self, centred):
        variances, axes = super().decompose_data(centred)
        return variances, axes.real if np.iscomplexobj(axes) else axes


class RequiresCountOrShare(sound.Sound):
    def __init__(self, n_components=None, variance_threshold=None):
        if n_components is None and variance_threshold is None:
            raise ValueError("pass n_components or variance_threshold")
        self.n_components = n_components


@pytest.mark.parametrize(
    ("clause", "pca"),
    [
        ("default-count", sound.Eigen),
        ("default-count", TwoByDefault),
        ("auto-rank", sound_features.RankEstimating),
        ("uncentred", sound_features.Uncentred),
        ("uncentred", UncentredWithOwnDivisor),
        ("uncentred", UncentredWithOptions),
        ("uncentred", UncentredLikeTruncatedSvd),
        ("column-weights", sound_features.ColumnWeighted),
        ("column-weights", WeightsMultiplyColumns),
        ("column-weights", fit_with_column_metric),
        ("solver-choice", sound_features.TwoSolvers),
        ("solver-choice", FallsBackToApproximation),
        ("flags", sound_features.Scaling),
        ("flags", ManyFlags),
        ("likelihood", sound_features.Scoring),
        ("row-statistics", sound_features.Monitoring),
        ("row-statistics", FittedStatistics),
        ("lengths", sound.Streaming),
        ("lengths", CountsWeights),
        ("accessors", sound_features.Scoring),
        ("copies", sound.Streaming),
        ("copies", define_local_class()),
        ("seed", sound_features.Seeded),
        ("complex", sound_features.Hermitian),
        ("complex", ConjugateAxes),
        ("complex", fit_complex_scores),
        ("imputation", sound_features.Imputing),
        ("imputation", ImputesOnlyInFit),
    ],
)
def test_a_correct_feature_passes(clause, pca):
    report = run_feature_cases(pca, clause)
    outcomes = {check.outcome for check in report.checks}
    assert "pass" in outcomes
    assert outcomes <= {"pass", "uninformative"}, report


@pytest.mark.parametrize(
    ("clause", "pca"),
    [
        ("default-count", RequiresCountOrShare),
        ("default-count", sound.Sound(3)),
        ("likelihood", ScoresByReconstruction),
        ("complex", DiscardsImaginaryPart),
        ("complex", KeepsAnyDtype),
        ("complex", DropsImaginaryPartOfAxes),
        ("solver-choice", functools.partial(sound_features.TwoSolvers, solver="svd")),
        ("solver-choice", sound_features.TwoSolvers(solver="eigen")),
        ("uncentred", functools.partial(sound_features.Uncentred, center=True)),
    ],
)
def test_a_feature_that_is_absent_or_fixed_is_not_run(clause, pca):
    assert not run_feature_cases(pca, clause).checks


def test_a_declared_parameter_stays_fixed():
    assert not run_feature_cases(
        sound_features.TwoSolvers, "solver-choice", parameters={"solver": "svd"}
    ).checks


def test_a_copy_is_read_under_the_names_of_the_original():
    class Renamed:
        def __init__(self, n_components):
            self.n_components = n_components

        def fit(self, X):
            self.w = sound.Sound(self.n_components).fit(X).components_

        def __getstate__(self):
            return vars(self) | {"w": self.w[::-1]}

    report = run_feature_cases(Renamed, "copies", attributes={"components": "w"})
    assert {check.outcome for check in report.checks} == {"fail"}


def test_without_excludes_a_feature():
    assert not run_feature_cases(sound_features.Hermitian, "complex", without="complex").checks


def test_a_declared_feature_that_cannot_be_used_is_listed():
    report = run_feature_cases(sound.Sound, "uncentred", options="uncentred")
    assert "option uncentred" in report.candidate.not_judged


@pytest.mark.parametrize(
    "name", ["InverseDropsImaginaryPart", "TransformImputesTheMean", "InverseKeepsColumnWeights"]
)
def test_a_saved_case_fails_again(name, tmp_path):
    entry, path = load_faulty_pcas()[name], tmp_path / "case.json"
    report = run_feature_cases(entry.pca, entry.clause)
    failure = next(one for one in report.checks if one.failed)
    path.write_text(json.dumps(report.cases[failure.case].replay))
    assert check(entry.pca, replay=[path], in_process=True).checks == [failure]


def test_a_declared_feature_must_work():
    report = run_feature_cases(DiscardsImaginaryPart, "complex", options="complex")
    assert {check.cause.id for check in report.checks if check.failed} == {"complex-path"}


def test_an_approximate_solver_is_run_only_with_a_tolerance():
    exact = run_feature_cases(sound_features.TwoSolvers, "solver-choice")
    assert exact.candidate.not_judged[-1] == "parameter solver = randomized"
    for tolerance, fails in ((0.05, False), (1e-4, True)):
        report = run_feature_cases(sound_features.TwoSolvers, "solver-choice", tolerance=tolerance)
        assert any(check.failed for check in report.checks) == fails
        assert not any(name.startswith("parameter") for name in report.candidate.not_judged)


def test_what_is_not_tried_is_listed():
    assert "parameter plot" in run_feature_cases(ManyFlags, "none").candidate.not_judged
    listed = run_feature_cases(FittedStatistics, "none").candidate.not_judged
    assert {"t2_", "spe_", "hotellings_t2_"}.intersection(listed) == {"hotellings_t2_"}
    assert "parameter svd_solver = arpack/covariance_eigh/full/randomized" in (
        run_feature_cases("sklearn", "none").candidate.not_judged
    )


def test_a_fault_of_the_plain_fit_is_not_blamed_on_a_feature():
    class DoublesShares(sound_features.TwoSolvers):
        def compute_shares(self, variances, k):
            return 2 * super().compute_shares(variances, k)

    assert {check.outcome for check in run_feature_cases(DoublesShares, "solver-choice").checks} == {
        "blocked"
    }


def test_a_fault_of_truncation_is_not_blamed_on_the_rank_rule():
    class SharesOfKept(sound_features.RankEstimating):
        def compute_shares(self, variances, k):
            return super().compute_shares(variances[:k], k)

    assert {check.outcome for check in run_feature_cases(SharesOfKept, "auto-rank").checks} == {"blocked"}


def test_scikit_learn_fails_only_by_late_centring_and_in_its_rank_rule():
    report = run_feature_cases(decomposition.PCA)
    pattern = r"(.*far|ordinary-single)\+.*svd_solver-covariance_eigh|planted-2-ti(ny|ed)\+.*"
    assert [one.case for one in report.checks if one.failed and not re.fullmatch(pattern, one.case)] == []
    passed = {check.clause for check in report.checks if check.outcome == "pass"}
    assert passed >= {"default-count", "auto-rank", "solver-choice", "flags", "likelihood", "copies", "seed"}
