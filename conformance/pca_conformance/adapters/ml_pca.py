"""The npm package ml-pca, found from the current directory or `NODE_PATH`.

A variant is its `method`, or `matrix` for `isCovarianceMatrix`.
"""

from __future__ import annotations

from pca_conformance.adapters._program import start_worker
from pca_conformance.candidates.adapter import Adapter

VARIANTS = ("covariance", "nipals", "matrix")


def make_adapter(variant: str) -> Adapter:
    return start_worker(
        ["node"], "ml-pca.cjs", variant or "svd", "apt install nodejs npm && npm install ml-pca"
    )
