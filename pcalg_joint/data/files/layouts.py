"""Finding the variables in a table, whether samples are its rows or its columns."""

import re
from bisect import bisect
from dataclasses import replace

import numpy as np
import pandas as pd

from pcalg_joint.data.files.formats import table_of_frame
from pcalg_joint.data.files.gene_rows import gene_details, refuse_false_samples
from pcalg_joint.data.files.measurements import Measurements, Request, refuse_repeats
from pcalg_joint.data.files.numbers import (
    MISSING,
    find_notation,
    holds_decorated_numbers,
    holds_fractions,
    not_a_number,
    read_numbers,
)
from pcalg_joint.data.files.orientation import GENE_COLUMN, refuse_genes_in_rows
from pcalg_joint.data.files.panel import END_COLUMNS
from pcalg_joint.data.files.sample_sheet import match_ids, sheet_rows
from pcalg_joint.data.files.table import Table
from pcalg_joint.data.names import folded, is_id_name, is_index_name, is_label_name
from pcalg_joint.errors import InputError, listed

_SUMMARY = re.compile(r"(grand)?(totals?|sums?|means?|averages?|medians?):?")
_EXCEL_DATE = re.compile(r"\d{4}-\d\d-\d\d(T00:00:00)?|\d{1,2}-(Mar|Sep|Oct|Dec|Feb|Nov|Apr)")
_LEADING_COLUMNS = 20
_CELLS_SEEN = 100
# A long table has a value in each row, and perhaps its error.
_VALUES_PER_RECORD = 2
_ASSAY_COLUMNS = ("name", "target", "targetname", "assay")
_EXCLUDE_IT = "Mend the cell, or leave the column out with `exclude`."


def measurements_of(table: Table, request: Request) -> Measurements:
    """The table's variables. A sample sheet shows which way round it is by where the IDs are found."""
    if request.samples is None:
        if _is_headed_by_groups(table, request):
            return _genes_under_groups(table, request)
        if request.genes_in_rows:
            return _genes_in_rows(table, request, None)
        return _genes_in_columns(table, request)
    header = pd.Series(table.names, name="", dtype="string")
    columns = [] if request.genes_in_rows else [table.text(j) for j in _possible_ids(table)]
    found, ids = match_ids(table.origin, request.samples, [*columns, header])
    if found == len(columns):
        return _genes_in_rows(table, request, ids)

    samples = columns[found]
    if samples.isin(request.exclude).any():
        table = table.take(np.flatnonzero(~samples.isin(request.exclude)))
    measurements = _genes_in_columns(table, request, id_name=str(samples.name))
    measurements.seen.update(samples[samples.isin(request.exclude)])
    samples = samples[~samples.isin(request.exclude)]
    measurements.annotations.append(sheet_rows(table.origin, samples, request.samples, ids))
    return measurements


def _is_headed_by_groups(table: Table, request: Request) -> bool:
    """Whether the group's name starts a row of labels, as in MetaboAnalyst's layout, and not a column."""
    return (
        bool(request.labels)
        and 0 < 2 * len(set(table.names[1:])) < len(table.names)
        and table.find(request.labels[0]) == 0
        and 2 * table.text(0).nunique() > len(table)
    )


def _genes_under_groups(table: Table, request: Request) -> Measurements:
    samples = [f"column {j + 1}" for j in range(1, len(table.names))]
    labels = pd.DataFrame({table.names[0]: table.names[1:]}, index=samples)
    sheet = table_of_frame(labels, f"The labels in {table.origin}")
    return _genes_in_rows(
        replace(table, names=["gene", *samples]), replace(request, samples=sheet), sheet.text(0)
    )


def _possible_ids(table: Table) -> list[int]:
    ends = {0, 1, len(table.names) - 1}
    return [j for j, name in enumerate(table.names) if j in ends or is_label_name(name)][:_LEADING_COLUMNS]


def _genes_in_columns(table: Table, request: Request, id_name: str | None = None) -> Measurements:
    labels = {table.find(name) for name in request.labels}
    if not labels - {None} and request.samples is None:
        refuse_genes_in_rows(table, request.exclude)
    named = request.named
    positions = [j for j in request.choose(table.origin, table.names) if j not in labels]
    ids = {
        j
        for j in positions
        if (name := table.names[j]) not in named
        and (is_label_name(name) or name in table.index_names or name == id_name)
    }
    ids -= _measured(table, [j for j in ids if table.names[j] not in (*table.index_names, id_name)])
    values, kept, text = _numeric_columns(table, [j for j in positions if j not in ids], named, request)
    described_by = [j for j in (*labels, *ids, *text) if j is not None]
    _refuse_summary_row(table, values, described_by)
    if len(kept) <= _VALUES_PER_RECORD and not named:
        _refuse_long_format(table, [j for j in described_by if j not in labels])

    names = [table.names[j] for j in kept]
    _refuse_dates(table.origin, names)
    indices = [j for j in ids if table.names[j] in table.index_names]
    annotations = [table.select(sorted({j for j in labels if j is not None}.union(text, indices)))]
    found = Measurements(table.origin, values.T, list(range(len(kept))), names, annotations, set(table.names))
    found.from_table, found.n_ahead = True, _count_ahead(table, kept, described_by)
    found.starts_with_labels = any(table.names[j] and not bisect(kept, j) for j in described_by)
    found.note_left_out("IDs", [table.names[j] for j in sorted(ids)])
    found.note_left_out("text or empty", [table.names[j] for j in text])
    return found


def _count_ahead(table: Table, numeric: list[int], others: list[int]) -> int:
    """How many columns of numbers stand among the leading ``others``, cut off from most of their kind."""
    counts = {j: bisect(numeric, j) for j in others if j < END_COLUMNS}
    cutting = [j for j, count in counts.items() if 0 < 2 * count < len(numeric)]
    return max((counts[j] for j in cutting if {*table.first_cells(j, _CELLS_SEEN)} - {*MISSING}), default=0)


def _numeric_columns(
    table: Table, positions: list[int], required: set[str], request: Request
) -> tuple[np.ndarray, list[int], list[int]]:
    """The values and positions of the columns of numbers, and the positions of the columns of text.

    A column that mixes the two is refused, unless it is mostly text and tells every row apart.
    """
    notation = find_notation(table, positions, request.decimal)
    values, unread = read_numbers(table, positions, notation)
    text = np.zeros(len(positions), dtype=bool)
    for i in np.flatnonzero((unread > 0) | np.isnan(values[:, 0])):
        j, empty = positions[i], np.isnan(values[i]).all()
        if table.names[j] not in required and not (unread[i] and holds_decorated_numbers(table, j)):
            text[i] = empty or (2 * unread[i] > len(table) and table.text(j).is_unique)
        if unread[i] and not text[i]:
            remedy = _EXCLUDE_IT
            if len(table) > 1 and np.isnan(values[:, 0]).all() and not np.isnan(values[:, -1]).all():
                remedy = f"Row {table.rows[0]} holds no numbers: keep one row of names above the data."
            raise not_a_number(table, j, notation, remedy)
    where = np.array(positions, dtype=int)
    return values[~text] if text.any() else values, where[~text].tolist(), where[text].tolist()


def _genes_in_rows(table: Table, request: Request, ids: pd.Series | None) -> Measurements:
    samples = set(request.keep) if ids is None else set(ids) - {""}
    included = [j for j, name in enumerate(table.names) if name not in request.exclude]
    gene_column = _gene_column(table, [j for j in included if table.names[j] not in samples])
    genes = table.text(gene_column).tolist()
    seen = {*table.names, *genes}
    # htseq-count ends its output with rows such as __no_feature.
    rows = [i for i in request.choose(table.origin, genes, table.names) if not genes[i].startswith("__")]
    if len(rows) < len(table):
        table, genes = table.take(np.array(rows, dtype=int)), [genes[i] for i in rows]
    if not genes:
        raise InputError(f"{table.origin} has no variables left to read.")
    if "" in genes:
        raise InputError(f"{table.place(genes.index(''), gene_column)}: the variable has no name.")
    _refuse_dates(table.origin, genes)

    details = {j for j in gene_details(table.names) if table.names[j] not in samples}
    positions = [j for j in included if j != gene_column and j not in details]
    values, kept, text = _numeric_columns(table, positions, samples, request)
    _refuse_summary_row(table, values, [gene_column])
    sample_names = [table.names[j] for j in kept]
    refuse_repeats(table.origin, sample_names, "sample")
    found = Measurements(table.origin, values, list(range(len(genes))), genes, [], seen)
    found.note_left_out("not samples", [table.names[j] for j in sorted({*details, *text} - {gene_column})])
    if request.samples is not None and ids is not None:
        own = pd.Series(sample_names, dtype="string")
        found.annotations.append(sheet_rows(table.origin, own, request.samples, ids))
    else:
        found.sample_columns, found.n_ahead = sample_names, _count_ahead(table, kept, [gene_column, *text])
        refuse_false_samples(found, request.keep)
    return found


def _gene_column(table: Table, candidates: list[int]) -> int:
    """The first column that is headed like gene names or holds text, passing over a saved row index."""
    ends = candidates[:_LEADING_COLUMNS] + candidates[_LEADING_COLUMNS:][-_LEADING_COLUMNS:]
    fallback = None
    for j in ends:
        name, cells = table.names[j], table.text(j)
        numeric = pd.to_numeric(cells.head(_CELLS_SEEN).str.replace(",", "."), errors="coerce").notna().any()
        if GENE_COLUMN.fullmatch(folded(name)) or (not numeric and 2 * cells.nunique() > len(cells)):
            return j
        if fallback is None and is_label_name(name) and (cells != "").any():
            fallback = j
    if fallback is None:
        raise InputError(f"{table.origin} has samples in its columns, but no column of variable names.")
    return fallback


def _measured(table: Table, named_like_ids: list[int]) -> set[int]:
    """The columns whose fractions show them to be measurements, whatever their names suggest."""
    measured = set()
    for j in named_like_ids:
        unnamed = is_index_name(table.names[j])
        if (j > 0 if unnamed else not is_id_name(table.names[j])) and holds_fractions(table, j):
            if unnamed:
                raise InputError(f"{table.origin}: column {j + 1} holds measurements but has no name.")
            measured.add(j)
    return measured


def _refuse_summary_row(table: Table, values: np.ndarray, described_by: list[int]) -> None:
    if not len(values):
        return
    words = [str(table.columns[j][-1].as_py()) for j in described_by]
    called = any(
        _SUMMARY.fullmatch(folded(word)) and (table.text(j) == word.strip()).sum() == 1
        for j, word in zip(described_by, words, strict=True)
    )
    last, sums = values[:_LEADING_COLUMNS, -1], values[:_LEADING_COLUMNS, :-1].sum(axis=1)
    if called or (len(table) > 3 and last.any() and (abs(last - sums) <= 1e-4 * abs(sums)).all()):
        raise InputError(f"{table.origin}, row {table.rows[-1]}, is a row of totals or averages. Remove it.")


def _refuse_long_format(table: Table, described_by: list[int]) -> None:
    for j in described_by:
        names_variables = GENE_COLUMN.fullmatch(name := folded(table.names[j])) or name in _ASSAY_COLUMNS
        if names_variables and 1 < table.text(j).nunique() <= len(table) / 3:
            raise InputError(
                f"{table.origin} is in long format: its column {table.names[j]!r} names a variable in "
                "each row. Pivot it to a row per sample and a column per variable."
            )


def _refuse_dates(origin: str, names: list[str]) -> None:
    dates = [name for name in names if _EXCEL_DATE.fullmatch(name)]
    if 0 < 2 * len(dates) < len(names):
        raise InputError(
            f"{origin} has dates among its variable names: {listed(dates)}. Excel makes these of genes "
            "such as SEPT2 and MARCH1. Restore the names, or leave them out with `exclude`."
        )
