"""One fit that collects every array in the result, whatever it is called, for discovery to identify."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from pca_conformance.candidates import companions, names
from pca_conformance.candidates.adapter import Adapter, SubjectAdapter
from pca_conformance.candidates.functions import FunctionAdapter
from pca_conformance.candidates.methods import list_inverse_methods, list_output_methods
from pca_conformance.candidates.results import (
    FitResult,
    find_method_binding,
    list_member_names,
    read_member,
)
from pca_conformance.candidates.scripts import Script
from pca_conformance.candidates.source_code import list_returned_names, read_source
from pca_conformance.execution.fitting import FitSession, call_candidate, record_response
from pca_conformance.model.attribute_paths import parse_path
from pca_conformance.model.outputs import METHODS
from pca_conformance.model.request import Job, Response
from pca_conformance.numerics.arrays import convert_to_numpy

Keys = tuple[str | int, ...]
Origin = Literal["returned", "stored", "transform", "inverse_transform"]

_SPECTRUM = {"variances", "ratios", "cumulative_ratios", "singular_values"}
_MAX_DEPTH = 2
_MAX_ITEM_COUNT = 12  # a longer sequence that is no array is a history, not a tuple of outputs


class SurveyJob(Job):
    """Its response is a `Survey`, unless the worker terminates."""


@dataclass(frozen=True, eq=False)
class Slot:
    """One array in a result. For a method, it is what the method returned."""

    keys: Keys
    name: str  # its key or attribute, or the variable in the `return` statement; may be empty
    origin: Origin
    value: np.ndarray | None  # None if reading it raised

    @property
    def is_positional(self) -> bool:
        return not self.keys or self.keys[-1] != self.name


@dataclass(frozen=True)
class SourceText:
    """What a candidate's code says about its input."""

    text: str = ""
    data_parameter: str = ""
    argument_text: str = ""  # what a script's own demonstration passes as the data
    used_names: frozenset[str] = frozenset()
    is_count_guessed: bool = False
    swapped_arguments: dict[str, str] | None = None  # if no name says which parameter takes the data


@dataclass
class Survey(Response):
    slots: list[Slot] = field(default_factory=list)
    default_keys: dict[str, Keys] = field(default_factory=dict)  # what is read with no inference, by output
    returned_count: int = 0  # of the values that a function returned without names
    source: SourceText = field(default_factory=SourceText)


def run_survey(adapter: Adapter, job: Job, script: Script | None) -> Survey:
    assert isinstance(adapter, SubjectAdapter)
    survey = Survey(source=_read_source_text(adapter, script))
    response = record_response(lambda: _Surveyor(adapter, job, survey).run())
    survey.failure, survey.seconds = response.failure, response.seconds
    return survey


def _read_source_text(adapter: SubjectAdapter, script: Script | None) -> SourceText:
    return SourceText(
        read_source(adapter.subject),
        next((binding.data for binding in adapter.bindings if binding.data), ""),
        script.argument_sources.get(adapter.name, "") if script else "",
        adapter.code_names,
        any(
            binding.is_count_guessed and not binding.is_required(binding.count or "")
            for binding in adapter.bindings
        ),
        next(
            (
                {"data": binding.count, "k": binding.data}
                for binding in adapter.bindings
                if binding.data
                and binding.count
                and binding.is_count_guessed
                and binding.is_required(binding.count)
            ),
            None,
        ),
    )


def _read_array(value: Any) -> np.ndarray | None:
    with contextlib.suppress(ValueError, TypeError):
        return np.array(convert_to_numpy(value))
    return None


class _Surveyor:
    def __init__(self, adapter: SubjectAdapter, job: Job, survey: Survey) -> None:
        self._adapter, self._job, self._survey = adapter, job, survey
        self._session, self._result = FitSession(adapter, job), FitResult({})

    def run(self) -> Survey:
        adapter, survey = self._adapter, self._survey
        data = self._session.make_input(self._job.data)
        self._result = result = call_candidate(adapter.call_subject, data, self._job.request)
        survey.default_keys = {key: (name,) for key, name in result.default_names.items()}
        if "model" in result.overrides:
            for name, returned in result.returned.items():
                if returned is not result.source and returned is not result.overrides["model"]:
                    function = getattr(type(result.source), name, None)
                    survey.slots += self._generate_returned(returned, (name,), function)
            survey.slots += self._generate_members(result.source, (), "stored")
        elif isinstance(adapter, FunctionAdapter):
            adapter.companions.attach_functions(result, self._job.request.k)
            survey.slots += self._generate_returned(result.source, (), adapter.subject)
            survey.slots += self._generate_members(
                result.returned[companions.ROOT], (companions.ROOT,), "stored"
            )
            is_tuple = type(result.source) is tuple
            survey.returned_count = (
                len(result.source) if is_tuple else sum(not one.keys for one in survey.slots)
            )
        known = {slot.keys for slot in survey.slots}
        for key, text in adapter.declaration.attributes.items():
            if text and key != "fit" and (keys := parse_path(text).keys) not in known:
                with contextlib.suppress(Exception):  # an ordinary fit reports it
                    value = result.follow_path(key)
                    value = value(self._session.make_input(self._job.data)) if key == "transform" else value
                    origin: Origin = key if key in METHODS else "returned"  # type: ignore[assignment]
                    survey.slots.append(Slot(keys, "", origin, _read_array(value)))
        return survey

    def _generate_returned(self, value: Any, keys: Keys, function: Any) -> Iterator[Slot]:
        variables = list_returned_names(inspect.unwrap(getattr(function, "func", function)))
        if type(value) is tuple or (type(value) is list and _read_array(value) is None):
            variables = variables if len(variables) == len(value) else [""] * len(value)
            for index, item in enumerate(value[:_MAX_ITEM_COUNT]):
                yield from self._generate_slots(item, (*keys, index), variables[index], "returned")
        else:
            yield from self._generate_slots(
                value, keys, variables[0] if len(variables) == 1 else "", "returned"
            )

    def _generate_slots(self, value: Any, keys: Keys, name: str, origin: Origin) -> Iterator[Slot]:
        is_record = isinstance(value, Mapping) or hasattr(value, "_fields")
        columns = [column for column in getattr(value, "columns", ()) if isinstance(column, str)]
        if named := [column for column in columns if _SPECTRUM & {*(names.list_named_outputs(column) or ())}]:
            for column in named:  # a data frame with a row for each component
                yield Slot((*keys, column), column, origin, _read_array(value[column]))
        elif not is_record and (array := _read_array(value)) is not None:
            yield Slot(keys, name, origin, array)
            if array.ndim == 2 and array.size > 1 and np.array_equal(array, np.diag(np.diag(array))):
                yield Slot((*keys, "diagonal"), name, origin, np.diag(array))
        elif len(keys) < _MAX_DEPTH and (is_record or (origin == "returned" and hasattr(value, "__dict__"))):
            # An object that can transform is a model, and some of its attributes are intermediate results.
            is_model = not is_record and any(
                map(callable, (getattr(value, one, None) for one in ("fit", *METHODS)))
            )
            yield from self._generate_members(value, keys, "stored" if is_model else origin)

    def _generate_members(self, owner: Any, keys: Keys, origin: Origin) -> Iterator[Slot]:
        methods = (
            ()
            if isinstance(owner, Mapping)
            else (*list_output_methods(type(owner)), *list_inverse_methods(type(owner)))
        )
        functions = {}
        for name in dict.fromkeys([*list_member_names(owner), *methods]):
            if name[:1] == "_" or (not keys and name in self._result.returned):
                continue
            try:
                value = read_member(owner, name)
                binding = find_method_binding(value, self._adapter.declaration)
                if binding and not (binding.data or binding.list_missing()):  # an accessor
                    is_inverse = names.matches_name(names.INVERSE_METHOD, name)
                    value = None if is_inverse else self._result.bind_method(value)()
                elif inspect.isroutine(value):
                    is_named = any(
                        names.matches_name(one, name)
                        for one in (names.TRANSFORM_METHOD, names.INVERSE_METHOD)
                    )
                    if is_named or (name in methods and names.list_named_outputs(name) is None):
                        functions[name] = value
                    continue
            except Exception:
                yield Slot((*keys, name), name, origin, None)
            else:
                yield from self._generate_slots(value, (*keys, name), name, origin)
        yield from self._generate_transforms(functions, keys)

    def _generate_transforms(self, functions: dict[str, Any], keys: Keys) -> Iterator[Slot]:
        """Call each function on the data or on the scores. One whose name does not say gets both."""
        scores = []
        for name, function in functions.items():
            if not names.matches_name(names.INVERSE_METHOD, name):
                returned = None
                with contextlib.suppress(Exception):
                    returned = self._result.bind_method(function)(self._session.make_input(self._job.data))
                    scores.append(returned)
                yield Slot((*keys, name), name, "transform", _read_array(returned))
        # The smallest result is the scores; another function may only centre the data.
        scores = sorted(
            (one for one in scores if _read_array(one) is not None),
            key=lambda one: convert_to_numpy(one).size,
        )
        for name, function in functions.items() if scores else ():
            binding = find_method_binding(function, self._adapter.declaration)
            if names.matches_name(names.TRANSFORM_METHOD, name):
                continue
            takes_rows = binding and binding.data in ("X", "data") and "inv" not in name
            if takes_rows and convert_to_numpy(scores[0]).size == self._job.data.size:
                continue  # with every component, no shape shows whether it takes the data or the scores
            with contextlib.suppress(Exception):
                restored = _read_array(self._result.bind_method(function)(scores[0]))
                yield Slot((*keys, name), name, "inverse_transform", restored)
                continue
            with contextlib.suppress(Exception):
                if names.list_named_outputs(name) == ("reconstruction",):
                    rows = self._session.make_input(self._job.data)
                    yield Slot(
                        (*keys, name), name, "stored", _read_array(self._result.bind_method(function)(rows))
                    )
