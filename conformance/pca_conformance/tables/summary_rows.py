"""Detection of totals, means and other summary rows from the values alone.

A hypothesis states that some rows hold statistics of a range of other rows. Its evidence is a likelihood
ratio: the product, over columns, of 1/p, where p is the probability that an observation agrees with the
statistic as closely as the cell does. Evidence times prior probability must exceed `_MIN_ODDS`, so under the
model at most one ordinary table in `_MIN_ODDS` has a row flagged.
"""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

_MIN_ODDS = 2000
_MARKED_ROW_ODDS = 50  # for a row that its label or an empty line distinguishes from the others
_MAX_EDGE_ROWS = 10  # pandas' describe() has eight
_SAMPLE_ROWS = 400
_LARGE_ROW_COUNT = 4000  # above it, fewer columns and rows are tested
_MAX_PROBABILITY = 0.1  # agreement on a coarser scale, such as a rating, is no evidence

# The prior probability of each statistic, in the order of `_compute_statistics`.
_STATISTICS = [
    ("totals", 0.35),
    ("means", 0.35),
    ("counts", 0.03),
    *[(name, 0.03) for name in ("standard deviations", "variances") for _ in ("n - 1", "n")],
    ("standard errors", 0.02),
    ("coefficients of variation", 0.005),
    ("minima", 0.03),
    ("quartiles", 0.005),
    ("medians", 0.05),
    ("quartiles", 0.005),
    ("maxima", 0.03),
    ("ranges", 0.01),
]
_QUANTILES = np.linspace(0, 1, 5)
_IS_QUANTILE = np.array([name in ("minima", "quartiles", "medians", "maxima") for name, _ in _STATISTICS])
_IS_SPREAD = np.array([name.startswith(("standard", "variances", "coefficients")) for name, _ in _STATISTICS])
_IS_EXACT = np.array([name in ("counts", "minima", "maxima", "ranges") for name, _ in _STATISTICS])


@dataclass(frozen=True)
class _Hypothesis:
    """`rows` summarise the other rows of the range from `start` to `stop`."""

    rows: tuple[int, ...]
    start: int
    stop: int
    prior: float
    is_edge: bool


class _Moments:
    """The count, mean and sum of squared deviations of any range of rows, from prefix sums."""

    def __init__(self, X: np.ndarray) -> None:
        self._center = np.nan_to_num(np.nanmedian(X[_sample_rows(len(X))], axis=0))
        self._prefix = np.zeros((3, X.shape[1], len(X) + 1))
        for column, center, (counts, totals, squares) in zip(
            X.T, self._center, self._prefix.swapaxes(0, 1), strict=True
        ):
            deviations = column - center
            is_missing = np.isnan(deviations)
            deviations[is_missing] = 0
            counts[1:] = np.cumsum(~is_missing) if is_missing.any() else np.arange(1, len(X) + 1)
            np.cumsum(deviations, out=totals[1:])
            np.cumsum(np.square(deviations, out=deviations), out=squares[1:])

    def compute_moments(self, bounds: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return moments for each column of `bounds`: a range's start and stop, and those of rows to omit."""
        start, stop = bounds[:2]
        terms = self._prefix[..., np.array([start, stop, *np.clip(bounds[2:], start, stop)])]
        count, total, squares = (terms.swapaxes(2, 3) @ [-1, 1, 1, -1]).swapaxes(1, 2)
        count = np.where(count < 2, np.nan, count)
        return count, self._center + total / count, squares - total**2 / count


def _sample_rows(row_count: int, limit: int = _SAMPLE_ROWS) -> np.ndarray:
    return np.linspace(0, row_count - 1, min(row_count, limit)).astype(int)


def _compute_quantiles(X: np.ndarray) -> np.ndarray:
    ordered = np.sort(X, axis=0)  # NaN sorts last; np.nanquantile is many times slower
    positions = np.outer(_QUANTILES, np.maximum((~np.isnan(X)).sum(axis=0) - 1, 0))
    low, high = (np.take_along_axis(ordered, f(positions).astype(int), 0) for f in (np.floor, np.ceil))
    return np.asarray(low + (high - low) * (positions % 1))


def _compute_statistics(moments: Sequence[np.ndarray], quantiles: np.ndarray) -> np.ndarray:
    count, mean, squares = moments
    variances = [squares / (count - 1), squares / count]
    standard_error, variation = np.sqrt(variances[0] / count), np.sqrt(variances[0]) / mean
    spreads = [*np.sqrt(variances), *variances, standard_error, variation]
    return np.array([count * mean, mean, count, *spreads, *quantiles, quantiles[-1] - quantiles[0]])


def _list_edge_hypotheses(row_count: int) -> Iterator[_Hypothesis]:
    for top in range(_MAX_EDGE_ROWS + 1):
        for bottom in range(_MAX_EDGE_ROWS + 1):
            rows = (*range(top), *range(row_count - bottom, row_count))
            if rows and row_count - len(rows) > 1 and (top * bottom == 0 or max(top, bottom) < 4):
                prior = 0.5 ** len(rows) * (0.2 if top else 0.5)
                yield _Hypothesis(rows, top, row_count - bottom, prior, is_edge=True)


def _list_interior_hypotheses(
    X: np.ndarray, moments: _Moments, scales: np.ndarray, boundaries: np.ndarray, prior: float
) -> Iterator[_Hypothesis]:
    """Yield the rows nearest to the total or mean of their preceding group, following group or table."""
    n = len(X)
    rows = np.arange(n)
    if n > _LARGE_ROW_COUNT:
        means = moments.compute_moments(np.array([[0], [n], [0], [0]]))[1][0]
        distances = sum(np.fmax(abs(X[:, j] - means[j]) / scales[j], 0) for j in range(X.shape[1]))
        count = _LARGE_ROW_COUNT // 5
        extremes = np.argpartition(distances, [count, n - count])
        groups = [rows[:count], rows[-count:], rows[boundaries[-2] :][:count]]
        rows = np.unique(np.concatenate([*groups, extremes[:count], extremes[-count:]]))
    starts = boundaries[np.maximum(np.searchsorted(boundaries, rows) - 1, 0)]
    stops = boundaries[np.minimum(np.searchsorted(boundaries, rows + 1, "right"), len(boundaries) - 1)]
    is_after_boundary = np.isin(rows, boundaries[1:])
    ranges = [(starts, rows), (starts + 1, rows), (rows + 1, stops), (rows + 1, stops - 1)]
    whole_table = [(0 * rows, 0 * rows + n, size) for size in range(1, 5)]
    for first, last, size in [*[(*bounds, 1) for bounds in ranges], *whole_table]:
        counts, means, _ = moments.compute_moments(np.array([first, last, rows, rows + size]))
        selected = set(np.flatnonzero(is_after_boundary)[-2:])
        for expected in (counts * means, means):
            errors = np.minimum(abs(X[rows] - expected) / (scales + 0.1 * abs(expected - means)), 1)
            selected.update(np.argsort(np.nanmean(errors, axis=1))[:2])
        for i in sorted(selected):
            if last[i] - first[i] > 1 and rows[i] + size <= n:
                block = tuple(range(rows[i], rows[i] + size))
                yield _Hypothesis(block, int(first[i]), int(last[i]), prior / n / size, is_edge=False)


def _estimate_scales(sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a robust centre and scale of each column."""
    centers = np.nanmedian(sample, axis=0)
    deviations = abs(sample - centers)
    return centers, np.nanmedian(np.where(deviations > 0, deviations, np.nan), axis=0)


def _estimate_inflation(standardized: np.ndarray) -> np.ndarray:
    """Return each column's spread over its spread given earlier columns: collinear columns agree together."""
    inliers = np.nan_to_num(standardized[~(np.nanmedian(abs(standardized), axis=1) > 6)], posinf=0, neginf=0)
    inliers -= inliers.mean(axis=0)
    factors = np.ones(inliers.shape[1])
    for j in range(1, len(factors)):
        predictors = inliers[:, max(j - max(len(inliers) // 2 - 1, 1), 0) : j]
        residuals = inliers[:, j] - predictors @ np.linalg.lstsq(predictors, inliers[:, j], rcond=None)[0]
        freedom = max(1 - predictors.shape[1] / max(len(inliers) - 1, 1), 1e-9)
        factors[j] = np.linalg.norm(inliers[:, j]) / np.linalg.norm(residuals) * math.sqrt(freedom)
    return np.fmax(factors, 1)


def _measure_resolution(column: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the unit of each value's last nonzero digit, and the step of the lattice that holds them all."""
    decimals = [Decimal(repr(x)).normalize() for x in column[np.isfinite(column)].tolist()]
    exponents = [int(x.as_tuple().exponent) for x in decimals]
    units = np.full(len(column), np.nan)
    units[np.isfinite(column)] = np.power(10.0, exponents)
    smallest = min(exponents, default=0)
    integers = [int(x.scaleb(-smallest)) for x in decimals]
    return units, float(Decimal(math.gcd(*(x - integers[0] for x in integers))).scaleb(smallest))


def _compute_evidence(
    X: np.ndarray, rows: np.ndarray, expected: np.ndarray, counts: np.ndarray, is_edge: np.ndarray
) -> np.ndarray:
    """Return the likelihood ratio of each statistic (axis 0) for each of `rows` (axis 1)."""
    sample_rows = _sample_rows(len(X))
    sample, actual = X[sample_rows], X[rows]
    centers, scales = _estimate_scales(sample)
    measured_rows = np.union1d(rows, _sample_rows(len(X), 30))
    unit_columns, steps = zip(*map(_measure_resolution, X[measured_rows].T), strict=True)
    units = np.transpose(unit_columns)
    data_units = np.nanmedian(units, axis=0)
    units = units[np.searchsorted(measured_rows, rows)]

    # A statistic may be rounded like the data, truncated or taken before they were rounded, or rounded more.
    finest = np.minimum(units, data_units)
    propagated = np.array([np.sqrt(counts), *[1 / np.sqrt(counts)] * (len(expected) - 1)]) * data_units / 2
    coarsest = np.minimum(units / 2, np.maximum(0.05 * abs(actual), 0.5))
    slack = 1e-6 * scales + 1e-12 * abs(actual)
    truncated = np.minimum(finest + propagated, 0.03 * abs(actual))
    levels = np.array(np.broadcast_arrays(finest / 2, truncated, coarsest)) + slack
    levels[1:, _IS_EXACT] = 0
    # Few observations are round numbers, so the coarsest level admits only as many as the finest.
    widths = np.where(abs(actual - expected) <= levels, 2 * levels, np.inf)
    widths = np.minimum(widths[:2].min(axis=0), np.where(widths[2] < np.inf, 2 * data_units, np.inf))
    widths[_IS_SPREAD[:, None, None] & (widths > expected / 2)] = np.inf  # no significant digit agrees
    agrees = np.isfinite(widths)

    density = 1 / (np.pi * scales * (1 + ((actual - centers) / scales) ** 2))  # Cauchy, for heavy tails
    inflation = _estimate_inflation((sample - centers) / scales)
    is_equal = (actual[:, None] == sample) & (rows[:, None] != sample_rows)[..., None]
    frequency = (is_equal.sum(axis=1) - _IS_QUANTILE[:, None, None]) / len(sample)
    probability = np.maximum(np.maximum(widths, steps) * density * inflation, frequency)
    ratios = np.where(probability <= _MAX_PROBABILITY, 1 / np.maximum(probability, 1e-12), agrees)

    # A row of totals may hold the mean of some columns, and a value of another kind in a few.
    is_present = ~np.isnan(actual + counts)
    ratios[0] = np.where(agrees[0], ratios[0], ratios[1] / 10)
    evidence = np.where(is_present, np.maximum(ratios, 0.02), 1).prod(axis=2)
    column_counts = is_present.sum(axis=1)
    required = np.tile(column_counts - column_counts // np.where(is_edge, 3, 5), (len(expected), 1))
    required[_IS_EXACT | _IS_QUANTILE] = column_counts - column_counts // 8
    required[0] = column_counts - np.minimum(column_counts // 2, 1 + column_counts // 4)
    # Repeated observations, such as rows of zeros, agree with a quantile in all columns at once.
    evidence[_IS_QUANTILE] *= is_equal.all(axis=2).sum(axis=1) < 2
    return np.where(agrees.sum(axis=2) >= np.maximum(required, 1), evidence, 0)


def _find_likeliest_group(
    X: np.ndarray, boundaries: np.ndarray, is_marked: Callable[[int], bool], interior_prior: float
) -> dict[int, str]:
    n, moments = len(X), _Moments(X)
    scales = _estimate_scales(X[_sample_rows(n)])[1]
    hypotheses = [*_list_edge_hypotheses(n)]
    hypotheses += _list_interior_hypotheses(X, moments, scales, boundaries, interior_prior)
    owners, rows, is_edge, *bounds = np.array(
        [
            (i, row, h.is_edge, h.start, h.stop, h.rows[0], h.rows[0 if h.is_edge else -1] + (not h.is_edge))
            for i, h in enumerate(hypotheses)
            for row in h.rows
        ]
    ).T
    quantiles = np.full((len(hypotheses), len(_QUANTILES), X.shape[1]), np.nan)
    if n > _LARGE_ROW_COUNT:  # a few rows hardly move a quantile
        quantiles[owners[is_edge == 1]] = _compute_quantiles(X[_MAX_EDGE_ROWS:-_MAX_EDGE_ROWS])
    else:
        for i in set(owners[is_edge == 1]):
            quantiles[i] = _compute_quantiles(X[hypotheses[i].start : hypotheses[i].stop])
    range_moments = moments.compute_moments(np.array(bounds))
    expected = _compute_statistics(range_moments, quantiles[owners].transpose(1, 0, 2))
    evidence = _compute_evidence(X, rows, expected, range_moments[0], is_edge)
    evidence *= np.array([prior for _, prior in _STATISTICS])[:, None]
    odds = evidence.sum(axis=0)
    odds[odds > 0] *= [_MARKED_ROW_ODDS if is_marked(row) else 1 for row in rows[odds > 0]]
    # One row in five of a block may hold a statistic that is not listed.
    scores = np.bincount(owners, np.log(odds + 0.2)) + np.log([h.prior for h in hypotheses])
    if scores.max() < math.log(_MIN_ODDS):
        return {}
    return {
        int(rows[i]): _STATISTICS[evidence[:, i].argmax()][0] if odds[i] else "statistics"
        for i in np.flatnonzero(owners == scores.argmax())
    }


def find_summary_rows(
    values: np.ndarray, is_marked: Callable[[int], bool], group_starts: Sequence[int]
) -> Iterator[tuple[int, str]]:
    """Yield the rows that hold statistics of other rows.

    Parameters
    ----------
    values : ndarray of shape (n, m)
        The table, with NaN in cells that hold no number.
    is_marked : callable
        Whether the row at an index has a non-numerical sign of being a summary, such as its label.
    group_starts : sequence of int
        Indices of rows that start a group, which may have its own summary.

    Yields
    ------
    row : int
        The index of a summary row.
    statistic : str
        What it holds, such as "means".
    """
    ordered = np.sort(values[_sample_rows(len(values), 50)], axis=0)
    distinct_counts = (np.diff(ordered, axis=0) > 0).sum(axis=0)
    column_limit = 4 if len(values) > _LARGE_ROW_COUNT else 12
    X = values[:, np.argsort(-distinct_counts, kind="stable")[:column_limit]]
    remaining, starts = np.arange(len(X)), [0, *group_starts, len(X)]
    while len(remaining) > 2:
        with np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)  # a constant or empty column gives NaN
            group = _find_likeliest_group(
                X,
                np.unique(np.searchsorted(remaining, starts)),
                lambda row, indices=remaining: is_marked(int(indices[row])),  # type: ignore[misc]
                interior_prior=0.1 if len(X) == len(values) else 2,  # subtotals come in series
            )
        if not group:
            return
        yield from ((int(remaining[row]), statistic) for row, statistic in group.items())
        starts.extend(remaining[list(group)])
        X, remaining = np.delete(X, list(group), axis=0), np.delete(remaining, list(group))
