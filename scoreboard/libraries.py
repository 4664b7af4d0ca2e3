"""The libraries on the scoreboard. `tox.ini` has an environment of the same name for each."""

from __future__ import annotations

import importlib
from dataclasses import dataclass
from pathlib import Path

from scoreboard.explanation import Explanation
from scoreboard.results import LibraryResult

ROOT = Path(__file__).parents[1]
RESULT_DIRECTORY = ROOT / "scoreboard" / "results"


@dataclass(frozen=True)
class Library:
    name: str
    title: str
    variants: tuple[str, ...] = ()  # those that avoid a failure of the default, or add one
    alternative: str | None = None  # the variant that the picture shows below the default
    language: str = "python"  # of its snippets

    @property
    def adapter_name(self) -> str:
        return self.name.removesuffix("-old")

    @property
    def specs(self) -> tuple[str, ...]:
        return (self.adapter_name, *(f"{self.adapter_name}:{variant}" for variant in self.variants))

    @property
    def explanations(self) -> list[Explanation]:
        module = importlib.import_module(f"scoreboard.explanations.{self.adapter_name.replace('-', '_')}")
        return list(module.EXPLANATIONS)

    @property
    def result_path(self) -> Path:
        return RESULT_DIRECTORY / f"{self.name}.json"

    def read_result(self) -> LibraryResult:
        return LibraryResult.read_file(self.result_path)

    def get_report_path(self, report_directory: Path, spec: str) -> Path:
        return report_directory / self.name / f"{spec.replace(':', '-')}.json"


SKLEARN = Library("sklearn", "scikit-learn", ("full", "incremental"), alternative="full")
# The last release before the default solver changed. It is the baseline of a comparison, and has no page.
OLD_SKLEARN = Library("sklearn-old", "scikit-learn")
LIBRARIES = (
    SKLEARN,
    Library("statsmodels", "statsmodels", ("nipals",)),
    Library("opencv", "OpenCV"),
    Library("torch", "PyTorch", ("full",), alternative="full"),
    Library("faiss", "faiss", ("all-rows",)),
    Library("prince", "prince", ("scipy",), alternative="scipy"),
    Library("scanpy", "scanpy"),
    Library("dask-ml", "dask-ml", ("full",), alternative="full"),
    Library("mlpack", "mlpack", ("copy",)),
    Library("spark", "Spark MLlib"),
    Library("r", "R", ("princomp",), language="r"),
    Library("octave", "Octave statistics", language="octave"),
    Library("ml-pca", "ml-pca", ("covariance", "nipals"), language="js"),
)
BY_NAME = {library.name: library for library in (*LIBRARIES, OLD_SKLEARN)}
