"""Golden vectors for principal component analysis. `docs/vector-format.md` specifies the files."""

from .files import (
    load_complex_corpus,
    load_complex_vector,
    load_corpus,
    load_folder,
    load_vector,
    save_vectors,
)
from .make import make_vector
from .tags import TAGS
from .vector import ComplexExpected, ComplexVector, Expected, Vector

__all__ = [
    "TAGS",
    "ComplexExpected",
    "ComplexVector",
    "Expected",
    "Vector",
    "load_complex_corpus",
    "load_complex_vector",
    "load_corpus",
    "load_folder",
    "load_vector",
    "make_vector",
    "save_vectors",
]
