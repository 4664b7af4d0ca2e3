"""The cyclic Jacobi method: eigenvalues and eigenvectors of a symmetric matrix, by plane rotations.

A rotation J in the plane of coordinates p and q can be chosen so that JᵀSJ has a zero at (p, q). Later
rotations refill that entry, but each one moves 2·S[p][q]² from the off-diagonal sum of squares to the
diagonal. Sweeping over all pairs again and again therefore drives S to a diagonal matrix Λ, and the product
of the rotations is the A of Σ = AΛAᵀ. Near the end, each sweep doubles the number of correct digits.

Everything runs at the precision of the entries' mpmath context.
"""

from __future__ import annotations

from itertools import combinations

from mpmath import mpf
from mpmath.libmp import mpf_add, mpf_mul

from pca_reference.progress import track_progress

Vector = list[mpf]
MAX_SWEEPS = 100  # about ten are usual, or three after preconditioning


def jacobi_eigen(matrix: list[Vector], basis: list[Vector] | None = None) -> tuple[Vector, list[Vector]]:
    """Compute the eigenvalues of a symmetric matrix, and a unit eigenvector for each.

    Parameters
    ----------
    matrix : list of list of mpf
    basis : list of list of mpf, optional
        The orthonormal vectors in whose coordinates `matrix` is written. The default is the identity.

    Returns
    -------
    values : list of mpf
        In no particular order.
    axes : list of list of mpf
    """
    mp = matrix[0][0].context
    S = [list(row) for row in matrix]
    axes = list(basis or mp.eye(len(S)).tolist())
    negligible = mp.eps * max(abs(entry) for row in S for entry in row)

    for sweep in range(1, MAX_SWEEPS + 1):
        rotated = False
        for p, q in track_progress(list(combinations(range(len(S)), 2)), f"Jacobi sweep {sweep}"):
            a, b, g = S[p][p], S[q][q], S[p][q]
            if abs(g) <= negligible:
                continue
            rotated = True
            cosine, sine = compute_rotation(a, b, g)
            axes[p], axes[q] = rotate_pair(axes[p], axes[q], cosine, sine)

            # JᵀSJ changes rows p and q. Where they cross columns p and q, the result is known.
            S[p], S[q] = rotate_pair(S[p], S[q], cosine, sine)
            S[p][p], S[q][q] = a - g * sine / cosine, b + g * sine / cosine
            S[p][q] = S[q][p] = mp.zero
            # The two columns follow by symmetry.
            for i, row in enumerate(S):
                row[p], row[q] = S[p][i], S[q][i]
        if not rotated:
            break

    return [S[k][k] for k in range(len(S))], axes


def compute_rotation(a: mpf, b: mpf, g: mpf) -> tuple[mpf, mpf]:
    """Return the cosine and sine of the smaller angle that makes [[a, g], [g, b]] diagonal.

    The new off-diagonal entry vanishes when the tangent t solves t² + 2τt − 1 = 0, with τ = (b − a) / 2g.
    The smaller root is written so that nothing cancels.
    """
    tau = (b - a) / (2 * g)
    tangent = (1 if tau >= 0 else -1) / (abs(tau) + (1 + tau * tau).sqrt())
    cosine = 1 / (1 + tangent * tangent).sqrt()
    return cosine, tangent * cosine


def rotate_pair(u: Vector, v: Vector, cosine: mpf, sine: mpf) -> tuple[Vector, Vector]:
    """Return the two vectors after a rotation in their plane."""
    return combine_vectors(cosine, u, -sine, v), combine_vectors(sine, u, cosine, v)


def combine_vectors(a: mpf, u: Vector, b: mpf, v: Vector) -> Vector:
    """Return a·u + b·v.

    Nearly all the time is spent here. mpmath's low-level functions round each entry once, and are twice as
    fast as `a * x + b * y`.
    """
    make_number, precision = a.context.make_mpf, a.context.prec
    raw_a, raw_b = a._mpf_, b._mpf_
    return [
        make_number(mpf_add(mpf_mul(raw_a, x._mpf_), mpf_mul(raw_b, y._mpf_), precision, "n"))
        for x, y in zip(u, v, strict=True)
    ]
