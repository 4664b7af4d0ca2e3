"""Ball arithmetic encloses the exact result for every point of its operands."""

import operator
import random
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from mpmath import mp

from pca_reference.balls import Ball, FixedMatrix, FixedVector, enclose_pi, enclose_power_of_ten
from tests.reference.planted import to_fraction


def get_ends(ball):
    return [(ball.midpoint + sign * ball.radius) * Fraction(2) ** ball.exponent for sign in (-1, 1)]


def assert_encloses(ball, value):
    low, high = get_ends(ball)
    assert low <= value <= high


def draw_ball(draw):
    midpoint = draw.choice([-1, 1]) * (draw.getrandbits(draw.choice([3, 60, 200])) + 2)
    return Ball(midpoint, (abs(midpoint) - 1) >> draw.choice([1, 20, 100, 300]), draw.randint(-90, 90))


@pytest.mark.parametrize("seed", range(3))
def test_scalar_operations(seed):
    draw = random.Random(seed)
    for _ in range(150):
        left, right = draw_ball(draw), draw_ball(draw)
        for operation, x, y in product(
            (operator.add, operator.sub, operator.mul), get_ends(left), get_ends(right)
        ):
            assert_encloses(operation(left, right), operation(x, y))
        positive = left if left.midpoint > 0 else -left
        low, high = get_ends(positive.sqrt())
        for x in get_ends(positive):
            assert_encloses(positive.invert(), 1 / x)
            assert max(low, 0) ** 2 <= x <= high**2
            assert_encloses(Ball.from_rational(-x / 7, 20), -x / 7)
            assert positive.get_bounds(-3)[0] <= x / 8 <= positive.get_bounds(-3)[1]


@pytest.mark.parametrize("seed", range(20))
def test_vector_operations(seed):
    draw = random.Random(seed)
    balls = [[draw_ball(draw) for _ in range(3)] for _ in range(4)]
    *rows, vector = (FixedVector.from_balls(row, 40) for row in balls)
    matrix = FixedMatrix(rows, 3, rows[0].bits - 5)
    for _ in range(8):
        values = np.array([[draw.choice(get_ends(ball)) for ball in row] for row in balls])
        for actual, expected in [
            (matrix.multiply_column(vector), values[:3].dot(values[3])),
            (matrix.multiply_row(vector), values[3].dot(values[:3])),
            (vector.multiply(balls[0][0]), values[3] * values[0, 0]),
        ]:
            for ball, value in zip(actual.to_balls(), expected, strict=True):
                assert_encloses(ball, value)


@pytest.mark.parametrize("bits", [20, 300])
def test_constants(bits):
    with mp.workprec(bits + 100):
        assert_encloses(enclose_pi(bits), to_fraction(+mp.pi))
    assert enclose_pi(bits).has_radius_below(14 - bits)
    for exponent in (0, 7, -7, 1001, -1001):
        assert_encloses(enclose_power_of_ten(exponent, bits), Fraction(10) ** exponent)
