"""Input as a recipe, from which each partition of a cluster generates its own rows."""

from __future__ import annotations

from collections.abc import Iterator
from typing import ClassVar

from pca_conformance.cases.large import make_table_case
from pca_conformance.cases.sizes import make_harmonic_scales
from pca_conformance.features.base import Feature, register_feature
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case
from pca_conformance.model.exact_table import ExactTable
from pca_conformance.model.options import InputForm


@register_feature
class Partitions(Feature):
    name = "partitions"
    # Only `fit` gets the recipe, and only in a case of a table. Any other input stays an array.
    input_forms: ClassVar = {"partitions": InputForm(lambda data: data, "")}
    requires_raw_data = True
    is_crossed = False

    def generate_cases(self, capabilities: Capabilities) -> Iterator[Case]:
        table = ExactTable((5003, 20), "float64", make_harmonic_scales(20, 2**20), 2**20)
        yield make_table_case(capabilities, table, 5, "partitions")
