"""The content of a vector file, as attributes. Every JSON key is named here, apart from its attribute."""

from __future__ import annotations

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np

from .inputs import decode_values, expand_input

Entry = TypeVar("Entry", str, list[str])


@dataclass(frozen=True)
class _ExpectedFields(Generic[Entry]):
    rank: int
    clusters: list[range]  # every component lies in one range of exactly equal variances
    total_variance: str
    variances: list[str]
    ratios: list[str]
    mean: list[Entry] | None  # of the raw columns; None for a matrix
    column_variances: list[str]  # of the raw columns
    components: list[list[Entry]]  # [component][column]
    loadings: list[list[Entry]]  # [component][column]
    score_rows: list[int]
    scores: list[list[Entry]]  # [index in score_rows][component]


class Expected(_ExpectedFields[str]):
    """The proved results, as decimal strings. Axes, loadings and scores may stop after the leading ones."""


class ComplexExpected(_ExpectedFields[list[str]]):
    """As `Expected`, but an entry of `mean`, `components`, `loadings` or `scores` is [real, imaginary]."""


def _decode_expected(block: dict[str, Any]) -> dict[str, Any]:
    return {
        "rank": block["rank"],
        "clusters": [range(start, stop) for start, stop in block["clusters"]],
        "total_variance": block["total_variance"],
        "variances": block["variances"],
        "ratios": block["ratios"],
        "mean": block["mean"],
        "column_variances": block["column_variances"],
        "components": block["components"],
        "loadings": block["loadings"],
        "score_rows": block["score_rows"],
        "scores": block["scores"],
    }


class _VectorFields:
    def __init__(self, document: dict[str, Any]) -> None:
        self.document = document
        self.id: str = document["id"]
        self.reason: str = document["reason"]
        self.source: str = document["source"]
        self.tags: tuple[str, ...] = tuple(document["tags"])
        self.kind: str = document["input"]["kind"]
        self.dtype: str = document["input"]["dtype"]
        self.shape: tuple[int, int] = tuple(document["input"]["shape"])
        self.standardize: bool = document["standardize"]
        self.ddof: int | None = document["ddof"]  # None for a matrix
        self.digits: int = document["digits"]
        self.budgets: dict[str, Any] = document["budgets"]
        self.published: dict[str, Any] | None = document.get("published")

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id}>"

    def exact_values(self) -> np.ndarray:
        """Return the input as the reference takes it: like `array()`, but decimal input stays text."""
        try:
            return decode_values(self.document["input"])
        except ValueError as error:
            raise ValueError(f"{self.id}: {error}") from None

    def array(self) -> np.ndarray:
        """Return a new array of the input.

        Returns
        -------
        numpy.ndarray
            Of the vector's `shape` and `dtype`. Decimal input is rounded to float64.

        Raises
        ------
        ValueError
            If the values do not match their checksum.
        """
        values = self.exact_values()
        return values.astype(np.float64) if self.dtype == "decimal" else values


class Vector(_VectorFields):
    """One real input with its proved PCA.

    Attributes
    ----------
    id, reason, source, tags, standardize, ddof, digits, budgets, published
        The fields of `docs/vector-format.md`.
    kind, dtype, shape
        The fields of `input`.
    expected : Expected
    document : dict
        The file's JSON.
    """

    @cached_property
    def expected(self) -> Expected:
        return Expected(**_decode_expected(self.document["expected"]))

    @cached_property
    def exact_in_binary(self) -> bool:
        """Whether `array()` holds exactly the values that were analysed."""
        if self.dtype != "decimal":
            return True
        return all(Decimal(cell) == Decimal.from_float(float(cell)) for cell in self.exact_values().flat)

    def expanded(self) -> Vector:
        """Return the same vector with explicit rows instead of a recipe."""
        return Vector(self.document | {"input": expand_input(self.document["input"])})


class ComplexVector(_VectorFields):
    """One complex input with its proved PCA. It has the attributes of `Vector`.

    Attributes
    ----------
    dtype : {"complex128", "complex64"}
        `array()` holds exactly the values that were analysed.
    expected : ComplexExpected
    """

    @cached_property
    def expected(self) -> ComplexExpected:
        return ComplexExpected(**_decode_expected(self.document["expected"]))
