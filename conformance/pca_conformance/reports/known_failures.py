"""The known-failures file: where each cause fails, how badly, and with which errors.

Another BLAS changes every rounding error, so a ratio is matched only up to a factor.
"""

from __future__ import annotations

import contextlib
import json
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pca_conformance.clauses import CLAUSES
from pca_conformance.diagnosis import CAUSES
from pca_conformance.model.checks import CaseSummary, Check
from pca_conformance.reports.documents import Document, FileFormat, make_converter
from pca_conformance.reports.model import Report
from pca_conformance.reports.phrases import format_scientific
from pca_vectors.budgets import THRESHOLD

_UNLOCATED = "version-1"  # stands for the profile of a migrated entry, which lists no cases
_NARROW_RATIO = 4 * THRESHOLD
_BORDERLINE_RATIO = 3  # a case that passes above this may fail on another machine
_GROWTH_FACTOR = 30


def _migrate_version_1(document: Document) -> Document:
    if not isinstance(causes := document.get("causes"), dict):
        raise ValueError('"causes" must map each cause to its entry')
    entries = {cause: {**entry, "profiles": {_UNLOCATED: {}}} for cause, entry in causes.items()}
    return document | {"causes": entries, "borderline": {_UNLOCATED: {}}}


FORMAT = FileFormat("pca-conformance-known-failures", (_migrate_version_1,))
_CONVERTER = make_converter()


@dataclass
class _Entry:
    clauses: list[str]
    # By profile and case: the worst ratio and the types of error, separated by spaces.
    profiles: dict[str, dict[str, str]]


@dataclass
class _Contents:
    causes: dict[str, _Entry] = field(default_factory=dict)
    # By profile and case: a passing ratio.
    borderline: dict[str, dict[str, str]] = field(default_factory=dict)


def is_baseline(path: Path) -> bool:
    with contextlib.suppress(ValueError):
        return path.is_file() and FORMAT.read_file(path, bool)
    return False


def refuse_baseline(output: Path) -> None:
    """Raise ValueError if writing `output` would replace a known-failures file."""
    if is_baseline(output):
        raise ValueError(f"cannot write {output}: it would replace a known-failures file")


def _get_error_type(check: Check) -> str:
    return check.exception_type or (check.error_code.value if check.error_code else check.outcome)


def _is_narrow(check: Check) -> bool:
    return check.ratio is not None and check.ratio < _NARROW_RATIO


def _get_capped_ratio(check: Check) -> float:
    """Once no digit is correct, a larger error is no worse."""
    return min(check.ratio or 0, max(_NARROW_RATIO, 10 ** (check.allowed_digits or 0)))


def _format_signature(checks: Iterable[Check]) -> str:
    ratio, error_types = 0.0, set()
    for check in checks:
        if check.ratio is None:
            error_types.add(_get_error_type(check))
        else:
            ratio = max(ratio, _get_capped_ratio(check))
    return " ".join([format_scientific(ratio)] * (ratio > 0) + sorted(error_types))


def _matches_signature(check: Check, signature: str) -> bool:
    words = signature.split()
    if check.ratio is None:
        return _get_error_type(check) in words
    ratios = [float(word) for word in words if word[0].isdigit()]
    return any(_get_capped_ratio(check) <= _GROWTH_FACTOR * ratio for ratio in ratios)


class Baseline:
    """A known-failures file, as it applies to a run under `profile`."""

    def __init__(self, profile: str, document: Document | None = None) -> None:
        self._profile, self._document = profile, document or {}
        self._contents = contents = _CONVERTER.structure(self._document, _Contents)
        for cause, entry in contents.causes.items():
            if cause not in CAUSES:
                raise ValueError(f"there is no cause {cause!r}")
            for clause in set(entry.clauses) - CLAUSES.keys():
                raise ValueError(f"there is no clause {clause!r}")
        # Case ids are permanent, so a profile that was never recorded can use the others' entries.
        self._profiles = [profile] if profile in contents.borderline else list(contents.borderline)

    @classmethod
    def read_file(cls, path: Path, profile: str) -> Baseline:
        return FORMAT.read_file(path, lambda document: cls(profile, document))

    @property
    def notice(self) -> str | None:
        if _UNLOCATED in self._profiles:
            return (
                "The known-failures file has version 1 entries, which list no cases. They cannot detect a "
                "known cause that spreads to other cases, gets worse or raises another error. Migrate them "
                "with --write-known-failures."
            )
        if self._document and self._profiles != [self._profile]:
            return f"The known-failures file was not written under the {self._profile} profile."
        return None

    def _get_cases(self, entry: _Entry) -> list[dict[str, str]]:
        return [entry.profiles[name] for name in self._profiles if name in entry.profiles]

    def covers_check(self, check: Check, case: CaseSummary) -> bool:
        """Return whether a check is a known failure."""
        if case.search or check.cause is None:
            return self.covers_searched(check)
        entry, is_narrow = self._contents.causes.get(check.cause.id), _is_narrow(check)
        if entry and _UNLOCATED in self._profiles and _UNLOCATED in entry.profiles:
            return check.clause in entry.clauses or (is_narrow and check.cause.id != "unknown")
        signatures = [self._contents.borderline[name].get(check.case, "") for name in self._profiles]
        for other in self._contents.causes.values():  # rounding can also change the diagnosis
            is_listed = check.clause in other.clauses
            if is_listed or is_narrow or (other is entry and CLAUSES[check.clause].stage == "fit"):
                signatures += [cases.get(check.case, "") for cases in self._get_cases(other)]
            if is_listed and other is entry:
                signatures += [cases.get(f"any of {case.degeneracy}", "") for cases in self._get_cases(other)]
        return any(_matches_signature(check, signature) for signature in signatures)

    def covers_searched(self, check: Check) -> bool:
        """Another machine or seed searches other inputs, so only the kind of failure can be compared."""
        if check.cause is None:
            return False
        entry = self._contents.causes.get(check.cause.id)
        if not (entry and self._get_cases(entry)):
            return _is_narrow(check) and bool(self._document)
        if check.clause not in entry.clauses and check.cause.id == "unknown":
            return _is_narrow(check)
        if _UNLOCATED in entry.profiles or check.ratio is not None:
            return True
        signatures = (signature for cases in self._get_cases(entry) for signature in cases.values())
        return any(_matches_signature(check, signature) for signature in signatures)

    def list_fixed(self, report: Report) -> list[list[str]]:
        """List each [clause, cause] that is recorded for this profile, and no longer fails."""
        failing = {(check.clause, check.cause.id) for check in report.checks if check.cause}
        failing_causes = {cause for _, cause in failing}
        own_profiles = {self._profile} | (set() if self._profile == "textbook" else {_UNLOCATED, "textbook"})
        return sorted(
            [clause, cause]
            for cause, entry in self._contents.causes.items()
            for clause in entry.clauses
            if (clause, cause) not in failing
            and own_profiles & entry.profiles.keys()
            and (cause not in failing_causes or own_profiles >= entry.profiles.keys())
        )

    def format_update(self, report: Report) -> str:
        """Return the file with this profile's entries replaced. Whatever a user added to an entry is kept."""
        # The textbook profile runs too few cases to replace a migrated entry.
        replaced = {self._profile} | (set() if self._profile == "textbook" else {_UNLOCATED})
        findings = {finding.cause.id: finding for finding in report.findings}
        causes = {}
        for cause in sorted({*findings, *self._contents.causes}):
            old = self._contents.causes.get(cause, _Entry([], {}))
            profiles = {name: cases for name, cases in old.profiles.items() if name not in replaced}
            clauses = set(old.clauses if profiles else ())
            if finding := findings.get(cause):
                profiles[self._profile] = _group_by_case(report, finding.checks)
                profiles[self._profile] |= _group_by_degeneracy(report, finding.checks)
                clauses.update(finding.clauses)
            stored = {"note": CAUSES[cause].title, **self._document.get("causes", {}).get(cause, {})}
            entry = _CONVERTER.unstructure(_Entry(sorted(clauses), dict(sorted(profiles.items()))))
            has_user_text = stored["note"] != CAUSES[cause].title or stored.keys() - {"note", *entry}
            if profiles or has_user_text:
                causes[cause] = stored | entry
        passes = [
            check
            for check in report.checks
            if not check.failed
            and _BORDERLINE_RATIO < (check.ratio or 0) < math.inf
            and not (report.cases[check.case].search or CLAUSES[check.clause].stage == "grade")
        ]
        borderline = {
            name: cases for name, cases in self._contents.borderline.items() if name not in replaced
        }
        borderline[self._profile] = _group_by_case(report, passes)
        document: dict[str, Any] = {**FORMAT.header, **self._document, **FORMAT.header}
        document |= {"causes": causes, "borderline": dict(sorted(borderline.items()))}
        return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def _group_by_degeneracy(report: Report, checks: list[Check]) -> dict[str, str]:
    """A fault that needs an exact tie or zero moves between the inputs that have one, as rounding decides."""
    located = [check for check in checks if not report.cases[check.case].search]
    kinds = {report.cases[check.case].degeneracy for check in located}
    if None in kinds:
        return {}
    return {f"any of {kind}": _format_signature(located) for kind in sorted(map(str, kinds))}


def _group_by_case(report: Report, checks: Iterable[Check]) -> dict[str, str]:
    groups: dict[str, list[Check]] = {}
    for check in checks:
        groups.setdefault(report.get_task_id(check), []).append(check)
    return {case: _format_signature(group) for case, group in sorted(groups.items())}
