"""The one interface through which the engine gets a candidate's results."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pca_conformance.candidates.subjects import Subject
from pca_conformance.model.declaration import Declaration
from pca_conformance.model.errors import ErrorInfo
from pca_conformance.model.parameters import Parameter
from pca_conformance.model.request import Job, Request, Response


@dataclass(frozen=True)
class SubjectInfo:
    """A user's function or class, whose layout discovery may infer."""

    name: str  # its attribute path in a module that the SPEC named as a whole, or ""
    is_named: bool  # the user named it, or it is the module's `PCA` or `pca`
    declared: Mapping[str, Any]  # by the user
    call: str  # such as "pca(X, k)"
    method_names: tuple[str, ...] = ()  # of its methods that are named as outputs
    load_errors: tuple[str, ...] = ()  # of a script's top-level statements


@dataclass(frozen=True)
class CandidateInfo:
    name: str
    version: str
    declaration: Declaration
    detects_options: bool = False
    parameters: tuple[Parameter, ...] = ()
    subject: SubjectInfo | None = None  # None for an adapter
    function_code_names: frozenset[str] | None = None  # as `Adapter.code_names`; None unless it is a function


class Executor(ABC):
    """A source of responses. Only `info` and `run_job` must be implemented."""

    is_new_process = False  # the next fit is the first since the candidate was loaded, and may compile
    can_fit_again = True  # it responds to each job with a new fit, as counterfactuals require

    @property
    @abstractmethod
    def info(self) -> CandidateInfo:
        """Raises CandidateError if the candidate cannot be loaded."""

    @abstractmethod
    def run_job(self, job: Job, timeout: float) -> Response: ...

    def list_subjects(self) -> list[Subject]:
        """List the functions and classes that may be the PCA."""
        return []

    def select_subject(self, name: str, inferred: Mapping[str, Any]) -> CandidateInfo:
        """From now on call the subject `name`, with the `inferred` declarations added. Return its `info`."""
        raise NotImplementedError

    def submit_job(self, job: Job, timeout: float) -> bool:
        """Queue a job, if the candidate can run concurrently. Return whether it did."""
        return False

    def has_job(self, job: Job) -> bool:
        """Whether a submitted job is still queued or finished. A worker that ends drops its queue."""
        return False

    def collect_job(self, job: Job) -> Response | None:
        """Wait for `job` and return its response. If it is not queued, wait for every job and return None."""
        return None

    def make_snippet(self, request: Request, prints_outputs: bool) -> str | None:
        return None

    def list_source_files(self) -> list[Path]:
        return []

    def clone(self) -> Executor | None:
        """Start another process with the same candidate, if that is possible."""
        return None

    def interrupt(self) -> None:  # noqa: B027
        """End a job that another thread is waiting for."""

    def close(self) -> None:  # noqa: B027
        """Release the candidate."""


class RecordedExecutor(Executor):
    """Returns the same stored outputs for any job, so that clauses can judge them with no candidate."""

    can_fit_again = False

    def __init__(
        self,
        info: CandidateInfo,
        outputs: Mapping[str, np.ndarray],
        errors: Mapping[str, ErrorInfo] | None = None,
    ) -> None:
        self._info, self._outputs, self._errors = info, outputs, errors or {}

    @property
    def info(self) -> CandidateInfo:
        return self._info

    def run_job(self, job: Job, timeout: float) -> Response:
        observations = {"passes_a_copy": "the results are recorded"}
        return Response(dict(self._outputs), dict(self._errors), observations)
