"""The last stage: how sure the data are of each edge and arrow, and the graph that follows."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from pcalg_joint.data.groups import Groups, Indices
from pcalg_joint.data.subsamples import places_within
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.pipeline.problem import Problem
from pcalg_joint.pipeline.union import reorder_union, search_union
from pcalg_joint.progress import Progress
from pcalg_joint.search.screening import RankScreen
from pcalg_joint.selection.members import nearest_dag
from pcalg_joint.selection.sharing.evidence import Fits
from pcalg_joint.selection.sharing.fit import select_by_sharing
from pcalg_joint.selection.sharing.model import Setting
from pcalg_joint.support.draws import Chains, draw_dags
from pcalg_joint.support.halves import Split, agreement, lose_strong_edges, search_halves
from pcalg_joint.support.misfit import leaves_much_unexplained
from pcalg_joint.support.record import Support
from pcalg_joint.support.ridge import Ridge
from pcalg_joint.support.vote import Voter
from pcalg_joint.threads import side_by_side

# Where the model holds and rows suffice, halves agree at least this well and the posterior is calibrated.
AGREEMENT_OF_A_SOUND_FIT = 0.75
# Below that the log odds are divided, by 1 plus this times the squared shortfall. On a hundred tumours that
# is about 6, which it takes for three in four of the edges above 0.9 to come back in another hundred.
_CAUTION = 26
# Simulations with few rows stay above this. Below it the single fit is no better than any other start.
_AGREEMENT_OF_A_LEADING_FIT = 0.62
# The chains count each row as caution to this power. At 0 halves of a cohort reverse a few arrows, and
# at -0.7 simulations with few rows lose most of theirs.
_TRUST_POWER = -0.2
# Up to this many variables, trying every pair costs next to nothing, and residuals cannot vouch for a model.
_FEW_VARIABLES = 30
# Halves that agree better than this have lost few edges of any strength.
_NO_ROOM_FOR_LOSS = 0.87
_MOST_SPLITS = 6
# Splits times variables that "auto" spends, where the single fit leads and where it does not.
_EFFORT_IF_LEADING, _EFFORT = 120, 8000
# A direction that fewer of the draws take is left to follow from the others.
_CLEAR_MAJORITY = 0.7


def weigh_support(problem: Problem, graph: Graph) -> Support:
    """Search halves of the rows, draw DAGs from where those searches end, and let them vote."""
    plan, groups = problem.plan, problem.groups
    pooled = groups.pooled() if plan.shares_one_network else groups
    score = problem.score.with_rows_counted(problem.row_worth)
    with Progress("Weighing the doubt") as bar:
        setting = Setting(groups.column_ranks, problem.screen.constraints, bar)
        selection, splits = side_by_side(
            partial(select_by_sharing, pooled, score.table, graph, True, problem.surcharge, setting),
            partial(_search_splits, problem, graph.n_edges),
        )
        start = problem.screen.vetted(Graph.from_indices(groups.names, selection.fits.arcs)).arcs
        setting = setting._replace(constraints=problem.screen.constraints)
        agreed = agreement(splits, graph.n_edges, len(groups.names))
        lacks_only_rows = agreed < AGREEMENT_OF_A_SOUND_FIT and _model_holds(problem, pooled, selection.fits)
        caution = 1.0 if lacks_only_rows else caution_for(agreed)
        starts = [start, *(arcs for split in splits for arcs in split)]
        if setting.constraints is not None:
            starts = [arcs[setting.constraints.allows(*arcs.T)] for arcs in starts]
        leads = lacks_only_rows or agreed >= _AGREEMENT_OF_A_LEADING_FIT
        if (
            leads
            and agreed < _NO_ROOM_FOR_LOSS
            and lose_strong_edges(splits, graph, problem.searched, setting.ranks)
        ):
            # Chains on all rows would agree with each other, and still be one of many wrong DAGs.
            dags = starts
        else:
            size = len(groups.names)
            every_pair = np.transpose(np.triu_indices(size * (size <= _FEW_VARIABLES), 1))
            tried = selection._replace(candidates=np.concatenate([selection.candidates, *starts, every_pair]))
            chains = Chains(starts, leads, caution**_TRUST_POWER, plan.seed)
            dags = draw_dags(score, tried, chains, setting)
        ridge = Ridge(pooled, setting.constraints, bar) if caution > 1 else None
        candidates = [selection.candidates, graph.arcs, graph.lines, *([ridge.proposals] if ridge else [])]
        voter = Voter(score, selection.learner, setting)
        facts = {"agreement": agreed, "n_resamples": 2 * len(splits), "single": start}
        support = voter.vote(dags, np.concatenate(candidates), caution, ridge, **facts)
    return support.only_where(np.asarray((pooled.scales[:, support.pairs] > 0).all(axis=-1)))


def _model_holds(problem: Problem, groups: Groups, fits: Fits) -> bool:
    """Whether a sparse DAG leaves nothing to explain. Taking factors out distorts the residuals that tell."""
    can_tell = not problem.plan.factors and len(groups.names) > _FEW_VARIABLES
    return can_tell and not leaves_much_unexplained(groups, fits.arcs, fits.coefficients)


def caution_for(agreed: float) -> float:
    """What divides the log odds, where halves of the rows agree this far."""
    return 1 + _CAUTION * max(AGREEMENT_OF_A_SOUND_FIT - agreed, 0) ** 2


def _search_splits(problem: Problem, n_edges: int) -> list[Split]:
    plan, size = problem.plan, len(problem.groups.names)
    # Where covariances are only sketched, memory is scarcer than time.
    at_once = 1 if len(problem.score.table.sketches) else 2

    def split(number: int, refine: bool) -> Split:
        def search(part: Groups) -> Indices:
            score = problem.rescore(part)
            screen = RankScreen(part, problem.screen.constraints, None)
            own = Problem(
                replace(plan, engine="builtin", restarts=0),
                problem.groups,
                score,
                score,
                screen,
                problem.rescore,
            )
            found = search_union(own).graph
            return own.member_of(reorder_union(own, found) if refine else found).arcs

        return search_halves(problem.groups, search, _MOST_SPLITS * plan.seed + number, at_once)

    splits = [split(0, plan.refine)]
    leads = agreement(splits, n_edges, size) >= _AGREEMENT_OF_A_LEADING_FIT
    if plan.resamples == "auto":
        n_splits = min((_EFFORT_IF_LEADING if leads else _EFFORT) // size, _MOST_SPLITS)
    else:
        n_splits = -(-int(plan.resamples) // 2)
    # Where the halves disagree, reordering would only fit their chance structure, and slowly.
    return splits + [split(number, plan.refine and leads) for number in range(1, n_splits)]


def voted_dag(problem: Problem, support: Support) -> tuple[Support, Graph, NDArray[np.bool_]]:
    """A DAG of the edges that some group more likely has than not, and which of its arcs each group has.

    The support comes back without the edges that turn out to be coincidences.
    """
    groups, best = problem.groups, support.probabilities.max(axis=0)
    pairs, is_clear = support.pairs[best > 0.5], support.forward[best > 0.5] >= _CLEAR_MAJORITY
    pattern = Graph.from_indices(groups.names, pairs[is_clear], pairs[~is_clear])
    dag = problem.screen.vetted(nearest_dag(pattern, groups.column_ranks, problem.screen.constraints))
    if (known := problem.screen.constraints) is not None:
        support = support.only_where(known.allows(*support.pairs.T) | known.allows(*support.pairs.T[::-1]))
    places = support.places_of(dag.arcs)
    # Each drawn DAG heeds the cap on parents, but a vote among them need not.
    turn = places_within(dag.arcs[:, 1], -best[places], -support.evidence.max(axis=0)[places])
    is_kept = (support.probabilities[:, places] > 0.5) & (turn < problem.score.max_parents)
    if not problem.plan.shares_one_network:
        for group in np.flatnonzero(groups.worth - 2 <= turn.max(initial=0)):
            is_kept[group] &= (
                places_within(dag.arcs[:, 1], -support.evidence[group, places]) < groups.worth[group] - 2
            )
    in_union = is_kept.any(axis=0)
    return support, Graph.from_indices(groups.names, dag.arcs[in_union]), is_kept[:, in_union]
