"""Error codes and exceptions. Code decides by an `ErrorCode`, never by the text of a message."""

from __future__ import annotations

import difflib
import dis
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum

_PROGRAMMING_ERRORS = (
    "AttributeError",
    "IndexError",
    "KeyError",
    "NameError",
    "TypeError",
    "UnboundLocalError",
)


class ErrorCode(Enum):
    """Why a fit, an output or a check gave no number. The values are stored in reports."""

    RAISED = "raised"
    NOT_UNDERSTOOD = "not-understood"  # the result does not have the declared form
    CRASHED = "crashed"
    OUT_OF_MEMORY = "out-of-memory"
    TIMED_OUT = "timed-out"
    COMPLEX_OUTPUT = "complex-output"
    MISSING_OUTPUT = "missing-output"
    WRONG_SHAPE = "wrong-shape"
    WRONG_COUNT = "wrong-count"
    NOT_FINITE = "not-finite"
    LOST_LABELS = "lost-labels"
    VIOLATION = "violation"  # of a clause that has no budget
    # These are not failures of the candidate.
    UNSUPPORTED = "unsupported"
    BLOCKED = "blocked"
    TOO_SLOW = "too-slow"
    TOO_LARGE = "too-large"
    HARNESS_ERROR = "harness-error"


@dataclass(frozen=True)
class ErrorInfo:
    code: ErrorCode
    message: str
    exception_type: str = ""
    is_deliberate: bool = False  # the candidate chose to raise it, as opposed to an operation that failed

    @property
    def is_programming_error(self) -> bool:
        """Whether it is of a type that code does not use to refuse an input, and no `raise` chose it."""
        return not self.is_deliberate and self.exception_type in _PROGRAMMING_ERRORS


class CandidateError(ValueError):
    """The candidate cannot be loaded or understood. The run stops with status 4."""


class CrashError(Exception):
    """A program behind the adapter died or broke its protocol. The adapter is then built again."""


class NotEvaluableError(Exception):
    """A clause requires an output, or another fit, that is not available."""

    def __init__(self, error: ErrorInfo) -> None:
        super().__init__(error.message)
        self.error = error


def describe_exception(exception: BaseException) -> ErrorInfo:
    """Classify an exception that the candidate raised."""
    if isinstance(exception, CandidateError | CrashError):
        code = ErrorCode.CRASHED if isinstance(exception, CrashError) else ErrorCode.NOT_UNDERSTOOD
        return ErrorInfo(code, str(exception))
    if isinstance(exception, MemoryError):
        code, name = ErrorCode.OUT_OF_MEMORY, "MemoryError"
    else:
        code = ErrorCode.CRASHED if isinstance(exception, SystemExit) else ErrorCode.RAISED
        name = type(exception).__name__
    return ErrorInfo(code, f"{name}: {exception}"[:600], name, _is_deliberate(exception))


def _is_deliberate(exception: BaseException) -> bool:
    """Whether it comes from a `raise` statement outside numpy and SciPy, or names something absent."""
    traceback = exception.__traceback__
    if traceback is None or isinstance(exception, ImportError | NotImplementedError):
        return True
    while traceback.tb_next:
        traceback = traceback.tb_next
    frame = traceback.tb_frame
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    opcodes = frame.f_code.co_code[traceback.tb_lasti : traceback.tb_lasti + 1]  # none for compiled code
    return list(opcodes) == [dis.opmap["RAISE_VARARGS"]] and package not in (
        "numpy",
        "scipy",
        "pca_conformance",
    )


def format_suggestion(word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word, list(known), n=1)
    return f"; did you mean {close[0]!r}?" if close else ""
