"""The Jinja templates in `scoreboard/templates`."""

from __future__ import annotations

import textwrap
from functools import partial
from typing import Any

import jinja2

from pca_conformance.reports.comparison import escape_markdown

_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.PackageLoader("scoreboard"),
    autoescape=jinja2.select_autoescape(["svg.jinja"]),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_ENVIRONMENT.filters["markdown"] = escape_markdown
_ENVIRONMENT.filters["fill"] = partial(
    textwrap.fill, width=115, break_on_hyphens=False, break_long_words=False
)


def render_template(name: str, /, **context: Any) -> str:
    return _ENVIRONMENT.get_template(f"{name}.jinja").render(context)
