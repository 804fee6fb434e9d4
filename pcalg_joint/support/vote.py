"""From the drawn DAGs' ballots to the probability of each edge and arrow."""

from collections.abc import Sequence
from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import expit

from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.graphs.pairs import are_among
from pcalg_joint.scores.base import GaussianScore
from pcalg_joint.selection.sharing.model import Setting, freedom_of
from pcalg_joint.selection.sharing.prior import PriorLearner
from pcalg_joint.support.ballots import Ballots, log_odds_of
from pcalg_joint.support.blend import Blend
from pcalg_joint.support.record import Support
from pcalg_joint.support.ridge import Ridge

# A pair that no DAG holds, and that is this unlikely beside the first, is not weighed again.
_NEGLIGIBLE = 0.01
# The prior is learnt from the edges that were found, so it expects too few weak ones. On simulations a
# doubtful pair's log odds fall short by the first number, and by the second times the share that is lost.
_FOR_THE_UNSEEN, _FOR_THE_LOST = 0.2, 1.2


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
        self.size = len(setting.ranks)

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
        seen = np.concatenate(dags)
        pairs = self.setting.in_rank_order(np.concatenate([candidates, seen]))
        if ridge is None or inflation is None:
            blend = Blend.of(caution, len(seen) / (self.size * len(dags)), ridge, pairs)
        else:
            in_full = self._on_more_rows(inflation)._ballots(dags[:1], pairs).log_odds[0]
            n_edges = np.count_nonzero(in_full.max(axis=0) > 0)
            blend = Blend.of(caution, n_edges / self.size, ridge, pairs)._replace(in_full=in_full)
        evidence = blend.log_odds(self._ballots(dags[:1], pairs).log_odds[0])
        is_open = are_among(pairs, np.concatenate([seen, seen[:, ::-1]]), self.size)
        is_open |= expit(caution * evidence.max(axis=0)) > _NEGLIGIBLE
        log_odds, is_held, is_forward, arrows = self._ballots(dags, pairs[is_open])
        log_odds = blend.of_pairs(is_open).log_odds(log_odds)
        evidence[:, is_open] = log_odds_of(expit(log_odds).mean(axis=0))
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

    def _ballots(self, dags: Sequence[Indices], pairs: Indices) -> Ballots:
        return Ballots.of(dags, pairs, self.score, self.learner, self.setting)
