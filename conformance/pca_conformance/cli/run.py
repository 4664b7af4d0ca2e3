"""`pca-conformance run`: the suite under pytest, apart from the host project's pytest settings."""

from __future__ import annotations

import argparse
import importlib.util
import os

from pca_conformance.candidates.specs import resolve_spec
from pca_conformance.engine.settings import RUN_OPTIONS, format_run_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--impl", metavar="SPEC", help="an adapter, module, module:name, file.py:name or exec:COMMAND"
    )
    for name, keywords in RUN_OPTIONS.items():
        parser.add_argument(f"--{name}", f"--conformance-{name}", **keywords)
    parser.epilog = "Other options, such as -k, -x and -v, go to pytest."
    parser.allow_abbrev = False
    parser.set_defaults(pytest_arguments=[])


def run_command(arguments: argparse.Namespace) -> int:
    isolation = ["-c", os.devnull, "--rootdir", ".", "--noconftest"]
    words = ["pca_conformance", *isolation, "-p", "pca_conformance.pytest_plugin"]
    if arguments.impl:
        resolve_spec(arguments.impl)
        words.append(f"--pca-impl={arguments.impl}")
    words += format_run_options({name: getattr(arguments, name.replace("-", "_")) for name in RUN_OPTIONS})
    extra = arguments.pytest_arguments
    if any(word.startswith(("-n", "--numprocesses")) for word in extra) and importlib.util.find_spec("xdist"):
        words += ["-p", "xdist.plugin"]
    for name in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS"):
        os.environ.pop(name, None)
    import pytest

    return int(pytest.main([*words, "--disable-plugin-autoload", *extra]))
