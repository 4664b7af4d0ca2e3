"""The same bytes by every route, on every run."""

import os
import subprocess
import sys

import pytest

from pca_conformance.cli import main
from pca_reference import prover
from pca_vectors import generate as generator
from pca_vectors.codec import encode_vector
from pca_vectors.families import collect_definitions
from tests.vectors.support import VECTORS

DEFINITIONS = collect_definitions()


def _estimate_rotation_work(name):
    shape = VECTORS[name].shape
    return max(shape) * min(shape) ** 2


@pytest.mark.parametrize("method", ["jacobi", "svd"])
def test_both_textbook_routes_give_the_stored_bytes(method):
    small_ids = [name for name in DEFINITIONS if _estimate_rotation_work(name) <= 10_000]
    assert len(small_ids) > 300
    for name in small_ids:
        assert encode_vector(generator.build_vector(DEFINITIONS[name], method)) == encode_vector(
            VECTORS[name]
        ), name


def test_the_bytes_do_not_depend_on_gmpy2_or_on_the_process():
    command = [sys.executable, "-m", "pca_conformance", "vectors", "generate", "--check", "--jobs=2"]
    environment = os.environ | {"MPMATH_NOGMPY": "1", "PYTHONHASHSEED": "7"}
    process = subprocess.run(
        [*command, "ex*", "tie-*", "*x50"], env=environment, capture_output=True, text=True
    )
    assert (process.returncode, process.stderr) == (0, "")
    assert "all current" in process.stdout


def test_a_published_case_needs_both_routes_to_agree(monkeypatch):
    def build_stub(definition, method):
        return VECTORS[{"jacobi": "six-points", "svd": "four-points"}[method]]

    monkeypatch.setattr(generator, "build_vector", build_stub)
    with pytest.raises(ArithmeticError, match="six-points: the Jacobi and SVD routes disagree"):
        generator.generate_vectors([DEFINITIONS["six-points"]])


@pytest.mark.parametrize("method", ["jacobi", "svd", "refine"])
def test_the_method_option_selects_the_solver_and_names_skipped_vectors(method, monkeypatch, capsys):
    methods, propose_eigenpairs = set(), prover.propose_eigenpairs
    monkeypatch.setattr(
        prover,
        "propose_eigenpairs",
        lambda *arguments: methods.add(arguments[-1]) or propose_eigenpairs(*arguments),
    )
    monkeypatch.setattr(generator, "MAX_ROTATION_ORDER", 5)
    ids = ["six-points", "rows-drifting-f64", "circulant-8"]
    assert main(["vectors", "generate", "--check", "--method", method, *ids]) == 0
    assert methods == {method}
    skipped = [f"Skipped circulant-8: its order, 8, is above 5, the limit for --method {method}"]
    assert capsys.readouterr().out.splitlines() == (
        ["3 vectors checked: all current."]
        if method == "refine"
        else [*skipped, "2 vectors checked: all current."]
    )
