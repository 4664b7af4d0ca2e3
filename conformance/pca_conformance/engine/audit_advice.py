"""What a user can change without touching the library. Each change is tried before it is advised."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from pca_conformance.engine.audit_fits import Assessment, AuditFitter
from pca_conformance.engine.evaluator import open_candidate
from pca_conformance.engine.large_tables.context import LargeContext
from pca_conformance.engine.large_tables.sample import convert_table
from pca_conformance.model.errors import ErrorCode, NotEvaluableError
from pca_conformance.numerics import double_double as dd
from pca_conformance.numerics.accuracy import MAX_DIGITS, compute_norms
from pca_conformance.reports.audit import Trial, format_components, format_digits
from pca_reference.leading.products import is_sparse
from pca_vectors.budgets import EPSILON, THRESHOLD

MAX_TRIAL_CELLS = 2**28  # a trial converts the table, and fits it again
_MAX_SVD_CELLS = 2**25
_LARGE_OFFSET = 3  # ‖μ‖/√λ₁ from which cancellation may cost a digit
_LARGE_SPREAD = 1000
_MIN_ROUNDING_GAIN = 10  # by which float64 reduces an error that float32's rounding caused
_CENTRED, _WIDENED = {"offset": 0.0}, {"epsilon": EPSILON["float64"]}
_EXACT_SOLVERS = ("full", "svd", "exact", "lapack", "arpack")  # usual names, in the order of trial


@dataclass(frozen=True)
class Remedy:
    id: str
    label: str
    advice: str
    run: Callable[[], Assessment]
    budget_changes: Mapping[str, float] = field(default_factory=dict)  # for an audit of the changed input


@dataclass
class Findings:
    advice: list[str] = field(default_factory=list)
    trials: list[Trial] = field(default_factory=list)
    error_source: str | None = None


def measure_backward_error(assessment: Assessment) -> float:
    """Return the largest error of a variance, or the largest ‖Σâ − λ̂â‖, over λ₁. It needs no gap."""
    context = assessment.context
    if not context or not assessment.components or not context.reference.largest_variance:
        return math.nan
    outputs = context.outputs
    try:
        errors = np.abs(outputs.variances - context.expected_variances)
        if outputs.has("components"):
            scaled = dd.multiply(outputs.components, outputs.variances[:, None])
            errors = np.maximum(
                errors, compute_norms(dd.compute_difference(outputs.covariance_products, scaled))
            )
    except NotEvaluableError:
        return math.nan
    return float(errors.max(initial=0) / context.reference.largest_variance)


def find_error_source(assessment: Assessment, in_float64: Assessment | None = None) -> str | None:
    """Return "rounding" or "solver", or None if the error is in an output other than variances and axes.

    Rounding error shrinks with the precision, and a solver's does not. Without a fit `in_float64`, the
    error is compared with what long sums and cancellation can cause.
    """
    error = measure_backward_error(assessment)
    if assessment.context is None or not math.isfinite(error):
        return None
    budgets, reference = assessment.context.budgets, assessment.context.reference
    scale = THRESHOLD * (1 + reference.offset**2 / reference.largest_variance)
    wider_error = measure_backward_error(in_float64) if in_float64 else math.nan
    if math.isfinite(wider_error):
        is_rounding = error > _MIN_ROUNDING_GAIN * wider_error or error <= THRESHOLD * budgets.epsilon
    else:
        is_rounding = error <= scale * (budgets.h + math.sqrt(reference.column_count) * budgets.epsilon)
    if assessment.has_failed and error <= THRESHOLD * budgets.epsilon:
        return None
    return "rounding" if is_rounding else "solver"


def _assess_converted(fitter: AuditFitter, dtype: str, origins: Any = 0.0) -> Assessment:
    origins = np.asarray(origins, dtype).astype(np.float64)
    data = convert_table(fitter.case.sample.data, dtype, origins)
    return fitter.assess_variation(data if fitter.is_large else np.array(data), origins)


def _generate_input_remedies(fitter: AuditFitter, assessment: Assessment) -> Iterator[list[Remedy]]:
    """Yield groups of remedies, simplest first. A later group is tried only if no earlier one works."""
    sample, declaration = fitter.case.sample, fitter.evaluator.capabilities.declaration
    reference, remedies = sample.reference, []
    offset = reference.offset / math.sqrt(reference.largest_variance)
    centring = (
        f"The mean is {offset:.2g} times the first component's deviation. Subtract from each column a number "
        "near its mean before the fit, and before any conversion to float32: the PCA is the same."
    )
    if offset > _LARGE_OFFSET and not is_sparse(sample.data):
        dtype = "float32" if sample.dtype == "float32" else "float64"
        run = partial(_assess_converted, fitter, dtype, reference.raw_mean)
        remedies.append(Remedy("centre", "subtracting the mean", centring, run, _CENTRED))
    can_widen = declaration.get_working_precision("float64") == "float64" and "float64" in declaration.dtypes
    if can_widen and assessment.context and assessment.context.precision == "float32":
        run = partial(_assess_converted, fitter, "float64")
        remedies.append(
            Remedy("float64", "float64", "The work is done in float32. Use float64.", run, _WIDENED)
        )
    yield remedies
    if len(remedies) == 2:
        run = partial(_assess_converted, fitter, "float64", reference.raw_mean)
        yield [
            Remedy(
                "centre-float64", "both together", f"{centring} Use float64 too.", run, _CENTRED | _WIDENED
            )
        ]


def _generate_solver_remedies(fitter: AuditFitter) -> Iterator[list[Remedy]]:
    """The declared solvers, and the exact ones among the values of a parameter such as `svd_solver`."""
    evaluator = fitter.evaluator
    for name, values in evaluator.capabilities.declaration.solvers.items():
        for value in values:
            run = partial(fitter.assess_variation, solver=value)
            yield [Remedy("solver", f"{name}={value!r}", f"Set {name}={value!r}.", run)]
    for parameter in evaluator.executor.info.parameters:
        for value in _EXACT_SOLVERS if parameter.role == "other" else ():
            if value in parameter.choices and value != parameter.value:
                run = partial(fitter.assess_variation, parameters={parameter.name: value})
                setting = f"{parameter.name}={value!r}"
                yield [Remedy("solver", setting, f"Set {setting}.", run)]


def _assess_svd(fitter: AuditFitter) -> Assessment:
    with open_candidate("numpy:svd", in_process=True) as evaluator:
        return AuditFitter(evaluator, fitter.case.sample, fitter.count, fitter.min_digits).assess_variation()


def _assess_standardized(fitter: AuditFitter) -> Assessment:
    sample = fitter.sample.standardized
    return AuditFitter(fitter.evaluator, sample, fitter.k, fitter.min_digits, fitter.case.form).assess_input()


def _generate_remedies(fitter: AuditFitter, assessment: Assessment) -> Iterator[list[Remedy]]:
    yield from _generate_input_remedies(fitter, assessment)
    yield from _generate_solver_remedies(fitter)
    sample, remedies = fitter.case.sample, []
    if not sample.matrix and not is_sparse(sample.data) and sample.data.size <= _MAX_SVD_CELLS:
        advice = (
            "If you can change the library, choose an SVD of the data in float64, as --impl=numpy:svd does."
        )
        remedies.append(Remedy("svd", "an SVD in float64", advice, partial(_assess_svd, fitter)))
    deviations = sample.reference.deviations
    if deviations.all() and (spread := deviations.max() / deviations.min()) > _LARGE_SPREAD:
        advice = (
            f"The columns' deviations differ by a factor of {spread:.2g}. If their units differ, "
            "standardise: that is another PCA."
        )
        remedies.append(Remedy("standardize", "standardising", advice, partial(_assess_standardized, fitter)))
    yield remedies


def find_remedies(fitter: AuditFitter, assessment: Assessment, run_trials: bool) -> Findings:
    """Look for a change that makes the result right, if it is not."""
    findings = Findings()
    if assessment.checks["answers"].error_code in (ErrorCode.TOO_SLOW, ErrorCode.TIMED_OUT):
        findings.advice.append("Allow more time with --time-limit SECONDS, or time_limit= in Python.")
    if (
        fitter.is_right(assessment)
        or not assessment.components
        or not fitter.case.sample.reference.largest_variance
    ):
        return findings
    findings.error_source = find_error_source(assessment)
    if run_trials and fitter.case.sample.data.size > MAX_TRIAL_CELLS:
        findings.advice.append(f"No change was tried, as the table has more than {MAX_TRIAL_CELLS:,} cells.")
    elif run_trials:
        for remedies in _generate_remedies(fitter, assessment):
            for remedy in remedies:
                with contextlib.suppress(ValueError):  # the changed input is invalid for this candidate
                    _try_remedy(fitter, assessment, remedy, findings)
            if any(trial.is_right for trial in findings.trials):
                break
    inaccurate = [component for component in assessment.components if component.digits < fitter.min_digits]
    if inaccurate and not assessment.has_failed:
        findings.advice.append(
            f"Do not rely on {format_components(inaccurate)} of this fit: fewer than {fitter.min_digits:g} "
            "digits are correct."
        )
    return findings


def _meets_budgets(result: Assessment, remedy: Remedy) -> bool:
    """A trial is evaluated against the original input, whose budgets may be wider than the changed one's."""
    context = result.context
    if not context or not remedy.budget_changes:
        return True
    budget = replace(context.budgets, **remedy.budget_changes).variance  # type: ignore[arg-type]
    proof_error = context.reference.variance_errors.max() if isinstance(context, LargeContext) else 0.0
    error = measure_backward_error(result) * context.reference.largest_variance
    return not error > THRESHOLD * budget + proof_error


def _try_remedy(fitter: AuditFitter, assessment: Assessment, remedy: Remedy, findings: Findings) -> None:
    result = remedy.run()
    digits = min(result.digits, MAX_DIGITS) if result.components else None
    trial = Trial(remedy.id, remedy.label, fitter.is_right(result) and _meets_budgets(result, remedy), digits)
    findings.trials.append(trial)
    if remedy.id == "float64":
        findings.error_source = find_error_source(assessment, result)
    if trial.is_right:
        outcome = f"every component had at least {format_digits(digits)} correct digits"
        findings.advice.append(f"{remedy.advice} When that was tried, {outcome}.")
