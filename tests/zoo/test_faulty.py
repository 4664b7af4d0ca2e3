import pytest

from pca_conformance.clauses import CLAUSES
from pca_conformance.diagnosis import CAUSES
from tests.zoo.fault_detection import generate_checks
from tests.zoo.registry import load_faulty_pcas

FAULTY = load_faulty_pcas()


@pytest.mark.parametrize("name", FAULTY)
def test_fails_for_its_own_reason(name):
    entry = FAULTY[name]
    causes = set()
    for check in generate_checks(entry.pca, entry.clause, entry.case_prefix):
        if check.failed:
            causes.add(check.cause.id)
            if entry.cause is None:
                return
            if check.cause.id == entry.cause:
                break
    assert entry.cause in causes
    assert causes <= {entry.cause, "unknown"}


def test_each_clause_catches_something():
    assert {entry.clause for entry in FAULTY.values()} == set(CLAUSES)


def test_each_cause_is_some_pcas_own():
    needs_a_worker = {"crash", "hang", "out-of-memory"}
    assert {entry.cause for entry in FAULTY.values() if entry.cause} == set(CAUSES) - needs_a_worker
