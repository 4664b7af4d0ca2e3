"""Reports side by side: two libraries, or two versions of one."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tabulate import tabulate

from pca_conformance.model.checks import PRECISIONS, Check
from pca_conformance.model.data_classes import DATA_CLASSES
from pca_conformance.reports import phrases
from pca_conformance.reports.accuracy_map import AccuracyCell
from pca_conformance.reports.escaping import make_printable
from pca_conformance.reports.html import VERDICT_CLASSES
from pca_conformance.reports.model import ClauseRow, Report
from pca_conformance.reports.templating import render_template
from pca_conformance.reports.text import WIDTH, format_ratio

_MAX_COLUMN_WIDTH = 44


class StyledText(str):
    """The text of a cell, with the CSS class that it has in HTML."""

    class_name: str


def _style_text(text: str, class_name: str) -> str:
    styled = StyledText(text)
    styled.class_name = class_name
    return styled


_NEWLY_FAILS, _NOW_PASSES = _style_text("newly fails", "fail"), _style_text("now passes", "pass")


@dataclass
class Section:
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""


def compare_reports(reports: Sequence[Report]) -> list[Section]:
    """Compare reports. Changes are relative to the first."""
    labels = _make_labels(reports)
    changes = [
        _make_change_section(reports[0], new, labels[0], label)
        for new, label in zip(reports[1:], labels[1:], strict=True)
    ]
    sections = [
        _make_summary_section(reports, labels),
        _make_map_section(reports, labels),
        _make_clause_section(reports, labels),
        _make_cause_section(reports, labels),
        *changes,
    ]
    return [section for section in sections if section.rows or section in changes]


def _make_labels(reports: Sequence[Report]) -> list[str]:
    labels = [report.candidate.title for report in reports]
    if len(set(labels)) < len(labels):
        return [f"{label} [{number}]" for number, label in enumerate(labels, 1)]
    return labels


def _make_summary_section(reports: Sequence[Report], labels: list[str]) -> Section:
    getters: dict[str, Callable[[Report], str]] = {
        "candidate": lambda report: report.candidate.spec,
        "verdict": lambda report: _style_text(report.verdict, VERDICT_CLASSES.get(report.verdict, "")),
        "profile": lambda report: report.profile + ", partial run" * report.partial,
        "suite": lambda report: report.suite_version,
        "grades met": lambda report: format_grades(report.grades),
        "checks passed": lambda report: f"{report.passed_count:,}",
        "checks failed": lambda report: f"{report.failed_count:,}",
    }
    return Section(
        "Summary", ["", *labels], [[name, *map(getter, reports)] for name, getter in getters.items()]
    )


def format_grades(grades: dict[str, bool | None]) -> str:
    return ", ".join(grade for grade, is_met in grades.items() if is_met) or "none"


def _make_map_section(reports: Sequence[Report], labels: list[str]) -> Section:
    rows = []
    for name, data_class in DATA_CLASSES.items():
        for precision in PRECISIONS:
            cells = [report.accuracy_map.get(name, {}).get(precision) for report in reports]
            if any(cell and cell.case_count for cell in cells):
                rows.append([f"{data_class.label}, {precision}", *map(_format_map_cell, cells)])
    legend = phrases.format_map_legend(*(report.accuracy_map for report in reports))
    return Section("Accuracy by class of data", ["data", *labels], rows, legend)


def _format_map_cell(cell: AccuracyCell | None) -> str:
    return _style_text(phrases.format_cell(cell), "fail" if cell.causes else "") if cell else "-"


def _make_clause_section(reports: Sequence[Report], labels: list[str]) -> Section:
    # A missed grade is no failure unless it is required, so it is shown in the summary.
    tables = [
        {
            row.clause: row
            for row in report.table
            if row.failed + row.known or not row.clause.startswith("grade-")
        }
        for report in reports
    ]
    clauses = dict.fromkeys(clause for report in reports for clause in report.clauses)
    rows = [[clause, *(_format_clause_cell(table.get(clause)) for table in tables)] for clause in clauses]
    rows = [row for row in rows if set(row[1:]) != {"-"}]
    return Section("Clauses", ["clause", *labels], rows, "In brackets: the worst error ÷ budget.")


def _format_clause_cell(row: ClauseRow | None) -> str:
    if row is None or not row.passed + row.failed + row.known:
        return "-"
    failed = row.failed + row.known
    outcome = f"{failed:,} of {failed + row.passed:,} fail" if failed else f"{row.passed:,} pass"
    ratio = "" if row.worst_ratio is None else f" ({format_ratio(row.worst_ratio)})"
    return _style_text(outcome + ratio, "fail" if failed else "")


def _make_cause_section(reports: Sequence[Report], labels: list[str]) -> Section:
    counts = [{finding.cause.title: len(finding.checks) for finding in report.findings} for report in reports]
    titles = dict.fromkeys(title for count in counts for title in count)
    rows = [
        [title, *(f"{count[title]:,}" if title in count else "-" for count in counts)] for title in titles
    ]
    return Section("Failed checks by cause", ["likely cause", *labels], rows)


def _make_change_section(old: Report, new: Report, old_label: str, new_label: str) -> Section:
    old_checks = {(check.clause, check.case): check for check in old.checks}
    groups: dict[tuple[str, str], list[tuple[Check, Check]]] = {}
    for new_check in new.checks:
        old_check = old_checks.get((new_check.clause, new_check.case))
        # Under one name, two candidates may be asked for different numbers of components.
        if old_check is None or str(old.cases[new_check.case]) != str(new.cases[new_check.case]):
            continue
        for change, passing, failing in (
            (_NEWLY_FAILS, old_check, new_check),
            (_NOW_PASSES, new_check, old_check),
        ):
            if passing.outcome == "pass" and failing.failed:
                title = failing.cause.title if failing.cause else ""
                groups.setdefault((change, title), []).append((old_check, new_check))
    rows = []
    for (change, title), pairs in sorted(groups.items(), key=lambda group: (group[0][0], -len(group[1]))):
        old_check, new_check = max(pairs, key=_compute_digit_change)
        digits = f"{_format_result(old_check)} → {_format_result(new_check)}"
        rows.append([title, change, f"{len(pairs):,}", f"{new_check.clause} on {new_check.case}", digits])
    return Section(
        f"From {old_label} to {new_label}",
        ["likely cause", "change", "checks", "largest change", "correct digits"],
        rows,
        "" if rows else "No check that both runs judged went from pass to fail, or back.",
    )


def _compute_digit_change(pair: tuple[Check, Check]) -> float:
    old_digits, new_digits = (check.digits for check in pair)
    return 0 if old_digits is None or new_digits is None else abs(old_digits - new_digits)


def _format_result(check: Check) -> str:
    return check.outcome if check.digits is None else f"{check.digits:.1f}"


def format_text(sections: Sequence[Section]) -> str:
    blocks = []
    for section in sections:
        # tabulate's own `maxcolwidths` raises on a cell such as "1,234".
        header, *rows = (
            [textwrap.fill(_collapse_whitespace(cell), _MAX_COLUMN_WIDTH) for cell in row]
            for row in [section.header, *section.rows]
        )
        table = tabulate(rows, header, disable_numparse=True) if rows else ""
        lines = [
            _collapse_whitespace(section.title),
            textwrap.indent(table, "  "),
            textwrap.fill(section.note, WIDTH),
        ]
        blocks.append("\n".join(filter(None, lines)))
    return "\n\n".join(blocks) + "\n"


def _collapse_whitespace(text: str) -> str:
    return " ".join(make_printable(text).split())


def escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~#$@]|:(?=//)", r"\\\g<0>", _collapse_whitespace(text))


def format_markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """The cells are Markdown already."""
    return tabulate(rows, header, "github", disable_numparse=True)


def format_markdown(sections: Sequence[Section]) -> str:
    blocks = []
    for section in sections:
        header, *rows = ([escape_markdown(cell) for cell in row] for row in [section.header, *section.rows])
        blocks += [
            f"## {escape_markdown(section.title)}",
            format_markdown_table(header, rows) if rows else "",
            section.note,
        ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def format_html(sections: Sequence[Section]) -> str:
    return render_template("comparison.html", sections=sections)


FORMATTERS = {"text": format_text, "markdown": format_markdown, "html": format_html}
