"""Solvers propose_eigenpairs, the certificate decides, and precision rises until a query is decided."""

from __future__ import annotations

import threading
from collections.abc import Callable
from fractions import Fraction
from typing import Any, TypeVar

import numpy as np

from pca_reference.certificate import certify_spectrum
from pca_reference.costs import get_precision_limit
from pca_reference.enclosure import Enclosure
from pca_reference.limits import Undecided, UnprovedError
from pca_reference.problems import Problem
from pca_reference.rationals import RationalValues
from pca_reference.rounding import get_promised_bits
from pca_reference.solvers import estimate_lost_bits, propose_eigenpairs
from pca_reference.ties import Ties

Value = TypeVar("Value")
MAX_ANTICIPATED_BITS = 1000  # past this loss, the precision that scores need waits until they are read


class Prover:
    """The tightest enclosure of one problem so far. Threads that share it take turns."""

    def __init__(self, problem: Problem, digits: int, method: str) -> None:
        self.problem = problem
        self.digits = digits
        self.method = method
        self._lock = threading.RLock()
        self._ties = Ties(problem)
        size = problem.column_count + (0 if problem.data is None else problem.data.row_count)
        lost_bits = estimate_lost_bits(problem)
        if problem.data is not None and lost_bits < MAX_ANTICIPATED_BITS:
            lost_bits += lost_bits // 2  # a small component's scores are measured against its deviation
        if problem.order < problem.column_count:  # the error of a null axis sums those of all the other axes
            lost_bits += max(0, 2 * problem.order.bit_length() - 12 + 6 * problem.standardize)
        self._extra_bits = 10 + problem.order.bit_length() + size.bit_length() // 2 + lost_bits
        self._tighten(0, digits)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy proves its numbers again from the exact problem."""
        return Prover, (self.problem, self.digits, self.method)

    def decide(self, query: Callable[[Enclosure], Value], digits: int) -> Value:
        """Apply `query` to ever tighter enclosures, until it no longer raises Undecided."""
        with self._lock:
            while True:
                try:
                    return query(self.enclosure)
                except Undecided:
                    self._tighten(self.enclosure.spectrum.bits, max(digits, self.digits))

    def find_rational(self, find: Callable[[RationalValues], Fraction | None]) -> Fraction | None:
        """Apply `find` within a query. If it is too costly, more precision may still decide the query."""
        try:
            return find(self._rational_values)
        except UnprovedError:
            return None

    @np.errstate(under="ignore")  # whatever the caller has set
    def _tighten(self, bits: int, digits: int) -> None:
        """Replace the enclosure by one at a working precision above `bits`."""
        limit = get_precision_limit(self.problem.order, get_promised_bits(digits), self.method)
        estimated_bits = get_promised_bits(digits) + self._extra_bits
        if estimated_bits > limit and get_promised_bits(digits) + self._ties.bound_spread_bits() > limit:
            bits = limit
        while bits < limit:
            bits = max(bits + max(64, 2 * bits // 3) if bits else 0, estimated_bits)
            bits = limit if 4 * bits > 3 * limit else bits  # no second attempt of nearly the same cost
            matrix = self.problem.get_matrix(bits)
            try:
                spectrum = certify_spectrum(
                    matrix, propose_eigenpairs(self.problem, matrix, bits, self.method)
                )
                self._ties.prove_multiplicities(spectrum)
            except Undecided:
                continue
            enclosure = Enclosure(self.problem, spectrum)
            self.enclosure, self._rational_values = enclosure, RationalValues(enclosure, self._ties)
            return
        raise UnprovedError(
            f"the result could not be proved with {bits:,} bits of working precision, which is the limit "
            f"for order {self.problem.order:,}, digits={digits} and method={self.method!r}"
        )
