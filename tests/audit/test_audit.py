"""`audit` counts correct digits on a user's data, and says what to change."""

import json
from pathlib import Path

import numpy as np
import pytest

from pca_conformance import audit, declare
from pca_conformance.lessons.centre_first import fit_one_pass
from pca_conformance.lessons.experiments import draw_uniform, make_planted_data
from pca_conformance.lessons.solvers import fit_eigh, fit_svd

ORDINARY = draw_uniform(200, 3) * [3, 2, 1]


def audit_in_process(X, candidate, **options):
    return audit(X, candidate, in_process=True, **options)


def test_tells_scikit_learns_default_from_its_full_solver(command):
    np.savetxt("far.csv", ORDINARY + 1e7, delimiter=",", header="a,b,c")
    text = command("audit", "far.csv", "--impl=sklearn", status=1)
    assert "Columns used: a, b, c" in text
    assert "lesson centre-first" in text
    assert "Subtract from each column" in text
    full = json.loads(command("audit", "far.csv", "--impl=sklearn:full", "--json"))
    assert full["verdict"] == "right"
    assert full["checks"]["variances"]["digits"] > 12


def test_following_the_advice_gives_a_right_result():
    X = ORDINARY + 1e7
    assert [cause.id for cause in audit_in_process(X, fit_one_pass).causes] == ["covariance-before-centring"]
    repaired = audit_in_process(X - 1e7, fit_one_pass)
    assert repaired
    assert not repaired.advice


@pytest.mark.parametrize("digits", [4, 9])
def test_a_planted_error_is_counted(digits):
    def fit_perturbed(X, n_components):
        answer = fit_svd(X, n_components)
        if len(X) == len(ORDINARY):
            answer["variances"][0] *= 1 + 10.0**-digits
            answer["components"][1] += 10.0**-digits * answer["components"][2]
        return answer

    found = audit_in_process(ORDINARY, fit_perturbed)
    first, second, third = found.components
    counted = found.checks["variances"].digits, first.variance_digits, second.axis_digits
    assert counted == pytest.approx([digits] * 3, abs=0.01)
    assert min(third.variance_digits, third.axis_digits, third.variance_allowed + 1) > 13
    assert found.verdict == "wrong"


def test_expected_values_are_those_of_the_bits_received(command):
    Path("t.csv").write_text("a\n16777216\n16777219\n")  # float32 rounds the second up by 1
    for dtype, variance in (("float64", 4.5), ("float32", 8)):
        words = "audit", "t.csv", "--impl=numpy", "--dtype", dtype, "--json"
        found = json.loads(command(*words))
        assert found["components"][0]["proved"] == variance


def test_where_the_data_guarantee_nothing_only_correct_digits_are_a_success():
    def fit_inaccurately(X, n_components):
        return {"variances": fit_svd(X, n_components)["variances"] * (1.5 if X.min() > 1e9 else 1)}

    assert audit_in_process(ORDINARY + 2e13, fit_svd).checks["variances"].outcome == "uninformative"
    assert audit_in_process(ORDINARY + 2e13, fit_svd).verdict == "right"
    assert audit_in_process(ORDINARY + 2e13, fit_inaccurately).verdict == "inconclusive"
    assert not audit_in_process(ORDINARY + 2e13, fit_inaccurately)


def test_lost_digits_that_are_no_fault_are_explained():
    found = audit_in_process(make_planted_data([1, 0.5, 1e-10]), fit_eigh)
    assert found.verdict == "inconclusive"
    assert "choose an SVD" in repr(found)
    assert "Do not rely on y3" in repr(found)


def test_a_zero_variance_and_a_cluster_are_judged_as_far_as_they_are_determined():
    assert audit_in_process(make_planted_data([1, 1, 1, 0.5, 0.3]), fit_eigh)
    with_total = audit_in_process(np.column_stack([ORDINARY, ORDINARY.sum(axis=1)]), fit_eigh)
    assert with_total
    assert [component.is_zero for component in with_total.components] == [False, False, False, True]


@pytest.mark.parametrize("outputs", [("variances", "components"), ("ratios",), ("scores",)])
def test_every_requested_component_needs_correct_digits(outputs):
    def pca(X, n_components):
        result = fit_svd(X.astype(float), n_components)
        result["scores"] = (X - X.mean(axis=0, dtype=float)) @ result["components"].T
        result["ratios"] = result["variances"] / X.var(axis=0, ddof=1, dtype=float).sum()
        if len(X) == 500:
            result["variances"][1:] = result["ratios"][1:] = 0
            result["scores"][:, 2:] *= 0.99
        return {name: result[name] for name in outputs}

    X = ((draw_uniform(500, 4) * 0.3 + 1) * [5e4, 40, 1.7, 0.3]).astype(np.float32)
    assert audit_in_process(X, pca).verdict == "inconclusive"
    assert audit_in_process(X, pca, k=1).verdict == "right"


def test_min_digits_sets_the_requirement():
    X = ORDINARY.astype(np.float32)
    assert audit_in_process(X, fit_svd, min_digits=4)
    assert "fewer than 12 correct digits in y1, y2, y3" in " ".join(
        repr(audit_in_process(X, fit_svd, min_digits=12)).split()
    )


def test_the_verdict_carries_the_configured_tolerance_and_limits(command):
    np.savetxt("t.csv", ORDINARY, delimiter=",")
    Path("pca.toml").write_text("tolerance = 1e-4\nmax-rows = 900\n")
    result = json.loads(command("audit", "t.csv", "--impl=numpy", "--config=pca.toml", "--json"))
    assert (result["verdict"], result["tolerance"], result["limits"]) == ("right", 1e-4, {"max_rows": 900})
    assert "tolerance of 0.0001, within its limits (max_rows = 900)" in result["verdict_line"]


def test_a_configured_standardize_is_a_declaration(command):
    np.savetxt("t.csv", ORDINARY, delimiter=",")
    Path("pca.toml").write_text("standardize = true\n")
    assert "It always standardises" in command("audit", "t.csv", "--impl=numpy", "--config=pca.toml")


def test_conventions_are_not_faults():
    def fit_with_divisor_n(X, n_components):
        answer = fit_svd(X, n_components)
        return {"variances": answer["variances"] * (len(X) - 1) / len(X), "components": -answer["components"]}

    found = audit_in_process(ORDINARY, fit_with_divisor_n, k=2)
    assert found
    assert [one.proved for one in found.components] == pytest.approx(
        [one.variance for one in found.components]
    )


def test_a_matrix_reaches_either_kind_of_candidate(command):
    assert "given rows that have this covariance" in command("audit", "sample:example-16.1", "--impl=numpy")

    @declare(input="covariance", returns="variances")
    def fit_matrix(S, n_components):
        return np.linalg.eigvalsh(S)[::-1][:n_components]

    assert audit_in_process([[5, 2], [2, 2]], fit_matrix, matrix=True).components[0].proved == 6
    with pytest.raises(ValueError, match="not symmetric"):
        audit_in_process([[5, 2], [1, 2]], fit_svd, matrix=True)


def test_a_crash_is_a_verdict():
    def exit_in_fit(X, n_components):
        if len(X) == 200:
            __import__("os")._exit(3)
        return fit_svd(X, n_components)

    found = audit(ORDINARY, exit_in_fit)
    assert not found
    assert "No answer to judge (crashed)" in repr(found)


@pytest.mark.parametrize(
    ("X", "message"),
    [([[1, 2], [np.nan, 3]], "row 1, column 0"), ([[1, 2]], "too few rows"), ([[1j, 2], [3, 4]], "real")],
)
def test_bad_data_is_the_users_error(X, message):
    with pytest.raises(ValueError, match=message):
        audit_in_process(X, fit_svd)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "--impl"),
        (["--impl=sklern"], "did you mean 'sklearn'"),
        (["--impl=numpy", "-k", "3"], "from 1 to 2"),
        (["--impl=numpy", "--standardize"], "column 'b' is constant"),
    ],
)
def test_bad_requests_get_status_4(command, words, message):
    Path("t.csv").write_text("a,b\n5,1\n2,1\n4,1\n")
    assert message in command("audit", "t.csv", *words, status=4)
