"""A failed case as Python that runs without this package, and prints actual beside expected values."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable

import numpy as np

from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.features import FEATURES
from pca_conformance.model.checks import Check
from pca_conformance.model.options import INPUT_FORMS, OPTIONS
from pca_conformance.model.outputs import METHODS, OUTPUTS
from pca_conformance.model.request import Request
from pca_conformance.numerics.array_libraries import get_array_library
from pca_conformance.reports.escaping import make_printable
from pca_conformance.reports.text import format_measurement
from pca_conformance.reports.wrong_entries import GRAM_MATRIX, WrongEntry, find_wrong_entries

# The outputs that are read by calling the fitted model. `X_new` holds the rows that it was not fitted to.
_METHOD_CALLS = {
    "scores": "{transform}(X)",
    "new_scores": "{transform}(X_new)",
    "single_scores": "{transform}({first_new_row})",
    "restored": "{inverse_transform}({transform}(X_new))",
}


def format_snippet(
    context: EvaluationContext, failures: list[Check], make_call: Callable[[Request, bool], str | None]
) -> str:
    """Return the input as assignments, the fit, and a `print` call for each output that fails.

    Parameters
    ----------
    context : EvaluationContext
        The case, with the candidate's response.
    failures : list of Check
        Its failed checks.
    make_call : callable
        The adapter's `make_snippet`.
    """
    case = context.case
    statements, unshown = _format_statements(context, failures)
    call = make_call(case.request.convert_count(), not statements and not context.response.failure)
    statements += filter(None, (FEATURES[name].format_snippet(context) for name in case.request.features))
    if call is None:
        call = f"# Fit your PCA to X, with {' '.join(case.settings.split())}"
        statements, unshown = [], failures
    elif any(check.clause == "input-unchanged" for check in failures):
        call = f"import copy\nX_before = copy.deepcopy(X)\n{call}"
        statements.insert(0, 'print("X: expected", X_before, "actual", X, sep="\\n")')
    arrays = {"X": case.sample.data, **vars(case.request)}
    if any("X_new" in statement for statement in statements):
        arrays["X_new"] = case.sample.new_rows
    # A cause that no statement shows is described in a comment.
    comments = {
        check.cause: make_printable(f"# {check.clause} fails: {format_measurement(check)}")
        for check in reversed(unshown)
    }
    if case.interleaved_fit_data is not None:
        call = f"# To see the failure, fit another model to other data, before and after this one.\n{call}"
    lines = [*_format_inputs(context, arrays), call, *statements, *reversed(comments.values())]
    return "\n".join(filter(None, lines))


def _format_inputs(context: EvaluationContext, arrays: dict[str, object]) -> list[str]:
    case, declaration = context.case, context.capabilities.declaration
    form = INPUT_FORMS[case.form]
    lines = ["import numpy as np", "from numpy import inf, nan" * bool(case.only_check)]
    library, conversions = get_array_library(declaration.array, declaration.device), []
    for name, array in arrays.items():
        if isinstance(array, np.ndarray):
            is_array = name not in form.inputs or not any(
                OPTIONS[option].input_forms for option in case.options
            )
            conversions += library.format_conversion(name) * is_array
            lines += _format_assignment(name, array.T if declaration.observations == "columns" else array)
    lines += [re.sub(r"\bX\b", name, form.source) for name in form.inputs if arrays.get(name) is not None]
    return [*lines, *dict.fromkeys(conversions)]


def _list_expressions(context: EvaluationContext) -> dict[str, str]:
    """Return the Python expression that reads each output after the fit, where one is known."""
    expressions = dict(context.response.expressions)
    by_columns = context.capabilities.declaration.observations == "columns"
    for name, template in _METHOD_CALLS.items():
        if all(method in expressions for method in METHODS if f"{{{method}}}" in template):
            first_new_row = "X_new[:, :1]" if by_columns else "X_new[:1]"
            expressions.setdefault(name, template.format(first_new_row=first_new_row, **expressions))
    return expressions


def _format_statements(context: EvaluationContext, failures: list[Check]) -> tuple[list[str], list[Check]]:
    """Return one statement for each failing output, and the failures whose cause none of them shows."""
    expressions = _list_expressions(context)
    statements: dict[str, str] = {}
    shown_causes = set()
    for check in failures:
        for entry in find_wrong_entries(context, check):
            if expression := _format_entry(context, entry, expressions):
                label = f"{entry.output}: expected {entry.expected:.15g}, actual"
                statements.setdefault(entry.output, f'print("{label}", {expression})')
                shown_causes.add(check.cause)
    # These raise, so they come last.
    for name, error in context.response.errors.items():
        causes = {check.cause for check in failures if check.message == error.message}
        if causes and name in expressions:
            statements[name] = f'print("{name}: expected no exception, actual", {expressions[name]})'
            shown_causes |= causes
    return list(statements.values()), [check for check in failures if check.cause not in shown_causes]


def _format_entry(context: EvaluationContext, entry: WrongEntry, expressions: dict[str, str]) -> str | None:
    name = "components" if entry.output == GRAM_MATRIX else entry.output
    if name not in expressions:
        return None
    output, declaration = OUTPUTS[name], context.capabilities.declaration
    is_numpy = declaration.array in (None, "numpy")  # other arrays may be on a device
    array = f"np.asarray({expressions[name]})" if is_numpy else expressions[name]
    if len(output.shape) == 1:
        flat = f"np.ravel({expressions[name]})" if is_numpy else f"{array}.reshape(-1)"
        return f"{flat}[{entry.position[0]}]"
    is_transposed = (
        declaration.observations == "columns"
        if output.is_per_row
        else output.shape == "km" and declaration.axes == "columns"
    )
    array += ".T" * is_transposed
    row, column = entry.position
    return (
        f"{array}[{row}] @ {array}[{column}]" if entry.output == GRAM_MATRIX else f"{array}[{row}, {column}]"
    )


def _format_assignment(name: str, array: np.ndarray) -> list[str]:
    if not array.size:
        return [f"{name} = np.empty({array.shape})"]
    rows = array.astype(str)  # the shortest digits that identify a value in its own dtype
    listed = ", ".join(rows if array.ndim == 1 else (f"[{', '.join(row)}]" for row in rows))
    statement = f'{name} = np.array([{listed}], dtype="{array.dtype}")'
    return textwrap.wrap(statement, 100, subsequent_indent="    ", break_on_hyphens=False)
