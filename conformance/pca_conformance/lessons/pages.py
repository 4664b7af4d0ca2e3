"""The lessons as Markdown pages with their plots, as they stand in `docs/lessons/`."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from tabulate import tabulate

from pca_conformance.analysis.plots import render_plot
from pca_conformance.lessons import TITLES, load_lesson
from pca_conformance.lessons.document import (
    Block,
    Code,
    Document,
    Heading,
    format_value,
    is_measured,
    run_lesson,
)
from pca_conformance.lessons.model import ResultTable, Sweep
from pca_conformance.lessons.plot import PLOT_LABEL, plot_sweep
from pca_vectors.output_files import Content, check_output_paths, write_files


def _format_table(header: Sequence[str], rows: Iterable[Sequence[str]], alignment: str) -> str:
    escaped = [[cell.replace("|", r"\|") for cell in row] for row in (header, *rows)]
    alignments = ["left", *[alignment] * (len(header) - 1)]
    return tabulate(escaped, "firstrow", "pipe", disable_numparse=True, colalign=alignments)


def _format_cell(value: Any) -> str:
    return f"*{format_value(value)}*" if is_measured(value) else format_value(value)


def _format_block(block: Block, name: str) -> str:
    match block:
        case Heading():
            return f"## {block}"
        case Code():
            return f"```py\n{block}\n```"
        case ResultTable():
            rows = [[label, *map(_format_cell, cells)] for label, cells in block.rows.items()]
            return f"{block.caption}:\n\n{_format_table(['', *block.header], rows, 'right')}"
        case Sweep():
            span = f"{block.parameter}, from {block.parameter_values[0]:g} to {block.parameter_values[-1]:g}"
            return (
                f"![Correct digits of {block.subject} against {span}: {'; '.join(block.curves)}]({name}.png)"
            )
    return block


def format_page(document: Document) -> str:
    """Return the Markdown of one lesson."""
    clauses = ", ".join(f"[{clause}](../clauses.md#{clause})" for clause in document.clauses)
    footer = (
        f"Specification: {clauses}.\n\n"
        f"Run this lesson with `pca-conformance lesson {document.name}`. Figures in italics come from "
        "floating point, and may differ on your machine. [All lessons](README.md)."
    )
    blocks = (_format_block(block, document.name) for block in document.blocks)
    return "\n\n".join([f"# {document.title}", *blocks, footer]) + "\n"


def format_index() -> str:
    """Return the Markdown of the list of lessons."""
    rows = [[f"[{name}]({name}.md)", title] for name, title in TITLES.items()]
    return f"""# Lessons

Each lesson shows a few lines of plausible code, its answer beside the proved one, a plot of correct digits,
the reason, the repair, and the suite's verdict. The code shown is the code that runs, with NumPy as `np`.
`@declare` only [tells the suite](../candidates.md) what a function does. [The derivation](../derivation.md)
gives the mathematics first.

{_format_table(["Lesson", "Subject"], rows, "left")}

```console
$ pca-conformance lesson centre-first --plot centre-first.png
...
```

These pages are written by `pca-conformance lesson --pages docs/lessons`. To change one, edit its module in
`conformance/pca_conformance/lessons/`.
"""


def _append_checksum(text: str) -> str:
    return f"{text}\n<!-- generated, checksum {hashlib.sha256(text.encode()).hexdigest()[:16]} -->\n"


def _is_generated(path: Path) -> bool:
    """Return whether `write_pages` wrote the file, and a page has not been edited since."""
    if path.suffix == ".png":
        return f"Title\0{PLOT_LABEL}".encode() in path.read_bytes()
    text = path.read_text(encoding="utf-8", errors="replace")
    return text == _append_checksum(text.rpartition("\n<!--")[0])


def write_pages(directory: Path, names: Iterable[str]) -> None:
    """Write the index, and a page and a plot for each of the lessons `names`.

    Raises
    ------
    ValueError
        If that would replace a file that this function did not write.
    """
    paths = {
        name: (directory / f"{name}.md", directory / f"{name}.png") for name in names if load_lesson(name)
    }
    index_path = directory / "README.md"
    all_paths = [index_path, *(path for pair in paths.values() for path in pair)]
    for path in all_paths:
        if path.is_file() and not _is_generated(path):
            raise ValueError(
                f"cannot write {path}: it was not written by `lesson --pages`, or has been edited since: "
                "delete it, or choose another directory"
            )
    directory.mkdir(parents=True, exist_ok=True)
    check_output_paths(all_paths)
    files: dict[Path, Content] = {index_path: _append_checksum(format_index())}
    for name, (page_path, plot_path) in paths.items():
        document = run_lesson(name)
        files[page_path] = _append_checksum(format_page(document))
        files[plot_path] = render_plot(plot_sweep(document.sweep), plot_path)
    write_files(files.items())
