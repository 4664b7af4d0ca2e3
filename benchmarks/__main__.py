"""Print the tables of `docs/speed.md`. Name some rows to run only those."""

from __future__ import annotations

import argparse
import os
import platform
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import metadata
from pathlib import Path

Rows = dict[str, Callable[[], list[str]]]
PACKAGES = ("numpy", "mpmath", "gmpy2", "python-flint", "flamp", "cypari")


def tables() -> list[tuple[list[str], Rows]]:
    from benchmarks import audit, interfaces, reference
    from benchmarks.batch import measure_batch
    from benchmarks.tables import FILES, measure_csv

    return [
        (
            ["Work", "Ours, proved", *reference.PEER_NAMES, "Fastest peer ÷ ours"],
            {
                name: partial(reference.compare_with_peers, work)
                for name, work in reference.PEER_WORKLOADS.items()
            },
        ),
        (
            ["Work", "`refine`", "`jacobi`", "`eigsy`", "Ratio", "`svd`", "`svd_r`", "Ratio"],
            {
                name: partial(reference.compare_routes, work)
                for name, work in reference.ROUTE_WORKLOADS.items()
            },
        ),
        (
            ["From", "To", "Time", "Growth"],
            {
                name: partial(reference.measure_growth, *works)
                for name, works in reference.GROWTH_WORKLOADS.items()
            },
        ),
        (["Work", "Cost"], {"decimals": reference.measure_decimals, "memory": reference.measure_memory}),
        (
            ["CSV file", "`pandas.read_csv`", "Floats, for `audit`", "Exact decimals, for `analyze`"],
            {name: partial(measure_csv, *file) for name, file in FILES.items()},
        ),
        (audit.HEADER, {name: partial(audit.measure_audit, work) for name, work in audit.WORKLOADS.items()}),
        (
            ["Command", "Wall-clock time"],
            {name: partial(interfaces.command, *command) for name, command in interfaces.COMMANDS.items()}
            | {"suite": interfaces.against_own_tests, "batch": measure_batch},
        ),
    ]


def hardware() -> str:
    processor = platform.processor() or platform.machine()
    with suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        processor = next(line for line in lines if line.startswith("model name")).split(":")[1].strip()
    versions = [f"Python {platform.python_version()}"]
    for package in PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions.append(f"{package} {metadata.version(package)}")
    return f"{processor}, {os.cpu_count()} cores, {platform.system()}; {', '.join(versions)}."


def main() -> None:
    # BLAS reads these when numpy is first imported.
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[variable] = "1"
    everything = tables()
    names = [name for _, rows in everything for name in rows]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(names))
    chosen = parser.parse_args().rows or names
    if unknown := [name for name in chosen if name not in names]:
        parser.error(f"no row is named {unknown[0]!r}; the rows are {', '.join(names)}")

    print(hardware())
    for header, rows in everything:
        measures = [measure for name, measure in rows.items() if name in chosen]
        if measures:
            print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
        for measure in measures:
            print(f"| {' | '.join(measure())} |", flush=True)


if __name__ == "__main__":
    main()
