"""Each operation's radius covers its error, by comparison with exact fractions."""

import operator
from fractions import Fraction

import numpy as np
import pytest

from pca_reference.leading import Enclosure
from pca_reference.leading.products import Factor, GramSum, multiply_rows, sum_entries, sum_squares

to_fractions = np.frompyfunc(Fraction, 1, 1)


def draw_enclosure(seed, shape, relative_radius):
    """Return an enclosure of positive numbers, and exact values at the ends of its intervals."""
    generator = np.random.default_rng(seed)
    hi = generator.uniform(1, 2, shape) * 2.0 ** generator.integers(-3, 3, shape)
    enclosure = Enclosure.from_sum(hi, hi * generator.uniform(-1, 1, shape) * 2.0**-53, hi * relative_radius)
    return enclosure, get_midpoints(enclosure) + to_fractions(enclosure.radius)


def get_midpoints(enclosure):
    return to_fractions(enclosure.hi) + to_fractions(enclosure.lo)


def assert_covers(enclosure, expected, max_relative_radius):
    assert (abs(get_midpoints(enclosure) - expected) <= to_fractions(enclosure.radius)).all()
    assert (enclosure.lower <= expected).all()
    assert (expected <= enclosure.upper).all()
    assert enclosure.radius.max() <= max_relative_radius * np.abs(enclosure.hi).max()


@pytest.mark.parametrize("radius", [0, 1e-20, 1e-3])
@pytest.mark.parametrize("operation", [operator.add, operator.sub, operator.mul, operator.truediv])
def test_elementwise_operations(operation, radius):
    (left, exact_left), (right, exact_right) = draw_enclosure(0, 200, radius), draw_enclosure(1, 200, radius)
    assert_covers(operation(left, right), operation(exact_left, exact_right), 3 * radius + 1e-29)


@pytest.mark.parametrize("radius", [0, 1e-3])
def test_square_root(radius):
    enclosure, exact = draw_enclosure(0, 200, radius)
    root = enclosure.sqrt()
    assert ((get_midpoints(root) - to_fractions(root.radius)) ** 2 <= exact).all()
    assert ((get_midpoints(root) + to_fractions(root.radius)) ** 2 >= exact).all()
    assert (root.radius <= (2 * radius + 1e-29) * root.hi).all()


@pytest.mark.parametrize("radius", [0, 1e-9])
@pytest.mark.parametrize(("sliced", "max_radius"), [(True, 1e-19), (False, 1e-12)])
def test_products_of_positive_rows(sliced, max_radius, radius):
    left, exact_left = draw_enclosure(0, (3, 500), radius)
    right, exact_right = draw_enclosure(1, (2, 500), radius)
    max_radius += 6 * radius
    assert_covers(multiply_rows(left, right, sliced), exact_left.dot(exact_right.T), max_radius)
    factor = Factor.from_enclosure(left, sliced)
    assert_covers(sum_entries(factor), exact_left.sum(axis=1), max_radius)
    assert_covers(sum_squares(factor), (exact_left**2).sum(axis=1), max_radius)

    first, second, third = (GramSum(Factor.from_enclosure(left[:, start::3], sliced)) for start in range(3))
    for total in (first + second + third, third + (first + second)):
        assert_covers(total.enclose_rows(slice(None)), exact_left.dot(exact_left.T), max_radius)


def test_heads_multiply_exactly_just_below_a_power_of_two():
    rows = np.random.default_rng(0).uniform(0.999, 1, (2, 1024))  # the norms are just below 32
    head = Factor.from_parts(rows, np.zeros_like(rows)).head
    assert (to_fractions(head @ head.T) == to_fractions(head).dot(to_fractions(head).T)).all()
