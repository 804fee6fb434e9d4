"""Telling row numbers and numeric sample IDs from measurements."""

import numpy as np

from pcalg_joint.data.names import id_kind, is_index_name
from pcalg_joint.data.tables import rows_by_group

# With fewer rows, one of many small counts may go up by one, or never repeat a value, by chance.
FEWEST_ROWS, _FEWEST_SHUFFLED_ROWS = 10, 20
_SCREENED_ROWS = 100
_INDEX_NAMES = frozenset({"X", "X.1", "index", "Index", "No", "No.", "no"})


def screened(values: np.ndarray) -> np.ndarray:
    """Rows from all over the table, enough to show what kind each column is."""
    return values[:: 1 + len(values) // _SCREENED_ROWS]


def is_whole(values: np.ndarray) -> np.ndarray:
    """For each column, whether it holds nothing but whole numbers and missing values."""
    with np.errstate(invalid="ignore"):  # R's NA is a signalling NaN
        return ~(np.abs(values - np.rint(values)) > 0).any(axis=0)


@np.errstate(invalid="ignore")
def row_counters(values: np.ndarray, codes: np.ndarray) -> list[int]:
    """The columns that number the rows: within each group of ``codes``, or overall and in any order."""
    whole = np.flatnonzero(is_whole(screened(values)))
    if len(values) < FEWEST_ROWS or not len(whole):
        return []
    groups = rows_by_group(codes)
    # A counter repeats no value within a group, which rules out nearly all counts at little cost.
    some = np.sort(values[np.ix_(max(groups, key=len)[:_SCREENED_ROWS], whole)].astype(float), axis=0)
    candidates = whole[(np.diff(some, axis=0) > 0).all(axis=0)]
    block = values[:, candidates].astype(float)
    found = _counts_up(block)
    if len(block) - len(groups) >= FEWEST_ROWS - 1:
        found |= np.all([_counts_up(block[rows]) for rows in groups], axis=0)
    shuffled = _counts_up(np.sort(block, axis=0))
    are_ranks = shuffled.sum() > max(2, values.shape[1] / 2)
    if len(block) >= _FEWEST_SHUFFLED_ROWS and not are_ranks:
        found |= shuffled
    return candidates[found].tolist()


def saved_indices(values: np.ndarray, names: list[str]) -> list[int]:
    """The columns of distinct whole numbers under a name that R or pandas gives to old row numbers."""
    named = [j for j, name in enumerate(names) if name in _INDEX_NAMES and not (name == "X" and "Y" in names)]
    return [j for j in named if is_whole(values[:, j]) and len(np.unique(values[:, j])) == len(values)]


def _counts_up(block: np.ndarray) -> np.ndarray:
    return (np.diff(block, axis=0) == 1).all(axis=0)


def plain_identifiers(values: np.ndarray, names: list[str], codes: np.ndarray) -> list[str]:
    """The columns that are no variables even if a user chose them: row numbers, and IDs named as such."""
    whole = np.flatnonzero(is_whole(screened(values))).tolist() if len(values) >= FEWEST_ROWS else []
    named = [j for j in whole if (id_kind(names[j]) or is_index_name(names[j])) and is_whole(values[:, j])]
    return [names[j] for j in sorted({*row_counters(values, codes), *named})]
