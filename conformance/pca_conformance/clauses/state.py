"""Clauses on side effects."""

from __future__ import annotations

from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.clauses.measurement import Measurement, report_violation
from pca_conformance.clauses.registry import clause
from pca_conformance.model.errors import ErrorCode, ErrorInfo, NotEvaluableError


@clause("input-unchanged", "no call changes its input", source="this suite", cause="overwrites-input")
def check_input_unchanged(context: EvaluationContext) -> Measurement:
    """The arrays given to `fit`, `transform` and `inverse_transform` hold the same values afterwards, unless
    the candidate declares `overwrites_input`."""
    if context.capabilities.declaration.overwrites_input:
        raise NotEvaluableError(ErrorInfo(ErrorCode.UNSUPPORTED, "it declares overwrites_input"))
    if reason := context.response.observations.get("passes_a_copy"):
        raise NotEvaluableError(ErrorInfo(ErrorCode.UNSUPPORTED, reason))
    return report_violation(context.response.observations.get("changed_input"))


@clause(
    "model-unchanged",
    "transform leaves the model alone",
    source="scikit-learn's estimator interface",
    requires="new_scores",
    cause="mutating-transform",
)
def check_model_unchanged(context: EvaluationContext) -> Measurement:
    """The fitted attributes are the same before and after `transform` and `inverse_transform`."""
    return report_violation(context.response.observations.get("changed_model"))
