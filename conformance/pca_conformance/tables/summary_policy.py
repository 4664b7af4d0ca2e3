"""Whether the summary rows of a file are left out, kept or refused."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

import numpy as np

from pca_conformance.tables.layout import Layout
from pca_conformance.tables.options import Options, format_list
from pca_conformance.tables.roles import Roles
from pca_conformance.tables.rows import SAMPLE_ROWS
from pca_conformance.tables.summary_rows import find_summary_rows

_SUMMARY_LABEL = re.compile(r"(?i)((grand )?totals?|sum|summe|mean|average|avg|合计|总计|平均值?|均值)[:：]?")
_MAX_REPORTED_ROWS = 12


def _has_summary_label(layout: Layout, row: int) -> bool:
    return any(_SUMMARY_LABEL.fullmatch(cell.strip()) for cell in layout.body.rows[row])


def _classify_label(label: str) -> tuple[bool, bool]:
    return bool(label.strip()), any(map(str.isdigit, label))


def _ends_with_exact_totals(values: np.ndarray) -> bool:
    with np.errstate(all="ignore"):
        totals = (np.isclose(column[:-1].sum(), column[-1], rtol=1e-9, atol=0) for column in values.T)
        return bool(values[-1].any()) and all(totals)


def select_summary_rows(layout: Layout, roles: Roles, values: np.ndarray, options: Options) -> list[int]:
    """Return the indices of the summary rows to leave out, and add a note on them.

    Raises
    ------
    ValueError
        If there are summary rows and `options` does not say what to do with them. The exception is a last
        row that is labelled as the total and equals it.
    """
    body, last = layout.body, len(values) - 1
    if options.summary_rows == "keep" or last < 2:
        return []
    has_gaps = body.lines[-1] - body.lines[0] > last
    group_starts = (np.flatnonzero(np.diff(body.lines if has_gaps else []) > 1) + 1).tolist()
    if len(group_starts) > last // 2:  # a double-spaced file
        group_starts = []
    labels: Sequence[str] = () if roles.labels is None else layout.columns[roles.labels]

    label_forms = Counter(map(_classify_label, labels[:SAMPLE_ROWS]))

    def has_unusual_label(row: int) -> bool:
        return bool(labels) and 3 * label_forms[_classify_label(labels[row])] <= label_forms.total()

    def is_marked(row: int) -> bool:
        return has_unusual_label(row) or row in group_starts or _has_summary_label(layout, row)

    limit = None if options.summary_rows else _MAX_REPORTED_ROWS
    statistics = dict(islice(find_summary_rows(values, is_marked, group_starts), limit))
    is_exact_total = _ends_with_exact_totals(values)
    if is_exact_total and last > 2 and values.shape[1] > 1:
        statistics[last] = "totals"
    if group_starts == [last] and last > 3:  # an unlisted statistic, below the only empty line
        others = values[:-1]
        if ((values[-1] < others.min(axis=0)) | (values[-1] > others.max(axis=0))).all():
            statistics.setdefault(last, "statistics")
    for row in (0, last):
        is_unnumbered = any(not _classify_label(layout.columns[j][row])[1] for j in roles.identifiers)
        if is_unnumbered or (
            _has_summary_label(layout, row) and (not labels or labels.count(labels[row]) == 1)
        ):
            statistics.setdefault(row, "statistics")
    if not statistics or (options.skip_footer == 0 and last in statistics):
        return []

    rows = sorted(statistics)
    description = format_list([f"{body.locate_row(row)} ({statistics[row]})" for row in rows])
    is_certain = rows == [last] and is_exact_total and _has_summary_label(layout, last)
    if options.summary_rows == "drop" or is_certain:
        body.notes.append(f"Summary rows left out: {description}")
        return rows
    is_footer = rows[0] == len(values) - len(rows) and not options.transpose and options.skip_footer is None
    advice = f"; --skip-footer {len(rows)} and --skip-footer 0 do the same" if is_footer else ""
    raise ValueError(
        f"found a summary of other rows in {description}: give --summary-rows drop to leave summary rows "
        f"out, or --summary-rows keep to analyse them{advice}"
    )
