"""Wall-clock time of whole commands, each run from an empty directory."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
import time

from benchmarks.timing import format_duration

RUNS = 2
PEER = "pytest -q --pyargs sklearn.decomposition.tests.test_pca"
COMMANDS = {
    "help": ("pca_conformance --help", 0),
    "bare-pytest": ("pytest --collect-only", 5),
    "typo-run": ("pca_conformance run --impl=sklern", 4),
    "typo-pytest": ("pytest conformance --impl=sklern", 4),
    "textbook": ("pytest conformance --impl=numpy --conformance-profile=textbook", 0),
    "generate": ("pca_conformance vectors generate --check", 0),
    "verify": ("pca_conformance vectors verify", 0),
}


def _time(command: str, status: int) -> tuple[float, str]:
    """The time of one run, and its output. Bytecode is cached, as on a user's machine."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.TemporaryDirectory() as directory:
        start = time.perf_counter()
        words = [sys.executable, "-m", *command.split()]
        result = subprocess.run(words, cwd=directory, env=environment, capture_output=True, encoding="utf-8")
        seconds = time.perf_counter() - start
    if result.returncode != status:
        raise RuntimeError(f"{command} ended with status {result.returncode}:\n{result.stderr}")
    return seconds, result.stdout


def command(words: str, status: int) -> list[str]:
    seconds, _ = min(_time(words, status) for _ in range(RUNS))
    return [f"`{words.replace('pca_conformance', 'pca-conformance')}`", format_duration(seconds)]


def against_own_tests() -> list[str]:
    # In turn, so that a change in the machine's speed meets both alike.
    runs = [(_time("pytest -q conformance --impl=sklearn:full", 1), _time(PEER, 0)) for _ in range(RUNS)]
    (ours, output), (theirs, _) = map(min, zip(*runs, strict=True))
    case_count = sum(map(int, re.findall(r"(\d+) (?:passed|failed)", output.splitlines()[-1])))
    return [
        f"`pytest conformance --impl=sklearn:full`, {case_count:,} cases",
        f"{format_duration(ours)}; scikit-learn's `test_pca.py` takes {format_duration(theirs)}",
    ]
