"""Expand a recipe, the compact integer encoding of a large input. See `docs/vector-format.md`."""

from __future__ import annotations

from typing import Any

import numpy as np

MULTIPLIER = 48271
MODULUS = 2**31 - 1


def draw_integers(seed: int, count: int, amplitude: int) -> np.ndarray:
    """The first `count` integers of a seed's stream, each within ±amplitude."""
    states = np.array([seed * MULTIPLIER % MODULUS], dtype=np.int64)
    while len(states) < count:
        jump = pow(MULTIPLIER, len(states), MODULUS)
        states = np.concatenate([states, states[: count - len(states)] * jump % MODULUS])
    return states[:count] % (2 * amplitude + 1) - amplitude


def expand_recipe(recipe: dict[str, Any], row_count: int, column_count: int) -> np.ndarray:
    """The recipe's values as float64, which holds them exactly."""

    def repeat_per_column(entries: list[Any]) -> np.ndarray:
        return np.resize(np.array([int(entry) for entry in entries], dtype=np.int64), column_count)

    cycle = np.array([repeat_per_column(row) for row in recipe["cycle"]])
    integers = np.tile(cycle, (-(-row_count // len(cycle)), 1))[:row_count]
    integers += np.outer(np.arange(row_count, dtype=np.int64), repeat_per_column(recipe["trend"]))
    if "noise" in recipe:
        noise = recipe["noise"]
        weights = np.array([int(weight) for weight in noise["weights"]], dtype=np.int64)
        if noise["mixed"]:
            stream = draw_integers(
                noise["seed"], len(weights) * (column_count + row_count), noise["amplitude"]
            )
            mixing, factors = np.split(stream, [len(weights) * column_count])
            integers += (factors.reshape(row_count, -1) * weights) @ mixing.reshape(-1, column_count)
        else:
            stream = draw_integers(noise["seed"], row_count * column_count, noise["amplitude"])
            integers += stream.reshape(row_count, column_count) * np.resize(weights, column_count)
    return np.ldexp(integers.astype(np.float64), repeat_per_column(recipe["exponents"]).astype(np.intc))
