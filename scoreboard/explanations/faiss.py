from scoreboard.explanation import Explanation, Kind, Quotation
from scoreboard.explanations.shared import explain_large_mean, explain_wide_axes, print_docstring

EXPLANATIONS = [
    Explanation(
        "`reverse_transform` loses the mean",
        """It restores only the part of the mean that lies along the kept axes. Below, one axis holds all
        the variance, so an exact inverse exists.""",
        lambda failure: failure.clause == "inverse" and (failure.is_truncated or failure.is_wide),
        """
        import faiss, numpy as np
        X = np.float32([[1, 5], [-1, 5]])
        model = faiss.PCAMatrix(2, 1)
        model.train(X)
        print(model.reverse_transform(model.apply(X))[0])
        """,
        expected="1 5",
        kind=Kind.DOCUMENTED,
        quotation=Quotation(
            "May not be implemented or may return approximate result",
            "the docstring of `VectorTransform.reverse_transform`",
            print_docstring("faiss:VectorTransform.reverse_transform_c"),
        ),
        workaround="Subtract the mean before training, and add it back yourself.",
    ),
    Explanation(
        "Tall data are sampled",
        """It trains on at most `max_points_per_d`, 1000, rows for each column, so the eigenvalues are those
        of a sample's scatter matrix.""",
        lambda failure: not failure.variant and failure.case.row_count > 1000 * failure.case.column_count,
        """
        import faiss, numpy as np
        model = faiss.PCAMatrix(1, 1)
        model.train(np.float32([[1], [-1]] * 2000))
        print(faiss.vector_to_array(model.eigenvalues))
        """,
        expected="4000",
        kind=Kind.APPROXIMATION,
        quotation=Quotation(
            "ratio between # training vectors and dimension",
            "the docstring of `PCAMatrix.max_points_per_d`",
            print_docstring("faiss:PCAMatrix.max_points_per_d"),
        ),
        workaround="Raise `max_points_per_d`, as `faiss:all-rows` does.",
    ),
    explain_large_mean(
        """With at least as many rows as columns, `PCAMatrix.train` forms XᵀX in float32 and subtracts nμμᵀ,
        which cancels the digits, or overflows. Eigenvalues can be negative.""",
        lambda failure: not failure.is_wide and failure.has_large_mean,
        """
        import faiss, numpy as np
        model = faiss.PCAMatrix(2, 2)
        model.train(np.float32([[2, 1], [-2, -1], [1, 2], [-1, -2]]) + 10000)
        print(faiss.vector_to_array(model.eigenvalues))
        """,
        expected="18 2",
        workaround="Subtract the mean in float64 before training.",
    ),
    explain_wide_axes(
        """With more columns than rows the axes come from XXᵀ in float32, and are normalised but not
        orthogonalised. The last has no variance, and is rounding noise scaled up to length 1. Below are its
        products with the other two.""",
        lambda failure: failure.is_wide and "orthonormal" in failure.failed_clauses,
        """
        import faiss, numpy as np
        model = faiss.PCAMatrix(4, 3)
        model.train(np.float32([[1, 2, 7, 0], [3, 9, 4, 1], [0, 5, 2, 6.0]]))
        axes = faiss.vector_to_array(model.A).reshape(3, 4)
        print(abs(axes[:2] @ axes[2]))
        """,
        expected="0 0",
        workaround="Discard the components whose variance is negligible beside the first.",
    ),
]
