"""A faulty PCA of the zoo is still caught when its outputs lose their names.

If discovery gives each item of the tuple the role that its name gave it, and infers nothing else, every
clause sees the same arrays as under a declaration. Only a PCA that is read otherwise must be shown to fail.
"""

import numpy as np
import pytest

from pca_conformance.candidates.loading import LoadedSource
from pca_conformance.engine.evaluator import open_candidate
from pca_conformance.execution.fitting import run_fit
from pca_conformance.model.outputs import OUTPUTS
from pca_conformance.model.request import Job, Request
from tests.discovery.test_layouts import list_failures
from tests.zoo.registry import load_faulty_pcas

FAULTY = load_faulty_pcas()

# With no name to contradict, each of these is a right PCA in another convention.
CONVENTIONS = {
    "SharesInPerCent": "unnamed shares may be percentages",
    "axes_in_columns_of_correlations": "a square matrix of axes may be in either orientation",
}


def return_as_tuple(pca):
    """Return a function of the PCA's core outputs, their names, and its declaration."""
    source = LoadedSource(pca, {})
    adapter, returned_names = source.build_adapter("", {}), []
    declared = {
        key: value
        for key, value in source.get_declared_keys("").items()
        if key not in ("returns", "options", "solvers", "axes")
    }
    declared |= {
        key: value
        for key, value in adapter.declaration.get_changed_keys().items()
        if key in ("k", "scores", "standardize")
    }

    def compute(X, k):
        response = run_fit(adapter, Job(np.asarray(X), Request(k)))
        if response.failure:
            raise response.exception
        returned_names[:] = [name for name in response.outputs if OUTPUTS[name].is_core]
        items = tuple(response.outputs[name] for name in returned_names)
        return items if len(items) > 1 else items[0]

    return compute, returned_names, declared


@pytest.mark.parametrize("name", FAULTY)
def test_a_fault_survives_the_loss_of_names(name):
    function, returned_names, declared = return_as_tuple(FAULTY[name].pca)
    with open_candidate(function, declared, in_process=True) as evaluator:
        inferred = evaluator.discovery.inferred
        if name in CONVENTIONS:
            assert not list_failures(evaluator)
        elif inferred != {"returns": returned_names}:
            assert list_failures(evaluator), (inferred, returned_names)
