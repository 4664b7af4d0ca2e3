"""A lesson, run and laid out as a list of blocks, from which both the terminal and its page are written."""

from __future__ import annotations

import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np

from pca_conformance.engine.evaluator import evaluate_once
from pca_conformance.lessons import TITLES, load_lesson
from pca_conformance.lessons.model import ClauseCheck, ResultTable, Sweep


class Heading(str):
    """The title of a section."""


class Code(str):
    """Python source."""


Block = Heading | Code | ResultTable | Sweep | str


@dataclass(frozen=True)
class Document:
    """A lesson with its results."""

    name: str
    title: str
    blocks: list[Block]
    sweep: Sweep
    clauses: list[str]


def format_value(value: Any) -> str:
    """Format a table cell, with at most eight significant digits."""
    return str(value) if isinstance(value, str | int | np.integer) else f"{float(value) or 0:.8g}"


def is_measured(value: Any) -> bool:
    """Return whether the figure comes from floating point, and so may differ on another machine."""
    return isinstance(value, float | np.number)


def _split_paragraphs(prose: str) -> list[Block]:
    return [" ".join(paragraph.split()) for paragraph in prose.split("\n\n")]


def _get_source(objects: Any) -> Code:
    return Code("\n\n".join(map(inspect.getsource, objects)).rstrip())


def _run_check(check: ClauseCheck) -> list[Any]:
    result = evaluate_once(check.candidate, check.data, **check.options)[check.clause]
    return [result.outcome, "" if result.ratio is None else float(f"{result.ratio:.2g}")]


def run_lesson(name: str) -> Document:
    """Compute the figures and verdicts of the lesson `name`."""
    lesson = load_lesson(name)
    results = lesson.compute_results()
    verdicts = {f"{check.clause}, {check.label}": _run_check(check) for check in results.checks}
    blocks: list[Block] = [
        *_split_paragraphs(lesson.introduction),
        Heading("The plausible code"),
        _get_source(lesson.plausible_code),
        Heading("What it gives"),
        *results.tables,
        results.sweep,
        Heading("The reason"),
        *_split_paragraphs(lesson.reason),
        Heading("The repair"),
        *_split_paragraphs(lesson.repair),
        _get_source(lesson.repaired_code),
        Heading("The clause"),
        *_split_paragraphs(lesson.clause),
        ResultTable("The suite's verdicts on this lesson's code", ["outcome", "error ÷ budget"], verdicts),
    ]
    clauses = list(dict.fromkeys(check.clause for check in results.checks))
    return Document(name, TITLES[name], blocks, results.sweep, clauses)
