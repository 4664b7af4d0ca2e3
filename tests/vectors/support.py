"""What the vector tests share."""

import json

from pca_vectors import load_corpus
from pca_vectors.files import CORPUS, get_file_name

VECTORS = {vector.id: vector for vector in load_corpus()}


def select_tagged(tag):
    return [vector for vector in VECTORS.values() if tag in vector.tags]


def read_bundled_document(name):
    return json.loads((CORPUS / get_file_name(name)).read_bytes())


def write_document(directory, document):
    path = directory / "vector.json"
    path.write_text(json.dumps(document), encoding="utf-8")
    return path


def iterate_leaves(value, location=()):
    """Each scalar of a JSON value, with the keys that lead to it."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from iterate_leaves(item, (*location, key))
    else:
        yield location, value


def mutate_document(name, location, value):
    """A bundled vector's document, with one value replaced."""
    document = container = read_bundled_document(name)
    for key in location[:-1]:
        container = container[key]
    container[location[-1]] = value
    return document
