"""What the adapters for functions and for classes share: keywords, names and source text."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Collection, Mapping
from typing import Any

from pca_conformance.candidates.signatures import Binding
from pca_conformance.model.declaration import Declaration
from pca_conformance.model.options import OPTIONS
from pca_conformance.model.request import Request


def get_parameters(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(function).parameters
    except ValueError:  # compiled code need not have a signature
        return {"...": inspect.Parameter("arguments", inspect.Parameter.VAR_POSITIONAL)}


def get_method_parameters(owner: type, name: str) -> Mapping[str, inspect.Parameter]:
    """Return the parameters that a call through an instance takes."""
    parameters = get_parameters(getattr(owner, name))
    is_bound = isinstance(inspect.getattr_static(owner, name, None), staticmethod | classmethod)
    is_variadic = any(one.kind is one.VAR_POSITIONAL for one in list(parameters.values())[:1])
    return parameters if is_bound or is_variadic else dict(list(parameters.items())[1:])


def find_option_keywords(
    names: Collection[str], declaration: Declaration | None = None, in_fit: bool | None = None
) -> dict[str, str]:
    """Map each option that these parameter names offer to its keyword."""
    return {
        option.name: name
        for option in OPTIONS.values()
        for name in (*option.parameter_names, declaration and declaration.arguments.get(option.name))
        if option.parameter_names and isinstance(name, str)
        if name in names and (None in (in_fit, option.is_fit_parameter) or in_fit == option.is_fit_parameter)
    }


def freeze_presets(offered: dict[str, str], presets: Mapping[str, Any]) -> dict[str, Any]:
    """Remove from `offered` the options that the user has set. Return the conventions that they imply."""
    changes: dict[str, Any] = {"overwrites_input": True} if presets.get("copy") is False else {}
    for option, keyword in list(offered.items()):
        if presets.get(keyword):
            changes |= OPTIONS[option].preset_declaration
            del offered[option]
    return changes


def make_keywords(
    request: Request, offered: Mapping[str, str], declaration: Declaration | None = None
) -> dict[str, Any]:
    """Return the keywords of the options. With `declaration`, add the solver and `request.parameters`."""
    keywords = {keyword: getattr(request, option) for option, keyword in offered.items()}
    if declaration and request.solver is not None:
        keywords[next(iter(declaration.solvers))] = request.solver
    keywords = {keyword: value for keyword, value in keywords.items() if value is not None}
    return keywords | dict(request.parameters if declaration else {})


def format_keywords(keywords: Mapping[str, Any], offered: Mapping[str, str]) -> list[str]:
    """A snippet defines an array of the request under the name of its option."""
    options = {keyword: option for option, keyword in offered.items()}
    return [
        f"{name}={options[name] if name in options and getattr(value, 'ndim', 0) > 0 else repr(value)}"
        for name, value in keywords.items()
        if value is not False or name not in options
    ]


class Variable(str):
    """Stands for an argument in a snippet."""

    def __repr__(self) -> str:
        return str(self)


COUNT_VARIABLE: Any = Variable("k")


def format_arguments(arguments: tuple[list[Any], dict[str, Any]], offered: Mapping[str, str]) -> str:
    return ", ".join([*map(repr, arguments[0]), *format_keywords(arguments[1], offered)])


def format_method_arguments(binding: Binding, count: int | None) -> str:
    """Return the arguments with which a snippet calls a method on `X`."""
    return format_arguments(binding.make_arguments(Variable("X"), count, {}), {})


def is_estimator(value: Any) -> bool:
    return hasattr(value, "fit") or hasattr(value, "fit_transform")


def get_identifier(subject: Any) -> str:
    """Return the name of a class or function, unless it would not stay a name in source code."""
    name = getattr(subject, "__name__", "")
    return name if isinstance(name, str) and name.isidentifier() else "pca"


def format_import(subject: Any) -> str:
    """Return the shortest import of a class or function, or a comment if it has none."""
    name, parts = get_identifier(subject), getattr(subject, "__module__", "").split(".")
    for length in range(1, len(parts) + 1):
        module = ".".join(parts[:length])
        is_importable = module != "__main__" and all(part.isidentifier() for part in parts)
        is_notebook = str(getattr(sys.modules.get(module), "__file__", "")).endswith(".ipynb")
        if is_importable and not is_notebook and getattr(sys.modules.get(module), name, None) is subject:
            return f"from {module.removeprefix('_candidate_')} import {name}"
    return f"# with {name} as you defined it"


def get_version(subject: Any) -> str:
    package = sys.modules.get(getattr(subject, "__module__", "").partition(".")[0])
    return str(getattr(package, "__version__", ""))
