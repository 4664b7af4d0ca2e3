"""`statsmodels.multivariate.pca.PCA`. A variant is its `method`."""

from __future__ import annotations

from typing import Any

from pca_conformance.adapters._function import LibraryAdapter
from pca_conformance.candidates.adapter import Adapter, import_library
from pca_conformance.model.declaration import Declaration

VARIANTS = ("eig", "nipals")
DECLARATION = Declaration(
    axes="columns", options=("standardize", "frame"), divisor="1", scaler_divisor="n", scores="unit-norm"
)


def pca(X: Any, k: int, standardize: bool, method: str) -> dict[str, Any]:
    from statsmodels.multivariate.pca import PCA

    model = PCA(X, ncomp=k, standardize=standardize, method=method)
    return {
        "components": model.loadings,
        "variances": model.eigenvals,
        "cumulative_ratios": model.rsquare[1:],  # it starts at no components
        "scores": model.factors,
    }


def make_adapter(variant: str) -> Adapter:
    version = import_library("statsmodels", "pip install statsmodels").__version__
    import_library("statsmodels.multivariate.pca", "pip install statsmodels")
    method = variant or "svd"
    return LibraryAdapter(f"statsmodels PCA ({method})", version, DECLARATION, pca, method=method)
