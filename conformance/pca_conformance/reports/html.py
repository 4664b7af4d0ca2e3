"""A report as one self-contained HTML page."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

from pca_conformance.model.checks import PRECISIONS, Check
from pca_conformance.model.data_classes import DATA_CLASSES
from pca_conformance.reports import phrases
from pca_conformance.reports.model import Finding, Report
from pca_conformance.reports.plots import make_plots
from pca_conformance.reports.templating import render_template
from pca_conformance.reports.text import format_measurement, format_ratio, format_verdict_details, list_terms
from pca_vectors.budgets import THRESHOLD

VERDICT_CLASSES = {"conforms": "pass", "does not conform": "fail"}
_MAX_LISTED_CASES = 12


@dataclass
class _FindingView:
    finding: Finding
    details: dict[str, str | None]
    occurrences: dict[str, str]
    snippet: str | None
    replay: str | None


def format_page(report: Report, template: str = "report.html", **context: Any) -> str:
    """Format a report as an HTML page.

    Parameters
    ----------
    report : Report
        The results of a run.
    template : str
        ``report.html``, or a template that extends it.
    **context
        Further variables of the template. They replace those of the same name, such as `title`.
    """
    defaults = {
        "report": report,
        "title": report.candidate.title,
        "verdict_class": VERDICT_CLASSES.get(report.verdict, ""),
        "verdict_details": format_verdict_details(report),
        "terms": list_terms(report),
        "findings": [_make_finding_view(report, finding) for finding in report.findings],
        "plots": make_plots(report),
        "threshold": THRESHOLD,
        "data_classes": DATA_CLASSES,
        "precisions": PRECISIONS,
        "phrases": phrases,
        "format_ratio": format_ratio,
    }
    return render_template(template, **defaults | context)


def _make_finding_view(report: Report, finding: Finding) -> _FindingView:
    cause, example = finding.cause, finding.example
    case = report.cases[example.case]
    case_ids = list(dict.fromkeys(check.case for check in finding.checks))
    omitted = f", and {len(case_ids) - _MAX_LISTED_CASES:,} more" * (len(case_ids) > _MAX_LISTED_CASES)
    details = {
        "cause": f"{cause.id}{', a known failure' * finding.known}; failed checks: {len(finding.checks):,}",
        "severity": phrases.format_severity(finding.severity) if finding.severity else None,
        "safe range": "\n".join(phrases.format_safe_ranges(finding.safe_ranges)),
        "repair": cause.repair,
        "example": f"{example.case} ({case})",
        "clause": f"{example.clause}: {report.clauses[example.clause]}",
        "result": _format_result(example),
        "lesson": cause.lesson and f"pca-conformance lesson {cause.lesson}",
    }
    occurrences = {
        "clauses": ", ".join(finding.clauses),
        "cases": ", ".join(case_ids[:_MAX_LISTED_CASES]) + omitted,
    }
    replay = json.dumps(case.replay) if case.replay else None
    return _FindingView(finding, details, occurrences, case.snippet, replay)


def _format_result(check: Check) -> str:
    if check.actual is None or check.digits is None or check.allowed_digits is None:
        return f"{check.outcome}: {check.message}"
    return (
        f"{format_measurement(check)}\nerror ÷ budget {format_ratio(check.ratio)}; "
        f"{check.digits:.1f} correct digits, where the data allow {check.allowed_digits:.1f}"
    )
