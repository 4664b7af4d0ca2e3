"""The fields of a result as tables: the balls of a row, their scales, and the exact value of an entry."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import repeat
from typing import TypeVar

from mpmath import mpf

from pca_reference.balls import ZERO, Ball
from pca_reference.enclosure import Balls, Enclosure
from pca_reference.limits import Undecided
from pca_reference.mpmath_numbers import convert_balls, convert_vectors
from pca_reference.prover import Prover
from pca_reference.rationals import RationalValues, find_square_root
from pca_reference.rounding import EXACT_GUARD_BITS, get_promised_bits, to_string
from pca_reference.scales import Scales
from pca_reference.tables import Table

Value = TypeVar("Value")
BATCH_DIGITS = 2**21


class Field(ABC):
    """A table of proved numbers."""

    def __init__(self, prover: Prover, scales: Scales, row_count: int = 1) -> None:
        self.prover = prover
        self.problem = prover.problem
        self.scales = scales
        self.row_count = row_count

    @abstractmethod
    def decide(self, row: int, digits: int, convert: Callable[[Balls], Value]) -> Value:
        """Apply `convert` to ever tighter balls of a row, until it no longer raises Undecided."""

    @abstractmethod
    def find_exact(self, row: int, column: int) -> Fraction | None:
        """Return an entry or its magnitude, if it is known to be rational."""

    def get_decades(self, digits: int) -> Sequence[int] | None:
        """Return the scale of each entry of a row, or None for significant digits."""
        return None

    def generate_rows(self, rows: Sequence[int]) -> Iterator[tuple[mpf, ...]]:
        """Yield these rows as mpmath numbers."""
        digits = self.prover.digits
        for row in rows:
            decades = self.get_decades(digits) or repeat(None)
            yield self.decide(row, digits, partial(convert_balls, digits=digits, decades=decades))

    def compute_strings(self, row: int, digits: int, column: int | None = None) -> list[str]:
        """Return one row, or one entry of it, as correctly rounded strings."""
        decades = self.get_decades(digits)

        def convert(balls: Balls) -> list[str]:
            columns = range(len(balls))
            return [
                to_string(balls[i], digits, decades[i] if decades else None, partial(self.find_exact, row, i))
                for i in (columns if column is None else [columns[column]])
            ]

        return self.decide(row, digits, convert)


class InputField(Field):
    """A field that follows from the input alone, with no solver."""

    @abstractmethod
    def enclose(self, row: int, bits: int) -> Balls:
        """Enclose one row with this relative precision."""

    def decide(self, row: int, digits: int, convert: Callable[[Balls], Value]) -> Value:
        bits = get_promised_bits(digits) + EXACT_GUARD_BITS
        while True:
            try:
                return convert(self.enclose(row, bits))
            except Undecided:
                bits *= 2


class Means(InputField):
    def enclose(self, row: int, bits: int) -> Balls:
        return [Ball.from_rational(mean, bits) for mean in self.problem.means]

    def find_exact(self, row: int, column: int) -> Fraction | None:
        return self.problem.means[column]

    def get_decades(self, digits: int) -> Sequence[int]:
        return self.scales.get_column_decades(digits)


class ColumnVariances(InputField):
    def enclose(self, row: int, bits: int) -> Balls:
        scale = Ball.from_rational(self.problem.scale, bits)
        return [scale * Ball(entry) for entry in self.problem.diagonal]

    def find_exact(self, row: int, column: int) -> Fraction | None:
        return self.problem.scale * int(self.problem.diagonal[column])


class Covariance(InputField):
    def enclose(self, row: int, bits: int) -> Balls:
        entries, diagonal = map(Ball, self.problem.get_scatter_row(row)), self.problem.diagonal
        if not self.problem.standardize:
            return list(map(Ball.from_rational(self.problem.scale, bits).__mul__, entries))
        roots = (Ball.from_rational(diagonal[row] * other, bits).sqrt() for other in diagonal)
        return [entry * root.invert() for entry, root in zip(entries, roots, strict=True)]

    def find_exact(self, row: int, column: int) -> Fraction | None:
        entry, diagonal = int(self.problem.get_scatter_row(row)[column]), self.problem.diagonal
        if not self.problem.standardize:
            return self.problem.scale * entry
        return find_square_root(Fraction(entry**2, diagonal[row] * diagonal[column]))


class SpectralField(Field):
    """A field that depends on the eigenpairs."""

    @abstractmethod
    def enclose(self, enclosure: Enclosure, row: int) -> Balls:
        """Enclose one row."""

    @abstractmethod
    def find_rational(self, values: RationalValues, row: int, column: int) -> Fraction | None:
        """Implement `find_exact` for the current enclosure."""

    def decide(self, row: int, digits: int, convert: Callable[[Balls], Value]) -> Value:
        return self.prover.decide(lambda enclosure: convert(self.enclose(enclosure, row)), digits)

    def find_exact(self, row: int, column: int) -> Fraction | None:
        return self.prover.find_rational(lambda values: self.find_rational(values, row, column))


class Variances(SpectralField):
    def enclose(self, enclosure: Enclosure, row: int) -> Balls:
        return enclosure.variances

    def find_rational(self, values: RationalValues, row: int, column: int) -> Fraction | None:
        return values.find_variance(column)


class TotalVariance(SpectralField):
    """Here and in `Ratios`, an eigenvalue that a real embedding repeats is counted once."""

    def enclose(self, enclosure: Enclosure, row: int) -> Balls:
        return [enclosure.total * enclosure.enclose_rational(Fraction(1, self.problem.multiplicity))]

    def find_rational(self, values: RationalValues, row: int, column: int) -> Fraction | None:
        total = values.find_variance_sum(self.problem.order)
        return total and total / self.problem.multiplicity


class Ratios(SpectralField):
    def enclose(self, enclosure: Enclosure, row: int) -> Balls:
        return [share and share * Ball(self.problem.multiplicity) for share in enclosure.shares]

    def find_rational(self, values: RationalValues, row: int, column: int) -> Fraction | None:
        share = values.find_share(column, is_cumulative=False)
        return share and share * self.problem.multiplicity


class CumulativeRatios(SpectralField):
    def enclose(self, enclosure: Enclosure, row: int) -> Balls:
        return enclosure.cumulative_shares

    def find_rational(self, values: RationalValues, row: int, column: int) -> Fraction | None:
        return values.find_share(column, is_cumulative=True)


class UnitScaleField(SpectralField):
    """A field with one entry for each column, of magnitude at most about 1."""

    def get_decades(self, digits: int) -> Sequence[int]:
        return [0] * self.problem.column_count


class Components(UnitScaleField):
    def enclose(self, enclosure: Enclosure, row: int) -> Balls:
        return enclosure.axes[row].to_balls()

    def find_rational(self, values: RationalValues, row: int, column: int) -> Fraction | None:
        return values.find_component(row, column)

    def generate_rows(self, rows: Sequence[int]) -> Iterator[tuple[mpf, ...]]:
        digits, column_count = self.prover.digits, self.problem.column_count

        def convert_axes(batch: Sequence[int], enclosure: Enclosure) -> list[tuple[mpf, ...]]:
            return convert_vectors([enclosure.axes.compute_axis(k, rows) for k in batch], digits)

        # The garbage collector runs once for each batch, while its numbers are still in the cache.
        step = max(1, BATCH_DIGITS // (column_count * max(digits, 50)))
        for start in range(0, len(rows), step):
            yield from self.prover.decide(partial(convert_axes, rows[start : start + step]), digits)


class Loadings(UnitScaleField):
    def enclose(self, enclosure: Enclosure, row: int) -> Balls:
        return enclosure.enclose_loadings(row)

    def find_rational(self, values: RationalValues, row: int, column: int) -> Fraction | None:
        return values.find_loading(row, column)


class Communalities(UnitScaleField):
    """Row q holds the communalities of the first q components."""

    def enclose(self, enclosure: Enclosure, row: int) -> Balls:
        return enclosure.enclose_communalities(row)

    def find_rational(self, values: RationalValues, row: int, column: int) -> Fraction | None:
        value = self.enclose(values.enclosure, row)[column]
        return None if value is None else values.find_communality(row, column, value)


class TrainingScores(SpectralField):
    """The training rows' scores on the first `count` components."""

    def __init__(self, prover: Prover, scales: Scales, count: int) -> None:
        data = prover.problem.data
        super().__init__(prover, scales, 0 if data is None else data.row_count)
        self.count = count

    def _get_scaled_deviations(self, row: int) -> tuple[list[int], Fraction]:
        data = self.problem.data
        assert data is not None
        return data.get_deviations(row, row + 1)[0].tolist(), data.table.common_unit[0] / data.count

    def get_deviations(self, row: int) -> list[Fraction]:
        entries, unit = self._get_scaled_deviations(row)
        return [entry * unit for entry in entries]

    def enclose(self, enclosure: Enclosure, row: int) -> Balls:
        nulls = [ZERO] * (self.count - enclosure.rank)  # the data do not vary along a null axis
        return self.enclose_positive(enclosure, row) + nulls

    def enclose_positive(self, enclosure: Enclosure, row: int) -> list[Ball]:
        entries, unit = self._get_scaled_deviations(row)
        deviations = list(map(enclosure.enclose_rational(unit).__mul__, map(Ball, entries)))
        return enclosure.project(deviations, min(self.count, enclosure.rank))

    def find_rational(self, values: RationalValues, row: int, column: int) -> Fraction | None:
        return values.find_score(column, self.get_deviations(row))

    def get_decades(self, digits: int) -> Sequence[int]:
        return self.scales.get_component_decades(digits)


class NewScores(SpectralField):
    """The scores of the rows of `table`, whose column `positions[i]` is variable i."""

    def __init__(self, prover: Prover, scales: Scales, table: Table, positions: Sequence[int]) -> None:
        super().__init__(prover, scales, table.shape[0])
        self._table = table
        self._positions = positions

    def _get_deviations(self, row: int) -> list[Fraction]:
        values = _read_fractions(self._table, row)
        return [values[i] - mean for i, mean in zip(self._positions, self.problem.means, strict=True)]

    def enclose(self, enclosure: Enclosure, row: int) -> Balls:
        deviations = list(map(enclosure.enclose_rational, self._get_deviations(row)))
        return enclosure.project(deviations, self.problem.order)

    def find_rational(self, values: RationalValues, row: int, column: int) -> Fraction | None:
        return values.find_score(column, self._get_deviations(row))

    def get_decades(self, digits: int) -> Sequence[int]:
        return self.scales.get_component_decades(digits)


class Reconstruction(SpectralField):
    """Rows rebuilt from `count` components: the training rows, or those whose scores are in `table`."""

    def __init__(self, prover: Prover, scales: Scales, count: int, table: Table | None) -> None:
        self._training = TrainingScores(prover, scales, count)
        super().__init__(prover, scales, self._training.row_count if table is None else table.shape[0])
        self._count = count
        self._table = table

    def _enclose_deviations(self, enclosure: Enclosure, row: int) -> list[Ball]:
        if self._table is None:
            scores = self._training.enclose_positive(enclosure, row)
        else:
            scores = list(map(enclosure.enclose_rational, _read_fractions(self._table, row)[: self._count]))
        return enclosure.restore(scores)

    def enclose(self, enclosure: Enclosure, row: int) -> Balls:
        means = map(enclosure.enclose_rational, self.problem.means)
        return list(map(Ball.__add__, self._enclose_deviations(enclosure, row), means))

    def find_rational(self, values: RationalValues, row: int, column: int) -> Fraction | None:
        value = self._enclose_deviations(values.enclosure, row)[column]
        if self._table is None:
            deviation = values.find_projection(self._count, self._training.get_deviations(row), column, value)
        else:
            deviation = values.find_combination(
                _read_fractions(self._table, row)[: self._count], column, value
            )
        return None if deviation is None else deviation + self.problem.means[column]

    def get_decades(self, digits: int) -> Sequence[int]:
        return self.scales.get_column_decades(digits)


def _read_fractions(table: Table, row: int) -> list[Fraction]:
    return [
        entry * unit for entry, unit in zip(table.get_integers(row, row + 1)[0], table.units, strict=True)
    ]
