"""The result of one clause on one case, and what a report keeps of the case and the candidate."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from pca_conformance.model.errors import ErrorCode

# The other outcomes are "pass" and those that neither pass nor fail; docs/suite.md lists them.
FAILING_OUTCOMES = ("fail", "refused", "crashed", "timed-out")
PRECISIONS = ("float64", "float32")


@dataclass(frozen=True)
class Cause:
    """A likely cause of failure."""

    id: str
    title: str
    repair: str
    lesson: str | None = None


@dataclass(slots=True)
class Check:
    """One clause on one case."""

    clause: str
    case: str
    outcome: str
    ratio: float | None = None  # error ÷ budget; infinite if the output is not finite
    digits: float | None = None  # correct digits, relative to the clause's scale
    allowed_digits: float | None = None  # digits that an error of one budget would leave
    location: str = ""  # of the worst entry
    actual: float | None = None
    expected: float | None = None
    derived: bool = False
    message: str = ""
    cause: Cause | None = None
    known: bool = False  # listed in the known-failures file
    error_code: ErrorCode | None = None
    exception_type: str = ""
    index: tuple[int, ...] = ()  # of the worst entry of a failed check, in the array that was compared

    @property
    def failed(self) -> bool:
        return self.outcome in FAILING_OUTCOMES


@dataclass
class CaseSummary:
    row_count: int
    column_count: int
    dtype: str
    settings: str  # such as "k = 2, whiten"
    standardized: bool = False
    log_offset: float | None = None  # log₁₀ of ‖μ‖/√λ₁; None for a zero mean
    log_condition: float | None = None  # log₁₀ of λ₁ over the least non-zero variance
    least_variance_digits: float | None = None  # correct significant digits of that least variance
    # Only for a failing case that is small enough to print:
    snippet: str | None = None  # Python that shows the failure without this package
    replay: dict[str, Any] | None = None  # the JSON that `--conformance-replay` reads
    degeneracy: str | None = None  # "tied-variances" or "zero-variances", to working precision
    search: str | None = None  # the id of the search that generated it
    required_time_limit: float | None = None  # if it was skipped for time, a limit that lets it run
    log_scale: float | None = None  # log₁₀ of the largest deviation; standardised, of the one farthest from 1
    log_unit_ratio: float | None = None  # log₁₀ of the columns' largest over least non-zero deviation
    data_classes: list[str] = field(default_factory=list)  # keys of DATA_CLASSES; empty in version 1
    options: list[str] = field(default_factory=list)  # the options and further parameters that the case sets

    @property
    def precision(self) -> str:
        """The precision of the input. Integers count as float64."""
        return "float32" if self.dtype in ("float32", "complex64") else "float64"

    def __str__(self) -> str:
        return f"{self.row_count:,} × {self.column_count:,} {self.dtype}, {self.settings}"


@dataclass(frozen=True)
class SafeRange:
    """The values of one parameter at which a failure leaves `digits` correct digits.

    Attributes
    ----------
    cause, precision : str
        The id of the failure's cause, and the precision of the input.
    parameter : str
        "offset" (‖μ‖/√λ₁), "scale" (the largest deviation of a column) or "rows".
    bound : str
        Whether `limit` is the "max" or the "min" of the range.
    limit : float
        The last value that was confirmed.
    digits : int
        The variances have this many correct digits, and no failing output has fewer.
    row_count : int
        The most rows on which it was confirmed. More rows may narrow it.
    """

    cause: str
    precision: str
    parameter: str
    bound: str
    limit: float
    digits: int
    row_count: int


@dataclass
class CandidateSummary:
    spec: str
    name: str
    version: str
    outputs: list[str]
    options: list[str]
    conventions: list[str]  # phrases such as "divisor n-1 (inferred)"
    declared: dict[str, Any]  # the keys of its declaration that differ from their defaults
    not_judged: list[str] = field(default_factory=list)  # what it offers, and no clause looks at

    @property
    def title(self) -> str:
        return f"{self.name} {self.version}".strip()
