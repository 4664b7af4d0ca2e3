"""A lesson's one plot: correct digits against its parameter."""

from __future__ import annotations

from itertools import cycle

from matplotlib.figure import Figure

from pca_conformance.analysis.plots import COLORS, create_plot
from pca_conformance.lessons.model import Sweep

PLOT_LABEL = "pca-conformance lesson"  # stored as the image's title, by which the file is recognised
# Hollow markers of different shapes keep curves apart where they coincide, and in grey print.
_STYLES = ("o-", "s--", "^-.", "D:", "v-")


def plot_sweep(sweep: Sweep) -> Figure:
    """Plot each curve of correct digits against the parameter."""
    figure, axes = create_plot(f"Correct digits of {sweep.subject}", sweep.parameter, "correct digits")
    figure.set_label(PLOT_LABEL)
    for (label, digits), style, color in zip(sweep.curves.items(), cycle(_STYLES), cycle(COLORS)):
        axes.plot(sweep.parameter_values, digits, style, color=color, markerfacecolor="none", label=label)
    if sweep.logarithmic:
        axes.set_xscale("log")
    else:
        axes.set_xticks(sweep.parameter_values)
    top = 16 if max(map(max, sweep.curves.values())) > 12 else 12
    axes.set(ylim=(-0.6, top + 0.6), yticks=range(0, top + 1, 2))
    figure.legend(loc="outside lower center", ncols=2 if len(sweep.curves) == 4 else 3, frameon=False)
    return figure
