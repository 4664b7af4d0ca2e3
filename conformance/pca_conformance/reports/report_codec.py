"""The codec of the JSON report, which `docs/reports.md` specifies."""

from __future__ import annotations

import json
from pathlib import Path

from pca_conformance.model.checks import CaseSummary, Check, SafeRange
from pca_conformance.model.verdict import select_limits
from pca_conformance.reports.accuracy_map import AccuracyMap
from pca_conformance.reports.documents import Document, FileFormat, make_converter, register_keys
from pca_conformance.reports.model import Finding, Report
from pca_conformance.reports.text import format_verdict

# Version 2 adds a verdict, and keys that all have defaults.
FORMAT = FileFormat("pca-conformance-report", (dict,))
CONVERTER = make_converter()
register_keys(
    CONVERTER, Check, {"location": "where", "actual": "got", "expected": "wanted"}, omit_defaults=True
)
register_keys(CONVERTER, SafeRange, {"row_count": "rows"})
register_keys(CONVERTER, CaseSummary, {"row_count": "rows", "column_count": "columns"})


def encode_terms(declared: Document) -> Document:
    """Return what a verdict is conditional on."""
    return {"limits": select_limits(declared), "tolerance": declared.get("tolerance", 0)}


def format_report(report: Report) -> str:
    document = FORMAT.header | {"verdict": report.verdict, "verdict_line": format_verdict(report)}
    document |= encode_terms(report.candidate.declared) | {"required_time_limit": report.required_time_limit}
    document |= {
        "grades": report.grades,
        "accuracy_map": CONVERTER.unstructure(report.accuracy_map, AccuracyMap),
        "findings": [_encode_finding(finding) for finding in report.findings],
    }
    return json.dumps(document | CONVERTER.unstructure(report), allow_nan=False) + "\n"


def _encode_finding(finding: Finding) -> Document:
    return {
        "cause": finding.cause.id,
        "severity": CONVERTER.unstructure(finding.severity),
        "known": finding.known,
        "check_count": len(finding.checks),
        "example": {"clause": finding.example.clause, "case": finding.example.case},
    }


def _decode_report(document: Document) -> Report:
    report = CONVERTER.structure(document, Report)
    for check in report.checks:
        if check.clause not in report.clauses or check.case not in report.cases:
            raise ValueError(f"{check.clause}[{check.case}] names an unlisted clause or case")
    return report


def read_report(path: str | Path) -> Report:
    return FORMAT.read_file(path, _decode_report)
