"""JESC's own part: the posterior of every node's parents in one causal order, and the doubt beyond it."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple, cast

import numpy as np
from scipy.sparse import csr_array

from pcalg_joint.data.groups import Indices
from pcalg_joint.errors import listed, warn_user
from pcalg_joint.graphs.essential import class_of_arcs
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.networks import Networks
from pcalg_joint.jesc.fitting import sample_posterior
from pcalg_joint.jesc.model import Model
from pcalg_joint.jesc.parameters import median_model
from pcalg_joint.jesc.posterior import NEGLIGIBLE, Posterior
from pcalg_joint.jesc.sampling import RunLength
from pcalg_joint.pipeline.plan import Plan
from pcalg_joint.pipeline.problem import Problem
from pcalg_joint.pipeline.result import Prepared
from pcalg_joint.scores.jesc import Hyperparameters
from pcalg_joint.support.record import Support


class Sampled(NamedTuple):
    """The posterior, its median model and their union."""

    posterior: Posterior
    networks: Networks
    graph: Graph


def sample_networks(prepared: Prepared, problem: Problem, order: Indices, vote: Support | None) -> Sampled:
    """An order from the user directs every edge. Ours directs none, and the ``vote`` has doubted it."""
    plan, groups = problem.plan, problem.groups
    if vote is not None and plan.order is not None and vote.caution == 1:
        # Neither the order nor the model is in doubt.
        vote = None
    ceilings = None if vote is None else _left_open(vote, len(order))
    # Counts are worth fewer rows only for their pilot's edges, and the vote has allowed for that.
    row_worth = problem.row_worth * (1 if vote is None else prepared.inflation)
    constants, length = cast(Hyperparameters, plan.constants), cast(RunLength, plan.length)
    model_of = partial(Model, order=order, constants=constants, row_worth=row_worth)
    posterior = sample_posterior(groups, model_of, problem.screen, length, plan.seed, ceilings)
    _warn_unless_converged(posterior, plan)
    if vote is not None:
        posterior = posterior.at_most(lambda arcs: vote.read(arcs)[0])

    arcs, coefficients, variances, probabilities, _ = median_model(posterior)
    networks = Networks.from_standardised(groups, arcs, coefficients, variances, probabilities)
    if plan.order is not None:
        networks = replace(networks, direction_probabilities=np.ones_like(probabilities))
        return Sampled(posterior, networks, networks.dag)
    classes = [class_of_arcs(groups.names, networks.arcs_of(k)) for k in range(len(groups.labels))]
    networks, graph = networks.directed_as(classes), class_of_arcs(groups.names, arcs)
    if vote is not None:
        networks = replace(vote.annotate(networks, arrows=True), probabilities=probabilities)
        graph = vote.union_of(graph)
    return Sampled(posterior, networks, graph)


def _left_open(vote: Support, size: int) -> csr_array:
    """The probability of each pair that the vote does not dismiss, both ways round.

    On real data the chains would otherwise spend nearly all their time on the dismissed ones.
    """
    best = vote.probabilities.max(axis=0)
    one_way = csr_array((best[best > NEGLIGIBLE], vote.pairs[best > NEGLIGIBLE].T), shape=(size, size))
    return one_way + one_way.T


def _warn_unless_converged(posterior: Posterior, plan: Plan) -> None:
    if not (diagnostics := posterior.diagnostic_table())["converged"].all():
        unsettled = diagnostics[~diagnostics["converged"]]
        setting = "max_sweeps" if cast(RunLength, plan.length).n_sweeps == "auto" else "n_sweeps"
        warn_user(
            f"The chains of {listed(unsettled['node'])} had not converged after "
            f"{unsettled['sweeps'].max():,} sweeps, so the probabilities of their parents are rough. "
            f"See diagnostics_, and raise {setting}."
        )
