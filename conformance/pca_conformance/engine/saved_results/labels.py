"""What the labels of a printed table mean."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from pca_conformance.tables.printed_lines import normalize_label

# The first that matches decides. An empty output is a statistic that is not judged.
_STATISTICS = {
    "": r"difference|uniqueness|^u2$|^com$|^initial$",
    "cumulative_ratios": r"cumul|kumul|\bcum\b|累[计积計積]",
    "contributions": r"communal|kommunal|^h[2²]$|^extra[ck]tion$|共同度|公因子方差",
    "ratios": r"%|percent|\bprop|share|\bratios?\b|\bpct\b|贡献率|百分比",
    "deviations": r"standard dev|\bs?dev\b|\bsd\b|\bstd|标准差",
    "singular_values": r"singular",
    "variances": r"eigen|^eig\b|^total$|latent|lambda|λ|^gesamt$|^ss loadings$|特征[值根]|总计|合计",
    "mean": r"^(means?|mu|cent(er|re))$|平均值|均值",
    "explained": r"varian|explained|inertia",  # a variance, or its share if the table has eigenvalues too
}
_NUMBERED = re.compile(r"\[?,?([^\W\d_]*)[ ._]*(\d+),?\]?(?:\s*[(:].*)?")
_COMPONENT_PREFIX = re.compile(r"(?i)pca?|[rt]c|cp|comp\w*|prin|dim\w*|fa[ck]tor|f|axis|y|komponente|主?成分")


def classify_statistic(label: str) -> str | None:
    """Return the output that a row or a column with this label holds, if the label names one."""
    words = re.sub(r"[._\s]+", " ", label.casefold()).strip()
    return next((output for output, pattern in _STATISTICS.items() if re.search(pattern, words)), None)


def is_component_label(label: str) -> bool:
    numbered = _NUMBERED.fullmatch(label)
    return bool(numbered and _COMPONENT_PREFIX.fullmatch(numbered[1]))


def is_name(label: str) -> bool:
    """Return whether the label is text other than a prefix and a number."""
    return bool(label) and not _NUMBERED.fullmatch(label)


def parse_indices(labels: Sequence[str]) -> list[int] | None:
    """Return indices from 0, if every label ends in a number, as "PC2", "[3,]" or pandas' "0" do."""
    numbers = [int(numbered[2]) for label in labels if (numbered := _NUMBERED.fullmatch(label))]
    offset = 0 not in numbers
    return [number - offset for number in numbers] if numbers and len(numbers) == len(labels) else None


def match_names(labels: Sequence[str], names: Sequence[str]) -> list[int | None]:
    """Return the index in `names` of each label. Case and punctuation count only where they must."""
    indices: dict[str, int] = {}
    for key in (normalize_label, str):
        keys = list(map(key, names))
        counts = Counter(keys)
        indices |= {name: index for index, name in enumerate(keys) if name and counts[name] == 1}
    return [indices.get(label, indices.get(normalize_label(label))) for label in labels]
