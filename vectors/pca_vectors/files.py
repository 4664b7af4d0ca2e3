"""Load and save vector files."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from .codec import AnyVector, decode_document, encode_vector
from .output_files import check_output_paths, write_files
from .schema import COMPLEX_FORMAT, FORMATS, REAL_FORMAT
from .vector import ComplexVector, Vector

CORPUS = Path(__file__).with_name("data")
COMPLEX_CORPUS = Path(__file__).with_name("complex_data")
CHECKER = Path(__file__).with_name("check.mjs")


def load_corpus() -> list[Vector]:
    """Load the bundled real vectors.

    Returns
    -------
    list of Vector
        Sorted by id. The files are trusted, so they are not validated, and inputs are decoded on demand.
    """
    return list(map(Vector, _read_bundled_documents(CORPUS)))


def load_complex_corpus() -> list[ComplexVector]:
    """Load the bundled complex vectors.

    Returns
    -------
    list of ComplexVector
        Sorted by id. Every id starts with "complex-".
    """
    return list(map(ComplexVector, _read_bundled_documents(COMPLEX_CORPUS)))


def _read_bundled_documents(directory: Path) -> list[dict[str, Any]]:
    documents = (json.loads(path.read_bytes()) for path in list_vector_paths(directory))
    return sorted(documents, key=lambda document: document["id"])


def load_vector(path: str | os.PathLike[str]) -> Vector:
    """Load one real vector, and validate its schema and its input's checksum. Its results are not proved.

    Parameters
    ----------
    path : str or path-like
        A file of the format "pca-vector/1".

    Returns
    -------
    Vector

    Raises
    ------
    ValueError
        Names the file and the first invalid field.
    """
    return Vector(load_document(path, REAL_FORMAT))


def load_complex_vector(path: str | os.PathLike[str]) -> ComplexVector:
    """Load one complex vector, validated as by `load_vector`.

    Parameters
    ----------
    path : str or path-like
        A file of the format "pca-complex-vector/1".

    Returns
    -------
    ComplexVector
    """
    return ComplexVector(load_document(path, COMPLEX_FORMAT))


def load_document(path: str | os.PathLike[str], *accepted_formats: str) -> dict[str, Any]:
    """Read and validate a file of one of these formats. A ValueError names the file."""
    try:
        return decode_document(Path(path).read_bytes(), accepted_formats)
    except OSError as error:
        raise ValueError(f"{path}: {error.strerror}") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def load_folder(path: str | os.PathLike[str]) -> list[Vector]:
    """Load every vector in a directory, validated as by `load_vector`.

    Parameters
    ----------
    path : str or path-like
        The directory. Subdirectories are not searched.

    Returns
    -------
    list of Vector
        Sorted by id.

    Raises
    ------
    ValueError
        If the directory holds no vector, a file is invalid, or two files have the same id.
    """
    loaded: dict[str, tuple[Path, Vector]] = {}
    for file in list_vector_paths(Path(path)):
        vector = load_vector(file)
        if vector.id in loaded:
            raise ValueError(f"{file}: id: {vector.id!r} is also the id of {loaded[vector.id][0]}")
        loaded[vector.id] = file, vector
    return [loaded[vector_id][1] for vector_id in sorted(loaded)]


def list_vector_paths(directory: Path) -> list[Path]:
    """List a directory's JSON files other than the schemas. Raise ValueError if there is none."""
    if not directory.is_dir():
        raise ValueError(f"{directory}: not a directory")
    schema_names = {schema.name for schema in FORMATS.values()}
    paths = sorted(path for path in directory.glob("*.json") if path.name not in schema_names)
    if not paths:
        raise ValueError(f"{directory}: holds no vector (*.json)")
    return paths


def get_file_name(vector_id: str) -> str:
    return f"{vector_id}.json"


def encode_files(vectors: Iterable[AnyVector]) -> dict[str, bytes]:
    """Map each vector's file name to its bytes. Raise ValueError if different vectors share an id."""
    contents: dict[str, bytes] = {}
    for vector in vectors:
        content = encode_vector(vector)
        if contents.setdefault(get_file_name(vector.id), content) != content:
            raise ValueError(f"two different vectors have the id {vector.id!r}")
    return contents


def write_directory(
    directory: Path, contents: Mapping[str, bytes], input_paths: Iterable[Path] = ()
) -> list[Path]:
    """Write the named files atomically. Raise ValueError if one would replace an input or another output."""
    directory.mkdir(parents=True, exist_ok=True)
    paths = [directory / name for name in contents]
    check_output_paths(paths, input_paths)
    write_files(zip(paths, contents.values(), strict=True))
    return paths


def save_vectors(vectors: Iterable[AnyVector], directory: str | os.PathLike[str]) -> list[Path]:
    """Write each vector to ID.json. No file changes until all have been written in full.

    Parameters
    ----------
    vectors : iterable of Vector or ComplexVector
    directory : str or path-like
        Created if it does not exist.

    Returns
    -------
    list of Path
        The files written.

    Raises
    ------
    ValueError
        If two different vectors would be written to the same file.
    """
    return write_directory(Path(directory), encode_files(vectors))
