"""Other multiprecision eigensolvers. Like the reference, each returns its eigenpairs as mpmath numbers.

Each gets the fewest whole 64-bit words that hold the digits, with no allowance for conditioning.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from operator import attrgetter
from typing import Any

import flint
import mpmath
import numpy as np
from mpmath.libmp import from_man_exp
from numpy.typing import NDArray

from pca_reference.mpmath_numbers import make_reals

Rows = list[list[Any]]
Peer = Callable[[Rows, int], Any]


def get_working_bits(digits: int) -> int:
    """Return the peers' precision for this many digits."""
    return 64 * math.ceil(digits * math.log2(10) / 64)


def _convert_to_mpmath(numbers: Sequence[Any]) -> tuple[Any, ...]:
    """Use the library's own `_mpf_` conversion, and the reference's fast constructor."""
    return make_reals(map(attrgetter("_mpf_"), numbers), len(numbers))


def run_mpmath_eigsy(rows: Rows, bits: int) -> Any:
    with mpmath.workprec(bits):
        return mpmath.eigsy(mpmath.matrix(rows))


def run_mpmath_svd(rows: Rows, bits: int) -> Any:
    with mpmath.workprec(bits):
        return mpmath.svd_r(mpmath.matrix(rows))


def run_flamp_eigh(rows: Rows, bits: int) -> Any:
    import flamp

    flamp.set_precision(bits)
    values, vectors = flamp.eigh(flamp.to_mp(np.array(rows)))
    return _convert_to_mpmath([*values, *vectors.flat])


def _solve_with_flint(rows: Rows, bits: int) -> tuple[list[Any], Any]:
    """Omit FLINT's certificate, which takes longer and declines graded spectra."""
    flint.ctx.prec = bits
    values, vectors = flint.acb_mat(rows).eig(right=True, algorithm="approx")
    return [value.real for value in values], vectors.real


def run_flint_eig(rows: Rows, bits: int) -> Any:
    values, vectors = _solve_with_flint(rows, bits)
    return _convert_to_mpmath(values + vectors.entries())


def run_pari_qfjacobi(rows: Rows, bits: int) -> Any:
    from cypari import pari

    if pari.stacksize() < 2**30:
        pari.allocatemem(2**30, silent=True)
    matrix = pari.matrix(len(rows), len(rows), [entry for row in rows for entry in row])
    values, vectors = matrix.bitprecision(bits).qfjacobi(precision=bits)
    # PARI has no `_mpf_`, so its numbers pass through fixed point.
    scaled = pari.concat(pari.Vec(pari.concat(pari.Mat(values), vectors))).shiftmul(bits).round(True)[0]
    return make_reals((from_man_exp(int(entry), -bits) for entry in scaled), len(scaled))


def find_installed_peers() -> dict[str, Peer]:
    """Return the eigensolvers whose packages can be imported."""
    peers = {
        "mpmath": ("mpmath", run_mpmath_eigsy),
        "flamp": ("flamp", run_flamp_eigh),
        "FLINT": ("flint", run_flint_eig),
        "PARI": ("cypari", run_pari_qfjacobi),
    }
    return {name: peer for name, (module, peer) in peers.items() if find_spec(module)}


def run_flint_pca(data: NDArray[np.float64], bits: int) -> Any:
    """PCA by `arb_mat` products and FLINT's eigensolver, centred on the short side, in the smaller form."""
    flint.ctx.prec = bits
    row_count, column_count = data.shape
    X: Any = flint.arb_mat(data.tolist())
    if row_count >= column_count:
        sums = flint.arb_mat(1, row_count, [1] * row_count) * X
        scatter = X.transpose() * X - sums.transpose() * sums / row_count
        return run_flint_eig((scatter / (row_count - 1)).tolist(), bits)
    centring: Any = flint.arb_mat((row_count * np.eye(row_count) - 1).tolist()) / row_count
    values, vectors = _solve_with_flint((centring * (X * X.transpose()) * centring).tolist(), bits)
    weights = flint.arb_mat(row_count, row_count)
    for k, value in enumerate(values):
        weights[k, k] = abs(value.mid()).rsqrt() if value.mid() != 0 else 0
    return _convert_to_mpmath(values + (weights * vectors.transpose() * centring * X).entries())
