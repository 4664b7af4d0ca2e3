import shlex
import sys
from pathlib import Path

import pytest

from pca_conformance.cli import main
from pca_conformance.engine.evaluator import open_candidate
from pca_conformance.engine.probe import probe_candidate
from tests.libraries import mistranslated

ADVICE = {
    "axes_in_columns": ['axes = "columns"'],
    "scores_in_columns": ["scores are transposed"],
    "written_by_columns": ["come back column by column"],
    "read_by_columns": ["input is read column by column"],
    "observations_in_columns": ['observations = "columns"'],
    "deviations": ["as deviations"],
    "singular_values": ["as singular_values"],
    "percentages": ["percentages"],
    "unit_scores": ['scores = "unit-norm"'],
    "ascending": ["smallest first"],
    "single": ['precision = "float32"'],
    "standardizing": ["standardize = true"],
    "wrong_divisor": ['divisor = "n-1"'],
    "two_at_once": ['axes = "columns"', "percentages"],
    "just_wrong": [],
}


@pytest.mark.parametrize("name", ADVICE)
def test_each_mistranslation_is_named_and_nothing_else(name):
    with open_candidate(mistranslated.make_adapter(name), in_process=True) as evaluator:
        probed = probe_candidate(evaluator)
    assert probed.failures
    assert len(probed.advice) == len(ADVICE[name])
    for advice, words in zip(probed.advice, ADVICE[name], strict=True):
        assert words in advice


def test_the_example_worker_is_understood(capsys):
    worker = Path(__file__).parents[2] / "examples/worker/worker.py"
    assert main(["probe", f"--impl=exec:{shlex.join([sys.executable, str(worker)])}"]) == 0
    printed = capsys.readouterr().out
    for words in ("example 1.0", "components, variances, scores", "divisor n-1", "7 × 4", "crossed intact"):
        assert words in printed


def test_a_mistranslation_gives_status_1(capsys):
    assert main(["probe", f"--impl={mistranslated.__file__}:percentages"]) == 1
    assert "divide them by 100" in capsys.readouterr().out


def test_a_misspelt_name_gives_one_line(capsys):
    assert main(["probe", "--impl=sklaern"]) == 4
    assert capsys.readouterr().err.count("\n") == 1
