"""Runs the candidate in a worker process, so that a crash or a hang costs one case."""

from __future__ import annotations

import contextlib
import copy
import math
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from pca_conformance.candidates.specs import Spec
from pca_conformance.candidates.subjects import Subject
from pca_conformance.execution.executor import CandidateInfo, Executor
from pca_conformance.execution.forking import ForkedProcess
from pca_conformance.execution.worker import FATAL_CODES
from pca_conformance.model.declaration import Declaration
from pca_conformance.model.errors import CandidateError, ErrorCode, ErrorInfo
from pca_conformance.model.request import Job, Request, Response

# The parent's path comes first, so that a user's random.py in the current directory cannot break the import.
_PROGRAM = (
    "import sys; sys.path[:] = sys.argv[2:]; parent_pipe_fd = int(sys.argv[1]); del sys.argv[1:]; "
    "from pca_conformance.execution.worker import serve_requests; serve_requests(parent_pipe_fd)"
)
_LOG_TAIL_LENGTH = 1500
_MAX_LOG_SIZE = 2**22  # a candidate that prints without end must not fill the disk
_EXIT_TIMEOUT = 5
_PIPE_SIZE = 2**20  # holds the responses that the worker has ready


class WorkerTerminatedError(CandidateError):
    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(message)
        self.error = ErrorInfo(code, message)


class _WorkerProcess:
    """One process and its pipes. A thread kills it past `_deadline`, which ends a blocked read."""

    def __init__(self, is_forked: bool) -> None:
        self.log = tempfile.TemporaryFile("a+b")  # noqa: SIM115 - it lives as long as the process
        child_pipe_fd, self._parent_pipe_fd = os.pipe()
        self._process: subprocess.Popen[bytes] | ForkedProcess = (
            ForkedProcess(self.log, child_pipe_fd)
            if is_forked
            else subprocess.Popen(
                [sys.executable, "-u", "-c", _PROGRAM, str(child_pipe_fd), *map(os.path.abspath, sys.path)],
                env={"OPENBLAS_THREAD_TIMEOUT": "4", **os.environ},  # its idle threads sleep, and do not spin
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self.log,
                pass_fds=(child_pipe_fd,) if os.name == "posix" else (),
                start_new_session=True,
            )
        )
        os.close(child_pipe_fd)
        if sys.platform == "linux" and self._process.stdout:
            import fcntl

            with contextlib.suppress(OSError):  # the user's limit on pipe memory may be reached
                fcntl.fcntl(self._process.stdout, fcntl.F_SETPIPE_SZ, _PIPE_SIZE)
        self._deadline, self._has_timed_out = math.inf, False
        threading.Thread(target=self._enforce_deadline, daemon=True).start()
        # A write blocks while the worker is busy, or is itself blocked on a response that is not yet read.
        self._messages: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._writer = threading.Thread(target=self._write_messages, daemon=True)
        self._writer.start()

    def _enforce_deadline(self) -> None:
        while self._process.returncode is None and not self._has_timed_out:
            time.sleep(0.1)
            with contextlib.suppress(ValueError, OSError):  # the log is closed once the process has ended
                if os.fstat(self.log.fileno()).st_size > _MAX_LOG_SIZE:
                    self.log.truncate(0)
            self._has_timed_out = time.monotonic() > self._deadline
        if self._has_timed_out:
            self.kill()

    def _write_messages(self) -> None:
        assert self._process.stdin
        with (
            contextlib.suppress(OSError, ValueError),
            self._process.stdin as pipe,
        ):  # `receive` reports a death
            while message := self._messages.get():
                pipe.write(message)
                pipe.flush()

    def send(self, message: Any) -> None:
        self._messages.put(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))

    def receive(self, timeout: float) -> Any:
        assert self._process.stdout
        self._deadline = time.monotonic() + timeout
        try:
            return pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            pass
        finally:
            self._deadline = math.inf
        try:
            status = self._process.wait(1)
            ending = f"died: {signal.strsignal(-status)}" if status < 0 else f"exited with status {status}"
        except subprocess.TimeoutExpired:
            ending = "closed its pipe"
        if self._has_timed_out:
            raise WorkerTerminatedError(ErrorCode.TIMED_OUT, f"no answer in {timeout:.3g} s{self.read_log()}")
        raise WorkerTerminatedError(ErrorCode.CRASHED, f"the process {ending}{self.read_log()}")

    def read_log(self) -> str:
        self.log.seek(max(0, self.log.seek(0, os.SEEK_END) - _LOG_TAIL_LENGTH * 4))
        text = self.log.read().decode(errors="replace")
        # Python's dump of a fatal signal ends with a long list of modules, and with this package's frames.
        lines = text.partition("\nExtension modules:")[0].splitlines()
        text = "\n".join(line for line in lines if "pca_conformance" not in line).strip()[-_LOG_TAIL_LENGTH:]
        return f"\nIts last output:\n{text}" if text else ""

    def kill(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL) if os.name == "posix" else self._process.kill()

    def stop(self, timeout: float = 0) -> None:
        """Within `timeout` it may exit normally, and so run exit handlers such as that of coverage.py."""
        self._messages.put(b"")  # the writer closes the pipe
        if timeout:
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                self._process.wait(timeout)
        self.kill()
        self._writer.join(_EXIT_TIMEOUT)
        with contextlib.suppress(OSError), self._process:  # closes the pipes, and waits
            pass
        os.close(self._parent_pipe_fd)
        self.log.close()


class SubprocessExecutor(Executor):
    """The worker starts loading at once, and is started again whenever it terminates."""

    def __init__(
        self,
        source: Any,
        declared: Mapping[str, Any],
        plugin_modules: Sequence[str] = (),
        forks_worker: bool = False,
    ) -> None:
        self._forks_worker = forks_worker
        self._init_message = (plugin_modules, _pickle_candidate(source, declared))
        self._start_limit = Declaration().merge(declared).start_limit
        self._info: CandidateInfo | None = None
        self._selection: tuple[str, Mapping[str, Any]] | None = None  # a new worker must repeat it
        self._worker: _WorkerProcess | None = None
        self._pending: dict[Job, float] = {}  # in the order of their responses, with their timeouts
        self._finished: dict[Job, Response] = {}
        self._start_worker()

    def _start_worker(self) -> _WorkerProcess:
        self._worker, self._is_loaded, self.is_new_process = _WorkerProcess(self._forks_worker), False, True
        self._worker.send(self._init_message)
        return self._worker

    def _get_loaded_worker(self) -> _WorkerProcess:
        worker = self._worker or self._start_worker()
        if not self._is_loaded:
            info = self._receive(worker, self._start_limit)
            if isinstance(info, CandidateError):
                log = worker.read_log() if "\n" not in str(info) else ""
                self._stop_worker()
                raise CandidateError(f"{info}{log}")
            if self._selection:
                worker.send(("select_subject", *self._selection))
                info = self._receive(worker, self._start_limit)
            self._info, self._is_loaded = info, True
        return worker

    def _receive(self, worker: _WorkerProcess, timeout: float) -> Any:
        try:
            return worker.receive(timeout)
        except BaseException:
            self._stop_worker()
            raise

    def _send_call(self, *call: Any) -> _WorkerProcess:
        self._collect_pending()
        (worker := self._get_loaded_worker()).send(call)
        return worker

    def _collect_pending(self, last: Job | None = None) -> None:
        """Receive responses up to that of `last`. If the worker terminates, the later jobs are dropped."""
        while self._pending and (worker := self._worker) and last not in self._finished:
            timeout = self._pending.pop(job := next(iter(self._pending)))
            try:
                response = self._finished[job] = self._receive(worker, timeout)
            except WorkerTerminatedError as terminated:
                self._finished[job] = Response(failure=terminated.error)
                return
            if response.failure and response.failure.code in FATAL_CODES:
                response.failure = ErrorInfo(
                    response.failure.code, response.failure.message + worker.read_log()
                )
                self._stop_worker()

    @property
    def info(self) -> CandidateInfo:
        if self._info is None:
            self._get_loaded_worker()
        assert self._info
        return self._info

    def list_subjects(self) -> list[Subject]:
        subjects: list[Subject] = self._receive(self._send_call("list_subjects"), self._start_limit)
        return subjects

    def select_subject(self, name: str, inferred: Mapping[str, Any]) -> CandidateInfo:
        self._info = self._receive(self._send_call("select_subject", name, inferred), self._start_limit)
        self._selection = name, inferred
        return self.info

    def submit_job(self, job: Job, timeout: float) -> bool:
        try:
            self._get_loaded_worker().send(("run_job", job, timeout))
            self._pending[job], self.is_new_process = timeout, False
        except CandidateError as error:
            failure = ErrorInfo(ErrorCode.CRASHED, f"it could not be loaded again: {error}")
            self._finished[job] = Response(failure=failure)
        return True

    def has_job(self, job: Job) -> bool:
        return job in self._pending or job in self._finished

    def collect_job(self, job: Job) -> Response | None:
        self._collect_pending(job)
        return self._finished.pop(job, None)

    def run_job(self, job: Job, timeout: float) -> Response:
        self._collect_pending()
        self.submit_job(job, timeout)
        self._collect_pending()
        return self._finished.pop(job)

    def _call(self, *call: Any) -> Any:
        with contextlib.suppress(CandidateError):
            return self._receive(self._send_call(*call), self._start_limit)

    def make_snippet(self, request: Request, prints_outputs: bool) -> str | None:
        return self._call("make_snippet", request, prints_outputs) or None

    def list_source_files(self) -> list[Path]:
        return (self._worker and not self._pending and self._call("list_source_files")) or []

    def clone(self) -> Executor | None:
        if self._forks_worker:  # a batch already uses every core
            return None
        clone = copy.copy(self)
        clone._pending, clone._finished = {}, {}
        clone._start_worker()
        return clone

    def interrupt(self) -> None:
        if worker := self._worker:
            worker.kill()

    def _stop_worker(self, timeout: float = 0) -> None:
        worker, self._worker, self._pending, self.is_new_process = self._worker, None, {}, True
        if worker:
            worker.stop(timeout)

    def close(self) -> None:
        is_idle = self._is_loaded and not self._pending
        self._stop_worker(_EXIT_TIMEOUT if is_idle and "coverage" in sys.modules else 0)


def _pickle_candidate(source: Any, declared: Mapping[str, Any]) -> bytes:
    if isinstance(source, Spec):
        return pickle.dumps((source, declared))
    import cloudpickle

    # A test module is often loaded from a file that the worker cannot import by name.
    module = sys.modules.get(getattr(getattr(source, "func", source), "__module__", ""))
    package = getattr(module, "__name__", "").partition(".")[0]
    by_value = hasattr(module, "__file__") and package != "__main__" and not PathFinder.find_spec(package)
    try:
        if by_value:
            cloudpickle.register_pickle_by_value(module)
        return bytes(cloudpickle.dumps((source, declared)))
    except Exception as error:
        raise CandidateError(
            f"cannot pickle it for a worker process ({error}); pass in_process=True"
        ) from None
    finally:
        if by_value:
            cloudpickle.unregister_pickle_by_value(module)
