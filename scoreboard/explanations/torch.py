from scoreboard.explanation import Explanation, Quotation
from scoreboard.explanations.shared import explain_randomized_solver, print_docstring

EXPLANATIONS = [
    Explanation(
        "Long sparse float32 columns get a wrong mean",
        """For sparse input the mean comes from `torch.sparse.sum`, which adds float32 rows one by one in
        float32. In the snippet, the first column alternates between 1000 and 1001.""",
        lambda failure: failure.has_long_float32_columns and "sparse" in failure.case.options,
        """
        import torch
        torch.manual_seed(0)
        X = torch.tensor([[1000, 0], [1001, 0], [1000, 0.5], [1001, 0.5]]).repeat(50_000, 1)
        U, S, V = torch.pca_lowrank(X.to_sparse(), q=2)
        print(S[0].item() ** 2 / len(X))
        """,
        expected="0.25",
        tolerance=1e-2,
        workaround="Convert the data to float64.",
    ),
    explain_randomized_solver(
        """With `q` below the rank, `pca_lowrank` takes two power iterations from a random start, with no
        oversampling. Its documentation asks for a `q` slightly above the rank.""",
        lambda failure: not failure.variant and failure.is_truncated,
        """
        import torch
        torch.manual_seed(0)
        D = torch.diag(torch.tensor([4.0, 3.0, 2.0, 1.0], dtype=torch.float64))
        U, S, V = torch.pca_lowrank(torch.vstack([D, -D]), q=2)
        print((S**2).tolist())
        """,
        expected="32 18",
        quotation=Quotation(
            "nearly optimal approximation of a singular value decomposition",
            "the docstring of `pca_lowrank`",
            print_docstring("torch:pca_lowrank"),
        ),
        workaround="Pass `q=min(n, m)`, as `torch:full` does.",
    ),
]
