"""Optional parts of a PCA's interface. Each module registers one: its detection, cases and clauses.

Every module here is imported, so adding or deleting a file adds or removes a feature.
"""

import importlib
import pkgutil

from pca_conformance.features.base import FEATURES, Feature

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

__all__ = ["FEATURES", "Feature"]
