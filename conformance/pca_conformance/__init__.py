"""Judge PCA implementations against proved digits.

The names below are imported on first use, because pytest loads this package in every run.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pca_conformance.candidates.adapter import Adapter
    from pca_conformance.engine.audit import audit
    from pca_conformance.engine.run import check
    from pca_conformance.model.declaration import Declaration, declare
    from pca_conformance.model.errors import CandidateError
    from pca_conformance.model.request import Request
    from pca_conformance.reports.model import Report

__all__ = ["Adapter", "CandidateError", "Declaration", "Report", "Request", "audit", "check", "declare"]

_MODULES = {
    "Adapter": "candidates.adapter",
    "CandidateError": "model.errors",
    "Declaration": "model.declaration",
    "Report": "reports.model",
    "Request": "model.request",
    "audit": "engine.audit",
    "check": "engine.run",
    "declare": "model.declaration",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
