"""Inputs that invite special treatment: large ones, and ones that look like something else."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from pca_conformance.cases.ordinary import make_noise_sample, make_ordinary_sample
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case
from pca_conformance.model.sample import Sample

# Rows, columns and k. The first has a rank past a block of 64 columns. The second has a rank past the size of
# the sketch that libraries turn to above 500 columns, since a sketch of a lower rank is exact.
_DEFAULT_SIZES = ((70, 66, None), (28, 501, 2))
# Past 128 components, past 500 in both directions, and past a million entries.
_THOROUGH_SIZES = ((150, 140, None), (520, 505, 2), (36_000, 30, 3))


def generate_special_cases(capabilities: Capabilities, thorough: bool) -> Iterator[Case]:
    declared = capabilities.declaration
    inputs: dict[str, tuple[Sample, int | None]] = {
        f"noise-{rows}x{columns}" + f"+k{k}" * bool(k): (make_noise_sample(rows, columns), k)
        for rows, columns, k in _DEFAULT_SIZES + _THOROUGH_SIZES * thorough
        if k is None or not (declared.takes_matrix_only or declared.k == "full")
    }
    if declared.input == "data":
        inputs |= {
            "far-outliers": (_make_far_outliers(), None),
            "symmetric-data": (_make_symmetric_data(), None),
        }
        if "standardize" in capabilities.options:
            inputs["far-outliers+standardize"] = _make_far_outliers().standardized, None
    for name, (sample, k) in inputs.items():
        yield capabilities.make_case(name, sample, k)


def _make_far_outliers() -> Sample:
    """No value can lie more than √n deviations out, so this needs many rows. Some files mark a missing
    value with these numbers."""
    data = make_ordinary_sample(2000, 4).data.copy()
    data[[3, 700, 1500, 1999], [0, 1, 2, 3]] = -999, 999, -9999, 9999
    return Sample.from_array(data)


def _make_symmetric_data() -> Sample:
    """Five observations that happen to look like a correlation matrix."""
    indices = np.arange(5)
    return Sample.from_array(0.75 ** np.abs(indices - indices[:, None]))
