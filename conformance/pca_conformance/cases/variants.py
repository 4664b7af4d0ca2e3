"""Cases that reach the same answer another way: other units, orders, layouts and entry points."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np

from pca_conformance.cases.ordinary import BASE_SHAPES, make_integer_data, make_ordinary_sample
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case, EquivalentCase
from pca_conformance.model.options import INPUT_FORMS
from pca_conformance.model.sample import Sample

_SHIFTS = {"float64": (1e3, 1e7), "float32": (1e2,)}
_SCALES = {"float64": (-1.0, 1e-9, 1e-30, 1e9), "float32": (1e-5, 1e5)}
_INTEGERS = {"int64": 10**7, "int32": 10**5, "int16": 20000, "uint8": 255}
# Not every array library has arithmetic for these, so an error is allowed.
_RARE_INTEGERS = {"int8": 127, "uint16": 65_535, "uint32": 2**32 - 1, "uint64": 10**7, "bool": 1}


def generate_variant_cases(capabilities: Capabilities) -> Iterator[Case]:
    for name, (rows, columns, dtype) in BASE_SHAPES.items():
        yield from _VariantGenerator(
            capabilities, name, make_ordinary_sample(rows, columns, dtype)
        ).generate_cases()
    if capabilities.declaration.input == "data":
        yield from _generate_integer_cases(capabilities)


class _VariantGenerator:
    def __init__(self, capabilities: Capabilities, name: str, source: Sample) -> None:
        self._capabilities, self._name, self._source = capabilities, f"ordinary-{name}", source
        base = capabilities.make_case(self._name, source, k=3)
        self._base = base

    def _make_transformed_case(self, clause: str, label: str, data: np.ndarray, **relation: Any) -> Case:
        case = self._capabilities.make_case(
            f"{self._name}+{label}", Sample.from_array(data.astype(self._source.dtype)), k=3
        )
        return dataclasses.replace(case, equivalent=EquivalentCase(clause, self._base, **relation))

    def _make_same_data_case(self, clause: str, label: str, **changes: Any) -> Case:
        equivalent = EquivalentCase(clause, self._base)
        return dataclasses.replace(self._base, id=f"{self._name}+{label}", equivalent=equivalent, **changes)

    def generate_cases(self) -> Iterator[Case]:
        yield self._base
        yield from self._generate_unit_changes()
        yield from self._generate_permutations()
        for layout in (name for name, form in INPUT_FORMS.items() if form.layouts):
            clause = "read-only" if layout == "read-only" else "layout"
            yield self._make_same_data_case(clause, layout, form=layout, may_raise=layout == "byte-swapped")
        yield from self._generate_refits()
        if any(parameter.role == "count" for parameter in self._capabilities.parameters):
            request = dataclasses.replace(self._base.request, has_numpy_k=True)
            yield dataclasses.replace(self._base, id=f"{self._name}+numpy-k", request=request, may_raise=True)

    def _generate_unit_changes(self) -> Iterator[Case]:
        data, dtype = self._source.data, self._source.dtype
        columns = data.shape[1]
        if self._capabilities.declaration.input == "data":
            for shift in _SHIFTS[dtype]:
                yield self._make_transformed_case(
                    "shift", f"shift-{shift:.0e}", data + shift * (-1.5) ** -np.arange(columns)
                )
        for scale in _SCALES[dtype]:
            yield self._make_transformed_case("scale", f"scale-{scale:.0e}", data * scale)
        if not self._base.sample.is_correlation:
            normal = np.arange(1.0, columns + 1)
            rotation = np.roll(np.eye(columns) - 2 * np.outer(normal, normal) / (normal @ normal), 1, axis=1)
            yield self._make_transformed_case("rotation", "rotation", data @ rotation, rotation=rotation)

    def _generate_permutations(self) -> Iterator[Case]:
        data = self._source.data
        rows, columns = data.shape
        rotation = np.roll(np.eye(columns), 1, axis=1)
        yield self._make_transformed_case(
            "column-order", "columns-rolled", data @ rotation, rotation=rotation
        )
        if not self._base.sample.matrix:
            order = np.argsort(data[:, 0], kind="stable")
            yield self._make_transformed_case("row-order", "rows-sorted", data[order], rows=order)
            order = np.tile(np.arange(rows), 4)
            yield self._make_transformed_case("repeated-rows", "rows-repeated", data[order], rows=order)

    def _generate_refits(self) -> Iterator[Case]:
        sample, request = self._base.sample, self._base.request
        rows, columns = sample.shape
        shapes = {
            "refit": (rows, columns),
            "refit-wider": (rows + 5, columns + 2),
            "refit-smaller": (rows - 1, columns - 1),
        }
        for label, shape in shapes.items():
            other = self._capabilities.make_case(
                label, make_ordinary_sample(*shape, sample.dtype, scale=3.0, offset=2.0)
            )
            if self._capabilities.get_exceeded_limit(other) or (other.request.k or 0) < (request.k or 0):
                continue
            prefit_data = other.sample.data[:, ::-1] if not sample.matrix else other.sample.data
            yield self._make_same_data_case(
                "refit", label, request=dataclasses.replace(request, prefit_data=prefit_data)
            )
            if shape == sample.shape:
                if "new_scores" in self._capabilities.outputs:
                    changed = dataclasses.replace(request, prefit_data=prefit_data, transforms_first=True)
                    yield self._make_same_data_case("refit", "refit-transform-first", request=changed)
                yield self._make_same_data_case("refit", "second-model", interleaved_fit_data=prefit_data)
        if self._capabilities.declaration.k != "full":
            counts = {
                "refit-after-fewer": 1,
                "refit-after-more": self._capabilities.get_max_component_count(sample),
            }
            for label, k in counts.items():
                changed = dataclasses.replace(request, prefit_data=sample.data, prefit_changes={"k": k})
                yield self._make_same_data_case("refit", label, request=changed)


def _generate_integer_cases(capabilities: Capabilities) -> Iterator[Case]:
    numbers = make_integer_data(24, 3)
    for dtype, largest in (_INTEGERS | _RARE_INTEGERS).items():
        data = (numbers - numbers.min()) * largest // np.ptp(numbers)
        data = (numbers > np.median(numbers, axis=0)) if dtype == "bool" else data
        floats = capabilities.make_case(
            f"whole-{dtype}+as-float64", Sample.from_array(data.astype(np.float64))
        )
        integers = capabilities.make_case(f"whole-{dtype}", Sample.from_array(data.astype(dtype)))
        yield floats
        yield dataclasses.replace(
            integers, equivalent=EquivalentCase("integer-input", floats), may_raise=dtype in _RARE_INTEGERS
        )
