"""`dask_ml.decomposition.PCA`. Its default is randomised past 500 rows or columns; `full` is exact."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from pca_conformance.adapters._function import LibraryAdapter
from pca_conformance.candidates.adapter import Adapter, import_library
from pca_conformance.model.declaration import LAYOUTS, Declaration
from pca_conformance.model.exact_table import ExactTable
from pca_conformance.model.request import Request

VARIANTS = ("full",)
# Dask copies an array into its own blocks, so the library never sees the caller's layout.
DECLARATION = Declaration(options=("whiten", "partitions"), divisor="n-1", without=LAYOUTS)
# For partitioned tables. The workers share the machine's memory.
_CLUSTER: dict[str, Any] = {
    "n_workers": 2,
    "threads_per_worker": 1,
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
}


def pca(
    X: Any, k: int, whiten: bool, fit_transform: bool, prefit_data: Any, svd_solver: str
) -> dict[str, Any]:
    import dask.array as da
    from dask_ml.decomposition import PCA

    # Tall data comes in two blocks of rows, since blocks are what the library is for.
    n, m = X.shape
    blocks = X if isinstance(X, da.Array) else da.from_array(X, chunks=(max(m, (n + 1) // 2), -1))
    model = PCA(n_components=k, whiten=whiten, svd_solver=svd_solver, random_state=0)
    if prefit_data is not None:
        model.fit(da.from_array(prefit_data))
    outputs = {}
    if fit_transform:
        outputs["fit_scores"] = model.fit_transform(blocks).compute()
    else:
        model.fit(blocks)
    return outputs | {
        "components": model.components_,
        "variances": model.explained_variance_,
        "ratios": model.explained_variance_ratio_,
        "singular_values": model.singular_values_,
        "noise_variance": model.noise_variance_,
        "mean": model.mean_.compute(),
        "transform": lambda rows: model.transform(da.from_array(rows)).compute(),
        "inverse_transform": lambda scores: model.inverse_transform(da.from_array(scores)).compute(),
    }


class DaskAdapter(LibraryAdapter):
    def fit(self, data: Any, request: Request) -> Mapping[str, Any]:
        if not isinstance(data, ExactTable):
            return super().fit(data, request)
        import dask.array as da
        from distributed import Client, KilledWorker

        row_indices = da.arange(data.shape[0], chunks=data.partition_size, dtype="int64")
        blocks = row_indices.map_blocks(
            data.make_rows,
            new_axis=1,
            chunks=(row_indices.chunks[0], data.shape[1:]),
            meta=np.empty((0, 0), data.dtype),
        )
        start_cluster: Any = Client
        with start_cluster(**_CLUSTER) if data.needs_cluster else contextlib.nullcontext():
            try:
                return super().fit(blocks, request)
            except KilledWorker as error:  # Dask ends a worker that exceeds its share
                raise MemoryError(str(error)) from error


def make_adapter(variant: str) -> Adapter:
    version = import_library("dask_ml", "pip install dask-ml").__version__
    import_library("dask_ml.decomposition", "pip install dask-ml")
    solver = variant or "auto"
    return DaskAdapter(f"dask-ml PCA ({solver})", version, DECLARATION, pca, svd_solver=solver)
