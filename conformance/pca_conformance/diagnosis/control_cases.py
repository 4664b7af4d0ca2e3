"""Ordinary cases that stand in for a failing one. A fault that shows on them is read there, where no tie,
zero or huge mean can make it look like another."""

from __future__ import annotations

import dataclasses
from typing import NamedTuple

from pca_conformance.cases.ordinary import BASE_SHAPES, make_ordinary_sample
from pca_conformance.features.base import FEATURES, make_feature_case
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case


class ControlCase(NamedTuple):
    solver: str | None
    fit_transform: bool
    k: int | None
    shape: tuple[int, int] = (13, 5)
    dtype: str = "float64"
    options: tuple[str, ...] = ()
    form: str = ""

    def make_case(self, capabilities: Capabilities) -> Case:
        source, options = make_ordinary_sample(*self.shape, self.dtype), self.options
        request_fields = {"solver": self.solver, "fit_transform": self.fit_transform, "form": self.form}
        case = make_feature_case(capabilities, "probe", source, options, self.k, **request_fields)
        if "matrix" not in options:
            return case
        matrix = source.as_matrix.standardized if case.sample.standardize else source.as_matrix
        return Case(case.id, matrix, dataclasses.replace(case.request, matrix=True))


def list_control_cases(case: Case) -> list[ControlCase]:
    """The simplest comes first. The last has the case's options, precision and kind of shape."""
    request, sample = case.request, case.sample
    rows, columns = sample.shape
    plain = ControlCase(request.solver, request.fit_transform, None)
    similar = plain._replace(
        k=3 if (request.k or 0) < sample.max_component_count else None,
        dtype="float32" if sample.dtype == "float32" else "float64",
        options=tuple(case.options),
        form=case.form,
    )
    if rows >= 10 * columns or any(FEATURES[name].requires_tall_data for name in case.options):
        similar = similar._replace(shape=BASE_SHAPES["tall"][:2])
    elif rows < columns:
        similar = similar._replace(shape=BASE_SHAPES["wide"][:2])
    # These recur in most cases that use the option, so each is diagnosed once for all of them.
    single_options = [
        ControlCase(request.solver, False, similar.k, options=(name,))
        for name in case.options
        if not (FEATURES[name].requires_tall_data or FEATURES[name].input_forms)
    ]
    return list(dict.fromkeys([plain, plain._replace(k=similar.k), *single_options, similar]))
