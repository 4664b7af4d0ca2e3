"""The clauses. Each is a pure function from an evaluation context to a measurement.

The order of these imports is that of the specification and of every table. Features add their own clauses.
"""

# isort: off
from pca_conformance.clauses import spectrum, scores, loadings, fitted_model, invariance, state  # noqa: F401
from pca_conformance.clauses import invalid_input, grades  # noqa: F401
from pca_conformance.clauses.registry import CLAUSES, Clause

__all__ = ["CLAUSES", "Clause"]
