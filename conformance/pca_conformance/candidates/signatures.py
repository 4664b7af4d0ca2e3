"""Finds, from a signature, which parameter takes the data and which the number of components."""

from __future__ import annotations

import inspect
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pca_conformance.candidates import names

Parameters = Mapping[str, inspect.Parameter]
Need = Literal["required", "optional", "named", "absent"]

# A function that takes only a share gets this one, so that it keeps all but the null components.
FULL_SHARE = 1 - 2.0**-46
_LABELS = ("y", "labels")  # a PCA does not need them, so a required one gets None


@dataclass(frozen=True)
class Binding:
    """How one function or method is called. A field is None if it has no such parameter."""

    parameters: Parameters
    data: str | None = None
    count: str | None = None
    share: str | None = None
    is_count_guessed: bool = False  # its name does not say that it is the number of components

    def make_arguments(
        self, data: Any, count: Any, keywords: Mapping[str, Any], share: float | None = None
    ) -> tuple[list[Any], dict[str, Any]]:
        """Return the positional and keyword arguments. A `count` of None is not passed."""
        values = {self.data: data, self.count: count}
        if self.share and (share or not self.count):
            scale = _get_share_scale(self.parameters[self.share]) or 1
            values = {self.data: data, self.share: (share or FULL_SHARE) * scale}
        elif share:
            values[self.count] = share
        named = {name: value for name, value in values.items() if name and value is not None}
        positional = []
        for name, parameter in self.parameters.items():
            is_positional = parameter.kind is parameter.POSITIONAL_ONLY or (
                parameter.kind is parameter.POSITIONAL_OR_KEYWORD
                and (name == self.data or (name == self.count and self.is_count_guessed))
            )
            if name not in named or not is_positional:
                break
            positional.append(named.pop(name))
        labels = {
            name: None
            for name in _LABELS
            if name in self.parameters and self.is_required(name) and name != self.data
        }
        return positional, labels | named | dict(keywords)

    def is_required(self, name: str) -> bool:
        return _is_required(self.parameters[name])

    def list_missing(self, supplied: Collection[str] = ()) -> list[str]:
        """List the required parameters that get no value."""
        bound = {self.data, self.count, self.share, *_LABELS, *supplied}
        return [name for name, one in self.parameters.items() if name not in bound and _is_required(one)]


def _is_required(parameter: inspect.Parameter) -> bool:
    is_variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    return parameter.default is parameter.empty and not is_variadic


def _expand_variadic(parameters: Parameters, positional_names: list[str]) -> Parameters:
    """Replace `*args` by as many of `positional_names` as it may receive."""
    expanded: dict[str, inspect.Parameter] = {}
    for index, (name, parameter) in enumerate(parameters.items()):
        if parameter.kind is parameter.VAR_POSITIONAL:
            added = (name for name in positional_names[index:] if name not in parameters)
            expanded |= {name: inspect.Parameter(name, parameter.POSITIONAL_ONLY) for name in added}
        elif parameter.kind is not parameter.VAR_KEYWORD:
            expanded[name] = parameter
    return expanded


def find_binding(
    parameters: Parameters,
    arguments: Mapping[str, str],
    data: Need = "optional",
    count: Need = "optional",
    excluded: Collection[str] = (),
) -> Binding:
    """Assign the data, the number of components and the share to parameters.

    Parameters
    ----------
    parameters : Mapping
        The signature, without `self`.
    arguments : Mapping
        The declaration of that name, which overrides the parameters' names.
    data, count : {"required", "optional", "named", "absent"}
        "required" takes the first free parameter if no name fits, and "optional" the first that has no
        default. "named" goes by names alone.
    excluded : Collection of str
        Parameters that have another purpose.
    """
    parameters = _expand_variadic(parameters, ["X"] * (data != "absent") + ["k"] * (count == "required"))
    free = {name: parameter for name, parameter in parameters.items() if name not in excluded}
    count = "absent" if arguments.get("k") == "" else count

    def take_parameter(candidates: Collection[str | None]) -> str | None:
        name = next((name for name in candidates if name in free), None)
        return name and free.pop(name).name

    def list_matching(pattern: re.Pattern[str] | None, *default_types: type) -> list[str]:
        return [
            name
            for name, parameter in free.items()
            if (_is_required(parameter) or type(parameter.default) in default_types)
            and (pattern is None or names.matches_name(pattern, name))
        ]

    none = type(None)
    settings = set(list_matching(names.SETTING_PARAMETER, none, int))
    data_name, share_name = take_parameter([arguments.get("data")]), take_parameter([arguments.get("share")])
    count_name = None if count == "absent" else take_parameter([arguments.get("k"), *names.DOCUMENTED_COUNTS])
    if data != "absent" and not data_name:
        counts = list_matching(names.COUNT_PARAMETER, none, int)
        fallbacks = {
            "required": [*(name for name in free if name not in counts or len(name) == 1), *free],
            "optional": [name for name in list_matching(None) if name not in counts],
        }.get(data, [])
        # The first parameter is the data, unless its name says otherwise.
        first = [name for name in fallbacks[:1] if name not in settings and name not in counts]
        data_name = take_parameter([*first, *list_matching(names.DATA_PARAMETER, none), *fallbacks])
    is_guessed = False
    if count != "absent" and not count_name:
        count_name = take_parameter(list_matching(names.COUNT_PARAMETER, none, int))
    if not (count_name or share_name) and count in ("required", "optional"):
        named = list_matching(names.SHARE_PARAMETER, float, int)
        shares = [name for name in named if _is_required(free[name]) or _get_share_scale(free[name])]
        shares += [
            name
            for name in list_matching(None, float)
            if _get_share_scale(free[name]) == 1 > free[name].default
        ]
        share_name = take_parameter(shares)
    if not (count_name or share_name) and count in ("required", "optional"):
        others = [*list_matching(None), *(list_matching(None, none, int)[:1] if count == "required" else ())]
        count_name = take_parameter([name for name in others if name not in settings])
        is_guessed = count_name is not None
    return Binding(parameters, data_name, count_name, share_name, is_guessed)


def _get_share_scale(parameter: inspect.Parameter) -> int | None:
    """Return 1 if the default looks like a share of the variance, and 100 if like a percentage."""
    default = parameter.default
    is_number = type(default) in (int, float)
    return next((scale for scale in (1, 100) if is_number and scale / 2 <= default <= scale), None)
