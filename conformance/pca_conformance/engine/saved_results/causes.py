"""Explains wrong cells. A cause is named only if, with it, every cell is right."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal

import numpy as np

from pca_conformance.engine.saved_results.comparison import Interpretation
from pca_conformance.engine.saved_results.inference import Inference
from pca_conformance.engine.saved_results.rotation_search import refine_rotation
from pca_conformance.engine.saved_results.series import Series
from pca_conformance.engine.saved_results.spectrum import Spectrum
from pca_conformance.model.outputs import OUTPUTS
from pca_conformance.numerics.feasibility import find_feasible_point
from pca_conformance.tables import Table
from pca_vectors.budgets import EPSILON

MAX_PERTURBED_ORDER = 40  # the search has a parameter for each entry of the matrix
_MAX_HYPOTHESIS_ORDER = 500
_DRAW_COUNT = 50
_MIN_CELLS = 3  # fewer cells fit some hypothesis by chance

Hypothesis = tuple[str, Sequence[Series], Callable[[], Iterable[Spectrum]]]


def _scale_to_correlations(matrix: np.ndarray) -> np.ndarray:
    deviations = np.sqrt(np.diag(matrix))
    return np.asarray(matrix / deviations / deviations[:, None])


def count_matrix_decimals(data: Table) -> int:
    """Return the decimals to which a matrix in a text file was printed, or 0 if it is not such a matrix."""
    if data.kind != "matrix" or data.decimals is None or len(data.names) > MAX_PERTURBED_ORDER:
        return 0
    return max(0, *(-int(Decimal(cell).normalize().as_tuple().exponent) for cell in data.cells.flat))


def fits_unrounded_matrix(start: Interpretation, matrix: np.ndarray, decimals: int) -> bool:
    """Return whether a matrix was found that rounds to `matrix`, and for which every cell is right."""
    upper = np.triu_indices(len(matrix), 1 if (np.diag(matrix) == 1).all() else 0)
    count, half_unit = len(upper[0]), 0.5 * 10.0**-decimals

    def compute_residuals(parameters: np.ndarray) -> np.ndarray:
        change = np.zeros_like(matrix)
        change[upper] = change[upper[::-1]] = parameters[:count]
        perturbed = (
            _scale_to_correlations(matrix + change) if start.convention.standardize else matrix + change
        )
        rotated = start.rotate_axes(parameters[count:])
        residuals = dataclasses.replace(rotated, spectrum=start.spectrum.replace_matrix(perturbed)).residuals
        return np.concatenate([residuals, parameters[:count] / half_unit])

    try:
        if start.wrong_count == 1:
            # If nearly every other matrix would change more cells, this one was used, and the cell is wrong.
            draws = np.random.RandomState(0).uniform(-half_unit, half_unit, (_DRAW_COUNT, count))
            residuals = [compute_residuals(np.append(draw, [0] * start.angle_count)) for draw in draws]
            if np.quantile(np.count_nonzero(np.abs(residuals) > 1, axis=1), 0.1) > 2:
                return False
        point = find_feasible_point(compute_residuals, count + start.angle_count)
    except np.linalg.LinAlgError:  # a step left the covariance matrices
        return False
    return bool(np.abs(compute_residuals(point)).max() <= 1)


def _generate_input_hypotheses(best: Interpretation, spectra: Sequence[Spectrum]) -> Iterator[Hypothesis]:
    series = best.series
    single = [dataclasses.replace(one, epsilon=EPSILON["float32"]) for one in spectra]
    for spectrum in spectra if len(spectra[0].variances) <= _MAX_HYPOTHESIS_ORDER else ():
        matrix, rows = spectrum.matrix, spectrum.reference.row_count
        kind = "correlation" if spectrum.reference.standardized else "covariance"
        for decimals in range(1, 5):
            precision = f"{decimals} decimal{'s' * (decimals > 1)}"
            rounded = spectrum.replace_matrix(matrix.round(decimals))
            cause = f"The results are those of the {kind} matrix rounded to {precision}."
            yield cause, series, [rounded].copy
        if rows and not spectrum.reference.standardized:
            moments = matrix + np.outer(spectrum.mean, spectrum.mean) * rows / (rows - 1)
            uncentred = dataclasses.replace(spectrum.replace_matrix(moments), is_centred=False)
            yield "The data were not centred.", series, [uncentred].copy
    # The budgets of float32 are wide, and would also cover a mistyped digit.
    if best.wrong_count > 1 and all(
        (one.errors[one.is_wrong] < 1e-4 * np.abs(one.expected).max()).all() for one in best.comparisons
    ):
        cause = "The results were computed in single precision. Give --dtype float32 to accept that."
        yield cause, series, single.copy


def _generate_output_hypotheses(best: Interpretation, spectra: Sequence[Spectrum]) -> Iterator[Hypothesis]:
    wrong = [comparison.series for comparison in best.comparisons if comparison.is_wrong.any()]

    def replace_wrong(change: Callable[[Series], Series]) -> list[Series]:
        return [change(series) if series in wrong else series for series in best.series]

    def reverse_components(series: Series) -> Series:
        return dataclasses.replace(series, components=series.components.max() - series.components)

    def scale_to_total(series: Series) -> Series:
        variances = best.spectrum.variances
        factor = variances[: series.components.max() + 1].sum() / variances.sum() if series.is_share else 1
        return dataclasses.replace(series, values=series.values * factor)

    get_spectra = list(spectra).copy
    yield "The components are in order of rising variance.", replace_wrong(reverse_components), get_spectra
    yield "The shares are taken of the kept components only.", replace_wrong(scale_to_total), get_spectra
    for name, output in OUTPUTS.items() if len(wrong) == 1 else ():
        is_available = output.is_core and not (output.requires_rows and best.spectrum.reference.matrix)
        if is_available and name != wrong[0].output and output.shape == OUTPUTS[wrong[0].output].shape:
            cause = f"{wrong[0].file} holds {name}, not {wrong[0].output}."
            yield cause, replace_wrong(lambda series: dataclasses.replace(series, output=name)), get_spectra  # noqa: B023


def find_cause(
    best: Interpretation, near_rotation: Interpretation | None, inference: Inference
) -> str | None:
    """Return a sentence that accounts for every wrong cell of `best`, if one does."""
    spectra = list(inference.get_spectra())

    def is_right(series: Sequence[Series], get_spectra: Callable[[], Iterable[Spectrum]]) -> bool:
        if not Inference(series, get_spectra, inference.retained_count).find_unrotated().wrong_count:
            return True
        return any(
            not refine_rotation(
                dataclasses.replace(near_rotation, series=series, spectrum=spectrum)
            ).wrong_count
            for spectrum in get_spectra()
            if near_rotation and spectrum.reference is near_rotation.spectrum.reference
        )

    if all(
        (np.abs(one.series.values + one.expected) <= one.limits)[one.is_wrong].all()
        for one in best.comparisons
    ):
        return "Only signs are wrong. A component must have the same sign in every cell and file."
    files = {series.file for series in best.series}
    if len(files) > 1 and all(
        is_right([series for series in best.series if series.file == file], inference.get_spectra)
        for file in files
    ):
        return "Each file is right alone, but they differ in a convention, such as the divisor."
    if len(best.residuals) < _MIN_CELLS:
        return None
    for generate in (_generate_output_hypotheses(best, spectra), _generate_input_hypotheses(best, spectra)):
        for cause, series, get_spectra in generate:
            if is_right(series, get_spectra):
                return cause
    return None
