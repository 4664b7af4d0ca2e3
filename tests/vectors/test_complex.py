"""The complex corpus: its proof, its budgets, and its separation from the real one."""

import copy
import json
from pathlib import Path

import numpy as np
import pytest
from jsonschema import Draft202012Validator

from pca_vectors import TAGS, load_complex_corpus, load_complex_vector, load_vector, save_vectors
from pca_vectors.codec import encode_vector
from pca_vectors.families import VectorDefinition, collect_definitions
from pca_vectors.files import COMPLEX_CORPUS, CORPUS
from pca_vectors.generate import build_vector
from pca_vectors.schema import COMPLEX_FORMAT, FORMATS
from pca_vectors.verify import verify_document, verify_file
from tests.vectors.support import write_document

COMPLEX_VECTORS = {vector.id: vector for vector in load_complex_corpus()}


def decode_pairs(pairs):
    return np.array(pairs, float) @ [1, 1j]


def compute_error_ratio(vector, conjugate_axes=False, center=lambda X: X - X.mean(axis=0)):
    """Return the largest error of numpy's PCA, in the vector's own dtype, over its budget."""
    X, expected, budgets = vector.array(), vector.expected, vector.budgets
    if vector.kind == "matrix":
        scale = np.sqrt(X.diagonal().real) if vector.standardize else np.ones(len(X), X.dtype)
        variances, columns = np.linalg.eigh(X / np.outer(scale, scale))
        variances, axes = variances[::-1], columns.T[::-1]
    else:
        Z = center(X) / (X.std(axis=0, ddof=vector.ddof) if vector.standardize else 1)
        _, singular_values, axes = np.linalg.svd(Z, full_matrices=False)
        variances = singular_values**2 / (len(X) - vector.ddof)
    axes = axes.conj() if conjugate_axes else axes
    ratios = [abs(variances - np.array(expected.variances, float)).max() / float(budgets["variances"])]
    stored_axes = decode_pairs(expected.components)
    for cluster in (cluster for cluster in expected.clusters if cluster.stop <= expected.rank):
        for k in cluster:
            overlaps, budget = stored_axes[cluster].conj() @ axes[k], float(budgets["components"][k])
            ratios.append(np.linalg.norm(axes[k] - overlaps @ stored_axes[cluster]) / budget)
            if len(cluster) == 1 and expected.score_rows:
                rows = Z[expected.score_rows]
                scores = rows @ axes[k].conj() * np.exp(1j * np.angle(overlaps[0]))
                errors = abs(scores - decode_pairs(expected.scores)[:, k])
                ratios += list(errors / (float(budgets["scores"]) + budget * np.linalg.norm(rows, axis=1)))
    return max(ratios)


def test_every_vector_is_current_valid_and_proved():
    definitions = collect_definitions(is_complex=True)
    assert Path(__file__).with_name("complex_ids.txt").read_text().split() == list(definitions)
    assert list(definitions) == list(COMPLEX_VECTORS)
    for name, definition in definitions.items():
        path = COMPLEX_CORPUS / f"{name}.json"
        assert encode_vector(build_vector(definition, "auto")) == path.read_bytes()
        assert verify_file(path) == []
        assert set(load_complex_vector(path).tags) <= set(TAGS)


def test_a_standard_validator_accepts_the_schema():
    schema = json.loads(FORMATS[COMPLEX_FORMAT].read_bytes())
    Draft202012Validator.check_schema(schema)
    Draft202012Validator(schema).validate(COMPLEX_VECTORS["complex-circular"].document)


def test_lapack_is_within_the_budgets_and_conjugation_errors_are_not():
    assert max(map(compute_error_ratio, COMPLEX_VECTORS.values())) < 10
    for name in ("complex-9x3-c64", "complex-matrix-dense-c128"):
        assert compute_error_ratio(COMPLEX_VECTORS[name], conjugate_axes=True) > 1e4
    vector = COMPLEX_VECTORS["complex-imaginary-mean"]
    assert compute_error_ratio(vector, center=lambda X: X - X.real.mean(axis=0)) > 1e4


def test_closed_forms_and_planted_structure():
    circular = COMPLEX_VECTORS["complex-circular"].expected
    assert np.allclose(np.array(circular.variances, float), [20 / 3, 0])
    assert np.allclose(decode_pairs(circular.components[0]), np.array([1, 2j]) / 5**0.5)
    assert np.allclose(decode_pairs(circular.scores)[:, 0], np.array([1, 1j, -1, -1j]) * 5**0.5)
    for suffix in ("c64", "c128"):
        assert COMPLEX_VECTORS[f"complex-tie-{suffix}"].expected.clusters[1] == range(1, 3)
    for name in ("complex-rank-2", "complex-matrix-rank-2"):
        assert COMPLEX_VECTORS[name].expected.rank == 2


def test_the_verifier_rejects_each_changed_part():
    document = copy.deepcopy(COMPLEX_VECTORS["complex-4x7-c64"].document)
    for field in ("mean", "components", "loadings", "scores"):
        entries = document["expected"][field]
        pair = entries[-1] if field == "mean" else entries[1][1]
        for index, text in enumerate(pair):
            pair[index] = text[:-1] + str((int(text[-1]) + 1) % 10)
            [message] = verify_document(document)
            assert message.startswith(f"expected.{field}[")
            pair[index] = text


@pytest.mark.parametrize("seed", range(40))
def test_the_verifier_and_the_reference_agree_on_ties_and_null_spaces(seed):
    generator = np.random.default_rng(seed)
    X = generator.integers(-1, 2, size=(*generator.integers(2, 5, size=2), 2)) @ [1, 1j]
    is_matrix, varies = seed % 2, (X[0] != X).any(axis=0).all()
    values = X.T @ X.conj() if is_matrix else X
    pairs = np.stack([values.real, values.imag], axis=-1)
    options = {"kind": "matrix" if is_matrix else "data", "standardize": bool(varies and seed % 3 == 0)}
    definition = VectorDefinition("drawn", "Drawn.", pairs, dtype="complex128", **options)
    assert verify_document(build_vector(definition, "auto").document) == []


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("1", r"input.rows\[0\]\[0\]"),
        (["1"], "too short"),
        (["0.1", "0"], "not a complex64"),
        (["0", "0"], "sha256"),
    ],
)
def test_an_invalid_entry_is_refused(entry, message, tmp_path):
    document = copy.deepcopy(COMPLEX_VECTORS["complex-9x3-c64"].document)
    document["input"]["rows"][0][0] = entry
    path = write_document(tmp_path, document)
    with pytest.raises(ValueError, match=message):
        load_complex_vector(path)
    assert verify_file(path)[0].startswith(f"{path}: input.rows")


def test_each_loader_refuses_the_other_format(tmp_path):
    [path] = save_vectors([COMPLEX_VECTORS["complex-circular"]], tmp_path)
    with pytest.raises(ValueError, match="expected 'pca-vector/1'"):
        load_vector(path)
    with pytest.raises(ValueError, match="expected 'pca-complex-vector/1'"):
        load_complex_vector(CORPUS / "four-points.json")
