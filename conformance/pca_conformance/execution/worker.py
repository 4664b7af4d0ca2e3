"""The main program of the worker process: an in-process executor behind a pipe."""

from __future__ import annotations

import contextlib
import faulthandler
import importlib
import os
import pickle
import signal
from typing import Any

from pca_conformance.execution.in_process import InProcessExecutor
from pca_conformance.execution.memory import limit_memory
from pca_conformance.model.errors import CandidateError, ErrorCode, describe_exception
from pca_conformance.model.request import Response

FATAL_CODES = (ErrorCode.CRASHED, ErrorCode.OUT_OF_MEMORY)  # after such a response the worker is replaced


def _kill_on_parent_exit(parent_pipe_fd: int) -> None:
    """Fork a process that kills this process group once the parent's end of the pipe closes."""
    if os.fork() == 0:
        os.closerange(0, 3)
        os.read(parent_pipe_fd, 1)
        os.killpg(0, signal.SIGKILL)


def serve_requests(parent_pipe_fd: int) -> None:
    if os.name == "posix":
        _kill_on_parent_exit(parent_pipe_fd)
        limit_memory()
    # JAX would reserve most of a GPU's memory, which other workers share.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    # The candidate may use the standard streams, so the protocol moves to other descriptors.
    requests, responses = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    faulthandler.enable()

    def send_result(value: Any) -> None:
        if isinstance(value, Response):
            value.exception = None
        pickle.dump(value, responses, pickle.HIGHEST_PROTOCOL)
        responses.flush()

    try:
        plugin_modules, init_payload = pickle.load(requests)
        for module in plugin_modules:
            importlib.import_module(module)
        executor = InProcessExecutor(*pickle.loads(init_payload))
    except Exception as error:
        send_result(CandidateError(describe_exception(error).message))
        return
    send_result(executor.info)
    with contextlib.suppress(EOFError):
        while True:
            method, *arguments = pickle.load(requests)
            os.ftruncate(2, 0)  # the log is shown if this call is the last
            os.lseek(2, 0, os.SEEK_SET)
            send_result(result := getattr(executor, method)(*arguments))
            if isinstance(result, Response) and result.failure and result.failure.code in FATAL_CODES:
                requests.read()  # the queued jobs are for the next worker
