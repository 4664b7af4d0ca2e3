"""PCA by mpmath's own eigensolver and the rules of docs/reference.md, at the caller's precision."""

from fractions import Fraction

import numpy as np
from mpmath import mp


def to_mpf(value):
    value = Fraction(value)
    return mp.mpf(value.numerator) / value.denominator


def compute_pivoted_basis(projector, count):
    order, axes = len(projector), []
    for _ in range(count):
        pivot = next(i for i in range(order) if projector[i, i] > 1 / (mp.pi**2 * order))
        axes.append(projector[pivot] / mp.sqrt(projector[pivot, pivot]))
        projector = projector - np.outer(axes[-1], axes[-1])
    return axes


class Oracle:
    def __init__(self, rows, standardize=False, center=True, ddof=1, divisor=None):
        data = np.array([[Fraction(cell) for cell in row] for row in np.asarray(rows, dtype=object)])
        rows, columns = data.shape
        mean = data.sum(axis=0) / rows * center
        covariance = (data - mean).T.dot(data - mean) / Fraction(divisor or rows - ddof)
        to_mpmath = np.frompyfunc(to_mpf, 1, 1)
        self.mean, self.centred = to_mpmath(mean), to_mpmath(data - mean)
        self.deviations = np.array([mp.sqrt(to_mpf(value)) for value in covariance.diagonal()])
        self.weights = self.deviations if standardize else np.ones(columns, dtype=object)
        self.covariance = to_mpmath(covariance) / np.outer(self.weights, self.weights)

        values, vectors = mp.eigsy(mp.matrix(self.covariance.tolist()))
        values, vectors = list(values)[::-1], np.array(vectors.tolist()).T[::-1]
        noise = values[0] * mp.eps * 2**40
        starts = [k for k in range(columns) if k == 0 or values[k - 1] - values[k] > noise]
        axes = []
        for start, stop in zip(starts, [*starts[1:], columns], strict=True):
            axes += compute_pivoted_basis(vectors[start:stop].T.dot(vectors[start:stop]), stop - start)
        self.variances = [value if value > noise else mp.zero for value in values[:rows]]
        self.axes = np.array(axes[:rows])

    def project(self, centred):
        return (centred / self.weights).dot(self.axes.T)

    def get_loading(self, k, i):
        return mp.sqrt(self.variances[k]) * self.axes[k, i] * self.weights[i] / self.deviations[i]
