from scoreboard.explanation import Explanation
from scoreboard.explanations.shared import explain_constant_column

_SINGULAR_SNIPPET = """
X <- diag(40)[rep(1:40, 10), ]
cat(tryCatch(princomp(X)$sdev[1]^2, error = conditionMessage))
"""

EXPLANATIONS = [
    explain_constant_column(
        """`princomp(cor = TRUE)` tests for a deviation of exactly zero, and the weighted mean of ten times
        0.1 is not exactly 0.1. An error would be correct too; `prcomp` raises one.""",
        lambda failure: failure.variant == "princomp" and failure.clause == "constant-column",
        """
        cat(princomp(cbind(1:10, 0.1), cor = TRUE)$sdev^2)
        """,
        expected="1 0",
        workaround="Drop constant columns first.",
    ),
    Explanation(
        "`princomp` can reject data of less than full rank",
        """It stops if a computed eigenvalue is below −9ελ₁, whatever the size of the data, and rounding can
        take a zero variance below that. It gives no wrong number. The data below are the indicator columns of
        40 categories of equal size.""",
        lambda failure: (
            failure.variant == "princomp"
            and failure.case.degeneracy is not None
            and failure.has_error_of(_SINGULAR_SNIPPET, "r")
        ),
        _SINGULAR_SNIPPET,
        expected="0.025",
        workaround="Use `prcomp`.",
    ),
]
