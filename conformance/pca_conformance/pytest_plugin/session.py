"""Connects a run to pytest's hooks: collection, each item's outcome, and the summary."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Generator
from typing import Any

import pytest

from pca_conformance.clauses import CLAUSES
from pca_conformance.engine.planning import Task
from pca_conformance.engine.run import LOOKAHEAD, Run, TaskResult
from pca_conformance.engine.settings import format_run_options
from pca_conformance.model.checks import CaseSummary, Check
from pca_conformance.model.errors import ErrorCode, ErrorInfo
from pca_conformance.model.verdict import ExitStatus
from pca_conformance.pytest_plugin import SELECTORS, is_users_target
from pca_conformance.pytest_plugin.collection import ROOT, CaseItem, Suite, merge_items
from pca_conformance.pytest_plugin.progress import CompactProgress
from pca_conformance.reports import text
from pca_conformance.reports.escaping import make_encodable, make_printable
from pca_conformance.reports.model import Report
from pca_conformance.reports.report_codec import CONVERTER
from pca_vectors.output_files import write_files

_MAX_FAILURES_SHOWN = 6
_REPEATED_OPTIONS = ("config", "profile", "seed", "vectors", "replay", "time-limit")
_RESULT = pytest.StashKey[TaskResult]()


class ConformancePlugin:
    def __init__(self, config: pytest.Config, run: Run) -> None:
        self._config, self._run = config, run
        self._is_xdist_worker = hasattr(config, "workerinput")
        self._upcoming: dict[pytest.Item, list[Task]] = {}
        self._report: Report | None = None
        self._messages: list[str] = []

    def pytest_report_header(self) -> str:
        settings = self._run.settings
        return make_printable(f"pca-conformance: judging {settings.impl}, {settings.profile} profile")

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        if not self._is_xdist_worker and self._config.get_verbosity(pytest.Config.VERBOSITY_TEST_CASES) <= 0:
            self._config.pluginmanager.register(CompactProgress(session))
        if self._config.args_source is not pytest.Config.ArgsSource.ARGS:  # the suite was the only target
            self._config.args = []

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        selectors, path = self._config.stash[SELECTORS], self._config.rootpath / ROOT
        suite = Suite.from_parent(
            session,
            name=ROOT,
            nodeid=ROOT,
            path=path,
            run=self._run,
            selectors=selectors,
            run_item=self._run_item,
        )
        items.extend(session.genitems(suite))
        for selector in suite.unmatched_selectors:
            raise pytest.UsageError(f"not found: {ROOT}::{selector}")
        yield
        items[:] = merge_items(items)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        # xdist distributes items as the run goes. A test's own timer must not expire on a later test's fit.
        if not (self._is_xdist_worker or _has_test_timeout(self._config)):
            items = [item for item in session.items if isinstance(item, CaseItem)]
            for index, item in enumerate(items, 1):  # a mark may skip its item
                self._upcoming[item] = [
                    one.task for one in items[index : index + LOOKAHEAD] if not one.own_markers
                ]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> None:
        reporter = self._config.pluginmanager.get_plugin("terminalreporter")
        if reporter and isinstance(item, CaseItem) and (progress := self._run.format_progress(item.task)):
            reporter.write_line(progress)
            reporter.flush()

    def _run_item(self, item: CaseItem) -> None:
        try:
            result = item.stash[_RESULT] = self._run.execute_task(
                item.task, item.clauses, self._upcoming.get(item, ())
            )
        except (Exception, pytest.fail.Exception) as error:
            code = ErrorCode.HARNESS_ERROR if isinstance(error, Exception) else ErrorCode.TIMED_OUT
            info = ErrorInfo(code, f"interrupted by {type(error).__name__}: {error}")
            item.stash[_RESULT] = self._run.record_interruption(item.task, info)
            raise
        failures = [check for check in result.checks if check.failed]
        if new := [check for check in failures if not check.known]:
            if self._run.last_exception and self._config.getoption("usepdb", False):
                raise self._run.last_exception  # it leads the debugger into the candidate's frames
            pytest.fail(self._format_failures(new, result.cases), pytrace=False)
        if failures:
            pytest.xfail("known failure")
        if not any(check.outcome == "pass" for check in result.checks):
            pytest.skip(result.checks[0].outcome if result.checks else "never applied")

    def _format_failures(self, checks: list[Check], cases: dict[str, CaseSummary]) -> str:
        """Show the first failure of each cause in full, and name the other clauses."""
        shown = list({check.cause: check for check in reversed(checks)}.values())[::-1]
        blocks = []
        for check in shown:
            case, formula = cases[check.case], CLAUSES[check.clause].formula
            blocks.append(text.format_failure(check, formula, case, self._format_command(check, case)))
        others = ", ".join(dict.fromkeys(check.clause for check in checks if check not in shown))
        return self._encode_message("\n\n".join([*blocks, f"also failed: {others}"] if others else blocks))

    def _format_command(self, check: Check, case: CaseSummary) -> str:
        target = f"pca_{ROOT}" if is_users_target(ROOT) else ROOT
        node_id = f"{target}::{check.clause}[{case.search or check.case}]"
        options = {name: self._config.getoption(f"--conformance-{name}") for name in _REPEATED_OPTIONS}
        arguments = ["pytest", node_id, f"--impl={self._run.settings.impl}", *format_run_options(options)]
        return subprocess.list2cmdline(arguments) if sys.platform == "win32" else shlex.join(arguments)

    @staticmethod
    def _encode_message(message: str) -> str:
        """pytest escapes a whole message, line breaks included, if the terminal lacks one character."""
        return make_encodable(message, getattr(sys.__stdout__, "encoding", None) or "utf-8")

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, Any]:
        report = yield
        if self._is_xdist_worker and call.when == "call" and _RESULT in item.stash:
            report.conformance_result = CONVERTER.unstructure(item.stash[_RESULT])  # only plain data are sent
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not self._is_xdist_worker and (result := getattr(report, "conformance_result", None)):
            self._run.record_result(CONVERTER.structure(result, TaskResult))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        is_aborted = session.exitstatus in (pytest.ExitCode.USAGE_ERROR, pytest.ExitCode.INTERNAL_ERROR)
        if self._is_xdist_worker or is_aborted or self._config.getoption("collectonly"):
            return
        if session.exitstatus != pytest.ExitCode.INTERRUPTED:
            self._run.close()  # under xdist, no teardown has closed it
        report = self._report = self._run.make_report()
        if session.exitstatus == pytest.ExitCode.INTERRUPTED:
            self._messages.append("The run was interrupted, and wrote no file.")
            return
        try:
            status = self._run.write_outputs(report)
            self._save_cases(report)
        except (ValueError, OSError) as error:
            self._messages.append(make_printable(f"ERROR: {error}"))
            status = ExitStatus.USAGE_ERROR
        if status is ExitStatus.USAGE_ERROR or (status and session.exitstatus == pytest.ExitCode.OK):
            session.exitstatus = pytest.ExitCode(status)

    def _save_cases(self, report: Report) -> None:
        cache = getattr(self._config, "cache", None)
        cases = {finding.cause.id: report.cases[finding.example.case].replay for finding in report.findings}
        if cache and any(cases.values()) and not self._run.settings.replay:
            directory = cache.mkdir("pca-conformance")
            write_files(
                (directory / f"{cause}.json", json.dumps(case)) for cause, case in cases.items() if case
            )
            path = os.path.join(os.path.relpath(directory), "CAUSE.json")
            self._messages.append(f"For --conformance-replay: {path}")

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> Generator[None, None, None]:
        """Show only the failures that `_select_examples` lists, unless -v is given, and the summary last."""
        report, is_verbose = self._report, self._config.get_verbosity() > 0
        failed = terminalreporter.stats.get("failed")
        if report is not None and failed and not is_verbose:
            hidden = set(map(report.get_task_id, report.new_failures))
            hidden -= set(map(report.get_task_id, _select_examples(report)))
            terminalreporter.stats["failed"] = [
                one
                for one in failed
                if not (one.nodeid.startswith(f"{ROOT}::") and one.nodeid.partition("[")[2][:-1] in hidden)
            ]
        try:
            yield
        finally:
            if failed:
                terminalreporter.stats["failed"] = failed
        if report is not None:
            terminalreporter.section("PCA conformance")
            for message in (*self._messages, text.format_summary(report, self._format_command, is_verbose)):
                terminalreporter.write_line(self._encode_message(message))


def _has_test_timeout(config: pytest.Config) -> bool:
    """Whether pytest-timeout is set for every test."""
    return config.pluginmanager.hasplugin("timeout") and bool(
        config.getoption("timeout") or config.getini("timeout") or os.environ.get("PYTEST_TIMEOUT")
    )


def _select_examples(report: Report) -> list[Check]:
    """List the failures to show in full. A whole run with several causes has room for its summary only."""
    examples = [finding.example for finding in report.findings if not finding.known]
    return examples[:_MAX_FAILURES_SHOWN] if report.partial or len(examples) == 1 else []
