"""The verifier accepts true files, and names the field of any changed digit."""

import ast
from fractions import Fraction
from pathlib import Path

import flint
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import pca_vectors.verify
from pca_vectors import make_vector
from pca_vectors.files import CORPUS, get_file_name
from pca_vectors.inputs import encode_values
from pca_vectors.verify import verify_document, verify_file
from tests.vectors.support import (
    VECTORS,
    iterate_leaves,
    mutate_document,
    read_bundled_document,
    select_tagged,
    write_document,
)

# Between them: every dtype and kind, a recipe, standardising, wide data, ties, null axes and zero data.
MUTATED = [
    "exercise-16.1",
    "shape-2x5-std",
    "tie-irrational",
    "matrix-rounded-singular",
    "count-from-10000-f32",
    "integer-nanoseconds",
    "shape-1x3",
]


def _change_digit(text, position):
    return f"{text[:position]}{(int(text[position]) + 1) % 10}{text[position + 1 :]}"


def _generate_mutations(value):
    """An integer off by one each way; a string with its first, middle or last digit, or its sign, changed."""
    if isinstance(value, int):
        return [value - 1, value + 1]
    digits = [i for i, character in enumerate(value or "") if character.isdigit()]
    if not digits:
        return []
    positions = {digits[0], digits[len(digits) // 2], digits[-1], len(value.split("e")[0]) - 1}
    return [_change_digit(value, i) for i in positions if i in digits] + [f"-{value}".removeprefix("--")]


def _format_location(location):
    return ".".join(location[:2]) + "".join(f"[{index}]" for index in location[2:])


@pytest.mark.parametrize("name", list(VECTORS)[::9])
def test_bundled_vectors_are_proved(name):
    assert verify_file(CORPUS / get_file_name(name)) == []


@pytest.mark.parametrize("name", MUTATED)
def test_every_mutated_number_is_reported(name):
    document = read_bundled_document(name)
    assert verify_document(document) == []
    for location, value in iterate_leaves({block: document[block] for block in ("expected", "budgets")}):
        if location[1] != "score_rows":
            for incorrect in _generate_mutations(value):
                [fault] = verify_document(mutate_document(name, location, incorrect))
                assert fault == f"{_format_location(location)}: is {incorrect}, but must be {value}"


def test_every_digit_of_one_number_in_each_field_counts(tmp_path):
    name = "six-points"
    last = {
        location[:2]: (location, value) for location, value in iterate_leaves(read_bundled_document(name))
    }
    for (block, *field), (location, value) in last.items():
        if block in ("expected", "budgets"):
            text = str(value)
            for position in (i for i, character in enumerate(text) if character.isdigit()):
                path = write_document(
                    tmp_path, mutate_document(name, location, type(value)(_change_digit(text, position)))
                )
                assert verify_file(path)[0].startswith(f"{path}: {block}.{field[0]}")


@pytest.mark.parametrize(
    "name", ["exercise-16.1", "count-from-10000-f32", "integer-nanoseconds", "shape-40x4-std"]
)
def test_every_mutated_input_is_reported(name, tmp_path):
    for location, value in iterate_leaves({"input": read_bundled_document(name)["input"]}):
        if location[1] in ("rows", "recipe") and not isinstance(value, bool):
            incorrect = value + 1 if isinstance(value, int) else _change_digit(value, len(value) - 1)
            path = write_document(tmp_path, mutate_document(name, location, incorrect))
            [fault] = verify_file(path)
            assert fault.startswith(f"{path}: input.{location[1]}")


@pytest.mark.parametrize(
    ("location", "value", "field"),
    [
        (("ddof",), 0, "expected.column_variances"),
        (("standardize",), False, "expected.total_variance"),
        (("digits",), 49, "expected.total_variance"),
        (("input", "sha256"), "0" * 64, "input.rows"),
        (("input", "dtype"), "float32", "input.rows"),
        (("expected", "score_rows"), [1, 0, 2, 3, 4, 5], "expected.scores"),
        (("expected", "clusters"), [[0, 2]], "expected.clusters"),
        (("published", "printed", "eigenvalues", 0), "1.95032888", "published.printed"),
    ],
)
def test_a_changed_option_or_structure_fails(location, value, field, tmp_path):
    path = write_document(tmp_path, mutate_document("exercise-16.1", location, value))
    assert verify_file(path)[0].startswith(f"{path}: {field}")


@pytest.mark.parametrize(
    ("sign", "expected", "incorrect"),
    [(1, [[1, 2], [2, 4]], [[1, 3], [3, 4]]), (-1, [[1, 3], [3, 4]], [[1, 2], [2, 4]])],
)
def test_the_order_of_variances_that_agree_to_every_stored_digit_is_proved(sign, expected, incorrect):
    matrix = np.diag([50, 1 + Fraction(sign, 10**300), 1, 1])
    document = make_vector(matrix, kind="matrix", axes=1).document
    assert document["expected"]["clusters"][1:] == expected
    assert verify_document(document) == []
    document["expected"]["clusters"][1:] = incorrect
    assert verify_document(document)[0].startswith("expected.clusters")


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[2, 50], [-50, 1]], "not symmetric"),
        ([[1e30, 0, 0], [0, 1, 0.001], [0, 0, 1]], r"\[1\]\[2\].*not symmetric"),
        ([[1, 2], [2, 1]], "not positive semidefinite"),
        ([[0, 1], [1, 1e30]], "not positive semidefinite"),
        ([[1, 0.6, -0.6], [0.6, 1, 0.6], [-0.6, 0.6, 1]], "not positive semidefinite"),
    ],
)
def test_an_invalid_covariance_matrix_is_refused(matrix, message):
    with pytest.raises(ValueError, match=message):
        verify_document(mutate_document("matrix-zero", ("input",), encode_values(matrix, "matrix")))


@pytest.mark.parametrize(
    "tag",
    [
        *("constant-column", "degenerate", "divisor-n", "extreme", "float32", "integer", "matrix"),
        *("rank-deficient", "repeated", "standardized", "wide"),
    ],
)
def test_a_tag_that_states_a_fact_is_checked_both_ways(tag):
    added = mutate_document("four-points", ("tags",), [tag])
    assert verify_document(added) == [f"tags: {tag!r} is not true of this vector"]
    vector = min(select_tagged(tag), key=lambda vector: vector.shape)
    dropped = mutate_document(vector.id, ("tags",), [other for other in vector.tags if other != tag])
    assert verify_document(dropped) == [f"tags: {tag!r} is missing"]


def test_results_are_proved_and_not_checksummed():
    """Another input, with a checksum of its own, does not vouch for these results."""
    other = make_vector([[2.0, 1.0], [-2.0, -1.0], [1.0, 2.0], [-1.0, -2.0000000000000004]])
    faults = verify_document(mutate_document("four-points", ("input",), other.document["input"]))
    assert any(fault.startswith("expected.variances[0]") for fault in faults)


def test_another_basis_of_a_cluster_is_not_the_canonical_one():
    first, second, *rest = VECTORS["tie-top-f64"].expected.components
    [fault] = verify_document(
        mutate_document("tie-top-f64", ("expected", "components"), [second, first, *rest])
    )
    assert fault.startswith("expected.components[0]")


@settings(max_examples=150, derandomize=True, database=None, deadline=None)
@given(
    arrays(
        np.int64, array_shapes(min_dims=2, max_dims=2, min_side=2, max_side=6), elements=st.integers(-2, 2)
    ),
    st.sampled_from([1, 2, 5, 50, 120]),
    st.sampled_from([1, 0.1, 1e-30]),
    st.booleans(),
    st.booleans(),
)
def test_the_verifier_and_the_reference_agree_on_ties_and_midpoints(X, digits, scale, standardize, as_matrix):
    values = X.T @ X if as_matrix else X * scale
    varies = np.diag(values).all() if as_matrix else np.ptp(X, axis=0).all()
    kind = "matrix" if as_matrix else "data"
    vector = make_vector(values, kind=kind, digits=digits, standardize=standardize and varies)
    assert verify_document(vector.document) == []


def test_the_callers_precision_is_restored():
    before = flint.ctx.prec
    assert verify_document(read_bundled_document("units-1e60-f64")) == []
    assert flint.ctx.prec == before


def test_the_verifier_imports_only_schema_validation():
    package = Path(pca_vectors.verify.__file__).parent
    for path in [*package.glob("*.py"), package.parent / "schema.py"]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.level:
                assert (path.parent, node.level) == (package, 1) or node.module == "schema"
            elif isinstance(node, ast.Import | ast.ImportFrom):
                assert not any(word in ast.unparse(node) for word in ("pca_", "mpmath", "numpy"))


@pytest.mark.parametrize(
    ("excess", "accepted"),
    [
        (0, ["2"]),
        (Fraction(1, 10**200), ["3", "2"]),
        (Fraction(3, 10**10), ["3", "2"]),
        (Fraction(4, 10**10), ["3"]),
    ],
)
def test_a_value_just_above_a_tie_may_be_rounded_as_in_the_first_release(excess, accepted):
    """Version 0.1.0 rounded down up to a fraction of 1/2 + 1e-9/π. The first accepted string is today's."""
    document = make_vector([[Fraction(5, 2) + excess]], kind="matrix", digits=1).document
    assert document["expected"]["variances"] == accepted[:1]
    for text in ("2", "3"):
        document["expected"] |= {"variances": [text], "column_variances": [text], "total_variance": text}
        document["budgets"] = make_vector([[int(text)]], kind="matrix", digits=1).document["budgets"]
        assert (verify_document(document) == []) == (text in accepted)
