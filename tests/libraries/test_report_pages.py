from html.parser import HTMLParser

import pytest

from pca_conformance.cli import main
from pca_conformance.model.checks import Check
from pca_conformance.reports.comparison import compare_reports, format_html, format_markdown, format_text
from pca_conformance.reports.html import format_page
from tests.libraries.reports import REFUSING, make_report, make_variance_check

MARKUP = '</title></pre><script>alert(1)</script><img src="x">'


class ParsedPage(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(source)

    def handle_starttag(self, name, attributes):
        self.elements.append((name, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def find_all(self, *names):
        return [attributes for name, attributes in self.elements if name in names]


OLD = make_report(
    [make_variance_check("near", 16), make_variance_check("far", 15), make_variance_check("other", 2)]
)
NEW = make_report(
    [make_variance_check("near", 16), make_variance_check("far", 0), make_variance_check("other", 7)],
    version="2",
    snippet="X = 1 < 2",
)


def test_the_page_has_verdict_cause_input_and_clauses():
    text = ParsedPage(format_page(NEW)).text
    for expected in (
        "Does not conform",
        "Digits cancel",
        "Centre first.",
        "far (20 × 2 float64",
        "actual 431",
        "X = 1 < 2",
        "λ̂ = λ",
    ):
        assert expected in text


def test_each_case_is_plotted_at_its_coordinates():
    parsed = ParsedPage(format_page(NEW))
    (cross,) = parsed.find_all("path")
    by_offset, by_condition = parsed.find_all("circle")
    assert cross["d"].startswith("M402.0 244.0")  # the largest offset, and no digits
    assert (by_offset["cx"], by_offset["cy"]) == ("46.0", "12.0")  # offset 1, and 16 digits
    assert (by_condition["cx"], by_condition["cy"]) == ("402.0", "128.0")  # 8 digits


def test_a_run_that_checked_nothing_has_a_page():
    text = ParsedPage(format_page(make_report([]))).text
    assert "Nothing checked" in text
    assert "No case measured digits" in text


@pytest.mark.parametrize("render", [format_page, lambda report: format_html(compare_reports([report, OLD]))])
def test_candidate_text_is_escaped_and_no_resource_is_loaded(render):
    refusal = Check("answers", "far", "refused", message=MARKUP + "\ud800", cause=REFUSING)
    source = render(make_report([refusal], MARKUP, MARKUP, MARKUP, MARKUP))
    parsed = ParsedPage(source.encode().decode())
    assert MARKUP in parsed.text
    assert parsed.find_all("script", "img", "link", "a") == []
    assert "url(" not in source


def test_candidate_text_is_escaped_in_markdown_and_on_a_terminal():
    sections = compare_reports([make_report([], "a|b <i> [x](y)\n# z \x1b[2J \ud800"), OLD])
    assert r"a\|b \<i\> \[x\](y) \# z" in format_markdown(sections)
    assert b"\x1b" not in format_text(sections).encode()


def test_a_count_keeps_its_thousands_separator():
    report = make_report([make_variance_check("near", 16)] * 1234)
    assert "checks passed  1,234" in format_text(compare_reports([report]))


def test_changes_are_listed_in_both_directions():
    changes = compare_reports([OLD, NEW])[-1]
    assert changes.title == "From lib 1 to lib 2"
    assert changes.rows == [
        ["Digits cancel", "newly fails", "1", "variances on far", "15.0 → 0.0"],
        ["Digits cancel", "now passes", "1", "variances on other", "2.0 → 7.0"],
    ]


def test_a_check_that_one_run_lacks_is_no_change():
    changes = compare_reports(
        [make_report([make_variance_check("near", 16)]), make_report([make_variance_check("far", 0)])]
    )[-1]
    assert changes.title == "From lib 1 [1] to lib 1 [2]"
    assert changes.rows == []


@pytest.fixture
def files(tmp_path):
    paths = [str(tmp_path / name) for name in ("old.json", "new.json")]
    OLD.write(paths[0])
    NEW.write(paths[1])
    return paths


def test_the_command_prints_aligned_text(files, capsys):
    assert main(["compare", *files]) == 0
    assert "  variances  1 of 3 fail (1e4)  1 of 3 fail (1e6)\n" in capsys.readouterr().out


@pytest.mark.parametrize(("name", "start"), [("out.md", "## Summary"), ("out.html", "<!DOCTYPE html>")])
def test_the_suffix_chooses_the_format(files, tmp_path, name, start):
    assert main(["compare", *files, "-o", str(tmp_path / name)]) == 0
    assert (tmp_path / name).read_text("utf-8").startswith(start)


def test_a_report_is_never_overwritten(files, capsys):
    assert main(["compare", *files, "-o", files[0]]) == 4
    assert "would replace the input file" in capsys.readouterr().err
    assert main(["compare", *files]) == 0


def test_a_file_of_another_format_is_named(files, tmp_path, capsys):
    (tmp_path / "other.json").write_text("{}")
    assert main(["compare", files[0], str(tmp_path / "other.json")]) == 4
    assert "other.json: not a pca-conformance-report file" in capsys.readouterr().err
