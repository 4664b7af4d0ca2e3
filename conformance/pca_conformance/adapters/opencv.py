"""OpenCV's `PCACompute2`, `PCAProject` and `PCABackProject`."""

from __future__ import annotations

from typing import Any

from pca_conformance.adapters._function import LibraryAdapter
from pca_conformance.candidates.adapter import Adapter, import_library
from pca_conformance.model.declaration import Declaration

VARIANTS = ()
# It takes some narrow integer types, and rejects int8, int32 and int64 as unsupported.
DECLARATION = Declaration(options=("share",), divisor="n", dtypes=("float64", "float32"))


def pca(X: Any, k: int | None, share: float | None) -> dict[str, Any]:
    import cv2

    if share is None:
        mean, axes, variances = cv2.PCACompute2(X, None, maxComponents=k)
    else:
        mean, axes, variances = cv2.PCACompute2(X, None, retainedVariance=share)
    return {
        "components": axes,
        "variances": variances.ravel(),
        "mean": mean.ravel(),
        "transform": lambda rows: cv2.PCAProject(rows, mean, axes),
        "inverse_transform": lambda scores: cv2.PCABackProject(scores, mean, axes),
    }


def make_adapter(variant: str) -> Adapter:
    version = import_library("cv2", "pip install opencv-python-headless").__version__
    return LibraryAdapter("OpenCV PCACompute2", version, DECLARATION, pca)
