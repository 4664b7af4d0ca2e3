"""Parquet files. They are decoded once, a batch at a time, into a memory-mapped temporary file."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from pca_conformance.tables.arrays import build_array_table
from pca_conformance.tables.identifiers import describe_identifier
from pca_conformance.tables.mapped import map_blocks
from pca_conformance.tables.options import Options, find_columns, format_list
from pca_conformance.tables.roles import IDENTIFIER_NAME
from pca_conformance.tables.table import Table

_HEAD_ROWS = 1000
_BATCH_ENTRIES = 2**22


def _is_list(arrow_type: Any) -> bool:
    from pyarrow import types

    return bool(
        types.is_list(arrow_type) or types.is_large_list(arrow_type) or types.is_fixed_size_list(arrow_type)
    )


def _get_dtype(arrow_type: Any) -> np.dtype[Any] | None:
    """Return the dtype of a numeric column, or of the entries of a list column."""
    from pyarrow import types

    entry_type = arrow_type.value_type if _is_list(arrow_type) else arrow_type
    if types.is_decimal(entry_type):
        return np.dtype(np.float64)
    is_number = types.is_integer(entry_type) or types.is_floating(entry_type) or types.is_boolean(entry_type)
    return np.dtype(entry_type.to_pandas_dtype()) if is_number else None


def _measure_lists(column: Any) -> np.ndarray:
    return np.asarray(column.value_lengths().fill_null(0))


def _read_column(column: Any, name: str, width: int, first_row: int) -> np.ndarray:
    """Return a batch's column as a matrix. A null becomes NaN."""
    if _is_list(column.type):
        lengths = _measure_lists(column)
        if (lengths != width).any():
            row = int((lengths != width).argmax())
            raise ValueError(
                f"row {first_row + row + 1}, column {name!r}: expected {width} values, actual {lengths[row]}"
            )
        column = column.flatten()
    is_single = column.type == "float"
    return np.asarray(column if is_single else column.cast("double", safe=False)).reshape(-1, width)


def _reject_identifiers(head: Any, names: list[str]) -> None:
    from pyarrow import types

    integers = [name for name in names if types.is_integer(head.schema.field(name).type)]
    for name in integers if len(names) > 1 or _is_list(head.schema.field(names[0]).type) else ():
        values = _read_column(head.column(name).drop_null(), name, 1, 0).ravel()
        is_beside_fractions = len(integers) < len(names)
        pattern = describe_identifier(values, name == names[0], True) if is_beside_fractions else None
        if pattern or IDENTIFIER_NAME.fullmatch(name):
            raise ValueError(
                f"column {name!r} appears to hold {pattern or 'identifiers'}, not a variable: give --exclude "
                f"{name} to leave it out, or --labels none to analyse it"
            )


def _select_fields(file: Any, head: Any, options: Options) -> tuple[list[str], list[str]]:
    """Return the names of the columns to use, and notes on those left out."""
    schema = file.schema_arrow
    names, index_names = schema.names, (schema.pandas_metadata or {}).get("index_columns", [])
    if len(set(names)) < len(names):
        raise ValueError("several columns have the same name")
    labels = find_columns([options.labels], names) if options.labels not in (None, "none") else []
    numeric = [index for index, field in enumerate(schema) if _get_dtype(field.type) is not None]
    defaults = [index for index in numeric if index not in labels and names[index] not in index_names]
    used = options.select_columns(names, defaults)
    for index in set(used) - set(numeric):
        raise ValueError(f"column {names[index]!r} holds {schema[index].type}, not numbers")
    if not used:
        raise ValueError("no column holds numbers")
    if options.labels != "none" and not options.columns:
        _reject_identifiers(head, [names[index] for index in used])
    omitted = [name for index, name in enumerate(names) if index not in used]
    return [names[index] for index in used], [f"Left out: {format_list(omitted)}"] * bool(omitted)


def _read_file(path: Path, file: Any, options: Options) -> Table:
    if not file.metadata.num_rows:
        raise ValueError("the file has no rows")
    head = next(file.iter_batches(_HEAD_ROWS))
    fields, notes = _select_fields(file, head, options)
    widths, names = {}, []
    for field in fields:
        is_list = _is_list(head.column(field).type)
        widths[field] = max(int(_measure_lists(head.column(field))[0]), 1) if is_list else 1
        names += [f"{field}[{index + 1}]" for index in range(widths[field])] if is_list else [field]
    dtypes = [_get_dtype(head.column(field).type) for field in fields]
    dtype = np.float32 if all(one == np.float32 for one in dtypes) else np.float64

    def iterate_blocks() -> Iterator[np.ndarray]:
        first_row = 0
        for group in range(file.num_row_groups):
            for batch in file.iter_batches(max(_BATCH_ENTRIES // len(names), 1), [group], fields):
                yield np.hstack(
                    [_read_column(batch.column(one), one, widths[one], first_row) for one in fields]
                )
                first_row += batch.num_rows

    array = map_blocks(iterate_blocks(), (file.metadata.num_rows, len(names)), dtype)
    table = build_array_table(
        path, array, tuple(names), dataclasses.replace(options, columns=(), exclude=(), labels=None)
    )
    return dataclasses.replace(table, notes=(*notes, *table.notes))


def read_parquet(path: Path, options: Options) -> Table:
    """Read the numeric columns, and columns of equally long lists of numbers, such as embeddings.

    The table is float32 if all of them are, and otherwise holds the nearest doubles.
    """
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise ValueError("reading a Parquet file needs pyarrow: pip install pyarrow") from None
    try:
        with path.open("rb") as stream:
            return _read_file(path, pyarrow.parquet.ParquetFile(stream), options)
    except pyarrow.ArrowException as error:
        raise ValueError(f"this is not a readable Parquet file ({error})") from None
