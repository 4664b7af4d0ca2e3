"""A PCA in any language: a long-lived program that speaks the JSON lines of `docs/protocol.md`."""

from __future__ import annotations

import contextlib
import itertools
import os
import shlex
import subprocess
import sys
import weakref
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pca_conformance.candidates import protocol
from pca_conformance.candidates.adapter import Adapter
from pca_conformance.model.declaration import LAYOUTS, Declaration
from pca_conformance.model.errors import CandidateError, CrashError
from pca_conformance.model.options import OPTIONS
from pca_conformance.model.request import Request

_EXIT_TIMEOUT = 2


class ExternalAdapter(Adapter):
    """Starts `command` and exchanges the handshake. The executor handles timeouts and restarts."""

    passes_a_copy = True

    def __init__(self, command: str | Sequence[str]) -> None:
        try:
            # Windows takes a command line whole, and its paths hold backslashes.
            words = shlex.split(command) if isinstance(command, str) and sys.platform != "win32" else command
            self._process = subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        except (OSError, ValueError) as error:
            raise CandidateError(f"cannot start the command {command!r}: {error}") from None
        parts = words.split() if isinstance(words, str) else words
        self.source_files = tuple(Path(part) for part in parts if os.path.isfile(part))
        self._stop = weakref.finalize(self, _stop_process, self._process)
        self._request_ids = itertools.count()
        self._slots = itertools.cycle((0, 1))  # the suite uses at most two models at once
        try:
            hello = self._send_request("hello", protocol.HelloReply, protocol=protocol.VERSION)
            declared = Declaration().merge(hello.declaration)
            for name in declared.options:
                if name in OPTIONS and OPTIONS[name].input_forms:
                    raise ValueError(
                        f"the option {name!r} is for Python candidates: only dense arrays are sent"
                    )
        except (CrashError, protocol.WorkerError, ValueError) as error:
            self._stop()
            raise CandidateError(f"no handshake: {error}") from None
        self.name, self.version, self._methods = hello.name, hello.version, hello.methods
        # The protocol sends no strides or flags, so passing those cases would mean nothing.
        self.declaration = declared.merge({"without": tuple(dict.fromkeys(declared.without + LAYOUTS))})

    def fit(self, data: Any, request: Request) -> Mapping[str, Any]:
        slot = next(self._slots)
        settings = protocol.encode_fit_settings(request) | {"slot": slot}
        if request.prefit_data is not None:
            self._send_request("fit", protocol.FitReply, data=request.prefit_data, **settings)
        outputs = self._send_request("fit", protocol.FitReply, data=data, **settings).outputs
        return {**outputs, **{name: partial(self._call_method, name, slot) for name in self._methods}}

    def _call_method(self, method: str, slot: int, data: Any) -> Any:
        return self._send_request(method, protocol.MethodReply, slot=slot, data=data).result

    def _send_request(
        self, operation: str, reply_type: type[protocol.Reply], **fields: Any
    ) -> protocol.Reply:
        assert self._process.stdin
        request_id = next(self._request_ids)
        with contextlib.suppress(OSError):  # a broken pipe; reading then finds the last output, or the exit
            self._process.stdin.write(protocol.encode_request(request_id, operation, fields))
            self._process.stdin.flush()
        try:
            line = self._read_line()
            while operation == "hello" and not line.startswith("{"):  # a build tool's banner
                print(line, file=sys.stderr, flush=True)
                line = self._read_line()
            return protocol.decode_reply(line, request_id, reply_type)
        except ValueError as error:
            self._stop()
            raise CrashError(str(error)) from None

    def _read_line(self) -> str:
        assert self._process.stdout
        if line := self._process.stdout.readline():
            return line.decode("utf-8-sig", "replace").strip()
        try:
            raise ValueError(f"the worker exited with status {self._process.wait(_EXIT_TIMEOUT)}")
        except subprocess.TimeoutExpired:
            raise ValueError("the worker closed its output") from None


def _stop_process(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    with contextlib.suppress(OSError), process:  # closes the pipes, and waits
        pass
