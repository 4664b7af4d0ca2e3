"""Searches for the declaration under which one function or class is nearest to a PCA."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

from pca_conformance.cases.ordinary import make_probe_sample
from pca_conformance.discovery import statements
from pca_conformance.discovery.detector import make_declared_capabilities
from pca_conformance.discovery.matching import PARALLEL_DISTANCE, Matcher
from pca_conformance.discovery.roles import Assignment, RoleAssigner
from pca_conformance.execution.executor import Executor
from pca_conformance.execution.survey import SourceText, Survey, SurveyJob
from pca_conformance.model.attribute_paths import AttributePath, parse_output_paths
from pca_conformance.model.errors import ErrorCode, ErrorInfo
from pca_conformance.model.outputs import OUTPUTS
from pca_conformance.model.request import Job, Response

# n, m, k and their differences are all distinct, so that a shape shows what an axis counts.
_SHAPES, _COUNT = ((13, 5), (60, 4)), 3


@dataclass(frozen=True)
class Reading:
    """A subject, and the declarations that were inferred for it."""

    subject: str
    inferred: dict[str, Any]
    distance: float = 0.0  # from a PCA; 0 if every output matches
    outputs: frozenset[str] = frozenset()

    @property
    def input_form(self) -> tuple[str, str]:
        is_matrix = self.inferred.get("input") in ("covariance", "correlation")
        return "matrix" if is_matrix else "data", self.inferred.get("observations", "rows")


class ReadingSearch:
    """Tries each input that the subject may take, with one fit for each.

    Attributes
    ----------
    failure : ErrorInfo or None
        The first failure, if every fit failed.
    """

    def __init__(self, executor: Executor, run_job: Callable[[Job], Response], subject: str) -> None:
        self._executor, self._run_job, self._subject = executor, run_job, subject
        self._source, self._declared = SourceText(), dict[str, Any]()
        self._errors: list[ErrorInfo | None] = []
        self._requires_names = False
        self._fixed: dict[str, Any] = {}

    @property
    def failure(self) -> ErrorInfo | None:
        return self._errors[0] if all(self._errors) else None

    def find_further_outputs(self) -> list[Reading]:
        """Keep the documented reading, and add the outputs that are named as such."""
        self._requires_names = True
        return self._read_input({}, _SHAPES[0])[:1]

    def find_readings(self) -> list[Reading]:
        """Return the readings that match and differ in their input; or else the nearest one, if any."""
        readings: list[Reading] = []
        for shape, is_swapped in product(_SHAPES, (False, True)):
            swapped = None if "arguments" in self._declared else self._source.swapped_arguments
            if swapped or not is_swapped:
                self._fixed = {"arguments": swapped} if is_swapped else {}
                readings += self._generate_readings(shape)
            if not self.failure or self.failure.code is not ErrorCode.RAISED:
                break
        if matching := [reading for reading in readings if not reading.distance]:
            return matching
        # The axes of a table are parallel to the scores of its transpose, so that likeness decides nothing.
        return sorted(readings, key=lambda reading: round(min(reading.distance, PARALLEL_DISTANCE), 2))[:1]

    def _generate_readings(self, shape: tuple[int, int]) -> Iterator[Reading]:
        plain = self._read_input({}, shape)
        failure, source, declared = self._errors[-1], self._source, self._declared
        if any(not reading.distance for reading in plain) or (
            failure and failure.code is not ErrorCode.RAISED
        ):
            yield from plain
            return
        is_fixed = "observations" in declared or declared.get("input") in ("covariance", "correlation")
        orientations = ["rows"] if is_fixed else statements.list_orientations(source)
        for orientation in orientations:
            layout = {"observations": orientation} if orientation == "columns" else {}
            readings = self._read_input(layout, shape) if layout else plain
            is_refused = bool(self._errors[-1] if layout else failure)
            if "input" not in declared and (is_refused or statements.expects_prepared_data(source)):
                readings = self._read_until_match(readings, layout, ["centred", "standardized"], shape)
            yield from readings
        if "input" not in declared:
            yield from self._read_until_match(
                [], {}, statements.list_matrix_inputs(source, bool(failure)), shape
            )

    def _read_until_match(
        self, readings: list[Reading], layout: dict[str, Any], inputs: list[str], shape: tuple[int, int]
    ) -> list[Reading]:
        """Each input is a special case of the one before, and is tried only if that does not match."""
        for name in inputs:
            if all(reading.distance for reading in readings):
                readings = [*readings, *self._read_input(layout | {"input": name}, shape)]
        return readings

    def _read_input(self, layout: dict[str, Any], shape: tuple[int, int]) -> list[Reading]:
        info = self._executor.select_subject(self._subject, self._fixed | layout)
        assert info.subject
        declaration, self._declared = info.declaration, dict(info.subject.declared)
        capabilities = make_declared_capabilities(declaration)
        case = capabilities.make_case("survey", make_probe_sample(declaration, *shape), _COUNT)
        survey = self._run_job(SurveyJob(case.sample.data, case.request))
        self._errors.append(survey.failure)
        if not isinstance(survey, Survey):
            return []
        self._source, count = survey.source, case.request.k or _COUNT
        has_count = any(slot.value is not None and count in slot.value.shape for slot in survey.slots)
        if survey.source.is_count_guessed and not (
            has_count or survey.failure or "arguments" in self._declared
        ):
            self._fixed = {"arguments": {"k": ""}}  # that parameter is something else
            return self._read_input(layout, shape)
        may_standardize = statements.may_standardize(survey.source) and not (
            self._requires_names
            or case.sample.is_correlation
            or "standardize" in (*self._declared, *declaration.options)
        )
        readings: list[Reading] = []
        for scaling in [{}, {"standardize": True}][: 1 + may_standardize]:
            if not survey.failure and all(reading.distance for reading in readings):
                matcher = Matcher(case.sample, count, case.sample.standardize or bool(scaling))
                assigner = RoleAssigner(survey, matcher, declaration, self._declared)
                assignment = assigner.assign_roles(self._requires_names)
                readings += self._generate_variants(assignment, self._fixed | layout | scaling, survey)
        return readings

    def _generate_variants(
        self, assignment: Assignment, layout: dict[str, Any], survey: Survey
    ) -> Iterator[Reading]:
        if not assignment.has_results:
            return
        layout = layout | ({"scores": "unit-norm"} if assignment.has_unit_scores else {})
        variants = [assignment.attributes]
        if alternative := assignment.alternative:
            variants.append(assignment.attributes | {alternative.output: str(alternative.path)})
        for attributes in variants:
            inferred = layout | _simplify_attributes(attributes, survey, self._declared)
            yield Reading(self._subject, inferred, assignment.distance, frozenset(assignment.roles))


def _simplify_attributes(
    attributes: dict[str, str], survey: Survey, declared: Mapping[str, Any]
) -> dict[str, Any]:
    """Say it with `axes` and `returns` where those suffice."""
    paths = parse_output_paths(attributes)
    inferred: dict[str, Any] = {}
    with_axes = [
        key for key in {*paths, *survey.default_keys} if key in OUTPUTS and OUTPUTS[key].shape == "km"
    ]
    are_transposed = with_axes and all(key in paths and paths[key].is_transposed for key in with_axes)
    if are_transposed and "axes" not in declared:
        inferred["axes"] = "columns"
        for key in with_axes:
            paths[key] = AttributePath(
                paths[key].keys, False, None if paths[key].truncated_axis is None else 1
            )
            if paths[key] == AttributePath(survey.default_keys.get(key, ("",))):
                del paths[key]
                attributes = {name: text for name, text in attributes.items() if name != key}
    outputs = {path: key for key, path in paths.items()}
    count = survey.returned_count
    positions = [AttributePath((index,)) for index in range(count)] if count > 1 else [AttributePath()]
    are_positional = count and paths and len(paths) == len(attributes) and set(outputs) <= set(positions)
    if are_positional and "attributes" not in declared:
        return {"returns": [outputs.get(position, "_") for position in positions]} | inferred
    attributes = attributes | {key: str(path) for key, path in paths.items()}
    return ({"attributes": attributes} if attributes != declared.get("attributes", {}) else {}) | inferred
