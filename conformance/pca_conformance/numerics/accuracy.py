"""Measures of error."""

from __future__ import annotations

import contextlib
import math
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

MAX_DIGITS = 16.0


def count_correct_digits(error: float, scale: float) -> float:
    if error == 0:
        return MAX_DIGITS
    return min(MAX_DIGITS, math.log10(scale) - math.log10(error)) if error < scale else 0.0


def validate_min_digits(min_digits: float) -> None:
    if not 0 < min_digits <= MAX_DIGITS:
        raise ValueError(f"min_digits must be above 0 and at most {MAX_DIGITS:g}, not {min_digits}")


def compute_norms(vectors: np.ndarray, axis: int = 1) -> Any:
    return np.sqrt(np.square(vectors).sum(axis=axis))


@contextlib.contextmanager
def suppress_warnings() -> Iterator[None]:
    """A user's warning filters and numpy error settings must not change a verdict."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        yield
