"""A candidate that compiles for each shape. Compilation is simulated in the reported time of a fit."""

import os

import numpy as np
import pytest

from pca_conformance import Declaration, check
from pca_conformance.execution import jit_scheduling
from pca_conformance.execution.executor import CandidateInfo, Executor
from pca_conformance.execution.jit_scheduling import JitScheduler
from pca_conformance.execution.worker_pool import WorkerPool
from pca_conformance.model.errors import ErrorCode, ErrorInfo
from pca_conformance.model.request import Job, Request, Response


class CompilingExecutor(Executor):
    info = CandidateInfo("compiling", "", Declaration())

    def __init__(self, compile_seconds=0.0, fit_seconds=0.001, error_code=None):
        self.compile_seconds, self.fit_seconds, self.error_code = compile_seconds, fit_seconds, error_code
        self.signatures, self.is_new_process = set(), True

    def run_job(self, job, timeout):
        signature, self.is_new_process = (job.data.shape, job.data.dtype, job.request.k), False
        seconds = self.fit_seconds + self.compile_seconds * (signature not in self.signatures)
        self.signatures.add(signature)
        if self.error_code and len(job.data) == 13:
            self.is_new_process = self.error_code is ErrorCode.CRASHED
            return Response(failure=ErrorInfo(self.error_code, ""))
        return Response({"variances": job.data[0]}, seconds=seconds)


def make_job(rows, columns=2, dtype="float64", value=0):
    return Job(np.full((rows, columns), value, dtype), Request(1))


def start_scheduler(executor):
    scheduler = JitScheduler(executor)
    for rows in (3, 3, 3, *range(4, 12)):
        scheduler.run_job(make_job(rows))
    return scheduler


@pytest.mark.parametrize(
    ("seconds", "expected"), [((0.5, 0.001), True), ((0, 0.5), False), ((0, 0.001), False)]
)
def test_compilation_is_told_from_slow_fits(seconds, expected):
    assert start_scheduler(CompilingExecutor(*seconds)).is_compiling == expected


def test_compilation_makes_no_job_too_slow():
    scheduler = start_scheduler(CompilingExecutor(compile_seconds=8))
    for dtype in ("float64", "float32", "int64"):
        for shape in ((1000, 100), (1000, 200), (100_000, 2), (300, 300)):
            assert scheduler.run_job(make_job(*shape, dtype)).failure is None


@pytest.mark.parametrize("error_code", [ErrorCode.RAISED, ErrorCode.CRASHED])
def test_pool_returns_no_failure_and_no_other_response(error_code):
    jobs = [make_job(rows, value=value) for rows in range(10, 16) for value in (1, 2)]
    pool = WorkerPool([CompilingExecutor(error_code=error_code) for _ in range(2)], make_job(3), 1)
    pool.add_jobs(jobs)
    for job in jobs:
        response = pool.collect_job(job)
        assert response is None or (
            len(job.data) != 13 and (response.outputs["variances"] == job.data[0]).all()
        )
    pool.close()


def test_further_workers_change_no_check(tmp_path, monkeypatch):
    def fit_and_log(X, k):
        (tmp_path / str(os.getpid())).touch()
        centred = X - X.mean(axis=0)
        _, s, axes = np.linalg.svd(centred, full_matrices=False)
        return {"components": axes[:k], "variances": s[:k] ** 2 / (len(X) - 1) + (len(X) == 10)}

    def list_checks(**options):
        report = check(fit_and_log, profile="textbook", **options)
        return [(one.clause, one.case, one.outcome, one.ratio) for one in report.checks]

    expected = list_checks(in_process=True)
    monkeypatch.setattr(jit_scheduling, "_count_workers", lambda: 2)
    monkeypatch.setattr(JitScheduler, "_has_slow_first_fits", lambda _: True)
    assert list_checks() == expected
    assert len(list(tmp_path.iterdir())) > 2
    for path in tmp_path.iterdir():
        if int(path.name) != os.getpid() and os.name == "posix":
            with pytest.raises(ProcessLookupError):
                os.kill(int(path.name), 0)
