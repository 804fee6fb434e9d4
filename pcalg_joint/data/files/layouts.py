"""Which way round a table is."""

from dataclasses import replace

import pandas as pd
import pyarrow.compute as pc

from pcalg_joint.data.files.formats import table_of_frame
from pcalg_joint.data.files.gene_rows import genes_in_rows
from pcalg_joint.data.files.measurements import Measurements, Request
from pcalg_joint.data.files.numbers import MISSING, NUMBER
from pcalg_joint.data.files.sample_rows import samples_in_rows
from pcalg_joint.data.files.sample_sheet import attach_sheet, id_columns, match_ids
from pcalg_joint.data.files.table import Table
from pcalg_joint.data.files.tool_formats import Export
from pcalg_joint.data.names import is_label_name


def measurements_of(source: Table | Export, request: Request) -> Measurements:
    """The variables of a table. A sample sheet shows which way round it is by where the IDs are found."""
    sheet, ids = request.samples, None
    export = source if isinstance(source, Export) else _under_groups(source, request)
    table = source if export is None else export.table
    assert isinstance(table, Table)
    is_turned = export is not None or request.genes_in_rows or (sheet is not None and sheet.by_position)
    naming = None
    if sheet is not None and not sheet.by_position:
        header = table.names if export is None else export.samples
        included = pd.Series(
            [name for name in header if name not in request.exclude], name="", dtype="string"
        )
        positions = [] if is_turned else _possible_ids(table, sheet)
        found, ids = match_ids(table.origin, sheet, [*map(table.text, positions), included])
        is_turned = found == len(positions)
        naming = None if is_turned else positions[found]
    data = (
        genes_in_rows(table, request, ids, export) if is_turned else samples_in_rows(table, request, naming)
    )
    attach_sheet(data, request, ids)
    return data


def _under_groups(table: Table, request: Request) -> Export | None:
    """MetaboAnalyst's layout: the group's name heads the variables' names, and labels head the samples."""
    if (
        request.samples is not None
        or not request.labels
        or 2 * (len(set(table.names)) - 1) >= len(table.names)
    ):
        return None
    position = table.find(request.labels[0])
    if position is None or 2 * table.text(position).nunique() <= len(table):
        return None
    names = ["gene" if j == position else f"column {j + 1}" for j in range(len(table.names))]
    labels = pd.DataFrame({table.names[position]: table.names}, index=names).drop("gene")
    described = table_of_frame(labels, f"The labels in {table.origin}")
    return Export(replace(table, names=names), labels.index.tolist(), described)


def _possible_ids(table: Table, sheet: Table) -> list[int]:
    """Columns of text, those named like IDs, and distinct numbers that start with one of the sheet's IDs."""
    listed = {cell for column in id_columns(sheet) for cell in column.tolist()}
    found = []
    for j, (name, column) in enumerate(zip(table.names, table.columns, strict=True)):
        cell = column[0].as_py()
        first = "" if cell is None else str(cell).strip().removesuffix(".0")
        is_text = first.lower() != "nan" and first not in MISSING and not NUMBER.fullmatch(first)
        is_listed = first in listed and pc.count_distinct(column.cast("string")).as_py() == len(table)
        if is_text or is_listed or is_label_name(name) or name in sheet.names or name in table.index_names:
            found.append(j)
    return found
