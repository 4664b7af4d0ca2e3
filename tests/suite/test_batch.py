"""A teacher's directory gets one row for each submission, whatever the submissions do."""

import csv

import pytest

from pca_conformance.cli import main

MARKUP_NAME = "=1+1<img src=x>.py"


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row["candidate"]: row for row in csv.DictReader(file)}


def test_a_bad_submission_costs_its_own_row_only(project):
    project.write_library(name="a/pca.py", extra="open('scratch.txt', 'w')")
    project.write_library(name="b/pca.py", after="result['components'] = axes * 2")
    project.write_library(name="hang.py", extra="while len(X) == 10: print('x' * 999)")
    project.write_library(name="crash.py", extra="import os; os.abort()")
    project.write_library(name=MARKUP_NAME, extra="if len(X) == 10: raise ValueError('<script>')")
    project.write_library(name=".ipynb_checkpoints/old.py")
    project.write_file("syntax.py", "def pca(:")
    result = project.run_module(
        "pca_conformance",
        "batch",
        ".",
        "--profile=textbook",
        "--time-limit=1",
        "--csv=marks.csv",
        "--html=pages",
    )
    assert (result.returncode, "no sandbox" in result.stdout) == (1, True), result.stderr
    rows = read_rows(project.path / "marks.csv")
    assert {name: (row["verdict"], row["causes"]) for name, row in rows.items()} == {
        "a/pca.py": ("conforms", ""),
        "b/pca.py": ("does not conform", "axes-not-unit"),
        "hang.py": ("does not conform", "hang"),
        "crash.py": ("does not conform", "crash"),
        f"'{MARKUP_NAME}": ("does not conform", "refusal"),
        "syntax.py": ("not loaded", ""),
    }
    assert int(rows["a/pca.py"]["passed"]) > 1000
    pages = {path.name: path.read_text("utf-8") for path in (project.path / "pages").iterdir()}
    assert len(pages) == len(rows) + 1
    assert "Lesson units" in pages["b-pca.html"]
    assert "SyntaxError" in pages["syntax.html"]
    assert not any("<script" in page or "<img" in page for page in pages.values())
    assert not [*project.path.rglob("scratch.txt"), *project.path.rglob("__pycache__")]


def test_specs_are_judged_together(project):
    project.write_library()
    result = project.run_module(
        "pca_conformance", "batch", "numpy:svd", "mylib", "--profile=textbook", "--jobs=1"
    )
    assert (result.returncode, "conforms: 2" in result.stdout) == (0, True), result.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([".", "--csv=mylib.py"], "would replace the input"),
        ([".", "--html=site"], "did not write it"),
        (["site"], "has no .py or .ipynb file"),
        (["sklern"], "did you mean 'sklearn'"),
    ],
)
def test_a_bad_request_is_refused_before_the_run(project, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(project.path)
    project.write_library()
    project.write_file("site/index.html", "mine")
    assert main(["batch", *arguments]) == 4
    assert message in capsys.readouterr().err
