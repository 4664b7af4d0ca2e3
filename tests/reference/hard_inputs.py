"""Seeded tables that combine exact ties, exact dependence, tiny gaps and extreme scales."""

from fractions import Fraction

import numpy as np
import scipy.linalg


def _draw_base(random, shape):
    kind = random.integers(4)
    if kind == 0:
        return random.normal(size=shape)
    if kind == 1:
        return random.integers(-1, 2, shape) * (random.random(shape) < 0.4)
    if kind == 2:
        return np.eye(*shape) + np.eye(*shape, k=1) * 10.0 ** random.integers(-30, 30)
    return scipy.linalg.circulant(random.integers(-9, 9, shape[1]))[: shape[0]]


def _repeat_blocks(random, table, _):
    table = table[: len(table) // 2 + 1, : table.shape[1] // 2 + 1]
    mixer = np.array([[[1, 0], [0, 1]], [[3, 4], [-4, 3]]][random.integers(2)], dtype=object)
    return np.kron(mixer, np.vstack([table, -table]))


def _draw_powers(random, shape, max_exponent):
    exponents = random.integers(-max_exponent, max_exponent + 1, shape).astype(object)
    return np.frompyfunc(Fraction(10).__pow__, 1, 1)(exponents)


def _scale_columns(random, table, max_exponent):
    return table * _draw_powers(random, table.shape[1], max_exponent)


def _scale_rows(random, table, max_exponent):
    return table * _draw_powers(random, (len(table), 1), max_exponent)


def _reduce_rank(random, table, _):
    rank = table.shape[1] // 2 + 1
    return table[:, :rank].dot(random.integers(-3, 4, (rank, table.shape[1])).astype(object))


def _perturb_entry(random, table, max_exponent):
    table[0, 0] += Fraction(1, 10 ** int(random.integers(2 * max_exponent)))
    return table


def _add_offset(random, table, max_exponent):
    return table + _draw_powers(random, table.shape[1], max_exponent)


TRANSFORMS = [_repeat_blocks, _scale_columns, _scale_rows, _reduce_rank, _perturb_entry, _add_offset]


def draw_hard_input(seed, max_size, max_exponent):
    """Return a table of fractions, and options for `pca`."""
    random = np.random.default_rng(seed)
    table = np.frompyfunc(Fraction, 1, 1)(
        _draw_base(random, random.integers(2, max_size + 1, 2)).astype(object)
    )
    for index in random.permutation(len(TRANSFORMS))[: random.integers(4)]:
        table = TRANSFORMS[index](random, table, int(random.choice([3, max_exponent // 8 + 1, max_exponent])))
    has_constant_column = (table == table[0]).all(axis=0).any()
    options = {
        "standardize": bool(random.integers(2)) and not has_constant_column,
        "center": bool(random.integers(3)),
    }
    return table, options | {"ddof": 0, "digits": int(random.choice([2, 20, 50]))}
