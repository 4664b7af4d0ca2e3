"""`analyze` prints the textbook's tables, with proved digits only."""

import csv
import json
import os
from decimal import Decimal, localcontext
from pathlib import Path

import numpy as np
import pytest

from pca_conformance.analysis.plots import plot_biplot, plot_loadings, plot_scores, plot_scree
from pca_conformance.analysis.result import analyze_table
from pca_conformance.tables import read_table
from pca_reference import pca

EXERCISE = "x1,x2\n2,2\n3,4\n3,5\n4,5\n5,6\n7,8\n"


@pytest.fixture
def analyze_as_json(command):
    return lambda *arguments: json.loads(command("analyze", *arguments, "--json"))


def test_example_16_1_is_pinned(command, file_regression):
    file_regression.check(command("analyze", "sample:example-16.1", "--threshold", "75%"), encoding="utf-8")


def test_exercise_16_1_is_pinned(command, file_regression):
    file_regression.check(command("analyze", "sample:exercise-16.1", "--standardize"), encoding="utf-8")


def test_example_16_1_gives_the_erratums_figures(analyze_as_json):
    actual = analyze_as_json("sample:example-16.1", "--digits", 8, "--threshold", "0.75")
    assert actual["variances"] == ["2.1701651", "0.87100546", "0.56617908", "0.39265040"]
    assert actual["components"][0] == ["0.45990769", "0.47631240", "0.52874972", "0.53106981"]
    assert actual["loadings"][1] == ["0.53001660", "0.45815211", "-0.44383894", "-0.42800876"]
    assert actual["communalities"] == ["0.73994025", "0.70225630", "0.80371966", "0.79525431"]
    assert actual["components_for"] == {"0.75": 2}


@pytest.mark.parametrize(
    ("ddof", "digits", "published"),
    [
        (1, 6, ["-1.851230", "-0.748838", "-0.395285", "0", "0.748838", "2.246514"]),
        (0, 8, ["-2.02792041", "-0.82031104", "-0.43301270", "0", "0.82031104", "2.46093311"]),
    ],
)
def test_exercise_16_1_gives_the_published_scores(analyze_as_json, ddof, digits, published):
    actual = analyze_as_json("sample:exercise-16.1", "--standardize", "--ddof", ddof, "--digits", digits)
    assert [row[0] for row in actual["scores"]] == published


def test_any_number_of_digits(analyze_as_json):
    with localcontext() as context:
        context.prec = 330
        closed_form = 1 + 17 / Decimal(320).sqrt()
    assert (
        analyze_as_json("sample:exercise-16.1", "--standardize", "--digits", 300)["variances"][0]
        == f"{closed_form:.299f}"
    )


def test_decimal_text_keeps_its_exact_value(analyze_as_json):
    Path("t.csv").write_text("a\n0.1\n0.3\n")
    assert analyze_as_json("t.csv", "--digits", 30)["variances"] == ["0.02" + "0" * 29]


def test_a_large_table_reaches_the_reference_exactly(tmp_path):
    rows = [[f"{i * i % 977}.{i % 13}", f"-.{i % 89}E{i % 5 - 2:+}", f"+{i % 7}."] for i in range(4000)]
    (tmp_path / "t.csv").write_text("\n".join(map(",".join, rows)))
    assert pca(read_table(tmp_path / "t.csv").values).rounded("covariance") == pca(rows).rounded("covariance")


def test_transpose_matches_the_books_layout(analyze_as_json):
    Path("t.csv").write_text("2,3,3,4,5,7\n2,4,5,5,6,8\n")
    assert analyze_as_json("t.csv", "--transpose") == analyze_as_json("sample:exercise-16.1")


def test_ties_and_constants_are_explained(command):
    Path("t.csv").write_text("a,b,c\n1,0,5\n-1,0,5\n0,1,5\n0,-1,5\n")
    text = command("analyze", "t.csv")
    assert "y1 and y2 have exactly equal variances" in text
    assert "A constant variable has no correlations" in text
    assert "column 'c' is constant" in command("analyze", "t.csv", "--standardize", status=4)
    assert "Nothing varies" in command("analyze", "t.csv", "--columns", "c")


def test_a_faulty_matrix_is_refused_by_its_names(command):
    Path("t.csv").write_text(",a,b\na,1,0.4\nb,0.5,1\n")
    assert "row 'a', column 'b' differs from row 'b', column 'a'" in command("analyze", "t.csv", status=4)


def test_scores_keep_labels_as_text(command):
    Path("t.csv").write_text("name,a,b\n=1+1,2,2\n@x,3,4\n李,7,6\n", encoding="utf-8")
    command("analyze", "t.csv", "--scores", "scores.csv", "-k", 1)
    rows = list(csv.reader(Path("scores.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [row[0] for row in rows] == ["id", "'=1+1", "'@x", "李"]
    assert [row[1:] for row in rows[1:]] == [
        row[:1] for row in pca([[2, 2], [3, 4], [7, 6]], digits=6).rounded("scores")
    ]


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_an_output_never_replaces_the_input(command, link):
    Path("t.csv").write_text(EXERCISE)
    if link:
        link("t.csv", "u.csv")
    assert "replace the input" in command(
        "analyze", "t.csv", "--scores", "u.csv" if link else "./t.csv", status=4
    )
    assert Path("t.csv").read_text() == EXERCISE


@pytest.mark.parametrize(
    "arguments",
    [
        ["analyze", "sample:exercise-16.1", "--scores", "old.csv", "--scree-plot", "old.png"],
        ["lesson", "divisor", "--plot", "old.png"],
    ],
)
def test_a_failed_write_leaves_every_existing_file_unchanged(command, arguments):
    resource = pytest.importorskip("resource")
    for name in ("old.csv", "old.png"):
        Path(name).write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))  # the scores fit, and the plot does not
    try:
        message = command(*arguments, status=4)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "cannot write old.png" in message
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"old.csv": "old", "old.png": "old"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sample:example-16.1", "--scores", "s.csv"], "no scores"),
        (["sample:exercise-16.1", "--scores", "s.csv", "--scree-plot", "p.bmp"], ".png"),
        (["sample:exercise-16.1", "--score-plot", "p.png", "--scree-plot", "p.png"], "two outputs"),
        (["sample:example-16.1", "--biplot", "p.png"], "no scores"),
        (
            ["sample:exercise-16.1", "--columns", "x1", "--loadings", "l.csv", "--biplot", "p.png"],
            "two components",
        ),
        (["sample:exercise-16.1", "--scores", "s.csv", "--loadings", "s.csv"], "two outputs"),
        (["sample:exercise-16.1", "--threshold", "85"], "not a share"),
        (["sample:exercise-16.1", "-k", "3"], "from 1 to 2"),
        (["sample:exercise-16.1", "--ddof", "6"], "too few rows"),
        (["sample:exercise-16.1", "--digits", "0"], "digits"),
        (["sample:nothing"], "example-16.1"),
        (["missing.csv"], "missing.csv"),
    ],
)
def test_bad_requests_write_nothing(command, arguments, message):
    assert message in command("analyze", *arguments, status=4)
    assert not list(Path().iterdir())


def test_plots_show_the_proved_numbers():
    analysis = analyze_table(read_table("sample:exercise-16.1"), 6, True, 1, "0.85", None)
    points = plot_scores(analysis).axes[0].lines[0].get_xydata()
    assert np.allclose(points, np.array(analysis.result.scores, dtype=float), atol=1e-6)
    bars = [bar.get_height() for bar in plot_scree(analysis).axes[0].patches]
    assert np.allclose(bars, [0.97516445, 0.02483555])


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("labels", [("$\\bad{$", "q"), ("甲", "乙")])
def test_any_label_can_be_plotted(command, labels):
    Path("t.csv").write_text("name,a\n{},2\n{},5\n".format(*labels), encoding="utf-8")
    command("analyze", "t.csv", "--score-plot", "scores.png", "--scree-plot", "scree.svg")
    assert Path("scores.png").read_bytes().startswith(b"\x89PNG")
    assert "<svg" in Path("scree.svg").read_text(encoding="utf-8")


def test_the_loading_file_and_plot_hold_the_books_loadings(command):
    command("analyze", "sample:example-16.1", "-k", 2, "--digits", 3, "--loadings", "l.tsv")
    assert Path("l.tsv").read_text().splitlines()[:2] == ["variable\ty1\ty2", "Chinese\t0.678\t0.530"]
    axes = plot_loadings(analyze_table(read_table("sample:example-16.1"), 6, False, 1, "0.85", None)).axes[0]
    labels = {text.get_text(): text for text in axes.texts}
    assert labels["Physics"].xy == pytest.approx([0.782344, -0.428009], abs=1e-6)
    assert not labels["Physics"].get_window_extent().overlaps(labels["Mathematics"].get_window_extent())


def test_the_biplots_points_and_arrows_reconstruct_the_data():
    table = read_table("sample:exercise-16.1")
    axes = plot_biplot(analyze_table(table, 10, False, 1, "0.85", None)).axes[0]
    arrows = np.array([text.xy for text in axes.texts if text.get_text() in table.names])
    reconstructed = axes.lines[0].get_xydata() @ arrows.T / np.linalg.norm(arrows[0])
    assert np.allclose(reconstructed, table.floats() - table.floats().mean(axis=0))


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("text", ["$\\bad{$,语文,c\n1,4,5\n3,2,5\n8,7,5\n4,4,5\n", "a\n2\n7\n3\n"])
def test_any_variable_can_be_in_a_loading_plot(command, text):
    Path("t.csv").write_text(text, encoding="utf-8")
    command("analyze", "t.csv", "--loading-plot", "loadings.pdf")
    assert Path("loadings.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("shape", [(21, 400), (80, 45)])
def test_the_text_is_short_and_keeps_the_dominant_variable(command, shape):
    X = np.random.default_rng(0).normal(size=shape)
    X[:, 40] *= 3
    np.save("t.npy", X)
    text = command("analyze", "t.npy", "--loadings", "l.csv", "--digits", 3)
    assert len(text.splitlines()) < 130
    assert f"15 of {shape[1]} variables" in text
    assert text.count(" x41 ") == 3
    assert len(Path("l.csv").read_text().splitlines()) == shape[1] + 1


def test_missing_values_give_the_analysis_of_the_completed_table(analyze_as_json):
    Path("t.csv").write_text(EXERCISE + "4,\n")
    Path("filled.csv").write_text(EXERCISE + "4,5\n")
    for policy, file in {"drop-rows": "sample:exercise-16.1", "impute-mean": "filled.csv"}.items():
        assert analyze_as_json("t.csv", "--missing", policy)["scores"] == analyze_as_json(file)["scores"]
