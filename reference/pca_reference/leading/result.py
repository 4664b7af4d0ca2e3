"""The proved leading components of a table."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from pca_reference.leading.axes import AxisBounds
from pca_reference.leading.enclosure import Enclosure, Floats, round_up
from pca_reference.leading.operators import DenseOperator
from pca_reference.leading.table import CenteredTable


@dataclass(frozen=True, eq=False)
class LeadingPCA:
    """Enclosures of the leading variances and axes.

    Variances are in the unit ``4**unit_exponent``, so that data of any magnitude fit in float64.

    Attributes
    ----------
    variances : Enclosure
        The largest eigenvalues in descending order: at least k of them.
    clusters : list of range
        Indices of variances that the proof cannot tell apart, singletons included. Variances past the
        last cluster could not be separated from the rest of the spectrum.
    axes : Enclosure
        One axis in each row. The rows of a cluster enclose an exact orthonormal basis of its invariant
        subspace.
    axis_errors : ndarray
        For each axis, a bound on the 2-norm of its distance from that basis vector. It is infinite where
        no axis is proved, as in the null space of a wide table.
    gaps : ndarray
        For each variance, a lower bound on the distance from its estimate to the eigenvalues outside its
        cluster.
    remainder_bound : float
        An upper bound on every eigenvalue past the last cluster; −∞ if there is none.
    largest_proved : bool
        If false, `remainder_bound` is an assumption, and so are the upper ends of `variances`, the `gaps`
        and the `axis_errors`. It is then proved only that each interval holds as many eigenvalues as its
        cluster has members, and that no variance is below its interval.
    total_variance : Enclosure
        The trace.
    mean, deviations : Enclosure
        The columns' means and standard deviations, in the input's units.
    unit_exponent : int
        0 if the data are standardised.
    axis_bounds : AxisBounds
        Bounds for unions of clusters, and for the distances of claimed axes.
    """

    variances: Enclosure
    clusters: list[range]
    axes: Enclosure
    axis_errors: Floats
    gaps: Floats
    remainder_bound: float
    largest_proved: bool
    total_variance: Enclosure
    mean: Enclosure
    deviations: Enclosure
    unit_exponent: int
    axis_bounds: AxisBounds
    table: CenteredTable | None  # None if the input is a matrix
    covariance: DenseOperator | None  # None if the table is wide or sparse

    @property
    def sliced(self) -> bool:
        """Whether error-free slices were used."""
        return self.table is None or self.table.sliced

    def apply_covariance(self, vectors: Any) -> Enclosure:
        """Enclose Σv, or Rv if standardised, for each row v of `vectors`, in the unit of `variances`."""
        vectors = Enclosure.from_floats(vectors)
        with np.errstate(all="ignore"):
            if self.covariance is None:
                assert self.table is not None
                return self.table.apply_covariance(vectors)
            products = self.covariance.enclose_products(vectors)
            errors = self.covariance.product_error * np.linalg.norm(vectors.hi, axis=1, keepdims=True)
            return Enclosure(products.hi, products.lo, round_up(products.radius + errors))

    def bound_variance_errors(self, variances: Any) -> tuple[Floats, Floats]:
        """Bound from below and above the errors of claimed leading `variances`, in the unit of `variances`.

        A claim is refuted if its lower bound is positive.
        """
        errors = self.variances[: len(variances)] - variances
        return np.maximum(errors.lower, -errors.upper).clip(0), np.maximum(errors.upper, -errors.lower)
