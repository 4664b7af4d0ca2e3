"""`scanpy.pp.pca`. It rounds scores to float32, unless the variant `float64` sets its `dtype`."""

from __future__ import annotations

from importlib.metadata import version
from typing import Any

from pca_conformance.adapters._function import LibraryAdapter
from pca_conformance.candidates.adapter import Adapter, import_library
from pca_conformance.model.declaration import Declaration

VARIANTS = ("float64",)
DECLARATION = Declaration(options=("sparse",), divisor="n-1", k="below-full")


def pca(X: Any, k: int, dtype: str) -> dict[str, Any]:
    import scanpy

    scores, axes, ratios, variances = scanpy.pp.pca(X, n_comps=k, dtype=dtype, return_info=True)
    return {"components": axes, "variances": variances, "ratios": ratios, "scores": scores}


def make_adapter(variant: str) -> Adapter:
    import_library("scanpy", "pip install scanpy")
    precision = variant or "float32"
    declaration = DECLARATION.merge({"precision": precision})
    return LibraryAdapter(
        f"scanpy.pp.pca ({precision})", version("scanpy"), declaration, pca, dtype=precision
    )
