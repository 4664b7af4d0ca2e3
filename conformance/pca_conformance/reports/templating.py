"""HTML from the autoescaped Jinja templates in `templates`. A page loads no resource and has no script."""

from __future__ import annotations

from typing import Any

import jinja2

from pca_conformance.reports.escaping import make_printable


def _finalize_value(value: Any) -> Any:
    is_plain_text = isinstance(value, str) and not hasattr(value, "__html__")
    return make_printable(value) if is_plain_text else value


_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.PackageLoader("pca_conformance.reports"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    finalize=_finalize_value,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_ENVIRONMENT.filters["thousands"] = "{:,}".format


def render_template(name: str, /, **context: Any) -> str:
    """Render a template. One that extends ``base.html`` is a self-contained page.

    Parameters
    ----------
    name : str
        A file name in `templates`.
    **context
        The template's variables. Strings are escaped, and stripped of control characters.
    """
    return _ENVIRONMENT.get_template(name).render(context)
