"""Searching each half of the rows alone, as two cohorts would."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pcalg_joint.data.groups import Groups, Indices
from pcalg_joint.data.subsamples import Subsamples
from pcalg_joint.threads import in_threads

# Half of a smaller group could not give a node a parent, so both halves get all of it.
LEAST_ROWS_TO_SPLIT = 8
_LEAST_ROWS_IN_A_HALF = 3
# That of tumour cohorts.
_USUAL_AGREEMENT = 0.3


class Split(NamedTuple):
    """A DAG's arcs for each half."""

    first: Indices
    second: Indices


def search_halves(groups: Groups, search: Callable[[Groups], Indices], seed: int, at_once: int = 2) -> Split:
    """Split every group at random, with its subjects whole, and search both halves."""
    folds = np.split(Subsamples(groups, 0.5, seed).folds(2), groups.offsets[1:-1])
    halves = [[_half(own, half) for own in folds] for half in (0, 1)]
    return Split(*in_threads(lambda rows: search(groups.take(rows)), halves, at_once))


def _half(folds: Indices, half: int) -> Indices:
    is_split = (
        len(folds) >= LEAST_ROWS_TO_SPLIT and np.bincount(folds, minlength=2).min() >= _LEAST_ROWS_IN_A_HALF
    )
    return np.flatnonzero((folds == half) | (not is_split))


def agreement(splits: list[Split], n_edges: int, n_variables: int, fits: bool) -> float:
    """The edges that both halves find, as a share of those that one finds and of the ``n_edges`` of all rows.

    It is the mean of the two. Halves that find next to nothing count as agreeing only if the model ``fits``.
    """
    codes = [[np.sort(arcs) @ [n_variables, 1] for arcs in split] for split in splits]
    both = np.mean([len(np.intersect1d(first, second)) for first, second in codes])
    each = np.mean([len(half) for split in codes for half in split])
    both += 1 if fits else _USUAL_AGREEMENT
    return min(float(both / (each + 1) + both / (n_edges + 1)), 2) / 2
