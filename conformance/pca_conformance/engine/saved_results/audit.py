"""From the files of saved results to a verdict."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from pca_conformance.engine.saved_results.causes import (
    count_matrix_decimals,
    find_cause,
    fits_unrounded_matrix,
)
from pca_conformance.engine.saved_results.comparison import Comparison, Interpretation
from pca_conformance.engine.saved_results.inference import Inference, fit_basis, list_choices
from pca_conformance.engine.saved_results.reading import SavedResults
from pca_conformance.engine.saved_results.rotation_search import find_rotation
from pca_conformance.engine.saved_results.spectrum import Spectrum
from pca_conformance.model.outputs import OUTPUTS
from pca_conformance.model.sample import Sample
from pca_conformance.numerics.accuracy import suppress_warnings, validate_min_digits
from pca_conformance.numerics.arrays import convert_to_numpy
from pca_conformance.reports.saved_results import CellDifference, SavedAudit, SeriesSummary
from pca_conformance.tables import Table
from pca_conformance.tables.options import format_list

MAX_DATA_CELLS = 20_000_000
_LOADINGS = {
    "correlations": "correlations of variables with components",
    "axes": "unit axes",
    "scaled-axes": "axes times the components' standard deviations",
}
_SCORES = {
    "centred": "have the components' variances",
    "whitened": "have variance 1",
    "unit-norm": "have length 1",
}


def _describe_conventions(best: Interpretation, retained_count: int | None) -> Iterator[str]:
    """Leave out a convention that makes no difference to these cells."""
    convention, reference = best.convention, best.spectrum.reference
    if convention.standardize:
        yield "standardised (correlation matrix)"
    else:
        yield "the matrix as given" if reference.matrix else "not standardised (covariance matrix)"
    side = "columns" if convention.is_transposed else "rows"
    phrases = {
        "divisor": f"divisor {convention.divisor}",
        "scaler_divisor": f"scaler divisor {convention.scaler_divisor}",
        "loadings": f"loadings are {_LOADINGS[convention.loadings]}",
        "scores": f"scores {_SCORES[convention.scores]}",
        "is_percent": f"shares are {'percentages' if convention.is_percent else 'fractions'}",
        "is_transposed": f"variables in {side} of a square table",
        "retained_count": f"contributions of {convention.retained_count} components",
    }
    for key, values in list_choices(best.series, best.spectrum, retained_count).items():
        others = (replace(best, convention=convention._replace(**{key: value})) for value in values)
        if key in phrases and (
            key == "is_transposed" or any(fit_basis(other).loss > best.loss for other in others)
        ):
            yield phrases[key]
    shown = {
        int(component)
        for series in best.series
        if series.is_matrix and not best.is_rotated(series)
        for component in np.unique(best.get_indices(series)[1])
    }
    tied = {index for cluster in best.spectrum.clusters if len(cluster) > 1 for index in cluster}
    if flipped := [f"y{index + 1}" for index in sorted(shown - tied) if best.basis[index, index] < 0]:
        yield f"signs reversed in {format_list(flipped)}"
    if shown & tied:
        yield f"a free basis for the equal variances of {format_list([f'y{i + 1}' for i in sorted(tied)])}"
    if any(series.is_blank.any() for series in best.series):
        yield "blanks are smaller than every loading shown"


def _describe_cell(best: Interpretation, comparison: Comparison, index: int, data: Table) -> CellDifference:
    series = comparison.series
    cell, shape = series.entries[index].cell, OUTPUTS[series.output].shape
    item, component = (int(indices[index]) for indices in best.get_indices(series))
    names = data.names if "m" in shape else data.labels
    label = None if shape == "k" else names[item] if names else f"row {item + 1}"
    expected, error = float(comparison.expected[index]), series.rounding_errors[index]
    if series.is_blank[index]:
        error = series.rounding_errors.max()
    factor = 100 if cell.text.endswith("%") else 1
    decimals = -round(np.log10(2 * error * factor)) if error else 99
    text = f"{expected * factor:.{decimals}f}" if 0 <= decimals <= 12 else f"{expected * factor:.15g}"
    return CellDifference(
        series.file,
        cell.line,
        cell.column,
        series.output,
        label,
        None if shape == "m" else component + 1,
        cell.text,
        expected,
        text + "%" * (factor > 1),
    )


def _list_cells(best: Interpretation, masks: Sequence[np.ndarray], data: Table) -> list[CellDifference]:
    """The cell that is farthest past its limit comes first."""
    found = [
        (-abs(comparison.residuals[index]), order, index)
        for order, (comparison, mask) in enumerate(zip(best.comparisons, masks, strict=True))
        for index in np.flatnonzero(mask).tolist()
    ]
    return [_describe_cell(best, best.comparisons[order], index, data) for _, order, index in sorted(found)]


def _find_inaccurate(comparison: Comparison, min_digits: float) -> np.ndarray:
    """Mark the cells that pass only by a floating-point budget, with fewer than `min_digits` correct."""
    series = comparison.series
    excess = comparison.errors - series.rounding_errors
    is_compared = np.isfinite(comparison.limits) & ~series.is_blank & ~comparison.is_wrong
    return np.asarray(is_compared & (excess > comparison.scales * 10.0**-min_digits))


def _summarize_series(comparison: Comparison) -> SeriesSummary:
    series, is_judged = comparison.series, np.isfinite(comparison.limits)
    errors = series.rounding_errors[~series.is_blank]
    decimals = (
        [-round(np.log10(2 * error)) for error in (errors.max(), errors.min())] if errors.all() else None
    )
    is_number = is_judged & ~series.is_blank
    is_past_rounding = comparison.errors > series.rounding_errors + 4 * np.spacing(
        np.abs(comparison.expected)
    )
    return SeriesSummary(
        file=series.file,
        output=series.output,
        cell_count=int(np.count_nonzero(is_number)),
        blank_count=int(np.count_nonzero(series.is_blank)),
        wrong_count=int(np.count_nonzero(comparison.is_wrong)),
        budget_count=int(np.count_nonzero(is_number & is_past_rounding & ~comparison.is_wrong)),
        decimals=decimals,
        is_informative=bool((np.abs(comparison.expected) > comparison.limits)[~series.is_blank].any()),
    )


def _list_free_cells(best: Interpretation) -> Iterator[str]:
    for comparison in best.comparisons:
        series = comparison.series
        if OUTPUTS[series.output].shape == "k" and (
            absent := sorted({*range(series.components.max())} - {*series.components.tolist()})
        ):
            names = format_list([f"y{index + 1}" for index in absent])
            yield f"{series.file}: no {series.output} for {names}"
        if count := np.count_nonzero(np.isinf(comparison.limits)):
            reason = "are free, as a variance is zero" if series.is_matrix else "need rotated loadings"
            yield f"{series.file}: {count:,} {series.output} {reason}"


def audit_saved_results(
    data: Table, saved: SavedResults, dtype: str | None, standardize: bool, min_digits: float
) -> SavedAudit:
    """Compare every cell of the saved results with the proved PCA of `data`.

    Parameters
    ----------
    data : Table
        The observations, or the matrix, that were analysed.
    saved : SavedResults
        What `read_result_files` returned.
    dtype : {"float64", "float32"} or None
        The precision in which the results were computed. The default is that of `data`.
    standardize : bool
        Require the PCA of the correlation matrix. Otherwise that is inferred.
    min_digits : float
        The correct digits that a cell needs if it differs by more than its printed rounding.
    """
    validate_min_digits(min_digits)
    rows, columns = data.array.shape
    if rows * columns > MAX_DATA_CELLS:
        raise ValueError(
            f"--result takes up to {MAX_DATA_CELLS:,} numbers of data, not {rows:,} × {columns:,}"
        )
    X, max_count = convert_to_numpy(data.floats(dtype)), min(rows, columns)
    series, k = saved.series, saved.retained_count
    precision = "float32" if X.dtype == np.float32 else "float64"
    counts = [
        max(one.components.max(), one.items.max() * one.is_square) + 1 for one in series if one.is_matrix
    ]
    counts += [k or max_count for one in series if one.output == "contributions"]
    sample = Sample.from_array(
        np.asarray(X, None if X.dtype.kind in "iu" and data.kind == "data" else precision),
        matrix=data.kind == "matrix",
    )

    @functools.cache
    def prove_spectrum(is_standardized: bool) -> Spectrum:
        reference = (sample.standardized if is_standardized else sample).reference
        return Spectrum.from_reference(reference, int(max(counts, default=0)), precision, min_digits)

    def generate_spectra() -> Iterator[Spectrum]:
        yield prove_spectrum(standardize)
        if not standardize and not sample.has_constant_column:
            yield prove_spectrum(True)

    with suppress_warnings():
        inference = Inference(series, generate_spectra, k)
        best, near_rotation = find_rotation(inference, inference.find_unrotated())
        cause, decimals = find_cause(best, near_rotation, inference) if best.wrong_count else None, 0
        if best.wrong_count and standardize and not cause:
            unscaled = Inference(series, lambda: [prove_spectrum(False)], k).find_unrotated()
            cause = None if unscaled.wrong_count else "The data were not standardised."
        if best.wrong_count and not cause and (printed_decimals := count_matrix_decimals(data)):
            for start in filter(None, [best, near_rotation]):
                if not decimals and fits_unrounded_matrix(start, X, printed_decimals):
                    best, decimals = start, printed_decimals
        rotation = best.rotation
        return SavedAudit(
            outputs=list(map(_summarize_series, best.comparisons)),
            wrong_cells=_list_cells(best, [one.is_wrong for one in best.comparisons], data),
            inaccurate_cells=_list_cells(
                best, [_find_inaccurate(one, min_digits) for one in best.comparisons], data
            ),
            conventions=list(_describe_conventions(best, k)),
            notes=saved.layouts,
            not_judged=[*saved.unread, *_list_free_cells(best)],
            min_digits=min_digits,
            rotation=f"{rotation.name}, of the first {len(rotation.matrix)} components" if rotation else None,
            is_rotation_identified=not rotation or rotation.is_identified,
            matrix_decimals=decimals or None,
            cause=cause,
        )
