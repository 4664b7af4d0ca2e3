"""Describes the keyword parameters of a function or class."""

from __future__ import annotations

import contextlib
import inspect
import os
import re
import sys
import typing
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from pca_conformance.candidates import calling
from pca_conformance.model.parameters import Parameter, Role

_MAX_CONSTANT_COUNT = 100  # a larger container holds data, not the values of a parameter
_QUOTED_WORD = re.compile(r"""["'`]([A-Za-z][\w-]*)["'`]""")


def describe_parameters(
    subject: Any, fixed_values: Mapping[str, Any], count_name: str | None, option_names: Collection[str]
) -> tuple[Parameter, ...]:
    """Describe each parameter of `subject` that can be passed by keyword, except the data.

    Parameters
    ----------
    subject : function or class
        The candidate, with no `functools.partial` around it.
    fixed_values : Mapping
        The values that the user set: in a partial, on an instance or in a declaration.
    count_name : str or None
        The parameter that takes the number of components.
    option_names : Collection of str
        The other parameters that the adapter passes by itself.
    """
    listed = list(calling.get_parameters(subject).values())[0 if inspect.isclass(subject) else 1 :]
    docstring = "\n".join(filter(None, map(inspect.getdoc, (subject, getattr(subject, "__init__", None)))))
    mentioned_values = frozenset({*_QUOTED_WORD.findall(docstring), *_generate_string_constants(subject)})
    parameters = []
    for parameter in listed:
        name = parameter.name
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            value = fixed_values.get(name, parameter.default)
            role: Role = "count" if name == count_name else "option" if name in option_names else "other"
            choices = _find_choices(subject, parameter, docstring)
            is_required, is_fixed = value is parameter.empty, name in fixed_values
            parameters.append(
                Parameter(name, role, _to_builtin(value), is_required, is_fixed, choices, mentioned_values)
            )
    return tuple(parameters)


def find_changed_attributes(instance: Any) -> dict[str, Any]:
    """Return the constructor parameters whose values on `instance` are not their defaults."""
    return {
        name: value
        for name, parameter in calling.get_parameters(type(instance)).items()
        if (value := getattr(instance, name, parameter.empty)) is not parameter.default
        and (_to_builtin(value) is ... or _to_builtin(value) != _to_builtin(parameter.default))
    }


def _to_builtin(value: Any) -> object:
    value = value.item() if isinstance(value, np.generic) else value
    return value if type(value) in (bool, int, float, str, type(None)) else ...


def _find_choices(subject: Any, parameter: inspect.Parameter, docstring: str) -> tuple[str, ...]:
    annotation = parameter.annotation
    if isinstance(annotation, str):
        with contextlib.suppress(Exception):  # it may name what is imported only for type checkers
            annotation = eval(annotation, {**vars(typing), **vars(sys.modules[subject.__module__])})
    constraints = getattr(subject, "_parameter_constraints", {}).get(parameter.name, ())
    allowed = [value for constraint in constraints for value in getattr(constraint, "options", ())]
    entry = re.search(rf"^\s*{parameter.name}\s*:\s*\{{(.*?)\}}", docstring, re.MULTILINE | re.DOTALL)
    choices = [*_generate_literals(annotation), *allowed] or _QUOTED_WORD.findall(entry[1] if entry else "")
    return tuple(sorted({choice for choice in choices if type(choice) is str}))


def _generate_literals(annotation: Any) -> Iterator[Any]:
    annotation = getattr(annotation, "__value__", annotation)  # of a `type` statement
    if typing.get_origin(annotation) is typing.Literal:
        yield from typing.get_args(annotation)
    else:
        for argument in typing.get_args(annotation):
            yield from _generate_literals(argument)


def list_code_names(subject: Any) -> frozenset[str]:
    """Return the name of a function or class, and the global and attribute names in its code."""
    names = (name for item in _walk_code(subject) if inspect.iscode(item) for name in item.co_names)
    return frozenset({calling.get_identifier(subject), *names})


def _generate_string_constants(subject: Any) -> Iterator[str]:
    return (item for item in _walk_code(subject) if type(item) is str and re.fullmatch(r"[\w-]{1,24}", item))


def _list_own_classes(subject: type) -> list[type]:
    """Leave out the bases from a package that does no fitting, such as `torch.nn.Module`."""
    packages = {owner: owner.__module__.partition(".")[0] for owner in subject.__mro__[:-1]}
    fitting = {name for owner, name in packages.items() if owner is subject or "fit" in vars(owner)}
    return [owner for owner, name in packages.items() if name in fitting]


def _get_directory(module: str | None) -> str:
    return os.path.dirname(getattr(sys.modules.get(module or ""), "__file__", None) or "")


def _walk_code(subject: Any) -> Iterator[Any]:
    """Yield the code objects and constants of `subject`, and of what it uses from its own directory."""
    owners = _list_own_classes(subject) if inspect.isclass(subject) else []
    modules = {getattr(owner, "__module__", None) for owner in (subject, *owners)}
    directories = set(filter(None, map(_get_directory, modules)))
    pending: list[tuple[Any, dict[str, Any]]]
    pending = [(member, {}) for owner in owners for member in vars(owner).values()] or [(subject, {})]
    visited: dict[int, Any] = {}
    while pending:
        item, namespace = pending.pop()
        if id(item) in visited:
            continue
        visited[id(item)] = item
        yield item
        children: Iterable[Any] = ()
        if type(item) in (tuple, list, set, frozenset, dict) and len(item) <= _MAX_CONSTANT_COUNT:
            children = [*item, *item.values()] if isinstance(item, dict) else item
        elif isinstance(item, staticmethod | classmethod | property):
            children = [item.fget if isinstance(item, property) else item.__func__]
        elif inspect.isfunction(item) and (
            item.__module__ in modules or _get_directory(item.__module__) in directories
        ):
            children, namespace = [item.__code__, getattr(item, "__wrapped__", None)], item.__globals__
        elif inspect.iscode(item):
            children = [*item.co_consts, *map(namespace.get, item.co_names)]
        pending += [(child, namespace) for child in children]
