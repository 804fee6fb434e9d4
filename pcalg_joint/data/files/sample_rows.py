"""A table with a row per sample."""

import numpy as np
import pandas as pd

from pcalg_joint.data.files.columns import dates_among, refuse_doubts, refuse_summary_row, sort_columns
from pcalg_joint.data.files.measurements import Measurements, Request
from pcalg_joint.data.files.numbers import holds_fractions
from pcalg_joint.data.files.orientation import GENE_COLUMN, ROWS_SEEN, refuse_genes_in_rows
from pcalg_joint.data.files.table import Table
from pcalg_joint.data.names import folded, id_kind, is_derived_name, is_id_name, is_index_name, is_label_name
from pcalg_joint.errors import InputError

_ASSAY_COLUMNS = ("name", "target", "targetname", "assay")
# A long table without sample IDs has a value in each row, and perhaps its error.
_VALUES_PER_RECORD = 2


def samples_in_rows(table: Table, request: Request, naming: int | None) -> Measurements:
    """Every column of numbers that has no other role. ``naming`` is the one that a sample sheet matches."""
    labels = {j for name in request.labels if (j := table.find(name)) is not None}
    titles = [table.title(j) for j in range(len(table.names))]
    free = [j for j, title in enumerate(titles) if j not in labels and title not in request.exclude]
    ids = [j for j in free if j == naming or _is_no_variable(table, j)]
    wanted = set(request.wanted(table.names))
    found = sort_columns(table, sorted({*free} - {*ids}), wanted, request.decimal)
    names = [table.names[j] for j in found.numeric]
    described_by = sorted({*ids, *found.text})

    if not labels and request.samples is None:
        entrez = [j for j in found.numeric if folded(table.names[j]) == "name"]
        others = [i for i, j in enumerate(found.numeric) if j not in entrez]
        refuse_genes_in_rows(
            table, described_by + entrez, [names[i] for i in others], found.values[:ROWS_SEEN, others]
        )
    if not request.named:
        _refuse_long_format(table, described_by, len(names))
    unnamed = {
        titles[j]: f"{titles[j]} holds measurements but has no name"
        for j in wanted.intersection(ids)
        if j and not table.names[j] and holds_fractions(table, j)
    }
    refuse_doubts(
        table.origin, found.doubts | unnamed | dates_among([names[j] for j in request.wanted(names)])
    )
    refuse_summary_row(table, found.values, [*labels, *described_by])

    blank = np.flatnonzero(np.isnan(found.values[0]))
    data = Measurements(
        table.origin,
        found.values,
        list(range(len(names))),
        names,
        seen=set(titles),
        annotations=[table.select(sorted({*labels, *described_by}))],
        header=table.names,
        empty=frozenset(names[j] for j in blank[np.isnan(found.values[:, blank]).all(axis=0)]),
    )
    data.samples = _sample_names(table, ids) if naming is None else table.text(naming)
    data.set_aside = [table.names[j] for j in ids if j in wanted and table.names[j] not in request.named]
    return data


def _is_no_variable(table: Table, position: int) -> bool:
    name = table.names[position]
    if is_index_name(name) or name in table.index_names or is_id_name(name) or is_derived_name(name):
        return True
    # A bare word such as "run" may also name a gene.
    return is_label_name(name) and not holds_fractions(table, position)


def _sample_names(table: Table, ids: list[int]) -> pd.Series | None:
    """The column that tells all rows apart, preferring one that says that it names samples."""
    for j in sorted(ids, key=lambda j: (id_kind(table.names[j]) != "sample", table.names[j])):
        name = table.names[j]
        is_row_name = (is_index_name(name) or name in table.index_names) and not table.first_cells(j, 1)[
            0
        ].isdecimal()
        if (id_kind(name) or is_row_name) and (cells := table.text(j)).is_unique:
            return cells
    return None


def _refuse_long_format(table: Table, described_by: list[int], n_numeric: int) -> None:
    """Refuse a column of variables' names that repeat, once for each sample."""
    for j in described_by:
        if not (GENE_COLUMN.fullmatch(name := folded(table.names[j])) or name in _ASSAY_COLUMNS):
            continue
        variables = table.text(j)
        samples = (table.text(k) for k in described_by if k != j and id_kind(table.names[k]))
        if 1 < variables.nunique() <= len(table) / 3 and (
            n_numeric <= _VALUES_PER_RECORD
            or any(2 * own.nunique() <= len(own) < 2 * (own + "\0" + variables).nunique() for own in samples)
        ):
            raise InputError(
                f"{table.origin} is in long format: its column {table.names[j]!r} names a variable in "
                "each row. Pivot it to a row per sample and a column per variable, or if that column does "
                "not name what was measured, leave it out with `exclude`."
            )
