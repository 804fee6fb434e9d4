"""Any table file, or a data frame, as a Table."""

import csv
import uuid
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
from python_calamine import CalamineError

from pcalg_joint.data import limits
from pcalg_joint.data.files import delimited, workbook
from pcalg_joint.data.files.header import HEAD_ROWS, find_header, without_footnotes
from pcalg_joint.data.files.table import Table, table_of_rows
from pcalg_joint.errors import InputError, LimitError

FilePath = str | PathLike[str]

_WORKBOOKS = (".xlsx", ".xlsm")
_PARQUET = (".parquet", ".pq")
_UNSUPPORTED = (".xls", ".ods", ".rds", ".rda", ".rdata", ".h5", ".loom", ".zip", ".feather")
_BYTES_PER_CELL = 24
_SMALLER = "Save a smaller part, or a sparse h5ad file."
_DAMAGE = (OSError, EOFError, csv.Error, zlib.error, zipfile.BadZipFile, pa.ArrowException, CalamineError)


def check_cells(n_rows: int, n_columns: int) -> None:
    """Refuse a file whose cells cannot be held, as text and then as numbers."""
    limits.check_memory(
        _BYTES_PER_CELL * n_rows * n_columns,
        f"Reading {n_rows:,} or more rows of {n_columns:,} columns",
        _SMALLER,
    )


@contextmanager
def reading(file: FilePath) -> Iterator[Path]:
    """Turn the errors of a missing, damaged or wrongly encoded file into an InputError that names it."""
    path = Path(file).expanduser()
    if not path.is_file():
        raise InputError(f"{path} is {'not a file' if path.exists() else 'missing: there is no such file'}.")
    if path.suffix.lower() in _UNSUPPORTED:
        raise InputError(f"{path.name} cannot be read. Save it as CSV, TSV, xlsx, Parquet or h5ad.")
    try:
        yield path
    except UnicodeError:
        raise InputError(
            f"{path.name} is not UTF-8 text, and a guess at its encoding could change names. "
            "Save it as 'CSV UTF-8', or as xlsx."
        ) from None
    except MemoryError:
        raise LimitError(f"{path.name} does not fit in this process's memory. {_SMALLER}") from None
    except _DAMAGE as error:
        raise InputError(f"{path.name} cannot be read: {error}") from error


def read_table(
    source: FilePath | pd.DataFrame,
    expected: Sequence[str] = (),
    sheet: str | None = None,
    check_shape: Callable[[int, int], None] = check_cells,
) -> Table:
    """The table in a file or frame, without blank rows.

    ``expected`` are names that the header may hold. ``check_shape`` is given the numbers of rows and
    columns as early as the format tells them.
    """
    if isinstance(source, pd.DataFrame):
        check_shape(*source.shape)
        if not len(source):
            raise InputError("The table has no rows.")
        return table_of_frame(source, "The table")
    with reading(source) as path:
        if path.suffix.lower() in _WORKBOOKS:
            table = _read_workbook(path, expected, sheet, check_shape)
        elif sheet is not None:
            raise InputError(f"`sheet` applies to Excel workbooks, and {path.name} is not one.")
        elif path.suffix.lower() in _PARQUET:
            table = _read_parquet(path, check_shape)
        else:
            table = delimited.read_delimited(path, expected, check_shape)
        return tidied(table)


def is_text_file(path: Path) -> bool:
    """Whether the file is read as text, which goes by its extension."""
    return path.suffix.lower() not in (*_WORKBOOKS, *_PARQUET)


def tidied(table: Table) -> Table:
    """The table without blank rows and footnotes."""
    table = without_footnotes(table.without_blank_rows())
    if not len(table):
        raise InputError(f"{table.origin} has no rows below its header.")
    return table


def read_rows(file: FilePath, separators: str = "\t;,") -> tuple[str, list[list[str]]]:
    """The name of a small text file or workbook, and its rows of trimmed cells, blank rows included."""
    with reading(file) as path:
        if path.suffix.lower() in _WORKBOOKS:
            rows = workbook.read_sheet(path, None, check_cells)
        else:
            rows = delimited.read_rows(path, separators)
    return path.name, [[cell.strip() for cell in row] for row in rows]


def table_of_frame(frame: pd.DataFrame, origin: str) -> Table:
    """The levels of a frame's index, and then its columns."""
    names = [str(name).strip() for name in frame]
    index = [pd.Series(frame.index.get_level_values(level)) for level in range(frame.index.nlevels)]
    levels = ["" if name is None or str(name) in names else str(name) for name in frame.index.names]
    columns = [pa.chunked_array(_as_arrow(column)) for column in index + [own for _, own in frame.items()]]
    return Table(
        origin, [*levels, *names], columns, 1 + np.arange(len(frame)), frozenset(filter(None, levels))
    )


def _as_arrow(column: pd.Series) -> list[pa.Array] | pa.ChunkedArray:
    is_coded = isinstance(column.dtype, pd.CategoricalDtype)
    plain = column.cat.categories if is_coded else column
    as_it_is = plain.dtype.kind in "iuf" or (is_coded and plain.inferred_type == "string")
    array = pa.array(column if as_it_is else column.astype("string"), from_pandas=True)
    return array if isinstance(array, pa.ChunkedArray) else [array]


def _read_workbook(
    path: Path, expected: Sequence[str], sheet: str | None, check_shape: Callable[[int, int], None]
) -> Table:
    rows = workbook.read_sheet(path, sheet, check_shape)
    origin = path.name if sheet is None else f"{path.name} (sheet {sheet})"
    header = find_header(origin, rows[:HEAD_ROWS], expected)
    return table_of_rows(origin, [name.strip() for name in rows[header]], rows[header + 1 :], header + 2)


def _read_parquet(path: Path, check_shape: Callable[[int, int], None]) -> Table:
    with pyarrow.parquet.ParquetFile(path) as file:
        check_shape(file.metadata.num_rows, file.metadata.num_columns)
        stored = file.read()
    index = (stored.schema.pandas_metadata or {}).get("index_columns", [])
    indices = frozenset(name for name in index if isinstance(name, str))
    names = [name.strip() for name in stored.column_names]
    columns = list(map(_as_text_or_numbers, stored.columns))
    return Table(path.name, names, columns, 1 + np.arange(stored.num_rows), indices)


def _as_text_or_numbers(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Bytes become text, or hexadecimal if they are none. Lists and other nested values become empty."""
    if isinstance(column.type, pa.BaseExtensionType):
        column = pa.chunked_array([chunk.storage for chunk in column.chunks], column.type.storage_type)
    if pa.types.is_dictionary(column.type) and not column.type.ordered:
        column = column.cast(column.type.value_type)
    if column.type.num_fields:
        return pa.chunked_array([pa.nulls(len(column), pa.string())])
    if "binary" not in str(column.type):
        return column
    with suppress(pa.ArrowInvalid):
        return column.cast(pa.binary()).cast(pa.string())
    cells = [
        cell and (str(uuid.UUID(bytes=cell)) if len(cell) == 16 else cell.hex())
        for cell in column.to_pylist()
    ]
    return pa.chunked_array([cells], pa.string())
