"""The enclosures hold the 50-digit reference's values, and are narrow enough to be of use."""

import mpmath
import numpy as np
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st

from pca_reference import pca, pca_from_covariance
from pca_reference.leading import Enclosure, prove_leading, prove_leading_from_covariance, spectrum, table
from pca_vectors import load_corpus
from tests.leading.agreement import SplitSource, assert_agrees, assert_encloses


@pytest.mark.parametrize("vector", load_corpus(), ids=lambda vector: vector.id)
def test_agrees_on_the_corpus(vector):
    data, options = vector.array(), {"standardize": vector.standardize}
    if vector.kind == "matrix":
        prove, reference = prove_leading_from_covariance, pca_from_covariance(data, **options)
    else:
        options["ddof"] = vector.ddof
        prove, reference = prove_leading, pca(data, **options)
    for k in {1, min(data.shape)}:
        result = prove(data, k, **options)
        assert_agrees(result, reference, max_axis_count=4)
        assert result.largest_proved
        if reference.rank:
            max_radius = 1e-8 if vector.dtype == "float32" else 1e-13
            assert result.variances.radius.max() < max_radius * result.variances.hi[0]


@st.composite
def draw_tables(draw):
    generator = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = draw(st.integers(2, 24)), draw(st.integers(1, 9))
    dtype = np.dtype(draw(st.sampled_from(["float64", "float64", "float32", "float16", "int64", "uint64"])))
    data = generator.standard_normal(shape)
    if draw(st.booleans()):  # exact ties and zeros
        data = np.rint(data)
    if draw(st.booleans()):
        data = data[:, generator.integers(0, shape[1], shape[1])]
    mask = generator.random(shape) < generator.choice([0.3, 0.7, 1.0], shape[1])
    if dtype.kind != "f":
        offsets = generator.choice([100, 2**40, 2**62], shape[1])
        spreads = generator.choice([1, 2**58], shape[1])
        return (((data * spreads).astype(np.int64) + offsets) * mask).astype(dtype)
    limits = np.finfo(dtype)
    data += draw(st.sampled_from([0, 1])) * 2.0 ** generator.uniform(0, limits.nmant, shape[1])
    data *= 2.0 ** -generator.uniform(0, draw(st.sampled_from([0, 8, 60])), shape[1])
    exponent = draw(st.sampled_from([0, limits.minexp - 3, limits.maxexp - 2]))
    return (np.ldexp(data / max(np.abs(data).max(), 1), exponent) * mask).astype(dtype)


@settings(max_examples=200, derandomize=True, database=None, deadline=None)
@given(draw_tables(), st.sampled_from(["array", "partitions", "sparse"]), st.booleans(), st.data())
def test_agrees_on_generated_tables(X, form, sliced, data):
    k, ddof = data.draw(st.integers(1, min(X.shape))), data.draw(st.integers(0, 1))
    standardize = data.draw(st.booleans()) and not (X[0] == X).all(axis=0).any()
    source = SplitSource(X, 4) if form == "partitions" else X
    if form == "sparse" and X.dtype != np.float16:
        source = scipy.sparse.csc_array(X)
    result = prove_leading(source, k, standardize=standardize, ddof=ddof, sliced=sliced)
    reference = pca(X, standardize=standardize, ddof=ddof)
    assert_agrees(result, reference)

    vectors = np.random.default_rng(0).standard_normal((2, X.shape[1]))
    with mpmath.workdps(70):
        covariance = np.array([list(row) for row in reference.covariance], dtype=object)
        expected = vectors.astype(object).dot(covariance)
        assert_encloses(result.apply_covariance(vectors), expected, mpmath.mpf(4) ** result.unit_exponent)

        centered = X.astype(object) - np.array(list(reference.mean), dtype=object)
        scales = [mpmath.sqrt(value) for value in reference.column_variances]
        expected = (centered / (scales if standardize else mpmath.mpf(2) ** result.unit_exponent)).dot(
            vectors.T
        )
        axes = Enclosure.from_floats(vectors)
        for rows, first, second, bounds in result.table.centering.iterate_projections(X, axes, sliced):
            errors = expected[rows] - first - second
            assert all(
                mpmath.norm(list(column)) <= bound for column, bound in zip(errors.T, bounds, strict=True)
            )


@pytest.mark.parametrize("sparse", [False, True], ids=["dense", "sparse"])
@pytest.mark.parametrize("shape", [(400, 130), (120, 260)], ids=["tall", "wide"])
def test_lanczos_and_many_blocks_agree(monkeypatch, shape, sparse):
    monkeypatch.setattr(spectrum, "LANCZOS_FROM_ORDER", 0)
    monkeypatch.setattr(spectrum, "_EXTRA_PAIRS", 2)
    monkeypatch.setattr(spectrum, "solve_completely", None)
    monkeypatch.setattr(table, "_BLOCK_LENGTHS", (64, 64))
    monkeypatch.setattr(table, "_SPARSE_BLOCK_ENTRIES", 4000)
    generator = np.random.default_rng(1)
    X = generator.standard_normal(shape) * (generator.random(shape) < 0.2)
    X[:, 0] += 1e9
    result = prove_leading(scipy.sparse.csr_matrix(X) if sparse else X, 4, standardize=sparse)
    assert_agrees(result, pca(X, standardize=sparse))
    assert result.variances.radius.max() < 2e-16 * result.variances.hi[0]
    assert result.axis_errors.max() < 1e-13
