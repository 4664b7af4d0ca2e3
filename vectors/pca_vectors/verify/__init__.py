"""Prove a vector file's digits again, from the file alone.

The reference bounds the residual of an approximate solution. Here, variances are isolated roots of the exact
characteristic polynomial (or FLINT's certified eigenvalues, for a correlation matrix with no ties), and axes
solve linear systems in ball arithmetic.

The package is written from `docs/vector-format.md`, and takes nothing from the rest of the project but
schema validation.

    inputs.py    the input as exact integers, and the checksums
    spectrum.py  variances, multiplicities and axes
    digits.py    a ball's correctly rounded decimal string
    claims.py    what each stored field must be
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from flint import ctx, fmpq

from ..schema import parse_document
from .claims import compute_budgets, compute_results, compute_tags
from .digits import MAX_MARGIN, Rounding, Undecided
from .inputs import check_printed_figures, read_exact_input
from .spectrum import Problem

MAX_BITS = 2**19
MAX_TIE_WORK = 2**16  # bits × components, for telling a near tie from an exact one


def verify_file(path: Path) -> list[str]:
    """Prove every stored digit of a real or complex vector file.

    Parameters
    ----------
    path : Path
        The file.

    Returns
    -------
    list of str
        One message for each incorrect field, which names the file. Empty if every digit is proved.
    """
    try:
        errors = verify_document(parse_document(path.read_bytes()))
    except OSError as error:
        errors = [str(error.strerror)]
    except ValueError as error:
        errors = [str(error)]
    return [f"{path}: {message}" for message in errors]


def verify_document(document: dict[str, Any]) -> list[str]:
    """As `verify_file`, for a document that has passed schema validation."""
    check_printed_figures(document)
    block = document["input"]
    is_complex = block["dtype"].startswith("complex")
    problem = Problem(*read_exact_input(block), document["ddof"], document["standardize"], is_complex)
    saved_bits, bits = ctx.prec, 4 * document["digits"] + 256
    try:
        while bits <= MAX_BITS:
            ctx.prec = bits
            try:
                # Budgets and tags are defined on the stored results, so those must hold first.
                return (
                    _verify_block(document, "expected", partial(compute_results, problem, document))
                    or _verify_block(document, "budgets", partial(compute_budgets, document))
                    or _compare_tags(document)
                )
            except Undecided:
                bits *= 2
    finally:
        ctx.prec = saved_bits
    return [f"expected: could not be proved with {MAX_BITS:,} bits"]


def _verify_block(
    document: dict[str, Any], block: str, compute: Callable[[Rounding], dict[str, Any]]
) -> list[str]:
    """Accept a block that is rounded to nearest, or with the margin above a tie that version 0.1.0 used."""
    rounding = Rounding(MAX_MARGIN)
    errors = _compare_block(document, block, compute(rounding))
    if not (errors and rounding.met_tie):
        return errors
    margin = fmpq(1, 2 ** (ctx.prec // 8))
    nearest = compute(Rounding(margin))
    errors = _compare_block(document, block, nearest)
    if errors and ctx.prec * len(document["expected"]["variances"]) < MAX_TIE_WORK:
        # A string that is correct for a boundary just below the tie may be proved by a smaller margin.
        differences = [
            {
                line
                for field, actual in document[block].items()
                for line in _find_differences(field, actual, expected[field])
            }
            for expected in (nearest, compute(Rounding(-margin)))
        ]
        if not set.intersection(*differences):
            raise Undecided
    return errors


def _compare_block(document: dict[str, Any], block: str, expected: dict[str, Any]) -> list[str]:
    errors = []
    for field, actual in document[block].items():
        if differences := list(_find_differences(f"{block}.{field}", actual, expected[field])):
            errors.append(
                differences[0] + f" (and {len(differences) - 1} more in this field)" * (len(differences) > 1)
            )
    return errors


def _compare_tags(document: dict[str, Any]) -> list[str]:
    return [
        f"tags: {tag!r} {'is missing' if applies else 'is not true of this vector'}"
        for tag, applies in compute_tags(document).items()
        if applies != (tag in document["tags"])
    ]


def _find_differences(location: str, actual: Any, expected: Any) -> Iterator[str]:
    if isinstance(actual, list) and isinstance(expected, list) and len(actual) == len(expected):
        for index, pair in enumerate(zip(actual, expected, strict=True)):
            yield from _find_differences(f"{location}[{index}]", *pair)
    elif actual != expected:
        yield f"{location}: is {actual}, but must be {expected}"
