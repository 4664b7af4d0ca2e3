"""A keyword parameter of a candidate's function or constructor, as the engine sees it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Role = Literal["count", "option", "other"]


@dataclass(frozen=True)
class Parameter:
    """It holds only built-in values, so it can be sent between processes.

    Attributes
    ----------
    name : str
        Its key in `Request.parameters`.
    role : {"count", "option", "other"}
        The adapter passes the number of components, and the options and declared solvers, by itself.
    value : bool, int, float, str or None
        What it is when the suite does not pass it. An object of any other type is `Ellipsis`.
    is_required : bool
        It has no default.
    is_fixed : bool
        The user set it, so the suite must not change it.
    choices : tuple of str
        The strings that its annotation, scikit-learn's constraints or its numpydoc entry allow.
    mentioned_values : frozenset of str
        The words in the docstring, and the string constants in the code, that it might accept.
    """

    name: str
    role: Role = "other"
    value: object = None
    is_required: bool = False
    is_fixed: bool = False
    choices: tuple[str, ...] = ()
    mentioned_values: frozenset[str] = frozenset()
