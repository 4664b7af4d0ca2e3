"""CPU time of reading a CSV file, against pandas."""

from __future__ import annotations

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.timing import format_duration, measure_cpu_time
from pca_conformance.tables import read_table

# Row count, column count and number format.
FILES = {
    "csv": (100_000, 50, "%.17g"),
    "csv-wide": (10_000, 384, "%.6f"),
    "csv-integers": (100_000, 50, "%.0f"),
    "csv-narrow": (1_000_000, 4, "%.6f"),
}


def measure_csv(row_count: int, column_count: int, number_format: str) -> list[str]:
    """Return the times to read a file of random numbers as floats and as exact decimals."""
    import pandas as pd

    X = np.random.default_rng(0).normal(scale=30, size=(row_count, column_count))
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "table.csv")
        header = ",".join(f"v{j}" for j in range(column_count))
        np.savetxt(path, X, number_format, ",", header=header, comments="")
        peer = measure_cpu_time(lambda: path, pd.read_csv)
        floats = measure_cpu_time(lambda: path, lambda file: read_table(file).floats())
        exact = measure_cpu_time(lambda: path, lambda file: read_table(file).values)
    times = [f"{format_duration(seconds)}, {seconds / peer:.1f}×" for seconds in (floats, exact)]
    return [f"{row_count:,} × {column_count}, `{number_format}`", format_duration(peer), *times]
