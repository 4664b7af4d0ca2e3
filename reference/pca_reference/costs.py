"""Estimates of running time, which bound the work spent on an input before it is refused.

An estimate depends on sizes alone, never on a clock, so an input has the same outcome on every machine. The
constants are seconds on one core of the machine in `docs/speed.md`.
"""

from __future__ import annotations

import math

from pca_reference import limits
from pca_reference.limits import UnprovedError

MIN_EXACT_SECONDS = 20.0
EXACT_SECONDS_PER_CUBED_ORDER = 2e-6  # about 100 times the cost of an ordinary analysis
PRECISION_GROWTH = 12  # the least factor by which the precision may exceed that of the digits
PRECISION_WORK = 10**7  # bits × a power of the order: about half a minute for the hardest input
MAX_AXIS_BITS = 4 * 10**9  # order² × bits


def get_precision_limit(order: int, promised_bits: int, method: str) -> int:
    """Return the working precision at which a proof is abandoned."""
    exponent = 1.8 if method == "refine" else 2.1
    bits = max(int(PRECISION_WORK / order**exponent), PRECISION_GROWTH * max(promised_bits, 200))
    return min(bits, MAX_AXIS_BITS // order**2, limits.MAX_BITS)


def check_exact_cost(task: str, seconds: float, order: int) -> None:
    """Raise UnprovedError if one step of exact algebra is out of proportion to the order."""
    if seconds > max(MIN_EXACT_SECONDS, EXACT_SECONDS_PER_CUBED_ORDER * order**3):
        raise UnprovedError(
            f"the result could not be proved: a possible exact tie or zero requires {task}, "
            f"whose cost exceeds the limit for order {order:,}"
        )


def estimate_product_seconds(row_count: int, column_count: int, bits: int) -> float:
    """Estimate the time of a Gram matrix of long integers."""
    return row_count * column_count * (bits / 64) * (2e-7 + row_count * 4e-9)


def estimate_rank_seconds(order: int, rank: int, entry_bits: int) -> float:
    """Estimate the time of an exact null space by p-adic lifting, if its entries are as long as can be."""
    return (rank * entry_bits / 30) * rank**2 * (order - rank) * (entry_bits / 60 + 1) * 5e-10


def estimate_polynomial_seconds(order: int, entry_bits: int, prime_count: int) -> float:
    """Estimate the time of a characteristic polynomial by the Chinese remainder theorem."""
    reduction = order**2 * (2e-8 + entry_bits * 3e-11)
    return prime_count * (1e-4 + order**3 * 2e-9 + reduction + order * prime_count * 3e-9)


def estimate_projection_seconds(
    degree: int, factor_degree: int, shape: tuple[int, int], entry_bits: int, result_bits: int
) -> float:
    """Estimate the time of projecting one vector onto an eigenspace in its number field."""
    krylov = degree * shape[0] * shape[1] * (2e-7 + entry_bits * result_bits * 2e-12)
    field_bits = result_bits * factor_degree
    return krylov + (shape[1] + degree) * factor_degree * (2e-5 + math.pow(field_bits, 1.2) * 1e-8)
