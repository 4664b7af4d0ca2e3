"""Progress bars for long work, on a terminal only."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")
DELAY_SECONDS = 1.0


def track_progress(items: Sequence[Item], label: str) -> Iterator[Item]:
    """Yield the items. Once that has taken a second, show a bar if standard error is a terminal."""
    start = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - start >= DELAY_SECONDS and sys.stderr is not None and sys.stderr.isatty():
            from tqdm import tqdm

            yield from tqdm(items[done:], desc=label, initial=done, total=len(items), leave=False)
            return
        yield item
