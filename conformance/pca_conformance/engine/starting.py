"""Starts a candidate. It imports little, so a worker can load while the rest of the engine is imported."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pca_conformance.candidates.specs import Spec, resolve_spec
from pca_conformance.execution.executor import Executor
from pca_conformance.execution.in_process import InProcessExecutor
from pca_conformance.execution.subprocess_executor import SubprocessExecutor
from pca_conformance.model.errors import CandidateError


def start_executor(
    candidate: Any, declared: Mapping[str, Any], in_process: bool = False, forks_worker: bool = False
) -> tuple[Executor, str]:
    """Start loading a SPEC or an object. Return the executor, and the candidate's label."""
    source = resolve_spec(candidate) if isinstance(candidate, str) else candidate
    label = source.text if isinstance(source, Spec) else getattr(source, "__name__", type(source).__name__)
    try:
        if in_process:
            return InProcessExecutor(source, declared), label
        return SubprocessExecutor(source, declared, ["pca_conformance.features"], forks_worker), label
    except CandidateError as error:
        raise CandidateError(f"cannot load {label!r}: {error}") from error.__cause__
