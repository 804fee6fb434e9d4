"""Edge tables that are safe to open in a spreadsheet."""

from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from pcalg_joint.data.files.formats import reading
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.output.destination import staged_file
from pcalg_joint.output.networks import NAME_COLUMNS, as_networks

# What a spreadsheet would run as a formula, and the apostrophe itself, so that one can always be taken off.
_LIVE = r"^(\s*[-=+@\x{FF1D}\x{FF0B}\x{FF0D}\x{FF20}]|['\t\r])"


def write_edges(result: Any, path: str | PathLike[str], overwrite: bool = False) -> None:
    """Write an edge table as CSV, in UTF-8.

    A name that a spreadsheet would take for a formula, such as ``=A1``, gets an apostrophe in front.
    `read_edges` takes it off again.

    Parameters
    ----------
    result : DataFrame, fitted estimator or Graph
    path : path
    overwrite : bool
        Whether a file that is already there may be replaced.
    """
    if isinstance(result, Graph):
        result = result.edges()
    elif not isinstance(result, pd.DataFrame):
        result = result.edges_ if hasattr(result, "edges_") else as_networks(result).edges
    with staged_file(path, overwrite) as scratch:
        save_table(result, scratch)


def read_edges(path: str | PathLike[str]) -> pd.DataFrame:
    """Read a table that this package wrote, with every name exactly as it was, as text."""
    with reading(path) as file:
        table = pyarrow.csv.read_csv(
            file,
            parse_options=pyarrow.csv.ParseOptions(newlines_in_values=True),
            convert_options=pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(NAME_COLUMNS, pa.string())),
        )
    return _replaced_in_text(table, "(?s)^'(.*)", r"\1").to_pandas()


def save_table(table: pd.DataFrame, path: Path) -> None:
    """Write any table so that a spreadsheet runs nothing in it."""
    text = {name: "string" for name, dtype in table.dtypes.items() if dtype.kind not in "biuf"}
    arrow = pa.Table.from_pandas(table.astype(text), preserve_index=False, nthreads=1)
    # R's read.csv takes only this spelling for a truth value.
    columns = [pc.if_else(c, "TRUE", "FALSE") if pa.types.is_boolean(c.type) else c for c in arrow.columns]
    arrow = pa.table(columns, names=arrow.column_names)
    pyarrow.csv.write_csv(_replaced_in_text(arrow, _LIVE, r"'\1"), path)


def _replaced_in_text(table: pa.Table, pattern: str, replacement: str) -> pa.Table:
    def replaced(column: pa.ChunkedArray) -> pa.ChunkedArray:
        is_text = pa.types.is_string(column.type) or pa.types.is_large_string(column.type)
        return pc.replace_substring_regex(column, pattern, replacement) if is_text else column

    names = replaced(pa.chunked_array([table.column_names], pa.string())).to_pylist()
    return pa.table([replaced(column) for column in table.columns], names=names)
