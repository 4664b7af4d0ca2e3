"""Each lesson makes its point, its clause gives the verdict that it says, and its page is current."""

import functools
import re
from pathlib import Path

import numpy as np
import pytest

from pca_conformance.lessons import TITLES, load_lesson, pages
from pca_conformance.lessons.document import run_lesson
from pca_conformance.lessons.model import ResultTable
from pca_conformance.lessons.terminal import format_lesson
from pca_conformance.lessons.two_decimals import bound_eigenpairs
from pca_conformance.tables import read_table

PAGES = Path(__file__).parents[2] / "docs" / "lessons"
run_cached_lesson = functools.cache(run_lesson)


def get_tables(name):
    return [block.rows for block in run_cached_lesson(name).blocks if isinstance(block, ResultTable)]


def get_curve(name, label):
    sweep = run_cached_lesson(name).sweep
    return dict(zip(sweep.parameter_values, sweep.curves[label], strict=True))


VERDICTS = {
    "two-decimals": ["fail", "pass"],
    "centre-first": ["fail", "pass"],
    "squared-condition": ["pass", "below-grade", "pass"],
    "float32-sums": ["fail", "pass"],
    "signs": ["pass", "pass"],
    "repeated-eigenvalues": ["fail", "pass", "pass"],
    "divisor": ["fail", "pass", "fail", "pass"],
    "transposed-axes": ["pass", "fail", "pass"],
    "units": ["below-grade", "pass"],
    "power-iteration": ["fail", "fail", "fail", "pass"],
    "choosing-k": ["fail", "pass"],
}


@pytest.mark.parametrize("name", TITLES)
def test_the_suites_own_clause_gives_the_promised_verdict(name):
    assert [outcome for outcome, _ in get_tables(name)[-1].values()] == VERDICTS[name]


def test_two_decimals_cannot_explain_the_printed_first_axis():
    _, book, residual, _ = get_tables("two-decimals")
    assert [name for name, row in book.items() if row[-1] == "NO"] == ["α₁, Mathematics", "α₁, Physics"]
    assert residual["v₄(Rv)₃ − v₃(Rv)₄"][0].startswith("0.0046 to")


def test_two_decimals_ranges_hold_off_the_grid_and_are_tight():
    R = read_table("sample:example-16.1").floats()
    shifts = np.triu(np.random.default_rng(0).uniform(-0.01, 0.01, (20_000, 4, 4)).clip(-0.005, 0.005), 1)
    variances, axes = np.linalg.eigh(R + shifts + shifts.transpose(0, 2, 1))
    axes *= np.sign(axes[:, :1])
    values = np.hstack([variances[:, ::-1], axes[:, :, 3], axes[:, :, 2]])
    low, high = bound_eigenpairs(R).T
    for margin in (values.min(axis=0) - low, high - values.max(axis=0)):
        assert ((margin >= 0) & (margin < 3e-4)).all()


def test_centre_first():
    late, first = get_curve("centre-first", "XᵀX first"), get_curve("centre-first", "centred first")
    assert late[1] > 13 > 10 > late[1e4] > 6 > 1 > late[1e9]
    assert first[1e9] > 11


def test_squared_condition():
    assert get_curve("squared-condition", "eigh of the covariance")[1e10] < 1
    assert get_curve("squared-condition", "SVD of the data")[1e10] > 5


def test_float32_sums():
    narrow = get_curve("float32-sums", "float32 sum")
    assert narrow[100] > 5 > 1 > narrow[10**6]
    assert min(get_curve("float32-sums", "float64 sum").values()) > 5


def test_signs():
    with_rule, up_to_sign = get_tables("signs")[1]["false alarms"]
    assert with_rule > up_to_sign == 0


def test_repeated_eigenvalues():
    at_tie = {
        label: digits[0] for label, digits in run_cached_lesson("repeated-eigenvalues").sweep.curves.items()
    }
    assert max(at_tie["eig: orthogonality"], at_tie["eigh: single axes"]) < 3
    assert min(at_tie["eigh: orthogonality"], at_tie["eigh: their subspace"]) > 13


def test_divisor():
    assert list(map(float, get_tables("divisor")[0]["trace"])) == pytest.approx([2.4, 2, 2])


def test_transposed_axes():
    wrong = get_curve("transposed-axes", "columns of Vᵀ")
    assert wrong[2] > 14 > 1 > wrong[3]


def test_units():
    units, loadings, *_ = get_tables("units")
    assert list(map(float, units["α₁, x1"])) == pytest.approx([0.040, 1, 0.707], abs=5e-4)
    assert list(map(float, loadings["x2"])) == pytest.approx([0.004, 4, 0.4], rel=1e-3)
    assert get_curve("units", "eigh")[10**12] < 3
    assert min(get_curve("units", "Jacobi").values()) > 13


def test_power_iteration():
    for method in ("power", "NIPALS"):
        assert get_curve("power-iteration", method)[0.01] < 1 < 13 < get_curve("power-iteration", method)[0.5]
    assert min(get_curve("power-iteration", "SVD").values()) > 12
    power, nipals, *_ = get_tables("power-iteration")[0]["|α₁ᵀα₂|"]
    assert power > 1e-3 > 1e-12 > nipals


def test_choosing_k():
    _, thresholds, ties, _ = get_tables("choosing-k")
    assert thresholds == {"75%": [1, 2, 2], "80%": [2, 3, 3], "85%": [2, 3, 3]}
    plausible, repaired, proved = ties["k = 1"]
    assert plausible < repaired == proved == 100


def read_page(file_name):
    return (PAGES / file_name).read_text(encoding="utf-8").rpartition("\n<!--")[0]


def mask_measured_figures(page):
    """Mask what differs between machines, and the padding that depends on it."""
    return re.sub(r"(?<=\| )\*[^*|]+\*(?= \|)", "*", re.sub(r"([ -])\1+", r"\1", page))


@pytest.mark.parametrize("name", TITLES)
def test_the_page_is_current(name):
    stored = read_page(f"{name}.md")
    expected = mask_measured_figures(pages.format_page(run_cached_lesson(name)))
    assert mask_measured_figures(stored) == expected, "run: pca-conformance lesson --pages docs/lessons"


def test_the_directory_holds_the_index_and_each_page_with_its_plot():
    assert read_page("README.md") == pages.format_index()
    expected = {name + suffix for name in TITLES for suffix in (".md", ".png")}
    assert {path.name for path in PAGES.iterdir()} == expected | {"README.md"}


@pytest.mark.parametrize("name", TITLES)
def test_the_terminal_shows_the_code_that_ran(name):
    text = format_lesson(run_cached_lesson(name))
    assert all(f"def {function.__name__}(" in text for function in load_lesson(name).plausible_code)


def test_the_command(command):
    assert [line.split()[0] for line in command("lesson").splitlines()] == list(TITLES)
    assert "did you mean 'centre-first'" in command("lesson", "center-first", status=4)
    assert "2.4" in command("lesson", "divisor", "--plot", "plot.png")
    command("lesson", "divisor", "--pages", "pages")
    assert Path("pages/divisor.png").read_bytes() == Path("plot.png").read_bytes()
    command("lesson", "divisor", "--pages", "pages")  # its own files are replaced
    edited = "My remark.\n" + Path("pages/divisor.md").read_text(encoding="utf-8")
    Path("pages/divisor.md").write_text(edited, encoding="utf-8")
    assert "has been edited" in command("lesson", "divisor", "--pages", "pages", status=4)
    assert Path("pages/divisor.md").read_text(encoding="utf-8") == edited


@pytest.mark.parametrize("file_name", ["README.md", "divisor.md", "divisor.png"])
@pytest.mark.parametrize("is_link", [False, True])
def test_pages_do_not_replace_other_files(command, file_name, is_link):
    Path("pages").mkdir()
    path = Path("pages", file_name)
    if is_link:
        path.symlink_to("../mine")
    path.write_text("mine")
    assert file_name in command("lesson", "divisor", "--pages", "pages", status=4)
    assert [file.read_text() for file in Path("pages").iterdir()] == ["mine"]
