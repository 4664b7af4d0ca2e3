"""A report as terminal text. A candidate's messages are stripped of control characters."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Callable
from typing import Any

from tabulate import tabulate

from pca_conformance.model.checks import PRECISIONS, CaseSummary, Check
from pca_conformance.model.data_classes import DATA_CLASSES
from pca_conformance.model.errors import ErrorCode
from pca_conformance.model.verdict import select_limits
from pca_conformance.reports import phrases
from pca_conformance.reports.accuracy_map import AccuracyCell
from pca_conformance.reports.escaping import make_printable
from pca_conformance.reports.model import Finding, Report
from pca_vectors.budgets import THRESHOLD

WIDTH = 80
_MAX_SUMMARY_LINES = 66  # with pytest's own header, progress and totals, a run then prints at most 80
_LABEL_WIDTH = 11

CommandFormatter = Callable[[Check, CaseSummary], str]


def format_ratio(ratio: float | None) -> str:
    if ratio is None:
        return "-"
    if not math.isfinite(ratio):
        return "∞"
    if ratio < 1000:
        return f"{ratio:.1f}" if ratio < 100 else f"{ratio:.0f}"
    return phrases.format_scientific(ratio)


def wrap_text(text: str, initial_indent: str = "", subsequent_indent: str = "  ") -> str:
    return textwrap.fill(
        make_printable(text),
        WIDTH,
        initial_indent=initial_indent,
        subsequent_indent=subsequent_indent,
        break_on_hyphens=False,
        break_long_words=False,
    )


def _format_error(check: Check) -> str | None:
    """Format a quantity whose expected value is 0, such as a residual, as an error. Otherwise return None."""
    if check.expected != 0 or check.actual is None or not check.ratio:
        return None
    error = abs(check.actual)
    limit = f", where at most {error / check.ratio * THRESHOLD:.2g} is allowed"
    return f"{error:.3g}" + limit * (math.isfinite(error) and math.isfinite(check.ratio))


def format_measurement(check: Check) -> str:
    """Format the worst entry of a check, or its message, on one line."""
    if check.actual is None or check.expected is None:
        return check.message.partition("\n")[0]
    if error := _format_error(check):
        return f"{check.location}: an error of {error}"
    precision = min(17, int(check.digits or 0) + 4)
    return f"{check.location}: expected {check.expected:.{precision}g}, actual {check.actual:.{precision}g}"


def format_failure(check: Check, formula: str, summary: CaseSummary, command: str) -> str:
    """Format one failed check in full, with the `command` that repeats it."""
    lines = [
        f"clause   {check.clause}{' (derived)' * check.derived}: {formula}",
        f"case     {check.case} ({summary})",
    ]
    if check.ratio is None or check.actual is None:
        lines.append(f"{check.outcome:<8} " + check.message.replace("\n", "\n" + " " * 9))
    else:
        error = _format_error(check)
        lines += [
            f"at       {check.location}",
            f"error    {error}" if error else f"expected {check.expected!r}\nactual   {check.actual!r}",
            f"error ÷ budget = {format_ratio(check.ratio)} (limit {THRESHOLD}); "
            f"{check.digits:.1f} correct digits, where the data allow {check.allowed_digits:.1f}",
        ]
    if check.cause:
        lines += [f"cause    {check.cause.id}: {check.cause.title}", f"repair   {check.cause.repair}"]
    lines.append(f"repeat   {command}")
    if summary.snippet:
        lines += ["", textwrap.indent(summary.snippet, "    ")]
    return make_printable("\n".join(lines))


def _format_heading(report: Report, finding: Finding) -> str:
    status = "known " if finding.known else "new " * any(other.known for other in report.checks)
    heading = f"{finding.cause.id} ({phrases.format_count(len(finding.checks), f'{status}check')})"
    return f"{finding.severity.level.upper()} {heading}" if finding.severity else heading


def _format_finding(report: Report, finding: Finding, format_command: CommandFormatter | None) -> str:
    cause, example = finding.cause, finding.example
    case = report.cases[example.case]
    fields = {
        "severity": [phrases.format_severity(finding.severity)] if finding.severity else [],
        "example": [f"{example.clause} on {case}", format_measurement(example)],
        "safe": phrases.format_safe_ranges(finding.safe_ranges),
        "repair": [cause.repair],
        "lesson": [f"pca-conformance lesson {cause.lesson}"] if cause.lesson else [],
    }
    lines = [wrap_text(f"{_format_heading(report, finding)}. {cause.title}.")]
    for label, texts in fields.items():
        for index, text in enumerate(texts):
            lines.append(
                wrap_text(text, f"  {'' if index else label}".ljust(_LABEL_WIDTH), " " * _LABEL_WIDTH)
            )
    if format_command:  # it is not wrapped, so that it can be copied
        lines.append("  repeat".ljust(_LABEL_WIDTH) + make_printable(format_command(example, case)))
    return "\n".join(lines)


def _format_row_cause(report: Report, cells: list[AccuracyCell]) -> str:
    """Name the most severe cause of the core failures in a row of the map, or else of the other failures."""
    core_ids = {cause for cell in cells for cause in cell.causes}
    ids = core_ids or {cause for cell in cells for cause in cell.other_causes}
    first = next((finding.cause.id for finding in report.findings if finding.cause.id in ids), "")
    return make_printable("*" * bool(ids and not core_ids) + first + ", …" * (len(ids) > 1))


def _format_accuracy_map(report: Report) -> str:
    rows = [
        [
            DATA_CLASSES[name].label,
            *map(phrases.format_cell, cells.values()),
            _format_row_cause(report, list(cells.values())),
        ]
        for name, cells in report.accuracy_map.items()
    ]
    header = ["data", *PRECISIONS, "cause" * any(row[-1] for row in rows)]
    legend = wrap_text(phrases.format_map_legend(report.accuracy_map), subsequent_indent="")
    return f"{tabulate(rows, header, 'plain')}\n{legend}"


def _format_clause_table(report: Report) -> str:
    rows = [
        [
            row.clause + "*" * row.derived,
            row.passed,
            row.failed + row.known or "",
            format_ratio(row.worst_ratio),
            "-" if row.least_digits is None else math.floor(row.least_digits),
        ]
        for row in report.table
        if not row.clause.startswith("grade-") or row.failed + row.known
    ]
    header, alignments = ["clause", "pass", "fail", "ratio", "digits"], ["left", *["right"] * 4]
    table = [tabulate(rows, header, "plain", disable_numparse=True, colalign=alignments)] if rows else []
    legend = [f"ratio: the worst error ÷ budget; above {THRESHOLD} fails. digits: its correct digits."]
    if any(row.derived for row in report.table):
        legend.append("* derived by the suite from the candidate's other outputs")
    return "\n".join([*table, *legend])


def list_terms(report: Report) -> dict[str, str]:
    """List what the verdict covers and leaves out, by heading."""
    summary = report.candidate
    declared = [f"{key} = {_format_setting(value)}" for key, value in summary.declared.items()]
    grades = [
        f"{grade} {'met' if is_met else 'missed'}"
        for grade, is_met in report.grades.items()
        if is_met is not None
    ]
    listed = {
        "outputs": summary.outputs,
        "options": summary.options,
        "conventions": summary.conventions,
        "declared": declared,
        "not tried": [f"{count} cases: {reason}" for reason, count in report.skip_reasons.items()],
        "not judged": summary.not_judged,
        "grades": grades + ["none required"] * bool(grades and "grade" not in summary.declared),
        "fixed": [f"{clause} ({cause})" for clause, cause in report.fixed],
    }
    return {name: make_printable(", ".join(items)) for name, items in listed.items() if items}


def _format_setting(value: object) -> str:
    if isinstance(value, dict):
        return "/".join(map(_format_setting, value.values()))
    return "/".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def format_conditions(declared: dict[str, Any]) -> str:
    """Return the declared tolerance and limits, as clauses to append to a verdict."""
    limits = ", ".join(f"{key} = {_format_setting(value)}" for key, value in select_limits(declared).items())
    tolerance = declared.get("tolerance")
    accuracy = f", to its declared tolerance of {tolerance:g}" if tolerance else ""
    return accuracy + f", within its limits ({limits})" * bool(limits)


def format_verdict(report: Report) -> str:
    label = "NO VERDICT" if report.verdict in ("partial", "nothing checked") else report.verdict.upper()
    return f"{label}: {format_verdict_details(report)}"


def format_verdict_details(report: Report) -> str:
    """Return what follows the label of the verdict: the candidate, the conditions and the counts."""
    summary, passed, failed = report.candidate, report.passed_count, report.failed_count
    line = f"{summary.spec} ({summary.name} {summary.version})" if summary.version else summary.spec
    if report.verdict in ("incomplete", "partial"):
        line = f"nothing failed for {line}"
    elif report.verdict == "nothing checked":
        line = f"{'no number' if passed else 'nothing'} was checked for {line}"
    line += f"{format_conditions(summary.declared)}, {report.profile} profile"
    line += f"{', partial run' * report.partial}. {passed:,} checks passed, {failed:,} failed"
    line += "." if len(report.new_failures) == failed else f" ({len(report.new_failures):,} of them new)."
    if slow_checks := report.list_skipped(ErrorCode.TOO_SLOW):
        line += f" {len(slow_checks):,} cases were skipped for time"
        if limit := report.required_time_limit:
            line += f"; to run them, set time_limit = {limit:.0f} (--conformance-time-limit={limit:.0f})"
        line += "."
    for check in report.list_skipped(ErrorCode.TOO_LARGE):
        line += f" Memory rules out {check.case} ({check.message})."
    if errors := report.list_skipped(ErrorCode.HARNESS_ERROR):
        line += f" {len(errors):,} cases could not be judged, such as {errors[0].case} ({errors[0].message})."
    return line


def format_summary(
    report: Report, format_command: CommandFormatter | None = None, is_verbose: bool = False
) -> str:
    """Format the accuracy map, the findings by severity, the terms and the verdict.

    Parameters
    ----------
    report : Report
        The results of a run.
    format_command : callable, optional
        Returns the command that repeats one check.
    is_verbose : bool
        Show every finding in full, and the clause table. Otherwise the less severe findings are only
        named, as far as that is needed to fit one screen.
    """
    has_map = report.accuracy_map and (is_verbose or not report.partial)
    opening = [_format_accuracy_map(report) if has_map else ""]
    closing = [
        _format_clause_table(report) if is_verbose and report.checks else "",
        "\n".join(wrap_text(text, f"{name:<13}", " " * 13) for name, text in list_terms(report).items()),
        "\n".join(map(wrap_text, report.notices)),
        wrap_text(format_verdict(report), subsequent_indent=""),
    ]
    detailed = [
        _format_finding(report, finding, format_command)
        for finding in report.findings
        if is_verbose or not finding.known
    ]
    while True:
        brief = [wrap_text(_format_heading(report, finding)) for finding in report.findings[len(detailed) :]]
        brief += ["-v shows these in full."] * bool(brief)
        summary = "\n\n".join(filter(None, [*opening, *detailed, "\n".join(brief), *closing]))
        if is_verbose or len(detailed) <= 1 or summary.count("\n") < _MAX_SUMMARY_LINES:
            return summary
        detailed.pop()
