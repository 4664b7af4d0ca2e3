"""The codec of a saved case, which `--conformance-replay` runs again."""

from __future__ import annotations

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np
from cattrs.gen import override

from pca_conformance.model.case import Case, EquivalentCase, InvalidInput
from pca_conformance.model.request import Request
from pca_conformance.model.sample import Sample
from pca_conformance.reports.documents import Document, FileFormat, make_converter, register_keys

FORMAT = FileFormat("pca-conformance-case")
_CONVERTER = make_converter()
_NEW_ROW_FIELDS = ("new_row_dtype", "new_row_count")  # stored only if they are not the defaults


def _encode_array(array: Any) -> Document | None:
    if array is None:
        return None
    # The shortest decimals read back exactly, and can spell NaN.
    return {"dtype": array.dtype.name, "shape": array.shape, "values": [*map(repr, array.ravel().tolist())]}


def _decode_array(fields: Document | None, _: object = None) -> Any:
    if fields is None:
        return None
    parse: Any = {"f": float, "c": complex, "b": "True".__eq__}.get(np.dtype(fields["dtype"]).kind, int)
    return np.array([*map(parse, fields["values"])], dtype=fields["dtype"]).reshape(fields["shape"])


def _encode_sample(sample: Sample) -> Document:
    flags = {name: getattr(sample, name) for name in ("matrix", "standardize", "prestandardized")}
    flags |= {
        name: value for name in _NEW_ROW_FIELDS if (value := getattr(sample, name)) != getattr(Sample, name)
    }
    return {"data": _encode_array(sample.data), **flags, "repeats": _encode_array(sample.repeats)}


def _decode_sample(fields: Document, _: object) -> Sample:
    data, repeats = _decode_array(fields["data"]), _decode_array(fields["repeats"])
    sample = Sample.from_array(
        data, matrix=fields["matrix"], standardize=fields["standardize"], repeats=repeats
    )
    new_rows = {name: fields[name] for name in _NEW_ROW_FIELDS if name in fields}
    return dataclasses.replace(sample, prestandardized=fields["prestandardized"], **new_rows)


_CONVERTER.register_unstructure_hook(np.ndarray, _encode_array)
_CONVERTER.register_structure_hook(np.ndarray, _decode_array)
_CONVERTER.register_unstructure_hook(Sample, _encode_sample)
_CONVERTER.register_structure_hook(Sample, _decode_sample)
_ARRAY_HOOKS: dict[str, Any] = {"struct_hook": _decode_array, "unstruct_hook": _encode_array}
register_keys(
    _CONVERTER,
    Request,
    {
        "prefit_data": override(rename="earlier", **_ARRAY_HOOKS),
        "weights": override(**_ARRAY_HOOKS),
        "column_weights": override(**_ARRAY_HOOKS),
        "parameters": override(omit_if_default=True),
        "features": override(omit_if_default=True),
        "prefit_changes": override(omit_if_default=True),
        "transforms_first": override(omit_if_default=True),
        "batch_usage": override(omit_if_default=True),
        "has_numpy_k": override(omit_if_default=True),
    },
)
register_keys(_CONVERTER, InvalidInput, {"valid_sample": "valid_part"})
# A case and its equivalent refer to each other, so this hook is looked up at each call.
_CASE_FIELD = override(struct_hook=_CONVERTER.structure, unstruct_hook=_CONVERTER.unstructure)
register_keys(_CONVERTER, EquivalentCase, {"rotation": "turn", "case": _CASE_FIELD})
register_keys(
    _CONVERTER,
    Case,
    {
        "may_raise": "may_refuse",
        "equivalent": "twin",
        "invalid_input": "flaw",
        "interleaved_fit_data": "bystander",
        "dedicated_check": override(omit_if_default=True),
        "is_optional": override(omit_if_default=True),
        "is_combination": override(omit_if_default=True),
    },
)


def encode_case(case: Case) -> Document:
    return FORMAT.header | {"case": _CONVERTER.unstructure(case)}


def decode_case(document: Document) -> Case:
    return _CONVERTER.structure(document["case"], Case)


def read_case(path: str | Path) -> Case:
    return FORMAT.read_file(path, decode_case)
