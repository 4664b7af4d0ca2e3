"""Slow or hung, on an executor that only reports times."""

import numpy as np
import pytest

from pca_conformance.execution.executor import CandidateInfo, Executor
from pca_conformance.execution.scheduling import Scheduler
from pca_conformance.model.declaration import Declaration
from pca_conformance.model.errors import ErrorCode, ErrorInfo
from pca_conformance.model.request import Job, Request, Response


class SimulatedExecutor(Executor):
    info = CandidateInfo("simulated", "", Declaration())

    def __init__(self, get_seconds):
        self.get_seconds, self.is_new_process, self.timeout_count = get_seconds, True, 0

    def run_job(self, job, timeout):
        self.is_new_process = False
        seconds = self.get_seconds(*job.data.shape, job.request.k)
        if seconds <= timeout:
            return Response(seconds=seconds)
        self.timeout_count += 1
        return Response(failure=ErrorInfo(ErrorCode.TIMED_OUT, ""))


def run_sizes(get_seconds, *sizes):
    """Return the error code of the last size, and the number of fits that reached their timeout."""
    executor = SimulatedExecutor(get_seconds)
    scheduler = Scheduler(executor)
    for rows, columns, k in [(9, 5, 3), *sizes]:
        failure = scheduler.run_job(Job(np.empty((rows, columns)), Request(k))).failure
    return failure and failure.code, executor.timeout_count


@pytest.mark.parametrize(
    ("get_seconds", "sizes"),
    [
        (lambda n, m, k: 3e-6 * m * m * k, [(1000, 400, 1), (1000, 400, 300)]),
        (lambda n, m, k: 3e-5 * min(n, m) ** 3, [(28, 501, 2), (128, 600, 2)]),
    ],
    ids=["deflation", "jacobi-of-gram"],
)
def test_growth_with_k_or_rank_is_predicted(get_seconds, sizes):
    assert run_sizes(get_seconds, *sizes) == (ErrorCode.TOO_SLOW, 0)


@pytest.mark.parametrize(("seconds", "code"), [(2.0, ErrorCode.TOO_SLOW), (0.01, ErrorCode.TIMED_OUT)])
def test_a_timeout_is_a_hang_only_far_past_the_estimate(seconds, code):
    def get_seconds(n, m, k):
        return seconds * (m / 100) ** 3 if m <= 100 else 1e9

    assert run_sizes(get_seconds, (100, 100, 3), (100, 101, 3)) == (code, 1)


@pytest.mark.parametrize(
    ("get_seconds", "code"),
    [(lambda n, m, k: 1e-7 * n * n * m, None), (lambda n, m, k: 1e-10 * m**3, ErrorCode.UNSUPPORTED)],
    ids=["svd", "eigenvalues-of-covariance"],
)
def test_an_optional_job_is_run_only_if_it_is_quick(get_seconds, code):
    durations = []
    scheduler = Scheduler(
        SimulatedExecutor(lambda *size: durations.append(get_seconds(*size)) or durations[-1])
    )
    scheduler.run_job(Job(np.empty((9, 5)), Request(3)))
    scheduler.run_job(Job(np.empty((20, 1024)), Request(3)))
    failure = scheduler.run_job(Job(np.empty((12, 5003)), Request(3), is_optional=True)).failure
    assert (failure and failure.code) == code
    assert max(durations) < 1
