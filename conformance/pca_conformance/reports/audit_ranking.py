"""Several audits of one table, ranked."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

from pca_conformance.reports.audit import Audit, format_digits
from pca_conformance.reports.audit_text import (
    describe_proof,
    format_audit_verdict,
    format_memory,
    format_seconds,
    format_table,
    wrap_text,
)
from pca_conformance.reports.escaping import make_printable
from pca_conformance.reports.text import format_conditions


def _get_sort_key(audit: Audit) -> tuple[float, ...]:
    tenths = -1 if audit.digits is None else math.floor(audit.digits * 10)
    return not audit, -tenths, audit.seconds or math.inf, audit.peak_memory or 0


class AuditRanking(list[Audit]):
    """The result of `audit` for a list of PCAs: right ones first, then by digits, time and memory.

    It prints as one table, and is true if every verdict is "right".
    """

    def __init__(self, audits: Iterable[Audit]) -> None:
        super().__init__(sorted(audits, key=_get_sort_key))

    def __bool__(self) -> bool:
        return all(self)

    def __repr__(self) -> str:
        requirement = f"{self[0].min_digits:g} digits"
        rows = [
            ["", "implementation", "digits", "fit time", "peak memory", f"meets {requirement}", "verdict"]
        ]
        rows += [
            [
                str(rank),
                audit.candidate.spec,
                format_digits(audit.digits),
                format_seconds(audit.seconds),
                format_memory(audit.peak_memory),
                "yes" if audit.meets_min_digits else "no",
                audit.verdict,
            ]
            for rank, audit in enumerate(self, 1)
        ]
        proof_lines = dict.fromkeys(
            line for audit in self for line in describe_proof(audit, with_digits=False)
        )
        sections = [
            [
                f"Ranking on {self[0].case}, by the fewest correct digits of any component",
                *format_table(rows, left_columns=(1, 5, 6)),
            ],
            [line for text in proof_lines for line in wrap_text(text)],
            [line for rank, audit in enumerate(self, 1) for line in _explain_rank(rank, audit)],
            wrap_text(self._format_conclusion(requirement)),
        ]
        return make_printable("\n\n".join("\n".join(section) for section in sections if section))

    def _format_conclusion(self, requirement: str) -> str:
        right = [audit for audit in self if audit]
        hint = "Audit one alone for its details, and for advice." * (not self)
        if not right:
            return f"None is right to {requirement}. {hint}"
        fastest = min(right, key=lambda audit: audit.seconds or math.inf).candidate.spec
        names = ", ".join(audit.candidate.spec for audit in right)
        return f"Right to {requirement}: {names}. " + f"The fastest is {fastest}. " * (len(right) > 1) + hint

    def to_json(self) -> dict[str, Any]:
        """Return what `audit --json` prints for several implementations."""
        return {
            "min_digits": self[0].min_digits,
            "ranking": [{"rank": rank, **audit.to_json()} for rank, audit in enumerate(self, 1)],
        }


def _explain_rank(rank: int, audit: Audit) -> list[str]:
    """Whatever the table does not show: a failure, a conversion, or a condition of the verdict."""
    answers = audit.checks["answers"]
    remarks = [*audit.notes, *(f"Likely cause: {cause.title}." for cause in audit.causes)]
    if answers.outcome != "pass":
        remarks.insert(0, f"No answer ({answers.outcome}): {answers.message}")
    elif not audit or format_conditions(audit.candidate.declared):
        remarks.insert(0, format_audit_verdict(audit))
    return wrap_text(f"{rank}. {audit.candidate.spec}: {' '.join(remarks)}", "", "   ") if remarks else []
