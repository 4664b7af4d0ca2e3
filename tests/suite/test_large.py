"""The profile `large`, on small tables that take the same route as its own."""

import numpy as np
import pytest
from sklearn.decomposition import PCA

from pca_conformance import check, declare
from pca_conformance.cases import large
from pca_conformance.cases.sizes import make_harmonic_scales
from pca_conformance.engine import planning
from pca_conformance.engine.evaluator import open_candidate
from pca_conformance.execution import scheduling
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.declaration import Declaration
from pca_conformance.model.exact_table import ExactTable, SparseExactTable
from pca_conformance.model.sample import Sample
from tests.zoo import sound
from tests.zoo.registry import load_correct_pcas

TALL = ExactTable((2003, 12), "float64", make_harmonic_scales(12, 2**20), 2**20)
WIDE = ExactTable((300, 400), "float32", make_harmonic_scales(7, 2**10), 2**6)
SPARSE = SparseExactTable((403, 600), "float64", make_harmonic_scales(12, 2**20), 2**18)


def evaluate_table(candidate, table, form=""):
    with open_candidate(candidate, in_process=True) as evaluator:
        return evaluator.evaluate(large.make_table_case(evaluator.capabilities, table, 3, form)).checks


def list_outcomes(checks, outcome):
    return {name for name, one in checks.items() if one.outcome == outcome}


@pytest.mark.parametrize("table", [TALL, WIDE], ids=["tall", "wide"])
@pytest.mark.parametrize(
    "name", ["Everything", "HidesItsAxes", "plain_svd", "scores_only", "shares_and_uncentred_scores"]
)
def test_a_correct_pca_passes_on_the_held_rows(name, table):
    assert len(table.held_indices) < table.shape[0] / 2
    checks = evaluate_table(load_correct_pcas()[name], table)
    assert not any(one.failed for one in checks.values())
    assert {"variances", "golden-scores", "uncorrelated-scores"} <= list_outcomes(checks, "pass")


def test_a_sparse_table_has_the_values_of_its_dense_form():
    matrix = SPARSE.make_array()
    dense = SPARSE.make_rows(np.arange(403))
    np.testing.assert_array_equal(matrix.toarray(), dense)
    assert matrix.nnz < dense.size / 4
    reference = Sample.from_large_table(SPARSE).reference
    variances = np.linalg.svd(dense - dense.mean(axis=0), compute_uv=False) ** 2 / 402
    np.testing.assert_allclose(reference.variances[:12] * reference.unit**2, variances[:12], rtol=1e-13)
    checks = evaluate_table(PCA(svd_solver="auto", random_state=0), SPARSE, "csr")
    assert {"variances", "eigenpairs", "scores", "shares"} <= list_outcomes(checks, "pass")


class TransformLosesLastBlock(sound.Sound):
    def transform(self, X):
        return super().transform(X) * (np.arange(len(X)) < 2000)[:, None]


class TransformLosesLastRow(sound.Sound):
    def transform(self, X):
        return super().transform(X)[:2002]


class FitsFirstRows(sound.Sound):
    def fit(self, X):
        return super().fit(X[:2000])


@pytest.mark.parametrize(
    ("candidate", "clause"),
    [(TransformLosesLastBlock, "scores"), (TransformLosesLastRow, "answers"), (FitsFirstRows, "variances")],
)
def test_a_fault_in_the_last_rows_is_caught(candidate, clause):
    assert evaluate_table(candidate, TALL)[clause].failed


def test_each_partition_generates_its_own_rows():
    @declare(options=["partitions"])
    def fit_partitions(X, k):
        if isinstance(X, ExactTable):
            X = np.vstack([X.make_rows(part) for part in np.array_split(np.arange(X.shape[0]), 7)])
        values, vectors = np.linalg.eigh(np.cov(X.T))
        return {"variances": values[::-1][:k], "components": vectors.T[::-1][:k]}

    assert {"variances", "axes"} <= list_outcomes(evaluate_table(fit_partitions, TALL, "partitions"), "pass")


def test_the_profile_has_its_documented_sizes():
    def list_shapes(*options):
        capabilities = Capabilities(Declaration(), frozenset(), frozenset(options))
        return [case.sample.shape for case in large.generate_large_cases(capabilities)]

    assert list_shapes("sparse") == [(5000, 20_000), (1_000_000, 768), (200_000, 20_000)]
    rows, columns = list_shapes("partitions")[-1]
    assert rows * columns > 2**31


class RunsOutOfMemory(sound.Sound):
    def fit(self, X):
        if len(X) > 2000:
            raise MemoryError
        return super().fit(X)


@pytest.mark.parametrize(("candidate", "limit"), [(sound.Sound, 300_000), (RunsOutOfMemory, 10**9)])
def test_a_case_that_memory_rules_out_is_named(monkeypatch, capsys, candidate, limit):
    monkeypatch.setattr(
        large, "_TABLES", [(ExactTable((64, 8), "float64", (9, 5, 2)), 2, "", ""), (TALL, 3, "", "")]
    )
    monkeypatch.setattr(
        planning, "_generate_cases", lambda capabilities, *_: large.generate_large_cases(capabilities)
    )
    monkeypatch.setattr(planning, "_generate_searches", lambda *_: ())
    monkeypatch.setattr(scheduling, "get_memory_limit", lambda: limit)
    report = check(candidate, profile="large", in_process=True)
    assert (report.verdict, report.exit_status) == ("incomplete", 5)
    assert "Memory rules out table-2003x12-f64+k3" in " ".join(str(report).split())
    assert "large case 2 of 2: table-2003x12-f64+k3" in capsys.readouterr().err
