"""Start Jacobi's methods from a float64 solution, so that about three sweeps remain instead of ten.

The float64 eigenvectors are made orthonormal at the working precision, and the change of basis is applied in
exact integers. It is an orthogonal transformation like any rotation, so a poor float64 solution costs only
more sweeps.
"""

from __future__ import annotations

import numpy as np

from pca_reference.doubling import orthonormalize, transform_matrix
from pca_reference.exact import Integers, multiply_matrices, to_floats
from pca_reference.limbs import Floats

FLOAT_BITS = 60


def precondition_symmetric(matrix: Integers, bits: int) -> tuple[Integers, Integers]:
    """Return the nearly diagonal Q · matrix · Qᵀ, and the orthogonal Q, both times 2^bits."""
    basis = _to_orthogonal(np.linalg.eigh(to_floats(matrix))[1].T, bits)
    return transform_matrix(matrix << bits, basis, bits), basis


def precondition_columns(columns: Integers, bits: int) -> tuple[Integers, Integers]:
    """Return the nearly orthogonal rows of Q · columns, and the orthogonal Q, both times 2^bits."""
    basis = _to_orthogonal(np.linalg.svd(to_floats(columns), full_matrices=False)[0].T, bits)
    return multiply_matrices(basis, columns), basis


def _to_orthogonal(vectors: Floats, bits: int) -> Integers:
    entries = np.ldexp(vectors, FLOAT_BITS).astype(np.int64).astype(object)
    return orthonormalize(entries << bits >> FLOAT_BITS, bits)
