"""Chooses each fit's timeout, and tells slow from hung: plain Python may be right and take hours."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator
from typing import NamedTuple

from pca_conformance.execution.executor import Executor
from pca_conformance.execution.memory import get_memory_limit
from pca_conformance.model.declaration import Declaration
from pca_conformance.model.errors import ErrorCode, ErrorInfo
from pca_conformance.model.request import Job, Request, Response, TableJob

_HEADROOM = 3  # a case is run only if its estimate is below time_limit over this
_OPTIONAL_SECONDS = 1
_SMALL_COLUMN_COUNT = 16
_HANG_FACTOR = 30  # a large fit that times out has hung only if it ran this many times its estimate
_TABLE_TIME_FACTOR = 100  # a fit of a generated table gets this many times time_limit
_TABLE_COPY_COUNT = 2  # a table is tried only if it fits in memory this many times
_FULL_TIMEOUT_COUNT = 3  # after this many hangs, a default time_limit is shortened


class JobSize(NamedTuple):
    rows: int
    columns: int
    k: int

    @classmethod
    def from_job(cls, job: Job) -> JobSize:
        rows, columns = job.data.shape
        return cls(rows, columns, max(1, job.request.k or 1))

    @property
    def is_small(self) -> bool:
        return self.columns <= _SMALL_COLUMN_COUNT and self.rows <= _SMALL_COLUMN_COUNT**2

    def estimate_growth(self, measured: JobSize) -> float:
        """Assumes that time grows at most like rows × columns² × (columns or k), or like the rank cubed."""
        rows, columns, k = (max(1, size / other) for size, other in zip(self, measured, strict=True))
        return max(rows * columns**2 * max(columns, k), (min(self[:2]) / min(measured[:2])) ** 3)


class Scheduler:
    """Runs jobs on an executor. It estimates a fit's time from earlier fits, or from a part of its input."""

    def __init__(self, executor: Executor, skips_slow_jobs: bool = True) -> None:
        self._executor, self._declaration = executor, executor.info.declaration
        self._skips_slow_jobs = skips_slow_jobs
        self._seconds: dict[JobSize, float] = {}
        self._repeated_sizes: set[JobSize] = set()
        self._warmup_job: Job | None = None
        self._warmup_seconds = 0.0
        self._hang_count = 0
        self._submitted: dict[Job, float] = {}  # with their timeouts

    def submit_job(self, job: Job) -> bool:
        """Queue a job that will be requested soon, unless it may be too slow. Return whether it did."""
        if self._executor.is_new_process or isinstance(job, TableJob) or self._may_be_too_slow(job):
            return False
        if is_queued := self._executor.submit_job(job, timeout := self._get_timeout(job)):
            self._submitted[job] = timeout
        return is_queued

    def run_job(self, job: Job) -> Response:
        response = self._run_or_skip(job)
        if job.is_optional and response.failure and response.failure.code is ErrorCode.TOO_SLOW:
            message = f"{job.data.shape[1]:,} columns would take over {_OPTIONAL_SECONDS} s"
            return Response(failure=ErrorInfo(ErrorCode.UNSUPPORTED, message))
        return response

    def _run_or_skip(self, job: Job) -> Response:
        if self._submitted:
            timeout = self._submitted.pop(job, 0)
            if response := self._executor.collect_job(job):  # this also finds out whether the worker has died
                return self._record(job, response, timeout)
        if isinstance(job, TableJob):
            return self._run_table_job(job)
        if self._may_be_too_slow(job):
            sample = _make_timing_sample(job)
            size, is_too_slow = JobSize.from_job(sample), False
            # The first fit of a shape may have compiled it, so a slow one is timed twice.
            while not is_too_slow and size not in self._repeated_sizes and self._may_be_too_slow(job):
                if size in self._seconds:
                    self._repeated_sizes.add(size)
                failure = self._run_or_skip(sample).failure
                is_too_slow = bool(failure and failure.code is ErrorCode.TOO_SLOW)
                if failure:
                    break
            if is_too_slow or (size in self._seconds and self._may_be_too_slow(job)):
                return Response(failure=ErrorInfo(ErrorCode.TOO_SLOW, "too slow to try within time_limit"))
        if self._executor.is_new_process and (response := self._warm_up(job)):
            return response
        timeout = self._get_timeout(job)
        return self._record(job, self._executor.run_job(job, timeout), timeout)

    def _run_table_job(self, job: TableJob) -> Response:
        """At these sizes, to run out of time or memory is not a fault."""
        size, limit = job.table.byte_count, get_memory_limit()
        message = f"a fit of its {size / 1e9:.2g} GB needs more than the limit of {limit / 1e9:.2g} GB"
        too_large = Response(failure=ErrorInfo(ErrorCode.TOO_LARGE, message))
        if job.form != "partitions" and _TABLE_COPY_COUNT * size > limit:
            return too_large
        response = self._executor.run_job(job, _TABLE_TIME_FACTOR * self._declaration.time_limit)
        code = response.failure and response.failure.code
        if code is ErrorCode.TIMED_OUT:
            return Response(failure=ErrorInfo(ErrorCode.TOO_SLOW, "too slow to finish within time_limit"))
        return too_large if code is ErrorCode.OUT_OF_MEMORY else response

    def _warm_up(self, job: Job) -> Response | None:
        """Run a process's first fit under start_limit. Return its response if it was that of `job`."""
        limit = max(self._declaration.start_limit, self._declaration.time_limit)
        if self._warmup_job:
            self._executor.run_job(self._warmup_job, limit)
            return None
        response = self._executor.run_job(job, self._get_timeout(job) if self._hang_count else limit)
        if response.failure is None:
            self._warmup_job, self._warmup_seconds = job, response.seconds
            return response
        self._executor.is_new_process = True  # it has yet to reach the code that may compile
        return self._record(job, response, limit)

    def _record(self, job: Job, response: Response, timeout: float) -> Response:
        size = JobSize.from_job(job)
        if response.failure is None and job.data.size:
            self._seconds[size] = response.seconds
        elif response.failure and response.failure.code is ErrorCode.TIMED_OUT:
            # No estimate can know how many steps an iteration will take.
            if (
                size.columns > _SMALL_COLUMN_COUNT
                and timeout < _HANG_FACTOR * self._estimate_seconds(job) < math.inf
            ):
                return Response(failure=ErrorInfo(ErrorCode.TOO_SLOW, "too slow to finish within time_limit"))
            self._hang_count += 1
            if timeout < self._declaration.time_limit:  # it may only be slow
                return Response(failure=ErrorInfo(ErrorCode.TOO_SLOW, "stopped early, after other fits hung"))
        return response

    def _get_timeout(self, job: Job) -> float:
        timeout = self._declaration.time_limit
        if self._hang_count >= _FULL_TIMEOUT_COUNT and timeout == Declaration.time_limit:
            timeout = min(timeout, 1 + 10 * self._estimate_seconds(job))
        # A candidate that compiled for its first fit may compile again for another dtype or shape.
        return timeout + min(self._declaration.start_limit, 3 * round(self._warmup_seconds))

    def get_required_time_limit(self, job: Job) -> float:
        """Return a time_limit that is not the default, and at which `job` is run."""
        estimate = self._estimate_seconds(job) if self._seconds and not isinstance(job, TableJob) else 0
        seconds = 2 * max(_HEADROOM * estimate, self._declaration.time_limit)
        limit = float(math.ceil(float(f"{1.05 * seconds:.2g}")))
        return limit + (limit == Declaration.time_limit)

    def _may_be_too_slow(self, job: Job) -> bool:
        if not self._skips_slow_jobs or JobSize.from_job(job).is_small:
            return False
        limit = min(
            self._declaration.time_limit / _HEADROOM, _OPTIONAL_SECONDS if job.is_optional else math.inf
        )
        return bool(self._warmup_job) and all(estimate > limit for estimate in self._generate_estimates(job))

    def _estimate_seconds(self, job: Job) -> float:
        return min(self._generate_estimates(job), default=math.inf)

    def _generate_estimates(self, job: Job) -> Iterator[float]:
        size = JobSize.from_job(job)
        return (seconds * size.estimate_growth(other) for other, seconds in reversed(self._seconds.items()))


def _make_timing_sample(job: Job) -> Job:
    """Return a similar job of about an eighth of the work."""
    rows, columns = job.data.shape
    if columns > _SMALL_COLUMN_COUNT:
        columns = (columns + 1) // 2
    else:
        rows = max(rows // 8, columns + 1)
    if job.data.shape[0] == job.data.shape[1]:  # it may be a covariance matrix
        rows = columns
    request = job.request
    k = max(1, min(request.k or 1, rows - 1, columns - 1))
    plain = Request(k, standardize=request.standardize, matrix=request.matrix, solver=request.solver)
    return dataclasses.replace(
        job, data=job.data[:rows, :columns], request=plain, new_rows=None, interleaved_fit_data=None
    )
