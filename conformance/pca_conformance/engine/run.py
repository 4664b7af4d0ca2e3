"""A whole run: its tasks, their results, its report and its files. pytest and `check` both drive it."""

from __future__ import annotations

import contextlib
import dataclasses
import sys
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from threadpoolctl import ThreadpoolController

from pca_conformance.clauses import CLAUSES
from pca_conformance.clauses.evaluation import make_error_check
from pca_conformance.diagnosis import CAUSES
from pca_conformance.engine.evaluator import Evaluator, summarize_case
from pca_conformance.engine.planning import Task, list_not_judged, plan_tasks, select_vectors
from pca_conformance.engine.precomputing import precompute_expected_values
from pca_conformance.engine.safe_ranges import SafeRangeFinder
from pca_conformance.engine.search import Search
from pca_conformance.engine.settings import PROFILES, Settings, resolve_settings
from pca_conformance.engine.starting import start_executor
from pca_conformance.execution.executor import Executor
from pca_conformance.model.case import Case
from pca_conformance.model.checks import CaseSummary, Check, SafeRange
from pca_conformance.model.errors import ErrorCode, ErrorInfo
from pca_conformance.model.verdict import ExitStatus
from pca_conformance.numerics.accuracy import suppress_warnings
from pca_conformance.reports import known_failures
from pca_conformance.reports.known_failures import Baseline
from pca_conformance.reports.model import Report
from pca_conformance.reports.report_codec import format_report
from pca_conformance.reports.saved_cases import decode_case, read_case
from pca_vectors.output_files import check_output_paths, write_files

LOOKAHEAD = 40  # tasks; cases differ so much in cost that one would leave either process waiting


@dataclass
class TaskResult:
    task_id: str
    is_whole: bool  # none of its clauses was deselected
    checks: list[Check]
    cases: dict[str, CaseSummary]


class Run:
    """Use it in a `with` block, which ends the worker process. `started` is from `start_executor`."""

    def __init__(
        self,
        candidate: Any,
        settings: Settings,
        forks_worker: bool = False,
        started: tuple[Executor, str] | None = None,
    ) -> None:
        self.settings, path = settings, settings.known_failures
        self._outputs = [
            *filter(None, [settings.json, settings.html, path if settings.write_known_failures else None])
        ]
        self._source_files: list[Path] = []
        self._check_outputs()
        is_new = path is None or (settings.write_known_failures and not path.exists())
        self._baseline = (
            Baseline.read_file(path, settings.profile) if path and not is_new else Baseline(settings.profile)
        )
        replayed = [read_case(path) for path in settings.replay]
        self._has_prefetched = False
        self._thread_pools = ThreadpoolController()
        self._results: dict[str, list[TaskResult]] = {}
        self._safe_ranges: list[SafeRange] = []
        self._is_closed = False
        self.last_exception: BaseException | None = None  # of an in-process candidate, for a debugger
        executor, label = started or start_executor(
            candidate, settings.declared, settings.in_process, forks_worker
        )
        try:
            vectors = select_vectors(settings)  # while the worker loads the candidate
            is_textbook = PROFILES[settings.profile].is_textbook
            is_idle = not (settings.in_process or forks_worker or is_textbook or replayed)
            with self._limit_threads(), precompute_expected_values() if is_idle else contextlib.nullcontext():
                self.evaluator = Evaluator(executor, label, is_textbook)
            self._source_files += executor.list_source_files() if self._outputs else []
            self._check_outputs()
            with suppress_warnings():
                self.tasks = plan_tasks(self.evaluator, settings, vectors, replayed)
        except BaseException:
            executor.close()
            raise

    def __enter__(self) -> Run:
        return self

    def __exit__(self, *_: object) -> None:
        self.evaluator.close()

    def close(self) -> None:
        """Find the safe ranges, list the files that the candidate has imported, and end the worker."""
        if self._is_closed:
            return
        self._is_closed = True
        if not self._is_partial:  # a range must be consistent with every case
            self._safe_ranges = SafeRangeFinder(
                self.evaluator, self.make_report(), self._load_case
            ).find_ranges()
        self._source_files += self.evaluator.executor.list_source_files() if self._outputs else []
        self.evaluator.close()

    def _limit_threads(self) -> Any:
        """Idle BLAS threads spin, on the worker's cores. A candidate in this process keeps them."""
        return self._thread_pools.limit(limits=None if self.settings.in_process else 1)

    def _load_case(self, case_id: str, summary: CaseSummary) -> Case | None:
        planned = next((task.case for task in self.tasks if task.id == case_id), None)
        return planned or (decode_case(summary.replay) if summary.replay else None)

    @property
    def _is_partial(self) -> bool:
        whole_count = sum(result.is_whole for results in self._results.values() for result in results)
        return bool(self.settings.replay) or whole_count < len(self.tasks)

    def _check_outputs(self) -> None:
        settings = self.settings
        inputs = [settings.config, None if settings.write_known_failures else settings.known_failures]
        inputs += [
            *settings.replay,
            *(path for directory in settings.vectors for path in directory.glob("*.json")),
        ]
        check_output_paths(self._outputs, [*filter(None, inputs), *set(self._source_files)])
        for path in filter(None, [settings.json, settings.html]):
            known_failures.refuse_baseline(path)

    def format_progress(self, task: Task) -> str | None:
        """Return a line to show before a task that may take minutes."""
        if not (
            PROFILES[self.settings.profile].has_tables and task.case and (table := task.case.sample.table)
        ):
            return None
        large_tasks = [one for one in self.tasks if one.case and one.case.sample.table]
        position = f"{large_tasks.index(task) + 1} of {len(large_tasks)}"
        return f"[{time.strftime('%X')}] large case {position}: {task.id}, {table.byte_count / 1e9:.2g} GB"

    def execute_task(
        self, task: Task, clauses: Collection[str] | None = None, upcoming: Sequence[Task] = ()
    ) -> TaskResult:
        """Run a task, and record its checks of `clauses`. The candidate starts on `upcoming` meanwhile."""
        self.last_exception = None
        if upcoming and self.evaluator.is_compiling and not self._has_prefetched:
            self._has_prefetched, remaining = True, self.tasks[self.tasks.index(upcoming[0]) :]
            self.evaluator.prefetch_cases(other.case for other in remaining if other.case)
        with self._limit_threads():
            if task.case:
                evaluation = self.evaluator.evaluate(task.case, [one.case for one in upcoming if one.case])
                checks, cases = list(evaluation.checks.values()), {task.id: evaluation.summary}
                self.last_exception = evaluation.exception
            else:
                assert task.search
                checks, cases = Search(self.evaluator, task.search, self._baseline).run()
        is_whole = clauses is None or set(clauses) >= set(task.clauses)
        selected = checks if is_whole else [check for check in checks if check.clause in (clauses or ())]
        return self.record_result(TaskResult(task.id, is_whole, selected, cases))

    def execute_tasks(self, shows_progress: bool = False) -> Iterator[TaskResult]:
        """Run the tasks in order. Progress lines go to standard error."""
        for index, task in enumerate(self.tasks, 1):
            if shows_progress and (progress := self.format_progress(task)):
                print(progress, file=sys.stderr)
            yield self.execute_task(task, upcoming=self.tasks[index : index + LOOKAHEAD])

    def record_interruption(self, task: Task, error: ErrorInfo) -> TaskResult:
        """Record that the driver stopped a task, as pytest-timeout does."""
        check = make_error_check(task.clauses[0], task.id, error)
        check.cause = CAUSES["hang"] if error.code is ErrorCode.TIMED_OUT else None
        summary = summarize_case(task.case) if task.case else CaseSummary(0, 0, "", "search", search=task.id)
        return self.record_result(TaskResult(task.id, True, [check], {task.id: summary}))

    def record_result(self, result: TaskResult) -> TaskResult:
        for check in result.checks:
            if check.failed:
                case = result.cases[check.case]
                check.known = self.settings.write_known_failures or self._baseline.covers_check(check, case)
        earlier = [] if result.is_whole else self._results.get(result.task_id, [])  # a rerun replaces them
        self._results[result.task_id] = [*earlier, result]
        return result

    def make_report(self) -> Report:
        results = [result for task in self.tasks for result in self._results.get(task.id, ())]
        summary = self.evaluator.summary
        not_judged = [*summary.not_judged, *list_not_judged(self.evaluator.capabilities, self.tasks)]
        report = Report(
            dataclasses.replace(summary, not_judged=not_judged),
            self.settings.profile,
            version("pca-conformance"),
            {clause.id: clause.formula for clause in CLAUSES.values()},
            [check for result in results for check in result.checks],
            {name: case for result in results for name, case in result.cases.items()},
            partial=self._is_partial,
            safe_ranges=self._safe_ranges,
        )
        if not (report.partial or report.required_time_limit or report.list_skipped(ErrorCode.TOO_LARGE)):
            report.fixed = self._baseline.list_fixed(report)
        if self._baseline.notice and not self.settings.write_known_failures:
            report.notices.append(self._baseline.notice)
        return report

    def write_outputs(self, report: Report) -> ExitStatus:
        """Write the requested files, all or none, and return the run's exit status."""
        settings, status, files = self.settings, report.exit_status, {}
        if settings.write_known_failures and settings.known_failures:
            if report.partial or not report:
                report.notices.append(f"{settings.known_failures} was not written: this run left cases out.")
                status = ExitStatus.USAGE_ERROR if report.partial else status
            else:
                files[settings.known_failures] = self._baseline.format_update(report)
                report.notices.append(f"Wrote {settings.known_failures}.")
        if settings.json:
            files[settings.json] = format_report(report)
        if settings.html:
            from pca_conformance.reports.html import format_page

            files[settings.html] = format_page(report)
        self._check_outputs()
        write_files(files.items())
        return status


def check(candidate: Any, **options: Any) -> Report:
    """Run the conformance suite on a PCA.

    Parameters
    ----------
    candidate : class, instance, function, Adapter or str
        The PCA, or a SPEC as for ``--impl``.
    **options
        Any option of a run: `profile`, `config`, `known_failures`, `write_known_failures`, `vectors`,
        `replay`, `seed`, `json`, `html` and `in_process`. Other keywords are declarations, such as
        `tolerance` or `time_limit`. A file is read only if `config` names it.

    Returns
    -------
    Report
        It prints as a summary, and is true if the run succeeded: ``assert check(MyPCA)``.

    Raises
    ------
    CandidateError
        If the candidate cannot be loaded or understood.
    """
    with Run(candidate, resolve_settings(options, search_pyproject=False)) as run:
        for _ in run.execute_tasks(shows_progress=True):
            pass
        run.close()
    report = run.make_report()
    run.write_outputs(report)
    return report
