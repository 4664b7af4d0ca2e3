"""docs/clauses.md and docs/causes.md are generated. `pytest tests/docs --force-regen` rewrites them."""

import textwrap
from pathlib import Path

from pca_conformance.clauses import CLAUSES
from pca_conformance.diagnosis import CAUSES

DOCS = Path(__file__).parents[2] / "docs"

CLAUSES_HEAD = """# Clauses

This is the specification. It is generated from the clauses themselves, and their ids are permanent.

A clause divides an error by a budget, and fails above 50. [budgets.md](budgets.md) defines the
symbols in the budgets. A holds the unit axes αₖ as columns, Λ the variances λₖ, and y = Aᵀ(x − μ). A hat
marks the candidate's value. Theorems, properties and equations are numbered as in Li Hang, *Statistical
Learning Methods*, 2nd edition, chapter 16, as readers' notes give them. A clause is run only if the candidate
has the outputs that it needs.
"""
CAUSES_HEAD = """# Causes

Each failure is given one of these causes, from a signature in the wrong answer or an experiment that makes
it pass, such as centring or rescaling the input. The ids are permanent, since known-failures files use them.
This page is generated from the suite.

| Cause | What is wrong | Repair | Lesson |
|---|---|---|---|
"""


def format_section(clause):
    facts = {"Statement": f"`{clause.formula}`", "Source": clause.source, "Budget": clause.budget}
    facts["Profiles"] = "all" if clause.textbook else "all but textbook"
    listed = "".join(f"- {name}: {value}\n" for name, value in facts.items())
    return f"\n## {clause.id}\n\n{listed}\n{textwrap.fill(' '.join(clause.explanation.split()), 110)}\n"


def test_clauses(file_regression):
    assert all(clause.formula and clause.source and clause.explanation for clause in CLAUSES.values())
    page = CLAUSES_HEAD + "".join(map(format_section, CLAUSES.values()))
    file_regression.check(page, fullpath=DOCS / "clauses.md", encoding="utf-8")


def test_causes(file_regression):
    def format_row(cause):
        lesson = f"[{cause.lesson}](lessons/{cause.lesson}.md)" if cause.lesson else ""
        return f"| `{cause.id}` | {cause.title}. | {cause.repair} | {lesson} |\n"

    page = CAUSES_HEAD + "".join(map(format_row, CAUSES.values()))
    file_regression.check(page, fullpath=DOCS / "causes.md", encoding="utf-8")
