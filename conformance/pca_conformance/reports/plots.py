"""The geometry of the plots of correct digits against offset and against condition number."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pca_conformance.numerics.accuracy import MAX_DIGITS
from pca_conformance.reports.accuracy_map import VARIANCE_CLAUSE
from pca_conformance.reports.model import Report

_MAX_EXPONENT = 32  # past this, every precision has lost every digit
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


class Box(NamedTuple):
    """The size of the image and the edges of its axes, in SVG units."""

    width: int = 420
    height: int = 290
    left: int = 46
    right: int = 402
    top: int = 12
    bottom: int = 244


@dataclass(frozen=True)
class Marker:
    """One case."""

    x: float
    y: float
    kind: str  # "float64", "float32" or "failed"
    label: str


@dataclass
class Plot:
    x_label: str
    caption: str
    markers: list[Marker]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    box: Box = field(default_factory=Box)


def make_plots(report: Report) -> list[Plot]:
    by_offset, by_condition = [], []
    for check in report.checks:
        if check.clause != VARIANCE_CLAUSE or check.digits is None:
            continue
        case = report.cases[check.case]
        kind = "failed" if check.failed else "float32" if case.dtype == "float32" else "float64"
        label = f"{check.case}: {case}"
        if case.log_offset is not None and case.log_offset >= 0:
            by_offset.append(Marker(case.log_offset, check.digits, kind, label))
        # A large mean costs digits too, and has the other plot.
        is_near_origin = case.log_offset is None or case.log_offset < 1
        if is_near_origin and case.log_condition is not None and case.least_variance_digits is not None:
            by_condition.append(Marker(case.log_condition, case.least_variance_digits, kind, label))
    return [
        _make_plot(
            by_offset,
            "offset ‖μ‖/√λ₁",
            "Digits of the variances, relative to λ₁. Forming XᵀX before centring loses two a decade.",
        ),
        _make_plot(
            by_condition,
            "condition number λ₁/λₘᵢₙ",
            "Significant digits of the least non-zero variance, at offsets below 10. "
            "A covariance solver loses one a decade, an SVD half of one.",
        ),
    ]


def _make_plot(markers: list[Marker], x_label: str, caption: str) -> Plot:
    """Convert `markers` from (exponent of ten, digits) to SVG units. Failures are drawn last."""
    box, markers = Box(), [marker for marker in markers if marker.x <= _MAX_EXPONENT]
    max_exponent = max([1, *(marker.x for marker in markers)])
    step = math.ceil(max_exponent / 8)
    span = step * math.ceil(max_exponent / step)

    def scale_x(exponent: float) -> float:
        return round(box.left + (box.right - box.left) * exponent / span, 1)

    def scale_y(digits: float) -> float:
        return round(box.bottom - (box.bottom - box.top) * min(max(0, digits), MAX_DIGITS) / MAX_DIGITS, 1)

    markers.sort(key=lambda marker: marker.kind == "failed")
    return Plot(
        x_label,
        caption,
        [replace(marker, x=scale_x(marker.x), y=scale_y(marker.y)) for marker in markers],
        [
            (scale_x(exponent), "10" + str(exponent).translate(_SUPERSCRIPTS) if exponent else "1")
            for exponent in range(0, span + 1, step)
        ],
        [(scale_y(digits), str(digits)) for digits in range(0, int(MAX_DIGITS) + 1, 4)],
    )
