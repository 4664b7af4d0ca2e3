"""The Python source of a Jupyter notebook."""

from __future__ import annotations

import ast
import re
from pathlib import Path

from pca_conformance.model.errors import CandidateError

_MAGIC_LINE = re.compile(r"\s*([\w, ]+=\s*)?[%!?].*|.*\?\s*")
_PYTHON_CELL_MAGIC = re.compile(r"\s*%%(time|timeit|capture|prun|writefile|file)\b")
_DEFINITION = re.compile(r"^(def|class) ", re.MULTILINE)


def read_notebook(path: Path) -> str:
    """Return the code cells as one script, without magics and shell commands.

    Raises
    ------
    CandidateError
        If the file is no notebook, or a cell with a definition has a syntax error.
    """
    import nbformat

    try:
        cells = nbformat.read(path, as_version=4).cells  # type: ignore[no-untyped-call]
        sources = [cell.source for cell in cells if cell.cell_type == "code"]
    except Exception as error:  # nbformat raises several unrelated types for malformed JSON
        raise CandidateError(f"{path.name} is not a Jupyter notebook: {error}") from None
    return "\n".join(_convert_cell(source, index + 1) for index, source in enumerate(sources)) + "\n"


def _convert_cell(source: str, cell_number: int) -> str:
    """Only a line that the parser rejects is a magic, since a continuation line may start with `%` too."""
    if source.lstrip().startswith("%%") and not _PYTHON_CELL_MAGIC.match(source):
        return ""
    lines = source.split("\n")
    while True:
        try:
            ast.parse("\n".join(lines))
        except SyntaxError as error:
            index = min(error.lineno or 1, len(lines)) - 1
            if _MAGIC_LINE.fullmatch(line := lines[index]):
                lines[index] = line[: len(line) - len(line.lstrip())] + "pass"
            elif _DEFINITION.search(source):
                message = f"SyntaxError in code cell {cell_number}, line {index + 1}: {error.msg}"
                raise CandidateError(message) from None
            else:
                return ""
        else:
            return "\n".join(lines)
