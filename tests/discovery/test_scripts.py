"""Finding the PCA in a script, a notebook or a package."""

import sys
import textwrap

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from pca_conformance import CandidateError
from pca_conformance.cli import main
from pca_conformance.engine.evaluator import open_candidate
from tests.discovery.test_layouts import list_failures

HELPER = """
import numpy as np

def sorted_eig(C):
    w, V = np.linalg.eigh(C)
    return w[::-1], V[:, ::-1]
"""
TEMPLATE = """
def {name}(X, k):
    Z = {centred}
    return Z @ sorted_eig(Z.T @ Z)[1][:, :k]
"""


def define_pca(name="reduce_dimensions", centred="X - X.mean(axis=0)"):
    return TEMPLATE.format(name=name, centred=centred)


@pytest.fixture(autouse=True)
def isolate_imports(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setenv("MPLBACKEND", "Agg")
    yield
    for name in [name for name in sys.modules if name.removeprefix("_candidate_").startswith("homework")]:
        del sys.modules[name]


@pytest.fixture
def open_script(tmp_path):
    def write_and_open(*parts, spec="homework.py", in_process=True):
        (tmp_path / "homework.py").write_text(HELPER + "".join(map(textwrap.dedent, parts)), encoding="utf-8")
        return open_candidate(spec, in_process=in_process)

    return write_and_open


@pytest.mark.parametrize("spec", ["homework.py", "homework", "homework.py:reduce_dimensions"])
def test_demonstration_code_does_not_run(open_script, tmp_path, spec):
    demonstration = """
        import a_missing_plotting_package as sns
        import matplotlib.pyplot as plt

        def main():
            open("results.txt", "w").write("done")

        table = np.loadtxt("iris.csv")
        count = int(input("k? "))
        while True:
            print(reduce_dimensions(table, count))
        np.savetxt("scores.csv", np.eye(2))
        plt.savefig("figure.png")
        sns.heatmap(table)
        main()
        raise SystemExit(3)
    """
    evaluator = open_script(define_pca(), demonstration, spec=spec)
    assert evaluator.summary.name == "reduce_dimensions"
    assert not list_failures(evaluator)
    assert [path.name for path in tmp_path.iterdir()] == ["homework.py"]


def test_set_up_code_runs(open_script):
    set_up = """
        AXES = {}
        def register_axis(name, axis):
            AXES[name] = axis
        register_axis("observations", 0)
        def configure():
            global FACTOR
            FACTOR = 1
        configure()
        reduce_dimensions.pca_conformance = {"max_rows": 500}
    """
    evaluator = open_script(define_pca(centred='FACTOR * X - X.mean(axis=AXES["observations"])'), set_up)
    assert evaluator.summary.declared == {"max_rows": 500}
    assert not list_failures(evaluator)


@pytest.mark.parametrize("name", ["pca", "PCA", "my_pca", "reduce_dimensions", "compress"])
def test_neither_a_helper_nor_an_imported_pca_replaces_a_wrong_one(open_script, name):
    comparison = """
        from pca_conformance.exemplar import PCA
        pca = PCA(n_components=2)
    """
    evaluator = open_script(define_pca(name, centred="X"), comparison)
    assert evaluator.summary.name == name
    assert {check.cause.id for check in list_failures(evaluator)} == {"not-centred"}


@pytest.mark.parametrize("name", ["pca", "reduce_dimensions"])
def test_a_pca_that_raises_is_not_replaced_by_its_helper(open_script, name):
    with pytest.raises(CandidateError, match=r"(?s)NameError.*No module named 'absent'"):
        open_script("import absent\n", define_pca(name, centred="absent.centre(X)"))


def test_a_wrong_pca_is_judged_before_a_right_one(open_script):
    evaluator = open_script(define_pca("pca_eig"), define_pca("pca_svd", centred="X"))
    assert (evaluator.summary.name, evaluator.summary.not_judged) == ("pca_svd", ["pca_eig"])


def test_two_right_pcas_that_disagree_are_ambiguous(open_script):
    scaled = define_pca("pca_correlation", centred="(X - X.mean(axis=0)) / X.std(axis=0)")
    with pytest.raises(CandidateError, match=r"(?s):pca_covariance.*:pca_correlation.*standardize = true"):
        open_script(define_pca("pca_covariance"), scaled)


def test_a_local_variable_does_not_hide_an_import_from_another_method(open_script):
    source = """
        from numpy import cov

        class Model:
            def fit(self, X):
                self.eigenvalues = sorted_eig(cov(X.T))[0]

            def describe(self, cov):
                return cov

        print(cov(np.eye(2)))
    """
    assert not list_failures(open_script(source))


def test_callers_that_are_no_pca_are_ignored(open_script):
    callers = """
        def count_large(X, k):
            return int((my_pca(X, k) > 1).sum())

        def plot_pca(X, k):
            raise SystemExit
    """
    assert open_script(define_pca("my_pca"), callers).summary.name == "my_pca"


def test_centring_in_the_demonstration_counts(open_script):
    demonstration = """
        if __name__ == "__main__":
            table = np.loadtxt("iris.csv")
            table = table - table.mean(axis=0)
            print(reduce_dimensions(table, 2))
    """
    evaluator = open_script(define_pca(centred="X"), demonstration)
    assert 'input = "centred" (inferred)' in evaluator.summary.conventions
    assert not list_failures(evaluator)


@pytest.mark.parametrize(
    ("companion", "causes"),
    [
        ("def project(X, W, mu):\n    return (X - mu) @ W", set()),
        ("def pca_transform(model, X):\n    return (X - model[0]) @ model[1]", set()),
        ("def project(X, W, mu):\n    return X @ W", {"uncentred-scores"}),
        ("def project(centred, W):\n    return centred @ W", set()),
    ],
)
def test_a_transform_function_beside_the_pca_is_judged(open_script, companion, causes):
    fitting = """
        def fit_pca(X, k):
            mean, W = X.mean(axis=0), sorted_eig(np.cov(X.T))[1][:, :k]
            return mean, W
    """
    evaluator = open_script(fitting, companion)
    assert ("transform" in evaluator.summary.outputs) == ("centred" not in companion)
    assert {check.cause.id for check in list_failures(evaluator)} == causes
    if causes:
        exec(evaluator.evaluate(evaluator.make_user_case([[1, 2], [3, 5], [4, 9]])).summary.snippet, {})


def test_the_reading_survives_a_restart_of_the_worker(open_script):
    crashing = define_pca(centred="X - X.mean(axis=0) if len(X) != 8 else __import__('os')._exit(1)")
    with open_script(crashing, in_process=False) as evaluator:
        checks = evaluator.evaluate(evaluator.make_user_case([[index, 1.0] for index in range(8)])).checks
        assert checks["answers"].outcome == "crashed"
        assert not list_failures(evaluator)


def test_a_pca_is_found_in_a_package_that_does_not_import_it(tmp_path):
    directory = tmp_path / "homework_package" / "features"
    directory.mkdir(parents=True)
    for path in (directory, directory.parent):
        (path / "__init__.py").touch()
    (directory / "principal_components.py").write_text(HELPER + define_pca("run_pca"))
    evaluator = open_candidate("homework_package", in_process=True)
    assert evaluator.discovery.info.subject.name == "features.principal_components.run_pca"


def write_notebook(path, *sources):
    nbformat.write(new_notebook(cells=[new_markdown_cell("# PCA"), *map(new_code_cell, sources)]), path)


def test_probe_reads_a_notebook_and_prints_a_configuration(tmp_path, capsys):
    write_notebook(
        tmp_path / "homework.ipynb",
        "%matplotlib inline\n!touch installed\nfiles = !ls\n" + HELPER,
        "%%bash\ntouch installed",
        define_pca(centred="X"),
        "np.mean?",
        "an unfinished cell (",
        "%%time\n" + define_pca(centred="(X - X.mean(axis=7\n    % 7))"),
        "for k in (1, 2):\n    %timeit reduce_dimensions(X, k)",
    )
    assert main(["probe", "--impl=homework.ipynb"]) == 0
    configuration = capsys.readouterr().out.partition("--config:\n\n")[2]
    assert configuration == 'impl = "homework.ipynb:reduce_dimensions"\nreturns = ["scores"]\n'
    (tmp_path / "pin.toml").write_text(configuration)
    assert main(["probe", "--config=pin.toml"]) == 0
    assert "inferred" not in capsys.readouterr().out
    assert not (tmp_path / "installed").exists()


@pytest.mark.parametrize(
    ("sources", "words"),
    [
        ([HELPER, "def pca(X, k)\n    return X"], "SyntaxError in code cell 2, line 1"),
        (["X = 1"], "no other function or class"),
        (None, "not a Jupyter notebook"),
    ],
)
def test_a_notebook_that_cannot_be_judged_says_why(tmp_path, sources, words):
    path = tmp_path / "homework.ipynb"
    write_notebook(path, *sources) if sources else path.write_text("print(1)")
    with pytest.raises(CandidateError, match=words):
        open_candidate(str(path), in_process=True)
