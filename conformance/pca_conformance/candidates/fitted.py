"""The adapter for a model that the caller has fitted already."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from pca_conformance.candidates.adapter import Adapter
from pca_conformance.candidates.calling import find_option_keywords, get_parameters, is_estimator
from pca_conformance.candidates.estimators import list_steps
from pca_conformance.candidates.results import FitResult
from pca_conformance.model.options import OPTIONS
from pca_conformance.model.outputs import METHODS, OUTPUTS, PCA_OUTPUTS
from pca_conformance.model.request import Request


def _read_model(model: Any) -> FitResult:
    is_model = is_estimator(model)
    return FitResult(model, is_model, get_parameters(type(model)) if is_model else ())


class FittedModelAdapter(Adapter):
    """Its `fit` only reads `model`, and replaces some of the outputs by `overrides`.

    Attributes
    ----------
    data : array-like
        The input to judge against: `X`, or what a Pipeline's steps before its PCA make of it. A standard
        scaler that directly precedes the PCA is judged with it.
    requested_count : int or None
        The model's `n_components`, if that is a count.
    """

    def __init__(self, X: Any, model: Any, overrides: Mapping[str, Any]) -> None:
        self.data, self._overrides, self._scaler = X, overrides, None
        self._model = self._transformer = {} if model is None else model
        if hasattr(model, "named_steps"):
            self._select_pipeline_steps(model)
        settings = getattr(self._model, "__dict__", {})
        changes: dict[str, Any] = {"standardize": self._scaler is not None}
        for option, keyword in find_option_keywords(settings, in_fit=False).items():
            if settings[keyword] is True or settings[keyword] is np.True_:
                changes |= OPTIONS[option].preset_declaration
        self.declaration = self.declaration.merge(changes)
        count = settings.get("n_components")
        self.requested_count = int(count) if isinstance(count, int | np.integer) and count > 0 else None

    def _select_pipeline_steps(self, pipeline: Any) -> None:
        steps = list_steps(pipeline)
        indices = [index for index, step in enumerate(steps) if set(_read_model(step)) & set(PCA_OUTPUTS)]
        start = stop = max(indices, default=-1)
        if stop < 0:
            raise ValueError("no step of the Pipeline has components or variances: is it fitted?")
        if stop and getattr(steps[stop - 1], "with_std", False):
            self._scaler, start = steps[stop - 1], stop - 1
        if start:
            self.data = pipeline[:start].transform(self.data)
        self._model = steps[stop]
        self._transformer = self._model if self._scaler is None else pipeline[start : stop + 1]

    def _convert_rows(self, rows: np.ndarray) -> Any:
        """A model may accept only the type that it was fitted to."""
        if hasattr(self.data, "iloc"):
            return type(self.data)(rows, columns=self.data.columns)
        return self.data.new_tensor(rows) if hasattr(self.data, "new_tensor") else rows

    def fit(self, data: Any, request: Request) -> Mapping[str, Any]:
        result = _read_model(self._model)
        # These are methods of probabilistic PCA, not results of the fit.
        result.overrides |= {name: None for name, output in OUTPUTS.items() if output.shape == "mm"}
        if self._scaler is not None:
            result.overrides |= {name: getattr(self._transformer, name, None) for name in METHODS}
            result.overrides["mean"] = self._scaler.mean_
        if transform := result["transform"]:
            result.overrides["transform"] = lambda rows: transform(self._convert_rows(rows))
        result.overrides |= self._overrides
        return result
