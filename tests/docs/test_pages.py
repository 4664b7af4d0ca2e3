"""The commands and code in the docs run, from an empty directory, and their links resolve."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
# CI requires these to succeed, so an example that shows no output need not run one again.
CI_COMMANDS = (ROOT / ".ci" / "run").read_text(encoding="utf-8").splitlines()


def list_blocks(page, language):
    return [body for tag, body in FENCE.findall(page.read_text(encoding="utf-8")) if tag == language]


WITH_EXAMPLES = [page for page in PAGES if list_blocks(page, "python") or list_blocks(page, "console")]


def get_page_name(page):
    return page.relative_to(ROOT).as_posix()


def run_command(command, directory, **keywords):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "COLUMNS": "80"}
    merged = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(command, cwd=directory, env=environment, encoding="utf-8", **merged, **keywords)


def mask_figures(text):
    """Wrong answers and counts vary with the machine and the library's version; the words must not."""
    return " ".join(re.sub(r"[-+]?\d[\d.,]*(e[-+]?\d+)?|∞", "#", text).split())


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=get_page_name)
def test_examples(page, tmp_path):
    for program in re.findall(r"^\$ (node|cc|jq) ", "".join(list_blocks(page, "console")), re.M):
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
    for _, body in FENCE.findall(page.read_text(encoding="utf-8")):
        if file_name := re.match(r"(?://|#) ([\w-]+\.(?:mjs|c|jq))\n", body):  # a listing that names its file
            (tmp_path / file_name[1]).write_text(body, encoding="utf-8")
    result = run_command([sys.executable, "-c", "\n".join(list_blocks(page, "python"))], tmp_path)
    assert result.returncode == 0, result.stdout
    for block in list_blocks(page, "console"):
        for entry in re.split(r"^\$ ", block, flags=re.M)[1:]:
            command, _, shown = entry.partition("\n")
            if not shown.strip() and command in CI_COMMANDS:
                continue
            result = run_command(command, tmp_path, shell=True)
            assert result.returncode == 0 or (shown and result.returncode in (1, 4)), result.stdout
            printed = mask_figures(result.stdout)
            for piece in re.split(r"\n|\.\.\.", shown):
                assert mask_figures(piece) in printed, f"{command} no longer prints {piece!r}"


@pytest.mark.parametrize("page", PAGES, ids=get_page_name)
def test_links(page):
    def list_anchors(path):
        headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
        return [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]

    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text(encoding="utf-8")))
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        assert path.exists(), target
        assert not anchor or anchor in list_anchors(path), target


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"(docs/{page.name})" not in readme] == []
