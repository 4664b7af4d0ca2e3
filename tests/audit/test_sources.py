"""Sparse npz files, Parquet files and Dask collections."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from pca_conformance import audit
from pca_conformance.engine import audit_input
from pca_conformance.lessons.solvers import fit_eigh, fit_svd
from pca_conformance.tables import read_table
from pca_reference.leading import table as leading_table

VALUES = np.random.default_rng(0).standard_normal((50, 4)).astype(np.float32)


def write_parquet(path, frame):
    pytest.importorskip("pyarrow")
    frame.to_parquet(path, row_group_size=16)
    return path


def test_repeated_impl_gives_one_ranking(command):
    np.save("t.npy", VALUES)
    words = "audit", "t.npy", "--impl=numpy:svd", "--impl=numpy:eigen"
    ranking = json.loads(command(*words, "--json"))["ranking"]
    assert [(entry["rank"], entry["meets_min_digits"]) for entry in ranking] == [(1, True), (2, True)]
    assert all(entry["seconds"] > 0 for entry in ranking)
    assert sys.platform != "linux" or all(entry["peak_memory"] >= 0 for entry in ranking)
    assert "None is right to 16 digits" in command(*words, "--min-digits=16", status=1)


def test_a_sparse_file_stays_sparse(tmp_path):
    dense = VALUES * (VALUES > 0.5)
    scipy.sparse.save_npz(tmp_path / "t.npz", scipy.sparse.coo_array(dense))
    table = read_table(tmp_path / "t.npz", transpose=True, exclude=["2-50"])
    assert (table.floats("float64").toarray() == dense.T[:, :1]).all()
    assert f"sparse, with {np.count_nonzero(dense[0])} stored entries" in table.describe()[0]


def test_analyze_reads_a_small_sparse_file_like_its_dense_form(command):
    dense = VALUES * (VALUES > 0.5)
    scipy.sparse.save_npz("t.npz", scipy.sparse.csr_array(dense))
    np.save("t.npy", dense)
    assert command("analyze", "t.npz").splitlines()[1:] == command("analyze", "t.npy").splitlines()[1:]


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: np.savez(path, VALUES), "save a dense array as npy"),
        (lambda path: path.write_text("1,2"), "not a file of scipy.sparse.save_npz"),
        (
            lambda path: scipy.sparse.save_npz(path, scipy.sparse.csr_array([[0, 0], [1, np.nan]])),
            "row 2, column 2: nan",
        ),
    ],
)
def test_a_bad_npz_file_is_refused(tmp_path, write, message):
    write(tmp_path / "t.npz")
    with pytest.raises(ValueError, match=message):
        read_table(tmp_path / "t.npz")


def test_parquet_embeddings_keep_their_type(tmp_path):
    frame = pd.DataFrame({"text": "a", "embedding": list(VALUES[:, :3]), "score": VALUES[:, 3]})
    table = read_table(
        write_parquet(tmp_path / "t.parquet", frame.set_index(pd.Index(np.arange(50) ** 2, name="key")))
    )
    assert table.floats().dtype == np.float32
    assert (table.floats() == VALUES).all()
    assert table.names == ("embedding[1]", "embedding[2]", "embedding[3]", "score")
    assert table.notes == ("Left out: text, key",)


def test_parquet_nulls_follow_the_missing_option(tmp_path):
    path = write_parquet(
        tmp_path / "t.parquet", pd.DataFrame({"a": pd.array([7, None, 2], "Int64"), "b": [0.1, 2, 3]})
    )
    with pytest.raises(ValueError, match=r"row 2, column 1: nan.*--missing"):
        read_table(path)
    assert read_table(path, missing="drop-rows").floats().tolist() == [[7, 0.1], [2, 3]]


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"n": np.arange(50), "x": VALUES[:, 0]}, {}, "'n' appears to hold consecutive numbers"),
        ({"x": [[1.0, 2.0]] * 20 + [[3.0]]}, {}, "row 21, column 'x': expected 2 values, actual 1"),
        ({"x": ["a", "b"]}, {}, "no column holds numbers"),
        ({"x": ["a", "b"], "y": [1.5, 2]}, {"columns": ["x"]}, "'x' holds .*string, not numbers"),
    ],
)
def test_a_bad_parquet_table_is_refused(tmp_path, columns, options, message):
    with pytest.raises(ValueError, match=message):
        read_table(write_parquet(tmp_path / "t.parquet", pd.DataFrame(columns)), **options)


def test_parquet_needs_pyarrow(command, monkeypatch):
    Path("t.parquet").write_text("PAR1")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert "pip install pyarrow" in command("audit", "t.parquet", "--impl=numpy", status=4)


@pytest.mark.parametrize("form", ["frame", "wide", "filtered"])
def test_dask_collections_give_the_result_of_their_values(monkeypatch, form):
    da, dd = pytest.importorskip("dask.array"), pytest.importorskip("dask.dataframe")
    monkeypatch.setattr(audit_input, "MAX_EXACT_CELLS", 0)
    chunked = da.from_array(VALUES, chunks=(10, 3))
    collection, values = {
        "frame": (dd.from_pandas(pd.DataFrame(VALUES, columns=list("abcd")), npartitions=3), VALUES),
        "wide": (chunked.T, VALUES.T),
        "filtered": (chunked[chunked[:, 0] > 1.2], VALUES[VALUES[:, 0] > 1.2]),
    }[form]
    actual, expected = (audit(X, fit_svd, k=2, in_process=True) for X in (collection, values))
    assert actual
    assert [one.proved for one in actual.components] == pytest.approx(
        [one.proved for one in expected.components], 1e-11
    )


def test_moments_are_computed_on_a_cluster_with_less_memory_than_the_table(tmp_path, monkeypatch):
    da, distributed = pytest.importorskip("dask.array"), pytest.importorskip("distributed")

    def make_partition():
        """The variances are exactly 16, 4 and 1 with the divisor n."""
        partition = np.full((2**15, 64), 100, np.float32)
        partition[:, :3] += (1 - 2 * (np.arange(2**15)[:, None] >> np.arange(3) & 1)) * [4, 2, 1]
        return partition

    def fit_partitions(data, n_components):
        if len(data) < 2**15:
            return fit_eigh(data, n_components)
        return {"variances": np.array([16.0, 4.0]) * len(data) / (len(data) - 1), "components": np.eye(2, 64)}

    X = da.map_blocks(make_partition, chunks=((2**15,) * 64, (64,)), meta=np.empty((0, 0), np.float32))
    memory_limit = 500 * 10**6
    assert memory_limit < X.nbytes
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path)}
    with (
        distributed.LocalCluster(
            n_workers=1, threads_per_worker=1, memory_limit=memory_limit, **options
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        workers = client.nthreads()
        monkeypatch.setattr(leading_table, "GramSum", None)  # in this process only
        result = audit(X, fit_partitions, k=2, in_process=True)
        assert client.nthreads() == workers  # none was restarted for its memory
    assert result
    assert result.digits > 9
