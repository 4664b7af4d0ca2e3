"""Few rows in which every feasible pair of levels of two factors occurs."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations, product

Level = tuple[str, str]  # a factor and one of its values
Row = dict[str, str]


def build_covering_array(
    factors: Mapping[str, Sequence[str]],
    is_feasible: Callable[[Level, Level], bool],
    seed: str,
    focus: str | None = None,
) -> list[Row]:
    """Build the array greedily. It depends only on the arguments, on any platform.

    Parameters
    ----------
    factors : mapping
        The values of each factor. The first value of each must be feasible with everything.
    is_feasible : callable
        Whether two levels, in either order, can occur in one row.
    seed : str
        Breaks ties.
    focus : str, optional
        Cover only the pairs that involve this factor.
    """

    def hash_values(*values: object) -> int:
        return zlib.crc32(repr((seed, *values)).encode()) * 2654435761 % 2**32  # a CRC alone is linear

    levels = {name: [(name, value) for value in values] for name, values in factors.items()}
    pairs = [pair for names in combinations(levels, 2) for pair in product(*map(levels.__getitem__, names))]
    feasible = {frozenset(pair) for pair in pairs if is_feasible(*pair)}
    pairs = [
        pair for pair in pairs if focus in (None, pair[0][0], pair[1][0]) and frozenset(pair) in feasible
    ]
    # The pairs of the largest factors set the number of rows, so they start the rows.
    pairs.sort(key=lambda pair: (-len(levels[pair[0][0]]) * len(levels[pair[1][0]]), hash_values(pair)))
    uncovered, rows = set(map(frozenset, pairs)), list[Row]()
    for pair in pairs:
        if frozenset(pair) not in uncovered:
            continue
        chosen = list(pair)
        for name in (name for name in levels if name not in dict(pair)):
            ranks = {
                level: (len(new_pairs & uncovered), hash_values(len(rows), level))
                for level in levels[name]
                if (new_pairs := {frozenset((level, other)) for other in chosen}) <= feasible
            }
            chosen.append(max(ranks, key=ranks.__getitem__))
        uncovered -= set(map(frozenset, combinations(chosen, 2)))
        rows.append({name: dict(chosen)[name] for name in factors})
    return rows
