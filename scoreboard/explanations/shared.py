"""Behaviours that several libraries share. Each has one title and one kind, whatever the library."""

from __future__ import annotations

from functools import partial

from scoreboard.explanation import Explanation, Kind

explain_large_mean = partial(Explanation, "A large mean destroys the variances")
explain_constant_column = partial(Explanation, "Standardising turns a constant column into a variable")
explain_wide_axes = partial(Explanation, "The weakest axes of wide data are not orthogonal")
explain_nipals_nan = partial(Explanation, "NIPALS divides zero by zero")
explain_nipals_axes = partial(Explanation, "NIPALS axes of tiny or zero variances are not orthogonal")
explain_nipals_tolerance = partial(Explanation, "NIPALS stops at its tolerance", kind=Kind.APPROXIMATION)
explain_randomized_solver = partial(
    Explanation, "The randomised solver is approximate", kind=Kind.APPROXIMATION, tolerance=1e-6
)


def explain_float32_mean(subject: str, imports: str, first_variance: str) -> Explanation:
    """`first_variance` is an expression in X."""
    return Explanation(
        "Long float32 columns get a wrong mean",
        f"""{subject} adds float32 rows one by one in float32. Once the sum is large, each addition is rounded
        in the same direction, and the error of the mean is counted as variance. In the snippet, the first
        column alternates between 1000 and 1001.""",
        lambda failure: failure.has_long_float32_columns,
        f"""
        import numpy as np
        {imports}
        X = np.tile(np.float32([[1000, 0], [1001, 0], [1000, 0.5], [1001, 0.5]]), (50_000, 1))
        print({first_variance})
        """,
        expected="0.25",
        workaround="Convert the data to float64.",
    )


def explain_duplicate_entries(subject: str, outputs: str, imports: str, first_share: str) -> Explanation:
    """`first_share` is an expression in X."""
    return Explanation(
        "Duplicate entries of a sparse matrix give wrong shares",
        f"""A CSR or CSC matrix may store one position several times, and its value there is the sum.
        {subject} the total variance from the stored entries one by one, so {outputs} wrong. In the snippet,
        the first column is 2, −2, 0, 0 and the second is 0, 0, 1, −1.""",
        lambda failure: (
            "-duplicates" in failure.case.settings and failure.clause in ("shares", "noise-variance")
        ),
        f"""
        from scipy.sparse import csr_array
        {imports}
        X = csr_array(([1.0, 1, -1, -1, 1, -1], [0, 0, 0, 0, 1, 1], [0, 2, 4, 5, 6]))
        print({first_share})
        """,
        expected="0.8",
        workaround="Call `X.sum_duplicates()` first.",
    )


def print_docstring(name: str) -> str:
    """Return code that prints the docstring of the Python object `name`."""
    return f"import pkgutil\nprint(pkgutil.resolve_name({name!r}).__doc__)"
