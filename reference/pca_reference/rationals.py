"""The exact values of results that are rational, which only exact algebra can place on a rounding boundary.

An eigenvalue t of the pencil generates a number field, whose elements are polynomials modulo the minimal
polynomial of t. An axis is √D·y / √yₚ, where y is a vector over that field, p is the axis's pivot, and D is
the scatter's diagonal for a correlation matrix and I otherwise. `docs/proofs.md` has the derivation.

Each `find_` method returns None unless it proves the value rational.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat, fmpq_poly

from pca_reference.balls import ZERO, Ball
from pca_reference.costs import check_exact_cost, estimate_projection_seconds
from pca_reference.enclosure import Enclosure
from pca_reference.exact import Integers, floor_sqrt, get_bit_length, to_flint
from pca_reference.limits import UnprovedError
from pca_reference.ties import Ties

EIGENVALUE = fmpq_poly([0, 1])


@dataclass(frozen=True)
class _ExactAxis:
    """The vector y of one axis, over the field of polynomials modulo `modulus`."""

    modulus: fmpq_poly
    entries: list[fmpq_poly]
    inverse_pivot: fmpq_poly  # 1 / yₚ

    def dot(self, vector: Sequence[Fraction]) -> fmpq_poly:
        return sum((y * _to_fmpq(x) for y, x in zip(self.entries, vector, strict=True)), fmpq_poly())

    def multiply_normalized(self, left: fmpq_poly, right: fmpq_poly) -> fmpq_poly:
        """Return left · right / yₚ."""
        return left * right % self.modulus * self.inverse_pivot % self.modulus


class RationalValues:
    """Exact values for one enclosure, whose balls supply signs and pivots."""

    def __init__(self, enclosure: Enclosure, ties: Ties) -> None:
        self.enclosure = enclosure
        self._problem = enclosure.problem
        self._ties = ties
        self._axes: dict[int, _ExactAxis] = {}

    def find_variance(self, k: int) -> Fraction | None:
        """Return λₖ, for k below the rank."""
        return _multiply(_to_fraction(EIGENVALUE % self._get_modulus(k)), self._problem.unit)

    def find_variance_sum(self, count: int) -> Fraction | None:
        """Return the sum of the first `count` variances."""
        problem = self._problem
        if count >= self.enclosure.rank and not self.enclosure.negative:
            return (
                Fraction(problem.column_count)
                if problem.standardize
                else problem.scale * problem.diagonal.sum()
            )
        value = sum(self.enclosure.variances[:count], ZERO)
        return self._sum_elements(count, lambda _: EIGENVALUE * _to_fmpq(problem.unit), value)

    def find_share(self, k: int, is_cumulative: bool) -> Fraction | None:
        """Return λₖ, or the sum up to λₖ, over the total variance."""
        rank = self.enclosure.rank
        if len(self.enclosure.positive) == 1:
            return Fraction(min(k + 1, rank) if is_cumulative else 1, rank)
        part = self.find_variance_sum(k + 1) if is_cumulative else self.find_variance(k)
        total = self.find_variance_sum(rank) if part else None
        return None if total is None else _multiply(part, 1 / total)

    def find_component(self, k: int, i: int) -> Fraction | None:
        """Return the magnitude of entry i of axis k."""
        return find_square_root(_to_fraction(self._square_component(k, i)))

    def find_loading(self, k: int, i: int) -> Fraction | None:
        """Return the magnitude of loading i of component k."""
        return find_square_root(_to_fraction(self._square_loading(k, i)))

    def find_communality(self, count: int, i: int, value: Ball) -> Fraction | None:
        """Return the sum of column i's first `count` squared loadings, which `value` encloses."""
        return self._sum_elements(count, lambda k: self._square_loading(k, i), value)

    def find_score(self, k: int, deviations: Sequence[Fraction]) -> Fraction | None:
        """Return the magnitude of score k of a row with these deviations from the mean."""
        axis = self._get_axis(k)
        square = _to_fraction(axis.multiply_normalized(dot := axis.dot(deviations), dot))
        return find_square_root(_multiply(square, self._problem.unit / self._problem.scale))

    def find_projection(
        self, count: int, deviations: Sequence[Fraction], i: int, value: Ball
    ) -> Fraction | None:
        """Return deviation i, which `value` encloses, of a training row rebuilt from `count` components."""
        if count >= self.enclosure.rank or not self._problem.diagonal[i]:
            return deviations[i]

        def get_term(k: int) -> fmpq_poly:
            axis = self._get_axis(k)
            return axis.multiply_normalized(axis.entries[i], axis.dot(deviations)) * int(self._weights[i])

        return self._sum_elements(count, get_term, value)

    def find_combination(self, scores: Sequence[Fraction], i: int, value: Ball) -> Fraction | None:
        """Return deviation i, which `value` encloses, of the row that has these leading scores."""
        problem, terms, radicands = self._problem, {}, set()
        for k, score in enumerate(scores):
            if score and (k >= self.enclosure.rank or problem.diagonal[i]):
                square = self._square_component(k, i) * _to_fmpq(
                    self._weights[i] * problem.scale / problem.unit
                )
                terms[k] = square * _to_fmpq(score**2)
                if (constant := _to_fraction(square)) is None or find_square_root(constant) is None:
                    radicands.add(constant or Fraction(-k))  # equal constants share one square root
        return self._identify_sum(terms, len(radicands), value)

    @cached_property
    def _weights(self) -> Integers:
        """The diagonal of D."""
        return (
            self._problem.diagonal
            if self._problem.standardize
            else np.ones(self._problem.column_count, object)
        )

    def _square_component(self, k: int, i: int) -> fmpq_poly:
        axis = self._get_axis(k)
        return axis.multiply_normalized(axis.entries[i], axis.entries[i]) * int(self._weights[i])

    def _square_loading(self, k: int, i: int) -> fmpq_poly:
        square = self._square_component(k, i) * EIGENVALUE % self._get_modulus(k)
        return square * fmpq(self._weights[i], self._problem.diagonal[i])

    def _sum_elements(
        self, count: int, get_element: Callable[[int], fmpq_poly], value: Ball
    ) -> Fraction | None:
        """Sum one field element for each of the first `count` components with a positive variance."""
        terms = {}
        conjugates: dict[tuple[Any, ...], list[fmpq_poly]] = defaultdict(list)
        for space in self.enclosure.positive:
            if indices := range(space.indices.start, min(space.indices.stop, count)):
                modulus = self._get_modulus(indices.start)
                terms[indices.start] = sum(map(get_element, indices), fmpq_poly()) % modulus
                conjugates[tuple(modulus.coeffs())].append(terms[indices.start])
        total = fmpq_poly()
        for coefficients, elements in conjugates.items():
            modulus = fmpq_poly(list(coefficients))
            if all(element.degree() <= 0 for element in elements):
                total += sum(elements)
            elif elements.count(elements[0]) == modulus.degree():
                # One element summed over all roots is its trace, by Lagrange's interpolation formula.
                total += (elements[0] * modulus.derivative() % modulus)[modulus.degree() - 1]
            else:
                return self._identify_sum(terms, 0, value)
        return _to_fraction(total)

    def _identify_sum(self, terms: dict[int, fmpq_poly], root_count: int, value: Ball) -> Fraction | None:
        """Return a sum if its ball, `value`, is so narrow that it must be rational.

        Term k is an element of the field of λₖ, or ± its square root. `root_count` bounds the number of
        square roots that extend the fields. The sum x times a common denominator is an algebraic integer, and
        so is its difference from an integer, whose conjugates have a product of 0 or at least 1 in magnitude.
        """
        degree, denominator, conjugate_bound = 2**root_count, 1, 0
        for k, element in terms.items():
            modulus = self._get_modulus(k).numer()
            powers = max(element.degree(), 0)
            degree *= modulus.degree() if powers else 1
            denominator = math.lcm(denominator, int(element.denom() * modulus[modulus.degree()] ** powers))
            root_bound = 1 << modulus.height_bits() + 1
            conjugate_bound += 1 + (powers + 1) * root_bound**powers * (1 << element.numer().height_bits())
        scaled = value * Ball(denominator)
        nearest = scaled.get_bounds(1)[1] >> 1
        difference = scaled - Ball(nearest)
        separation_bits = degree * (denominator * conjugate_bound + abs(nearest)).bit_length()
        distance = Ball(0, abs(difference.midpoint) + difference.radius, difference.exponent)
        return Fraction(nearest, denominator) if distance.has_radius_below(-separation_bits) else None

    def _get_modulus(self, k: int) -> fmpq_poly:
        if k >= self.enclosure.rank:
            return EIGENVALUE
        return self._ties.find_minimal_polynomial(
            self.enclosure.axes.spaces_by_index[k], self.enclosure.spectrum
        )

    def _get_axis(self, k: int) -> _ExactAxis:
        """Return y for axis k, by exact Gram–Schmidt on the pivots that the enclosure has decided."""
        if k not in self._axes:
            modulus, pivots = self._get_modulus(k), self.enclosure.axes.get_pivots(k)
            first = k + 1 - len(pivots)
            for j, pivot in enumerate(pivots, first):
                if j not in self._axes:
                    entries = self._project_unit_vector(pivot, modulus, len(pivots))
                    for earlier in map(self._axes.__getitem__, range(first, j)):
                        weight = earlier.entries[pivot] * earlier.inverse_pivot % modulus
                        entries = [
                            (y - weight * x) % modulus for y, x in zip(entries, earlier.entries, strict=True)
                        ]
                    self._axes[j] = _ExactAxis(modulus, entries, _invert(entries[pivot], modulus))
        return self._axes[k]

    def _project_unit_vector(self, index: int, modulus: fmpq_poly, repeat_count: int) -> list[fmpq_poly]:
        """Return column `index` of D^(−1/2) P D^(−1/2), where P projects onto the eigenspace of t.

        With K the scatter and s a square-free polynomial that annihilates D⁻¹K, that matrix is
        q(D⁻¹K) D⁻¹ / s′(t), where q(x) = s(x) / (x − t).
        """
        problem, weights = self._problem, self._weights
        if modulus == EIGENVALUE and self.enclosure.negative:
            raise UnprovedError("the null space includes negative eigenvalues, so it has no exact projector")
        annihilator = fmpq_poly(self._ties.square_free_polynomial)
        if annihilator[0] != 0:
            annihilator *= EIGENVALUE  # wide data have zero eigenvalues that the pencil lacks
        degree, entry_bits = annihilator.degree(), get_bit_length(problem.diagonal)
        common_bits = sum(map(int.bit_length, set(weights)))
        shape = problem.order, problem.column_count
        result_bits = degree * (entry_bits + common_bits)
        seconds = estimate_projection_seconds(
            degree, modulus.degree(), shape, entry_bits + common_bits, result_bits
        )
        check_exact_cost("an exact eigenvector", seconds * repeat_count, problem.order)

        common = math.lcm(*set(weights))
        multipliers = common // weights
        krylov = [multipliers * (np.arange(problem.column_count) == index).astype(object)]
        while len(krylov) < degree:  # item j is common^(j + 1) · (D⁻¹K)^j D⁻¹ e
            krylov.append(problem.multiply_scatter(krylov[-1]) * multipliers)
        inverse, quotient, coefficients = _invert(annihilator.derivative(), modulus), fmpq_poly(), []
        for j in reversed(range(degree)):  # Horner's rule gives the coefficients of q
            quotient = (quotient * EIGENVALUE + inverse * annihilator[j + 1]) % modulus
            coefficients.append([quotient[power] / common ** (j + 1) for power in range(modulus.degree())])
        column = fmpq_mat(to_flint(np.array(krylov).T)) * fmpq_mat(coefficients[::-1])
        return list(map(fmpq_poly, column.tolist()))


def find_square_root(square: Fraction | None) -> Fraction | None:
    """Return the square root of a rational number if that is rational."""
    if square is None:
        return None
    root = Fraction(floor_sqrt(square.numerator), floor_sqrt(square.denominator))
    return root if root * root == square else None


def _invert(element: fmpq_poly, modulus: fmpq_poly) -> fmpq_poly:
    _, inverse, _ = (element % modulus).xgcd(modulus)
    return inverse


def _multiply(value: Fraction | None, factor: Fraction) -> Fraction | None:
    return None if value is None else value * factor


def _to_fraction(element: fmpq_poly) -> Fraction | None:
    return Fraction(int(element[0].p), int(element[0].q)) if element.degree() <= 0 else None


def _to_fmpq(value: Fraction) -> fmpq:
    return fmpq(value.numerator, value.denominator)
