"""Converts numpy arrays to those of PyTorch, JAX, CuPy or any library of the array API standard."""

from __future__ import annotations

import functools
import importlib
import sys
from typing import Any, ClassVar

import numpy as np

from pca_conformance.numerics.arrays import convert_to_numpy


class ArrayLibrary:
    """A module with the standard's `asarray`, and one of its devices. Nothing is imported until it is used.

    Parameters
    ----------
    name : str
        The module.
    device : str or None
        The library's name for a device, or None for its default.
    """

    # `asarray` need not keep these, and the standard offers no way to make them.
    missing_layouts: ClassVar[tuple[str, ...]] = ("fortran", "strided", "reversed", "read-only")
    promotes_integers = False  # its own mean and SVD accept integers
    float64_advice = "choose another device"

    def __init__(self, name: str, device: str | None = None) -> None:
        self.name, self.device = name, device

    @functools.cached_property
    def module(self) -> Any:
        return importlib.import_module(self.name)

    def convert(self, value: Any) -> Any:
        """Return a numpy array as an array of this library, and any other value as it is."""
        if not isinstance(value, np.ndarray):
            return value
        dtype = value.dtype.newbyteorder("=")
        if dtype.itemsize > (8 if dtype.kind == "c" else 4) and not self.has_float64():
            # The library would wrap around an integer that does not fit.
            fits_int32 = dtype.kind in "iu" and (value.astype(np.int32) == value).all()
            dtype = np.dtype("int32" if fits_int32 else "complex64" if dtype.kind == "c" else "float32")
        return self._make_array(value.astype(dtype, copy=False))

    def convert_weights(self, weights: np.ndarray, data: Any) -> Any:
        """Return a copy of `weights` that can multiply `data`, without promoting it to another dtype."""
        is_narrow = convert_to_numpy(data).dtype in (np.float32, np.complex64)
        return self.convert(weights.astype(np.float32 if is_narrow else weights.dtype))

    def overwrite(self, target: Any, source: Any) -> Any:
        """Return an array with the values of `source`, which is `target` if that is mutable."""
        try:
            target[...] = source
        except (TypeError, RuntimeError):  # immutable, or the candidate has set `requires_grad` on it
            return source
        return target

    def has_float64(self) -> bool:
        """Return whether the device holds 64-bit numbers."""
        return self._holds_float64

    @functools.cached_property
    def _holds_float64(self) -> bool:
        try:
            return bool(convert_to_numpy(self._make_array(np.zeros(1))).dtype == np.float64)
        except (TypeError, ValueError):
            return False

    def _make_array(self, array: np.ndarray) -> Any:
        if self.device is None:
            return self.module.asarray(array)
        devices = self.module.__array_namespace_info__().devices()
        device = next((device for device in devices if self.device in str(device)), None)
        if device is None:
            raise ValueError(f"its devices are {', '.join(map(str, devices))}")
        return self.module.asarray(array, device=device)

    def list_accelerators(self) -> list[str]:
        """List the devices, other than the default, on which a candidate may expect its input."""
        return []

    def format_conversion(self, variable: str) -> list[str]:
        """Return statements that convert a numpy array, for snippets."""
        comment = f"  # on the device {self.device!r}" * bool(self.device)
        return [f"import {self.name}", f"{variable} = {self.name}.asarray({variable}){comment}"]


class _Numpy(ArrayLibrary):
    missing_layouts = ()
    promotes_integers = True

    def convert(self, value: Any) -> Any:
        if self.device not in (None, "cpu"):
            raise ValueError("its only device is 'cpu'")
        return value

    def convert_weights(self, weights: np.ndarray, data: Any) -> Any:
        return weights.copy()

    def has_float64(self) -> bool:
        return True

    def format_conversion(self, variable: str) -> list[str]:
        return []


class _Container(ArrayLibrary):
    """A type that holds float64 and integers, and whose weights stay numpy arrays."""

    promotes_integers = True

    def convert_weights(self, weights: np.ndarray, data: Any) -> Any:
        return weights.copy()

    def has_float64(self) -> bool:
        return True

    def overwrite(self, target: Any, source: Any) -> Any:
        target[:] = source
        return target


class _Pandas(_Container):
    def _make_array(self, array: np.ndarray) -> Any:
        return self.module.DataFrame(array) if array.ndim == 2 else array

    def format_conversion(self, variable: str) -> list[str]:
        return ["import pandas", f"{variable} = pandas.DataFrame({variable})"]


class _List(_Container):
    def _make_array(self, array: np.ndarray) -> Any:
        return array.tolist()

    def format_conversion(self, variable: str) -> list[str]:
        return [f"{variable} = {variable}.tolist()"]


class _Torch(ArrayLibrary):
    missing_layouts = ("reversed", "read-only")

    def _make_array(self, array: np.ndarray) -> Any:
        if not array.size or min(array.strides) < 0:
            array = array.copy()
        buffer, offset, strides = _get_buffer(array)
        return self.module.tensor(buffer, device=self.device).as_strided(array.shape, strides, offset)

    def list_accelerators(self) -> list[str]:
        backends = {"cuda": self.module.cuda, "mps": self.module.backends.mps}
        return [name for name, backend in backends.items() if backend.is_available()]

    def format_conversion(self, variable: str) -> list[str]:
        device = f", device={self.device!r}" * bool(self.device)
        return ["import torch", f"{variable} = torch.as_tensor({variable}{device})"]


class _Jax(ArrayLibrary):
    promotes_integers = True
    float64_advice = 'call jax.config.update("jax_enable_x64", True) when it is imported'

    def has_float64(self) -> bool:
        # Not cached, since a candidate may enable it in its first fit.
        return bool(self.module.dtypes.canonicalize_dtype(np.float64) == np.float64)

    def _make_array(self, array: np.ndarray) -> Any:
        platform, index = _split_device(self.device)
        return self.module.device_put(array, self.module.devices(platform)[index] if platform else None)

    def format_conversion(self, variable: str) -> list[str]:
        platform, index = _split_device(self.device)
        device = f", jax.devices({platform!r})[{index}]" * bool(platform)
        return ["import jax", f"{variable} = jax.device_put({variable}{device})"]


class _Cupy(ArrayLibrary):
    missing_layouts = ("read-only",)
    promotes_integers = True

    def _make_array(self, array: np.ndarray) -> Any:
        platform, index = _split_device(self.device)
        if platform not in ("", "cuda"):
            raise ValueError("its devices are 'cuda' and 'cuda:INDEX'")
        if platform:
            self.module.cuda.Device(index).use()
        if not array.size:
            return self.module.asarray(array)
        buffer, offset, strides = _get_buffer(array)
        pointer = self.module.asarray(buffer).data + offset * array.itemsize
        byte_strides = [stride * array.itemsize for stride in strides]
        return self.module.ndarray(array.shape, array.dtype, pointer, byte_strides)


def _get_buffer(view: np.ndarray) -> tuple[np.ndarray, int, list[int]]:
    """Return the memory behind `view` as a flat array, with its offset and its strides there, in entries."""
    owner = view.base if isinstance(view.base, np.ndarray) and view.base.dtype == view.dtype else view
    if not owner.flags.forc:
        owner = view = view.copy()
    strides = [stride // view.itemsize for stride in view.strides]
    return owner.ravel(order="K"), (view.ctypes.data - owner.ctypes.data) // view.itemsize, strides


def _split_device(device: str | None) -> tuple[str, int]:
    platform, _, index = (device or "").partition(":")
    return platform, int(index or 0)


_LIBRARIES: dict[str, type[ArrayLibrary]] = {"numpy": _Numpy, "torch": _Torch, "jax": _Jax, "cupy": _Cupy}
_CONTAINERS: dict[str, type[ArrayLibrary]] = {"pandas": _Pandas, "list": _List}


@functools.cache
def get_array_library(name: str | None, device: str | None = None) -> ArrayLibrary:
    """Return the library of the declarations `array` and `device`."""
    name = "jax" if name == "jax.numpy" else (name or "numpy").replace("-", "_")
    return (_LIBRARIES | _CONTAINERS).get(name, ArrayLibrary)(name, device)


def list_array_libraries() -> list[str]:
    """List those with a class of their own, and the imported packages that claim to follow the standard."""
    standard = [
        name
        for name, module in list(sys.modules.items())
        if "." not in name and {"asarray", "__array_api_version__"} <= getattr(module, "__dict__", {}).keys()
    ]
    return [name for name in dict.fromkeys([*_LIBRARIES, *standard]) if name != "numpy"]
