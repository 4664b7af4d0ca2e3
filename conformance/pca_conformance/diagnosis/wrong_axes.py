"""Faults that can be recognised from the wrong axes."""

from __future__ import annotations

import numpy as np

from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.diagnosis.counterfactuals import (
    reduce_to_rank_one,
    request_all_components,
    rotate_data,
    use_ordinary_data,
)
from pca_conformance.diagnosis.evidence import Evidence
from pca_conformance.diagnosis.patterns import get_noise_floor, is_explained_by
from pca_conformance.model.outputs import VARIANCE_OUTPUTS
from pca_conformance.numerics.accuracy import compute_norms
from pca_vectors.budgets import THRESHOLD


def _compute_residuals(context: EvaluationContext, axes: np.ndarray) -> np.ndarray:
    """How far each row is from being an eigenvector, of whichever eigenvalue."""
    axes = axes / compute_norms(axes)[:, None]
    covariance_products = context.reference.apply_covariance(axes).hi
    return np.asarray(
        compute_norms(covariance_products - (covariance_products * axes).sum(axis=1)[:, None] * axes)
    )


def _find_overlaps(context: EvaluationContext) -> np.ndarray:
    """Which entries of AᵀA − I are too large."""
    axes = context.outputs.components
    return np.asarray(~(np.abs(axes @ axes.T - np.eye(len(axes))) <= THRESHOLD * context.budgets.orthonormal))


def is_wrong_order(evidence: Evidence) -> bool:
    """Each component is a true one, of another rank."""
    context, outputs = evidence.context, evidence.context.outputs
    if not evidence.fails("variances") or not evidence.passes("mean", "orthonormal"):
        return False
    actual, spectrum = (
        outputs.variances,
        context.reference.get_leading_variances(context.reference.column_count),
    )
    if outputs.has("components"):
        # The variances are those along the axes, whatever the divisor.
        stated, actual = (
            actual * (outputs.rayleigh_quotients.sum() / actual.sum() if actual.any() else 1),
            outputs.rayleigh_quotients,
        )
        if not is_explained_by(stated, actual, context.expected_variances) and not evidence.passes(
            "eigenpairs"
        ):
            return False
    elif not actual.all():  # an exact 0 may be a cut-off
        return False
    distance = np.abs(actual[:, None] - spectrum).min(axis=1).max()
    error = np.abs(actual - context.expected_variances).max()
    exact = outputs.has("components") and _compute_residuals(
        context, outputs.components
    ).max() < get_noise_floor(context)
    return bool(error > get_noise_floor(context) and distance < (0.1 if exact else 1e-3) * error)


def has_transposed_axes(evidence: Evidence) -> bool:
    """The matrix of axes is read, or sorted, along its other side. With two columns that proves nothing."""
    context = evidence.context
    if (
        not evidence.fails("eigenpairs")
        or not evidence.passes("variances")
        or context.reference.column_count < 3
    ):
        return False
    axes = context.outputs.components
    if (
        len(axes) == axes.shape[1]
        and _compute_residuals(context, axes.T).max() < 1e-3 * _compute_residuals(context, axes).max()
    ):
        return True
    # Each row holds the entries of a row, or of a column, of the golden matrix; but not of its own row.
    actual, golden = np.sort(np.abs(axes)), np.abs(context.reference.axes)
    if len(golden) != context.reference.column_count or not evidence.passes("orthonormal"):
        return False
    own = np.sort(golden)[: len(actual)]
    candidates = [
        lines[np.abs(actual[:, None] - lines).max(axis=2).argmin(axis=1)]
        for lines in map(np.sort, (golden, golden.T))
    ]
    return not is_explained_by(actual, own, 0) and any(
        is_explained_by(actual, candidate, own) for candidate in candidates
    )


def is_mispaired(evidence: Evidence) -> bool:
    context = evidence.context
    if not evidence.fails("eigenpairs") or not evidence.passes("variances", "orthonormal"):
        return False
    mismatch = np.abs(context.outputs.rayleigh_quotients - context.outputs.variances).max()
    return bool(
        _compute_residuals(context, context.outputs.components).max() < get_noise_floor(context) < mismatch
    )


def has_non_unit_axes(evidence: Evidence) -> bool:
    if not evidence.fails("orthonormal"):
        return False
    axes = evidence.context.outputs.components[: evidence.context.outputs.resolved_count]
    lengths, limit = compute_norms(axes), THRESHOLD * evidence.context.budgets.orthonormal
    if not lengths.all() and evidence.passes("variances"):  # as after multiplying by the sign of 0
        return True
    cosines = axes @ axes.T / np.outer(lengths, lengths) - np.eye(len(axes))
    return len(axes) > 0 and abs(lengths[0] - 1) > limit / 2 and np.abs(cosines).max() < limit


def is_general_eigensolver(evidence: Evidence) -> bool:
    """All are true eigenvectors, and only those of nearly equal variances overlap. None is longer than 1."""
    context = evidence.context
    if not evidence.fails("orthonormal") or not evidence.passes("eigenpairs", "variances"):
        return False
    # The real part of a complex unit vector is shorter.
    if (compute_norms(context.outputs.components) > 1 + THRESHOLD * context.budgets.orthonormal).any():
        return False
    first, second = np.nonzero(np.triu(_find_overlaps(context), 1))
    close = (
        np.abs(context.expected_variances[first] - context.expected_variances[second])
        < 1e-2 * context.reference.largest_variance
    )
    # The one null axis of wide data has no equal among those returned.
    is_single_null = (
        context.outputs.component_count - context.outputs.resolved_count == 1
        and (second == context.outputs.resolved_count).any()
    )
    return len(first) > 0 and close.all() and not is_single_null


def has_weak_axes(evidence: Evidence) -> bool:
    """The strong axes are right."""
    context = evidence.context
    if not evidence.fails("orthonormal", "eigenpairs") or not evidence.passes("variances"):
        return False
    strong = context.expected_variances > 1e-2 * context.reference.largest_variance
    overlaps = _find_overlaps(context)
    if not strong.any() or not overlaps.any() or overlaps[np.ix_(strong, strong)].any():
        return False
    return bool(
        _compute_residuals(context, context.outputs.components[strong]).max() < get_noise_floor(context)
    )


def has_zeroed_entries(evidence: Evidence) -> bool:
    """An axis that fails has entries that are exactly 0, and the same data pass in a general basis."""
    if not evidence.fails("eigenpairs") or not evidence.passes("variances"):
        return False
    axes = evidence.context.outputs.components
    worst = axes[_compute_residuals(evidence.context, axes).argmax()]
    return not worst.all() and bool(evidence.digits > 3) and evidence.passes_after(rotate_data)


def is_stopped_early(evidence: Evidence) -> bool:
    """Convergence depends on the spectrum: a change of basis does not help, and data of rank 1 do."""
    if not evidence.context.can_fit_again:  # the pattern alone also fits any perturbed axis
        return False
    if not _looks_unconverged(evidence) or evidence.passes_after(rotate_data):
        return False
    rank_one = evidence.digits < 4 and evidence.evaluated.evaluate_counterfactual(reduce_to_rank_one)
    check = rank_one and rank_one.checks.get("eigenpairs")
    return not (check and check.failed and (check.digits or 0) < 4)


def _looks_unconverged(evidence: Evidence) -> bool:
    context, outputs = evidence.context, evidence.context.outputs
    if not evidence.fails("eigenpairs") or np.diag(_find_overlaps(context)).any():
        return False
    if not any(map(outputs.is_offered, VARIANCE_OUTPUTS)):
        # Variances derived from the axes always fit the pattern below, so ask that ordinary data fail too.
        plain = evidence.evaluated.evaluate_counterfactual(use_ordinary_data)
        if not plain or "eigenpairs" not in plain.failed:
            return False
    # An unconverged axis has a residual of first order in its error, but a variance of second order.
    residual = _compute_residuals(context, outputs.components).max()
    if (
        np.abs(outputs.variances - outputs.rayleigh_quotients).max()
        < 0.02 * residual
        < 0.005 * context.reference.largest_variance
    ):
        return True
    # A sketch sees only part of the variance along each axis, unless it is as large as the data.
    too_low = (
        outputs.variances
        <= np.minimum(outputs.rayleigh_quotients, context.expected_variances) + get_noise_floor(context)
    ).all()
    return too_low and residual > get_noise_floor(context) and evidence.passes_after(request_all_components)
