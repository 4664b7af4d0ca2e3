from scoreboard.explanation import Quotation
from scoreboard.explanations.shared import explain_randomized_solver, print_docstring

EXPLANATIONS = [
    explain_randomized_solver(
        """The default engine is scikit-learn's `randomized_svd` with `n_iter=3` power iterations, which is
        too few where the spectrum is flat. The docstring does not call the result approximate.""",
        lambda failure: not failure.variant and failure.is_truncated and failure.min_dimension > 10,
        """
        import numpy as np, prince
        D = np.diag(np.arange(100.0, 50, -1))
        model = prince.PCA(n_components=2, rescale_with_std=False, random_state=0).fit(np.vstack([D, -D]))
        print(np.sqrt(model.eigenvalues_ * 50))
        """,
        expected="100 99",
        quotation=Quotation(
            "The number of iterations used for computing the SVD.",
            "the docstring of `PCA`, on `n_iter`",
            print_docstring("prince:PCA"),
        ),
        workaround='Pass `engine="scipy"`.',
    ),
]
