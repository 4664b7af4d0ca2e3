"""`pca-conformance audit FILE`, with `--impl=SPEC` or `--result OUTPUT=FILE`."""

from __future__ import annotations

import argparse
import json
from typing import Any

from pca_conformance.candidates.specs import resolve_spec
from pca_conformance.cli.table_arguments import add_table_arguments, parse_count, read_table_file
from pca_conformance.engine.settings import resolve_settings
from pca_conformance.model.verdict import ExitStatus
from pca_conformance.tables import Table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--impl",
        metavar="SPEC",
        action="append",
        help="an adapter, module, module:name, file.py:name or exec:COMMAND; repeat it to rank several",
    )
    add(
        "--result",
        metavar="OUTPUT=FILE",
        action="append",
        help="judge a saved table in place of a library, as in loadings=spss.csv; repeat it for each file",
    )
    add("--config", metavar="FILE", help="the candidate's declarations (default: pyproject.toml)")
    add("-k", "--components", type=parse_count, metavar="K", help="ask for this many (default: all)")
    add("--standardize", action="store_true", help="audit the PCA of the correlation matrix")
    add("--dtype", choices=["float64", "float32"], help="pass the data in this type")
    add("--min-digits", type=float, default=3, metavar="N", help="that each component needs (default: 3)")
    add("--time-limit", type=float, metavar="SECONDS", help="for the fit")
    add("--json", action="store_true", help="print JSON, with every clause and component")
    add_table_arguments(parser)


def run_command(arguments: argparse.Namespace) -> int:
    table, result = _audit_saved_results(arguments) if arguments.result else _audit_candidates(arguments)
    if arguments.json:
        print(json.dumps({"file": table.describe(), **result.to_json()}, indent=1, allow_nan=False))
    else:
        print(*table.describe(), "", result, sep="\n")
    return ExitStatus.SUCCESS if result else ExitStatus.FAILURE


def _audit_candidates(arguments: argparse.Namespace) -> tuple[Table, Any]:
    candidates = []
    for impl in dict.fromkeys(arguments.impl or [None]):
        settings = resolve_settings(
            {"impl": impl, "config": arguments.config, "time_limit": arguments.time_limit}
        )
        if not settings.impl:
            raise ValueError("name the implementation to audit, as in --impl=sklearn")
        resolve_spec(settings.impl)  # a typo is caught before a large file is read
        candidates.append((settings.impl, settings))

    from pca_conformance.analysis.result import restate_errors
    from pca_conformance.engine.audit import run_audits
    from pca_conformance.reports.audit_ranking import AuditRanking

    table = read_table_file(arguments)
    X, matrix = table.floats(arguments.dtype), table.kind == "matrix"
    with restate_errors(table):
        audits = run_audits(
            X, candidates, arguments.components, arguments.standardize, matrix, arguments.min_digits
        )
    return table, audits[0] if len(audits) == 1 else AuditRanking(audits)


def _audit_saved_results(arguments: argparse.Namespace) -> tuple[Table, Any]:
    from pca_conformance.analysis.result import restate_errors
    from pca_conformance.engine.saved_results.audit import audit_saved_results
    from pca_conformance.engine.saved_results.reading import ResultFile, read_result_files

    for name in ("impl", "config", "time_limit"):
        if getattr(arguments, name):
            raise ValueError(f"--{name.replace('_', '-')} is for a library, and cannot be used with --result")
    files = [ResultFile.from_argument(argument) for argument in arguments.result]
    table = read_table_file(arguments)
    saved = read_result_files(files, table, arguments.encoding or "utf-8-sig", arguments.components)
    with restate_errors(table):
        audit = audit_saved_results(
            table, saved, arguments.dtype, arguments.standardize, arguments.min_digits
        )
    return table, audit
