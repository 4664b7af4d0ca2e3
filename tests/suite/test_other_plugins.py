"""The suite works with pytest's marks, hooks and plugins, and on other terminals."""

import os
import re

ONE_CASE = "conformance::case[smith-tutorial]"
WRONG_DIVISOR = "if len(X) == 10: result['variances'] *= 0.9"


def test_skip_marks_and_report_hooks_work(project):
    project.write_library(after=WRONG_DIVISOR)
    hooks = """
        import collections, pytest
        calls = collections.Counter()
        def pytest_collection_modifyitems(items):
            for item in items:
                if item.task.case is None or item.task.case.sample.shape[0] == 10:
                    item.add_marker(pytest.mark.skip)
        @pytest.hookimpl(tryfirst=True)
        def pytest_runtest_makereport(call):
            calls[call.when] += 1
        def pytest_unconfigure():
            print("reports", calls["setup"], calls["call"])
    """
    project.write_file("conftest.py", hooks)
    result = project.run_in_process()
    passed, skipped = map(int, re.search(r"(\d+) passed, (\d+) skipped in", result.stdout).groups())
    assert (result.returncode, f"reports {passed + skipped} {passed}" in result.stdout) == (0, True)
    assert "partial run" in " ".join(result.stdout.split())


def test_a_selection_counts_only_its_own_clauses(project):
    project.write_library(after="result['scores'] = 2 * result['scores']")
    assert project.run_in_process("-k", "smith and not (score or least-error)").returncode == 0
    assert project.run_in_process("-k", "smith and not golden-scores").returncode == 1
    options = ("--impl=mylib", "--conformance-profile=textbook", "--conformance-in-process")
    assert project.run_pytest("conformance::variances[smith-tutorial]", *options).returncode == 0
    assert project.run_pytest("conformance::variances[no-such-case]", *options).returncode == 4


def test_pytest_timeout_fails_the_case_once(project):
    project.write_library(
        extra="if len(X) == 10: import time; print(1, file=open('fits', 'a')); time.sleep(100)"
    )
    result = project.run_pytest(ONE_CASE, "--impl=mylib", "--timeout=2")
    assert (result.returncode, (project.path / "fits").read_text()) == (1, "1\n")
    assert "0 checks passed, 1 failed" in " ".join(result.stdout.split())


def test_pytest_cov_measures_the_worker(project):
    project.write_library()
    project.write_file(".coveragerc", "[run]\npatch = subprocess\n")
    assert re.search(r"mylib.py .* 100%", project.run_pytest(ONE_CASE, "--impl=mylib", "--cov=mylib").stdout)


def test_an_installed_package_named_conformance_is_unaffected(project):
    project.write_file("site/conformance/__init__.py", "")
    project.write_file("site/conformance/test_theirs.py", "def test_sum(): assert 1 + 1 == 2")
    project.write_file("pytest.ini", "[pytest]\npythonpath = site\n")
    assert "1 passed" in project.run_pytest("--pyargs", "conformance").stdout


def test_no_directory_is_listed_to_find_the_suite(project):
    """A directory above the installed package may not be readable."""
    project.write_file("conftest.py", "def pytest_collect_directory(path):\n    raise PermissionError(path)")
    assert project.run_pytest(ONE_CASE, "--impl=numpy", "--conformance-profile=textbook").returncode == 0


def test_a_failure_is_readable_in_a_legacy_encoding(project):
    project.write_library(after=WRONG_DIVISOR)
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    result = project.run_module(
        "pytest", ONE_CASE, "--impl=mylib", isolated=False, env=environment, encoding="cp1252"
    )
    assert "variances: lambda^k = lambdak\n" in result.stdout
    assert "\\u" not in result.stdout
