"""The block of like columns that holds a table's measurements, and the columns that stand out from it."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from pcalg_joint.data.identifiers import MOST_CODES, count_distinct, is_whole, screened
from pcalg_joint.data.names import stem

# Annotations come first or last, so only this many columns at each end are examined.
END_COLUMNS = 40
_FEWEST_COLUMNS = 3
# Nobody collects this many unrelated variables, however they are named.
SURELY_A_PANEL = 20
_MOST_UNLIKE = 0.1
_WORD = re.compile(
    r"(?P<lower>[a-z]{2}(?!-)|[a-z]\d*$)|(?P<capitalised>[A-Z][a-z])|(?P<phrase>[A-Z]+[_ ][A-Z]{4})"
)


class Panel(NamedTuple):
    """A table's columns as a core of one kind, with odd ones at its ``ends``.

    ``exists`` says that the core is one assay's measurements. If not, the table is a collection of unlike
    variables, such as a clinical study's, and nothing stands out. ``whole`` are the columns of whole
    numbers, and ``of_counts`` says that most are. Of the ends, ``unlike`` hold the other kind of number,
    ``coded`` hold only a few values, and ``foreign`` are named in another way than the core.
    """

    exists: bool
    of_counts: bool
    whole: set[int]
    ends: set[int]
    unlike: set[int]
    coded: set[int]
    foreign: set[int]


def find_panel(
    values: np.ndarray, names: list[str], set_aside: Collection[int] = (), n_ahead: int = 0
) -> Panel:
    """The panel among the columns that are not ``set_aside``. Its core starts after the first ``n_ahead``."""
    columns = [j for j in range(len(names)) if j not in set_aside]
    is_wide = len(columns) >= SURELY_A_PANEL
    del columns[END_COLUMNS:-END_COLUMNS]
    sample = screened(values)[:, columns]
    n_distinct = dict(zip(columns, count_distinct(sample).tolist(), strict=True))
    whole = {columns[i] for i in np.flatnonzero(is_whole(sample))}
    of_counts = 2 * len(whole) > len(columns)
    unlike = set(columns) - whole if of_counts else whole
    most_codes = 0 if of_counts else min(MOST_CODES, len(sample) / 3)
    few = {j for j in columns if n_distinct[j] <= most_codes}
    styles = {j: _style(names[j]) for j in columns}
    numbered = _numbered(names, columns)

    core = _without_ends(columns, (unlike | few) - numbered)
    usual = max(sorted(set(styles.values()), reverse=True), key=[styles[j] for j in core].count, default="")
    # Whole numbers under plain words are more often a questionnaire than counts of genes.
    is_uniform = len(unlike.intersection(core)) <= _MOST_UNLIKE * len(core) and not (
        of_counts and usual == "lower" and not numbered
    )
    fewest = _FEWEST_COLUMNS + (usual != "symbol" and not numbered)
    if len(core) < fewest or not (is_wide or is_uniform or all(styles[j] == "symbol" for j in core)):
        return Panel(False, of_counts, whole, set(), set(), set(), set())

    words = {j for j in columns if numbered or styles[j] not in (usual, "symbol")}
    words = {j for j in words if stem(names[j]) == names[j] and len(names[j]) > 2}
    if len(narrower := _without_ends(columns, {*unlike, *few, *words, *range(n_ahead)} - numbered)) >= fewest:
        core = narrower
    ends = set(columns).difference(core)
    native = {styles[j] for j in core if j in words or not numbered}
    foreign = {j for j in words & ends if styles[j] not in native}
    unlike = {j for j in unlike & ends if is_whole(values[:, j]) == (j in whole)}
    # Where the measurements themselves repeat, as zeros do, a gene can have few values too.
    has_ties = any(2 * n_distinct[j] < len(sample) for j in core)
    coded = {j for j in few & (foreign if has_ties else ends) if holds_codes(values[:, j])}
    return Panel(True, of_counts, whole, ends, unlike, coded, foreign)


def holds_codes(column: np.ndarray) -> bool:
    """Whether a column takes a few values, which are whole numbers or all occur again, as doses do."""
    levels, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    return 2 <= len(levels) <= min(MOST_CODES, len(column) / 3) and bool(is_whole(levels) or counts.min() > 1)


def _style(name: str) -> str:
    word = _WORD.match(name)
    return str(word.lastgroup) if word else "symbol"


def _numbered(names: list[str], columns: list[int]) -> set[int]:
    """The columns named like V1, V2 and V3, if most are."""
    stems = {j: stem(names[j]) for j in columns}
    series = {shared for shared, count in Counter(stems.values()).items() if "#" in shared and count > 1}
    members = {j for j in columns if stems[j] in series}
    return members if len(members) > max(len(columns) / 2, 2 * len(series)) else set()


def _without_ends(columns: list[int], odd: Iterable[int]) -> list[int]:
    """The columns from the first that is not ``odd`` to the last."""
    ordinary = set(columns).difference(odd)
    return columns[columns.index(min(ordinary)) : columns.index(max(ordinary)) + 1] if ordinary else []
