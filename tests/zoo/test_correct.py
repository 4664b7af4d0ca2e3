import pytest

from pca_conformance import check
from tests.zoo.registry import load_correct_pcas

CORRECT = load_correct_pcas()


@pytest.mark.parametrize("name", CORRECT)
def test_conforms(name):
    report = check(CORRECT[name], in_process=True)
    assert report.conforms, report
