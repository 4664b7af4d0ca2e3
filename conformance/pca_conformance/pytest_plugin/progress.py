"""Shortens pytest's progress output for the suite's items to one line."""

from __future__ import annotations

import math
from collections.abc import Generator
from typing import Any

import pytest

from pca_conformance.pytest_plugin.collection import ROOT

_MAX_LETTER_COUNT = 60


class CompactProgress:
    """Prints one letter for each block of items: that of its first failure, or else of its last item."""

    def __init__(self, session: pytest.Session) -> None:
        self._session = session
        self._item_count = 0
        self._printed_block = -1
        self._hidden_report: pytest.TestReport | None = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when != "call" or not report.nodeid.startswith(f"{ROOT}::"):
            return
        block_size = max(1, math.ceil(self._session.testscollected / _MAX_LETTER_COUNT))
        block, index = divmod(self._item_count, block_size)
        self._item_count += 1
        is_last = index == block_size - 1 or self._item_count == self._session.testscollected
        if block > self._printed_block and (report.failed or is_last):
            self._printed_block = block
        else:
            self._hidden_report = report

    @pytest.hookimpl(wrapper=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> Generator[None, Any, Any]:
        status = yield
        return (status[0], "", status[2]) if status and report is self._hidden_report else status
