"""Complex data, against the reference's proved Hermitian PCA. The complex golden vectors give the inputs."""

from __future__ import annotations

import dataclasses
import math
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from pca_conformance.clauses.context import EvaluationContext, get_rounding
from pca_conformance.clauses.measurement import Measurement, compare, report_violation
from pca_conformance.clauses.normalized_outputs import count_components
from pca_conformance.features.base import register_feature
from pca_conformance.features.dedicated import (
    COMMON_OUTPUTS,
    DedicatedFeature,
    dedicated_clause,
    generate_solver_variants,
    select_first_failure,
)
from pca_conformance.features.probing import Probe
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case, DedicatedCheck
from pca_conformance.model.declaration import get_divisor
from pca_conformance.model.errors import ErrorCode, NotEvaluableError
from pca_conformance.model.expected_values import DIGITS
from pca_conformance.model.outputs import OUTPUTS
from pca_conformance.model.sample import Sample
from pca_vectors import ComplexVector, load_complex_corpus
from pca_vectors.budgets import EPSILON, THRESHOLD, Budgets

# Code for real data often lets complex numbers through by accident. These names show that it is meant.
_CONJUGATION_NAMES = {"conj", "conjugate", "H", "mH", "adjoint", "vdot"}
_COMPLEX_NAME = re.compile("complex(?!ity)|hermitian", re.IGNORECASE)
_PROBE_VECTOR = "complex-9x3-c128"
_MAX_ROW_COUNT, _MAX_COLUMN_COUNT = 5000, 40  # of other cases, whose values are proved during the run


class ComplexConvention(NamedTuple):
    has_conjugate_axes: bool = False  # a score is âᵀz, not âᴴz


def _list_vectors() -> dict[str, ComplexVector]:
    return {vector.id: vector for vector in load_complex_corpus() if vector.kind == "data"}


@register_feature
class ComplexInput(DedicatedFeature):
    name = "complex"
    is_option = is_extended = requires_raw_data = True
    companions = ("standardize", "whiten", "sparse", "batches")

    def _make_vector_case(
        self, capabilities: Capabilities, vector: ComplexVector, *options: str, k: int | None = None
    ) -> Case:
        data, is_combined = vector.array(), k is not None and "fit_scores" in capabilities.outputs
        real = Sample.from_array(data.real + data.imag)
        label = f"{vector.id}+k{k}" if k else vector.id
        case = self.make_case(capabilities, label, real, options, k, fit_transform=is_combined)
        return self._replace_data(case, data)

    def _replace_data(self, case: Case, data: np.ndarray) -> Case:
        new_rows = np.vstack([data[:1], data[:3] + (data[-3:] - data[:3]) * (0.5 + 1j)]).astype(data.dtype)
        return dataclasses.replace(
            case,
            sample=Sample.from_array(data, standardize=case.sample.standardize),
            dedicated_check=DedicatedCheck(self.clause_id, new_rows, case.sample),
        )

    def explore(self, probe: Probe) -> ComplexConvention | None:
        is_declared = self.name in probe.capabilities.options
        conjugates = bool(_CONJUGATION_NAMES & probe.interface.code_names)
        if not (is_declared or conjugates or any(map(_COMPLEX_NAME.search, probe.interface.code_names))):
            return None
        context = probe.fit_case(self._make_vector_case(probe.capabilities, _list_vectors()[_PROBE_VECTOR]))
        outputs = context.response.outputs
        # Real code may use `iscomplexobj` to drop the imaginary part of its axes, and keep that of its rows.
        names = {"components", "scores"} if conjugates or "components" not in outputs else {"components"}
        if not any(outputs[name].imag.any() for name in outputs.keys() & names):
            return ComplexConvention() if is_declared else None
        if _find_malformed_output(context) or "components" not in outputs:
            return ComplexConvention()
        conventions = ComplexConvention(False), ComplexConvention(True)
        return min(conventions, key=lambda one: _ComplexFit(context, one).measure_eigenpairs().ratio or 0)

    def describe_conventions(self, capabilities: Capabilities) -> list[str]:
        return ["conjugate axes (inferred)"] * capabilities.findings[self.name].has_conjugate_axes

    def generate_cases(self, capabilities: Capabilities) -> Iterator[Case]:
        vectors, can_standardize = _list_vectors(), "standardize" in capabilities.options
        for vector in vectors.values():
            if not (capabilities.declaration.always_standardizes and "constant-column" in vector.tags):
                options = ("standardize",) * (vector.standardize and can_standardize)
                case = self._make_vector_case(capabilities, vector, *options)
                # As with real data, whitening a null component may be refused.
                is_singular = vector.expected.rank < min(vector.shape)
                yield dataclasses.replace(
                    case, may_raise=is_singular and capabilities.declaration.has_whitened_scores
                )
        for name in (_PROBE_VECTOR, "complex-40x4-c64", "complex-4x7-c128"):
            yield (case := self._make_vector_case(capabilities, vectors[name], k=2))
            yield from generate_solver_variants(capabilities, case)
        if "whiten" in capabilities.options:
            yield self._make_vector_case(capabilities, vectors[_PROBE_VECTOR], "whiten", k=2)

    def can_extend(self, capabilities: Capabilities, case: Case) -> bool:
        is_small = case.sample.shape[1] <= _MAX_COLUMN_COUNT and case.sample.shape[0] <= _MAX_ROW_COUNT
        return is_small and case.sample.dtype.startswith("float") and super().can_extend(capabilities, case)

    def extend_case(self, capabilities: Capabilities, case: Case) -> Iterator[Case]:
        real = case.sample.data
        extended = self._replace_data(self.add_to_case(case), real + 0.5j * np.roll(real, 1, axis=0))
        is_whitened = case.request.whiten or capabilities.declaration.has_whitened_scores
        yield dataclasses.replace(extended, may_raise=case.may_raise or is_whitened)  # of a null component


def _find_malformed_output(context: EvaluationContext) -> str | None:
    case, outputs = context.case, context.response.outputs
    assert case.dedicated_check
    assert case.dedicated_check.new_rows is not None
    count, (row_count, column_count) = count_components(outputs), case.sample.shape
    sizes = {"n": row_count, "m": column_count, "k": count, "r": len(case.dedicated_check.new_rows), "1": 1}
    for name in sorted(context.capabilities.outputs & (COMMON_OUTPUTS | {"mean"})):
        if name not in outputs:
            if OUTPUTS[name].is_core:
                return f"{name}: missing, though other fits return it"
            continue
        expected, actual = tuple(sizes[symbol] for symbol in OUTPUTS[name].shape), outputs[name]
        if actual.shape != expected if len(expected) == 2 else actual.size < expected[0]:
            return f"{name}: expected shape {expected}, actual {actual.shape}"
    return None


class _ComplexFit:
    """A fit and its proved values, in the candidate's units. Rows hold axes, and a score is αᴴz."""

    def __init__(self, context: EvaluationContext, convention: ComplexConvention) -> None:
        from pca_reference import complex_pca

        case, declared = context.case, context.capabilities.declaration
        self.case, self.declared = case, declared
        self.outputs = {name: value.astype(complex) for name, value in context.response.outputs.items()}
        self.count, (self.row_count, column_count) = count_components(self.outputs), case.sample.shape
        real = context.capabilities.get_convention(case)
        self.divisor = get_divisor(real.divisor, self.row_count)
        self.whitening_divisor = get_divisor(real.whitening_divisor or real.divisor, self.row_count)
        standardize = case.sample.standardize
        result = complex_pca(case.sample.data, DIGITS, standardize)
        # Standardising with another divisor multiplies every second moment by this.
        factor = get_divisor(real.scaler_divisor, self.row_count) / (self.row_count - 1) if standardize else 1
        self.deviations = np.sqrt(np.array(result.column_variances, float))
        self.scales = self.deviations / math.sqrt(factor) if standardize else np.ones(column_count)
        self.mean = np.array(result.mean, complex)
        self.variances = np.pad(np.array(result.variances, float) * factor, (0, column_count))
        self.covariance = np.array(result.covariance, complex) * factor
        self.largest, self.total = self.variances[0], math.fsum(self.variances)
        self.budgets = Budgets(
            self.row_count,
            2 * column_count,
            EPSILON[declared.get_working_precision(case.sample.data.real.dtype.name)],
            self.largest,
            self.total,
            float(np.linalg.norm(self.mean / self.scales)),
            declared.tolerance,
            rounding=get_rounding(declared.get_working_format(case.sample.data.real.dtype.name)),
        )
        self.resolved_count = int(np.count_nonzero(self.variances > THRESHOLD * self.budgets.variance))
        self.axes = self.outputs.get("components")
        if self.axes is not None and convention.has_conjugate_axes:
            self.axes = self.axes.conj()

    def generate_measurements(self) -> Iterator[Measurement]:
        k, budgets = self.case.request.k or 0, self.budgets
        most = k if k < self.case.sample.max_component_count else len(self.mean)
        if not min(k, self.resolved_count) <= self.count <= most:
            yield report_violation(
                f"number of components: expected {k}, actual {self.count}", ErrorCode.WRONG_COUNT
            )
        if "mean" in self.outputs:
            budget, size = budgets.mean(self.mean, self.deviations), np.abs(self.mean) + self.deviations
            yield _compare_moduli(self.outputs["mean"].ravel(), self.mean, budget, size, "mean of column {0}")
        yield from self._measure_spectrum()
        if self.axes is not None:
            gram = self.axes @ self.axes.conj().T
            yield _compare_moduli(gram, np.eye(self.count), budgets.orthonormal, 1.0, "axis {0} · axis {1}")
            yield self.measure_eigenpairs()
        yield from self._measure_scores()

    def _measure_spectrum(self) -> Iterator[Measurement]:
        to_sample = 1 / (self.row_count - 1)
        readers: dict[str, Callable[[np.ndarray], np.ndarray]] = {
            "variances": lambda values: values * self.divisor * to_sample,
            "deviations": lambda values: values**2 * self.divisor * to_sample,
            "singular_values": lambda values: values**2 * to_sample,
            "ratios": lambda values: values * self.total,
            "cumulative_ratios": lambda values: np.diff(values, prepend=0) * self.total,
        }
        for name, read in readers.items():
            if name in self.outputs:
                actual, expected = (
                    read(self.outputs[name].ravel()[: self.count]),
                    self.variances[: self.count],
                )
                budget = self.budgets.trace if "ratios" in name else self.budgets.variance
                yield _compare_moduli(actual, expected, budget, self.largest, f"entry {{0}} of {name}")

    def measure_eigenpairs(self) -> Measurement:
        assert self.axes is not None
        scaled, products = self.axes * self.variances[: self.count, None], self.axes @ self.covariance.T
        location = "entry {1} of λα against Σα, for axis {0}"
        return _compare_moduli(scaled, products, self.budgets.variance, self.largest, location)

    def _measure_scores(self) -> Iterator[Measurement]:
        assert self.case.dedicated_check
        data, new_rows = self.case.sample.data, self.case.dedicated_check.new_rows
        assert new_rows is not None
        count, factors, relative_error = self.count, np.ones(self.count), np.zeros(self.count)
        if self.case.request.whiten or self.declared.has_whitened_scores:
            count = min(count, self.resolved_count)
            divisor = 1 if self.declared.scores == "unit-norm" else self.whitening_divisor
            factors = np.sqrt(self.variances[:count] * (self.row_count - 1) / divisor)
            relative_error = self.budgets.variance / self.variances[:count]
        origin, spread = self.mean * (self.declared.scores != "uncentred"), math.sqrt(self.largest)
        inputs = {"scores": data, "fit_scores": data, "new_scores": new_rows, "single_scores": new_rows[:1]}
        for name in (name for name in inputs if name in self.outputs):
            scores, rows = self.outputs[name][:, :count] * factors, (inputs[name] - origin) / self.scales
            budget = self.budgets.scores(self.budgets.offset) + relative_error * np.abs(scores)
            budget += self.budgets.g * np.linalg.norm(rows, axis=1)[:, None]
            if self.axes is not None:
                location = f"score {{1}} of row {{0}} of {name}"
                yield _compare_moduli(scores, rows @ self.axes[:count].conj().T, budget, spread, location)
            elif name in ("scores", "fit_scores"):
                yield from self._measure_bare_scores(
                    scores - scores.mean(axis=0) * (not origin.any()), budget.max()
                )
            if (
                name == "new_scores"
                and "restored" in self.outputs
                and self.axes is not None
                and count == self.count
            ):
                actual, expected = (self.outputs["restored"] - origin) / self.scales, scores @ self.axes
                location = "column {1} of restored row {0}"
                yield _compare_moduli(actual, expected, budget.max(axis=1)[:, None], spread, location)

    def _measure_bare_scores(self, scores: np.ndarray, score_budget: float) -> Iterator[Measurement]:
        rows, variances = (self.case.sample.data - self.mean) / self.scales, self.variances[: scores.shape[1]]
        spread = math.sqrt(self.largest)
        budget, covariance = self.budgets.variance + 2 * score_budget * spread, scores.conj().T @ scores
        location = "covariance of scores {0} and {1}"
        yield _compare_moduli(
            covariance / (self.row_count - 1), np.diag(variances), budget, self.largest, location
        )
        products = rows @ (rows.conj().T @ scores) / (self.row_count - 1)
        location = "residual of score {1} in row {0}"
        yield _compare_moduli(scores * variances, products, budget * spread, spread**3, location)


def _compare_moduli(actual: Any, expected: Any, budget: Any, scale: Any, location: str) -> Measurement:
    return compare(np.abs(actual - expected), 0.0, budget, scale, f"modulus of the error in {location}")


@dedicated_clause(
    "complex",
    "complex data give the eigenpairs of the Hermitian Σ, and y = Aᴴ(x − μ)",
    source="this suite",
    budget="those of the real clauses, with 2m for m",
    cause="complex-path",
)
def check_complex(context: EvaluationContext) -> Measurement:
    """The mean, variances, shares, axes, scores, `transform` and `inverse_transform` are judged. An axis is
    free up to a factor of modulus 1. Whether the axes are stored conjugated is a convention."""
    errors = context.response.errors
    for name in sorted(errors.keys() & COMMON_OUTPUTS):
        raise NotEvaluableError(errors[name])
    if message := _find_malformed_output(context):
        return report_violation(message, ErrorCode.WRONG_SHAPE)
    fit = _ComplexFit(context, context.capabilities.findings[ComplexInput.name])
    return select_first_failure(fit.generate_measurements())
