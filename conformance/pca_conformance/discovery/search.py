"""Finds the PCA of a SPEC and how to read it. A candidate in the documented form costs no extra fit."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from pca_conformance.candidates import names
from pca_conformance.candidates.subjects import Subject
from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.discovery.detector import CapabilityDetector, make_first_case
from pca_conformance.discovery.matching import UNRELATED
from pca_conformance.discovery.readings import Reading, ReadingSearch
from pca_conformance.execution.executor import CandidateInfo, Executor
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.declaration import format_declaration
from pca_conformance.model.errors import CandidateError, ErrorCode
from pca_conformance.model.outputs import PCA_OUTPUTS, VARIANCE_OUTPUTS
from pca_conformance.model.request import Job, Response


@dataclass
class Discovery:
    info: CandidateInfo
    detector: CapabilityDetector
    inferred: dict[str, Any] = field(default_factory=dict)
    other_subjects: list[str] = field(default_factory=list)  # PCAs of the same module, which are not judged

    def make_declaration(self) -> dict[str, Any]:
        """Return the declaration under which nothing is left to infer."""
        declared = self.info.subject.declared if self.info.subject else {}
        keys = {**declared, **self.inferred, **self.detector.inferred}
        return {key: value for key, value in keys.items() if value is not None}

    def list_findings(self) -> list[str]:
        """Describe what was inferred, in phrases for a report."""
        subject = self.info.subject
        found = [f"{subject.call} (found)"] if subject and (self.inferred or not subject.is_named) else []
        return [*found, *(f"{line} (inferred)" for line in format_declaration(self.inferred))]


def discover_candidate(executor: Executor, run_job: Callable[[Job], Response]) -> Discovery:
    """Select the subject and its layout on `executor`, and detect its capabilities.

    Raises
    ------
    CandidateError
        If no reading gives an output of a PCA, or two readings match and disagree.
    """
    info, first_response = executor.info, None
    if info.subject is None or "returns" in info.subject.declared:
        return Discovery(info, CapabilityDetector(info, run_job))
    search, reading = _SubjectSearch(executor, run_job), None
    if info.subject.is_named:
        case = make_first_case(info.declaration)
        first_response = run_job(case.make_job())
        capabilities = Capabilities(info.declaration, frozenset(first_response.outputs), frozenset())
        context = EvaluationContext(case, first_response, capabilities)
        if _is_documented(info, context):
            if first_response.failure or not _has_further_outputs(info, first_response):
                return Discovery(info, CapabilityDetector(info, run_job, first_response))
            further = ReadingSearch(executor, run_job, info.subject.name).find_further_outputs()
            reading = next(iter(further), Reading(info.subject.name, {}))
    reading = reading or search.find_reading() or Reading(search.failed_subject or info.subject.name, {})
    is_unchanged = (reading.subject, reading.inferred) == (info.subject.name, {})
    selected = executor.select_subject(reading.subject, reading.inferred)
    try:
        detector = CapabilityDetector(selected, run_job, first_response if is_unchanged else None)
    except CandidateError as error:
        assert selected.subject
        notes = [f"It was called as {selected.subject.call}.", *selected.subject.load_errors]
        raise CandidateError("\n".join([str(error).rstrip(), "", *notes])) from None
    return Discovery(selected, detector, reading.inferred, search.other_subjects)


def _is_documented(info: CandidateInfo, context: EvaluationContext) -> bool:
    """Whether the first fit has the documented names and shapes. Its values play no part."""
    response = context.response
    assert info.subject
    if response.failure:  # a crash or a hang is reported as it is
        return response.failure.code not in (ErrorCode.RAISED, ErrorCode.NOT_UNDERSTOOD)
    if info.declaration.k == "full" and "k" not in info.subject.declared:
        return False  # its axes are square, and no shape shows their orientation
    if any(
        error.code is not ErrorCode.RAISED or error.exception_type == "TypeError"
        for error in response.errors.values()
    ):
        return False
    shape_error = context.outputs.shape_error
    if shape_error and shape_error.code in (ErrorCode.WRONG_SHAPE, ErrorCode.WRONG_COUNT):
        return False
    has_outputs = not response.outputs.keys().isdisjoint(PCA_OUTPUTS)
    if "components" in response.outputs:
        return True
    unread = [names.list_named_outputs(name) for name in response.unread_names]
    has_other_axes = any("components" in (outputs or ()) for outputs in unread)
    return has_outputs and not has_other_axes and ("scores" in response.outputs or None not in unread)


def _has_further_outputs(info: CandidateInfo, response: Response) -> bool:
    """Whether an attribute, key or method is named as an output that is not read under a documented name."""
    assert info.subject
    read = {*response.outputs, *response.errors}
    read |= set(VARIANCE_OUTPUTS) if "variances" in read else set()
    for name in (*response.unread_names, *info.subject.method_names):
        outputs = names.list_named_outputs(name)
        if name in info.subject.method_names and names.matches_name(names.TRANSFORM_METHOD, name):
            outputs = ("new_scores",)
        elif name in info.subject.method_names and names.matches_name(names.INVERSE_METHOD, name):
            outputs = ("restored",)
        if outputs and outputs[0] not in read:
            return True
    return False


class _SubjectSearch:
    """Chooses among a module's functions and classes by what they are, never by which one is right."""

    def __init__(self, executor: Executor, run_job: Callable[[Job], Response]) -> None:
        self._executor, self._run_job, self._default = executor, run_job, executor.info.subject
        self._results: dict[str, tuple[list[Reading], bool]] = {}
        self.failed_subject: str | None = None
        self.other_subjects: list[str] = []

    def _search_readings(self, subject: Subject) -> tuple[list[Reading], bool]:
        """Return the subject's readings, and whether every fit failed."""
        if subject.name not in self._results:
            search = ReadingSearch(self._executor, self._run_job, subject.name)
            self._results[subject.name] = search.find_readings(), search.failure is not None
        return self._results[subject.name]

    def _is_discarded(self, subject: Subject, has_named: bool) -> bool:
        """Whether it is no PCA. One that raises is still the PCA, and its helpers do not replace it."""
        readings, has_failed = self._search_readings(subject)
        if has_named and not subject.is_named_pca:
            return all(reading.distance >= UNRELATED for reading in readings)
        return not (readings or has_failed)

    def _list_entry_points(self, subjects: list[Subject]) -> list[Subject]:
        """List the PCAs that no other one uses."""
        assert self._default
        named = {subject.name for subject in subjects if subject.is_named_pca}
        if named:
            callers = () if self._default.is_named else [one.name for one in subjects if one.callees & named]
            subjects = [subject for subject in subjects if subject.name in (*named, *callers)]
        while True:
            used = {name for subject in subjects for name in subject.callees}
            used -= {self._default.name} if self._default.is_named else set()
            entry_points = [subject for subject in subjects if subject.name not in used] or subjects
            discarded = [subject for subject in entry_points if self._is_discarded(subject, bool(named))]
            if not discarded:
                return entry_points
            subjects = [subject for subject in subjects if subject not in discarded]

    def find_reading(self) -> Reading | None:
        subjects = self._executor.list_subjects()
        entry_points = self._list_entry_points(subjects)
        self.failed_subject = next((subject.name for subject in entry_points), None)
        found = {
            subject: readings for subject in entry_points if (readings := self._search_readings(subject)[0])
        }
        if not found:
            return None
        chosen = max(found, key=lambda subject: _rank_subject(subject, found[subject][0]))
        reading, *alternatives = found[chosen]
        self.other_subjects = [subject.name for subject in entry_points if subject is not chosen]
        if reading.distance:
            return reading
        alternatives += [
            other
            for other, *_ in found.values()
            if other.input_form == reading.input_form
            and other.inferred.get("standardize") != reading.inferred.get("standardize")
        ]
        if alternatives:
            raise CandidateError(_format_ambiguity([reading, *alternatives]))
        # A wrapper that only selects some of another PCA's outputs shows less than that PCA.
        for callee in (one for one in subjects if one.is_named_pca and one.name in chosen.callees):
            for inner in self._search_readings(callee)[0][:1]:
                if (
                    not inner.distance
                    and inner.outputs > reading.outputs
                    and inner.input_form == reading.input_form
                ):
                    self.other_subjects = [name for name in self.other_subjects if name != callee.name]
                    self.other_subjects.append(chosen.name)
                    return inner
        return reading


def _rank_subject(subject: Subject, reading: Reading) -> tuple[bool, bool, int]:
    """A wrong PCA ranks highest, so that a right one cannot hide it; then the one with most outputs."""
    return subject.is_named_pca or reading.distance < UNRELATED, reading.distance > 0, len(reading.outputs)


def _format_ambiguity(readings: list[Reading]) -> str:
    lines = ["it is a PCA in more than one way, and they disagree. Choose one:"]
    for reading in readings:
        lines += ["", *([f"    add :{reading.subject} to the SPEC"] if reading.subject else [])]
        lines += [f"    {line}" for line in format_declaration({"axes": "rows"} | reading.inferred)]
    return "\n".join(lines)
