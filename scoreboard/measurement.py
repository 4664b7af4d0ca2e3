"""Judge one library in the current environment, and store its results. `tox -e LIBRARY` runs this."""

from __future__ import annotations

import argparse
import os
import platform
import sys
from pathlib import Path

from pca_conformance import check
from pca_conformance.reports.model import Report
from pca_vectors.output_files import check_output_paths
from scoreboard.explanation import assign_failures, collapse_whitespace, run_snippet
from scoreboard.libraries import BY_NAME, Library
from scoreboard.results import LibraryResult, summarize_report

_MAX_EXAMPLE_COUNT = 5
_TIME_LIMIT = 3000  # seconds; no library may skip a case because the machine is slow


def _describe_unexplained(report: Report, library: Library) -> list[str]:
    by_case = {failed.case: failed for failed in assign_failures(report, library.explanations)[1]}
    return [
        f"{report.candidate.spec}: unexplained: {failed.clause} on {name} ({report.cases[name]}), "
        f"cause {failed.cause and failed.cause.id}; {failed.message[:100]}"
        for name, failed in list(by_case.items())[:_MAX_EXAMPLE_COUNT]
    ]


def _confirm_explanations(library: Library, result: LibraryResult) -> list[str]:
    """Run the snippets into `result`, compare the quotations with their sources, and list the mismatches."""
    problems = []
    for explanation in library.explanations:
        title, quotation = explanation.title, explanation.quotation
        if not any(title in run.explained for run in result.runs):
            continue
        result.snippet_outputs[title] = output = run_snippet(explanation.code, library.language)
        if not explanation.is_confirmed_by(output):
            problems.append(f"{library.name}: the snippet prints the expected output: {title}")
        if quotation and quotation.code:
            documentation = collapse_whitespace(run_snippet(quotation.code, library.language))
            if quotation.text not in documentation:
                problems.append(f"{library.name}: {quotation.source} does not contain {quotation.text!r}")
    return problems


def measure_library(library: Library, report_directory: Path, reuse_reports: bool) -> list[str]:
    """Write the library's results, and list the failures and explanations that are not confirmed.

    With `reuse_reports`, a spec that has no report in `report_directory` keeps its stored result.
    """
    check_output_paths([library.result_path])
    runs, problems = [], []
    for spec in library.specs:
        path = library.get_report_path(report_directory, spec)
        if not reuse_reports:
            path.parent.mkdir(parents=True, exist_ok=True)
            check(spec, json=path, html=path.with_suffix(".html"), time_limit=_TIME_LIMIT)
        elif not path.exists():
            runs += [run for run in library.read_result().runs if run.spec == spec]
            continue
        report = Report.read(path)
        runs.append(run := summarize_report(report, library.explanations))
        print(f"{spec}: {run.verdict}; {run.failed_count} failed checks, {run.unexplained_count} unexplained")
        problems += _describe_unexplained(report, library)
    result = LibraryResult(f"{platform.system()} {platform.machine()} with {os.cpu_count()} cores", runs, {})
    problems += _confirm_explanations(library, result)
    result.write_file(library.result_path)
    return problems


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m scoreboard.measurement", description=__doc__)
    parser.add_argument("library", choices=BY_NAME)
    parser.add_argument("reports", type=Path, help="the directory for the full reports")
    parser.add_argument("--reuse-reports", action="store_true", help="explain the last run's failures again")
    arguments = parser.parse_args()
    try:
        problems = measure_library(BY_NAME[arguments.library], arguments.reports, arguments.reuse_reports)
    except (ValueError, OSError) as error:
        problems = [str(error)]
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
