"""Octave's statistics package: `pca`, the variant `eig` of its `Algorithm`, or `pcacov`."""

from __future__ import annotations

from pca_conformance.adapters._program import start_worker
from pca_conformance.candidates.adapter import Adapter

VARIANTS = ("eig", "pcacov")


def make_adapter(variant: str) -> Adapter:
    octave = ["octave-cli", "--quiet", "--no-history"]
    return start_worker(
        octave, "statistics_worker.m", variant or "svd", "apt install octave octave-statistics"
    )
