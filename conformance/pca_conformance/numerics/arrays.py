"""Converts any library's array, on any device, to numpy."""

from __future__ import annotations

import contextlib
import numbers
from collections.abc import Callable
from typing import Any

import numpy as np


class ConversionError(TypeError):
    """The value's type offers no known way to read it as an array."""


def _read_by_array_api(value: Any) -> Any:
    value.__array_namespace__()
    return np.reshape([float(value[index]) for index in np.ndindex(*value.shape)], value.shape)


def _read_sequence(value: Any) -> Any:
    return [convert_to_numpy(item) for item in value] if isinstance(value, list | tuple) else None


# The first that works is used. `tolist` reads what DLPack cannot give numpy, such as bfloat16.
_READERS: tuple[Callable[[Any], Any], ...] = (
    lambda value: value,
    lambda value: value.numpy(force=True),  # PyTorch; DLPack would drop a lazy negation
    lambda value: np.from_dlpack(value),
    lambda value: np.from_dlpack(value, device="cpu"),
    lambda value: convert_to_numpy(value.detach().cpu().numpy()),
    lambda value: value.get(),  # CuPy
    lambda value: value.tolist(),
    _read_by_array_api,
    _read_sequence,
)


def convert_to_numpy(value: Any) -> np.ndarray:
    """Return `value` as a dense array of numbers, which may share its memory.

    Raises
    ------
    ValueError
        If it is text or a ragged list, and so certainly not an array of numbers.
    ConversionError
        If its type is not understood.
    """
    dense = value.toarray() if hasattr(value, "toarray") else value
    for read in _READERS:
        with contextlib.suppress(Exception):
            array = np.asarray(read(dense))
            if array.dtype.kind in "biufc":
                return array
            if array.dtype.kind == "V" or all(isinstance(item, numbers.Number) for item in array.flat):
                return array.astype(float)
    if isinstance(dense, str | list | tuple | np.ndarray):
        raise ValueError(f"expected an array of numbers, actual {dense!r:.60}")
    kind = type(value)
    raise ConversionError(f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins."))


def are_identical(first: np.ndarray, second: np.ndarray) -> bool:
    if first.shape != second.shape or first.dtype != second.dtype:
        return False
    return bool((first == second).all()) or np.array_equal(first, second, equal_nan=True)
