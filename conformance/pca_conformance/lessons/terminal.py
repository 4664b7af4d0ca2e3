"""A lesson as plain text, with its plot drawn in bars."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence

from tabulate import tabulate

from pca_conformance.lessons.document import Block, Code, Document, Heading, format_value
from pca_conformance.lessons.model import ResultTable, Sweep

_WIDTH = 100


def _format_table(caption: str, header: Sequence[str], rows: Sequence[Sequence[str]], alignment: str) -> str:
    table = tabulate(
        rows, header, "plain", disable_numparse=True, colalign=["left", *[alignment] * (len(header) - 1)]
    )
    return f"{caption}:\n{textwrap.indent(table, '  ')}"


def _format_bars(sweep: Sweep) -> str:
    scale = 1 if len(sweep.curves) <= 3 else 0.5
    rows = [
        [f"{value:g}", *(f"{digits:<4.1f} " + "█" * round(digits * scale) for digits in point)]
        for value, *point in zip(sweep.parameter_values, *sweep.curves.values(), strict=True)
    ]
    return _format_table(f"Correct digits of {sweep.subject}", [sweep.parameter, *sweep.curves], rows, "left")


def _format_block(block: Block) -> str:
    match block:
        case Heading():
            return f"{block}\n{'-' * len(block)}"
        case Code():
            return textwrap.indent(block, "    ")
        case ResultTable():
            rows = [[name, *map(format_value, cells)] for name, cells in block.rows.items()]
            return _format_table(block.caption, ["", *block.header], rows, "right")
        case Sweep():
            return _format_bars(block)
    return textwrap.fill(block, _WIDTH)


def format_lesson(document: Document) -> str:
    """Return the lesson as text for a terminal."""
    return "\n\n".join(
        [f"{document.title}\n{'=' * len(document.title)}", *map(_format_block, document.blocks)]
    )
