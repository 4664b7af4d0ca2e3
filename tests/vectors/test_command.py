"""`pca-conformance vectors`, as a user runs it."""

import json
import os
import shutil

import numpy as np
import pytest

from pca_conformance.cli import main
from pca_vectors import TAGS, families, files, load_folder, load_vector, save_vectors
from pca_vectors.codec import encode_vector
from pca_vectors.families import published
from tests.vectors.support import (
    VECTORS,
    mutate_document,
    read_bundled_document,
    select_tagged,
    write_document,
)


@pytest.fixture
def run_vectors(capsys, tmp_path, monkeypatch):
    """Run the command in an empty directory, check its status, and return what it printed."""
    monkeypatch.chdir(tmp_path)

    def run_vectors(*arguments, status=0):
        assert main(["vectors", *arguments]) == status
        printed = capsys.readouterr()
        return printed.err if status == 4 else printed.out

    return run_vectors


def test_list(run_vectors):
    assert len(run_vectors("list").splitlines()) == len(VECTORS)
    assert len(run_vectors("list", "--tag", "textbook").splitlines()) == len(select_tagged("textbook"))
    assert run_vectors("list", "four-*", "--tag=float32", "--tag=scale").split()[:3] == [
        "four-points-times-1e-8-f32",
        "4x2",
        "float32",
    ]


def test_tags(run_vectors):
    assert [line.split()[0] for line in run_vectors("tags").splitlines() if line[0] != " "] == list(TAGS)


def test_show(run_vectors, file_regression):
    file_regression.check(run_vectors("show", "example-16.1-as-printed"), encoding="utf-8")
    assert json.loads(run_vectors("show", "four-points", "--json")) == read_bundled_document("four-points")
    assert len(run_vectors("show", "shape-16x501-f32").splitlines()) < 40


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["show", "four-point"], "did you mean 'four-points'"),
        (["show", "absent.json"], "absent.json: No such file"),
        (["generate", "zzz*"], "no vector has the id 'zzz*'"),
        (["list", "--tag", "texbook"], "did you mean 'textbook'"),
        (["export", "out", "--tag=wide", "--tag=matrix"], "none of those"),
        (["verify", "absent"], "absent: not a directory"),
        (["verify", "."], "holds no vector"),
    ],
)
def test_usage_errors_print_one_line(run_vectors, arguments, message):
    [line] = run_vectors(*arguments, status=4).splitlines()
    assert message in line


def test_export_then_verify(run_vectors, tmp_path):
    run_vectors("export", "out", "shape-33x17-*", "--expand")
    assert all("rows" in vector.document["input"] for vector in load_folder("out"))
    assert (tmp_path / "out" / "pca-vector-1.schema.json").is_file()
    assert run_vectors("verify", "out") == "Proved every digit of 2 vectors.\n"
    write_document(tmp_path / "out", mutate_document("four-points", ("expected", "mean", 1), "1"))
    (tmp_path / "out" / "cut.json").write_text('{"format": ')
    cut, incorrect, summary = run_vectors("verify", "out", status=1).splitlines()
    assert "cut.json: not JSON" in cut
    assert incorrect.endswith("vector.json: expected.mean[1]: is 1, but must be 0")
    assert summary == "2 of 4 vectors failed."


@pytest.mark.parametrize(
    "arguments", ["out --tag float32 four-*", "out four-* --tag float32", "--tag float32 out four-*"]
)
def test_export_takes_options_before_or_after_the_ids(run_vectors, arguments):
    run_vectors("export", *arguments.split())
    expected = {vector.id for vector in select_tagged("float32") if vector.id.startswith("four-")}
    assert {vector.id for vector in load_folder("out")} == expected


def test_export_needs_no_ids(run_vectors):
    run_vectors("export", "out", "--tag", "published")
    assert len(load_folder("out")) == len(select_tagged("published"))


def test_generate_and_check(run_vectors, tmp_path):
    path = tmp_path / "out" / "six-points.json"
    arguments = ["generate", "six-points", "--out", "out"]
    assert "six-points.json: missing" in run_vectors(*arguments, "--check", status=1)
    assert not path.parent.exists()
    run_vectors(*arguments)
    assert path.read_bytes() == encode_vector(VECTORS["six-points"])
    assert "all current" in run_vectors(*arguments, "--check")
    path.write_text("stale")
    assert "six-points.json: out of date" in run_vectors(*arguments, "--check", status=1)
    assert path.read_text() == "stale"


def test_orphaned_files_are_removed_only_from_the_bundled_directory(run_vectors, tmp_path, monkeypatch):
    stray = write_document(tmp_path, {})
    monkeypatch.setattr("pca_vectors.generate.generate_vectors", lambda *_: [VECTORS["six-points"]])
    run_vectors("generate", "--out", ".")
    monkeypatch.setattr(files, "CORPUS", tmp_path)
    run_vectors("generate", "six-points")
    assert "vector.json: no family makes it" in run_vectors("generate", "--check", status=1)
    assert stray.exists()
    run_vectors("generate")
    assert [path.name for path in tmp_path.iterdir()] == ["six-points.json"]


def test_make_from_a_csv_file(run_vectors, tmp_path):
    (tmp_path / "My Marks.csv").write_text("x,y\n2,2\n3,4\n3,5\n4,5\n5,6\n7,8\n")
    arguments = ["make", "My Marks.csv", "--out", "mine", "--standardize"]
    assert "Columns used: x, y" in run_vectors(*arguments)
    assert load_vector("mine/my-marks.json").expected == VECTORS["exercise-16.1"].expected
    run_vectors(*arguments)
    assert "--force" in run_vectors(*arguments, "--digits=80", status=4)
    run_vectors(*arguments, "--digits=80", "--dtype=float32", "--force")
    [vector] = load_folder("mine")
    assert (vector.digits, vector.dtype) == (80, "float32")
    run_vectors("verify", "mine")


def test_make_from_a_matrix_and_from_an_npy_file(run_vectors):
    run_vectors("make", "sample:example-16.1", "--out", "mine", "--id", "book")
    assert load_vector("mine/book.json").expected == VECTORS["example-16.1-corrected"].expected
    np.save("wide.npy", VECTORS["shape-5x12-f32"].array())
    run_vectors("make", "wide.npy", "--out", "mine")
    assert load_vector("mine/wide.json").document["input"] == VECTORS["shape-5x12-f32"].document["input"]


def test_complex_vectors_are_opt_in_and_exported_apart(run_vectors, tmp_path):
    assert "complex" not in run_vectors("list")
    assert run_vectors("list", "--complex", "*-circular").split()[:3] == [
        "complex-circular",
        "4x2",
        "complex128",
    ]
    assert "0.44721360+0j" in run_vectors("show", "complex-circular")
    run_vectors("export", "out", "four-points")
    run_vectors("export", "out", "--complex", "--expand", "complex-tie-*")
    assert [vector.id for vector in load_folder("out")] == ["four-points"]
    assert (tmp_path / "out/complex/pca-complex-vector-1.schema.json").is_file()
    for arguments in (["out/complex"], ["out", "--complex"]):
        assert run_vectors("verify", *arguments) == "Proved every digit of 2 vectors.\n"
    assert "all current" in run_vectors("generate", "--complex", "--check", "--out=out", "complex-tie-*")
    assert "complex-tie-c64" in run_vectors("show", "out/complex/complex-tie-c64.json")


def test_export_ships_the_checker_and_keeps_an_edited_one(run_vectors, tmp_path):
    checker = tmp_path / "out" / "check.mjs"
    run_vectors("export", "out", "four-points")
    assert checker.read_bytes() == files.CHECKER.read_bytes()
    checker.write_text("edited")
    assert "Kept" in run_vectors("export", "out", "four-points")
    assert checker.read_text() == "edited"


@pytest.mark.parametrize("create_link", [os.symlink, os.link])
@pytest.mark.parametrize(
    ("arguments", "input_name"),
    [
        ("export out harmonic-500x50 --expand", "corpus/harmonic-500x50.json"),
        ("export out harmonic-500x50", "corpus/four-points.json"),
        ("make table.csv --out out --id harmonic-500x50 --force", "table.csv"),
        ("generate harmonic-500x50 --out out", "sources/longley.csv"),
        ("generate harmonic-500x50 --out out", "corpus/four-points.json"),
    ],
)
def test_no_output_replaces_an_input(run_vectors, tmp_path, monkeypatch, create_link, arguments, input_name):
    save_vectors([VECTORS["harmonic-500x50"], VECTORS["four-points"]], "corpus")
    monkeypatch.setattr(files, "CORPUS", tmp_path / "corpus")
    monkeypatch.setattr(published, "SOURCES", shutil.copytree(published.SOURCES, tmp_path / "sources"))
    monkeypatch.setattr(families, "REAL_FAMILIES", [families.field])
    (tmp_path / "table.csv").write_text("x,y\n2.5,2\n3,4.5\n3,5\n")
    (tmp_path / "out").mkdir()
    input_path = tmp_path / input_name
    content = input_path.read_bytes()
    create_link(input_path, "out/harmonic-500x50.json")
    assert "would replace the input file" in run_vectors(*arguments.split(), status=4)
    assert input_path.read_bytes() == content
    assert len(os.listdir("out")) == 1


def test_a_failed_export_changes_no_file(run_vectors, tmp_path):
    (tmp_path / "out" / "pca-vector-1.schema.json").mkdir(parents=True)
    assert "it is a directory" in run_vectors("export", "out", "four-points", status=4)
    assert os.listdir("out") == ["pca-vector-1.schema.json"]
