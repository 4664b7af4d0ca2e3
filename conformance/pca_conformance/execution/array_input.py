"""Finds the array library and the device of a candidate's input, and the limits that they impose."""

from __future__ import annotations

import dataclasses
import importlib.util
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from pca_conformance.candidates.adapter import Adapter
from pca_conformance.execution.fitting import run_fit
from pca_conformance.model.declaration import Declaration
from pca_conformance.model.errors import CandidateError, ErrorCode, describe_exception
from pca_conformance.model.request import Job, Response
from pca_conformance.numerics.array_libraries import ArrayLibrary, get_array_library, list_array_libraries

_ALIASES = {"torch": "Tensor", "jax": "jnp", "cupy": "cp"}  # as annotations spell them
_FRAME_NAMES = {"DataFrame", "columns", "values", "to_numpy", "iloc", "select_dtypes", "corr"}
_SKIPPED_CODES = (ErrorCode.RAISED, ErrorCode.HARNESS_ERROR)  # it refused, or the device is not available


def check_array_library(declaration: Declaration) -> None:
    """Raise CandidateError unless an array can be made in the declared library, on the declared device."""
    if declaration.array is None:
        return
    library = get_array_library(declaration.array, declaration.device)
    try:
        library.convert(np.zeros(1, np.float32))
    except Exception as error:
        device = f" on device = {declaration.device!r}" * bool(declaration.device)
        reason = describe_exception(error).message
        raise CandidateError(
            f"cannot make input of array = {declaration.array!r}{device}: {reason}"
        ) from None
    if declaration.precision == "float64" and not library.has_float64():
        raise CandidateError(
            f"precision = 'float64', but {_describe_input(library)} has no float64; {library.float64_advice}"
        )


def run_first_fit(adapter: Adapter, job: Job, fit: Callable[[Adapter, Job], Response] = run_fit) -> Response:
    """Fit with numpy input or, if the candidate refuses that, with each library that it uses.

    Once a fit succeeds, its library and that library's limits stay in the adapter's declaration, and are
    returned in `Response.inferred`.
    """
    declared, refusal = adapter.declaration, None
    for library in _generate_libraries(adapter):
        is_default = library.name == "numpy" and not declared.array
        changes = {} if is_default else {"array": library.name, "device": library.device}
        adapter.declaration = declared.merge(changes)
        response = fit(adapter, job)
        changes |= {} if response.failure else _find_limits(adapter, library, job)
        adapter.declaration = declared
        if refusal and not response.failure and not fit(adapter, job).failure:
            return refusal  # its first call fails, whatever the library
        if not response.failure:
            adapter.declaration = declared.merge(changes)
            response.inferred = {key: value for key, value in changes.items() if value != vars(declared)[key]}
            return response
        if refusal and refusal.failure and response.failure.code in _SKIPPED_CODES:
            message = (
                f"{refusal.failure.message}\nWith {_describe_input(library)}: {response.failure.message}"
            )
            refusal.failure = dataclasses.replace(refusal.failure, message=message)
        elif response.failure.code is ErrorCode.RAISED:
            refusal = response
        else:
            return response
    device_error = CandidateError(
        f"device = {declared.device!r} needs the declaration array, such as 'torch'"
    )
    return refusal or Response(failure=describe_exception(device_error))


def describe_inferred(inferred: Mapping[str, Any]) -> list[str]:
    """Return `Response.inferred` as items of a report's conventions."""
    items = [f"{key} {inferred[key]} (inferred)" for key in ("array", "device") if key in inferred]
    reasons = {
        "precision": "float64 input is rounded to float32 (its array library has no float64 enabled)",
        "dtypes": "integer input is refused, as by its array library (inferred)",
    }
    return items + [reason for key, reason in reasons.items() if key in inferred]


def _describe_input(library: ArrayLibrary) -> str:
    return f"{library.name} input" + f" on {library.device}" * bool(library.device)


def _generate_libraries(adapter: Adapter) -> Iterator[ArrayLibrary]:
    """This is lazy, since a refused fit may be the first to import its library."""
    declared = adapter.declaration
    if not declared.array and declared.device in (None, "cpu"):
        yield get_array_library("numpy")
    names = (
        [declared.array]
        if declared.array
        else [*_list_containers(adapter), *_list_used_libraries(adapter.annotations)]
    )
    for name in names:
        yield (library := get_array_library(name, declared.device))
        if declared.device is None:
            yield from (get_array_library(name, device) for device in library.list_accelerators())


def _list_containers(adapter: Adapter) -> list[str]:
    """Code that uses a data frame's attributes may need one, and code that uses no library may need lists."""
    used = adapter.code_names | set(re.findall(r"\w+", adapter.annotations))
    if used & _FRAME_NAMES and importlib.util.find_spec("pandas"):
        return ["pandas"]
    return ["list"] * bool(used & {"len", "zip"} and not used & {"np", "numpy", "shape", "T"})


def _list_used_libraries(annotations: str) -> list[str]:
    """Those that annotations name come first. One that is only imported may belong to a dependency."""
    words, names = set(re.findall(r"\w+", annotations)), list_array_libraries()
    annotated = [name for name in names if words & {name, _ALIASES.get(name)}]
    imported = [name for name in names if name in sys.modules]
    return [
        name
        for name in dict.fromkeys(annotated + imported)
        if name in imported or importlib.util.find_spec(name)
    ]


def _find_limits(adapter: Adapter, library: ArrayLibrary, job: Job) -> dict[str, Any]:
    declared = adapter.declaration
    limits: dict[str, Any] = {"without": tuple(dict.fromkeys(declared.without + library.missing_layouts))}
    if not library.has_float64():
        # The suite has to round such input, so the candidate cannot be held to float64.
        limits["precision"] = "float32" if declared.precision in (None, "float64") else declared.precision
        limits["integer_precision"] = (
            None if declared.integer_precision == "float64" else declared.integer_precision
        )
    if not library.promotes_integers and "integer" in declared.dtypes:
        integers = np.round(10 * job.data).astype(np.int32)
        failure = run_fit(adapter, Job(integers, job.request)).failure
        if failure and failure.code is ErrorCode.RAISED:
            limits["dtypes"] = tuple(dtype for dtype in declared.dtypes if dtype != "integer")
    return limits
