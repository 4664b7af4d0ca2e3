"""How much memory a candidate may use."""

from __future__ import annotations

import contextlib
import math
import os
from pathlib import Path

_CONTAINER_LIMIT_PATH = Path("/sys/fs/cgroup/memory.max")


def get_memory_limit() -> float:
    """Return three quarters of the machine's or container's memory in bytes, or a lower `ulimit -d`."""
    if os.name != "posix":
        return math.inf
    import resource

    total = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    with contextlib.suppress(OSError, ValueError):  # it is absent, or holds "max"
        total = min(total, int(_CONTAINER_LIMIT_PATH.read_text()))
    current = resource.getrlimit(resource.RLIMIT_DATA)[0]
    return total * 3 // 4 if current == resource.RLIM_INFINITY else min(total * 3 // 4, current)


def limit_memory() -> None:
    """Make an excessive allocation fail in this process, before it exhausts the machine's memory."""
    import resource

    limit = int(get_memory_limit())
    with contextlib.suppress(ValueError, OSError):  # some systems do not support this limit
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
