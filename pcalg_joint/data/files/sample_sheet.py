"""Matching a sample sheet to the samples of a data file."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pcalg_joint.data.files.measurements import refuse_repeats
from pcalg_joint.data.files.table import Table
from pcalg_joint.data.names import folded, is_index_name, is_label_name
from pcalg_joint.errors import InputError, listed, unknown_name

_MOST = 0.9


def match_ids(origin: str, sheet: Table, candidates: Sequence[pd.Series]) -> tuple[int, pd.Series]:
    """Which of the ``candidates`` (columns, then any header) holds the IDs, and which of the sheet's."""
    own = _id_columns(sheet)
    own_keys = [_keys(ours) for ours in own]
    pairs = []
    for position, theirs in enumerate(candidates):
        known = _keys(theirs).unique()
        for ours, keys in zip(own, own_keys, strict=True):
            matches = known[known.isin(keys)]
            shared = len(matches)
            # Some measurements equal a numeric ID, or an age in the sheet, by chance.
            is_chance = matches.str.isdecimal().all() and shared < _MOST * min(len(theirs), len(ours))
            if shared and (is_label_name(str(theirs.name)) or not is_chance):
                same_name = folded(str(theirs.name)) == folded(str(ours.name)) != ""
                same_spelling = 2 * theirs[theirs != ""].isin(ours).sum() > shared
                overlap = shared / (len(known) + len(ours) - shared)
                rank = (not _is_row_index(theirs), same_name, same_spelling, overlap)
                pairs.append((rank, position, ours))
    if not pairs:
        raise InputError(
            f"No column of {sheet.origin} holds the sample names of {origin}. The sheet has "
            f"{listed(own[0], 3)}, and the data have {listed(candidates[-1].tail(3))}."
        )
    best = max(rank for rank, _, _ in pairs)
    (position, ids), *rivals = [(position, ours) for rank, position, ours in pairs if rank == best]
    # The header X1, X2, ... may name variables, as well as the samples 1, 2, ...
    index, header = candidates[0], candidates[-1]
    is_listed = 0 < position == len(candidates) - 1 and _is_row_index(index) and index.isin(ids).all()
    if is_listed and len(index) >= _keys(header).isin(_keys(ids)).sum():
        rivals.append((0, ids))
    for rival_position, rival in rivals:
        if not (rival.equals(ids) and candidates[rival_position].equals(candidates[position])):
            raise InputError(
                f"{sheet.origin} and {origin} can be matched in more than one way. Give the columns of "
                "sample IDs the same name, remove others that look like them, or set `genes_in_rows`."
            )
    return position, ids


def sheet_rows(origin: str, samples: pd.Series, sheet: Table, ids: pd.Series) -> Table:
    """The sheet's row for each of the ``samples``. The sheet may list more samples, but not fewer."""
    listed_rows = np.flatnonzero(ids != "")
    known = pd.Index(ids.iloc[listed_rows])
    for where, names in ((sheet.origin, known), (origin, samples)):
        if not names.is_unique:
            refuse_repeats(where, names.tolist(), "sample")
    rows = known.get_indexer(pd.Index(samples))
    if (rows < 0).any():
        ours, theirs = _keys(ids.iloc[listed_rows]), _keys(samples)
        if ours.is_unique and theirs.is_unique:
            rows = ours.get_indexer(theirs)
    if (rows < 0).any():
        absent = samples[rows < 0]
        hint = unknown_name(absent.iloc[0], known.difference(pd.Index(samples))[:10_000], "sample")
        raise InputError(
            f"{origin} has samples that {sheet.origin} does not list: {listed(absent)}. {hint} "
            "Add them to the sheet, or leave them out with `exclude`."
        )
    return sheet.take(listed_rows[rows])


def _keys(ids: pd.Series) -> pd.Index:
    """IDs without letter case, a BAM file's path, or what R's read.csv does to a header: 01-A is X01.A."""
    keys = ids.str.lower().str.replace(r"^(?:.*/)?(.*?)[._]?(?:sorted|aligned\..*)?\.bam$", r"\1", regex=True)
    return pd.Index(
        keys.str.replace(r"[- _/:+()]", ".", regex=True).str.replace(r"^x(\d)", r"\1", regex=True)
    )


def _id_columns(sheet: Table) -> list[pd.Series]:
    """Columns with mostly distinct values. A row index would match by position, so it is the last resort."""
    columns = [sheet.text(j) for j in range(len(sheet.names))]
    distinct = [column for column in columns if 2 * column.nunique() > len(column)]
    return [column for column in distinct if not _is_row_index(column)] or distinct or columns


def _is_row_index(column: pd.Series) -> bool:
    return is_index_name(str(column.name)) and bool(column.str.isdecimal().all())
