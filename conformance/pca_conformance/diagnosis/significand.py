"""Measures how many significant bits a candidate keeps, by changing ever smaller bits of its input."""

from __future__ import annotations

import bisect
import dataclasses

import numpy as np

from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.diagnosis.causes import CAUSES
from pca_conformance.diagnosis.evidence import Evidence
from pca_conformance.diagnosis.failure_groups import NEW_ROWS, SCORES
from pca_conformance.model.checks import Cause
from pca_conformance.model.declaration import REDUCED_FORMAT_BITS
from pca_conformance.model.outputs import VARIANCE_OUTPUTS
from pca_conformance.model.sample import Sample

_FORMATS = {8: "bfloat16", 11: "TF32 or float16", 24: "float32"}
_MIN_BITS = 5
# The clause that shows an error in each output most directly.
_OUTPUT_CLAUSES = {
    "variances": "variances",
    "components": "orthonormal",
    "mean": "mean",
    "ratios": "shares",
    "scores": "scores",
}


def list_inaccurate_outputs(evidence: Evidence, digits: float) -> list[np.ndarray]:
    """List those that fail with some digits correct, which a placeholder such as 0 or 1 does not have."""
    return [
        evidence.context.response.outputs[name]
        for name, clause in _OUTPUT_CLAUSES.items()
        if evidence.fails(clause)
        and evidence.context.outputs.has(name)
        and (evidence.evaluated.checks[clause].digits or 0) > digits
    ]


def count_significant_bits(values: np.ndarray) -> int:
    fractions = np.frexp(values.astype(float))[0]
    return bisect.bisect_left(range(53), True, key=lambda bits: bool((fractions * 2**bits % 1 == 0).all()))


class _UnjudgedSample(Sample):
    """An input whose results are only compared with each other, so that it needs no expected values."""

    @property
    def new_rows(self) -> np.ndarray:
        return self.data[:1]


def _read_leading_output(context: EvaluationContext, name: str, size: float) -> float:
    """Fit an input of the same shape, with mean 0 and the columns as axes, so that little rounds."""
    sample = context.case.sample
    data = np.zeros(sample.shape, sample.dtype)
    index = np.arange(min(len(data) // 2, sample.shape[1]))
    data[2 * index, index] = np.where(index, 2.0 ** -(1 + index % 4), 1) * size
    data[2 * index + 1, index] = -data[2 * index, index]
    case = dataclasses.replace(context.case, sample=_UnjudgedSample.from_array(data), equivalent=None)
    values = context.fit_case(case).response.outputs.get(name)
    return abs(float(values.flat[0])) if values is not None and values.size else np.nan


def _find_ignored_bit(context: EvaluationContext, name: str, size: float, last_bit: int) -> int | None:
    """Return the first bit of the input that has no effect on the output, if `last_bit` has none."""
    unchanged = _read_leading_output(context, name, size)

    def is_ignored(bit: int) -> bool:
        return _read_leading_output(context, name, size * (1 + 2.0**-bit)) == unchanged

    return bisect.bisect_left(range(last_bit), True, key=is_ignored) if is_ignored(last_bit) else None


def _measure_intermediate_bits(evidence: Evidence, last_bit: int) -> int | None:
    context = evidence.context
    sample = context.case.sample
    if sample.matrix or sample.standardize or sample.repeats is not None or sample.data.dtype.kind != "f":
        return None
    in_variances = evidence.group.in_fit or evidence.fails("variances", "eigenpairs", "singular-values")
    in_scores = evidence.fails(*SCORES, *NEW_ROWS)
    reported = list(filter(context.outputs.has, VARIANCE_OUTPUTS))
    names = reported[:1] * in_variances
    if (in_scores or (in_variances and not reported)) and not context.outputs.whitened:
        names += ["scores"] * context.outputs.has("scores")
    for name in names:
        first = _find_ignored_bit(context, name, 1.0, last_bit)
        # A floating-point format keeps the same bits at any scale, unlike a fixed number of decimals.
        second = first and _find_ignored_bit(context, name, 1.5 * 2**6, last_bit)
        if first and second and abs(first - second) <= 4:
            return min(first, second)
    return None


def find_reduced_precision(evidence: Evidence, is_output: bool) -> Cause | None:
    """Name the format that an output, or else an intermediate, is held in, if it accounts for the error."""
    declared_bits = REDUCED_FORMAT_BITS.get(evidence.context.format)
    last_bit = declared_bits - 2 if declared_bits else np.finfo(evidence.context.precision).nmant - 4
    if is_output:
        outputs = [values for values in list_inaccurate_outputs(evidence, 1) if values.size > 1]
        bits = min(map(count_significant_bits, outputs), default=None)
    else:
        bits = _measure_intermediate_bits(evidence, last_bit) if 1 < evidence.digits < 12 else None
    if not bits or not _MIN_BITS <= bits <= last_bit or abs(evidence.digits - bits * np.log10(2)) > 2.5:
        return None
    nearest = min(_FORMATS, key=lambda known: abs(bits - 0.6 - known))
    if abs(bits - 0.6 - nearest) > 2:
        return None if is_output else _describe_precision(f"about {bits} significant bits")
    if nearest == 24:
        return CAUSES["single-precision"]
    return _describe_precision(f"{nearest} significant bits, as in {_FORMATS[nearest]}")


def _describe_precision(precision: str) -> Cause:
    return dataclasses.replace(
        CAUSES["reduced-precision"], title=f"An operand or a result keeps only {precision}"
    )
