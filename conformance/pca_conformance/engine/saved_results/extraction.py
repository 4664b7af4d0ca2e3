"""Finds an output among the tables of a file, with the statistics that are printed beside it."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pca_conformance.engine.saved_results.labels import (
    classify_statistic,
    is_component_label,
    is_name,
    match_names,
    parse_indices,
)
from pca_conformance.engine.saved_results.series import Basis, Entry, Series, make_series
from pca_conformance.model.outputs import OUTPUTS
from pca_conformance.tables import Table
from pca_conformance.tables.options import format_list
from pca_conformance.tables.printed import Cell, PrintedTable

_R_SHARE_LABELS = ("Proportion of Variance", "Cumulative Proportion")
_R_SHARE_DECIMALS = 5  # summary.prcomp rounds to these before it prints


@dataclass(frozen=True)
class _Layout:
    """A table with a variable or an observation in each of some rows."""

    table: PrintedTable
    items: dict[int, int]  # by row index
    is_transposed: bool
    is_by_name: bool


def _has_statistic(label: str) -> bool:
    return classify_statistic(label) is not None


def _number_components(labels: Sequence[str], indices: Sequence[int]) -> dict[int, int]:
    """Map row or column indices to components. A repeat, as in SPSS's "Rescaled" part, is left out."""
    selected = [labels[index] for index in indices]
    are_numbered = all(is_component_label(label) or not label[:1].isalpha() for label in selected)
    numbers = parse_indices([re.sub(r"^(Raw|Rescaled) ", "", label) for label in selected])
    if not numbers or not (are_numbered or len(set(numbers)) < len(numbers)):
        numbers = list(range(len(indices)))
    first_indices = dict(reversed(list(zip(numbers, indices, strict=True))))
    return dict(sorted((index, number) for number, index in first_indices.items()))


def _format_shapes(tables: Sequence[PrintedTable]) -> str:
    return format_list([f"{len(table.rows)} × {len(table.column_labels)}" for table in tables])


class _Extractor:
    def __init__(self, file: str, data: Table, max_count: int | None) -> None:
        self._file, self._data, self._max_count = file, data, max_count
        self.notes: list[str] = []

    def _get_items(self, output: str) -> tuple[str, int, Sequence[str]]:
        """Return the kind of item that `output` has a value for, their count and their names."""
        if output == "scores":
            return "observation", len(self._data.array), self._data.labels or ()
        return "variable", len(self._data.names), self._data.names

    def _make_series(self, output: str, table: PrintedTable, entries: Sequence[Entry]) -> Iterator[Series]:
        column_count, limit = len(self._data.names), self._max_count
        kept = [
            entry
            for entry in entries
            if (entry.cell.value is not None or OUTPUTS[output].shape == "km")
            and (limit is None or entry.component < limit)
        ]
        if excess := next((entry for entry in kept if entry.component >= column_count), None):
            raise ValueError(
                f"line {excess.cell.line}, column {excess.cell.column}: this is component "
                f"{excess.component + 1}, but the data have {column_count} variables: "
                f"{format_list(self._data.names)}"
            )
        if any(entry.cell.value is not None for entry in kept):
            yield make_series(output, self._file, kept, table.is_fixed_width)

    def _find_layouts(self, table: PrintedTable, output: str) -> Iterator[_Layout]:
        _, count, names = self._get_items(output)
        for is_transposed, view in enumerate([table, table.transpose_cells()]):
            labels, others = view.row_labels, view.column_labels
            matched = {row: item for row, item in enumerate(match_names(labels, names)) if item is not None}
            is_repeated = len(set(matched.values())) < len(matched)
            is_counted = parse_indices(labels) == list(range(len(labels))) and not labels[0][:1].isalpha()
            if matched and not is_counted and not is_repeated:
                if len(others) == 1 or None in match_names(others, names):  # or it is a correlation matrix
                    yield _Layout(view, matched, bool(is_transposed), True)
                continue
            rows = [
                row for row, label in enumerate(labels) if len(labels) == count or not _has_statistic(label)
            ]
            if all(is_component_label(labels[row]) for row in rows) or any(
                index is not None and is_name(label)
                for label, index in zip(others, match_names(others, names), strict=True)
            ):
                continue
            indices = parse_indices([labels[row] for row in rows]) or []
            is_numbered = len(set(indices)) == len(rows) and max(indices) < count
            if is_numbered and (len(rows) == count or (output == "scores" and not is_transposed)):
                yield _Layout(view, dict(zip(rows, indices, strict=True)), bool(is_transposed), False)
            elif len(rows) == count:
                yield _Layout(view, dict(zip(rows, range(count), strict=True)), bool(is_transposed), False)

    def _select_layout(self, tables: Sequence[PrintedTable], output: str) -> tuple[_Layout, bool]:
        """Return the first table that can hold `output`, and whether its transpose can too."""

        def rank_layout(layout: _Layout) -> tuple[bool, bool, bool]:
            table = layout.table
            has_names = any(map(is_name, table.row_labels))
            return layout.is_by_name, any(map(is_component_label, table.column_labels)), has_names

        by_table = (
            [layout for layout in self._find_layouts(table, output) if self._list_columns(layout, output)]
            for table in tables
        )
        found = list(filter(None, by_table))
        if not found:
            kind, count, _ = self._get_items(output)
            raise ValueError(
                f"{output} needs a row or a column for each {kind}, of which the data have {count}, but the "
                f"numbers form {_format_shapes(tables)}; the variables are {format_list(self._data.names)}"
            )
        # R prints a vector of deviations above its axes, and that also has one number for each variable.
        is_matrix = len(OUTPUTS[output].shape) == 2
        layouts = max(
            found,
            key=lambda some: (
                any(one.is_by_name for one in some),
                is_matrix and len(some[0].table.column_labels) > 1,
            ),
        )
        layouts.sort(key=rank_layout, reverse=True)
        is_square = len(layouts) > 1 and rank_layout(layouts[0]) == rank_layout(layouts[1])
        return layouts[0], is_square and len(layouts[0].items) == len(layouts[0].table.column_labels) > 1

    def _list_columns(self, layout: _Layout, output: str) -> list[int]:
        labels = layout.table.column_labels
        if len(OUTPUTS[output].shape) == 1:
            labelled = [index for index, label in enumerate(labels) if classify_statistic(label) == output]
            return labelled[:1] or [0] * (len(labels) == 1)
        columns = [
            index
            for index, label in enumerate(labels)
            if is_component_label(label)
            or label.casefold().startswith("eigenvector")
            or not _has_statistic(label)
        ]
        return columns if len(columns) <= len(self._data.names) or layout.is_by_name else []

    def _describe_layout(self, layout: _Layout, output: str, is_square: bool) -> None:
        kind, count, names = self._get_items(output)
        unknown = [
            label
            for row, label in enumerate(layout.table.row_labels)
            if row not in layout.items and not _has_statistic(label)
        ]
        if unknown and len(layout.items) < count:
            absent = [name for index, name in enumerate(names) if index not in layout.items.values()]
            raise ValueError(
                f"{unknown[0]!r} is not among the {kind}s of the data, and the file lacks "
                f"{format_list(absent)}: use the same names in both files"
            )
        if not is_square:
            side = "columns" if layout.is_transposed else "rows"
            method = "by name" if layout.is_by_name else "by position"
            part = f" ({len(layout.items):,} of {count:,})" * (len(layout.items) < count)
            self.notes.append(f"{kind}s in {side}, matched {method}{part}")

    def _extract_item_columns(
        self, layout: _Layout, output: str, columns: dict[int, int]
    ) -> Iterator[Series]:
        table = layout.table
        entries = [
            Entry(table.rows[row][column], component, item, table.row_labels[row])
            for row, item in layout.items.items()
            for column, component in columns.items()
        ]
        return self._make_series(output, table, entries)

    def _extract_statistics(
        self, table: PrintedTable, rows: Sequence[int], components: dict[int, int], is_beside_loadings: bool
    ) -> Iterator[Series]:
        """Yield a series for each of `rows` whose label names a statistic of the components."""
        outputs = {row: classify_statistic(table.row_labels[row]) for row in rows}
        has_eigenvalues = "variances" in outputs.values()
        starts = [row for row in rows if outputs[row] == "variances"]
        mentions_rotation = re.search(r"(?i)rotat|rotier|旋转", table.title)
        has_rotated_group = len(starts) > 1 and re.search(
            r"(?i)rotation sums|rotierte summe|旋转\w*平方和", table.title
        )
        for row, output in outputs.items():
            cells, label = table.rows[row], table.row_labels[row]
            if output == "explained":
                is_share = has_eigenvalues or any(cell.text.endswith("%") for cell in cells)
                output = "ratios" if is_share else "variances"
            is_sum = is_beside_loadings and label.casefold() == "total"  # of loadings or their squares
            if not output or OUTPUTS[output].shape != "k" or is_sum:
                continue
            basis: Basis = (
                "either" if is_beside_loadings or (mentions_rotation and len(starts) < 2) else "components"
            )
            if "SS loadings" in table.row_labels:
                basis = "loadings"
                if label in ("Proportion Explained", "Cumulative Proportion"):  # psych's, of those kept
                    continue
            elif has_rotated_group and row >= starts[-1]:
                basis = "rotated"
            for series in self._extract_vector(table, cells, output, components):
                if label in _R_SHARE_LABELS and np.median(series.values) <= 1:
                    is_rounded = (np.round(series.values, _R_SHARE_DECIMALS) == series.values).mean() > 0.5
                    errors = series.rounding_errors + is_rounded * 0.5 * 10.0**-_R_SHARE_DECIMALS
                    series = dataclasses.replace(series, rounding_errors=errors, is_fraction=True)
                yield dataclasses.replace(
                    series, basis=basis, is_fraction=series.is_fraction or basis == "loadings"
                )

    def _extract_vector(
        self, table: PrintedTable, cells: Sequence[Cell], output: str, components: dict[int, int]
    ) -> Iterator[Series]:
        entries = [Entry(cells[column], component, 0) for column, component in components.items()]
        return self._make_series(output, table, entries)

    def _extract_summary(self, table: PrintedTable) -> list[Series]:
        """Read a table of statistics by component, such as "Total Variance Explained"."""
        names, found = self._data.names, []
        for view in (table, table.transpose_cells()):
            labels = view.column_labels
            if any(index is not None and is_name(names[index]) for index in match_names(labels, names)):
                continue
            rows = [row for row, index in enumerate(match_names(view.row_labels, names)) if index is None]
            columns = [index for index, label in enumerate(labels) if not _has_statistic(label)]
            found.append(
                list(self._extract_statistics(view, rows, _number_components(labels, columns), False))
            )
        return max(found, key=len, default=[])

    def extract_by_item(self, tables: Sequence[PrintedTable], output: str) -> list[Series]:
        """Read an output that has a value for each variable or observation."""
        layout, is_square = self._select_layout(tables, output)
        self._describe_layout(layout, output, is_square)
        table, columns = layout.table, self._list_columns(layout, output)
        if len(OUTPUTS[output].shape) == 1:
            return list(self._extract_item_columns(layout, output, {columns[0]: 0}))
        components = _number_components(table.column_labels, columns)
        found = [
            dataclasses.replace(series, is_square=is_square)
            for series in self._extract_item_columns(layout, output, components)
        ]
        if output != "scores":
            other_rows = [row for row in range(len(table.rows)) if row not in layout.items]
            found += self._extract_statistics(table, other_rows, components, True)
            for column, label in enumerate(table.column_labels):
                if classify_statistic(label) == "contributions":
                    found += self._extract_item_columns(layout, "contributions", {column: 0})
        for other in tables:
            if other.rows[0][0] != table.rows[0][0]:
                found += self._extract_summary(other) or self._extract_rotated(other, output)
        return found

    def _extract_rotated(self, table: PrintedTable, output: str) -> list[Series]:
        """Read a further table, such as SPSS's "Rotated Component Matrix", if it holds the same output."""
        if (
            output == "scores"
            or not re.search(r"(?i)rotated|rotierte|旋转后", table.title)
            or "Score" in table.title
        ):
            return []
        is_named = any(layout.is_by_name for layout in self._find_layouts(table, output))
        return self.extract_by_item([table], output) if is_named else []

    def extract_by_component(self, tables: Sequence[PrintedTable], output: str) -> list[Series]:
        """Read an output that has a value for each component."""
        found = [series for table in tables for series in self._extract_summary(table)]
        found = [series for series in found if series.basis != "loadings" or len(tables) == 1] or found
        # The label of a lone series yields to the user's key, unless that is the general one.
        if len(found) > 1 or (found and output == "variances"):
            return found
        for table in tables:
            is_row = len(table.rows) == 1 and not is_component_label(table.row_labels[0])
            view = table if is_row else table.transpose_cells()
            if len(view.rows) == 1:
                if output == "variances" and classify_statistic(table.title) == "deviations":
                    output = "deviations"
                elif output == "variances" and view.rows[0][0].text.endswith("%"):
                    output = "ratios"
                labels = view.column_labels
                columns = [
                    index for index, label in enumerate(labels) if label.casefold() not in ("total", "sum")
                ]
                components = _number_components(labels, columns or [0])
                return list(self._extract_vector(view, view.rows[0], output, components))
        if found:
            return found
        raise ValueError(
            f"{output} needs one row or column, or labels such as 'Eigenvalue' and '% of Variance', but the "
            f"numbers form {_format_shapes(tables)}"
        )


def extract_series(
    file: str, tables: Sequence[PrintedTable], output: str, data: Table, max_count: int | None
) -> tuple[list[Series], list[str]]:
    """Return the series of a file that was given for `output`, and phrases on its layout.

    Components past `max_count` are left out. Raises ValueError if no table fits `output` and `data`.
    """
    extractor = _Extractor(file, data, max_count)
    extract = extractor.extract_by_component if OUTPUTS[output].shape == "k" else extractor.extract_by_item
    return extract(tables, output), extractor.notes
