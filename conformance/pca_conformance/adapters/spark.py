"""Spark MLlib's `pyspark.ml.feature.PCA`, on one local core, or on a local cluster for a large table."""

from __future__ import annotations

import math
import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from pca_conformance.adapters._function import LibraryAdapter
from pca_conformance.candidates.adapter import Adapter, import_library
from pca_conformance.model.declaration import LAYOUTS, Declaration
from pca_conformance.model.errors import CandidateError
from pca_conformance.model.exact_table import ExactTable
from pca_conformance.model.request import Request

VARIANTS = ()
DECLARATION = Declaration(
    axes="columns", options=("sparse", "partitions"), scores="uncentred", without=LAYOUTS, time_limit=300
)
_INSTALL = "pip install 'pyspark>=4' pandas pyarrow"
# Jobs are tiny and many, so compiling code for each would cost more than it saves.
_SETTINGS: dict[str, Any] = {
    "spark.master": "local[1]",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.memory": "2g",
    "spark.driver.extraJavaOptions": "-XX:+UseSerialGC",
    "spark.log.level": "OFF",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.codegen.wholeStage": "false",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
}
_CLUSTER_SETTINGS = {
    "spark.master": "local-cluster[2,1,2048]",
    "spark.executor.memory": "2g",
    "spark.sql.codegen.factoryMode": "FALLBACK",
    "spark.sql.codegen.wholeStage": "true",
}
_BATCH_ENTRIES = 2**20


def pca(X: Any, k: int) -> dict[str, Any]:
    import pyarrow
    from pyspark.ml.feature import PCA
    from pyspark.ml.functions import array_to_vector
    from pyspark.ml.linalg import Vectors
    from pyspark.sql import SparkSession

    spark = SparkSession.builder.getOrCreate()

    def make_frame(rows: Any) -> Any:
        if hasattr(rows, "sparkSession"):
            return rows
        if hasattr(rows, "tocsr"):
            vectors = [
                Vectors.sparse(rows.shape[1], zip(row.indices, row.data, strict=True)) for row in rows.tocsr()
            ]
            return spark.createDataFrame([(vector,) for vector in vectors], ["x"])
        table = pyarrow.table({"x": rows.tolist()})
        return spark.createDataFrame(table).select(array_to_vector("x").alias("x"))

    model = PCA(k=k, inputCol="x", outputCol="y").fit(make_frame(X))
    return {
        "components": model.pc.toArray(),
        "ratios": model.explainedVariance.toArray(),
        "transform": lambda rows: [
            row.y.toArray() for row in model.transform(make_frame(rows)).select("y").collect()
        ],
    }


class SparkAdapter(LibraryAdapter):
    passes_a_copy = True

    def fit(self, data: Any, request: Request) -> Mapping[str, Any]:
        _start_session(needs_cluster=isinstance(data, ExactTable) and data.needs_cluster)
        return super().fit(_make_partitioned_frame(data) if isinstance(data, ExactTable) else data, request)


def _start_session(needs_cluster: bool) -> Any:
    from pyspark.sql import SparkSession

    settings = _SETTINGS | (_CLUSTER_SETTINGS if needs_cluster else {})
    session = SparkSession.getActiveSession()
    if session and session.sparkContext.master == settings["spark.master"]:
        return session
    if session:
        session.stop()
    return SparkSession.builder.config(map=settings).getOrCreate()


def _make_partitioned_frame(table: ExactTable) -> Any:
    import pyarrow
    from pyspark.ml.functions import array_to_vector
    from pyspark.sql import SparkSession

    row_count, column_count = table.shape

    def generate_batches(index_batches: Iterator[Any]) -> Iterator[Any]:
        for batch in index_batches:
            values = table.make_rows(batch["id"].to_numpy()).astype(float).ravel()
            offsets = pyarrow.array(range(0, len(values) + 1, column_count), pyarrow.int32())
            yield pyarrow.record_batch({"x": pyarrow.ListArray.from_arrays(offsets, values)})

    spark = SparkSession.builder.getOrCreate()
    spark.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", _BATCH_ENTRIES // column_count)
    indices = spark.range(row_count, numPartitions=math.ceil(row_count / table.partition_size))
    return indices.mapInArrow(generate_batches, "x array<double>").select(array_to_vector("x").alias("x"))


def make_adapter(variant: str) -> Adapter:
    import_library("pyarrow", _INSTALL)
    import_library("pyspark.sql", _INSTALL)
    if not (os.environ.get("JAVA_HOME") or shutil.which("java")):
        raise CandidateError("cannot find java; install it with: apt install default-jre-headless")
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    version = _start_session(needs_cluster=False).version
    return SparkAdapter("Spark MLlib PCA", version, DECLARATION, pca)
