"""Map a function over worker processes, with a progress bar on a terminal."""

from __future__ import annotations

import multiprocessing
import os
import signal
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

from tqdm import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")

ITEMS_PER_WORKER = 8  # with fewer, starting a process costs more than it saves


def map_in_parallel(
    function: Callable[[Item], Result], items: Sequence[Item], label: str, jobs: int | None
) -> list[Result]:
    """Return the function's result for each item, in order, using up to `jobs` processes."""
    worker_count = min(jobs or os.cpu_count() or 1, len(items) // ITEMS_PER_WORKER)
    progress_options: dict[str, Any] = {
        "total": len(items),
        "desc": label,
        "unit": " vectors",
        "leave": False,
        "disable": None,
    }
    if worker_count <= 1:
        return list(tqdm(map(function, items), **progress_options))
    pool = ProcessPoolExecutor(
        worker_count,
        multiprocessing.get_context("spawn"),
        initializer=signal.signal,  # the parent handles Ctrl-C
        initargs=(signal.SIGINT, signal.SIG_IGN),
    )
    try:
        return list(tqdm(pool.map(function, items), **progress_options))
    finally:
        pool.shutdown(cancel_futures=True)
