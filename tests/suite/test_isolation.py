"""A candidate that fails on one input costs one outcome."""

import os
import re
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from pca_conformance.engine.evaluator import open_candidate

DATA = np.random.RandomState(0).standard_normal((14, 3))
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs process groups")


def evaluate_bad_then_good(project, extra="", after="", in_process=False):
    project.write_library(
        extra=extra and f"if len(X) == 13: {extra}", after=after and f"if len(X) == 13: {after}"
    )
    with open_candidate(
        str(project.path / "mylib.py"), {"time_limit": 3}, in_process=in_process
    ) as evaluator:
        bad = evaluator.evaluate(
            evaluator.make_user_case(DATA[:13]), upcoming=[good := evaluator.make_user_case(DATA)]
        ).checks
        assert not any(check.failed for check in evaluator.evaluate(good).checks.values())
    return bad


@pytest.mark.parametrize(
    ("extra", "after", "outcome", "cause", "message"),
    [
        ("sum(range(10**15))", "", "timed-out", "hang", "no answer in 3 s"),
        ("import ctypes; ctypes.string_at(0)", "", "crashed", "crash", "mylib.py"),
        ("import os; print('last words'); os._exit(7)", "", "crashed", "crash", "last words"),
        ("raise SystemExit(0)", "", "crashed", "crash", "SystemExit"),
        ("raise KeyboardInterrupt", "", "crashed", "crash", "KeyboardInterrupt"),
        ("np.ones(10**13)", "", "crashed", "out-of-memory", "MemoryError"),
        ("input()", "", "refused", "refusal", "EOFError"),
        (
            "",
            "result['components'] = axes[:, :2]",
            "fail",
            "wrong-shape",
            "expected shape (3, 3), actual (3, 2)",
        ),
        ("", "result['scores'] = 1.0", "fail", "wrong-shape", "actual ()"),
        ("", "result['variances'] = result['variances'] + 0j", "fail", "general-eigensolver", "complex"),
        ("", "del result['variances']", "fail", "wrong-shape", "missing"),
        ("", "result = None", "refused", "refusal", "mapping"),
    ],
)
def test_a_failure_affects_one_check(project, extra, after, outcome, cause, message):
    checks = evaluate_bad_then_good(project, extra, after)
    assert [name for name, check in checks.items() if check.failed] == ["answers"]
    assert (checks["answers"].outcome, checks["answers"].cause.id) == (outcome, cause)
    assert message in checks["answers"].message


@pytest.mark.parametrize("value", ["np.nan", "np.inf", "1e300"])
@pytest.mark.parametrize("output", ["components", "variances", "scores"])
def test_non_finite_or_huge_numbers_fail_their_clause(project, output, value):
    change = f"result['{output}'] = result['{output}'] + {value}"
    checks = evaluate_bad_then_good(project, after=change, in_process=True)
    assert checks["orthonormal" if output == "components" else output].outcome == "fail"


def test_printing_and_closing_descriptors_are_harmless(project):
    checks = evaluate_bad_then_good(project, "import os; os.write(1, b'\\x80' * 10**6); os.close(0)")
    assert not any(check.failed for check in checks.values())


def test_a_candidate_that_always_crashes_gets_one_failure(project):
    project.write_library(extra="import os; os.abort()")
    result = project.run_textbook()
    assert result.returncode == 1
    assert "= 1 failed in" in result.stdout


def test_a_slow_candidate_is_not_called_wrong(project):
    project.write_library(extra="import time; time.sleep(1e-6 * X.shape[1] ** 3)")
    with open_candidate(str(project.path / "mylib.py"), {"time_limit": 2}) as evaluator:
        wide = evaluator.make_user_case(np.random.RandomState(0).standard_normal((5, 600)))
        check = evaluator.evaluate(wide).checks["answers"]
    assert (check.outcome, check.message) == ("unsupported", "too slow to try within time_limit")


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return bool(state.strip()) and not state.strip().startswith("Z")


@posix_only
@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGKILL", None)])
def test_no_child_process_survives(project, signal_number):
    project.write_library(
        extra="if len(X) == 10: import os, subprocess; child = subprocess.Popen(['sleep', '120']); "
        "open('pids.tmp', 'w').write(f'{os.getpid()} {child.pid}'); os.rename('pids.tmp', 'pids'); "
        "sum(range(10**15))"
    )
    command = [sys.executable, "-m", "pytest", "conformance::answers[smith-tutorial]", "--impl=mylib"]
    restore = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.default_int_handler)}
    with subprocess.Popen(command, cwd=project.path, stdout=subprocess.DEVNULL, **restore) as run:
        while not (project.path / "pids").exists():
            assert run.poll() is None
            time.sleep(0.05)
        run.send_signal(signal_number)
    pids = (project.path / "pids").read_text().split()
    for _ in range(200):
        if not any(map(is_running, pids)):
            break
        time.sleep(0.05)
    assert not any(map(is_running, pids))


def test_a_candidates_message_has_no_control_characters(project):
    project.write_library(extra="if len(X) == 10: raise ValueError('\\x1b[2J\\rCONFORMS')")
    result = project.run_textbook("-k", "smith-tutorial")
    assert "[2J" in result.stdout
    assert "\x1b" not in result.stdout


@pytest.mark.parametrize("ending", ["os._exit(7)", "raise SystemExit"])
def test_a_crash_among_queued_cases_costs_only_its_own(project, ending):
    project.write_library(extra=f"import os; print('rows:', len(X))\n    if len(X) == 11: {ending}")
    with open_candidate(str(project.path / "mylib.py")) as evaluator:
        cases = [evaluator.make_user_case(DATA[:row_count]) for row_count in range(8, 15)]
        answers = [
            evaluator.evaluate(case, cases[index:]).checks["answers"] for index, case in enumerate(cases, 1)
        ]
    assert [check.outcome for check in answers] == [*["pass"] * 3, "crashed", *["pass"] * 3]
    assert set(re.findall(r"rows: (\d+)", answers[3].message)) == {"11"}
    assert "\0" not in answers[3].message


def test_queued_cases_that_exceed_the_pipes_do_not_block(project):
    project.write_library()
    data = np.random.RandomState(0).standard_normal((50_000, 3))
    with open_candidate(str(project.path / "mylib.py")) as evaluator:
        cases = [evaluator.make_user_case(data[index:]) for index in range(4)]
        evaluations = [evaluator.evaluate(case, cases[index:]) for index, case in enumerate(cases, 1)]
    assert [one.checks["scores"].outcome for one in evaluations] == ["pass"] * 4
