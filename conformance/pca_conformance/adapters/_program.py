"""Starts one of the bundled workers, which are in `workers/`."""

from __future__ import annotations

import shutil
from pathlib import Path

from pca_conformance.candidates.external import ExternalAdapter
from pca_conformance.model.errors import CandidateError


def start_worker(interpreter: list[str], script: str, argument: str, install: str) -> ExternalAdapter:
    program = shutil.which(interpreter[0])
    if program is None:
        raise CandidateError(f"cannot find {interpreter[0]}; install it with: {install}")
    return ExternalAdapter(
        [program, *interpreter[1:], str(Path(__file__).parent / "workers" / script), argument]
    )
