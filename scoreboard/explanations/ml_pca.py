from scoreboard.explanation import Explanation, Failure
from scoreboard.explanations.shared import explain_nipals_axes, explain_nipals_nan, explain_nipals_tolerance


def _has_wrong_variance(failure: Failure) -> bool:
    check = failure.failed_clauses.get("variances")
    return check is not None and (check.digits or 0) < 2


EXPLANATIONS = [
    Explanation(
        "The eigenvalue route is wrong for tiny covariances",
        """Products of two covariances underflow inside the iteration, though the covariances themselves are
        far inside the range of a double. The default, the SVD, is not affected. The eigenvalues below are
        2 + √2, 2 and 2 − √2.""",
        lambda failure: failure.variant == "covariance" and failure.max_deviation < 1e-75,
        """
        const { PCA } = require("ml-pca");
        const S = [[2, 1, 0], [1, 2, 1], [0, 1, 2]].map((row) => row.map((x) => x * 1e-200));
        console.log(new PCA(S, { isCovarianceMatrix: true }).getEigenvalues().map((x) => x * 1e200));
        """,
        expected="3.414 2 0.5858",
    ),
    Explanation(
        "The eigenvalue route gives null axes of the wrong length",
        """When many variances are zero, their computed values can shrink until they underflow, and the null
        axes are then not orthonormal. The default, the SVD, is not affected. The snippet prints the sum of
        the squared lengths of 60 axes.""",
        lambda failure: (
            failure.variant == "covariance"
            and failure.is_wide
            and failure.failed_clauses.keys() == {"orthonormal"}
            and min(failure.check.index, default=0) >= failure.case.row_count - 1
        ),
        """
        const { PCA } = require("ml-pca");
        const X = [0, 1].map((i) => Array.from({ length: 60 }, (_, j) => (i + j + 1) % 2));
        console.log(new PCA(X, { method: "covarianceMatrix" }).getEigenvectors().norm() ** 2);
        """,
        expected="60",
        workaround="Use the default method.",
    ),
    explain_nipals_nan(
        """Each iteration starts from the residual of the first column, and divides by its norm. The result
        is NaN if that residual is zero.""",
        lambda failure: failure.variant == "nipals" and failure.is_not_finite,
        """
        const { PCA } = require("ml-pca");
        console.log(new PCA([[3, 0], [-3, 0], [0, 1], [0, -1]], { method: "NIPALS" }).getEigenvalues());
        """,
        expected="18 2",
        workaround="Use the default method.",
    ),
    Explanation(
        "NIPALS shares are of the kept components only",
        """`getExplainedVariance` divides by the sum of the eigenvalues that were computed.""",
        lambda failure: failure.variant == "nipals" and failure.clause == "shares" and failure.is_truncated,
        """
        const { PCA } = require("ml-pca");
        const X = [[2, 1], [-2, -1], [1, 2], [-1, -2]];
        console.log(new PCA(X, { method: "NIPALS", nCompNIPALS: 1 }).getExplainedVariance());
        """,
        expected="0.9",
    ),
    explain_nipals_axes(
        """Deflation leaves rounding noise, and nothing keeps an axis found in that noise away from the
        earlier ones. Below, the data have rank 1, and the two axes should be at right angles.""",
        lambda failure: failure.variant == "nipals" and "orthonormal" in failure.failed_clauses,
        """
        const { PCA } = require("ml-pca");
        const axes = new PCA([[1, 3], [2, 6], [4, 12]], { method: "NIPALS" }).getEigenvectors();
        console.log(Math.abs(axes.getColumnVector(0).dot(axes.getColumnVector(1))));
        """,
        expected="0",
        workaround="Use the default method.",
    ),
    Explanation(
        "NIPALS can miss the strongest axis",
        """It starts from the first column, and never leaves an axis that this column lies along.""",
        lambda failure: (
            failure.variant == "nipals" and _has_wrong_variance(failure) and not failure.max_deviation < 0.1
        ),
        """
        const { PCA } = require("ml-pca");
        const X = [[1, 0], [-1, 0], [0, 3], [0, -3]];
        console.log(new PCA(X, { method: "NIPALS", nCompNIPALS: 1 }).getEigenvectors().to1DArray());
        """,
        expected="0 1",
    ),
    explain_nipals_tolerance(
        """It stops when the squared change of the scores is below 1e-10, or after 1000 iterations. That
        bounds the step and not the error. The threshold is absolute, so the error grows in small units. The
        first axis below has two equal entries.""",
        lambda failure: failure.variant == "nipals" and failure.check.outcome == "fail",
        """
        const { PCA } = require("ml-pca");
        const X = [[2e-6, 1e-6], [-2e-6, -1e-6], [1e-6, 2e-6], [-1e-6, -2e-6]];
        const [first, second] = new PCA(X, { method: "NIPALS" }).getEigenvectors().getColumn(0);
        console.log(first / second);
        """,
        expected="1",
        workaround="Use the default method.",
    ),
]
