"""A loaded candidate, which can be evaluated on any case."""

from __future__ import annotations

import contextlib
import math
import weakref
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pca_conformance import features
from pca_conformance.clauses import CLAUSES, Clause
from pca_conformance.clauses.context import EvaluationContext, is_extreme, may_round_to_constant
from pca_conformance.clauses.evaluation import evaluate_clauses, make_error_check
from pca_conformance.diagnosis import diagnose
from pca_conformance.discovery.search import Discovery, discover_candidate
from pca_conformance.engine.starting import start_executor
from pca_conformance.execution.executor import Executor
from pca_conformance.execution.jit_scheduling import JitScheduler
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case
from pca_conformance.model.checks import CandidateSummary, CaseSummary, Check
from pca_conformance.model.data_classes import classify_case
from pca_conformance.model.errors import CandidateError, ErrorCode, ErrorInfo, NotEvaluableError
from pca_conformance.model.outputs import OUTPUTS
from pca_conformance.model.request import Job, Response
from pca_conformance.model.sample import Sample
from pca_conformance.numerics.accuracy import count_correct_digits, suppress_warnings
from pca_conformance.reports.saved_cases import encode_case
from pca_conformance.reports.snippets import format_snippet
from pca_vectors.budgets import THRESHOLD

_MAX_SNIPPET_ENTRIES = 300
_MAX_REPLAY_ENTRIES = 5000
_MAX_PREFETCHED_ENTRIES = 10**6
_CACHED_FIT_COUNT = 16


@dataclass
class Evaluation:
    checks: dict[str, Check]
    summary: CaseSummary
    exception: BaseException | None = None  # what the candidate raised, if it runs in this process


def open_candidate(
    candidate: Any, declared: Mapping[str, Any] | None = None, *, in_process: bool = False
) -> Evaluator:
    return Evaluator(*start_executor(candidate, declared or {}, in_process))


class Evaluator:
    """Use it in a `with` block, which closes the executor. Without `capabilities`, they are detected."""

    def __init__(
        self, executor: Executor, label: str, textbook: bool = False, capabilities: Capabilities | None = None
    ) -> None:
        self.executor, self._textbook = executor, textbook
        self._submitted: dict[Case, Job] = {}
        self._contexts: dict[Case, EvaluationContext] = {}  # the most recently used come last
        self._clauses: weakref.WeakKeyDictionary[Case, list[Clause]] = weakref.WeakKeyDictionary()
        self.failed_cases: list[Case] = []
        self.discovery: Discovery | None = None
        conventions, not_judged, stage = [], [], "load"
        try:
            info, stage = executor.info, "understand"
            self._scheduler = JitScheduler(executor)
            if capabilities is None:
                with suppress_warnings():
                    self.discovery = discovery = discover_candidate(executor, self._scheduler.run_job)
                info, detector = discovery.info, discovery.detector
                capabilities, self.failed_cases = detector.capabilities, detector.failed_cases
                conventions = [*discovery.list_findings(), *detector.conventions]
                not_judged = [*detector.not_judged, *discovery.other_subjects]
        except BaseException as error:
            executor.close()
            if isinstance(error, CandidateError):
                raise CandidateError(f"cannot {stage} {label!r}: {error}") from None
            raise
        self.capabilities = capabilities
        self.fit_case = self._fit_case  # one object, since diagnosis keeps results under it
        outputs = [output.call or name for name, output in OUTPUTS.items() if name in capabilities.outputs]
        options = [name for name in features.FEATURES if name in capabilities.options]
        for name in capabilities.findings:
            conventions += features.FEATURES[name].describe_conventions(capabilities)
        declared = {
            key: value
            for key, value in capabilities.declaration.get_changed_keys().items()
            if key != "options" and not (self.discovery and key in self.discovery.inferred)
        }
        self.summary = CandidateSummary(
            label,
            info.name,
            info.version,
            list(dict.fromkeys(outputs)),
            options,
            conventions,
            declared,
            not_judged,
        )

    def __enter__(self) -> Evaluator:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._scheduler.close()
        self.executor.close()

    @property
    def is_compiling(self) -> bool:
        """Whether the candidate has been seen to compile for each shape."""
        return self._scheduler.is_compiling

    @property
    def prefetch_worker_count(self) -> int:
        return self._scheduler.worker_count

    def prefetch_cases(self, cases: Iterable[Case]) -> None:
        """Have further workers fit cases that will probably be evaluated, and their equivalent cases."""
        related = _add_equivalent_cases(cases)
        small = (
            case
            for case in related
            if math.prod(case.sample.shape) <= _MAX_PREFETCHED_ENTRIES and not case.is_optional
        )
        with suppress_warnings():
            self._scheduler.prefetch_jobs(case.make_job() for case in small if not self.get_skip_reason(case))

    def _submit_cases(self, cases: Iterable[Case]) -> None:
        """Start the fits in order, up to the first that has to wait for its turn."""
        for case in _add_equivalent_cases(cases):
            is_queued = case in self._submitted and self.executor.has_job(self._submitted[case])
            if not (is_queued or case in self._contexts or self.get_skip_reason(case)):
                if not self._scheduler.submit_job(job := self._submitted.get(case) or case.make_job()):
                    return
                self._submitted[case] = job

    def _fit_case(self, case: Case) -> EvaluationContext:
        if not (context := self._contexts.pop(case, None)):
            job = self._submitted.pop(case) if case in self._submitted else case.make_job()
            response = self._scheduler.run_job(job)
            fitters = [self.fit_case] * self.executor.can_fit_again
            context = EvaluationContext(case, response, self.capabilities, *fitters)
        self._contexts[case] = context
        if len(self._contexts) > _CACHED_FIT_COUNT:
            del self._contexts[next(iter(self._contexts))]
        return context

    def list_clauses(self, case: Case) -> list[Clause]:
        if case not in self._clauses:
            self._clauses[case] = self._select_clauses(case)
        return self._clauses[case]

    def _select_clauses(self, case: Case) -> list[Clause]:
        clauses = [
            clause
            for clause in CLAUSES.values()
            if (clause.textbook or not self._textbook) and clause.applies(case, self.capabilities)
        ]
        return clauses[:1] if self.capabilities.get_exceeded_limit(case) else clauses

    def _evaluate_clauses(self, context: EvaluationContext) -> dict[str, Check]:
        return evaluate_clauses(context, self.list_clauses(context.case))

    def evaluate(self, case: Case, upcoming: Sequence[Case] = ()) -> Evaluation:
        """Fit the case, evaluate every clause that applies, and diagnose the failures.

        The candidate starts on the `upcoming` cases in the meantime.
        """
        summary = summarize_case(case)
        with suppress_warnings():
            if reason := self.get_skip_reason(case):
                error = ErrorInfo(ErrorCode.UNSUPPORTED, reason)
                return Evaluation(
                    {one.id: make_error_check(one.id, case.id, error) for one in self.list_clauses(case)},
                    summary,
                )
            self._submit_cases([case, *upcoming] if upcoming else [])
            context = self.fit_case(case)
            checks = self._evaluate_clauses(context)
            diagnose(context, checks, self._evaluate_clauses)
            if not case.only_check:
                _add_measurements(summary, context)
                _add_data_classes(summary, context)
            if failures := [check for check in checks.values() if check.failed]:
                self._add_reproduction(summary, context, failures)
            if _is_too_slow(context.response):
                summary.required_time_limit = self._scheduler.get_required_time_limit(case.make_job())
        return Evaluation(checks, summary, context.response.exception)

    def get_skip_reason(self, case: Case) -> str | None:
        if limit := self.capabilities.get_exceeded_limit(case):
            return limit
        if missing := [
            name for name in case.options if not features.FEATURES[name].is_offered(self.capabilities)
        ]:
            return f"no option {min(missing)}"
        sample = (case.dedicated_check and case.dedicated_check.plain_sample) or case.sample
        working_format = self.capabilities.declaration.get_working_format(sample.dtype)
        is_narrowed = working_format not in ("float64", sample.dtype)
        if is_narrowed and not case.invalid_input and is_extreme(sample, working_format):
            return "outside the range of its declared precision"
        if is_narrowed and not case.invalid_input and may_round_to_constant(sample, working_format):
            return "constant in its declared precision"
        return None

    def _add_reproduction(
        self, summary: CaseSummary, context: EvaluationContext, failures: list[Check]
    ) -> None:
        case = context.case
        if case.sample.data.size <= _MAX_REPLAY_ENTRIES:
            summary.replay = encode_case(case)
        if case.sample.data.size <= _MAX_SNIPPET_ENTRIES:
            summary.snippet = format_snippet(context, failures, self.executor.make_snippet)

    def make_user_case(
        self,
        X: Any,
        k: int | None = None,
        standardize: bool = False,
        share: float | None = None,
        matrix: bool = False,
    ) -> Case:
        """Make a case of a user's own data."""
        sample = make_user_sample(X, k, standardize, matrix)
        return self.capabilities.make_case("your-matrix" if matrix else "your-data", sample, k, share=share)


def make_user_sample(X: Any, k: int | None, standardize: bool, matrix: bool) -> Sample:
    """Check a user's own data and `k`. Any dtype but float32 or an integer becomes float64."""
    data = np.asarray(X)
    if data.dtype.kind == "c":
        raise ValueError("the data must be real numbers")
    if data.dtype != np.float32 and (matrix or data.dtype.kind not in "iu"):
        data = data.astype(np.float64)
    if data.ndim != 2:
        raise ValueError(f"the data must be a table, not an array of shape {data.shape}")
    sample = Sample.from_array(data, matrix=matrix, standardize=standardize)
    if matrix:
        _ = sample.reference  # this refuses what is not a covariance matrix
    if k is not None and not 1 <= k <= sample.max_component_count:
        raise ValueError(f"k must be from 1 to {sample.max_component_count}, not {k}")
    return sample


def _add_equivalent_cases(cases: Iterable[Case]) -> Iterable[Case]:
    return (one for case in cases for one in (case, case.equivalent and case.equivalent.case) if one)


def _is_too_slow(response: Response) -> bool:
    return response.failure is not None and response.failure.code is ErrorCode.TOO_SLOW


def summarize_case(case: Case) -> CaseSummary:
    rows, columns = case.sample.shape
    summary = CaseSummary(rows, columns, case.sample.dtype, case.settings, case.sample.standardize)
    summary.options = case.options + list(case.request.parameters)
    summary.data_classes = classify_case(summary, is_invalid=bool(case.invalid_input))
    return summary


def _add_data_classes(summary: CaseSummary, context: EvaluationContext) -> None:
    reference, sample = context.reference, context.case.sample
    exponents = np.log10(reference.raw_deviations[reference.raw_deviations > 0])
    if exponents.size:
        extreme = exponents[np.abs(exponents).argmax()] if reference.standardized else exponents.max()
        summary.log_scale, summary.log_unit_ratio = float(extreme), float(np.ptp(exponents))
    max_rank = min(summary.row_count - (not sample.matrix), summary.column_count)
    summary.data_classes = classify_case(
        summary,
        is_rank_deficient=reference.rank < max_rank,
        has_infinite_offset=bool(not reference.rank and reference.offset),
    )


def _add_measurements(summary: CaseSummary, context: EvaluationContext) -> None:
    reference = context.reference
    if not reference.rank:
        return
    least = reference.variances[reference.rank - 1]
    summary.log_condition = math.log10(reference.largest_variance) - math.log10(least)
    noise_floor = THRESHOLD * context.budgets.variance
    resolved = reference.variances[reference.variances > noise_floor]
    if (-np.diff(resolved) <= noise_floor).any():
        summary.degeneracy = "tied-variances"
    elif len(resolved) < reference.column_count:
        summary.degeneracy = "zero-variances"
    if 0 < reference.offset < math.inf:
        summary.log_offset = math.log10(reference.offset / math.sqrt(reference.largest_variance))
    has_variances = context.has_valid_outputs and "variances" in context.capabilities.available
    if has_variances and context.outputs.component_count >= reference.rank:
        with contextlib.suppress(NotEvaluableError):
            error = abs(context.outputs.variances[reference.rank - 1] - least)
            summary.least_variance_digits = count_correct_digits(error, least)


def evaluate_once(candidate: Any, X: Any, **request: Any) -> dict[str, Check]:
    """Evaluate every clause on one fit of `candidate` to `X`, in this process. See `make_user_case`."""
    with open_candidate(candidate, in_process=True) as evaluator:
        return evaluator.evaluate(evaluator.make_user_case(X, **request)).checks
