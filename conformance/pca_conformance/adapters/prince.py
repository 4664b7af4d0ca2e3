"""`prince.PCA`. Its default engine is randomised; the variant `scipy` is exact."""

from __future__ import annotations

from typing import Any

from pca_conformance.adapters._function import LibraryAdapter
from pca_conformance.candidates.adapter import Adapter, import_library
from pca_conformance.model.declaration import Declaration

VARIANTS = ("scipy",)
DECLARATION = Declaration(
    axes="columns",
    options=("standardize", "weights", "frame"),
    divisor="n",
    scaler_divisor="n",
    loadings="correlations",
)


def pca(X: Any, k: int, standardize: bool, weights: Any, prefit_data: Any, engine: str) -> dict[str, Any]:
    import prince

    model = prince.PCA(n_components=k, rescale_with_std=standardize, engine=engine, random_state=0)
    if prefit_data is not None:
        model.fit(prefit_data)
    model.fit(X, sample_weight=weights)
    return {
        "components": model.svd_.V.T,
        "variances": model.eigenvalues_,
        "ratios": model.percentage_of_variance_ / 100,
        "cumulative_ratios": model.cumulative_percentage_of_variance_ / 100,
        "loadings": model.column_correlations,
        "mean": model.scaler_.mean_,
        "knows_labels": hasattr(model, "feature_names_in_"),
        "transform": model.transform,
        "inverse_transform": model.inverse_transform,
    }


def make_adapter(variant: str) -> Adapter:
    version = import_library("prince", "pip install prince").__version__
    name = f"prince PCA ({variant})" if variant else "prince PCA"
    return LibraryAdapter(name, version, DECLARATION, pca, engine=variant or "sklearn")
