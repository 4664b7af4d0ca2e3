"""`missing = "iterative"`: the candidate estimates missing entries from the components."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

import numpy as np

from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.clauses.measurement import Measurement, compare
from pca_conformance.features.base import register_feature
from pca_conformance.features.dedicated import (
    COMMON_OUTPUTS,
    DedicatedFeature,
    dedicated_clause,
    measure_standard_clauses,
    restate_fit,
    select_first_failure,
)
from pca_conformance.features.probing import Probe
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case, DedicatedCheck
from pca_conformance.model.sample import Sample
from pca_vectors.budgets import THRESHOLD

# An iteration stops by a rule of its own. Filling in the column means leaves about one digit on these cases.
_RECOVERY_TOLERANCE = 1e-3
_NEW_ROW_OUTPUTS = {"new_scores", "single_scores", "restored"}


def _make_low_rank_data(row_count: int, column_count: int, rank: int, noise: int) -> np.ndarray:
    """Integers, so that the rank is exact. No axis is concentrated in a few columns."""
    random = np.random.RandomState(row_count)
    scores = random.randint(-9, 10, (row_count, rank)) * (rank + 2 - np.arange(rank))
    signs = 1 - 2 * (np.arange(column_count) >> np.arange(rank)[:, None] & 1)
    axes = signs * random.randint(2, 4, (rank, column_count))
    errors = random.randint(-noise, noise + 1, (row_count, column_count))
    return np.asarray((scores @ axes + errors + random.randint(-99, 100, column_count)) / 32)


@register_feature
class Imputation(DedicatedFeature):
    name = "imputation"
    requires_raw_data = True

    def explore(self, probe: Probe) -> bool | None:
        declared = probe.capabilities.declaration
        return (declared.missing == "iterative" and declared.k != "full") or None

    def generate_cases(self, capabilities: Capabilities) -> Iterator[Case]:
        for label, shape, rank, noise in (
            ("rank-1", (30, 8), 1, 0),
            ("rank-2", (40, 12), 2, 0),
            ("rank-3", (60, 16), 3, 0),
            ("rank-2-wide", (20, 24), 2, 0),
            ("rank-2-noisy", (40, 12), 2, 9),
        ):
            complete = Sample.from_array(_make_low_rank_data(*shape, rank, noise))
            yield capabilities.make_case(f"{label}+complete", complete, rank)  # reports what blocks the next
            is_combined = "fit_scores" in capabilities.outputs
            case = self.make_case(capabilities, label, complete, k=rank, fit_transform=is_combined)
            data, rows = complete.data.copy(), np.flatnonzero(np.arange(shape[0]) % 3 < 2)
            data[rows, rows * 5 % shape[1]] = np.nan
            yield dataclasses.replace(
                case,
                sample=Sample.from_array(data, standardize=case.sample.standardize),
                dedicated_check=DedicatedCheck(self.clause_id, data, case.sample),
            )


def _generate_measurements(context: EvaluationContext) -> Iterator[Measurement]:
    case, outputs, declared = context.case, dict(context.response.outputs), context.capabilities.declaration
    assert case.dedicated_check
    complete, tolerance = case.dedicated_check.plain_sample, max(declared.tolerance, _RECOVERY_TOLERANCE)
    assert complete
    names, transformed = {*COMMON_OUTPUTS} - _NEW_ROW_OUTPUTS - {"fit_scores"}, outputs.get("new_scores")
    fitted = {name: outputs[name] for name in ("scores", "fit_scores") if name in outputs}
    if "fit_scores" in outputs:
        outputs["scores"] = outputs["fit_scores"]
    elif (
        "new_scores" in context.capabilities.outputs and not np.isfinite(outputs.get("scores", np.nan)).all()
    ):
        names.remove("scores")  # `transform` may refuse missing entries, or pass them on
    response = dataclasses.replace(context.response, errors=context.response.errors.copy())
    if "scores" in outputs:
        response.errors.pop("scores", None)
    restated = restate_fit(
        EvaluationContext(case, response, context.capabilities, context.fit_case),
        complete,
        outputs=outputs,
        names=names,
        declaration=declared.merge({"tolerance": tolerance}),
    )
    reference = complete.reference
    # The deviations that standardising divides by may be those of the observed entries.
    if restated.outputs.shape_error or (reference.rank == case.request.k and not complete.standardize):
        yield measure_standard_clauses(restated)
        if "mean" in outputs and outputs["mean"].size == reference.column_count:
            spreads = reference.raw_deviations
            budget = tolerance / THRESHOLD * np.linalg.norm(spreads)
            yield compare(outputs["mean"].ravel(), reference.raw_mean, budget, spreads, "mean of column {0}")
    for name, scores in fitted.items():
        if transformed is not None and transformed.shape == scores.shape:
            is_answered = np.isfinite(transformed)
            scale = np.abs(transformed[is_answered]).max(initial=0)
            location = f"score {{1}} of row {{0}} in {name}, against transform"
            yield compare(
                scores, transformed, tolerance / THRESHOLD * scale, scale, location, only=is_answered
            )


@dedicated_clause(
    "imputation",
    "iterative imputation recovers a table of rank k",
    source="this suite",
    budget="those of the clauses that it applies, with a tolerance of at least 10⁻³",
    cause="imputation-path",
)
def check_imputation(context: EvaluationContext) -> Measurement:
    """For a candidate that declares `missing = "iterative"`. Two rows in three lack one entry. If the
    complete table has rank k, the fit is the PCA of that table. On any table, the fitted scores are those
    that `transform` gives for the same rows, unless it refuses them."""
    return select_first_failure(_generate_measurements(context))
