"""Another language can follow the recipes, match the checksums and judge an answer."""

import shutil
import subprocess
from pathlib import Path

import pytest

from pca_vectors import save_vectors
from pca_vectors.files import COMPLEX_CORPUS, CORPUS
from tests.vectors.support import VECTORS, mutate_document, select_tagged, write_document

EXAMPLE = Path(__file__).parents[2] / "examples" / "node"

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")


def _run_checker(*arguments):
    return subprocess.run(["node", EXAMPLE / "check.mjs", *arguments], capture_output=True, text=True)


def test_a_correct_pca_passes_the_whole_corpus():
    skipped = sum(vector.shape[1] > 100 for vector in VECTORS.values())
    process = _run_checker(CORPUS)
    assert process.stdout == f"{len(VECTORS) - skipped} passed, 0 failed, {skipped} skipped\n", process.stderr
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("correct", "incorrect", "message"),
    [
        ("X.length - ddof", "X.length", "variance 0 is off"),
        ("order.map((k) => axes[k])", "order.map((k) => axes.map((row) => row[k]))", "axis 0 is off"),
        ("scores = centred.map", "scores = X.map", "score 0 of row 0 is off"),
    ],
)
def test_a_faulty_pca_fails(correct, incorrect, message, tmp_path):
    save_vectors(select_tagged("textbook"), tmp_path)
    faulty = tmp_path / "faulty.mjs"
    faulty.write_text((EXAMPLE / "pca.mjs").read_text().replace(correct, incorrect))
    process = _run_checker(tmp_path, faulty)
    assert process.returncode == 1
    assert f"ordinary-10x5: {message}" in process.stdout


def test_a_changed_recipe_fails_its_checksum(tmp_path):
    write_document(tmp_path, mutate_document("shape-33x17-f32", ("input", "recipe", "noise", "seed"), 1))
    assert "does not match its checksum" in _run_checker(tmp_path).stderr


@pytest.mark.parametrize(
    ("body", "summary"),
    [
        ("throw new Error('no')", "0 passed, 1 failed, 1 skipped"),
        ("return {}", "0 passed, 2 failed, 0 skipped"),
    ],
)
def test_an_exception_or_a_missing_output_fails_unless_refusal_is_allowed(body, summary, tmp_path):
    save_vectors([VECTORS["four-points"], VECTORS["zero-data"]], tmp_path)
    module = tmp_path / "faulty.mjs"
    module.write_text(f"export default async () => {{ {body}; }};")
    process = _run_checker(tmp_path, module)
    assert (process.returncode, process.stdout.splitlines()[-1]) == (1, summary)


def test_another_format_is_refused():
    assert "expected the format pca-vector/1" in _run_checker(COMPLEX_CORPUS).stderr
