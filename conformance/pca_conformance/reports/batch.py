"""The results of `batch`: a table, a CSV file and a feedback page for each candidate."""

from __future__ import annotations

import re
import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from tabulate import tabulate

from pca_conformance.reports.escaping import escape_formula, format_csv, make_printable
from pca_conformance.reports.html import format_page
from pca_conformance.reports.model import Report
from pca_conformance.reports.templating import render_template

COLUMNS = ("candidate", "verdict", "passed", "failed", "causes")
INDEX_PAGE = "index.html"
PAGE_MARKER = "Written by pca-conformance batch"


@dataclass(frozen=True)
class BatchRow:
    candidate: str
    report: Report | None
    load_error: str = ""

    @property
    def verdict(self) -> str:
        return "not loaded" if self.report is None else self.report.verdict

    @property
    def lessons(self) -> list[str]:
        findings = () if self.report is None else self.report.findings
        return list(dict.fromkeys(filter(None, (finding.cause.lesson for finding in findings))))

    @property
    def cells(self) -> list[str]:
        label, report = make_printable(self.candidate), self.report
        if report is None:
            return [label, self.verdict, "0", "0", ""]
        causes = " ".join(finding.cause.id for finding in report.findings)
        return [label, self.verdict, str(report.passed_count), str(report.failed_count), causes]


def format_batch_table(rows: Sequence[BatchRow]) -> str:
    def summarize_error(row: BatchRow) -> str:
        first_line = row.load_error.replace(repr(row.candidate), "it").partition("\n")[0]
        return textwrap.shorten(make_printable(first_line), 90, placeholder="...")

    table = [
        [" ".join(cell.split()) for cell in (*row.cells[:-1], row.cells[-1] or summarize_error(row))]
        for row in rows
    ]
    counts = ", ".join(
        f"{verdict}: {count}" for verdict, count in Counter(row.verdict for row in rows).most_common()
    )
    alignments = ("left", "left", "right", "right", "left")
    return f"{tabulate(table, COLUMNS, disable_numparse=True, colalign=alignments)}\n\n{counts}"


def format_batch_csv(rows: Sequence[BatchRow]) -> str:
    return format_csv([COLUMNS, *([escape_formula(row.cells[0]), *row.cells[1:]] for row in rows)])


def assign_page_names(candidates: Sequence[str]) -> dict[str, str]:
    """Map each candidate to a file name that is distinct, also where case is ignored."""
    parents = [Path(candidate).parent.parts for candidate in candidates]
    shared_count = len(list(takewhile(lambda parts: len(set(parts)) == 1, zip(*parents, strict=False))))
    names, used = {}, Counter({INDEX_PAGE.removesuffix(".html"): 1})
    for candidate in candidates:
        relative = "-".join(Path(candidate).parts[shared_count:])
        stem = re.sub(r"[^\w-]+", "-", re.sub(r"\.(py|ipynb)$", "", relative)).strip("-")[:60] or "candidate"
        used[stem.casefold()] += 1
        names[candidate] = stem + f".{used[stem.casefold()]}" * (used[stem.casefold()] > 1) + ".html"
    return names


def format_batch_pages(rows: Sequence[BatchRow], lesson_texts: Mapping[str, str]) -> dict[str, str]:
    """Return the index and each feedback page, by file name. A feedback page stands alone."""
    names = assign_page_names([row.candidate for row in rows])
    pages = {
        INDEX_PAGE: render_template("batch.html", rows=rows, names=names, columns=COLUMNS, marker=PAGE_MARKER)
    }
    for row in rows:
        if row.report is None:
            page = render_template("not_loaded.html", row=row, marker=PAGE_MARKER)
        else:
            lessons = {name: lesson_texts[name] for name in row.lessons}
            page = format_page(
                row.report, "feedback.html", title=row.candidate, lessons=lessons, marker=PAGE_MARKER
            )
        pages[names[row.candidate]] = page
    return pages
