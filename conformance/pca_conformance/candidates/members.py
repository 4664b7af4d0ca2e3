"""The public members of a fitted model, and which of them only read it."""

from __future__ import annotations

import contextlib
import copy
import functools
import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from pca_conformance.model.outputs import METHODS

_DATA_NAMES = ("data", "rows", "samples", "observations", "a")
# A method is called only if its name says that it reads, since another may refit, plot or write a file.
READING_NAME = re.compile("^(get_|score|predict|project|reconstruct|summary|describe|to_dict|to_frame)")
_NAMES_A_QUANTITY = re.compile(
    "varian|ratio|share|spectrum|scree|eigen|singular|component|axes|loading|correlation|precision|contribution"
    "|communalit|coordinate|residual|error|hotelling|^t2|^spe$|^q_|distance|mahalanobis|likelihood"
)
_ROW_STATISTIC = re.compile("hotelling|t2|spe$|q_")
_HAS_EFFECTS = re.compile(
    "plot|fig|draw|show|save|file|fit|set_|update|rotat|varimax|flip|sort_|trunc|drop|select|reduce"
    "|random|boot|sample$|get_sample|time"
)


@dataclass(frozen=True)
class Member:
    """A public attribute, method or key of the result of a fit."""

    is_method: bool = False
    takes_rows: bool = False  # its first parameter is data, and it requires no other
    takes_nothing: bool = True
    docstring: str = ""


def get_member(subject: Any, name: str) -> Any:
    return subject[name] if isinstance(subject, Mapping) else getattr(subject, name)


def list_members(subject: Any) -> dict[str, Member]:
    """It evaluates no property."""
    if isinstance(subject, Mapping):
        values = {name: value for name, value in subject.items() if isinstance(name, str)}
    else:
        values = {name: inspect.getattr_static(subject, name, None) for name in dir(subject)}
    return {
        name: _describe_method(get_member(subject, name)) if inspect.isfunction(value) else Member()
        for name, value in values.items()
        if not name.startswith("_")
    }


def _describe_method(method: Callable[..., Any]) -> Member:
    parameters = [
        parameter
        for parameter in inspect.signature(method).parameters.values()
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    ]
    is_required = [parameter.default is parameter.empty for parameter in parameters]
    words = parameters[0].name.lower().split("_") if parameters else []
    takes_data = any(word in ("x", "xnew", *_DATA_NAMES) for word in words)
    docstring = (inspect.getdoc(method) or "").lower()
    return Member(True, takes_data and not any(is_required[1:]), not any(is_required), docstring)


def list_accessors(model: Any) -> dict[str, Member]:
    return {name: member for name, member in list_members(model).items() if _is_accessor(model, name, member)}


def _is_accessor(model: Any, name: str, member: Member) -> bool:
    if _HAS_EFFECTS.search(name):
        return False
    if not member.is_method:
        return isinstance(getattr(type(model), name, None), property | functools.cached_property)
    return (member.takes_rows or member.takes_nothing) and bool(
        READING_NAME.match(name) or _NAMES_A_QUANTITY.search(name)
    )


class CacheFiller:
    """Uses a model between two fits, so that whatever it caches can go stale. Any call may fail."""

    def __init__(self) -> None:
        self._accessors: dict[str, Member] | None = None
        self._transforms: list[str] = []

    def use_model(self, model: Any, rows: Any) -> None:
        if self._accessors is None:
            # Another method that names a quantity, such as `remove_last_component`, may change the model.
            self._accessors = {
                name: member
                for name, member in list_accessors(model).items()
                if not member.is_method or READING_NAME.match(name) or _ROW_STATISTIC.match(name)
            }
            self._transforms = [name for name in METHODS if hasattr(model, name)]
        with contextlib.suppress(Exception):
            scores = model.transform(copy.deepcopy(rows))
            model.inverse_transform(scores)
        for name, member in self._accessors.items():
            with contextlib.suppress(Exception):
                value = getattr(model, name)
                if member.is_method:
                    value(*[copy.deepcopy(rows)] * member.takes_rows)

    def format_calls(self, rows: str) -> list[str]:
        """Return the statements that repeat `use_model` on the expression `rows`."""
        calls = [functools.reduce(lambda text, name: f"model.{name}({text})", self._transforms, rows)] * bool(
            self._transforms
        )
        for name, member in (self._accessors or {}).items():
            calls.append(f"model.{name}" + f"({rows * member.takes_rows})" * member.is_method)
        return [*map(format_optional_call, calls)]


def format_optional_call(statement: str) -> str:
    return f"try: {statement}\nexcept Exception: pass"
