"""The `budgets` block of a vector: the formulas of `budgets.py`, applied to its own expected values."""

from __future__ import annotations

from decimal import Decimal
from typing import Any

import mpmath

from pca_reference import to_decimal

from .budgets import EPSILON, THRESHOLD, Budgets
from .inputs import get_precision, square_modulus

DIGITS = 3


def compute_stored_budgets(document: dict[str, Any]) -> dict[str, Any]:
    """Compute the block. For complex input the formulas take the modulus of each mean."""
    block, expected = document["input"], document["expected"]
    mp = mpmath.MPContext()  # no libm, and no change to the caller's precision
    mp.dps = document["digits"] + 60

    def parse_number(text: str) -> Any:
        return mp.fdiv(*Decimal(text).as_integer_ratio())  # mpmath 1.3 cannot read over 4,300 digits

    variances = [parse_number(text) for text in expected["variances"]]
    deviations = [mp.sqrt(parse_number(text)) for text in expected["column_variances"]]
    means = [mp.sqrt(mp.fdiv(*square_modulus(entry).as_integer_ratio())) for entry in expected["mean"] or ()]
    columns = list(zip(means, deviations, strict=False))
    precision = get_precision(block)
    budgets = Budgets(
        row_count=block["shape"][0] if means else 0,
        column_count=block["shape"][1],
        epsilon=mp.mpf(EPSILON[precision]),
        largest_variance=variances[0],
        total_variance=parse_number(expected["total_variance"]),
        offset=mp.norm(
            [mean / deviation for mean, deviation in columns] if document["standardize"] else means
        ),
    )

    def compute_axis_budget(k: int) -> Any:
        start, stop = next(bounds for bounds in expected["clusters"] if k < bounds[1])
        others = variances[:start] + variances[stop:]
        gap = min((abs(other - variances[k]) for other in others), default=mp.inf)
        return min(budgets.axis(gap), 1) if gap else 1

    def format_budget(value: Any) -> str:
        # Only a number of mpmath's own context may lie past the reference's limit on input.
        return to_decimal(mpmath.mp.make_mpf(mp.mpf(value)._mpf_), DIGITS)

    return {
        "precision": precision,
        "threshold": THRESHOLD,
        "orthonormal": format_budget(budgets.orthonormal),
        "total_variance": format_budget(budgets.trace),
        "variances": format_budget(budgets.variance),
        "ratios": format_budget(budgets.share) if budgets.total_variance else "nan",
        "mean": [format_budget(budgets.mean(*column)) for column in columns] if means else None,
        "components": [format_budget(compute_axis_budget(k)) for k in range(len(expected["components"]))],
        "scores": format_budget(budgets.scores(budgets.offset)),
    }
