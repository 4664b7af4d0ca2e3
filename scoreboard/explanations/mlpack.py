from scoreboard.explanation import Explanation, Kind, Quotation
from scoreboard.explanations.shared import explain_constant_column, print_docstring

EXPLANATIONS = [
    Explanation(
        "The caller's array is overwritten",
        """A C-ordered float64 array is used as work space. The scores can be a view of the same memory, so
        keep the array for as long as you use them.""",
        lambda failure: not failure.variant and failure.clause in ("input-unchanged", "read-only"),
        """
        import mlpack, numpy as np
        X = np.array([[2.0, 1], [-2, -1], [1, 2], [-1, -2]])
        mlpack.pca(input_=X)
        print(X[0].round(3))
        """,
        expected="2 1",
        kind=Kind.DOCUMENTED,
        quotation=Quotation(
            """This is useful for debugging problems where the input parameters are being modified by the
            algorithm""",
            "the docstring of `pca`, on `copy_all_inputs`",
            print_docstring("mlpack:pca"),
        ),
        workaround="Pass `copy_all_inputs=True`, as `mlpack:copy` does.",
    ),
    explain_constant_column(
        """The computed mean of three times 0.1 is not exactly 0.1, so the centred column is not zero, and
        `scale=True` then divides it by a tiny number. The first column, scaled, is −1, 0, 1. An exception
        would be correct too.""",
        lambda failure: failure.clause == "constant-column",
        """
        import mlpack, numpy as np
        X = np.array([[1, 0.1], [2, 0.1], [3, 0.1]])
        print(abs(mlpack.pca(input_=X, scale=True, new_dimensionality=1)["output"].ravel()))
        """,
        expected="1 0 1",
        workaround="Drop constant columns first.",
    ),
]
