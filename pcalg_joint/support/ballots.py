"""What each drawn DAG says of each candidate edge, weighed on all of the rows.

Drawn DAGs share most of their families, so they are weighed together, and each distinct family once.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from pcalg_joint.data.groups import Floats, Indices, in_batches
from pcalg_joint.graphs.essential import are_directed
from pcalg_joint.scores.base import GaussianScore
from pcalg_joint.search.pacing import Pacer
from pcalg_joint.search.parent_sets import ParentSets
from pcalg_joint.selection.sharing.model import Setting, weigh
from pcalg_joint.selection.sharing.prior import PriorLearner

_Mask = NDArray[np.bool_]
_LEAST_CHANCE, _ROUNDING = 1e-300, 1e-14
# A pair's family and its fits take about this many values in each group.
_VALUES_PER_PAIR = 8


class Ballots(NamedTuple):
    """What D DAGs say of m pairs: the log odds (D, K, m), and which they hold and point forward (D, m).

    ``arrows`` (D, K + 1, m) has a row for each group's class and the union's: 0 without the edge, 1 for a
    line, 2 for an arrow forward and 3 backward.
    """

    log_odds: Floats
    is_held: _Mask
    is_forward: _Mask
    arrows: NDArray[np.int8]

    @classmethod
    def of(
        cls,
        dags: Sequence[Indices],
        pairs: Indices,
        score: GaussianScore,
        learner: PriorLearner,
        setting: Setting,
    ) -> Self:
        """Each pair as an edge beside a DAG's others, from its earlier end to its later one."""
        known, size = setting.constraints, len(setting.ranks)

        def cast(some: slice) -> Ballots:
            stacked = np.concatenate([arcs + size * number for number, arcs in enumerate(dags[some])])
            depths = _depths(stacked, len(dags[some]) * size).reshape(-1, size)
            is_forward = depths[:, pairs[:, 0]] <= depths[:, pairs[:, 1]]
            if known is not None:
                is_forward = known.allows(*pairs.T) & (is_forward | ~known.allows(*pairs.T[::-1]))
            ends = np.where(is_forward[..., None], pairs, pairs[:, ::-1])
            stacked[:, 0] %= size
            sets = ParentSets.of_arcs(stacked, setting.ranks, 0, depths.size - size, known)
            chances, is_held = _weighed(sets, ends, score, learner, setting)
            arrows = _arrows(ends, is_held & (chances > 0.5), is_forward, score, setting)
            return cls(log_odds_of(chances).swapaxes(0, 1), is_held, is_forward, arrows.swapaxes(0, 1))

        values = _VALUES_PER_PAIR * (size + len(learner.prior.chances) * len(pairs))
        return cls(*map(np.concatenate, zip(*in_batches(cast, len(dags), values), strict=True)))


def log_odds_of(chances: Floats) -> Floats:
    """Finite even for certainty, and the same for all chances that only rounding keeps from it."""
    return logit(np.where(chances > 1 - _ROUNDING, 1 - 1e-16, np.maximum(chances, _LEAST_CHANCE)))


def _depths(arcs: Indices, size: int) -> Indices:
    """The longest path into each node. An arc from a lesser depth to a greater closes no cycle."""
    (sources, targets), depth = arcs.T, np.zeros(size, np.int64)
    while (is_late := depth[sources] >= depth[targets]).any():
        np.maximum.at(depth, targets[is_late], depth[sources[is_late]] + 1)
    return depth


def _weighed(
    sets: ParentSets, ends: Indices, score: GaussianScore, learner: PriorLearner, setting: Setting
) -> tuple[Floats, _Mask]:
    """Each group's chance (K, D, m) of the arcs ``ends`` (D, m, 2), and which of them the DAGs hold.

    ``sets`` has the rows of one DAG after another.
    """
    size, slots = len(setting.ranks), np.arange(sets.members.shape[1])
    rows, sources = (ends[..., 1] + size * np.arange(len(ends))[:, None]).ravel(), ends[..., 0].ravel()
    members, sizes, targets = sets.members[rows], sets.sizes[rows], rows % size
    # A source that is no parent yet joins the family as its last member.
    members[np.arange(len(rows)), sizes] = sources
    places = (members == sources[:, None]).argmax(axis=1)
    is_held, is_open = places < sizes, sizes < score.max_parents
    if setting.constraints is not None:
        is_open &= setting.constraints.allows(sources, targets)
    asked = np.flatnonzero(is_held | is_open)

    as_child, as_parent, as_new = np.random.default_rng(0).integers(2**63, size=(3, size))
    keys = (as_parent[sets.members] * (slots < sets.sizes[:, None])).sum(axis=1)[rows]
    keys += as_child[targets] + as_new[sources] * ~is_held
    _, first, copies = np.unique(keys[asked], return_index=True, return_inverse=True)
    first = asked[first]
    sizes = sizes[first] + ~is_held[first]
    arcs = np.column_stack([members[first][slots < sizes[:, None]], targets[first].repeat(sizes)])
    fits = weigh(score.table, learner, arcs, sizes, sets.n_required[:size], Pacer(setting.bar, 256))[1]
    chances = np.zeros((len(fits.probabilities), len(rows)))
    chances[:, asked] = fits.probabilities[:, (sizes.cumsum() - sizes)[copies] + places[asked]]
    return chances.reshape(len(chances), *ends.shape[:2]), is_held.reshape(ends.shape[:2])


def _arrows(
    ends: Indices, is_kept: _Mask, is_forward: _Mask, score: GaussianScore, setting: Setting
) -> NDArray[np.int8]:
    """`Ballots.arrows`, with the groups first, of the arcs that each keeps (K, D, m)."""

    def of(own: _Mask) -> NDArray[np.int8]:
        is_arrow = are_directed(score.nodes, ends, own, score.targets, setting.constraints)
        return (own + is_arrow * (2 - is_forward)).astype(np.int8)

    union = of(in_any := np.logical_or.reduce(is_kept))
    return np.array([*(union if (own == in_any).all() else of(own) for own in is_kept), union])
