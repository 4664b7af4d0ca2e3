from scoreboard.explanation import Quotation
from scoreboard.explanations.shared import (
    explain_constant_column,
    explain_nipals_axes,
    explain_nipals_nan,
    explain_nipals_tolerance,
    print_docstring,
)

EXPLANATIONS = [
    explain_nipals_nan(
        """Asked for more components than the data have, it divides zero by zero and returns the result. The
        default method gives the components that exist.""",
        lambda failure: failure.variant == "nipals" and failure.is_not_finite,
        """
        from statsmodels.multivariate.pca import PCA
        print(PCA([[1, 0], [2, 0], [3, 0]], standardize=False, method="nipals").eigenvals)
        """,
        expected="2 0",
        workaround="Use the default method.",
    ),
    explain_constant_column(
        """The computed mean of three times 0.1 is not exactly 0.1, so the column's deviation is rounding
        error and not zero. Standardising, which is the default, then scales it to variance 1. An exception
        would be correct too.""",
        lambda failure: failure.clause == "constant-column",
        """
        from statsmodels.multivariate.pca import PCA
        print(PCA([[1, 0.1], [2, 0.1], [3, 0.1]]).eigenvals)
        """,
        expected="3 0",
        workaround="Drop constant columns first.",
    ),
    explain_nipals_axes(
        """Deflation leaves rounding noise, and nothing keeps an axis found in that noise away from the
        earlier ones. Below, the data have rank 1, and the two axes should be at right angles.""",
        lambda failure: failure.variant == "nipals" and "orthonormal" in failure.failed_clauses,
        """
        from statsmodels.multivariate.pca import PCA
        axes = PCA([[1, 3], [2, 6], [4, 12]], standardize=False, method="nipals").loadings
        print(abs(axes[:, 0] @ axes[:, 1]))
        """,
        expected="0",
        workaround="Use the default method.",
    ),
    explain_nipals_tolerance(
        """It stops when a step is below `tol`, 5e-8, or after `max_iter` iterations. That bounds the step and
        not the error. The first axis below has two equal entries.""",
        lambda failure: failure.variant == "nipals",
        """
        from statsmodels.multivariate.pca import PCA
        X = [[2, 1], [-2, -1], [1, 2], [-1, -2]]
        first, second = PCA(X, method="nipals").loadings[:, 0]
        print(first / second)
        """,
        expected="1",
        tolerance=1e-12,
        quotation=Quotation(
            "Tolerance to use when checking for convergence when using NIPALS.",
            "the docstring of `PCA`, on `tol`",
            print_docstring("statsmodels.multivariate.pca:PCA"),
        ),
        workaround="Use the default method.",
    ),
]
