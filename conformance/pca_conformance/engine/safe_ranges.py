"""For a failure that grows with one parameter of the input, bisect for the range in which it stays small."""

from __future__ import annotations

import bisect
import contextlib
import dataclasses
import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from pca_conformance.clauses.evaluation import evaluate_clauses
from pca_conformance.engine.evaluator import Evaluator
from pca_conformance.features.base import FEATURES
from pca_conformance.model.case import Case
from pca_conformance.model.checks import PRECISIONS, CaseSummary, Check, SafeRange
from pca_conformance.numerics.accuracy import suppress_warnings
from pca_conformance.reports.accuracy_map import VARIANCE_CLAUSE
from pca_conformance.reports.model import Finding, Report

TARGET_DIGITS = {"float64": 6, "float32": 3}
MAX_FIT_COUNT = 150  # in one run
MAX_ENTRY_COUNT = 100_000  # of one input
_CONFIRMED_STEP_COUNT = 3  # rounding errors are not monotonic, so the last steps inside the range all pass


def _get_log_offset(case: CaseSummary) -> float | None:
    """Constant data have an infinite offset, unless they are zero."""
    return math.inf if case.log_offset is None and "large-mean" in case.data_classes else case.log_offset


def _set_offset(case: Case, factor: float) -> np.ndarray:
    mean = case.sample.reference.raw_mean
    return np.asarray(case.sample.data - mean + mean * factor)


def _set_scale(case: Case, factor: float) -> np.ndarray:
    return np.asarray(case.sample.data * np.array([factor]))  # in float64, where `factor` is finite


def _set_row_count(case: Case, factor: float) -> np.ndarray:
    row_count, column_count = case.sample.shape
    return np.resize(case.sample.data, (round(row_count * factor), column_count))


@dataclass(frozen=True)
class _Parameter:
    """Its values are indexed by steps of about half a decade: 1, 3, 10, 30, …, or 1, 0.3, 0.1, …"""

    name: str
    direction: int  # 1 if large values are the hard ones, -1 if small values are
    first_step: int  # an easy value
    get_exponent: Callable[[CaseSummary], float | None]
    make_data: Callable[[Case, float], np.ndarray]  # with the parameter multiplied by a factor

    def get_value(self, step: int) -> float:
        exponent, is_half = divmod(self.direction * step, 2)
        return float(f"{3 if is_half else 1}e{exponent}")

    def get_position(self, case: CaseSummary) -> float:
        """Return the parameter of `case`, in steps."""
        exponent = self.get_exponent(case)
        return -math.inf if exponent is None else 2 * self.direction * exponent


# The first group that explains a finding is reported.
_PARAMETER_GROUPS = (
    [_Parameter("offset", 1, 0, _get_log_offset, _set_offset)],
    [_Parameter("scale", direction, 0, lambda case: case.log_scale, _set_scale) for direction in (-1, 1)],
    [_Parameter("rows", 1, 2, lambda case: math.log10(max(1, case.row_count)), _set_row_count)],
)


class _FitLimitError(Exception):
    """`MAX_FIT_COUNT` is reached."""


class SafeRangeFinder:
    """`load_case` returns the input of a failed case by its id, or None if it is no longer available."""

    def __init__(
        self, evaluator: Evaluator, report: Report, load_case: Callable[[str, CaseSummary], Case | None]
    ) -> None:
        self._evaluator, self._report, self._load_case = evaluator, report, load_case
        self._fit_count = 0

    def find_ranges(self) -> list[SafeRange]:
        """Return the confirmed ranges. The most severe findings are tried first."""
        ranges: list[SafeRange] = []
        with suppress_warnings(), contextlib.suppress(_FitLimitError):
            for finding, precision in product(self._report.findings, PRECISIONS):
                # Whether an input is refused does not follow its size or scale.
                is_refusal = finding.cause.id == "refusal"
                if not (is_refusal or any(check.outcome == "timed-out" for check in finding.checks)):
                    ranges += self._find_finding_ranges(finding, precision)
        return ranges

    def _find_finding_ranges(self, finding: Finding, precision: str) -> list[SafeRange]:
        cases = self._report.cases
        digits = TARGET_DIGITS[self._evaluator.capabilities.declaration.get_working_precision(precision)]
        failures = [
            check
            for check in finding.checks
            if cases[check.case].precision == precision and (check.digits or 0) < digits
        ]
        for group in _PARAMETER_GROUPS:
            sides = [
                [
                    check
                    for check in failures
                    if parameter.get_position(cases[check.case]) > parameter.first_step + 1
                ]
                for parameter in group
            ]
            if sum(map(len, sides)) < len(failures):  # it also fails at an easy value of this parameter
                continue
            ranges = [
                self._find_range(finding, parameter, side, digits)
                for parameter, side in zip(group, sides, strict=True)
                if side
            ]
            if ranges and all(ranges):
                return list(filter(None, ranges))
        return []

    def _find_range(
        self, finding: Finding, parameter: _Parameter, failures: list[Check], digits: int
    ) -> SafeRange | None:
        """Return a range that excludes every case in `failures`, and is confirmed on two of their inputs.

        These are the input that fails at the easiest value, and the one with the most rows.
        """
        cases = self._report.cases
        failures = sorted(
            failures, key=lambda check: (parameter.get_position(cases[check.case]), check.digits or 0)
        )
        small = [
            check
            for check in failures
            if cases[check.case].row_count * cases[check.case].column_count <= MAX_ENTRY_COUNT
            and math.isfinite(parameter.get_position(cases[check.case]))
        ]
        bases = {}
        for ordered in small, sorted(small, key=lambda check: -cases[check.case].row_count):
            for failure in ordered:
                case = self._load_case(failure.case, cases[failure.case])
                if case and _can_vary(case, parameter):
                    bases[failure.case] = failure, case
                    break
        if not bases:
            return None
        # A quarter of a step keeps the range clear of a failure at a round value.
        last_step = math.ceil(parameter.get_position(cases[failures[0].case]) - 0.25) - 1
        for failure, case in bases.values():
            steps = range(parameter.first_step, last_step + 1)
            if (step := self._bisect_steps(finding, parameter, failure, case, steps, digits)) is None:
                return None
            last_step = step
        limit, row_count = parameter.get_value(last_step), max(cases[name].row_count for name in bases)
        return SafeRange(
            finding.cause.id,
            cases[failures[0].case].precision,
            parameter.name,
            "max" if parameter.direction > 0 else "min",
            limit,
            digits,
            int(limit) if parameter.name == "rows" else row_count,
        )

    def _bisect_steps(
        self, finding: Finding, parameter: _Parameter, failure: Check, case: Case, steps: range, digits: int
    ) -> int | None:
        """Return the last of `steps` at which `case` keeps `digits`, if its error grows along them."""
        summary = self._report.cases[failure.case]
        exponent = parameter.get_exponent(summary) or 0

        @functools.cache
        def evaluate_step(step: int) -> dict[str, Check]:
            factor = 10 ** (math.log10(parameter.get_value(step)) - exponent)
            return self._evaluate_data(case, parameter.make_data(case, factor))

        # A clause that fails at the easy value has another cause.
        clauses = {"answers", VARIANCE_CLAUSE, *finding.clauses}
        clauses -= {name for name, check in evaluate_step(parameter.first_step).items() if check.failed}
        clauses.add(failure.clause)

        def is_unsafe(step: int) -> bool:
            checks = evaluate_step(step)
            if failure.clause not in checks or checks[failure.clause].outcome not in ("pass", "fail"):
                return True
            return any(
                (check.digits or 0) < digits
                for name, check in checks.items()
                if name in clauses and (check.failed or (name == VARIANCE_CLAUSE and check.outcome == "pass"))
            )

        if is_unsafe(parameter.first_step) or not is_unsafe(math.ceil(parameter.get_position(summary)) + 1):
            return None
        stop = bisect.bisect_left(steps, True, lo=1, key=is_unsafe)
        return None if any(map(is_unsafe, steps[:stop][-_CONFIRMED_STEP_COUNT:])) else steps[stop - 1]

    def _evaluate_data(self, case: Case, data: np.ndarray) -> dict[str, Check]:
        """Evaluate the request of `case` on other data; return no check if they are not valid for it."""
        if self._fit_count >= MAX_FIT_COUNT:
            raise _FitLimitError
        modified = _replace_data(case, data.astype(case.sample.dtype))
        sample, evaluator = modified.sample, self._evaluator
        is_valid = np.isfinite(sample.data).all() and not (sample.standardize and sample.has_constant_column)
        if not is_valid or evaluator.get_skip_reason(modified):
            return {}
        self._fit_count += 1
        return evaluate_clauses(evaluator.fit_case(modified), evaluator.list_clauses(modified))


def _replace_data(case: Case, data: np.ndarray) -> Case:
    sample = case.sample.copy_with_data(data)
    k = case.request.k and min(case.request.k, sample.max_component_count)
    return dataclasses.replace(
        case, sample=sample, request=dataclasses.replace(case.request, k=k), equivalent=None
    )


def _can_vary(case: Case, parameter: _Parameter) -> bool:
    sample = case.sample
    if case.only_check or sample.matrix or sample.prestandardized or not sample.dtype.startswith("float"):
        return False
    return parameter.name != "rows" or not any(FEATURES[name].describes_rows for name in case.options)
