"""Hotelling's T² and the squared residual Q of each row."""

from __future__ import annotations

import dataclasses
import functools
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from pca_conformance.candidates.members import get_member, list_members
from pca_conformance.cases.ordinary import make_ordinary_sample
from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.clauses.measurement import Measurement, compare, report_violation, select_worst
from pca_conformance.execution.fitting import FIT_HOOKS, FitSession
from pca_conformance.features.base import register_feature
from pca_conformance.features.dedicated import DedicatedFeature, dedicated_clause, require_valid_outputs
from pca_conformance.features.probing import Probe, get_subject
from pca_conformance.features.snapshots import capture_array
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case
from pca_conformance.model.errors import ErrorInfo, NotEvaluableError

# They match a name in lower case, without its underscores.
_PREFIX, _SUFFIX = "(get|compute|calc|calculate)?", "(stat|statistics?|scores?|values)?"
_T_SQUARED = re.compile(f"{_PREFIX}(hotellings?|(hotellings?)?(t2|tsq|tsquared?)){_SUFFIX}")
_RESIDUAL = re.compile(
    f"{_PREFIX}(spe|q(?=.)(residuals?)?|squared(predictionerrors?|residuals?|reconstructionerrors?)){_SUFFIX}"
)


@functools.cache
def _match_statistic(name: str) -> re.Pattern[str] | None:
    return next(
        (one for one in (_T_SQUARED, _RESIDUAL) if one.fullmatch(name.lower().replace("_", ""))), None
    )


@register_feature
class RowStatistics(DedicatedFeature):
    name = "row_statistics"
    is_extended = True
    companions = ("standardize", "whiten", "share", "weights", "sparse", "frame")

    def explore(self, probe: Probe) -> dict[str, bool] | None:
        """Return whether each statistic is judged: whether it has one value for each row."""
        capabilities, declared = probe.capabilities, probe.capabilities.declaration
        names = [name for name in probe.interface.members if _match_statistic(name)]
        if not names or declared.takes_matrix_only:
            return dict.fromkeys(names, False) or None
        case = self.make_case(capabilities, "probe", probe.sample, k=2)
        extras, judged = probe.fit_case(case).response.extras, dict.fromkeys(names, False)
        for name in judged.keys() & extras:
            is_fitted, value = extras[name]
            if isinstance(value, ErrorInfo):
                judged[name] = not is_fitted and not value.is_deliberate
            else:
                judged[name] = value.size == len(case.sample.data if is_fitted else case.sample.new_rows)
        return judged

    def generate_cases(self, capabilities: Capabilities) -> Iterator[Case]:
        if any(capabilities.findings[self.name].values()):
            yield from self.generate_ordinary_cases(capabilities, k=2)
            yield self.make_case(capabilities, "one-far", make_ordinary_sample(30, 4, offset=1e3), k=1)
            yield self.make_case(capabilities, "tiny", make_ordinary_sample(12, 4, scale=1e-9))

    def can_extend(self, capabilities: Capabilities, case: Case) -> bool:
        return any(capabilities.findings[self.name].values()) and super().can_extend(capabilities, case)

    def observe(self, session: FitSession) -> None:
        subject, rows = get_subject(session), session.job.new_rows
        for name, member in list_members(subject).items():
            if _match_statistic(name) and rows is not None and (member.takes_rows or member.takes_nothing):
                arguments = [session.make_input(rows)] if member.takes_rows else []
                read = (
                    get_member(subject, name)
                    if member.is_method
                    else functools.partial(get_member, subject, name)
                )
                session.response.extras[name] = not member.takes_rows, capture_array(read, *arguments)

    def list_not_judged(self, capabilities: Capabilities, cases: list[Case]) -> list[str]:
        is_run = any(self.name in case.options for case in cases)
        return [
            name
            for name, is_judged in capabilities.findings.get(self.name, {}).items()
            if not (is_run and is_judged)
        ]


def _claim_names(session: FitSession) -> None:
    """`RowStatistics.list_not_judged` lists them again if no clause reads them."""
    response = session.response
    response.unread_names = tuple(name for name in response.unread_names if not _match_statistic(name))


FIT_HOOKS.append(_claim_names)


def _measure_statistic(context: EvaluationContext, name: str) -> Measurement:
    sample, reference, outputs = context.case.sample, context.reference, context.outputs
    is_fitted, actual = context.response.extras[name]
    if isinstance(actual, ErrorInfo):
        raise NotEvaluableError(dataclasses.replace(actual, message=f"{name}: {actual.message}"))
    rows = reference.centre_rows(sample.data if is_fitted else sample.new_rows).hi
    if actual.size != len(rows):
        return report_violation(f"{name}: expected {len(rows)} values, actual {actual.size}")
    location, lengths = f"{name} of {'row' if is_fitted else 'new row'} {{0}}", np.linalg.norm(rows, axis=1)
    is_residual, count = _match_statistic(name) is _RESIDUAL, outputs.component_count
    # It would divide by a variance that is only noise, or depend on a free choice among tied axes.
    if count > outputs.resolved_count or not any(count == cluster.stop for cluster in reference.clusters):
        return Measurement()
    measurements = []
    # MATLAB's `tsquared` uses every component, however many are kept.
    for used in {count, reference.rank if name == "tsquared" else count}:
        axes, variances = reference.get_axes(used)[:used], reference.variances[:used]
        scores = rows @ axes.T
        errors = context.budgets.golden_score(reference.gaps[:used], lengths[:, None])
        if is_residual:
            residuals, budget = rows - scores @ axes, 2 * lengths * errors.sum(axis=1)
            # Of standardised data, it may be in deviations or in the input's units.
            units: list[Any] = [outputs.score_unit, reference.raw_deviations][: 1 + reference.standardized]
            choices = [(np.square(residuals * unit).sum(axis=1), np.max(unit) ** 2) for unit in units]
            scale = lengths**2
        else:
            terms = scores**2 / variances
            budget = ((2 * np.abs(scores) + errors) * errors + terms * context.budgets.variance) @ (
                1 / variances
            )
            factors = (1.0, outputs.score_unit**2 / outputs.variance_unit)
            choices, scale = (
                [(terms.sum(axis=1) * factor, factor) for factor in factors],
                1 + terms.sum(axis=1),
            )
        measurements += [
            compare(actual.ravel(), expected, budget * unit, scale * unit, location)
            for expected, unit in choices
        ]
    return min(measurements, key=lambda measurement: measurement.ratio or 0)


@dedicated_clause(
    "row-statistics",
    "T² = Σyₖ²/λₖ and Q = ‖x − μ − Ay‖²",
    source="this suite",
    budget="that of `golden-scores`, and δ, carried through each formula",
    cause="wrong-row-statistic",
    accepts_refusal=lambda case, error: error.is_deliberate,
)
def check_row_statistics(context: EvaluationContext) -> Measurement:
    """Hotelling's T² and the squared residual use the components that are kept, and whitening changes
    neither. λ has the candidate's divisor or n − 1. A method is given new rows, and an attribute holds the
    values of the fitted rows."""
    require_valid_outputs(context)
    judged = context.capabilities.findings[RowStatistics.name]
    names = (name for name in judged if judged[name] and name in context.response.extras)
    return select_worst(*(_measure_statistic(context, name) for name in names))
