"""The zoo's two lists. A PCA joins one by its decorator, in any file under faulty/ or correct/."""

import pkgutil
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path


@dataclass(frozen=True)
class Faulty:
    pca: object
    clause: str
    cause: str | None
    case_prefix: str


_FAULTY, _CORRECT = {}, {}


def faulty(clause, cause, case_prefix=""):
    """Record the clause that must catch this PCA, and the cause that the suite must give.

    With `case_prefix`, the test runs only the default cases whose ids start with it. If `cause` is
    None, the test asserts only that the fault is caught.
    """

    def record(pca):
        _add(_FAULTY, pca.__name__, Faulty(pca, clause, cause, case_prefix))
        return pca

    return record


def correct(pca, name=None):
    _add(_CORRECT, name or pca.__name__, pca)
    return pca


def load_faulty_pcas():
    _import_all("faulty")
    return dict(sorted(_FAULTY.items()))


def load_correct_pcas():
    _import_all("correct")
    return dict(sorted(_CORRECT.items()))


def _add(listed, name, entry):
    assert name not in listed, f"two PCAs are named {name}"
    listed[name] = entry


def _import_all(directory):
    for module in pkgutil.iter_modules([str(Path(__file__).with_name(directory))]):
        import_module(f"tests.zoo.{directory}.{module.name}")
