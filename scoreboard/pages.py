"""The stored results as `docs/scoreboard.md`, a page for each library, and the picture."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from pca_conformance.model.checks import PRECISIONS
from pca_conformance.model.data_classes import DATA_CLASSES
from pca_conformance.reports.comparison import escape_markdown, format_grades, format_markdown_table
from pca_conformance.reports.phrases import format_cell, format_map_legend, format_safe_ranges
from pca_conformance.reports.severity import LEVELS
from scoreboard.explanation import Explanation, Kind, collapse_whitespace
from scoreboard.libraries import LIBRARIES, RESULT_DIRECTORY, ROOT, SKLEARN, Library
from scoreboard.picture import format_picture
from scoreboard.results import LibraryResult, RunResult
from scoreboard.templating import render_template

PAGE_DIRECTORY = ROOT / "docs" / "scoreboard"
COMPARISON_PATH = RESULT_DIRECTORY / "sklearn-versions.md"
_FENCES = {"python": "py"}  # the tests would run a block tagged `python` without its library


@dataclass
class Entry:
    """An explanation, with what the runs and its snippet showed."""

    explanation: Explanation
    label: str
    severity: str | None
    output: str
    safe_ranges: list[str]
    check_counts: str


def _make_entry(explanation: Explanation, runs: list[RunResult], output: str) -> Entry:
    by_spec = {
        run.spec: run.explained[explanation.title] for run in runs if explanation.title in run.explained
    }
    severities = [occurrence.severity for occurrence in by_spec.values() if occurrence.severity]
    first_spec, first = next(iter(by_spec.items()))
    return Entry(
        explanation,
        explanation.kind.value if explanation.is_confirmed_by(output) else "Not confirmed",
        min(severities, key=LEVELS.index, default=None),
        collapse_whitespace(output),
        [f"`{first_spec}` in {sentence}" for sentence in format_safe_ranges(first.safe_ranges)],
        ", ".join(f"{occurrence.check_count:,} in `{spec}`" for spec, occurrence in by_spec.items()),
    )


def _list_entries(library: Library, result: LibraryResult, runs: list[RunResult]) -> list[Entry]:
    """Sort the entries of `runs`: those of the default first, faults first, by severity, by count."""

    def rank_entry(entry: Entry) -> tuple[bool, bool, int, int]:
        occurrence = runs[0].explained.get(entry.explanation.title)
        check_count = occurrence.check_count if occurrence else 0
        level = LEVELS.index(entry.severity) if entry.severity else len(LEVELS)
        return not occurrence, entry.explanation.kind is not Kind.FAULT, level, -check_count

    entries = [
        _make_entry(explanation, runs, result.snippet_outputs[explanation.title])
        for explanation in library.explanations
        if any(explanation.title in run.explained for run in runs)
    ]
    return sorted(entries, key=rank_entry)


def _format_run_table(runs: list[RunResult]) -> str:
    rows = [
        [
            f"`{run.spec}`",
            escape_markdown(run.version),
            run.suite_version,
            run.verdict,
            f"{run.passed_count:,}",
            f"{run.failed_count:,}",
            format_grades(run.grades),
        ]
        for run in runs
    ]
    header = ["`--impl`", "Version", "Suite", "Verdict", "Checks passed", "Failed", "[Grades](../clauses.md)"]
    return format_markdown_table(header, rows)


def _format_map_table(runs: list[RunResult]) -> str:
    columns = [(run, precision) for run in runs for precision in PRECISIONS]
    rows = [
        [
            data_class.label,
            *(escape_markdown(format_cell(run.accuracy_map[name][precision])) for run, precision in columns),
        ]
        for name, data_class in DATA_CLASSES.items()
    ]
    return format_markdown_table(["Data", *(f"`{run.spec}` {precision}" for run, precision in columns)], rows)


def format_library_page(library: Library, result: LibraryResult) -> str:
    mapped_runs = [run for run in result.runs if run.accuracy_map]
    return render_template(
        "library.md",
        library=library,
        result=result,
        run_table=_format_run_table(result.runs),
        map_table=mapped_runs and _format_map_table(mapped_runs),
        map_legend=format_map_legend(*(run.accuracy_map for run in mapped_runs)),
        entries=_list_entries(library, result, result.runs),
        fence=_FENCES.get(library.language, library.language),
        comparison=library is SKLEARN and COMPARISON_PATH.read_text("utf-8").strip(),
    )


def _format_link(library: Library) -> str:
    return f"[{library.title}](scoreboard/{library.name}.md)"


def _make_default_row(library: Library, result: LibraryResult) -> list[str]:
    default, *variants = result.runs
    entries = _list_entries(library, result, [default])
    kinds = [entry.explanation.kind for entry in entries]
    verdict = (
        default.verdict if default.accuracy_map else f"{default.verdict} (suite {default.suite_version})"
    )
    conforming = [f"`{run.spec}`" for run in variants if run.verdict == "conforms" and run.accuracy_map]
    if conforming and default.verdict != "conforms":
        verdict += f"; {', '.join(conforming)} does"
    worst_fault = ""
    if Kind.FAULT in kinds:
        worst_fault = ": ".join(filter(None, [entries[0].severity, entries[0].explanation.title]))
    return [_format_link(library), verdict, *(str(kinds.count(kind)) for kind in Kind), worst_fault]


def _format_overview(results: dict[Library, LibraryResult]) -> str:
    links: dict[tuple[str, Kind], list[str]] = defaultdict(list)
    for library, result in results.items():
        for entry in _list_entries(library, result, result.runs):
            is_default = entry.explanation.title in result.runs[0].explained
            links[entry.explanation.title, entry.explanation.kind].append(
                _format_link(library) + ("" if is_default else " (a variant)")
            )
    return render_template(
        "overview.md",
        default_table=format_markdown_table(
            ["Library", "Verdict", "Faults", "Approximations", "Documented", "Most severe fault"],
            [_make_default_row(library, result) for library, result in results.items()],
        ),
        shared_table=format_markdown_table(
            ["Behaviour", "Kind", "Libraries"],
            [
                [title, kind.value, ", ".join(names)]
                for (title, kind), names in links.items()
                if len(names) > 1
            ],
        ),
    )


def format_pages() -> dict[Path, str]:
    """Return the content of every generated file, by path."""
    results = {library: library.read_result() for library in LIBRARIES}
    return {
        PAGE_DIRECTORY.with_suffix(".md"): _format_overview(results),
        PAGE_DIRECTORY / "map.svg": format_picture(),
        **{
            PAGE_DIRECTORY / f"{library.name}.md": format_library_page(library, result)
            for library, result in results.items()
        },
    }
