"""The cells of one output, each with its component, its variable or observation, and its precision."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median_low
from typing import Literal, NamedTuple

import numpy as np

from pca_conformance.model.outputs import OUTPUTS
from pca_conformance.tables.printed import Cell

# What the variances and shares of a series are those of: the components; the printed loadings, as in R's
# "SS loadings"; the rotated components; or whichever of the components and the rotated ones fit.
Basis = Literal["components", "loadings", "rotated", "either"]


class Entry(NamedTuple):
    cell: Cell
    component: int
    item: int  # the index of the variable or the observation
    label: str = ""  # of the item, in the file


@dataclass(frozen=True, eq=False)
class Series:
    """The arrays have one element for each entry. A blank has the value 0."""

    output: str
    file: str
    entries: list[Entry]
    values: np.ndarray
    rounding_errors: np.ndarray  # the largest that printing can have made
    components: np.ndarray
    items: np.ndarray
    is_blank: np.ndarray
    is_square: bool = False  # no label tells components from items, so they may be swapped
    is_fraction: bool = False  # the shares are known not to be percentages
    basis: Basis = "components"

    @property
    def is_matrix(self) -> bool:
        return len(OUTPUTS[self.output].shape) == 2

    @property
    def is_share(self) -> bool:
        return self.output.endswith("ratios")


def _restore_exponents(cells: Sequence[Cell], typical: Callable[[list[int]], int]) -> list[int | None]:
    """Return the exponent of each last digit, before a spreadsheet removed the trailing zeros.

    A short number is held to the typical decimals or significant digits of `cells`, whichever ask less.
    """
    fractions = [cell for cell in cells if cell.exponent and cell.digit_count]
    if not fractions:
        return [cell.exponent for cell in cells]
    decimals = typical([-(cell.exponent or 0) for cell in fractions])
    digit_count = typical([cell.digit_count for cell in fractions])

    def restore_exponent(cell: Cell) -> int | None:
        if cell.exponent is None:
            return None
        by_digits = cell.exponent + cell.digit_count - digit_count if cell.digit_count else -decimals
        return min(cell.exponent, max(-decimals, by_digits))

    return list(map(restore_exponent, cells))


def _compute_rounding_errors(cells: Sequence[Cell], is_matrix: bool, is_fixed_width: bool) -> np.ndarray:
    groups = defaultdict(list)
    for index, cell in enumerate(cells):
        groups[cell.column if is_matrix else 0].append(index)
    # R chooses the decimals of each column anew, so the cells of a row need not agree.
    is_row = len({cell.column for cell in cells}) > 1 and not is_matrix
    errors = np.zeros(len(cells))
    for indices in groups.values():
        typical = min if is_row and is_fixed_width else median_low
        exponents = _restore_exponents([cells[index] for index in indices], typical)
        errors[indices] = [0 if exponent is None else float(f"5e{exponent - 1}") for exponent in exponents]
    return errors


def make_series(output: str, file: str, entries: Sequence[Entry], is_fixed_width: bool) -> Series:
    cells = [entry.cell for entry in entries]
    return Series(
        output,
        file,
        list(entries),
        np.array([cell.value or 0.0 for cell in cells]),
        _compute_rounding_errors(cells, len(OUTPUTS[output].shape) == 2, is_fixed_width),
        np.array([entry.component for entry in entries], dtype=int),
        np.array([entry.item for entry in entries], dtype=int),
        np.array([cell.value is None for cell in cells], dtype=bool),
        is_fraction=any(cell.text.endswith("%") for cell in cells),
    )
