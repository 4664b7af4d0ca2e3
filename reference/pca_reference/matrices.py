"""Accept a covariance matrix if it is symmetric and semidefinite up to float rounding."""

from __future__ import annotations

from bisect import bisect_left
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pca_reference.exact import Integers, to_integer_array
from pca_reference.reading import Source
from pca_reference.tables import FloatTable, Table

ROUNDINGS_PER_COLUMN = 16
_LARGEST_FLOAT32 = 2**127


@np.errstate(under="ignore")
def read_covariance(source: Source) -> tuple[Integers, Fraction, tuple[str, ...]]:
    """Return the symmetric matrix as integers times a scale, and a note if it had to be symmetrised."""
    table = source.read()
    scale, multiples = table.common_unit
    entries = table.get_integers(0, table.shape[0]) * multiples
    correlations = _compute_correlations(source, entries)

    def exceeds_rounding(error: float) -> bool:
        # Judged at each variable's own scale, so that a large variance hides nothing among small ones.
        unit_error = error / (ROUNDINGS_PER_COLUMN * len(entries))
        return unit_error > 2.0**-52 and (
            unit_error > 2.0**-23 or not _is_float32_input(table, entries, scale)
        )

    symmetric, notes = entries, []
    if (entries != entries.T).any():
        differences = np.abs(correlations - correlations.T)
        row, column = divmod(int(differences.argmax()), len(entries))
        if exceeds_rounding(differences.max()):
            raise ValueError(
                f"{source.describe_cell(row, column)} differs from row {column}, column {row}: "
                "the matrix is not symmetric"
            )
        symmetric, correlations = entries + entries.T, (correlations + correlations.T) / 2
        notes.append(
            "symmetrised: the matrix differed from its transpose by rounding, so their mean was used"
        )

    def is_indefinite(order: int) -> bool:
        return exceeds_rounding(-np.linalg.eigvalsh(correlations[:order, :order])[0])

    if is_indefinite(len(entries)):
        column = bisect_left(range(1, len(entries) + 1), True, key=is_indefinite)
        raise ValueError(
            f"{source.name} is not positive semidefinite: {source.describe_column(column)} "
            "contradicts those before it (as a correlation matrix it has the eigenvalue "
            f"{np.linalg.eigvalsh(correlations)[0]:.3g})"
        )
    return symmetric, scale / 2 if notes else scale, tuple(notes)


def _compute_correlations(source: Source, entries: Integers) -> NDArray[Any]:
    """Return each entry over its two standard deviations, in floats, however far apart the variances are."""
    diagonal = entries.diagonal().tolist()
    for index, variance in enumerate(diagonal):
        if variance < 0:
            raise ValueError(
                f"{source.describe_cell(index, index)} is negative: the matrix is not positive semidefinite"
            )
    try:
        roots = np.sqrt(np.array(diagonal, dtype=float))
        floats = entries.astype(float)
    except OverflowError:
        powers = to_integer_array(1 << variance.bit_length() // 2 for variance in diagonal)
        bounds = np.outer(powers, powers)
        floats = (np.clip(entries, -8 * bounds, 8 * bounds) / bounds).astype(float)
        roots = np.sqrt(floats.diagonal())
    products = np.outer(roots, roots)
    is_too_large = np.abs(floats) / 1.5 > products
    if is_too_large.any():
        row, column = np.argwhere(is_too_large)[0]
        raise ValueError(
            f"{source.describe_cell(row, column)} is larger than its two variances allow: "
            "the matrix is not positive semidefinite"
        )
    return np.asarray(floats / np.maximum(products, 0.5))  # only a zero variance has a product below 1/2


def _is_float32_input(table: Table, entries: Integers, scale: Fraction) -> bool:
    """Return whether the input is a float32 array, or such an array's values as numbers or as printed."""
    if isinstance(table, FloatTable) and table.precision <= 24:
        return True
    values = {abs(entry) * scale for entry in set(entries.flat)}
    if all(entry.denominator == 1 for entry in values) or max(values) > _LARGEST_FLOAT32:
        return False  # integers show no sign of having been rounded
    singles = {entry: np.float32(entry) for entry in values}
    if all(entry == float(single) for entry, single in singles.items()):
        return True
    printed = {entry: Decimal(str(single)) for entry, single in singles.items()}
    # Any short decimal is how some float32 prints, so one of them must need all of a float32's digits.
    has_all_digits = any(len(text.normalize().as_tuple().digits) >= 8 for text in printed.values())
    return has_all_digits and all(float(entry) == float(text) for entry, text in printed.items())
