"""No run loses a file."""

import os
import signal
import subprocess
import sys
import time

import pytest

from pca_conformance import check

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs links, signals and resource limits")
RUN = ("pca_conformance", "run", "--impl=mylib", "--profile=textbook")


@pytest.mark.parametrize(
    "options",
    [
        {"json": "known.json", "known_failures": "known.json"},
        {"json": "known.json", "known_failures": "known.json", "write_known_failures": True},
        {"html": "known.json"},
        {"html": "mylib.py"},
        {"html": "link"},
        {"json": "helper.py"},
        {"json": "pca.toml", "config": "pca.toml"},
        {"json": "new", "html": "new"},
    ],
    ids=str,
)
def test_an_output_never_replaces_an_input_or_another_output(project, monkeypatch, options):
    monkeypatch.chdir(project.path)
    project.write_library(name="helper.py")
    project.write_file("mylib.py", "from helper import pca")
    project.write_file(
        "known.json", '{"format": "pca-conformance-known-failures", "version": 1, "causes": {}}'
    )
    project.write_file("pca.toml", "tolerance = 1e-9")
    os.link("mylib.py", "link")
    before = {path: path.read_bytes() for path in project.path.iterdir()}
    with pytest.raises(ValueError, match="cannot write"):
        check("mylib", profile="textbook", **options)
    assert {path: path.read_bytes() for path in project.path.iterdir() if path.is_file()} == before


def test_a_write_that_fails_keeps_the_old_files(project):
    import resource

    project.write_library()
    project.write_file("report.json", "old")
    project.write_file("report.html", "old")
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))}
    result = project.run_module(
        *RUN, "--json=report.json", "--html=report.html", "-p", "no:cacheprovider", **limit
    )
    assert (result.returncode, "cannot write" in result.stdout) == (4, True)
    assert {(project.path / name).read_text() for name in ("report.json", "report.html")} == {"old"}
    assert not list(project.path.glob(".*.tmp"))


def test_an_interrupted_run_keeps_the_old_report(project):
    project.write_library(extra="if len(X) == 10: import time; open('started', 'w'); time.sleep(100)")
    project.write_file("report.json", "old")
    restore = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.default_int_handler)}
    command = [sys.executable, "-m", *RUN, "--json=report.json"]
    with subprocess.Popen(command, cwd=project.path, stdout=subprocess.DEVNULL, **restore) as run:
        while not (project.path / "started").exists():
            assert run.poll() is None
            time.sleep(0.05)
        run.send_signal(signal.SIGINT)
    assert (run.returncode, (project.path / "report.json").read_text()) == (2, "old")
