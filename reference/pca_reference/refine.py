"""Eigenpairs by refining a float64 solution. This is the fast route.

Seek X with orthonormal rows and a block-diagonal B such that XA = BX. Eigenvalues that float64 cannot
distinguish share a block. The residuals XA − BX and XXᵀ − I are kept without rounding, in limbs. Each Newton
correction is solved in float64, in the basis of the initial solution, and gains up to 50 bits. Only the
products with the correction are new in a step, so all the steps together cost about one full product.

A block of more than one row is then shifted, which magnifies its gaps, and solved in the same way.
A graded matrix needs no blocks if its initial solution is accurate at the scale of each eigenvalue.
"""

from __future__ import annotations

import math
from functools import cache
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from pca_reference.exact import Integers, get_bit_length, shift_left
from pca_reference.initial import FLOAT_BITS, InitialSolution, solve_graded, solve_in_floats
from pca_reference.limbs import MAX_WIDTH, Floats, carry_limbs, join_limbs, split_limbs
from pca_reference.progress import track_progress
from pca_reference.small import solve_small

GUARD_BITS = 4
TRUNCATION_ERROR = 16  # of the residuals, in units of the last limb of X
MAX_STEP_LIMBS = 32
MAX_TOEPLITZ_LIMBS = 40


def refine_eigen(matrix: Integers, bits: int, noise: int) -> tuple[Integers, Integers]:
    """Return eigenvalues to about the nearest integer, and unit eigenvectors times 2^bits, as rows.

    Eigenvalues are not separated once their block's entries are at most `noise`.
    """
    # Every sum of products of limbs must stay below 2^53.
    width = min(MAX_WIDTH, (53 - (2 * len(matrix) * (bits // 20 + 2)).bit_length()) // 2)
    values, limbs = _diagonalize(matrix, width, noise)
    if limbs is None:
        return values, np.eye(len(matrix), dtype=object) << bits
    return values, shift_left(join_limbs(limbs, width), bits - len(limbs) * width)


def subtract_least_diagonal(matrix: Integers) -> tuple[Integers, int]:
    """Return matrix − shift · I and the shift, which is the least diagonal entry."""
    shift = min(matrix.diagonal())
    shifted = matrix.copy()
    shifted.flat[:: len(matrix) + 1] -= shift
    return shifted, shift


def _diagonalize(matrix: Integers, width: int, noise: int) -> tuple[Integers, Floats | None]:
    """Return eigenvalues, and eigenvectors as the rows of a stack of limbs. None is the identity."""
    shifted, shift = subtract_least_diagonal(matrix)
    size = get_bit_length(shifted)
    if size <= noise.bit_length():
        return matrix.diagonal().copy(), None

    count = size // width + 2
    if small := solve_small(shifted, 0, count * width):
        limbs = split_limbs(small[1], count + 1, width)
        limbs[1] += limbs[0] * 2.0**width
        return small[0] + shift, limbs[1:]

    headroom = len(matrix).bit_length() + 2  # so that the norm is below 1/4 in limbs
    newton = None
    if graded := solve_graded(matrix, size + headroom):
        newton = _Newton(matrix, size + headroom, width, graded)
    if newton and newton.iterate():
        shift = 0
    else:
        newton = _Newton(shifted, size + headroom, width, None)
        newton.iterate()

    values = []
    for batch in newton.batches:
        blocks = join_limbs(batch.B, width)
        if batch.size == 1:
            values.append(blocks.ravel() >> newton.guard)
            continue
        for index, block in enumerate(blocks):
            block_values, rotation = _diagonalize(block + block.T >> newton.guard + 1, width, noise)
            values.append(block_values)
            if rotation is not None:
                batch.X[:, index] = _multiply_stacks(rotation, batch.X[:, index], width)
    return np.concatenate(values) + shift, newton.X


def _multiply_stacks(left: Floats, right: Floats, width: int) -> Floats:
    """Return the matrix product, with as many limbs as `right`."""
    total = np.zeros((len(right) + 1, *right.shape[1:]))
    for position, limb in enumerate(left[: len(right)]):
        total[position + 1 :] += limb @ right[: len(right) - position]
    return carry_limbs(total, width)[:-1]


class _BlockBatch:
    """Views of the rows that belong to all blocks of one size, indexed by limb, block, row and column."""

    def __init__(self, newton: _Newton, size: int, count: int, first_row: int, first_entry: int) -> None:
        order = len(newton.initial)
        self.size = size
        rows = newton.arrays[:, :, first_row * order : (first_row + count * size) * order]
        entries = newton.arrays[:, :, first_entry : first_entry + count * size * size]
        self.X, self._dX, self._R, self._scratch = rows.reshape(4, -1, count, size, order)
        self.B, self._dB, self._H, _ = entries.reshape(4, -1, count, size, size)

    def update_residuals(self, first: int, stop: int, value_stop: int) -> None:
        """Add the products of X and B with the step, which ends at `stop` in X and `value_stop` in B."""
        multiply = np.multiply if self.size == 1 else np.matmul
        for position in range(first, value_stop):
            count = min(value_stop, len(self.X) - position)
            X, dX, scratch = self.X[:count], self._dX[position], self._scratch[:count]
            R, H = self._R[position : position + count], self._H[position : position + count]
            R -= multiply(self._dB[position], X, out=scratch)
            if position < stop:
                R -= multiply(self.B[:count], dX, out=scratch)
                change = X @ dX.swapaxes(1, 2)
                H += change if self.size == 1 else (change + change.swapaxes(2, 3)) / 2


class _ToeplitzBatch(_BlockBatch):
    """Blocks of one row and few limbs, whose convolutions are faster as products with Toeplitz matrices."""

    def __init__(self, newton: _Newton, size: int, count: int, first_row: int, first_entry: int) -> None:
        super().__init__(newton, size, count, first_row, first_entry)
        # These views are indexed by row, then limb.
        self._rows = [array[:, :, 0].swapaxes(0, 1) for array in (self.X, self._dX, self._R, self._scratch)]
        self._entries = [array[:, :, 0, 0].T for array in (self.B, self._dB, self._H)]
        self._padded = np.zeros((count, 2 * len(self.X)))  # a negative index reads a zero
        self._indices = _get_toeplitz_indices(len(self.X))

    def update_residuals(self, first: int, stop: int, value_stop: int) -> None:
        (X, dX, R, scratch), (B, dB, H) = self._rows, self._entries
        count = len(self._indices)
        reach = min(stop, count - first)
        X, dX, R, scratch = X[:, :reach], dX[:, first:stop], R[:, first:], scratch[:, first:]
        padded, indices = self._padded, self._indices[: count - first]
        padded[:, :count] = B
        R -= np.matmul(padded.take(indices[:, : stop - first], axis=1), dX, out=scratch)
        padded[:, :count] = 0
        padded[:, : value_stop - first] = dB[:, first:value_stop]
        R -= np.matmul(padded.take(indices[:, :reach], axis=1), X, out=scratch)
        for position, change in enumerate((dX @ X.swapaxes(1, 2)).swapaxes(0, 1), first):
            H[:, position : position + reach] += change[:, : count - position]


@cache
def _get_toeplitz_indices(count: int) -> NDArray[np.intp]:
    return np.subtract.outer(np.arange(count), np.arange(count))


class _Newton:
    """The iteration for one matrix A, which is the given integers over 2^size.

    A row of `unknowns` holds one limb of X and of the blocks of B, and the first is worth 1 / base. A row of
    `residuals` holds one limb of R = XA − BX and of the blocks of H = (XXᵀ − I) / 2, and the first is worth
    1 / base².
    """

    def __init__(self, matrix: Integers, size: int, width: int, initial: InitialSolution | None) -> None:
        order, count = len(matrix), -(-(size + GUARD_BITS) // width)
        self.size, self.width, self.base, self.guard = size, width, 2.0**width, count * width - size
        limbs = split_limbs(matrix << self.guard, count, width).reshape(count, -1)
        self.powers = self.base ** np.arange(min(count, MAX_STEP_LIMBS))[:, None]
        self.A = limbs[: np.flatnonzero(limbs.any(axis=1))[-1] + 1].reshape(-1, order, order)
        if initial is None:
            initial = solve_in_floats(
                (limbs[:4] / self.powers[:4]).sum(axis=0).reshape(order, order) / self.base
            )
        values, self.initial, blocks, self.gain, self.spread = initial
        # The last step reduces R by a whole float, unless H must converge too or a steep grading adds noise.
        self.last_gain = FLOAT_BITS - 4 if len(blocks) == order else self.gain
        if self.spread:
            self.last_gain = max(0, self.gain - max(0, self.spread / 2 - FLOAT_BITS))

        is_same_block = np.eye(order, dtype=bool)
        if len(blocks) < order:
            rows = [row for block in blocks for row in block]
            labels = np.array([block.start for block in blocks for _ in block])
            values, self.initial, is_same_block = values[rows], self.initial[rows], labels == labels[:, None]
        gaps = values[:, None] - values
        self.block_indices = is_same_block.ravel().nonzero()[0]
        self.block_gaps = gaps.take(self.block_indices)
        gaps.put(self.block_indices, np.inf)
        self.inverse_gaps = 1 / gaps

        self.step = np.concatenate([self.initial.ravel(), np.diag(values).take(self.block_indices)])
        self.arrays = np.zeros((4, count, len(self.step)))
        self.unknowns, self.step_limbs, self.residuals, self.scratch = self.arrays
        self.X, self.dX, self.R, self.products = self.arrays[:, :, : order**2].reshape(4, -1, order, order)
        self.residuals[0, order**2 :] = (self.block_indices % (order + 1) == 0) * (self.base**2 / -2)
        self.head = 0  # the first limb of the residuals that is not zero

        self.batches: list[_BlockBatch] = []
        row, entry = 0, order**2
        for block_size, group in groupby(map(len, blocks)):
            block_count = len(list(group))
            batch_type = _ToeplitzBatch if block_size == 1 and count <= MAX_TOEPLITZ_LIMBS else _BlockBatch
            self.batches.append(batch_type(self, block_size, block_count, row, entry))
            row, entry = row + block_count * block_size, entry + block_count * block_size**2

    def iterate(self) -> bool:
        """Correct X and B until the last limb is reached. Return whether the iteration converged."""
        first, stop = self._add_step(-1, 0)
        for target in track_progress(range(1, len(self.unknowns) + 2), "refining"):
            # A step gains a limb or two, so this count only ends an iteration that has gone wrong.
            for _ in range(4):
                if stop >= target:
                    break
                residual, position = self._read_residuals(first + 1, stop + 3 + self.spread // self.width)
                self._solve_correction(residual, position)
                first, stop = self._add_step(position + 1, stop)
        return first < len(self.unknowns) < stop

    def _read_residuals(self, head: int, stop: int) -> tuple[Floats, int]:
        """Return the limbs of the residuals before `stop` as floats, and the position of their unit."""
        limbs = self.residuals
        head, stop = min(head, len(limbs) - 1), min(stop, len(limbs))
        # The leading limbs have cancelled, so they fold into limb `head` without rounding.
        for position in range(self.head, head):
            limbs[position + 1] += limbs[position] * self.base
        limbs[self.head : head] = 0
        self.head = max(head, self.head)
        total = limbs[self.head].copy()
        for limb in limbs[self.head + 1 : stop]:
            total *= self.base
            total += limb
        return total, max(stop - 1, self.head)

    def _solve_correction(self, residual: Floats, position: int) -> None:
        order = len(self.initial)
        projected = residual[: order**2].reshape(order, order) @ self.initial.T
        H = residual[order**2 :]
        self.step[order**2 :] = projected.take(self.block_indices) + self.block_gaps * H
        if self.spread and position == len(self.residuals) - 1:
            # Small gaps would magnify the truncation error of the residuals into a long, useless step.
            projected[abs(projected) < TRUNCATION_ERROR * self.base] = 0
        projected *= self.inverse_gaps
        projected.put(self.block_indices, -H)
        np.matmul(projected, self.initial, out=self.step[: order**2].reshape(order, order))

    def _add_step(self, unit_position: int, previous_stop: int) -> tuple[int, int]:
        """Add the accurate limbs of `step`, whose unit is that limb of X. Return their range of positions.

        The range ends past the last limb if nothing is left to correct.
        """
        count, width = len(self.unknowns), self.width
        largest = float(np.abs(self.step).max())
        # The leading zero bits of the step. Past the limbs that were read, a small step proves nothing.
        zero_bits = known_bits = previous_stop * width + width // 2
        if largest:
            zero_bits = min(known_bits, (unit_position + 1) * width - math.frexp(largest)[1])
        first = min(max(0, (zero_bits + 1) // width), count - 1)
        # In a graded matrix, errors along the small eigenvectors lead the step but hardly affect R.
        accuracy = (
            min(known_bits, zero_bits + self.spread // 2 + 8) if self.spread and previous_stop else zero_bits
        )
        if is_last := self.size - accuracy <= self.last_gain:
            stop = count
        else:
            stop = min(count, max(first + 1, round((accuracy + self.gain) / width)))
        value_stop = min(count, stop + -(-self.spread // width))  # B's errors are divided by small gaps too
        if not largest < math.inf or value_stop - first > MAX_STEP_LIMBS:
            return count, count + 1

        limbs = self.step_limbs[first:value_stop]
        np.multiply(self.step, self.powers[: len(limbs)] * self.base ** (first - unit_position), out=limbs)
        np.rint(limbs, out=limbs)
        limbs[1:] -= np.multiply(limbs[:-1], self.base, out=self.scratch[: len(limbs) - 1])
        self.dX[stop:value_stop] = 0
        self._add_limbs(first, stop, value_stop)
        return first, stop + is_last

    def _add_limbs(self, first: int, stop: int, value_stop: int) -> None:
        self.head = min(self.head, first)
        for position in range(first, stop):
            A = self.A[: len(self.R) - position]
            self.R[position : position + len(A)] += np.matmul(
                self.dX[position], A, out=self.products[: len(A)]
            )
        # With X and B moved by half the step, the batches' products are the exact changes of BX and XXᵀ.
        half, unknowns = self.step_limbs[first:value_stop] / 2, self.unknowns[first:value_stop]
        unknowns += half
        for batch in self.batches:
            batch.update_residuals(first, stop, value_stop)
        unknowns += half
