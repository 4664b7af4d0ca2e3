"""Ask one of the solvers for eigenpairs. Nothing here is trusted: the certificate checks the proposal."""

from __future__ import annotations

import math
import threading
from itertools import pairwise

import numpy as np
from mpmath import MPContext

from pca_reference.certificate import Proposal
from pca_reference.doubling import solve_by_doubling
from pca_reference.exact import Integers, to_integer_array
from pca_reference.jacobi import Vector, jacobi_eigen
from pca_reference.preconditioning import precondition_columns, precondition_symmetric
from pca_reference.problems import FixedPoint, Problem
from pca_reference.small import solve_small
from pca_reference.svd import jacobi_svd
from pca_reference.wide import WideProblem

GUARD_BITS = 12
SOLVER_NOISE = 255  # bounds the rounding errors of the fast route, in units of the last bit
MIN_UNRESOLVED_BITS = 64
MAX_UNRESOLVED_BITS = 128
_thread_state = threading.local()


def propose_eigenpairs(problem: Problem, matrix: FixedPoint, bits: int, method: str) -> Proposal:
    """Return approximate eigenpairs of `matrix`, to about `bits` bits."""
    value_bits = max(0, bits - matrix.size)
    if method == "refine":
        noise = (2 * matrix.error << value_bits) + SOLVER_NOISE
        solution = solve_small(matrix.entries, value_bits, bits)
        values, vectors = solution or solve_by_doubling(matrix.entries << value_bits, bits, noise)
        return Proposal(values, value_bits, vectors, bits)
    mp = _get_thread_context()
    mp.prec = bits + GUARD_BITS
    if method == "svd":
        values, axes = _solve_by_svd(problem, matrix, bits, mp)
    else:
        values, axes = jacobi_eigen(*_to_mpmath(precondition_symmetric(matrix.entries, mp.prec), mp))
    return Proposal(
        to_integer_array(int(mp.ldexp(value, value_bits)) for value in values),
        value_bits,
        to_integer_array([int(mp.ldexp(entry, bits)) for entry in axis] for axis in axes),
        bits,
    )


def estimate_lost_bits(problem: Problem) -> int:
    """Estimate the bits that small variances and small gaps will cost. A wrong estimate only costs time."""
    matrix = problem.estimate_matrix(64 if problem.standardize else 2 * MAX_UNRESOLVED_BITS)
    values = np.linalg.eigvalsh(matrix).tolist()[::-1][: problem.rank_limit]
    if not values or values[0] <= 0:
        return 0
    gap = min(larger - smaller for larger, smaller in pairwise([*values, 0]))
    if gap > values[0] * 2.0**-44:
        return int(math.log2(values[0] / gap)) + 1
    if problem.standardize:
        return MAX_UNRESOLVED_BITS
    sizes = [int.bit_length(entry) for entry in problem.diagonal if entry]
    if (spread := max(sizes) - min(sizes)) > MIN_UNRESOLVED_BITS // 2 and not isinstance(
        problem, WideProblem
    ):
        return spread + 12
    # Gaps that the rounding of the input opens are rarely far below the input's own last bit.
    size = math.frexp(matrix.diagonal().max())[1]
    return max(min(max(size, MIN_UNRESOLVED_BITS), MAX_UNRESOLVED_BITS), spread + 12)


def _get_thread_context() -> MPContext:
    """Return this thread's own mpmath context. The global `mp` belongs to the caller."""
    if not hasattr(_thread_state, "context"):
        _thread_state.context = MPContext()
    return _thread_state.context


def _solve_by_svd(
    problem: Problem, matrix: FixedPoint, bits: int, mp: MPContext
) -> tuple[Vector, list[Vector]]:
    if problem.data is None:
        # With no data, decompose the matrix. The shift makes it definite, so that σ = λ + shift.
        shift = matrix.entries.trace()
        shifted = matrix.entries + shift * np.eye(problem.order, dtype=object)
        singular_values, axes = jacobi_svd(*_to_mpmath(precondition_columns(shifted, mp.prec), mp))
        return [value - shift for value in singular_values], axes
    factor = problem.get_factor(bits)
    columns = factor.entries if isinstance(problem, WideProblem) else factor.entries.T
    singular_values, axes = jacobi_svd(*_to_mpmath(precondition_columns(columns, mp.prec), mp))
    unit = factor.scale / matrix.scale
    return [value**2 * unit.numerator / unit.denominator for value in singular_values], axes


def _to_mpmath(matrices: tuple[Integers, Integers], mp: MPContext) -> tuple[list[Vector], list[Vector]]:
    """Convert two fixed-point matrices whose fractional bits are the context's precision."""
    exponent = -mp.prec
    first, second = ([[mp.mpf((entry, exponent)) for entry in row] for row in rows] for rows in matrices)
    return first, second
