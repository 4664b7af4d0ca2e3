"""The one interface through which the suite calls every candidate."""

from __future__ import annotations

import importlib
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from pca_conformance.candidates.results import FitResult
from pca_conformance.candidates.signatures import Binding
from pca_conformance.model.declaration import Declaration
from pca_conformance.model.errors import CandidateError
from pca_conformance.model.parameters import Parameter
from pca_conformance.model.request import Request


class Adapter:
    """Translates a library's calls and names. It never centres, converts, copies or repairs.

    Attributes
    ----------
    name, version : str
        Shown in reports.
    declaration : Declaration
        The library's options, conventions and limits.
    passes_a_copy : bool
        The library never receives the caller's array, so a change to its input cannot be observed.
    detects_options : bool
        Options that no signature shows, such as sparse input, are detected by a small fit.
    parameters : tuple of Parameter
        The keywords that `fit` accepts in `Request.parameters`.
    annotations : str
        The signature of the call that takes the data, which may name an array library.
    code_names : frozenset of str
        The names that the candidate's code uses, if that is Python.
    source_files : tuple of Path
        Files of the candidate, other than Python modules, that no output may replace.
    """

    name = "candidate"
    version = ""
    declaration = Declaration()
    passes_a_copy = False
    detects_options = False
    parameters: tuple[Parameter, ...] = ()
    annotations = ""
    code_names: frozenset[str] = frozenset()
    source_files: tuple[Path, ...] = ()

    def fit(self, data: Any, request: Request) -> Mapping[str, Any]:
        """Fit the library. An exception counts as a refusal of the input.

        Parameters
        ----------
        data : array-like
            The input, in the form that the declaration names.
        request : Request
            The number of components and the options.

        Returns
        -------
        Mapping
            The library's results under the output keys. A value is array-like, or a function of no
            arguments that returns it. "transform" and "inverse_transform" hold functions of an array.
        """
        raise NotImplementedError

    def make_snippet(self, request: Request, prints_outputs: bool = True) -> str | None:
        """Return Python that repeats this fit on an array `X`, and assigns what `fit` returns to `result`.

        If `prints_outputs` is false, the suite appends its own `print` calls.
        """
        return None


class SubjectAdapter(Adapter):
    """Calls a user's own function or class. Unlike an adapter written for it, it may be misread at first.

    Attributes
    ----------
    subject : function, class or instance
        The candidate.
    bindings : list of Binding
        How each function or method that a fit calls takes its arguments.
    missing_parameters : list of str
        The required parameters that get no value.
    method_names : tuple of str
        The methods of a class that are named as outputs.
    """

    detects_options = True
    method_names: tuple[str, ...] = ()
    subject: Any
    bindings: list[Binding]
    missing_parameters: list[str]

    def call_subject(self, data: Any, request: Request) -> FitResult:
        """Fit, and return the result even if no output is recognised in it."""
        raise NotImplementedError

    def fit(self, data: Any, request: Request) -> Mapping[str, Any]:
        return self.call_subject(data, request)

    def format_call(self) -> str:
        """Return how it is called, with `X` for the data and `k` for the number of components."""
        raise NotImplementedError


def import_library(module: str, install_command: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise CandidateError(
            f"cannot import {module} ({error}); install it with: {install_command}"
        ) from None
