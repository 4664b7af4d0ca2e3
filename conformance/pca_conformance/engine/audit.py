"""Fits candidates to a user's data, and evaluates the suite's own clauses against one proof."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any, overload

from pca_conformance.engine.audit_advice import find_remedies
from pca_conformance.engine.audit_causes import assign_causes
from pca_conformance.engine.audit_fits import Assessment, AuditFitter
from pca_conformance.engine.audit_input import get_exact_sample, make_audit_sample
from pca_conformance.engine.evaluator import open_candidate, summarize_case
from pca_conformance.engine.large_tables.context import LargeContext
from pca_conformance.engine.settings import Settings, resolve_settings
from pca_conformance.model.errors import ErrorCode
from pca_conformance.numerics.accuracy import suppress_warnings, validate_min_digits
from pca_conformance.reports.audit import Audit, ProofSummary, list_undecided_clauses
from pca_conformance.reports.audit_ranking import AuditRanking
from pca_reference.leading.products import is_sparse

TIME_LIMIT = 300.0  # seconds; users' tables are larger than the suite's


def _describe_conversions(fitter: AuditFitter, standardize: bool) -> Iterator[str]:
    sample, matrix = fitter.case.sample, fitter.sample.matrix
    if matrix and not sample.matrix:
        yield "It takes data, so it was given rows that have this covariance matrix."
    if sample.matrix and not matrix:
        yield "It takes a matrix, so it was given that of these data."
    if sample.prestandardized and fitter.case.form:
        yield "Each column was divided by its deviation for it."
    elif sample.prestandardized:
        yield "The input was standardised for it."
    elif sample.standardize and not standardize:
        yield "It always standardises, so it is held to the PCA of the correlation matrix."
    elif fitter.evaluator.capabilities.declaration.input == "centred":
        yield "The input was centred for it."


def _summarize_proof(assessment: Assessment) -> ProofSummary:
    context, count = assessment.context, len(assessment.components)
    if not isinstance(context, LargeContext):
        return ProofSummary("exact")
    reference = context.reference
    unresolved = [index for index in reference.list_unresolved(count) if assessment.components[index].is_zero]
    resolution = reference.variance_errors[unresolved].max(initial=0) / (reference.largest_variance or 1)
    return ProofSummary(
        "leading",
        reference.proof.largest_proved,
        [index + 1 for index in unresolved],
        float(resolution),
        [name for name, check in assessment.checks.items() if check.error_code is ErrorCode.TOO_LARGE],
        list_undecided_clauses(assessment.checks),
    )


def _audit_candidate(fitter: AuditFitter, standardize: bool, run_trials: bool) -> Audit:
    assessment = fitter.assess_input()
    if fitter.is_limited_by_proof(assessment) and (exact := get_exact_sample(fitter.sample)):
        fitter = AuditFitter(fitter.evaluator, exact, fitter.k, fitter.min_digits)
        assessment = fitter.assess_input()
    findings = find_remedies(fitter, assessment, run_trials)
    assign_causes(fitter, assessment, findings)
    response = assessment.context.response if assessment.context else None
    return Audit(
        fitter.evaluator.summary,
        summarize_case(fitter.case),
        assessment.checks,
        assessment.components,
        fitter.min_digits,
        list(_describe_conversions(fitter, standardize)),
        findings.advice,
        findings.trials,
        findings.error_source,
        _summarize_proof(assessment) if response else None,
        response.fit_seconds if response else None,
        response.peak_memory if response else None,
    )


def run_audits(
    X: Any,
    candidates: Sequence[tuple[Any, Settings]],
    k: int | None,
    standardize: bool,
    matrix: bool,
    min_digits: float,
) -> list[Audit]:
    """Audit each candidate in turn. Remedies are tried only if there is a single one."""
    validate_min_digits(min_digits)
    if not candidates:
        raise ValueError("obj is an empty list: name at least one PCA to audit")
    with contextlib.ExitStack() as stack, suppress_warnings():
        sample = make_audit_sample(X, k, standardize, matrix)
        form = "csr" if is_sparse(X) and not matrix else ""
        if form and k is None:  # solvers for sparse matrices cannot find the last component
            k = max(sample.max_component_count - 1, 1)
        fitters = []
        for candidate, settings in candidates:  # all are loaded first, as the proof may take minutes
            declared = {"time_limit": TIME_LIMIT} | settings.declared
            evaluator = stack.enter_context(
                open_candidate(candidate, declared, in_process=settings.in_process)
            )
            fitters.append(AuditFitter(evaluator, sample, k, min_digits, form))
        audits = []
        for fitter in fitters:
            audits.append(_audit_candidate(fitter, standardize, run_trials=len(fitters) == 1))
            fitter.evaluator.close()
        return audits


@overload
def audit(X: Any, obj: list[Any], **options: Any) -> AuditRanking: ...
@overload
def audit(X: Any, obj: Any, **options: Any) -> Audit: ...
def audit(
    X: Any,
    obj: Any,
    *,
    k: int | None = None,
    standardize: bool = False,
    matrix: bool = False,
    min_digits: float = 3,
    **options: Any,
) -> Audit | AuditRanking:
    """Fit a PCA to your data, and count the correct digits of its outputs.

    Parameters
    ----------
    X : array-like, sparse matrix, or Dask array or frame
        The data, with one observation in each row. The expected values are those of its exact bits.
    obj : class, instance, function, Adapter, str, or a list of these
        The PCA, or a SPEC as for ``--impl``. A list is ranked against one proof.
    k : int, optional
        The number of components to request. The default is all.
    standardize : bool
        Audit the PCA of the correlation matrix.
    matrix : bool
        `X` is a covariance or correlation matrix.
    min_digits : float
        The correct digits that every requested component needs for the verdict "right".
    **options
        `config`, `in_process` and declarations, as for `check`.

    Returns
    -------
    Audit or AuditRanking
        It prints as a report, and is true if the verdict is "right". A ranking is true if all are.
    """
    settings = resolve_settings(options, search_pyproject=False)
    candidates = [(candidate, settings) for candidate in (obj if isinstance(obj, list) else [obj])]
    audits = run_audits(X, candidates, k, standardize, matrix, min_digits)
    return AuditRanking(audits) if isinstance(obj, list) else audits[0]
