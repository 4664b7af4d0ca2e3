"""pandas data frames as input."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Callable, Iterator
from typing import Any, ClassVar

import numpy as np

from pca_conformance.candidates.estimators import list_steps
from pca_conformance.cases.ordinary import make_ordinary_sample
from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.clauses.fitted_model import compare_new_scores
from pca_conformance.clauses.invalid_input import has_finite_new_scores
from pca_conformance.clauses.invariance import register_agreement_clause
from pca_conformance.clauses.measurement import (
    Measurement,
    report_violation,
    select_worst,
)
from pca_conformance.clauses.registry import clause, never_applies
from pca_conformance.execution.fitting import FIT_HOOKS, FitSession
from pca_conformance.features.base import (
    Feature,
    make_feature_case,
    make_partial_forms,
    make_rare_form_case,
    register_feature,
)
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case, InvalidInput
from pca_conformance.model.errors import ErrorCode
from pca_conformance.model.options import InputForm
from pca_conformance.model.outputs import Output, register_outputs
from pca_conformance.model.request import Response
from pca_conformance.model.sample import Sample

register_outputs(Output("reordered_scores", "rk", call="transform", requires_rows=True))


def _convert_to_frame(data: np.ndarray) -> Any:
    import pandas

    # Neither set of labels is sorted or a range, so that losing them shows.
    columns = [f"{'qazwsx'[index % 6]}{index}" for index in range(data.shape[1])]
    return pandas.DataFrame(data, index=range(3 * len(data) + 7, 7, -3), columns=columns)


def _convert_to_numbered_frame(data: np.ndarray) -> Any:
    """Integer labels that are not positions, and an index that repeats, as after `concat`."""
    import pandas

    return pandas.DataFrame(
        data, index=np.arange(len(data)) % 3, columns=np.roll(np.arange(data.shape[1]), 1)
    )


def _convert_to_mixed_frame(data: np.ndarray) -> Any:
    """Each column gets the first dtype that holds it exactly."""
    frame = _convert_to_frame(data)
    dtypes = (next(dtype for dtype in _COLUMN_DTYPES if (x.astype(dtype) == x).all()) for x in data.T)
    return frame.astype(dict(zip(frame.columns, dtypes, strict=True)))


_COLUMN_DTYPES = ("bool", "uint8", "int64", "float32", "float64")
_SOURCE = 'import pandas; X = pandas.DataFrame(X).add_prefix("x")'
_FRAME = InputForm(_convert_to_frame, _SOURCE)
# A library may refuse these.
_RARE_FORMS = {
    "frame-numbered": InputForm(
        _convert_to_numbered_frame,
        "import pandas; X = pandas.DataFrame(X, np.arange(len(X)) % 3, np.roll(np.arange(X.shape[1]), 1))",
    ),
    "frame-mixed": InputForm(
        _convert_to_mixed_frame,
        f"{_SOURCE}.apply(lambda x: x.astype(next(t for t in {_COLUMN_DTYPES} "
        "if (x.values.astype(t) == x).all())))",
    ),
    "frame-nullable": InputForm(
        lambda X: _convert_to_frame(X).convert_dtypes(), f"{_SOURCE}.convert_dtypes()"
    ),
    **make_partial_forms("frame", _FRAME),
}


def _make_mixed_sample(first_dtype: str) -> Sample:
    """One column for each of _COLUMN_DTYPES, starting at `first_dtype`."""
    data = make_ordinary_sample(30, 5).data
    columns = [data[:, 0] > np.median(data[:, 0]), np.abs(data[:, 1] * 9) // 1, data[:, 2] // 0.3 - 9]
    columns += [data[:, 3].astype(np.float32), data[:, 4]]
    return Sample.from_array(np.column_stack(columns[_COLUMN_DTYPES.index(first_dtype) :]))


@register_feature
class DataFrames(Feature):
    name = "frame"
    input_forms: ClassVar = {"frame": _FRAME, **_RARE_FORMS}
    requires_raw_data = True
    code_names = ("select_dtypes", "to_numpy", "iloc", "dtypes")
    equivalence_clause = "data-frame"
    cause = "frame-path"
    error_codes = (ErrorCode.LOST_LABELS,)

    def detect(self, fit: Callable[..., Response]) -> bool:
        response = fit()
        return "knows_labels" in response.observations or (
            "reads_frames" in response.observations and not response.errors
        )

    def generate_cases(self, capabilities: Capabilities) -> Iterator[Case]:
        # A boolean column makes `numpy.asarray` return objects, which may be refused before a fault shows.
        for form, first_dtype in (*((form, "bool") for form in _RARE_FORMS), ("frame-mixed", "uint8")):
            yield make_rare_form_case(
                capabilities, f"from-{first_dtype}", _make_mixed_sample(first_dtype), form
            )
        if "new_scores" in capabilities.outputs:
            source = make_ordinary_sample(12, 4)
            case = make_feature_case(capabilities, "invalid+transform-missing-column", source, (self.name,))
            yield dataclasses.replace(
                case, invalid_input=InvalidInput("missing-column", None, source.data[:2, :3])
            )


def _stores_column_names(model: Any, names: list[str]) -> bool:
    """Code meant for bare arrays never does, in any order."""
    values = [*getattr(model, "__dict__", {}).values(), getattr(model, "feature_names_in_", ())]
    return any(
        (isinstance(value, list | tuple) or getattr(value, "ndim", None) == 1)
        and sorted(map(str, value)) == sorted(names)
        for value in values
    )


def _observe_labels(session: FitSession) -> None:
    if session.job.form != "frame":
        return
    if "single_scores" in session.response.outputs and session.job.new_rows is not None:
        frame = session.make_input(session.job.new_rows)
        reordered = frame[np.roll(frame.columns, 1)]  # a reversal would be its own inverse
        session.record_output("reordered_scores", session.transform, reordered)
    observations, names = session.response.observations, list(session.calls[0][0].columns)
    with contextlib.suppress(Exception):
        if any(_stores_column_names(step, names) for step in list_steps(session.result["model"])):
            observations["knows_labels"] = "it stores the column names"
    if session.adapter.code_names.intersection(DataFrames.code_names):
        observations["reads_frames"] = "its code uses the methods of a data frame"
    for argument, result in session.calls:
        if hasattr(argument, "columns") and hasattr(result, "columns"):
            if all(isinstance(name, str) and name not in argument.columns for name in result.columns):
                observations["knows_labels"] = "it names the components"
            if list(getattr(result, "index", argument.index)) != list(argument.index):
                observations["lost_index"] = "the scores are a data frame without the input's index"


def _reads_by_position(context: EvaluationContext) -> bool:
    observations = context.response.observations
    return "reads_frames" in observations and "knows_labels" not in observations


FIT_HOOKS.append(_observe_labels)
register_agreement_clause(
    "data-frame", "a data frame gives the array's answer", "Its columns keep their order.", "this suite"
)


@clause(
    "labels",
    "columns are matched by name, and rows keep their index",
    source="pandas' conventions",
    budget="that of `transform`",
    requires="new_scores",
    when=lambda case: case.form == "frame",
    stage="transform",
)
def check_labels(context: EvaluationContext) -> Measurement:
    """A data frame with its columns in another order gets the same scores, or an error. Scores that come
    back as a data frame have the input's index. A model that keeps no names may read columns by position."""
    kept = report_violation(context.response.observations.get("lost_index"), ErrorCode.LOST_LABELS)
    if not context.outputs.has("reordered_scores") or _reads_by_position(context):
        return kept
    return select_worst(
        kept,
        compare_new_scores(context, "reordered_scores", "score {1} of row {0}, with the columns rotated"),
    )


@clause(
    "missing-column",
    "a data frame that lacks a fitted column gives an error",
    source="pandas' conventions",
    when=never_applies,
    cause="unchecked-input",
)
def check_missing_column(context: EvaluationContext) -> Measurement:
    """Matching columns by name must not fill in one that is absent. Scores that are NaN pass too."""
    return report_violation(
        "transform gave finite scores for rows that lack a column" if has_finite_new_scores(context) else None
    )
