"""Severities, safe ranges and cells of the accuracy map in words, for every renderer."""

from __future__ import annotations

import math
from collections.abc import Sequence

from pca_conformance.model.checks import PRECISIONS, SafeRange
from pca_conformance.model.data_classes import DATA_CLASSES
from pca_conformance.reports.accuracy_map import CELL_OUTCOMES, AccuracyCell, AccuracyMap
from pca_conformance.reports.severity import Severity

_CONDITIONS = {
    "offset": "a mean {interval} deviations (on {row_count:,} rows)",  # longer sums cancel more digits
    "scale": "deviations {interval}",
    "rows": "{interval} rows",
}
_OUTCOME_LABELS = {"core-pass": "pass*", "fail": "FAIL", "error": "ERROR", "not-run": "not run"}


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def format_scientific(value: float) -> str:
    """Return one significant digit and the exponent, such as "3e-5"."""
    mantissa, exponent = f"{value:.0e}".split("e")
    return f"{mantissa}e{int(exponent)}"


def format_digits(digits: float) -> str:
    return format_count(math.floor(digits), "digit")


def format_cell(cell: AccuracyCell) -> str:
    """Return the outcome and the digits, such as "FAIL, 0 digits"."""
    outcome = _OUTCOME_LABELS.get(cell.outcome, cell.outcome)
    return outcome if cell.digits is None else f"{outcome}, {format_digits(cell.digits)}"


def format_map_legend(*accuracy_maps: AccuracyMap) -> str:
    outcomes = {cell.outcome for rows in accuracy_maps for cells in rows.values() for cell in cells.values()}
    notes = [
        f"{_OUTCOME_LABELS.get(name, name)}: {CELL_OUTCOMES[name]}."
        for name in ("core-pass", "error", "declined")
        if name in outcomes
    ]
    return " ".join(["Digits are the fewest in a variance, relative to λ₁, or in a failed result.", *notes])


def format_severity(severity: Severity) -> str:
    """Return the facts that decide the level, such as "silent, 0 digits correct; large mean"."""
    facts = "silent" if severity.silent else "not silent"
    if severity.digits is not None:
        facts += f", {format_digits(severity.digits)} correct"
    classes = ", ".join(
        DATA_CLASSES[name].label if name in DATA_CLASSES else name for name in severity.data_classes
    )
    return f"{facts}; data: {classes}" + "; not a core result" * (not severity.core)


def format_safe_ranges(safe_ranges: Sequence[SafeRange]) -> list[str]:
    """Return one sentence for each precision. The ranges are those of one finding."""
    sentences = []
    for precision in PRECISIONS:
        if ranges := [safe_range for safe_range in safe_ranges if safe_range.precision == precision]:
            parameter, digits = ranges[0].parameter, ranges[0].digits
            limits = {safe_range.bound: _format_limit(safe_range.limit) for safe_range in ranges}
            if len(limits) == 2:
                interval = f"from {limits['min']} to {limits['max']}"
            else:
                interval = f"up to {limits['max']}" if "max" in limits else f"down to {limits['min']}"
            condition = _CONDITIONS[parameter].format(interval=interval, row_count=ranges[0].row_count)
            sentences.append(f"{precision}: {digits} digits for {condition}")
    return sentences


def _format_limit(limit: float) -> str:
    return f"{limit:,g}" if 0.001 <= limit <= 30_000 else format_scientific(limit)
