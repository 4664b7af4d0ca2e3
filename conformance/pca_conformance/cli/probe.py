"""`pca-conformance probe --impl=SPEC`: what was found in a candidate, and a declaration that pins it."""

from __future__ import annotations

import argparse
import textwrap
from typing import TYPE_CHECKING

from pca_conformance.model.declaration import format_declaration

if TYPE_CHECKING:
    from pca_conformance.engine.evaluator import Evaluator
    from pca_conformance.engine.probe import ProbeResult

_SHOWN_FAILURES = 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--impl", metavar="SPEC", help="the candidate, named as for `run`")
    parser.add_argument("--config", metavar="FILE", help="a TOML file of declarations and settings")


def run_command(arguments: argparse.Namespace) -> int:
    from pca_conformance.candidates.specs import resolve_spec
    from pca_conformance.engine.settings import resolve_settings

    settings = resolve_settings({"impl": arguments.impl, "config": arguments.config})
    if not settings.impl:
        raise ValueError("name the candidate with --impl=SPEC")
    resolve_spec(settings.impl)  # a typo need not wait for the imports below

    from pca_conformance.engine.evaluator import open_candidate
    from pca_conformance.engine.probe import probe_candidate
    from pca_conformance.reports.escaping import make_printable
    from pca_conformance.reports.text import WIDTH

    with open_candidate(settings.impl, settings.declared) as evaluator:
        result = probe_candidate(evaluator)
    for label, text in [*_describe_candidate(evaluator, result), *_describe_result(result)]:
        for line in make_printable(text).splitlines():
            print(textwrap.fill(line, WIDTH, initial_indent=f"{label:<13}", subsequent_indent=" " * 13))
            label = ""
    if lines := _format_config_lines(evaluator, settings.impl):  # not wrapped, so that it can be pasted
        print("\nTo pin this reading, put these lines in a file for --config:\n")
        print(make_printable("\n".join(lines)))
    return 1 if result.failures else 0


def _format_config_lines(evaluator: Evaluator, spec: str) -> list[str]:
    if not (evaluator.discovery and (subject := evaluator.discovery.info.subject)):
        return []
    impl = f"{spec}:{subject.name}" if subject.name else spec
    return format_declaration({"impl": impl} | evaluator.discovery.make_declaration())


def _describe_candidate(evaluator: Evaluator, result: ProbeResult) -> list[tuple[str, str]]:
    summary, declared = evaluator.summary, evaluator.capabilities.declaration
    stated = [
        f"{key} {summary.declared[key]} (declared)"
        for key in ("divisor", "scaler_divisor", "loadings")
        if key in summary.declared
    ]
    digits = [
        check.digits
        for check in result.checks
        if check.digits is not None and not check.clause.startswith("grade-")
    ]
    accuracy = f"; the least accurate output has {min(digits):.1f} correct digits" if digits else ""
    assert evaluator.discovery
    subject, conventions = evaluator.discovery.info.subject, evaluator.discovery.detector.conventions
    inferred = format_declaration(evaluator.discovery.inferred)
    return [
        ("candidate", f"{summary.name} {summary.version}"),
        *([("call", subject.call)] if subject else []),
        *(("skipped", error) for error in (subject.load_errors if subject else ())),
        *([("inferred", "\n".join(inferred))] if inferred else []),
        ("outputs", ", ".join(summary.outputs) or "none"),
        ("options", ", ".join(summary.options) or "none"),
        *([("not judged", ", ".join(summary.not_judged))] if summary.not_judged else []),
        ("orientation", f"observations are {declared.observations}, axes are {declared.axes}"),
        ("conventions", ", ".join([*stated, *conventions]) or "none that its outputs show"),
        ("precision", (declared.precision or "that of the input") + accuracy),
    ]


def _describe_result(result: ProbeResult) -> list[tuple[str, str]]:
    from pca_conformance.reports.text import format_measurement

    failures = result.failures
    if not failures:
        passed = sum(check.outcome == "pass" for check in result.checks)
        return [
            ("test input", f"{result.case}: it crossed intact, and {passed} checks passed"),
            ("result", "Nothing looks mistranslated. `pca-conformance run` gives the verdict."),
        ]
    lines = [("test input", f"{result.case}: {len(failures)} of {len(result.checks)} checks failed")]
    lines += [
        ("failed", f"{check.clause}: {check.message if check.actual is None else format_measurement(check)}")
        for check in failures[:_SHOWN_FAILURES]
    ]
    if result.advice:
        lines += [("to fix", advice) for advice in result.advice]
        return [*lines, ("result", "Read that way, the answer passes.")]
    causes = dict.fromkeys(check.cause for check in failures if check.cause and check.cause.id != "unknown")
    lines += [("likely cause", f"{cause.title}. {cause.repair}") for cause in causes]
    return [*lines, ("result", "No change of convention makes the answer right.")]
