"""What each field of `expected` and `budgets` must be at the current precision, and which tags are true."""

from __future__ import annotations

from decimal import Decimal
from itertools import accumulate, pairwise
from operator import mul
from typing import Any

from flint import acb, arb, fmpq

from .digits import Rounding
from .spectrum import Problem, Spectrum

SINGLE_PRECISION = ("float32", "complex64")


def compute_results(problem: Problem, document: dict[str, Any], rounding: Rounding) -> dict[str, Any]:
    """Compute the `expected` block. The file chooses only which axes, loadings and rows to store."""
    stored, digits, is_data = document["expected"], document["digits"], document["input"]["kind"] == "data"
    round_significant, round_to_exponent = rounding.round_significant, rounding.round_to_exponent
    spectrum, step = Spectrum(problem), problem.part_count
    eigenvalues = [(value, multiplicity // step) for value, multiplicity in spectrum.eigenvalues]
    variances = [value for value, multiplicity in eigenvalues for _ in range(multiplicity)]
    rank, count, axis_count = len(variances), problem.count // step, len(stored["components"])
    variances += [arb(0)] * (count - rank)
    total = sum(variances, arb(0))
    boundaries = sorted({0, *accumulate(multiplicity for _, multiplicity in eigenvalues), count})
    column_variances = problem.column_variances[::step]
    deviations = [arb(variance).sqrt() for variance in column_variances]
    divisors = deviations if document["standardize"] else [arb(1)] * len(deviations)

    def join_parts(parts: list[Any]) -> list[acb]:
        return [acb(*parts[start : start + step]) for start in range(0, len(parts), step)]

    def round_entry(value: acb, exponent: int) -> Any:
        if step == 1:
            return round_to_exponent(value.real, exponent)
        return [round_to_exponent(value.real, exponent), round_to_exponent(value.imag, exponent)]

    def get_unit_exponent(square: arb) -> int:
        """Return the exponent of the last of `digits` decimal places of the scale √square."""
        return Decimal(round_significant(square, digits)).adjusted() // 2 - int(digits)

    def round_means() -> list[Any]:
        parts = [
            round_to_exponent(arb(mean), get_unit_exponent(arb(variance or mean**2 or 1)))
            for mean, variance in zip(problem.means, problem.column_variances, strict=True)
        ]
        return parts if step == 1 else [parts[start : start + step] for start in range(0, len(parts), step)]

    def round_loadings(k: int) -> list[Any]:
        return [
            round_entry(entry * variances[k].sqrt() * divisor / deviation, -digits) if variance else "nan"
            for entry, divisor, deviation, variance in zip(
                axes[k], divisors, deviations, column_variances, strict=True
            )
        ]

    def round_scores(row: int) -> list[Any]:
        parts = [problem.centred[row * step, i] * problem.centred_unit for i in range(problem.columns)]
        centred = [entry / divisor for entry, divisor in zip(join_parts(parts), divisors, strict=True)]
        return [
            round_entry(
                sum(map(mul, map(acb.conjugate, axes[k]), centred), acb(0)), get_unit_exponent(variances[k])
            )
            if k < rank
            else round_entry(acb(0), 0)
            for k in range(axis_count)
        ]

    # The canonical basis of a complex problem's embedding is α₀, iα₀, α₁, iα₁, ...
    axes = list(map(join_parts, spectrum.compute_axes(axis_count * step)[::step]))
    return {
        "rank": rank,
        "clusters": [list(pair) for pair in pairwise(boundaries)],
        "total_variance": round_significant(total, digits),
        "variances": [round_significant(value, digits) for value in variances],
        "ratios": [round_significant(value / total, digits) if rank else "nan" for value in variances],
        "mean": round_means() if is_data else None,
        "column_variances": [round_significant(arb(value), digits) for value in column_variances],
        "components": [[round_entry(entry, -digits) for entry in axis] for axis in axes],
        "loadings": [round_loadings(k) for k in range(len(stored["loadings"]))],
        "score_rows": stored["score_rows"],
        "scores": [round_scores(row) for row in stored["score_rows"]],
    }


def compute_budgets(document: dict[str, Any], rounding: Rounding) -> dict[str, Any]:
    """The formulas of `docs/budgets.md`, written out a second time."""
    round_significant = rounding.round_significant
    block, stored = document["input"], document["expected"]
    is_data, is_single = block["kind"] == "data", block["dtype"] in SINGLE_PRECISION
    n, m = block["shape"][0] * is_data, block["shape"][1]
    variances = [_parse_exact(text) for text in stored["variances"]]
    largest_variance, total = arb(variances[0]), arb(_parse_exact(stored["total_variance"]))
    squared_means = [_square_modulus(entry) for entry in stored["mean"] or ["0"] * m]
    columns = list(zip(squared_means, map(_parse_exact, stored["column_variances"]), strict=True))
    offset = arb(sum(mu2 / (variance if document["standardize"] else 1) for mu2, variance in columns)).sqrt()

    epsilon = arb(2) ** (-23 if is_single else -52)
    c = n * arb(2) ** -56
    u, h = epsilon + c, arb(n).sqrt() * epsilon + c
    g = m * epsilon + h

    def bound_second_moment(size: arb) -> Any:
        return g * size + u * offset * size.sqrt() + (h * offset) ** 2

    def bound_axis(k: int) -> Any:
        cluster = next(range(*bounds) for bounds in stored["clusters"] if k in range(*bounds))
        gaps = [abs(other - variances[k]) for j, other in enumerate(variances) if j not in cluster]
        if not gaps:
            return g.min(1)
        return (g + bound_second_moment(largest_variance) / min(gaps)).min(1) if min(gaps) else arb(1)

    return {
        "precision": "float32" if is_single else "float64",
        "threshold": 50,
        "orthonormal": round_significant(10 * g, 3),
        "total_variance": round_significant(bound_second_moment(total), 3),
        "variances": round_significant(bound_second_moment(largest_variance), 3),
        "ratios": round_significant(bound_second_moment(largest_variance) / total, 3)
        if stored["rank"]
        else "nan",
        "mean": [round_significant(h * (arb(mu2).sqrt() + arb(v).sqrt()), 3) for mu2, v in columns]
        if is_data
        else None,
        "components": [round_significant(bound_axis(k), 3) for k in range(len(stored["components"]))],
        "scores": round_significant(g * (largest_variance.sqrt() + offset), 3),
    }


def compute_tags(document: dict[str, Any]) -> dict[str, bool]:
    """Whether each tag that states a fact applies. Two of them excuse a refusal, so they are claims too."""
    block, stored = document["input"], document["expected"]
    (n, m), rank = block["shape"], stored["rank"]
    fraction_bits, max_exponent = (23, 127) if block["dtype"] in SINGLE_PRECISION else (52, 1023)
    epsilon, power = fmpq(1, 2**fraction_bits), fmpq(2**max_exponent)
    variances = [_parse_exact(text) for text in stored["column_variances"]]
    squares = variances + [_square_modulus(entry) for entry in stored["mean"] or ()]
    too_small = any(0 < variance < 2 / power / epsilon**2 for variance in variances)
    return {
        "constant-column": min(variances) == 0,
        "degenerate": rank == 0,
        "divisor-n": document["ddof"] == 0,
        "extreme": too_small or max(squares) > (2 - epsilon) * power * epsilon**2,
        "float32": block["dtype"] in SINGLE_PRECISION,
        "integer": block["dtype"] == "int64",
        "matrix": block["kind"] == "matrix",
        "rank-deficient": rank < min(n, m),
        "repeated": sum(stop <= rank for _, stop in stored["clusters"]) < rank,
        "standardized": document["standardize"],
        "wide": n < m,
    }


def _square_modulus(entry: str | list[str]) -> fmpq:
    return sum((_parse_exact(part) ** 2 for part in ([entry] if isinstance(entry, str) else entry)), fmpq(0))


def _parse_exact(text: str) -> fmpq:
    return fmpq(*Decimal(text).as_integer_ratio())
