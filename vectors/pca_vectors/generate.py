"""Build a corpus from its families, and compare it with a directory."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from .codec import AnyVector, encode_vector, wrap_document
from .families import VectorDefinition
from .files import get_file_name
from .inputs import decode_values
from .make import assemble_document, run_reference
from .parallel import map_in_parallel

DIGITS = 50
MAX_ROTATION_ORDER = 100  # of a vector that the two mpmath routes compute


def build_vector(definition: VectorDefinition, method: str) -> AnyVector:
    """Compute a definition's vector by one of the reference's methods."""
    block, standardize = definition.encode_input(), definition.standardize
    ddof = definition.ddof if definition.kind == "data" else None
    values, is_complex = decode_values(block), definition.dtype.startswith("complex")
    result = run_reference(values, definition.kind, standardize, ddof, DIGITS, method, is_complex)
    header = {
        "id": definition.id,
        "reason": definition.reason,
        "source": definition.source,
        "tags": definition.tags.split(),
        "standardize": standardize,
        "ddof": ddof,
        "digits": DIGITS,
    }
    published = {"published": definition.published} if definition.published else {}
    return wrap_document(assemble_document(header, block, result) | published)


def _build_for_corpus(definition: VectorDefinition) -> AnyVector:
    if not definition.published:
        return build_vector(definition, "auto")
    by_jacobi, by_svd = build_vector(definition, "jacobi"), build_vector(definition, "svd")
    if by_jacobi.document != by_svd.document:
        raise ArithmeticError(f"{definition.id}: the Jacobi and SVD routes disagree")
    return by_jacobi


def generate_vectors(
    definitions: Sequence[VectorDefinition], jobs: int | None = None, method: str | None = None
) -> list[AnyVector]:
    """Compute the vector of each definition, in up to `jobs` processes.

    With no `method`, published examples take both the Jacobi and the SVD route, and the rest the fast one.
    """
    build = partial(build_vector, method=method) if method else _build_for_corpus
    return map_in_parallel(build, definitions, "Generating", jobs)


def find_skip_reason(definition: VectorDefinition, method: str | None) -> str | None:
    """Return why `method` is not applied to this definition, or None if it is."""
    if method not in ("jacobi", "svd"):
        return None
    order = min(definition.encode_input()["shape"])
    return f"its order, {order}, is above {MAX_ROTATION_ORDER}" if order > MAX_ROTATION_ORDER else None


def find_outdated_vectors(vectors: Sequence[AnyVector], directory: Path) -> list[AnyVector]:
    """Return the vectors whose file in the directory is missing, or differs by a byte."""
    files = ((vector, directory / get_file_name(vector.id)) for vector in vectors)
    return [
        vector for vector, path in files if not path.is_file() or path.read_bytes() != encode_vector(vector)
    ]


def find_orphaned_files(directory: Path, ids: Iterable[str]) -> list[Path]:
    """Return the directory's JSON files that belong to none of these ids."""
    known_names = set(map(get_file_name, ids))
    return sorted(path for path in directory.glob("*.json") if path.name not in known_names)
