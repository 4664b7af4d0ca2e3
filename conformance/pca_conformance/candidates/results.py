"""Reads the outputs of a fit from a mapping or an object, under their usual or declared names."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

import numpy as np

from pca_conformance.candidates import calling
from pca_conformance.candidates.signatures import Binding, find_binding
from pca_conformance.model.attribute_paths import AttributePath, parse_output_paths
from pca_conformance.model.declaration import Declaration
from pca_conformance.model.errors import CandidateError
from pca_conformance.model.outputs import METHODS, OUTPUTS
from pca_conformance.numerics.arrays import convert_to_numpy

_DEFAULTS = Declaration()


@functools.cache
def _match_names(offered: tuple[str, ...], is_model: bool) -> dict[str, str]:
    """Map each output key to the offered name that holds it."""
    matches = {method: method for method in METHODS if method in offered}
    by_spelling = {name.lower().rstrip("_"): name for name in sorted(offered, key=len)}
    for key, output in OUTPUTS.items():
        # A model's own `covariance` is usually the sample's, and its `precision` a setting.
        spellings = [key] * (not is_model or output.shape != "mm") + output.spellings.split()
        documented = output.attribute if is_model else key
        found = [documented] if documented in offered else []
        found += filter(None, map(by_spelling.get, [output.attribute.rstrip("_"), *spellings]))
        if found:
            matches[key] = found[0]
    return matches


@functools.cache
def _list_class_names(kind: type) -> tuple[str, ...]:
    documented = {*METHODS, *(output.attribute for output in OUTPUTS.values())}
    return tuple(
        name
        for name in dir(kind)
        if not name.startswith("_")
        and (
            name in documented
            or inspect.isdatadescriptor(member := inspect.getattr_static(kind, name))
            or isinstance(member, functools.cached_property)
        )
    )


@functools.lru_cache(maxsize=256)
def _bind_function(function: Callable[..., Any], count_name: str | None) -> Binding:
    parameters = dict(list(calling.get_parameters(function).items())[1:])
    return find_binding(parameters, {"k": count_name} if count_name else {})


def find_method_binding(method: Any, declaration: Declaration) -> Binding | None:
    """Return how a bound method takes the data and the number of components; None for anything else."""
    if not inspect.ismethod(method):
        return None
    return _bind_function(method.__func__, declaration.arguments.get("k"))


# It runs no property, and is slow.
_get_class_member: Callable[[type, str, None], Any] = functools.lru_cache(1024)(inspect.getattr_static)


def read_member(source: Any, key: str | int) -> Any:
    """Return None for a key or an attribute that `source` does not have."""
    if isinstance(source, Mapping):
        return source.get(key)
    if isinstance(key, int) or (hasattr(type(source), "iloc") and key in source):
        return source[key]
    member = _get_class_member(type(source), key, None)
    if isinstance(member, property | functools.cached_property):
        return getattr(source, key)  # an AttributeError inside it is a fault, not an absence
    return getattr(source, key, None)


def format_member(expression: str, source: Any, key: str | int) -> str:
    if isinstance(source, Mapping) or isinstance(key, int):
        return f"{expression}[{key!r}]"
    return f"{expression}.{key}" if key.isidentifier() else f"getattr({expression}, {key!r})"


def list_member_names(source: Any) -> list[str]:
    """List the string keys of a mapping, or the attributes and properties of an object."""
    if isinstance(source, Mapping):
        return [name for name in source if isinstance(name, str)]
    fields = getattr(source, "_fields", ()) if isinstance(source, tuple) else ()
    return [*fields, *getattr(source, "__dict__", ()), *_list_class_names(type(source))]  # type: ignore[arg-type]


class FitResult(Mapping[str, Any]):
    """A view of a result, by output key. It reads at each look-up, so that a later change shows.

    Parameters
    ----------
    source : Mapping or object
        What a function returned, or a fitted model.
    is_model : bool
        Whether `source` is a scikit-learn-shaped model.
    parameters : Collection of str
        Attributes that hold settings, not results.
    declaration : Declaration
        Its `attributes` override the usual names.
    data, count
        The input, and the number of components requested.

    Attributes
    ----------
    returned : dict
        What the method that fitted a model returned, under that method's name; or a function's companions.
    passes_count : bool
        The fit did not receive `count`, so each method that has a parameter for it does.
    variable : str
        The name of `source` in a snippet.
    expressions : dict
        How a snippet reads an entry of `overrides` or `returned`, or a name that `source` only simulates.
    """

    def __init__(
        self,
        source: Any,
        is_model: bool = False,
        parameters: Collection[str] = (),
        declaration: Declaration = _DEFAULTS,
        data: Any = None,
        count: int | None = None,
    ) -> None:
        self.source, self._declaration, self._data, self._count = source, declaration, data, count
        self.overrides: dict[str, Any] = {}
        self.returned: dict[str, Any] = {}
        self.passes_count = False
        self.variable = "result"
        self.expressions: dict[str, str] = {}
        self._path_expressions: dict[str, str] = {}
        offered = list_member_names(source)
        if not isinstance(source, Mapping) and hasattr(type(source), "__getattr__"):
            # A wrapper's attributes cannot be listed.
            documented = (output.attribute if is_model else key for key, output in OUTPUTS.items())
            offered += [name for name in (*documented, *METHODS) if name and hasattr(source, name)]
        self._paths = parse_output_paths(declaration.attributes)
        excluded = {*parameters, *(key for path in self._paths.values() for key in path.keys[:1])}
        self._offered = tuple(
            name for name in dict.fromkeys(offered) if name[:1] != "_" and name not in excluded
        )
        matches = _match_names(self._offered, is_model)
        self.default_names = {key: name for key, name in matches.items() if key not in declaration.attributes}

    def bind_method(self, member: Any) -> Any:
        """Return a method as a function of the data alone, or of nothing. Any other value is unchanged."""
        binding = find_method_binding(member, self._declaration)
        if not (binding and binding.count and (self.passes_count or binding.is_required(binding.count))):
            return member

        def call_method(data: Any = None) -> Any:
            positional, keywords = binding.make_arguments(data, self._count, {})
            return member(*positional, **keywords)

        return call_method

    def follow_path(self, key: str) -> Any:
        value, keys, expression = self.source, self._paths[key].keys, self.variable
        for index, name in enumerate(keys):
            expression = (not index and self.expressions.get(str(name))) or format_member(
                expression, value, name
            )
            value = self.returned[name] if not index and name in self.returned else read_member(value, name)
            if value is None:
                raise CandidateError(
                    f"attributes.{key} is {str(self._paths[key])!r}, but there is no {name!r}"
                )
            is_output_method = key in METHODS and index == len(keys) - 1
            binding = find_method_binding(value, self._declaration)
            value, expression = self.bind_method(value), self._format_binding(value, expression)
            if inspect.isroutine(value) and not is_output_method:
                takes_data = bool(binding and binding.data and binding.is_required(binding.data))
                value, expression = value(*[self._data] * takes_data), f"{expression}({'X' * takes_data})"
        self._path_expressions[key] = expression
        return value

    def _format_binding(self, member: Any, expression: str) -> str:
        """Return the expression of what `bind_method` makes of `member`."""
        binding = find_method_binding(member, self._declaration)
        if not binding or self.bind_method(member) is member:
            return expression
        return f"(lambda X=None: {expression}({calling.format_method_arguments(binding, self._count)}))"

    def format_expression(self, key: str) -> str | None:
        """Return Python that evaluates to `self[key]` in a snippet, or None. `key` must have been read."""
        if expression := self._path_expressions.get(key):
            path = self._paths[key]
            if not (path.is_transposed or path.is_percent):  # a snippet reads no truncated entry
                return expression
            conversion = ".T" * path.is_transposed + " / 100" * path.is_percent
            if key in METHODS:
                return f"(lambda X: np.asarray({expression}(X)){conversion})"
            return f"(np.asarray({expression}){conversion})"
        if key in self._paths or key in self.overrides or key not in self.default_names:
            return self.expressions.get(key)
        name = self.default_names[key]
        expression = self.expressions.get(name) or format_member(self.variable, self.source, name)
        member = _get_class_member(type(self.source), name, None)
        if inspect.isfunction(member):
            return self._format_binding(getattr(self.source, name), expression)
        return expression

    def convert_value(self, key: str, value: Any) -> Any:
        """Apply the transposition, truncation and scaling that are declared for `key`."""
        path = self._paths.get(key)
        if path is None or path == AttributePath(path.keys):
            return value
        array = value if isinstance(value, np.ndarray) else convert_to_numpy(value)
        array = array.T if path.is_transposed else array
        if path.truncated_axis is not None:
            array = array[(slice(None),) * path.truncated_axis + (slice(self._count or self._count_kept()),)]
        return array / 100 if path.is_percent else array

    def _count_kept(self) -> int | None:
        """Return the number of components that the candidate chose, from an output that is not truncated."""
        declared = self._declaration
        axes = {"km": int(declared.axes == "columns"), "nk": int(declared.observations == "rows"), "k": 0}
        truncated = {key for key, path in self._paths.items() if path.truncated_axis is not None}
        counts = []
        for key in self.keys() & OUTPUTS.keys() - truncated:
            if OUTPUTS[key].shape in axes and not callable(value := self[key]) and value is not None:
                counts.append(convert_to_numpy(value).shape[axes[OUTPUTS[key].shape]])
        if transform := self["transform"]:
            counts.append(convert_to_numpy(transform(self._data)).shape[axes["nk"]])
        return min(counts, default=None)

    def __getitem__(self, key: str) -> Any:
        """Return None for an output that the result does not have."""
        if key in self._paths and key in METHODS:
            method = self.follow_path(key)
            return lambda rows: self.convert_value(key, method(rows))
        if key in self._paths:
            return self.convert_value(key, self.follow_path(key))
        if key in self.overrides and key not in self._declaration.attributes:
            return self.overrides[key]
        name = self.default_names.get(key)
        return None if name is None else self.bind_method(read_member(self.source, name))

    def __iter__(self) -> Iterator[str]:
        return iter({**self.default_names, **self.overrides, **self._paths})

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def list_unread_names(self) -> tuple[str, ...]:
        """List the numeric values and the properties that match no output."""
        if type(self.source) in (tuple, list):
            read = {path.keys[0] for path in self._paths.values() if path.keys}
            return tuple(
                f"item {index + 1}" for index in range(len(self.source)) if read and index not in read
            )
        if hasattr(self.source, "shape") and self._paths:
            return ()
        values = self.source if isinstance(self.source, Mapping) else getattr(self.source, "__dict__", {})
        return tuple(
            name
            for name in self._offered
            if name not in self.default_names.values()
            and not isinstance(values.get(name, ()), int | str | None)
        )
