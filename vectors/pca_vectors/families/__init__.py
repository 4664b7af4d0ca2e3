"""The corpus's inputs. A family is a module whose `define_vectors()` yields them; ids are permanent."""

from . import (
    classics,
    field,
    hermitian,
    integers,
    matrices,
    positions,
    published,
    scales,
    shapes,
    spectra,
    textbook,
)
from .definition import VectorDefinition

__all__ = ["VectorDefinition", "collect_definitions"]

REAL_FAMILIES = (published, textbook, field, spectra, matrices, shapes, positions, scales, integers, classics)
COMPLEX_FAMILIES = (hermitian,)


def collect_definitions(is_complex: bool = False) -> dict[str, VectorDefinition]:
    """Return the definitions of the real corpus, or of the complex one, sorted by id."""
    definitions: dict[str, VectorDefinition] = {}
    for family in COMPLEX_FAMILIES if is_complex else REAL_FAMILIES:
        for definition in family.define_vectors():
            if definitions.setdefault(definition.id, definition) is not definition:
                raise ValueError(f"two definitions have the id {definition.id!r}")
    return dict(sorted(definitions.items()))
