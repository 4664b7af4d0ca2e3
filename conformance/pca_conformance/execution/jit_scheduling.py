"""Notices a candidate that compiles for each shape, and then spreads the shapes over several processes."""

from __future__ import annotations

import os
import statistics
from collections.abc import Iterable

from pca_conformance.execution.executor import Executor
from pca_conformance.execution.scheduling import JobSize, Scheduler
from pca_conformance.execution.worker_pool import WorkerPool
from pca_conformance.model.request import Job, Response

_MAX_WORKERS = 12
_BYTES_PER_WORKER = 2**31
_MIN_SLOWDOWN = 5  # a first fit that takes this many times as long as a repeated one has compiled
_MIN_FIT_SECONDS = 0.03
_MIN_COMPILATION_COUNT = 4
_MIN_COMPILATION_SECONDS = 1.5  # in total; about the cost of starting a worker


def _count_workers() -> int:
    if not hasattr(os, "sysconf"):
        return min(os.cpu_count() or 1, 4)
    core_count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return min(core_count, memory // _BYTES_PER_WORKER - 1, _MAX_WORKERS)


class JitScheduler(Scheduler):
    """It behaves as a `Scheduler` until `is_compiling`. Either way, every job is run."""

    def __init__(self, executor: Executor) -> None:
        super().__init__(executor)
        self.worker_count = 0  # of the pool
        self._pool: WorkerPool | None = None
        self._plain_job: Job | None = None  # the last small array that was fitted
        self._signatures: set[tuple[JobSize, str]] = set()
        self._first_fit_seconds: list[float] = []  # of small jobs with a new signature
        self._repeated_fit_seconds: list[float] = []
        self.is_compiling = False

    def prefetch_jobs(self, jobs: Iterable[Job]) -> None:
        """Have other workers fit jobs that will probably be requested."""
        if self._pool is None and self._plain_job and (count := _count_workers()) > 1:
            executors = list(filter(None, (self._executor.clone() for _ in range(count))))
            self._pool = WorkerPool(executors, self._plain_job, self._get_timeout(self._plain_job))
            self.worker_count = len(executors)
        if self._pool and self.worker_count:
            self._pool.add_jobs(jobs)

    def submit_job(self, job: Job) -> bool:
        return not self.worker_count and super().submit_job(job)

    def run_job(self, job: Job) -> Response:
        response = self._pool.collect_job(job) if self._pool and job not in self._submitted else None
        if response is None:
            return super().run_job(job)
        return self._record(job, response, self._declaration.time_limit)

    def _record(self, job: Job, response: Response, timeout: float) -> Response:
        size = JobSize.from_job(job)
        earlier_seconds = self._seconds.get(size, response.seconds)
        response = super()._record(job, response, timeout)
        if response.failure or not job.data.size:
            return response
        if size.is_small and not job.form:
            self._plain_job = job
        is_first = (size, job.data.dtype.name) not in self._signatures
        self._signatures.add((size, job.data.dtype.name))
        if self.is_compiling:  # the time of a first fit is only an upper bound
            self._seconds[size] = min(earlier_seconds, response.seconds)
            self._repeated_sizes -= {size} if is_first else set()
        elif size.is_small:
            (self._first_fit_seconds if is_first else self._repeated_fit_seconds).append(response.seconds)
            self.is_compiling = is_first and self._has_slow_first_fits()
        return response

    def _has_slow_first_fits(self) -> bool:
        if not self._repeated_fit_seconds:
            return False
        limit = _MIN_SLOWDOWN * statistics.median(self._repeated_fit_seconds)
        slow = [seconds for seconds in self._first_fit_seconds if seconds > max(limit, _MIN_FIT_SECONDS)]
        is_usual = len(slow) >= max(_MIN_COMPILATION_COUNT, len(self._first_fit_seconds) / 3)
        return is_usual and sum(slow) - max(slow) >= _MIN_COMPILATION_SECONDS

    def close(self) -> None:
        pool, self._pool, self.worker_count = self._pool, None, 0
        if pool:
            pool.close()
