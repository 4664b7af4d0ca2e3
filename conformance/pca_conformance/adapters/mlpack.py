"""`mlpack.pca`, which returns scores alone. The variant `copy` sets its `copy_all_inputs`."""

from __future__ import annotations

from typing import Any

from pca_conformance.adapters._function import LibraryAdapter
from pca_conformance.candidates.adapter import Adapter, import_library
from pca_conformance.model.declaration import Declaration

VARIANTS = ("copy",)
DECLARATION = Declaration(options=("standardize", "share"), scaler_divisor="n-1")


def pca(X: Any, k: int | None, share: float | None, standardize: bool, copy: bool) -> dict[str, Any]:
    import mlpack

    result = mlpack.pca(
        input_=X, new_dimensionality=k, var_to_retain=share, scale=standardize, copy_all_inputs=copy
    )
    return {"scores": result["output"]}


def make_adapter(variant: str) -> Adapter:
    version = import_library("mlpack", "pip install mlpack").__version__
    name = "mlpack.pca (copy_all_inputs)" if variant else "mlpack.pca"
    return LibraryAdapter(name, version, DECLARATION, pca, copy=bool(variant))
