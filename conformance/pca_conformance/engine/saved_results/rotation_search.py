"""Recognises results that were rotated, after no unrotated interpretation has fitted them."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence

import numpy as np

from pca_conformance.engine.saved_results.comparison import Interpretation, Rotation
from pca_conformance.engine.saved_results.inference import (
    Inference,
    fit_basis,
    fit_transform,
    get_loss,
    refine_angles,
    solve_orthogonal,
    tabulate_series,
)
from pca_conformance.engine.saved_results.rotations import generate_criterion_maxima, is_oblique_rotation
from pca_conformance.numerics.feasibility import find_feasible_point

# Software stops a rotation short of its maximum. This bounds the entries of the difference.
_MAX_CONVERGENCE_ERROR = 0.01
# By whether the criterion is identified. A smaller rotation is an error in the axes.
_MIN_ROTATIONS = {True: 0.002, False: 0.1}
_MAX_START_ERROR = 0.1  # relative; a start that fits worse is not pursued
_MAX_WRONG_SHARES = {True: 0.2, False: 0.05}  # of a table's cells, by whether the criterion is identified
_START_COUNT = 3
_MAX_ROTATED_COUNT = 20  # components; the search has a parameter for each pair


def _get_rotation(interpretation: Interpretation) -> Rotation:
    assert interpretation.rotation
    return interpretation.rotation


def _replace_rotation(
    start: Interpretation, name: str, matrix: np.ndarray, is_identified: bool
) -> Interpretation:
    return dataclasses.replace(
        start, rotation=Rotation(name, matrix, _get_rotation(start).series, is_identified)
    )


def _measure_error(interpretation: Interpretation) -> float:
    """Return the typical error of the first table, relative to its typical entry."""
    comparison = interpretation.comparisons[0]
    is_shown = ~comparison.series.is_blank
    error = np.median(comparison.errors[is_shown]) / np.median(np.abs(comparison.series.values[is_shown]))
    return float(np.nan_to_num(error, nan=np.inf))


def _measure_rotation(rotation: Rotation) -> float:
    """Return the distance from a rotation that only reorders components and reverses signs."""
    return float(np.sort(np.abs(rotation.matrix), axis=0)[-2].max())


def _list_starts(inference: Inference, is_oblique: bool) -> list[Interpretation]:
    """Return the conventions that fit best, each with its least-squares rotation of `inference.series`."""

    def solve_general(expected: np.ndarray, printed: np.ndarray) -> np.ndarray:
        return np.asarray(np.linalg.lstsq(expected, printed, rcond=None)[0])

    rotated = tuple(inference.series)
    count, starts = max(int(series.components.max()) + 1 for series in rotated), []
    name, solve = ("an oblique", solve_general) if is_oblique else ("an orthogonal", solve_orthogonal)
    for spectrum in inference.get_spectra():
        groups: dict[tuple[object, ...], list[Interpretation]] = {}
        for plain in inference.generate_interpretations(spectrum):
            convention = plain.convention
            key = convention.loadings, convention.scores, convention.is_transposed
            groups.setdefault(key, []).append(plain)
        for group in groups.values():
            # Any table is a rotation of all m axes, so that would prove nothing.
            has_axes = rotated[0].output == "components" or group[0].convention.loadings == "axes"
            if count == len(spectrum.variances) and (is_oblique or has_axes):
                continue
            first, second = (table[:, :count] for table in tabulate_series(group[0], rotated[0]))
            matrix = fit_transform(first, second, solve)
            rotation = Rotation(f"{name} rotation", matrix, rotated, is_identified=False)
            if _measure_rotation(rotation) > _MIN_ROTATIONS[True] and (
                not is_oblique or is_oblique_rotation(matrix)
            ):
                starts.append(
                    min((dataclasses.replace(one, rotation=rotation) for one in group), key=get_loss)
                )
    near_starts = [start for start in starts if _measure_error(start) < _MAX_START_ERROR]
    return sorted(near_starts, key=get_loss)[:_START_COUNT]


def _generate_named_rotations(start: Interpretation) -> Iterator[Interpretation]:
    rotation = _get_rotation(start)
    output = "components" if rotation.series[0].output == "components" else "loadings"
    loadings = start.spectrum.compute_matrix(output, start.convention).values[:, : len(rotation.matrix)]
    for name, matrix in generate_criterion_maxima(loadings, rotation.matrix):
        yield _replace_rotation(start, name, matrix, True)


def refine_rotation(start: Interpretation) -> Interpretation:
    """Fit the angles to the printed digits, without leaving the maximum of an identified criterion."""
    refined, rotation = refine_angles(start), _get_rotation(start)
    distance = np.abs(_get_rotation(refined).matrix - rotation.matrix).max()
    is_near = distance <= min(_MAX_CONVERGENCE_ERROR, _measure_rotation(rotation) / 2)
    return refined if is_near or not rotation.is_identified else start


def _refine_oblique(start: Interpretation) -> Interpretation:
    name, matrix = _get_rotation(start).name, _get_rotation(start).matrix

    def apply_change(change: np.ndarray) -> Interpretation:
        return _replace_rotation(start, name, matrix + change.reshape(matrix.shape), False)

    return apply_change(find_feasible_point(lambda change: apply_change(change).residuals, matrix.size))


def _select_recognized(candidates: Sequence[Interpretation]) -> list[Interpretation]:
    """Keep those that fit nearly all the cells, and do more than reorder the components."""

    def is_recognized(candidate: Interpretation) -> bool:
        rotation = _get_rotation(candidate)
        share = _MAX_WRONG_SHARES[rotation.is_identified]
        return _measure_rotation(rotation) > _MIN_ROTATIONS[rotation.is_identified] and all(
            one.is_wrong.sum() <= share * np.count_nonzero(~one.series.is_blank)
            for one in candidate.comparisons
            if one.series in rotation.series
        )

    return list(filter(is_recognized, candidates))


def find_rotation(
    inference: Inference, unrotated: Interpretation
) -> tuple[Interpretation, Interpretation | None]:
    """Return the interpretation with the least loss, and the nearest named rotation, fitting or not."""

    def extend_to_all_series(start: Interpretation) -> Interpretation:
        interpretations = inference.generate_interpretations(start.spectrum)
        return min(
            (fit_basis(dataclasses.replace(one, rotation=start.rotation)) for one in interpretations),
            key=get_loss,
        )

    tables = [
        one
        for one in inference.series
        if one.is_matrix and 0 < one.components.max() < _MAX_ROTATED_COUNT and unrotated.wrong_count > 1
    ]
    rotated = [
        series
        for series in sorted(tables, key=lambda series: series.output == "scores")
        if inference.replace_series([series]).find_unrotated().wrong_count > 1
    ]
    if not rotated:
        return unrotated, None
    starts = _list_starts(inference.replace_series(rotated), is_oblique=False)
    maxima = sorted((one for start in starts for one in _generate_named_rotations(start)), key=get_loss)
    named = [
        extend_to_all_series(one) for one in maxima[:_START_COUNT] if _measure_error(one) < _MAX_START_ERROR
    ]
    found = _select_recognized(list(map(refine_rotation, named)))
    if all(one.wrong_count > 1 for one in found):
        found += _select_recognized([refine_rotation(extend_to_all_series(start)) for start in starts])
    if not found:
        starts = _list_starts(inference.replace_series(rotated), is_oblique=True)
        found = _select_recognized([_refine_oblique(extend_to_all_series(start)) for start in starts])
    return min([unrotated, *found], key=get_loss), named[0] if named else None
