"""An assertion for your own tests, in place of `assert_allclose` with a hand-set tolerance."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np

from pca_conformance.candidates.fitted import FittedModelAdapter
from pca_conformance.clauses import CLAUSES
from pca_conformance.clauses.normalized_outputs import count_components
from pca_conformance.engine.component_accuracy import measure_components
from pca_conformance.engine.recorded import RecordedEvaluation, evaluate_recorded
from pca_conformance.execution.fitting import run_fit
from pca_conformance.model.case import Case
from pca_conformance.model.checks import Check
from pca_conformance.model.errors import ErrorCode, format_suggestion
from pca_conformance.model.outputs import OUTPUT_KEYS, OUTPUTS, PCA_OUTPUTS
from pca_conformance.model.request import Request, Response
from pca_conformance.model.sample import Sample
from pca_conformance.numerics.accuracy import suppress_warnings
from pca_conformance.numerics.arrays import convert_to_numpy
from pca_conformance.reports.audit import format_components, format_digits

__all__ = ["assert_pca_correct"]

_MIN_DIGITS = 1  # a budget may exceed a small variance, but a component with no correct digit never passes
_ADVICE = {
    "standardizes": "Pass standardize=True if that is intended.",
    "single-precision": "Pass X as float32 if the PCA received it so.",
    "wrong-shape": "components and loadings have shape (k, m), and scores have shape (n, k).",
    "unknown": "Check that X is the input of the fit. pca_conformance.audit refits, and finds more causes.",
}


def _validate_outputs(model: Any, outputs: Mapping[str, Any]) -> None:
    for name, value in outputs.items():
        if name not in OUTPUT_KEYS:
            suggestion = format_suggestion(name, OUTPUT_KEYS) or f"; the outputs are {', '.join(OUTPUT_KEYS)}"
            raise TypeError(f"unknown output {name!r}{suggestion}")
        if value is None:
            raise TypeError(f"{name} must be an array, not None")
    if model is None and not outputs:
        raise TypeError("nothing to judge: pass a fitted model, or outputs such as components and variances")


def _align_labels(X: Any, name: str, value: Any) -> Any:
    """Put a frame or a series that is labelled with the variables of `X` in their order."""
    if not (hasattr(X, "iloc") and hasattr(value, "iloc") and X.columns.is_unique):
        return value
    shape = OUTPUTS[name].shape
    for index, labels in enumerate(value.axes):
        if "m" in shape and len(labels) == len(X.columns) and set(labels) == set(X.columns):
            value = value.reindex(X.columns, axis=index)
            if shape == "km" and index == 0:
                return value.T
    return value


def _make_sample(X: Any, standardize: bool) -> Sample:
    data = convert_to_numpy(X)
    if data.dtype.kind == "c" or data.ndim != 2:
        raise ValueError(f"X must be a real 2-D array, not {data.dtype} of shape {data.shape}")
    if data.dtype != np.float32 and data.dtype.kind not in "iu":
        data = data.astype(np.float64)
    return Sample.from_array(data, standardize=standardize)


def _generate_responses(response: Response) -> Iterator[Response]:
    """Clauses read k entries of each vector. A longer one, such as R's `sdev`, is also judged alone."""
    yield response
    for name, value in response.outputs.items():
        if OUTPUTS[name].shape == "k" and value.size > count_components(response.outputs):
            yield Response({name: value})


def _describe_failure(check: Check, offered: Collection[str]) -> str:
    required = CLAUSES[check.clause].requires
    names = [name for name in OUTPUTS if name in offered and required & {name, OUTPUTS[name].judged_with}]
    label = ", ".join(dict.fromkeys(OUTPUTS[name].call or name for name in names or offered))
    if check.digits is None or check.allowed_digits is None:
        return f"  {check.message} [{check.clause}]"
    return (
        f"  {label}: {format_digits(check.digits)} correct digits, where the data allow "
        f"{check.allowed_digits:.1f} [{check.clause}]\n"
        f"    {check.location}: expected {check.expected!r}, actual {check.actual!r}"
    )


def _describe_failures(evaluation: RecordedEvaluation) -> list[str]:
    """The first clause to fail for each output, and every cause."""
    failures = [check for check in evaluation.checks.values() if check.failed]
    offered = [name for name in OUTPUTS if name in evaluation.context.capabilities.outputs]
    direct = [check for check in failures if not check.derived] or failures[:1]
    first = {CLAUSES[check.clause].requires: check for check in reversed(direct)}
    lines = [_describe_failure(check, offered) for check in direct if check in first.values()]
    causes = {check.cause.id: check.cause for check in failures if check.cause}
    for cause in causes.values():
        if cause.id != "unknown" or len(causes) == 1:
            lines.append(f"  cause {cause.id}: {cause.title}. {_ADVICE.get(cause.id, '')}".rstrip())
    return lines


def _describe_unjudged(evaluation: RecordedEvaluation, required: Collection[str]) -> list[str]:
    """What passes only because no clause could compare it."""
    context = evaluation.context
    offered = [name for name in context.response.outputs if name in PCA_OUTPUTS]
    unjudged = [name for name in context.response.outputs if not evaluation.is_judged(name)]
    if names := [name for name in unjudged if name in required or set(offered) <= set(unjudged)]:
        return [
            f"  {', '.join(names)}: not judged. A clause requires another output, "
            f"or the data guarantee no digit in {context.precision}."
        ]
    count = min(context.outputs.component_count, context.case.sample.max_component_count)
    components = measure_components(context, count, _MIN_DIGITS)
    if inaccurate := [component for component in components if component.digits < _MIN_DIGITS]:
        first = inaccurate[0]
        return [
            f"  {', '.join(offered)}: no correct digits in {format_components(inaccurate)}",
            f"    variance {first.number}: expected {first.proved!r}, actual {first.variance!r}",
            f"  cause: {context.precision} cannot resolve these components beside the largest variance or "
            "the mean. Keep fewer components, or centre and scale the data.",
        ]
    return []


def assert_pca_correct(X: Any, model: Any = None, *, standardize: bool = False, **outputs: Any) -> None:
    """Assert that a fitted model, or some outputs, are the PCA of `X`.

    The outputs are compared with the proved PCA of the exact bits of `X`, within the rounding error that its
    precision, size and conditioning allow. Signs, the basis of an eigenspace and the divisor are free.

    Parameters
    ----------
    X : array-like or data frame of shape (n, m)
        The data that were fitted. Results for float32 data are held to float32.
    model : object or Mapping, optional
        A fitted scikit-learn-shaped model, a fitted Pipeline that holds one, or a result with the usual
        names. It is not fitted again. Its `transform` and `inverse_transform` are judged too.
    standardize : bool
        Expect the PCA of the correlation matrix. A Pipeline's StandardScaler implies it.
    **outputs : array-like
        Outputs by key, such as ``components`` of shape (k, m), ``variances``, ``ratios``, ``mean`` and
        ``scores`` of shape (n, k). They replace the model's own.

    Raises
    ------
    AssertionError
        If an output is wrong or cannot be judged. The message names it, its correct digits and the cause.
    TypeError, ValueError
        If the arguments hold no PCA output, or `X` is invalid.

    Examples
    --------
    >>> assert_pca_correct([[0, 1], [2, 1], [4, 1]], components=[[-1, 0]], variances=[4])
    """
    __tracebackhide__ = True
    _validate_outputs(model, outputs)
    with suppress_warnings():
        aligned = {name: _align_labels(X, name, value) for name, value in outputs.items()}
        adapter = FittedModelAdapter(X, model, aligned)
        declaration = adapter.declaration
        sample = _make_sample(adapter.data, standardize or declaration.standardize)
        case = Case("your-data", sample, Request(None))
        response = run_fit(adapter, case.make_job())
        if response.failure:
            raise ValueError(f"cannot read the outputs: {response.failure.message}") from response.exception
        for name, error in response.errors.items():
            if name in outputs or error.code is ErrorCode.HARNESS_ERROR:
                raise TypeError(error.message)
        if response.outputs.keys().isdisjoint(PCA_OUTPUTS):
            source = "the arguments" if model is None else f"model {type(model).__name__} (is it fitted?)"
            raise ValueError(f"nothing to judge: none of {', '.join(PCA_OUTPUTS)} is in {source}")
        for part in _generate_responses(response):
            count = count_components(part.outputs)
            if part is response and not outputs:
                count = adapter.requested_count or count
            request = Request(min(max(count, 1), sample.max_component_count))
            evaluation = evaluate_recorded(dataclasses.replace(case, request=request), part, declaration)
            failures = _describe_failures(evaluation)
            if lines := failures or _describe_unjudged(evaluation, outputs):
                (rows, columns), kind = sample.shape, "standardised " * sample.standardize
                subject = f"the PCA of the {kind}{rows} × {columns} {sample.dtype} data"
                title = f"not {subject}" if failures else f"cannot confirm {subject}"
                raise AssertionError("\n".join([title, *lines]))
