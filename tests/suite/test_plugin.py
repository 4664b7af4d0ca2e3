"""`pytest conformance` as a user meets it, in a directory of their own."""

import re
import shlex
import xml.etree.ElementTree as ElementTree

import pytest

ONE_VECTOR = ("--conformance-profile=textbook", "--conformance-in-process", "-k", "smith-tutorial")
WRONG_DIVISOR = "if len(X) == 10: result['variances'] *= 0.9"
OWN_OPTION = """
    def pytest_addoption(parser):
        parser.addoption("--impl", default="theirs")
"""
OWN_TEST = """
    def test_option(request):
        assert request.config.getoption("--impl") == "mine"
"""


@pytest.mark.parametrize(
    "arguments",
    [
        ("pytest", "conformance/", "--impl", "mylib"),
        ("pytest", "--impl=mylib:pca", "conformance"),
        ("pytest", "--pyargs", "pca_conformance", "--impl=mylib.py:pca"),
        ("pytest", "--pca-impl=mylib"),
        ("pca_conformance", "run", "--impl=mylib"),
    ],
)
def test_every_spelling_runs_the_suite_and_a_partial_run_says_so(project, arguments):
    project.write_library()
    result = project.run_module(*arguments, *ONE_VECTOR)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "NO VERDICT: nothing failed" in result.stdout
    assert "partial run" in " ".join(result.stdout.split())


@pytest.mark.parametrize("command", [("pytest", "conformance"), ("pca_conformance", "run")])
@pytest.mark.parametrize(
    ("impl", "hint"),
    [("sklern", "did you mean 'sklearn'"), ("numpy:eig", "numpy:eigen"), ("nowhere.py:pca", "no file")],
)
def test_a_misspelt_impl_gets_one_line(project, command, impl, hint):
    result = project.run_module(*command, f"--impl={impl}")
    lines = (result.stdout + result.stderr).strip().splitlines()
    assert (result.returncode, len(lines)) == (4, 1)
    assert hint in lines[0]


def test_no_impl_is_a_usage_error(project):
    result = project.run_pytest("conformance")
    assert result.returncode == 4
    assert "--impl=numpy" in result.stderr


@pytest.mark.parametrize(
    ("profile", "selection"), [("textbook", "no-such-case"), ("default", "grade-relative and mean-1e12")]
)
def test_a_run_that_checked_nothing_does_not_succeed(project, profile, selection):
    project.write_library()
    result = project.run_pytest(
        "conformance", "--impl=mylib", f"--conformance-profile={profile}", "-k", selection
    )
    assert result.returncode == 5
    assert "nothing was checked" in result.stdout


def test_a_failure_says_everything_and_its_command_and_snippet_repeat_it(project):
    project.write_library(after=WRONG_DIVISOR)
    result = project.run_in_process("-k", "variances and smith-tutorial")
    assert result.returncode == 1
    for part in (
        "λ̂ₖ = λₖ",
        "smith-tutorial",
        "actual   1.1556",
        "expected 1.2840",
        "error ÷ budget",
        "mixed-divisors",
    ):
        assert part in result.stdout
    again = project.run_module(*shlex.split(re.search("^repeat +(.*)", result.stdout, re.M)[1]))
    assert (again.returncode, "1 failed in" in again.stdout) == (1, True)
    snippet = re.search(r"^    import numpy as np\n(    .*\n)+", result.stdout, re.M)[0]
    assert "pca_conformance" not in snippet
    project.write_file("snippet.py", f"import sys; sys.path.insert(0, '.')\nif True:\n{snippet}")
    assert "1.1556" in project.run_module("cProfile", "snippet.py").stdout


def test_many_failures_do_not_scroll_the_summary_away(project):
    project.write_library(after="result['components'] = axes[:, ::-1]")
    result = project.run_in_process()
    lines = result.stdout.splitlines()
    assert int(re.search(r"(\d+) failed", lines[-1])[1]) > 30
    assert len(lines) <= 80
    assert sum(line.endswith("%]") for line in lines) == 1
    assert "DOES NOT CONFORM" in "".join(lines[-4:])


def test_a_saved_case_replays_and_passes_once_fixed(project):
    project.write_library(after=WRONG_DIVISOR)
    project.run_in_process(*ONE_VECTOR)
    replay = "--conformance-replay=.pytest_cache/d/pca-conformance/mixed-divisors.json"
    assert project.run_in_process(replay).returncode == 1
    project.write_library()
    fixed = project.run_in_process(replay)
    assert (fixed.returncode, "NO VERDICT" in fixed.stdout) == (0, True)


def test_stop_at_first_last_failed_and_junit(project):
    project.write_library(after=WRONG_DIVISOR)
    first = project.run_in_process("-x", "--junitxml=out.xml")
    assert re.search(r"= 1 failed, \d+ passed", first.stdout)
    assert "partial run" in " ".join(first.stdout.split())
    failures = ElementTree.parse(project.path / "out.xml").findall(".//testcase[failure]")
    assert [case.get("name").partition("[")[0] for case in failures] == ["case"]
    assert re.search(r"= 1 failed(, \d+ deselected)? in", project.run_in_process("--lf").stdout)


def test_xdist_gives_the_same_report(project):
    project.write_library(after=WRONG_DIVISOR)
    assert project.run_in_process("--conformance-json=one.json").returncode == 1
    assert project.run_textbook("--conformance-json=two.json", "-n", "2").returncode == 1
    one, two = project.read_json("one.json"), project.read_json("two.json")
    assert one["partial"] is two["partial"] is False
    assert sorted(map(str, one["checks"])) == sorted(map(str, two["checks"]))


def test_the_debugger_stops_in_the_candidate(project):
    project.write_library(extra="if len(X) == 10: secret = 6 * 7; raise RuntimeError('here')")
    arguments = ("conformance::answers[smith-tutorial]", "--impl=mylib", "--pdb")
    result = project.run_module("pytest", *arguments, input="p secret\nq\n")
    assert "(Pdb) 42" in result.stdout


def test_a_users_warning_filters_do_not_change_the_verdict(project):
    project.write_library(extra="import warnings; warnings.warn('old'); np.float64(1) / 0")
    project.write_file("pytest.ini", "[pytest]\nfilterwarnings = error\n")
    for mode in ((), ("--conformance-in-process",)):
        assert "CONFORMS" in project.run_textbook(*mode).stdout


def test_run_ignores_the_hosts_pytest_settings(project):
    project.write_library()
    project.write_file("pytest.ini", "[pytest]\naddopts = --no-such-option\n")
    project.write_file("conftest.py", "raise SystemExit('loaded')")
    result = project.run_module(
        "pca_conformance", "run", "--impl=mylib", "--profile=textbook", "--json=report.json"
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert project.read_json("report.json")["verdict"] == "conforms"


def test_a_users_own_runs_are_unaffected(project):
    project.write_file("conftest.py", OWN_OPTION)
    project.write_file(
        "conformance/test_theirs.py",
        OWN_TEST
        + """
    def test_nothing_heavy_is_loaded():
        import sys
        ours = {name for name in sys.modules if name.startswith(("pca_", "numpy", "mpmath"))}
        assert ours == {"pca_conformance", "pca_conformance.pytest_plugin"}
    """,
    )
    for arguments in ((), ("conformance",)):
        assert "2 passed" in project.run_pytest(*arguments, "--impl=mine").stdout
    ours = project.run_pytest("--pyargs", "pca_conformance", "--impl=numpy", *ONE_VECTOR)
    assert "nothing failed for numpy" in ours.stdout


def test_a_misspelt_name_is_refused_before_numpy_is_loaded(project):
    hook = """
        import sys
        def pytest_unconfigure():
            print("numpy is loaded:", "numpy" in sys.modules)
    """
    project.write_file("conftest.py", hook)
    result = project.run_pytest("conformance", "--impl=sklern")
    assert "did you mean 'sklearn'?" in result.stderr
    assert "numpy is loaded: False" in result.stdout


def test_a_users_conformance_directory_cannot_fake_a_success(project):
    project.write_library(after=WRONG_DIVISOR)
    project.write_file("conformance/test_theirs.py", "def test_passes(): assert 1 + 1 == 2")
    assert project.run_pytest("conformance").returncode == 0
    result = project.run_in_process(*ONE_VECTOR)
    assert result.returncode == 1
    assert (
        project.run_module(*shlex.split(re.search("^repeat +(.*)", result.stdout, re.M)[1])).returncode == 1
    )


def test_a_users_option_alone_does_not_hide_the_suite(project):
    project.write_file("conftest.py", OWN_OPTION)
    assert "nothing failed for numpy" in project.run_pytest("conformance", "--impl=numpy", *ONE_VECTOR).stdout


def test_a_directory_of_own_vectors_joins_the_run(project):
    project.write_library()
    project.write_file("mine.csv", "a,b\n1,2\n3,5\n4,4\n")
    made = project.run_module(
        "pca_conformance", "vectors", "make", "mine.csv", "--out", "own", "--id", "my-table"
    )
    assert made.returncode == 0, made.stderr
    result = project.run_in_process("--conformance-vectors=own", "-k", "my-table", "-v")
    assert "case[my-table] PASSED" in result.stdout


def test_an_output_that_cannot_be_written_is_refused_before_the_run(project):
    result = project.run_textbook("--conformance-json=missing/report.json", impl="numpy")
    assert (result.returncode, result.stdout) == (4, "")
