"""Finds which methods of a class fit it, transform rows, invert that, and return outputs."""

from __future__ import annotations

import dataclasses
import dis
import inspect
from collections.abc import Collection, Mapping

from pca_conformance.candidates import calling, names
from pca_conformance.candidates.signatures import Binding, Need, Parameters, find_binding


def _list_methods(kind: type) -> list[str]:
    """List the methods that `object` does not have, in the order of their definition."""
    defined = dict.fromkeys(name for owner in kind.__mro__[:-1] for name in vars(owner))
    return [name for name in defined if inspect.isroutine(getattr(kind, name, None))]


def _list_public_methods(kind: type) -> list[str]:
    return [name for name in _list_methods(kind) if name[0] != "_"]


def _list_instructions(kind: type, name: str) -> list[dis.Instruction]:
    """Return the instructions of a method, and of the other methods that it uses."""
    used, instructions, methods = [name], [], _list_methods(kind)
    for user in used:
        function = inspect.unwrap(getattr(kind, user))
        for instruction in dis.get_instructions(function) if hasattr(function, "__code__") else ():
            instructions.append(instruction)
            if instruction.opname.startswith(("LOAD_ATTR", "LOAD_METHOD")) and instruction.argval in methods:
                used += [instruction.argval] * (instruction.argval not in used)
    return instructions


def _list_used_names(kind: type, name: str) -> set[str]:
    return {one.argval for one in _list_instructions(kind, name) if one.opcode in dis.hasname}


def _stores_attributes(kind: type, name: str) -> bool:
    return any(instruction.opname == "STORE_ATTR" for instruction in _list_instructions(kind, name))


def _list_unrecognized_methods(kind: type) -> list[str]:
    """List the public methods whose names say nothing, and that neither plot nor use files."""
    return [
        name
        for name in _list_public_methods(kind)
        if names.list_named_outputs(name) is None
        and not names.matches_name(names.AUXILIARY_SUBJECT, name)
        and not any(
            used in ("plt", "open") or names.DEMONSTRATION_CALL.fullmatch(used)
            for used in _list_used_names(kind, name)
        )
    ]


def find_fit_method(kind: type) -> str:
    """Return the name of the method that fits, or "" if the constructor does."""
    if documented := [name for name in ("fit", "fit_transform") if hasattr(kind, name)]:
        return documented[0]
    steps = _list_used_names(kind, "__init__")  # of a fit that the constructor makes
    methods = [name for name in _list_public_methods(kind) if name not in steps]
    found = [name for name in methods if names.matches_name(names.FIT_METHOD, name)]
    takes_data = find_binding(calling.get_parameters(kind), {}, "named", "named").data
    if not takes_data:
        found += [name for name in methods if names.matches_name(names.PCA_SUBJECT, name)]
    if not any(names.matches_name(names.DECOMPOSITION, name) for name in steps):
        # Under any other name, the method that fits is the longest one that changes the object.
        storing = [name for name in methods if _stores_attributes(kind, name)]
        storing = [name for name in storing if not names.matches_name(names.AUXILIARY_SUBJECT, name)]
        found += sorted(storing, key=lambda name: -len(_list_instructions(kind, name)))
    if not takes_data:
        found += [name for name in methods if names.matches_name(names.TRANSFORM_METHOD, name)]
        found += ["__call__"] * ("__call__" in _list_methods(kind))
    return next(iter(found), "")


def bind_class_method(kind: type, name: str, arguments: Mapping[str, str]) -> Binding:
    return find_binding(calling.get_method_parameters(kind, name), arguments)


def bind_class(
    parameters: Parameters,
    fit_parameters: Parameters,
    arguments: Mapping[str, str],
    supplied: Collection[str],
    is_constructed: bool,
) -> tuple[Binding, Binding]:
    """Divide the data and k between the constructor and the method that fits.

    Parameters
    ----------
    parameters, fit_parameters : Mapping
        The two signatures.
    arguments : Mapping
        The declaration of that name.
    supplied : Collection of str
        The parameters that get another value.
    is_constructed : bool
        False for an instance, whose `parameters` are attributes that cannot take the data.
    """
    fit = find_binding(fit_parameters, arguments, excluded=supplied)
    accepts_any = any(one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD) for one in parameters.values())
    if fit.data:
        parameters = {name: one for name, one in parameters.items() if one.kind is not one.VAR_POSITIONAL}
    data: Need = "required" if is_constructed and not fit.data else "absent"
    count: Need = "required" if is_constructed and not fit.count else "named"
    constructor = find_binding(parameters, arguments, data, count, supplied)
    missing = constructor.list_missing(supplied)
    if fit.data and any(names.matches_name(names.DATA_PARAMETER, name) for name in missing):
        constructor = find_binding(parameters, arguments, "named", count, supplied)
    if accepts_any and not (constructor.count or fit.count or "k" in arguments):
        constructor = dataclasses.replace(constructor, count="n_components")
    fit_requires_count = fit.count and fit.is_required(fit.count)
    if constructor.count and not constructor.is_count_guessed and not fit_requires_count:
        fit = dataclasses.replace(fit, count=None, share=None)
    return constructor, fit


def list_inverse_methods(kind: type) -> list[str]:
    return [name for name in _list_public_methods(kind) if names.matches_name(names.INVERSE_METHOD, name)]


def list_output_methods(kind: type) -> tuple[str, ...]:
    """List `transform` and the accessors; or, if no method is named as one, those that change nothing."""
    named = [
        name
        for name in _list_public_methods(kind)
        if not names.matches_name(names.INVERSE_METHOD, name)
        and (
            names.matches_name(names.TRANSFORM_METHOD, name)
            or (set(names.list_named_outputs(name) or ()) - {"reconstruction"} and not name.startswith("fit"))
        )
    ]
    return tuple(
        named or (name for name in _list_unrecognized_methods(kind) if not _stores_attributes(kind, name))
    )
