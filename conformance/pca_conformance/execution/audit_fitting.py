"""An audit's fit: it measures time and memory, and exchanges large tables through files."""

from __future__ import annotations

import contextlib
import re
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pca_conformance.candidates.adapter import Adapter
from pca_conformance.execution.fitting import FitSession, call_candidate
from pca_conformance.model.request import Job, Response
from pca_conformance.numerics.arrays import convert_to_numpy
from pca_conformance.tables.mapped import MappedTable


@dataclass(frozen=True, eq=False)
class AuditJob(Job):
    """With `table`, `data` is a placeholder with no rows, and the scores are written to `scores_path`."""

    measures_memory: bool = False  # only a worker process may reset its own peak
    table: MappedTable | None = None
    scores_path: Path | None = None  # None: do not compute the scores of a mapped table


def _read_peak_memory(reset: bool = False) -> int | None:
    """Return this process's largest resident size in bytes, where the system reports it."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError, IndexError):
            if reset:
                Path("/proc/self/clear_refs").write_text("5")
            return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return None


class AuditFitSession(FitSession):
    job: AuditJob

    def __init__(self, adapter: Adapter, job: AuditJob) -> None:
        super().__init__(adapter, job)
        self._maps: list[np.ndarray] = []
        self._input: Any = None

    def run(self) -> Response:
        response = super().run()
        if self.job.table and "scores" in response.outputs:
            scores = response.outputs.pop("scores")
            if self.job.scores_path:
                np.save(self.job.scores_path, scores)
        return response

    def make_input(self, data: np.ndarray, name: str = "X") -> Any:
        table = self.job.table
        if table is None or data is not self.job.data:
            return super().make_input(data, name)
        if self._input is None:
            self._maps = [part.map_array() for part in table.parts]
            # Read each page, so that neither its time nor its size counts for the fit.
            for array in self._maps:
                array.ravel(order="K")[:: 4096 // array.itemsize].max()
            matrix = table.assemble_matrix(self._maps)
            self._input = self.convert_input(matrix.T if self._by_columns else matrix)
        return self._input

    def record_output(self, name: str, compute: Callable[..., Any], *arguments: Any) -> Any:
        if name == "scores" and self.job.table and not self.job.scores_path:
            return None
        return super().record_output(name, compute, *arguments)

    def call_guarded(self, label: str, function: Callable[[Any], Any], argument: Any) -> Any:
        if label == "fit":
            function = self._add_measurement(function)
        if self.job.table is None or argument is not self._input:
            return super().call_guarded(label, function, argument)
        result = call_candidate(function, argument)
        if not all(
            part.has_contents(array) for part, array in zip(self.job.table.parts, self._maps, strict=True)
        ):
            self.response.observations.setdefault("changed_input", f"{label} changed its input")
            self._input = None
        return result

    def _add_measurement(self, function: Callable[[Any], Any]) -> Callable[[Any], Any]:
        def call_and_measure(argument: Any) -> Any:
            baseline = _read_peak_memory(reset=True) if self.job.measures_memory else None
            start = time.perf_counter()
            result = function(argument)
            self.response.fit_seconds = time.perf_counter() - start
            if baseline is not None and (peak := _read_peak_memory()) is not None:
                self.response.peak_memory = max(peak - baseline, 0)
            return result

        return call_and_measure

    def convert_output(self, name: str, value: Any) -> np.ndarray:
        if name != "scores" or self.job.table is None:
            return super().convert_output(name, value)
        scores = convert_to_numpy(value)  # not copied: it may be as large as the table
        return scores.T if self._by_columns else scores
