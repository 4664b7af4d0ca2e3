"""The `pca-conformance` command. It imports only the subcommand that was asked for, to start fast."""

from __future__ import annotations

import argparse
import errno
import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from pca_conformance.model.verdict import ExitStatus

COMMANDS = {
    "run": "judge a PCA implementation",
    "probe": "show what the suite understands of an implementation",
    "batch": "judge a directory of submissions, or several implementations",
    "compare": "put reports side by side",
    "audit": "count an implementation's correct digits on your own data",
    "analyze": "print the proved PCA of a data table or a matrix",
    "vectors": "list, show, export, generate or verify the golden vectors",
    "lesson": "run a lesson on a numerical pitfall",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(ExitStatus.USAGE_ERROR, f"{self.prog}: {message} (see --help)\n")


def _parse_arguments(words: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(prog="pca-conformance", description="Judge PCA implementations against proved digits.")
    parser.add_argument("--version", action="store_true", help="print the version and stop")
    subparsers = parser.add_subparsers(metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary.capitalize() + ".")
        if words and words[0] == name:
            module = importlib.import_module(f"pca_conformance.cli.{name}")
            module.add_arguments(subparser)
            subparser.set_defaults(run_command=module.run_command)
    arguments, unknown = parser.parse_known_args(words)
    if hasattr(arguments, "pytest_arguments"):
        arguments.pytest_arguments = unknown
    elif unknown:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    if arguments.version:
        from importlib.metadata import version

        print(version("pca-conformance"))
        parser.exit()
    if not hasattr(arguments, "run_command"):
        parser.error("name a command: " + ", ".join(COMMANDS))
    return arguments


def main(words: Sequence[str] | None = None) -> int:
    """Run one subcommand. Invalid input gives one line on standard error and status 4."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # formulas and users' names, whatever the locale
    arguments = _parse_arguments(sys.argv[1:] if words is None else words)
    try:
        status: int = arguments.run_command(arguments)
        sys.stdout.flush()
    except (ValueError, OSError, ArithmeticError) as error:
        # A reader such as `head` has closed the pipe. Windows reports that as EINVAL.
        if isinstance(error, OSError) and error.errno in (errno.EPIPE, errno.EINVAL) and not error.filename:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return ExitStatus.FAILURE
        print(f"pca-conformance: {error}", file=sys.stderr)
        return ExitStatus.USAGE_ERROR
    except KeyboardInterrupt:
        return ExitStatus.INTERRUPTED
    return status
