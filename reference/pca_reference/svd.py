"""The one-sided Jacobi singular value decomposition: PCA without forming the covariance matrix.

Let Z be the centred data over √(n − 1), so that Σ = ZᵀZ. Rotate pairs of Z's columns until all are
orthogonal. If V is the product of the rotations, then (ZV)ᵀ(ZV) = VᵀΣV is diagonal: the columns of V are the
principal axes, the lengths of the columns of ZV are the singular values, and their squares are the
variances.

The rotation that makes columns u and v orthogonal is the one that makes [[u·u, u·v], [u·v, v·v]] diagonal,
so this is Jacobi's eigenvalue method with each entry of Σ computed afresh from the data when it is needed.
Long columns are first replaced by those of R, where Z = QR, which have the same lengths and angles.

Everything runs at the precision of the entries' mpmath context.
"""

from __future__ import annotations

from itertools import combinations

from pca_reference.jacobi import MAX_SWEEPS, Vector, combine_vectors, compute_rotation, rotate_pair
from pca_reference.progress import track_progress


def jacobi_svd(columns: list[Vector], basis: list[Vector] | None = None) -> tuple[Vector, list[Vector]]:
    """Compute the singular values of a matrix, and a right singular vector for each.

    Parameters
    ----------
    columns : list of list of mpf
    basis : list of list of mpf, optional
        The orthonormal vectors whose images are `columns`. The default is the identity.

    Returns
    -------
    singular_values : list of mpf
        In no particular order.
    axes : list of list of mpf
    """
    mp = columns[0][0].context
    Z = compute_triangular_factor(columns) if len(columns[0]) > len(columns) else list(columns)
    axes = list(basis or mp.eye(len(Z)).tolist())
    squares = [mp.fdot(column, column) for column in Z]
    # A column that should be zero ends as rounding noise, which has no direction worth rotating.
    noise = mp.eps**2 * mp.fsum(squares)

    for sweep in range(1, MAX_SWEEPS + 1):
        rotated = False
        for p, q in track_progress(list(combinations(range(len(Z)), 2)), f"SVD sweep {sweep}"):
            a, b, g = squares[p], squares[q], mp.fdot(Z[p], Z[q])
            if min(a, b) <= noise or abs(g) <= 4 * mp.eps * mp.sqrt(a * b):
                continue
            rotated = True
            cosine, sine = compute_rotation(a, b, g)
            Z[p], Z[q] = rotate_pair(Z[p], Z[q], cosine, sine)
            axes[p], axes[q] = rotate_pair(axes[p], axes[q], cosine, sine)
            squares[p], squares[q] = mp.fdot(Z[p], Z[p]), mp.fdot(Z[q], Z[q])
        if not rotated:
            break

    return [mp.sqrt(square) for square in squares], axes


def compute_triangular_factor(columns: list[Vector]) -> list[Vector]:
    """Return the columns of R in Z = QR, by the modified Gram–Schmidt process."""
    mp = columns[0][0].context
    Z = list(columns)
    R = [[mp.zero] * len(Z) for _ in Z]
    for p in track_progress(range(len(Z)), "QR factorisation"):
        length = R[p][p] = mp.sqrt(mp.fdot(Z[p], Z[p]))
        for q in range(p + 1, len(Z) if length else 0):
            R[q][p] = mp.fdot(Z[p], Z[q]) / length
            Z[q] = combine_vectors(mp.one, Z[q], -R[q][p] / length, Z[p])
    return R
