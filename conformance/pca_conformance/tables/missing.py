"""The policies for missing values, for every file format."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from pca_conformance.tables.options import format_list

MISSING_ADVICE = "give --missing drop-rows or --missing impute-mean"


def find_complete_rows(values: np.ndarray, locate_row: Callable[[int], str], notes: list[str]) -> np.ndarray:
    """Return the indices of the rows without NaN, and append a note on the others to `notes`."""
    has_missing = np.isnan(values).any(axis=1)
    if has_missing.all():
        raise ValueError("every row has a missing value: use --exclude, or --missing impute-mean")
    dropped = format_list([locate_row(row) for row in np.flatnonzero(has_missing).tolist()])
    notes.append(f"Rows with missing values left out ({has_missing.sum():,} of {len(values):,}): {dropped}")
    return np.flatnonzero(~has_missing)


def impute_means(values: np.ndarray, names: Sequence[str], notes: list[str]) -> np.ndarray:
    """Return a copy of `values` with each NaN replaced by its column's mean, and append a note to `notes`."""
    is_missing = np.isnan(values)
    counts = is_missing.sum(axis=0)
    if (counts == len(values)).any():
        raise ValueError(f"column {names[counts.argmax()]!r} has no values: leave it out with --exclude")
    means = values.sum(axis=0, where=~is_missing, dtype=np.float64) / (len(values) - counts)
    imputed = format_list([f"{counts[j]:,} in {names[j]}" for j in np.flatnonzero(counts).tolist()])
    notes.append(f"Missing values replaced by the column's mean: {imputed}")
    return np.where(is_missing, means.astype(values.dtype), values)
