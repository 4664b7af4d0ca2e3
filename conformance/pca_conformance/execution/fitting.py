"""One fit, and all that is read from it. This runs where the candidate runs, since sending an array
between processes loses its strides and flags."""

from __future__ import annotations

import copy
import dataclasses
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from pca_conformance.candidates.adapter import Adapter
from pca_conformance.candidates.results import FitResult
from pca_conformance.model.errors import ErrorCode, ErrorInfo, describe_exception
from pca_conformance.model.options import INPUT_FORMS, list_used_options
from pca_conformance.model.outputs import MAX_MATRIX_ORDER, METHODS, OUTPUT_KEYS, OUTPUTS
from pca_conformance.model.request import Job, Response
from pca_conformance.numerics.accuracy import suppress_warnings
from pca_conformance.numerics.array_libraries import get_array_library
from pca_conformance.numerics.arrays import ConversionError, are_identical, convert_to_numpy

# A feature appends a function that makes further calls on the fitted model. It runs after every fit.
FIT_HOOKS: list[Callable[[FitSession], None]] = []


class CandidateRaisedError(Exception):
    """Wraps an exception from the candidate's code. Any other is a fault of the harness."""


def call_candidate(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except (Exception, SystemExit) as error:
        raise CandidateRaisedError from error


def run_fit(adapter: Adapter, job: Job, session_type: type[FitSession] | None = None) -> Response:
    return record_response(lambda: (session_type or FitSession)(adapter, job).run())


def record_response(compute: Callable[[], Response]) -> Response:
    """Time `compute`, and turn an exception into the failure of a response."""
    start = time.perf_counter()
    try:
        with suppress_warnings():
            response = compute()
    except Exception as error:
        cause = error.__cause__ if isinstance(error, CandidateRaisedError) else None
        failure = describe_exception(cause or error)
        if not cause and failure.code is not ErrorCode.OUT_OF_MEMORY:
            failure = ErrorInfo(ErrorCode.HARNESS_ERROR, f"the suite itself raised {failure.message}")
        response = Response(failure=failure, exception=cause or error)
    response.seconds = time.perf_counter() - start
    return response


class FitSession:
    def __init__(self, adapter: Adapter, job: Job) -> None:
        self.adapter, self.job, self.response = adapter, job, Response()
        self.result = FitResult({})
        self.calls: list[tuple[Any, Any]] = []  # the argument and the result of each guarded call
        self._by_columns = adapter.declaration.observations == "columns"
        self._library = get_array_library(adapter.declaration.array, adapter.declaration.device)

    def run(self) -> Response:
        job, response = self.job, self.response
        data = self._fit()  # kept alive, as a caller would: an output may be a view of it
        if job.request.transforms_first and call_candidate(self.result.get, "transform"):
            self.record_output("scores", self.transform, self.make_input(job.data))
        for name in (*OUTPUT_KEYS, "fit_scores"):
            if (
                OUTPUTS[name].shape != "mm"
                or np.shape(data)[0 if self._by_columns else 1] <= MAX_MATRIX_ORDER
            ):
                self.record_output(name, self._read_output, name)
        response.unread_names = self.result.list_unread_names()
        if self.adapter.passes_a_copy:
            response.observations["passes_a_copy"] = "it works on a copy, so a change cannot be observed"
        members = {name: call_candidate(self.result.get, name) for name in response.outputs}
        fitted = [name for name, member in members.items() if not (member is None or callable(member))]
        has_transform = call_candidate(self.result.get, "transform") and not job.request.matrix
        if has_transform:
            self._call_transforms()
            response.expressions |= {
                name: text for name in METHODS if (text := self.result.format_expression(name))
            }
        for name in fitted if has_transform else ():
            value = self._read_output(name)
            if value is None or not are_identical(self.convert_output(name, value), response.outputs[name]):
                response.observations["changed_model"] = f"using the model changed its {name}"
        for hook in FIT_HOOKS:
            hook(self)
        return response

    def _fit(self) -> Any:
        job, fit = self.job, self.adapter.fit
        values = {
            option.name: vars(job.request).get(option.name) for option in list_used_options(job.request)
        }
        copies = {name: self._make_weights(x) for name, x in values.items() if isinstance(x, np.ndarray)}
        request = dataclasses.replace(job.request.convert_count(), **copies)
        other_request = dataclasses.replace(job.request, **copy.deepcopy(copies))
        if request.prefit_data is not None:
            request = dataclasses.replace(
                request, prefit_data=self.make_input(request.prefit_data, "prefit_data")
            )
        data = self.make_input(job.data)
        if job.interleaved_fit_data is not None:  # in the same array, in case results are cached by identity
            data = self._library.overwrite(data, self.make_input(job.interleaved_fit_data))
            call_candidate(fit, data, other_request)
            data = self._library.overwrite(data, self.make_input(job.data))
        result = self.call_guarded("fit", lambda X: fit(X, request), data)
        self.result = result if isinstance(result, FitResult) else FitResult(result)
        for name, weights in copies.items():
            if not _holds_values(weights, convert_to_numpy(self._make_weights(getattr(job.request, name)))):
                self.response.observations["changed_input"] = f"fit changed the {name}"
        if job.interleaved_fit_data is not None:
            call_candidate(fit, self.make_input(job.interleaved_fit_data), other_request)
        return data

    def _make_weights(self, weights: np.ndarray) -> Any:
        return self._library.convert_weights(weights, self.job.data)

    def _read_output(self, name: str) -> Any:
        value = call_candidate(self.result.get, name)
        if expression := self.result.format_expression(name):
            self.response.expressions[name] = expression + "()" * callable(value)
        return call_candidate(value) if callable(value) else value

    def reread_output(self, name: str) -> np.ndarray:
        return self.convert_output(name, self._read_output(name))

    def transform(self, rows: Any) -> Any:
        return self.call_guarded("transform", self.result["transform"], rows)

    def _call_transforms(self) -> None:
        if "scores" not in self.response.outputs:
            self.record_output("scores", self.transform, self.make_input(self.job.data))
        if (rows := self.job.new_rows) is None:
            return
        returned = self.record_output("new_scores", self.transform, self.make_input(rows, "X_new"))
        # In a run the refits suffice, since they have every option and shape. An audit has only its own fit.
        if returned is not None and (self.job.request.prefit_data is not None or type(self.job) is not Job):
            self.record_output("new_scores", self._repeat_transform, returned)
        self.record_output("single_scores", self.transform, self.make_input(rows[:1], "X_new"))
        if "new_scores" in self.response.outputs and call_candidate(self.result.get, "inverse_transform"):
            self.record_output("restored", self._invert_scores, returned)

    def _repeat_transform(self, returned: Any) -> None:
        """A second call must leave the result of the first as it is."""
        assert self.job.new_rows is not None
        self.transform(self.make_input(self.job.new_rows[::-1], "X_new"))
        if not are_identical(
            self.convert_output("new_scores", returned), self.response.outputs["new_scores"]
        ):
            self.response.observations["changed_model"] = "a later transform overwrote the returned scores"

    def _invert_scores(self, returned: Any) -> Any:
        scores, inverse = self.response.outputs["new_scores"], self.result["inverse_transform"]
        try:
            argument = self._library.convert(np.array(scores.T if self._by_columns else scores))
            return self.call_guarded("inverse_transform", inverse, argument)
        except CandidateRaisedError:
            if isinstance(returned, np.ndarray | list):
                raise
            return self.call_guarded("inverse_transform", inverse, returned)  # it may take only its own type

    def call_guarded(self, label: str, function: Callable[[Any], Any], argument: Any) -> Any:
        """Call the candidate, and note whether it changed `argument`."""
        before = convert_to_numpy(argument).copy()
        result = call_candidate(function, argument)
        if not _holds_values(argument, before):
            self.response.observations.setdefault("changed_input", f"{label} changed its input")
        self.calls.append((argument, result))
        return result

    def record_output(self, name: str, compute: Callable[..., Any], *arguments: Any) -> Any:
        """Store the result of `compute` as an output, or its error. Return the result unless it failed."""
        response, label = self.response, OUTPUTS[name].call or name
        try:
            value = compute(*arguments)
        except CandidateRaisedError as wrapper:
            error = describe_exception(wrapper.__cause__ or wrapper)
            if error.code is not ErrorCode.RAISED:
                raise
        else:
            if isinstance(value, np.matrix):
                response.observations["numpy_matrix"] = name
            try:
                if value is not None:
                    response.outputs[name] = self.convert_output(name, value)
                return value
            except ConversionError as kind:
                message = f"output not understood: cannot convert a value of type {kind} to an array"
                error = ErrorInfo(ErrorCode.HARNESS_ERROR, message)
            except ValueError as reason:
                error = ErrorInfo(ErrorCode.NOT_UNDERSTOOD, f"output not understood: {reason}")
        response.outputs.pop(name, None)
        response.errors[name] = dataclasses.replace(error, message=f"{label}: {error.message}")
        return None

    def convert_output(self, name: str, value: Any) -> np.ndarray:
        array = convert_to_numpy(value)
        array = np.array(array, dtype=None if array.dtype.kind in "fc" else float)
        if OUTPUTS[name].is_per_row:
            return array.T if self._by_columns else array
        return (
            array.T if OUTPUTS[name].shape == "km" and self.adapter.declaration.axes == "columns" else array
        )

    def make_input(self, data: np.ndarray, name: str = "X") -> Any:
        """Return a new copy of `data`, in the form that the job gives to the input `name`."""
        return self.convert_input(np.array(data.T if self._by_columns else data, order="C"), name)

    def convert_input(self, array: Any, name: str = "X") -> Any:
        """The same without a copy: the candidate may keep or change `array`."""
        form = INPUT_FORMS[self.job.form]
        return self._library.convert(form.convert(array) if name in form.inputs else array)


def _holds_values(argument: Any, values: np.ndarray) -> bool:
    try:
        return are_identical(convert_to_numpy(argument), values)
    except ConversionError:  # JAX deletes an array that is donated to a compiled function
        return False
