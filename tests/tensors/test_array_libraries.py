"""Input in other array libraries. A test is skipped if its library is not installed."""

import importlib
import sys

import numpy as np
import pytest

from pca_conformance import CandidateError, check
from pca_conformance.cases.ordinary import make_ordinary_sample
from pca_conformance.engine.evaluator import open_candidate
from pca_conformance.features.base import make_feature_case
from pca_conformance.model.options import INPUT_FORMS
from pca_conformance.numerics.array_libraries import get_array_library
from pca_conformance.numerics.arrays import convert_to_numpy

DATA = make_ordinary_sample(9, 5).data
LAYOUTS = [name for name, form in INPUT_FORMS.items() if form.layouts or not name]


def compute_pca(xp, X, k):
    centred = X - xp.mean(X, axis=0)
    _, s, axes = xp.linalg.svd(centred, full_matrices=False)
    axes = axes[:k, :]
    return {"components": axes, "variances": s[:k] ** 2 / (X.shape[0] - 1), "scores": centred @ axes.T}


def fit_strict(X, k):
    return compute_pca(importlib.import_module("array_api_strict"), X, k)


def fit_torch(X, k):
    return compute_pca(importlib.import_module("torch"), X, k)


def fit_jax(X, k):
    return compute_pca(importlib.import_module("jax.numpy"), X, k)


def evaluate_data(candidate, data=DATA, **declared):
    with open_candidate(candidate, declared, in_process=True) as evaluator:
        evaluation = evaluator.evaluate(evaluator.make_user_case(data))
    assert evaluation.checks["variances"].outcome in ("pass", "fail")
    failures = {name: one.cause for name, one in evaluation.checks.items() if one.failed}
    return evaluator, failures


@pytest.fixture
def jax():
    module = pytest.importorskip("jax")
    initial = module.config.jax_enable_x64
    module.config.update("jax_enable_x64", False)
    yield module
    module.config.update("jax_enable_x64", initial)


@pytest.mark.parametrize("name", ["array_api_strict", "torch", "cupy"])
@pytest.mark.parametrize("dtype", ["float64", "float32", "int64", "uint8"])
def test_conversion_keeps_values_and_dtype(name, dtype):
    pytest.importorskip(name)
    data = np.abs(20 * DATA).astype(dtype)
    for layout in LAYOUTS:
        converted = get_array_library(name).convert(INPUT_FORMS[layout].convert(data.copy()))
        assert type(converted).__module__.startswith(name)
        np.testing.assert_array_equal(convert_to_numpy(converted), data, strict=True)


@pytest.mark.parametrize("layout", ["fortran", "strided", "column-slice", "row-slice", "offset"])
def test_tensor_keeps_strides_and_offset(layout):
    pytest.importorskip("torch")
    view = INPUT_FORMS[layout].convert(DATA.copy())
    tensor = get_array_library("torch").convert(view)
    assert tensor.stride() == tuple(stride // 8 for stride in view.strides)
    assert (tensor.storage_offset() > 0) == (layout in ("column-slice", "row-slice", "offset"))


def test_lazy_and_half_precision_tensors_are_read():
    torch = pytest.importorskip("torch")
    negated = torch.tensor([2j]).conj().imag
    for tensor in (negated, negated.bfloat16(), negated.half().requires_grad_()):
        assert convert_to_numpy(tensor).tolist() == [-2]


def test_library_is_found_and_its_limits_are_named():
    pytest.importorskip("array_api_strict")
    report = check(fit_strict, profile="textbook", in_process=True)
    assert report.verdict == "conforms"
    assert "array array_api_strict (inferred)" in report.candidate.conventions
    assert report.candidate.declared["dtypes"] == ("float64", "float32")


def test_numpy_is_used_if_accepted():
    pytest.importorskip("array_api_strict")
    kinds = set()

    def fit_annotated(X: "array_api_strict.Array", k):  # noqa: F821
        kinds.add(type(X))
        return compute_pca(np, np.asarray(X), k)

    evaluator, failures = evaluate_data(fit_annotated)
    assert (kinds, failures, evaluator.summary.declared) == ({np.ndarray}, {}, {})


def test_failure_of_first_call_does_not_select_a_library():
    pytest.importorskip("array_api_strict")
    calls = []

    def fit_after_failure(X, k):
        calls.append(k)
        return compute_pca(np, np.asarray(X), k) if len(calls) > 1 else 1 / 0

    evaluator, _ = evaluate_data(fit_after_failure)
    assert evaluator.capabilities.declaration.array is None
    assert len(evaluator.failed_cases) == 1


def test_annotation_names_a_library_that_is_not_imported(tmp_path):
    pytest.importorskip("torch")
    (path := tmp_path / "annotated.py").write_text(
        "def pca(X: 'torch.Tensor', k):\n    return {'singular_values': (X - X.mean(dim=0)).svd().S[:k]}\n"
    )
    with open_candidate(f"{path}:pca") as evaluator:
        assert evaluator.capabilities.declaration.array == "torch"


def test_declared_device_receives_input():
    xp = pytest.importorskip("array_api_strict")
    devices = set()

    def fit_on_device(X, k):
        devices.add(X.device)
        return fit_strict(X, k)

    _, failures = evaluate_data(fit_on_device, array="array-api-strict", device="device1")
    assert (devices, failures) == ({xp.Device("device1")}, {})


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ({"array": "no_such_library"}, "array = 'no_such_library'.*No module named"),
        ({"array": "array_api_strict", "device": "cuda"}, "device = 'cuda'.*its devices are"),
        ({"array": "numpy", "device": "cuda"}, "only device is 'cpu'"),
        ({"array": "os; print(1)"}, "array must be a name"),
    ],
)
def test_unusable_declaration_is_refused(declared, message):
    pytest.importorskip("array_api_strict")
    with pytest.raises(ValueError, match=message):
        open_candidate(fit_strict, declared, in_process=True)


def test_error_names_each_refusal():
    pytest.importorskip("array_api_strict")

    def fit_nothing(X, k):
        raise TypeError(type(X).__module__)

    with pytest.raises(CandidateError, match=r"(?s)TypeError: numpy.*With array_api_strict input: TypeError"):
        open_candidate(fit_nothing, in_process=True)


@pytest.mark.parametrize(("name", "fit"), [("array_api_strict", fit_strict), ("torch", fit_torch)])
def test_change_to_input_is_detected(name, fit):
    xp = pytest.importorskip(name)

    def fit_in_place(X, k):
        X -= xp.mean(X, axis=0)
        return fit(X, k)

    assert evaluate_data(fit_in_place, array=name)[1].keys() == {"input-unchanged"}


def test_class_receives_tensors_in_every_call():
    torch = pytest.importorskip("torch")

    class WeightedPCA(torch.nn.Module):
        def __init__(self, n_components):
            super().__init__()
            self.n_components = n_components

        def fit(self, X, sample_weight=None):
            weights = X.new_ones(len(X)) if sample_weight is None else sample_weight
            self.mean_ = torch.matmul(weights, X) / weights.sum()
            _, s, axes = torch.linalg.svd((X - self.mean_) * weights.sqrt()[:, None], full_matrices=False)
            self.components_ = axes[: self.n_components].requires_grad_()
            self.explained_variance_ = s[: self.n_components] ** 2 / (weights.sum() - 1)

        def transform(self, X):
            return torch.sub(X, self.mean_) @ self.components_.T

        def inverse_transform(self, scores):
            return torch.matmul(scores, self.components_) + self.mean_

    source = make_ordinary_sample(12, 4, "float32")
    with open_candidate(WeightedPCA, in_process=True) as evaluator:
        assert evaluator.summary.options == ["weights"]
        for fields in ({}, {"prefit_data": 2 * source.data}):
            case = make_feature_case(evaluator.capabilities, "weighted", source, ("weights",), **fields)
            checks = evaluator.evaluate(case).checks
            assert not [name for name, one in checks.items() if one.failed]
            assert checks["inverse"].outcome == "pass"


def test_snippet_converts_its_input(capsys):
    pytest.importorskip("torch")
    with open_candidate("torch", in_process=True) as evaluator:
        summary = evaluator.evaluate(evaluator.make_user_case(DATA, k=1)).summary
    exec(summary.snippet, {})  # one component of five is approximate, so it fails and has a snippet
    assert "tensor(" in capsys.readouterr().out


def test_jax_without_x64_is_held_to_float32_and_says_so(jax):
    evaluator, failures = evaluate_data(fit_jax, array="jax")
    assert not failures
    assert evaluator.summary.declared["precision"] == "float32"
    assert not jax.config.jax_enable_x64
    large = get_array_library("jax").convert(np.array([2**40, 1]))
    assert large.tolist() == [2**40, 1]
    with pytest.raises(CandidateError, match="jax_enable_x64"):
        open_candidate(fit_jax, {"array": "jax", "precision": "float64"}, in_process=True)


def test_jax_that_rounds_float64_input_itself_fails(jax):
    _, failures = evaluate_data(lambda X, k: fit_jax(jax.numpy.asarray(X), k))
    assert failures["variances"].id == "single-precision"
    assert "jax_enable_x64" in failures["variances"].repair


def test_jax_with_x64_is_held_to_float64(jax):
    jax.config.update("jax_enable_x64", True)
    _, failures = evaluate_data(lambda X, k: fit_jax(X.astype("float32"), k), array="jax")
    assert failures["variances"].id == "single-precision"


def test_deleted_jax_input_is_a_change(jax):
    def fit_and_delete(X, k):
        result = jax.block_until_ready(fit_jax(X, k))
        X.delete()
        return result

    assert evaluate_data(fit_and_delete, array="jax")[1].keys() == {"input-unchanged"}


def test_device_without_library_is_refused(monkeypatch):
    for name in ("torch", "jax", "cupy", "array_api_strict"):
        monkeypatch.delitem(sys.modules, name, raising=False)
    with pytest.raises(CandidateError, match="needs the declaration array"):
        open_candidate(lambda X, k: compute_pca(np, X, k), {"device": "cuda"}, in_process=True)
