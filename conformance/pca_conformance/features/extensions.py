"""Each feature that has a clause of its own, added to cases that the run judges without it too."""

from __future__ import annotations

import dataclasses
import zlib
from collections.abc import Iterator, Sequence

from pca_conformance.cases.covering_array import Row
from pca_conformance.features.base import list_usable_features
from pca_conformance.features.dedicated import DedicatedFeature
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case


def generate_extended_cases(capabilities: Capabilities, bases: Sequence[tuple[Row, Case]]) -> Iterator[Case]:
    """`bases` are standard cases with their conditions. Each feature meets every condition that it can."""
    for feature in list_usable_features(capabilities):
        if isinstance(feature, DedicatedFeature):
            usable = [
                (row, case)
                for row, case in bases
                if feature.can_extend(capabilities, case) and not capabilities.get_exceeded_limit(case)
            ]
            for case in _select_cases(feature, usable):
                is_combination = bool(case.options or case.request.solver)
                yield from feature.extend_case(
                    capabilities, dataclasses.replace(case, is_combination=is_combination)
                )


def _select_cases(feature: DedicatedFeature, bases: list[tuple[Row, Case]]) -> list[Case]:
    """Select greedily, with ties broken differently for each feature."""
    if feature.has_own_solver:
        return [case for _, case in bases]
    ordered = sorted(bases, key=lambda base: zlib.crc32(f"{base[1].id}{feature.name}".encode()))
    levels = {case: set(row.items()) for row, case in ordered}
    uncovered, selected = set().union(*levels.values()), set()
    while uncovered:
        selected.add(best := max(levels, key=lambda case: len(levels[case] & uncovered)))
        uncovered -= levels[best]
    return [case for _, case in bases if case in selected]
