"""Judges many candidates in parallel, each in a temporary directory. This is no sandbox."""

from __future__ import annotations

import contextlib
import dataclasses
import importlib
import multiprocessing
import os
import shlex
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from pca_conformance.candidates.specs import Spec, resolve_spec
from pca_conformance.engine.planning import select_vectors
from pca_conformance.engine.run import Run
from pca_conformance.engine.settings import PROFILES, Settings
from pca_conformance.reports.batch import BatchRow

_SUFFIXES = (".py", ".ipynb")
_TEXTBOOK_LIMITS = {"time_limit": 3, "start_limit": 15}  # its inputs are small
# Submissions import these, and each takes longer than judging one submission.
_SLOW_IMPORTS = {
    "matplotlib": "matplotlib.pyplot",
    "pandas": "pandas",
    "scipy": "scipy.linalg",
    "sklearn": "sklearn.decomposition",
    "nbformat": "nbformat",
}
_CAN_FORK = sys.platform == "linux"


def list_candidates(arguments: Sequence[str]) -> dict[str, Spec]:
    """Map each candidate's label to its SPEC. A directory stands for the scripts and notebooks below it."""
    candidates = {}
    for argument in arguments:
        if not os.path.isdir(argument):
            candidates[argument] = _make_absolute(resolve_spec(argument))
        elif paths := sorted(_find_submissions(Path(argument))):
            candidates |= {str(path): Spec(str(path), "file", str(path.resolve()), "") for path in paths}
        else:
            raise ValueError(f"the directory {argument} has no {' or '.join(_SUFFIXES)} file")
    return candidates


def _find_submissions(directory: Path) -> Iterator[Path]:
    for path in directory.iterdir():
        is_ignored = path.name.startswith((".", "__")) or (path / "pyvenv.cfg").exists()
        if not is_ignored and path.is_dir() and not path.is_symlink():
            yield from _find_submissions(path)
        elif not is_ignored and path.suffix.lower() in _SUFFIXES:
            yield path


def _make_absolute(spec: Spec) -> Spec:
    """A command will run in another directory."""
    if spec.kind != "exec" or sys.platform == "win32":
        return spec
    words = [os.path.abspath(word) if os.path.isfile(word) else word for word in shlex.split(spec.target)]
    return dataclasses.replace(spec, target=shlex.join(words))


def _import_shared_modules(specs: Sequence[Spec]) -> None:
    sources = []
    for spec in specs:
        with contextlib.suppress(OSError):
            sources += [Path(spec.target).read_bytes()] if spec.kind == "file" else []
    for name, module in _SLOW_IMPORTS.items():
        if sum(name.encode() in source for source in sources) > 2:
            with contextlib.suppress(ImportError):
                importlib.import_module(module)


def _initialize_process(specs: Sequence[Spec]) -> None:
    os.environ |= {"MPLBACKEND": "Agg", "PYTHONDONTWRITEBYTECODE": "1"}
    if _CAN_FORK:
        _import_shared_modules(specs)
    sys.dont_write_bytecode = True
    sys.path.append(os.getcwd())  # a module is looked up there
    threadpool_limits(1)  # the processes already use every core


def _judge_candidate(label: str, spec: Spec, settings: Settings) -> BatchRow:
    previous = os.getcwd()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        os.chdir(directory)
        try:
            with Run(spec, settings, forks_worker=_CAN_FORK) as run:
                for result in run.execute_tasks():
                    if any(check.outcome in ("crashed", "timed-out") for check in result.checks):
                        break  # the verdict is settled, and each repetition would cost a restart
                return BatchRow(label, run.make_report())
        except Exception as error:  # whatever went wrong, it costs this row only
            return BatchRow(label, None, str(error) if isinstance(error, ValueError) else repr(error))
        finally:
            os.chdir(previous)


def run_batch(
    candidates: dict[str, Spec], settings: Settings, job_count: int | None = None
) -> list[BatchRow]:
    """Return one row for each candidate, in their order."""
    limits = _TEXTBOOK_LIMITS if PROFILES[settings.profile].is_textbook else {}
    directories = tuple(path.resolve() for path in settings.vectors)
    settings = Settings(profile=settings.profile, vectors=directories, declared=limits | settings.declared)
    select_vectors(settings)  # an error in them is reported once, and forked processes share them
    context = multiprocessing.get_context("fork" if _CAN_FORK else "spawn")
    job_count = min(job_count or os.cpu_count() or 1, len(candidates))
    pool = ProcessPoolExecutor(job_count, context, _initialize_process, (list(candidates.values()),))
    try:
        futures = [pool.submit(_judge_candidate, label, spec, settings) for label, spec in candidates.items()]
        for _ in tqdm(as_completed(futures), "Judging", len(futures), leave=False, disable=None):
            pass
        return [future.result() for future in futures]
    finally:
        pool.shutdown(cancel_futures=True)
