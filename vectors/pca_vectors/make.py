"""Make a vector: run the reference on an input, and keep its proved digits."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from decimal import Decimal
from fractions import Fraction
from math import prod
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from .inputs import InputBlock, encode_values, get_precision, square_modulus
from .schema import COMPLEX_FORMAT, MAX_CELLS, REAL_FORMAT, check_document
from .vector import Vector

if TYPE_CHECKING:
    from pca_reference import ComplexPCAResult, PCAResult

    ReferenceResult = PCAResult | ComplexPCAResult

MAX_AXIS_ENTRIES = 450  # a larger vector stores about half as many
MAX_LOADING_COLUMNS = 100
MAX_SCORE_ROWS = 10


def make_vector(
    values: Any,
    *,
    id: str = "user-data",
    reason: str = "A user's own input.",
    source: str = "Not stated",
    tags: Iterable[str] = (),
    kind: str = "data",
    standardize: bool = False,
    ddof: int = 1,
    digits: int = 50,
    axes: int | None = None,
) -> Vector:
    """Compute the vector of a real table or covariance matrix.

    Parameters
    ----------
    values : array_like
        Floats keep their dtype, integers become int64, and text keeps its exact decimal value.
    id : str
        Lower-case letters and digits, joined by hyphens or dots. It names the file.
    reason, source : str
        Why the vector exists, and where its numbers come from.
    tags : iterable of str
        Added to the tags that follow from the input and the result.
    kind : {"data", "matrix"}
        Whether `values` has one observation in each row, or is a covariance matrix.
    standardize : bool
        Analyse the correlation matrix.
    ddof : int
        Variances of data are divided by n − ddof.
    digits : int
        The number of digits to prove and store.
    axes : int, optional
        The number of leading axes to store. By default, all of a small table's and a few of a large one's.

    Returns
    -------
    Vector

    Raises
    ------
    ValueError
        If an argument is invalid, or the table exceeds a limit.
    """
    if kind not in ("data", "matrix"):
        raise ValueError(f"kind must be 'data' or 'matrix', not {kind!r}")
    if axes is not None and axes < 1:
        raise ValueError(f"axes must be at least 1, not {axes}")
    if prod(getattr(values, "shape", ())) > MAX_CELLS:
        raise ValueError(f"the table is past a vector's limit of {MAX_CELLS:,} cells")
    if not isinstance(ddof, Integral) or int(ddof) < 0:
        raise ValueError(f"ddof must be a non-negative integer, not {ddof!r}")
    if isinstance(values, Iterator | list | tuple):  # the rows are read twice
        values = [list(row) if isinstance(row, Iterator) else row for row in values]
    result = run_reference(values, kind, standardize, ddof, digits)
    options = {
        "standardize": bool(standardize),
        "ddof": int(ddof) if kind == "data" else None,
        "digits": result.digits,
    }
    metadata = {
        "id": id,
        "reason": reason,
        "source": source,
        "tags": [tags] if isinstance(tags, str) else tags,
    }
    document = assemble_document(metadata | options, encode_values(values, kind), result, axes)
    check_document(document)
    return Vector(document)


def run_reference(
    values: Any,
    kind: str,
    standardize: bool,
    ddof: Any,
    digits: int,
    method: str = "auto",
    is_complex: bool = False,
) -> ReferenceResult:
    """Call the entry point of the reference that suits this kind of input."""
    from pca_reference import complex_pca, complex_pca_from_covariance, pca, pca_from_covariance

    if kind == "matrix":
        solve_matrix = complex_pca_from_covariance if is_complex else pca_from_covariance
        return solve_matrix(values, digits=digits, standardize=standardize, method=method)
    solve_data = complex_pca if is_complex else pca
    return solve_data(values, digits=digits, standardize=standardize, ddof=ddof, method=method)


def assemble_document(
    header: dict[str, Any], block: InputBlock, result: ReferenceResult, axes: int | None = None
) -> dict[str, Any]:
    """Complete a document from its leading fields, its input block and the reference's result."""
    from .stored_budgets import compute_stored_budgets

    expected = _encode_expected(block, result, _choose_axis_count(block, result, axes))
    format_name = COMPLEX_FORMAT if block["dtype"].startswith("complex") else REAL_FORMAT
    document = {"format": format_name, **header, "input": block, "expected": expected}
    document["tags"] = _derive_tags(document)
    return document | {"budgets": compute_stored_budgets(document)}


def _choose_axis_count(block: InputBlock, result: ReferenceResult, axis_count: int | None) -> int:
    count, columns = min(block["shape"]), block["shape"][1]
    if axis_count is None:
        axis_count = (
            count if count * columns <= MAX_AXIS_ENTRIES else max(2, MAX_AXIS_ENTRIES // 2 // columns)
        )
    axis_count = min(axis_count, count)
    if axis_count > result.rank:
        return axis_count
    return next(cluster.stop for cluster in result.clusters if cluster.stop >= axis_count)


def _encode_expected(block: InputBlock, result: ReferenceResult, axes: int) -> dict[str, Any]:
    n, m = block["shape"]
    is_data = block["kind"] == "data"
    column_variances = result.rounded("column_variances")
    has_loadings = m <= MAX_LOADING_COLUMNS and "0" not in column_variances
    rows = list(range(n)) if n <= MAX_SCORE_ROWS else [0, 1, n // 3, n // 2, n - 1]
    rows = rows if is_data else []
    return {
        "rank": result.rank,
        "clusters": [[cluster.start, cluster.stop] for cluster in result.clusters],
        "total_variance": result.rounded("total_variance"),
        "variances": result.rounded("variances"),
        "ratios": result.rounded("ratios"),
        "mean": result.rounded("mean") if is_data else None,
        "column_variances": column_variances,
        "components": [result.rounded("components", k) for k in range(axes)],
        "loadings": [result.rounded("loadings", k) for k in range(axes) if has_loadings],
        "score_rows": rows,
        "scores": [result.rounded("scores", row)[:axes] for row in rows],
    }


def _derive_tags(document: dict[str, Any]) -> list[str]:
    """Return the given tags, and those that follow from the input and the result."""
    block, expected = document["input"], document["expected"]
    n, m = block["shape"]
    derived = {
        "constant-column": "0" in expected["column_variances"],
        "degenerate": expected["rank"] == 0,
        "divisor-n": document["ddof"] == 0,
        "extreme": _is_extreme(get_precision(block), expected),
        "float32": get_precision(block) == "float32",
        "integer": block["dtype"] == "int64",
        "matrix": block["kind"] == "matrix",
        "rank-deficient": expected["rank"] < min(n, m),
        "repeated": any(start + 1 < stop <= expected["rank"] for start, stop in expected["clusters"]),
        "standardized": document["standardize"],
        "wide": m > n,
    }
    tags = {*document["tags"], *(tag for tag, applies in derived.items() if applies)}
    if false_tags := [tag for tag, applies in derived.items() if tag in tags and not applies]:
        raise ValueError(f"tags: {false_tags[0]!r} is not true of this vector")
    return sorted(tags)


def _is_extreme(precision: str, expected: dict[str, Any]) -> bool:
    limits = np.finfo(np.dtype(precision))
    smallest_normal, largest, epsilon = (Fraction(float(x)) for x in (limits.tiny, limits.max, limits.eps))
    variances = [Fraction(Decimal(text)) for text in expected["column_variances"] if text != "0"]
    squares = variances + list(map(square_modulus, expected["mean"] or ()))
    return any(v < smallest_normal / epsilon**2 for v in variances) or any(
        s > largest * epsilon**2 for s in squares
    )
