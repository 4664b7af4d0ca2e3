"""Test matrices of the numerical literature. The tests compare them with their closed forms."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from math import comb

import numpy as np

from .build import ExactArray, append_negated_rows
from .definition import DTYPE_SUFFIXES, VectorDefinition


def _tabulate_entries(order: int, entry: Callable[[int, int], Fraction | int]) -> ExactArray:
    return np.array([[entry(i, j) for j in range(order)] for i in range(order)], dtype=object)


def _define_matrix(name: str, reason: str, values: np.ndarray, tags: str = "") -> VectorDefinition:
    return VectorDefinition(name, reason, values, f"classic {tags}", kind="matrix")


def make_hilbert_matrix(order: int) -> ExactArray:
    return _tabulate_entries(order, lambda i, j: Fraction(1, i + j + 1))


def make_wilkinson_matrix(order: int) -> ExactArray:
    """W⁺ plus 2I, which makes it positive definite."""
    return _tabulate_entries(order, lambda i, j: abs(i - order // 2) + 2 if i == j else int(abs(i - j) == 1))


def make_equicorrelation_matrix(order: int, correlation: Fraction) -> ExactArray:
    return _tabulate_entries(order, lambda i, j: 1 if i == j else correlation)


def make_autoregressive_matrix(order: int, correlation: Fraction) -> ExactArray:
    return _tabulate_entries(order, lambda i, j: correlation ** abs(i - j))


def make_second_difference_matrix(order: int) -> ExactArray:
    return _tabulate_entries(order, lambda i, j: {0: 2, 1: -1}.get(abs(i - j), 0))


def define_vectors() -> Iterator[VectorDefinition]:
    for bits, dtype in ((10, "float64"), (27, "float64"), (13, "float32")):
        rows = np.vstack([[1] * 4, np.identity(4, dtype=object) * Fraction(1, 2**bits)])
        reason = (
            f"Läuchli's matrix and its negative: XᵀX holds the small variances only in 1 + 2^-{2 * bits}."
        )
        yield VectorDefinition(
            f"lauchli-{bits}-{DTYPE_SUFFIXES[dtype]}",
            reason,
            append_negated_rows(rows),
            "classic graded sign-tie",
            dtype,
        )
    for order in (4, 8, 11):
        reason = (
            f"Hilbert's matrix of order {order}, rounded: each eigenvalue is a small fraction of the last."
        )
        yield _define_matrix(f"hilbert-{order}", reason, make_hilbert_matrix(order), "graded")
    reason = "Hilbert's matrix of order 6, scaled to a unit diagonal."
    yield replace(_define_matrix("hilbert-6-std", reason, make_hilbert_matrix(6), "graded"), standardize=True)
    reason = (
        "Six columns of Hilbert's matrix as data, whose covariance squares an already large condition number."
    )
    yield VectorDefinition("hilbert-data-12x6", reason, make_hilbert_matrix(12)[:, :6], "classic graded")
    reason = "Powers of twelve evenly spaced points, as in polynomial regression."
    powers = [[Fraction(i, 11) ** j for j in range(1, 7)] for i in range(12)]
    yield VectorDefinition("vandermonde-12x6", reason, powers, "classic graded row-order")
    for order in (7, 21):
        reason = f"Wilkinson's matrix of order {order} plus 2I: its largest eigenvalues come in close pairs."
        yield _define_matrix(f"wilkinson-{order}", reason, make_wilkinson_matrix(order), "clustered sign-tie")
    for name, order, correlation, reason in (
        ("positive", 6, "3/8", "One simple eigenvalue above a fivefold one."),
        ("negative", 5, "-3/16", "A fourfold eigenvalue above the simple one, whose axis is all ones."),
        ("singular", 5, "-1/4", "The least correlation that five variables can share."),
        ("near-one", 4, "1048575/1048576", "Every correlation is 1 - 2^-20."),
    ):
        values = make_equicorrelation_matrix(order, Fraction(correlation))
        yield _define_matrix(
            f"equicorrelation-{name}", reason, values, "sign-tie" + " start-vector" * (name == "negative")
        )
    for order in (5, 12):
        reason = f"The second-difference Toeplitz matrix of order {order}, whose axes are sines."
        yield _define_matrix(
            f"toeplitz-tridiagonal-{order}", reason, make_second_difference_matrix(order), "sign-tie"
        )
    for name, correlation in (("half", "1/2"), ("strong", "63/64")):
        reason = f"The Toeplitz correlations of an autoregressive series with coefficient {correlation}."
        yield _define_matrix(
            f"toeplitz-ar1-{name}", reason, make_autoregressive_matrix(8, Fraction(correlation)), "sign-tie"
        )
    reason = "A circulant matrix, whose eigenvalues come in exact pairs, some of them irrational."
    yield _define_matrix(
        "circulant-8",
        reason,
        _tabulate_entries(8, lambda i, j: {0: 3, 1: 1, 7: 1}.get(abs(i - j), 0)),
        "sign-tie",
    )
    reason = "The covariance min(i, j) of a random walk, whose axes are sines."
    yield _define_matrix("random-walk-9", reason, _tabulate_entries(9, lambda i, j: min(i, j) + 1))
    reason = "Pascal's matrix, whose eigenvalues come in reciprocal pairs."
    yield _define_matrix("pascal-7", reason, _tabulate_entries(7, lambda i, j: comb(i + j, i)), "graded")
