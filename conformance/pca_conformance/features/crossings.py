"""The standard cases of every feature that a candidate offers, and of each pair of features."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from itertools import combinations
from typing import Any

from pca_conformance.cases.covering_array import Row
from pca_conformance.cases.invalid import insert_nan
from pca_conformance.cases.ordinary import (
    BASE_SHAPES,
    make_integer_data,
    make_long_sum_sample,
    make_ordinary_sample,
    make_random_sample,
)
from pca_conformance.cases.sizes import format_case_id
from pca_conformance.features.base import (
    FEATURES,
    Feature,
    generate_fit_transform_case,
    list_usable_features,
    make_feature_case,
)
from pca_conformance.features.conditions import are_compatible
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case, EquivalentCase
from pca_conformance.model.sample import Sample

# Rows, columns, dtype and k. The last has more rows than a block of 2¹⁶, and as many new rows.
_LARGE_INPUTS = ((530, 110, "float64", 10), (50, 510, "float32", 10), (66_001, 3, "float64", 2))
_FEW_COLUMNS = 3


def generate_feature_cases(capabilities: Capabilities) -> Iterator[Case]:
    usable = list_usable_features(capabilities)
    features, tall = [one for one in usable if one.is_crossed], make_ordinary_sample(*BASE_SHAPES["tall"])
    for name, shape in BASE_SHAPES.items():
        for feature in features:
            if name == "tall" or not feature.requires_tall_data:
                yield from feature.generate_compared_cases(
                    capabilities, f"ordinary-{name}", make_ordinary_sample(*shape)
                )
    for feature in usable:
        if feature.is_crossed:
            yield from _generate_refit_cases(capabilities, feature)
            yield from _generate_strained_cases(capabilities, feature)
        yield from feature.generate_cases(capabilities)
    for first, second in combinations(features, 2):
        if are_compatible([first, second]):
            case = make_feature_case(capabilities, "ordinary-tall", tall, (first.name, second.name))
            yield dataclasses.replace(case, is_combination=True)
    if capabilities.declaration.standardize and "standardize" in FEATURES:
        small = make_ordinary_sample(*BASE_SHAPES["small"])
        yield from FEATURES["standardize"].generate_compared_cases(capabilities, "ordinary-small", small)
    for feature in features:
        if feature.validates_input and not capabilities.declaration.missing:
            yield insert_nan(make_feature_case(capabilities, "invalid-tall", tall, (feature.name,), k=None))


def generate_large_crossings(capabilities: Capabilities) -> Iterator[tuple[Row, Case]]:
    """Each option, solver and common layout on the routes that libraries keep for large inputs."""
    if capabilities.declaration.takes_matrix_only:
        return
    features = [one for one in list_usable_features(capabilities) if one.is_crossed]
    settings: dict[str, dict[str, Any]] = {
        f"solver-{name}": {"solver": name} for name in capabilities.solvers
    }
    settings |= {form: {"form": form} for form in ("fortran", "column-slice")}
    for rows, columns, dtype, k in _LARGE_INPUTS:
        if capabilities.declaration.k == "full" and rows < columns:
            continue
        source = make_random_sample(rows, columns, dtype)
        name = format_case_id("dense", source, k)
        conditions, is_combined = {"shape": name}, "fit_scores" in capabilities.outputs
        with_new_rows = source.copy_with_same_values(new_row_count=rows)
        yield (
            conditions,
            capabilities.make_case(f"{name}+new-rows", with_new_rows, k, fit_transform=is_combined),
        )
        cases = [
            make_feature_case(capabilities, name, source, (feature.name,), k)
            for feature in features
            if rows > 4 * columns or not feature.requires_tall_data
        ]
        has_many_columns = columns > _FEW_COLUMNS  # the longest input is not crossed with layouts or refits
        cases += [
            capabilities.make_case(f"{name}+{label}", source, k, **fields)
            for label, fields in settings.items()
            if has_many_columns or "form" not in fields
        ]
        earlier = capabilities.make_case("", make_random_sample(rows, columns, dtype, seed=1))
        if (
            has_many_columns
            and capabilities.declaration.k != "full"
            and not capabilities.get_exceeded_limit(earlier)
        ):
            cases.append(capabilities.make_case(f"{name}+refit", source, k, prefit_data=earlier.sample.data))
        yield from (({}, case) for case in cases)


def _generate_refit_cases(capabilities: Capabilities, feature: Feature) -> Iterator[Case]:
    """An option must also reach `fit_transform`, and leave no state for the next fit."""
    if not feature.is_refitted:
        return
    options, shape = (feature.name,), BASE_SHAPES["small"]
    case = make_feature_case(capabilities, "ordinary-small", make_ordinary_sample(*shape), options)
    yield from generate_fit_transform_case(capabilities, case)
    other = make_feature_case(capabilities, "", make_ordinary_sample(*shape, scale=3.0, offset=2.0), options)
    request = dataclasses.replace(case.request, prefit_data=other.sample.data[::-1, ::-1])
    equivalent = EquivalentCase("refit", case)
    yield dataclasses.replace(case, id=f"{case.id}+refit", request=request, equivalent=equivalent)
    if getattr(case.request, feature.name, None) is True:  # a switch, which `set_params` can turn on or off
        plain = capabilities.make_case(case.id, make_ordinary_sample(*shape), 3)
        for label, fresh in (("on", case), ("off", plain)):
            changes = {feature.name: fresh is plain}
            changed = dataclasses.replace(
                fresh.request, prefit_data=request.prefit_data, prefit_changes=changes
            )
            yield dataclasses.replace(fresh, id=f"{case.id}+refit-switched-{label}", request=changed)


def _generate_strained_cases(capabilities: Capabilities, feature: Feature) -> Iterator[Case]:
    sources = {
        "tiny": make_ordinary_sample(70 if feature.requires_tall_data else 12, 4, scale=1e-20),
        "huge": make_ordinary_sample(30, 4, scale=1e20),
        "far": make_ordinary_sample(30, 4, offset=1e7),
        "many-rows": make_ordinary_sample(520, 4),
        "single": make_ordinary_sample(30, 4, "float32", offset=30.0),
        "graded": Sample.from_array(make_ordinary_sample(30, 4).data * [1e2, 1, 1e-2, 1e-4]),
    }
    if capabilities.declaration.input == "data":
        sources["whole"] = Sample.from_array(make_integer_data(30, 4))
    if feature.has_own_sums:
        yield make_feature_case(capabilities, "strained-long-sum", make_long_sum_sample(), (feature.name,), 1)
    for label, source in sources.items():
        yield from feature.generate_compared_cases(
            capabilities, f"strained-{label}", source, k=feature.strained_k
        )
