"""The k leading principal components of a large table, enclosed at the speed of floating-point BLAS."""

from pca_reference.leading.analysis import (
    enclose_column_moments,
    prove_leading,
    prove_leading_from_covariance,
)
from pca_reference.leading.enclosure import Enclosure
from pca_reference.leading.limits import check_limits
from pca_reference.leading.result import LeadingPCA
from pca_reference.leading.sources import ArraySource, PartitionedSource

__all__ = [
    "ArraySource",
    "Enclosure",
    "LeadingPCA",
    "PartitionedSource",
    "check_limits",
    "enclose_column_moments",
    "prove_leading",
    "prove_leading_from_covariance",
]
