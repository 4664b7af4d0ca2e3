"""Detects a candidate's outputs, options and conventions from a few small fits. They then hold everywhere."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable
from itertools import product
from typing import Any

from pca_conformance.candidates.loading import WRAPPER_ADVICE
from pca_conformance.cases.ordinary import make_probe_sample
from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.clauses.evaluation import measure_clause
from pca_conformance.execution.array_input import describe_inferred
from pca_conformance.execution.executor import CandidateInfo
from pca_conformance.features.base import FEATURES, list_usable_features, make_feature_case
from pca_conformance.features.probing import explore_features
from pca_conformance.model.capabilities import Capabilities, Convention, get_mode
from pca_conformance.model.case import Case
from pca_conformance.model.declaration import DIVISORS, LOADINGS, Declaration
from pca_conformance.model.errors import CandidateError, ErrorCode
from pca_conformance.model.outputs import PCA_OUTPUTS
from pca_conformance.model.request import Job, Response

_SHAPES = ((9, 5), (60, 4), (7, 2))
# Loadings only break ties, or wrong ones could decide the divisor against correct variances.
_DECIDING_CLAUSES = (("variances", "golden-scores", "singular-values"), ("loadings", "weighted-loadings"))
_FATAL_CODES = (ErrorCode.CRASHED, ErrorCode.OUT_OF_MEMORY, ErrorCode.TIMED_OUT)


def make_declared_capabilities(declaration: Declaration) -> Capabilities:
    """Return what is known before any fit."""
    options = (FEATURES.keys() & declaration.options) - set(declaration.without)
    return Capabilities(declaration, frozenset(), frozenset(options))


def make_first_case(declaration: Declaration) -> Case:
    source = make_probe_sample(declaration, *_SHAPES[0])
    return make_feature_case(make_declared_capabilities(declaration), "first-fit", source, ())


class CapabilityDetector:
    """`first_response` is the response to `make_first_case`, if that has been fitted already."""

    def __init__(
        self, info: CandidateInfo, run_job: Callable[[Job], Response], first_response: Response | None = None
    ) -> None:
        self._run_job, self._first_response = run_job, first_response
        self.capabilities = make_declared_capabilities(info.declaration)
        self.failed_cases: list[Case] = []  # fits of the detection that failed; a run reports them too
        self.conventions: list[str] = []  # in words
        self.not_judged: list[str] = []
        self.inferred: dict[str, Any] = {}  # the conventions that one declaration can state
        if self._detect_outputs():
            if info.detects_options:
                self._detect_options(info.function_code_names)
            self._infer_conventions()
            self.capabilities = explore_features(self.capabilities, info.parameters, run_job)

    def _update_capabilities(self, **changes: Any) -> None:
        self.capabilities = dataclasses.replace(self.capabilities, **changes)

    def _make_case(self, *options: str, **fields: Any) -> Case:
        return make_feature_case(self.capabilities, "first-fit", self._source, options, **fields)

    def _fit_options(self, *options: str, **fields: Any) -> Response:
        case = self._make_case(*options, **fields)
        response = self._run_job(case.make_job())
        # A refusal shows that a feature is absent. A crash or a hang does not.
        if options and response.failure and response.failure.code in _FATAL_CODES:
            self._update_capabilities(options=self.capabilities.options | {*options})
        return response

    def _detect_outputs(self) -> bool:
        declared, failures = self.capabilities.declaration, []
        for shape in _SHAPES:
            self._source = make_probe_sample(declared, *shape)
            response = (shape == _SHAPES[0] and self._first_response) or self._fit_options()
            if not response.failure:
                break
            failures.append(response.failure)
            case_id = "first-fit-{}x{}".format(*self._source.shape)
            self.failed_cases.append(dataclasses.replace(self._make_case(), id=case_id))
        else:
            if failures[0].code in _FATAL_CODES:
                del self.failed_cases[1:]
                return False
            rows, columns = self.failed_cases[0].sample.shape
            has_raised = failures[0].code is ErrorCode.RAISED
            problem = f"it fails on an ordinary {rows} × {columns} input: " if has_raised else ""
            raise CandidateError(f"{problem}{failures[0].message}\n{WRAPPER_ADVICE}")
        self._update_capabilities(declaration=declared.merge(response.inferred))
        self.inferred |= response.inferred
        self.conventions += describe_inferred(response.inferred)
        combined = self._fit_options(fit_transform=True)
        errors = response.errors | combined.errors
        for error in errors.values():
            if error.code in (ErrorCode.HARNESS_ERROR, ErrorCode.NOT_UNDERSTOOD):
                raise CandidateError(error.message)
        outputs = {
            *response.outputs,
            *(name for name in errors if errors[name].exception_type != "NotImplementedError"),
        }
        if combined.failure or "fit_scores" in combined.outputs:
            outputs.add("fit_scores")
        if outputs.isdisjoint(PCA_OUTPUTS):
            raise CandidateError(
                f"it gives no components, variances or scores that the suite knows. {WRAPPER_ADVICE}"
            )
        self._update_capabilities(outputs=frozenset(outputs))
        self.not_judged += response.unread_names
        return True

    def _detect_options(self, function_code_names: frozenset[str] | None) -> None:
        declared = self.capabilities.declaration
        for name, feature in FEATURES.items():
            is_excluded = name in declared.without or (feature.requires_raw_data and declared.input != "data")
            # A short function can get through another kind of input by accident.
            is_excluded |= function_code_names is not None and function_code_names.isdisjoint(
                feature.code_names
            )
            if not (is_excluded or name in self.capabilities.options) and feature.detect(
                functools.partial(self._fit_options, name)
            ):
                self._update_capabilities(options=self.capabilities.options | {name})

    def _infer_conventions(self) -> None:
        declared, outputs = self.capabilities.declaration, self.capabilities.outputs
        features = {feature.name: feature for feature in list_usable_features(self.capabilities)}
        plain = self._make_case()
        choices: dict[str, tuple[str, ...]] = {
            key: (value,) if (value := getattr(declared, key)) else known
            for key, known in {"divisor": DIVISORS, "scaler_divisor": DIVISORS, "loadings": LOADINGS}.items()
        }
        base = self._infer_convention(plain, Convention(), "", choices)
        # The eigenvalues of a scatter matrix do not say what "variance 1" means.
        if "whiten" in features and (base.divisor == "1" or not outputs & {"variances", "deviations"}):
            base = self._infer_convention(
                self._make_case("whiten"), base, "", {"whitening_divisor": DIVISORS}
            )
        elif base.divisor == "1" and declared.scores == "whitened":
            base = self._infer_convention(plain, base, "", {"whitening_divisor": DIVISORS})
        conventions = {get_mode(plain): base}
        with_divisors = [None, *(feature for feature in features.values() if feature.divisor_names)]
        for feature, scaling in product(
            with_divisors, [(), ("standardize",)][: 1 + ("standardize" in features)]
        ):
            options = (*scaling, feature.name) if feature else scaling
            if get_mode(case := self._make_case(*options)) not in conventions:
                # A tie goes to the first choice, which should be the divisor used elsewhere.
                ordered = {
                    key: tuple(
                        sorted(feature.divisor_names if feature else choices[key], key=base.divisor.__ne__)
                    )
                    for key in ("divisor", "scaler_divisor")
                }
                conventions[get_mode(case)] = self._infer_convention(
                    case, base, " and ".join(options), ordered
                )
        self._update_capabilities(conventions=conventions)

    def _infer_convention(
        self, case: Case, initial: Convention, label: str, choices: dict[str, tuple[str, ...]]
    ) -> Convention:
        """Return the choices with the least error. If all are wrong, the clauses will report it."""
        response = self._run_job(case.make_job())
        if response.failure:
            return initial
        is_relevant = {
            "scaler_divisor": case.sample.standardize,
            "loadings": "loadings" in self.capabilities.outputs,
        }
        choices = {key: values for key, values in choices.items() if is_relevant.get(key, True)}
        errors, measured = {}, {}
        for values in product(*choices.values()):
            convention = dataclasses.replace(initial, **dict(zip(choices, values, strict=True)))
            measured[convention] = self._measure_errors(case, response, convention)
            errors[convention] = [
                round(sum(measured[convention][name][0] for name in names), 3) for names in _DECIDING_CLAUSES
            ]
        best = min(errors, key=errors.__getitem__)
        for key, values in choices.items():
            default = dataclasses.replace(best, **{key: values[0]})
            # A value must make some output right. The least wrong one would distort the expected values.
            if not any(
                is_right and error < measured[default][name][0]
                for name, (error, is_right) in measured[best].items()
            ):
                best = default
            value = getattr(best, key)
            matters = any(
                errors[dataclasses.replace(best, **{key: other})] != errors[best] for other in values
            )
            if matters and key != "whitening_divisor" and not get_mode(case)[1]:
                self.inferred[key] = value if self.inferred.get(key, value) == value else None
            if matters and (not label or value != initial.divisor):
                self.conventions.append(
                    f"{key.replace('_', ' ')} {value}{label and ' with '}{label} (inferred)"
                )
        return best

    def _measure_errors(
        self, case: Case, response: Response, convention: Convention
    ) -> dict[str, tuple[float, bool]]:
        """Return each deciding clause's relative error, and whether its output is right."""
        capabilities = dataclasses.replace(self.capabilities, conventions={get_mode(case): convention})
        context = EvaluationContext(case, response, capabilities)

        def measure_error(clause_id: str) -> tuple[float, bool]:
            measurement = measure_clause(context, clause_id)
            # Rounding noise must not break a tie.
            error = 0 if measurement.digits is None else round(10**-measurement.digits, 3)
            return error, not (error and measurement.failed)

        return {name: measure_error(name) for names in _DECIDING_CLAUSES for name in names}
