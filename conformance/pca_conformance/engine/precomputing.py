"""Computes the expected values that most candidates need, while the worker imports the candidate."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator

import numpy as np

from pca_conformance.cases.sizes import list_sized_inputs
from pca_conformance.features.pairwise import DESIGNS, list_rows


def _fill_caches(is_stopped: threading.Event) -> None:
    with np.errstate(all="ignore"):
        for design in DESIGNS:
            list_rows(design, "")
        for sized in list_sized_inputs(False):
            if is_stopped.is_set():
                return
            _ = sized.sample.reference


@contextlib.contextmanager
def precompute_expected_values() -> Iterator[None]:
    """Work in a thread for as long as the `with` block waits."""
    is_stopped = threading.Event()
    thread = threading.Thread(target=_fill_caches, args=[is_stopped], daemon=True)
    thread.start()
    try:
        yield
    finally:
        is_stopped.set()
        thread.join()
