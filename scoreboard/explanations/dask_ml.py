from scoreboard.explanation import Quotation
from scoreboard.explanations.shared import explain_float32_mean, explain_randomized_solver, print_docstring

EXPLANATIONS = [
    explain_float32_mean(
        "Within each block, the mean",
        "import dask.array as da, dask_ml.decomposition",
        'dask_ml.decomposition.PCA(svd_solver="full").fit(da.from_array(X)).explained_variance_[0]',
    ),
    explain_randomized_solver(
        """The default solver selects it as soon as either side exceeds 500, and takes no power iteration.
        The data below are 600 × 50.""",
        lambda failure: not failure.variant and failure.is_truncated and failure.max_dimension > 500,
        """
        import dask.array as da, numpy as np
        from dask_ml.decomposition import PCA
        D = np.diag(np.arange(100.0, 50, -1))
        model = PCA(2, random_state=0).fit(da.from_array(np.vstack([D, -D] * 6)))
        print(model.singular_values_ / np.sqrt(12))
        """,
        expected="100 99",
        quotation=Quotation(
            """if the input data is larger than 500x500 and the number of components to extract is lower than
            80% of the smallest dimension of the data""",
            "the docstring of `PCA`",
            print_docstring("dask_ml.decomposition:PCA"),
        ),
        workaround='Pass `svd_solver="full"`.',
    ),
]
