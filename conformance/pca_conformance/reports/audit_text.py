"""An audit as one screen of text."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Mapping
from operator import attrgetter

from tabulate import tabulate

from pca_conformance.model.checks import Check
from pca_conformance.reports.audit import Audit, format_components, format_digits, list_unconfirmed_failures
from pca_conformance.reports.escaping import make_printable
from pca_conformance.reports.text import format_conditions

_WIDTH = 100
_AGAINST_PROOF = {
    "mean": "mean",
    "variances": "variances",
    "shares": "shares",
    "singular-values": "singular values",
    "noise-variance": "noise variance",
    "axes": "axes",
    "golden-scores": "scores",
}
_AGAINST_ITSELF = {
    "orthonormal": "orthonormality",
    "scores": "projection",
    "loadings": "loadings",
    "transform": "transform",
    "inverse": "inverse_transform",
    "covariance": "covariance",
    "precision": "precision",
}
_ERROR_SOURCES = {
    "rounding": "The error in the variances and axes is of the size that rounding causes.",
    "solver": "The error in the variances and axes comes from the solver: rounding does not explain it.",
}
_OUTCOMES = {"pass": "ok", "fail": "WRONG", "uninformative": "not judged"}


def format_table(rows: list[list[str]], left_columns: tuple[int, ...] = (0,)) -> list[str]:
    alignments = ["left" if index in left_columns else "right" for index in range(len(rows[0]))]
    table = tabulate(
        rows, tablefmt="plain", preserve_whitespace=True, colalign=alignments, disable_numparse=True
    )
    return [f"  {line}".rstrip() for line in table.splitlines()]


def format_seconds(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    return f"{1000 * seconds:.3g} ms" if seconds < 0.9995 else f"{seconds:,.1f} s"


def format_memory(byte_count: int | None) -> str:
    return "-" if byte_count is None else f"{byte_count / 1e6:,.0f} MB"


def wrap_text(text: str, first: str = "", rest: str = "") -> list[str]:
    return textwrap.wrap(text, _WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False)


def _generate_output_rows(checks: Mapping[str, Check], titles: Mapping[str, str]) -> Iterator[list[str]]:
    for clause, title in titles.items():
        check = checks.get(clause)
        if check and check.outcome != "unsupported" and not (check.derived and clause == "loadings"):
            outcome = _OUTCOMES.get(check.outcome, check.outcome)
            remark = check.location or check.message or "the data guarantee no digit"
            name = f"  {title}" + " (derived)" * check.derived
            yield [name, format_digits(check.digits), format_digits(check.allowed_digits), outcome, remark]


def _format_outputs(audit: Audit) -> list[str]:
    rows = [["Against the proved PCA", "right", "allowed", "", "worst for its budget"]]
    rows += _generate_output_rows(audit.checks, _AGAINST_PROOF)
    if others := list(_generate_output_rows(audit.checks, _AGAINST_ITSELF)):
        rows += [["Given its own axes", "", "", "", ""], *others]
    shown = _AGAINST_PROOF | _AGAINST_ITSELF
    failing = [clause for clause, check in audit.checks.items() if check.failed and clause not in shown]
    more = wrap_text(f"These clauses fail too: {', '.join(failing)}.", "  ", "  ") if failing else []
    caption = "Digits that are right, and digits that the data allow if rounding goes badly"
    return [caption, *format_table(rows, left_columns=(0, 3, 4)), *more]


def _format_components(audit: Audit) -> list[str]:
    """The first three, the last, and those with the fewest correct digits."""
    components = audit.components
    selected = {*components[:3], components[-1]}
    for field in ("variance_digits", "axis_digits"):
        measured = [one for one in components if getattr(one, field) is not None]
        selected.update(sorted(measured, key=attrgetter(field))[:1])
    rows = [["", "its variance", "proved", "right", "allowed", "axis: right", "allowed"]]
    for one in sorted(selected, key=lambda one: one.number):
        digits = one.variance_digits, one.variance_allowed, one.axis_digits, one.axis_allowed
        variance = "-" if one.variance is None else f"{one.variance:#.10g}"
        rows.append([f"y{one.number}", variance, f"{one.proved:#.10g}", *map(format_digits, digits)])
    some = ", the worst among them" * (len(selected) < len(components))
    return [f"Single components{some}", *format_table(rows)]


def describe_proof(audit: Audit, with_digits: bool = True) -> Iterator[str]:
    """State what the proof of a large table shows, and what it leaves open."""
    proof = audit.proof
    if proof is None or proof.method == "exact" or not audit.components:
        return
    if proof.largest_proved:
        yield "Proved: the leading eigenvalues and axes, and that no larger eigenvalue exists."
    else:
        yield (
            "Proved: each expected variance is that close to an eigenvalue, by its residual. Not proved at "
            "this size: that these eigenvalues are the largest. The digits and the verdict assume it."
        )
    resolved = format_digits(min(component.proof_digits for component in audit.components))
    limit = f"; the proof confirms up to {resolved} in its weakest component" if with_digits else ""
    yield f"Digits are lower bounds{limit}."
    if numbers := proof.unresolved_components:
        names = format_components([audit.components[number - 1] for number in numbers])
        bound = f"{2 * proof.resolution:.0e}"  # doubled, so that rounding it keeps it a bound
        yield f"Counted as zero: the variance of {names}, which is below {bound} of the first."
    if proof.unchecked_clauses:
        yield f"Clauses not checked at this size: {', '.join(proof.unchecked_clauses)}."
    if proof.undecided_clauses:
        yield f"Clauses that the proof cannot decide: {', '.join(proof.undecided_clauses)}."


def _generate_remedies(audit: Audit) -> Iterator[list[str]]:
    if audit.error_source:
        yield wrap_text(_ERROR_SOURCES[audit.error_source])
    for cause in audit.causes:
        yield [
            *wrap_text(f"{cause.title}.", "Likely cause: ", "  "),
            *wrap_text(cause.repair, "  In the library: ", "    "),
            *([f"  To see why: pca-conformance lesson {cause.lesson}"] if cause.lesson else []),
        ]
    failures = [
        f"{trial.label} ({'no answer' if trial.digits is None else f'{format_digits(trial.digits)} digits'})"
        for trial in audit.trials
        if not trial.is_right
    ]
    items = [*audit.advice, *[f"Tried, and still not right: {', '.join(failures)}."] * bool(failures)]
    if items:
        yield ["On your side", *(line for item in items for line in wrap_text(item, "  - ", "    "))]


def _generate_sections(audit: Audit) -> Iterator[list[str]]:
    candidate, answers = audit.candidate, audit.checks["answers"]
    conventions = [f"Conventions: {'; '.join(candidate.conventions)}"] if candidate.conventions else []
    not_judged = [f"Not judged: {', '.join(candidate.not_judged)}"] if candidate.not_judged else []
    memory = f", and {format_memory(audit.peak_memory)} beyond the data" * (audit.peak_memory is not None)
    cost = [f"The fit took {format_seconds(audit.seconds)}{memory}."] * (audit.seconds is not None)
    yield [
        f"{candidate.title} on {audit.case}",
        *conventions,
        *not_judged,
        *audit.notes,
        *cost,
        *(line for text in describe_proof(audit) for line in wrap_text(text)),
    ]
    if answers.outcome == "pass":
        yield _format_outputs(audit)
    else:
        yield wrap_text(f"No answer to judge ({answers.outcome}): {answers.message}")
    if audit.components:
        yield _format_components(audit)
    yield from _generate_remedies(audit)
    yield wrap_text(format_audit_verdict(audit))


def format_audit_verdict(audit: Audit) -> str:
    conditions, digits = format_conditions(audit.candidate.declared), f"{audit.min_digits:g} correct digits"
    if audit.proof and not audit.proof.largest_proved and audit.components:
        conditions += ", if the eigenvalues found are the largest, which is not proved"
    if audit.verdict == "right":
        return (
            f"Right: on these data it is as accurate as a correct PCA must be{conditions}. "
            f"Every requested component has at least {digits}."
        )
    if audit.verdict == "wrong":
        return f"Wrong: on these data it does worse than a correct PCA may{conditions}."
    if not audit.components:
        return f"Inconclusive: nothing could be judged{conditions}."
    if clauses := ", ".join(list_unconfirmed_failures(audit.checks)):
        return f"Inconclusive: the proof cannot confirm the measured failure of {clauses}{conditions}."
    names = format_components(audit.inaccurate_components)
    if all(component.proof_digits - 1 < component.digits for component in audit.inaccurate_components):
        return f"Inconclusive: the proof cannot confirm {digits} in {names}{conditions}."
    reason = "but on these data a correct PCA might lose as many"
    if audit.error_source == "solver":
        reason = "through the solver's error, though that is within the budgets"
    return f"Inconclusive: fewer than {digits} in {names}, {reason}{conditions}."


def format_audit(audit: Audit) -> str:
    return make_printable("\n\n".join("\n".join(section) for section in _generate_sections(audit)))
