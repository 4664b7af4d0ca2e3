"""Other people's inputs: worked examples with their printed figures, and measured data."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from .definition import VectorDefinition

SOURCES = Path(__file__).with_name("sources")

# File name: the credit, what the table is here for, and its pitfalls.
MEASURED_DATASETS = {
    "longley": (
        "J. W. Longley, Journal of the American Statistical Association 62 (1967), 819-841",
        "Seven nearly collinear economic series, one of them the year",
        "graded mixed-units row-order",
    ),
    "stackloss": (
        "K. A. Brownlee, Statistical Theory and Methodology in Science and Engineering, 2nd ed. (1965)",
        "Whole-number readings from 21 days of a chemical plant",
        "",
    ),
    "statecrime": (
        "US state figures for 2009, from the Statistical Abstract and the American Community Survey",
        "Rates and percentages for 50 states and one outlying district",
        "mixed-units outlier",
    ),
    "elnino": (
        "NOAA National Weather Service, ERSST.V3B, Niño 1+2 region, 1950-2010",
        "Sea temperatures for twelve strongly correlated months",
        "",
    ),
}


def define_vectors() -> Iterator[VectorDefinition]:
    yield from _define_worked_examples()
    yield from _define_measured_data()


def _define_worked_examples() -> Iterator[VectorDefinition]:
    for entry in json.loads((SOURCES / "published.json").read_bytes()):
        printed = entry.pop("printed")
        checksum = hashlib.sha256(json.dumps(printed, separators=(",", ":"), sort_keys=True).encode())
        annotations = {field: entry.pop(field) for field in ("wrong", "note") if field in entry}
        yield VectorDefinition(
            values=entry.pop("rows"),
            tags=" ".join(["published", "textbook", *entry.pop("tags")]),
            dtype="decimal",
            published={"printed": printed, "sha256": checksum.hexdigest(), **annotations},
            **entry,
        )


def _define_measured_data() -> Iterator[VectorDefinition]:
    for name, (credit, description, tags) in MEASURED_DATASETS.items():
        _, *lines = (SOURCES / f"{name}.csv").read_text(encoding="utf-8").splitlines()
        raw = VectorDefinition(
            f"real-{name}",
            f"{description}.",
            [line.split(",") for line in lines],
            f"real {tags}",
            dtype="decimal",
            source=f"{credit}. Public domain, as stated and shipped by statsmodels 0.15",
        )
        yield raw
        yield replace(raw, id=f"{raw.id}-std", reason=f"{description}, standardised.", standardize=True)
        yield replace(raw, id=f"{raw.id}-f32", reason=f"{description}, rounded to float32.", dtype="float32")
