"""The small files that go with the data: lists of names, and targets."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator

from pcalg_joint.data.files.formats import FilePath, read_rows
from pcalg_joint.data.files.numbers import NO_VALUE
from pcalg_joint.data.names import folded, loosely
from pcalg_joint.errors import InputError

_NAME_HEADER = re.compile(r"(gene|variable|node|protein|feature|symbol|name|order)s?(id|name|symbol)?s?")
_CONDITION_HEADER = re.compile(
    r"(condition|group|experiment|treatment|perturbation|intervention)s?(name|id)?"
)
_TARGET_HEADER = re.compile(r"(target(ed)?(gene|protein|variable|node)?|gene|protein|variable|node)s?\d*")
_NO_TARGET = ("", "NA", "N/A", "n/a", "-", "none", "None", "NONE")
_TITLE_ROWS = 5

Row = tuple[int, list[str]]


def read_names(path: FilePath, known: Collection[str] = ()) -> list[str]:
    """Read an order or a choice of variables: a name a line, or all on one line between commas.

    Parameters
    ----------
    path : path
        Text, CSV or xlsx. A header such as ``gene``, row numbers and lines that start with ``#`` are skipped.
    known : collection of str
        The data's variables. One that is called ``gene`` is then not taken for a header.
    """
    origin, rows = content_rows(path)
    if len(rows) == 1:
        return [cell for cell in rows[0][1] if cell]

    headed = [
        (i, j)
        for i, (_, row) in enumerate(rows[:_TITLE_ROWS])
        for j, cell in enumerate(row)
        if _NAME_HEADER.fullmatch(folded(cell)) and cell not in known
    ]
    if headed:
        first = headed[0][0]
        # In a table of rank and gene, both may be headed like names.
        columns = [j for i, j in headed if i == first]
        column = next((j for j in columns if not _cell(rows[-1][1], j).isdecimal()), columns[0])
        _refuse_unsorted_ranks(origin, rows[first], rows[first + 1 :], column)
        if names := [name for _, row in rows[first + 1 :] if (name := _cell(row, column))]:
            return names
        raise InputError(f"{origin} has no names below its header.")

    # R's write.csv and pandas' to_csv put row numbers first, under a header that starts with an empty cell.
    if rows[0][1][0] == "" and all(row[0].isdecimal() and len(row) == 2 for _, row in rows[1:]):
        return [row[1] for _, row in rows[1:]]
    filled = [(number, [cell for cell in row if cell]) for number, row in rows]
    for number, cells in filled:
        if len(cells) > 1:
            raise InputError(
                f"{origin}, row {number}, has {len(cells)} values. Give one name a line, or head the column "
                "of names 'variable'."
            )
    return [cells[0] for _, cells in filled]


def _refuse_unsorted_ranks(origin: str, header: Row, rows: list[Row], column: int) -> None:
    for j, name in enumerate(header[1]):
        ranks = [_cell(row, j) for _, row in rows]
        ranked = (
            j != column and folded(name) in ("order", "rank", "position") and all(map(str.isdecimal, ranks))
        )
        if ranked and ranks != sorted(ranks, key=int):
            raise InputError(f"{origin} is read from top to bottom: sort it by its column {name!r}.")


def read_targets(
    path: FilePath, known: Collection[str] = (), conditions: Collection[str] = ()
) -> dict[str, list[str]]:
    """Read which variables each condition intervenes on.

    Parameters
    ----------
    path : path
        A table with the columns ``condition`` and ``target``. A control's target is empty. Several targets
        take several rows, several ``target`` columns, or one cell with ``;``, ``,`` or ``|`` between them.
    known : collection of str
        The data's variables. One that is called ``NA``, or has a comma in its name, is then read as itself.
    conditions : collection of str
        The data's conditions. Two that differ only in letter case are then not taken for a slip.
    """
    origin, rows = content_rows(path)
    header, body = split_at_header(origin, rows, _TARGET_HEADER, "'condition' and 'target'")
    columns = [j for j, name in enumerate(header) if _TARGET_HEADER.fullmatch(name)]
    others = [j for j, name in enumerate(header) if name and j not in columns]
    condition = next(
        (j for j in others if _CONDITION_HEADER.fullmatch(header[j])), others[0] if others else 0
    )
    columns = [j for j in columns if header[j].startswith("target")] or columns
    # Targets typed between commas spill past the header.
    spill = len(header) if columns[-1] == len(header) - 1 else None

    targets: dict[str, list[str]] = {}
    spelt: dict[str, str] = {}
    for number, row in body:
        label = unicodedata.normalize("NFC", _cell(row, condition))
        if not label:
            raise InputError(f"{origin}, row {number}, names no condition.")
        first = spelt.setdefault(loosely(label), label)
        if first != label and not (first in conditions and label in conditions):
            raise InputError(f"{origin}, row {number}: the condition {label!r} is spelt {first!r} above.")
        if spill is None and any(row[len(header) :]):
            raise InputError(f"{origin}, row {number}, has more fields than the header.")
        cells = [_cell(row, j) for j in columns] + row[len(header) :]
        named = [name for name in _names_in(cells, known) if name in known or name not in _NO_TARGET]
        targets[label] = list(dict.fromkeys([*targets.get(label, []), *named]))
    return targets


def content_rows(path: FilePath) -> tuple[str, list[Row]]:
    """The file's name, and the numbered rows that are neither blank nor comments."""
    origin, rows = read_rows(path)
    content = [(number, row) for number, row in enumerate(rows, start=1) if any(row) and not _is_comment(row)]
    if not content:
        raise InputError(f"{origin} is empty.")
    return origin, content


def _is_comment(row: list[str]) -> bool:
    """A spreadsheet's #N/A is none, nor is the heading of a column of row numbers."""
    return (
        row[0].startswith(("#", "```", "sep="))
        and row[0] not in NO_VALUE
        and not (row[0] == "#" and any(row[1:]))
    )


def split_at_header(
    origin: str, rows: list[Row], column: re.Pattern[str], needs: str
) -> tuple[list[str], list[Row]]:
    """The folded names of the first row that has the ``column``, and the rows below it."""
    for position, (_, row) in enumerate(rows[:-1]):
        header = [folded(cell) for cell in row]
        while not header[-1] and len(header) > 1:
            header.pop()
        if len(header) > 1 and any(map(column.fullmatch, header)):
            return header, rows[position + 1 :]
    raise InputError(f"{origin} needs a header with the columns {needs}, and rows below it.")


def _cell(row: list[str], position: int) -> str:
    return row[position] if position < len(row) else ""


def _names_in(cells: Iterable[str], known: Collection[str]) -> Iterator[str]:
    for cell in cells:
        yield from [cell] if cell in known else map(str.strip, re.split("[;,|]", cell))
