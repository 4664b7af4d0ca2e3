"""What one fit is asked to do, and what comes back from it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from pca_conformance.model.errors import ErrorInfo

if TYPE_CHECKING:
    import numpy as np

    from pca_conformance.model.exact_table import ExactTable


@dataclass(frozen=True)
class Request:
    """The settings of one fit. A field is set only if the adapter declares its option.

    Attributes
    ----------
    k : int or None
        The number of components. If it and `share` are None, the adapter passes no number.
    share : float or None
        Keep the fewest components that reach this share of the variance.
    standardize, whiten : bool
        Analyse the correlation matrix; scale the scores to variance 1.
    weights : numpy.ndarray or None
        One weight for each row.
    matrix : bool
        The input is a covariance or correlation matrix.
    batches : tuple of int
        Pass the rows in batches of these sizes.
    solver : str or None
        One of the declared `solvers`.
    fit_transform : bool
        If the library has that call, fit by it and return its result as "fit_scores".
    prefit_data : numpy.ndarray or None
        If the library has model objects, fit the same object to this array first.
    prefit_changes : Mapping
        If its models have `set_params`, that earlier fit has these values of `k` and of the options.
    batch_usage : str
        How the caller treats the batches; see `features.batches`.
    column_weights : numpy.ndarray or None
        One weight for each column.
    parameters : Mapping
        Further keyword arguments, of built-in types, named by the adapter's `parameters`.
    transforms_first : bool
        The suite calls `transform` before it reads any output, which a lazy model may compute on reading.
    has_numpy_k : bool
        `k` is a `numpy.int64`, as it is when it comes from an array.
    features : tuple of str
        The features in use that have no field above.
    """

    k: int | None
    share: float | None = None
    standardize: bool = False
    whiten: bool = False
    weights: Any = None
    matrix: bool = False
    batches: tuple[int, ...] = ()
    solver: str | None = None
    fit_transform: bool = False
    prefit_data: Any = None
    column_weights: Any = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    features: tuple[str, ...] = ()
    prefit_changes: Mapping[str, Any] = field(default_factory=dict)
    batch_usage: str = ""
    transforms_first: bool = False
    has_numpy_k: bool = False

    def convert_count(self) -> Request:
        """Return the request as the candidate gets it."""
        import numpy

        count: Any = numpy.int64(self.k) if self.has_numpy_k and self.k else None
        return self if count is None else replace(self, k=count)


@dataclass(frozen=True, eq=False)
class Job:
    data: np.ndarray
    request: Request
    form: str = ""  # a key of INPUT_FORMS; empty for a row-major array
    new_rows: np.ndarray | None = None
    interleaved_fit_data: np.ndarray | None = None  # other models are fitted to it, before and after
    is_optional: bool = False  # it is run only if it is quick


@dataclass(frozen=True, eq=False)
class TableJob(Job):
    """The input is generated from `table`. `data` has only its held rows."""

    table: ExactTable = field(kw_only=True)


@dataclass
class Response:
    outputs: dict[str, np.ndarray] = field(default_factory=dict)
    errors: dict[str, ErrorInfo] = field(default_factory=dict)  # of outputs that could not be read
    observations: dict[str, str] = field(default_factory=dict)  # side effects, by key
    extras: dict[str, Any] = field(default_factory=dict)  # the results of a feature's further calls
    unread_names: tuple[str, ...] = ()  # what the candidate offers, and no clause judges
    expressions: dict[str, str] = field(default_factory=dict)  # that read each output or method in a snippet
    failure: ErrorInfo | None = None  # of the fit itself
    inferred: dict[str, Any] = field(default_factory=dict)  # declarations that its array library implies
    seconds: float = 0.0
    fit_seconds: float | None = None  # only an audit measures these two, for the call of `fit` alone
    peak_memory: int | None = None  # in bytes, beyond the input
    exception: BaseException | None = None  # for a debugger; it is not sent between processes
