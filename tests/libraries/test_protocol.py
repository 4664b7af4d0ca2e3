import json
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest

from pca_conformance.candidates.external import ExternalAdapter
from pca_conformance.candidates.protocol import decode_array, encode_array
from pca_conformance.candidates.specs import resolve_spec
from pca_conformance.engine.evaluator import evaluate_once, open_candidate
from pca_conformance.execution.subprocess_executor import SubprocessExecutor
from pca_conformance.model.declaration import LAYOUTS
from pca_conformance.model.errors import CandidateError
from pca_conformance.model.request import Job, Request

ROOT = Path(__file__).parents[2]
DATA = np.arange(6.0).reshape(3, 2)


def make_command(failure_mode="", **hello):
    script = Path(__file__).with_name("faulty_worker.py")
    return shlex.join([sys.executable, str(script), json.dumps(hello), failure_mode])


def test_the_wire_form_is_little_endian_doubles_row_by_row():
    assert encode_array(np.array([[1, 2], [3, 4]], order="F", dtype=np.int8)) == {
        "shape": (2, 2),
        "dtype": "integer",
        "bits": "AAAAAAAA8D8AAAAAAAAAQAAAAAAAAAhAAAAAAAAAEEA=",
    }
    assert decode_array({"shape": [], "bits": "AAAAAAAA\n8D8="}, "x") == 1


def test_every_bit_is_transmitted():
    data = np.array([[np.nan, -0.0, np.inf], [5e-324, 0.1 + 0.2, np.finfo(float).max]])
    scores = ExternalAdapter(make_command()).fit(data, Request(1))["scores"]
    assert scores.shape == (2, 3)
    assert scores.tobytes() == data.tobytes()


def test_a_model_is_usable_after_the_next_fit():
    adapter = ExternalAdapter(make_command())
    first, second = adapter.fit(DATA, Request(1)), adapter.fit(-DATA, Request(1))
    assert (first["transform"](DATA) == DATA).all()
    assert (second["transform"](DATA) == -DATA).all()


def test_the_handshake_is_understood_and_layouts_are_not_claimed():
    adapter = ExternalAdapter(make_command(version=2, declaration={"axes": "columns", "divisor": 1}))
    assert (adapter.name, adapter.version) == ("faulty", "2")
    assert (adapter.declaration.axes, adapter.declaration.divisor) == ("columns", "1")
    assert adapter.declaration.without == LAYOUTS


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("no-such-program-here", "cannot start the command 'no-such-program-here'"),
        ("python 'unclosed", "No closing quotation"),
        (shlex.join([sys.executable, "-c", "raise SystemExit(7)"]), "exited with status 7"),
        (make_command(protocol=2), "speaks protocol 2, not 1"),
        (make_command(name=None), 'needs a "name"'),
        (make_command(error="no library"), "no library"),
        (make_command(methods="transform"), '"methods" must be a list'),
        (make_command(declaration=[]), '"declaration" must be an object'),
        (make_command(declaration={"divsor": "n"}), "did you mean 'divisor'"),
        (make_command(declaration={"options": ["sparse"]}), "only dense arrays are sent"),
    ],
)
def test_a_bad_start_is_one_clear_error(command, message):
    with pytest.raises(CandidateError, match=message):
        ExternalAdapter(command)


def test_a_failed_start_shows_standard_error():
    command = shlex.join([sys.executable, "-c", "raise SystemExit('missing semicolon')"])
    with pytest.raises(CandidateError, match="missing semicolon"):
        open_candidate(f"exec:{command}")


def test_starting_has_its_own_time_limit():
    command = shlex.join([sys.executable, "-c", "import time; time.sleep(600)"])
    with pytest.raises(CandidateError, match="no answer in 1 s"):
        open_candidate(f"exec:{command}", {"start_limit": 1})


@pytest.mark.parametrize(
    ("failure_mode", "failure", "message"),
    [
        ("exit", "crashed", "exited with status 3"),
        ("hang", "timed-out", "no answer"),
        (" ** On entry to DLASCL", "crashed", "On entry to DLASCL"),
        ("[1, 2]", "crashed", "expected a JSON object"),
        ('{"id": 99}', "crashed", "with id 2"),
        ('{"outputs": null}', "crashed", 'needs "outputs"'),
        ('{"outputs": {"score": 1}}', "crashed", "did you mean 'scores'"),
        ('{"outputs": {"scores": [[1.5]]}}', "crashed", "'scores' is not an array"),
        ('{"outputs": {"scores": {"shape": [2], "bits": "AAAAAAAA8D8="}}}', "crashed", "cannot reshape"),
        ('{"error": "k is too large"}', "raised", "k is too large"),
    ],
)
def test_failure_mode_costs_one_case(failure_mode, failure, message):
    worker = SubprocessExecutor(resolve_spec(f"exec:{make_command(failure_mode, methods=[])}"), {})
    try:
        before = worker.run_job(Job(DATA, Request(1)), 60)
        actual = worker.run_job(Job(DATA, Request(2)), 1 if failure_mode == "hang" else 60)
        after = worker.run_job(Job(DATA, Request(1)), 60)
    finally:
        worker.close()
    assert actual.failure.code.value == failure
    assert message in actual.failure.message
    assert failure == "raised" or "my last words" in actual.failure.message
    assert (before.outputs["scores"] == DATA).all()
    assert (after.outputs["scores"] == DATA).all()


def test_a_worker_is_not_credited_for_an_unchanged_copy():
    command = shlex.join([sys.executable, str(ROOT / "examples/worker/worker.py")])
    checks = evaluate_once(f"exec:{command}", DATA**2)
    assert (checks["variances"].outcome, checks["input-unchanged"].outcome) == ("pass", "unsupported")


def test_the_protocol_page_shows_the_example_worker():
    code = (ROOT / "examples/worker/worker.py").read_text("utf-8").split("\n", 2)[2]
    assert code in (ROOT / "docs/protocol.md").read_text("utf-8")
