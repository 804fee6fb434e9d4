"""Learning the prior and improving the union DAG under it, in turn."""

from typing import NamedTuple

import numpy as np

from pcalg_joint.data.groups import Groups, Indices
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.members import member_dag
from pcalg_joint.scores.table import ScoreTable
from pcalg_joint.selection.sharing.candidates import candidate_pairs
from pcalg_joint.selection.sharing.evidence import Fits
from pcalg_joint.selection.sharing.model import (
    LEARNING_STEPS,
    Setting,
    freedom_of,
    learn_prior,
    new_family_memo,
    settle_prior,
    walk,
)
from pcalg_joint.selection.sharing.prior import PriorLearner

# The steps of the first prior, and the temperatures: from drawing graphs from the posterior, through cooling,
# to taking gains alone.
_FOR_SEVERAL_GROUPS = LEARNING_STEPS, np.concatenate([np.geomspace(1, 0.2, 54), np.full(6, 0.01)])
# With no sharing to learn, the search has all but found the best DAG. More work removes no errors.
_FOR_ONE_GROUP = 4, np.concatenate([np.geomspace(1, 0.2, 7), np.full(3, 0.01)])


class Selection(NamedTuple):
    """The groups' fits on one union DAG, the prior that was learnt, and the other pairs that were tried."""

    fits: Fits
    learner: PriorLearner
    candidates: Indices


def select_by_sharing(
    groups: Groups, table: ScoreTable, union: Graph, revise: bool, surcharge: float, setting: Setting
) -> Selection:
    """Select each group's edges under a prior on sharing and on effects that is learnt from all the groups.

    Parameters
    ----------
    groups : Groups
    table : ScoreTable
        With a term for each group at every node. Only its covariances and its cap on parents are read.
    union : Graph
        A class, or a DAG. Its undirected edges are directed as suits the groups' own edges best.
    revise : bool
        Whether edges may also be added, dropped and reversed. Those that no group keeps then leave the union.
    surcharge : float
        What each edge pays beyond its learnt prior, in log-likelihood units.
    setting : Setting
    """
    sets = setting.sets_of(member_dag(union, setting.ranks).arcs)
    learner = PriorLearner(freedom_of(table), len(setting.ranks), union.n_edges, surcharge)
    n_steps, temperatures = _FOR_ONE_GROUP if len(learner.prior.chances) == 1 else _FOR_SEVERAL_GROUPS
    _, fits = learn_prior(table, learner, sets, setting.bar, n_steps)
    candidates, pairs = union.lines[:0], setting.in_rank_order(union.lines)
    if revise:
        candidates = candidate_pairs(groups, table, sets, fits.coefficients, setting.bar)
        pairs = setting.sweep_of(candidates, fits.arcs)
    # The seed is fixed, so the data alone decide the result.
    memo = new_family_memo(len(pairs))
    next(walk(table, learner.prior, sets, pairs, [temperatures], setting, [0], memo, keeps_class=not revise))
    learner, (arcs, coefficients, unexplained, probabilities) = settle_prior(
        table, learner, sets, setting.bar
    )
    kept = np.flatnonzero((probabilities > 0.5).any(axis=0) | (not revise))
    kept = kept[np.lexsort(arcs[kept].T)]
    return Selection(
        Fits(arcs[kept], coefficients[:, kept], unexplained, probabilities[:, kept]), learner, candidates
    )
