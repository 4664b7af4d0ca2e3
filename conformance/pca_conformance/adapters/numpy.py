"""`--impl=numpy`: a short PCA that conforms, by the eigenvalue route and by the SVD route."""

from __future__ import annotations

from typing import Any

from pca_conformance.candidates.adapter import Adapter
from pca_conformance.model.declaration import Declaration

VARIANTS = ("eigen", "svd")


def make_adapter(variant: str) -> Adapter:
    import functools

    import numpy

    from pca_conformance.candidates.estimators import EstimatorAdapter
    from pca_conformance.exemplar import PCA

    subject: Any = functools.partial(PCA, solver=variant) if variant else PCA
    adapter = EstimatorAdapter(subject, Declaration(solvers={} if variant else {"solver": ["svd", "eigen"]}))
    adapter.name, adapter.version = "numpy", numpy.__version__
    return adapter
