from scoreboard.explanation import Quotation
from scoreboard.explanations.shared import explain_large_mean

EXPLANATIONS = [
    explain_large_mean(
        """If at least half of every row is zero, the covariance is formed as for sparse data: from XᵀX, with
        nμμᵀ subtracted afterwards, which cancels the digits. The snippet prints the shares.""",
        lambda failure: failure.has_large_mean and (failure.data == 0).mean(axis=1).min() >= 0.5,
        """
        from pyspark.ml.feature import PCA
        from pyspark.ml.linalg import Vectors
        from pyspark.sql import SparkSession
        spark = SparkSession.builder.master("local[1]").config("spark.driver.host", "127.0.0.1").getOrCreate()
        rows = [(Vectors.dense(x + 1e8, y + 1e8, 0, 0),) for x, y in [(2, 1), (-2, -1), (1, 2), (-1, -2)]]
        print(PCA(k=2, inputCol="x").fit(spark.createDataFrame(rows, ["x"])).explainedVariance)
        """,
        expected="0.9 0.1",
        quotation=Quotation(
            'The row data do not need to be "centered" first',
            "the Scaladoc of `RowMatrix.computePrincipalComponentsAndExplainedVariance`",
        ),
        workaround="Subtract the mean first.",
    ),
]
