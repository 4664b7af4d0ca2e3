"""What a clause returns: its worst entry, as error ÷ budget."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from pca_conformance.model.errors import ErrorCode
from pca_conformance.numerics import double_double as dd
from pca_conformance.numerics.accuracy import count_correct_digits
from pca_vectors.budgets import THRESHOLD


@dataclass(slots=True)  # a frozen one is slower to make
class Measurement:
    failed: bool = False
    informative: bool = False
    ratio: float | None = None
    digits: float | None = None
    allowed_digits: float | None = None
    location: str = ""
    actual: float | None = None
    expected: float | None = None
    message: str = ""
    error_code: ErrorCode | None = None
    index: tuple[int, ...] = ()  # of the worst entry


UNINFORMATIVE = Measurement()


def report_violation(message: str | None, code: ErrorCode = ErrorCode.VIOLATION) -> Measurement:
    """For a clause with no budget. It passes if `message` is None."""
    return (
        Measurement(True, True, message=message, error_code=code)
        if message
        else Measurement(informative=True)
    )


def compare(
    actual: Any, expected: Any, budget: Any, scale: Any, location: str, *, unit: Any = 1.0, only: Any = None
) -> Measurement:
    """Compare entry by entry; the arguments broadcast.

    `location` is formatted with the worst entry's position, counted from 1. `unit` turns normal form back
    into the candidate's terms, for display. Entries outside the mask `only` are not judged.
    """
    error = np.abs(np.atleast_1d(dd.compute_difference(actual, expected)))
    if not error.size:
        return UNINFORMATIVE
    ratios = error / budget
    informative = np.asarray(THRESHOLD * budget < scale)
    index = ratios.argmax()  # a NaN counts as the largest
    if not math.isfinite(ratios.item(index)):
        ratios[error == 0] = 0
        ratios[~np.isfinite(error) | np.isnan(ratios)] = np.inf
        index = ratios.argmax()
    if only is not None:
        ratios, informative = np.where(only, ratios, -1), informative & only
        index = ratios.argmax()
    if (
        ratios.item(index) <= THRESHOLD
        and (informative_count := np.count_nonzero(informative)) < informative.size
    ):
        if not informative_count:
            return UNINFORMATIVE
        index = np.where(informative, ratios, -1).argmax()
    position = divmod(int(index), ratios.shape[-1])[-ratios.ndim :]
    ratio, scale, unit = ratios.item(index), _get_entry(scale, position), _get_entry(unit, position)
    return Measurement(
        ratio > THRESHOLD,
        True,
        ratio,
        count_correct_digits(error.item(index), scale),
        count_correct_digits(_get_entry(budget, position), scale),
        location.format(position[0] + 1, position[-1] + 1),
        _get_entry(actual, position) * unit,
        _get_entry(expected, position) * unit,
        index=position,
    )


def _get_entry(value: Any, index: tuple[int, ...]) -> float:
    """`np.broadcast_to(value, shape)[index]`, for a vector or a matrix, at a tenth of the cost."""
    value = value.hi if type(value) is dd.Pair else value
    if not isinstance(value, np.ndarray):
        return float(value)
    if value.size == 1:
        return float(value.item())
    column = index[-1] % value.shape[-1]
    return float(value.item(column) if value.ndim == 1 else value.item(index[0] % len(value), column))


def select_worst(*measurements: Measurement) -> Measurement:
    return max(
        measurements, key=lambda one: (one.failed, one.informative, one.ratio or 0), default=UNINFORMATIVE
    )
