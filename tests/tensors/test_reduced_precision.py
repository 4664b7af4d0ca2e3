"""TF32, float16 and bfloat16, simulated by rounding each operand and result."""

import numpy as np
import pytest

from pca_conformance import Declaration, check
from pca_conformance.cases.ordinary import make_ordinary_sample
from pca_conformance.engine.evaluator import open_candidate

FORMATS = ["tf32", "float16", "bfloat16"]


def round_to_format(values, name):
    if name == "float16":
        return values.astype(np.float16).astype(np.float32)
    fractions, exponents = np.frexp(values.astype(np.float32))
    scale = 2 ** {"tf32": 11, "bfloat16": 8}[name]
    return np.ldexp(np.round(fractions * scale) / scale, exponents)


def make_pca(name, fault=None):
    def fit_rounded(X, k):
        X = round_to_format(X, name)
        centred = round_to_format(X - X.mean(axis=0) * (fault != "not-centred"), name)
        values, vectors = np.linalg.eigh(round_to_format(centred.T @ centred / (len(X) - 1), name))
        values, axes = values[::-1][:k].clip(0), round_to_format(vectors.T[::-1][:k], name)
        return {
            "variances": round_to_format(values * (1.2 if fault == "wrong-factor" else 1), name),
            "components": np.roll(axes, fault == "mispaired", axis=0),
            "scores": round_to_format(centred @ axes.T, name),
        }

    return fit_rounded


def evaluate_data(candidate, data, **declared):
    with open_candidate(candidate, declared, in_process=True) as evaluator:
        return evaluator.evaluate(evaluator.make_user_case(data)).checks


@pytest.mark.parametrize("name", FORMATS)
def test_declared_format_conforms_and_is_named(name):
    report = check(make_pca(name), profile="textbook", precision=name, in_process=True)
    assert report.verdict == "conforms"
    assert f"precision = {name}" in " ".join(str(report).split("CONFORMS")[-1].split())


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("fault", ["not-centred", "wrong-factor", "mispaired"])
def test_declared_format_does_not_excuse_a_fault(name, fault):
    data = make_ordinary_sample(60, 4, offset=1.0).data
    checks = evaluate_data(make_pca(name, fault), data, precision=name, divisor="n-1")
    assert checks["eigenpairs" if fault == "mispaired" else "variances"].failed


def test_tf32_products_are_named_with_their_settings():
    def fit_with_tf32_scores(X, k):
        centred = X - X.mean(axis=0)
        axes = np.linalg.svd(centred, full_matrices=False)[2][:k]
        operands = [round_to_format(x, "tf32") if x.dtype == np.float32 else x for x in (centred, axes.T)]
        return {"components": axes, "scores": np.matmul(*operands)}

    data = make_ordinary_sample(60, 4, "float32").data
    cause = evaluate_data(fit_with_tf32_scores, data)["scores"].cause
    assert "TF32" in cause.title
    assert "jax_default_matmul_precision" in cause.repair
    assert evaluate_data(fit_with_tf32_scores, data, float32_precision="tf32")["scores"].outcome == "pass"


def test_float32_precision_does_not_loosen_float64():
    formats = [Declaration(float32_precision="tf32").get_working_format(name) for name in ("float64", "int8")]
    assert formats == ["float64", "float64"]
    assert Declaration(precision="float32", float32_precision="tf32").get_working_format("float64") == "tf32"


@pytest.mark.parametrize(
    ("scale", "offset", "reason"),
    [(1e3, 0, "outside the range"), (1e-4, 0, "outside the range"), (1, 2e4, "constant")],
)
def test_data_that_float16_cannot_hold_are_not_run(scale, offset, reason):
    data = make_ordinary_sample(12, 2, "float32", scale, offset).data
    checks = evaluate_data(make_pca("float16"), data, precision="float16")
    assert {one.outcome for one in checks.values()} == {"unsupported"}
    assert reason in checks["answers"].message


def test_budgets_that_admit_any_answer_give_no_verdict():
    def fit_zeros(X, k):
        return {"variances": np.zeros(k)}

    report = check(fit_zeros, profile="textbook", precision="bfloat16", tolerance=0.96, in_process=True)
    assert report.verdict == "nothing checked"
    assert not report
