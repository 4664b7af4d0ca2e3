"""The result of an audit of saved results, as text and as JSON."""

from __future__ import annotations

import dataclasses
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tabulate import tabulate

from pca_conformance.reports.escaping import make_printable

_WIDTH = 100
_MAX_TEXT_CELLS = 20
_MAX_JSON_CELLS = 1000


@dataclass(frozen=True)
class SeriesSummary:
    """One output in one file."""

    file: str
    output: str
    cell_count: int
    blank_count: int
    wrong_count: int
    budget_count: int  # right only by the floating-point budget, and not to the last printed digit
    decimals: list[int] | None  # the fewest and the most; None for a binary file
    is_informative: bool  # a 0 in place of some cell would be wrong


@dataclass(frozen=True)
class CellDifference:
    """`row` is the line of a text file. It, `column` and `component` count from 1."""

    file: str
    row: int
    column: int
    output: str
    label: str | None  # of the variable or the observation
    component: int | None
    printed: str  # empty for a blank
    expected: float
    expected_text: str  # to the printed digits


@dataclass(frozen=True, repr=False)
class SavedAudit:
    """It prints as a report, and is true if the verdict is "right".

    Attributes
    ----------
    wrong_cells, inaccurate_cells : list of CellDifference
        Those past their limit, and those that pass only by a floating-point budget with too few digits.
    rotation : str or None
        The rotation that the results fit. If it is not identified, no usual criterion has its maximum there.
    matrix_decimals : int or None
        Set if the input is a matrix of this many decimals, and every cell fits a matrix that rounds to it.
    cause : str or None
        A sentence that accounts for every wrong cell.
    """

    outputs: list[SeriesSummary]
    wrong_cells: list[CellDifference]
    inaccurate_cells: list[CellDifference]
    conventions: list[str]
    notes: list[str]
    not_judged: list[str]
    min_digits: float
    rotation: str | None = None
    is_rotation_identified: bool = True
    matrix_decimals: int | None = None
    cause: str | None = None

    def _decide_verdict(self) -> tuple[str, str]:
        total = sum(summary.cell_count + summary.blank_count for summary in self.outputs)
        count = len(self.wrong_cells)
        difference = f"{count:,} of {total:,} cells differ{'s' * (count == 1)} from the proved PCA"
        if count and self.matrix_decimals:
            return "inconclusive", (
                f"{difference} of the matrix as given, but all fit another matrix that rounds to it at "
                f"{self.matrix_decimals} decimals. Audit against the data, or a matrix with more decimals"
            )
        if count:
            return "wrong", f"{difference} by more than the rounding of the printed digits"
        if not self.is_rotation_identified:
            return "inconclusive", (
                f"the cells fit {self.rotation}, but that is not varimax, quartimax or equamax, so its "
                "criterion was not checked. Audit the unrotated results"
            )
        if self.inaccurate_cells:
            return "inconclusive", (
                f"fewer than {self.min_digits:g} correct digits in {len(self.inaccurate_cells):,} of "
                f"{total:,} cells, but on these data a correct PCA might lose as many"
            )
        files = {summary.file for summary in self.outputs}
        if empty := files - {summary.file for summary in self.outputs if summary.is_informative}:
            return "inconclusive", f"no cell of {', '.join(sorted(empty))} has a digit that could be judged"
        rotated = f", after the rotation ({self.rotation})" if self.rotation else ""
        budget_count = sum(summary.budget_count for summary in self.outputs)
        budget = f" or, in {budget_count:,} of them, within floating-point error" * bool(budget_count)
        return (
            "right",
            f"all {total:,} cells judged agree with the proved PCA to their printed digits{budget}{rotated}",
        )

    @property
    def verdict(self) -> str:
        """One of "right", "wrong" and "inconclusive"."""
        return self._decide_verdict()[0]

    @property
    def verdict_line(self) -> str:
        verdict, reason = self._decide_verdict()
        return f"{verdict.capitalize()}: {reason}."

    def __bool__(self) -> bool:
        return self.verdict == "right"

    def __repr__(self) -> str:
        return make_printable("\n\n".join("\n".join(section) for section in _generate_sections(self)))

    def to_json(self) -> dict[str, Any]:
        """Return what `audit --result --json` prints. Each list of cells holds the worst 1,000."""
        shortened = dataclasses.replace(
            self,
            wrong_cells=self.wrong_cells[:_MAX_JSON_CELLS],
            inaccurate_cells=self.inaccurate_cells[:_MAX_JSON_CELLS],
        )
        return {"verdict": self.verdict, "verdict_line": self.verdict_line, **dataclasses.asdict(shortened)}


def _wrap_text(text: str, indent: str = "  ") -> list[str]:
    return textwrap.wrap(
        text, _WIDTH, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False
    )


def _format_outputs(outputs: Sequence[SeriesSummary]) -> list[str]:
    rows = [
        [
            summary.file,
            summary.output,
            f"{summary.cell_count:,}",
            f"{summary.blank_count:,}",
            " to ".join(map(str, dict.fromkeys(summary.decimals or ()))) or "all",
            f"{summary.wrong_count:,}",
        ]
        for summary in outputs
        if summary.cell_count
    ]
    headers = ["file", "output", "numbers", "blanks", "decimals", "differ"]
    alignments = ["left"] * 2 + ["right"] * 4
    table = tabulate(rows, headers, "plain", colalign=alignments if rows else None, disable_numparse=True)
    return [f"  {line}" for line in table.splitlines()]


def _format_cells(title: str, cells: Sequence[CellDifference]) -> list[str]:
    lines = [title]
    for cell in cells[:_MAX_TEXT_CELLS]:
        names = ", ".join(
            filter(None, [cell.output, cell.label, f"component {cell.component}" if cell.component else ""])
        )
        lines.append(
            f"  {cell.file}, row {cell.row}, column {cell.column} ({names}): "
            f"printed {cell.printed or 'blank'}, expected {cell.expected_text}"
        )
    return lines + [f"  and {len(cells) - _MAX_TEXT_CELLS:,} more"] * (len(cells) > _MAX_TEXT_CELLS)


def _generate_sections(audit: SavedAudit) -> Iterator[list[str]]:
    yield [
        *audit.notes,
        *_wrap_text(f"Conventions, inferred once for all files: {'; '.join(audit.conventions)}"),
        *([f"Rotation: {audit.rotation}"] if audit.rotation else []),
        *(f"Not judged: {text}" for text in audit.not_judged),
    ]
    yield _format_outputs(audit.outputs)
    if audit.wrong_cells:
        yield _format_cells("Cells that differ, the worst first", audit.wrong_cells)
    if audit.inaccurate_cells:
        yield _format_cells(
            f"Cells with fewer than {audit.min_digits:g} correct digits", audit.inaccurate_cells
        )
    if audit.cause:
        yield _wrap_text(f"Likely cause: {audit.cause}")
    yield _wrap_text(audit.verdict_line, "")
