"""Weighing every candidate edge on all of the rows, given each drawn DAG in turn."""

from collections.abc import Sequence
from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.graphs.essential import are_directed
from pcalg_joint.graphs.pairs import are_among, places_among
from pcalg_joint.scores.base import GaussianScore
from pcalg_joint.search.pacing import Pacer
from pcalg_joint.selection.sharing.model import Setting, freedom_of, weigh
from pcalg_joint.selection.sharing.prior import PriorLearner
from pcalg_joint.support.blend import Blend
from pcalg_joint.support.record import Support
from pcalg_joint.support.ridge import Ridge
from pcalg_joint.threads import in_threads

# A pair that no DAG holds, and that is this unlikely beside the first, is not weighed again.
_NEGLIGIBLE = 0.01
# The prior is learnt from the edges that were found, so it expects too few weak ones. On simulations a
# doubtful pair's log odds fall short by the first number, and by the second times the share that is lost.
_FOR_THE_UNSEEN, _FOR_THE_LOST = 0.2, 1.2
_LEAST_CHANCE = 1e-300


class Ballot(NamedTuple):
    """What one DAG says of some pairs: the log odds (K, m), and which it holds and points forward (m,).

    ``arrows`` has a row for each group's class and the union's: 0 without the edge, 1 for a line, 2 for an
    arrow forward and 3 backward.
    """

    log_odds: Floats
    is_held: NDArray[np.bool_]
    is_forward: NDArray[np.bool_]
    arrows: NDArray[np.int8]


class Quorum(NamedTuple):
    """The DAGs whose classes must have an arrow, as a share of those that hold the edge and of them all."""

    of_holders: float
    of_all: float


class Voter:
    """Holds what every DAG is weighed with: the score of all rows, and the prior learnt from them.

    ``lost`` is the share of the edges on which halves disagree for want of rows.
    """

    def __init__(
        self, score: GaussianScore, learner: PriorLearner, setting: Setting, quorum: Quorum, lost: float
    ) -> None:
        self.score, self.learner, self.setting, self.quorum = score, copy(learner), setting, quorum
        log_odds = learner.prior.log_odds + _FOR_THE_UNSEEN + _FOR_THE_LOST * lost
        self.learner.prior = learner.prior._replace(log_odds=log_odds)
        self.pacer, self.size = Pacer(setting.bar, 256), len(setting.ranks)

    def vote(
        self,
        dags: Sequence[Indices],
        candidates: Indices,
        caution: float,
        ridge: Ridge | None,
        inflation: Floats | None,
        **facts: Any,
    ) -> Support:
        """Average over the DAGs. ``caution`` divides their log odds, and gives the ``ridge`` a say."""
        seen, drawn = np.concatenate(dags), list(zip(dags, _depths(dags, self.size), strict=True))
        pairs = self.setting.in_rank_order(np.concatenate([candidates, seen]))
        if ridge is None or inflation is None:
            blend = Blend.of(caution, len(seen) / (self.size * len(dags)), ridge, pairs)
        else:
            in_full = self._on_more_rows(inflation).ballot(*drawn[0], pairs).log_odds
            n_edges = np.count_nonzero(in_full.max(axis=0) > 0)
            blend = Blend.of(caution, n_edges / self.size, ridge, pairs)._replace(in_full=in_full)
        evidence = blend.log_odds(self.ballot(*drawn[0], pairs).log_odds)
        is_open = are_among(pairs, np.concatenate([seen, seen[:, ::-1]]), self.size)
        is_open |= expit(caution * evidence.max(axis=0)) > _NEGLIGIBLE
        open_pairs = pairs[is_open]
        ballots = in_threads(lambda own: self.ballot(*own, open_pairs), drawn)
        log_odds, is_held, is_forward, arrows = map(np.array, zip(*ballots, strict=True))
        log_odds = blend.of_pairs(is_open).log_odds(log_odds)
        evidence[:, is_open] = logit(expit(log_odds).mean(axis=0).clip(_LEAST_CHANCE, 1 - 1e-16))
        frequencies = np.zeros(len(pairs))
        frequencies[is_open] = is_held.mean(axis=0)
        probabilities = blend.probabilities(evidence, frequencies)
        evidence[:, is_open] = log_odds.mean(axis=0)

        forward, is_arrow = np.full(len(pairs), 0.5), np.zeros((2, len(evidence) + 1, len(pairs)), bool)
        # Within a class only the prior prefers a direction, and caution doubts that as well.
        leans = (is_forward - 0.5) * is_held / np.where(arrows[:, -1] > 1, 1, caution)
        forward[is_open] += leans.sum(axis=0) / (is_held.sum(axis=0) + 0.5)
        needed = np.maximum(self.quorum.of_holders * (arrows > 0).sum(axis=0), self.quorum.of_all * len(dags))
        is_arrow[:, :, is_open] = [(arrows == way).sum(axis=0) >= needed for way in (2, 3)]
        if (known := self.setting.constraints) is not None:
            probabilities[
                :, are_among(pairs, np.concatenate([known.required, known.required[:, ::-1]]), self.size)
            ] = 1
            may = known.allows(*pairs.T), known.allows(*pairs.T[::-1])
            for way, only in enumerate((may[0] & ~may[1], may[1] & ~may[0])):
                forward[only], is_arrow[:, :, only] = 1 - way, np.reshape([1 - way, way], (2, 1, 1))
        support = Support(
            pairs, probabilities, evidence, forward, is_arrow, frequencies, caution=caution, **facts
        )
        return support.turned(forward < 0.5)

    def _on_more_rows(self, inflation: Floats) -> Self:
        """Counts are worth fewer rows for their pilot's edges. Other pairs have the evidence of them all."""
        other = copy(self)
        other.score = self.score.with_rows_counted(inflation)
        other.learner = self.learner.for_groups_of(freedom_of(other.score.table))
        return other

    def ballot(self, dag: Indices, depth: Indices, pairs: Indices) -> Ballot:
        """Each pair as an edge beside the DAG's others, from its earlier end to its later one."""
        known, table = self.setting.constraints, self.score.table
        sets = self.setting.sets_of(dag)
        arcs, sizes = sets.arcs(), sets.sizes[: self.size]
        is_forward = depth[pairs[:, 0]] <= depth[pairs[:, 1]]
        if known is not None:
            is_forward = np.where(known.allows(*pairs.T), is_forward | ~known.allows(*pairs.T[::-1]), False)
        ends = np.where(is_forward[:, None], pairs, pairs[:, ::-1])
        slots = places_among(ends, arcs, self.size)
        is_held = slots >= 0
        is_tried = ~is_held & (sizes[ends[:, 1]] < self.score.max_parents)
        if known is not None:
            is_tried &= known.allows(*ends.T)

        # Each trial is the target's family with one parent more.
        sources, targets = ends[is_tried].T
        members, widths = sets.members[targets], sizes[targets] + 1
        members[np.arange(len(targets)), widths - 1] = sources
        trials = np.column_stack(
            [members[np.arange(members.shape[1]) < widths[:, None]], np.repeat(targets, widths)]
        )
        slots[is_tried] = len(arcs) + widths.cumsum() - 1
        families = np.concatenate([arcs, trials]), np.append(sizes, widths)
        chances = weigh(table, self.learner, *families, sets.n_required, self.pacer)[1].probabilities
        chances = np.column_stack([chances, np.zeros(len(chances))])[:, slots]
        log_odds = logit(chances.clip(_LEAST_CHANCE, 1 - 1e-16))

        kept = is_held & (chances > 0.5)
        in_any = np.logical_or.reduce(kept)
        union = self._arrows(ends, in_any, is_forward)
        arrows = [union if (own == in_any).all() else self._arrows(ends, own, is_forward) for own in kept]
        return Ballot(log_odds, is_held, is_forward, np.array([*arrows, union]))

    def _arrows(
        self, ends: Indices, is_kept: NDArray[np.bool_], is_forward: NDArray[np.bool_]
    ) -> NDArray[np.int8]:
        score, is_arrow = self.score, is_kept.copy()
        is_arrow[is_kept] = are_directed(score.nodes, ends[is_kept], score.targets, self.setting.constraints)
        return (is_kept + is_arrow * (2 - is_forward)).astype(np.int8)


def _depths(dags: Sequence[Indices], size: int) -> Indices:
    """The longest path into each DAG's nodes. An arc from a lesser depth to a greater closes no cycle."""
    sources, targets = np.concatenate([arcs + size * number for number, arcs in enumerate(dags)]).T
    depth = np.zeros(len(dags) * size, np.int64)
    while (is_late := depth[sources] >= depth[targets]).any():
        np.maximum.at(depth, targets[is_late], depth[sources[is_late]] + 1)
    return depth.reshape(len(dags), size)
