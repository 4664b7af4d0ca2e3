"""The one merge of configuration files and options. This module imports nothing heavy."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pca_conformance.model.declaration import Declaration

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


@dataclass(frozen=True)
class Profile:
    example_count: int  # in each search
    is_textbook: bool = False  # only ordinary float64 data, and the book's clauses
    has_more_sizes: bool = False  # inputs of up to ten million entries
    has_tables: bool = False  # inputs of gigabytes


PROFILES = {
    "default": Profile(40),
    "thorough": Profile(2500, has_more_sizes=True),
    "large": Profile(40, has_more_sizes=True, has_tables=True),
    "textbook": Profile(20, is_textbook=True),
}

# `--conformance-NAME` under pytest, `--NAME` under `pca-conformance run`, and keywords of `check`.
RUN_OPTIONS: dict[str, dict[str, Any]] = {
    "config": {"metavar": "FILE", "help": "a TOML file of declarations and settings"},
    "profile": {
        "choices": tuple(PROFILES),
        "help": "thorough searches for longer; large fits gigabytes; textbook marks homework",
    },
    "json": {"metavar": "FILE", "help": "write the report as JSON"},
    "html": {"metavar": "FILE", "help": "write the report as one HTML page"},
    "known-failures": {"metavar": "FILE", "help": "failures listed in this file do not fail the run"},
    "write-known-failures": {"action": "store_true", "help": "write this run's failures to that file"},
    "vectors": {"metavar": "DIR", "action": "append", "help": "add a directory of your own vectors"},
    "replay": {"metavar": "FILE", "action": "append", "help": "run only this saved case"},
    "seed": {"metavar": "N", "type": int, "help": "the seed of the search"},
    "time-limit": {"metavar": "SECONDS", "type": float, "help": "for one fit"},
    "in-process": {
        "action": "store_true",
        "help": "use no worker process, as for a debugger; --pdb implies it",
    },
}


@dataclass(frozen=True)
class Settings:
    impl: str | None = None
    config: Path | None = None  # the file that was read
    profile: str = "default"
    json: Path | None = None
    html: Path | None = None
    known_failures: Path | None = None
    write_known_failures: bool = False
    vectors: tuple[Path, ...] = ()
    replay: tuple[Path, ...] = ()
    seed: int = 0
    in_process: bool = False
    declared: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.profile not in PROFILES:
            raise ValueError(f"profile must be one of {tuple(PROFILES)}, not {self.profile!r}")
        if self.write_known_failures and not self.known_failures:
            raise ValueError("name the known-failures file to write, with --conformance-known-failures=FILE")
        if self.write_known_failures and self.replay:
            raise ValueError("a replay is a partial run, and cannot write the known-failures file")
        Declaration().merge(self.declared)


def format_run_options(values: Mapping[str, Any]) -> list[str]:
    """Return the pytest arguments for `values`, whose keys are those of RUN_OPTIONS."""
    return [
        f"--conformance-{name}" + ("" if item is True else f"={item}")
        for name, value in values.items()
        for item in filter(None, value if isinstance(value, list) else [value])
    ]


def resolve_settings(options: Mapping[str, Any], search_pyproject: bool = True) -> Settings:
    """Merge a configuration file and `options`, which win. An option that is None is unset.

    Keys that are not fields of Settings are declarations. Without a `config`, the nearest pyproject.toml is
    read if `search_pyproject`, unless it names another `impl`.
    """
    given = {name.replace("-", "_"): value for name, value in options.items() if value is not None}
    candidates = (directory / "pyproject.toml" for directory in (Path.cwd(), *Path.cwd().parents))
    path = given.get("config") or next(filter(Path.is_file, candidates if search_pyproject else ()), None)
    stored = _read_config(Path(path)) if path else {}
    if "config" not in given and "impl" in given and stored.get("impl", given["impl"]) != given["impl"]:
        stored = {}
    return _make_settings(
        stored | given | {"config": path, "vectors": _list_paths(stored, given, key="vectors")}
    )


def _list_paths(*sources: Mapping[str, Any], key: str) -> tuple[Path, ...]:
    values = (source.get(key, ()) for source in sources)
    return tuple(
        Path(name) for value in values for name in (value if isinstance(value, list | tuple) else [value])
    )


def _make_settings(keys: dict[str, Any]) -> Settings:
    names = Settings.__dataclass_fields__.keys() - {"declared"}
    fields = {name: value for name, value in keys.items() if name in names}
    fields |= {
        name: Path(keys[name]) for name in ("config", "json", "html", "known_failures") if keys.get(name)
    }
    fields["replay"] = _list_paths(keys, key="replay")
    return Settings(**fields, declared={name: value for name, value in keys.items() if name not in names})


def _read_config(path: Path) -> dict[str, Any]:
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        table = document.get("tool", {}).get(
            "pca-conformance", {} if path.name == "pyproject.toml" else document
        )
        keys = {key.replace("-", "_"): value for key, value in table.items()}
        settings = {name: keys.pop(name) for name in ("impl", "profile", "known_failures") if name in keys}
        for name, value in settings.items():
            if not isinstance(value, str):
                raise ValueError(f"{name} must be a string, not {value!r}")
        if "known_failures" in settings:
            settings["known_failures"] = path.parent / settings["known_failures"]
        directories = [path.parent / name for name in _list_paths(keys, key="vectors")]
        keys.pop("vectors", None)
        Settings(**settings, declared=keys)
    except (ValueError, TypeError) as error:
        raise ValueError(f"{path}: {error}") from None
    return keys | settings | {"vectors": directories}
