"""The accuracy map: an outcome and the fewest correct digits, for each class of data and each precision."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from pca_conformance.model.checks import PRECISIONS, CaseSummary, Check
from pca_conformance.model.data_classes import DATA_CLASSES
from pca_conformance.reports.severity import is_core_check

VARIANCE_CLAUSE = "variances"
CELL_OUTCOMES = {
    "pass": "every check passes",
    "core-pass": "the core results pass, but an option or another output fails",
    "fail": "a core result is wrong",
    "error": "it raises an exception, crashes or times out",
    "declined": "it raises an exception, which is allowed for these inputs",
    "not-run": "no case was judged",
}


@dataclass(frozen=True)
class AccuracyCell:
    """The results for one class of data in one precision.

    Attributes
    ----------
    outcome : str
        A key of `CELL_OUTCOMES`.
    digits : float or None
        The fewest correct digits of the variances, relative to λ₁, and of any core result that fails.
    case_count, failed_case_count : int
        The cases that were judged, and those with a failure.
    causes, other_causes : list of str
        The ids of the causes of failed core checks, and of the remaining failures.
    """

    outcome: str
    digits: float | None
    case_count: int
    failed_case_count: int
    causes: list[str]
    other_causes: list[str]


AccuracyMap = dict[str, dict[str, AccuracyCell]]


def make_accuracy_map(checks: list[Check], cases: dict[str, CaseSummary]) -> AccuracyMap:
    """Return the cells by class and precision; an empty dict if no case was classified, as in version 1."""
    checks = [check for check in checks if cases[check.case].data_classes]
    if not checks:
        return {}
    failing_properties: dict[object, set[frozenset[str]]] = defaultdict(set)
    for check in checks:
        if check.failed:
            case = cases[check.case]
            failing_properties[_get_failure_key(check, case)].add(frozenset(case.data_classes) - {"ordinary"})
    groups: dict[tuple[str, str], list[Check]] = defaultdict(list)
    for check in checks:
        case = cases[check.case]
        classes = case.data_classes[:1]
        if check.failed:
            classes = _attribute_failure(case, failing_properties[_get_failure_key(check, case)])
        for name in classes:
            groups[name, case.precision].append(check)
    return {
        name: {precision: _make_cell(groups[name, precision], cases) for precision in PRECISIONS}
        for name in DATA_CLASSES
    }


def _get_failure_key(check: Check, case: CaseSummary) -> object:
    return check.cause, case.precision, is_core_check(check, case)


def _attribute_failure(case: CaseSummary, failing_properties: set[frozenset[str]]) -> list[str]:
    """Select the classes of `case` that its failure needs.

    If the same cause fails on floats with a large mean, then a failure on integers with a large mean is no
    evidence against integers. `failing_properties` has the classes of each case that fails with this cause.
    """
    subsets = [subset for subset in failing_properties if subset <= set(case.data_classes)]
    needed = {name for subset in subsets if not any(other < subset for other in subsets) for name in subset}
    return [name for name in case.data_classes if name in needed] or case.data_classes


def _make_cell(checks: list[Check], cases: dict[str, CaseSummary]) -> AccuracyCell:
    judged = [check for check in checks if check.failed or check.outcome == "pass"]
    core = [check for check in judged if is_core_check(check, cases[check.case])] or judged
    failures, core_failures = ([check for check in group if check.failed] for group in (judged, core))
    if core_failures:
        outcome = "fail" if any(check.outcome == "fail" for check in core_failures) else "error"
    elif judged:
        outcome = "core-pass" if failures else "pass"
    else:
        outcome = "declined" if any(check.outcome == "declined" for check in checks) else "not-run"
    measured = core_failures + [
        check for check in core if check.clause == VARIANCE_CLAUSE and outcome != "error"
    ]
    digits = [check.digits for check in measured if check.digits is not None]
    if any(check.outcome == "fail" and check.digits is None for check in core_failures):
        digits = []  # such as a wrong shape, which the digits of the other cases would misrepresent
    causes = {check.cause.id for check in core_failures if check.cause}
    return AccuracyCell(
        outcome,
        min(digits, default=None),
        len({check.case for check in judged}),
        len({check.case for check in failures}),
        sorted(causes),
        sorted({check.cause.id for check in failures if check.cause} - causes),
    )
