"""Tables as CSV files that are safe to open in a spreadsheet, and back.

Arrow is imported on use: R may have made it unloadable (rhost/arrow.py), and `load` and reports need none.
"""

import re
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

# The columns of any table that hold the user's names. They are text, even where they look like numbers.
NAME_COLUMNS = (
    "source",
    "target",
    "group",
    "node",
    "versus",
    "present_in",
    "absent_in",
    "condition",
    "sample",
)
# What a spreadsheet would run as a formula, and the apostrophe itself, so that one can always be taken off.
LIVE_TEXT = re.compile(r"\s*[-=+@\uff1d\uff0b\uff0d\uff20]|['\t\r]")


def read_edges(path: str | PathLike[str]) -> pd.DataFrame:
    """Read a table that this package wrote, with every name exactly as it was, as text."""
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.csv

    from pcalg_joint.data.files.formats import reading

    with reading(path) as file:
        table = pyarrow.csv.read_csv(
            file,
            parse_options=pyarrow.csv.ParseOptions(newlines_in_values=True),
            convert_options=pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(NAME_COLUMNS, pa.string())),
        )
    columns = [
        pc.replace_substring_regex(column, "(?s)^'(.*)", r"\1") if column.type == pa.string() else column
        for column in table.columns
    ]
    return pa.table(columns, names=[name.removeprefix("'") for name in table.column_names]).to_pandas()


def save_table(table: pd.DataFrame, path: Path) -> None:
    """Write any table so that a spreadsheet runs nothing in it."""
    import pyarrow as pa
    import pyarrow.csv

    cells = pa.table([_cells(column) for _, column in table.items()], names=[*map(_inert, table.columns)])
    pyarrow.csv.write_csv(cells, path)


def _cells(column: pd.Series) -> Any:
    import pyarrow as pa
    import pyarrow.compute as pc

    if column.dtype.kind in "iuf":
        return pa.array(column.values, from_pandas=True)
    if column.dtype.kind == "b":
        # R's read.csv takes only this spelling for a truth value.
        return pc.if_else(pa.array(column.values), *pa.array(["TRUE", "FALSE"], pa.string()))
    codes, distinct = column.array.factorize()
    return pa.array(map(_inert, distinct.tolist()), pa.large_string()).take(pa.array(codes, mask=codes < 0))


def _inert(value: object) -> str:
    text = str(value)
    return f"'{text}" if LIVE_TEXT.match(text) else text
