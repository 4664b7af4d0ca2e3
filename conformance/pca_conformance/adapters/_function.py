"""An adapter made of one self-contained function, whose source is also its snippet."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Callable, Mapping
from typing import Any

from pca_conformance.candidates.adapter import Adapter
from pca_conformance.model.declaration import Declaration
from pca_conformance.model.request import Request


class LibraryAdapter(Adapter):
    """Calls `function(X, ...)` with `fixed`, and with those fields of the request that it names.

    The function imports what it needs itself, so the code shown for a failure is the code that ran.
    """

    def __init__(
        self, name: str, version: str, declaration: Declaration, function: Callable[..., Any], **fixed: Any
    ) -> None:
        self.name, self.version, self.declaration = name, version, declaration
        self._function, self._fixed = function, fixed
        self._fields = [
            field for field in inspect.signature(function).parameters if field in vars(Request(1))
        ]

    def _get_keywords(self, request: Request) -> dict[str, Any]:
        return {field: getattr(request, field) for field in self._fields} | self._fixed

    def fit(self, data: Any, request: Request) -> Mapping[str, Any]:
        outputs: Mapping[str, Any] = self._function(data, **self._get_keywords(request))
        return outputs

    def make_snippet(self, request: Request, prints_outputs: bool = True) -> str:
        definition = ast.parse(inspect.getsource(self._function))
        for node in ast.walk(definition):  # the annotations name things that a snippet does not import
            if isinstance(node, ast.arg):
                node.annotation = None
            elif isinstance(node, ast.FunctionDef):
                node.returns = None
        keywords = ", ".join(
            # An array, such as the weights, is defined under its own name above the snippet.
            f"{name}={name if hasattr(value, 'shape') and value.shape else repr(value)}"
            for name, value in self._get_keywords(request).items()
        )
        printing = (
            "\nfor name, value in result.items():\n    if not callable(value):\n        print(name, value)"
        )
        call = f"result = {self._function.__name__}(X, {keywords})"
        return f"{ast.unparse(definition)}\n{call}{printing * prints_outputs}"
