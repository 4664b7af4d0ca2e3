"""`pca-conformance compare OLD.json NEW.json`."""

from __future__ import annotations

import argparse
from pathlib import Path

_SUFFIXES = {".md": "markdown", ".html": "html", ".htm": "html"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "reports",
        nargs="+",
        type=Path,
        metavar="REPORT.json",
        help="written by --conformance-json; the first is the baseline",
    )
    parser.add_argument(
        "--format", choices=("text", "markdown", "html"), help="default: by the output's suffix, or else text"
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="write here, not to standard output"
    )


def run_command(arguments: argparse.Namespace) -> int:
    from pca_conformance.reports.comparison import FORMATTERS, compare_reports
    from pca_conformance.reports.known_failures import refuse_baseline
    from pca_conformance.reports.model import Report
    from pca_vectors.output_files import check_output_paths, write_files

    reports = [Report.read(path) for path in arguments.reports]
    output = arguments.output
    if output:
        check_output_paths([output], arguments.reports)
        refuse_baseline(output)
    format_name = arguments.format or _SUFFIXES.get(output.suffix.lower() if output else "", "text")
    text = FORMATTERS[format_name](compare_reports(reports))
    if output:
        write_files([(output, text)])
    else:
        print(text, end="")
    return 0
