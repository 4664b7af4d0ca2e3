"""Starts a worker by forking, so that it need not import Python's and the suite's modules again."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
import time
from typing import IO, NoReturn

from pca_conformance.execution.worker import serve_requests


class ForkedProcess:
    """The part of `subprocess.Popen` that the executor uses. Only Linux can fork numpy safely."""

    def __init__(self, log: IO[bytes], parent_pipe_fd: int) -> None:
        (child_input, parent_output), (parent_input, child_output) = os.pipe(), os.pipe()
        self.returncode: int | None = None
        self.pid = os.fork()
        if self.pid == 0:
            _run_child((child_input, child_output, log.fileno(), parent_pipe_fd))
        os.close(child_input)
        os.close(child_output)
        self.stdin, self.stdout = os.fdopen(parent_output, "wb"), os.fdopen(parent_input, "rb")

    def wait(self, timeout: float) -> int:
        deadline = time.monotonic() + timeout
        while self.returncode is None:
            pid, status = os.waitpid(self.pid, os.WNOHANG)
            if pid:
                self.returncode = os.waitstatus_to_exitcode(status)
            elif time.monotonic() > deadline:
                raise subprocess.TimeoutExpired("worker", timeout)
            else:
                time.sleep(0.001)
        return self.returncode

    def kill(self) -> None:
        if self.returncode is None:
            os.kill(self.pid, signal.SIGKILL)

    def __enter__(self) -> ForkedProcess:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()  # it may not have its own process group yet
        self.wait(float("inf"))
        self.stdout.close()
        with contextlib.suppress(OSError):
            self.stdin.close()


def _run_child(descriptors: tuple[int, ...]) -> NoReturn:
    status = 1
    try:
        os.setsid()
        for target, source in enumerate(descriptors):
            os.dup2(source, target)
        os.closerange(len(descriptors), os.sysconf("SC_OPEN_MAX"))
        sys.stdin = open(0, closefd=False)  # noqa: SIM115
        sys.stdout = sys.stderr = open(2, "w", 1, "utf-8", "backslashreplace", closefd=False)  # noqa: SIM115
        sys.argv[1:] = []
        serve_requests(3)
        status = 0
    finally:
        os._exit(status)
