"""A baseline passes an unchanged library on any machine, and never hides a regression."""

import json
import os
import platform
from pathlib import Path

import numpy as np
import pytest

from pca_conformance import check

STORED = Path(__file__).parent / "stored"
KNOWN = "--conformance-known-failures=known.json"
WRITE = (KNOWN, "--conformance-write-known-failures")


def make_pca(rejects=lambda rows, columns: False, error=ValueError, bias=0.0, biased_rows=(10,)):
    def pca(X, n_components):
        X = np.asarray_chkfinite(X, dtype=float)
        if rejects(*X.shape):
            raise error("rejected")
        _, s, axes = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
        variances = s**2 / (len(X) - 1) * (1 + bias * (len(X) in biased_rows))
        return {"components": axes[:n_components], "variances": variances[:n_components]}

    return pca


@pytest.fixture
def run_suite(tmp_path):
    def check_with_baseline(pca, write=False, **options):
        options = {"profile": "textbook", "in_process": True} | options
        return check(pca, known_failures=tmp_path / "known.json", write_known_failures=write, **options)

    return check_with_baseline


def has_ten_rows(rows, columns):
    return rows == 10


@pytest.mark.parametrize(
    ("before", "regressions"),
    [
        (
            {"rejects": has_ten_rows},
            {
                "refusal spreads": {"rejects": lambda rows, columns: rows in (10, 11)},
                "another error": {"rejects": has_ten_rows, "error": IndexError},
            },
        ),
        (
            {"bias": 1e-9},
            {
                "bias spreads": {"bias": 1e-9, "biased_rows": (10, 11)},
                "far worse": {"bias": 1e-7},
                "bias becomes an error": {"rejects": has_ten_rows},
            },
        ),
    ],
    ids=["refusal", "bias"],
)
def test_a_regression_is_new(run_suite, before, regressions):
    assert run_suite(make_pca(**before), write=True)
    unchanged = run_suite(make_pca(**before))
    assert (unchanged.verdict, bool(unchanged)) == ("does not conform", True)
    statuses = {name: run_suite(make_pca(**after)).exit_status for name, after in regressions.items()}
    assert statuses == dict.fromkeys(regressions, 1)


def test_a_somewhat_larger_error_and_another_search_are_known(run_suite):
    run_suite(make_pca(bias=1e-9), write=True)
    assert all(run_suite(make_pca(bias=3e-9), seed=seed) for seed in (1, 2))


def test_a_case_that_passed_narrowly_may_fail_narrowly(run_suite):
    assert run_suite(make_pca(bias=2e-14), write=True).conforms
    report = run_suite(make_pca(bias=9e-14))
    assert (report.verdict, bool(report)) == ("does not conform", True)


def test_a_fixed_failure_is_reported(run_suite):
    run_suite(make_pca(rejects=has_ten_rows), write=True)
    assert run_suite(make_pca()).fixed == [["answers", "refusal"]]


def test_version_1_opens_names_its_limits_and_migrates_with_its_notes(run_suite, tmp_path):
    path = tmp_path / "known.json"
    document = json.loads((STORED / "known-failures-1.json").read_text())
    document["causes"]["refusal"] = {"note": "see our tracker", "clauses": ["answers"], "ticket": 7}
    path.write_text(json.dumps(document))
    pca = make_pca(rejects=has_ten_rows)
    report = run_suite(pca)
    assert report
    assert "cannot detect" in " ".join(repr(report).split())
    run_suite(pca, write=True)
    assert json.loads(path.read_text())["causes"].keys() == document["causes"].keys()
    run_suite(pca, write=True, profile="default", max_rows=10, max_columns=2)
    migrated = json.loads(path.read_text())
    assert (migrated["version"], list(migrated["causes"])) == (2, ["refusal"])
    entry = migrated["causes"]["refusal"]
    assert (entry["note"], entry["ticket"]) == ("see our tracker", 7)
    assert entry["profiles"]["default"]["smith-tutorial"] == "ValueError"
    run_suite(make_pca(), write=True)
    assert json.loads(path.read_text())["causes"]["refusal"] == entry | {
        "profiles": {"default": entry["profiles"]["default"]}
    }


def test_a_partial_run_does_not_write(project):
    project.write_library(after="if len(X) == 10: result['variances'] *= 0.9")
    assert project.run_in_process(*WRITE).returncode == 0
    written = project.read_json("known.json")
    assert "variances" in written["causes"]["mixed-divisors"]["clauses"]
    assert project.run_in_process(*WRITE, "-k", "nist").returncode == 4
    assert project.read_json("known.json") == written
    known = project.run_in_process(KNOWN)
    assert (known.returncode, "xfailed" in known.stdout) == (0, True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": "mine"}, "not a pca-conformance-known-failures"),
        ({"version": 3}, "format version 3"),
        ({"causes": []}, "must map"),
        ({"causes": {"no-such-cause": {"clauses": []}}}, "no cause 'no-such-cause'"),
        ({"causes": {"crash": {"clauses": ["answer"]}}}, "no clause 'answer'"),
        ({"causes": {"crash": ["answers"]}}, "damaged"),
    ],
)
def test_a_damaged_or_foreign_file_is_refused_and_kept(run_suite, tmp_path, change, message):
    text = json.dumps({"format": "pca-conformance-known-failures", "version": 1} | change)
    (tmp_path / "known.json").write_text(text)
    with pytest.raises(ValueError, match=message):
        run_suite("numpy", write=True)
    assert (tmp_path / "known.json").read_text() == text


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the kernels are those of x86-64")
def test_scikit_learns_baseline_holds_under_another_blas_kernel_and_seed(project):
    def check_with_kernel(kernel, **options):
        options |= {"known_failures": "known.json", "in_process": True}
        script = f"""
            from pca_conformance import check
            from pca_conformance.engine import safe_ranges
            safe_ranges.MAX_FIT_COUNT = 0  # they are no part of a baseline
            report = check("sklearn", **{options})
            assert report, report
        """
        project.write_file("script.py", script)
        result = project.run_module("script", isolated=False, env=os.environ | {"OPENBLAS_CORETYPE": kernel})
        assert result.returncode == 0, result.stderr

    check_with_kernel("Haswell", write_known_failures=True)
    assert len((project.path / "known.json").read_text("utf-8").splitlines()) < 1000
    check_with_kernel("Nehalem", seed=1)
