"""The axes of a proved spectrum, and bounds on their distance from the exact invariant subspaces."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pca_reference.leading.certificate import bound_basis_errors, bound_gram_defects
from pca_reference.leading.enclosure import Enclosure, Floats, bound_norm, round_up
from pca_reference.leading.products import multiply_rows
from pca_reference.leading.spectrum import Spectrum
from pca_reference.leading.table import CenteredTable


class AxisBounds:
    """With `wide_table`, the spectrum is that of its Gram matrix, and the axes are Zᵀx/√(divisor·θ)."""

    def __init__(self, spectrum: Spectrum, sliced: bool, wide_table: CenteredTable | None) -> None:
        self._spectrum, self._sliced, self.is_wide = spectrum, sliced, wide_table is not None
        self.axes, self._gram_defects = spectrum.vectors, spectrum.certificate.gram_defects
        if wide_table is not None:
            values, is_positive = spectrum.certificate.values, spectrum.values.lower > 0
            values = Enclosure.from_sum(np.where(is_positive, values.hi, 1.0), is_positive * values.lo)
            axes = wide_table.combine_rows(spectrum.vectors / (values * wide_table.divisor).sqrt()[:, None])
            self._product_errors = np.where(is_positive, bound_norm(axes.radius, axis=1), np.inf)
            self.axes = axes.midpoint
            self._gram_defects = bound_gram_defects(self.axes, sliced)

    def bound_gaps(self, clusters: Sequence[range]) -> Floats:
        """Bound each axis's gap from below. `clusters` are unions of the spectrum's, from index 0 on."""
        spectrum, stop = self._spectrum, sum(map(len, clusters))
        others = [cluster for cluster in spectrum.clusters if cluster.start >= stop]
        gaps = spectrum.certificate.bound_gaps([*clusters, *others], spectrum.remainder_bound)[:stop]
        if self.is_wide:  # Σ has m − n more zeros
            gaps = np.minimum(gaps, spectrum.certificate.values.lower[:stop].clip(0))
        return gaps

    def bound_errors(self, clusters: Sequence[range]) -> Floats:
        """Bound the distance of each cluster's axes from an exact orthonormal basis of its subspace."""
        certificate, gaps = self._spectrum.certificate, self.bound_gaps(clusters)
        with np.errstate(all="ignore"):
            distances = certificate.residual_norms[: len(gaps)] / gaps
            if self.is_wide:
                distances *= np.sqrt(1 + gaps / certificate.values.lower[: len(gaps)])
                distances += self._product_errors[: len(gaps)]
            return bound_basis_errors(clusters, round_up(distances), self._gram_defects)

    def bound_distances(self, vectors: Floats, clusters: Sequence[range]) -> Floats:
        """Bound from above the distance of row i of `vectors` from the subspace of the cluster of index i."""
        labels = np.array([cluster.start for cluster in clusters for _ in cluster], dtype=int)
        claimed, axes = Enclosure.from_floats(vectors[: len(labels)]), self.axes[: len(labels)]
        with np.errstate(all="ignore"):
            weights = multiply_rows(claimed, axes, self._sliced)
            mask = labels[: len(claimed), None] == labels
            weights = Enclosure.from_sum(mask * weights.hi, mask * weights.lo)  # any weights give a bound
            residuals = claimed - multiply_rows(weights, axes.T, self._sliced)
            errors = self.bound_errors(clusters)[: len(claimed)] * bound_norm(weights.hi, axis=1)
            distances: Floats = round_up(bound_norm(residuals.magnitude, axis=1) + errors)
        return np.nan_to_num(distances, nan=np.inf, posinf=np.inf)
