"""The reference against its peers, its three routes, and its growth with size."""

from __future__ import annotations

import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from benchmarks import inputs, peers
from benchmarks.timing import Task, format_duration, measure_cpu_time, measure_tasks
from pca_reference import ScaledIntegers, pca, pca_from_covariance

PEER_NAMES = ("mpmath", "flamp", "FLINT", "PARI")
MAX_MPMATH_ORDER = 60


@dataclass(frozen=True)
class Workload:
    label: str
    make_input: Callable[[], Any]
    digits: int = 50
    standardize: bool = False
    is_data: bool = False
    method: str = "auto"

    def solve(self, values: Any) -> Any:
        """Do all that a user waits for: read the input, prove, and make every variance and axis."""
        analyse = pca if self.is_data else pca_from_covariance
        result = analyse(values, digits=self.digits, standardize=self.standardize, method=self.method)
        return result, result.variances, result.components[:]

    def get_task(self) -> Task:
        return Task(self.make_input, self.solve)

    def get_peer_task(self, peer: peers.Peer) -> Task:
        return Task(self._make_peer_input, lambda rows: peer(rows, peers.get_working_bits(self.digits)))

    def get_peer_tasks(self) -> dict[str, Task]:
        if self.is_data:
            bits = peers.get_working_bits(self.digits)
            return {"FLINT": Task(self.make_input, partial(peers.run_flint_pca, bits=bits))}
        available = peers.find_installed_peers()
        if len(self.make_input()) > MAX_MPMATH_ORDER:
            del available["mpmath"]
        return {name: self.get_peer_task(peer) for name, peer in available.items()}

    def _make_peer_input(self) -> Any:
        """Peers get their input ready centred or standardised, in floats, which only helps them."""
        values = self.make_input()
        if self.is_data:
            values = values - values.mean(axis=0)
        elif self.standardize:
            values = values / np.sqrt(np.outer(values.diagonal(), values.diagonal()))
        return values.tolist()


def _define_matrix_workload(order: int, digits: int = 50) -> Workload:
    return Workload(f"order {order:,}, {digits:,} digits", partial(inputs.draw_covariance, order), digits)


def _define_data_workload(row_count: int, column_count: int) -> Workload:
    make_input = partial(inputs.draw_data, row_count, column_count)
    return Workload(f"data {row_count:,} × {column_count:,}", make_input, is_data=True)


def _draw_decimals() -> ScaledIntegers:
    return ScaledIntegers(inputs.RANDOM.integers(-(10**17), 10**17, (100_000, 50)), [-17] * 50)


PEER_WORKLOADS = {
    "order-10": _define_matrix_workload(10),
    "order-30": _define_matrix_workload(30),
    "order-100": _define_matrix_workload(100),
    "order-200": _define_matrix_workload(200),
    "digits-1000": _define_matrix_workload(60, 1000),
    "standardised": Workload(
        "order 100, standardised", partial(inputs.draw_covariance, 100), standardize=True
    ),
    "clustered": Workload("order 100, clustered", partial(inputs.draw_clustered, 100)),
    "graded": Workload("order 100, graded over 30 decades", partial(inputs.draw_graded, 100)),
    "tall": _define_data_workload(100_000, 50),
    "wide": _define_data_workload(50, 5_000),
}
ROUTE_WORKLOADS = {
    "routes-small": _define_data_workload(20, 10),
    "routes-medium": _define_data_workload(60, 30),
}
GROWTH_WORKLOADS = {
    "growth-order": (_define_matrix_workload(100), _define_matrix_workload(1000)),
    "growth-digits": (_define_matrix_workload(60, 1000), _define_matrix_workload(60, 10_000)),
    "growth-rows": (_define_data_workload(100_000, 50), _define_data_workload(1_000_000, 50)),
    "growth-columns": (_define_data_workload(50, 5_000), _define_data_workload(50, 50_000)),
}


def compare_with_peers(workload: Workload) -> list[str]:
    """Return a table row: our time, each peer's, and the fastest peer's over ours."""
    times = measure_tasks({"ours": workload.get_task(), **workload.get_peer_tasks()})
    ours = times.pop("ours")
    cells = [format_duration(times[name]) if name in times else "" for name in PEER_NAMES]
    return [workload.label, format_duration(ours), *cells, f"{min(times.values()) / ours:.1f}×"]


def compare_routes(workload: Workload) -> list[str]:
    """Return a table row: the time of each method, and of mpmath's own solver beside each of its routes."""
    covariance = _define_matrix_workload(workload.make_input().shape[1])
    tasks = {method: replace(workload, method=method).get_task() for method in ("refine", "jacobi", "svd")}
    tasks["eigsy"] = covariance.get_peer_task(peers.run_mpmath_eigsy)
    tasks["svd_r"] = workload.get_peer_task(peers.run_mpmath_svd)
    times = measure_tasks(tasks)
    cells = [workload.label, format_duration(times["refine"])]
    for ours, theirs in ((times["jacobi"], times["eigsy"]), (times["svd"], times["svd_r"])):
        cells += [format_duration(ours), format_duration(theirs), f"{theirs / ours:.1f}×"]
    return cells


def measure_growth(smaller: Workload, larger: Workload) -> list[str]:
    """Return a table row: the time of the larger workload, and its ratio to that of the smaller."""
    before, after = measure_tasks({"smaller": smaller.get_task(), "larger": larger.get_task()}).values()
    return [smaller.label, larger.label, format_duration(after), f"{after / before:.0f}×"]


def measure_decimals() -> list[str]:
    """Return a table row: the time of a tall table of exact decimals."""
    workload = Workload(
        "data 100,000 × 50, 17-digit decimals as `ScaledIntegers`", _draw_decimals, is_data=True
    )
    return [workload.label, format_duration(measure_cpu_time(*workload.get_task()))]


def measure_memory() -> list[str]:
    """Return a table row: the peak memory of a tall analysis."""
    workload = _define_data_workload(1_000_000, 50)
    values = workload.make_input()
    tracemalloc.start()
    workload.solve(values)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return [
        f"peak memory beyond the {values.nbytes / 1e6:.0f} MB of {workload.label}",
        f"{peak / 1e6:.0f} MB",
    ]
