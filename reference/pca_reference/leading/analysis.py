"""The entry points of the leading-component proof."""

from __future__ import annotations

from typing import Any

import numpy as np

from pca_reference.leading import limits
from pca_reference.leading.axes import AxisBounds
from pca_reference.leading.enclosure import TINY, Enclosure
from pca_reference.leading.operators import (
    DenseOperator,
    SparseOperator,
    SymmetricOperator,
    build_covariance_operator,
    build_gram_operator,
)
from pca_reference.leading.products import sum_vector
from pca_reference.leading.result import LeadingPCA
from pca_reference.leading.sources import ArraySource, PartitionedSource, get_sparse_matrix
from pca_reference.leading.spectrum import Spectrum, prove_spectrum
from pca_reference.leading.table import CenteredTable


def prove_leading(
    X: Any,
    k: int,
    *,
    standardize: bool = False,
    ddof: int = 1,
    sliced: bool | None = None,
    max_cholesky_order: int = limits.MAX_CHOLESKY_ORDER,
) -> LeadingPCA:
    """Enclose the `k` leading principal components of a table of any size.

    Parameters
    ----------
    X : array_like, sparse matrix or PartitionedSource
        Observations in rows, as floats of at most 64 bits or integers. It is read in blocks and not copied.
    k : int
        The number of components.
    standardize : bool
        Analyse the correlation matrix.
    ddof : int
        Sums of squares are divided by n − ddof.
    sliced : bool, optional
        Use error-free slices, which cost three products for one and give about six more digits. The
        default is false for floats of at most 32 bits, and otherwise true.
    max_cholesky_order : int
        If min(n, m) is larger, the eigenvalues are not proved to be the largest. That proof takes
        4·min(n, m)² bytes.

    Returns
    -------
    LeadingPCA

    Raises
    ------
    ValueError
        If the input is invalid or past a limit.
    UnprovedError
        If no proposal could be proved.
    """
    source = _open_source(X)
    is_sparse = get_sparse_matrix(source) is not None
    limits.check_limits(source.shape, k, is_sparse)
    with np.errstate(all="ignore"):
        table = _read_table(source, standardize, ddof, sliced, with_gram=True)
        operator: SymmetricOperator
        covariance = None
        if is_sparse:
            operator = SparseOperator(table)
        elif table.is_wide:
            operator = build_gram_operator(table)
        else:
            operator = covariance = build_covariance_operator(table)
        spectrum = prove_spectrum(operator, k, factorize=operator.order <= max_cholesky_order)
        variances = (
            Enclosure.from_floats(np.ones(table.column_count)) if standardize else table.shifted_variances
        )
        return _assemble_result(
            spectrum,
            total_variance=sum_vector(variances),
            mean=table.mean,
            deviations=table.deviations,
            unit_exponent=0 if standardize else int(table.centering.shift.exponents[0]),
            table=table,
            covariance=covariance,
        )


def prove_leading_from_covariance(S: Any, k: int, *, standardize: bool = False) -> LeadingPCA:
    """Enclose the `k` leading eigenpairs of (S + Sᵀ)/2, or of its correlation matrix.

    `S` is a square array of floats with a non-negative diagonal. It need not be positive semidefinite. The
    other parameters, the result and the errors are those of `prove_leading`.
    """
    matrix = np.asarray(S)
    _check_dtype("S", matrix.dtype, "f")
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"S must be square, but has shape {matrix.shape}")
    limits.check_limits((len(matrix), len(matrix)), k)
    diagonal = np.diagonal(matrix).astype(np.float64)
    if not np.isfinite(matrix).all() or (diagonal < 0).any():
        raise ValueError("S must be finite, with a non-negative diagonal")
    if standardize and not diagonal.all():
        raise ValueError(f"S, column {diagonal.argmin()} is constant, so it cannot be standardised")

    with np.errstate(all="ignore"):
        own_exponents = np.frexp(diagonal)[1] // 2
        unit_exponent = 0 if standardize else int(np.frexp(np.abs(matrix).max())[1] // 2)
        exponents = own_exponents if standardize else np.full_like(own_exponents, unit_exponent)
        deviations = Enclosure.from_floats(np.ldexp(diagonal, -2 * own_exponents)).sqrt()
        weights = deviations.invert()

        def enclose_rows(rows: slice) -> Enclosure:
            powers = -exponents[rows, None] - exponents - 1
            halves = (np.ldexp(part[rows].astype(np.float64), powers) for part in (matrix, matrix.T))
            entries = Enclosure.from_sum(next(halves), next(halves), TINY)
            return entries * weights[rows, None] * weights if standardize else entries

        operator = DenseOperator(len(matrix), enclose_rows, sliced=True)
        variances = np.ones_like(diagonal) if standardize else np.ldexp(diagonal, -2 * exponents)
        return _assemble_result(
            prove_spectrum(operator, k, factorize=True),
            total_variance=sum_vector(Enclosure.from_floats(variances)),
            mean=Enclosure.from_floats(np.zeros_like(diagonal)),
            deviations=deviations.scale(own_exponents).set_to_zero(diagonal == 0),
            unit_exponent=unit_exponent,
            table=None,
            covariance=operator,
        )


def enclose_column_moments(X: Any, *, standardize: bool = False) -> tuple[Enclosure, Enclosure]:
    """Enclose the columns' means and standard deviations alone, with the divisor n − 1.

    The parameters and errors are those of `prove_leading`.
    """
    with np.errstate(all="ignore"):
        table = _read_table(_open_source(X), standardize, ddof=1, sliced=None, with_gram=False)
        return table.mean, table.deviations


def _open_source(X: Any) -> PartitionedSource:
    source = X if isinstance(X, PartitionedSource) else ArraySource(X)
    _check_dtype("X", source.dtype, "fiub")
    return source


def _read_table(
    source: PartitionedSource, standardize: bool, ddof: int, sliced: bool | None, with_gram: bool
) -> CenteredTable:
    if ddof not in (0, 1):
        raise ValueError(f"ddof must be 0 or 1, not {ddof!r}")
    if source.shape[0] <= ddof:
        raise ValueError(f"X has too few rows: {source.shape[0]}, and ddof={ddof} needs more than {ddof}")
    if sliced is None:
        sliced = source.dtype.kind != "f" or source.dtype.itemsize > 4
    return CenteredTable(source, float(source.shape[0] - ddof), standardize, sliced, with_gram)


def _check_dtype(name: str, dtype: np.dtype[Any], kinds: str) -> None:
    if dtype.kind not in kinds or dtype.itemsize > 8:
        expected = "floats" if kinds == "f" else "floats or integers"
        raise ValueError(f"{name} must hold real {expected} of at most 64 bits, not {dtype}")


def _assemble_result(spectrum: Spectrum, table: CenteredTable | None, **fields: Any) -> LeadingPCA:
    wide_table = table if table is not None and table.is_wide else None
    bounds = AxisBounds(spectrum, table is None or table.sliced, wide_table)
    gaps, axes = bounds.bound_gaps(spectrum.clusters), bounds.axes
    padding = (0, len(axes) - len(gaps))
    errors = np.pad(bounds.bound_errors(spectrum.clusters), padding, constant_values=np.inf)
    return LeadingPCA(
        variances=spectrum.values,
        clusters=spectrum.clusters,
        axes=Enclosure(axes.hi, axes.lo, np.broadcast_to(errors[:, None], axes.hi.shape)),
        axis_errors=errors,
        gaps=np.pad(gaps, padding),
        remainder_bound=max(spectrum.remainder_bound, 0.0 if bounds.is_wide else -np.inf),
        largest_proved=spectrum.largest_proved,
        axis_bounds=bounds,
        table=table,
        **fields,
    )
