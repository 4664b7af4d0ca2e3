"""The parts of a lesson. The prose is fixed; every figure comes from calling `compute_results`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

Outputs = dict[str, Any]  # what a function `pca(X, n_components)` returns


@dataclass(frozen=True)
class ResultTable:
    """A small table. A float in it was measured on this machine; an mpmath number is proved."""

    caption: str
    header: Sequence[str]
    rows: Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class Sweep:
    """Correct digits against one parameter."""

    subject: str  # completes "Correct digits of"
    parameter: str
    parameter_values: Sequence[float]
    curves: Mapping[str, Sequence[float]]
    logarithmic: bool = True


@dataclass(frozen=True)
class ClauseCheck:
    """One of the suite's own clauses, run on the lesson's code."""

    clause: str
    label: str
    candidate: Any
    data: Any
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class LessonResults:
    """The figures that a lesson computes."""

    tables: Sequence[ResultTable]
    sweep: Sweep
    checks: Sequence[ClauseCheck]


@dataclass(frozen=True)
class Lesson:
    """The prose and code of a lesson."""

    introduction: str
    plausible_code: Sequence[Any]  # functions or classes, whose source is shown
    reason: str
    repair: str
    repaired_code: Sequence[Any]
    clause: str  # what the clause checks show
    compute_results: Callable[[], LessonResults]


def run_sweep(
    subject: str,
    parameter: str,
    parameter_values: Sequence[float],
    measure_digits: Callable[[Any], Mapping[str, float]],
    logarithmic: bool = True,
) -> Sweep:
    """Call `measure_digits(value)`, which gives the correct digits of each curve, at each parameter value."""
    points = [measure_digits(value) for value in parameter_values]
    curves = {name: [point[name] for point in points] for name in points[0]}
    return Sweep(subject, parameter, parameter_values, curves, logarithmic)


def make_check_pair(
    clause: str, plausible_code: Any, repaired_code: Any, data: Any, **options: Any
) -> list[ClauseCheck]:
    """Return the checks of one clause on the plausible and the repaired code."""
    pair = {"plausible": plausible_code, "repaired": repaired_code}
    return [ClauseCheck(clause, label, candidate, data, options) for label, candidate in pair.items()]
