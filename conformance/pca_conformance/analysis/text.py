"""The textbook's tables. Every figure is a string that the reference has rounded and proved."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal

import numpy as np
from tabulate import tabulate

from pca_conformance.analysis.result import Analysis, select_largest_weights

_WIDTH = 110
_SHOWN_COMPONENTS = (6, 8)  # the fewest and the most whose axes are shown, unless -k is given
_MAX_ROWS = 30  # of any table
_ABRIDGED_ROWS = 15  # of a table that has more
_MAX_LABEL_LENGTH = 40
_MAX_CLUSTERS = 5


def _format_table(caption: str, labels: Sequence[str], columns: Mapping[str, Sequence[str]]) -> list[str]:
    """Return the lines of a table. Columns that do not fit in `_WIDTH` continue in a block below."""
    labels = [label if len(label) <= _MAX_LABEL_LENGTH else f"{label[:25]}…{label[-14:]}" for label in labels]

    def format_block(names: Sequence[str]) -> list[str]:
        rows = zip(labels, *(columns[name] for name in names), strict=True)
        alignments = ["left", *["decimal"] * len(names)]
        table = tabulate(rows, ["", *names], "plain", disable_numparse=True, colalign=alignments)
        return [f"  {line}" for line in table.splitlines()]

    blocks: list[list[str]] = [[]]
    width = margin = max(map(len, labels)) + 2
    for name, figures in columns.items():
        column_width = max(len(name) + 1, *map(len, figures)) + 3
        if blocks[-1] and width + column_width > _WIDTH:
            blocks.append([])
            width = margin
        blocks[-1].append(name)
        width += column_width
    return [caption, *(line for block in blocks for line in format_block(block))]


def _format_expression(name: str, weights: Sequence[str], variables: Sequence[str]) -> list[str]:
    terms = [
        f"{'-' if weight.startswith('-') else '+'} {weight.removeprefix('-')}·{variable}"
        for weight, variable in zip(weights, variables, strict=True)
        if weight != "0"
    ] or ["+ 0"]
    lines = [f"  {name} = " + terms[0].removeprefix("+ ").replace("- ", "-", terms[0].startswith("-"))]
    for term in terms[1:]:
        if len(lines[-1]) + len(term) >= _WIDTH:
            lines.append(" " * (len(name) + 4))
        lines[-1] += " " + term
    return lines


def _is_correlation(analysis: Analysis) -> bool:
    table = analysis.table
    unit_diagonal = table.kind == "matrix" and all(Decimal(str(x)) == 1 for x in table.cells.diagonal())
    return analysis.standardize or unit_diagonal


def _format_preamble(analysis: Analysis) -> list[str]:
    table, result = analysis.table, analysis.result
    matrix = "correlation" if _is_correlation(analysis) else "covariance"
    divisor = f", with divisor n{f' − {analysis.ddof}' * bool(analysis.ddof)}" * (table.kind == "data")
    return [
        *table.describe(),
        *(f"Adjusted: {sentence}." for sentence in result.adjustments),
        f"PCA of the {matrix} matrix{divisor}. Every figure is proved and correctly rounded.",
    ]


def _format_remarks(analysis: Analysis) -> Iterator[str]:
    result = analysis.result
    if analysis.threshold_count is None:
        yield "Nothing varies, so shares and loadings are 0/0, written nan."
        return
    percent = f"{(Decimal(analysis.threshold) * 100).normalize():f}%"
    reach = "component reaches" if analysis.threshold_count == 1 else "components reach"
    total = result.rounded("total_variance")
    yield f"The total variance is {total}. {analysis.threshold_count} {reach} {percent} of it."
    clusters = [cluster for cluster in result.clusters if len(cluster) > 1]
    for cluster in clusters[:_MAX_CLUSTERS]:
        members = f"y{cluster[0] + 1} {'and' if len(cluster) == 2 else 'to'} y{cluster[-1] + 1}"
        yield f"{members} have exactly equal variances: any orthonormal basis of their subspace would do."
    if len(clusters) > _MAX_CLUSTERS:
        yield f"{len(clusters) - _MAX_CLUSTERS} more groups have equal variances; --json lists them."
    if 0 in result.column_variances:
        yield "A constant variable has no correlations: its loadings are 0/0, written nan."


def _format_components(analysis: Analysis) -> list[str]:
    result, count = analysis.result, len(analysis.result.variances)
    indices, caption = list(range(count)), "Components"
    if count > max(_MAX_ROWS, analysis.requested_count or 0):
        leading = range(max(_ABRIDGED_ROWS, analysis.requested_count or 0))
        indices = sorted({*leading, (analysis.threshold_count or 1) - 1})
        caption = f"Components ({len(indices)} of {count:,}; --json has all)"
    fields = {"variance": "variances", "share": "ratios", "cumulative share": "cumulative_ratios"}
    columns = {title: np.take(result.rounded(field), indices).tolist() for title, field in fields.items()}
    return _format_table(caption, [f"y{k + 1}" for k in indices], columns)


def _format_sections(analysis: Analysis) -> Iterator[list[str]]:
    table, result, retained_count = analysis.table, analysis.result, analysis.retained_count
    shown_count = analysis.requested_count or min(
        np.clip(retained_count, *_SHOWN_COMPONENTS), len(result.variances)
    )
    shown = [f"y{k + 1}" for k in range(shown_count)]
    is_abridged = len(table.names) > _MAX_ROWS
    variables = list(range(len(table.names)))
    yield _format_preamble(analysis)
    if is_abridged:
        weights = np.array([result.components[k] for k in range(shown_count)], dtype=float)
        variables = select_largest_weights(weights, _ABRIDGED_ROWS)
        yield [
            f"The tables show {len(variables)} of {len(table.names):,} variables: those with the largest "
            "weights in the components shown.",
            "--loadings FILE and --json have all.",
        ]
    names = [table.names[j] for j in variables]

    def format_entries(field: str, *indices: int) -> list[str]:
        figures = result.rounded(field, *indices)
        return [figures[j] for j in variables]

    if table.kind == "data":
        moments = {"mean": format_entries("mean"), "variance": format_entries("column_variances")}
        yield _format_table("Variables", names, moments)
    yield _format_components(analysis)
    yield list(_format_remarks(analysis))

    axes = {y: format_entries("components", k) for k, y in enumerate(shown)}
    qualifier = f" of the first {len(shown)} components" * (len(shown) < len(result.variances))
    yield _format_table(f"Unit axes{qualifier} (the sign of each is arbitrary)", names, axes)
    loadings = {y: format_entries("loadings", k) for k, y in enumerate(shown)}
    contribution = "contribution of y1" + {1: "", 2: ", y2"}.get(retained_count, f" to y{retained_count}")
    loadings[contribution] = format_entries("communalities", retained_count)
    yield _format_table("Loadings (correlations of components with variables)", names, loadings)

    if not is_abridged:
        scaling = "standardised" if _is_correlation(analysis) else "centred"
        yield [
            f"Components in terms of the {scaling} variables",
            *(line for y, axis in axes.items() for line in _format_expression(y, axis, names)),
        ]
    if table.kind == "data" and table.array.shape[0] <= _MAX_ROWS:
        scores = zip(*analysis.format_scores(len(shown)), strict=True)
        yield _format_table("Scores", analysis.row_labels, dict(zip(shown, scores, strict=True)))


def format_analysis(analysis: Analysis) -> str:
    """Return the text that `pca-conformance analyze` prints."""
    return "\n\n".join("\n".join(section) for section in _format_sections(analysis))
