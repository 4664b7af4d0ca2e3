"""A table that could be misread gives the clean table's numbers, or an error that names the cause."""

import json
import re
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn import datasets

from pca_conformance.tables import read_table

NAMES = ["Ann", "Bob", "Cyd", "Dee", "Eve", "Fay"]
X = np.array(
    [
        [170.5, 65.2, 31],
        [182.1, 90.4, 45],
        [158.3, 52.7, 23],
        [175, 80.3, 52],
        [166.2, 58.9, 38],
        [190.4, 95.6, 29],
    ]
)
HEADER = ["name", "height", "weight", "age"]
ROWS = [[name, *row] for name, row in zip(NAMES, X.tolist(), strict=True)]


def format_csv(rows, delimiter=","):
    cells = ([cell if isinstance(cell, str) else f"{cell:.15g}" for cell in row] for row in rows)
    return "".join(delimiter.join(row) + "\n" for row in cells)


def insert_column(index, title, cells):
    return [
        [*row[:index], cell, *row[index:]] for row, cell in zip([HEADER, *ROWS], [title, *cells], strict=True)
    ]


TOTAL = ["Gesamt", *X.sum(axis=0)]
MEAN = ["Moyenne", *X.mean(axis=0).round(2)]
DEVIATION = ["σ", *X.std(axis=0, ddof=1).round(2)]
SUBTOTALS = [["小计", *X[i : i + 3].sum(axis=0)] for i in (0, 3)]
GROUP_MEANS = [["Ø", *X[i : i + 3].mean(axis=0).round(2)] for i in (0, 3)]
WITH_SUMMARIES = {
    "mean and deviation": [*ROWS, MEAN, DEVIATION],
    "total and count": [*ROWS, ["Total", *TOTAL[1:]], ["Count", 6, 6, 6]],
    "rounded total": [*ROWS, ["Gesamt", *X.sum(axis=0).round()]],
    "total to two digits": [*ROWS, ["Итого", 1000, 440, 220]],
    "total above": [["Total", *TOTAL[1:]], *ROWS],
    "total in the middle": [*ROWS[:2], TOTAL, *ROWS[2:]],
    "total with a mean": [*ROWS, [*TOTAL[:3], MEAN[3]]],
    "total with an empty cell": [*ROWS, [*TOTAL[:3], ""]],
    "mean to one decimal": [*ROWS, ["Keskiarvo", *X.mean(axis=0).round(1)]],
    "mean to integers": [*ROWS, ["Mittel", *X.mean(axis=0).round()]],
    "truncated mean": [*ROWS, ["متوسط", *np.floor(X.mean(axis=0) * 10) / 10]],
    "unlabelled mean": [*ROWS, ["", *MEAN[1:]]],
    "mean above, total below": [MEAN, *ROWS, TOTAL],
    "mean and deviation in the middle": [*ROWS[:4], MEAN, DEVIATION, *ROWS[4:]],
    "deviation alone": [*ROWS, DEVIATION],
    "median": [*ROWS, ["Mediana", *np.median(X, axis=0)]],
    "extremes": [*ROWS, ["lo", *X.min(axis=0)], ["hi", *X.max(axis=0)]],
    "minimum, equal to one observation": [*ROWS, ["lo", *X.min(axis=0)]],
    "coefficient of variation": [*ROWS, ["CV", *(X.std(axis=0, ddof=1) / X.mean(axis=0)).round(3)]],
    "below an empty line": [*ROWS, [], ["skew", 0.12, 0.05, 0.31]],
    "an unknown statistic": [*ROWS, MEAN, ["skew", 0.12, 0.05, 0.31]],
    "describe": [*ROWS, *pd.DataFrame(X).describe().round(3).reset_index().to_numpy().tolist()],
    "subtotals": [*ROWS[:3], SUBTOTALS[0], *ROWS[3:], SUBTOTALS[1], TOTAL],
    "subtotals above": [SUBTOTALS[0], *ROWS[:3], SUBTOTALS[1], *ROWS[3:]],
    "group means": [*ROWS[:3], GROUP_MEANS[0], *ROWS[3:], GROUP_MEANS[1]],
}


@pytest.mark.parametrize("variant", WITH_SUMMARIES)
def test_summary_rows_are_refused_or_dropped(read_text, variant):
    text = format_csv([HEADER, *WITH_SUMMARIES[variant]])
    with pytest.raises(ValueError, match=r"summary of other rows.*--summary-rows drop"):
        read_text(text)
    table = read_text(text, summary_rows="drop")
    assert (table.labels, table.floats().tolist()) == (tuple(NAMES), X.tolist())


def test_summary_rows_can_be_kept(read_text):
    text = format_csv([HEADER, *ROWS, MEAN, DEVIATION])
    assert len(read_text(text, summary_rows="keep").cells) == 8
    with pytest.raises(ValueError, match=r"line 8 \(means\)"):
        read_text(text, skip_footer=1)


def test_a_summary_column_is_found_after_transposing(read_text):
    with pytest.raises(ValueError, match=r"column 8 \(totals\)"):
        read_text(format_csv(zip(HEADER, *ROWS, TOTAL, strict=True)), transpose=True)


@pytest.mark.parametrize("index", [0, 2500, 6000])
@pytest.mark.parametrize("statistic", [np.sum, np.mean])
def test_a_summary_row_is_found_in_a_long_table(read_text, index, statistic):
    data = np.random.default_rng(0).normal(50, 10, (6000, 3)).round(2)
    rows = np.insert(data, index, statistic(data, axis=0).round(4), axis=0)
    with pytest.raises(ValueError, match=f"summary of other rows in line {index + 2} "):
        read_text(format_csv([["a", "b", "c"], *rows]))


def test_the_command_reports_the_clean_variance(command):
    Path("clean.csv").write_text(format_csv([HEADER, *ROWS]))
    Path("t.csv").write_text(format_csv([HEADER, *ROWS, MEAN, DEVIATION]), encoding="utf-8")
    assert "line 8 (means), line 9 (standard deviations)" in command("analyze", "t.csv", status=4)
    expected = json.loads(command("analyze", "clean.csv", "--json"))
    actual = json.loads(command("analyze", "t.csv", "--json", "--summary-rows", "drop"))
    assert actual["variances"] == expected["variances"]


@pytest.mark.parametrize("index", [0, 1, 4])
@pytest.mark.parametrize(
    ("title", "cells"),
    [
        ("patient_id", [7, 7, 12, 12, 31, 4]),
        ("year", [2019, 2020, 2021, 2019, 2020, 2021]),
        ("Datum", [20240101, 20240315, 20231224, 20240102, 20240102, 20240611]),
        ("t", [202401011230, 202403150800, 202312242359, 202401020000, 202401021111, 202406110915]),
    ],
)
def test_a_certain_identifier_is_left_out(read_text, index, title, cells):
    text = format_csv(insert_column(index, title, cells))
    table = read_text(text)
    assert table.floats().tolist() == X.tolist()
    assert title in " ".join(table.notes)
    assert read_text(text, columns=[title, "age"]).floats()[:, 0].tolist() == cells


@pytest.mark.parametrize("index", [0, 1, 4])
@pytest.mark.parametrize(
    "cells",
    [
        [1001, 1002, 1003, 1004, 1005, 1006],
        [1001, 1002, 1004, 1007, 1008, 1013],
        [1003, 1001, 1006, 1002, 1005, 1004],
        [1001, 1001, 1002, 1002, 1003, 1003],
        [1, 2, 3, 4, 5, 6],
        [16, 15, 14, 13, 12, 11],
        [1002, 1001, 1002, 1003, 1001, 1003],
        [2019, 2020, 2021, 2019, 2020, 2021],
        [2020, 2020, 2020, 2021, 2021, 2021],
        [1985, 1972, 1990, 1964, 1979, 1988],
        [2020, 2020.25, 2020.5, 2020.75, 2021, 2021.25],
        [202311, 202312, 202401, 202402, 202403, 202404],
        [31012024, 15022024, 28022024, 10032023, 11042024, 30122024],
        [45292, 45323, 45352, 45383, 45413, 45444],
        [1704067200, 1704153611, 1704240007, 1704326400, 1704412859, 1704499200],
        ["007", "112", "043", "950", "021", "300"],
    ],
    ids=lambda cells: "-".join(map(str, cells[:3])),
)
def test_a_likely_identifier_is_refused(read_text, index, cells):
    text = format_csv(insert_column(index, "Proband", cells))
    with pytest.raises(ValueError, match=r"\(Proband\).*identifier or a date.* Proband to leave it out"):
        read_text(text)
    assert read_text(text, exclude=["Proband"]).floats().tolist() == X.tolist()
    assert "Proband" in read_text(text, labels="none").names


def test_choosing_the_labels_does_not_admit_other_identifiers(read_text):
    rows = insert_column(1, "patient_id", [7, 7, 12, 12, 31, 4])
    assert read_text(format_csv(rows), labels="name").floats().tolist() == X.tolist()


@pytest.mark.parametrize("label", [[], ["sample"]])
@pytest.mark.parametrize(
    "names", [[400.5, 410.2, 420.7], [4000, 3998.1, 3996.1], [7157, 672, 1956], [2.5, 5, 10], [-20, 4, 37]]
)
def test_a_header_of_numbers_is_refused(read_text, label, names):
    values = (X / 200).round(3)
    text = format_csv([*label, *row] for row in [names, *values])
    with pytest.raises(ValueError, match=r"line 1 .* header of numbers"):
        read_text(text)
    assert read_text(text, header=True).floats().tolist() == values.tolist()
    assert len(read_text(text, header=False).cells) == 7


def test_a_second_header_of_numbers_is_refused(read_text):
    text = format_csv([["a", "b", "c"], [400.5, 410.2, 420.7], *(X / 200)])
    with pytest.raises(ValueError, match=r"line 2 .* second header.*--skip 1 --header"):
        read_text(text)
    assert len(read_text(text, skip=1, header=True).cells) == 6
    assert len(read_text(text, header=True).cells) == 7


def test_a_header_of_numbers_within_the_range_of_the_values_is_refused(read_text):
    counts = np.random.default_rng(0).uniform(100, 900, (8, 12)).round(1)
    with pytest.raises(ValueError, match="header of numbers"):
        read_text(format_csv([np.linspace(400.5, 520.7, 12).round(1), *counts]))


@pytest.mark.parametrize(
    "text",
    [
        "pop,area\n1,234,9.5\n5,678,3.2\n2,901,7.7\n",
        "pop,area\n1,234,9.5\n2,678,3.2\n3,901,7.7\n",
        "pop,area\n1,234,9.5\n987,3.2\n2,901,7.7\n4,100,1.5\n",
        "pop,area\n234,9.5\n987,3.2\n2,901,7.7\n100,1.5\n",
        "pop,area\n1,234,567,9.5\n5,678,100,3.2\n2,901,250,7.7\n",
        "pop,area,\n1,234,9.5\n5,678,3.2\n2,901,7.7\n",
        "pop area\n1 234 9.5\n5 678 3.2\n2 901 7.7\n",
        "pop\n1,234.5\n5,678.1\n2,901.7\n",
        "town,pop,area\nA,1,234,9.5\nB,5,678,3.2\nC,2,901,7.7\nD,1,100,1.5\n",
        "height,age\n170,5,31\n182,1,45\n158,3,23\n166,2,38\n",
        "a;b;c\n1.5;2;3;4;5\n2;7;1;8;2\n3.5;1;4;1;5\n",
    ],
)
def test_rows_longer_than_the_header_are_refused(read_text, text):
    with pytest.raises(ValueError, match=r"more cells .* than the header|fewer names than the rows"):
        read_text(text)


@pytest.mark.parametrize(
    ("template", "header", "options"),
    [
        ('"{}",{},{},{}', '"a","b","c"', {}),
        ("{}\t{}\t{}\t{}", "a\tb\tc", {}),
        ("{},{},{},{}", "a,b,c", {"labels": "1"}),
    ],
)
def test_row_names_without_a_title_are_labels(read_text, template, header, options):
    table = read_text("\n".join([header, *(template.format(*row) for row in ROWS)]), **options)
    assert (table.names, table.floats().tolist()) == (("a", "b", "c"), X.tolist())


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("first_column", [0, 1])
def test_wholly_quoted_lines_are_split(read_text, delimiter, first_column):
    lines = format_csv((row[first_column:] for row in [HEADER, *ROWS]), delimiter).splitlines()
    for header in (lines[0], f'"{lines[0]}"'):
        table = read_text("\n".join([header, *(f'"{line}"' for line in lines[1:])]))
        assert (table.names, table.floats().tolist()) == (tuple(HEADER[1:]), X.tolist())


def test_a_quoted_line_that_is_also_one_number_is_refused(read_text):
    text = '"height,weight"\n"170,65"\n"182,90"\n"158,52"\n'
    with pytest.raises(ValueError, match=r"one quoted cell.*--decimal"):
        read_text(text)
    assert read_text(text, decimal=".").floats().tolist() == [[170, 65], [182, 90], [158, 52]]
    assert read_text(text, decimal=",").floats().tolist() == [[170.65], [182.9], [158.52]]


def save_workbook(path, rows, saved_value=None):
    """openpyxl saves no result for a formula, so `saved_value` is written into the XML."""
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(
                name, re.sub(rb"<v ?/>|<v></v>", saved_value, content) if saved_value else content
            )
    return path


FORMULAS = ["=B2+1", "=C2+1", "=D2+1"]


@pytest.mark.parametrize("saved_value", [None, b"<v>0</v>"])
@pytest.mark.parametrize(
    "rows",
    [
        [HEADER, *ROWS, [None, *FORMULAS]],
        [HEADER, [None, *FORMULAS], *ROWS],
        [HEADER[1:], *X[:3].tolist(), FORMULAS, *X[3:].tolist()],
        [[*row, "=A1*2"] for row in X.tolist()],
        insert_column(4, "bmi", ["=C2/B2"] * 6),
    ],
)
def test_formulas_without_a_saved_value_are_refused(tmp_path, rows, saved_value):
    with pytest.raises(ValueError, match=r"the formula '=.*' has no saved value"):
        read_table(save_workbook(tmp_path / "t.xlsx", rows, saved_value))


def test_formulas_give_their_saved_value_or_can_be_excluded(tmp_path):
    path, rows = tmp_path / "t.xlsx", insert_column(4, "bmi", ["=C2/B2"] * 6)
    assert read_table(save_workbook(path, rows, b"<v>2.5</v>")).floats()[:, 3].tolist() == [2.5] * 6
    assert read_table(save_workbook(path, rows), exclude=["bmi"]).floats().tolist() == X.tolist()


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "diabetes", "linnerud"])
def test_real_data_need_no_option(read_text, name, header):
    frame = getattr(datasets, f"load_{name}")(as_frame=True).frame
    assert np.array_equal(read_text(frame.to_csv(index=False, header=header)).floats(), frame)


def generate_ordinary_tables():
    rng = np.random.default_rng(0)
    for shape in [(5, 2), (6, 3), (8, 10), (30, 4)] * 3:
        correlated = 0.4 * rng.normal(size=shape) + rng.normal(size=(shape[0], 1))
        yield from (rng.integers(2, 10, shape), np.rint(70 + 10 * correlated), np.exp(correlated).round(3))
    yield np.arange(2, 112).reshape(11, 10)  # the middle row is the mean
    yield np.outer([2, 3, 5, 10, 7], [3, 1, 4, 2])  # rows are sums of other rows
    yield np.array([[100, 20, 2], [200, 20, 3], [100, 40, 3], [200, 40, 2], [150, 30, 2.5]])  # a centre point
    yield np.column_stack([rng.permutation(12) + 1 for _ in range(4)])  # ranks
    yield 10**8 + rng.integers(0, 9, (9, 3))
    yield np.vstack([X, [X[:, 0].mean(), 70.1, 33]])  # an imputed cell
    yield np.vstack([X, [250, 300, 99]])  # an outlier


def test_ordinary_tables_need_no_option(read_text):
    for index, table in enumerate(generate_ordinary_tables()):
        header = [[f"v{j}" for j in range(table.shape[1])]] * (index % 2)
        assert np.allclose(read_text(format_csv([*header, *table])).floats(), table, rtol=1e-14, atol=0)
