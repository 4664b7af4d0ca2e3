"""How far correct PCAs stay below the threshold, and faulty ones above it: `python -m benchmarks.margins`."""

from __future__ import annotations

import argparse
import math
import re
from collections import Counter
from typing import Any

from pca_conformance import check
from pca_conformance.model.checks import Check
from tests.zoo.registry import Faulty, load_correct_pcas, load_faulty_pcas


def _get_ratio(one: Check) -> float:
    """A failure with no budget, such as an error or a changed input, has no margin to lose."""
    return math.inf if one.ratio is None else one.ratio


def _format_line(name: str, one: Check) -> str:
    return f"{name:36} {_get_ratio(one):9.3g}  {one.clause} on {one.case}"


def measure_correct(pcas: dict[str, Any], profile: str) -> bool:
    worst, alarms = {}, []
    for name, pca in pcas.items():
        report = check(pca, profile=profile, in_process=True)
        required = f"grade-{report.candidate.declared.get('grade')}"
        judged = [
            one
            for one in report.checks
            if (one.failed or one.ratio is not None)
            and (one.clause == required or not one.clause.startswith("grade-"))
        ]
        worst[name] = max(judged, key=_get_ratio)
        alarms += [name] * (not report.conforms)
        print(_format_line(name, worst[name]), flush=True)
    name = max(worst, key=lambda name: _get_ratio(worst[name]))
    print(f"\n{len(pcas) - len(alarms)} of {len(pcas)} correct PCAs conform. The worst error ÷ budget:")
    print(_format_line(name, worst[name]), end="\n\n")
    return not alarms


def measure_faulty(pcas: dict[str, Faulty], profile: str) -> bool:
    best, failures, alone = {}, Counter[str](), 0
    for name, entry in pcas.items():
        failed = check(entry.pca, profile=profile).new_failures  # in a worker, for some of them hang
        causes = Counter(one.cause.id for one in failed if one.cause)
        if not causes[entry.cause]:
            print(f"{name:36} MISSED: no failure is put down to {entry.cause}", flush=True)
            continue
        best[name] = max((one for one in failed if one.cause and one.cause.id == entry.cause), key=_get_ratio)
        for cause, count in causes.items():
            failures["unknown" if cause == "unknown" else "own" if cause == entry.cause else "other"] += count
        others = ", ".join(f"{cause} ×{count}" for cause, count in causes.items() if cause != entry.cause)
        alone += not others
        print(_format_line(name, best[name]) + f"; also {others}" * bool(others), flush=True)
    print(f"\n{len(best)} of {len(pcas)} faulty PCAs are caught for their own reason, {alone} with no other.")
    print(f"Failed checks by cause: {dict(failures)}. The least error ÷ budget that catches one:")
    for name in sorted(best, key=lambda name: _get_ratio(best[name]))[:3]:
        print(_format_line(name, best[name]))
    return len(best) == len(pcas)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.margins", description=__doc__)
    parser.add_argument("--only", choices=("correct", "faulty"))
    parser.add_argument("--profile", choices=("default", "thorough"), default="default")
    parser.add_argument("--match", default="", metavar="REGEX", help="only the PCAs whose names match")
    arguments = parser.parse_args()

    def select_pcas(kind: str, pcas: dict[str, Any]) -> dict[str, Any]:
        is_selected = arguments.only in (None, kind)
        return {name: pca for name, pca in pcas.items() if is_selected and re.search(arguments.match, name)}

    correct, faulty = select_pcas("correct", load_correct_pcas()), select_pcas("faulty", load_faulty_pcas())
    if not correct and not faulty:
        parser.error(f"no PCA's name matches {arguments.match!r}")
    no_alarm = not correct or measure_correct(correct, arguments.profile)
    no_miss = not faulty or measure_faulty(faulty, arguments.profile)
    return 0 if no_alarm and no_miss else 1


if __name__ == "__main__":
    raise SystemExit(main())
