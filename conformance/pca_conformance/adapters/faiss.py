"""`faiss.PCAMatrix`. It trains on a sample of tall data; the variant `all-rows` turns that off."""

from __future__ import annotations

from typing import Any

from pca_conformance.adapters._function import LibraryAdapter
from pca_conformance.candidates.adapter import Adapter, import_library
from pca_conformance.model.declaration import Declaration

VARIANTS = ("all-rows",)
DECLARATION = Declaration(options=("whiten",), divisor="1", precision="float32")


def pca(X: Any, k: int, whiten: bool, prefit_data: Any, all_rows: bool) -> dict[str, Any]:
    import faiss

    model = faiss.PCAMatrix(X.shape[1], k, -0.5 if whiten else 0)
    if all_rows:
        model.max_points_per_d = len(X)
    if prefit_data is not None and prefit_data.shape[1] == model.d_in:  # a model's width is fixed
        model.train(prefit_data)
    model.train(X)
    outputs = {
        "components": faiss.vector_to_array(model.PCAMat).reshape(-1, model.d_in)[: model.d_out],
        "variances": faiss.vector_to_array(model.eigenvalues)[: model.d_out],
        "mean": faiss.vector_to_array(model.mean),
        "transform": model.apply,
    }
    if model.is_orthonormal:  # it reverses no other transform
        outputs["inverse_transform"] = model.reverse_transform
    return outputs


def make_adapter(variant: str) -> Adapter:
    version = import_library("faiss", "pip install faiss-cpu").__version__
    name = "faiss PCAMatrix (all rows)" if variant else "faiss PCAMatrix"
    return LibraryAdapter(name, version, DECLARATION, pca, all_rows=bool(variant))
