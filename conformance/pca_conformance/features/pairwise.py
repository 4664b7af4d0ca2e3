"""Cases in which every pair of conditions occurs: a fault often needs two at once.

Each design has one covering array for the conditions that every candidate meets. Each feature and each
solver has an array of its own, seeded by its name, so no case depends on which others exist. Case ids are
permanent: a new factor or level would change the rows, and so needs a design of its own.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator
from itertools import combinations

from pca_conformance.cases.covering_array import Row, build_covering_array
from pca_conformance.cases.data_kinds import DATA_KINDS
from pca_conformance.cases.golden import MAX_DERIVED_MATRIX_ORDER
from pca_conformance.features.base import list_usable_features
from pca_conformance.features.conditions import SHAPES, are_compatible, is_feasible, make_row_case
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case

_COUNTS, _ENTRY_POINTS = ("k3", "k1", "all-but-one", "all"), ("", "fit-transform")

# The factors of each design, which is named by the prefix of its case ids.
DESIGNS: dict[str, dict[str, tuple[str, ...]]] = {
    "pairwise": {
        "shape": ("tall", "wide", "square", "long", "many-columns"),
        "dtype": ("float64", "float32", "int64"),
        "k": _COUNTS,
        "layout": ("", "fortran", "column-slice", "row-slice", "strided", "reversed", "read-only"),
        "entry": _ENTRY_POINTS,
        "new_rows": ("", "new-float64", "new-float32", "new-int64", "new-same-shape"),
        "history": (
            *("", "refit-entry", "refit-swap", "refit-shift", "refit-dtype", "refit-longer"),
            *("after-entry", "after-swap"),
        ),
    },
    "varied": {
        "shape": ("90x7", "20x13", "9x20", "2100x6", "420x36", "12x270"),
        "data": ("counts", *(kind for kind in DATA_KINDS if kind != "counts")),
        "dtype": ("float64", "float32", "uint8"),
        "k": _COUNTS,
        "layout": ("", "fortran", "read-only"),
        "entry": _ENTRY_POINTS,
        "new_rows": ("", "new-one-row", "new-same-shape"),
        "history": ("", "refit-other-shape", "refit-constant-column"),
    },
    # For two or three options at once.
    "combined": {
        "shape": ("tall", "wide"),
        "dtype": ("float64", "float32"),
        "k": ("k3", "all-but-one"),
        "entry": _ENTRY_POINTS,
        "history": ("", "refit-shift"),
    },
}


@functools.cache
def list_rows(design: str, option: str) -> list[Row]:
    """Return the common array, or the array of one option: features joined by "+", or `solver-NAME`."""
    if not option:
        return build_covering_array(DESIGNS[design], is_feasible, "")
    return build_covering_array({"option": (option,), **DESIGNS[design]}, is_feasible, option, focus="option")


def _list_options(capabilities: Capabilities, design: str) -> list[str]:
    features = [feature for feature in list_usable_features(capabilities) if feature.is_crossed]
    if design == "combined":
        groups = (list(group) for size in (2, 3) for group in combinations(features, size))
        return ["+".join(one.name for one in group) for group in groups if are_compatible(group)]
    return ["", *(one.name for one in features), *(f"solver-{name}" for name in capabilities.solvers)]


def generate_design_cases(capabilities: Capabilities, design: str) -> Iterator[tuple[Row, Case]]:
    """Yield each row of the arrays that the candidate's options call for, with its case."""
    for option in _list_options(capabilities, design):
        for row in list_rows(design, option):
            column_count = SHAPES[row["shape"]][1]
            if not (capabilities.declaration.takes_matrix_only and column_count > MAX_DERIVED_MATRIX_ORDER):
                levels = filter(None, (row.get(name) for name in (*DESIGNS[design], "option")))
                yield row, make_row_case(capabilities, f"{design}-{'+'.join(levels)}", row)
