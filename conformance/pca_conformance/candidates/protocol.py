"""The codec of the worker protocol, version 1, which `docs/protocol.md` specifies."""

from __future__ import annotations

import base64
import json
from dataclasses import dataclass, field
from typing import Any, TypeVar

import cattrs
import numpy as np

from pca_conformance.model.errors import format_suggestion
from pca_conformance.model.outputs import METHODS, OUTPUT_KEYS
from pca_conformance.model.request import Request

VERSION = 1
_WIRE_DTYPE = "<f8"

Reply = TypeVar("Reply")


@dataclass
class HelloReply:
    protocol: Any = None
    name: Any = None
    version: str = ""
    declaration: Any = field(default_factory=dict)
    methods: Any = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.protocol != VERSION:
            raise ValueError(f"the worker speaks protocol {self.protocol!r}, not {VERSION}")
        if not isinstance(self.name, str):
            raise ValueError('the reply to "hello" needs a "name"')
        if not isinstance(self.methods, list) or any(name not in METHODS for name in self.methods):
            raise ValueError(f'"methods" must be a list of names from {METHODS}, not {self.methods!r}')
        if not isinstance(self.declaration, dict):
            raise ValueError(f'"declaration" must be an object, not {self.declaration!r}')


@dataclass
class FitReply:
    outputs: Any = None

    def __post_init__(self) -> None:
        if not isinstance(self.outputs, dict):
            raise ValueError('the reply to "fit" needs "outputs" or "error"')
        for name in self.outputs.keys() - set(OUTPUT_KEYS):
            raise ValueError(f"unknown output {name!r}{format_suggestion(name, OUTPUT_KEYS)}")
        self.outputs = {name: decode_array(value, name) for name, value in self.outputs.items()}


@dataclass
class MethodReply:
    result: Any = None

    def __post_init__(self) -> None:
        self.result = decode_array(self.result, "result")


def encode_array(values: Any) -> dict[str, Any]:
    """Return an array as its shape and the bit patterns of its entries, row by row."""
    array = np.asarray(values)
    bits = base64.b64encode(array.astype(_WIRE_DTYPE).tobytes()).decode()
    dtype = "integer" if array.dtype.kind in "iub" else array.dtype.name
    return {"shape": array.shape, "dtype": dtype, "bits": bits}


def decode_array(fields: Any, name: str) -> np.ndarray:
    try:
        if not (isinstance(fields, dict) and isinstance(fields.get("shape"), list) and "bits" in fields):
            raise ValueError('expected {"shape": [...], "bits": "..."}')
        # Some encoders break base64 into lines, which the default decoder skips.
        return np.frombuffer(base64.b64decode(fields["bits"]), _WIRE_DTYPE).reshape(fields["shape"]).copy()
    except (ValueError, TypeError) as error:
        raise ValueError(f"{name!r} is not an array: {error}") from None


def encode_fit_settings(request: Request) -> dict[str, Any]:
    names = ("k", "standardize", "whiten", "matrix", "batches", "solver", "weights")
    share = None if request.share is None else np.array(request.share)
    return {name: getattr(request, name) for name in names} | {"share": share}


def encode_request(request_id: int, operation: str, fields: dict[str, Any]) -> bytes:
    return json.dumps({"id": request_id, "op": operation, **fields}, default=encode_array).encode() + b"\n"


class WorkerError(Exception):
    """The worker replied with an error: a refusal, like an exception from a Python candidate."""


_CONVERTER = cattrs.Converter(detailed_validation=False)


def decode_reply(line: str, request_id: int, kind: type[Reply]) -> Reply:
    """Raise WorkerError for a refusal, and ValueError for a violation of the protocol."""
    try:
        document = json.loads(line)
    except ValueError:
        document = None
    if not isinstance(document, dict) or document.get("id") != request_id:
        raise ValueError(f"expected a JSON object with id {request_id}, actual {line[:200]!r}")
    if document.get("error") is not None:
        raise WorkerError(str(document["error"]))
    return _CONVERTER.structure(document, kind)
