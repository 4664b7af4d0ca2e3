"""Binds a module's `transform(X, mean, axes)` to the result of its PCA function, as a method would be."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from pca_conformance.candidates import calling, names
from pca_conformance.candidates.results import FitResult, format_member, list_member_names, read_member
from pca_conformance.candidates.source_code import list_returned_names, list_used_objects

ROOT = "module"  # a companion's path is `module.NAME`
_WHOLE, _COUNT = "<result>", "<k>"


class Companions:
    """The functions beside `function` that are named as `transform` or its inverse, and are not its steps."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._functions = {
            name: value
            for name, value in getattr(function, "__globals__", {}).items()
            if inspect.isfunction(value)
            and value.__module__ == function.__module__
            and any(names.matches_name(one, name) for one in (names.TRANSFORM_METHOD, names.INVERSE_METHOD))
            and value not in list_used_objects(function)
            and function not in list_used_objects(value)
        }
        self._function = function

    def format_imports(self, attributes: Mapping[str, str]) -> list[str]:
        used = (name for name in self._functions if f"{ROOT}.{name}" in attributes.values())
        return [calling.format_import(self._functions[name]) for name in used]

    def attach_functions(self, result: FitResult, count: int | None) -> None:
        """Add to `result`, as functions of an array, those whose other parameters it can fill."""
        source, bound, expressions = result.source, {}, []
        keys: dict[str, str | int] = {name: name for name in list_member_names(source)}
        if type(source) is tuple:
            keys = dict(zip(list_returned_names(self._function), range(len(source)), strict=False))
        for name, function in self._functions.items():
            if binding := _bind_function(function, keys, not hasattr(source, "shape")):
                data, paths = binding
                values: dict[str | int, Any] = {_WHOLE: source, _COUNT: count}
                keywords = {
                    one: values[key] if key in values else read_member(source, key)
                    for one, key in paths.items()
                }
                bound[name] = _fill_parameters(function, data, keywords)
                texts: dict[str | int, str] = {_WHOLE: result.variable, _COUNT: repr(count)}
                listed = (
                    f"{one}={texts.get(key) or format_member(result.variable, source, key)}"
                    for one, key in paths.items()
                )
                expressions.append(f"{name}=lambda X: {name}({data}=X, {', '.join(listed)})")
        result.returned[ROOT], result.expressions[ROOT] = bound, f"dict({', '.join(expressions)})"


def _fill_parameters(
    function: Callable[..., Any], data: str, keywords: dict[str, Any]
) -> Callable[[Any], Any]:
    return lambda rows: function(**{data: rows}, **keywords)


def _bind_function(
    function: Callable[..., Any], keys: dict[str, str | int], is_model: bool
) -> tuple[str, dict[str, str | int]] | None:
    """Return the parameter that takes the rows, and the key of the result that fills each other one."""
    filled: dict[str, str | int] = {}
    unfilled, parameters = [], calling.get_parameters(function)
    for name, parameter in parameters.items():
        outputs = names.list_named_outputs(name)
        alike = [key for key in keys if outputs and names.list_named_outputs(key) == outputs]
        if name != next(iter(parameters)) and (name in keys or len(alike) == 1):
            filled[name] = keys[name if name in keys else alike[0]]
        elif is_model and names.matches_name(names.MODEL_PARAMETER, name) and _WHOLE not in filled.values():
            filled[name] = _WHOLE
        elif names.matches_name(names.COUNT_PARAMETER, name):
            filled[name] = _COUNT
        elif parameter.default is parameter.empty:
            unfilled.append(name)
    # Without the mean, it can only be meant for centred rows.
    has_mean = _WHOLE in filled.values() or ("mean",) in map(names.list_named_outputs, filled)
    return (unfilled[0], filled) if has_mean and len(unfilled) == 1 else None
