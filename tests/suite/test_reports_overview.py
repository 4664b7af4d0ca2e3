"""Classes of data, the accuracy map, severities, examples and the length of the summary."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

from pca_conformance.cases.ordinary import make_integer_data, make_ordinary_sample
from pca_conformance.clauses import CLAUSES
from pca_conformance.engine.evaluator import open_candidate
from pca_conformance.model.checks import CandidateSummary, CaseSummary, Cause, Check, SafeRange
from pca_conformance.reports import text
from pca_conformance.reports.comparison import compare_reports, format_text
from pca_conformance.reports.html import format_page
from pca_conformance.reports.model import Report

DATA = make_ordinary_sample(12, 4).data
INTEGERS = make_integer_data(12, 4)


@pytest.fixture(scope="module")
def evaluator():
    with open_candidate("numpy", in_process=True) as evaluator:
        yield evaluator


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (DATA, "ordinary"),
        (DATA + 1e4, "large-mean"),
        (DATA * [1e5, 1, 1, 1], "mixed-units"),
        (np.column_stack([DATA, DATA[:, 0] + 1e-6 * DATA[:, 1] ** 2]), "ill-conditioned"),
        (np.column_stack([DATA, DATA[:, 0]]), "rank-deficient"),
        (np.zeros((5, 2)), "rank-deficient"),
        (np.ones((5, 2)), "large-mean rank-deficient"),
        (make_ordinary_sample(6, 9).data, "wide"),
        (make_ordinary_sample(1000, 2).data, "large"),
        (INTEGERS, "integer"),
        (INTEGERS + 10**9, "large-mean integer"),
        (DATA * 1e-30, "extreme-scale"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_case_is_classified_by_its_data(evaluator, data, expected):
    assert evaluator.evaluate(evaluator.make_user_case(data)).summary.data_classes == expected.split()


def make_case(classes="ordinary", dtype="float64", options=(), row_count=10, snippet="X = 1"):
    return CaseSummary(
        row_count, 3, dtype, "k = 2", snippet=snippet, data_classes=classes.split(), options=[*options]
    )


def make_check(digits, cause=None, clause="variances", **fields):
    """A check that fails if it has a `cause`. The data allow 14 digits."""
    values = {"ratio": 10.0 ** (14 - digits), "digits": digits, "allowed_digits": 14.0, "location": "entry 1"}
    values |= {"actual": 3.0, "expected": 2.0, "cause": cause and Cause(cause, "A title", "A repair.")}
    return Check(clause, "", "fail" if cause else "pass", **values | fields)


def make_exception(cause):
    return Check("answers", "", "refused", message="ValueError", cause=Cause(cause, "A title", "A repair."))


def make_report(*pairs):
    """Each pair is a case and its check."""
    for index, (_, check) in enumerate(pairs):
        check.case = f"case-{index}"
    candidate = CandidateSummary("lib", "lib", "1", ["variances"], [], [], {"max_rows": 99}, ["biplot"])
    clauses = {clause.id: clause.formula for clause in CLAUSES.values()}
    cases = {check.case: case for case, check in pairs}
    return Report(candidate, "default", "0", clauses, [check for _, check in pairs], cases)


def list_cells(report):
    return {
        (name, precision): (cell.outcome, cell.digits)
        for name, cells in report.accuracy_map.items()
        for precision, cell in cells.items()
        if cell.outcome != "not-run"
    }


def test_a_cell_has_the_outcome_and_the_fewest_digits():
    report = make_report(
        (make_case(), make_check(15)),
        (make_case(), make_check(13.5)),
        (make_case(), make_check(2, clause="axes")),  # a near tie leaves few digits in a correct axis
        (make_case(dtype="float32"), make_check(6)),
        (make_case(dtype="float32", options=["whiten"]), make_check(0, "whitening")),
        (make_case("large-mean"), make_check(9)),
        (make_case("large-mean"), make_check(1, "centring", "axes")),
        (make_case("wide"), make_check(15)),
        (make_case("wide"), make_exception("refusal")),
        (make_case("extreme-scale"), Check("answers", "", "declined")),
        (make_case("large"), Check("answers", "", "unsupported")),
    )
    assert list_cells(report) == {
        ("ordinary", "float64"): ("pass", 13.5),
        ("ordinary", "float32"): ("core-pass", 6),
        ("large-mean", "float64"): ("fail", 1),
        ("wide", "float64"): ("error", None),
        ("extreme-scale", "float64"): ("declined", None),
    }


@pytest.mark.parametrize(
    ("other_class", "expected"),
    [("large-mean", {"large-mean"}), ("integer", {"integer"}), ("wide", {"large-mean", "integer", "wide"})],
)
def test_a_failure_counts_against_the_classes_that_it_needs(other_class, expected):
    report = make_report(
        (make_case("large-mean integer"), make_check(0, "fault")),
        (make_case(other_class), make_check(0, "fault")),
    )
    assert {name for name, _ in list_cells(report)} == expected


@pytest.mark.parametrize(
    ("case", "check", "level"),
    [
        (make_case(), make_check(0, "fault"), "critical"),
        (make_case(), make_check(7, "fault"), "high"),
        (make_case(), make_check(12, "fault"), "medium"),
        (make_case(), make_check(0, "fault", actual=math.nan), "high"),
        (make_case(), make_exception("fault"), "high"),
        (make_case(), make_check(0, "fault", "covariance"), "high"),
        (make_case(options=["whiten"]), make_check(0, "fault"), "high"),
        (make_case("large-mean"), make_check(0, "fault"), "high"),
        (make_case("extreme-scale"), make_check(0, "fault"), "medium"),
        (make_case("extreme-scale"), make_exception("fault"), "low"),
    ],
)
def test_each_mitigating_fact_lowers_the_severity(case, check, level):
    assert make_report((case, check)).findings[0].severity.level == level


def test_findings_are_sorted_by_severity_before_count():
    overflows = [(make_case("extreme-scale"), make_check(0, "overflow")) for _ in range(5)]
    report = make_report(*overflows, (make_case("large-mean"), make_check(0, "centring")))
    assert [finding.cause.id for finding in report.findings] == ["centring", "overflow"]


def test_the_example_is_small_and_plainly_wrong():
    report = make_report(
        (make_case(row_count=4), make_check(4.6, "fault")),
        (make_case(row_count=9000, snippet=None), make_check(0, "fault")),
        (make_case(row_count=20), make_check(0.1, "fault")),
        (make_case(row_count=40), make_check(0, "fault")),
    )
    assert report.findings[0].example.case == "case-2"


def test_a_residual_is_given_as_an_error():
    check = make_check(0.2, "fault", expected=0.0, actual=7e-20, ratio=1e15)
    assert text.format_measurement(check) == "entry 1: an error of 7e-20, where at most 3.5e-33 is allowed"
    assert "expected 0" not in text.format_failure(check, "", make_case(), "")


@pytest.fixture
def report():
    report = make_report(
        (make_case(), make_check(15)),
        (make_case("large-mean"), make_check(0, "centring")),
        *((make_case("extreme-scale"), make_check(0, f"fault-{index}")) for index in range(12)),
    )
    report.safe_ranges = [SafeRange("centring", "float64", "offset", "max", 1e5, 6, 2000)]
    return report


def test_the_summary_fits_one_screen_and_names_every_cause(report):
    summary = text.format_summary(report, lambda check, _: check.case)
    lines = summary.splitlines()
    assert len(lines) <= 66
    assert max(map(len, lines)) <= 80
    assert lines[2].split() == ["large", "mean", "FAIL,", "0", "digits", "not", "run", "centring"]
    assert "6 digits for a mean up to 1e5 deviations" in summary
    assert all(f"MEDIUM fault-{index} " in summary for index in range(12))
    assert "not judged   biplot" in summary
    verdict = " ".join(summary.split("\n\n")[-1].split())
    assert verdict.startswith("DOES NOT CONFORM: lib (lib 1), within its limits (max_rows = 99)")
    assert text.format_summary(report, is_verbose=True).count("A repair.") == 13 > summary.count("A repair.")


def test_the_page_opens_with_the_verdict_the_map_and_the_plots(report):
    page = format_page(report)
    parts = (
        "Does not conform",
        "biplot",
        "Accuracy by class",
        "Correct digits",
        "Likely causes",
        "up to 1e5",
    )
    indices = [page.index(part) for part in parts]
    assert indices == sorted(indices)


def test_the_json_report_has_the_map_the_severities_and_the_ranges(report, tmp_path):
    report.write(tmp_path / "report.json")
    document = json.loads((tmp_path / "report.json").read_text())
    cell = document["accuracy_map"]["large-mean"]["float64"]
    assert (cell["outcome"], cell["digits"], cell["causes"]) == ("fail", 0, ["centring"])
    severity = document["findings"][0]["severity"]
    assert (severity["level"], severity["lost_digits"], severity["silent"]) == ("high", 14, True)
    assert (document["safe_ranges"][0]["limit"], document["safe_ranges"][0]["rows"]) == (1e5, 2000)
    assert Report.read(tmp_path / "report.json") == report


def test_a_version_1_report_renders_without_a_map_or_severities(report):
    old = Report.read(Path(__file__).parent / "stored" / "report-1.json")
    assert (old.accuracy_map, old.findings[0].severity) == ({}, None)
    assert "Squares are summed" in format_page(old)
    assert "large mean, float64 - FAIL, 0 digits" in " ".join(
        format_text(compare_reports([old, report])).split()
    )
