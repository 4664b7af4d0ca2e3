"""For each feature module named as an argument, print the result of a short run that cannot import it.

Each run is a forked process, so the imports below the layer `features` are paid for once.
"""

import importlib
import json
import multiprocessing
import pkgutil
import sys
import traceback

from sklearn import decomposition

from pca_conformance.cases.golden import get_corpus

SHARED_IMPORTS = ("cattrs", "hypothesis", "pandas", "pca_conformance.clauses", "pca_reference", "tabulate")
VECTOR_STEP, TASK_STEP = 20, 50


class PCA(decomposition.PCA):
    """It offers many features. Its weights and batches are wrong, so that failures are diagnosed."""

    def fit(self, X, sample_weight=None):
        return super().fit(X)

    partial_fit = fit


def run_without_module(name):
    sys.modules[f"pca_conformance.features.{name}"] = None
    list_modules = pkgutil.iter_modules
    pkgutil.iter_modules = lambda path: (module for module in list_modules(path) if module.name != name)
    try:
        from pca_conformance.engine import run as run_module
        from pca_conformance.engine.settings import Settings
        from pca_conformance.features import FEATURES

        run_module.select_vectors = lambda settings: get_corpus()[::VECTOR_STEP]
        with run_module.Run(
            PCA, Settings(in_process=True, declared={"max_rows": 100, "max_columns": 20})
        ) as run:
            for task in [task for task in run.tasks if task.case][::TASK_STEP]:
                run.execute_task(task)
            report = run.make_report()
        return {
            "features": list(FEATURES),
            "options": report.candidate.options,
            "passed": report.passed_count,
        }
    except Exception:
        return {"error": traceback.format_exc()}


if __name__ == "__main__":
    for module in SHARED_IMPORTS:
        importlib.import_module(module)
    get_corpus()
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        print(json.dumps(dict(zip(sys.argv[1:], pool.map(run_without_module, sys.argv[1:], 1), strict=True))))
