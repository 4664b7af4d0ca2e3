"""The scales against which scores, means and reconstructed rows have their decimal places."""

from __future__ import annotations

from fractions import Fraction
from functools import partial

from pca_reference.balls import Ball
from pca_reference.enclosure import Enclosure
from pca_reference.prover import Prover
from pca_reference.rationals import RationalValues
from pca_reference.rounding import EXACT_GUARD_BITS, get_promised_bits, get_root_decade


class Scales:
    """Each method returns one power of ten for each entry of a row, at the digits requested."""

    def __init__(self, prover: Prover) -> None:
        self._prover = prover
        self._component_decades: dict[int, list[int]] = {}
        self._column_decades: dict[int, list[int]] = {}

    def get_component_decades(self, digits: int) -> list[int]:
        """Return the decade of each component's standard deviation."""

        def find_variance(k: int) -> Fraction | None:
            return self._prover.find_rational(partial(RationalValues.find_variance, k=k))

        def compute_decades(enclosure: Enclosure) -> list[int]:
            positive = enumerate(enclosure.variances[: enclosure.rank])
            decades = [get_root_decade(value, digits, partial(find_variance, k)) for k, value in positive]
            return decades + [decades[0] if decades else 0] * (enclosure.problem.order - enclosure.rank)

        if digits not in self._component_decades:
            self._component_decades[digits] = self._prover.decide(compute_decades, digits)
        return self._component_decades[digits]

    def get_column_decades(self, digits: int) -> list[int]:
        """Return the decade of each column's standard deviation, or of its mean if it is constant."""
        problem, bits = self._prover.problem, get_promised_bits(digits) + EXACT_GUARD_BITS

        def compute_decade(scatter: int, mean: Fraction) -> int:
            square = problem.scale * scatter or mean**2 or Fraction(1)
            return get_root_decade(Ball.from_rational(square, bits), digits, lambda: square)

        if digits not in self._column_decades:
            self._column_decades[digits] = list(map(compute_decade, problem.diagonal, problem.means))
        return self._column_decades[digits]
