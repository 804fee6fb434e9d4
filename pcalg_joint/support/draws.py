"""DAGs drawn from the posterior, by a short chain from each of several starts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pcalg_joint.data.groups import Indices
from pcalg_joint.scores.base import GaussianScore
from pcalg_joint.selection.sharing.fit import Selection
from pcalg_joint.selection.sharing.model import Setting, freedom_of, new_family_memo, walk
from pcalg_joint.threads import in_threads

# A start lacks the edges that half of the rows could not show. These sweeps bring them in.
_BURN_IN = np.geomspace(1.5, 1, 10)
_BETWEEN_DRAWS = np.ones(3)
# With this many, a share is known to about a tenth.
_DRAWS = 18
# A half's DAG can be one that no short chain leaves. With this share of the draws for the single fit's chain,
# an arrow survives the dissent of one half, but not of both.
_LEADING_SHARE = 0.7


class Chains(NamedTuple):
    """Where the chains start, whether the first ``leads``, and what a row counts for in their likelihood."""

    starts: Sequence[Indices]
    leads: bool
    trust: float
    seed: int

    def draws(self) -> list[int]:
        """How many DAGs each gives."""
        n_others = len(self.starts) - 1
        if not self.leads:
            return [-(-_DRAWS // len(self.starts))] * len(self.starts)
        each = max(round((1 - _LEADING_SHARE) * _DRAWS / n_others), 1)
        return [round(each * n_others * _LEADING_SHARE / (1 - _LEADING_SHARE))] + [each] * n_others

    def lanes(self) -> list[range]:
        """Two runs of chains with about equal work. Each shares a memo, so threads must not decide them."""
        middle = 1 if self.leads else len(self.starts) // 2
        return [range(middle), range(middle, len(self.starts))]


def draw_dags(score: GaussianScore, selection: Selection, chains: Chains, setting: Setting) -> list[Indices]:
    """The draws of all chains."""
    table = score.with_rows_counted(chains.trust).table
    prior = selection.learner.for_groups_of(freedom_of(table)).prior
    # The odds are a pair's, and each of its directions has half of them.
    prior = prior._replace(log_odds=prior.log_odds - float(np.log(2)))
    candidates = np.concatenate([selection.candidates, selection.fits.arcs])
    counts, candidates = chains.draws(), setting.in_rank_order(candidates)

    def run(lane: range) -> list[Indices]:
        memo = new_family_memo(4 * len(candidates))
        dags: list[Indices] = []
        for chain in lane:
            arcs, stretches = chains.starts[chain], [_BURN_IN] + [_BETWEEN_DRAWS] * (counts[chain] - 1)
            sets, pairs = setting.sets_of(arcs), setting.sweep_of(candidates, arcs)
            dags += walk(table, prior, sets, pairs, stretches, setting, [chains.seed, chain], memo)
        return dags

    return [dag for dags in in_threads(run, chains.lanes()) for dag in dags]
