"""R's `prcomp`, or the variant `princomp`."""

from __future__ import annotations

from pca_conformance.adapters._program import start_worker
from pca_conformance.candidates.adapter import Adapter

VARIANTS = ("princomp",)


def make_adapter(variant: str) -> Adapter:
    install = "apt install r-base-core r-cran-jsonlite"
    return start_worker(["Rscript"], "stats.R", variant or "prcomp", install)
