"""`torch.pca_lowrank`, which is randomised. The variant `full` asks for every component, and is exact."""

from __future__ import annotations

from typing import Any

from pca_conformance.adapters._function import LibraryAdapter
from pca_conformance.candidates.adapter import Adapter, import_library
from pca_conformance.model.declaration import Declaration

VARIANTS = ("full",)
DECLARATION = Declaration(array="torch", axes="columns", options=("sparse",), dtypes=("float64", "float32"))


def pca(X: Any, k: int) -> dict[str, Any]:
    import torch

    torch.manual_seed(0)
    A = torch.from_numpy(X.toarray()).to_sparse() if hasattr(X, "toarray") else X
    U, S, V = torch.pca_lowrank(A, q=k)
    return {"components": V, "singular_values": S, "scores": U * S}


def make_adapter(variant: str) -> Adapter:
    version = str(import_library("torch", "pip install torch").__version__)
    if variant:
        return LibraryAdapter("torch.pca_lowrank (full rank)", version, DECLARATION.merge({"k": "full"}), pca)
    return LibraryAdapter("torch.pca_lowrank", version, DECLARATION, pca)
