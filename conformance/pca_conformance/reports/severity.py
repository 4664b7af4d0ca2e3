"""The severity of a failure, computed from its input, its error and its visibility."""

from __future__ import annotations

import math
from dataclasses import dataclass

from pca_conformance.clauses import CLAUSES
from pca_conformance.model.checks import CaseSummary, Check
from pca_conformance.model.data_classes import DATA_CLASSES
from pca_conformance.model.errors import ErrorCode

LEVELS = ("critical", "high", "medium", "low")
_USABLE_DIGITS = 3
_MARGINAL_RATIO = 1000
_SILENT_CODES = (None, ErrorCode.VIOLATION, ErrorCode.LOST_LABELS, ErrorCode.WRONG_COUNT)
# These select the problem that is solved, and some candidates accept no other.
_CORE_OPTIONS = {"standardize", "matrix"}


@dataclass(frozen=True)
class Severity:
    """The severity of one failed check, with the facts that decide it.

    Attributes
    ----------
    level : str
        One of `LEVELS`.
    data_classes : list of str
        The classes of the input.
    digits, lost_digits : float or None
        The correct digits, and how many more the data allow. None if no number was compared.
    silent : bool
        Whether the result is finite and well formed, with no exception.
    core : bool
        Whether it is a core check; see `is_core_check`.
    """

    level: str
    data_classes: list[str]
    digits: float | None
    lost_digits: float | None
    silent: bool
    core: bool


def is_core_check(check: Check, case: CaseSummary) -> bool:
    """Whether `check` judges a textbook result, or the handling of invalid input, with default options."""
    clause = CLAUSES.get(check.clause)
    is_core_clause = bool(clause and clause.textbook) or "invalid" in case.data_classes
    return is_core_clause and _CORE_OPTIONS.issuperset(case.options)


def is_silent(check: Check) -> bool:
    is_finite = check.actual is None or math.isfinite(check.actual)
    return check.outcome == "fail" and check.error_code in _SILENT_CODES and is_finite


def is_marginal(check: Check) -> bool:
    """Whether the error is so near its budget that the check may pass on another machine."""
    return check.ratio is not None and check.ratio < _MARGINAL_RATIO


def count_mitigations(check: Check, case: CaseSummary) -> int:
    """Count the facts that make a failure less severe. Each lowers its level by one."""
    rarities = [DATA_CLASSES[name].rarity for name in case.data_classes if name in DATA_CLASSES]
    return (
        max(rarities, default=0)
        + ((check.digits or 0) >= _USABLE_DIGITS)
        + is_marginal(check)
        + (not is_silent(check))
        + (not is_core_check(check, case))
    )


def compute_severity(checks: list[Check], cases: dict[str, CaseSummary]) -> Severity | None:
    """Return the severity of the most severe of these failures; None if the inputs were not classified."""
    classified = [(check, cases[check.case]) for check in checks if cases[check.case].data_classes]
    if not classified:
        return None
    check, case = min(
        classified,
        key=lambda pair: (
            count_mitigations(*pair),
            not is_core_check(*pair),
            len(pair[1].data_classes),
            pair[0].digits or 0,
        ),
    )
    is_measured = check.digits is not None and check.allowed_digits is not None
    return Severity(
        LEVELS[min(count_mitigations(check, case), len(LEVELS) - 1)],
        case.data_classes,
        check.digits,
        max(0.0, (check.allowed_digits or 0) - (check.digits or 0)) if is_measured else None,
        is_silent(check),
        is_core_check(check, case),
    )
