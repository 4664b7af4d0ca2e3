"""Matrices whose eigenpairs are known exactly, and exact comparisons with them."""

import random
from decimal import Decimal
from fractions import Fraction

import numpy as np

METHODS = ["refine", "jacobi", "svd"]


def to_fraction(number):
    """The exact value of an mpmath number, or of a decimal string."""
    if isinstance(number, str):
        return Fraction(Decimal(number))
    sign, mantissa, exponent, _ = map(int, number._mpf_)
    return (-1) ** sign * mantissa * Fraction(2) ** exponent


def make_rational_axes(order, seed):
    """An orthogonal matrix of fractions: a product of reflections."""
    draw = random.Random(seed)
    axes = np.eye(order, dtype=object)
    for _ in range(3):
        normal = np.array([Fraction(draw.choice([-1, 1]) * draw.randint(1, 9)) for _ in range(order)])
        axes = axes - np.outer(axes.dot(normal), normal) * (2 / normal.dot(normal))
    return axes


def make_planted(variances, seed=0):
    """A covariance with these variances, and its axes as rows."""
    axes = make_rational_axes(len(variances), seed)
    return (axes.T * [Fraction(value) for value in variances]).dot(axes), axes


def get_all_strings(result):
    fields = ["variances", "ratios", "cumulative_ratios", "total_variance", "mean", "column_variances"]
    fields += ["components", "loadings", "scores", "covariance"]
    return {field: result.rounded(field) for field in fields} | {"one": result.rounded("communalities", 1)}
