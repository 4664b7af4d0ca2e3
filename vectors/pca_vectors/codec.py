"""Convert between a vector and the bytes of its file. `schema.py` lists the formats and their versions."""

from __future__ import annotations

import json
from collections.abc import Collection
from typing import Any

from .inputs import decode_values
from .schema import COMPLEX_FORMAT, FORMATS, REAL_FORMAT, parse_document
from .vector import ComplexVector, Vector

AnyVector = Vector | ComplexVector
VECTOR_TYPES: dict[str, type[AnyVector]] = {REAL_FORMAT: Vector, COMPLEX_FORMAT: ComplexVector}


def wrap_document(document: dict[str, Any]) -> AnyVector:
    """Wrap a valid document in the class of its format."""
    return VECTOR_TYPES[document["format"]](document)


def decode_document(content: bytes, accepted_formats: Collection[str] = FORMATS) -> dict[str, Any]:
    """Parse a vector file, and validate its format, its schema and the checksum of its input.

    Parameters
    ----------
    content : bytes
        The file.
    accepted_formats : collection of str
        The values that the field `format` may have.

    Returns
    -------
    dict
        The JSON document.

    Raises
    ------
    ValueError
        Names the first invalid field.
    """
    document = parse_document(content, accepted_formats)
    decode_values(document["input"])
    return document


def encode_vector(vector: AnyVector) -> bytes:
    """Return the canonical bytes of a vector's file, with one row of a table on each line."""
    return (_format_json(vector.document, "") + "\n").encode()


def _format_json(value: Any, indent: str) -> str:
    inner = indent + " "
    if isinstance(value, dict) and value:
        lines = [f"{inner}{json.dumps(key)}: {_format_json(item, inner)}" for key, item in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if (
        isinstance(value, list)
        and value
        and isinstance(value[0], list)
        and isinstance(value[0][0], str | list)
    ):
        return "[\n" + ",\n".join(inner + json.dumps(row) for row in value) + f"\n{indent}]"
    return json.dumps(value, ensure_ascii=False)
