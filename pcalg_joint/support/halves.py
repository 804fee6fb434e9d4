"""Searching each half of the rows alone, as two cohorts would."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pcalg_joint.data.groups import Groups, Indices
from pcalg_joint.data.subsamples import Subsamples
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.members import member_dag
from pcalg_joint.scores.base import GaussianScore
from pcalg_joint.scores.kernel import score_with_each
from pcalg_joint.scores.table import workspace
from pcalg_joint.threads import in_threads

# Half of a smaller group could not give a node three parents, so both halves get all of it.
LEAST_ROWS_TO_SPLIT = 14
_LEAST_ROWS_IN_A_HALF = 3
# Half of the rows find an edge that gains this many times its penalty, but for a share that is below this
# in simulations. On measures of shape, which are tied by curves, it is an eighth.
_STRONG, _LOST_BY_CHANCE = 4, 0.07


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


def agreement(splits: list[Split], n_edges: int, n_variables: int) -> float:
    """The edges that both halves find, as a share of those that one finds and of the ``n_edges`` of all rows.

    It is the mean of the two. Halves of a weak study can agree by finding next to nothing.
    """
    codes = [[np.sort(arcs) @ [n_variables, 1] for arcs in split] for split in splits]
    both = np.mean([len(np.intersect1d(first, second)) for first, second in codes])
    each = np.mean([len(half) for split in codes for half in split])
    return min(float((both + 1) / (each + 1) + (both + 1) / (n_edges + 1)), 2) / 2


def lose_strong_edges(splits: list[Split], graph: Graph, score: GaussianScore, ranks: Indices) -> bool:
    """Whether halves miss edges that they have rows enough to find, as they do where the model is wrong."""
    dag = member_dag(graph, ranks).arcs
    size, work, gain = len(score.nodes), workspace(score.table), np.empty(1)
    halves = [np.sort(arcs) @ [size, 1] for split in splits for arcs in split]
    lost = np.mean([~np.isin(np.sort(dag) @ [size, 1], half) for half in halves], axis=0)
    parents, is_strong = Graph.from_indices(score.nodes, dag).parent_sets(), np.empty(len(dag), bool)
    for arc, (source, target) in enumerate(dag.tolist()):
        others = np.array([parent for parent in parents[target] if parent != source], np.int64)
        score_with_each(score.table, target, others, np.array([source]), gain, work)
        is_strong[arc] = gain[0] > (_STRONG - 1) * score.table.cost[1]
    return bool(lost[is_strong].sum() > _LOST_BY_CHANCE * is_strong.sum() + 1)
