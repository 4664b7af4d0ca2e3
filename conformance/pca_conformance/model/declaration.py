"""What a candidate says about itself: its shape, conventions and limits."""

from __future__ import annotations

import dataclasses
import json
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pca_conformance.model.attribute_paths import parse_path
from pca_conformance.model.errors import format_suggestion
from pca_conformance.model.outputs import METHODS, OUTPUT_KEYS

ATTRIBUTE = "pca_conformance"

# In the order in which they appear in case ids.
OPTION_NAMES = (
    *("standardize", "whiten", "share", "weights", "matrix", "sparse", "frame", "batches", "partitions"),
    *("default_count", "auto_rank", "uncentred", "column_weights", "solver_choice", "flags", "likelihood"),
    *("row_statistics", "lengths", "accessors", "copies", "seed", "complex", "imputation"),
)
LAYOUTS = ("fortran", "strided", "reversed", "read-only")
DIVISORS = ("n-1", "n", "1")
DTYPES = ("float64", "float32", "integer")
# Formats that operands and results are rounded to, while sums and solvers run in float32.
REDUCED_FORMAT_BITS = {"tf32": 11, "float16": 11, "bfloat16": 8}
PRECISIONS = ("float64", "float32", *REDUCED_FORMAT_BITS)
LOADINGS = ("correlations", "axes", "scaled-axes")

Declared = TypeVar("Declared")


def get_divisor(name: str, row_count: int) -> int:
    """Return the value of an item of DIVISORS for a table of `row_count` rows."""
    return {"n-1": row_count - 1, "n": row_count, "1": 1}[name]


def _choose_one(*choices: str, default: str | None = None) -> Any:
    return field(default=default, metadata={"choices": choices})


def _choose_many(*choices: str, default: tuple[str, ...] = ()) -> Any:
    return field(default=default, metadata={"choices": choices})


def _map_names(*keys: str) -> Any:
    return field(default_factory=dict, metadata={"keys": keys})


@dataclass(frozen=True)
class Declaration:
    """Every key is explained in `docs/candidates.md`. A convention left as None is inferred."""

    input: str = _choose_one("data", "centred", "standardized", "covariance", "correlation", default="data")
    observations: str = _choose_one("rows", "columns", default="rows")
    axes: str = _choose_one("rows", "columns", default="rows")
    returns: tuple[str, ...] = _choose_many(*OUTPUT_KEYS, "_")
    options: tuple[str, ...] = _choose_many(*OPTION_NAMES)
    solvers: Mapping[str, list[str]] = field(default_factory=dict)
    array: str | None = None
    device: str | None = None
    attributes: Mapping[str, str] = _map_names(*OUTPUT_KEYS, *METHODS, "fit")
    arguments: Mapping[str, str] = _map_names("data", "k", "share", "standardize", "whiten", "weights")
    parameters: Mapping[str, Any] = field(default_factory=dict)

    standardize: bool = False
    divisor: str | None = _choose_one(*DIVISORS)
    scaler_divisor: str | None = _choose_one(*DIVISORS)
    loadings: str | None = _choose_one(*LOADINGS)
    scores: str = _choose_one("centred", "uncentred", "whitened", "unit-norm", default="centred")
    precision: str | None = _choose_one(*PRECISIONS)
    integer_precision: str | None = _choose_one(*PRECISIONS)
    float32_precision: str | None = _choose_one(*PRECISIONS[1:])
    missing: str | None = _choose_one("drop-rows", "impute-mean", "iterative")
    overwrites_input: bool = False

    tolerance: float = 0.0
    grade: str | None = _choose_one("svd", "relative")

    min_rows: float = 0
    max_rows: float = math.inf
    min_columns: float = 0
    max_columns: float = math.inf
    max_components: float = math.inf
    wide: bool = True
    k: str = _choose_one("any", "below-full", "full", default="any")
    dtypes: tuple[str, ...] = _choose_many(*DTYPES, default=DTYPES)
    without: tuple[str, ...] = _choose_many(*OPTION_NAMES, *LAYOUTS)
    time_limit: float = 30.0
    start_limit: float = 120.0

    def __post_init__(self) -> None:
        for key in dataclasses.fields(self):
            object.__setattr__(self, key.name, _validate_value(key, getattr(self, key.name)))
        if self.tolerance >= 1:
            raise ValueError("tolerance is a relative error, and must be below 1")
        if not (self.time_limit and self.start_limit):
            raise ValueError("time_limit and start_limit must be above 0 seconds")

    def merge(self, changes: Mapping[str, Any]) -> Declaration:
        """Return a copy with `changes`, whose keys may be spelt with hyphens, as in TOML."""
        changes = {name.replace("-", "_"): value for name, value in changes.items()}
        names = [key.name for key in dataclasses.fields(self)]
        for name in changes:
            if name not in names:
                raise ValueError(f"unknown declaration {name!r}{format_suggestion(name, names)}")
        return dataclasses.replace(self, **changes)

    def get_changed_keys(self) -> dict[str, Any]:
        """Return the keys that differ from their defaults."""
        defaults = vars(Declaration())
        return {name: value for name, value in vars(self).items() if value != defaults[name]}

    @property
    def takes_matrix_only(self) -> bool:
        return self.input in ("covariance", "correlation")

    @property
    def always_standardizes(self) -> bool:
        return self.standardize or self.input in ("standardized", "correlation")

    @property
    def has_whitened_scores(self) -> bool:
        return self.scores in ("whitened", "unit-norm")

    def get_working_precision(self, dtype: str) -> str:
        """Return the precision of the arithmetic on input of this dtype: float64 or float32."""
        return "float64" if self.get_working_format(dtype) == "float64" else "float32"

    def get_working_format(self, dtype: str) -> str:
        """Return the item of PRECISIONS that results for input of this dtype are held to."""
        name = (dtype not in DTYPES[:2] and self.integer_precision) or self.precision or "float64"
        if dtype == "float32" or name == "float32":
            return self.float32_precision or (name if name in REDUCED_FORMAT_BITS else "float32")
        return name


def _validate_value(key: dataclasses.Field[Any], value: Any) -> Any:
    choices = key.metadata.get("choices")
    if isinstance(key.default, tuple):
        value = tuple(value) if isinstance(value, list | tuple) else (value,)
        is_valid, expected = all(item in (choices or ()) for item in value), f"names from {choices}"
    elif choices:
        value = "1" if value == 1 else value
        is_valid, expected = value in choices or value is key.default, f"one of {choices}"
    elif isinstance(key.default, bool):
        is_valid, expected = isinstance(value, bool), "true or false"
    elif key.name in ("array", "device"):
        is_valid = value is None or (isinstance(value, str) and bool(re.fullmatch(r"[\w.:-]+", value)))
        expected = "a name, such as " + ("'torch'" if key.name == "array" else "'cuda:0'")
    elif keys := key.metadata.get("keys"):
        is_valid = isinstance(value, Mapping) and all(isinstance(name, str) for name in value.values())
        expected = "a table of strings"
        for name in value if is_valid else ():
            if name not in keys:
                raise ValueError(f"{key.name} has the unknown key {name!r}{format_suggestion(name, keys)}")
            if key.name == "attributes" and value[name]:
                parse_path(value[name])
    elif key.name == "parameters":
        is_valid = isinstance(value, Mapping) and all(str(name).isidentifier() for name in value)
        expected = 'keywords and their values, such as {"solver": "svd"}'
    elif key.name == "solvers":
        is_valid = isinstance(value, Mapping) and len(value) <= 1
        is_valid = is_valid and all(isinstance(names, list | tuple) for names in value.values())
        expected = 'one keyword and its values, such as {"method": ["eigen", "svd"]}'
    else:
        is_valid = isinstance(value, int | float) and not isinstance(value, bool) and value >= 0
        expected = "a number that is not negative"
    if not is_valid:
        raise ValueError(f"{key.name} must be {expected}, not {value!r}")
    return value


def format_declaration(keys: Mapping[str, Any]) -> list[str]:
    """Return one line of TOML for each key."""

    def format_value(value: Any) -> str:
        if isinstance(value, Mapping):
            return "{" + ", ".join(format_declaration(value)) + "}"
        return json.dumps(value, ensure_ascii=False, default=repr)

    return [f"{key} = {format_value(value)}" for key, value in keys.items()]


def declare(**keys: Any) -> Callable[[Declared], Declared]:
    """Return a decorator that attaches a declaration to a function or class.

    Parameters
    ----------
    **keys
        Fields of `Declaration`, as in ``@declare(returns="scores")``.
    """
    Declaration().merge(keys)

    def attach(candidate: Declared) -> Declared:
        setattr(candidate, ATTRIBUTE, {**getattr(candidate, ATTRIBUTE, {}), **keys})
        return candidate

    return attach
