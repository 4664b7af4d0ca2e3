"""The plots of `analyze`, and the style that all plots share. No window and no global state is used."""

from __future__ import annotations

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.patches import Circle
from matplotlib.ticker import MaxNLocator, PercentFormatter
from matplotlib.transforms import Bbox

from pca_conformance.analysis.result import Analysis, select_largest_weights

COLORS = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#444444")  # distinguishable with colour blindness
_MAX_LABELS = 40
_MAX_ARROWS = 16
_LABEL_SIZE = 8  # points


def create_plot(title: str, x_label: str, y_label: str) -> tuple[Figure, Axes]:
    """Create a figure in the style that all plots share."""
    figure = Figure(figsize=(7.2, 4.4), dpi=110, layout="constrained")
    axes = figure.add_subplot(title=title, xlabel=x_label, ylabel=y_label, axisbelow=True)
    axes.grid(color="0.9")
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def get_plot_format(path: Path) -> str:
    """Return the image format that the suffix of `path` names."""
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise ValueError(f"{path}: a plot is written to a .png, .svg or .pdf file")
    return path.suffix[1:].lower()


def render_plot(figure: Figure, path: Path) -> bytes:
    """Return the content of an image file in the format that the suffix of `path` names."""
    file = io.BytesIO()
    figure.savefig(file, format=get_plot_format(path), metadata={"Title": str(figure.get_label())})
    return file.getvalue()


def plot_scree(analysis: Analysis) -> Figure:
    """Plot the share and the cumulative share of each component."""
    figure, axes = create_plot("Scree plot", "component", "share of the total variance")
    result, threshold = analysis.result, float(analysis.threshold)
    numbers = np.arange(1, len(result.variances) + 1)
    axes.bar(numbers, np.array(result.ratios, dtype=float), color=COLORS[1], label="share")
    cumulative = np.array(result.cumulative_ratios, dtype=float)
    axes.plot(
        numbers,
        cumulative,
        "o-" if len(numbers) <= _MAX_LABELS else "-",
        color=COLORS[0],
        markersize=4,
        label="cumulative share",
    )
    reached = f"{100 * threshold:g}%, reached at k = {analysis.threshold_count}"
    axes.axhline(threshold, color=COLORS[4], linestyle="--", linewidth=1, label=reached)
    axes.set(xlim=(0.4, len(numbers) + 0.6), ylim=(0, 1.04))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure


def _compute_plot_scores(analysis: Analysis) -> np.ndarray:
    """In floats, on the proved axes: a plot shows three digits, and may have a million points."""
    result = analysis.result
    centred = analysis.table.floats("float64") - np.array(result.mean, dtype=float)
    centred -= centred.mean(axis=0)  # the mean was proved to `digits` only
    if analysis.standardize:
        centred /= np.sqrt(np.array(result.column_variances, dtype=float))
    return np.asarray(centred @ np.array(result.components[:2], dtype=float).T)


def _can_draw(text: str) -> bool:
    font = get_font(findfont(FontProperties()))
    return all(font.get_char_index(ord(character)) for character in text)


def _format_axis_titles(analysis: Analysis) -> list[str]:
    return [f"y{k + 1} ({float(share):.1%})" for k, share in enumerate(analysis.result.ratios[:2])]


def _format_labels(labels: Sequence[str], prefix: str = "") -> list[str]:
    """Shorten the labels, or replace them by numbers if the font lacks their script."""
    if not _can_draw("".join(set("".join(labels)))):
        return [f"{prefix}{number}" for number in range(1, len(labels) + 1)]
    return [label if len(label) <= 24 else label[:23] + "…" for label in labels]


def _annotate_points(axes: Axes, points: np.ndarray, labels: Sequence[str], colors: Sequence[str]) -> None:
    """Label each point on its outer side, at the nearest height where no earlier label is covered."""
    figure = axes.figure
    assert isinstance(figure, Figure)
    figure.draw_without_rendering()  # fixes the limits and the layout
    boxes: list[Bbox] = []
    for point, label, color in zip(points, labels, colors, strict=True):
        side = 1 if point[0] >= 0 else -1
        text = axes.annotate(label, point, (5 * side, 0), textcoords="offset points", annotation_clip=False)
        text.set(
            size=_LABEL_SIZE, color=color, parse_math=False, va="center", ha="left" if side > 0 else "right"
        )
        text.set_in_layout(False)
        for step in (0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6, -6, 0):
            text.set_position((5 * side, step * (_LABEL_SIZE / 2 + 1)))
            if not text.get_window_extent().count_overlaps(boxes):
                break
        boxes.append(text.get_window_extent())


def _draw_scores(axes: Axes, scores: np.ndarray) -> None:
    is_small, opacity = len(scores) <= _MAX_LABELS, 1 if len(scores) < 1000 else 0.3
    size = 5 if is_small else 2.5
    axes.plot(*scores.T, "o", ms=size, mew=0, color=COLORS[1], alpha=opacity, rasterized=not is_small)
    if is_small:
        axes.update_datalim(scores + (scores - scores.mean(axis=0)) * [0.15, 0])  # room for the labels


def _draw_arrows(axes: Axes, tips: np.ndarray) -> None:
    style = {"arrowstyle": "-|>", "color": COLORS[0], "shrinkA": 0, "shrinkB": 0, "linewidth": 1}
    for tip in tips:
        axes.annotate("", tip, (0, 0), arrowprops=style)
    axes.update_datalim(tips * [1.5, 1.05])  # room for the labels


def _format_title(title: str, shown_count: int, variable_count: int) -> str:
    return title + f" (arrows for {shown_count} of {variable_count:,} variables)" * (
        shown_count < variable_count
    )


def plot_scores(analysis: Analysis) -> Figure:
    """Plot the observations on the first two components."""
    scores, titles = _compute_plot_scores(analysis), _format_axis_titles(analysis)
    if len(titles) == 1:
        scores, titles = np.column_stack([np.arange(1, len(scores) + 1), scores]), ["row", *titles]
    figure, axes = create_plot("Scores", *titles)
    _draw_scores(axes, scores)
    if titles[0] != "row":
        axes.set_aspect("equal", adjustable="datalim")  # preserves distances
    axes.margins(0.08)
    if len(scores) <= _MAX_LABELS:
        _annotate_points(axes, scores, _format_labels(analysis.row_labels), ["black"] * len(scores))
    return figure


def plot_loadings(analysis: Analysis) -> Figure:
    """Plot each variable at its correlations with the first two components, inside the unit circle."""
    result, titles = analysis.result, _format_axis_titles(analysis)
    loadings = np.array([result.loadings[k] for k in range(len(titles))], dtype=float).T
    varying = np.flatnonzero(~np.isnan(loadings[:, 0]))  # a constant variable has no correlations
    loadings = np.nan_to_num(np.pad(loadings, [(0, 0), (0, 2 - len(titles))]))
    shown = [j for j in select_largest_weights(loadings.T, _MAX_ARROWS) if j in varying]
    title = _format_title("Loadings", len(shown), len(loadings))
    figure, axes = create_plot(title, *[*titles, ""][:2])
    figure.set_size_inches(7.2, 5.6)
    axes.add_patch(Circle((0, 0), 1, fill=False, color=COLORS[4], linewidth=0.8))
    is_small = len(loadings) < 1000
    axes.plot(
        *loadings[varying].T,
        "o",
        ms=3,
        mew=0,
        color=COLORS[4],
        alpha=0.5 if is_small else 0.15,
        rasterized=not is_small,
    )
    _draw_arrows(axes, loadings[shown])
    ticks = np.linspace(-1, 1, 5)
    axes.set(xlim=(-1.6, 1.6), ylim=(-1.15, 1.15), xticks=ticks, yticks=ticks, aspect="equal")
    names = _format_labels(analysis.table.names, "x")
    _annotate_points(axes, loadings[shown], [names[j] for j in shown], ["black"] * len(shown))
    return figure


def plot_biplot(analysis: Analysis) -> Figure:
    """Plot the scores, with an arrow for each variable's weights in the first two unit axes.

    The arrows share one scale, so a point's projection on an arrow approximates its value of that variable.
    """
    scores, titles = _compute_plot_scores(analysis), _format_axis_titles(analysis)
    if len(titles) < 2:
        raise ValueError("a biplot needs two components, and this table has one")
    weights = np.array([analysis.result.components[k] for k in range(2)], dtype=float).T
    shown = select_largest_weights(weights.T, _MAX_ARROWS)
    scale = 0.9 * np.hypot(*scores.T).max() / np.hypot(*weights.T).max()
    figure, axes = create_plot(_format_title("Biplot", len(shown), len(weights)), *titles)
    figure.set_size_inches(7.2, 5.6)
    _draw_scores(axes, scores)
    _draw_arrows(axes, scale * weights[shown])
    axes.set_aspect("equal", adjustable="datalim")
    functions = (lambda x: x / scale, lambda x: x * scale)
    secondary_axes = [axes.secondary_xaxis("top", functions), axes.secondary_yaxis("right", functions)]
    for secondary in secondary_axes:
        secondary.tick_params(colors=COLORS[0])
    secondary_axes[1].set_ylabel("weight in the unit axis", color=COLORS[0])
    names = _format_labels(analysis.table.names, "x")
    row_labels = _format_labels(analysis.row_labels) if len(scores) <= _MAX_LABELS else []
    points = np.vstack([scale * weights[shown], scores[: len(row_labels)]])
    colors = [COLORS[0]] * len(shown) + ["black"] * len(row_labels)
    _annotate_points(axes, points, [*(names[j] for j in shown), *row_labels], colors)
    return figure
