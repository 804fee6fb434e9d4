"""Telling row numbers and numeric sample IDs from measurements, by their values."""

from typing import NamedTuple

import numpy as np
from scipy.special import xlog1py

from pcalg_joint.data.names import is_counter_name, is_id_name, is_label_name
from pcalg_joint.data.tables import rows_by_group

# With fewer rows, any pattern can be chance.
FEWEST_ROWS = 10
# A column with no more values than this holds codes, as of a stage or a batch.
MOST_CODES = 12
_SCREENED_ROWS = 100
# Minus the log of the chance that a measured column never repeats a value.
_UNLIKELY, _IMPOSSIBLE = 8, 20


class Numberings(NamedTuple):
    """The columns of whole numbers that never repeat within a group.

    ``counting`` go up by one, overall or within each group. ``packed`` fill their range too tightly for
    chance, and ``tight`` nearly so. ``distinct`` differ in all rows, or take the same values in every group.
    """

    counting: list[int]
    packed: list[int]
    tight: list[int]
    distinct: list[int]


def screened(values: np.ndarray) -> np.ndarray:
    """Rows from all over the table, enough to show what kind each column is."""
    return values[:: 1 + len(values) // _SCREENED_ROWS]


def is_whole(values: np.ndarray) -> np.ndarray:
    """For each column, whether it holds nothing but whole numbers and missing values."""
    with np.errstate(invalid="ignore"):  # R's NA is a signalling NaN
        return ~(np.abs(values - np.rint(values)) > 0).any(axis=0)


def count_distinct(values: np.ndarray) -> np.ndarray:
    """How many different values each column holds, apart from missing ones."""
    with np.errstate(invalid="ignore"):
        return 1 + (np.diff(np.sort(values, axis=0), axis=0) > 0).sum(axis=0)


def find_numberings(values: np.ndarray, codes: np.ndarray) -> Numberings:
    """The columns that could number the rows. ``codes`` are the groups, in which numbers may start again."""
    candidates = np.flatnonzero(is_whole(screened(values)))
    groups = rows_by_group(codes) if len(candidates) else []
    for rows in groups and [max(groups, key=len)[:_SCREENED_ROWS], *groups]:
        block = values[np.ix_(rows, candidates)]
        candidates = candidates[is_whole(block) & (count_distinct(block) == len(rows))]
        if not len(candidates):
            break
    if not len(candidates):
        return Numberings([], [], [], [])

    block = values[:, candidates].astype(float)
    counting = _counts_up(block) | np.all([_counts_up(block[rows]) for rows in groups], axis=0)
    # Among many small counts in a few rows, some count up by chance.
    counting &= (len(block) >= FEWEST_ROWS) | np.isin(candidates, [0, 1, values.shape[1] - 1])
    n_distinct = count_distinct(block)
    overall = n_distinct == len(block)
    surprise = np.where(overall, _surprise(block), sum(_surprise(block[rows]) for rows in groups))
    if (surprise > _UNLIKELY).sum() > max(2, values.shape[1] / 2):  # a table of ranks
        surprise[:] = 0
    distinct = (overall | (n_distinct == max(map(len, groups)))) & (len(block) >= FEWEST_ROWS)
    kinds = (counting, surprise > _IMPOSSIBLE, surprise > _UNLIKELY, distinct)
    return Numberings(*(candidates[found].tolist() for found in kinds))


def _surprise(block: np.ndarray) -> np.ndarray:
    """Minus the log of the chance that even draws from each column's range all differ, by Stirling's rule."""
    n, span = len(block), np.maximum(np.ptp(block, axis=0) + 1, len(block))
    return n + xlog1py(span - n + 0.5, -n / (span + 0.5))


def _counts_up(block: np.ndarray) -> np.ndarray:
    return (np.diff(block, axis=0) == 1).all(axis=0)


def plain_identifiers(values: np.ndarray, names: list[str], codes: np.ndarray) -> list[str]:
    """The columns that are no variables even if a user chose them: row numbers, and IDs named as such."""
    whole = np.flatnonzero(is_whole(screened(values))).tolist()
    if len(values) < FEWEST_ROWS or not whole:
        return []
    counting, packed, _, distinct = find_numberings(values, codes)
    found = {*counting, *(j for j in packed if is_counter_name(names[j], names))}
    for j in (j for j in whole if is_label_name(names[j]) and is_whole(values[:, j])):
        if is_id_name(names[j]) or j in distinct or count_distinct(values[:, j]) > MOST_CODES:
            found.add(j)
    return [names[j] for j in sorted(found)]
