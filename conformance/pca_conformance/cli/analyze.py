"""`pca-conformance analyze FILE`."""

from __future__ import annotations

import argparse
import json
import re
from decimal import Decimal
from pathlib import Path

from pca_conformance.cli.table_arguments import add_table_arguments, parse_count, read_table_file


def _parse_threshold(text: str) -> str:
    if match := re.fullmatch(r"([0-9]*\.?[0-9]+)(%?)", text):
        share = Decimal(match[1] + ("e-2" if match[2] else ""))
        if 0 < share <= 1:
            return f"{share:f}"
    raise argparse.ArgumentTypeError(f"{text!r} is not a share such as 0.85 or 85%")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--standardize", action="store_true", help="analyse correlations, not covariances")
    add("--ddof", type=parse_count, default=1, metavar="N", help="divide by n − N (default: 1)")
    add("--digits", type=parse_count, default=6, metavar="N", help="digits to prove and print (default: 6)")
    add(
        "--threshold", type=_parse_threshold, default="0.85", metavar="SHARE", help="to reach (default: 0.85)"
    )
    add("-k", "--components", type=parse_count, metavar="K", help="keep and show this many components")
    add("--json", action="store_true", help="print JSON, with numbers as strings")
    add("--scores", type=Path, metavar="FILE", help="write the scores, as CSV or TSV")
    add("--loadings", type=Path, metavar="FILE", help="write the loadings, as CSV or TSV")
    add("--scree-plot", type=Path, metavar="FILE", help="plot the shares, as PNG, SVG or PDF")
    add("--score-plot", type=Path, metavar="FILE", help="plot the scores on the first two components")
    add("--loading-plot", type=Path, metavar="FILE", help="plot the loadings on the first two components")
    add("--biplot", type=Path, metavar="FILE", help="plot the scores, with an arrow for each variable")
    add_table_arguments(parser)


def run_command(arguments: argparse.Namespace) -> int:
    from pca_conformance.analysis import exports
    from pca_conformance.analysis.result import analyze_table
    from pca_conformance.analysis.text import format_analysis
    from pca_vectors.output_files import Content, check_output_paths, write_files

    formatters = [(arguments.scores, exports.format_scores), (arguments.loadings, exports.format_loadings)]
    formatters = [(path, formatter) for path, formatter in formatters if path]
    for path, _ in formatters:
        exports.get_delimiter(path)
    plot_paths = [arguments.scree_plot, arguments.score_plot, arguments.loading_plot, arguments.biplot]
    plotters = []
    if any(plot_paths):  # matplotlib is slow to import
        from pca_conformance.analysis import plots

        functions = [plots.plot_scree, plots.plot_scores, plots.plot_loadings, plots.plot_biplot]
        plotters = [(path, plotter) for path, plotter in zip(plot_paths, functions, strict=True) if path]
        for path, _ in plotters:
            plots.get_plot_format(path)

    table = read_table_file(arguments)
    check_output_paths([path for path, _ in (*formatters, *plotters)], [table.path])
    if table.kind == "matrix" and (arguments.scores or arguments.score_plot or arguments.biplot):
        raise ValueError(f"{table.path} was read as a matrix, which has no observations and so no scores")
    options = {name: getattr(arguments, name) for name in ("digits", "standardize", "ddof", "threshold")}
    analysis = analyze_table(table, components=arguments.components, **options)
    if plotters and not analysis.result.rank:
        raise ValueError(f"{table.path}: nothing varies, so there is nothing to plot")
    outputs: list[tuple[Path, Content]] = [
        (path, formatter(analysis, path)) for path, formatter in formatters
    ]
    outputs += [(path, plots.render_plot(plotter(analysis), path)) for path, plotter in plotters]
    write_files(outputs)
    print(json.dumps(analysis.to_json(), indent=1) if arguments.json else format_analysis(analysis))
    return 0
