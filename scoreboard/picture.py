"""The accuracy maps of all libraries as one SVG picture."""

from __future__ import annotations

from dataclasses import dataclass

from pca_conformance.model.checks import PRECISIONS
from pca_conformance.model.data_classes import DATA_CLASSES
from scoreboard.libraries import LIBRARIES
from scoreboard.results import FAILING_CELL_OUTCOMES, RunResult
from scoreboard.templating import render_template

_USABLE_DIGITS = 3


@dataclass(frozen=True)
class Style:
    label: str
    sample: str
    fill: str
    text_color: str = "#1f2328"


# The prefix of a cell's text repeats its style, for readers who cannot tell the colours apart.
STYLES = {
    "pass": Style("passes, with this many correct digits", "15", "#d5e8f6"),
    "core-pass": Style("passes, but an option or another output fails", "15*", "#d5e8f6"),
    "not-run": Style("not judged, or declined", "–", "#f3f4f5", "#656d76"),
    "severe": Style(f"fault: under {_USABLE_DIGITS} correct digits", "×0", "#b3261e", "#fff"),
    "mild": Style(f"fault: {_USABLE_DIGITS} or more correct digits", "×5", "#f6b49a"),
    "error": Style("fault: an exception or a crash", "err", "#7d4e9e", "#fff"),
    "intended": Style("approximate solver, or documented", "≈1", "#fbe9a7"),
}


@dataclass(frozen=True)
class Row:
    label: str
    version: str
    cells: list[tuple[str, Style]]  # empty if the run has no map
    suite_version: str


def describe_cell(run: RunResult, data_class: str, precision: str) -> tuple[str, Style]:
    """Return the text and the style of one cell."""
    cell = run.accuracy_map[data_class][precision]
    digits = "" if cell.digits is None else f"{cell.digits:.0f}"
    if (data_class, precision) in run.intended_cells:
        return f"≈{digits}", STYLES["intended"]
    if cell.outcome == "fail":
        return f"×{digits}", STYLES["mild" if (cell.digits or 0) >= _USABLE_DIGITS else "severe"]
    if cell.outcome in ("pass", "core-pass"):
        return (digits or "ok") + "*" * (cell.outcome == "core-pass"), STYLES[cell.outcome]
    style = STYLES["error" if cell.outcome in FAILING_CELL_OUTCOMES else "not-run"]
    return style.sample, style


def _make_row(label: str, version: str, run: RunResult) -> Row:
    cells = [describe_cell(run, name, precision) for name in run.accuracy_map for precision in PRECISIONS]
    return Row(label, version, cells, run.suite_version)


def format_picture() -> str:
    rows = []
    for library in LIBRARIES:
        default, *variants = library.read_result().runs
        rows.append(_make_row(library.title, default.version.partition("+")[0], default))
        rows += [
            _make_row(run.spec, "", run)
            for run in variants
            if run.accuracy_map and run.spec == f"{library.name}:{library.alternative}"
        ]
    headings = [data_class.label.replace("-", "- ").split() for data_class in DATA_CLASSES.values()]
    return render_template("map.svg", rows=rows, headings=headings, styles=list(STYLES.values()))
