"""Makes the calls of an option that has a fitting method of its own, and writes them as Python."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from pca_conformance.candidates.members import format_optional_call
from pca_conformance.model.errors import describe_exception
from pca_conformance.model.options import FitCall


def select_rows(data: Any, rows: slice, by_columns: bool) -> Any:
    """Select observations. The Array API standard requires an index for each axis."""
    if rows == slice(None):
        return data
    if by_columns:
        return getattr(data, "iloc", data)[:, rows]
    return data[rows, :] if hasattr(data, "__array_namespace__") else data[rows]


def format_rows(rows: slice, by_columns: bool) -> str:
    """Return the expression that repeats `select_rows` on `X`."""
    return f"X[{':, ' * by_columns}{rows.start or ''}:{rows.stop}]" if rows.stop else "X"


def make_fit_call(model: Any, call: FitCall, rows: Any, row_values: Mapping[str, Any]) -> None:
    """`row_values` holds the keyword arguments that have one entry for each row of the whole table."""
    method = getattr(model, call.method)
    rows = rows.astype(call.dtype) if call.dtype else rows
    keywords = {name: values[call.rows] for name, values in row_values.items()}
    if call.has_nan:
        rows[-1, -1] = np.nan
        try:
            method(rows, **keywords)
        except Exception as error:
            if describe_exception(error).is_deliberate:
                return
        raise NotImplementedError(f"{call.method} does not refuse NaN")
    method(rows, **keywords)
    if call.is_overwritten:
        rows[...] = 77


def format_fit_call(call: FitCall, rows: str, row_variables: Mapping[str, str]) -> list[str]:
    """Return the statements that repeat `make_fit_call` on `model` and the expression `rows`."""
    index = f"[{call.rows.start}:{call.rows.stop}]" if call.rows.stop else ""
    keywords = "".join(f", {name}={variable}{index}" for name, variable in row_variables.items())
    if not call.dtype:
        return [f"model.{call.method}({rows}{keywords})"]
    lines, statement = [f'batch = {rows}.astype("{call.dtype}")'], f"model.{call.method}(batch{keywords})"
    lines += ["batch[-1, -1] = np.nan", format_optional_call(statement)] if call.has_nan else [statement]
    return lines + ["batch[...] = 77"] * call.is_overwritten
