"""A function may return any of its outputs, in any convention. Each that it returns is judged."""

from itertools import combinations, product

import numpy as np
import pytest

from pca_conformance.engine.evaluator import open_candidate

NAMES = ("components", "variances", "ratios", "scores", "loadings")
SUBSETS = [names for size in range(1, 6) for names in combinations(NAMES, size)]
RANDOM = np.random.default_rng(0)
TALL, WIDE = RANDOM.normal(size=(11, 4)) * [4, 3, 2, 1] + 50, RANDOM.normal(size=(4, 7))


def make_candidate(names, ddof, kind, corrupted=None):
    def pca(X, k):
        centred = X - X.mean(axis=0)
        _, s, axes = np.linalg.svd(centred, full_matrices=False)
        variances = s**2 / (len(X) - ddof)
        scaled = axes * np.sqrt(variances)[:, None]
        loadings = {"axes": axes, "scaled-axes": scaled, "correlations": scaled / X.std(axis=0, ddof=ddof)}
        values = (axes[:k], variances[:k], variances[:k] / variances.sum(), centred @ axes[:k].T)
        outputs = dict(zip(NAMES, (*values, loadings[kind][:k]), strict=True))
        return {name: outputs[name] * (1 + 1e-9 * (name == corrupted)) for name in names}

    return pca


def list_failures(pca, inputs):
    with open_candidate(pca, in_process=True) as evaluator:
        evaluations = [evaluator.evaluate(evaluator.make_user_case(X, k)) for X, k in inputs]
    return [check for one in evaluations for check in one.checks.values() if check.failed]


@pytest.mark.parametrize("names", SUBSETS, ids="+".join)
def test_right_outputs_pass_and_one_wrong_in_the_ninth_digit_fails(names):
    kinds = ("axes", "scaled-axes", "correlations") if "loadings" in names else ("axes",)
    for ddof, kind in product((0, 1), kinds):
        assert list_failures(make_candidate(names, ddof, kind), [(TALL, 4), (TALL, 2), (WIDE, 4)]) == []
    for corrupted, kind in product(names, kinds):
        assert list_failures(make_candidate(names, 1, kind, corrupted), [(TALL, 2)]), (corrupted, kind)
