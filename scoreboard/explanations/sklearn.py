import numpy as np

from scoreboard.explanation import Explanation, Failure, Kind, Quotation
from scoreboard.explanations.shared import (
    explain_duplicate_entries,
    explain_float32_mean,
    explain_large_mean,
    explain_randomized_solver,
    print_docstring,
)


def _uses_covariance(failure: Failure) -> bool:
    is_tall = failure.case.row_count >= 10 * failure.case.column_count and failure.case.column_count <= 1000
    return not failure.variant and is_tall and not failure.version.startswith("1.4.")


def _uses_randomized(failure: Failure) -> bool:
    is_large = failure.max_dimension > 500
    return not failure.variant and is_large and not _uses_covariance(failure)


def _get_epsilon(failure: Failure) -> float:
    return 1e-7 if failure.case.dtype == "float32" else 2e-16


def _overflows_fourth_power(failure: Failure) -> bool:
    limit = 1e9 if failure.case.dtype == "float32" else 1e75
    return failure.max_deviation > limit or failure.min_deviation < 1 / limit


def _has_ties(failure: Failure) -> bool:
    """A report has no degeneracy for a case whose k the library chooses, so the data decide."""
    data = failure.data
    if not np.isfinite(data).all():
        return False
    values = np.linalg.svd(data - data.mean(axis=0), compute_uv=False)
    return bool(np.isclose(values[:-1], values[1:], rtol=1e-12, atol=0).any())


def _uses_mle(failure: Failure) -> bool:
    return failure.clause == "auto-rank" and "'mle'" in failure.case.settings


EXPLANATIONS = [
    explain_duplicate_entries(
        "`PCA` computes",
        "`explained_variance_ratio_` and `noise_variance_` are",
        "from sklearn.decomposition import PCA",
        "PCA(1).fit(X).explained_variance_ratio_",
    ),
    Explanation(
        '`n_components="mle"` keeps too few components in small units',
        """It rules out every rank whose variance is below 1e-15, and raises the noise variance to at least
        that, whatever the unit of the data. The data below give 2 without the factor 1e-9.""",
        lambda failure: _uses_mle(failure) and failure.check.outcome == "fail" and failure.data.std() < 1e-7,
        """
        import numpy as np
        from sklearn.decomposition import PCA
        D = np.diag([40, 20, 1.1, 1, 0.9]) * 1e-9
        print(PCA("mle").fit(np.vstack([D, -D] * 3)).n_components_)
        """,
        expected="2",
        workaround="Rescale the data.",
    ),
    Explanation(
        '`n_components="mle"` raises an error on tied variances',
        """Minka's formula takes the logarithm of the difference of each pair of variances, and nothing
        guards against a difference of zero. It gives no wrong number. Below, two variances stand out from
        three equal ones.""",
        lambda failure: (
            _uses_mle(failure) and failure.check.exception_type == "ValueError" and _has_ties(failure)
        ),
        """
        import numpy as np
        from sklearn.decomposition import PCA
        D = np.diag([40, 20, 1, 1, 1])
        try:
            print(PCA("mle").fit(np.vstack([D, -D] * 3)).n_components_)
        except ValueError as error:
            print(error)
        """,
        expected="2",
    ),
    Explanation(
        "With whitening, `get_covariance` and `get_precision` are wrong",
        """Both multiply the axes by √λ when `whiten=True`, though `components_` is not scaled, so each
        variance is applied twice. `score` and `score_samples` use that precision matrix.""",
        lambda failure: failure.is_whitened and failure.clause in ("covariance", "precision"),
        """
        from sklearn.decomposition import PCA
        X = [[2, 1], [-2, -1], [1, 2], [-1, -2]]
        print(PCA(whiten=True).fit(X).get_covariance()[0])
        """,
        expected="3.333 2.667",
        quotation=Quotation(
            "Compute data covariance with the generative model.",
            "the docstring of `PCA.get_covariance`",
            print_docstring("sklearn.decomposition:PCA.get_covariance"),
        ),
        workaround="Call these methods on a model with `whiten=False`.",
    ),
    Explanation(
        "Whitening fails in small units",
        """`transform` raises every standard deviation to at least the machine epsilon, whatever the unit of
        the data.""",
        lambda failure: (
            failure.is_whitened
            and not (_uses_covariance(failure) and failure.has_large_mean)
            and failure.min_deviation < 10 * _get_epsilon(failure)
        ),
        """
        import numpy as np
        from sklearn.decomposition import PCA
        X = np.array([[2, 1], [-2, -1], [1, 2], [-1, -2]]) * 1e-20
        print(PCA(whiten=True).fit(X).transform(X).var(axis=0, ddof=1))
        """,
        expected="1 1",
        workaround="Rescale the data.",
    ),
    Explanation(
        "`get_precision` raises an error when a kept variance equals the noise variance",
        """It divides by their difference. The covariance below is ⅔ of the identity.""",
        lambda failure: failure.clause == "precision" and failure.check.exception_type == "ValueError",
        """
        from sklearn.decomposition import PCA
        model = PCA(1).fit([[1, 0], [-1, 0], [0, 1], [0, -1]])
        try:
            print(model.get_precision()[0])
        except ValueError as error:
            print(error)
        """,
        expected="1.5 0",
    ),
    Explanation(
        "`get_precision` overflows in large or small units",
        """It squares the noise variance, which is a fourth power of the data, though the answer is well
        within range.""",
        lambda failure: failure.clause == "precision" and _overflows_fourth_power(failure),
        """
        import numpy as np
        from sklearn.decomposition import PCA
        X = np.float32([[2, 1], [-2, -1], [1, 2], [-1, -2]]) * 1e10
        print(PCA(1).fit(X).get_precision()[0] * 1e20)
        """,
        expected="0.8333 -0.6667",
    ),
    explain_large_mean(
        """The solver `covariance_eigh` forms XᵀX first and subtracts nμμᵀ afterwards, which cancels the
        digits. It is the default for up to 1,000 columns with at least ten rows for each. The documentation
        says that the data are centred first, and warns only of a large range of singular values. The second
        line of the snippet is the variance of ten consecutive integers in float32.""",
        lambda failure: _uses_covariance(failure) and failure.has_large_mean,
        """
        import numpy as np
        from sklearn.decomposition import PCA
        X = np.tile([[2, 1], [-2, -1], [1, 2], [-1, -2]], (5, 1)) + 1e9
        print(PCA().fit(X).explained_variance_)
        print(PCA().fit(np.float32(range(10000, 10010))[:, None]).explained_variance_)
        """,
        expected="4.737 0.5263 9.167",
        quotation=Quotation(
            "Precompute the covariance matrix (on centered data)",
            "the docstring of `PCA`",
            print_docstring("sklearn.decomposition:PCA"),
        ),
        workaround="""Pass `svd_solver="full"`. Also convert float32 data to float64, or the mean of a long
        column can be wrong.""",
    ),
    Explanation(
        "`IncrementalPCA(copy=False).fit_transform` subtracts the mean twice",
        """`fit` centres each batch in place, and `fit_transform` then passes the overwritten array to
        `transform`. The documentation says that X is overwritten, and not that the returned scores are wrong.
        `PCA(copy=False).fit_transform` is correct. The snippet prints the size of the first score.""",
        lambda failure: (
            failure.variant == "incremental"
            and failure.clause == "flags"
            and "copy = False" in failure.case.settings
            and "fit_transform" in failure.case.settings
        ),
        """
        import numpy as np
        from sklearn.decomposition import IncrementalPCA
        X = np.array([[2.0, 1], [-2, -1], [1, 2], [-1, -2]]) + 10
        print(abs(IncrementalPCA(copy=False).fit_transform(X)[0, 0]))
        """,
        expected="2.121",
        quotation=Quotation(
            """If False, X will be overwritten. ``copy=False`` can be used to save memory but is unsafe for
            general use.""",
            "the docstring of `IncrementalPCA`, on `copy`",
            print_docstring("sklearn.decomposition:IncrementalPCA"),
        ),
        workaround="Keep the default, `copy=True`.",
    ),
    Explanation(
        "A small first batch fixes the default component count of `IncrementalPCA`",
        """With `n_components=None`, the first call of `partial_fit` sets the count to the smaller side of its
        batch, and later batches never raise it. The other components are discarded with no warning. Below,
        five rows of three columns come in batches of two and three.""",
        lambda failure: (
            failure.variant == "incremental"
            and failure.clause == "default-count"
            and failure.check.case.startswith("few-rows-first+")
        ),
        """
        import numpy as np
        from sklearn.decomposition import IncrementalPCA
        print(IncrementalPCA().partial_fit([[1, 2, 7], [3, 9, 4]]).partial_fit(np.eye(3)).n_components_)
        """,
        expected="3",
        quotation=Quotation(
            "``n_components`` is set to ``min(n_samples, n_features)``",
            "the docstring of `IncrementalPCA`",
            print_docstring("sklearn.decomposition:IncrementalPCA"),
        ),
        workaround="Give the first batch at least as many rows as columns.",
    ),
    Explanation(
        "Long float32 batches of `IncrementalPCA` get a wrong mean",
        """`mean_` is accumulated in float64, but each batch after the first is centred with numpy's `mean`,
        which adds float32 rows one by one in float32. The error of that mean is counted as variance. In the
        snippet, the first column alternates between 1000 and 1001.""",
        lambda failure: (
            failure.variant == "incremental"
            and failure.has_long_float32_columns
            and "batches" in failure.case.options
        ),
        """
        import numpy as np
        from sklearn.decomposition import IncrementalPCA
        X = np.tile(np.float32([[1000, 0], [1001, 0], [1000, 0.5], [1001, 0.5]]), (25_000, 1))
        print(IncrementalPCA().partial_fit(X).partial_fit(X).explained_variance_[0])
        """,
        expected="0.25",
        workaround="Convert the data to float64.",
    ),
    Explanation(
        "`IncrementalPCA.noise_variance_` shrinks as batches are added",
        """It is the variance discarded from the last batch alone, divided by the count of all rows. Below,
        the second column is the noise, and its variance is 50/99.""",
        lambda failure: failure.variant == "incremental" and failure.clause == "noise-variance",
        """
        from sklearn.decomposition import IncrementalPCA
        X = [[2, 0], [-2, 0], [0, 1], [0, -1]] * 25
        print(IncrementalPCA(1, batch_size=4).fit(X).noise_variance_)
        """,
        expected="0.5051",
    ),
    Explanation(
        "`IncrementalPCA` discards variance between batches",
        """It keeps only k components between batches. Below, the second column has the larger variance,
        24/7.""",
        lambda failure: failure.variant == "incremental" and failure.is_truncated,
        """
        from sklearn.decomposition import IncrementalPCA
        X = [[3, 0], [-3, 0]] + [[0, 2], [0, -2]] * 3
        print(IncrementalPCA(1, batch_size=2).fit(X).explained_variance_)
        """,
        expected="3.429",
        kind=Kind.APPROXIMATION,
        quotation=Quotation(
            "to provide a balance between approximation accuracy and memory consumption",
            "the docstring of `IncrementalPCA`",
            print_docstring("sklearn.decomposition:IncrementalPCA"),
        ),
        workaround="Keep all components, and truncate afterwards.",
    ),
    explain_float32_mean(
        "`PCA` calls numpy's `mean`, which",
        "from sklearn.decomposition import PCA",
        'PCA(svd_solver="full").fit(X).explained_variance_[0]',
    ),
    explain_randomized_solver(
        """It takes a fixed number of power iterations, which is too few where the spectrum is flat. The
        default solver selects it for data that are not tall as soon as either side exceeds 500.""",
        lambda failure: _uses_randomized(failure) and failure.is_truncated,
        """
        import numpy as np
        from sklearn.decomposition import PCA
        D = np.diag(np.arange(100.0, 50, -1))
        model = PCA(2, svd_solver="randomized", random_state=0).fit(np.vstack([D, -D]))
        print(model.singular_values_ / np.sqrt(2))
        """,
        expected="100 99",
        quotation=Quotation(
            """if the input data is larger than 500x500 and the number of components to extract is lower than
            80% of the smallest dimension of the data""",
            "the docstring of `PCA`",
            print_docstring("sklearn.decomposition:PCA"),
        ),
        workaround='Pass `svd_solver="full"`.',
    ),
]
