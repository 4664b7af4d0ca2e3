"""A run's results as plain data."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pca_conformance.model.checks import (
    FAILING_OUTCOMES,
    CandidateSummary,
    CaseSummary,
    Cause,
    Check,
    SafeRange,
)
from pca_conformance.model.errors import ErrorCode
from pca_conformance.model.verdict import ExitStatus, decide_verdict
from pca_conformance.reports.accuracy_map import AccuracyMap, make_accuracy_map
from pca_conformance.reports.severity import (
    LEVELS,
    Severity,
    compute_severity,
    count_mitigations,
    is_marginal,
)
from pca_vectors.output_files import write_files

GRADES = ("svd", "relative")


@dataclass
class ClauseRow:
    """One line of the clause table."""

    clause: str
    passed: int
    failed: int
    known: int
    other: int
    worst_ratio: float | None
    least_digits: float | None  # of the check with the worst ratio
    derived: bool


@dataclass
class Finding:
    """All failures with one cause."""

    cause: Cause
    checks: list[Check]
    worst: Check  # the largest ratio
    example: Check  # a large error on a small input
    severity: Severity | None  # None in a version 1 report, which lacks the facts
    safe_ranges: list[SafeRange]

    @property
    def clauses(self) -> list[str]:
        return list(dict.fromkeys(check.clause for check in self.checks))

    @property
    def known(self) -> bool:
        return all(check.known for check in self.checks)


@dataclass(repr=False)
class Report:
    """The results of a run. It prints as a summary, and is true if the run succeeded.

    Attributes
    ----------
    candidate : CandidateSummary
        What was judged, with its outputs, options, conventions and declarations.
    profile, suite_version : str
        How it was run.
    clauses : dict
        The formula of each clause, by id, in the order of the specification.
    checks : list of Check
        One for each clause on each case.
    cases : dict
        A `CaseSummary` for each case, by id.
    partial : bool
        Whether planned checks were deselected.
    fixed : list
        The ``[clause, cause]`` of each known failure that no longer fails.
    notices : list of str
        Remarks on the known-failures file.
    safe_ranges : list of SafeRange
        Those that bisection confirmed. A partial run has none.
    """

    candidate: CandidateSummary
    profile: str
    suite_version: str
    clauses: dict[str, str]
    checks: list[Check] = field(default_factory=list)
    cases: dict[str, CaseSummary] = field(default_factory=dict)
    partial: bool = False
    fixed: list[list[str]] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    safe_ranges: list[SafeRange] = field(default_factory=list)

    @property
    def verdict(self) -> str:
        """One of "conforms", "does not conform", "incomplete", "partial" and "nothing checked"."""
        return decide_verdict(self.checks, self.partial)[0]

    @property
    def exit_status(self) -> ExitStatus:
        return decide_verdict(self.checks, self.partial)[1]

    @property
    def conforms(self) -> bool:
        return self.verdict == "conforms"

    @property
    def new_failures(self) -> list[Check]:
        return [check for check in self.checks if check.failed and not check.known]

    @property
    def passed_count(self) -> int:
        return sum(check.outcome == "pass" for check in self.checks)

    @property
    def failed_count(self) -> int:
        return sum(check.failed for check in self.checks)

    def get_task_id(self, check: Check) -> str:
        """Return the id that selects the check's case: that of its search, if it was generated."""
        return self.cases[check.case].search or check.case

    def __bool__(self) -> bool:
        return self.exit_status is ExitStatus.SUCCESS

    def __repr__(self) -> str:
        from pca_conformance.reports.text import format_summary

        return format_summary(self)

    @cached_property
    def grades(self) -> dict[str, bool | None]:
        """Whether each grade is met; None where nothing was measured."""
        is_met: dict[str, bool | None] = {}
        for grade in GRADES:
            outcomes = {check.outcome for check in self.checks if check.clause == f"grade-{grade}"}
            is_met[grade] = (
                False if outcomes & {"below-grade", *FAILING_OUTCOMES} else ("pass" in outcomes or None)
            )
        return is_met

    @cached_property
    def table(self) -> list[ClauseRow]:
        """One row for each clause that was run."""
        by_clause: dict[str, list[Check]] = {clause: [] for clause in self.clauses}
        for check in self.checks:
            by_clause[check.clause].append(check)
        return [_summarize_clause(clause, checks) for clause, checks in by_clause.items() if checks]

    @cached_property
    def findings(self) -> list[Finding]:
        """Failures grouped by cause: new before known, then by severity, then the most frequent first."""
        groups: dict[str, tuple[Cause, list[Check]]] = {}
        for check in self.checks:
            if check.failed and check.cause:
                groups.setdefault(check.cause.id, (check.cause, []))[1].append(check)
        return sorted((self._make_finding(*group) for group in groups.values()), key=_rank_finding)

    @cached_property
    def accuracy_map(self) -> AccuracyMap:
        """An `AccuracyCell` by class of data and precision: ``accuracy_map["large-mean"]["float32"]``."""
        return make_accuracy_map(self.checks, self.cases)

    @cached_property
    def skip_reasons(self) -> Counter[str]:
        """Why cases were not judged, with the number of cases for each reason."""
        return Counter(
            check.message
            for check in self.checks
            if check.outcome == "unsupported" and check.clause == "answers"
        )

    def list_skipped(self, code: ErrorCode) -> list[Check]:
        """List one check for each case that was not judged for this reason."""
        return list({check.case: check for check in self.checks if check.error_code is code}.values())

    @property
    def required_time_limit(self) -> float | None:
        """The time_limit at which the cases that were skipped for time would be run."""
        return max(filter(None, (case.required_time_limit for case in self.cases.values())), default=None)

    def _make_finding(self, cause: Cause, checks: list[Check]) -> Finding:
        new_checks = [check for check in checks if not check.known] or checks
        clause_indices = {clause: index for index, clause in enumerate(self.clauses)}

        def rank_example(check: Check) -> tuple[object, ...]:
            case = self.cases[check.case]
            return (
                is_marginal(check),
                case.snippet is None,  # the input is too large to print
                min(int(check.digits or 0), 3),
                count_mitigations(check, case),
                len(case.data_classes) + len(case.options),  # a condition that the failure may not need
                case.row_count <= 2 or case.column_count == 1,  # many faults look alike on these shapes
                check.expected == 0,  # a residual, and not the value of an output
                case.row_count * case.column_count,
                check.case,
                clause_indices[check.clause],
            )

        return Finding(
            cause,
            checks,
            max(new_checks, key=lambda check: check.ratio or 0),
            min(new_checks, key=rank_example),
            compute_severity(new_checks, self.cases),
            [safe_range for safe_range in self.safe_ranges if safe_range.cause == cause.id],
        )

    def write(self, path: str | Path) -> None:
        """Write the report as JSON, atomically."""
        from pca_conformance.reports.report_codec import format_report

        write_files([(path, format_report(self))])

    @classmethod
    def read(cls, path: str | Path) -> Report:
        """Read a JSON report of this or any earlier release."""
        from pca_conformance.reports.report_codec import read_report

        return read_report(path)


def _rank_finding(finding: Finding) -> tuple[bool, int, bool, int, str]:
    severity = finding.severity
    level, is_core = (LEVELS.index(severity.level), severity.core) if severity else (len(LEVELS), False)
    return finding.known, level, not is_core, -len(finding.checks), finding.cause.id


def _summarize_clause(clause: str, checks: list[Check]) -> ClauseRow:
    passed = sum(check.outcome == "pass" for check in checks)
    failures = [check for check in checks if check.failed]
    known = sum(check.known for check in failures)
    measured = [check for check in checks if check.ratio is not None and check.outcome != "uninformative"]
    worst = max(measured, key=lambda check: check.ratio or 0, default=None)
    ratio, digits = (worst.ratio, worst.digits) if worst else (None, None)
    other, is_derived = len(checks) - passed - len(failures), any(check.derived for check in checks)
    return ClauseRow(clause, passed, len(failures) - known, known, other, ratio, digits, is_derived)
