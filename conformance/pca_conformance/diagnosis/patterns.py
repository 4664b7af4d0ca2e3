"""What the signatures of wrong variances, axes and outputs share."""

from __future__ import annotations

from typing import Any

import numpy as np

from pca_conformance.clauses.context import EvaluationContext
from pca_vectors.budgets import THRESHOLD


def is_explained_by(actual: Any, predicted: Any, expected: Any) -> bool:
    """The answer is far nearer to what the fault predicts than to what is right."""
    return bool(np.abs(actual - predicted).max(initial=0) < 1e-3 * np.abs(actual - expected).max(initial=0))


def get_noise_floor(context: EvaluationContext) -> float:
    return float(THRESHOLD * context.budgets.variance)
