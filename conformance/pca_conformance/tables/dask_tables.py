"""Dask arrays and frames as sources for the proof, whose blocks are reduced where they are."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np

Result = TypeVar("Result")


def is_dask_collection(value: Any) -> bool:
    return hasattr(value, "__dask_graph__") and value.__dask_graph__() is not None


def convert_to_dask_array(collection: Any) -> Any:
    """Return a Dask array or frame as an array with known chunk sizes."""
    if not hasattr(collection, "to_dask_array"):
        return collection.copy().compute_chunk_sizes() if np.isnan(collection.shape).any() else collection
    dtypes = {name: getattr(dtype, "numpy_dtype", dtype) for name, dtype in collection.dtypes.items()}
    for name, dtype in dtypes.items():
        if not isinstance(dtype, np.dtype) or dtype.kind not in "biuf":
            raise ValueError(f"column {name!r} holds {dtype}, not real numbers: select the numeric columns")
    return collection.astype(np.result_type(*dtypes.values())).to_dask_array(lengths=True)


class DaskSource:
    """A `PartitionedSource` that computes on the active scheduler, such as a distributed client."""

    def __init__(self, array: Any) -> None:
        self._original = array
        self._array = array if array.numblocks[1] == 1 else array.rechunk({0: "auto", 1: -1})
        self.shape: tuple[int, int] = array.shape
        self.dtype: np.dtype[Any] = array.dtype

    def reduce_partitions(
        self, function: Callable[[Any, int], Result], merge: Callable[[Result, Result], Result]
    ) -> Result:
        from dask.delayed import delayed

        lengths = self._array.chunks[0]
        partitions = zip(self._array.to_delayed().ravel(), np.cumsum(lengths).tolist(), lengths, strict=True)
        apply, combine = delayed(function), delayed(merge)
        tasks = [apply(partition, stop - length) for partition, stop, length in partitions if length]
        while len(tasks) > 1:
            pairs = zip(tasks[::2], tasks[1::2], strict=False)
            tasks = [*(combine(left, right) for left, right in pairs), *tasks[len(tasks) // 2 * 2 :]]
        result: Result = tasks[0].compute()
        return result

    def transpose_table(self) -> DaskSource:
        return DaskSource(self._original.T)

    def iterate_partitions(self) -> Iterator[np.ndarray]:
        """Fetch the partitions in order, one at a time."""
        return (partition.compute() for partition in self._array.blocks.ravel())
