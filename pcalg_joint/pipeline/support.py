"""The last stage: how sure the data are of each edge and arrow, and the graph that follows."""

from contextlib import nullcontext
from functools import partial

import numpy as np
from numpy.typing import NDArray

from pcalg_joint.data.groups import Groups
from pcalg_joint.data.subsamples import places_within
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.pipeline.problem import Problem
from pcalg_joint.pipeline.result import Prepared
from pcalg_joint.pipeline.splits import all_splits, first_split
from pcalg_joint.prepare.condensed import condensed
from pcalg_joint.progress import Progress
from pcalg_joint.scores.base import GaussianScore
from pcalg_joint.selection.members import nearest_dag
from pcalg_joint.selection.sharing.fit import Selection, select_by_sharing
from pcalg_joint.selection.sharing.model import Setting, freedom_of
from pcalg_joint.support.draws import Chains, draw_dags
from pcalg_joint.support.halves import agreement
from pcalg_joint.support.misfit import Verdict, judge_residuals
from pcalg_joint.support.record import Support
from pcalg_joint.support.ridge import Ridge
from pcalg_joint.support.vote import Quorum, Voter
from pcalg_joint.threads import side_by_side, using_threads

# Where rows suffice, halves agree at least this well and the posterior is calibrated.
AGREEMENT_OF_A_SOUND_FIT = 0.75
# Below that the log odds are divided, by 1 plus this times the squared shortfall. On a hundred tumours that
# is about 6, which it takes for three in four of the edges above 0.9 to come back in another hundred.
_CAUTION = 26
# The chains count each row as caution to this power. At 0 halves of a cohort reverse a few arrows, and
# at -0.7 simulations with few rows lose most of theirs.
_TRUST_POWER = -0.2
# Up to this many variables, trying every pair costs next to nothing.
_FEW_VARIABLES = 30
# Where residuals vouch for the model, a clear majority makes the fewest errors of direction. Elsewhere a
# smaller quorum lets the chains alone draw arrows, nine in ten of which a second cohort does not draw again.
_QUORUM_IF_VOUCHED, _QUORUM = Quorum(0.6, 0.2), Quorum(0.8, 0.7)
# The search for candidates reads little but second moments, and is quick on this many values.
_MOST_VALUES = 2**21
# With fewer edges over all networks, and values, all but the chains is mostly Python's work,
# which threads only slow down.
_FEW_EDGES, _FEW_VALUES = 250, 2**18


def weigh_support(prepared: Prepared, problem: Problem, graph: Graph) -> Support:
    """Search halves of the rows, draw DAGs from where those searches end, and let them vote.

    Where residuals show that the model holds, its posterior is taken at its word. Where they show that it
    does not, chains on all rows could agree on one of many wrong DAGs, so the halves' own DAGs vote as well.
    """
    plan, groups, size = problem.plan, problem.groups, len(problem.groups.names)
    score = problem.score.with_rows_counted(problem.row_worth)
    is_small = graph.n_edges * len(freedom_of(score.table)) < _FEW_EDGES and groups.columns.size < _FEW_VALUES
    few_threads = partial(using_threads, 1) if is_small else nullcontext
    with Progress("Weighing the doubt") as bar:
        setting = Setting(groups.column_ranks, problem.screen.constraints, bar)
        on_all_rows = partial(_select_and_judge, prepared, problem, score, graph, setting)
        with few_threads():
            (pooled, selection, verdict), first = side_by_side(on_all_rows, partial(first_split, problem))
            splits, is_steady = all_splits(prepared, problem, first, verdict, graph.n_edges)
        fits, is_vouched = verdict
        agreed = agreement(splits, graph.n_edges, size, fits)
        caution = 1.0 if is_vouched else caution_for(agreed)

        single = problem.screen.vetted(Graph.from_indices(groups.names, selection.fits.arcs)).arcs
        setting = setting._replace(constraints=problem.screen.constraints)
        starts = [single, *(arcs for split in splits for arcs in split)]
        if setting.constraints is not None:
            starts = [arcs[setting.constraints.allows(*arcs.T)] for arcs in starts]
        every_pair = np.transpose(np.triu_indices(size * (size <= _FEW_VARIABLES), 1))
        tried = selection._replace(candidates=np.concatenate([selection.candidates, *starts, every_pair]))
        chains = Chains(starts, fits and is_steady, caution**_TRUST_POWER, plan.seed)
        # No chain would leave the DAG that the rows were pulled towards.
        is_stuck = prepared.is_pulled and not fits
        dags = ([] if is_stuck else draw_dags(score, tried, chains, setting)) + ([] if fits else starts)

        # A ridge allows for factors by itself, and its opinion is worth more if it does not rest on ours.
        ridge = Ridge(prepared.as_measured() or pooled, setting.constraints, bar) if caution > 1 else None
        candidates = [selection.candidates, graph.arcs, graph.lines, *([ridge.proposals] if ridge else [])]
        quorum = _QUORUM_IF_VOUCHED if is_vouched else _QUORUM
        voter = Voter(score, selection.learner, setting, quorum, lost=1 - agreed if fits else 0)
        facts = {"agreement": agreed, "n_resamples": 2 * len(splits), "single": single}
        inflation = prepared.inflation if is_stuck else None
        with few_threads():
            support = voter.vote(dags, np.concatenate(candidates), caution, ridge, inflation, **facts)
    return support.only_where(np.asarray((pooled.scales[:, support.pairs] > 0).all(axis=-1)))


def _select_and_judge(
    prepared: Prepared, problem: Problem, score: GaussianScore, graph: Graph, setting: Setting
) -> tuple[Groups, Selection, Verdict]:
    """The rows of each network, the single fit to them, and what its residuals say of the model."""
    plan, groups = problem.plan, problem.groups
    pooled = (problem.pooled or groups.pooled()) if plan.shares_one_network else groups
    fewer = condensed(pooled, _MOST_VALUES)
    selection = select_by_sharing(fewer, score.table, graph, True, problem.surcharge, setting)
    usual = problem.usual_rows(pooled)
    return (
        pooled,
        selection,
        judge_residuals(usual, *selection.fits[:2], int(plan.factors), prepared.inflation),
    )


def caution_for(agreed: float) -> float:
    """What divides the log odds, where halves of the rows agree this far."""
    return 1 + _CAUTION * max(AGREEMENT_OF_A_SOUND_FIT - agreed, 0) ** 2


def voted_dag(problem: Problem, support: Support) -> tuple[Support, Graph, NDArray[np.bool_]]:
    """A DAG of the edges that some group more likely has than not, and which of its arcs each group has.

    The support comes back without the edges that turn out to be coincidences.
    """
    groups, best = problem.groups, support.probabilities.max(axis=0)
    has_a_lean = (support.forward.round(6) > 0.5) | support.arrows[0, -1]
    pairs, has_a_lean = support.pairs[best > 0.5], has_a_lean[best > 0.5]
    pattern = Graph.from_indices(groups.names, pairs[has_a_lean], pairs[~has_a_lean])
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
