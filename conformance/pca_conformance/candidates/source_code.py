"""What the code of a function or class says about it: what it calls, and how it names its results."""

from __future__ import annotations

import ast
import contextlib
import inspect
import sys
import textwrap
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any


def list_functions(subject: Any) -> list[FunctionType]:
    """Return a function, or the methods of a class or instance, with wrappers removed."""
    subject = getattr(subject, "func", subject)
    members = [subject]
    if not inspect.isroutine(subject):
        kind = subject if inspect.isclass(subject) else type(subject)
        members += [member for owner in kind.__mro__ for member in vars(owner).values()]
    unwrapped = (inspect.unwrap(getattr(member, "__func__", member)) for member in members)
    return [function for function in unwrapped if inspect.isfunction(function)]


def _generate_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in filter(inspect.iscode, code.co_consts):
        yield from _generate_names(constant)


def list_used_objects(subject: Any) -> list[Any]:
    """Return `subject`, and the functions and classes of its module that it uses, at any depth."""
    used = [subject]
    module_name = getattr(getattr(subject, "func", subject), "__module__", None)
    for user in used:
        for function in list_functions(user):
            for value in map(function.__globals__.get, _generate_names(function.__code__)):
                is_own = callable(value) and getattr(value, "__module__", None) == module_name
                used += [value] * (is_own and not any(value is other for other in used))
    return used


def _read_function(function: Any) -> str:
    with contextlib.suppress(OSError, TypeError):  # it was compiled, or typed at a prompt
        source = textwrap.dedent(inspect.getsource(function))
        return source[max(0, source.find(f"def {function.__name__}(")) :]  # without its decorators
    return str(function.__doc__ or "")


def read_source(subject: Any) -> str:
    """Return the name, docstrings and source of `subject` and its helpers."""
    subject = getattr(subject, "func", subject)
    module = sys.modules.get(getattr(subject, "__module__", ""))
    functions = (function for user in list_used_objects(subject) for function in list_functions(user))
    texts = [getattr(subject, "__name__", ""), getattr(module, "__doc__", ""), subject.__doc__]
    return "\n".join(filter(None, [*texts, *map(_read_function, functions)]))


def list_returned_names(function: Any) -> list[str]:
    """Return the variable in each position of the last `return`, or "" for another expression."""
    with contextlib.suppress(SyntaxError, IndexError):
        pending, returns = list(ast.iter_child_nodes(ast.parse(_read_function(function)).body[0])), []
        for node in pending:
            if isinstance(node, ast.Return) and node.value:
                returns.append(node.value)
            elif not isinstance(node, ast.FunctionDef | ast.Lambda):
                pending += ast.iter_child_nodes(node)
        value = max(returns, key=lambda node: node.lineno, default=None)
        return [_get_variable(item) for item in (value.elts if isinstance(value, ast.Tuple) else [value])]
    return []


def _get_variable(node: ast.expr | None) -> str:
    if isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Constant):
        return _get_variable(node.value)
    if isinstance(node, ast.Attribute):
        return _get_variable(node.value) if node.attr in ("T", "real") else node.attr
    return node.id if isinstance(node, ast.Name) else ""
