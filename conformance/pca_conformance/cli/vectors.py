"""`pca-conformance vectors`: list, show, export, make, generate and verify golden vectors."""

from __future__ import annotations

import argparse
import re
import textwrap
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING

from pca_conformance.cli.table_arguments import add_table_arguments, parse_count, read_table_file
from pca_conformance.model.errors import format_suggestion

if TYPE_CHECKING:
    from pca_vectors.codec import AnyVector

MAX_SHOWN_ENTRIES = 8  # rows and columns of a table in `show`
DISPLAY_DIGITS = 8
COMPLEX_SUBDIRECTORY = "complex"  # readers of DIR/*.json never see a complex vector
IDS_HELP = "ids, or patterns such as 'mean-*' (default: all)"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    parsers = {}
    for name, action in {
        "list": _list_vectors,
        "tags": _list_tags,
        "show": _show_vector,
        "export": _export_vectors,
        "make": _make_vector,
        "verify": _verify_vectors,
        "generate": _generate_vectors,
    }.items():
        parsers[name] = actions.add_parser(name, help=action.__doc__, description=action.__doc__)
        parsers[name].set_defaults(action=action)

    parsers["show"].add_argument("vector", metavar="ID", help="a bundled vector's id, or a vector file")
    parsers["show"].add_argument("--json", action="store_true", help="print the file itself")
    parsers["export"].add_argument("out", metavar="DIR", type=Path, help="the directory to write to")
    parsers["export"].add_argument("--expand", action="store_true", help="write recipes out as rows")
    parsers["verify"].add_argument(
        "paths",
        metavar="DIR",
        nargs="*",
        type=Path,
        help="directories or files (default: the bundled corpus)",
    )
    add = parsers["generate"].add_argument
    add("--check", action="store_true", help="write nothing; exit 1 unless the files are current")
    add(
        "--method",
        choices=("jacobi", "svd", "refine"),
        help="the solver for every vector (default: refine, and the other two for published examples)",
    )
    add(
        "--out",
        metavar="DIR",
        type=Path,
        help="the directory to write or check (default: the bundled corpus)",
    )
    for name in ("list", "generate"):
        parsers[name].add_argument("ids", metavar="ID", nargs="*", help=IDS_HELP)
    # With "*", argparse would settle on no ids as soon as an option followed DIR.
    parsers["export"].add_argument("ids", metavar="ID", nargs="+", default=[], help=IDS_HELP).required = False
    parsers["export"].usage = "%(prog)s [-h] [--expand] [--complex] [--tag TAG] DIR [ID ...]"
    for name in ("list", "export"):
        parsers[name].add_argument(
            "--tag", action="append", default=[], help="only vectors with every such tag"
        )
    for name in ("list", "export", "verify", "generate"):
        destination = f", in DIR/{COMPLEX_SUBDIRECTORY}" * (name != "list")
        parsers[name].add_argument(
            "--complex", action="store_true", help=f"use the complex corpus{destination}"
        )
    for name in ("verify", "generate"):
        parsers[name].add_argument(
            "--jobs", type=parse_count, metavar="N", help="processes (default: all cores)"
        )

    add = parsers["make"].add_argument
    add("--out", metavar="DIR", type=Path, required=True, help="the directory to write ID.json to")
    add("--id", help="lower-case letters, digits, hyphens and dots (default: from the file's name)")
    add("--reason", help="why the vector exists")
    add("--source", help="where the numbers come from (default: the file's name)")
    add("--tag", action="append", default=[], help="a tag to add")
    add("--standardize", action="store_true", help="analyse the correlation matrix")
    add("--ddof", type=parse_count, default=1, metavar="N", help="divide by n - N (default: 1)")
    add("--digits", type=parse_count, default=50, metavar="N", help="digits to prove (default: 50)")
    add("--axes", type=parse_count, metavar="K", help="leading axes to store (default: by size)")
    add("--dtype", choices=["float64", "float32"], help="round the numbers to this type first")
    add("--force", action="store_true", help="replace a different vector of the same id")
    add_table_arguments(parsers["make"])


def run_command(arguments: argparse.Namespace) -> int:
    status: int = arguments.action(arguments)
    return status


def _list_vectors(arguments: argparse.Namespace) -> int:
    """List the bundled vectors."""
    vectors = _select_vectors(arguments)
    width = max(len(vector.id) for vector in vectors)
    for vector in vectors:
        shape = "{}x{}".format(*vector.shape)
        print(f"{vector.id:{width}}  {shape:>8}  {vector.dtype:7}  {' '.join(vector.tags)}".rstrip())
    return 0


def _list_tags(arguments: argparse.Namespace) -> int:
    """Explain each tag, and count the vectors that have it."""
    from pca_vectors import TAGS, load_corpus

    corpus = load_corpus()
    for tag, meaning in TAGS.items():
        start = f"{tag:16}{sum(tag in vector.tags for vector in corpus):4}  "
        print(textwrap.fill(meaning, 110, initial_indent=start, subsequent_indent=" " * len(start)))
    return 0


def _show_vector(arguments: argparse.Namespace) -> int:
    """Describe one vector."""
    from pca_vectors.codec import encode_vector, wrap_document
    from pca_vectors.files import load_document
    from pca_vectors.schema import FORMATS

    if arguments.vector.endswith(".json"):
        vectors = [wrap_document(load_document(arguments.vector, *FORMATS))]
    else:
        vectors = _load_bundled_vectors([arguments.vector], arguments.vector.startswith("complex-"))
    texts = (
        encode_vector(vector).decode() if arguments.json else _describe_vector(vector) for vector in vectors
    )
    print("\n".join(texts), end="")
    return 0


def _export_vectors(arguments: argparse.Namespace) -> int:
    """Copy bundled vectors to a directory, with their schema and a JavaScript checker."""
    from pca_vectors import Vector
    from pca_vectors.files import CHECKER, COMPLEX_CORPUS, CORPUS, encode_files, write_directory
    from pca_vectors.schema import COMPLEX_FORMAT, FORMATS, REAL_FORMAT

    vectors, directory = _select_vectors(arguments), _get_corpus_directory(arguments.out, arguments.complex)
    if arguments.expand:
        vectors = [vector.expanded() if isinstance(vector, Vector) else vector for vector in vectors]
    support_files = [FORMATS[COMPLEX_FORMAT if arguments.complex else REAL_FORMAT]]
    checker = directory / CHECKER.name
    if not arguments.complex and checker.is_file() and checker.read_bytes() != CHECKER.read_bytes():
        print(f"Kept {checker}, which differs from the bundled checker; delete it to get that one")
    elif not arguments.complex:
        support_files.append(CHECKER)
    contents = encode_files(vectors) | {path.name: path.read_bytes() for path in support_files}
    write_directory(
        directory, contents, [*CORPUS.iterdir(), *COMPLEX_CORPUS.iterdir(), *FORMATS.values(), CHECKER]
    )
    support_names = " and ".join(path.name for path in support_files)
    print(f"Wrote {_format_count(vectors)} with {support_names} to {directory}")
    return 0


def _make_vector(arguments: argparse.Namespace) -> int:
    """Make a vector of your own data or matrix."""
    from pca_vectors import make_vector
    from pca_vectors.files import encode_files, write_directory
    from pca_vectors.output_files import check_output_paths

    table = read_table_file(arguments)
    print("\n".join(table.describe()))
    name = arguments.id or "-".join(re.findall(r"[a-z0-9]+", table.path.stem.lower())) or "user-data"
    vector = make_vector(
        table.floats(arguments.dtype) if arguments.dtype else table.cells,
        id=name,
        reason=arguments.reason or f"The numbers of {table.path.name}.",
        source=arguments.source or table.path.name,
        tags=arguments.tag,
        kind=table.kind,
        standardize=arguments.standardize,
        ddof=arguments.ddof,
        digits=arguments.digits,
        axes=arguments.axes,
    )
    [(file_name, content)] = encode_files([vector]).items()
    path = arguments.out / file_name
    if path.exists():
        check_output_paths([path], [table.path])  # first, since --force cannot override it
        if not arguments.force and path.read_bytes() != content:
            raise ValueError(f"{path} exists and differs; choose another --id, or replace it with --force")
    write_directory(arguments.out, {file_name: content}, [table.path])
    print(f"Wrote {path}")
    return 0


def _verify_vectors(arguments: argparse.Namespace) -> int:
    """Prove every stored digit again, without the reference."""
    from pca_vectors.files import COMPLEX_CORPUS, CORPUS, list_vector_paths
    from pca_vectors.parallel import map_in_parallel
    from pca_vectors.verify import verify_file

    paths = [
        _get_corpus_directory(path, arguments.complex) if path.is_dir() else path for path in arguments.paths
    ]
    paths = paths or [COMPLEX_CORPUS if arguments.complex else CORPUS]
    files = [file for path in paths for file in ([path] if path.is_file() else list_vector_paths(path))]
    failures = [
        errors for errors in map_in_parallel(verify_file, files, "Verifying", arguments.jobs) if errors
    ]
    for errors in failures:
        print("\n".join(errors))
    total = _format_count(files)
    print(f"{len(failures)} of {total} failed." if failures else f"Proved every digit of {total}.")
    return 1 if failures else 0


def _generate_vectors(arguments: argparse.Namespace) -> int:
    """Compute the corpus afresh, and write the files that change."""
    from pca_vectors.families import collect_definitions
    from pca_vectors.families.published import SOURCES
    from pca_vectors.files import COMPLEX_CORPUS, CORPUS, encode_files, get_file_name, write_directory
    from pca_vectors.generate import (
        find_orphaned_files,
        find_outdated_vectors,
        find_skip_reason,
        generate_vectors,
    )

    bundled_directory = COMPLEX_CORPUS if arguments.complex else CORPUS
    directory = (
        _get_corpus_directory(arguments.out, arguments.complex) if arguments.out else bundled_directory
    )
    definitions = collect_definitions(arguments.complex)
    selected = []
    for name in _match_ids(arguments.ids, definitions):
        if reason := find_skip_reason(definitions[name], arguments.method):
            print(f"Skipped {name}: {reason}, the limit for --method {arguments.method}")
        else:
            selected.append(definitions[name])
    if not selected:
        raise ValueError(f"--method {arguments.method} skips every selected vector")
    vectors = generate_vectors(selected, arguments.jobs, arguments.method)
    changed = find_outdated_vectors(vectors, directory)
    # Any directory but the bundled one may also hold the user's own vectors.
    orphans = [] if arguments.ids or arguments.out else find_orphaned_files(directory, definitions)
    if not changed and not orphans:
        print(f"{_format_count(vectors)} checked: all current.")
        return 0
    if arguments.check:
        for path in (directory / get_file_name(vector.id) for vector in changed):
            print(f"{path}: {'out of date' if path.exists() else 'missing'}")
        for path in orphans:
            print(f"{path}: no family makes it")
        print("Not current. Run the same command without --check.")
        return 1
    protected = [path for path in (SOURCES, CORPUS, COMPLEX_CORPUS) if path.resolve() != directory.resolve()]
    write_directory(directory, encode_files(changed), [file for path in protected for file in path.iterdir()])
    for path in orphans:
        path.unlink()
        print(f"Removed {path}, which no family makes")
    print(f"Wrote {len(changed)} of {_format_count(vectors)} to {directory}")
    return 0


def _get_corpus_directory(directory: Path, is_complex: bool) -> Path:
    return directory / COMPLEX_SUBDIRECTORY if is_complex else directory


def _format_count(vectors: Sequence[object]) -> str:
    return f"{len(vectors)} vector{'s' * (len(vectors) != 1)}"


def _make_unknown_name_error(category: str, name: str, known: Iterable[str], listing: str) -> ValueError:
    hint = format_suggestion(name, known) or f"; see `pca-conformance vectors {listing}`"
    return ValueError(f"no vector has the {category} {name!r}{hint}")


def _match_ids(patterns: Sequence[str], ids: Iterable[str]) -> list[str]:
    known = list(ids)
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in known):
            raise _make_unknown_name_error("id", pattern, known, "list")
    return [name for name in known if any(fnmatchcase(name, pattern) for pattern in patterns or ["*"])]


def _load_bundled_vectors(patterns: Sequence[str], is_complex: bool) -> list[AnyVector]:
    from pca_vectors import load_complex_corpus, load_corpus

    bundled: Sequence[AnyVector] = load_complex_corpus() if is_complex else load_corpus()
    corpus = {vector.id: vector for vector in bundled}
    return [corpus[name] for name in _match_ids(patterns, corpus)]


def _select_vectors(arguments: argparse.Namespace) -> list[AnyVector]:
    from pca_vectors import TAGS

    for tag in arguments.tag:
        if tag not in TAGS:
            raise _make_unknown_name_error("tag", tag, TAGS, "tags")
    named = _load_bundled_vectors(arguments.ids, arguments.complex)
    if vectors := [vector for vector in named if set(arguments.tag) <= set(vector.tags)]:
        return vectors
    raise ValueError(f"none of those vectors is tagged {' and '.join(arguments.tag)}")


def _describe_vector(vector: AnyVector) -> str:
    from decimal import Decimal

    from tabulate import tabulate

    def format_cell(cell: object, digits: int | None) -> str:
        if isinstance(cell, list):
            return "{:.{digits}g}{:+.{digits}g}j".format(*map(Decimal, cell), digits=digits)
        return format(Decimal(str(cell)), f".{digits}g") if digits else str(cell).strip("()")

    def format_table(title: str, rows: Sequence[Sequence[object]], digits: int | None = None) -> list[str]:
        cells = [
            [format_cell(cell, digits) for cell in row[:MAX_SHOWN_ENTRIES]]
            + ["..."] * (len(row) > MAX_SHOWN_ENTRIES)
            for row in rows[:MAX_SHOWN_ENTRIES]
        ]
        table = tabulate(cells, tablefmt="plain", stralign="right", disable_numparse=True)
        return ["", title, textwrap.indent(table, "  "), *["  ..."] * (len(rows) > MAX_SHOWN_ENTRIES)]

    expected = vector.expected
    facts = ["{} x {}".format(*vector.shape) + f" {vector.dtype} {vector.kind}"]
    facts += ["standardised"] * vector.standardize + [f"ddof {vector.ddof}"] * (vector.kind == "data")
    lines = [vector.id, vector.reason, f"Source: {vector.source}", f"Tags: {' '.join(vector.tags) or 'none'}"]
    lines += [f"Note: {note}" for note in [(vector.published or {}).get("note")] if note]
    lines += format_table(
        ", ".join(facts), vector.exact_values()[: MAX_SHOWN_ENTRIES + 1, : MAX_SHOWN_ENTRIES + 1].tolist()
    )
    variances = [[variance] for variance in expected.variances]
    lines += format_table(
        f"Variances (rank {expected.rank}; budget {vector.budgets['variances']})", variances
    )
    lines += format_table(
        "Axes, one in each row (--json has every digit)", expected.components, DISPLAY_DIGITS
    )
    return "\n".join(lines) + "\n"
