"""Compares enclosures with the 50-digit reference."""

import mpmath
import numpy as np

_to_mpf = np.frompyfunc(mpmath.mpf, 1, 1)


def get_midpoints(enclosure):
    return _to_mpf(enclosure.hi) + _to_mpf(enclosure.lo)


def assert_encloses(enclosure, expected, unit=1):
    expected = np.asarray(expected, dtype=object) / unit
    errors = abs(get_midpoints(enclosure) - expected)
    assert np.all(errors <= _to_mpf(enclosure.radius) + abs(expected) * mpmath.mpf(10) ** -49)


def assert_agrees(result, reference, max_axis_count=6):
    """Check every claim of `result`. The axes checked are the first and last few."""
    with mpmath.workdps(70):
        unit = mpmath.mpf(4) ** result.unit_exponent
        variances = list(reference.variances)
        # The reference takes a matrix's slightly negative eigenvalues as 0.
        count = reference.rank if reference.adjustments else len(variances)
        assert_encloses(result.variances[:count], variances[: min(count, len(result.variances))], unit)
        if not reference.adjustments:
            assert_encloses(result.total_variance, reference.total_variance, unit)
        assert_encloses(result.mean, list(reference.mean))
        assert_encloses(result.deviations, [mpmath.sqrt(value) for value in reference.column_variances])

        stop = result.clusters[-1].stop if result.clusters else 0
        assert stop >= count or variances[stop] / unit <= result.remainder_bound
        proved = [
            cluster
            for cluster in result.clusters
            if np.isfinite(result.axis_errors[cluster.start]) and cluster.stop <= reference.rank
        ]
        half = max_axis_count // 2
        for cluster in dict.fromkeys(proved[:half] + proved[-half:]):
            basis = np.array([list(reference.components[index]) for index in cluster], dtype=object)
            for index in {cluster[0], cluster[-1]}:
                axis = get_midpoints(result.axes[index])
                projection = basis.dot(axis).dot(basis)
                nearest = projection / mpmath.norm(list(projection))
                assert mpmath.norm(list(axis - nearest)) <= result.axis_errors[index]


class SplitSource:
    """A table in uneven partitions, which are merged last to first."""

    def __init__(self, matrix, partition_count):
        self._matrix, self._partition_count = matrix, partition_count
        self.shape, self.dtype = matrix.shape, matrix.dtype

    def reduce_partitions(self, function, merge):
        ends = np.unique((np.linspace(0, 1, self._partition_count + 1) ** 2 * self.shape[0]).astype(int))
        total = function(self._matrix[ends[-2] :], int(ends[-2]))
        for start, stop in zip(ends[-3::-1], ends[-2:0:-1], strict=True) if len(ends) > 2 else ():
            total = merge(total, function(self._matrix[start:stop], int(start)))
        return total

    def transpose_table(self):
        return SplitSource(self._matrix.T, self._partition_count)
