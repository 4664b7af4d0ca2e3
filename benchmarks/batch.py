"""100 submissions judged by one `batch`, against 100 separate runs."""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
from pathlib import Path

SUBMISSION_COUNT = 100
_SOURCE = """import numpy as np

def pca(X, n_components):
    centred = X - X.mean(axis=0)
    values, vectors = np.linalg.eigh(centred.T @ centred / (len(X) - 1))
    values, axes = values[::-1][:n_components], vectors[:, ::-1][:, :n_components].T
    return {"components": axes, "variances": values, "scores": centred @ axes.T}
"""
# Three in ten have a mistake, which costs more to judge.
_EDITS = [*[("", "")] * 7, ("X - X.mean(axis=0)", "X"), ("[::-1]", ""), ("vectors[", "vectors.T[")]


def _time_command(*words: str) -> float:
    start = time.perf_counter()
    result = subprocess.run(
        [sys.executable, "-m", "pca_conformance", *words, "--profile=textbook"], capture_output=True
    )
    if result.returncode not in (0, 1):
        raise RuntimeError(f"{words} exited with status {result.returncode}: {result.stderr.decode()}")
    return time.perf_counter() - start


def measure_batch() -> list[str]:
    with tempfile.TemporaryDirectory() as directory:
        paths = [Path(directory, f"submission_{index}.py") for index in range(SUBMISSION_COUNT)]
        for index, path in enumerate(paths):
            path.write_text(_SOURCE.replace(*_EDITS[index % len(_EDITS)]))
        batch_seconds = _time_command("batch", directory)
        # The files repeat, so each distinct one is run once.
        runs = [
            _time_command("run", f"--impl={path}", "-p", "no:cacheprovider") for path in paths[: len(_EDITS)]
        ]
    separate_seconds = sum(runs) * SUBMISSION_COUNT / len(runs)
    return [
        f"`pca-conformance batch`, {SUBMISSION_COUNT} submissions, textbook profile",
        f"{batch_seconds:.1f} s; separate runs take {separate_seconds:.0f} s",
    ]
