"""Tables in memory-mapped files, which another process opens without receiving a copy."""

from __future__ import annotations

import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from pca_reference.leading.products import is_sparse, iterate_slices

_BLOCK_ENTRIES = 2**20


def iterate_row_blocks(array: Any) -> Iterator[Any]:
    """Yield consecutive views of a dense array, each of about a million entries."""
    step = max(1, _BLOCK_ENTRIES * len(array) // max(array.size, 1))
    return (array[rows] for rows in iterate_slices(len(array), step))


class TemporaryDirectory:
    """A directory that is deleted when the last reference to this object is."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="pca-conformance-"))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)

    def retain_for(self, owner: object) -> None:
        """Keep the directory for as long as `owner` exists."""
        weakref.finalize(owner, id, self)


def map_blocks(blocks: Iterable[Any], shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """Write consecutive blocks of rows to a temporary file, and return a read-only map of it."""
    directory = TemporaryDirectory()
    path = directory.path / "table"
    with path.open("wb") as file:
        for block in blocks:
            file.write(np.ascontiguousarray(block, dtype).data)
    array = np.memmap(path, dtype, "r", shape=shape)
    directory.retain_for(array.base)
    return array


@dataclass(frozen=True)
class MappedArray:
    """The location of a contiguous array in a file."""

    path: str
    offset: int
    shape: tuple[int, ...]
    dtype: str
    order: Literal["C", "F"]

    @classmethod
    def locate_array(cls, array: np.ndarray) -> MappedArray | None:
        """Return where `array` is stored, if it is a contiguous view of a shared map of an existing file."""
        root: Any = array
        while isinstance(root.base, np.ndarray):
            root = root.base
        if not (isinstance(root, np.memmap) and root.mode != "c" and root.filename and array.flags.forc):
            return None
        offset = root.offset + array.ctypes.data - root.ctypes.data
        location = cls(
            str(root.filename), offset, array.shape, array.dtype.str, "C" if array.flags.c_contiguous else "F"
        )
        try:  # the path may name another file by now
            return location if location.has_contents(array, max_block_count=1) else None
        except (OSError, ValueError):
            return None

    def map_array(self) -> np.ndarray:
        """Map the array. It is writable, and changes do not reach the file."""
        return np.asarray(np.memmap(self.path, self.dtype, "c", self.offset, self.shape, self.order))

    def has_contents(self, array: np.ndarray, max_block_count: int | None = None) -> bool:
        """Tell whether the file holds the bits of `array`. It is mapped one block at a time."""
        if array.shape != self.shape or array.dtype != self.dtype:
            return False
        bits = array.reshape(-1, order=self.order).view(f"u{array.itemsize}")
        for part in iterate_slices(bits.size, 4 * _BLOCK_ENTRIES)[:max_block_count]:
            offset = self.offset + part.start * bits.itemsize
            if (np.memmap(self.path, bits.dtype, "r", offset, (part.stop - part.start,)) != bits[part]).any():
                return False
        return True


@dataclass(frozen=True)
class MappedTable:
    """A dense table, or the values, indices and row pointers of a CSR matrix. It pickles as paths."""

    parts: tuple[MappedArray, ...]
    shape: tuple[int, int]

    def assemble_matrix(self, arrays: list[np.ndarray]) -> Any:
        """Return the table that shares the memory of the opened `parts`."""
        if len(arrays) == 1:
            return arrays[0]
        import scipy.sparse

        return scipy.sparse.csr_matrix(tuple(arrays), self.shape)


class SharedTable:
    """Puts `matrix` in files, unless it is in one already, and keeps them for as long as it exists."""

    def __init__(self, matrix: Any) -> None:
        arrays = [matrix.data, matrix.indices, matrix.indptr] if is_sparse(matrix) else [matrix]
        self._maps = [
            array
            if MappedArray.locate_array(array)
            else map_blocks(iterate_row_blocks(array), array.shape, array.dtype)
            for array in arrays
        ]
        self.location = MappedTable(
            tuple(filter(None, map(MappedArray.locate_array, self._maps))), matrix.shape
        )
