"""Names the likely cause of a failure, from its signature or from an experiment that clears it.

`classifier` puts failed checks in `failure_groups`, and looks for each group on ordinary `control_cases` and
simpler `counterfactuals`. The tables in `rules` then turn that `evidence` into one of the `causes`.
"""

from pca_conformance.diagnosis.causes import CAUSES
from pca_conformance.diagnosis.classifier import diagnose

__all__ = ["CAUSES", "diagnose"]
