"""A table's proved PCA, with the choices that its printed forms share."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from pca_conformance.model.errors import CandidateError
from pca_conformance.tables import Table
from pca_reference import PCAResult, pca, pca_from_covariance


@dataclass(frozen=True)
class Analysis:
    """A table, its proved PCA, and the options that produced it."""

    table: Table
    result: PCAResult
    standardize: bool
    ddof: int
    threshold: str
    threshold_count: int | None  # the fewest components that reach the threshold; None if nothing varies
    requested_count: int | None  # the number of components that the user asked for

    @property
    def exported_count(self) -> int:
        """The number of components that go into files and JSON."""
        return self.requested_count or len(self.result.variances)

    @property
    def retained_count(self) -> int:
        """The number of components that count toward each variable's contribution."""
        return self.requested_count or self.threshold_count or self.exported_count

    @property
    def row_labels(self) -> tuple[str, ...]:
        """The table's labels, or else row numbers from 1."""
        return self.table.labels or tuple(str(row + 1) for row in range(self.table.array.shape[0]))

    def format_scores(self, count: int) -> list[list[str]]:
        """Return the rounded scores on the first `count` components."""
        return list(self.result.leading_scores(count).rounded())

    def to_json(self) -> dict[str, Any]:
        """Return the document that `analyze --json` prints."""
        result, table = self.result, self.table
        fields = ["variances", "total_variance", "ratios", "cumulative_ratios", "column_variances"]
        document = {
            "kind": table.kind,
            "names": table.names,
            "notes": table.notes,
            "digits": result.digits,
            "standardize": self.standardize,
            **{field: result.rounded(field) for field in fields},
            **{
                field: [result.rounded(field, k) for k in range(self.exported_count)]
                for field in ("components", "loadings")
            },
            "components_for": {self.threshold: self.threshold_count},
            "kept": self.retained_count,
            "communalities": result.rounded("communalities", self.retained_count),
            "rank": result.rank,
            "clusters": [list(cluster) for cluster in result.clusters],
            "adjustments": result.adjustments,
        }
        if table.kind == "matrix":
            return document
        data_fields = {"ddof": self.ddof, "mean": result.rounded("mean"), "labels": table.labels}
        return document | data_fields | {"scores": self.format_scores(self.exported_count)}


def select_largest_weights(axes: np.ndarray, limit: int) -> list[int]:
    """Return up to `limit` column indices, taking the largest entries of each row of `axes` in turn."""
    ranking = np.argsort(-abs(axes), axis=1, kind="stable")[:, :limit]
    return sorted(list(dict.fromkeys(ranking.T.ravel().tolist()))[:limit])


@contextmanager
def restate_errors(table: Table) -> Iterator[None]:
    """Restate an error of the reference, which says X or S and counts from 0, with the file's names."""

    def rename_index(location: re.Match[str]) -> str:
        index = int(location[2])
        by_name = location[1] == "column" or table.kind == "matrix"
        return f"{location[1]} {table.names[index]!r}" if by_name else f"row {index + 1}"

    try:
        yield
    except CandidateError:
        raise
    except ValueError as error:
        message = re.sub(r"^[XS], ", "", str(error))
        message = re.sub(r"^[XS] ", "the table " if table.kind == "data" else "the matrix ", message)
        message = re.sub(r"\b(row|column) (\d+)", rename_index, message)
        raise ValueError(f"{table.path}: {message}") from None


def analyze_table(
    table: Table, digits: int, standardize: bool, ddof: int, threshold: str, components: int | None
) -> Analysis:
    """Compute the proved PCA of a table.

    Parameters
    ----------
    table : Table
        Observations, or a covariance or correlation matrix.
    digits, standardize, ddof
        As for `pca_reference.pca`.
    threshold : str
        The cumulative share to reach, as a decimal such as "0.85".
    components : int or None
        The number of components to retain. By default, those that reach `threshold`.
    """
    max_count = min(table.array.shape)
    if components is not None and not 1 <= components <= max_count:
        raise ValueError(f"--components must be from 1 to {max_count} for this table, not {components}")
    with restate_errors(table):
        if table.kind == "matrix":
            result = pca_from_covariance(table.values, digits, standardize)
        else:
            result = pca(table.values, digits, standardize, ddof=ddof)
    threshold_count = result.components_for(threshold) if result.rank else None
    return Analysis(table, result, standardize, ddof, threshold, threshold_count, components)
