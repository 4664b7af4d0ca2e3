"""`pca-conformance batch PATH...`."""

from __future__ import annotations

import argparse
from pathlib import Path

from pca_conformance.engine.settings import PROFILES, RUN_OPTIONS, resolve_settings
from pca_conformance.model.verdict import ExitStatus


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="a directory of scripts and notebooks, a file, or a SPEC")
    add("--profile", choices=tuple(PROFILES), help="textbook marks homework (default: default)")
    add("--csv", type=Path, metavar="FILE", help="write one row for each candidate")
    add("--html", type=Path, metavar="DIR", help="write a feedback page for each candidate, and an index")
    add("--jobs", type=int, metavar="N", help="candidates to judge at once (default: the number of cores)")
    for name in ("config", "time-limit"):
        add(f"--{name}", **RUN_OPTIONS[name])
    parser.epilog = "This is no sandbox: every candidate runs with your permissions."


def run_command(arguments: argparse.Namespace) -> int:
    from pca_conformance.engine.batch import list_candidates, run_batch
    from pca_conformance.lessons.document import run_lesson
    from pca_conformance.lessons.terminal import format_lesson
    from pca_conformance.reports import batch
    from pca_conformance.reports.known_failures import is_baseline
    from pca_vectors.output_files import check_output_paths, write_files

    if arguments.jobs is not None and arguments.jobs < 1:
        raise ValueError(f"--jobs must be at least 1, not {arguments.jobs}")
    options = {name: getattr(arguments, name) for name in ("profile", "config", "time_limit")}
    settings = resolve_settings(options, search_pyproject=False)
    candidates, directory = list_candidates(arguments.paths), arguments.html
    pages = []
    if directory:
        pages = [
            directory / name
            for name in (batch.INDEX_PAGE, *batch.assign_page_names(list(candidates)).values())
        ]
        directory.mkdir(parents=True, exist_ok=True)
    sources = [Path(spec.target) for spec in candidates.values() if spec.kind == "file"]
    check_output_paths([*filter(None, [arguments.csv]), *pages], [*sources, *filter(None, [settings.config])])
    if arguments.csv and (arguments.csv.suffix in (".py", ".ipynb") or is_baseline(arguments.csv)):
        raise ValueError(f"cannot write {arguments.csv}: it names source code or a known-failures file")
    for page in pages:
        if page.is_file() and batch.PAGE_MARKER.encode() not in page.read_bytes():
            raise ValueError(f"cannot write {page}: it exists, and this command did not write it")

    print("This is no sandbox: every candidate runs with your permissions.\n", flush=True)
    rows = run_batch(candidates, settings, arguments.jobs)
    print(batch.format_batch_table(rows))
    files = {arguments.csv: batch.format_batch_csv(rows)} if arguments.csv else {}
    if directory:
        lessons = {
            name: format_lesson(run_lesson(name)) for name in {name for row in rows for name in row.lessons}
        }
        files |= {directory / name: page for name, page in batch.format_batch_pages(rows, lessons).items()}
    write_files(files.items())
    return ExitStatus.SUCCESS if all(row.report for row in rows) else ExitStatus.FAILURE
