"""`audit --result`. R and Octave wrote the files in printed/; the SPSS and paper layouts are imitations."""

import csv
import json
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from pca_conformance.cli import main
from pca_conformance.engine.saved_results.rotations import generate_criterion_maxima
from pca_vectors import load_corpus

PRINTED = Path(__file__).parent / "printed"
SURVEY = PRINTED / "survey.csv"
HEADER, *RECORDS = csv.reader(SURVEY.read_text().splitlines())
NAMES, DATA = HEADER[1:], np.array([record[1:] for record in RECORDS], dtype=float)
EXAMPLE = "sample:example-16.1"


def decompose_matrix(matrix):
    variances, axes = np.linalg.eigh(matrix)
    return variances[::-1], axes[:, ::-1]


VARIANCES, AXES = decompose_matrix(np.corrcoef(DATA.T))
LOADINGS = AXES * np.sqrt(VARIANCES)
STANDARDIZED = (DATA - DATA.mean(axis=0)) / DATA.std(axis=0, ddof=1)


def format_rows(rows, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


def format_matrix(matrix, decimals=3, names=None):
    rows = [[f"{value:.{decimals}f}" for value in np.atleast_1d(row)] for row in matrix]
    return format_rows([[name, *row] for name, row in zip(names, rows, strict=True)] if names else rows)


def format_spss(value, mark="."):
    return f"{value:.3f}".replace("0.", ".", int(abs(value) < 1)).replace(".", mark)


def make_component_matrix(loadings, cutoff=0.3, mark="."):
    order = sorted(range(8), key=lambda i: (abs(loadings[i]).argmax(), -abs(loadings[i]).max()))
    body = [[NAMES[i], *(format_spss(x, mark) * bool(abs(x) >= cutoff) for x in loadings[i])] for i in order]
    footnotes = [["Extraction Method: Principal Component Analysis."], ["a. 3 components extracted."]]
    return [["Component Matrixa"], ["", "Component"], ["", 1, 2, 3], *body, *footnotes]


def make_variance_table(rotated_sums, mark="."):
    def format_group(values, k):
        group = [values[k], values[k] / 0.08, values[: k + 1].sum() / 0.08] if k < len(values) else []
        return [format_spss(value, mark) for value in group]

    groups = [
        "Initial Eigenvalues",
        "Extraction Sums of Squared Loadings",
        "Rotation Sums of Squared Loadings",
    ]
    return [
        ["Total Variance Explained"],
        ["Component", *(cell for group in groups for cell in (group, "", ""))],
        ["", *["Total", "% of Variance", "Cumulative %"] * 3],
        *(
            [
                k + 1,
                *(
                    cell
                    for values in (VARIANCES, VARIANCES[:3], rotated_sums)
                    for cell in format_group(values, k)
                ),
            ]
            for k in range(8)
        ),
        ["Extraction Method: Principal Component Analysis."],
    ]


@pytest.fixture
def run_audit(tmp_path, monkeypatch, capsys):
    """Each keyword is an output, with a path or the text of a file. The result is the JSON report."""
    monkeypatch.chdir(tmp_path)

    def run_audit(data=SURVEY, *options, as_json=True, **results):
        arguments = ["audit", str(data), *options, *["--json"] * as_json]
        for output, source in results.items():
            if isinstance(source, str):
                Path(f"{output}.csv").write_text(source, encoding="utf-8")
            arguments += ["--result", f"{output}={f'{output}.csv' if isinstance(source, str) else source}"]
        status, printed = main(arguments), capsys.readouterr()
        if status == 4 or not as_json:
            return {"status": status, "verdict": "error", "text": printed.out + printed.err}
        report = json.loads(printed.out)
        assert status == (report["verdict"] != "right")
        return report

    return run_audit


def list_wrong_cells(report):
    return [(cell["file"], cell["row"], cell["column"]) for cell in report["wrong_cells"]]


def count_cells(report):
    return sum(output["cell_count"] + output["blank_count"] for output in report["outputs"])


@pytest.mark.parametrize(
    ("files", "cell_count", "convention"),
    [
        ({"loadings": "r-prcomp.txt", "variances": "r-prcomp.txt"}, 72, "loadings are unit axes"),
        ({"variances": "r-summary.txt", "mean": "r-center.txt"}, 32, "standardised (correlation matrix)"),
        ({"scores": "r-head-scores.txt"}, 18, "scores have the components' variances"),
        ({"scores": "r-scores.csv", "components": "r-rotation.tsv"}, 64, "scaler divisor n-1"),
        ({"variances": "r-summary-unscaled.txt"}, 24, "divisor n-1"),
        ({"loadings": "r-princomp.txt"}, 88, "divisor n"),
        ({"loadings": "r-princomp-loadings.txt"}, 88, "blanks are smaller than every loading shown"),
        (
            {"components": "r-eigen.txt", "variances": "r-eigen.txt"},
            72,
            "variables in rows of a square table",
        ),
        (
            {
                "components": "octave-coeff.txt",
                "variances": "octave-latent.txt",
                "scores": "octave-score.txt",
            },
            264,
            "not standardised (covariance matrix)",
        ),
    ],
)
def test_what_r_and_octave_print_is_right(run_audit, files, cell_count, convention):
    report = run_audit(**{output: PRINTED / name for output, name in files.items()})
    assert (report["verdict"], count_cells(report), report["not_judged"]) == ("right", cell_count, [])
    assert convention in report["conventions"]


def get_published(name):
    vector = next(vector for vector in load_corpus() if vector.id == f"example-16.1-{name}")
    outputs = {
        "eigenvalues": "variances",
        "proportion": "ratios",
        "eigenvectors": "components",
        "loadings": "loadings",
        "communality_k2": "contributions",
    }
    return {
        outputs[key]: format_rows(np.atleast_2d(rows)) for key, rows in vector.published["printed"].items()
    }


def test_example_16_1_as_printed_is_wrong_and_its_correction_is_right(run_audit):
    assert run_audit(EXAMPLE, **get_published("corrected"))["verdict"] == "right"
    printed = get_published("as-printed")
    report = run_audit(EXAMPLE, **printed)
    assert report["verdict"] == "wrong"
    assert {cell["output"] for cell in report["wrong_cells"]} == {"components", "loadings", "contributions"}
    assert run_audit(EXAMPLE, variances=printed["variances"], ratios=printed["ratios"])["verdict"] == "right"
    assert run_audit(EXAMPLE, loadings=printed["loadings"])["verdict"] == "wrong"
    mistyped = "0.678,0.702,0.779,0.782\n0.530,0.458,-0.444,-0.429\n"
    assert run_audit(EXAMPLE, loadings=mistyped)["verdict"] == "wrong"
    text = run_audit(EXAMPLE, components=printed["components"], as_json=False)["text"]
    assert (
        "components.csv, row 1, column 4 (components, Physics, component 1): printed 0.537, expected 0.531"
        in text
    )
    assert "\nWrong: 5 of 8 cells" in text


@pytest.mark.parametrize(("delimiter", "mark"), [(",", "."), (";", ",")])
def test_spss_tables(run_audit, delimiter, mark):
    rotated = LOADINGS[:, :3] @ next(generate_criterion_maxima(LOADINGS[:, :3], np.eye(3)))[1]
    variances = format_rows(make_variance_table(np.square(rotated).sum(axis=0), mark), delimiter)
    loadings = format_rows(make_component_matrix(LOADINGS[:, :3] * [-1, 1, -1], mark=mark), delimiter)
    report = run_audit(loadings=loadings, variances=variances)
    assert (report["verdict"], count_cells(report), len(report["not_judged"])) == ("right", 24 + 24 + 9, 3)
    assert {"shares are percentages", "standardised (correlation matrix)"} <= set(report["conventions"])
    loadings = format_rows(make_component_matrix(rotated, mark=mark), delimiter)
    scores = format_matrix(STANDARDIZED @ np.linalg.solve(np.corrcoef(DATA.T), rotated), 5)
    report = run_audit(loadings=loadings, variances=variances, scores=scores)
    assert (report["verdict"], count_cells(report), report["not_judged"]) == ("right", 24 + 24 + 18 + 72, [])
    assert report["rotation"].startswith("varimax with Kaiser")
    rows = [
        *make_component_matrix(LOADINGS[:, :3]),
        ["Rotated Component Matrix"],
        *make_component_matrix(rotated)[1:],
    ]
    rows[-3][1] = ".999"
    assert list_wrong_cells(run_audit(loadings=format_rows(rows, delimiter))) == [
        ("loadings.csv", len(rows) - 2, 2)
    ]


def make_paper_table():
    def format_number(value):
        return f"{value:.2f}".replace("-", "−") + "*" * bool(abs(value) > 0.6)

    communalities = np.square(LOADINGS[:, :2]).sum(axis=1)
    return [
        ["Table 3"],
        ["Variable", "PC 1", "PC 2", "h²"],
        *(
            [name.upper(), *map(format_number, LOADINGS[i, :2]), f"{communalities[i]:.2f}"]
            for i, name in enumerate(NAMES)
        ),
        ["Eigenvalue", *(f"{value:.2f}" for value in VARIANCES[:2])],
        ["Variance explained", *(f"{value / 8:.1%}" for value in VARIANCES[:2])],
        ["Note. N = 24; * marks loadings above 0.60"],
    ]


@pytest.mark.parametrize(
    "format_row",
    [
        "\t".join,
        lambda row: f"| {' | '.join(row)} |",
        lambda row: row[0].ljust(20) + "".join(cell.rjust(9) for cell in row[1:]),
    ],
    ids=["tabs", "markdown", "fixed-width"],
)
def test_a_paper_table_is_judged_with_its_margins(run_audit, format_row):
    report = run_audit(SURVEY, "--min-digits=6", loadings="\n".join(map(format_row, make_paper_table())))
    assert (report["verdict"], count_cells(report), report["not_judged"]) == ("right", 28, [])


def test_names_in_the_header_and_a_gap_in_a_vector(run_audit):
    loadings = format_rows([["", *NAMES]]) + format_matrix(LOADINGS[:, :2].T, 2, ["PC1", "PC2"])
    report = run_audit(loadings=loadings, variances=f"PC,Eigenvalue\nPC1,n/a\nPC2,{VARIANCES[1]:.2f}\n")
    assert (report["verdict"], count_cells(report)) == ("right", 17)
    assert report["not_judged"] == ["variances.csv: no variances for y1"]


def test_a_cell_is_wrong_if_its_last_digit_is(run_audit):
    for row, column in [(5, 2), (9, 3), (11, 2)]:
        rows = make_paper_table()
        correct = rows[row][column]
        index = max(index for index, character in enumerate(correct) if character.isdigit())
        rows[row][column] = correct[:index] + str(abs(int(correct[index]) - 1)) + correct[index + 1 :]
        report = run_audit(loadings=format_rows(rows, "\t"))
        assert (report["verdict"], list_wrong_cells(report)) == (
            "wrong",
            [("loadings.csv", row + 1, column + 1)],
        )
        assert report["wrong_cells"][0]["expected_text"] == correct.replace("−", "-").strip("*")


@pytest.mark.parametrize("replacement", ["", "NaN", ".083", "sign"])
def test_a_wrong_cell_among_blanks_is_named_alone(run_audit, replacement):
    rows = make_component_matrix(LOADINGS[:, :3])
    rows[3][1] = format_spss(-float(rows[3][1])) if replacement == "sign" else replacement
    report = run_audit(loadings=format_rows(rows))
    assert (report["verdict"], list_wrong_cells(report)) == ("wrong", [("loadings.csv", 4, 2)])


def test_a_number_that_lost_its_trailing_zeros_keeps_the_precision_of_its_column(run_audit):
    values = [float(f"{value:.3f}") for value in VARIANCES]
    assert run_audit(variances=format_rows([values]))["verdict"] == "right"
    values[1] = round(values[1], 1)
    assert list_wrong_cells(run_audit(variances=format_rows([values]))) == [("variances.csv", 1, 2)]


def test_rotations(run_audit):
    for name in ("r-varimax.txt", "r-varimax.csv"):
        report = run_audit(loadings=PRINTED / name)
        assert (report["verdict"], report["rotation"]) == (
            "right",
            "varimax with Kaiser normalisation, of the first 3 components",
        )
    rows = list(csv.reader((PRINTED / "r-varimax.csv").read_text().splitlines()))
    rows[4][2] = float(rows[4][2]) + 1e-3
    report = run_audit(loadings=format_rows(rows))
    assert (list_wrong_cells(report), report["rotation"][:7]) == ([("loadings.csv", 5, 3)], "varimax")
    report = run_audit(loadings=PRINTED / "r-promax.txt")
    assert (report["verdict"], report["rotation"][:10]) == ("inconclusive", "an oblique")
    for angle, verdict in [(0.25, "inconclusive"), (0.02, "wrong"), (np.pi / 2, "wrong")]:
        turned = LOADINGS[:, :2] @ [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
        report = run_audit(loadings=format_matrix(turned, names=NAMES))
        assert (report["verdict"], bool(report["rotation"])) == (verdict, verdict != "wrong")


COVARIANCE_VARIANCES = decompose_matrix(np.cov(DATA.T))[0]


@pytest.mark.parametrize(
    ("cause", "results"),
    [
        (
            "rounded to 2 decimals",
            {"variances": format_matrix(decompose_matrix(np.corrcoef(DATA.T).round(2))[0], 4)},
        ),
        ("not centred", {"variances": format_matrix(decompose_matrix(DATA.T @ DATA / 23)[0])}),
        ("rising variance", {"variances": format_matrix(VARIANCES[::-1])}),
        ("holds deviations, not variances", {"variances": format_matrix(np.sqrt(VARIANCES))}),
        ("holds loadings, not components", {"components": format_matrix(LOADINGS[:, :2])}),
        ("kept components", {"ratios": format_matrix(VARIANCES[:3] / VARIANCES[:3].sum())}),
        ("single precision", {"variances": format_matrix(VARIANCES.astype("float32"), 12)}),
        (
            "Only signs",
            {
                "components": format_matrix(AXES[:, :2]),
                "scores": format_matrix(STANDARDIZED @ AXES[:, :2] * [1, -1]),
            },
        ),
        (
            "differ in a convention",
            {
                "variances": format_matrix(COVARIANCE_VARIANCES),
                "deviations": format_matrix(np.sqrt(COVARIANCE_VARIANCES * 23 / 24)),
            },
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_cause_accounts_for_every_wrong_cell(run_audit, cause, results):
    report = run_audit(**results)
    assert report["verdict"] == "wrong"
    assert cause in report["cause"]


def test_options(run_audit):
    variances = format_matrix(COVARIANCE_VARIANCES)
    assert (
        run_audit(SURVEY, "--standardize", variances=variances)["cause"] == "The data were not standardised."
    )
    single = format_matrix(VARIANCES.astype("float32"), 12)
    line = run_audit(SURVEY, "--dtype=float32", variances=single)["verdict_line"]
    assert line.startswith("Right")
    assert line.endswith("or, in 8 of them, within floating-point error.")
    assert (
        run_audit(SURVEY, "--dtype=float32", "--min-digits=9", variances=single)["verdict"] == "inconclusive"
    )
    report = run_audit(SURVEY, "-k2", variances=format_matrix([*VARIANCES[:2], 9]))
    assert (report["verdict"], len(report["not_judged"])) == ("right", 1)
    assert run_audit(ratios="0\n")["verdict"] == "inconclusive"


def test_results_of_the_data_cannot_be_decided_from_their_rounded_matrix(run_audit):
    matrix = np.corrcoef(DATA.T)
    Path("matrix.csv").write_text(format_rows([["", *NAMES]]) + format_matrix(matrix, 2, NAMES))
    own = format_matrix(decompose_matrix(matrix.round(2))[0])
    assert run_audit("matrix.csv", variances=own)["verdict"] == "right"
    for loadings in (format_matrix(LOADINGS[:, :3], names=NAMES), PRINTED / "r-varimax.txt"):
        report = run_audit("matrix.csv", variances=format_matrix(VARIANCES), loadings=loadings)
        assert (report["verdict"], report["matrix_decimals"]) == ("inconclusive", 2)
    assert (
        run_audit("matrix.csv", variances=format_matrix(VARIANCES + np.eye(8)[7] / 100))["verdict"] == "wrong"
    )


def test_the_basis_of_equal_variances_is_free_and_hides_no_wrong_cell(run_audit):
    matrix = np.full((5, 5), 0.3) + 0.7 * np.eye(5)
    np.save("matrix.npy", matrix)
    axes = np.linalg.qr(np.column_stack([np.ones(5), np.random.RandomState(0).randn(5, 4)]))[0]
    for count in (3, 5):
        assert run_audit("matrix.npy", components=format_matrix(axes[:, :count]))["verdict"] == "right"
    axes[3, 2] += 0.02
    assert list_wrong_cells(run_audit("matrix.npy", components=format_matrix(axes))) == [
        ("components.csv", 4, 3)
    ]


def test_the_axis_of_a_zero_variance_is_not_judged(run_audit):
    np.save("wide.npy", DATA[:4])
    centred = DATA[:4] - DATA[:4].mean(axis=0)
    _, singular_values, axes = np.linalg.svd(centred, full_matrices=False)
    np.save("axes.npy", axes)
    results = {"singular_values": format_matrix(singular_values), "scores": format_matrix(centred @ axes.T)}
    report = run_audit("wide.npy", components=Path("axes.npy"), **results)
    assert (report["verdict"], count_cells(report), len(report["not_judged"])) == ("right", 24 + 4 + 16, 1)


def test_a_workbook_with_a_sheet_for_each_output(run_audit):
    book = openpyxl.Workbook()
    for title, rows in {
        "Axes": [NAMES, *AXES.T[:2].tolist()],
        "Values": VARIANCES.round(2)[:, None].tolist(),
    }.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save("book.xlsx")
    report = run_audit(components=Path("book.xlsx:Axes"), variances=Path("book.xlsx:Values"))
    assert (report["verdict"], count_cells(report)) == ("right", 24)
    assert "book.xlsx:SHEET" in run_audit(components=Path("book.xlsx"))["text"]


@pytest.mark.parametrize(
    ("message", "arguments", "results"),
    [
        ("did you mean 'variances'", [SURVEY], {"eigenvalues": "1.5"}),
        ("must be OUTPUT=FILE", [SURVEY, "--result=a.csv"], {}),
        ("absent.csv", [SURVEY], {"variances": Path("absent.csv")}),
        ("cannot be used with --result", [SURVEY, "--impl=numpy"], {"variances": "1.5"}),
        ("no numbers", [SURVEY], {"variances": "Eigenvalues\n"}),
        ("no numbers", [SURVEY], {"variances": ""}),
        ("line 2: '1.7x8' is not a number", [SURVEY], {"variances": "3.852\n1.7x8\n"}),
        ("requires observations", [EXAMPLE], {"scores": "1.5"}),
        ("numbers form 7 × 2", [SURVEY], {"loadings": format_matrix(LOADINGS[:7, :2])}),
        ("this is component 9", [SURVEY], {"variances": "0.5\n" * 9}),
        ("'snow' is not among", [SURVEY], {"loadings": format_matrix(LOADINGS, names=[*NAMES[:7], "snow"])}),
        ("line 2, column 2: '0.x5' is not a number", [SURVEY], {"loadings": "cars,0.5,0.1\nrain,0.x5,0.2\n"}),
        ("not aligned", [SURVEY], {"loadings": "cars .5 .1\nrain .2\n"}),
    ],
)
def test_invalid_input_is_refused(run_audit, message, arguments, results):
    report = run_audit(*arguments, **results)
    assert report["status"] == 4
    assert message in report["text"]
