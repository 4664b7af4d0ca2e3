"""The text of reports is pinned, and stored files stay readable."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

from pca_conformance.cases.golden import get_corpus
from pca_conformance.clauses import CLAUSES
from pca_conformance.diagnosis import CAUSES
from pca_conformance.engine.evaluator import _MAX_REPLAY_ENTRIES
from pca_conformance.engine.run import Run
from pca_conformance.engine.settings import Settings
from pca_conformance.reports import text
from pca_conformance.reports.model import Report
from pca_conformance.reports.saved_cases import encode_case, read_case

STORED = Path(__file__).parent / "stored"


@pytest.fixture
def report():
    return Report.read(STORED / "report-1.json")


def test_the_summary(report, file_regression):
    file_regression.check(
        text.format_summary(report, lambda check, _: f"repeat {check.case}") + "\n", encoding="utf-8"
    )


def test_one_failure(report, file_regression):
    check = report.findings[0].example
    actual = text.format_failure(check, report.clauses[check.clause], report.cases[check.case], "the command")
    file_regression.check(actual + "\n", encoding="utf-8")


def test_a_report_round_trips_through_strict_json_with_ratios_that_are_not_finite(report, tmp_path):
    report.checks[0].ratio = math.inf
    report.write(tmp_path / "report.json")
    json.loads((tmp_path / "report.json").read_text(), parse_constant=pytest.fail)
    assert Report.read(tmp_path / "report.json") == report


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format": "pca-conf', "not valid JSON"),
        ("[]", "not a pca-conformance-report"),
        ('{"format": "pca-conformance-report", "version": 9}', "version 9"),
        ('{"format": "pca-conformance-report", "version": 1}', "damaged"),
    ],
)
def test_an_unrecognized_or_damaged_report_is_refused(tmp_path, content, message):
    (tmp_path / "report.json").write_text(content)
    with pytest.raises(ValueError, match=message):
        Report.read(tmp_path / "report.json")


def test_a_version_1_case_opens_and_is_encoded_unchanged():
    case = read_case(STORED / "case-1.json")
    encoded = json.loads(json.dumps(encode_case(case)))
    stored = json.loads((STORED / "case-1.json").read_text())
    # A request has further fields now, which are empty.
    stored["case"]["request"] = dict.fromkeys(encoded["case"]["request"]) | stored["case"]["request"]
    assert encoded == stored
    assert (case.sample.shape, case.sample.data[0].tolist()) == ((20, 2), [1e9 + 2, 1e9 + 1])


def test_every_kind_of_case_round_trips_through_json(tmp_path):
    run = Run("numpy", Settings(in_process=True))
    golden = {vector.id for vector in get_corpus()}
    cases = [task.case for task in run.tasks if task.case and task.id.partition("+")[0] not in golden]
    cases = [case for case in cases if math.prod(case.sample.shape) <= _MAX_REPLAY_ENTRIES]
    assert len(cases) > 100
    for case in cases:
        (tmp_path / "case.json").write_text(json.dumps(encode_case(case), allow_nan=False))
        decoded = read_case(tmp_path / "case.json")
        assert encode_case(decoded) == encode_case(case)
        np.testing.assert_array_equal(decoded.sample.data, case.sample.data, strict=True)


def test_clause_and_cause_ids_are_permanent():
    released = json.loads((STORED / "ids.json").read_text())
    assert set(released["clauses"]) <= set(CLAUSES)
    assert set(released["causes"]) <= set(CAUSES)
