"""The classes of input that the accuracy map lists. A case is classified by its data, never by its id."""

from __future__ import annotations

import math
from dataclasses import dataclass

from pca_conformance.model.checks import CaseSummary


@dataclass(frozen=True)
class DataClass:
    id: str
    definition: str
    rarity: int  # 0: any data set; 1: many real data sets; 2: few

    @property
    def label(self) -> str:
        return self.id if self.id in ("ill-conditioned", "rank-deficient") else self.id.replace("-", " ")


DATA_CLASSES = {
    data_class.id: data_class
    for data_class in (
        DataClass("ordinary", "none of the properties below", 0),
        DataClass("large-mean", "the mean is at least 30 times the largest deviation √λ₁", 1),
        DataClass("mixed-units", "the columns' deviations differ by a factor of 1,000 or more", 1),
        DataClass("ill-conditioned", "λ₁/λₘᵢₙ is at least 10⁶, and mixed units do not account for it", 1),
        DataClass("rank-deficient", "the rank is lower than the shape allows", 1),
        DataClass("wide", "more columns than rows", 1),
        DataClass("large", "at least 1,000 rows, 100 columns or 10,000 entries", 1),
        DataClass("integer", "an integer or boolean dtype", 1),
        DataClass("extreme-scale", "deviations above 10⁹ or below 10⁻⁹", 2),
        DataClass("invalid", "NaN, infinity, an impossible k or shape; it must be refused", 2),
    )
}


def classify_case(
    case: CaseSummary,
    *,
    is_invalid: bool = False,
    is_rank_deficient: bool = False,
    has_infinite_offset: bool = False,
) -> list[str]:
    """List the ids of the classes of `case`. The one that affects accuracy most comes first."""
    if is_invalid:
        return ["invalid"]
    has_mixed_units = (case.log_unit_ratio or 0) >= 3
    is_graded = has_mixed_units and not case.standardized
    properties = {
        "extreme-scale": abs(case.log_scale or 0) > 9,
        "large-mean": has_infinite_offset or (case.log_offset or 0) >= math.log10(30),
        "mixed-units": has_mixed_units,
        "integer": case.dtype.startswith(("int", "uint", "bool")),
        "large": case.row_count >= 1000
        or case.column_count >= 100
        or case.row_count * case.column_count >= 10_000,
        "wide": case.column_count > case.row_count,
        "ill-conditioned": (case.log_condition or 0) >= 6 and not is_graded,
        "rank-deficient": is_rank_deficient,
    }
    return [name for name, is_present in properties.items() if is_present] or ["ordinary"]
