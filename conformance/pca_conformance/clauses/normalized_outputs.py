"""A candidate's outputs in the normal form of `ExpectedValues`, whatever its conventions."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from pca_conformance.model.capabilities import Capabilities, get_mode
from pca_conformance.model.case import Case
from pca_conformance.model.declaration import get_divisor
from pca_conformance.model.errors import ErrorCode, ErrorInfo, NotEvaluableError
from pca_conformance.model.options import OPTIONS
from pca_conformance.model.outputs import OUTPUTS, VARIANCE_OUTPUTS
from pca_conformance.model.request import Response
from pca_conformance.numerics import double_double as dd
from pca_vectors.budgets import THRESHOLD


def count_components(outputs: dict[str, np.ndarray]) -> int:
    for name, axis in (("components", 0), ("scores", 1), ("loadings", 0)):
        if name in outputs and outputs[name].ndim == 2:
            return outputs[name].shape[axis] if outputs[name].size else 0
    return next(
        (outputs[name].size for name, output in OUTPUTS.items() if output.shape == "k" and name in outputs), 0
    )


class NormalizedOutputs:
    def __init__(
        self, case: Case, response: Response, capabilities: Capabilities, variance_budget: float
    ) -> None:
        self._case, self._response, self._capabilities = case, response, capabilities
        self._reference = reference = case.sample.reference
        self._convention = capabilities.get_convention(case)
        self._outputs = response.outputs
        self._noise_floor = THRESHOLD * variance_budget
        self.component_count = count_components(response.outputs)
        self.whitened = case.request.whiten or capabilities.declaration.has_whitened_scores
        # One unit of a normal-form score, and of a variance, in the candidate's own terms.
        scaler = (
            1 / math.sqrt(self._get_divisor_ratio(self._convention.scaler_divisor))
            if reference.standardized
            else 1
        )
        self.score_unit = reference.unit * scaler
        self._variance_factor = self._get_divisor_ratio(self._convention.divisor)
        self.variance_unit = self.score_unit * self.score_unit * self._variance_factor

    def _get_divisor_ratio(self, divisor: str) -> float:
        """Return n − 1 over the divisor."""
        if self._reference.matrix:
            return 1.0
        n, (_, option) = self._reference.row_count, get_mode(self._case)
        if option:
            return (n - 1) / OPTIONS[option].compute_divisors(self._case.request, self._case.sample.repeats)[
                divisor
            ]
        return (n - 1) / get_divisor(divisor, n)

    @cached_property
    def resolved_count(self) -> int:
        """How many of the components returned have a variance that exceeds rounding error."""
        return int(
            np.count_nonzero(self._reference.get_leading_variances(self.component_count) > self._noise_floor)
        )

    @cached_property
    def shape_error(self) -> ErrorInfo | None:
        """What is wrong with the outputs' types, shapes or number, if anything."""
        errors = self._response.errors
        for error in errors.values():
            if error.code is ErrorCode.HARNESS_ERROR:
                return error
        for name, value in self._outputs.items():
            if value.dtype.kind == "c":
                return ErrorInfo(ErrorCode.COMPLEX_OUTPUT, f"{name}: expected real numbers, actual complex")
        for name, output in OUTPUTS.items():
            is_required = (
                output.is_core and name in self._capabilities.outputs and not self._case.sample.matrix
            )
            if is_required and not self.is_offered(name):
                return ErrorInfo(ErrorCode.MISSING_OUTPUT, f"{name}: missing, though other fits return it")
        return self._find_wrong_shape() or self._find_wrong_count()

    def _find_wrong_shape(self) -> ErrorInfo | None:
        sample, k = self._case.sample, self.component_count
        sizes = {"n": sample.held_row_count, "m": sample.shape[1], "k": k, "1": 1}
        sizes["r"] = len(sample.new_rows) if self.has("new_scores") else 0
        for name, value in self._outputs.items():
            symbols = OUTPUTS[name].shape
            expected = tuple(sizes[symbol] for symbol in symbols)
            if len(expected) == 2:
                is_valid = value.shape == expected or not (value.size or k)
            else:  # a vector may be a row or a column, and one of length k may be longer
                is_flat = value.size in (0, max(value.shape, default=1))
                is_valid = is_flat and (value.size >= k if symbols == "k" else value.size == expected[0])
            if not is_valid:
                shown = (self._case.request.k or k, *expected[1:]) if name == "components" else expected
                shown = (sample.shape[0], *shown[1:]) if symbols[0] == "n" else shown
                return ErrorInfo(
                    ErrorCode.WRONG_SHAPE, f"{name}: expected shape {shown}, actual {value.shape}"
                )
        return None

    def _find_wrong_count(self) -> ErrorInfo | None:
        k, sample, count = self._case.request.k, self._case.sample, self.component_count
        if k is None:
            return None
        has_too_many = count > (k if k < sample.max_component_count else sample.shape[1])
        if has_too_many or (
            count < k and self._reference.get_leading_variances(k)[count] > self._noise_floor
        ):
            return ErrorInfo(ErrorCode.WRONG_COUNT, f"number of components: expected {k}, actual {count}")
        return None

    def has(self, name: str) -> bool:
        return name in self._outputs

    def get_raw(self, name: str) -> np.ndarray:
        """An output as it was reported, in float64."""
        if name in self._response.errors:
            raise NotEvaluableError(self._response.errors[name])
        if name not in self._outputs:
            raise NotEvaluableError(ErrorInfo(ErrorCode.UNSUPPORTED, f"no {name} for this input"))
        value = self._outputs[name].astype(np.float64, copy=False)
        return value.ravel()[: self.component_count] if OUTPUTS[name].shape == "k" else value

    def is_offered(self, name: str) -> bool:
        return name in self._outputs or name in self._response.errors

    def get_second_moment(self, name: str, power: int = 1) -> np.ndarray:
        """An output that is measured in variances, or in their inverse."""
        value, unit = self.get_raw(name), self.score_unit
        if power < 0:
            return np.asarray(value * unit * unit * self._variance_factor)
        return np.asarray(value / unit / unit / self._variance_factor)

    def get_squared(self, name: str) -> np.ndarray:
        """The variances that deviations or singular values stand for. A negative one stays negative."""
        root = self.get_raw(name) / self.score_unit
        return np.asarray(
            root
            * abs(root)
            / (self._variance_factor if name == "deviations" else self._reference.row_count - 1)
        )

    @cached_property
    def components(self) -> np.ndarray:
        return self.get_raw("components").reshape(self.component_count, self._reference.column_count)

    @cached_property
    def covariance_products(self) -> dd.Pair:
        """Σâ for each axis."""
        return self._reference.apply_covariance(self.components)

    @cached_property
    def rayleigh_quotients(self) -> np.ndarray:
        """âᵀΣâ for each axis."""
        return np.array(
            [
                math.fsum(row.tolist()) if np.isfinite(row).all() else np.nan
                for row in self.covariance_products.hi * self.components
            ]
        )

    @cached_property
    def variances(self) -> np.ndarray:
        if self.is_offered("variances"):
            return self.get_second_moment("variances")
        for name in VARIANCE_OUTPUTS[1:]:
            if self.is_offered(name):
                return self.get_squared(name)
        if self.is_offered("scores") and not self.whitened:
            return np.diag(self.score_covariance.hi)
        return self.rayleigh_quotients

    @cached_property
    def scores(self) -> np.ndarray:
        scores, repeats = self.get_scores("scores"), self._case.sample.repeats
        return scores if repeats is None else np.repeat(scores, repeats, axis=0)

    def get_scores(self, name: str) -> np.ndarray:
        """Centred scores with their own variances. Whitened ones end where the variance is only noise."""
        scores = self.get_raw(name)
        if not self.component_count:
            return np.empty((self._case.sample.held_row_count if name in ("scores", "fit_scores") else 1, 0))
        if self.whitened:
            return np.asarray(scores[:, : self.resolved_count] * self._whitening_scales)
        if self._capabilities.declaration.scores == "uncentred":
            if not self.has("components"):
                return np.asarray(dd.subtract(scores, dd.compute_column_means(scores)).hi / self.score_unit)
            return np.asarray(scores / self.score_unit - dd.matmul(self.components, self._reference.mean).hi)
        return np.asarray(scores / self.score_unit)

    def denormalize_scores(self, scores: np.ndarray, axes: np.ndarray) -> np.ndarray:
        """The inverse of `get_scores`, for scores on `axes` that have the expected variances."""
        if self.whitened:
            count = self.resolved_count
            correction = self.whitening_deviations / np.sqrt(self._reference.variances[:count])
            return np.asarray(scores[:, :count] / self._whitening_scales * correction)
        if self._capabilities.declaration.scores == "uncentred":
            scores = scores + axes @ self._reference.mean
        return np.asarray(scores * self.score_unit)

    @cached_property
    def whitening_deviations(self) -> np.ndarray:
        has_variances = any(self.is_offered(name) for name in VARIANCE_OUTPUTS)
        return np.asarray(
            np.sqrt((self.variances if has_variances else self._reference.variances)[: self.resolved_count])
        )

    @cached_property
    def _whitening_scales(self) -> np.ndarray:
        if self._capabilities.declaration.scores == "unit-norm" and not self._case.request.whiten:
            divisor_ratio = self._reference.row_count - 1.0
        else:
            divisor_ratio = self._get_divisor_ratio(
                self._convention.whitening_divisor or self._convention.divisor
            )
        return np.asarray(self.whitening_deviations * math.sqrt(divisor_ratio))

    @cached_property
    def score_means(self) -> dd.Pair:
        return dd.compute_column_means(self.scores)

    @cached_property
    def score_covariance(self) -> dd.Pair:
        centred = self.scores - self.score_means.hi
        return dd.divide(dd.compute_gram(centred), self._reference.divisor)

    @cached_property
    def loadings(self) -> np.ndarray:
        """As correlations. Those of a constant column, or of a component that is only noise, are 0."""
        if self.is_offered("loadings"):
            reported, kind = (
                self.get_raw("loadings").reshape(self.component_count, -1),
                self._convention.loadings,
            )
        else:
            reported, kind = self.components, "axes"
        deviations = self._reference.deviations
        if kind == "axes":
            # Bare axes, with no variances beside them, can still be judged for direction and length.
            has_variances = "variances" in self._capabilities.available
            variances = (
                self.variances
                if has_variances
                else self._reference.get_leading_variances(self.component_count)
            )
            reported = reported * np.sqrt(variances.clip(0))[:, None] / deviations
        elif kind == "scaled-axes":
            reported = reported / self.score_unit / math.sqrt(self._variance_factor) / deviations
        loadings = np.where(deviations > 0, reported, 0)
        # The root of a slightly negative variance is a fault, though 0/0 is not.
        invalid_mask = np.isnan(loadings) & (
            self.variances[:, None] < 0 if self.is_offered("variances") else False
        )
        loadings[self.resolved_count :] = 0
        return np.where(invalid_mask, np.nan, loadings)
