"""Faults that resemble another cause, or that show only through a counterfactual."""

import numpy as np

from tests.zoo.registry import faulty
from tests.zoo.sound import Eigen, Sound, Standardizing, Weighted


def round_to_bits(values, bits):
    fractions, exponents = np.frexp(values)
    return np.ldexp(np.round(fractions * 2.0**bits), exponents - bits)


@faulty("variances", "reduced-precision")
class Tf32Operands(Eigen):
    bits = 11

    def form_covariance(self, centred):
        return super().form_covariance(round_to_bits(centred, self.bits))


@faulty("variances", "reduced-precision")
class Bfloat16Operands(Tf32Operands):
    bits = 8


@faulty("scores", "reduced-precision")
class Tf32ScoresForFloat32(Sound):
    def transform(self, X):
        if np.asarray(X).dtype != np.float32:
            return super().transform(X)
        return round_to_bits(self.read_input(X) - self.mean_, 11) @ round_to_bits(self.components_.T, 11)


@faulty("variances", "single-precision")
class Float32GramMatrix(Eigen):
    def form_covariance(self, centred):
        return round_to_bits(centred.T @ centred, 24) / self.get_divisor()


@faulty("golden-scores", "not-centred")
def scores_of_uncentred_data(X, k):
    X = Sound().read_input(X)
    return {"scores": X @ np.linalg.svd(X, full_matrices=False)[2][:k].T}


@faulty("axes", "not-centred")
def axes_of_uncentred_data(X, k):
    return {"components": np.linalg.svd(Sound().read_input(X), full_matrices=False)[2][:k]}


@faulty("variances", "not-centred")
class StandardizesWithoutCentring(Standardizing):
    def centre_rows(self, X):
        return X if self.standardize else super().centre_rows(X)

    def compute_deviations(self, centred):
        return super().compute_deviations(centred - self.mean_)


@faulty("eigenpairs", "zeroed-entries")
class ZeroesSmallAxisEntries(Sound):
    def decompose_data(self, centred):
        variances, axes = super().decompose_data(centred)
        return variances, np.where(np.abs(axes) < 1e-10, 0, axes)


@faulty("data-frame", "frame-path")
class SortsColumnsByName(Sound):
    def fit(self, X):
        if hasattr(X, "columns"):
            X = X.sort_index(axis=1)
            self.feature_names_in_ = list(X.columns)
        return super().fit(X)


@faulty("mean", "weights-path", "ordinary-small+weights+fit-transform")
class FitTransformIgnoresKeywords(Weighted):
    def fit_transform(self, X, **fit_parameters):
        return self.fit(X).transform(X)
