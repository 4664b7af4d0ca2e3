"""Principal component analysis at any number of digits, every one of them proved."""

from pca_reference.analysis import pca, pca_from_covariance
from pca_reference.hermitian import ComplexPCAResult, complex_pca, complex_pca_from_covariance
from pca_reference.limits import UnprovedError
from pca_reference.reading import ScaledIntegers
from pca_reference.result import PCAResult
from pca_reference.rounding import to_decimal

__all__ = [
    "ComplexPCAResult",
    "PCAResult",
    "ScaledIntegers",
    "UnprovedError",
    "complex_pca",
    "complex_pca_from_covariance",
    "pca",
    "pca_from_covariance",
    "to_decimal",
]
