"""Adapts pages that are written to be read in the repository to the built manual."""

from __future__ import annotations

import posixpath
import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files

_LINK = re.compile(r"\[([^\]\n]+)\]\((?!https?:|#)([^)\s]+)\)")


def on_files(files: Files, config: Any) -> Files:
    """The README is the first page."""
    readme = Path(config.config_file_path).with_name("README.md").read_text("utf-8")
    content = _LINK.sub(lambda link: f"[{link[1]}]({posixpath.relpath(link[2], 'docs')})", readme)
    files.append(File.generated(config, "index.md", content=content))
    return files


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    """A link to a file outside the manual becomes its path in the repository."""

    def replace_link(link: re.Match[str]) -> str:
        path = posixpath.normpath(posixpath.join("docs", posixpath.dirname(page.file.src_uri), link[2]))
        return link[0] if path.startswith("docs/") else f"{link[1]} (`{path}` in the repository)"

    return _LINK.sub(replace_link, markdown)
