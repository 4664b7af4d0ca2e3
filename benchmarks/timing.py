"""CPU time of pieces of work."""

from __future__ import annotations

import gc
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

SECONDS_PER_TASK = 2.0
MIN_RUN_COUNT = 2  # unless one run takes longer than MAX_REPEATED_SECONDS
MAX_RUN_COUNT = 500
MAX_REPEATED_SECONDS = 3.0
TURN_SECONDS = 0.02  # shorter runs are repeated before another task has its turn


class Task(NamedTuple):
    make_input: Callable[[], Any]
    run: Callable[[Any], Any]


def measure_tasks(tasks: Mapping[str, Task]) -> dict[str, float]:
    """Return each task's least CPU time over about two seconds of runs on fresh inputs.

    The task with the least total time runs next, so a change in the machine's load affects all alike.
    """
    times: dict[str, list[float]] = {name: [] for name in tasks}
    while pending := [name for name in tasks if _needs_run(times[name])]:
        name = min(pending, key=lambda name: sum(times[name]))
        gc.collect()
        turn_end = sum(times[name]) + TURN_SECONDS
        while _needs_run(times[name]) and sum(times[name]) < turn_end:
            times[name].append(_time_run(tasks[name]))
    return {name: min(runs) for name, runs in times.items()}


def measure_cpu_time(make_input: Callable[[], Any], run: Callable[[Any], Any]) -> float:
    """Apply `measure_tasks` to one task."""
    return measure_tasks({"task": Task(make_input, run)})["task"]


def _needs_run(times: list[float]) -> bool:
    if len(times) < MIN_RUN_COUNT:
        return not times or times[0] < MAX_REPEATED_SECONDS
    return sum(times) < SECONDS_PER_TASK and len(times) < MAX_RUN_COUNT


def _time_run(task: Task) -> float:
    """Neither making the input nor freeing the output is timed. A pending garbage collection is."""
    argument = task.make_input()
    start = time.process_time()
    _output = task.run(argument)
    if gc.get_count()[0] > gc.get_threshold()[0]:
        gc.collect(0)
    return time.process_time() - start


def format_duration(seconds: float) -> str:
    """Return the time with three significant digits and a unit."""
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"
