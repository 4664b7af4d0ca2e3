"""The one policy that turns checks into a verdict and an exit status."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import Any

from pca_conformance.model.checks import Check
from pca_conformance.model.errors import ErrorCode

# Declarations that narrow what a verdict vouches for.
_LIMIT_KEYS = (
    *("min_rows", "max_rows", "min_columns", "max_columns", "max_components", "wide", "k", "dtypes"),
    *("without", "precision", "integer_precision", "float32_precision"),
)


class ExitStatus(IntEnum):
    """The values are pytest's, so that every way of running the suite agrees."""

    SUCCESS = 0
    FAILURE = 1
    INTERRUPTED = 2
    USAGE_ERROR = 4
    NO_VERDICT = 5


def decide_verdict(checks: Sequence[Check], is_partial: bool = False) -> tuple[str, ExitStatus]:
    """Known failures still do not conform, but only new ones, or a gap in coverage, change the status."""
    codes = {check.error_code for check in checks if check.outcome == "unsupported"}
    failures = [check for check in checks if check.failed]
    if not all(check.known for check in failures):
        return "does not conform", ExitStatus.FAILURE
    if codes & {ErrorCode.HARNESS_ERROR, ErrorCode.TOO_SLOW, ErrorCode.TOO_LARGE}:
        status = ExitStatus.USAGE_ERROR if ErrorCode.HARNESS_ERROR in codes else ExitStatus.NO_VERDICT
        return "does not conform" if failures else "incomplete", status
    if failures:
        return "does not conform", ExitStatus.SUCCESS
    passes = [check for check in checks if check.outcome == "pass"]
    if passes and is_partial:
        return "partial", ExitStatus.SUCCESS
    # Correct shapes alone are not a PCA: some number must have been compared.
    if any(check.ratio is not None for check in passes):
        return "conforms", ExitStatus.SUCCESS
    return "nothing checked", ExitStatus.NO_VERDICT


def select_limits(declared: Mapping[str, Any]) -> dict[str, Any]:
    return {key: declared[key] for key in _LIMIT_KEYS if key in declared}
