from scoreboard.explanation import Explanation, Failure, Kind, Quotation
from scoreboard.explanations.shared import explain_float32_mean, explain_wide_axes


def _has_wrong_count(failure: Failure) -> bool:
    return failure.clause == "least-k" and "variances" not in failure.failed_clauses


EXPLANATIONS = [
    Explanation(
        "`retainedVariance` keeps at least two components",
        "Below, the first component holds 90% of the variance, so it is enough for 50%.",
        lambda failure: (
            _has_wrong_count(failure) and (failure.check.actual or 0) > (failure.check.expected or 0)
        ),
        """
        import cv2, numpy as np
        X = np.array([[2.0, 1], [-2, -1], [1, 2], [-1, -2]])
        print(len(cv2.PCACompute2(X, None, retainedVariance=0.5)[1]))
        """,
        expected="1",
        kind=Kind.DOCUMENTED,
        quotation=Quotation(
            "it will always keep at least 2", "the reference of `cv::PCA`, on `retainedVariance`"
        ),
    ),
    Explanation(
        "`retainedVariance` keeps one component too few",
        """`computeCumulativeEnergy` returns the index of the component that crosses the threshold, and it is
        used as a count. Below, two components hold 94.1% of the variance, so 95% needs three.""",
        _has_wrong_count,
        """
        import cv2, numpy as np
        D = np.diag([4, 2, 1, 0.5])
        mean, axes, variances = cv2.PCACompute2(np.vstack([D, -D]), None, retainedVariance=0.95)
        print(len(axes))
        """,
        expected="3",
        workaround="Compute all eigenvalues, and choose the count from their cumulative sum.",
    ),
    Explanation(
        "The eigenvalue iteration stops too early in small units",
        """The same data are analysed correctly in larger units. In small ones the eigenvalue iteration
        stops too soon, and at worst returns the columns' own variances with the coordinate axes.""",
        lambda failure: failure.max_deviation < 0.1,
        """
        import cv2, numpy as np
        X = np.array([[2, 1], [-2, -1], [1, 2], [-1, -2]]) * 1e-8
        mean, axes, variances = cv2.PCACompute2(X, None)
        print(variances.ravel() * 1e16)
        """,
        expected="4.5 0.5",
        workaround="Rescale the data so that the deviations are about 1.",
    ),
    explain_wide_axes(
        """With more columns than rows the axes come from XXᵀ, and are normalised but not orthogonalised.
        The last has no variance, and is rounding noise scaled up to length 1. Below are its products with
        the other two.""",
        lambda failure: failure.is_wide and "orthonormal" in failure.failed_clauses,
        """
        import cv2, numpy as np
        mean, axes, variances = cv2.PCACompute2(np.array([[1, 2, 7, 0], [3, 9, 4, 1], [0, 5, 2, 6.0]]), None)
        print(abs(axes[:2] @ axes[2]))
        """,
        expected="0 0",
        workaround="Discard the components whose variance is negligible beside the first.",
    ),
    explain_float32_mean("`PCACompute2`", "import cv2", "cv2.PCACompute2(X, None)[2][0]"),
]
