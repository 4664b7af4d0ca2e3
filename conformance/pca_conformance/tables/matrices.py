"""Distinguishing a covariance or correlation matrix from a square table of data."""

from __future__ import annotations

import numpy as np

from pca_conformance.tables.options import Options

_SYMMETRY_TOLERANCE = 1e-6  # only to recognise a matrix: the reference decides whether it is symmetric enough


def mirror_triangle(cells: np.ndarray, blank: np.ndarray) -> np.ndarray | None:
    """Return the full matrix, if the square holds exactly one triangle with its diagonal."""
    above = np.triu(np.ones_like(blank), 1)
    if len(cells) < 2:
        return None
    if (blank == above.T[:, ::-1]).all():  # an upper triangle whose indentation was lost
        cells = np.array([np.roll(row, shift) for shift, row in enumerate(cells)])
        blank = above.T
    if (blank == above).all() or (blank == above.T).all():
        return np.where(blank, cells.T, cells)
    return None


def is_matrix(square: np.ndarray, has_matching_labels: bool, options: Options) -> bool:
    """Return whether a square table is a matrix. Raise ValueError if it may be a matrix with a typo."""
    if options.kind is not None:
        return options.kind == "matrix"
    if len(square) < 2:
        return False
    with np.errstate(all="ignore"):
        deviations = np.sqrt(np.abs(np.diag(square)))
        agree = (square == square.T) | (
            abs(square - square.T) <= _SYMMETRY_TOLERANCE * np.outer(deviations, deviations)
        )
    if has_matching_labels or agree.all():
        return True
    pairs = np.triu((square != 0) | (square.T != 0), 1)
    triangular = len(square) > 2 and not (np.triu(square, 1).any() and np.tril(square, -1).any())
    if (np.diag(square) == 1).all() or triangular or agree[pairs].mean() > 0.6:
        row, column = np.argwhere(~agree)[0]
        raise ValueError(
            f"this looks like a matrix, but entry ({row + 1}, {column + 1}) is {square[row, column]:g} and "
            f"entry ({column + 1}, {row + 1}) is {square[column, row]:g}: correct one, leave one triangle "
            "empty, or give --kind data if the rows are observations"
        )
    return False


def get_matrix_notes(options: Options) -> list[str]:
    """Return a note if the table was inferred to be a matrix."""
    return [] if options.kind else ["Read as a matrix; give --kind data if its rows are observations."]


def reject_nonsquare_matrix(rows: int, columns: int, options: Options) -> None:
    """Raise ValueError if `options.kind` is "matrix" and the table is not square."""
    if options.kind == "matrix" and rows != columns:
        raise ValueError(f"a matrix must be square, but this has {rows} rows and {columns} numeric columns")
