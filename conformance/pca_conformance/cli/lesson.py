"""`pca-conformance lesson [NAME]`."""

from __future__ import annotations

import argparse
from pathlib import Path

from pca_conformance.lessons import TITLES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="the lesson to run; without it, list them")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--plot", type=Path, metavar="FILE", help="also save its plot, as PNG, SVG or PDF")
    output.add_argument("--pages", type=Path, metavar="DIR", help="write Markdown pages with plots instead")


def run_command(arguments: argparse.Namespace) -> int:
    if arguments.pages:
        from pca_conformance.lessons.pages import write_pages

        write_pages(arguments.pages, [arguments.name] if arguments.name else TITLES)
        print(f"Wrote {arguments.pages / 'README.md'} and the pages beside it.")
    elif arguments.name:
        _print_lesson(arguments.name, arguments.plot)
    elif arguments.plot:
        raise ValueError("--plot needs the name of a lesson")
    else:
        for name, title in TITLES.items():
            print(f"{name:<22}{title}")
    return 0


def _print_lesson(name: str, plot_path: Path | None) -> None:
    from pca_conformance.lessons.document import run_lesson
    from pca_conformance.lessons.terminal import format_lesson

    document = run_lesson(name)
    if plot_path:
        from pca_conformance.analysis.plots import render_plot
        from pca_conformance.lessons.plot import plot_sweep
        from pca_vectors.output_files import check_output_paths, write_files

        check_output_paths([plot_path])
        write_files([(plot_path, render_plot(plot_sweep(document.sweep), plot_path))])
    print(format_lesson(document))
