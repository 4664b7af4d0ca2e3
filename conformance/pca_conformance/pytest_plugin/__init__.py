"""The pytest entry point. It is loaded in every pytest run, so it does nothing until the suite is requested.

`--impl` is not registered, since a user's conftest may have an option of that name. When the target is the
suite, the word is rewritten to `--pca-impl`.
"""

from __future__ import annotations

import importlib.util
import os
from collections.abc import Generator

import pytest

_TARGETS = ("conformance", "pca_conformance")
SELECTORS = pytest.StashKey[list[str]]()  # what follows "::" in each target; empty for the whole suite


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("pca-conformance").addoption(
        "--pca-impl",
        metavar="SPEC",
        help="judge this PCA implementation; after `pytest conformance` it may be written --impl",
    )


def _is_impl_option(word: str) -> bool:
    return word.partition("=")[0] == "--impl"


def _get_target(word: str) -> str:
    return os.path.normpath(word.partition("::")[0])


def is_users_target(target: str, pyargs: bool = False) -> bool:
    """Return whether a directory of that name, or with `pyargs` a package, exists and is not this one's."""
    if target == "pca_conformance" or os.path.isdir(os.path.join(target, "pca_conformance")):
        return False
    return os.path.exists(target) or bool(pyargs and importlib.util.find_spec(target))


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Generator[None, None, None]:
    yield  # the user's conftest has added its options now
    has_own_option = bool(early_config.known_args_namespace.pca_impl)
    if not (has_own_option or any(_get_target(word) in _TARGETS for word in args)):
        return
    parsed = parser.parse_known_args([word for word in args if not _is_impl_option(word)])
    targets = [word for word in parsed.file_or_dir if _get_target(word) in _TARGETS]
    if not has_own_option:
        # A user's own target stays theirs, unless `--impl` is given and they have no such option.
        has_impl = any(map(_is_impl_option, parser.parse_known_and_unknown_args(args)[1]))
        if all(is_users_target(_get_target(word), parsed.pyargs) and not has_impl for word in targets):
            return
        args[:] = [f"--pca-{word[2:]}" if _is_impl_option(word) else word for word in args]
    for word in targets:  # the suite is not a path, so pytest must not look for it
        del args[len(args) - 1 - args[::-1].index(word)]
    early_config.stash[SELECTORS] = [word.partition("::")[2] for word in targets]
    from pca_conformance.pytest_plugin import options

    early_config.pluginmanager.register(options, "pca-conformance-options")
