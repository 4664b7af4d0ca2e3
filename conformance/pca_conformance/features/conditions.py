"""The conditions that cases cross, which of them can meet, and the case that has a row of them."""

from __future__ import annotations

import dataclasses
import zlib
from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np

from pca_conformance.cases.covering_array import Level, Row
from pca_conformance.cases.data_kinds import DATA_KINDS, make_kind_sample
from pca_conformance.features.base import FEATURES, Feature, make_feature_case
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case
from pca_conformance.model.sample import Sample

SHAPES = {
    "tall": (60, 5),
    "wide": (7, 12),
    "square": (8, 8),
    "long": (1030, 4),
    "many-columns": (140, 66),
    "90x7": (90, 7),
    "20x13": (20, 13),
    "9x20": (9, 20),
    "2100x6": (2100, 6),
    "420x36": (420, 36),
    "12x270": (12, 270),
}


def _change_entry(data: np.ndarray) -> np.ndarray:
    changed = data.copy()
    changed[len(data) // 2 + 1, -2] += np.ptp(data)
    return changed


def _swap_entries(data: np.ndarray) -> np.ndarray:
    """Every column keeps its values, and so its mean and variance."""
    changed, rows = data.copy(), 1 + np.argsort(data[1:-1, 1], kind="stable")[[0, -1]]
    changed[rows, 1] = data[rows[::-1], 1]
    return changed


def _convert_precision(data: np.ndarray) -> np.ndarray:
    """From float64 this also changes every value, by less than `allclose` detects."""
    return data.astype(np.float64 if data.dtype == np.float32 else np.float32)


def _make_other_shape(data: np.ndarray) -> np.ndarray:
    """Wide data for tall ones and tall for wide, with at least as many components."""
    rank = min(data.shape)
    shape = (rank + 1, rank + 3) if len(data) > rank else (10 * rank + 1, rank)
    return make_kind_sample("", *shape, "float64", 0).data


# What was fitted before, as a function of the data: by the same model ("refit"), or by another one and in the
# same array ("after").
_EARLIER_DATA: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "refit-entry": _change_entry,
    "refit-swap": _swap_entries,
    "refit-shift": lambda data: data + np.ptp(data),
    "refit-dtype": _convert_precision,
    "refit-longer": lambda data: np.vstack([data, data[:1, ::-1]]),
    "after-entry": _change_entry,
    "after-swap": _swap_entries,
    "refit-other-shape": _make_other_shape,
    "refit-constant-column": lambda data: np.where(np.arange(data.shape[1]) == 2, data[0], data[::-1]),
}


def _list_features(option: str) -> list[Feature]:
    """An option of a row names features joined by "+", or is `solver-NAME`."""
    return [FEATURES[name] for name in option.split("+") if name in FEATURES]


def are_compatible(features: list[Feature]) -> bool:
    return not any(a.name in b.conflicts or b.name in a.conflicts for a, b in combinations(features, 2))


def is_feasible(first: Level, second: Level) -> bool:
    row = dict([first, second])
    history, kind = row.get("history", ""), DATA_KINDS.get(row.get("data", ""))
    if row.get("new_rows") == f"new-{row.get('dtype')}":  # that is the level ""
        return False
    if history.startswith("after") and row.get("layout") == "read-only":
        return False
    if row.get("dtype") == "uint8" and "data" in row and not (kind and kind.is_whole):
        return False
    rows, columns = SHAPES[row.get("shape", "tall")]
    return not any(
        (feature.input_forms and (row.get("layout") or history.startswith("after")))
        or (feature.method and (row.get("entry") or history.startswith("refit")))
        or (feature.requires_tall_data and rows < 10 * columns)
        or (feature.requires_varying_columns and kind and kind.has_constant_column)
        for feature in _list_features(row.get("option", ""))
    )


def make_row_case(capabilities: Capabilities, case_id: str, row: Row) -> Case:
    """A condition that the candidate cannot meet is left out, and the rest of the row is still run."""
    declared, option, kind = capabilities.declaration, row.get("option", ""), row.get("data", "")
    if kind and DATA_KINDS[kind].has_constant_column and declared.always_standardizes:
        kind = "equal-columns"
    # Each case has its own data, or a cache in the candidate would already hold the correct result.
    source = make_kind_sample(kind, *SHAPES[row["shape"]], row["dtype"], zlib.crc32(case_id.encode()))
    max_count = min(source.shape)
    k = {"k1": 1, "k3": 3, "all-but-one": max_count - 1, "all": max_count}[row["k"]]
    fields: dict[str, Any] = {"fit_transform": bool(row["entry"]) and "fit_scores" in capabilities.outputs}
    if row.get("layout") and not capabilities.get_layout_limit(row["layout"]):
        fields["form"] = row["layout"]
    features = _list_features(option)
    if option and not features:
        fields["solver"] = option.removeprefix("solver-")
    case = make_feature_case(capabilities, "", source, tuple(one.name for one in features), k, **fields)
    # A sparse solver may be unable to find every component.
    may_raise = row["k"] == "all" and any(one.input_forms for one in features)
    # A first batch with no variance may be refused, as such a table may.
    may_raise |= bool(kind and DATA_KINDS[kind].has_constant_start and case.request.batches)
    case = dataclasses.replace(case, id=case_id, may_raise=may_raise, is_combination=len(features) > 1)
    if row["history"]:
        case = _add_history(capabilities, case, source, row["history"])
    return _set_new_rows(capabilities, case, row.get("new_rows", ""))


def _set_new_rows(capabilities: Capabilities, case: Case, level: str) -> Case:
    declared, dtype = capabilities.declaration, level.removeprefix("new-")
    changes: dict[str, Any]
    if count := {"new-same-shape": case.sample.shape[0], "new-one-row": 1}.get(level):
        changes = {"new_row_count": count}
    elif declared.input == "data" and dtype.replace("int64", "integer") in declared.dtypes:
        changes = {"new_row_dtype": dtype}
    else:
        return case
    return dataclasses.replace(case, sample=case.sample.copy_with_same_values(**changes))


def _add_history(capabilities: Capabilities, case: Case, source: Sample, history: str) -> Case:
    other = source.copy_with_data(_EARLIER_DATA[history](source.data))
    # The earlier fit may be refused, which an adapter would report as a failure of this one.
    is_adapter = not capabilities.parameters
    if other.has_constant_column and (is_adapter or capabilities.declaration.always_standardizes):
        return case
    earlier = capabilities.make_case("", other)
    if capabilities.get_exceeded_limit(earlier) or capabilities.get_exceeded_limit(case):
        return case
    if history.startswith("after"):
        return dataclasses.replace(case, interleaved_fit_data=earlier.sample.data)
    return dataclasses.replace(
        case, request=dataclasses.replace(case.request, prefit_data=earlier.sample.data)
    )
