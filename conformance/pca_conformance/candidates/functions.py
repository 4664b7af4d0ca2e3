"""The adapter for a function."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from pca_conformance.candidates import calling
from pca_conformance.candidates.adapter import SubjectAdapter
from pca_conformance.candidates.companions import ROOT, Companions
from pca_conformance.candidates.parameters import describe_parameters, list_code_names
from pca_conformance.candidates.results import FitResult
from pca_conformance.candidates.signatures import find_binding
from pca_conformance.model.declaration import Declaration
from pca_conformance.model.errors import CandidateError, format_suggestion
from pca_conformance.model.outputs import OUTPUT_KEYS
from pca_conformance.model.request import Request


class FunctionAdapter(SubjectAdapter):
    def __init__(self, function: Callable[..., Any], declaration: Declaration) -> None:
        self.subject = function
        self.name, self.version = calling.get_identifier(function), calling.get_version(function)
        parameters, fixed = calling.get_parameters(function), declaration.parameters
        self.annotations = " ".join(map(str, parameters.values()))
        self._keywords = calling.find_option_keywords(parameters, declaration)
        changes = calling.freeze_presets(self._keywords, fixed)
        self._keywords = {option: name for option, name in self._keywords.items() if name not in fixed}
        option_names = {*self._keywords.values(), *declaration.solvers}
        supplied = {*option_names, *fixed}
        self._binding = binding = find_binding(
            parameters, declaration.arguments, "required", "required", supplied
        )
        self.companions = Companions(function)
        self.bindings, self.missing_parameters = [binding], binding.list_missing(supplied)
        self.missing_parameters += ["X"] * (binding.data is None)
        changes["options"] = (*declaration.options, *self._keywords, *["share"] * bool(binding.share))
        if binding.count is None:
            changes["k"] = "full"
        self.declaration = declaration.merge(changes)
        unwrapped, fixed = getattr(function, "func", function), {**getattr(function, "keywords", {}), **fixed}
        self.code_names = list_code_names(unwrapped)
        option_names.update(filter(None, [binding.share]))
        described = describe_parameters(unwrapped, fixed, binding.count, option_names)
        self.parameters = tuple(parameter for parameter in described if parameter.name != binding.data)

    def _make_arguments(self, data: Any, request: Request) -> tuple[list[Any], dict[str, Any]]:
        keywords = dict(self.declaration.parameters)
        keywords |= calling.make_keywords(request, self._keywords, self.declaration)
        return self._binding.make_arguments(data, request.k, keywords, request.share)

    def call_subject(self, data: Any, request: Request) -> FitResult:
        positional, keywords = self._make_arguments(data, request)
        returned = self.subject(*positional, **keywords)
        if names := self.declaration.returns:
            values = [returned] if len(names) == 1 else returned
            if not isinstance(values, tuple | list) or len(values) != len(names):
                raise CandidateError(f"{self.name} is declared to return {len(names)} values, but does not")
            keys = (f"item {index + 1}" if name == "_" else name for index, name in enumerate(names))
            returned = dict(zip(keys, values, strict=True))
        result = FitResult(returned, declaration=self.declaration, data=data, count=request.k)
        result.expressions = {
            name: "result" + f"[{index}]" * (len(names) > 1) for index, name in enumerate(names)
        }
        if any(path.startswith(f"{ROOT}.") for path in self.declaration.attributes.values()):
            self.companions.attach_functions(result, request.k)
        return result

    def fit(self, data: Any, request: Request) -> Mapping[str, Any]:
        result, declared = self.call_subject(data, request), self.declaration
        if declared.returns or declared.attributes or any(key in OUTPUT_KEYS for key in result):
            return result
        if isinstance(returned := result.source, Mapping) and returned:
            hints = "".join(format_suggestion(str(key), OUTPUT_KEYS) for key in returned)
            raise CandidateError(f"{self.name} returns the keys {list(returned)}, and none is known{hints}")
        raise CandidateError(
            f"{self.name} returns a value of type {type(returned).__name__}, not a mapping, and no output "
            "of a PCA was found in it. Say what it returns, in order, with a line such as\n\n"
            f'    {self.name}.pca_conformance = {{"returns": ["variances", "components"]}}\n'
        )

    def _format_call(self, request: Request) -> str:
        arguments = self._make_arguments(calling.Variable("X"), request)
        return f"{self.name}({calling.format_arguments(arguments, self._keywords)})"

    def format_call(self) -> str:
        return self._format_call(Request(calling.COUNT_VARIABLE))

    def make_snippet(self, request: Request, prints_outputs: bool = True) -> str:
        lines = [calling.format_import(self.subject)]
        lines += self.companions.format_imports(self.declaration.attributes)
        lines += [f"result = {self._format_call(request)}", *["print(result)"] * prints_outputs]
        return "\n".join(lines)
