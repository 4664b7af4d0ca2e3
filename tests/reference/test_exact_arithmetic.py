"""The floating-point routes to exact products, against Python's integers."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest

from pca_reference import limbs, moments
from pca_reference.balls import FixedVector, LimbVector
from pca_reference.long_columns import SliceBlock, SlicedColumns, read_long_columns
from pca_reference.moments import compute_column_moments
from pca_reference.mpmath_numbers import convert_vectors
from pca_reference.reading import Source
from pca_reference.residuals import measure_vectors
from pca_reference.standardizing import DeviationBlock
from pca_reference.tables import SLICE_BITS


def make_arrays():
    draw = np.random.default_rng(0)
    shape = (2100, 3)
    normal = draw.normal(size=shape)
    extremes = [5e-324, -1.7976931348623157e308, 0.0, -0.0, 1.0, 2.2250738585072014e-308]
    return {
        "normal": normal,
        "Fortran order": np.asfortranarray(normal),
        "big-endian": normal.astype(">f8"),
        "all ones in binary": np.full(shape, -np.nextafter(2.0, 0)),
        "the whole float range": draw.choice(extremes, (250, 3)),
        "subnormal": normal * 1e-320,
        "a zero column": normal * [1e-30, 0, 1e30],
        "zeros": np.zeros(shape),
        "float32": (normal * 10.0 ** draw.integers(-44, 37, shape)).astype(np.float32),
        "float16": normal.astype(np.float16),
        "int8": draw.integers(-128, 128, shape, dtype=np.int8),
        "int64": draw.choice(np.array([-(2**63), 2**63 - 1, -(2**40), 1 - 2**40, -1]), shape),
        "uint64": draw.choice(np.array([2**64 - 1, 2**63, 0], dtype=np.uint64), shape),
        "past int64": draw.choice(np.array([2**63, 2**64 - 1, 5], dtype=object), shape),
        "long integers": draw.integers(-(2**62), 2**62, shape).astype(object) ** 3,
    }


@pytest.mark.parametrize("name", make_arrays())
def test_moments_are_exact(name):
    array = make_arrays()[name]
    table = Source("X", array).read()
    entries = table.get_integers(0, len(array))
    assert (entries * table.units == np.frompyfunc(Fraction, 1, 1)(array.astype(object))).all()
    sums, products = compute_column_moments(table)
    assert (sums == entries.sum(axis=0)).all()
    assert (products == entries.T.dot(entries)).all()


def assert_combinations_are_enclosed(columns, entries, weights, shift):
    for vector, expected in zip(columns.combine(weights, shift), weights.dot(entries.T), strict=True):
        assert vector.error == 1 << vector.bits
        errors = (vector.to_fixed().entries << shift) - (expected << vector.bits)
        assert abs(errors).max() <= vector.error << shift


def join_slices(blocks):
    parts = [
        sum(slices[:, s].astype(np.int64).astype(object) << SLICE_BITS * p for s, p in enumerate(positions))
        for positions, slices in blocks
    ]
    return np.concatenate(parts)


@pytest.mark.parametrize("name", make_arrays())
def test_combinations_of_the_rows_of_wide_data_are_within_their_error(name):
    array = make_arrays()[name]
    table = Source("X", array.T).read().transpose()
    entries, columns = table.get_integers(0, len(array)), read_long_columns(table)
    assert (entries * table.units[0] == np.frompyfunc(Fraction, 1, 1)(array.astype(object))).all()
    assert (columns.compute_gram(0) == entries.T.dot(entries)).all()
    assert (columns.get_row(len(array) - 1) == entries[-1]).all()
    weights = np.array([[3**100, -(2**159), 2**160 - 1], [0, 1, -1]], dtype=object)
    for shift in (0, 61, 600):
        assert_combinations_are_enclosed(columns, entries, weights, shift)


@pytest.mark.parametrize("weight_count", [1, 50, 130])
@pytest.mark.parametrize(("positions", "column_count"), [([0], 32), ([5, 2, 1, 0], 7)])
def test_combinations_with_the_largest_limbs_and_slices(positions, column_count, weight_count):
    """With one slice, the sums approach 2^53. With many rows of weights, zero limbs are skipped."""
    draw = random.Random(weight_count)
    offsets = np.random.default_rng(0).integers(1, 10, (5, len(positions), column_count))
    blocks = [SliceBlock(positions, 2.0**SLICE_BITS - offsets)]
    columns, entries = SlicedColumns(blocks), join_slices(blocks)
    width = columns.combine(entries[:1], 0)[0].width
    # At some shift, these runs of ones align with the limbs, which are then near 2^(width − 1).
    pattern = sum((1 << width - 1) - 1 << width * k for k in range(7))
    noise = [[draw.getrandbits(width - 6) << 3 * width for _ in entries.T] for _ in range(weight_count)]
    weights = pattern - np.array(noise, dtype=object)
    for shift in range(150, 150 + width):
        assert_combinations_are_enclosed(columns, entries, weights, shift)


@pytest.mark.parametrize("error_bits", range(40, 220, 7))
def test_a_truncated_gram_matrix_is_within_the_requested_error(error_bits):
    blocks = [SliceBlock([4, 3, 2, 1, 0], np.full((63, 5, 4), 2.0**SLICE_BITS))]
    entries = join_slices(blocks)
    errors = entries.T.dot(entries) - SlicedColumns(blocks).compute_gram(1 << error_bits)
    norm = abs(errors).sum(axis=1).max()  # the 2-norm, as all entries are equal
    assert norm <= 1 << error_bits
    assert norm or error_bits < 60


@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize("name", ["normal", "large mean", "mixed units", "integers", "two values"])
def test_standardised_slices_are_within_two_of_the_exact_values(name, center):
    normal = np.random.default_rng(1).normal(size=(400, 6))
    array = {
        "normal": normal,
        "large mean": normal + 1e13,
        "mixed units": normal * np.logspace(-150, 150, 400)[:, None],
        "integers": (normal * 9).astype(int) + np.arange(6),
        "two values": np.eye(6, dtype=int)[np.arange(400) % 6] * (2**SLICE_BITS - 1),
    }[name]
    table = Source("X", array.T).read().transpose()
    entries = table.get_integers(0, 400)
    deviations = entries * 6 - entries.sum(axis=1)[:, None] if center else entries
    block = DeviationBlock(read_long_columns(table).blocks[0], center)
    squares = (deviations * deviations).sum(axis=1)
    assert (block.squares == squares).all()
    for bits in (18, 19, 20, 238):
        magnitudes = np.frompyfunc(math.isqrt, 1, 1)((deviations**2 << 2 * bits + 16) // squares[:, None])
        expected = np.where(deviations < 0, -magnitudes, magnitudes)  # within 1, with 8 more bits
        assert abs((join_slices([block.standardize(bits)]) << 8) - expected).max() < (2 << 8) - 1
    with np.errstate(under="ignore"):
        assert np.allclose(block.estimate_standardized(), (expected / 2**246).astype(float), 0, 1e-14)


@pytest.mark.parametrize("width", [1, 20, 29, 53])
def test_signed_fields_are_differences_of_rounded_values(width):
    draw = random.Random(width)
    values = [0, 1, -1, 2**100 - 1, -(2**100), *(draw.randint(-(2**120), 2**120) for _ in range(20))]
    starts = np.arange(-60, 130, 3)

    def round_shifted(value, start):
        return math.floor(value / Fraction(2) ** start + Fraction(1, 2))

    expected = [
        [round_shifted(value, start) - (round_shifted(value, start + width) << width) for value in values]
        for start in starts.tolist()
    ]
    assert (
        limbs.read_signed_fields(np.array(values, dtype=object), starts, np.array([width])).tolist()
        == expected
    )


@pytest.mark.parametrize("width", [13, 28, 52])
@pytest.mark.parametrize("shape", [(1, 300), (3, 5), (9, 40)])
def test_the_largest_limbs_join_without_a_carry(width, shape):
    stack = np.random.default_rng(width).choice([-1, 0, 1], shape) << limbs.MAX_LIMB_BITS
    stack[:, :2] = [-(1 << limbs.MAX_LIMB_BITS), 1 << limbs.MAX_LIMB_BITS]
    expected = sum(limb.astype(object) << width * s for s, limb in enumerate(stack[::-1]))
    assert (limbs.join_limbs(stack, width) == expected).all()


@pytest.mark.parametrize("addend_bits", [20, 70])
def test_a_sparse_sum_may_need_more_limbs(addend_bits):
    vector = LimbVector(np.array([[1.0, -2.0, 3.0], [2.0**52, -5.0, 0.0]]), 28, 40, 3)
    addend = FixedVector(np.array([-(3**90), 12345], dtype=object), addend_bits, 5)
    expected = vector.to_fixed().entries * Fraction(1, 2**40)
    expected[[0, 2]] += addend.entries * Fraction(1, 2**addend_bits)
    input_error = Fraction(3, 2**40) + Fraction(5, 2**addend_bits)
    for form in (vector, vector.to_fixed()):
        entries, bits, error = form.add_sparse([0, 2], addend).to_fixed()
        assert abs(entries - expected * 2**bits).max() + input_error * 2**bits <= error


def test_long_sums_are_emptied_before_they_overflow():
    total = moments.SliceAccumulator((1,))
    for _ in range(5000):
        total.add(1, np.array([2.0**52]))
    assert total.get_total()[0] == 5000 << 52 + SLICE_BITS


@pytest.mark.parametrize("width", range(13, 25))
@pytest.mark.parametrize("count", [1, 2, 9])
def test_limbs_round_trip(width, count):
    draw, top = random.Random(width), 2 ** (count * width - 2) - 1
    values = np.array([0, 1, -1, top, -top] + [draw.randint(-top, top) for _ in range(20)], dtype=object)
    stack = limbs.split_limbs(values, count, width)
    assert abs(stack).max() <= 2 ** (width - 1)
    assert (
        sum(limb.astype(int).astype(object) << width * s for s, limb in enumerate(stack[::-1])) == values
    ).all()
    assert (limbs.join_limbs(stack, width) == values).all()
    assert (limbs.join_limbs(limbs.carry_limbs(stack * 37, width), width) == values * 37).all()


@pytest.mark.parametrize("shift", [0, 7, 150])
@pytest.mark.parametrize("is_extreme", [False, True], ids=["random", "largest limbs"])
def test_residual_norms_and_squares_through_limbs(shift, is_extreme):
    draw, order = random.Random(shift), 40

    def draw_integers(shape, bits):
        if is_extreme:  # for limbs of 20 to 23 bits, depending on the row
            widths = np.arange(shape[0]) % 4 + 20
            rows = [
                -sum(1 << k * width - 1 for k in range(1, bits // width + 1)) for width in widths.tolist()
            ]
            return np.outer(np.array(rows, dtype=object), np.ones(shape[1], dtype=object))
        return np.array(
            [[draw.randint(-(2**bits), 2**bits) for _ in range(shape[1])] for _ in range(shape[0])]
        )

    matrix, vectors = draw_integers((order, order), 90), draw_integers((order, order), 200)
    values = draw_integers((order, 1), 90 + shift)[:, 0]
    matrix[0], vectors[0, 1:], values[0] = (
        [5] + [0] * (order - 1),
        0,
        (5 << shift) + 1,
    )  # a cancelling residual
    norms, squares = measure_vectors(matrix, shift, values, vectors)
    residuals = (vectors.dot(matrix) << shift) - vectors * values[:, None]
    assert squares == (vectors * vectors).sum(axis=1).tolist()
    for norm, square in zip(norms, (residuals * residuals).sum(axis=1), strict=True):
        assert square <= norm**2 <= 16 * square


@pytest.mark.parametrize("digits", [1, 16, 17, 36, 50, 55, 70])
@pytest.mark.parametrize("width", [17, 24])
def test_numbers_made_from_limbs_equal_those_made_from_integers(digits, width):
    draw, bits = random.Random(digits), 250
    entries = [0, 1, -1, 2**bits, -(2**bits), 3 << bits - 2, 5 << bits - 70, 2**bits - 1]
    entries += [sign * (2**k - 2**j) for sign in (1, -1) for k in (250, 190, 140) for j in range(0, k, 9)]
    entries += [draw.randint(-(2**bits), 2**bits) >> draw.choice([0, 0, 70, 140]) | 1 for _ in range(600)]
    entries = np.array(entries, dtype=object)
    stack = limbs.split_fully(entries, bits + 1, width)
    stack[1:-1] += 2.0**25  # the same numbers, with carries pending
    stack[2:] -= 2.0 ** (25 + width)
    actual, expected = convert_vectors(
        [LimbVector(stack, width, bits, 1), FixedVector(entries, bits, 1)], digits
    )
    assert [number._mpf_ for number in actual] == [number._mpf_ for number in expected]
