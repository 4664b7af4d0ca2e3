"""SciPy's sparse matrices and arrays as input."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator
from typing import Any, ClassVar

import numpy as np

from pca_conformance.cases.data_kinds import make_kind_sample
from pca_conformance.cases.ordinary import make_ordinary_sample, make_random_sample
from pca_conformance.clauses.invariance import register_agreement_clause
from pca_conformance.features.base import (
    Feature,
    make_feature_case,
    make_partial_forms,
    make_rare_form_case,
    register_feature,
)
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case
from pca_conformance.model.options import InputForm
from pca_conformance.model.outputs import OUTPUTS
from pca_conformance.model.request import Response
from pca_conformance.model.sample import Sample


def _make_form(class_name: str) -> InputForm:
    def convert_to_sparse(data: np.ndarray) -> Any:
        import scipy.sparse

        return getattr(scipy.sparse, class_name)(data)

    return InputForm(convert_to_sparse, f"import scipy.sparse; X = scipy.sparse.{class_name}(X)")


def _convert_with_duplicates(data: np.ndarray) -> Any:
    """SciPy sums duplicate entries. Here each is in two parts, the columns descend, and zeros are stored."""
    import scipy.sparse

    row_count, column_count = data.shape
    half = (data / 2).astype(data.dtype)
    values = np.hstack([half, data - half])[:, ::-1].ravel()
    indices = np.tile(np.arange(column_count)[::-1], 2 * row_count)
    return scipy.sparse.csr_matrix((values, indices, np.arange(row_count + 1) * 2 * column_count), data.shape)


_DUPLICATES_SOURCE = (
    "import scipy.sparse; X = scipy.sparse.csr_matrix((np.hstack([X / 2, X / 2])[:, ::-1].ravel(), "
    "np.tile(np.arange(X.shape[1])[::-1], 2 * len(X)), np.arange(len(X) + 1) * 2 * X.shape[1]), X.shape)"
)
# A library may refuse these.
_RARE_FORMS = {
    **{name: _make_form(f"{name}_matrix") for name in ("coo", "lil", "dok", "bsr")},
    "csr-duplicates": InputForm(_convert_with_duplicates, _DUPLICATES_SOURCE),
    "coo-duplicates": InputForm(
        lambda X: _convert_with_duplicates(X).tocoo(), f"{_DUPLICATES_SOURCE}.tocoo()"
    ),
    **make_partial_forms("csr", _make_form("csr_matrix")),
}


@register_feature
class SparseInput(Feature):
    name = "sparse"
    input_forms: ClassVar = {
        "csr": _make_form("csr_matrix"),
        "csc": _make_form("csc_matrix"),
        # For these, `*` is not a matrix product, a mean has one dimension, and `isspmatrix` is false.
        "csr-array": _make_form("csr_array"),
        "csc-array": _make_form("csc_array"),
        **_RARE_FORMS,
    }
    requires_raw_data = True
    conflicts = ("frame",)
    has_own_sums = True
    code_names = ("issparse", "isspmatrix", "toarray", "todense")
    equivalence_clause = "sparse-input"
    cause = "sparse-path"

    def detect(self, fit: Callable[..., Response]) -> bool:
        """It is offered if the fit gives any result. An output that then raises is a failure."""
        response = fit()
        has_result = any(OUTPUTS[name].is_core and name != "mean" for name in response.outputs)
        # Code meant for arrays may get through a sparse matrix by accident, and return numpy.matrix.
        return has_result and "numpy_matrix" not in response.observations

    def generate_cases(self, capabilities: Capabilities) -> Iterator[Case]:
        data = make_ordinary_sample(40, 9).data * (np.arange(360).reshape(40, 9) * 7 % 11 < 3)
        with_empty_lines = data * (np.arange(40) % 13 > 0)[:, None] * (np.arange(9) < 8)
        for name, array, form in (
            ("mostly-zero", data, "csr"),
            ("mostly-zero-csc", data, "csc"),
            ("mostly-zero-csr-array", data, "csr-array"),
            ("mostly-zero-csc-array", data, "csc-array"),
            ("square-csr-array", data[:9], "csr-array"),
            ("empty-rows-and-column", with_empty_lines, "csr"),
        ):
            yield from self.generate_compared_cases(capabilities, name, Sample.from_array(array), form=form)
        for shape in ((600, 120), (40, 600)):  # a library may choose its route by the density
            values = make_random_sample(*shape, "float64").data
            source = Sample.from_array(values * (np.random.RandomState(0).random_sample(shape) < 0.03))
            if not (source.has_constant_column and capabilities.declaration.always_standardizes):
                yield make_feature_case(
                    capabilities, "few-entries-{}x{}".format(*shape), source, (self.name,), 5
                )
        for form in _RARE_FORMS:
            yield make_rare_form_case(capabilities, "mostly-zero", Sample.from_array(data), form)
        for form in ("csr", "csc"):
            for kind, shape, dtype in (("counts", (300, 40), "uint8"), ("indicators", (40, 9), "bool")):
                source = make_kind_sample(kind, *shape, dtype, 0)
                case = make_feature_case(
                    capabilities, f"{kind}-{dtype}-{form}", source, (self.name,), form=form
                )
                yield dataclasses.replace(case, may_raise=dtype == "bool")
        for option in sorted(capabilities.options & {"standardize", "whiten", "weights"}):
            options, source = (option, self.name), make_ordinary_sample(12, 4)
            case = make_feature_case(capabilities, "csr-array", source, options, form="csr-array")
            yield dataclasses.replace(case, is_combination=True)


register_agreement_clause(
    "sparse-input",
    "sparse input gives the dense answer",
    "It is centred too. A candidate that takes SciPy's sparse matrices takes its sparse arrays.",
    "this suite",
)
