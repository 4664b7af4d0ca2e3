"""Fits a candidate to an audit's input, or to a variation of it, and evaluates the result."""

from __future__ import annotations

import contextlib
import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np

from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.clauses.evaluation import evaluate_clauses, make_error_check
from pca_conformance.engine.component_accuracy import measure_components
from pca_conformance.engine.evaluator import Evaluator
from pca_conformance.engine.large_tables.context import LargeContext
from pca_conformance.engine.large_tables.evaluation import evaluate_large_clauses
from pca_conformance.engine.large_tables.expected_values import TOO_LARGE
from pca_conformance.engine.large_tables.sample import LargeSample
from pca_conformance.execution.audit_fitting import AuditJob
from pca_conformance.execution.subprocess_executor import SubprocessExecutor
from pca_conformance.model.case import Case
from pca_conformance.model.checks import Check
from pca_conformance.model.errors import CandidateError, ErrorCode, ErrorInfo, NotEvaluableError
from pca_conformance.model.outputs import OUTPUTS
from pca_conformance.model.request import Job, Response
from pca_conformance.model.sample import Sample
from pca_conformance.reports.audit import ComponentAccuracy, list_unconfirmed_failures, list_undecided_clauses
from pca_conformance.tables.mapped import SharedTable, TemporaryDirectory

# They describe a model with all the components that were fitted, so they cannot be cut to fewer.
_WHOLE_MODEL_OUTPUTS = ("contributions", "noise_variance", "covariance", "precision", "restored")


@dataclass(frozen=True, eq=False)
class AuditCase(Case):
    measures_memory: bool = False

    def make_job(self) -> Job:
        return AuditJob(**vars(super().make_job()), measures_memory=self.measures_memory)


@dataclass
class Assessment:
    """The evaluation of one fit. There is no context if the candidate was not run."""

    checks: dict[str, Check]
    components: list[ComponentAccuracy]
    context: EvaluationContext | None = None

    @property
    def digits(self) -> float:
        return min((component.digits for component in self.components), default=0.0)

    @property
    def has_failed(self) -> bool:
        return any(check.failed for check in self.checks.values())


def _keep_leading_components(response: Response, count: int) -> None:
    for name, value in list(response.outputs.items()):
        symbols = OUTPUTS[name].shape
        if name in _WHOLE_MODEL_OUTPUTS:
            del response.outputs[name]
            response.errors[name] = TOO_LARGE
        elif "k" in symbols and value.ndim == len(symbols):
            response.outputs[name] = value[tuple(slice(count if one == "k" else None) for one in symbols)]


class AuditFitter:
    """One candidate, and the audit's input in the form that it takes."""

    def __init__(
        self, evaluator: Evaluator, sample: Sample, k: int | None, min_digits: float, form: str = ""
    ) -> None:
        self.evaluator, self.sample, self.k, self.min_digits = evaluator, sample, k, min_digits
        case = evaluator.capabilities.make_case(
            "your-matrix" if sample.matrix else "your-data", sample, k, form
        )
        is_isolated = isinstance(evaluator.executor, SubprocessExecutor)
        self.case = AuditCase(case.id, case.sample, case.request, form, measures_memory=is_isolated)
        self.count = min(k or case.sample.max_component_count, case.request.k or 0)
        self.is_large = isinstance(sample, LargeSample)
        if self.is_large:  # a matrix made of wide data has more components than were proved
            self.count = min(self.count, sample.max_component_count)

    def is_right(self, assessment: Assessment) -> bool:
        may_fail = assessment.has_failed or list_unconfirmed_failures(assessment.checks)
        return not may_fail and assessment.digits >= self.min_digits

    def assess_input(self) -> Assessment:
        """Fit the input as it is, and evaluate every clause."""
        evaluator, case = self.evaluator, self.case
        if not self.is_large:
            _ = case.sample.reference  # first, so that invalid input is refused before the fit
            checks = evaluator.evaluate(case).checks
            has_run = checks["answers"].outcome != "unsupported"
            return self._add_components(checks, evaluator.fit_case(case) if has_run else None)
        try:
            reason = evaluator.get_skip_reason(case)
            response = None if reason else self._run_job(case.sample.data, with_scores=True)
        except NotEvaluableError:
            reason, response = "it takes a covariance matrix, which is too large to form", None
        if response is None:
            error = ErrorInfo(ErrorCode.UNSUPPORTED, reason or "")
            return Assessment({"answers": make_error_check("answers", case.id, error)}, [])
        return self._evaluate_response(response)

    def assess_variation(self, data: Any = None, origins: Any = 0.0, **request_changes: Any) -> Assessment:
        """Fit `data`, which is the input less `origins`, and compare the result with the input's own PCA."""
        outputs = self.evaluator.capabilities.outputs
        data = self.case.sample.data if data is None else data
        response = self._run_job(data, "components" not in outputs, is_variation=True, **request_changes)
        if "components" in outputs:
            response.outputs.pop("scores", None)
            outputs -= {"scores"}
        if np.size(response.outputs.get("mean", ())) == data.shape[1]:
            response.outputs["mean"] = response.outputs["mean"].ravel().astype(np.float64) + origins
        return self._evaluate_response(response, outputs=outputs)

    def _run_job(self, data: Any, with_scores: bool, is_variation: bool = False, **changes: Any) -> Response:
        case, sample = self.case, self.case.sample
        _ = sample.reference  # first, so that invalid input is refused before the fit
        new_rows = None if is_variation or sample.matrix else sample.new_rows
        request = dataclasses.replace(case.request, **changes)
        job = AuditJob(data, request, case.form, new_rows, measures_memory=case.measures_memory)
        timeout = self.evaluator.capabilities.declaration.time_limit
        if not isinstance(sample, LargeSample):
            return self.evaluator.executor.run_job(job, timeout)
        shared = sample.shared_table if data is sample.data else SharedTable(data)
        directory = TemporaryDirectory()
        path = directory.path / "scores.npy"
        job = dataclasses.replace(
            job,
            data=np.empty((0, data.shape[1])),
            table=shared.location,
            scores_path=path if with_scores else None,
        )
        response = self.evaluator.executor.run_job(job, timeout)
        if not response.failure and path.exists():
            scores = np.load(path, mmap_mode="r")
            directory.retain_for(scores.base)
            response.outputs["scores"] = np.asarray(scores)
        if (request.k or 0) > self.count:
            _keep_leading_components(response, self.count)
        return response

    def _evaluate_response(self, response: Response, **capability_changes: Any) -> Assessment:
        capabilities = dataclasses.replace(self.evaluator.capabilities, **capability_changes)
        case = self.case
        if self.is_large:
            case = dataclasses.replace(case, request=dataclasses.replace(case.request, k=self.count))
        clauses = [one for one in self.evaluator.list_clauses(case) if one.applies(case, capabilities)]
        if not isinstance(case.sample, LargeSample):
            context = EvaluationContext(case, response, capabilities)
            return self._add_components(evaluate_clauses(context, clauses), context)
        large = LargeContext(case, response, capabilities)
        assessment = self._add_components(evaluate_large_clauses(large, clauses), large)
        is_limited = large.reference.list_unresolved(self.count) or self.is_limited_by_proof(assessment)
        if large.reference.proof.sliced or not is_limited:
            return assessment
        large = LargeContext(
            dataclasses.replace(case, sample=case.sample.with_sliced_proof), response, capabilities
        )
        return self._add_components(evaluate_large_clauses(large, clauses), large)

    def is_limited_by_proof(self, assessment: Assessment) -> bool:
        """Tell whether a sharper proof might change the verdict."""
        return bool(list_undecided_clauses(assessment.checks)) or any(
            component.proof_digits - 1 < component.digits < self.min_digits
            for component in assessment.components
        )

    def _add_components(self, checks: dict[str, Check], context: EvaluationContext | None) -> Assessment:
        gate, components = checks["answers"], []
        if gate.error_code is ErrorCode.HARNESS_ERROR:
            raise CandidateError(gate.message)
        if context and gate.outcome == "pass":
            with contextlib.suppress(NotEvaluableError):  # a check has recorded the output's error
                components = measure_components(context, self.count, self.min_digits)
        return Assessment(checks, components, context)
