"""Printed figures test the reference, to the digits printed."""

from decimal import Decimal
from fractions import Fraction
from itertools import accumulate, product
from math import prod

import pytest

from pca_vectors.make import run_reference
from tests.vectors.support import VECTORS, select_tagged

UP_TO_SIGN = ("eigenvectors", "loadings", "scores")


def _compute_figures(vector, method):
    """Everything that a source prints, under the name that the vector gives it."""
    values = vector.exact_values()
    result = run_reference(values, vector.kind, vector.standardize, vector.ddof, 30, method)

    def get_field(*name, of=result):
        def to_fractions(x):
            return [to_fractions(item) for item in x] if isinstance(x, list) else Fraction(x)

        return to_fractions(of.rounded(*name))

    ratios = get_field("ratios")
    return {
        "eigenvalues": get_field("variances"),
        "eigenvectors": get_field("components"),
        "proportion": ratios,
        "percent": [100 * ratio for ratio in ratios],
        "cumulative": list(accumulate(ratios)),
        "cumulative_percent": [100 * share for share in accumulate(ratios)],
        "sdev": [Fraction(Decimal(text).sqrt()) for text in result.rounded("variances")],
        "determinant": [prod(get_field("variances"))],
        "loadings": get_field("loadings"),
        "communality_k2": get_field("communalities", 2),
        "scores": list(zip(*get_field("scores"), strict=True)),
        "mean": get_field("mean"),
        "covariance": get_field(
            "covariance", of=run_reference(values, vector.kind, False, vector.ddof, 30, method)
        ),
        "correlation": get_field("covariance"),
        "r": [get_field("covariance")[0][1]],
    }


def _matches_printed(printed, expected, signs=(1,)):
    if isinstance(printed[0], list):
        return all(
            _matches_printed(row, other, signs)
            for row, other in zip(printed, expected[: len(printed)], strict=True)
        )
    # Half a unit in the last place printed. Longer figures are float64 output, good to about 15 digits.
    half_unit = [Fraction(10) ** max(Decimal(text).as_tuple().exponent, -14) / 2 for text in printed]
    pairs = list(zip(map(Fraction, printed), expected[: len(printed)], half_unit, strict=True))
    return any(
        all(abs(sign * figure - value) <= tolerance for figure, value, tolerance in pairs) for sign in signs
    )


@pytest.mark.parametrize("method", ["jacobi", "svd"])
@pytest.mark.parametrize("vector", select_tagged("published"), ids=lambda vector: vector.id)
def test_printed_figures_hold_unless_the_file_says_they_are_wrong(vector, method):
    expected = _compute_figures(vector, method)
    incorrect = [
        name
        for name, printed in vector.published["printed"].items()
        if not _matches_printed(printed, expected[name], (1, -1) if name in UP_TO_SIGN else (1,))
    ]
    assert incorrect == vector.published["wrong"]
    assert bool(incorrect) == ("erratum" in vector.tags)


def test_example_16_1_has_the_corrected_first_variance():
    for name in ("example-16.1-corrected", "example-16.1-as-printed"):
        first = Decimal(VECTORS[name].expected.variances[0])
        assert f"{first:.40g}" == "2.170165064769264261027048859152718770224"


def test_rounding_cannot_explain_the_books_first_axis():
    """Rows 3 and 4 of Rv = λv need v₄(r₁₃v₁ + r₂₃v₂) − v₃(r₁₄v₁ + r₂₄v₂) + r₃₄(v₄² − v₃²) to be zero."""
    vector = VECTORS["example-16.1-as-printed"]
    R, axis = vector.exact_values(), vector.published["printed"]["eigenvectors"][0]

    def get_bounds(text, half_unit):
        return Fraction(text) - Fraction(half_unit), Fraction(text) + Fraction(half_unit)

    # In the box the form is linear or monotone in each variable, so its least value is at a corner.
    box = [get_bounds(R[i, j], "0.005") for i, j in ((0, 2), (1, 2), (0, 3), (1, 3), (2, 3))]
    box += [get_bounds(entry, "0.0005") for entry in axis]
    minimum = min(
        v4 * (r13 * v1 + r23 * v2) - v3 * (r14 * v1 + r24 * v2) + r34 * (v4**2 - v3**2)
        for r13, r23, r14, r24, r34, v1, v2, v3, v4 in product(*box)
    )
    assert minimum > 0.0045


@pytest.mark.parametrize("name", ["example-16.1-corrected", "exercise-16.1", "exercise-16.1-divisor-n"])
def test_the_books_tables(name, data_regression):
    vector = VECTORS[name]
    result = run_reference(vector.exact_values(), vector.kind, True, vector.ddof, 12, "jacobi")
    fields = ("variances", "ratios", "cumulative_ratios", "components", "loadings", "scores")
    tables = {field: result.rounded(field) for field in fields}
    tables["contributions of two components"] = result.rounded("communalities", 2)
    tables["components for 75%"] = result.components_for("0.75")
    data_regression.check(tables, basename=name.replace(".", "-"))
