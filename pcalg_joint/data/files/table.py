"""A file's cells as they were written, before any column is given a meaning."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pcalg_joint.data.names import folded
from pcalg_joint.errors import InputError


@dataclass(frozen=True)
class Table:
    """Named columns of text or numbers. Names may repeat or be empty.

    ``origin`` names the file in messages, and ``rows`` holds the number that each row has in it.
    ``index_names`` are the columns that the file itself marks as a row index.
    ``quotes_text`` says that the file tells the text "NA" from a missing value.
    ``by_position`` marks a sample sheet without IDs, whose rows are in the order of the samples.
    """

    origin: str
    names: list[str]
    columns: list[pa.ChunkedArray]
    rows: np.ndarray
    index_names: frozenset[str] = frozenset()
    quotes_text: bool = False
    by_position: bool = False

    def __len__(self) -> int:
        return len(self.rows)

    def find(self, name: str) -> int | None:
        """The position of the column that a user means by ``name``, forgiving case and spacing."""
        for spell in (str, folded):
            wanted = spell(name)
            found = [j for j, own in enumerate(self.names) if spell(own) == wanted]
            if len(found) > 1:
                raise InputError(f"{self.origin} has {len(found)} columns named {name!r}.")
            if found:
                return found[0]
        return None

    def text(self, position: int) -> pd.Series:
        """A column as text without surrounding spaces. An empty cell is the empty string."""
        column = self.columns[position]
        if pa.types.is_float64(column.type):
            # A long ID, which R holds as a double, would be spelt with an exponent.
            with suppress(pa.ArrowInvalid):
                column = column.cast(pa.int64())
        return trimmed(column).to_pandas().rename(self.names[position])

    def first_cells(self, position: int, count: int) -> list[str]:
        """The start of `text`, which is quick to get from a long table."""
        return trimmed(self.columns[position].slice(0, count)).to_pylist()

    def take(self, rows: np.ndarray) -> Self:
        """The given rows, in the given order. Row -1 is blank."""
        indices = pa.array(rows, mask=rows < 0)
        return replace(self, columns=[column.take(indices) for column in self.columns], rows=self.rows[rows])

    def select(self, positions: Sequence[int]) -> Self:
        """The columns at the given positions."""
        names, columns = [self.names[j] for j in positions], [self.columns[j] for j in positions]
        return replace(self, names=names, columns=columns)

    def without_blank_rows(self) -> Self:
        """The rows that hold anything."""
        blank = np.arange(len(self))
        for column in self.columns:
            blank = blank[pc.equal(trimmed(column.take(blank)), "").to_numpy()]
            if not len(blank):
                return self
        return self.take(np.delete(np.arange(len(self)), blank))

    def title(self, position: int) -> str:
        """What a user calls a column, even one without a name."""
        return self.names[position] or f"column {position + 1}"

    def place(self, row: int, position: int) -> str:
        """Where a cell is, for a message."""
        return f"{self.origin}, row {self.rows[row]}, column {self.title(position)!r}"


def table_of_rows(origin: str, names: Sequence[str], rows: Sequence[Sequence[str]], first_row: int) -> Table:
    """A table from rows of text that are as long as ``names``."""
    columns = [pa.chunked_array([[row[j] for row in rows]], pa.string()) for j in range(len(names))]
    return Table(origin, list(names), columns, first_row + np.arange(len(rows)))


def trimmed(column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Any column as text without surrounding spaces or nulls."""
    text = pc.utf8_trim_whitespace(column.cast(pa.string()))
    return text.fill_null("") if text.null_count else text
