"""Further worker processes, which fit jobs before they are requested. Each shape stays with one worker."""

from __future__ import annotations

import contextlib
import hashlib
import io
import pickle
import threading
from collections.abc import Iterable
from dataclasses import dataclass

from pca_conformance.execution.executor import Executor
from pca_conformance.model.request import Job, Response

_Shape = tuple[tuple[int, ...], str]


def _get_shape(job: Job) -> _Shape:
    return job.data.shape, job.data.dtype.name


def _compute_digest(job: Job) -> bytes:
    pickler = pickle.Pickler(stream := io.BytesIO())
    pickler.fast = True  # with no memo, equal jobs give equal bytes
    pickler.dump(job)
    return hashlib.sha256(stream.getvalue()).digest()


@dataclass(eq=False)
class _Entry:
    job: Job
    shape: _Shape
    is_finished: bool = False
    response: Response | None = None


class WorkerPool:
    """It returns only fits that succeeded, so that sharing the machine can cause no failure.

    Parameters
    ----------
    executors : list of Executor
        The workers, which the pool closes.
    warmup_job : Job
        Each worker's first job, which is known to succeed.
    timeout : float
        The seconds for one job. A worker that crashes or exceeds it is not started again.
    """

    def __init__(self, executors: list[Executor], warmup_job: Job, timeout: float) -> None:
        self._executors, self._warmup_job, self._timeout = executors, warmup_job, timeout
        self._condition = threading.Condition()
        self._entries: dict[bytes, _Entry] = {}
        self._queue: list[_Entry] = []
        self._owners: dict[_Shape, Executor | None] = {}  # None stands for the caller's own worker
        self._is_closed = False
        self._threads = [threading.Thread(target=self._serve, args=[one], daemon=True) for one in executors]
        for thread in self._threads:
            thread.start()

    def add_jobs(self, jobs: Iterable[Job]) -> None:
        for job in jobs:
            digest, entry = _compute_digest(job), _Entry(job, _get_shape(job))
            with self._condition:
                if self._owners.get(entry.shape, True) and self._entries.setdefault(digest, entry) is entry:
                    self._queue.append(entry)
                    self._condition.notify_all()

    def _claim_job(self, job: Job) -> bool:
        """Leave the shape of `job` to the caller's worker, unless it has another. Return whether it did."""
        with self._condition:
            return self._owners.setdefault(_get_shape(job), None) is None

    def collect_job(self, job: Job) -> Response | None:
        """Wait for the response to `job`. Return None if the caller has to run it."""
        digest = _compute_digest(job)
        with self._condition:
            entry = self._entries.pop(digest, None)
            if entry and entry.is_finished:
                return entry.response
            if self._claim_job(job):
                return None
            if entry is None or entry in self._queue:
                entry = entry or _Entry(job, _get_shape(job))
                self._queue = [entry, *(other for other in self._queue if other is not entry)]
                self._condition.notify_all()
            self._condition.wait_for(lambda: entry.is_finished or not self._owners[entry.shape])
            return entry.response

    def _pop_entry(self, executor: Executor) -> _Entry | None:
        with self._condition:
            while not self._is_closed:
                for entry in self._queue:
                    if self._owners.setdefault(entry.shape, executor) is executor:
                        self._queue.remove(entry)
                        return entry
                self._condition.wait()
        return None

    def _serve(self, executor: Executor) -> None:
        with contextlib.suppress(Exception):  # the caller's worker then takes over
            if not executor.run_job(self._warmup_job, self._timeout).failure:
                while not executor.is_new_process and (entry := self._pop_entry(executor)):
                    response = executor.run_job(entry.job, self._timeout)
                    with self._condition:
                        entry.response, entry.is_finished = None if response.failure else response, True
                        if response.failure:  # it may depend on earlier fits of this shape
                            self._owners[entry.shape] = None
                        self._condition.notify_all()
        with self._condition:
            self._owners = {shape: None if one is executor else one for shape, one in self._owners.items()}
            self._condition.notify_all()

    def close(self) -> None:
        with self._condition:
            self._is_closed = True
            self._condition.notify_all()
        for executor, thread in zip(self._executors, self._threads, strict=True):
            while thread.is_alive():
                executor.interrupt()
                thread.join(0.1)
            executor.close()
