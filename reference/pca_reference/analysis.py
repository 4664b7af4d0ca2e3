"""The two entry points."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

from pca_reference.cells import parse_exact_argument
from pca_reference.limits import check_boolean, check_digits, check_problem_size
from pca_reference.matrices import read_covariance
from pca_reference.problems import CovarianceProblem, Data, Problem
from pca_reference.reading import Source
from pca_reference.result import PCAResult
from pca_reference.wide import WideProblem


def pca(
    X: Any,
    digits: int = 50,
    standardize: bool = False,
    center: bool = True,
    ddof: Any = 1,
    method: str = "auto",
    divisor: Any = None,
) -> PCAResult:
    """Compute the principal components of data, with every digit proved.

    Parameters
    ----------
    X : array_like, data frame or ScaledIntegers, shape (n, m)
        One observation in each row. Each entry means its exact value.
    digits : int
        The digits to prove, from 1 to 10,000.
    standardize : bool
        Analyse the correlation matrix.
    center : bool
        Subtract the column means.
    ddof : number
        Sums of squares are divided by n − ddof.
    method : {"auto", "refine", "jacobi", "svd"}
        The solver. All give the same digits, and "auto" is "refine".
    divisor : number, optional
        Replaces n − ddof.

    Returns
    -------
    PCAResult
        min(n, m) components.

    Raises
    ------
    ValueError
        If an argument is invalid or exceeds a limit.
    UnprovedError
        If the proof needs more precision or exact algebra than the limits allow.

    Examples
    --------
    >>> pca([[2, 1], [-2, -1], [1, 2], [-1, -2]], digits=4).rounded("variances")
    ['6.000', '0.6667']
    """
    digits = check_digits(digits)
    source = Source("X", X)
    check_problem_size("X", *source.shape, digits, method)
    row_count, column_count = source.shape
    divisor = resolve_divisor(row_count, ddof, divisor)
    center, standardize = check_boolean("center", center), check_boolean("standardize", standardize)
    table = source.read()
    problem: Problem
    if column_count > row_count:
        problem = WideProblem(Data(table, center, divisor), standardize)
    else:
        problem = CovarianceProblem.from_data(table, center, divisor, standardize)
    _check_standardizing(source, problem)
    return PCAResult(problem, digits, method, source.names)


def pca_from_covariance(
    S: Any, digits: int = 50, standardize: bool = False, method: str = "auto"
) -> PCAResult:
    """Compute the principal components of a covariance or correlation matrix, with every digit proved.

    Parameters
    ----------
    S : array_like, data frame or ScaledIntegers, shape (m, m)
        A symmetric positive semidefinite matrix. Asymmetry and negative eigenvalues of the size of float
        rounding are repaired, and listed in the result's `adjustments`.
    digits, standardize, method
        As for `pca`.

    Returns
    -------
    PCAResult
        m components, with a mean of zero and no scores.

    Raises
    ------
    ValueError
        If an argument is invalid or exceeds a limit.
    UnprovedError
        If the proof needs more precision or exact algebra than the limits allow.
    """
    digits = check_digits(digits)
    source = Source("S", S)
    if source.shape[0] != source.shape[1]:
        raise ValueError(f"S must be square, but has {source.shape[0]} rows and {source.shape[1]} columns")
    check_problem_size("S", *source.shape, digits, method)
    scatter, scale, notes = read_covariance(source)
    problem = CovarianceProblem(scatter, scale, check_boolean("standardize", standardize))
    _check_standardizing(source, problem)
    return PCAResult(problem, digits, method, source.names, notes)


def resolve_divisor(row_count: int, ddof: Any, divisor: Any) -> Fraction:
    """Return `divisor` if it is given, and otherwise row_count − ddof."""
    if divisor is not None:
        if (exact_divisor := parse_exact_argument("divisor", divisor)) <= 0:
            raise ValueError(f"divisor must be positive, but is {divisor}")
        return exact_divisor
    exact_divisor = row_count - parse_exact_argument("ddof", ddof)
    if exact_divisor > row_count:
        raise ValueError(f"ddof must not be negative, but is {ddof}")
    if exact_divisor <= 0:
        raise ValueError(f"X has too few rows: {row_count}, and ddof={ddof} needs more than {ddof}")
    return exact_divisor


def _check_standardizing(source: Source, problem: Problem) -> None:
    if problem.standardize and not problem.diagonal.all():
        column = source.describe_column(problem.diagonal.tolist().index(0))
        raise ValueError(f"{source.name}, {column} is constant, so it cannot be standardised")
