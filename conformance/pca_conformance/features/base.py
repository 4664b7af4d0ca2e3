"""What a feature module provides, and how a case that uses features is made."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case, EquivalentCase
from pca_conformance.model.declaration import OPTION_NAMES
from pca_conformance.model.errors import ErrorCode
from pca_conformance.model.options import INPUT_FORMS, OPTIONS, InputForm, Option
from pca_conformance.model.request import Request, Response
from pca_conformance.model.sample import Sample

if TYPE_CHECKING:
    from pca_conformance.features.probing import Probe


@dataclass
class CasePlan:
    """A case in the making. `fields` holds those of its request, its `form`, and a feature's own settings."""

    sample: Sample
    k: int | None
    fields: dict[str, Any]


class Feature(Option):
    is_crossed = True  # `crossings` makes its standard cases, and pairs it with the other features
    is_option = False  # if `explore` finds it, reports list it among the options
    code_names: tuple[str, ...] = ()  # `detect` tries a function only if its code uses one of these
    conflicts: tuple[str, ...] = ()  # features that it is not paired with
    requires_raw_data = False  # it means nothing if the candidate takes centred data or a matrix
    requires_tall_data = False
    requires_varying_columns = False
    has_own_sums = False  # its code adds up the rows, and so may accumulate in float32
    is_refitted = True  # it is tried through `fit_transform`, and after an earlier fit
    validates_input = True  # it has an input path of its own, which must reject NaN
    strained_k: int | None = 3  # k on the difficult inputs of `crossings`
    equivalence_clause = ""  # compares its result with that of `get_equivalent_sample`
    cause = ""  # of a failure that `remove_from` clears
    error_codes: tuple[ErrorCode, ...] = ()  # failures that have that cause with no experiment

    def detect(self, fit: Callable[..., Response]) -> bool | None:
        """Return whether it is offered, or None if a signature shows that. `fit(**fields)` uses it."""
        return None

    def explore(self, probe: Probe) -> Any:
        """Return what is needed to use it, for `Capabilities.findings`, or None if it is absent."""
        return None

    def is_offered(self, capabilities: Capabilities) -> bool:
        return self.name in capabilities.options

    def describe_conventions(self, capabilities: Capabilities) -> list[str]:
        """Return, in words, what `explore` inferred."""
        return []

    def list_not_judged(self, capabilities: Capabilities, cases: list[Case]) -> list[str]:
        """List what the candidate offers, and none of the planned `cases` tries."""
        return []

    def format_snippet(self, context: EvaluationContext) -> str:
        """Return Python that repeats its further calls on the fitted `model`."""
        return ""

    def configure(self, plan: CasePlan) -> None:
        """Change the plan so that the case uses this feature."""
        plan.fields.setdefault(
            *(("form", next(iter(self.input_forms))) if self.input_forms else (self.name, True))
        )

    def get_equivalent_sample(self, case: Case, source: Sample) -> Sample:
        """Return the input that must give the same result without this feature."""
        return source

    def remove_from(self, context: EvaluationContext) -> Case | None:
        """Return the same case without this feature, for diagnosis."""
        case = context.case
        if self.name not in case.options:
            return None
        if self.input_forms:
            return dataclasses.replace(case, form="", equivalent=None)
        request = dataclasses.replace(case.request, **{self.name: getattr(Request, self.name)})
        return dataclasses.replace(case, request=request, equivalent=None)

    def get_cause(self, stage: str) -> str:
        return self.cause

    def generate_cases(self, capabilities: Capabilities) -> Iterator[Case]:
        """Yield the inputs on which this feature's own code is known to go wrong."""
        yield from ()

    def generate_compared_cases(
        self, capabilities: Capabilities, name: str, source: Sample, **fields: Any
    ) -> Iterator[Case]:
        """Yield a case with this feature, and whatever must give the same result."""
        case = make_feature_case(capabilities, name, source, (self.name,), **fields)
        if self.equivalence_clause:
            plain = self.get_equivalent_sample(case, source)
            other = capabilities.make_case(f"{case.id}+plain", plain, case.request.k)
            yield dataclasses.replace(case, equivalent=EquivalentCase(self.equivalence_clause, other))
        else:
            yield case
            yield from generate_fit_transform_case(capabilities, case)


FEATURES: dict[str, Feature] = {}
FeatureType = TypeVar("FeatureType", bound=type[Feature])


def register_feature(kind: FeatureType) -> FeatureType:
    FEATURES[kind.name] = kind()
    INPUT_FORMS.update(kind.input_forms)
    for name in sorted(FEATURES, key=OPTION_NAMES.index):  # case ids must not depend on the order of imports
        OPTIONS.pop(name, None)
        OPTIONS[name] = FEATURES[name] = FEATURES.pop(name)
    return kind


def make_partial_forms(name: str, form: InputForm) -> dict[str, InputForm]:
    """Return the forms in which only an earlier fit, the fit or the new rows are not plain arrays."""
    labels = {"prefit_data": "earlier-rows", "X": "fitted-rows", "X_new": "new-rows"}
    return {f"{name}-{labels[one]}": dataclasses.replace(form, inputs=(one,)) for one in form.inputs}


def make_rare_form_case(capabilities: Capabilities, name: str, source: Sample, form: str) -> Case:
    """Make a case in a form that a library may refuse. It is a refit if the form is meant for one."""
    case = capabilities.make_case(f"{name}+{form}", source, 3, form)
    if len(INPUT_FORMS[form].inputs) == 1 and "X_new" not in INPUT_FORMS[form].inputs:
        request = dataclasses.replace(case.request, prefit_data=3 * case.sample.data[::-1, ::-1])
        case = dataclasses.replace(case, request=request)
    return dataclasses.replace(case, may_raise=True)


def list_usable_features(capabilities: Capabilities) -> list[Feature]:
    takes_raw_data = capabilities.declaration.input == "data"
    return [
        feature
        for feature in FEATURES.values()
        if feature.is_offered(capabilities) and (takes_raw_data or not feature.requires_raw_data)
    ]


def make_feature_case(
    capabilities: Capabilities,
    name: str,
    source: Sample,
    options: tuple[str, ...],
    k: int | None = 3,
    **fields: Any,
) -> Case:
    """Make a case that uses the named features. `fields` override what they would request."""
    plan = CasePlan(source, k, fields)
    for option in options:
        FEATURES[option].configure(plan)
    return capabilities.make_case("+".join([name, *options]), plan.sample, plan.k, **plan.fields)


def generate_fit_transform_case(capabilities: Capabilities, case: Case) -> Iterator[Case]:
    if "fit_scores" in capabilities.outputs:
        request = dataclasses.replace(case.request, fit_transform=True)
        yield dataclasses.replace(case, id=f"{case.id}+fit-transform", request=request)
