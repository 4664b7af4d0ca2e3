"""How an option or a form of input reaches a candidate. The modules in `features` register theirs here."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from pca_conformance.model.request import Request


@dataclass(frozen=True)
class InputForm:
    convert: Callable[[np.ndarray], Any]  # from a new row-major array
    source: str  # a statement that does the same to `X`, for snippets
    layouts: tuple[str, ...] = ()  # a candidate that is declared `without` any of these does not get it
    inputs: tuple[str, ...] = ("prefit_data", "X", "X_new")  # that have it; the others are plain arrays


class FitCall(NamedTuple):
    """One call of an option's own fitting method."""

    method: str
    rows: slice = slice(None)
    follows_use: bool = False  # the model is used before it, so that whatever it caches can go stale
    dtype: str = ""  # it gets a numpy copy of the rows in this dtype, which the next two fields require
    has_nan: bool = False  # one entry is replaced by NaN, so the call must raise
    is_overwritten: bool = False  # after the call, as by a caller that reuses one buffer


def _embed_with_strides(data: np.ndarray) -> np.ndarray:
    padded = np.full((2 * data.shape[0], 3 * data.shape[1]), 77, data.dtype)
    padded[::2, ::3] = data
    return padded[::2, ::3]


def _embed_in_wider_array(data: np.ndarray) -> np.ndarray:
    """Each row is contiguous, but the row stride exceeds its length."""
    return np.pad(data, ((0, 0), (1, 2)), constant_values=77)[:, 1:-2]


def _embed_in_longer_array(data: np.ndarray) -> np.ndarray:
    """The view is contiguous, but starts after the beginning of its buffer."""
    return np.pad(data, ((1, 2), (0, 0)), constant_values=77)[1:-2]


def _make_read_only(data: np.ndarray) -> np.ndarray:
    data.flags.writeable = False
    return data


INPUT_FORMS = {
    "": InputForm(lambda data: data, ""),
    "fortran": InputForm(np.asfortranarray, "X = np.asfortranarray(X)", ("fortran",)),
    "strided": InputForm(_embed_with_strides, "X = np.repeat(X, 3, axis=1)[:, ::3]", ("strided",)),
    "reversed": InputForm(
        lambda X: X[::-1, ::-1].copy()[::-1, ::-1], "X = X[::-1, ::-1].copy()[::-1, ::-1]", ("reversed",)
    ),
    "read-only": InputForm(_make_read_only, "X.flags.writeable = False", ("read-only",)),
    "column-slice": InputForm(_embed_in_wider_array, "X = np.hstack([X, X])[:, : X.shape[1]]", ("strided",)),
    "row-slice": InputForm(
        lambda X: _embed_in_wider_array(np.ascontiguousarray(X.T)).T,
        "X = np.asfortranarray(np.vstack([X, X]))[: len(X)]",
        ("fortran", "strided"),
    ),
    "offset": InputForm(_embed_in_longer_array, "X = np.vstack([2 * X, X])[len(X) :]", ("strided",)),
    "rows-reversed": InputForm(lambda X: X[::-1].copy()[::-1], "X = X[::-1].copy()[::-1]", ("reversed",)),
    "byte-swapped": InputForm(
        lambda X: X.astype(X.dtype.newbyteorder()), "X = X.astype(X.dtype.newbyteorder())", ("strided",)
    ),
}


class Option:
    """The part of a feature that the layers below `features` use."""

    name: str  # a field of Request, or an item of its `features`, unless it has `input_forms`
    parameter_names: tuple[str, ...] = ()  # a function or constructor with one of these offers it
    is_fit_parameter: bool | None = False  # a class takes it in `fit`, not its constructor; None: in either
    method = ""  # a class with this method offers it, and is fitted by `generate_fit_calls`
    describes_rows = False  # its setting fits only this number of rows
    input_forms: ClassVar[Mapping[str, InputForm]] = {}
    preset_declaration: ClassVar[Mapping[str, Any]] = {}  # implied if the user's instance has it switched on
    divisor_names: tuple[str, ...] = ()  # if it changes what a divisor means, the keys of `compute_divisors`

    def is_used(self, request: Request, form: str = "") -> bool:
        if self.input_forms:
            return form in self.input_forms
        value = getattr(request, self.name, self.name in request.features)
        return getattr(value, "ndim", 0) > 0 or bool(value)

    def generate_fit_calls(self, request: Request) -> Iterator[FitCall]:
        yield FitCall(self.method)

    def make_prefit_argument(self, row_count: int) -> Any:
        """Return a value of the fit parameter for an earlier fit, which must leave no trace."""
        return None

    def compute_divisors(self, request: Request, multiplicities: Any) -> Mapping[str, float]:
        raise NotImplementedError


OPTIONS: dict[str, Option] = {}


def list_used_options(request: Request, form: str = "") -> list[Option]:
    return [option for option in OPTIONS.values() if option.is_used(request, form)]
