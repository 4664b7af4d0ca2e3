"""Cases that have no correct result."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

import numpy as np

from pca_conformance.cases.ordinary import make_ordinary_sample
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case, InvalidInput
from pca_conformance.model.sample import Sample


def generate_invalid_cases(capabilities: Capabilities) -> Iterator[Case]:
    for name, shape in {"small": (12, 4), "tall": (70, 4), "wide": (5, 8)}.items():
        valid = capabilities.make_case(f"invalid-{name}", make_ordinary_sample(*shape))
        yield from _generate_non_finite_cases(capabilities, valid)
        if capabilities.declaration.k != "full":
            for k in (-1, 0, valid.sample.max_component_count + 1, max(shape) + 3):
                request = dataclasses.replace(valid.request, k=k)
                yield Case(
                    f"{valid.id}+k{k}",
                    valid.sample,
                    request,
                    invalid_input=InvalidInput("impossible-k", valid.sample),
                )
    if not capabilities.declaration.missing:
        yield insert_nan(capabilities.make_case("invalid-single", make_ordinary_sample(15, 4, "float32")))
    yield from _generate_degenerate_cases(capabilities)
    if capabilities.declaration.standardize or "standardize" in capabilities.options:
        yield from _generate_constant_column_cases(capabilities)


def _generate_non_finite_cases(capabilities: Capabilities, valid: Case) -> Iterator[Case]:
    sample = valid.sample
    treatment = capabilities.declaration.missing
    for label, value in {"nan": np.nan, "infinity": np.inf, "minus-infinity": -np.inf}.items():
        if treatment == "iterative":  # no table is the nearest valid one; its feature has cases of its own
            break
        data = sample.data.copy()
        data[2, 1] = value
        if sample.matrix:
            data[1, 2] = value
        invalid_sample = Sample.from_array(data, matrix=sample.matrix, standardize=sample.standardize)
        invalid_input = InvalidInput("non-finite-input", _apply_missing_treatment(sample, treatment))
        yield Case(f"{valid.id}+{label}", invalid_sample, valid.request, invalid_input=invalid_input)
    if "new_scores" in capabilities.outputs and not capabilities.declaration.missing:
        rows = sample.data[:2].copy()
        rows[1, 1] = np.nan
        yield Case(
            f"{valid.id}+transform-nan",
            sample,
            valid.request,
            invalid_input=InvalidInput("non-finite-input", None, rows),
        )


def insert_nan(valid: Case) -> Case:
    """Each input path has its own validation, and pandas and `nanmean` skip NaN silently."""
    data = valid.sample.data.copy()
    data[-1, -1] = np.nan
    sample = Sample.from_array(data, matrix=valid.sample.matrix, standardize=valid.sample.standardize)
    invalid_input = InvalidInput("non-finite-input")
    return Case(f"{valid.id}+nan", sample, valid.request, valid.form, invalid_input=invalid_input)


def _apply_missing_treatment(sample: Sample, treatment: str | None) -> Sample | None:
    if treatment is None:
        return None
    data = np.delete(sample.data, 2, axis=0)
    if treatment == "impute-mean":
        filled = sample.data.copy()
        filled[2, 1] = data[:, 1].mean()
        data = filled
    return Sample.from_array(data, standardize=sample.standardize)


def _generate_degenerate_cases(capabilities: Capabilities) -> Iterator[Case]:
    valid = capabilities.make_case("", make_ordinary_sample(12, 4), k=1)
    data = valid.sample.data
    shapes = {"no-rows": data[:0], "no-columns": data[:, :0]}
    if capabilities.declaration.input == "data":
        shapes["one-row"] = data[:1]
    request = dataclasses.replace(valid.request, k=1)
    for label, part in shapes.items():
        yield Case(
            f"invalid+{label}",
            Sample.from_array(part),
            request,
            invalid_input=InvalidInput("degenerate-shapes"),
        )


def _generate_constant_column_cases(capabilities: Capabilities) -> Iterator[Case]:
    if capabilities.declaration.input != "data":
        return
    # The mean of three or of ten times 0.1 is not 0.1, so a computed deviation is not zero.
    for rows, columns, value in ((12, 3, 0.0), (12, 3, 5.0), (3, 1, 0.1), (10, 3, 0.1), (30, 2, 1e6 / 7)):
        valid = capabilities.make_case("", make_ordinary_sample(rows, columns).standardized)
        sample = Sample.from_array(np.insert(valid.sample.data, 1, value, axis=1), standardize=True)
        request = dataclasses.replace(valid.request, k=capabilities.get_max_component_count(sample))
        name = f"invalid+constant-{value:g}-in-{rows}-rows"
        yield Case(name, sample, request, invalid_input=InvalidInput("constant-column", valid.sample))
