"""scikit-learn's `PCA`, with its default solver or a named one, and its `IncrementalPCA`."""

from __future__ import annotations

import functools

from pca_conformance.candidates.adapter import Adapter, import_library
from pca_conformance.model.declaration import Declaration

VARIANTS = ("full", "covariance_eigh", "arpack", "randomized", "incremental")


def make_adapter(variant: str) -> Adapter:
    from pca_conformance.candidates.estimators import EstimatorAdapter

    decomposition = import_library("sklearn.decomposition", "pip install scikit-learn")
    if variant == "incremental":
        subject = decomposition.IncrementalPCA
    else:
        # Naming the default fixes it, so that the other solvers are listed and not run.
        subject = functools.partial(decomposition.PCA, random_state=0, svd_solver=variant or "auto")
    adapter = EstimatorAdapter(subject, Declaration(k="below-full" if variant == "arpack" else "any"))
    adapter.name = "scikit-learn"
    return adapter
