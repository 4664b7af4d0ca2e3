import json
import subprocess
import sys
import textwrap

import pytest

CORRECT = """
import numpy as np

def pca(X, n_components):
    X = np.asarray(X, dtype=float)
    {extra}
    centred = X - X.mean(axis=0)
    _, s, axes = np.linalg.svd(centred, full_matrices=False)
    axes = axes[:n_components]
    result = dict(components=axes, variances=s[:n_components] ** 2 / (len(X) - 1), scores=centred @ axes.T)
    {after}
    return result
"""


class Project:
    """An empty directory in which a user runs commands."""

    def __init__(self, path):
        self.path = path

    def write_file(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(textwrap.dedent(text), encoding="utf-8")

    def write_library(self, extra="", after="", name="mylib.py"):
        self.write_file(name, CORRECT.format(extra=extra, after=after))

    def run_module(self, *arguments, isolated=True, **keywords):
        keywords = {"cwd": self.path, "capture_output": True, "encoding": "utf-8", "timeout": 300} | keywords
        return subprocess.run([sys.executable, *["-I"] * isolated, "-m", *arguments], **keywords)

    def run_pytest(self, *arguments):
        return self.run_module("pytest", *arguments)

    def run_textbook(self, *arguments, impl="mylib"):
        return self.run_pytest("conformance", f"--impl={impl}", "--conformance-profile=textbook", *arguments)

    def run_in_process(self, *arguments):
        """The textbook profile with no worker process, where a test is about pytest alone."""
        return self.run_textbook("--conformance-in-process", *arguments)

    def read_json(self, name):
        return json.loads((self.path / name).read_text(encoding="utf-8"))


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
