"""Chooses the proof for an audit's input, and refuses an input past that proof's limits."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from pca_conformance.engine.evaluator import make_user_sample
from pca_conformance.engine.large_tables.sample import LargeSample, convert_table
from pca_conformance.model.sample import Sample
from pca_conformance.tables.dask_tables import DaskSource, convert_to_dask_array, is_dask_collection
from pca_conformance.tables.mapped import map_blocks
from pca_reference.leading import ArraySource, check_limits
from pca_reference.leading.products import is_sparse

# Up to both sizes the exact reference takes about a second, and failures get the suite's full diagnosis.
MAX_EXACT_CELLS = 250_000
MAX_EXACT_ORDER = 128
# Up to these, it is used where the faster proof cannot settle the verdict. It may then take 2 GB.
MAX_FALLBACK_CELLS = 20_000_000
MAX_FALLBACK_ORDER = 500


def _is_small(shape: tuple[int, ...]) -> bool:
    return len(shape) != 2 or (math.prod(shape) <= MAX_EXACT_CELLS and min(shape) <= MAX_EXACT_ORDER)


def get_exact_sample(sample: Sample) -> Sample | None:
    """Return a large dense sample as one for the exact reference, if that can afford it."""
    is_affordable = math.prod(sample.shape) <= MAX_FALLBACK_CELLS and min(sample.shape) <= MAX_FALLBACK_ORDER
    if isinstance(sample, LargeSample) and is_affordable and not is_sparse(sample.data):
        return sample.with_exact_proof
    return None


def make_audit_sample(X: Any, k: int | None, standardize: bool, matrix: bool) -> Sample:
    """Wrap `X` without reading it, if it is large. Any dtype but float32 or an integer becomes float64."""
    is_dask = is_dask_collection(X)
    X = convert_to_dask_array(X) if is_dask else X if is_sparse(X) else np.asarray(X)
    if matrix or (_is_small(X.shape) and not is_sparse(X)):
        return make_user_sample(X.toarray() if is_sparse(X) else X, k, standardize, matrix)
    if X.dtype.kind == "c":
        raise ValueError("the data must be real numbers")
    k = min(X.shape) if k is None else k
    check_limits(X.shape, k, is_sparse(X))
    dtype = X.dtype.newbyteorder("=")
    if dtype != np.float32 and dtype.kind not in "iu":
        dtype = np.dtype(np.float64)
    source = DaskSource(X.astype(dtype)) if is_dask else None

    def load_table() -> Any:
        if source:
            return map_blocks(source.iterate_partitions(), source.shape, dtype)
        data = ArraySource(X).matrix
        if not data.size:  # a sparse matrix with no entries; an empty file cannot be mapped
            data = type(data)(([0], ([0], [0])), data.shape, dtype)
        return data if data.dtype == dtype else convert_table(data, dtype)

    return LargeSample(
        load_table, X.shape, dtype.name, standardize=standardize, component_count=k, source=source
    )
