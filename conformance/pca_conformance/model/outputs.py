"""The one table of outputs. This module imports nothing heavy."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Output:
    name: str
    shape: str  # one letter for each axis: n rows, m columns, k components, r new rows, or 1
    attribute: str = ""  # on a scikit-learn-shaped model
    spellings: str = ""  # other usual names, in lower case and without a trailing underscore
    call: str = ""  # the method whose result it is, if the candidate does not return it by name
    judged_with: str = ""  # the clauses that require this other output read it too
    is_core: bool = False  # once a candidate has it, every fit must return it
    requires_rows: bool = False  # it does not exist for matrix input

    @property
    def is_per_row(self) -> bool:
        return self.shape[0] in "nr1" and len(self.shape) == 2


OUTPUTS: dict[str, Output] = {}


def register_outputs(*outputs: Output) -> None:
    OUTPUTS.update({output.name: output for output in outputs})


register_outputs(
    Output("components", "km", "components_", "principal_axes", is_core=True),
    Output(
        "variances",
        "k",
        "explained_variance_",
        "explained_variances eigenvalues eigen_values eigenvals eigvals eig_vals evals e_vals latent lambdas",
        is_core=True,
    ),
    Output("deviations", "k", "", "sdev", judged_with="variances", is_core=True),
    Output("singular_values", "k", "singular_values_", "singularvalues", is_core=True, requires_rows=True),
    Output(
        "ratios",
        "k",
        "explained_variance_ratio_",
        "explained_variance_ratios explained_ratio variance_ratio variance_ratios var_ratio",
        is_core=True,
    ),
    Output(
        "cumulative_ratios",
        "k",
        spellings="cumulative_ratio cumulative_variance_ratio cumulative_explained_variance_ratio",
        judged_with="ratios",
        is_core=True,
    ),
    Output("mean", "m", "mean_", "means mu mean_vector", is_core=True, requires_rows=True),
    Output("scores", "nk", "", "transformed projected", is_core=True, requires_rows=True),
    Output("loadings", "km", "loadings_", "factor_loadings", is_core=True),
    Output("contributions", "m", "communalities_", judged_with="loadings"),
    Output("reconstruction", "nm", requires_rows=True),
    Output("noise_variance", "1", "noise_variance_"),
    Output("covariance", "mm", "get_covariance"),
    Output("precision", "mm", "get_precision"),
    Output("new_scores", "rk", call="transform", requires_rows=True),
    Output("fit_scores", "nk", call="fit_transform", requires_rows=True),
    Output("single_scores", "1k", call="transform", judged_with="new_scores", requires_rows=True),
    Output("restored", "rm", call="inverse_transform", requires_rows=True),
)

OUTPUT_KEYS = tuple(name for name, output in OUTPUTS.items() if not output.call)
PCA_OUTPUTS = tuple(name for name in OUTPUT_KEYS if OUTPUTS[name].is_core and name != "mean")
METHODS = ("transform", "inverse_transform")
VARIANCE_OUTPUTS = ("variances", "deviations", "singular_values")
MAX_MATRIX_ORDER = 130  # m × m outputs are read up to this many columns
