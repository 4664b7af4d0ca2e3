"""Explanations of failures: the checks that each covers, and the snippet that confirms it."""

from __future__ import annotations

import math
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pca_conformance.model.checks import CaseSummary, Check
from pca_conformance.model.errors import ErrorCode
from pca_conformance.reports.model import Report

_INTERPRETERS = {
    "python": (sys.executable, "snippet.py"),
    "r": ("Rscript", "snippet.R"),
    "octave": ("octave-cli", "--quiet", "--no-history", "snippet.m"),
    "js": ("node", "snippet.cjs"),
}
_NUMBER = re.compile(r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|\bnan\b|\binf\b)", re.IGNORECASE)
_SNIPPET_TIMEOUT = 300  # seconds


class Kind(Enum):
    """The classification of a behaviour. `docs/scoreboard.md` has the definitions."""

    FAULT = "Fault"
    APPROXIMATION = "Approximation"
    DOCUMENTED = "Documented"


@dataclass(frozen=True)
class Failure:
    """A failed check, with the facts that an explanation's rule may use.

    The suite's diagnosis is not among them, so that an explanation is independent of it.
    """

    variant: str
    version: str
    check: Check
    case: CaseSummary
    failed_clauses: dict[str, Check]  # all that fail on this case

    @property
    def clause(self) -> str:
        return self.check.clause

    @property
    def is_refusal(self) -> bool:
        return self.check.outcome == "refused"

    @property
    def is_tall(self) -> bool:
        return self.case.row_count > self.case.column_count

    @property
    def is_wide(self) -> bool:
        return self.case.row_count < self.case.column_count

    @property
    def min_dimension(self) -> int:
        return min(self.case.row_count, self.case.column_count)

    @property
    def max_dimension(self) -> int:
        return max(self.case.row_count, self.case.column_count)

    @property
    def requested_count(self) -> int | None:
        """The k of the case; None if a share, a rule or the library's default decides."""
        match = re.match(r"k = (\d+)", self.case.settings)
        return int(match[1]) if match else None

    @property
    def is_truncated(self) -> bool:
        return self.requested_count is not None and self.requested_count < self.min_dimension

    @property
    def is_whitened(self) -> bool:
        return "whiten" in self.case.options

    @property
    def is_not_finite(self) -> bool:
        return self.check.error_code is ErrorCode.NOT_FINITE or not math.isfinite(self.check.actual or 0)

    @property
    def has_long_float32_columns(self) -> bool:
        return self.case.dtype == "float32" and self.case.row_count >= 50_000

    @property
    def has_large_mean(self) -> bool:
        """Whether the mean is at least three deviations, or there is no deviation."""
        return (self.case.log_offset or 0) > 0.5 or "large-mean" in self.case.data_classes

    @property
    def data(self) -> NDArray[np.float64]:
        """The input; NaN, on which no bound holds, if it was too large for the report."""
        if not self.case.replay:
            return np.full((1, 1), np.nan)
        data = self.case.replay["case"]["sample"]["data"]
        return np.array(data["values"], float).reshape(data["shape"])

    @property
    def max_deviation(self) -> float:
        """The largest deviation of a column; NaN if the report has none."""
        return math.nan if self.case.log_scale is None else 10**self.case.log_scale

    @property
    def min_deviation(self) -> float:
        """An estimate of the deviation along the weakest axis."""
        return self.max_deviation * 10 ** -((self.case.log_condition or 0) / 2)

    def has_error_of(self, code: str, language: str) -> bool:
        """Whether the library refused with the message that the snippet `code` prints, numbers aside.

        Every error of a worker has the same exception type, so only its message identifies it.
        """
        if not self.is_refusal:
            return False
        expected, actual = (
            re.sub(r"\d+", "0", text) for text in (run_snippet(code, language), self.check.message)
        )
        return actual.endswith(expected)


@dataclass
class Quotation:
    text: str
    source: str
    code: str | None = None  # prints the installed documentation; None if the package does not include it

    def __post_init__(self) -> None:
        self.text = collapse_whitespace(self.text)


@dataclass
class Explanation:
    title: str
    text: str
    covers: Callable[[Failure], bool]
    code: str  # uses only the library
    expected: str  # the correct output of `code`, derived analytically
    kind: Kind = Kind.FAULT
    quotation: Quotation | None = None
    workaround: str = ""
    tolerance: float = 1e-3  # a relative difference from `expected` that does not count as wrong

    def __post_init__(self) -> None:
        self.text, self.workaround = collapse_whitespace(self.text), collapse_whitespace(self.workaround)
        self.code = textwrap.dedent(self.code).strip()
        if self.kind is Kind.DOCUMENTED and not self.quotation:
            raise ValueError(f"{self.title!r} has kind DOCUMENTED, which requires a quotation")

    def is_confirmed_by(self, output: str) -> bool:
        """Whether the numbers in the snippet's `output` differ from the expected ones."""
        actual, expected = (list(map(float, _NUMBER.findall(text))) for text in (output, self.expected))
        return len(actual) != len(expected) or not all(
            math.isclose(value, target, rel_tol=self.tolerance, abs_tol=0 if target else self.tolerance)
            for value, target in zip(actual, expected, strict=True)
        )


def collapse_whitespace(text: str) -> str:
    return " ".join(text.split())


def assign_failures(
    report: Report, explanations: list[Explanation]
) -> tuple[dict[str, list[Check]], list[Check]]:
    """Group failed checks by the title of the first explanation that covers them, and list the rest."""
    failed_checks = [check for check in report.checks if check.failed]
    by_case: dict[str, dict[str, Check]] = defaultdict(dict)
    for check in failed_checks:
        by_case[check.case][check.clause] = check
    variant, version = report.candidate.spec.partition(":")[2], report.candidate.version
    explained: dict[str, list[Check]] = {}
    unexplained = []
    for check in failed_checks:
        failure = Failure(variant, version, check, report.cases[check.case], by_case[check.case])
        if match := next((explanation for explanation in explanations if explanation.covers(failure)), None):
            explained.setdefault(match.title, []).append(check)
        else:
            unexplained.append(check)
    return explained, unexplained


@cache
def run_snippet(code: str, language: str) -> str:
    """Return what `code` prints. Raise ValueError if it fails: a snippet must catch what it shows."""
    program, *options, file_name = _INTERPRETERS[language]
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, file_name).write_text(code, encoding="utf-8")
        result = subprocess.run(
            [shutil.which(program) or program, *options, file_name],
            cwd=directory,
            capture_output=True,
            encoding="utf-8",
            timeout=_SNIPPET_TIMEOUT,
        )
    if result.returncode or not result.stdout.strip():
        raise ValueError(f"this snippet failed or printed nothing:\n{code}\n{result.stderr}")
    return result.stdout.strip()
