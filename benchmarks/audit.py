"""The cost of an audit, without the library's own calls, against plain NumPy."""

from __future__ import annotations

import contextlib
import re
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.timing import format_duration
from pca_conformance import audit
from pca_conformance.tables.mapped import map_blocks

HEADER = ["Table", "k", "Audit", "NumPy in float64", "Ratio", "In its own type", "Ratio", "Memory", "Verdict"]
_MIN_TOTAL_SECONDS = 3.0


@dataclass(frozen=True)
class Workload:
    row_count: int
    column_count: int
    dtype: str
    k: int
    density: float | None = None  # None for a dense table

    def make_table(self) -> Any:
        """Independent columns whose variances fall like 1/i. A dense table is memory-mapped."""
        generator, shape = np.random.default_rng(0), (self.row_count, self.column_count)
        scales = (np.arange(1, self.column_count + 1) ** -0.5).astype(self.dtype)
        if self.density:
            import scipy.sparse

            matrix = scipy.sparse.random(*shape, self.density, "csr", self.dtype, generator)
            matrix.data *= scales[matrix.indices]
            return matrix
        blocks = (
            (generator.random((1000, self.column_count), np.dtype(self.dtype)) - 0.4) * scales
            for _ in range(self.row_count // 1000)
        )
        return map_blocks(blocks, shape, self.dtype)


WORKLOADS = {
    "audit-float32": Workload(50_000, 384, "float32", 64),
    "audit-float32-all": Workload(50_000, 384, "float32", 384),
    "audit-float64": Workload(50_000, 384, "float64", 64),
    "audit-float64-all": Workload(50_000, 384, "float64", 384),
    "audit-float64-tenfold": Workload(500_000, 384, "float64", 64),
    "audit-100k": Workload(100_000, 768, "float32", 64),
    "audit-1m": Workload(1_000_000, 768, "float32", 64),
    "audit-wide": Workload(5_000, 20_000, "float32", 50),
    "audit-sparse": Workload(100_000, 20_000, "float32", 50, density=0.005),
}


def _read_anonymous_memory() -> int:
    """Return the resident bytes that no file backs, or 0 where Linux's /proc is absent."""
    with contextlib.suppress(OSError, IndexError):
        return 1024 * int(re.findall(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())[0])
    return 0


class Meter:
    """Measures CPU time and samples memory, except during the library's calls."""

    def __init__(self) -> None:
        self.seconds, self.peak_memory = 0.0, 0
        self._library_call_count, self._is_paused = 0, False

    @contextlib.contextmanager
    def pause(self) -> Iterator[None]:
        self._is_paused, start = True, time.process_time()
        try:
            yield
        finally:
            self.seconds -= time.process_time() - start
            self._library_call_count += 1
            self._is_paused = False

    def measure(self, work: Callable[[], Any]) -> Any:
        baseline, finished = _read_anonymous_memory(), threading.Event()

        def sample_memory() -> None:
            while not finished.wait(0.02):
                call_count, size = self._library_call_count, _read_anonymous_memory()
                if not self._is_paused and call_count == self._library_call_count:
                    self.peak_memory = max(self.peak_memory, size - baseline)

        threading.Thread(target=sample_memory, daemon=True).start()
        start = time.process_time()
        try:
            return work()
        finally:
            self.seconds += time.process_time() - start
            finished.set()


def _make_candidate(meter: Meter, workload: Workload) -> Callable[..., Any]:
    from sklearn.decomposition import PCA

    is_tall_and_dense = not workload.density and workload.row_count > workload.column_count

    def fit_pca(X: Any, n_components: int) -> dict[str, Any]:
        solver = "covariance_eigh" if is_tall_and_dense or min(X.shape) < 1000 else "arpack"
        with meter.pause():
            model = PCA(n_components, svd_solver=solver, random_state=0).fit(X)
            scores = model.transform(X)
        outputs = {"components": model.components_, "variances": model.explained_variance_}
        return outputs | {"ratios": model.explained_variance_ratio_, "mean": model.mean_, "scores": scores}

    return fit_pca


def _solve_with_numpy(X: np.ndarray, dtype: Any) -> None:
    centred = np.array(X, dtype)
    centred -= centred.mean(axis=0)
    np.linalg.eigh((centred.T @ centred if len(X) >= X.shape[1] else centred @ centred.T) / (len(X) - 1))


def _measure_best(run: Callable[[Meter], Any]) -> tuple[Meter, Any]:
    results: list[tuple[Meter, Any]] = []
    while sum(meter.seconds for meter, _ in results) < _MIN_TOTAL_SECONDS:
        meter = Meter()
        results.append((meter, run(meter)))
    best = min(results, key=lambda result: result[0].seconds)
    best[0].peak_memory = max(meter.peak_memory for meter, _ in results)
    return best


def measure_audit(workload: Workload) -> list[str]:
    X = workload.make_table()

    def run_audit(meter: Meter) -> str:
        candidate = _make_candidate(meter, workload)
        options = {"options": ["sparse"]} if workload.density else {}
        result = meter.measure(lambda: audit(X, candidate, k=workload.k, in_process=True, **options))
        return f"{result.verdict}{'' if result.proof.largest_proved else ', in part'}"

    def measure_numpy(dtype: str) -> float:
        return _measure_best(lambda meter: meter.measure(lambda: _solve_with_numpy(X, dtype)))[0].seconds

    meter, verdict = _measure_best(run_audit)
    baselines = [""] * 4
    for index, dtype in enumerate(dict.fromkeys(["float64", workload.dtype]) if not workload.density else ()):
        seconds = measure_numpy(dtype)
        baselines[2 * index : 2 * index + 2] = format_duration(seconds), f"{meter.seconds / seconds:.1f}×"
    title = f"{workload.row_count:,} × {workload.column_count:,} {workload.dtype}"
    title += f", sparse, {workload.density:.1%} stored" if workload.density else ""
    memory = f"{meter.peak_memory / 1e6:,.0f} MB" if meter.peak_memory else ""
    return [title, str(workload.k), format_duration(meter.seconds), *baselines, memory, verdict]
