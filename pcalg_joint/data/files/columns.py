"""Which columns of a table hold numbers, and the one error for those that leave doubt."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from pcalg_joint.data.files.numbers import find_notation, first_unread, holds_decorated_numbers, read_numbers
from pcalg_joint.data.files.table import Table
from pcalg_joint.data.names import folded
from pcalg_joint.errors import InputError, listed

_SUMMARY = re.compile(r"(grand)?(totals?|sums?|means?|averages?|medians?):?")
_EXCEL_DATE = re.compile(r"\d{4}-\d\d-\d\d(T00:00:00)?|\d{1,2}-(Mar|Sep|Oct|Dec|Feb|Nov|Apr)")
_MOST_EXPLAINED, _MOST_NAMED = 12, 200


class Columns(NamedTuple):
    """``values`` has a column for each position in ``numeric``. ``doubts`` maps a name to what is wrong."""

    values: np.ndarray
    numeric: list[int]
    text: list[int]
    doubts: dict[str, str]


def sort_columns(table: Table, positions: list[int], wanted: Collection[int], decimal: str | None) -> Columns:
    """Part the columns into numbers and text.

    One of the ``wanted`` that mixes the two is in doubt, unless it is mostly text and tells every row apart.
    """
    notation = find_notation(table, positions, decimal)
    values, unread = read_numbers(table, positions, notation)
    is_bare = np.isnan(values[:, [0, -1]]).all(axis=0)
    if is_bare[0] and not is_bare[1] and (unread == 1).sum() > 1:
        raise InputError(
            f"{table.origin}: Row {table.rows[0]} holds no numbers: keep one row of names above the data."
        )
    doubts = {}
    for i in np.flatnonzero(unread):
        j = positions[i]
        is_text = np.isnan(values[i]).all() or (2 * unread[i] > len(table) and table.text(j).is_unique)
        if j in wanted and (not is_text or holds_decorated_numbers(table, j)):
            row, cell = first_unread(table, j, notation)
            doubt = f"row {table.rows[row]}, column {table.title(j)!r}: {cell!r} is not a number"
            if cell.lstrip("+-").replace(",", "").replace(".", "").isdecimal():
                doubt += " (use one decimal mark throughout, and if need be say which with `decimal`)"
            doubts[table.title(j)] = doubt
    where, is_read = np.array(positions, dtype=int), unread == 0
    numbers = values if is_read.all() else values[is_read]
    return Columns(numbers.T, where[is_read].tolist(), where[~is_read].tolist(), doubts)


def dates_among(names: Sequence[str]) -> dict[str, str]:
    """The doubts about variables' names that a spreadsheet has turned into dates."""
    dates = [name for name in names if _EXCEL_DATE.fullmatch(name)]
    doubt = "the name {!r} is a date, as Excel makes of genes such as SEPT2 and MARCH1"
    return {date: doubt.format(date) for date in dates} if 2 * len(dates) < len(names) else {}


def refuse_doubts(origin: str, doubts: dict[str, str]) -> None:
    """One error for all that is in doubt, so that a second try succeeds."""
    if doubts:
        causes = "; ".join(list(doubts.values())[:_MOST_EXPLAINED])
        more = f"; and {len(doubts) - _MOST_EXPLAINED} more" if len(doubts) > _MOST_EXPLAINED else ""
        raise InputError(
            f"{origin}, {causes}{more}. Mend the file, or leave out with `exclude`: "
            f"{listed(doubts, _MOST_NAMED)}."
        )


def refuse_summary_row(table: Table, values: np.ndarray, described_by: Sequence[int]) -> None:
    """Refuse a last row that is called a total or a mean, or holds the sums of the rows above it."""
    words = [str(table.columns[j][-1].as_py()) for j in described_by]
    called = any(
        _SUMMARY.fullmatch(folded(word)) and (table.text(j) == word.strip()).sum() == 1
        for j, word in zip(described_by, words, strict=True)
    )
    with np.errstate(invalid="ignore"):
        last, sums = values[-1], values[:-1].sum(axis=0)
        errors = (abs(last - sums) - 1e-4 * abs(sums))[np.isfinite(sums + last) & (sums != 0)]
    if (called and values.size) or (len(table) > 3 and len(errors) > 1 and (errors <= 0).all()):
        raise InputError(f"{table.origin}, row {table.rows[-1]}, is a row of totals or averages. Remove it.")
