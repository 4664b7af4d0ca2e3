"""The fit of an exact table, which is generated where the candidate runs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from pca_conformance.candidates.results import FitResult
from pca_conformance.execution.fitting import FitSession, call_candidate
from pca_conformance.model.outputs import OUTPUTS
from pca_conformance.model.request import TableJob
from pca_conformance.numerics.arrays import convert_to_numpy


class TableFitSession(FitSession):
    """`fit` and the first `transform` get the whole table. Only the scores of the held rows are returned."""

    job: TableJob
    _whole_input: Any = None

    def _fit(self) -> Any:
        self.response.observations["passes_a_copy"] = "the input is too large to keep a copy of"
        self._whole_input = self._make_whole_input()
        result = call_candidate(self.adapter.fit, self._whole_input, self.job.request)
        self.result = result if isinstance(result, FitResult) else FitResult(result)
        return self._whole_input

    def _make_whole_input(self) -> Any:
        if self.job.form == "partitions":
            return self.job.table
        array = self.job.table.make_array()
        return self.convert_input(np.ascontiguousarray(array.T) if self._by_columns else array)

    def _call_transforms(self) -> None:
        # The scores of a partitioned table need not fit in memory, so it gets only the held rows.
        if "scores" not in self.response.outputs and self.job.form != "partitions":
            overwrites = self.adapter.declaration.overwrites_input
            table = self._make_whole_input() if overwrites else self._whole_input
            self.record_output("scores", call_candidate, self.result["transform"], table)
        super()._call_transforms()

    def record_output(self, name: str, compute: Callable[..., Any], *arguments: Any) -> Any:
        def select_held_rows() -> Any:
            value = compute(*arguments)
            if value is None:
                return None
            array, table, axis = convert_to_numpy(value), self.job.table, int(self._by_columns)
            is_whole = array.ndim == 2 and array.shape[axis] == table.shape[0]
            return array.take(table.held_indices, axis) if is_whole else array

        if OUTPUTS[name].shape == "nk":
            return super().record_output(name, select_held_rows)
        return super().record_output(name, compute, *arguments)
