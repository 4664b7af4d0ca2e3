"""A case: one input and one request."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pca_conformance.model.options import OPTIONS, list_used_options
from pca_conformance.model.request import Job, Request, TableJob
from pca_conformance.model.sample import Sample


@dataclass(frozen=True, eq=False)
class EquivalentCase:
    """Another case that must give the same result, once rows and columns are matched."""

    clause: str
    case: Case
    rows: np.ndarray | None = None  # row i of this case is its row rows[i]
    rotation: np.ndarray | None = None  # the data of this case are its data times this orthogonal matrix


@dataclass(frozen=True, eq=False)
class InvalidInput:
    """What makes a case invalid."""

    clause: str
    valid_sample: Sample | None = None  # a correct result for this sample is accepted
    new_rows: np.ndarray | None = None  # the invalid part is in these rows, which `transform` receives


@dataclass(frozen=True, eq=False)
class DedicatedCheck:
    """The one clause that judges a case of a feature, in place of the standard clauses."""

    clause: str
    new_rows: np.ndarray | None = None  # for `transform`, in place of those of the sample
    plain_sample: Sample | None = None  # a real and complete input, if that of the case is not


@dataclass(frozen=True, eq=False)
class Case:
    id: str
    sample: Sample
    request: Request
    form: str = ""  # as in Job
    may_raise: bool = False
    equivalent: EquivalentCase | None = None
    invalid_input: InvalidInput | None = None
    interleaved_fit_data: np.ndarray | None = None
    dedicated_check: DedicatedCheck | None = None
    is_optional: bool = False  # as in Job
    is_combination: bool = False  # of options, which a library may refuse but must not crash on

    @cached_property
    def options(self) -> list[str]:
        return [option.name for option in list_used_options(self.request, self.form)]

    @property
    def only_check(self) -> InvalidInput | DedicatedCheck | None:
        """If it is set, one clause judges the case, and its sample may have no expected values."""
        return self.invalid_input or self.dedicated_check

    @property
    def is_complete(self) -> bool:
        """Whether the requested components hold all the variance."""
        sample = self.sample
        rank_bound = min(sample.shape[0] - (not sample.matrix), sample.max_component_count)
        rank = rank_bound if sample.rank is None else sample.rank
        return self.request.k is not None and self.request.k >= rank

    @property
    def settings(self) -> str:
        request = self.request
        words = [f"k = {request.k}" if request.share is None else f"share = {request.share!r}"]
        words = words if request.k is not None or request.share is not None else []
        words += [name for name in self.options if name != "share" and not OPTIONS[name].input_forms]
        words += [f"{name} = {value!r}" for name, value in request.parameters.items()]
        words += [self.form, f"solver {request.solver}" if request.solver else ""]
        words += [request.batch_usage, "transform first" * request.transforms_first]
        words += ["k of type numpy.int64"] * request.has_numpy_k
        words += ["fit_transform" * request.fit_transform, "refit" * (request.prefit_data is not None)]
        return ", ".join(filter(None, words))

    def make_job(self) -> Job:
        if table := self.sample.table:
            return TableJob(self.sample.data, self.request, self.form, self.sample.new_rows, table=table)
        dedicated = self.dedicated_check
        source = (
            dedicated if dedicated and dedicated.new_rows is not None else self.invalid_input or self.sample
        )
        new_rows = None if self.sample.matrix else source.new_rows
        return Job(
            self.sample.data, self.request, self.form, new_rows, self.interleaved_fit_data, self.is_optional
        )
