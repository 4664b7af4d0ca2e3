"""What the suite has detected of a candidate: its outputs, options, conventions and limits."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pca_conformance.model.case import Case
from pca_conformance.model.declaration import Declaration
from pca_conformance.model.options import INPUT_FORMS, OPTIONS
from pca_conformance.model.outputs import VARIANCE_OUTPUTS
from pca_conformance.model.parameters import Parameter
from pca_conformance.model.request import Request
from pca_conformance.model.sample import Sample

Mode = tuple[bool, str | None]  # whether it is standardised, and the option that has its own divisors

_DTYPE_KINDS = {"float64": "float64", "complex128": "float64", "float32": "float32", "complex64": "float32"}


@dataclass(frozen=True)
class Convention:
    divisor: str = "n-1"
    scaler_divisor: str = "n-1"
    whitening_divisor: str | None = None  # None: the same as `divisor`
    loadings: str = "correlations"


def get_mode(case: Case) -> Mode:
    return case.sample.standardize, next((name for name in case.options if OPTIONS[name].divisor_names), None)


@dataclass(frozen=True)
class Capabilities:
    declaration: Declaration
    outputs: frozenset[str]
    options: frozenset[str]
    conventions: dict[Mode, Convention] = field(default_factory=dict)
    parameters: tuple[Parameter, ...] = ()
    findings: dict[str, Any] = field(default_factory=dict)  # what `Feature.explore` returned, by feature

    def get_convention(self, case: Case) -> Convention:
        return self.conventions.get(get_mode(case), Convention())

    @cached_property
    def reported(self) -> frozenset[str]:
        """The outputs, counting a deviation as a variance and a cumulative share as a share."""
        names = set(self.outputs)
        if names.intersection(VARIANCE_OUTPUTS):
            names.add("variances")
        if "cumulative_ratios" in names:
            names.add("ratios")
        return frozenset(names)

    @cached_property
    def available(self) -> frozenset[str]:
        """The outputs, and those that can be derived from them."""
        names = set(self.reported)
        if "components" in names:
            names |= {"variances", "loadings"}
        if "scores" in names and not self.declaration.has_whitened_scores:
            names.add("variances")
        return frozenset(names)

    @property
    def solvers(self) -> list[str]:
        return list(next(iter(self.declaration.solvers.values()), []))

    def get_max_component_count(self, sample: Sample) -> int:
        is_below_full = self.declaration.k == "below-full"
        return int(max(1, min(sample.max_component_count - is_below_full, self.declaration.max_components)))

    def make_case(
        self, case_id: str, source: Sample, k: int | None = None, form: str = "", **request_fields: Any
    ) -> Case:
        """Make a case in the form that the candidate takes, for k components or as many as it allows.

        Raises ConstantColumnError if the candidate always standardises, and `source` cannot be.
        """
        sample = source.convert_for(self.declaration, self.options)
        max_count = self.get_max_component_count(sample)
        count = max_count if k is None or self.declaration.k == "full" else min(k, max_count)
        request_fields["standardize"] = sample.standardize and "standardize" in self.options
        request = Request(None if request_fields.get("share") else count, **request_fields)
        return Case(case_id, sample, request, form)

    def get_layout_limit(self, form: str) -> str | None:
        """Return the declaration that excludes this form of input, if one does."""
        if form == "read-only" and self.declaration.overwrites_input:
            return "overwrites_input"
        layouts = INPUT_FORMS[form].layouts if form in INPUT_FORMS else ()
        return next((f"without {name}" for name in layouts if name in self.declaration.without), None)

    def get_exceeded_limit(self, case: Case) -> str | None:
        """Return the declared limit that excludes this case, if one does."""
        declared, sample = self.declaration, case.sample
        rows, columns = sample.shape
        exceeded = {
            "min_rows": not sample.matrix and rows < declared.min_rows,
            "max_rows": not sample.matrix and rows > declared.max_rows,
            "min_columns": columns < declared.min_columns,
            "max_columns": columns > declared.max_columns,
            "input": sample.table is not None and declared.input != "data",
            "standardize": sample.table is not None and declared.standardize,
            "wide": rows < columns and not declared.wide,
            "k": (declared.k == "below-full" and sample.max_component_count < 2)
            or (declared.k == "full" and sample.table is not None and rows < 100 * columns),
            "max_components": declared.k == "full" and sample.max_component_count > declared.max_components,
            "dtypes": _DTYPE_KINDS.get(sample.dtype, "integer") not in declared.dtypes,
        }
        if layout_limit := self.get_layout_limit(case.form):
            exceeded[layout_limit] = True
        return next((f"declared limit {key}" for key, is_exceeded in exceeded.items() if is_exceeded), None)
