"""Small synthetic reports."""

from pca_conformance.model.checks import CandidateSummary, CaseSummary, Cause, Check
from pca_conformance.reports.model import Report

CANCELLING = Cause("cancelling", "Digits cancel", "Centre first.", "centre-first")
REFUSING = Cause("refusing", "It raises", "Do not.")


def make_variance_check(case, digits):
    failed = digits < 5
    outcome, cause = ("fail", CANCELLING) if failed else ("pass", None)
    return Check(
        "variances", case, outcome, 10 ** (6.0 - digits), digits, 6.0, "variance 1", 431.0, 4.75, cause=cause
    )


def make_report(checks, name="lib", version="1", spec="lib", snippet=None):
    cases = {
        "near": CaseSummary(
            9, 2, "float64", "k = 2", log_offset=0.0, log_condition=8.0, least_variance_digits=8.0
        ),
        "far": CaseSummary(
            20,
            2,
            "float64",
            "k = 2",
            log_offset=8.0,
            log_condition=1.0,
            least_variance_digits=0.0,
            snippet=snippet,
        ),
        "other": CaseSummary(30, 2, "float32", "k = 2"),
    }
    candidate = CandidateSummary(spec, name, version, ["variances"], [], [], {})
    return Report(candidate, "default", "0.1", {"answers": "it answers", "variances": "λ̂ = λ"}, checks, cases)
