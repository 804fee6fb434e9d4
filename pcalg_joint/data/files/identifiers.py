"""Telling row indices, sample IDs and batch numbers from measurements."""

import re

import numpy as np

from pcalg_joint.data.files.table import folded
from pcalg_joint.data.transforms import rows_by_group

_UNITS = (
    "sample|patient|subject|subj|participant|person|individual|donor|specimen|biopsy|case|barcode|event"
    "|cell(?!s?(no|nr|num|number)$|s$)|animal|mouse|rat|plant|cage|litter|tube|aliquot"
    "|batch|replicate|rep|plate|well|lane|run|slide|library|row|record|obs|observation|gene|probe"
)
_NUMBERING = "id|ids|identifier|no|nr|num|number|name|names|code|index|idx|#"
_LABEL = re.compile(rf"({_UNITS})s?({_NUMBERING})?|id|identifier|mrn|accession|uuid")
# BID and ID1 are genes, so "id" counts only as a word of its own.
_SAYS_ID = re.compile(
    r".*([\s_.-](?i:id)|[a-z]ID|[a-z]{3}Id)|(?i:id[\s_.-][a-z]{2}.*|(sample|patient)?(id)?)"
)
# What pandas, R and readr call an index that was saved, read back and saved again.
_SAVED_INDEX = re.compile(r"|Unnamed: \d+(\.\d+)?|\.\.\.\d+|level_\d+|__index_level_\d+__")
_COUNTER = re.compile(r"x\d?|v1|index|idx|no|nr|number|#")

_FEWEST_ROWS = 10
_SCREENED_ROWS = 100
_MOST_CODES = 12
# A column that should repeat a value this often by chance, and never does, was not measured.
_IMPOSSIBLE_REPEATS = 20


def is_index_name(name: str) -> bool:
    """Whether this is no name, or one that a program gives to a saved row index."""
    return bool(_SAVED_INDEX.fullmatch(name))


def is_id_name(name: str) -> bool:
    """Whether the name says ID so plainly that even values such as 12.1 are not measurements."""
    return bool(_SAYS_ID.fullmatch(name))


def is_label_name(name: str) -> bool:
    """Whether the name says that the column identifies a row, a sample or a batch."""
    return is_index_name(name) or bool(_LABEL.fullmatch(folded(name))) or is_id_name(name)


def _is_whole(values: np.ndarray) -> np.ndarray:
    """For each column, whether it holds whole numbers only."""
    with np.errstate(invalid="ignore"):  # R's NA is a signalling NaN
        return (values == np.round(values)).all(axis=0)


def find_identifiers(values: np.ndarray, names: list[str], codes: np.ndarray) -> tuple[list[int], list[int]]:
    """The columns whose values show that they number the rows, and those that may.

    Parameters
    ----------
    values
        Samples by variables.
    codes
        Each sample's group, since numbering may start again in every group.
    """
    groups = rows_by_group(codes)
    whole = _is_whole(values[:_SCREENED_ROWS])
    are_counts = 2 * whole.sum() > len(whole)
    candidates = np.flatnonzero(whole)
    for rows in [max(groups, key=len)[:_SCREENED_ROWS], *groups]:
        block = np.sort(values[np.ix_(rows, candidates)], axis=0)
        candidates = candidates[_is_whole(block) & (np.diff(block, axis=0) > 0).all(axis=0)]
        if not len(candidates):
            return [], []

    block = values[:, candidates]
    in_order = _counts_up(block) | np.all([_counts_up(block[rows]) for rows in groups], axis=0)
    n_distinct = 1 + (np.diff(np.sort(block, axis=0), axis=0) > 0).sum(axis=0)
    distinct = n_distinct == len(block)
    repeats = np.where(
        distinct, _expected_repeats(block), sum(_expected_repeats(block[rows]) for rows in groups)
    )
    packed = repeats > _IMPOSSIBLE_REPEATS
    if packed.sum() > max(2, len(names) / 2):  # a table of ranks
        packed[:] = False
    named = np.array([bool(_COUNTER.fullmatch(folded(names[j]))) for j in candidates])
    certain = in_order | packed | (named & distinct & (not are_counts))

    if are_counts:
        digits = np.floor(np.log10(np.abs(block) + 0.5)) + 1
        coded = (candidates == 0) & (np.ptp(digits, axis=0) == 0) & (digits[0] >= 4)
        doubtful = distinct & (named | coded | (np.diff(block, axis=0) > 0).all(axis=0))
    else:
        doubtful = distinct | (n_distinct == max(map(len, groups)))
    doubtful &= ~certain & (len(block) >= _FEWEST_ROWS)
    return candidates[certain].tolist(), candidates[doubtful].tolist()


def find_codes(values: np.ndarray) -> list[int]:
    """The columns that hold a few whole numbers, as coded groups do, in a table of continuous variables."""
    whole = np.flatnonzero(_is_whole(values[:_SCREENED_ROWS]))
    if 2 * len(whole) > values.shape[1]:
        return []
    most = min(_MOST_CODES, len(values) / 3)
    return [j for j in whole.tolist() if 2 <= len(np.unique(values[:, j])) <= most]


def _expected_repeats(block: np.ndarray) -> np.ndarray:
    """How many pairs of rows would be equal, had each column been drawn evenly from its range."""
    return len(block) * (len(block) - 1) / 2 / (np.ptp(block, axis=0) + 1)


def _counts_up(block: np.ndarray) -> np.ndarray:
    return (np.diff(block, axis=0) == 1).all(axis=0)


def named_identifiers(values: np.ndarray, names: list[str], codes: np.ndarray) -> list[str]:
    """The columns whose names and values both show that they number the rows."""
    if len(values) < _FEWEST_ROWS or not _is_whole(values[:_FEWEST_ROWS]).any():
        return []
    certain, doubtful = ([names[j] for j in found] for found in find_identifiers(values, names, codes))
    counters = [name for name in certain if _COUNTER.fullmatch(folded(name))]
    return counters + [name for name in certain + doubtful if is_label_name(name)]
