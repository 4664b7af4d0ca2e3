"""What the scoreboard keeps of each report, in `scoreboard/results`."""

from __future__ import annotations

import dataclasses
import json
from dataclasses import dataclass, field
from pathlib import Path

from pca_conformance.model.checks import Check, SafeRange
from pca_conformance.reports.accuracy_map import AccuracyMap, make_accuracy_map
from pca_conformance.reports.documents import make_converter
from pca_conformance.reports.model import Report
from pca_conformance.reports.severity import compute_severity
from pca_vectors.output_files import write_files
from scoreboard.explanation import Explanation, Kind, assign_failures

FAILING_CELL_OUTCOMES = ("fail", "error")
_CONVERTER = make_converter()


@dataclass
class Occurrence:
    """The failed checks of one run that one explanation covers."""

    check_count: int
    severity: str | None = None
    safe_ranges: list[SafeRange] = field(default_factory=list)


@dataclass
class RunResult:
    spec: str
    version: str
    suite_version: str
    verdict: str
    grades: dict[str, bool | None]
    passed_count: int
    failed_count: int
    explained: dict[str, Occurrence]  # by the explanation's title
    accuracy_map: AccuracyMap = field(default_factory=dict)  # empty before version 0.2 of the suite
    intended_cells: list[tuple[str, str]] = field(default_factory=list)  # fail, but not through a fault

    @property
    def unexplained_count(self) -> int:
        return self.failed_count - sum(occurrence.check_count for occurrence in self.explained.values())


@dataclass
class LibraryResult:
    machine: str
    runs: list[RunResult]
    snippet_outputs: dict[str, str]  # by the explanation's title

    @classmethod
    def read_file(cls, path: Path) -> LibraryResult:
        return _CONVERTER.structure(json.loads(path.read_bytes()), cls)

    def write_file(self, path: Path) -> None:
        write_files([(path, json.dumps(_CONVERTER.unstructure(self), ensure_ascii=False, indent=1) + "\n")])


def summarize_report(report: Report, explanations: list[Explanation]) -> RunResult:
    explained, unexplained = assign_failures(report, explanations)
    faults = [*unexplained]
    for explanation in explanations:
        faults += explained.get(explanation.title, []) if explanation.kind is Kind.FAULT else []
    fault_map = make_accuracy_map(
        [check for check in report.checks if not check.failed] + faults, report.cases
    )
    return RunResult(
        report.candidate.spec,
        report.candidate.version,
        report.suite_version,
        report.verdict,
        report.grades,
        passed_count=report.passed_count,
        failed_count=report.failed_count,
        explained={title: _summarize_checks(checks, report) for title, checks in explained.items()},
        accuracy_map={
            name: {
                precision: dataclasses.replace(cell, digits=cell.digits and cell.digits // 1)
                for precision, cell in cells.items()
            }
            for name, cells in report.accuracy_map.items()
        },
        intended_cells=[
            (name, precision)
            for name, cells in report.accuracy_map.items()
            for precision, cell in cells.items()
            if cell.outcome in FAILING_CELL_OUTCOMES
            and not (fault_map and fault_map[name][precision].outcome in FAILING_CELL_OUTCOMES)
        ],
    )


def _summarize_checks(checks: list[Check], report: Report) -> Occurrence:
    """A safe range belongs to the explanation that covers most of the failures with its cause.

    That of a refusal is omitted: an error that depends on rounding also occurs inside the range.
    """
    severity = compute_severity(checks, report.cases)
    safe_ranges = [
        safe_range
        for finding in report.findings
        if 2 * sum(check.cause == finding.cause for check in checks) > len(finding.checks)
        for safe_range in finding.safe_ranges
    ]
    return Occurrence(len(checks), severity.level if severity else None, safe_ranges)
