"""The cases that come from golden vectors."""

from __future__ import annotations

import dataclasses
import functools
import zlib
from collections.abc import Iterator
from itertools import accumulate

from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case, EquivalentCase, InvalidInput
from pca_conformance.model.request import Request
from pca_conformance.model.sample import ConstantColumnError, Sample
from pca_vectors import Vector, load_corpus

MAX_DERIVED_MATRIX_ORDER = 128
_TIE_MARGINS = {"float64": 1e-10, "float32": 1e-3}


@functools.cache
def get_corpus() -> list[Vector]:
    return load_corpus()


_get_sample = functools.cache(Sample.from_vector)


def generate_golden_cases(vector: Vector, capabilities: Capabilities) -> Iterator[Case]:
    source = _get_sample(vector)
    is_extreme = "extreme" in vector.tags
    if not source.matrix and source.shape[0] == 1:  # with the divisor n − 1 it has no answer
        if capabilities.declaration.input == "data":
            yield Case(vector.id, source, Request(1), invalid_input=InvalidInput("degenerate-shapes"))
        return
    # The matrix of such data is too large to prove during a run, or is not a float matrix at all.
    lacks_matrix = not source.matrix and (is_extreme or source.shape[1] > MAX_DERIVED_MATRIX_ORDER)
    if capabilities.declaration.takes_matrix_only and lacks_matrix:
        return
    for case in _generate_requests(vector, source, capabilities):
        yield dataclasses.replace(case, may_raise=True) if is_extreme or "degenerate" in vector.tags else case


def _generate_requests(vector: Vector, source: Sample, capabilities: Capabilities) -> Iterator[Case]:
    try:
        full_case = capabilities.make_case(vector.id, source)
    except ConstantColumnError:
        return
    if source.matrix and "matrix" in capabilities.options and not full_case.sample.matrix:
        given = source.standardized if capabilities.declaration.standardize else source
        if given.standardize and not (full_case.request.standardize or capabilities.declaration.standardize):
            given = given.as_matrix
        direct = Case(f"{vector.id}+matrix", given, dataclasses.replace(full_case.request, matrix=True))
        yield direct
        full_case = dataclasses.replace(full_case, equivalent=EquivalentCase("matrix-input", direct))
    solvers = capabilities.solvers
    if solvers:
        full_case = dataclasses.replace(
            full_case, request=dataclasses.replace(full_case.request, solver=solvers[0])
        )
    yield full_case
    for solver in solvers[1:]:
        request = dataclasses.replace(full_case.request, solver=solver)
        yield Case(
            f"{vector.id}+solver-{solver}",
            full_case.sample,
            request,
            equivalent=EquivalentCase("solvers-agree", full_case),
        )
    max_count = full_case.request.k or 0
    if max_count > 1 and capabilities.declaration.k != "full":
        # Libraries take another route for a few components of a large input. Small ones get any k.
        selector = zlib.crc32(vector.id.encode())
        k = 2 if max_count >= 20 else 1 + selector % (max_count - 1)
        request = dataclasses.replace(
            full_case.request,
            k=k,
            solver=solvers[selector // 7 % len(solvers)] if solvers else None,
            fit_transform="fit_scores" in capabilities.outputs,
        )
        yield Case(f"{vector.id}+k{k}", full_case.sample, request)
    if "share" in capabilities.options and {"threshold", "textbook"} & set(vector.tags):
        for share in _list_thresholds(
            vector, capabilities.declaration.get_working_precision(full_case.sample.dtype)
        ):
            request = Request(None, share, full_case.request.standardize)
            yield Case(f"{vector.id}+share-{share!r}", full_case.sample, request)


def _list_thresholds(vector: Vector, precision: str) -> list[float]:
    """Round ones, and both sides of a cumulative share."""
    cumulative_shares = list(accumulate(float(share) for share in vector.expected.ratios))
    if "threshold" in vector.tags:
        expected = [0.95, *(round(share, 2) for share in cumulative_shares[:3])]
    else:
        tie = cumulative_shares[zlib.crc32(vector.id.encode()) % max(len(cumulative_shares) - 1, 1)]
        expected = [round(tie + side * _TIE_MARGINS[precision], 12) for side in (-1, 1)]
    return sorted({share for share in expected if 0 < share < 1})
