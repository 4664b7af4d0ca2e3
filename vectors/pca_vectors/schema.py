"""Parse a vector file and validate it: the JSON Schema, and the lengths that a schema cannot express."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator
from decimal import Decimal
from functools import cache
from pathlib import Path
from textwrap import shorten
from typing import Any

REAL_FORMAT = "pca-vector/1"
COMPLEX_FORMAT = "pca-complex-vector/1"
FORMATS = {  # the value of the field `format`, and its JSON Schema
    REAL_FORMAT: Path(__file__).with_name("pca-vector-1.schema.json"),
    COMPLEX_FORMAT: Path(__file__).with_name("pca-complex-vector-1.schema.json"),
}
MAX_CELLS = 20_000_000
EXACT_INTEGER_LIMIT = 2**53  # so that a language with only doubles can expand a recipe


def parse_document(content: bytes, accepted_formats: Collection[str] = FORMATS) -> dict[str, Any]:
    """Parse and validate a file's JSON. A ValueError names the first field that is malformed."""
    try:
        # As a Decimal, 2.0 does not pass for an integer.
        document = json.loads(content, parse_float=Decimal, object_pairs_hook=_reject_duplicate_keys)
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ValueError(f"not JSON, or truncated: {error}") from None
    if not isinstance(document, dict) or "format" not in document:
        raise ValueError(f'not a PCA vector: it has no field "format": "{REAL_FORMAT}"')
    if document["format"] not in list(accepted_formats):
        expected = " or ".join(map(repr, accepted_formats))
        raise ValueError(f"format: {document['format']!r} is not supported here; expected {expected}")
    check_document(document)
    return document


def _reject_duplicate_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Parsers differ on which of two equal keys they keep, so a reader could get an unproved value."""
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise ValueError(f"the field {key!r} is given {count} times")
    return dict(pairs)


def check_document(document: dict[str, Any]) -> None:
    """Raise ValueError, naming the field, unless the document is valid for its format."""
    for error in _build_validator(document["format"]).iter_errors(document):
        # A schema title is clearer than a pattern, and never quotes a whole table.
        description = error.schema.get("title") if error.validator in ("pattern", "oneOf") else None
        problem = f"must be {description}" if description else shorten(error.message, 150)
        raise ValueError(f"{error.json_path.removeprefix('$').lstrip('.') or 'top level'}: {problem}")
    _check_lengths(document)
    if "recipe" in document["input"]:
        check_recipe(document["input"])
    for name in document.get("published", {}).get("wrong", ()):
        if name not in document["published"]["printed"]:
            raise ValueError(f"published.wrong: {name!r} is not among the printed figures")


def check_recipe(block: dict[str, Any]) -> None:
    """Refuse a recipe that two languages could expand to different values."""
    if _bound_recipe_sums(block["recipe"], block["shape"][0]) >= EXACT_INTEGER_LIMIT:
        raise ValueError("input.recipe: its sums can reach 2^53")
    if block["dtype"] == "int64" and any(block["recipe"]["exponents"]):
        raise ValueError("input.recipe.exponents: must be 0 for int64")


def _bound_recipe_sums(recipe: dict[str, Any], row_count: int) -> int:
    bound = max(abs(int(entry)) for row in recipe["cycle"] for entry in row)
    bound += row_count * max(abs(int(step)) for step in recipe["trend"])
    if noise := recipe.get("noise"):
        magnitudes = [abs(int(weight)) * noise["amplitude"] for weight in noise["weights"]]
        bound += sum(magnitudes) * noise["amplitude"] if noise["mixed"] else max(magnitudes)
    return bound


@cache
def _build_validator(format_name: str) -> Any:
    from jsonschema import Draft202012Validator, ValidationError, validators

    schema = json.loads(FORMATS[format_name].read_bytes())
    is_number = re.compile(schema["$defs"]["number"]["pattern"]).fullmatch

    def resolve_reference(validator: Any, target: str, instance: Any, parent: Any) -> Iterator[Any]:
        # jsonschema would take minutes over a large table, so it validates only the invalid rows.
        is_row = target == "#/$defs/numbers" and isinstance(instance, list)
        if not (is_row and all(isinstance(cell, str) and is_number(cell) for cell in instance)):
            yield from Draft202012Validator.VALIDATORS["$ref"](validator, target, instance, parent)

    def match_pattern(validator: Any, pattern: str, instance: Any, parent: Any) -> Iterator[Any]:
        # Python's $ would let a final newline through.
        if isinstance(instance, str) and not re.fullmatch(pattern, instance):
            yield ValidationError(f"does not match {pattern}")

    return validators.extend(Draft202012Validator, {"$ref": resolve_reference, "pattern": match_pattern})(
        schema
    )


def _check_lengths(document: dict[str, Any]) -> None:
    block, expected = document["input"], document["expected"]
    n, m = block["shape"]
    is_data = block["kind"] == "data"
    count, axis_count = min(n, m), len(expected["components"])

    def require_condition(condition: bool, field: str, problem: str) -> None:
        if not condition:
            raise ValueError(f"{field}: {problem}")

    def require_shape(field: str, length: int, width: int | None = None) -> None:
        block, name = field.split(".")
        entries = document[block][name]
        require_condition(len(entries) == length, field, f"has {len(entries)} entries, not {length}")
        for index, row in enumerate(entries if width is not None else ()):
            require_condition(len(row) == width, f"{field}[{index}]", f"has {len(row)} entries, not {width}")

    require_condition(n * m <= MAX_CELLS, "input.shape", f"is past the limit of {MAX_CELLS:,} cells")
    require_condition(is_data or n == m, "input.shape", "a matrix must be square")
    require_condition(not is_data or document["ddof"] < n, "ddof", "must be less than the number of rows")
    if "rows" in block:
        require_shape("input.rows", n, m)
    require_condition(expected["rank"] <= count, "expected.rank", f"exceeds the {count} components")
    require_condition(axis_count <= count, "expected.components", f"has more than {count} axes")
    require_condition(
        len(expected["loadings"]) in (0, axis_count),
        "expected.loadings",
        f"must have {axis_count} rows, or none",
    )
    require_condition(
        all(row < n for row in expected["score_rows"]), "expected.score_rows", f"must be below {n}"
    )
    boundaries = [0] + [stop for _, stop in expected["clusters"]]
    in_order = all(
        boundary == start < stop
        for boundary, (start, stop) in zip(boundaries, expected["clusters"], strict=False)
    )
    require_condition(
        in_order and boundaries[-1] == count, "expected.clusters", f"must cover 0 to {count} in order"
    )
    require_condition(
        axis_count in boundaries or axis_count > expected["rank"],
        "expected.components",
        "stops inside a cluster",
    )
    require_shape("expected.variances", count)
    require_shape("expected.ratios", count)
    require_shape("expected.column_variances", m)
    require_shape("expected.components", axis_count, m)
    require_shape("expected.loadings", len(expected["loadings"]), m)
    require_shape("expected.scores", len(expected["score_rows"]), axis_count)
    require_shape("budgets.components", axis_count)
    if is_data:
        require_shape("expected.mean", m)
        require_shape("budgets.mean", m)
