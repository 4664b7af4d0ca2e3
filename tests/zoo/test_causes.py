"""A cause is named only if an experiment confirms it, and no cause absorbs another."""

import numpy as np
import pytest

from pca_conformance.cases.ordinary import make_ordinary_sample
from pca_conformance.engine.evaluator import evaluate_once
from tests.zoo.faulty import confusable
from tests.zoo.sound import Eigen, Sound

DATA = make_ordinary_sample(30, 4).data


def find_causes(pca, X, **request):
    return {check.cause for check in evaluate_once(pca, X, **request).values() if check.failed}


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize(
    ("pca", "text"),
    [
        (confusable.Tf32Operands, "11 significant bits, as in TF32"),
        (confusable.Bfloat16Operands, "8 significant bits, as in bfloat16"),
    ],
)
def test_reduced_precision_is_named_with_its_bits(pca, text, dtype):
    (cause,) = find_causes(pca, DATA.astype(dtype))
    assert text in cause.title


def test_rounding_to_decimals_is_not_called_a_format():
    class RoundsCovariance(Eigen):
        def form_covariance(self, centred):
            return np.round(super().form_covariance(centred), 4)

    assert {cause.id for cause in find_causes(RoundsCovariance, DATA)} <= {"unknown", "absolute-threshold"}


@pytest.mark.parametrize("tolerance", [1e-9, 1e-5])
def test_a_relative_threshold_is_not_called_cancellation(tolerance):
    class NearlyConstantIsConstant(Sound):
        def centre_rows(self, X):
            return super().centre_rows(X) * (np.abs(X - X[0]) > tolerance * np.abs(X[0])).any(axis=0)

    causes = find_causes(NearlyConstantIsConstant, DATA + np.array([100 / tolerance, 0, 0, 0]))
    assert causes
    assert "covariance-before-centring" not in {cause.id for cause in causes}


def test_a_divisor_is_not_inferred_from_a_wrong_fit():
    check = evaluate_once(confusable.StandardizesWithoutCentring, [[4.0], [5.0], [9.0]], standardize=True)[
        "variances"
    ]
    assert check.expected == pytest.approx(1)


def test_a_wrong_factor_does_not_absorb_other_faults():
    class ThreeFaults(Eigen):
        def get_divisor(self):
            return self.m

        def solve_eigenproblem(self, covariance):
            variances, axes = super().solve_eigenproblem(covariance)
            return variances, axes * {3: np.nan, 6: 2}.get(self.m, 1)

    def find_cause(column_count, clause):
        return evaluate_once(ThreeFaults, make_ordinary_sample(30, column_count).data)[clause].cause.id

    assert find_cause(4, "eigenpairs") == find_cause(6, "variances") == "wrong-factor"
    assert find_cause(3, "orthonormal") != "wrong-factor"
    assert find_cause(6, "orthonormal") == "axes-not-unit"


def test_long_null_axes_are_not_blamed_on_a_general_eigensolver():
    class AddsNullAxes(Eigen):
        def solve_eigenproblem(self, covariance):
            variances, axes = super().solve_eigenproblem(covariance)
            axes[-1] += axes[-2] * (variances[-2] < 1e-14 * variances[0])
            return variances, axes

    causes = find_causes(AddsNullAxes, DATA[:, [0, 1, 0, 1]])
    assert causes
    assert "general-eigensolver" not in {cause.id for cause in causes}
