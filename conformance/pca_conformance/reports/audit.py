"""The result of an audit."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pca_conformance.model.checks import CandidateSummary, CaseSummary, Cause, Check
from pca_conformance.model.verdict import decide_verdict
from pca_conformance.numerics.accuracy import MAX_DIGITS
from pca_conformance.reports.report_codec import CONVERTER, encode_terms
from pca_vectors.budgets import THRESHOLD


@dataclass(eq=False)
class ComponentAccuracy:
    """Digits are None for what the candidate does not return, and for the axis of a zero variance."""

    number: int
    variance: float | None
    proved: float
    is_zero: bool  # to the input's precision; the digits of its variance are then relative to λ₁
    variance_digits: float | None = None
    variance_allowed: float | None = None
    axis_digits: float | None = None
    axis_allowed: float | None = None
    proof_digits: float = MAX_DIGITS  # the most that the proof could confirm

    @property
    def digits(self) -> float:
        measured = [value for value in (self.variance_digits, self.axis_digits) if value is not None]
        return min(measured, default=float("inf") if self.is_zero else 0.0)


@dataclass(frozen=True)
class Trial:
    """A change to the input or the call, and the fewest correct digits of a component after it."""

    id: str  # "centre", "float64", "centre-float64", "solver", "svd" or "standardize"
    label: str
    is_right: bool
    digits: float | None  # None if there was no answer


@dataclass(frozen=True)
class ProofSummary:
    """What the expected values rest on, and what they leave open."""

    method: str  # "exact", or "leading", with which all digits are lower bounds
    largest_proved: bool = True  # no larger eigenvalue was missed
    unresolved_components: list[int] = field(default_factory=list)  # by number; they count as zero
    resolution: float = 0.0  # a bound on those variances, over λ₁
    unchecked_clauses: list[str] = field(default_factory=list)
    undecided_clauses: list[str] = field(default_factory=list)


def list_undecided_clauses(checks: Mapping[str, Check]) -> list[str]:
    """List the clauses that were measured, but whose outcome the proof's error could reverse."""
    measured = {name: check for name, check in checks.items() if check.ratio is not None}
    return [name for name, check in measured.items() if check.outcome == "uninformative"]


def list_unconfirmed_failures(checks: Mapping[str, Check]) -> list[str]:
    """List the undecided clauses whose measured ratio is above the threshold."""
    return [name for name in list_undecided_clauses(checks) if (checks[name].ratio or 0) > THRESHOLD]


def format_digits(value: float | None) -> str:
    """Round down, so as never to claim more than is right."""
    return "-" if value is None else f"{math.floor(min(value, MAX_DIGITS) * 10) / 10:.1f}"


def format_components(components: Sequence[ComponentAccuracy]) -> str:
    more = f" and {len(components) - 6:,} more" * (len(components) > 6)
    return ", ".join(f"y{component.number}" for component in components[:6]) + more


@dataclass(frozen=True, repr=False)
class Audit:
    """The result of `audit`. It prints as a report, and is true if the verdict is "right".

    Attributes
    ----------
    checks : dict
        A `Check` for each clause, by id.
    components : list of ComponentAccuracy
        The correct digits of each requested component.
    notes, advice : list of str
        How the input was converted for the candidate, and what to change in the data or the call.
    trials : list of Trial
        The changes that were tried. Only those that gave a right result are advised.
    error_source : {"rounding", "solver", None}
        What limits the variances and axes, if the result is not right.
    proof : ProofSummary or None
        None if the candidate was not run.
    seconds, peak_memory : float or None, int or None
        The fit's wall-clock time, and its peak memory beyond the input in bytes.
    """

    candidate: CandidateSummary
    case: CaseSummary
    checks: dict[str, Check]
    components: list[ComponentAccuracy]
    min_digits: float
    notes: list[str]
    advice: list[str] = field(default_factory=list)
    trials: list[Trial] = field(default_factory=list)
    error_source: str | None = None
    proof: ProofSummary | None = None
    seconds: float | None = None
    peak_memory: int | None = None

    @property
    def digits(self) -> float | None:
        """The fewest correct digits of any requested component; None if there was no answer."""
        return min((min(component.digits, MAX_DIGITS) for component in self.components), default=None)

    @property
    def meets_min_digits(self) -> bool:
        return bool(self.components) and not self.inaccurate_components

    @property
    def inaccurate_components(self) -> list[ComponentAccuracy]:
        return [component for component in self.components if component.digits < self.min_digits]

    @property
    def verdict(self) -> str:
        """One of "right", "wrong" and "inconclusive"."""
        if decide_verdict(list(self.checks.values()))[0] == "does not conform":
            return "wrong"
        is_right = self.meets_min_digits and not list_unconfirmed_failures(self.checks)
        return "right" if is_right else "inconclusive"

    @property
    def causes(self) -> list[Cause]:
        return list(dict.fromkeys(check.cause for check in self.checks.values() if check.cause))

    def __bool__(self) -> bool:
        return self.verdict == "right"

    def __repr__(self) -> str:
        from pca_conformance.reports.audit_text import format_audit

        return format_audit(self)

    def to_json(self) -> dict[str, Any]:
        """Return what `audit --json` prints."""
        from pca_conformance.reports.audit_text import format_audit_verdict

        candidate = self.candidate
        return {
            "verdict": self.verdict,
            "verdict_line": format_audit_verdict(self),
            "min_digits": self.min_digits,
            **encode_terms(candidate.declared),
            "candidate": {"spec": candidate.spec, "name": candidate.name, "version": candidate.version},
            "conventions": candidate.conventions,
            "not_judged": candidate.not_judged,
            "input": str(self.case),
            "notes": self.notes,
            "checks": CONVERTER.unstructure(self.checks, dict[str, Check]),
            "components": CONVERTER.unstructure(self.components, list[ComponentAccuracy]),
            "advice": self.advice,
            "trials": CONVERTER.unstructure(self.trials, list[Trial]),
            "error_source": self.error_source,
            "proof": CONVERTER.unstructure(self.proof),
            "digits": self.digits,
            "meets_min_digits": self.meets_min_digits,
            "seconds": self.seconds,
            "peak_memory": self.peak_memory,
        }
