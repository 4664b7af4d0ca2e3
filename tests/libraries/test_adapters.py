"""Bundled adapters on the real libraries. One that is not installed is skipped; `.ci/libraries` has some."""

import functools
import importlib
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from pca_conformance.candidates.protocol import WorkerError
from pca_conformance.candidates.specs import list_bundled_adapters
from pca_conformance.cli import main
from pca_conformance.engine.evaluator import open_candidate
from pca_conformance.engine.probe import probe_candidate
from pca_conformance.model.errors import CandidateError
from pca_conformance.model.request import Request
from scoreboard.explanation import run_snippet
from scoreboard.libraries import BY_NAME, LIBRARIES

ROOT = Path(__file__).parents[2]
B = np.array([[2.0, 1], [-2, -1], [1, 2], [-1, -2]])
HALVING = np.diag([4, 2, 1, 0.5])
# These are wrong even on a small ordinary input, for reasons on the scoreboard.
FAILS_THE_PROBE = {"mlpack": "input-unchanged", "statsmodels:nipals": "axes", "ml-pca:nipals": "axes"}
# The probe asks for fewer components than columns, where these two have documented limits.
FAILS_THE_PROBE |= {"torch": "axes", "faiss": "inverse", "faiss:all-rows": "inverse"}


def import_adapter(name):
    return importlib.import_module(f"pca_conformance.adapters.{name.replace('-', '_')}")


@functools.cache
def get_skip_reason(name):
    try:
        import_adapter(name).make_adapter("")
    except CandidateError as error:
        if "install it with" in str(error):
            return str(error)
        raise


def require_library(spec):
    if reason := get_skip_reason(spec.partition(":")[0]):
        pytest.skip(reason)


def list_specs(name):
    return [name, *(f"{name}:{variant}" for variant in import_adapter(name).VARIANTS)]


@pytest.mark.parametrize("spec", [spec for library in LIBRARIES for spec in list_specs(library.name)])
def test_conventions_are_translated(spec):
    require_library(spec)
    with open_candidate(spec, in_process=True) as evaluator:
        probed = probe_candidate(evaluator)
    failed = {check.clause for check in probed.failures}
    assert FAILS_THE_PROBE[spec] in failed if spec in FAILS_THE_PROBE else not failed
    min_digits = 3 if spec == "torch" else 5  # it is randomised, with no oversampling
    assert any(check.clause == "variances" and check.digits > min_digits for check in probed.checks)


@pytest.mark.parametrize(
    ("spec", "X", "asked", "clause"),
    [
        ("faiss", B + 1e4, {}, "variances"),
        ("opencv", B * 1e-8, {}, "variances"),
        ("opencv", np.vstack([HALVING, -HALVING]), {"share": 0.95}, "least-k"),
        ("spark", np.hstack([B + 1e8, 0 * B]), {}, "variances"),
        ("ml-pca:nipals", [[1, 0], [-1, 0], [0, 3], [0, -3.0]], {"k": 1}, "variances"),
        ("octave", np.outer([1.0, 2, 3, 4], [1, 1, 1]), {"k": 2}, "answers"),
    ],
)
def test_an_adapter_does_not_hide_a_fault(spec, X, asked, clause):
    require_library(spec)
    with open_candidate(spec, in_process=True) as evaluator:
        assert evaluator.evaluate(evaluator.make_user_case(X, **asked)).checks[clause].failed


@pytest.mark.parametrize("spec", ["r", "octave", "ml-pca"])
def test_a_refusal_leaves_the_worker_in_step(spec):
    require_library(spec)
    adapter = import_adapter(spec).make_adapter("")
    with pytest.raises(WorkerError):
        adapter.fit(np.empty((0, 2)), Request(1))
    np.testing.assert_allclose(abs(adapter.fit(B, Request(2))["components"]), np.sqrt(0.5))


def test_r_passes_a_whole_textbook_run(tmp_path):
    require_library("r")
    command = [sys.executable, "-m", "pca_conformance", "run", "--impl=r", "--profile=textbook"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout
    assert "CONFORMS: r (R prcomp" in done.stdout


@pytest.mark.parametrize("name", ["opencv", "faiss", "statsmodels"])
def test_a_snippet_runs_without_this_package(name):
    require_library(name)
    snippet = import_adapter(name).make_adapter("").make_snippet(Request(2))
    assert "pca_conformance" not in snippet
    printed = run_snippet(f"import numpy as np\nX = np.array({B.tolist()})\n{snippet}", "python")
    first, second = map(float, re.search(r"variances \[(.*)\]", printed)[1].split())
    assert first / second == pytest.approx(9, rel=1e-5)


@pytest.mark.parametrize(
    ("name", "advice"),
    [("opencv", "pip install opencv-python-headless"), ("r", "apt install r-base-core")],
)
def test_a_missing_library_says_how_to_get_it(name, advice, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "cv2", None)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(CandidateError, match=f"install it with: {advice}"):
        import_adapter(name).make_adapter("")


def test_a_missing_npm_package_is_one_line(monkeypatch, tmp_path, capsys):
    require_library("ml-pca")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NODE_PATH", raising=False)
    assert main(["probe", "--impl=ml-pca"]) == 4
    (line,) = capsys.readouterr().err.splitlines()
    assert line.endswith("install it with: npm install ml-pca")


@pytest.mark.parametrize("name", [name for name in list_bundled_adapters() if name != "numpy"])
def test_every_adapter_is_on_the_scoreboard_and_every_variant_in_the_docs(name):
    variants = import_adapter(name).VARIANTS
    assert set(BY_NAME[name].specs) <= set(list_specs(name))
    row = re.search(rf"^\| `{name}` .*", (ROOT / "docs/libraries.md").read_text("utf-8"), re.M)[0]
    assert [variant for variant in variants if f"`{variant}`" not in row] == []
