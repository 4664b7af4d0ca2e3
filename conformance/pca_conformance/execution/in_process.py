"""Runs the candidate in the caller's process, with no timeout."""

from __future__ import annotations

import functools
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pca_conformance.candidates.adapter import SubjectAdapter
from pca_conformance.candidates.functions import FunctionAdapter
from pca_conformance.candidates.loading import LoadedSource
from pca_conformance.candidates.subjects import Subject
from pca_conformance.execution.array_input import check_array_library, run_first_fit
from pca_conformance.execution.audit_fitting import AuditFitSession, AuditJob
from pca_conformance.execution.executor import CandidateInfo, Executor, SubjectInfo
from pca_conformance.execution.fitting import FitSession, run_fit
from pca_conformance.execution.survey import SurveyJob, run_survey
from pca_conformance.execution.table_fitting import TableFitSession
from pca_conformance.model.errors import CandidateError, describe_exception
from pca_conformance.model.request import Job, Request, Response, TableJob
from pca_conformance.numerics.accuracy import suppress_warnings

_SESSION_TYPES: dict[type[Job], type[FitSession]] = {AuditJob: AuditFitSession, TableJob: TableFitSession}


class InProcessExecutor(Executor):
    def __init__(self, source: Any, declared: Mapping[str, Any]) -> None:
        try:
            with suppress_warnings():
                self._source = LoadedSource(source, declared)
                self.select_subject(self._source.default_name, {})
                check_array_library(self._adapter.declaration)
        except (Exception, SystemExit) as error:
            raise CandidateError(describe_exception(error).message) from error
        self.is_new_process = True

    @property
    def info(self) -> CandidateInfo:
        return self._info

    def list_subjects(self) -> list[Subject]:
        with suppress_warnings():
            return self._source.list_subjects()

    def select_subject(self, name: str, inferred: Mapping[str, Any]) -> CandidateInfo:
        source, subject = self._source, None
        self._adapter = adapter = source.build_adapter(name, inferred)
        self._inferred: dict[str, Any] | None = None
        if isinstance(adapter, SubjectAdapter) and not source.is_adapter(name):
            subject = SubjectInfo(
                name,
                source.is_named and name == source.default_name,
                source.get_declared_keys(name),
                adapter.format_call(),
                adapter.method_names,
                tuple(source.script.errors if source.script else ()),
            )
        self._info = CandidateInfo(
            adapter.name,
            str(adapter.version),
            adapter.declaration,
            adapter.detects_options,
            adapter.parameters,
            subject,
            adapter.code_names if isinstance(adapter, FunctionAdapter) else None,
        )
        return self._info

    def run_job(self, job: Job, timeout: float) -> Response:
        self.is_new_process = False
        if isinstance(job, SurveyJob):
            survey = functools.partial(run_survey, script=self._source.script)
            return run_first_fit(self._adapter, job, survey)
        session_type = _SESSION_TYPES.get(type(job))
        if self._inferred is None and session_type is None:
            response = run_first_fit(self._adapter, job)
            self._inferred = None if response.failure else response.inferred
            return response
        response = run_fit(self._adapter, job, session_type)
        response.inferred = self._inferred or {}
        return response

    def make_snippet(self, request: Request, prints_outputs: bool) -> str | None:
        return self._adapter.make_snippet(request, prints_outputs)

    def list_source_files(self) -> list[Path]:
        names = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
        return [*(Path(name) for name in names if isinstance(name, str)), *self._adapter.source_files]
