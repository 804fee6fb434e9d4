"""Excel workbooks."""

import datetime
import re
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import IO

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from pcalg_joint.errors import InputError, LimitError, listed, unknown_name

_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
# A cell that only has a style closes its tag at once.
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>/]*><(?!/)')
_BYTES_AT_ONCE, _LONGEST_TAG = 1 << 22, 200
# A sheet with under this share of the largest sheet's cells is taken for notes.
_NOTES_SHARE = 0.2


def read_sheet(path: Path, sheet: str | None, check_shape: Callable[[int, int], None]) -> list[list[str]]:
    """The rows of the named sheet, or of the only sheet that holds a table, as text."""
    _check_declared_sizes(path, check_shape)
    with CalamineWorkbook.from_path(path) as book:
        if sheet is not None and sheet not in book.sheet_names:
            raise InputError(f"{path.name}: {unknown_name(sheet, book.sheet_names, 'sheet')}")
        chosen = _only_table(book, path) if sheet is None else book.get_sheet_by_name(sheet)
        return [list(map(_as_text, row)) for row in chosen.to_python(skip_empty_area=False)]


def _check_declared_sizes(path: Path, check_shape: Callable[[int, int], None]) -> None:
    """A sheet is loaded as one rectangle, so a stray cell far from the table could take all memory."""
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                with archive.open(name) as part:
                    declared = _DIMENSION.search(part.read(4096))
                    try:
                        if declared:
                            check_shape(int(declared[2]), _column_number(declared[1]))
                    except LimitError:
                        # The stated size includes cells that were only formatted.
                        part.seek(0)
                        _check_filled_size(part, check_shape)


def _check_filled_size(part: IO[bytes], check_shape: Callable[[int, int], None]) -> None:
    n_rows, n_columns, text = 0, 0, b""
    while more := part.read(_BYTES_AT_ONCE):
        text = text[-_LONGEST_TAG:] + more
        if cells := _FILLED_CELL.findall(text):
            n_rows = max(n_rows, int(cells[-1][1]))
            n_columns = max(n_columns, *map(_column_number, {letters for letters, _ in cells}))
            check_shape(n_rows, n_columns)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**i for i, letter in enumerate(reversed(letters)))


def _only_table(book: CalamineWorkbook, path: Path) -> CalamineSheet:
    sheets = [
        book.get_sheet_by_name(sheet.name)
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    largest = max((sheet.height * sheet.width for sheet in sheets), default=0)
    if not largest:
        raise InputError(f"{path.name} is empty.")
    tables = [sheet for sheet in sheets if sheet.height * sheet.width >= _NOTES_SHARE * largest]
    tables = [sheet for sheet in tables if sheet.width > 1] or tables
    if len(tables) > 1:
        names = listed(sheet.name for sheet in tables)
        raise InputError(
            f"{path.name} has tables on the sheets {names}. Choose one with `sheet`, or name several there "
            "if each is a group."
        )
    return tables[0]


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell)
