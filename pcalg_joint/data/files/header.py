"""Finding the header among the first rows of a file, and footnotes among the last."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from pcalg_joint.data.files.numbers import NUMBER
from pcalg_joint.data.files.table import Table
from pcalg_joint.data.names import folded
from pcalg_joint.errors import InputError

HEAD_ROWS = 200
_FRACTION = re.compile(r"[-+\u2212]?\d*[.,]\d+([eE][-+]?\d+)?")
# These many cells tell what kind of row it is, however wide the table.
_CELLS_SEEN = 500
_MOST_FOOTNOTES = 20
_CBIOPORTAL_IDS = frozenset({"PATIENT_ID", "SAMPLE_ID"})


def usual_width(widths: Sequence[int]) -> int:
    """The row width that accounts for most cells, so that short lines of preamble cannot outvote the data."""
    counts = Counter(widths)
    return max(counts, key=lambda width: (width * counts[width], width), default=0)


def find_header(origin: str, head: Sequence[Sequence[str]], expected: Sequence[str]) -> int:
    """The position of the header in ``head``, below any title, export details or row of column groups.

    A row that holds one of the ``expected`` column names wins, and then the row with most distinct cells.
    """
    rows = [[cell.strip() for cell in row[:_CELLS_SEEN]] for row in head]
    filled = [sum(map(bool, row)) for row in rows]
    width = usual_width(filled)
    if not width:
        raise InputError(f"{origin} is empty.")
    # cBioPortal puts each column's title, description, type and priority above the header, as comments.
    for position, row in enumerate(head):
        if not _CBIOPORTAL_IDS.isdisjoint(row) and any(
            cell[:1] == "#" for above in rows[:position] for cell in above
        ):
            return position
    wanted = set(map(folded, expected))

    ranks: dict[int, tuple[bool, int]] = {}
    for position, row in enumerate(rows):
        if 2 * filled[position] < width or filled[position] < min(width - 1, 2):
            continue
        numbers = sum(bool(NUMBER.fullmatch(cell)) for cell in row)
        named = any(folded(cell) in wanted for cell in head[position]) if wanted else False
        if numbers < 2 or named or not ranks:
            ranks[position] = (named, len({*row, ""}) + (row[0] == ""))
        if numbers >= 2 or (named and filled[position] >= width - 1):
            break
    header = max(ranks, key=ranks.__getitem__)

    fractions = sum(bool(_FRACTION.fullmatch(cell)) for cell in rows[header])
    if 2 * fractions > filled[header] and not ranks[header][0]:
        raise InputError(f"{origin} has no header: row {header + 1} holds numbers where names should be.")
    return header


def is_footnote(cells: Sequence[str]) -> bool:
    """Whether a row is a sentence, which a separator may have cut up, and not a sample with its values."""
    n_numbers = sum(bool(NUMBER.fullmatch(cell.strip())) for cell in cells)
    n_words = len(" ".join(cells).split()) - n_numbers
    return n_numbers <= 1 and n_words > 1 + n_numbers and not NUMBER.fullmatch(cells[-1].strip())


def without_footnotes(table: Table) -> Table:
    """The table without any last rows that hold a sentence in one cell, and nothing else."""
    end = len(table)
    while len(table.columns) > 2 and end > max(len(table) - _MOST_FOOTNOTES, 1):
        if table.columns[-1][end - 1].as_py() not in ("", None):
            break
        cells = [str(cell) for column in table.columns if (cell := column[end - 1].as_py()) not in ("", None)]
        if len(cells) > 1 or not is_footnote(cells):
            break
        end -= 1
    return table if end == len(table) else table.take(np.arange(end))
