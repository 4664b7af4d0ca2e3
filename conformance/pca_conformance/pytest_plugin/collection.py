"""One pytest item for each case. `-k`, `--deselect` and node ids still select single clauses."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pluggy
import pytest

from pca_conformance.engine.planning import Task
from pca_conformance.engine.run import Run

ROOT = "conformance"
_WHOLE_CASE = "case"


class Suite(pytest.Collector):
    """Under `-k` or `--deselect` it yields an item for each check, and `merge_items` joins the survivors."""

    def __init__(
        self, *, run: Run, selectors: list[str], run_item: Callable[[CaseItem], None], **keywords: Any
    ) -> None:
        super().__init__(**keywords)
        self._run, self._selectors, self.run_item = run, selectors, run_item

    def teardown(self) -> None:
        self._run.close()  # before pytest-cov reads what the worker has measured

    def make_item(self, task: Task, clauses: list[str]) -> CaseItem:
        name = f"{clauses[0] if len(clauses) == 1 else _WHOLE_CASE}[{task.id}]"
        item: CaseItem = CaseItem.from_parent(
            self, name=name, nodeid=f"{ROOT}::{name}", task=task, clauses=clauses
        )
        return item

    def collect(self) -> Iterator[CaseItem]:
        by_clause = bool(self.config.getoption("keyword") or self.config.getoption("deselect"))
        deselected = set(self.config.getoption("deselect") or ())
        selectors, matched = set(self._selectors) or {""}, {""}
        for task in self._run.tasks:
            whole = selectors & {"", _WHOLE_CASE, f"{_WHOLE_CASE}[{task.id}]"}
            named = {clause: selectors & {clause, f"{clause}[{task.id}]"} for clause in task.clauses}
            matched.update(whole, *named.values())
            clauses = [clause for clause in task.clauses if whole or named[clause]]
            if clauses and f"{ROOT}::{_WHOLE_CASE}[{task.id}]" not in deselected:
                for group in [[clause] for clause in clauses] if by_clause else [clauses]:
                    yield self.make_item(task, group)
        self.unmatched_selectors = selectors - matched


class CaseItem(pytest.Item):
    parent: Suite

    def __init__(self, *, task: Task, clauses: list[str], **keywords: Any) -> None:
        super().__init__(**keywords)
        self.task, self.clauses = task, clauses

    @property
    def ihook(self) -> pluggy.HookRelay:
        """The suite is in no directory, so the hooks of every loaded conftest apply to it."""
        return self.config.hook

    def runtest(self) -> None:
        self.parent.run_item(self)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


def merge_items(items: Sequence[pytest.Item]) -> list[pytest.Item]:
    groups: dict[object, list[Any]] = {}
    for item in items:
        groups.setdefault(
            item.task if isinstance(item, CaseItem) and not item.own_markers else item, []
        ).append(item)
    return [
        first.parent.make_item(first.task, [clause for item in (first, *rest) for clause in item.clauses])
        if rest
        else first
        for first, *rest in groups.values()
    ]
