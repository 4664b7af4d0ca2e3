"""Users' files: what loads, and what gets an error that names the file and the field."""

import json
import re
import sys

import numpy as np
import pytest
from jsonschema import Draft202012Validator

from pca_vectors import Vector, families, load_folder, load_vector, save_vectors
from pca_vectors.codec import encode_vector
from pca_vectors.recipes import draw_integers
from pca_vectors.schema import FORMATS, REAL_FORMAT
from pca_vectors.verify import verify_file
from tests.vectors.support import (
    VECTORS,
    iterate_leaves,
    mutate_document,
    read_bundled_document,
    write_document,
)


def _assert_refused(path, message):
    with pytest.raises(ValueError, match=f"^{re.escape(f'{path}: {message}')}"):
        load_vector(path)
    [fault] = verify_file(path)
    assert fault.startswith(f"{path}: {message}")


def test_a_standard_validator_accepts_the_schema():
    schema = json.loads(FORMATS[REAL_FORMAT].read_bytes())
    Draft202012Validator.check_schema(schema)
    for name in ("exercise-16.1", "matrix-zero", "cycling-100000x2-f32"):
        Draft202012Validator(schema).validate(read_bundled_document(name))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not JSON"),
        (encode_vector(VECTORS["four-points"])[:900], "not JSON, or truncated"),
        (b"\x93NUMPY\xff", "not JSON"),
        (b"[1, 2]", "not a PCA vector"),
        (b'{"name": "left-pad"}', "not a PCA vector"),
        (b'{"format": "pca-vector/2"}', "format: 'pca-vector/2'"),
        (b'{"format": "pca-vector/1"}', "top level: 'id' is a required"),
        (
            encode_vector(VECTORS["four-points"]).replace(b'"rank": 2', b'"rank": 1, "rank": 2'),
            "the field 'rank' is given 2 times",
        ),
    ],
    ids=range(8),
)
def test_truncated_and_unrelated_files_are_refused(content, message, tmp_path):
    path = tmp_path / "other.json"
    path.write_bytes(content)
    _assert_refused(path, message)


@pytest.mark.parametrize(
    ("location", "value", "message"),
    [
        (("id",), "../Up", "id: must be lower-case"),
        (("ddof",), 4, "ddof: must be less"),
        (("ddof",), None, "ddof:"),
        (("digits",), 50.0, "digits:"),
        (("input", "shape"), [10**6, 10**6], "input.shape: is past the limit"),
        (("input", "rows", 1), ["1"], "input.rows[1]: has 1 entries, not 2"),
        (("input", "rows", 1, 0), "NaN", "input.rows[1][0]: must be a decimal number"),
        (("input", "rows", 1, 0), 2, "input.rows[1][0]:"),
        (("input", "rows", 1, 0), "1e999", "input.rows: an entry is not"),
        (("input", "rows", 1, 0), "3", "input.rows: the values do not match"),
        (("expected", "variances"), ["6"], "expected.variances: has 1 entries, not 2"),
        (("expected", "variances", 0), 6.0, "expected.variances[0]:"),
        (("expected", "clusters"), [[0, 1]], "expected.clusters: must cover"),
        (("expected", "score_rows", 0), 4, "expected.score_rows: must be below 4"),
        (("expected", "loadings"), [["1", "0"]], "expected.loadings: must have 2 rows, or none"),
        (("budgets", "mean"), [], "budgets.mean: has 0 entries"),
    ],
)
def test_malformed_fields(location, value, message, tmp_path):
    _assert_refused(write_document(tmp_path, mutate_document("four-points", location, value)), message)


@pytest.mark.parametrize("name", ["four-points", "cycling-100000x2-f32"])
def test_a_value_of_the_wrong_type_anywhere_is_a_value_error(name, tmp_path):
    locations = {
        location[:depth] for location, _ in iterate_leaves(read_bundled_document(name)) for depth in (1, 2, 3)
    }
    for location in locations:
        path = write_document(tmp_path, mutate_document(name, location, {"not": "this"}))
        with pytest.raises(ValueError, match=location[0]):
            load_vector(path)


def test_a_float32_input_must_be_written_exactly(tmp_path):
    document = mutate_document("count-from-10000-f32", ("input", "rows", 0, 0), "10000.0001")
    _assert_refused(write_document(tmp_path, document), "input.rows: an entry is not a float32")


@pytest.mark.parametrize(
    ("name", "location", "value", "message"),
    [
        ("cycling-100000x2-f32", ("input", "recipe", "trend"), ["9" * 16], "input.recipe: its sums"),
        ("shape-33x17-f32", ("input", "recipe", "exponents"), [200], "input.recipe: an entry is not"),
        ("integer-uint8-100000x3", ("input", "recipe", "exponents"), [-1], "input.recipe.exponents:"),
        ("exercise-16.1", ("published", "printed", "mean", 0), 1.5, "published.printed.mean[0]:"),
        ("exercise-16.1", ("published", "wrong"), ["means"], "published.wrong: 'means'"),
    ],
)
def test_malformed_recipes_and_printed_figures(name, location, value, message, tmp_path):
    _assert_refused(write_document(tmp_path, mutate_document(name, location, value)), message)


def test_a_bom_and_crlf_line_endings_are_accepted(tmp_path):
    path = tmp_path / "vector.json"
    path.write_bytes(b"\xef\xbb\xbf" + encode_vector(VECTORS["exercise-16.1"]).replace(b"\n", b"\r\n"))
    assert verify_file(path) == []


def test_the_stream_is_minstd():
    """The C++ standard fixes the 10,000th state of minstd_rand at 399268537."""
    assert draw_integers(1, 10_000, 2**31)[-1] + 2**31 == 399268537


@pytest.mark.parametrize("name", ["shape-33x17-f32", "shape-40x4-std", "rows-periodic-f64"])
def test_expanding_a_recipe_changes_neither_values_nor_proof(name, tmp_path):
    [path] = save_vectors([VECTORS[name].expanded()], tmp_path)
    assert "recipe" not in load_vector(path).document["input"]
    assert np.array_equal(load_vector(path).array(), VECTORS[name].array())
    assert verify_file(path) == []


def test_directories(tmp_path):
    with pytest.raises(ValueError, match="not a directory"):
        load_folder(tmp_path / "absent")
    with pytest.raises(ValueError, match="holds no vector"):
        load_folder(tmp_path)
    save_vectors([VECTORS["six-points"], VECTORS["four-points"]], tmp_path)
    assert [vector.id for vector in load_folder(tmp_path)] == ["four-points", "six-points"]
    write_document(tmp_path, read_bundled_document("six-points"))
    with pytest.raises(ValueError, match="is also the id of"):
        load_folder(tmp_path)


def test_an_interrupted_save_changes_nothing(tmp_path):
    def generate_then_interrupt():
        yield VECTORS["four-points"]
        raise KeyboardInterrupt

    (tmp_path / "four-points.json").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        save_vectors(generate_then_interrupt(), tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_different_vectors_with_one_id_are_not_saved(tmp_path):
    duplicate = Vector(VECTORS["six-points"].document | {"id": "four-points"})
    with pytest.raises(ValueError, match="two different vectors have the id 'four-points'"):
        save_vectors([VECTORS["four-points"], duplicate], tmp_path)
    assert list(tmp_path.iterdir()) == []


class WindowsNumpy:
    """numpy 1.26 on Windows, where the default integer is int32."""

    def __getattr__(self, name):
        return getattr(np, name)

    def array(self, values, dtype=None):
        # numpy 1.26 raises OverflowError or wraps, depending on the value; either loses the input.
        return np.array(values).astype(np.int32) if dtype is int else np.array(values, dtype)

    def arange(self, *bounds, dtype=int):
        return np.arange(*bounds, dtype=np.int32 if dtype is int else dtype)


def test_inputs_do_not_depend_on_the_default_integer(monkeypatch):
    for name, module in list(sys.modules.items()):
        if name.startswith("pca_vectors") and hasattr(module, "np"):
            monkeypatch.setattr(module, "np", WindowsNumpy())
    for definition in families.integers.define_vectors():
        vector = VECTORS[definition.id]
        assert definition.encode_input() == vector.document["input"]
        assert vector.array().dtype == np.int64  # and its checksum matches
    assert VECTORS["rows-drifting-f64"].array().shape == (12_000, 3)
