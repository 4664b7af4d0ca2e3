"""The cases of the profile `large`. Their rows are generated where the candidate runs."""

from __future__ import annotations

from collections.abc import Iterator

from pca_conformance.cases.sizes import format_case_id, make_harmonic_scales
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case
from pca_conformance.model.exact_table import ExactTable, SparseExactTable
from pca_conformance.model.request import Request
from pca_conformance.model.sample import Sample

_TALL = ExactTable((1_000_000, 768), "float32", make_harmonic_scales(767, 2**14), 2**10)
# Each table, k, and the option and form that it needs. The ranks are far above k, or a sketch would be exact.
_TABLES = (
    (ExactTable((5000, 20_000), "float64", make_harmonic_scales(127, 2**20), 2**24), 16, "", ""),
    (_TALL, 64, "", ""),
    (
        SparseExactTable((200_000, 20_000), "float64", make_harmonic_scales(192, 2**20), 2**18),
        16,
        "sparse",
        "csr",
    ),
    (_TALL, 64, "partitions", "partitions"),
    # More than 2³¹ entries.
    (
        ExactTable((34_000_000, 64), "float32", make_harmonic_scales(63, 2**12), 2**9),
        8,
        "partitions",
        "partitions",
    ),
)


def make_table_case(capabilities: Capabilities, table: ExactTable, k: int, form: str = "") -> Case:
    sample = Sample.from_large_table(table)
    case_id = format_case_id("table", sample, k) + f"+{form}" * bool(form)
    max_count = capabilities.get_max_component_count(sample)
    return Case(
        case_id,
        sample,
        Request(max_count if capabilities.declaration.k == "full" else min(k, max_count)),
        form,
    )


def generate_large_cases(capabilities: Capabilities) -> Iterator[Case]:
    is_partitioned = "partitions" in capabilities.options
    for table, k, option, form in _TABLES:
        is_replaced = is_partitioned and table is _TALL and not option
        if (not option or option in capabilities.options) and not is_replaced:
            yield make_table_case(capabilities, table, k, form)
