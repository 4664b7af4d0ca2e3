"""Running only as much of the suite as it takes to catch a faulty PCA."""

import math
import re
from collections import Counter

from pca_conformance.engine.run import Run
from pca_conformance.engine.settings import Settings

_LARGE = 20_000
_LATE_PREFIXES = ("dense-", "exact-", "pairwise-", "varied-", "combined-")


def generate_checks(pca, clause, case_prefix=""):
    """The default run's checks of one clause, made only as they are asked for."""
    run = Run(pca, Settings(in_process=True))
    with run:
        tasks = [task for task in run.tasks if clause in task.clauses and task.id.startswith(case_prefix)]
        for task in tasks if case_prefix else _interleave_families(tasks):
            yield from (check for check in run.execute_task(task).checks if check.clause == clause)


def _interleave_families(tasks):
    """One task of each family before a second of any; large inputs and searches later."""
    counts, ranks = Counter(), {}
    for task in tasks:
        name, *modifiers = task.id.split("+")
        family = (name.split("-")[0], *(re.sub(r"[\d.]", "", modifier) for modifier in modifiers))
        counts[family] += 1
        is_large = task.case is None or math.prod(task.case.sample.shape) > _LARGE
        ranks[task.id] = counts[family] + 5 * is_large + 1000 * task.id.startswith(_LATE_PREFIXES)
    return sorted(tasks, key=lambda task: ranks[task.id])
