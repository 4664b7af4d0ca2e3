"""Proved PCA of complex data and Hermitian matrices. `docs/reference.md` has the conventions and the proof.

Components 2k and 2k + 1 of the real embedding are αₖ and iαₖ, so every field is a selection of real results.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, overload

from mpmath import mpc, mpf

from pca_reference.analysis import resolve_divisor
from pca_reference.embedding import ComplexSource, embed_data, embed_matrix
from pca_reference.lazy import Row, Rows
from pca_reference.limits import check_boolean, check_digits, check_integer, check_problem_size
from pca_reference.mpmath_numbers import make_complex
from pca_reference.problems import Problem
from pca_reference.result import PCAResult

ComplexRow = tuple[mpc, ...]
REAL_FIELDS = ("variances", "ratios", "cumulative_ratios", "column_variances")
COMPLEX_TABLE_FIELDS = ("components", "loadings", "scores", "covariance")


def complex_pca(
    X: Any,
    digits: int = 50,
    standardize: bool = False,
    center: bool = True,
    ddof: Any = 1,
    method: str = "auto",
    divisor: Any = None,
) -> ComplexPCAResult:
    """Compute the proved PCA of complex data, with Σᵢⱼ = Σ (xᵢ − μᵢ) conj(xⱼ − μⱼ) / divisor.

    Parameters
    ----------
    X : array_like, shape (n, m)
        One observation in each row. An entry is a complex number, a real number or a pair
        (real part, imaginary part) of anything that `pca` accepts, and means its exact value.
    digits, standardize, center, ddof, method, divisor
        As for `pca`.

    Returns
    -------
    ComplexPCAResult
        min(n, m) components.

    Raises
    ------
    ValueError
        If the input is invalid, or its 2n × 2m real embedding exceeds a limit.
    """
    digits, source = check_digits(digits), ComplexSource("X", X)
    _check_embedded_size(source, digits, method)
    exact_divisor = resolve_divisor(source.shape[0], ddof, divisor)
    problem = embed_data(
        source, check_boolean("center", center), exact_divisor, check_boolean("standardize", standardize)
    )
    return _solve_embedded(source, problem, digits, method)


def complex_pca_from_covariance(
    S: Any, digits: int = 50, standardize: bool = False, method: str = "auto"
) -> ComplexPCAResult:
    """Compute the proved PCA of a Hermitian positive semidefinite matrix.

    Parameters
    ----------
    S : array_like, shape (m, m)
        The matrix, with entries as for `complex_pca`. Errors of the size of float rounding are repaired,
        and listed in the result's `adjustments`.
    digits, standardize, method
        As for `pca_from_covariance`.

    Returns
    -------
    ComplexPCAResult
        m components.

    Raises
    ------
    ValueError
        If the matrix is invalid, or its 2m × 2m real embedding exceeds a limit.
    """
    digits, source = check_digits(digits), ComplexSource("S", S)
    if source.shape[0] != source.shape[1]:
        raise ValueError(f"S must be square, but its shape is {source.shape}")
    _check_embedded_size(source, digits, method)
    problem, notes = embed_matrix(source, check_boolean("standardize", standardize))
    return _solve_embedded(source, problem, digits, method, notes)


def _check_embedded_size(source: ComplexSource, digits: int, method: str) -> None:
    check_problem_size(
        f"the real embedding of {source.name}", 2 * source.shape[0], 2 * source.shape[1], digits, method
    )


def _solve_embedded(
    source: ComplexSource, problem: Problem, digits: int, method: str, notes: tuple[str, ...] = ()
) -> ComplexPCAResult:
    if problem.standardize and not problem.diagonal.all():
        column = problem.diagonal.tolist().index(0) // 2
        raise ValueError(f"{source.name}, column {column} is constant, so it cannot be standardised")
    return ComplexPCAResult(PCAResult(problem, digits, method, None, notes))


def _pair_entries(entries: Sequence[Any], imaginary_first: bool = False) -> list[list[Any]]:
    """Group interleaved entries as [real, imaginary]. Odd rows of a matrix have the reverse order."""
    first, second = entries[::2], entries[1::2]
    return list(map(list, zip(*((second, first) if imaginary_first else (first, second)), strict=True)))


def _to_complex(pairs: list[list[mpf]]) -> ComplexRow:
    return tuple(make_complex(real, imaginary) for real, imaginary in pairs)


class ComplexRows(Sequence[ComplexRow]):
    """A read-only sequence of tuples of `mpmath.mpc`, each proved when it is read."""

    def __init__(self, embedded: Rows, indices: range, imaginary_first: bool = False) -> None:
        self._embedded = embedded
        self._indices = indices
        self._imaginary_first = imaginary_first

    def __len__(self) -> int:
        return len(self._indices)

    @overload
    def __getitem__(self, index: int) -> ComplexRow: ...

    @overload
    def __getitem__(self, index: slice) -> list[ComplexRow]: ...

    def __getitem__(self, index: int | slice) -> ComplexRow | list[ComplexRow]:
        if isinstance(index, slice):
            return [self[row] for row in range(len(self))[index]]
        return _to_complex(_pair_entries(self._embedded[self._indices[index]], self._imaginary_first))

    def __repr__(self) -> str:
        return f"<{len(self)} rows of mpmath complex numbers, each computed when it is read>"

    def rounded(self, row: int | None = None, column: int | None = None, *, digits: int | None = None) -> Any:
        """Return all rows, one row or one entry. An entry is a list of two correctly rounded strings."""
        if row is None:
            return [self.rounded(index, digits=digits) for index in range(len(self))]
        pairs = _pair_entries(
            self._embedded.rounded(self._indices[row], digits=digits), self._imaginary_first
        )
        return pairs if column is None else pairs[column]


def _select_even_rows(rows: Rows) -> ComplexRows:
    return ComplexRows(rows, range(0, len(rows), 2))


class ComplexPCAResult:
    """The PCA of complex input. Fields and methods have the meaning and accuracy of `PCAResult`'s.

    Attributes
    ----------
    variances, ratios, cumulative_ratios, column_variances : tuple of mpf
    total_variance : mpf
    mean : tuple of mpc
    components, loadings, scores, covariance : ComplexRows
        `components[k]` is the eigenvector αₖ of Σ, and `scores[row][k]` is αₖᴴ(x − μ).
    rank, clusters, adjustments, digits, method
        As in `PCAResult`.
    """

    def __init__(self, embedded: PCAResult) -> None:
        self._embedded = embedded
        self.digits = embedded.digits
        self.method = embedded.method
        self.rank = embedded.rank // 2
        self.clusters = tuple(range(cluster.start // 2, cluster.stop // 2) for cluster in embedded.clusters)
        repairs = embedded._notes
        has_negative = len(embedded.adjustments) > len(repairs)
        self.adjustments = repairs + ("taken as zero: negative eigenvalues of rounding size",) * has_negative

    def __reduce__(self) -> tuple[Any, ...]:
        return ComplexPCAResult, (self._embedded,)

    def __repr__(self) -> str:
        return f"<ComplexPCAResult: {len(self.mean)} variables, rank {self.rank}, {self.digits} digits>"

    @property
    def variances(self) -> Row:
        return self._embedded.variances[1::2]

    @property
    def ratios(self) -> Row:
        return self._embedded.ratios[1::2]

    @property
    def cumulative_ratios(self) -> Row:
        return self._embedded.cumulative_ratios[1::2]

    @property
    def column_variances(self) -> Row:
        return self._embedded.column_variances[1::2]

    @property
    def total_variance(self) -> mpf:
        return self._embedded.total_variance

    @cached_property
    def mean(self) -> ComplexRow:
        return _to_complex(_pair_entries(self._embedded.mean))

    @property
    def components(self) -> ComplexRows:
        return _select_even_rows(self._embedded.components)

    @property
    def loadings(self) -> ComplexRows:
        return _select_even_rows(self._embedded.loadings)

    @property
    def scores(self) -> ComplexRows:
        return _select_even_rows(self._embedded.scores)

    @property
    def covariance(self) -> ComplexRows:
        rows = self._embedded.covariance
        return ComplexRows(rows, range(1, len(rows), 2), imaginary_first=True)

    def leading_scores(self, q: int) -> ComplexRows:
        """Return the training rows' scores on the first q components."""
        return _select_even_rows(self._embedded.leading_scores(self._embed_count(q)))

    def communalities(self, q: int) -> Row:
        """Return, for each variable, the sum of the squared moduli of its first q loadings."""
        return self._embedded.communalities(self._embed_count(q))[1::2]

    def components_for(self, threshold: Any) -> int:
        """Return the fewest components whose cumulative share reaches the threshold."""
        return (self._embedded.components_for(threshold) + 1) // 2

    def transform(self, rows: Any) -> ComplexRows:
        """Return the scores αₖᴴ(x − μ) of new rows. Columns are matched by position."""
        source = ComplexSource("rows", rows)
        if source.shape[1] != len(self.mean):
            raise ValueError(f"rows has {source.shape[1]} columns; the analysis has {len(self.mean)}")
        return ComplexRows(self._embedded.transform(source.read_fractions()), range(source.shape[0]))

    def reconstruct(self, q: int, scores: Any = None) -> ComplexRows:
        """Return μ + Σ yₖαₖ over the first q components, for the training rows or the given scores y."""
        embedded_count = self._embed_count(q)
        if scores is None:
            return _select_even_rows(self._embedded.reconstruct(embedded_count))
        source, count = ComplexSource("scores", scores), len(self.components)
        if not q <= source.shape[1] <= count:
            raise ValueError(f"scores has {source.shape[1]} columns; it needs from {q} to {count}")
        rows = self._embedded.reconstruct(embedded_count, source.read_fractions())
        return ComplexRows(rows, range(source.shape[0]))

    def rounded(self, field: str, *index: int, digits: int | None = None) -> Any:
        """Return a field as correctly rounded decimal strings.

        Parameters
        ----------
        field : str
            An attribute from `variances` to `covariance`, or "communalities", whose first index is q.
        *index : int
            Selects a row or an entry.
        digits : int, optional
            The default is the result's own.

        Returns
        -------
        str or list
            A real entry is a string, and a complex entry is [real part, imaginary part].
        """
        get_strings = self._embedded.rounded
        if field in COMPLEX_TABLE_FIELDS:
            return getattr(self, field).rounded(*index, digits=digits)
        if field == "mean":
            entries = _pair_entries(get_strings(field, digits=digits))
        elif field in REAL_FIELDS:
            entries = get_strings(field, digits=digits)[1::2]
        elif field == "communalities":
            entries = get_strings(field, self._embed_count(index[0] if index else None), digits=digits)[1::2]
            index = index[1:]
        else:
            return get_strings(field, *index, digits=digits)
        if len(index) > 1:
            raise ValueError(f"{field} has one dimension, but the index is {index}")
        return entries[index[0]] if index else entries

    def _embed_count(self, q: object) -> int:
        return 2 * check_integer("q", q, 0, len(self.components))
