"""Variances as roots of an exact polynomial, and axes from linear systems in ball arithmetic."""

from __future__ import annotations

import random
from collections.abc import Callable
from functools import cached_property
from itertools import combinations, dropwhile, pairwise
from operator import mul
from typing import Any

from flint import acb_mat, arb, arb_mat, fmpq, fmpq_mat, fmpz_mat, fmpz_poly

from .digits import Undecided, is_greater

Projector = Callable[[int], arb_mat]  # i ↦ P eᵢ
INVERSE_TOLERANCE = 2**18


class Problem:
    """The exact moments of an input, which is `integers / scale`. `ddof` is None for a matrix.

    The covariance is unit · G. The matrix to analyse is A = √W G √W, where the diagonal W holds `weights`,
    and it is similar to the rational G W. For data G = CᵀC, with C the centred integers. Wide data use the
    smaller C W Cᵀ, which has the same non-zero eigenvalues. `core` is G, or C for wide data.

    Complex input has two columns, real and imaginary, for each variable. It is replaced by its real
    embedding, in which every index, eigenvalue and dimension occurs `part_count` = 2 times.
    """

    def __init__(
        self, integers: fmpz_mat, scale: int, ddof: int | None, standardize: bool, is_complex: bool
    ) -> None:
        n, m = integers.nrows(), integers.ncols()
        self.part_count = 2 if is_complex else 1
        self.columns, self.count, self.wide = m, min(n * self.part_count, m), n * self.part_count < m
        if ddof is None:
            integers = _embed_complex(integers, -1) if is_complex else integers
            _check_covariance(integers)
            self.core, unit = integers + integers.transpose(), fmpq(1, 2 * scale)
        else:
            ones = fmpz_mat(n, 1, [1] * n)
            sums = ones.transpose() * integers
            self.means = [fmpq(total, n * scale) for total in sums.entries()]
            self.centred, self.centred_unit = integers * n - ones * sums, fmpq(1, n * scale)
            self.centred = _embed_complex(self.centred, 1) if is_complex else self.centred
            unit = self.centred_unit**2 / (n - ddof)
            self.core = self.centred if self.wide else self.centred.transpose() * self.centred
        if self.wide:
            diagonal = [sum(x * x for x in column) for column in self.centred.transpose().tolist()]
        else:
            diagonal = [self.core[i, i] for i in range(m)]
        if min(diagonal) < 0 or (standardize and min(diagonal) == 0):
            column = diagonal.index(min(diagonal)) // self.part_count
            raise ValueError(f"input: column {column} has no positive variance")
        self.column_variances = [unit * entry for entry in diagonal]
        self.weights = [fmpq(1, entry) if standardize else unit for entry in diagonal]
        self.standardize = standardize

    @cached_property
    def polynomial(self) -> fmpz_poly:
        """Its roots, times weights[0], are A's non-zero eigenvalues."""
        relative = [weight / self.weights[0] for weight in self.weights]
        weighted = fmpq_mat([list(map(mul, row, relative)) for row in self.core.tolist()])
        similar = weighted * fmpq_mat(self.centred).transpose() if self.wide else weighted
        coefficients = similar.charpoly().numer().coeffs()
        return fmpz_poly(list(dropwhile(lambda coefficient: coefficient == 0, coefficients)))


def _embed_complex(parts: fmpz_mat, sign: int) -> fmpz_mat:
    """Replace each a + ib by [[a, b], [−b, a]], after conjugating if `sign` is −1."""
    rows = []
    for row in parts.tolist():
        pairs = [(a, sign * b) for a, b in zip(row[::2], row[1::2], strict=True)]
        rows += [[x for a, b in pairs for x in (a, b)], [x for a, b in pairs for x in (-b, a)]]
    return fmpz_mat(rows)


def _check_covariance(matrix: fmpz_mat) -> None:
    """Scaled to a unit diagonal, it must be within m / INVERSE_TOLERANCE of symmetric and of semidefinite."""
    m = matrix.nrows()
    for i, j in combinations(range(m), 2):
        if ((matrix[i, j] - matrix[j, i]) * INVERSE_TOLERANCE) ** 2 > m**2 * abs(matrix[i, i] * matrix[j, j]):
            raise ValueError(f"input: [{i}][{j}] and [{j}][{i}] differ, so the matrix is not symmetric")
    shifted = (matrix + matrix.transpose()) * INVERSE_TOLERANCE
    for i in range(m):
        shifted[i, i] += 2 * m * matrix[i, i]
    # The polynomial is the product of x + λ over real λ: it has a negative coefficient just if some λ < 0.
    if min((-shifted).charpoly().coeffs()) < 0:
        raise ValueError("input: the matrix is not positive semidefinite")


class Spectrum:
    """A problem's eigenvalues and axes, as balls at the current precision."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        roots = [arb(weight).sqrt() for weight in problem.weights]
        self.factor = arb_mat([list(map(mul, row, roots)) for row in problem.core.tolist()])  # G√W or C√W
        if problem.wide:
            self.symmetric = self.factor * self.factor.transpose()
        else:
            self.symmetric = arb_mat([list(map(mul, row, roots)) for row in self.factor.transpose().tolist()])
        # A correlation matrix has a huge exact polynomial, which is worth forming only to settle ties.
        nonzero = (problem.standardize and self._enclose_simple_eigenvalues()) or self._isolate_roots()
        positive = [(value, multiplicity) for value, multiplicity in nonzero if is_greater(value, 0)]
        # Each distinct one with its exact multiplicity, largest first. The rest count as zero.
        self.eigenvalues = sorted(positive, key=lambda pair: pair[0].mid(), reverse=True)
        if any(larger.overlaps(smaller) for (larger, _), (smaller, _) in pairwise(self.eigenvalues)):
            raise Undecided  # midpoints alone prove no order

    def _isolate_roots(self) -> list[tuple[arb, int]]:
        """FLINT factors out repeated roots exactly, and returns disjoint balls with one root in each."""
        roots: Any = self.problem.polynomial.complex_roots()
        return [(root.real * self.problem.weights[0], multiplicity) for root, multiplicity in roots]

    def _enclose_simple_eigenvalues(self) -> list[tuple[arb, int]]:
        """The non-zero eigenvalues, if they are provably simple, and otherwise nothing.

        Each of FLINT's balls holds an eigenvalue. If as many as the exact rank are clear of zero and of
        each other, they hold one each, and there are no more.
        """
        try:
            balls = [ball.real for ball in acb_mat(self.symmetric).eig(multiple=True)]
        except ValueError:
            return []
        nonzero_balls = [ball for ball in balls if not ball.contains(0)]
        if len(nonzero_balls) != self.problem.core.rank() or any(
            a.overlaps(b) for a, b in combinations(nonzero_balls, 2)
        ):
            return []
        return [(ball, 1) for ball in nonzero_balls]

    def compute_axes(self, axis_count: int) -> list[list[arb]]:
        """The first canonical axes."""
        m = self.problem.columns
        basis: list[arb_mat] = []
        for value, multiplicity in self.eigenvalues:
            if len(basis) < axis_count:
                span = _compute_null_space(self.symmetric / value, multiplicity)
                if self.problem.wide:
                    span = self.factor.transpose() * span
                basis += _compute_canonical_basis(_build_projector(span), [], multiplicity, m)
        # What the axes of positive variance leave of the identity is the projector onto the null space.
        basis += _compute_canonical_basis(
            lambda i: _make_unit_column(m, i), basis, axis_count - len(basis), m
        )
        return [axis.entries() for axis in basis[:axis_count]]


def _compute_null_space(matrix: arb_mat, dimension: int) -> arb_mat:
    """Columns that span the null space of M − I, which is known to have exactly this dimension.

    Solve [M − I, B; Bᵀ, 0] [V; T] = [0; I] for any border B. If N spans the null space and the system is
    regular, which a successful ball solve proves, then BᵀN is regular too, or (Nc, 0) would be in its kernel.
    So the one solution is V = N (BᵀN)⁻¹, T = 0.
    """
    order = matrix.nrows()
    draw = random.Random(0).getrandbits  # the border decides only whether the proof succeeds
    border = [[arb((draw(64) - 2**63, -63)) for _ in range(dimension)] for _ in range(order)]
    rows = [row + edge for row, edge in zip(matrix.tolist(), border, strict=True)]
    rows += [[*edge, *[arb(0)] * dimension] for edge in zip(*border, strict=True)]
    for i in range(order):
        rows[i][i] -= 1
    right = [[int(i == order + k) for k in range(dimension)] for i in range(order + dimension)]
    return arb_mat(_solve_system(arb_mat(rows), arb_mat(right)).tolist()[:order])


def _build_projector(span: arb_mat) -> Projector:
    """P = V (VᵀV)⁻¹ Vᵀ."""
    dual = _solve_system(span.transpose() * span, span.transpose())
    return lambda i: span * (dual * _make_unit_column(span.nrows(), i))


def _compute_canonical_basis(
    projector: Projector, removed: list[arb_mat], axis_count: int, m: int
) -> list[arb_mat]:
    """The format's basis of the projector's range, once the unit vectors in `removed` are taken out of it."""
    basis: list[arb_mat] = []
    for i in range(m):  # a diagonal entry only shrinks, so a column passed over is never taken later
        if len(basis) >= axis_count:
            break
        column = projector(i)
        for axis in removed + basis:
            column -= axis * axis[i, 0]
        if is_greater(column[i, 0], 1 / (arb.pi() ** 2 * m)):
            basis.append(column / column[i, 0].sqrt())
    return basis


def _make_unit_column(length: int, i: int) -> arb_mat:
    column = arb_mat(length, 1)
    column[i, 0] = 1
    return column


def _solve_system(matrix: arb_mat, right: arb_mat) -> arb_mat:
    try:
        return matrix.solve(right)
    except ZeroDivisionError:  # not proved regular at this precision
        raise Undecided from None
