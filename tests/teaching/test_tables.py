"""Files as people save them give the clean file's numbers, or an error that says what to do."""

import csv
import subprocess
import sys
import tracemalloc
from decimal import Decimal
from fractions import Fraction

import numpy as np
import openpyxl
import pandas as pd
import pytest

from pca_conformance.tables import read_table

CLEAN = [["1.5", "20"], ["-2.25", "1234.5"], ["0.1", "7"], ["4", "9"]]
BODY = "1.5,20\n-2.25,1234.5\n0.1,7\n4,9\n"
LABELLED = "p,1.5,20\nq,-2.25,1234.5\nr,0.1,7\ns,4,9\n"
MATRIX = [["1", "0.4", "0.3"], ["0.4", "2", "-0.5"], ["0.3", "-0.5", "3"]]


def to_fractions(rows):
    return [[Fraction(cell) for cell in row] for row in rows]


def format_numbered_rows(template, first):
    return "".join(template.format(first + i, *row) + "\n" for i, row in enumerate(CLEAN))


EQUIVALENT_FILES = {
    "plain": "a,b\n" + BODY,
    "bom and crlf": "\ufeffa,b\r\n" + BODY.replace("\n", "\r\n"),
    "title": "Survey of 2024,\n\na,b\n" + BODY,
    "comments": "# made 2024-01-02\n# rows, 4\na,b\n" + BODY,
    "details above": "Rows,4\nname,a,b\n" + LABELLED,
    "savetxt": "# a b\n" + BODY.replace(",", " "),
    "units": "a,b\ncm,kg\n" + BODY,
    "group names": "Values,\na,b\n" + BODY,
    "empty rows": "a,b\n\n1.5,20\n  \n-2.25,1234.5\n,\n0.1,7\n4,9\n,\n\n",
    "tabs": "a\tb\n" + BODY.replace(",", "\t"),
    "semicolons": "a;b\n" + BODY.replace(",", ";"),
    "decimal commas": "a;b\n1,5;20\n-2,25;1.234,5\n0,1;7\n4;9\n",
    "quoted decimal commas": 'a,b\n"1,5",20\n"-2,25","1 234,5"\n"0,1",7\n4,9\n',
    "sep line": "sep=;\na;b\n" + BODY.replace(",", ";"),
    "spellings": 'a,b\n１.５,2E1\n(2.25),"1,234.5"\n.1,+7\n 4 ,9.\n',
    "percent and currency": "a,b\n150%,$20\n−225%,$1234.5\n10%,$7\n400%,$9\n",
    "labels": "name,a,b\n" + LABELLED,
    "pandas": ",a,b\n" + format_numbered_rows("{},{},{}", 0),
    "write.csv": '"","a","b"\n' + format_numbered_rows('"{}",{},{}', 1),
    "write.table": '"a" "b"\n' + format_numbered_rows('"{}" {} {}', 1),
    "identifiers": "student_id,a,b\n" + format_numbered_rows("{},{},{}", 2401),
    "remarks": "a,b,remarks\n1.5,20,\n-2.25,1234.5,odd\n0.1,7,\n4,9,\n",
    "trailing separator": "a,b,\n" + BODY.replace("\n", ",\n"),
    "totals": "name,a,b\n" + LABELLED + "Total,3.35,1270.5\n",
    "footnote": "a,b\n" + BODY + "Source: our survey\n",
    "fence": "```csv\na,b\n" + BODY + "```\n",
    "markdown": "| a | b |\n|---|---|\n" + "".join(f"| {a} | {b} |\n" for a, b in CLEAN),
}


@pytest.mark.parametrize("template", EQUIVALENT_FILES)
def test_every_form_gives_the_clean_numbers(read_text, template):
    table = read_text(EQUIVALENT_FILES[template])
    assert (table.kind, table.names, to_fractions(table.cells)) == ("data", ("a", "b"), to_fractions(CLEAN))


@pytest.mark.parametrize("text", [BODY, "A title\n" + BODY, LABELLED])
def test_without_a_header_no_row_is_lost(read_text, text):
    table = read_text(text)
    assert (table.names, to_fractions(table.cells)) == (("x1", "x2"), to_fractions(CLEAN))


def test_says_what_it_used_and_left(read_text):
    table = read_text("成绩表\n姓名,语文,数学,备注\n甲,80,71,好\n乙,62,95,\n丙,77,70,\n")
    assert table.labels == ("甲", "乙", "丙")
    assert table.describe()[1:] == [
        "Columns used: 语文, 数学",
        "Left out line 1: '成绩表'",
        "Columns not used: 备注",
        "Row labels: 姓名",
    ]


AMBIGUOUS = [
    ("x,y\n1,5\n2,3\n3,9\n", "--labels x", {"labels": "x"}, [[5], [3], [9]]),
    ("x,y\n1,5\n2,3\n3,9\n", "--labels none", {"labels": "none"}, [[1, 5], [2, 3], [3, 9]]),
    ("0,1\n7,3\n4,9\n5,5\n", "--header", {"header": True}, [[7, 3], [4, 9], [5, 5]]),
    ("0,1\n7,3\n4,9\n", "--no-header", {"header": False}, [[0, 1], [7, 3], [4, 9]]),
    ("land,2019,2020\np,7,3\nq,4,9\nr,5,5\n", "--header", {"header": True}, [[7, 3], [4, 9], [5, 5]]),
    ("a;b\n1,234;2\n7;3\n5;1\n", "--decimal", {"decimal": "."}, [[1234, 2], [7, 3], [5, 1]]),
    ("a;b\n1.234;2\n7;3\n5;1\n", "--decimal", {"decimal": "."}, [["1.234", 2], [7, 3], [5, 1]]),
    ("n,a\np,2\nq,4\nMean,3\n", "--skip-footer 1", {"skip_footer": 1}, [[2], [4]]),
    ("5,1\n2,2\n4,4\n11,7\n", "--skip-footer 0", {"skip_footer": 0}, [[5, 1], [2, 2], [4, 4], [11, 7]]),
    ("1,0.4\n0.5,1\n", "--kind data", {"kind": "data"}, [[1, "0.4"], ["0.5", 1]]),
    ("x\n1,5\n2,25\n", "--delimiter semicolon", {"delimiter": ";"}, [["1.5"], ["2.25"]]),
    ("Marks\n1,5\n2,25\n", "--no-header", {"header": False}, [[1, 5], [2, 25]]),
    ("Who,Left,Right\nname,a,b\n" + LABELLED, "--skip 1", {"skip": 1}, CLEAN),
    ("Table 1\n5 2\n3 4\n", "--skip 1", {"skip": 1}, [[5, 2], [3, 4]]),
    ("a,b\n5 kg,2\n7 kg,9\n", "--exclude a", {"exclude": ["a"]}, [[2], [9]]),
    ("语文\n5\n7\n".encode("gbk"), "--encoding gbk", {"encoding": "gbk"}, [[5], [7]]),
]


@pytest.mark.parametrize(("text", "advice", "options", "expected"), AMBIGUOUS)
def test_the_message_names_the_option_that_settles_it(read_text, text, advice, options, expected):
    with pytest.raises(ValueError, match=advice):
        read_text(text)
    assert to_fractions(read_text(text, **options).cells) == to_fractions(expected)


@pytest.mark.parametrize(
    "invalid_cell", ["", "1O", "NaN", "n/a", "inf", "#DIV/0!", "about 3", "10²", "1$5", "5%"]
)
@pytest.mark.parametrize("row", range(4))
@pytest.mark.parametrize("column", range(2))
@pytest.mark.parametrize("header", ["", "a,b\n"])
def test_a_typo_or_missing_value_is_never_dropped(read_text, invalid_cell, row, column, header):
    rows = [list(cells) for cells in CLEAN]
    rows[row][column] = invalid_cell
    line = (row or invalid_cell == "5%") + 1 + bool(header)
    with pytest.raises(ValueError, match=f"line {line}, column {column + 1}"):
        read_text(header + "".join(",".join(cells) + "\n" for cells in rows))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no numbers"),
        ("a,b,c\n1.5,2,\n3,4,\n", r"column 3 \(c\) is empty"),
        ("a,b\nNA,NA\n" + BODY, "line 2, column 1"),
        ("name,a,b\no,,\n" + LABELLED, "line 2, column 2"),
        ("name,a,b\n" + LABELLED + "t,,\n", "line 6, column 2"),
        ("a,b\n1.5,2\n3,4,5\n6,7\n8,1\n", "line 3 has more cells"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", "decimal marks"),
        ("a,b\n<0.5,1\n<0.1,5\n", "line 2, column 1"),
        ("name,a,b\no,absent,absent\n" + LABELLED, "line 2, column 2"),
        ("a\n1O\n2\n5\n", "line 2, column 1"),
        ("a\n1,5\n2,5\n3,5\n", "--"),
        ('a,b,c\n1,2,"x\n3,4,y\n', "line 2.*quotation"),
        ("a;b\n1,5;2,5\n3.5;4,5\n1;1\n", "line 3, column 1.*decimal mark"),
    ],
)
def test_faulty_files(read_text, text, message):
    with pytest.raises(ValueError, match=message):
        read_text(text)


@pytest.mark.parametrize(
    "text",
    [
        "1,0.4,0.3\n0.4,2,-0.5\n0.3,-0.5,3\n",
        "1\n0.4,2\n0.3,-0.5,3\n",
        "1,0.4,0.3\n,2,-0.5\n,,3\n",
        "1 0.4 0.3\n  2 -0.5\n    3\n",
        "a,b,c\n1,,\n0.4,2,\n0.3,-0.5,3\n",
        ",a,b,c\nc,0.3,-0.5,3\na,1,0.4,0.3\nb,0.4,2,-0.5\n",
        "a,1\nb,0.4,2\nc,0.3,-0.5,3\n",
        "Table 1\n,a,b,c\na,1,-,-\nb,0.4,2,-\nc,0.3,-0.5,3\n",
        "  a b c\na 1\nb 0.4 2\nc 0.3 -0.5 3\n",
        ",0,1,2\n0,1,0.4,0.3\n1,0.4,2,-0.5\n2,0.3,-0.5,3\n",
    ],
)
def test_a_matrix_whole_or_as_a_triangle(read_text, text):
    table = read_text(text)
    assert (table.kind, to_fractions(table.cells)) == ("matrix", to_fractions(MATRIX))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (",a,b\na,1,0.4\nb,0.4,2\nN,30,30\n", {"skip_footer": 1}),
        (",a,b,SD\na,1,0.4,1\nb,0.4,2,1.41\n", {"exclude": ["SD"]}),
    ],
)
def test_a_matrix_with_a_margin_is_not_taken_for_data(read_text, text, options):
    with pytest.raises(ValueError, match=r"as in a matrix, except for (N|SD):"):
        read_text(text)
    table = read_text(text, **options)
    assert (table.kind, to_fractions(table.cells)) == ("matrix", to_fractions([[1, "0.4"], ["0.4", 2]]))


def test_a_typo_in_a_triangle_is_named(read_text):
    with pytest.raises(ValueError, match=r"line 4, column 3 \(b\): 'x'"):
        read_text(",a,b,c\na,1\nb,0.4,2\nc,0.3,x,3\n")


def test_columns_of_a_matrix_take_their_rows_along(read_text):
    table = read_text("1\n0.4,2\n0.3,-0.5,3\n", columns=["1", "3"])
    assert to_fractions(table.cells) == to_fractions([[1, "0.3"], ["0.3", 3]])


@pytest.mark.parametrize("head", ["", "A title\n", "who,p,q,r,s\n", ",0,1,2,3\n", "A title\n,p,q,r,s\n"])
def test_transposed(read_text, head):
    table = read_text(head + "a,1.5,-2.25,0.1,4\nb,20,1234.5,7,9\n", transpose=True)
    assert (table.names, to_fractions(table.cells)) == (("a", "b"), to_fractions(CLEAN))


def test_a_transposed_typo_is_located_in_the_file(read_text):
    with pytest.raises(ValueError, match=r"column 3, line 2 \(b\)"):
        read_text("a,1.5,2,5\nb,4,x,6\n", transpose=True)


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}, {"sep": "\t"}])
def test_what_pandas_writes_comes_back_bit_for_bit(read_text, options):
    X = np.random.default_rng(0).normal(size=(30, 4)) * [1e-9, 1, 1e3, 1e20]
    assert np.array_equal(read_text(pd.DataFrame(X).to_csv(**options)).floats(), X)


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the survey"])
    sheet = book.create_sheet("data")
    for row in [[], [None, "a", "b"], [None, 1.5, 20], [None, "-2,25", 1234.5], [None, 0.1, 7], [None, 4, 9]]:
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    assert to_fractions(read_table(tmp_path / "t.xlsx").cells) == to_fractions(CLEAN)
    book.copy_worksheet(sheet)["B3"] = None
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(ValueError, match="--sheet"):
        read_table(tmp_path / "t.xlsx")
    with pytest.raises(ValueError, match=r"row 3, column 2 \(a\): the value is missing"):
        read_table(tmp_path / "t.xlsx", sheet="3")


def test_npy_keeps_its_bits_and_is_never_unpickled(tmp_path):
    path, X = tmp_path / "t.npy", np.array(CLEAN, dtype=np.float32)
    np.save(path, X)
    assert read_table(path).floats().tobytes() == X.tobytes()
    X[2, 1] = np.nan
    np.save(path, X)
    with pytest.raises(ValueError, match="row 3, column 2"):
        read_table(path)
    np.save(path, np.array([[1, None]], dtype=object))
    with pytest.raises(ValueError, match="not an npy file of numbers"):
        read_table(path)


@pytest.mark.parametrize("order", "CF")
def test_npy_is_memory_mapped_without_a_copy(tmp_path, order):
    X = np.ones((40_000, 100), dtype=np.float32, order=order)
    np.save(tmp_path / "t.npy", X)
    read_table("sample:exercise-16.1")  # imports the readers
    tracemalloc.start()
    floats = read_table(tmp_path / "t.npy").floats("float32")
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert isinstance(floats, np.memmap)
    assert peak_bytes < X.nbytes / 5


def test_adding_the_arguments_loads_nothing_heavy():
    code = "import sys, pca_conformance.tables; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


WITH_MISSING = "name,a,b\np,1.5,20\nq,,1234.5\nr,0.1,NA\ns,4,9\nt,2.5,7\n"


def test_a_missing_value_is_an_error_that_names_the_option(read_text):
    with pytest.raises(
        ValueError, match=r"line 3, column 2 \(a\): the value is missing.*--missing drop-rows"
    ):
        read_text(WITH_MISSING)


def test_rows_with_missing_values_are_dropped_from_used_columns_only(read_text):
    table = read_text(WITH_MISSING, missing="drop-rows")
    assert (table.labels, table.cells.tolist()) == (
        ("p", "s", "t"),
        [["1.5", "20"], ["4", "9"], ["2.5", "7"]],
    )
    assert "Rows with missing values left out (2 of 5): line 3, line 4" in table.notes
    assert read_text(WITH_MISSING, missing="drop-rows", exclude=["b"]).labels == ("p", "r", "s", "t")


def test_imputed_means_are_exact(read_text):
    table = read_text("a,b\n0.1,5\n,2\n0.2,9\n0.7,4\n", missing="impute-mean")
    assert table.values[1, 0] == Fraction(1, 3)
    assert table.floats()[:, 0] == pytest.approx([0.1, 1 / 3, 0.2, 0.7], rel=1e-15)
    assert "Missing values replaced by the column's mean: 1 in a" in table.notes


@pytest.mark.parametrize("missing", ["drop-rows", "impute-mean"])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (WITH_MISSING.replace("2.5", "2.S"), "line 6, column 2"),
        (WITH_MISSING.replace("2.5", "inf"), "line 6, column 2"),
        (WITH_MISSING.replace("2.5", "½"), "line 6, column 2"),
        (WITH_MISSING.replace("2.5,", ""), "line 6 has too few cells"),
        (WITH_MISSING + "Σ,8.1,1270.5\n", "summary of other rows in line 7"),
        ("a,b\n1.5,NA\n2,NA\n7,\n", r"\(b\) has no values"),
        (",a,b,c\na,1,0.4,0.3\nb,0.4,2,\nc,0.3,0.5,3\n", "line 3, column 4"),
    ],
)
def test_the_missing_option_excuses_nothing_else(read_text, missing, text, message):
    with pytest.raises(ValueError, match=message):
        read_text(text, missing=missing)


def test_missing_values_in_an_npy_file(tmp_path):
    path = tmp_path / "t.npy"
    np.save(path, np.array([[1, 2], [np.nan, 5], [4, 9]], dtype=np.float32))
    with pytest.raises(ValueError, match=r"row 2, column 1.*--missing"):
        read_table(path)
    assert read_table(path, missing="drop-rows").floats().tolist() == [[1, 2], [4, 9]]
    imputed = read_table(path, missing="impute-mean").floats()
    assert (imputed.dtype, imputed.tolist()) == (np.float32, [[1, 2], [2.5, 5], [4, 9]])


@pytest.mark.parametrize(
    ("label", "options"),
    [
        ("s{}", {}),
        ("s{}", {"sep": ";", "decimal": ","}),
        ("s{}", {"sep": " ", "quoting": csv.QUOTE_NONNUMERIC}),
        ("样本{}", {"quoting": csv.QUOTE_ALL, "float_format": "%.18e"}),
        ('s, "{}"', {"decimal": ","}),
    ],
)
def test_a_long_file_gives_the_same_floats_and_exact_numbers(read_text, label, options):
    X = np.random.default_rng(0).normal(size=(2600, 4)) * [1e-3, 1, 1e3, 1e20]
    labels = tuple(map(label.format, range(len(X))))
    table = read_text(pd.DataFrame(X, labels, list("abcd")).to_csv(**options))
    assert table.labels == labels
    assert np.array_equal(table.floats(), X)
    scaled = zip(
        table.values.mantissas.ravel().tolist(), table.values.exponents.ravel().tolist(), strict=True
    )
    assert [Decimal(f"{mantissa}e{power}") for mantissa, power in scaled] == list(
        map(Decimal, table.cells.flat)
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("s,1.5,2.O", r"line 5002, column 3 \(b\)"),
        ("s,1_0,2", r"line 5002, column 2 \(a\)"),
        ("s,1,234,9.5", "line 5002 has more cells"),
        ("s,1.5", "line 5002, column 3"),
        ("s,5%,2", "line 5002, column 2.*differ in unit"),
        ('"s,1.5,2', "line 5002.*quotation"),
    ],
)
def test_a_fault_deep_in_a_long_file_is_located(read_text, line, message):
    lines = [f"s,{i * i % 977}.5,{i % 89}.25" for i in range(6000)]
    with pytest.raises(ValueError, match=message):
        read_text("\n".join(["name,a,b", *lines[:5000], line, *lines[5000:]]))
