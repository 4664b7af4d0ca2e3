import configparser
import dataclasses
import os
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from sklearn.decomposition import PCA

from pca_conformance.testing import assert_pca_correct
from scoreboard import libraries, measurement, pages
from scoreboard.explanation import Explanation, Kind, Quotation, assign_failures, run_snippet
from scoreboard.libraries import BY_NAME, LIBRARIES, ROOT, SKLEARN, Library
from scoreboard.picture import describe_cell, format_picture
from scoreboard.results import summarize_report
from tests.libraries.reports import make_report, make_variance_check
from tests.libraries.test_adapters import require_library


def make_explanation(covers=lambda failure: failure.has_large_mean, code="print(32, -32)", **keywords):
    return Explanation("title", "text", covers, code, "18 2", **keywords)


def make_classified_report(**digits):
    report = make_report([make_variance_check(case, count) for case, count in digits.items()])
    for name, case in report.cases.items():
        case.data_classes = ["large-mean" if name == "far" else "ordinary"]
    return report


@pytest.mark.parametrize(
    ("output", "is_confirmed"),
    [("[18. 2.000001]", False), ("1.8e+01 2", False), ("[32. -32.]", True), ("18 NaN", True), ("18", True)],
)
def test_a_snippet_confirms_only_by_being_wrong(output, is_confirmed):
    assert make_explanation().is_confirmed_by(output) == is_confirmed


def test_a_broken_snippet_confirms_nothing():
    with pytest.raises(ValueError, match="NameError"):
        run_snippet("print(1); misspelt", "python")


def test_a_failure_that_no_rule_covers_is_unexplained():
    report = make_classified_report(near=1, far=0, other=7)
    explained, unexplained = assign_failures(report, [make_explanation()])
    assert [check.case for check in explained["title"]] == ["far"]
    assert [check.case for check in unexplained] == ["near"]


@pytest.mark.parametrize(
    ("outcome", "message", "is_explained"),
    [
        ("refused", "WorkerError: index 17 out of bound 9", True),
        ("refused", "WorkerError: svd: failed to converge", False),
        ("crashed", "index 17 out of bound 9", False),
    ],
)
def test_a_rule_for_an_error_requires_the_message_of_its_snippet(outcome, message, is_explained):
    report = make_classified_report(far=0)
    report.checks[0].outcome, report.checks[0].message = outcome, message
    code = "print('index 2 out of bound 1')"
    explanation = make_explanation(lambda failure: failure.has_error_of(code, "python"), code)
    explained, unexplained = assign_failures(report, [explanation])
    assert (bool(explained), bool(unexplained)) == (is_explained, not is_explained)


def test_documented_behaviour_requires_a_quotation():
    with pytest.raises(ValueError, match="requires a quotation"):
        make_explanation(kind=Kind.DOCUMENTED)


@pytest.mark.parametrize(
    ("explanations", "expected"),
    [([make_explanation()], "×2"), ([make_explanation(kind=Kind.APPROXIMATION)], "≈2"), ([], "×2")],
)
def test_a_cell_tells_a_fault_from_an_approximation(explanations, expected):
    run = summarize_report(make_classified_report(near=15.9, far=2.7), explanations)
    assert describe_cell(run, "large-mean", "float64")[0] == expected
    assert describe_cell(run, "ordinary", "float64")[0] == "15"
    assert describe_cell(run, "wide", "float64")[0] == "–"


@pytest.mark.parametrize(
    ("explanation", "problem"),
    [
        (make_explanation(quotation=Quotation("at least 2", "the manual", "print('at  least 2')")), None),
        (make_explanation(quotation=Quotation("at least 3", "the manual", "print('at  least 2')")), "manual"),
        (make_explanation(code="print(18, 2)"), "prints the expected output"),
        (make_explanation(covers=lambda failure: False), "unexplained: variances on far"),
    ],
)
def test_a_measurement_reports_what_it_cannot_confirm(explanation, problem, tmp_path, monkeypatch):
    monkeypatch.setattr(libraries, "RESULT_DIRECTORY", tmp_path)
    monkeypatch.setattr(Library, "explanations", [explanation])
    library, report = Library("lib", "Lib"), make_classified_report(near=15, far=0)
    (tmp_path / "lib").mkdir()
    report.write(library.get_report_path(tmp_path, "lib"))
    problems = measurement.measure_library(library, tmp_path, reuse_reports=True)
    assert [problem in message for message in problems] == ([True] if problem else [])
    assert library.read_result().runs == [summarize_report(report, [explanation])]


@pytest.mark.parametrize("name", BY_NAME)
def test_every_stored_failure_is_explained_and_confirmed(name):
    result = BY_NAME[name].read_result()
    explanations = {explanation.title: explanation for explanation in BY_NAME[name].explanations}
    assert tuple(run.spec for run in result.runs) == BY_NAME[name].specs
    for run in result.runs:
        assert run.unexplained_count == 0
        assert run.verdict in ("conforms", "does not conform")
        for title in run.explained:
            assert explanations[title].is_confirmed_by(result.snippet_outputs[title])


def test_a_behaviour_has_one_kind_in_every_library():
    pairs = {(entry.title, entry.kind) for library in LIBRARIES for entry in library.explanations}
    assert len(pairs) == len(dict(pairs))


@pytest.mark.parametrize("name", ["r", "octave", "ml-pca"])
def test_snippets_run_in_other_languages(name, monkeypatch):
    require_library(name)
    monkeypatch.setenv("NODE_PATH", str(ROOT / "node_modules"), prepend=os.pathsep)
    first = BY_NAME[name].explanations[0]
    assert len(run_snippet(first.code, BY_NAME[name].language).split()) >= len(first.expected.split())


def test_the_pages_show_the_stored_results():
    """If not, run `python -m scoreboard --page-only`."""
    expected = pages.format_pages()
    assert set(pages.PAGE_DIRECTORY.iterdir()) < set(expected)
    for path, content in expected.items():
        assert path.read_text("utf-8") == content


def test_the_picture_names_every_library():
    text = "".join(ElementTree.fromstring(format_picture()).itertext())
    assert [library.title for library in LIBRARIES if library.title not in text] == []


@pytest.mark.parametrize("library", LIBRARIES, ids=lambda library: library.name)
def test_every_fault_has_a_bug_report_with_its_snippet(library):
    result = library.read_result()
    bug_reports = re.findall(r"```markdown\n(.*?)```", pages.format_library_page(library, result), re.S)
    faults = [e for e in library.explanations if e.kind is Kind.FAULT and e.title in result.snippet_outputs]
    assert len(bug_reports) == len(faults)
    for fault in faults:
        (text,) = (text for text in bug_reports if text.startswith(fault.title + "\n"))
        assert all(part in text for part in [result.runs[0].version, *fault.code.splitlines()])


def test_a_page_names_the_suite_version_of_a_run_with_no_map():
    result = SKLEARN.read_result()
    result.runs = [dataclasses.replace(result.runs[0], accuracy_map={}, suite_version="0.1.0")]
    page = pages.format_library_page(SKLEARN, result)
    assert "come from version 0.1.0 of the suite" in page
    assert "## Accuracy map" not in page


def test_the_readme_agrees_with_the_stored_results():
    default, full, *_ = SKLEARN.read_result().runs
    safe_ranges = default.explained["A large mean destroys the variances"].safe_ranges
    (safe_range,) = (safe_range for safe_range in safe_ranges if safe_range.precision == "float32")
    readme = " ".join((ROOT / "README.md").read_text("utf-8").split())
    assert f"On {safe_range.row_count:,} float32 rows it keeps {safe_range.digits} digits" in readme
    assert f"mean is within {safe_range.limit:g} standard deviations" in readme
    assert full.accuracy_map["large-mean"]["float64"].causes == []
    assert full.accuracy_map["large-mean"]["float32"].causes == ["float32-sums"]


def test_the_readme_alternative_is_correct_on_long_float32_columns():
    X = np.tile(np.float32([[1000, 0], [1001, 0], [1000, 0.5], [1001, 0.5]]), (12_500, 1))
    assert_pca_correct(X.astype("float64"), PCA(svd_solver="full").fit(X.astype("float64")))


def test_each_library_has_a_tox_environment():
    tox = configparser.ConfigParser(interpolation=None)
    tox.read(ROOT / "tox.ini")
    (section,) = (name for name in tox.sections() if name.startswith("testenv:{sklearn"))
    assert set(section.removeprefix("testenv:").strip("{}").split(",")) == set(BY_NAME)
