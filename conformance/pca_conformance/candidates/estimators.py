"""The adapter for a class, an instance of one, or a Pipeline with a scaler."""

from __future__ import annotations

import contextlib
import copy
import functools
import inspect
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from pca_conformance.candidates import calling, names
from pca_conformance.candidates.adapter import SubjectAdapter
from pca_conformance.candidates.fit_calls import format_fit_call, format_rows, make_fit_call, select_rows
from pca_conformance.candidates.members import CacheFiller, format_optional_call
from pca_conformance.candidates.methods import (
    bind_class,
    bind_class_method,
    find_fit_method,
    list_inverse_methods,
    list_output_methods,
)
from pca_conformance.candidates.parameters import (
    describe_parameters,
    find_changed_attributes,
    list_code_names,
)
from pca_conformance.candidates.results import FitResult
from pca_conformance.candidates.signatures import Parameters, find_binding
from pca_conformance.model.attribute_paths import parse_output_paths, parse_path
from pca_conformance.model.declaration import Declaration
from pca_conformance.model.errors import CandidateError
from pca_conformance.model.options import OPTIONS, Option, list_used_options
from pca_conformance.model.outputs import METHODS
from pca_conformance.model.request import Request
from pca_conformance.numerics.array_libraries import get_array_library
from pca_conformance.numerics.arrays import convert_to_numpy

_OVERRIDE_EXPRESSIONS = {
    "scores": "model.fit_transform(X)",
    "fit_scores": "model.fit_transform(X)",
    **{name: f"model.{name}" for name in METHODS},
}


class EstimatorAdapter(SubjectAdapter):
    def __init__(self, subject: Any, declaration: Declaration | None = None) -> None:
        declaration = declaration or Declaration()
        self.subject = subject
        self._cache_filler = CacheFiller()
        self._is_class = inspect.isclass(subject) or isinstance(subject, functools.partial)
        estimator = getattr(subject, "func", subject) if self._is_class else list_steps(subject)[-1]
        self._class: Any = estimator if self._is_class else type(estimator)
        self.name, self.version = self._class.__name__, calling.get_version(self._class)
        parameters = calling.get_parameters(self._class)
        self._fit_method = declaration.attributes.get("fit", find_fit_method(self._class))
        if self._fit_method and not hasattr(self._class, self._fit_method):
            raise CandidateError(
                f"attributes.fit is {self._fit_method!r}, but {self.name} has no such method"
            )
        fit_parameters = (
            calling.get_method_parameters(self._class, self._fit_method) if self._fit_method else {}
        )
        self.annotations = " ".join(map(str, (fit_parameters or parameters).values()))
        self._output_methods = list_output_methods(self._class)
        self.method_names = (*self._output_methods, *list_inverse_methods(self._class))
        fixed = dict(declaration.parameters)
        self._fit_preset = {
            name: fixed.pop(name) for name in fixed.keys() & fit_parameters.keys() - parameters.keys()
        }
        self._preset = {**(getattr(subject, "keywords", {}) if self._is_class else {}), **fixed}
        self._parameter_names = {"n_components", *parameters}
        if not self._is_class:
            self._parameter_names = {name for name in self._parameter_names if hasattr(estimator, name)}
        self._keywords = calling.find_option_keywords(self._parameter_names, declaration, in_fit=False)
        self._fit_keywords = calling.find_option_keywords(fit_parameters, declaration, in_fit=True)
        presets = self._preset if self._is_class else vars(estimator) | self._preset
        changes = calling.freeze_presets(self._keywords, presets)
        self._bind_arguments(parameters, fit_parameters, declaration)
        if not self._is_class and len(steps := list_steps(subject)) > 1:
            if len(steps) > 2 or not hasattr(steps[0], "with_std"):
                raise CandidateError(
                    "a Pipeline may hold one StandardScaler before its PCA, and nothing else"
                )
            changes["standardize"] = declaration.standardize or bool(steps[0].with_std)
            self._fit_keywords = {}
        owner = self._class if self._is_class else subject
        methods = [
            name for name, option in OPTIONS.items() if option.method and hasattr(owner, option.method)
        ]
        shares = [binding.share for binding in self.bindings if binding.share]
        offered = [*self._keywords, *self._fit_keywords, *methods, *["share"] * bool(shares)]
        changes["options"] = (*declaration.options, *offered)
        if not any(binding.count for binding in self.bindings):
            changes["k"] = "full"
        self.declaration = declaration.merge(changes)
        self.code_names = list_code_names(self._class)
        described = describe_parameters(
            self._class,
            self._preset if self._is_class else find_changed_attributes(estimator) | self._preset,
            self._constructor.count,
            {*self._keywords.values(), *declaration.solvers, *shares},
        )
        self.parameters = tuple(one for one in described if one.name != self._constructor.data)

    def _bind_arguments(
        self, parameters: Parameters, fit_parameters: Parameters, declaration: Declaration
    ) -> None:
        """The data go to the constructor or to `fit`; k goes to either, or else to the other methods."""
        supplied = {*self._keywords.values(), *self._fit_keywords.values()}
        supplied |= {*declaration.solvers, *declaration.parameters}
        arguments = declaration.arguments
        supplied |= self._preset.keys() - set(names.DOCUMENTED_COUNTS)
        if not self._is_class:
            make_keyword = functools.partial(
                inspect.Parameter, kind=inspect.Parameter.KEYWORD_ONLY, default=None
            )
            parameters = {name: make_keyword(name) for name in sorted(self._parameter_names)}
        constructor, fit = bind_class(parameters, fit_parameters, arguments, supplied, self._is_class)
        self._constructor, self._fit, self.bindings = constructor, fit, [constructor, fit]
        self.missing_parameters = [*constructor.list_missing(supplied), *fit.list_missing(supplied)]
        self.missing_parameters += ["X"] * (not (constructor.data or fit.data))
        self._passes_count = not (constructor.count or fit.count or constructor.share or fit.share)
        if self._passes_count and arguments.get("k") != "":
            self.bindings += [
                bind_class_method(self._class, name, arguments) for name in self._output_methods
            ]
        if not self._is_class and not any(binding.count for binding in self.bindings):
            raise CandidateError(f"this {self.name} instance has no attribute n_components to set")

    @property
    def _by_columns(self) -> bool:
        return self.declaration.observations == "columns"

    def _make_constructor_arguments(self, data: Any, request: Request) -> tuple[list[Any], dict[str, Any]]:
        keywords = calling.make_keywords(request, self._keywords, self.declaration)
        positional, keywords = self._constructor.make_arguments(data, request.k, keywords, request.share)
        return positional, self._preset | keywords

    def _make_fit_arguments(
        self, data: Any, request: Request, keywords: Mapping[str, Any]
    ) -> tuple[list[Any], dict[str, Any]]:
        return self._fit.make_arguments(data, request.k, {**self._fit_preset, **keywords}, request.share)

    def _make_model(self, data: Any, request: Request) -> Any:
        positional, keywords = self._make_constructor_arguments(data, request)
        if self._is_class:
            return self.subject(*positional, **keywords)
        model = copy.deepcopy(self.subject)
        for step in list_steps(model):  # an instance may have been fitted already
            if hasattr(step, "__sklearn_clone__"):
                step.__dict__ = vars(step.__sklearn_clone__())
        for name, value in keywords.items():
            setattr(list_steps(model)[-1], name, value)
        return model

    def _get_prefit_keywords(self, request: Request) -> dict[str, Any]:
        row_count = np.shape(request.prefit_data)[0]
        keywords = {
            key: OPTIONS[name].make_prefit_argument(row_count) for name, key in self._fit_keywords.items()
        }
        library = get_array_library(self.declaration.array, self.declaration.device)
        return {
            key: library.convert_weights(value, request.prefit_data)
            for key, value in keywords.items()
            if value is not None
        }

    def _list_parameter_changes(self, request: Request) -> list[dict[str, Any]]:
        """Return the arguments of `set_params` before and after the earlier fit, or nothing."""
        keywords = {"k": self._constructor.count, **self._keywords}
        changes = {name: value for name, value in request.prefit_changes.items() if keywords.get(name)}
        if not (changes and hasattr(self._class, "set_params")):
            return []
        return [
            {str(keywords[name]): values[name] for name in changes} for values in (changes, vars(request))
        ]

    def call_subject(self, data: Any, request: Request) -> FitResult:
        # An accessor may take the data again, after a fit that has overwritten them.
        original = copy.deepcopy(data) if "reconstruction" in self.declaration.attributes else data
        model, keywords = self._make_model(data, request), calling.make_keywords(request, self._fit_keywords)
        overrides, returned = {}, {}

        def call_method(name: str, rows: Any, keywords: Mapping[str, Any]) -> Any:
            positional, keywords = self._make_fit_arguments(rows, request, keywords)
            returned[name] = getattr(model, name)(*positional, **keywords)
            return returned[name]

        if request.prefit_data is not None and not self._constructor.data:
            parameter_changes = self._list_parameter_changes(request)
            for change in parameter_changes[:1]:
                list_steps(model)[-1].set_params(**change)
            # Whatever the model stores or caches can then go stale.
            with contextlib.suppress(Exception):  # a refused fit must leave no trace either
                call_method(self._fit_method, request.prefit_data, self._get_prefit_keywords(request))
                model.partial_fit(request.prefit_data)
            self._cache_filler.use_model(model, request.prefit_data)
            for change in parameter_changes[1:]:
                list_steps(model)[-1].set_params(**change)
        if option := _find_method_option(request):
            for call in option.generate_fit_calls(request):
                if call.follows_use:
                    self._cache_filler.use_model(
                        model, select_rows(data, slice(call.rows.start), self._by_columns)
                    )
                row_keywords = self._list_row_keywords(request, call.method)
                make_fit_call(
                    model,
                    call,
                    select_rows(data, call.rows, self._by_columns),
                    {key: getattr(request, name) for key, name in row_keywords.items()},
                )
        elif key := self._get_combined_output(model, request, keywords):
            overrides[key] = call_method("fit_transform", data, keywords)
        elif self._fit_method:
            call_method(self._fit_method, data, keywords)
        steps = list_steps(model)
        result = FitResult(steps[-1], True, self._parameter_names, self.declaration, original, request.k)
        if "fit_scores" in overrides:
            overrides["fit_scores"] = result.convert_value("transform", overrides["fit_scores"])
        if self._reads_part_of_combined():
            overrides = {}
        if steps[-1] is not model:
            overrides |= {name: getattr(model, name, None) for name in METHODS}
            overrides["mean"] = lambda: getattr(steps[0], "mean_", None)
        result.overrides, result.returned = overrides | {"model": model}, returned
        result.passes_count = self._passes_count
        result.variable = "model" if steps[-1] is model else "model[-1]"
        result.expressions = {key: text for key, text in _OVERRIDE_EXPRESSIONS.items() if key in overrides}
        result.expressions |= {"fit_transform": "model.fit_transform(X)", self._fit_method: "returned"}
        return result

    def _list_row_keywords(self, request: Request, method: str) -> dict[str, str]:
        """Return each option in use that has one value per row, by its keyword, which `method` must take."""
        used = (option.name for option in list_used_options(request) if option.describes_rows)
        keywords = {self._fit_keywords[name]: name for name in used if name in self._fit_keywords}
        if missing := keywords.keys() - calling.get_method_parameters(self._class, method).keys():
            raise NotImplementedError(f"{method} has no parameter {min(missing)}")
        return keywords

    def _reads_part_of_combined(self) -> bool:
        """Whether `attributes` says that `fit_transform` returns something other than the scores."""
        return any(
            path.keys[:1] == ("fit_transform",) and (key != "scores" or str(path) != "fit_transform")
            for key, path in parse_output_paths(self.declaration.attributes).items()
        )

    def _get_combined_output(self, model: Any, request: Request, keywords: Mapping[str, Any]) -> str | None:
        """Return the output that `fit_transform` gives, or None if this fit does not go through it."""
        combined = getattr(model, "fit_transform", None)
        if not combined or self._fit_method not in ("fit", "fit_transform"):
            return None
        has_transform = hasattr(model, "transform")
        if self._fit_method == "fit":
            is_needed = request.fit_transform or not has_transform
            if not (is_needed and self._takes_fit_arguments(combined, keywords if has_transform else ())):
                return None
        return "fit_scores" if has_transform else "scores"

    def _takes_fit_arguments(self, method: Any, keywords: Collection[str]) -> bool:
        parameters = calling.get_parameters(method)
        binding = find_binding(parameters, self.declaration.arguments)
        is_alike = bool(binding.data) == bool(self._fit.data) and not (
            binding.count and not self._fit.count and binding.is_required(binding.count)
        )
        expected = [*keywords, *self._fit_preset, *filter(None, [self._fit.count, self._fit.share])]
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
        return is_alike and all(name in parameters or (takes_any and name in keywords) for name in expected)

    def _format_fit(self, variable: str, request: Request, keywords: Mapping[str, Any]) -> str:
        arguments = self._make_fit_arguments(calling.Variable(variable), request, keywords)
        return f"{self._fit_method}({calling.format_arguments(arguments, self._fit_keywords)})"

    def _format_constructor(self, request: Request) -> str:
        arguments = self._make_constructor_arguments(calling.Variable("X"), request)
        return f"{calling.get_identifier(self._class)}({calling.format_arguments(arguments, self._keywords)})"

    def format_call(self) -> str:
        request = Request(calling.COUNT_VARIABLE)
        text = self._format_constructor(request)
        text += f".{self._format_fit('X', request, {})}" if self._fit_method else ""
        return text + ", and k goes to its methods" * (self._passes_count and self.declaration.k != "full")

    def make_snippet(self, request: Request, prints_outputs: bool = True) -> str:
        steps = [] if self._is_class else list_steps(self.subject)
        estimator = "model[-1]" if steps and steps[-1] is not self.subject else "model"
        if self._is_class:
            lines = [calling.format_import(self._class), f"model = {self._format_constructor(request)}"]
        else:
            lines = list(dict.fromkeys(calling.format_import(type(part)) for part in [self.subject, *steps]))
            has_repr = hasattr(self.subject, "get_params")  # scikit-learn's repr is an expression
            name = calling.get_identifier(self._class)
            lines.append(f"model = {self.subject!r}" if has_repr else f"model = {name}()  # as you set it up")
            parameters = self._make_constructor_arguments(None, request)[1]
            lines += [f"{estimator}.{key} = {value!r}" for key, value in parameters.items()]
        called = {parse_path(text).keys[:1] for key, text in self.declaration.attributes.items() if text}
        can_transform = (
            hasattr(self._class, "transform") and self.declaration.attributes.get("transform") != ""
        )
        if request.prefit_data is not None and not self._constructor.data:
            keywords = {
                key: calling.Variable(f"np.array({convert_to_numpy(value).tolist()})")
                for key, value in self._get_prefit_keywords(request).items()
            }
            changes = [f"{estimator}.set_params(**{one})" for one in self._list_parameter_changes(request)]
            lines += changes[:1]
            fits = [self._format_fit("prefit_data", request, keywords)]
            fits += ["partial_fit(prefit_data)"] * hasattr(self._class, "partial_fit")
            lines += [format_optional_call(f"model.{call}") for call in fits]
            lines += self._cache_filler.format_calls("prefit_data")
            lines += changes[1:]
        if option := _find_method_option(request):
            for call in option.generate_fit_calls(request):
                if call.follows_use:
                    lines += self._cache_filler.format_calls(
                        format_rows(slice(call.rows.start), self._by_columns)
                    )
                lines += format_fit_call(
                    call,
                    format_rows(call.rows, self._by_columns),
                    self._list_row_keywords(request, call.method),
                )
        elif self._fit_method:
            keywords = calling.make_keywords(request, self._fit_keywords)
            target = "returned = " * ((self._fit_method,) in called)
            lines.append(f"{target}model.{self._format_fit('X', request, keywords)}")
        printed = [f'{{name: value for name, value in vars({estimator}).items() if name[0] != "_"}}']
        for name in self._output_methods:
            is_read = (name,) in called or (name == "transform" and can_transform and not request.matrix)
            if is_read and name != self._fit_method:
                binding = bind_class_method(self._class, name, self.declaration.arguments)
                count = request.k if self._passes_count else None
                printed.append(f"model.{name}({calling.format_method_arguments(binding, count)})")
        return "\n".join([*lines, *(f"print({expression})" for expression in printed if prints_outputs)])


def list_steps(model: Any) -> list[Any]:
    return [step for _, step in model.steps] if hasattr(model, "named_steps") else [model]


def _find_method_option(request: Request) -> Option | None:
    return next((option for option in list_used_options(request) if option.method), None)
