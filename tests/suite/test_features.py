import ast
import json
import subprocess
import sys
from pathlib import Path

import pytest

import pca_conformance
from pca_conformance.features import FEATURES
from pca_conformance.features.dedicated import DedicatedFeature

DETECTED_OPTIONS = {"weights", "whiten", "share", "sparse", "batches", "frame"}


@pytest.mark.skipif(sys.platform != "linux", reason="the runs are forked")
def test_deleting_its_module_removes_a_feature():
    names = list(FEATURES)
    modules = [type(FEATURES[name]).__module__.rpartition(".")[2] for name in names]
    script = Path(__file__).with_name("run_without_features.py")
    results = json.loads(subprocess.check_output([sys.executable, script, *modules]))
    for name, module in zip(names, modules, strict=True):
        result = results[module]
        assert "error" not in result, f"without {module}: {result['error']}"
        assert FEATURES.keys() - set(result["features"]) == {name}
        assert DETECTED_OPTIONS - set(result["options"]) == DETECTED_OPTIONS & {name}
        assert result["passed"] > 100


def test_no_module_imports_that_of_a_dedicated_feature():
    """So deleting the module removes the feature, and breaks nothing else."""
    modules = {type(one).__module__ for one in FEATURES.values() if isinstance(one, DedicatedFeature)}
    imported = set()
    for path in Path(pca_conformance.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                imported |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    assert "pca_conformance.features.dedicated" in imported
    assert modules
    assert not modules & imported
