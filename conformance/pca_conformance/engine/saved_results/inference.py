"""Infers one interpretation of all the files: the conventions and the signs."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from operator import attrgetter
from typing import Any

import numpy as np

from pca_conformance.engine.saved_results.comparison import Interpretation
from pca_conformance.engine.saved_results.rotations import orthogonalize_columns
from pca_conformance.engine.saved_results.series import Series
from pca_conformance.engine.saved_results.spectrum import SCORES, Convention, Spectrum
from pca_conformance.model.declaration import DIVISORS, LOADINGS
from pca_conformance.numerics.feasibility import find_feasible_point

_MAX_OUTLIERS = 6
_REFINED_COUNT = 3
get_loss = attrgetter("loss")


def list_choices(
    series: Sequence[Series], spectrum: Spectrum, retained_count: int | None
) -> dict[str, list[Any]]:
    """Return the values that each field of `Convention` may take. A tie goes to the first."""
    outputs, reference = {one.output for one in series}, spectrum.reference
    has_divisor = not reference.matrix and not outputs.isdisjoint(
        {"variances", "deviations", "singular_values", "scores", "loadings"}
    )
    shown_counts = [int(one.components.max()) + 1 for one in series if one.is_matrix]
    counts = [retained_count] if retained_count else [*shown_counts, *range(1, spectrum.axes.shape[1] + 1)]
    choices = {
        "standardize": (True, [reference.standardized]),
        "divisor": (has_divisor, DIVISORS),
        "scaler_divisor": (has_divisor and reference.standardized, DIVISORS[:2]),
        "loadings": ("loadings" in outputs, LOADINGS),
        "scores": ("scores" in outputs, SCORES),
        "is_percent": (any(one.is_share and not one.is_fraction for one in series), [False, True]),
        "is_transposed": (any(one.is_square for one in series), [False, True]),
        "retained_count": ("contributions" in outputs, dict.fromkeys(counts)),
    }
    return {key: list(values) for key, (applies, values) in choices.items() if applies}


def tabulate_series(interpretation: Interpretation, series: Series) -> tuple[np.ndarray, np.ndarray]:
    """Return the unrotated table for the rows of `series`, and its printed values with NaN elsewhere."""
    items, components = interpretation.get_indices(series)
    expected = interpretation.spectrum.compute_matrix(series.output, interpretation.convention).values
    printed = np.full(expected.shape, np.nan)
    printed[items, components] = np.where(series.is_blank | np.isinf(series.values), np.nan, series.values)
    return expected[np.unique(items)], printed[np.unique(items)]


def fit_transform(
    expected: np.ndarray, printed: np.ndarray, solve: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> np.ndarray:
    """Return T with `expected` @ T near `printed`. Blanks start at 0, then take their fitted values."""
    is_blank = np.isnan(printed)
    transform = solve(expected, np.nan_to_num(printed))
    for _ in range(100 * bool(is_blank.any())):
        transform = solve(expected, np.where(is_blank, expected @ transform, printed))
    return transform


def solve_orthogonal(expected: np.ndarray, printed: np.ndarray) -> np.ndarray:
    return orthogonalize_columns(expected.T @ printed)


def fit_basis(interpretation: Interpretation) -> Interpretation:
    """Choose each sign by a vote of the cells in all files, and a basis for each repeated variance."""
    tables = [
        tabulate_series(interpretation, series)
        for series in interpretation.series
        if series.is_matrix and not interpretation.is_rotated(series)
    ]
    if not tables:
        return interpretation
    sizes = [np.linalg.norm(expected, axis=0).clip(np.finfo(float).tiny) for expected, _ in tables]
    expected, printed = (
        np.vstack([table[side] / size for table, size in zip(tables, sizes, strict=True)]) for side in (0, 1)
    )
    # An entry that is near 0 has a small vote, and no entry has a large one.
    weights = np.fmin(np.abs(expected), np.abs(printed)).clip(max=0.1)
    votes = np.nansum(np.sign(expected * printed) * weights * (1 + np.abs(expected)), axis=0)
    basis = np.diag(np.where(votes < 0, -1.0, 1.0))
    for cluster in interpretation.spectrum.clusters:
        if len(cluster) > 1 and cluster.stop <= len(basis):
            basis[np.ix_(cluster, cluster)] = fit_transform(
                expected[:, cluster], printed[:, cluster], solve_orthogonal
            )
    return dataclasses.replace(interpretation, basis=basis)


def refine_angles(start: Interpretation) -> Interpretation:
    """Rotate the free axes until every cell fits, or every cell but a few, which then remain wrong."""
    best, is_used = start, np.ones(len(start.residuals), dtype=bool)
    for _ in range(_MAX_OUTLIERS + 1 if start.angle_count else 0):
        if not best.wrong_count:
            break
        angles = find_feasible_point(lambda x: start.rotate_axes(x).residuals[is_used], start.angle_count)
        rotated = start.rotate_axes(angles)
        best, sizes = min(best, rotated, key=get_loss), np.abs(rotated.residuals) * is_used
        if sizes.max() <= 1 or 1 < np.median(sizes[is_used]) > sizes.max() / 4:  # none, or no outlier
            break
        is_used[sizes.argmax()] = False
    return best


class Inference:
    """`get_spectra` yields the candidate spectra in order of preference, and may prove them lazily."""

    def __init__(
        self,
        series: Sequence[Series],
        get_spectra: Callable[[], Iterable[Spectrum]],
        retained_count: int | None,
    ) -> None:
        self.series, self.get_spectra, self.retained_count = series, get_spectra, retained_count

    def replace_series(self, series: Sequence[Series]) -> Inference:
        return Inference(series, self.get_spectra, self.retained_count)

    def generate_interpretations(self, spectrum: Spectrum) -> Iterator[Interpretation]:
        choices = list_choices(self.series, spectrum, self.retained_count)
        basis = np.eye(spectrum.axes.shape[1])
        # Each of these two decides only series that no other convention affects, so they need no product.
        for key, series in {
            "is_percent": [one for one in self.series if one.is_share],
            "retained_count": [one for one in self.series if one.output == "contributions"],
        }.items():
            losses = {
                value: Interpretation(series, spectrum, Convention(**{key: value}), basis).loss
                for value in choices.get(key, ())
            }
            if losses:
                choices[key] = [min(losses, key=losses.__getitem__)]
        for values in product(*choices.values()):
            yield Interpretation(
                self.series, spectrum, Convention(**dict(zip(choices, values, strict=True))), basis
            )

    def find_unrotated(self) -> Interpretation:
        found = []
        for spectrum in self.get_spectra():
            ranked: list[Interpretation] = []
            for interpretation in map(fit_basis, self.generate_interpretations(spectrum)):
                if not interpretation.wrong_count:
                    return interpretation
                ranked = sorted([*ranked, interpretation], key=get_loss)[:_REFINED_COUNT]
            found.append(min(map(refine_angles, ranked), key=get_loss))
            if not found[-1].wrong_count:
                break
        return min(found, key=get_loss)
