"""Exact algebra for what no precision can show: that eigenvalues are equal, zero or rational."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpq, fmpq_poly, fmpz, fmpz_poly, nmod_mat, nmod_poly

from pca_reference.certificate import Eigenspace, Spectrum
from pca_reference.costs import check_exact_cost, estimate_polynomial_seconds, estimate_rank_seconds
from pca_reference.exact import Integers, floor_divide, get_bit_length, to_flint
from pca_reference.limits import Undecided
from pca_reference.problems import Pencil, Problem
from pca_reference.progress import track_progress

PRIME = 2**61 - 1  # the first modulus; the others are the primes below it
MAX_GUESS_BITS = 1024  # of the denominator of a guessed eigenvalue


class Ties:
    """The exact facts about one problem, each computed when first needed and kept as precision rises.

    Polynomials are in the pencil's eigenvalue, which is a variance divided by `problem.unit`.
    """

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._multiplicities: dict[Fraction, int] = {}
        self._minimal_polynomials: dict[range, fmpq_poly] = {}

    def prove_multiplicities(self, spectrum: Spectrum) -> None:
        """Prove that each positive enclosure holds one value, and that one around zero holds only zeros."""
        for space in spectrum.spaces:
            if abs(space.centre) <= space.radius and not self._has_nullity(len(space.indices)):
                raise Undecided
        for space in spectrum.spaces:
            repeated = space.centre > space.radius and len(space.indices) > self._problem.multiplicity
            if repeated and self._find_rational_eigenvalue(space, spectrum) is None:
                # Each enclosure holds at least one distinct value, so equal counts leave one for each.
                count = len(spectrum.spaces)
                if self._modular_root_count > count or self.square_free_polynomial.degree() != count:
                    raise Undecided
                return

    def find_minimal_polynomial(self, space: Eigenspace, spectrum: Spectrum) -> fmpq_poly:
        """Return the monic irreducible polynomial of the eigenvalue in a proved, positive enclosure."""
        if space.indices not in self._minimal_polynomials:
            if (value := self._find_rational_eigenvalue(space, spectrum)) is not None:
                polynomial = fmpq_poly([-value.numerator, value.denominator])
            else:
                # The enclosure holds one root of the square-free polynomial, so one factor changes sign.
                unit = fmpq(*(spectrum.unit / self._problem.unit).as_integer_ratio())
                low, high = unit * (space.centre - space.radius), unit * (space.centre + space.radius)
                (polynomial,) = (factor for factor in self._factors if factor(low) * factor(high) <= 0)
            self._minimal_polynomials[space.indices] = polynomial / polynomial[polynomial.degree()]
        return self._minimal_polynomials[space.indices]

    def bound_spread_bits(self) -> int:
        """Return about the least number of bits between the largest and the smallest nonzero eigenvalue.

        Of a covariance matrix of rank r or more, λ₁ is at least the largest diagonal entry, and λᵣ is at most
        the sum of the diagonal without its r − 1 largest entries.
        """
        if self._problem.standardize:
            return 0
        matrix = self._problem.rank_matrix
        diagonal, rank = sorted(matrix.diagonal(), reverse=True), nmod_mat(to_flint(matrix), PRIME).rank()
        return int(diagonal[0].bit_length() - sum(diagonal[max(rank - 1, 0) :]).bit_length())

    @cached_property
    def square_free_polynomial(self) -> fmpz_poly:
        """The polynomial that has each distinct eigenvalue as a simple root."""
        pencil, order = self._pencil, self._problem.order
        coefficient_bits = sum(map(int.bit_length, pencil.denominators))
        coefficient_bits += order * (pencil.eigenvalue_bound + 1).bit_length()
        prime_count = (coefficient_bits + 1) // 60 + 1
        seconds = estimate_polynomial_seconds(order, get_bit_length(pencil.matrix), prime_count)
        check_exact_cost("the characteristic polynomial", seconds, order)

        denominator = math.prod(pencil.denominators, start=fmpz(1))
        polynomial, modulus, images = fmpz_poly(), fmpz(1), self._generate_modular_polynomials()
        for _ in track_progress(range(prime_count), "characteristic polynomial"):
            prime, image = next(images)
            step = (image * (denominator % prime) - nmod_poly(polynomial, prime)) * pow(
                modulus % prime, prime - 2, prime
            )
            polynomial += fmpz_poly(list(map(int, step.coeffs()))) * modulus
            modulus *= prime
        polynomial = fmpz_poly([c - modulus if 2 * c > modulus else c for c in polynomial.coeffs()])
        return polynomial // polynomial.gcd(polynomial.derivative())

    @cached_property
    def _factors(self) -> list[fmpq_poly]:
        return [fmpq_poly(factor) for factor, _ in self.square_free_polynomial.factor()[1]]

    @cached_property
    def _pencil(self) -> Pencil:
        return self._problem.get_pencil()

    def _generate_modular_polynomials(self) -> Iterator[tuple[int, Any]]:
        """Yield primes above 2^60, each with the characteristic polynomial modulo that prime."""
        matrix, weights = to_flint(self._pencil.matrix), list(map(fmpz, self._pencil.weights))
        for prime in range(PRIME, 2**60, -2):
            if fmpz(prime).is_prime() and all(residues := [int(weight % prime) for weight in weights]):
                inverses = nmod_mat(len(weights), len(weights), prime)
                for index, residue in enumerate(residues):
                    inverses[index, index] = pow(residue, -1, prime)
                yield prime, (inverses * nmod_mat(matrix, prime)).charpoly()

    @cached_property
    def _modular_root_count(self) -> int:
        """A lower bound on the number of distinct eigenvalues: roots can only merge modulo a prime."""
        _, polynomial = next(self._generate_modular_polynomials())
        return int(polynomial.degree() - polynomial.gcd(polynomial.derivative()).degree())

    def _has_nullity(self, count: int) -> bool:
        """Return whether there are `count` zero eigenvalues, given that there are no more."""
        return self._problem.order - count == self._problem.rank_limit or self._nullity == count

    @cached_property
    def _nullity(self) -> int:
        return _compute_nullity(self._problem.rank_matrix)

    def _find_rational_eigenvalue(self, space: Eigenspace, spectrum: Spectrum) -> Fraction | None:
        """Return a simple fraction in the enclosure that is an eigenvalue of its whole multiplicity."""
        pencil, unit = self._pencil, spectrum.unit / self._problem.unit
        # Any number has a fraction this close with a denominator near 1/√radius; one far smaller is likely.
        accuracy = unit.denominator.bit_length() - (unit.numerator * space.radius).bit_length()
        guess_bits = min(max(0, accuracy // 2 - 16), MAX_GUESS_BITS)
        numerator, shift = space.centre * unit.numerator, 2 * guess_bits + 16
        guess = Fraction(floor_divide(numerator << shift, unit.denominator), 1 << shift)
        guess = guess.limit_denominator(1 << guess_bits)
        distance = abs(guess.numerator * unit.denominator - numerator * guess.denominator)
        if distance > space.radius * unit.numerator * guess.denominator:
            return None
        if guess not in self._multiplicities:
            shifted = pencil.matrix * guess.denominator - np.diag(pencil.weights * guess.numerator)
            self._multiplicities[guess] = _compute_nullity(shifted)
        return guess if self._multiplicities[guess] == len(space.indices) else None


def _compute_nullity(matrix: Integers) -> int:
    order, entries = len(matrix), to_flint(matrix)
    rank = nmod_mat(entries, PRIME).rank()  # a rank can only fall modulo a prime
    if rank == order:
        return 0
    check_exact_cost("an exact rank", estimate_rank_seconds(order, rank, get_bit_length(matrix)), order)
    return order - int(entries.rank())
