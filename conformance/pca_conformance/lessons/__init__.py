"""Lessons on the pitfalls of computing a PCA. To add one, write its module and put its name here."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

from pca_conformance.model.errors import format_suggestion

if TYPE_CHECKING:
    from pca_conformance.lessons.model import Lesson

TITLES = {
    "two-decimals": "What a table of two decimals can and cannot determine",
    "centre-first": "Centre the data before forming XᵀX",
    "squared-condition": "The covariance matrix squares the condition number",
    "float32-sums": "Long sums in float32 drift",
    "signs": "Signs are arbitrary, and ties break sign rules",
    "repeated-eigenvalues": "When eigenvalues meet, axes wander and subspaces stay",
    "divisor": "n or n − 1: choose one and keep to it",
    "transposed-axes": "V or Vᵀ, and why a 2 × 2 test cannot tell",
    "units": "Units change the answer, the loadings and the accuracy",
    "power-iteration": "In power iteration and NIPALS the gap sets the pace",
    "choosing-k": "Choosing k: rules of thumb, the elbow, and a share on the threshold",
}


def load_lesson(name: str) -> Lesson:
    """Import the lesson `name`, one of `TITLES`."""
    if name not in TITLES:
        hint = format_suggestion(name, list(TITLES)) or "; `pca-conformance lesson` lists them"
        raise ValueError(f"there is no lesson {name!r}{hint}")
    lesson: Lesson = importlib.import_module(f"{__name__}.{name.replace('-', '_')}").LESSON
    return lesson
