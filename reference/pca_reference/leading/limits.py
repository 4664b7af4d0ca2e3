"""The limits of the leading-component proof. They depend on the shape alone, so no data are read."""

from __future__ import annotations

from numbers import Integral

MAX_LENGTH = 2**31  # rows or columns; `round_up` covers sums of this length
MAX_DENSE_ORDER = 10_000  # the smaller of rows and columns
MAX_SPARSE_ORDER = 200_000
MAX_CHOLESKY_ORDER = 20_000  # above it, a sparse table's eigenvalues are not proved to be the largest
MAX_AXIS_ENTRIES = 25_000_000  # k × columns


def check_limits(shape: tuple[int, int], k: int, sparse: bool = False) -> None:
    """Raise ValueError if the `k` leading components of a table of this `shape` are past a limit."""
    row_count, column_count = shape
    order = min(shape)
    size = f"X is {row_count:,} × {column_count:,}"
    if not order:
        raise ValueError(f"X is empty: it has {row_count} rows and {column_count} columns")
    if isinstance(k, bool) or not isinstance(k, Integral) or not 1 <= k <= order:
        raise ValueError(f"k must be from 1 to {order}, not {k!r}")
    if max(shape) > MAX_LENGTH:
        raise ValueError(f"{size}; the limit for rows and for columns is {MAX_LENGTH:,}")
    kind, max_order = ("sparse", MAX_SPARSE_ORDER) if sparse else ("dense", MAX_DENSE_ORDER)
    if order > max_order:
        raise ValueError(f"{size}; the limit for the smaller of the two is {max_order:,} in a {kind} table")
    max_k = MAX_AXIS_ENTRIES // column_count
    if order > MAX_DENSE_ORDER:
        max_k = min(max_k, order // 32)
    if k > max_k:
        raise ValueError(f"{size}; the limit for k at that size is {max_k:,}, and k is {k:,}")
