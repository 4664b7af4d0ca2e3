"""The result of an analysis: every field is proved when it is first read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from mpmath import mpf
from mpmath.libmp import from_man_exp

from pca_reference import fields
from pca_reference.balls import ZERO, Ball
from pca_reference.cells import parse_exact_argument
from pca_reference.enclosure import Enclosure
from pca_reference.lazy import Row, Rows
from pca_reference.limits import Undecided, check_integer
from pca_reference.mpmath_numbers import make_real
from pca_reference.problems import Problem
from pca_reference.prover import Prover
from pca_reference.rationals import RationalValues
from pca_reference.reading import Source
from pca_reference.rounding import TIE_BITS
from pca_reference.scales import Scales

VECTOR_FIELDS: dict[str, type[fields.Field]] = {
    "variances": fields.Variances,
    "ratios": fields.Ratios,
    "cumulative_ratios": fields.CumulativeRatios,
    "mean": fields.Means,
    "column_variances": fields.ColumnVariances,
    "total_variance": fields.TotalVariance,
}
TABLE_FIELDS = ("components", "loadings", "scores", "covariance")


@dataclass(frozen=True)
class Certificate:
    """What the exact residuals prove about the eigenproblem that was solved.

    Attributes
    ----------
    bits : int
        The working precision.
    variance_bounds : tuple of (mpf, mpf)
        For each k, an interval that contains both the true eigenvalue λₖ and the returned variance. The
        lower bound of a negative eigenvalue that was taken as zero is negative.
    subspace_errors : tuple of mpf
        For each positive λₖ, a bound on the solver's distance from the true eigenspace.
    adjustments : tuple of str
        The result's `adjustments`. If the matrix S was symmetrised, the bounds are for (S + Sᵀ)/2.
    """

    bits: int
    variance_bounds: tuple[tuple[mpf, mpf], ...]
    subspace_errors: tuple[mpf, ...]
    adjustments: tuple[str, ...] = ()


class PCAResult:
    """A principal component analysis. `docs/reference.md` defines each field and its accuracy.

    Attributes
    ----------
    variances, ratios, cumulative_ratios : tuple of mpf
        One entry for each component, largest variance first.
    mean, column_variances : tuple of mpf
        One entry for each column.
    total_variance : mpf
    components, loadings, scores, covariance : sequence of tuple of mpf
        Lazy tables. Reading a row costs only that row.
    rank : int
        The number of positive variances.
    clusters : tuple of range
        The indices of equal variances.
    certificate : Certificate
    adjustments : tuple of str
        What was symmetrised or taken as zero.
    names : tuple or None
        The columns of a data frame.
    digits : int
    method : str
    """

    def __init__(
        self,
        problem: Problem,
        digits: int,
        method: str,
        names: tuple[Any, ...] | None,
        notes: tuple[str, ...] = (),
    ) -> None:
        self.digits = digits
        self.method = "refine" if method == "auto" else method
        self.names = names
        self._problem = problem
        self._notes = notes
        self._component_count, self._column_count = count, column_count = problem.order, problem.column_count
        self._prover = prover = Prover(problem, digits, self.method)
        self._scales = scales = Scales(prover)

        enclosure = prover.enclosure
        self.rank = enclosure.rank
        null = [range(self.rank, count)] if self.rank < count else []
        self.clusters = (*(space.indices for space in enclosure.positive), *null)
        if negative := sum(len(space.indices) for space in enclosure.negative):
            notes += (
                f"taken as zero: {negative} negative eigenvalue{'s' * (negative > 1)} of rounding size",
            )
        self.adjustments = notes

        self._vectors: dict[str, Rows] = {}
        self.components = Rows(fields.Components(prover, scales, count))
        self.loadings = Rows(fields.Loadings(prover, scales, count))
        self.scores = Rows(fields.TrainingScores(prover, scales, count))
        self.covariance = Rows(fields.Covariance(prover, scales, column_count))
        self._communalities = Rows(fields.Communalities(prover, scales, count + 1))

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy proves its numbers again from the exact problem."""
        return PCAResult, (self._problem, self.digits, self.method, self.names, self._notes)

    def __repr__(self) -> str:
        indices = range(min(self._component_count, 6))
        shown = ", ".join(self.rounded("variances", k, digits=min(self.digits, 6)) for k in indices)
        more = ", ..." * (self._component_count > 6)
        sizes = f"{self._column_count} variables, rank {self.rank}, {self.digits} digits"
        return f"<PCAResult: {sizes}; variances {shown}{more}>"

    @property
    def variances(self) -> Row:
        return self._get_vector("variances")[0]

    @property
    def ratios(self) -> Row:
        return self._get_vector("ratios")[0]

    @property
    def cumulative_ratios(self) -> Row:
        return self._get_vector("cumulative_ratios")[0]

    @property
    def total_variance(self) -> mpf:
        return self._get_vector("total_variance")[0][0]

    @property
    def mean(self) -> Row:
        return self._get_vector("mean")[0]

    @property
    def column_variances(self) -> Row:
        return self._get_vector("column_variances")[0]

    @property
    def certificate(self) -> Certificate:
        variances = self.variances

        def get_bounds(value: Ball, returned: mpf) -> tuple[mpf, mpf]:
            ends = (value.midpoint - value.radius, value.midpoint + value.radius)
            low, high = (make_real(from_man_exp(end, value.exponent)) for end in ends)
            return min(low, returned), max(high, returned)

        def build_certificate(enclosure: Enclosure) -> Certificate:
            bits = enclosure.spectrum.bits
            eigenvalues = [
                enclosure.enclose_eigenvalue(space) if abs(space.centre) > space.radius else ZERO
                for space in enclosure.spectrum.spaces
                for _ in space.indices
            ]
            errors = tuple(
                make_real(from_man_exp(space.error, -bits)) for space in enclosure.axes.spaces_by_index
            )
            return Certificate(bits, tuple(map(get_bounds, eigenvalues, variances)), errors, self.adjustments)

        return self._prover.decide(build_certificate, self.digits)

    def leading_scores(self, q: int) -> Rows:
        """Return the training rows' scores on the first q components, at the cost of those alone.

        Parameters
        ----------
        q : int
            The number of components.

        Returns
        -------
        sequence of tuple of mpf
            A lazy n × q table.
        """
        return Rows(fields.TrainingScores(self._prover, self._scales, self._check_count(q)))

    def communalities(self, q: int) -> Row:
        """Return each variable's contribution from the first q components.

        Parameters
        ----------
        q : int
            The number of components.

        Returns
        -------
        tuple of mpf
            For each column, the sum of its first q squared loadings.
        """
        return self._communalities[self._check_count(q)]

    def components_for(self, threshold: Any) -> int:
        """Return the fewest components whose cumulative share is at least `threshold`.

        The comparison is exact, so the result does not depend on `digits`.

        Parameters
        ----------
        threshold : float, str, Decimal, Fraction or mpf
            Above 0 and at most 1. A float means its shortest decimal, so 0.9 is nine tenths.

        Returns
        -------
        int

        Raises
        ------
        ValueError
            If `threshold` is out of range, or the total variance is zero.
        """
        is_float = isinstance(threshold, (float, np.floating))
        target = parse_exact_argument("threshold", str(threshold) if is_float else threshold)
        if not 0 < target <= 1:
            raise ValueError(f"threshold must be above 0 and at most 1, not {threshold}")
        if not self.rank:
            raise ValueError("no threshold can be reached: the total variance is zero")
        if target == 1:
            return self.rank
        return self._prover.decide(partial(self._count_components, target), self.digits)

    def _count_components(self, target: Fraction, enclosure: Enclosure) -> int:
        target_ball = enclosure.enclose_rational(target)
        for k, share in enumerate(filter(None, enclosure.cumulative_shares[: self.rank - 1])):
            excess = share - target_ball
            if abs(excess.midpoint) > excess.radius:
                is_reached = excess.midpoint > 0
            else:
                find_share = partial(RationalValues.find_share, k=k, is_cumulative=True)
                exact = self._prover.find_rational(find_share) if excess.has_radius_below(-TIE_BITS) else None
                if exact is None:
                    raise Undecided
                is_reached = exact >= target
            if is_reached:
                return k + 1
        return self.rank

    def transform(self, rows: Any) -> Rows:
        """Return the scores of new rows, about the training mean.

        Parameters
        ----------
        rows : array_like or data frame
            One observation in each row. A data frame's columns are matched to `names`.

        Returns
        -------
        sequence of tuple of mpf
            A lazy table with one entry for each component.
        """
        source = Source("rows", rows)
        if source.shape[1] != self._column_count:
            raise ValueError(f"rows has {source.shape[1]} columns; the analysis has {self._column_count}")
        positions = self._match_columns(source.names)
        return Rows(fields.NewScores(self._prover, self._scales, source.read(), positions))

    def reconstruct(self, q: int, scores: Any = None) -> Rows:
        """Return rows rebuilt from the first q components, in the units of the input.

        Parameters
        ----------
        q : int
            The number of components.
        scores : array_like, optional
            At least q scores for each row. The default is the training rows' scores.

        Returns
        -------
        sequence of tuple of mpf
            A lazy table with one entry for each column.
        """
        q, table = self._check_count(q), None
        if scores is not None:
            source, count = Source("scores", scores), self._component_count
            if not q <= source.shape[1] <= count:
                raise ValueError(f"scores has {source.shape[1]} columns; it needs from {q} to {count}")
            table = source.read()
        elif self._problem.data is None:
            raise ValueError("a matrix has no rows to reconstruct; pass scores")
        return Rows(fields.Reconstruction(self._prover, self._scales, q, table))

    def rounded(self, field: str, *index: int, digits: int | None = None) -> Any:
        """Return a field as decimal strings, rounded to nearest. An exact tie goes toward zero.

        Parameters
        ----------
        field : str
            An attribute from `variances` to `covariance`, or "communalities", whose first index is q.
        *index : int
            Selects a row or an entry.
        digits : int, optional
            The default is the result's own. It may be more or less.

        Returns
        -------
        str, list of str, or list of list of str

        Raises
        ------
        UnprovedError
            If a rounding cannot be decided within the limits.
        """
        if field in TABLE_FIELDS:
            return getattr(self, field).rounded(*index, digits=digits)
        if field in VECTOR_FIELDS:
            index = (0, *index) if field == "total_variance" else index
            return self._get_vector(field).rounded(0, *index, digits=digits)
        if field == "communalities":
            q = self._check_count(index[0] if index else None)
            return self._communalities.rounded(q, *index[1:], digits=digits)
        known = ", ".join((*VECTOR_FIELDS, *TABLE_FIELDS, "communalities"))
        raise ValueError(f"field must be one of {known}, not {field!r}")

    def _get_vector(self, field: str) -> Rows:
        if field not in self._vectors:
            self._vectors[field] = Rows(VECTOR_FIELDS[field](self._prover, self._scales))
        return self._vectors[field]

    def _check_count(self, q: object) -> int:
        return check_integer("q", q, 0, self._component_count)

    def _match_columns(self, names: tuple[Any, ...] | None) -> Sequence[int]:
        if names is None or self.names is None or names == self.names:
            return range(self._column_count)
        indices = {name: index for index, name in enumerate(names)}
        for name in self.names:
            if name not in indices:
                raise ValueError(f"rows has no column {name!r}")
        if len(set(self.names)) < self._column_count:
            raise ValueError("rows has its columns in another order, and their names repeat")
        return [indices[name] for name in self.names]
