"""Faults in what is computed from a right fit."""

from __future__ import annotations

import numpy as np

from pca_conformance.diagnosis.evidence import Evidence
from pca_conformance.diagnosis.failure_groups import FIT
from pca_conformance.diagnosis.patterns import is_explained_by
from pca_vectors.budgets import THRESHOLD


def has_uncentred_scores(evidence: Evidence) -> bool:
    context = evidence.context
    if not evidence.fails("centred-scores") or not evidence.passes("variances", "uncorrelated-scores"):
        return False
    axes = context.outputs.components if context.outputs.has("components") else context.reference.axes
    actual = np.abs(context.outputs.score_means.hi[: len(axes)])
    return is_explained_by(actual, np.abs(axes[: len(actual)] @ context.reference.mean), 0)


def has_noisy_null_scores(evidence: Evidence) -> bool:
    """Only null components are off centre, as when their scores are scaled by the root of rounding noise."""
    context = evidence.context
    if not evidence.fails("centred-scores") or not evidence.passes(
        "variances", "mean", "uncorrelated-scores"
    ):
        return False
    within = np.abs(context.outputs.score_means.hi) <= THRESHOLD * context.score_budgets
    return context.outputs.resolved_count > 0 and within[: context.outputs.resolved_count].all()


def is_own_mean(evidence: Evidence) -> bool:
    if not evidence.fails("transform"):
        return False
    scores = evidence.context.outputs.get_scores("new_scores")
    context, rows = evidence.context, evidence.context.case.sample.new_rows
    if not context.outputs.has("components"):
        return is_explained_by(scores, scores - scores.mean(axis=0), 0)
    expected = context.reference.centre_rows(rows).hi @ context.outputs.components[: scores.shape[1]].T
    return is_explained_by(scores, expected - expected.mean(axis=0), expected)


def has_flipped_scores(evidence: Evidence) -> bool:
    outputs = evidence.context.outputs
    if evidence.fails("scores") and evidence.passes("golden-scores"):
        actual, expected = outputs.scores, evidence.context.projections.hi[:, : outputs.scores.shape[1]]
    elif evidence.fails("fit-transform"):
        actual, expected = outputs.get_scores("fit_scores"), outputs.get_scores("scores")
    else:
        return False
    return is_explained_by(actual, expected * np.sign((actual * expected).sum(axis=0)), expected)


def has_shares_of_kept(evidence: Evidence) -> bool:
    context = evidence.context
    if not evidence.fails("shares") or evidence.group.in_fit:
        return False
    if context.outputs.has("ratios"):
        actual, kept = context.outputs.get_raw("ratios"), context.expected_variances
    else:
        actual, kept = context.outputs.get_raw("cumulative_ratios"), np.cumsum(context.expected_variances)
    return is_explained_by(
        actual, kept / context.expected_variances.sum(), kept / context.reference.total_variance
    )


def is_wrong_output(evidence: Evidence) -> bool:
    """The fit was judged, and is right."""
    checks = evidence.evaluated.checks
    fit_passes = evidence.passes(*FIT) and "variances" in checks and checks["variances"].outcome == "pass"
    return fit_passes and not evidence.group.in_fit
