"""Numbers keep every digit when they are copied, and calls from several threads do not interact."""

import copy
import multiprocessing
import pickle
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from operator import attrgetter

import flint
import numpy as np
import pytest
from mpmath import mp, mpf

from pca_reference import complex_pca, pca
from tests.reference.planted import METHODS, get_all_strings

ROWS = np.random.default_rng(0).normal(size=(7, 4))
COPIERS = {
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "pickle": lambda value: pickle.loads(pickle.dumps(value)),
    "pickle protocol 0": lambda value: pickle.loads(pickle.dumps(value, 0)),
}
NUMBER_FIELDS = ("variances", "ratios", "cumulative_ratios", "total_variance", "mean", "column_variances")


@pytest.mark.parametrize("copier", COPIERS.values(), ids=COPIERS)
@pytest.mark.parametrize("rows", [ROWS, ROWS.T], ids=["tall", "wide"])
def test_copies_keep_every_digit(copier, rows):
    result = pca(rows)
    assert isinstance(result.variances[0], mpf)
    assert result.variances[0] != +result.variances[0]  # it has more bits than mp.prec
    for value in (*attrgetter(*NUMBER_FIELDS)(result), result.communalities(1), result.certificate):
        assert copier(value) == value
    tables = [result.components, result.loadings, result.scores, result.covariance]
    for table in (*tables, result.leading_scores(1), result.transform(rows), result.reconstruct(2)):
        assert copier(table[:]) == table[:]
        assert copier(table).rounded() == table.rounded()
    assert get_all_strings(copier(result)) == get_all_strings(result)


@pytest.mark.parametrize("copier", COPIERS.values(), ids=COPIERS)
def test_copies_keep_complex_numbers_and_nan(copier):
    entry = complex_pca(ROWS[:, :2] + 1j * ROWS[:, 2:]).scores[0][0]
    assert (copier(entry), copier(entry.real), copier(entry.imag)) == (entry, entry.real, entry.imag)
    assert mp.isnan(copier(pca([[1], [1]]).ratios[0]))


def test_a_process_pool_keeps_every_digit():
    result, get_fields = pca(ROWS), attrgetter("variances", "certificate")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(get_fields, result).result() == get_fields(result)
        assert pool.submit(tuple, result.components).result() == tuple(result.components)


@pytest.fixture
def _frequent_thread_switches():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    yield
    sys.setswitchinterval(interval)


@pytest.mark.usefixtures("_frequent_thread_switches")
def test_threads_give_the_serial_results_and_never_change_a_global_precision():
    def analyse(options):
        result = pca(ROWS, **options)
        return result.certificate, get_all_strings(result)  # equal working precisions mean equal work

    calls = [{"digits": digits, "method": method} for digits in (15, 60, 300) for method in METHODS] * 2
    expected, precisions = list(map(analyse, calls)), {(mp.prec, flint.ctx.prec)}
    with ThreadPoolExecutor(4) as pool:
        futures = [pool.submit(analyse, options) for options in calls]
        while not all(future.done() for future in futures):
            precisions.add((mp.prec, flint.ctx.prec))
    assert [future.result() for future in futures] == expected
    assert precisions == {(mp.prec, flint.ctx.prec)}


@pytest.mark.usefixtures("_frequent_thread_switches")
def test_threads_can_share_one_result():
    rows = np.hstack([np.eye(12), np.eye(12)])
    shared = pca(rows, 10)
    reads = [(k, digits) for digits in (10, 80, 200) for k in range(12)]
    with ThreadPoolExecutor(4) as pool:
        actual = list(pool.map(lambda read: shared.rounded("components", read[0], digits=read[1]), reads))
    serial = pca(rows, 10)
    assert actual == [serial.rounded("components", k, digits=digits) for k, digits in reads]
