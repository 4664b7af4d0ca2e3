from scoreboard.explanation import Explanation, Failure, Quotation


def _make_error_snippet(call: str, output: str) -> str:
    return (
        f"pkg load statistics\ntry\n  {call};\n  disp({output})\ncatch failure\n  disp(failure.message)\nend"
    )


_TALL_SNIPPET = _make_error_snippet("[~, ~, latent] = pca(single(repmat([1; -1], 500000, 1)))", "latent")
_WIDE_SNIPPET = _make_error_snippet("[~, ~, ~, ~, explained] = pca(eye(3) + 1e4)", "explained(1:2)'")
_RANK_SNIPPET = _make_error_snippet(
    '[~, ~, latent] = pca([1 1 1; 2 2 2; 3 3 3; 4 4 4], "NumComponents", 2)', "latent(1)"
)


def _may_exceed_rank(failure: Failure) -> bool:
    """Centred data have a rank below their row count."""
    is_deficient = failure.case.degeneracy == "zero-variances"
    return is_deficient or failure.requested_count == failure.case.row_count


EXPLANATIONS = [
    Explanation(
        "A row with NaN shifts the mean",
        """By default such a row is left out of the SVD, but its other entries still count in the mean, so the
        remaining rows are not centred. The documentation speaks of values and not of rows, and does not say
        which the mean uses.""",
        lambda failure: failure.clause == "non-finite-input",
        """
        pkg load statistics
        [~, ~, latent] = pca([2 1; -2 -1; 1 2; -1 -2; NaN 100]);
        disp(latent')
        """,
        expected="6 0.6667",
        quotation=Quotation(
            "missing values are removed before computation",
            "`help pca`, on `Rows`",
            'pkg load statistics\ndisp(get_help_text("pca"))',
        ),
        workaround="Remove incomplete rows first.",
    ),
    Explanation(
        "Tall single-precision data run out of memory",
        """The rows are multiplied by an n × n identity of weights. For single-precision data Octave stores
        that matrix in full, so a fit that has the memory may exceed the time limit instead. It gives no
        wrong number.""",
        lambda failure: (
            failure.case.dtype == "float32"
            and failure.case.row_count >= 10_000
            and (failure.check.outcome == "timed-out" or failure.has_error_of(_TALL_SNIPPET, "octave"))
        ),
        _TALL_SNIPPET,
        expected="1",
    ),
    Explanation(
        "Asking for the shares or the mean of wide data can raise an error",
        """Those outputs come after Hotelling's T², which is therefore computed. When rounding noise is
        counted in the rank, its covariance is singular. It gives no wrong number.""",
        lambda failure: (
            failure.has_large_mean and not failure.is_tall and failure.has_error_of(_WIDE_SNIPPET, "octave")
        ),
        _WIDE_SNIPPET,
        expected="50 50",
    ),
    Explanation(
        "`NumComponents` above the rank raises an indexing error",
        """Null components are dropped first, and the first k of those left are then taken, though k passed
        the function's own check. It gives no wrong number. The data below have rank 1.""",
        lambda failure: _may_exceed_rank(failure) and failure.has_error_of(_RANK_SNIPPET, "octave"),
        _RANK_SNIPPET,
        expected="5",
    ),
]
