"""The canonical axes: one sign for each simple variance, and one basis for each repeated one."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from pca_reference.balls import AnyVector, Ball, FixedMatrix, FixedVector, enclose_pi
from pca_reference.certificate import Eigenspace, Spectrum
from pca_reference.exact import Integers, ceil_sqrt, floor_divide, floor_sqrt, shift_left, to_integer_array
from pca_reference.limits import Undecided
from pca_reference.problems import Problem
from pca_reference.wide import WideFactor, WideProblem

READ_AHEAD_GROWTH = 8
MAX_BATCH_BITS = 2**26  # of all entries of a batch, unless it has only READ_AHEAD_GROWTH axes
PIVOT_SEARCH_COUNTS = (4, 64, None)  # the leading entries of a wide axis that are converted, in turn


class Axes:
    """The axes that one certified spectrum proves, each computed on request."""

    def __init__(
        self, problem: Problem, spectrum: Spectrum, positive: list[Eigenspace], variances: list[Ball]
    ) -> None:
        self.problem = problem
        self.spectrum = spectrum
        self.factor = problem.get_wide_factor(spectrum.bits) if isinstance(problem, WideProblem) else None
        self.spaces_by_index = [space for space in positive for _ in space.indices]
        self._variances = variances
        self._preimages: dict[int, FixedVector] = {}
        self._lifted: dict[int, AnyVector] = {}
        self._bases: dict[int, _PivotedBasis] = {}

    def __getitem__(self, k: int) -> FixedVector:
        return self.compute_axis(k).to_fixed()

    def compute_axis(self, k: int, planned: Sequence[int] = ()) -> AnyVector:
        """Return axis k in its computed form. `planned` lists the axes that the caller reads, in order."""
        if not self._is_simple(k):
            basis, index = self._get_basis(k)
            return basis.get_axis(index)
        axis = self._get_unsigned_axis(k, planned)
        return axis if self._find_pivot(axis)[1] else axis.negate()

    def get_pivots(self, k: int) -> list[int]:
        """Return the pivots of the axes of k's cluster, up to axis k. An axis is positive at its pivot."""
        if self._is_simple(k):
            return [self._find_pivot(self._get_unsigned_axis(k))[0]]
        basis, index = self._get_basis(k)
        return basis.get_pivots(index + 1)

    def _is_simple(self, k: int) -> bool:
        return k < len(self.spaces_by_index) and len(self.spaces_by_index[k].indices) == 1

    def _get_basis(self, k: int) -> tuple[_PivotedBasis, int]:
        rank = len(self.spaces_by_index)
        is_null = k >= rank
        start = rank if is_null else self.spaces_by_index[k].indices.start
        if start not in self._bases:
            spanned = range(rank) if is_null else self.spaces_by_index[k].indices
            self._bases[start] = _PivotedBasis(self, spanned, is_null)
        return self._bases[start], k - start

    @property
    def preimage_bits(self) -> int:
        """The fractional bits that a preimage needs."""
        return self.spectrum.bits + (0 if self.factor is None else self.factor.norm.bit_length())

    def get_preimage(self, k: int) -> FixedVector:
        """Return the vector that `lift` maps to vector k of an orthonormal eigenbasis of the covariance."""
        vector = FixedVector(self.spectrum.vectors[k], self.spectrum.bits, self.spaces_by_index[k].error)
        if self.factor is None:
            return vector
        if k not in self._preimages:
            scale = Ball.from_rational(self.factor.scale, self.spectrum.bits + 8)
            preimage = vector.multiply((scale * self._variances[k].invert()).sqrt())
            self._preimages[k] = preimage.rescale(self.preimage_bits)
        return self._preimages[k]

    def lift(self, preimage: FixedVector) -> AnyVector:
        """Return the vector itself, or for wide data its product with the factor: an axis is Zᵀu / √λ."""
        preimage = preimage.rescale(self.preimage_bits)
        return preimage if self.factor is None else self._multiply_factor(self.factor, [preimage])[0]

    def _multiply_factor(self, factor: WideFactor, preimages: list[FixedVector]) -> list[AnyVector]:
        """Lift preimages that have `preimage_bits` fractional bits."""
        errors = []
        for vector in preimages:
            error = vector.error * ceil_sqrt(len(vector.entries)) * (factor.norm + factor.error)
            errors.append(
                error + (factor.error and factor.error * ceil_sqrt(vector.entries.dot(vector.entries)))
            )
        # Bits far below the error would only lengthen the product.
        shift = min(max(min(errors).bit_length() - 2, 0), self.preimage_bits - self.spectrum.bits // 2)
        products = factor.combine_rows(to_integer_array(vector.entries for vector in preimages), shift)
        return [
            product._replace(
                bits=product.bits + self.preimage_bits - shift,
                error=product.error + ((error >> shift) + 1 << product.bits),
            )
            for product, error in zip(products, errors, strict=True)
        ]

    def _get_unsigned_axis(self, k: int, planned: Sequence[int] = ()) -> AnyVector:
        if self.factor is None:
            return self.get_preimage(k)
        if k not in self._lifted:
            batch = self._choose_batch(k, planned)
            preimages = list(map(self.get_preimage, batch))
            self._lifted = dict(zip(batch, self._multiply_factor(self.factor, preimages), strict=True))
        return self._lifted[k]

    def _choose_batch(self, k: int, planned: Sequence[int]) -> list[int]:
        """Return k and the axes that are likely to be read next, as BLAS is faster on several at once."""
        if len(planned) > 1:
            following = planned[planned.index(k) :]
        else:
            following = range(k, k + (READ_AHEAD_GROWTH * len(self._lifted) if k - 1 in self._lifted else 1))
        max_count = max(MAX_BATCH_BITS // (self.problem.column_count * self.spectrum.bits), READ_AHEAD_GROWTH)
        return list(filter(self._is_simple, following[:max_count]))

    def _find_pivot(self, axis: AnyVector) -> tuple[int, bool]:
        """Return the index of the first entry above 1/(π√m) in magnitude, and whether it is positive."""
        low, high = _get_pivot_threshold(self.problem.column_count, axis.bits)
        low, high = low - axis.error, high + axis.error
        for count in (None,) if self.factor is None else PIVOT_SEARCH_COUNTS:
            for index, entry in enumerate(axis.to_fixed(count).entries):
                if abs(entry) > high:
                    return index, entry > 0
                if abs(entry) >= low:
                    raise Undecided
        raise Undecided


@lru_cache(maxsize=256)
def _get_pivot_threshold(column_count: int, bits: int) -> tuple[int, int]:
    """Return bounds on 2^bits / (π√m). They tighten as `bits` rises, at a fraction of its cost."""
    precision = 128 + bits // 4
    return (
        (enclose_pi(precision) * Ball.from_rational(column_count, precision).sqrt()).invert().get_bounds(bits)
    )


class _PivotedBasis:
    """Gram–Schmidt on the columns of a projector P, skipping those whose remainder is too short.

    W has orthonormal columns. P is WWᵀ, or I − WWᵀ for the null space, and is never formed. With G the part
    of P on the pivots, T approximates the inverse of G's Cholesky factor, and axis s is close to P times row
    s of T. `_defect` bounds ‖TGTᵀ − I‖, and so that distance (the basis lemma). Numbers are fixed-point.
    """

    def __init__(self, axes: Axes, spanned: range, is_null: bool) -> None:
        self._axes = axes
        self._is_null = is_null
        self._bits = axes.spectrum.bits
        order = axes.problem.order
        count = order - len(spanned) if is_null else len(spanned)
        self._preimages = FixedMatrix([axes.get_preimage(k) for k in spanned], order, axes.preimage_bits)
        self._pivots: list[int] = []
        self._W = np.zeros((count, len(spanned)), dtype=object)  # the pivots' rows
        self._G = np.zeros((count, count), dtype=object)
        self._T = np.zeros((count, count), dtype=object)
        self._row_error = 0  # of a row of W, in the 2-norm
        self._row_sum = 0  # an integer bound on the absolute row sums of T, not scaled
        self._defect = 0

    def get_pivots(self, count: int) -> list[int]:
        while len(self._pivots) < count:
            self._add_pivot()
        return self._pivots[:count]

    def get_axis(self, index: int) -> AnyVector:
        pivots, bits = self.get_pivots(index + 1), self._bits
        weights = self._T[index, : index + 1]
        coordinates = weights.dot(self._W[: index + 1]) >> bits
        preimage = self._preimages.multiply_row(
            FixedVector(coordinates, bits, self._row_sum * self._row_error + 1)
        )
        if self._is_null:
            axis = self._axes.lift(preimage.negate()).add_sparse(pivots, FixedVector(weights, bits, 0))
        else:
            axis = self._axes.lift(preimage)
        return axis._replace(error=axis.error + shift_left(self._defect, axis.bits - bits) + 1)

    def _get_row(self, i: int) -> FixedVector:
        """Return row i of W."""
        factor, preimages = self._axes.factor, self._preimages
        if factor is None:
            return FixedVector(preimages.entries[:, i], preimages.bits, preimages.error)
        return preimages.multiply_column(FixedVector(factor.get_column(i), 0, factor.error)).rescale(
            self._bits
        )

    def _add_pivot(self) -> None:
        step, bits, column_count = len(self._pivots), self._bits, self._axes.problem.column_count
        low, high = _get_pivot_threshold(column_count, bits)
        low, high = low * low >> bits, (high * high >> bits) + 1
        for i in range(self._pivots[-1] + 1 if step else 0, column_count):
            row = self._get_row(i)
            self._W[step] = row.entries
            self._row_error = max(self._row_error, row.error * ceil_sqrt(len(row.entries)))
            gram = self._W[: step + 1].dot(row.entries) >> bits  # P at the pivots and i, in column i
            if self._is_null:
                gram = -gram
                gram[step] += 1 << bits
            gram_error = 3 * self._row_error + 1
            earlier = self._T[:step, :step].dot(gram[:step]) >> bits  # entry i of each axis so far
            earlier_error = self._row_sum * gram_error + 1 + self._defect
            remainder = gram[step] - (earlier.dot(earlier) >> bits)
            error = gram_error + 3 * step * earlier_error + 1
            if error >> bits:  # the bounds above assume errors below 1
                break
            if remainder - error > high:
                self._extend_factor(gram, gram_error, earlier, remainder)
                self._pivots.append(i)
                return
            if remainder + error >= low:
                break
        raise Undecided

    def _extend_factor(self, gram: Integers, gram_error: int, earlier: Integers, remainder: int) -> None:
        step, bits = len(earlier), self._bits
        G, T = self._G[: step + 1, : step + 1], self._T[: step + 1, : step + 1]
        G[step], G[:, step] = gram, gram
        weight = floor_divide(1 << 2 * bits, floor_sqrt(remainder << bits))
        T[step, :step], T[step, step] = -earlier.dot(T[:step, :step]) * weight >> 2 * bits, weight
        self._row_sum = max(self._row_sum, (abs(T[step]).sum() >> bits) + 1)
        excess = T.dot(G.dot(T[step]))  # the new row of TGTᵀ − I
        excess[step] -= 1 << 3 * bits
        self._defect += 2 * ((abs(excess).sum() >> 2 * bits) + 1 + len(T) * self._row_sum**2 * gram_error)
        if self._defect >> bits - 2:
            raise Undecided
