"""The corpus as a whole: its size, its names, and that each vector is what its tags say."""

import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from pca_vectors import TAGS, load_corpus, load_folder
from pca_vectors.families import collect_definitions
from pca_vectors.files import CORPUS
from tests.vectors.support import VECTORS, iterate_leaves, select_tagged


def test_every_file_is_valid_and_has_a_family():
    ids = [vector.id for vector in load_folder(CORPUS)]
    assert ids == [vector.id for vector in load_corpus()] == list(collect_definitions())


def test_ids_are_permanent():
    """Users' known-failure files name them. Add new ids to the list, and never remove one."""
    assert Path(__file__).with_name("ids.txt").read_text().split() == list(VECTORS)


def test_the_corpus_size_is_within_its_bounds():
    assert len(VECTORS) >= 250
    assert sum(np.prod(vector.shape) for vector in VECTORS.values()) < 5_000_000
    assert sum(1 for vector in VECTORS.values() for _ in iterate_leaves(vector.document)) < 150_000
    assert max(len(vector.expected.score_rows) for vector in VECTORS.values()) <= 20


def test_every_tag_is_used_and_explained():
    assert {tag for vector in VECTORS.values() for tag in vector.tags} == set(TAGS)


def test_only_the_erratum_repeats_a_problem():
    problems = {}
    for v in VECTORS.values():
        key = v.document["input"]["sha256"], v.shape, v.kind, v.standardize, v.ddof
        problems.setdefault(key, []).append(v.id)
    repeats = [names for names in problems.values() if len(names) > 1]
    assert repeats == [["example-16.1-as-printed", "example-16.1-corrected"]]


def test_loading_imports_no_slow_module():
    modules = "{'mpmath', 'flint', 'jsonschema', 'pca_reference'}"
    code = (
        f"import sys, pca_vectors; pca_vectors.load_corpus()[0].array(); print({modules} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_each_array_has_the_stored_variances():
    for vector in VECTORS.values():
        X = vector.array()
        assert (X.shape, X.dtype) == (vector.shape, vector.dtype.replace("decimal", "float64"))
        X = X.astype(float)
        if vector.kind == "matrix":
            scale = np.sqrt(np.diag(X)) if vector.standardize else 1
            actual = np.linalg.eigvalsh(X / np.outer(scale, scale))[::-1]
        else:
            X = (X - X.mean(axis=0)) / (X.std(axis=0, ddof=vector.ddof) if vector.standardize else 1)
            actual = np.linalg.svd(X, compute_uv=False) ** 2 / (len(X) - vector.ddof)
        error = abs(actual - np.array(vector.expected.variances, float)).max()
        assert error <= 10 * float(vector.budgets["variances"]), vector.id


def test_array_returns_a_copy():
    for name in ("four-points", "harmonic-500x50"):
        VECTORS[name].array()[:] = 0
        assert VECTORS[name].array().any()


def test_exact_in_binary():
    assert VECTORS["exercise-16.1"].exact_in_binary
    assert VECTORS["constant-tenth"].exact_in_binary
    assert not VECTORS["smith-tutorial"].exact_in_binary


def test_textbook_vectors_are_well_conditioned_and_varied():
    textbook = select_tagged("textbook")
    assert len(textbook) >= 25
    assert {v.id for v in select_tagged("published")} <= {v.id for v in textbook}
    larger = {(v.kind, v.standardize) for v in textbook if v.shape[1] > 2}
    assert larger == {(kind, standardize) for kind in ("data", "matrix") for standardize in (False, True)}
    for vector in textbook:
        variances = np.array(vector.expected.variances, float)
        assert variances[0] < 500 * variances[-1], vector.id
        assert (variances[1:] < 0.75 * variances[:-1]).all(), vector.id
        assert _compute_relative_mean(vector) < 25, vector.id


def _compute_relative_mean(vector):
    """The largest mean, in standard deviations."""
    pairs = zip(vector.expected.mean or (), vector.expected.column_variances, strict=False)
    return max((abs(float(mean)) / float(v) ** 0.5 for mean, v in pairs if v != "0"), default=0)


def test_large_means_are_large():
    assert min(map(_compute_relative_mean, select_tagged("large-mean"))) > 5
    assert max(map(_compute_relative_mean, select_tagged("large-mean"))) > 1e11


def test_planted_ties_are_exact_after_rounding():
    for name, vector in VECTORS.items():
        if name.startswith(("tie-", "matrix-tie-", "lauchli", "equicorrelation", "circulant")):
            assert "repeated" in vector.tags, name
        if name.startswith(("rank-", "duplicate-", "matrix-rank", "one-hot", "matrix-rounded-singular")):
            assert "rank-deficient" in vector.tags, name
    assert VECTORS["matrix-gap-1e-40"].expected.clusters == [range(1), range(1, 2), range(2, 3)]


def test_sign_ties_are_ties():
    for vector in select_tagged("sign-tie"):
        sizes = [sorted(abs(Fraction(x)) for x in axis) for axis in vector.expected.components]
        assert any(size[-1] == size[-2] for size in sizes), vector.id


def test_only_vectors_near_the_ends_of_the_range_may_be_refused():
    assert {vector.id for vector in select_tagged("extreme")} == {
        *(f"scale-1e{sign}{size}" for sign in ("", "-") for size in ("145-f64", "14-f32")),
        *(f"scale-squares-overflow-{dtype}" for dtype in ("f64", "f32")),
    }
    assert all(vector.expected.total_variance == "0" for vector in select_tagged("degenerate"))


@pytest.mark.parametrize(
    ("name", "variances"),
    [
        ("four-points", ["6", "2/3"]),
        ("four-points-stacked-plus-1e9", ["90/19", "10/19"]),
        ("four-points-plus-1e4-f32", ["6", "2/3"]),
        ("four-points-plus-1e8-zero-columns", ["6", "2/3", "0", "0"]),
        ("count-from-10000-f32", ["55/6"]),
        ("cycling-100000x2-f32", ["25000/99999", "6250/99999"]),
        ("cycling-200000x2-f32", ["50000/199999", "12500/199999"]),
        ("halving-axes", ["32/7", "8/7", "2/7", "1/14"]),
        ("weak-axis-first", ["6", "2/3"]),
        ("constant-tenth", ["1", "0"]),
    ],
)
def test_closed_form_variances(name, variances):
    for stored, exact in zip(VECTORS[name].expected.variances, variances, strict=True):
        assert abs(Fraction(stored) - Fraction(exact)) <= Fraction(exact) / 10**49


def test_cumulative_shares_match_their_ids():
    def measure_excess(name, k):
        return sum(map(Fraction, VECTORS[name].expected.ratios[:k])) - Fraction(9, 10)

    assert measure_excess("share-on-90", 2) == 0
    assert -1e-5 < measure_excess("share-under-90", 1) < 0 < measure_excess("share-over-90", 1) < 1e-5


@pytest.mark.parametrize("dtype", ["uint8", "int8", "int16", "int32"])
def test_integer_vectors_fit_their_type_and_their_products_do_not(dtype):
    for suffix in ("", "-tall"):
        X = VECTORS[f"integer-{dtype}{suffix}"].array()
        assert np.array_equal(X.astype(dtype), X)
        assert abs(X).max() ** 2 > np.iinfo(dtype).max
