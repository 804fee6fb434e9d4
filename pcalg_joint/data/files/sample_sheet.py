"""Matching a sample sheet to the samples of a data file."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from pcalg_joint.data.files.measurements import Measurements, Request, refuse_repeats
from pcalg_joint.data.files.table import Table
from pcalg_joint.data.names import folded, is_index_name, is_label_name
from pcalg_joint.errors import InputError, listed

_MOST = 0.9
_WORD = re.compile(r"[^\W_]+")
# Enough names to show which column wraps the IDs.
_NAMES_SEEN = 5000

# A match's rank, the position of the data's column, and the sheet's column.
_Match = tuple[tuple[bool, bool, bool, float], int, pd.Series]


class UnlistedFileError(InputError):
    """The sample sheet lists none of a file's samples."""


def match_ids(origin: str, sheet: Table, candidates: Sequence[pd.Series]) -> tuple[int, pd.Series]:
    """Which of the ``candidates`` (columns, then any header) holds the IDs, and which of the sheet's."""
    own = id_columns(sheet)
    pairs = _matches(candidates, own, _shared_ids) or _matches(candidates, own, _wrapped_ids)
    if not pairs:
        raise UnlistedFileError(
            f"No column of {sheet.origin} holds the sample names of {origin}. The sheet has "
            f"{listed(own[0], 3)}, and the data have {listed(candidates[-1].tail(3))}."
        )
    best = max(rank for rank, _, _ in pairs)
    (position, ids), *rivals = [(position, ours) for rank, position, ours in pairs if rank == best]
    # The header X1, X2, ... may name variables, as well as the samples 1, 2, ...
    if position == len(candidates) - 1:
        n_listed = _keys(candidates[-1]).isin(_keys(ids)).sum()
        rivals += [
            (j, ids)
            for j, index in enumerate(candidates[:-1])
            if _is_row_index(index) and index.isin(ids).all() and len(index) >= n_listed
        ]
    for rival_position, rival in rivals:
        rows = sheet_rows(origin, candidates[position], ids)
        if not np.array_equal(rows, sheet_rows(origin, candidates[rival_position], rival)):
            raise InputError(
                f"{sheet.origin} and {origin} can be matched in more than one way. Give the columns of "
                "sample IDs the same name, remove others that look like them, or set `genes_in_rows`."
            )
    refuse_repeats(sheet.origin, ids[ids != ""].tolist(), "sample")
    return position, ids


def _matches(
    candidates: Sequence[pd.Series],
    own: list[pd.Series],
    shared_by: Callable[[pd.Series, pd.Series], list[str]],
) -> list[_Match]:
    found = []
    for position, theirs in enumerate(candidates):
        distinct = theirs[theirs != ""].drop_duplicates()
        for ours in own:
            shared = shared_by(distinct, ours)
            # Some measurements equal a numeric ID, or an age in the sheet, by chance.
            is_chance = all(map(str.isdecimal, shared)) and len(shared) < _MOST * min(len(theirs), len(ours))
            is_named = shared_by is _shared_ids and is_label_name(str(theirs.name))
            if shared and (is_named or not is_chance):
                same_name = folded(str(theirs.name)) == folded(str(ours.name)) != ""
                same_spelling = 2 * distinct.isin(ours).sum() > len(shared)
                overlap = len(shared) / (len(distinct) + len(ours) - len(shared))
                found.append(((not _is_row_index(theirs), same_name, same_spelling, overlap), position, ours))
    return found


def _shared_ids(names: pd.Series, ids: pd.Series) -> list[str]:
    return _keys(names).intersection(_keys(ids)).tolist()


def _wrapped_ids(names: pd.Series, ids: pd.Series) -> list[str]:
    listed_ids = ids.tolist()
    return [listed_ids[row] for row in _wrappings(names.head(_NAMES_SEEN).tolist(), listed_ids)]


def _wrappings(names: list[str], ids: list[str]) -> dict[int, list[int]]:
    """For each ID, the names that hold it as whole words. All are given by position.

    A name that holds several belongs to the one whose surroundings most names share, and then to the longest.
    """
    row_of = {tuple(_WORD.findall(one.casefold())): row for row, one in enumerate(ids)}
    lengths = set(map(len, row_of)) - {0}
    splits = defaultdict(list)
    for position, name in enumerate(names):
        words = tuple(_WORD.findall(name.casefold()))
        for start, end in ((i, i + n) for n in lengths for i in range(len(words) - n + 1)):
            if words[start:end] in row_of:
                splits[position].append(((words[:start], words[end:]), row_of[words[start:end]]))
    usage = Counter(around for found in splits.values() for around, _ in found)
    holders = defaultdict(list)
    for position, found in splits.items():
        ranks = [((usage[around], len(ids[row])), row) for around, row in found]
        best = max(ranks)[0]
        rows = {row for rank, row in ranks if rank == best}
        if len(rows) == 1:
            holders[rows.pop()].append(position)
    return holders


def sheet_rows(origin: str, samples: pd.Series, ids: pd.Series) -> np.ndarray:
    """The position in ``ids`` of each sample, or -1: by its name, another spelling, or what it wraps."""
    codes, distinct = pd.factorize(samples)
    names = pd.Series(distinct)
    rows = np.full(len(names), -1)
    free = np.flatnonzero(ids != "")
    for spell in (pd.Index, _keys):
        open_ = np.flatnonzero(rows < 0)
        if len(open_) and len(free):
            ours, theirs = spell(ids.iloc[free]), spell(names.iloc[open_])
            clear = ~ours.duplicated(keep=False)
            found = np.append(free[clear], -1)[ours[clear].get_indexer(theirs)]
            rows[open_] = np.where(theirs.duplicated(keep=False), -1, found)
            free = np.setdiff1d(free, rows)
    open_ = np.flatnonzero(rows < 0)
    if len(free):
        for row, holders in _wrappings(names.iloc[open_].tolist(), ids.iloc[free].tolist()).items():
            if len(holders) > 1:
                raise InputError(
                    f"{origin} has several names that hold the ID {ids.iloc[free[row]]!r}: "
                    f"{listed(names.iloc[open_[holders]])}. Write the names in full in the sample sheet."
                )
            rows[open_[holders[0]]] = free[row]
    return rows[codes]


def match_cells(data: Measurements, described: Table, request: Request) -> None:
    """Attach a matrix's own annotations, with the cells' names first, and a sheet of cells or of samples."""
    data.annotations.append(described)
    data.samples, ids, sheet = described.text(0), None, request.samples
    cells = data.samples
    if sheet is not None and not sheet.by_position:
        others = [
            j for j, name in enumerate(described.names) if j and (is_label_name(name) or name in sheet.names)
        ]
        candidates = [*map(described.text, others), cells]
        found, ids = match_ids(data.origin, sheet, candidates)
        data.samples = candidates[found]
    attach_sheet(data, request, ids)
    data.samples = cells


def attach_sheet(data: Measurements, request: Request, ids: pd.Series | None) -> None:
    """Give each sample its row of the sheet. Leave out those that have none, or that the user excludes."""
    sheet, samples = request.samples, data.samples
    if samples is None:
        return
    if request.exclude:
        is_excluded = samples.isin(request.exclude - data.seen).to_numpy(bool)
        data.seen.update(samples[is_excluded])
        data.keep_rows(~is_excluded)
    if sheet is None:
        return
    if ids is None:
        if len(samples) != len(sheet):
            raise InputError(
                f"{sheet.origin} labels {len(sheet)} samples, but {data.origin} has {len(samples)}."
            )
        ids = samples
    rows = sheet_rows(data.origin, samples, ids)
    is_listed = (rows >= 0) & ~ids.isin(request.exclude - data.seen).to_numpy(bool)[rows]
    data.seen.update(ids[ids.isin(request.exclude)])
    if len(absent := samples.iloc[data.rows[rows[data.rows] < 0]].unique()):
        data.note(
            f"{data.origin}: left out {len(absent):,} of the {samples.nunique():,} samples, which the sample "
            f"sheet does not list: {listed(absent)}.",
            warn=True,
        )
    data.keep_rows(is_listed)
    data.annotations.append(sheet.take(rows))


def _keys(ids: pd.Series) -> pd.Index:
    """IDs without letter case, a BAM file's path, or what R's read.csv does to a header: 01-A is X01.A."""
    keys = ids.str.lower().str.replace(r"^(?:.*/)?(.*?)[._]?(?:sorted|aligned\..*)?\.bam$", r"\1", regex=True)
    return pd.Index(
        keys.str.replace(r"[- _/:+()]", ".", regex=True).str.replace(r"^x(\d)", r"\1", regex=True)
    )


def id_columns(sheet: Table) -> list[pd.Series]:
    """Columns with mostly distinct values. A row index would match by position, so it is the last resort."""
    columns = [sheet.text(j) for j in range(len(sheet.names))]
    distinct = [column for column in columns if 2 * column.nunique() > len(column)]
    return [column for column in distinct if not _is_row_index(column)] or distinct or columns


def _is_row_index(column: pd.Series) -> bool:
    return is_index_name(str(column.name)) and bool(column.str.isdecimal().all())
