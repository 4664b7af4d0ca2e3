"""Expected values from the enclosures of `pca_reference.leading`."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from pca_conformance.model.errors import ErrorCode, ErrorInfo, NotEvaluableError
from pca_conformance.model.expected_values import ExpectedValues, select_score_rows
from pca_conformance.numerics import double_double as dd
from pca_reference.leading import Enclosure, LeadingPCA
from pca_reference.leading.products import is_sparse
from pca_reference.leading.table import CenteredTable

TOO_LARGE = ErrorInfo(ErrorCode.TOO_LARGE, "not checked on a table of this size")
_DEPENDENCE_RATIO = 1e-9  # of the least variance of a column
_MAX_COMPUTED_COVARIANCE_ORDER = 2000


def refuse_whole_table(*_: Any, **__: Any) -> NoReturn:
    raise NotEvaluableError(TOO_LARGE)


class RowView(np.lib.mixins.NDArrayOperatorsMixin):
    """A matrix whose rows are computed on selection. A clause that needs all of it is not evaluable."""

    def __init__(self, shape: tuple[int, int], select_rows: Callable[[Any], np.ndarray]) -> None:
        self.shape, self._select_rows = shape, select_rows

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: Any) -> np.ndarray:
        return self._select_rows(rows) if isinstance(rows, np.ndarray) else refuse_whole_table()

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        refuse_whole_table()

    __array__ = __array_ufunc__ = refuse_whole_table


def read_dense_rows(data: Any, rows: Any) -> np.ndarray:
    return np.asarray(data[rows].toarray() if is_sparse(data) else data[rows])


class LeadingValues(ExpectedValues):
    """Each value is the midpoint of an enclosure in `proof`.

    Past the proved `variances` come an upper bound on the next one and equal parts of the rest, so that
    sums over the remainder are right. A variance whose enclosure holds 0 counts as 0.
    """

    def __init__(self, data: Any, matrix: bool, standardize: bool, proof: LeadingPCA) -> None:
        self.data, self.proof = data, proof
        self.matrix, self.standardized = matrix, standardize
        self.row_count, self.column_count = 0 if matrix else data.shape[0], data.shape[1]
        self.score_rows = np.array([] if matrix else select_score_rows(self.row_count), dtype=int)
        self.raw_mean, self.raw_deviations = proof.mean.hi, proof.deviations.hi
        self.unit = 2.0**proof.unit_exponent
        divisors = self.raw_deviations if standardize else self.unit
        self.mean, self.deviations = self.raw_mean / divisors, self.raw_deviations / divisors
        self.offset = np.linalg.norm(self.mean)
        self.total_variance = np.float64(proof.total_variance.hi if proof.total_variance.lower > 0 else 0)

        is_positive = proof.variances.lower > 0
        leading = np.where(is_positive, proof.variances.hi, 0.0)
        self.variance_errors = np.where(is_positive, proof.variances.float_error, proof.variances.magnitude)
        self.variances = np.concatenate([leading, self._estimate_remainder(leading, min(data.shape))])
        self.largest_variance = self.variances[0]
        self.rank = int(np.count_nonzero(self.variances))
        self._axis_count = int(np.isfinite(proof.axis_errors).cumprod().sum())
        self.clusters = [cluster for cluster in proof.clusters if cluster.stop <= self._axis_count]

    def _estimate_remainder(self, leading: np.ndarray, order: int) -> np.ndarray:
        remainder = np.zeros(order - len(leading))
        total = self.total_variance - leading.sum()
        if len(remainder) and leading[-1] and total > 0:
            remainder[0] = np.clip(self.proof.remainder_bound, 0, total)
            remainder[1:] = (total - remainder[0]) / max(len(remainder) - 1, 1)
        return remainder

    def list_unresolved(self, count: int) -> range:
        """Return the indices below `count` of variances that may be 0, though the shape allows more."""
        count = min(count, int(np.count_nonzero(self.deviations)))
        return range(self.rank, count if self.matrix else min(count, self.row_count - 1))

    def list_undetermined(self, count: int) -> list[int]:
        """Return the unresolved indices whose variance may be that of a column in small units.

        The others come from a linear dependence among the columns, and count as zero.
        """
        least_variance = self.deviations[self.deviations > 0].min(initial=np.inf) ** 2
        threshold = _DEPENDENCE_RATIO * least_variance
        return [index for index in self.list_unresolved(count) if self.variance_errors[index] > threshold]

    @property
    def deviation_error(self) -> float:
        """A bound on the relative error of every nonzero deviation."""
        deviations = self.proof.deviations
        return float(np.fmax.reduce((deviations.float_error / deviations.hi)[deviations.hi > 0], initial=0))

    @property
    def total_error(self) -> float:
        """A bound on the relative error of the total variance."""
        return float(self.proof.total_variance.float_error / (self.total_variance or 1))

    @property
    def table(self) -> CenteredTable:
        return self.proof.table or refuse_whole_table()

    @cached_property
    def axes(self) -> np.ndarray:
        return self.get_axes(self._axis_count)

    def get_axes(self, count: int) -> np.ndarray:
        return self.proof.axes.hi[:count]

    @cached_property
    def scores(self) -> np.ndarray:
        rows = self.centre_rows(read_dense_rows(self.data, self.score_rows))
        return np.asarray(dd.matmul(rows, self.axes.T).hi)

    @cached_property
    def gaps(self) -> np.ndarray:
        return self.proof.gaps

    def enclose_rows(self, rows: np.ndarray) -> Enclosure:
        return self.table.centering.center_rows(rows)

    def centre_rows(self, rows: np.ndarray) -> dd.Pair:
        centred = self.enclose_rows(rows)
        return dd.Pair(centred.hi, centred.lo)

    @cached_property
    def centred(self) -> dd.Pair:
        def view_part(part: int) -> RowView:
            return RowView(
                self.data.shape, lambda rows: self.centre_rows(read_dense_rows(self.data, rows))[part]
            )

        return dd.Pair(view_part(0), view_part(1))

    @cached_property
    def covariance(self) -> dd.Pair:
        if stored := self.proof.covariance:
            return dd.Pair(
                stored.hi, np.broadcast_to(0.0, stored.hi.shape) if stored.lo is None else stored.lo
            )
        if self.column_count > _MAX_COMPUTED_COVARIANCE_ORDER:
            refuse_whole_table()
        return self.apply_covariance(np.eye(self.column_count))

    def apply_covariance(self, axes: np.ndarray) -> dd.Pair:
        products = self.proof.apply_covariance(axes)
        return dd.Pair(products.hi, products.lo)
