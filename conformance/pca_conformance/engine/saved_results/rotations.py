"""Rotations of a table of loadings, which has a row for each variable."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations

import numpy as np

_MAX_SWEEPS = 200


def orthogonalize_columns(matrix: np.ndarray) -> np.ndarray:
    """Return the nearest orthogonal matrix."""
    left, _, right = np.linalg.svd(matrix)
    return np.asarray(left @ right)


def make_rotation(size: int, pairs: list[tuple[int, int]], angles: np.ndarray) -> np.ndarray:
    """Return an orthogonal matrix that, for small `angles`, rotates each pair of axes by its angle."""
    skew, identity = np.zeros((size, size)), np.eye(size)
    if not pairs:
        return identity
    skew[tuple(np.transpose(pairs))] = angles / 2
    return np.linalg.solve(identity - skew + skew.T, identity + skew - skew.T)


def maximize_orthomax(loadings: np.ndarray, weight: float, start: np.ndarray) -> np.ndarray:
    """Return the rotation at the local maximum of the orthomax criterion, by Jacobi sweeps from `start`."""
    rotation, rotated = start.copy(), loadings @ start
    for _ in range(_MAX_SWEEPS):
        largest_angle = 0.0
        for pair in map(list, combinations(range(len(rotation)), 2)):
            squares = np.square(rotated[:, pair[0]] + 1j * rotated[:, pair[1]])
            angle = np.angle(squares @ squares - weight * squares.sum() ** 2 / len(squares)) / 4
            plane = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
            rotated[:, pair], rotation[:, pair] = rotated[:, pair] @ plane, rotation[:, pair] @ plane
            largest_angle = max(largest_angle, abs(angle))
        if largest_angle < 1e-6:
            break
    return rotation


def generate_criterion_maxima(loadings: np.ndarray, start: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Yield the name of each usual orthogonal criterion, and its maximum that is nearest to `start`."""
    lengths = np.linalg.norm(loadings, axis=1, keepdims=True)
    normalized = loadings / np.where(lengths > 0, lengths, 1)
    for name, weight in {"varimax": 1, "quartimax": 0, "equamax": len(start) / 2}.items():
        yield f"{name} with Kaiser normalisation", maximize_orthomax(normalized, weight, start)
        yield name, maximize_orthomax(loadings / lengths.max(), weight, start)


def is_oblique_rotation(transform: np.ndarray) -> bool:
    """Return whether loadings times `transform` are a pattern or a structure of factors of variance 1."""
    if np.linalg.cond(transform) > 100:
        return False
    gram = transform.T @ transform
    correlations = next(
        (one for one in (np.linalg.inv(gram), gram) if np.allclose(np.diag(one), 1, atol=0.03)), None
    )
    return correlations is not None and bool(np.abs(correlations - np.eye(len(gram))).max() > 0.05)
