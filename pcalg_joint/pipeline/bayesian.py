"""JESC's own part: the posterior of every node's parents in one causal order, and the doubt beyond it."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple, cast

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logit

from pcalg_joint.data.groups import Floats, Groups, Indices
from pcalg_joint.errors import listed, warn_user
from pcalg_joint.graphs.essential import class_of_arcs
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.networks import Networks
from pcalg_joint.jesc.fitting import sample_posterior
from pcalg_joint.jesc.model import Model
from pcalg_joint.jesc.parameters import median_model
from pcalg_joint.jesc.posterior import NEGLIGIBLE, Posterior
from pcalg_joint.jesc.sampling import BRIEF_RUN, RunLength
from pcalg_joint.pipeline.plan import Plan
from pcalg_joint.pipeline.problem import Problem
from pcalg_joint.pipeline.result import Prepared
from pcalg_joint.pipeline.splits import Source
from pcalg_joint.pipeline.support import caution_for
from pcalg_joint.progress import Progress
from pcalg_joint.scores.jesc import Hyperparameters
from pcalg_joint.search.screening import RankScreen
from pcalg_joint.support.blend import Blend
from pcalg_joint.support.halves import agreement
from pcalg_joint.support.misfit import judge_residuals
from pcalg_joint.support.record import Support
from pcalg_joint.support.ridge import Ridge

_SPLITS = 2
# Nearer to 1, a sampled probability is mostly rounding error.
_SUREST = 1 - 1e-12


class Sampled(NamedTuple):
    """The posterior, its median model and their union, and how many halves were fitted."""

    posterior: Posterior
    networks: Networks
    graph: Graph
    n_resamples: int


def sample_networks(prepared: Prepared, problem: Problem, order: Indices, vote: Support | None) -> Sampled:
    """An order from the user directs every edge. Ours directs none, and the ``vote`` has doubted it."""
    plan, groups = problem.plan, problem.groups
    ceilings = None if vote is None else _left_open(vote, len(order))
    # Counts are worth fewer rows only for their pilot's edges, and the vote has allowed for that.
    posterior, n_resamples = _sample(problem, order, ceilings, 1 if vote is None else prepared.inflation), 0
    _warn_unless_converged(posterior, plan)
    if vote is not None:
        posterior, n_resamples = posterior.at_most(lambda arcs, _: vote.read(arcs)[0]), vote.n_resamples
    elif plan.resamples != 0:
        fits, is_vouched = judge_residuals(
            groups, *median_model(posterior)[:2], int(plan.factors), prepared.inflation
        )
        if plan.resamples != "auto" or not is_vouched:
            n_splits = _SPLITS if plan.resamples == "auto" else -(-int(plan.resamples) // 2)
            posterior, n_resamples = (
                _doubted_by_halves(prepared, problem, posterior, n_splits, fits),
                2 * n_splits,
            )

    arcs, coefficients, variances, probabilities, _ = median_model(posterior)
    networks = Networks.from_standardised(groups, arcs, coefficients, variances, probabilities)
    if plan.order is not None:
        networks, graph = replace(networks, direction_probabilities=np.ones_like(probabilities)), networks.dag
    else:
        classes = [class_of_arcs(groups.names, networks.arcs_of(k)) for k in range(len(groups.labels))]
        networks, graph = networks.directed_as(classes), class_of_arcs(groups.names, arcs)
    if vote is not None:
        networks = replace(vote.annotate(networks, arrows=True), probabilities=probabilities)
        graph = vote.union_of(graph)
    return Sampled(posterior, networks, graph, n_resamples)


def _sample(
    problem: Problem, order: Indices, ceilings: csr_array | None, inflation: float | Floats = 1
) -> Posterior:
    plan = problem.plan
    constants, length = cast(Hyperparameters, plan.constants), cast(RunLength, plan.length)
    model_of = partial(Model, order=order, constants=constants, row_worth=problem.row_worth * inflation)
    return sample_posterior(problem.groups, model_of, problem.screen, length, plan.seed, ceilings)


def _left_open(vote: Support, size: int) -> csr_array:
    """The probability of each pair that the vote does not dismiss, both ways round.

    On real data the chains would otherwise spend nearly all their time on the dismissed ones.
    """
    best = vote.probabilities.max(axis=0)
    one_way = csr_array((best[best > NEGLIGIBLE], vote.pairs[best > NEGLIGIBLE].T), shape=(size, size))
    return one_way + one_way.T


def _doubted_by_halves(
    prepared: Prepared, problem: Problem, posterior: Posterior, n_splits: int, fits: bool
) -> Posterior:
    """The vote's caution, measured by the sampler itself, since a search would not keep to the order."""
    groups, brief = problem.groups, replace(problem.plan, length=BRIEF_RUN)

    def search(half: Groups) -> Indices:
        screen = RankScreen(half, problem.screen.constraints, None)
        own = replace(problem, plan=brief, groups=half, screen=screen)
        return _sample(own, posterior.model.order, None).edges(0.5).arcs

    source = Source.of(prepared, fits)
    splits = [source.split(search, n_splits * brief.seed + number) for number in range(n_splits)]
    n_edges, size = len(posterior.edges(0.5).arcs), len(groups.names)
    if (caution := caution_for(agreement(splits, n_edges, size, fits))) == 1:
        return posterior
    with Progress("Weighing the doubt") as bar:
        ridge = Ridge(prepared.as_measured() or groups, None, bar)

    def ceilings(arcs: Indices, probabilities: Floats) -> Floats:
        blend = Blend.of(caution, n_edges / size, ridge, arcs)
        log_odds = blend.log_odds(logit(probabilities.clip(1 - _SUREST, _SUREST)))
        return blend.probabilities(log_odds, probabilities)

    return posterior.at_most(ceilings)


def _warn_unless_converged(posterior: Posterior, plan: Plan) -> None:
    if not (diagnostics := posterior.diagnostic_table())["converged"].all():
        unsettled = diagnostics[~diagnostics["converged"]]
        setting = "max_sweeps" if cast(RunLength, plan.length).n_sweeps == "auto" else "n_sweeps"
        warn_user(
            f"The chains of {listed(unsettled['node'])} had not converged after "
            f"{unsettled['sweeps'].max():,} sweeps, so the probabilities of their parents are rough. "
            f"See diagnostics_, and raise {setting}."
        )
